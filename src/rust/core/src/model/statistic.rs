//! A function of independent draws, and the choice of the method that gives its distribution.

use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Distribution, Gamma, StandardNormal};
use serde::Deserialize;

use super::function;
use crate::density::{Bounds, Density, Function, Side};
use crate::spec::{Doubles, FunctionName};
use crate::statistic::independent::{
    Approximation, Count, MAX_MEAN_COUNT, TupleDesign, can_compute_median, compute_extreme,
    compute_median, compute_sum,
};
use crate::{Error, Result};

/// A smaller probability outside `bounds` is numerical error.
const MAX_EXCLUDED_MASS: f64 = 1e-9;

#[derive(Clone, Copy, Deserialize)]
pub struct Statistic<'a> {
    pub g: FunctionName,
    pub count: Count,
    /// The number of observed counts to which `count` was fitted, if it was.
    pub period_count: Option<f64>,
    /// The known limits of g.
    pub bounds: Option<[f64; 2]>,
    pub max_tuple_count: usize,
    /// Whether tied values of g on tuples are point masses.
    pub keeps_atoms: bool,
    /// The caller's g on each tuple of the design.
    #[serde(borrow)]
    pub values: Option<Doubles<'a>>,
}

impl Statistic<'_> {
    /// The tuples on which g is evaluated, or `None` if its distribution is computed directly.
    pub fn plan_tuples(&self, source: &Density) -> Result<Option<TupleDesign>> {
        let is_direct = match (self.g, self.count) {
            (FunctionName::Sum | FunctionName::Min | FunctionName::Max, _) => true,
            (FunctionName::Mean, Count::Fixed(_)) => true,
            (FunctionName::Median, Count::Fixed(size)) => can_compute_median(source, size),
            _ => false,
        };
        let plan = || TupleDesign::new(source, self.count, self.max_tuple_count);
        (!is_direct).then(plan).transpose()
    }

    pub(super) fn apply(&self, source: &Density, tolerance: f64) -> Result<Approximation> {
        if let Some(design) = self.plan_tuples(source)? {
            return function::estimate_distribution(self, &design, source);
        }
        let mut result = self.compute_directly(source, tolerance)?;
        if let Some([low, high]) = self.bounds {
            result.density = restrict_support(result.density, Bounds { low, high })?;
        }
        Ok(result)
    }

    pub(super) fn compute_directly(
        &self,
        source: &Density,
        tolerance: f64,
    ) -> Result<Approximation> {
        let (count, size) = (self.count, self.count.compute_mean());
        let density = match self.g {
            FunctionName::Min => compute_extreme(source, Side::Lower, count),
            FunctionName::Max => compute_extreme(source, Side::Upper, count),
            FunctionName::Median => compute_median(source, size as usize),
            FunctionName::Mean => {
                let Approximation { density, error } = compute_sum(source, count, tolerance)?;
                return Ok(Approximation {
                    density: density.map_linear(size.recip(), 0.0),
                    error,
                });
            }
            _ => return compute_sum(source, count, tolerance),
        };
        Ok(Approximation {
            density,
            error: 0.0,
        })
    }

    /// A draw from the posterior of a fitted count. For k periods, the variance has a scaled inverse
    /// chi-squared distribution, and the mean has the standard error that this variance implies.
    pub(super) fn draw_count(&self, rng: &mut Xoshiro256PlusPlus) -> Count {
        let Some(period_count) = self.period_count else {
            return self.count;
        };
        let mut draw_gamma = |shape: f64| {
            Gamma::new(shape, 1.0)
                .expect("the shape is positive")
                .sample(rng)
        };
        match self.count {
            Count::NegativeBinomial { mean, variance } => {
                let shape = 0.5 * (period_count - 1.0).max(1.0);
                let dispersion =
                    (variance / mean * shape / draw_gamma(shape)).clamp(1.0, 1e3 * variance / mean);
                let score: f64 = StandardNormal.sample(rng);
                let log_ratio = score * (dispersion / (mean * period_count)).sqrt();
                let mean = (mean * log_ratio.clamp(-5.0, 5.0).exp()).min(MAX_MEAN_COUNT);
                Count::NegativeBinomial {
                    mean,
                    variance: dispersion * mean,
                }
            }
            // Jeffreys's prior.
            count => Count::Poisson {
                mean: (draw_gamma(count.compute_mean() * period_count + 0.5) / period_count)
                    .min(MAX_MEAN_COUNT),
            },
        }
    }
}

fn restrict_support(density: Density<'static>, bounds: Bounds) -> Result<Density<'static>> {
    let support = density.get_support();
    if bounds.contains(support.low) && bounds.contains(support.high) {
        return Ok(density);
    }
    let margin = |end: f64| 1e-12 * end.abs() + f64::MIN_POSITIVE;
    let compute_excluded = |side: Side| {
        let end = bounds.get_end(side);
        density.evaluate(end + side.sign() * margin(end), Function::Tail(side))
    };
    match Side::BOTH.map(compute_excluded).iter().sum::<f64>() {
        mass if mass <= MAX_EXCLUDED_MASS => {
            let atoms = density
                .atoms
                .points()
                .map(|(value, mass)| (bounds.clamp(value), mass));
            Ok(Density::from_parts(
                atoms,
                density
                    .get_piecewise()
                    .and_then(|part| part.truncate(bounds)),
            ))
        }
        mass => Err(Error::Input(format!(
            "`bounds` must hold every value of `g`, but they exclude a probability of {mass:.2e}."
        ))),
    }
}
