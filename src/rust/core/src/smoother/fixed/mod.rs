//! The kernel estimator with one bandwidth, Mugdadi and Ahmad (1.2).

mod exact;
mod points;
mod sums;
mod unsmoothed_risk;

pub use exact::ExactEstimate;
pub use unsmoothed_risk::compute_unsmoothed_risk;

use crate::density::{Bounds, Continuous, Density, KernelMixture, Term};
use crate::kernel::Kernel;
use crate::limits::{BANDWIDTH_RANGE, MAX_BANDWIDTH_TO_WIDTH};
use crate::statistic::Statistic;
use crate::{Error, Result};

/// A kernel in the data's units, reflected at the bounds.
pub struct FixedSmoother {
    kernel: Kernel,
    bounds: Bounds,
}

/// The continuous part of an estimate.
struct Smoothed {
    terms: Vec<Term<'static>>,
    /// Relative to the peak, or zero if it is within the kernel's error tolerance.
    error: f64,
}

impl FixedSmoother {
    pub fn new(kernel: Kernel, bounds: Bounds) -> Result<Self> {
        let (min_scale, max_scale) = (kernel.get_min_scale(), kernel.get_max_scale());
        if !BANDWIDTH_RANGE.contains(&min_scale) || max_scale > BANDWIDTH_RANGE.end {
            let std::ops::Range { start, end } = BANDWIDTH_RANGE;
            return Err(Error::Limit(format!(
                "`bw` must lie between {start:e} and {end:e}."
            )));
        }
        if max_scale > MAX_BANDWIDTH_TO_WIDTH * (bounds.high - bounds.low) {
            return Err(Error::Limit(format!(
                "`bw` must be under {MAX_BANDWIDTH_TO_WIDTH} times the width of `bounds`."
            )));
        }
        Ok(Self { kernel, bounds })
    }

    /// The estimate, and its error relative to the peak if that exceeds the kernel's tolerance.
    pub fn build_density(&self, statistic: &Statistic) -> Result<(Density<'static>, f64)> {
        let Smoothed { terms, error } = match statistic {
            Statistic::Points(points) => self.smooth_points(points),
            Statistic::Sums(sums) => {
                let (continuous, atoms) = sums.get_parts();
                sums::smooth_sums(continuous, atoms, sums.tuples, &self.kernel)?
            }
        };
        let atoms = statistic
            .list_atoms()
            .into_iter()
            .map(|(value, mass)| (self.bounds.clamp(value), mass));
        let continuous = Continuous::Kernel(KernelMixture::new(terms, self.bounds));
        Ok((Density::new(atoms, Some(continuous)), error))
    }

    /// The jackknife standard error of the estimate at each of `points`.
    pub fn compute_standard_errors(
        &self,
        statistic: &Statistic,
        points: &[f64],
    ) -> Result<Vec<f64>> {
        // Heights are in units of the bandwidth, so that their squares neither overflow nor underflow.
        let variances = match statistic {
            Statistic::Points(values) => self.compute_point_variances(values, points),
            Statistic::Sums(sums) => self.compute_sum_variances(sums, points)?,
        };
        Ok(variances
            .iter()
            .map(|variance| variance.max(0.0).sqrt() / self.kernel.get_min_scale())
            .collect())
    }
}

#[cfg(test)]
mod tests;
