//! The kernel estimate of weighted points, and its jackknife variance.

use super::{FixedSmoother, Smoothed};
use crate::data::Sample;
use crate::data::atoms::AtomPartition;
use crate::density::{Function, Nodes, Term};
use crate::kernel::Kernel;
use crate::numerics::parallel;
use crate::statistic::{LocalFunctions, Points};

impl Term<'_> {
    /// The kernel estimate of `sample`, scaled to `mass`.
    pub fn from_sample(sample: &Sample, kernel: &Kernel, mass: f64) -> Self {
        // Nodes are relative to a point near the data, so that a large offset costs no digits.
        let origin = 0f64.clamp(sample.low, sample.high);
        Self {
            shifts: Nodes::single(origin, mass),
            nodes: sample.compress(origin, kernel).into_iter().collect(),
            kernel: kernel.clone(),
        }
    }
}

impl FixedSmoother {
    pub(super) fn smooth_points(&self, points: &Points) -> Smoothed {
        let partition = &points.partition;
        let term = Term::from_sample(
            partition.continuous(),
            &self.kernel,
            partition.get_continuous_fraction(),
        );
        // For sampled tuples, three standard errors at the peak.
        let error = points.get_sampled_count().map_or(0.0, |count| {
            let heights = term
                .list_typical_points(256)
                .map(|t| term.evaluate(t, Function::Pdf));
            3.0 * (self.kernel.compute_roughness() / heights.fold(0.0, f64::max) / count).sqrt()
        });
        Smoothed {
            terms: vec![term],
            error,
        }
    }

    pub(super) fn compute_point_variances(&self, values: &Points, points: &[f64]) -> Vec<f64> {
        let Some(dependence) = &values.dependence else {
            return self.compute_independent_variances(&values.partition, points);
        };
        let factor = dependence
            .get_tuples()
            .compute_jackknife_factor(dependence.get_observations());
        let sums = dependence.sum_squared_influence(&values.partition, self, points);
        sums.iter().map(|sum| factor * sum).collect()
    }

    fn compute_independent_variances(&self, partition: &AtomPartition, points: &[f64]) -> Vec<f64> {
        let (continuous, fraction) = (partition.continuous(), partition.get_continuous_fraction());
        // The square of a kernel is narrower than the kernel.
        let narrow = self.kernel.scale_by(0.5);
        let compress = |sample: &Sample| -> (Vec<f64>, Vec<f64>) {
            sample.compress(0.0, &narrow).into_iter().unzip()
        };
        let (plain, squared) = (
            compress(continuous),
            compress(&continuous.with_squared_weights()),
        );
        let all_squares = partition.whole.sum_squared_weights;
        parallel::map_items(points.len(), 2000.0, |index| {
            let sum_powers = |(values, weights): &(Vec<f64>, Vec<f64>)| {
                let (start, heights) = self.evaluate(values, points[index]);
                heights
                    .iter()
                    .zip(&weights[start..])
                    .fold((0.0, 0.0), |sums, (h, w)| {
                        (sums.0 + w * h, sums.1 + w * h * h)
                    })
            };
            let (mean, (first, second)) = (fraction * sum_powers(&plain).0, sum_powers(&squared));
            let continuous_squares = continuous.sum_squared_weights * fraction * fraction;
            (continuous_squares * (second - 2.0 * mean * first) + all_squares * mean * mean)
                / (1.0 - all_squares)
        })
    }
}

/// h_t is the reflected kernel at t, times the bandwidth.
impl LocalFunctions for FixedSmoother {
    fn get_resolution(&self) -> f64 {
        self.kernel.get_min_scale()
    }

    fn evaluate(&self, values: &[f64], t: f64) -> (usize, Vec<f64>) {
        if !self.bounds.contains(t) {
            return (0, Vec::new());
        }
        let (radius, bandwidth) = (self.kernel.get_support_radius(), self.get_resolution());
        let start = values.partition_point(|&value| value < t - radius);
        let near =
            &values[start..][..values[start..].partition_point(|&value| value <= t + radius)];
        let mut heights = vec![0.0; near.len()];
        for image in self.bounds.list_images(radius) {
            self.kernel
                .add_densities(image.apply(t), near, bandwidth, &mut heights);
        }
        (start, heights)
    }
}
