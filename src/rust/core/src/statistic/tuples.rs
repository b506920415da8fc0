//! How observations are combined into the arguments of g.

use crate::data::Sample;
use crate::numerics::count_distribution::{CountDistribution, ln_choose};

/// Subsets of `m` observations or, with `replace`, ordered tuples of `m` independent draws.
#[derive(Clone, Copy, Debug)]
pub struct Tuples {
    pub m: usize,
    pub replace: bool,
}

impl Tuples {
    pub fn with_size(self, m: usize) -> Self {
        Self { m, ..self }
    }

    /// The log of the effective number of tuples.
    pub fn compute_ln_count(self, sample: &Sample) -> f64 {
        match self.replace {
            true => -(self.m as f64) * sample.sum_squared_weights.ln(),
            false => ln_choose(sample.n, self.m as f64),
        }
    }

    /// The distribution of the number of members from a part of the sample, given its weight and
    /// that of the complement. Without replacement, weights are counts.
    pub fn count_members(self, part: f64, complement: f64) -> CountDistribution {
        let [successes, failures] = [part, complement].map(|weight| {
            if self.replace {
                weight.max(0.0)
            } else {
                weight.round()
            }
        });
        CountDistribution {
            draws: self.m,
            successes,
            failures,
            replace: self.replace,
        }
    }

    /// The jackknife variance of a mean over tuples is this times the sum over observations of
    /// u^2, where the influence u is the sum of the centred terms of the tuples that contain the
    /// observation. With replacement this is the infinitesimal jackknife.
    pub fn compute_jackknife_factor(self, sample: &Sample) -> f64 {
        let (n, m) = self.get_jackknife_sizes(sample);
        n * (n - 1.0) / (n - m).powi(2)
    }

    /// The same factor for the plug-in selector, which corrects the jackknife's upward bias.
    pub fn compute_spectrum_factor(self, sample: &Sample) -> f64 {
        let (n, m) = self.get_jackknife_sizes(sample);
        n / (n - m).max(0.5)
    }

    fn get_jackknife_sizes(self, sample: &Sample) -> (f64, f64) {
        (
            sample.sum_squared_weights.recip(),
            if self.replace { 1.0 } else { self.m as f64 },
        )
    }
}
