//! The summary statistics from which bandwidth selectors start.

use crate::data::{Sample, is_nearly_equal};

#[derive(Clone, Copy, Debug)]
pub struct SummaryStatistics {
    pub sd: f64,
    pub iqr: f64,
    /// The effective number of observations.
    pub effective_size: f64,
    /// The log of the effective number of values.
    pub ln_value_count: f64,
}

impl SummaryStatistics {
    pub fn from_sample(sample: &Sample) -> Self {
        let [lower, _, upper] = sample.get_quartiles();
        Self {
            sd: sample.compute_sd(),
            iqr: if is_nearly_equal(lower, upper) {
                0.0
            } else {
                upper - lower
            },
            effective_size: sample.sum_squared_weights.recip(),
            ln_value_count: -sample.sum_squared_weights.ln(),
        }
    }

    /// A standard deviation that long tails do not inflate.
    pub fn compute_robust_scale(&self) -> f64 {
        if self.iqr > 0.0 {
            self.sd.min(self.iqr / 1.349)
        } else {
            self.sd
        }
    }
}
