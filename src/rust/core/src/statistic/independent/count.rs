//! The number of independent draws: a constant, or a distribution of Panjer's (a, b, 0) class.

use statrs::function::gamma::ln_gamma;

use crate::{Error, Result};

/// The largest mean of a count, and the largest fixed count.
pub const MAX_MEAN_COUNT: f64 = 1e7;

#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Count {
    Fixed(usize),
    Poisson { mean: f64 },
    NegativeBinomial { mean: f64, variance: f64 },
    Binomial { size: usize, probability: f64 },
}

impl Count {
    pub fn validate_parameters(self) -> Result<Self> {
        let mean = self.compute_mean();
        let message = match self {
            Self::Binomial { probability, .. } if !(0.0..=1.0).contains(&probability) => {
                format!("`prob` must be between 0 and 1, not {probability}.")
            }
            _ if !(0.0..=MAX_MEAN_COUNT).contains(&mean) => {
                format!("The mean of `m` must be between 0 and 10,000,000, not {mean}.")
            }
            Self::NegativeBinomial { variance, .. }
                if !(mean..f64::INFINITY).contains(&variance) =>
            {
                format!(
                    "`variance` must be finite and at least `mean`, which is {mean}, not {variance}."
                )
            }
            _ => return Ok(self),
        };
        Err(Error::Input(message))
    }

    pub fn compute_mean(self) -> f64 {
        match self {
            Self::Fixed(count) => count as f64,
            Self::Poisson { mean } | Self::NegativeBinomial { mean, .. } => mean,
            Self::Binomial { size, probability } => size as f64 * probability,
        }
    }

    pub fn compute_variance(self) -> f64 {
        self.compute_mean() * (1.0 + self.compute_overdispersion())
    }

    /// The ratio beta = variance / mean - 1. The probability generating function is
    /// (1 + beta (1 - z))^(-mean / beta), or its limit at beta = 0.
    pub fn compute_overdispersion(self) -> f64 {
        match self {
            Self::Fixed(_) => -1.0,
            Self::NegativeBinomial { mean, variance } if mean > 0.0 => (variance - mean) / mean,
            Self::Poisson { .. } | Self::NegativeBinomial { .. } => 0.0,
            Self::Binomial { probability, .. } => -probability,
        }
    }

    /// The largest possible count, if there is one.
    pub fn get_maximum(self) -> Option<usize> {
        match self {
            _ if self.compute_mean() == 0.0 => Some(0),
            Self::Fixed(size) | Self::Binomial { size, .. } => Some(size),
            Self::Poisson { .. } | Self::NegativeBinomial { .. } => None,
        }
    }

    /// The smallest possible count.
    pub fn get_minimum(self) -> usize {
        match self.get_maximum() {
            Some(size) if self.compute_overdispersion() == -1.0 => size,
            _ => 0,
        }
    }

    pub fn is_fixed(self) -> bool {
        self.get_maximum() == Some(self.get_minimum())
    }

    /// ln E(z^N) for `z` >= 0. `complement` is 1 - `z`, so that both ends are accurate.
    /// It is infinite where the series diverges.
    pub fn evaluate_log_pgf(self, z: f64, complement: f64) -> f64 {
        let (mean, beta) = (self.compute_mean(), self.compute_overdispersion());
        if mean == 0.0 {
            0.0
        } else if beta == 0.0 {
            -mean * complement
        } else if beta * complement > -0.5 {
            -mean / beta * (beta * complement).ln_1p()
        } else {
            -mean / beta * (1.0 + beta - beta * z).max(0.0).ln()
        }
    }

    /// The size-biased count less one. The derivative of the generating function is the mean times
    /// the generating function of this count.
    pub fn remove_draw(self) -> Self {
        match self {
            Self::Fixed(count) => Self::Fixed(count.saturating_sub(1)),
            Self::Poisson { .. } => self,
            Self::NegativeBinomial { mean, .. } => {
                let beta = self.compute_overdispersion();
                Self::NegativeBinomial {
                    mean: mean + beta,
                    variance: (mean + beta) * (1.0 + beta),
                }
            }
            Self::Binomial { size, probability } => Self::Binomial {
                size: size.saturating_sub(1),
                probability,
            },
        }
    }

    /// The number of draws that remain when each is kept with probability `fraction`.
    pub fn thin_draws(self, fraction: f64) -> Self {
        let mean = self.compute_mean() * fraction;
        match self {
            _ if fraction == 1.0 => self,
            Self::Fixed(size) => Self::Binomial {
                size,
                probability: fraction,
            },
            Self::Poisson { .. } => Self::Poisson { mean },
            Self::NegativeBinomial { .. } => Self::NegativeBinomial {
                mean,
                variance: mean * (1.0 + fraction * self.compute_overdispersion()),
            },
            Self::Binomial { size, probability } => Self::Binomial {
                size,
                probability: probability * fraction,
            },
        }
    }

    pub fn evaluate_pmf(self, count: usize) -> f64 {
        if count < self.get_minimum() || self.get_maximum().is_some_and(|size| count > size) {
            return 0.0;
        } else if self.is_fixed() {
            return 1.0;
        }
        let (mean, beta, k) = (
            self.compute_mean(),
            self.compute_overdispersion(),
            count as f64,
        );
        // The sum over j < k of ln(1 + j beta / mean).
        let log_rising = if count < 50 || beta == 0.0 {
            (0..count.min(50))
                .map(|j| (j as f64 * beta / mean).ln_1p())
                .sum()
        } else {
            compute_log_rising_factorial(mean / beta, k)
        };
        let log_terms = log_rising + k * (mean / (1.0 + beta)).ln() - ln_gamma(k + 1.0);
        (self.evaluate_log_pgf(0.0, 1.0) + log_terms).exp()
    }
}

/// The sum over j < `count` of ln(1 + j / `shape`), where `shape` is positive or at most -`count`.
fn compute_log_rising_factorial(shape: f64, count: f64) -> f64 {
    if shape.abs().min((shape + count).abs()) > 1e4 {
        // Stirling's series, because the difference of two log-gamma values would cancel.
        let correction = (1.0 / (shape + count) - 1.0 / shape) / 12.0;
        (shape + count - 0.5) * (count / shape).ln_1p() - count + correction
    } else if shape > 0.0 {
        ln_gamma(shape + count) - ln_gamma(shape) - count * shape.ln()
    } else {
        ln_gamma(1.0 - shape) - ln_gamma(1.0 - shape - count) - count * (-shape).ln()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COUNTS: [Count; 7] = [
        Count::Fixed(7),
        Count::Poisson { mean: 197.0 },
        Count::NegativeBinomial {
            mean: 197.0,
            variance: 971.4,
        },
        Count::NegativeBinomial {
            mean: 80.0,
            variance: 80.000_001,
        },
        Count::NegativeBinomial {
            mean: 0.5,
            variance: 4.0,
        },
        Count::Binomial {
            size: 100,
            probability: 0.7,
        },
        Count::Binomial {
            size: 1_000_000,
            probability: 1e-4,
        },
    ];

    fn compute_expectation(count: Count, function: impl Fn(f64) -> f64) -> f64 {
        (0..2000)
            .map(|k| count.evaluate_pmf(k) * function(k as f64))
            .sum()
    }

    #[test]
    fn the_pmf_matches_hand_values() {
        let geometric = Count::NegativeBinomial {
            mean: 1.0,
            variance: 2.0,
        };
        let binomial = Count::Binomial {
            size: 4,
            probability: 0.5,
        };
        assert!((geometric.evaluate_pmf(60) * 2f64.powi(61) - 1.0).abs() < 1e-11);
        assert!((binomial.evaluate_pmf(2) - 0.375).abs() < 1e-14);
        assert!(
            (Count::Poisson { mean: 2.0 }.evaluate_pmf(3) - (-2f64).exp() * 4.0 / 3.0).abs()
                < 1e-14
        );
    }

    #[test]
    fn moments_and_generating_functions_match_sums_over_the_pmf() {
        for count in COUNTS {
            let (mean, z) = (count.compute_mean(), 0.9f64);
            let pgf = |count: Count, z: f64| count.evaluate_log_pgf(z, 1.0 - z).exp();
            for (actual, expected) in [
                (mean, compute_expectation(count, |k| k)),
                (
                    count.compute_variance(),
                    compute_expectation(count, |k| (k - mean).powi(2)),
                ),
                (pgf(count, z), compute_expectation(count, |k| z.powf(k))),
                (
                    pgf(count, 0.2),
                    compute_expectation(count, |k| 0.2f64.powf(k)),
                ),
                (pgf(count.thin_draws(0.25), 0.6), pgf(count, z)),
                (
                    mean * pgf(count.remove_draw(), z),
                    compute_expectation(count, |k| k * z.powf(k - 1.0)),
                ),
            ] {
                assert!(
                    (actual - expected).abs() <= 1e-9 * expected,
                    "{count:?}: {actual}, {expected}"
                );
            }
        }
    }

    #[test]
    fn invalid_parameters_are_refused() {
        for count in [
            Count::Fixed(10_000_001),
            Count::Poisson { mean: -1.0 },
            Count::Poisson { mean: f64::NAN },
            Count::NegativeBinomial {
                mean: 2.0,
                variance: 1.0,
            },
            Count::Binomial {
                size: 2,
                probability: 1.5,
            },
        ] {
            assert!(count.validate_parameters().is_err(), "{count:?}");
        }
        assert!(
            COUNTS
                .iter()
                .all(|count| count.validate_parameters().is_ok())
        );
    }
}
