//! The jackknife variance of the kernel estimate of sums.

use super::smooth_sums;
use crate::Result;
use crate::data::Sample;
use crate::density::{ContinuousDistribution, Function, KernelMixture, Term};
use crate::kernel::Kernel;
use crate::numerics::{Point, parallel};
use crate::smoother::fixed::FixedSmoother;
use crate::statistic::Sums;

impl FixedSmoother {
    /// In units of the bandwidth.
    pub(in crate::smoother::fixed) fn compute_sum_variances(
        &self,
        sums: &Sums,
        points: &[f64],
    ) -> Result<Vec<f64>> {
        let (whole, (continuous, atoms), kernel) =
            (sums.get_whole(), sums.get_parts(), &self.kernel);
        let estimate =
            KernelMixture::from_terms(smooth_sums(continuous, atoms, sums.tuples, kernel)?.terms);
        let mut series = Vec::new();
        for term in sums.list_conditional_series() {
            let terms = match term.order {
                0 => vec![Term::from_sample(
                    &Sample::unweighted(vec![0.0]),
                    kernel,
                    1.0,
                )],
                order => smooth_sums(whole, &[], sums.tuples.with_size(order), kernel)?.terms,
            };
            series.push((term, KernelMixture::from_terms(terms)));
        }
        // (value, squared weight), and the part of the series that is point masses, not the estimate.
        let mut observations: Vec<(Point, Option<Term>)> = self
            .compress_observations(continuous, whole)
            .map(|point| (point, None))
            .collect();
        for atom in atoms {
            let (atom_sums, probability) = sums.list_atom_sums_given(atom)?;
            observations.push((
                (atom.value, atom.squared_weight / whole.total_weight.powi(2)),
                Some(Term::from_sample(&atom_sums, kernel, probability)),
            ));
        }
        let images = self.bounds.list_images(kernel.get_support_radius());
        let factor = (sums.tuples.m as f64).powi(2) * sums.tuples.compute_jackknife_factor(whole);
        Ok(parallel::map_items(
            points.len(),
            100.0 * (observations.len() * series.len()) as f64,
            |index| {
                let reflect = |pdf: &dyn Fn(f64) -> f64| {
                    images
                        .iter()
                        .map(|image| pdf(image.apply(points[index])))
                        .sum::<f64>()
                };
                let mean = reflect(&|t| estimate.evaluate(t, Function::Pdf));
                let square_influence =
                    |&((x, squared_weight), ref excluded): &(Point, Option<Term>)| {
                        let conditional = reflect(&|t| {
                            let terms = series.iter().map(|(term, mixture)| {
                                term.coefficient
                                    * mixture.evaluate(t - term.multiple * x, Function::Pdf)
                            });
                            terms.sum::<f64>()
                                - excluded
                                    .as_ref()
                                    .map_or(0.0, |term| term.evaluate(t - x, Function::Pdf))
                        });
                        squared_weight * ((conditional - mean) * kernel.get_min_scale()).powi(2)
                    };
                f64::from(self.bounds.contains(points[index]))
                    * factor
                    * observations.iter().map(square_influence).sum::<f64>()
            },
        ))
    }

    /// The observations in `part`, or fewer equivalent points, with their squared weights in `whole`.
    fn compress_observations(&self, part: &Sample, whole: &Sample) -> impl Iterator<Item = Point> {
        let squared = part.with_squared_weights();
        let points = match part.is_table() {
            true => squared.points().collect(),
            // With so many observations, their influence varies as slowly as their density.
            false => squared.compress(
                0.0,
                &Kernel::gaussian().scale_by(
                    (0.5 * self.kernel.get_min_scale()).max(part.estimate_mode_scale() / 16.0),
                ),
            ),
        };
        let total = part.sum_squared_weights * (part.total_weight / whole.total_weight).powi(2);
        points
            .into_iter()
            .map(move |(value, weight)| (value, weight * total))
    }
}
