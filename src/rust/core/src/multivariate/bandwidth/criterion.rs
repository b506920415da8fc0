//! Criteria for the bandwidths of a Gaussian product kernel, as functions of their logs.

use std::f64::consts::PI;

use super::newton::TaylorExpansion;
use crate::multivariate::kernel_sums::{Derivatives, Pairs};
use crate::numerics::simd::{Lanes, lanes, sum_lanes};

/// A criterion in units where the bandwidths `unit` are one. Its argument is the logs of the
/// bandwidths in those units.
pub struct Criterion {
    unit: Vec<f64>,
    /// The coefficient of one over the product of the bandwidths.
    variance: f64,
    bias: BiasTerm,
}

enum BiasTerm {
    /// Coefficients of the mean over pairs of a normal density, whose variances are the given
    /// multiple of the squared bandwidths.
    PairMeans([(f64, f64); 2]),
    /// The integral of the product of the density's second derivatives along each two axes.
    Roughness(Box<[Lanes; 8]>),
}

impl Criterion {
    /// An estimate of the MISE, up to a constant, by smoothed cross-validation with the pilot tied
    /// to the bandwidths. `sum_squared_weights` is one over the effective sample size.
    ///
    /// With P the sample's power spectrum and u = exp(-|h t|^2 / 2), this is the integral of the
    /// variance (1 - P) u^2 / (n - 1), and of P (u^3 / 2 - 3 u^2 / 4) for the squared bias. Those
    /// two powers and their scale gave the least error on normal mixtures in two to six variables.
    pub fn plugin(unit: &[f64], sum_squared_weights: f64) -> Self {
        let fraction = sum_squared_weights / (1.0 - sum_squared_weights);
        Self {
            unit: unit.to_vec(),
            variance: fraction * compute_gaussian_roughness(unit.len()),
            bias: BiasTerm::PairMeans([(-0.75 - fraction, 2.0), (0.5, 3.0)]),
        }
    }

    /// Least-squares cross-validation.
    pub fn lscv(unit: &[f64], sum_squared_weights: f64) -> Self {
        let scale = 2.0 / (1.0 - sum_squared_weights);
        Self {
            unit: unit.to_vec(),
            variance: scale * sum_squared_weights * (2.0 * PI).powf(-0.5 * unit.len() as f64),
            bias: BiasTerm::PairMeans([(-scale, 1.0), (1.0, 2.0)]),
        }
    }

    /// Siloko et al. (10), with the roughness given for each two axes in units of `unit`.
    pub fn amise(
        unit: &[f64],
        sum_squared_weights: f64,
        roughness: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let dimension = unit.len();
        let entry = |k: usize, l: usize| {
            if k.max(l) < dimension {
                roughness(k, l)
            } else {
                0.0
            }
        };
        Self {
            unit: unit.to_vec(),
            variance: sum_squared_weights * compute_gaussian_roughness(dimension),
            bias: BiasTerm::Roughness(Box::new(std::array::from_fn(|k| lanes(|l| entry(k, l))))),
        }
    }

    pub fn compute_bandwidths(&self, logs: Lanes) -> Vec<f64> {
        let units = self.unit.iter().zip(logs);
        units.map(|(unit, ln)| unit * ln.exp()).collect()
    }

    /// A value of the criterion in the data's units.
    pub fn convert_to_data_units(&self, value: f64) -> f64 {
        value * (-self.unit.iter().map(|unit| unit.ln()).sum::<f64>()).exp()
    }

    fn shift_logs(&self, logs: Lanes, shift: f64) -> Lanes {
        lanes(|k| {
            if k < self.unit.len() {
                logs[k] + shift
            } else {
                0.0
            }
        })
    }

    pub fn expand(&self, pairs: &mut Pairs, logs: Lanes) -> TaylorExpansion {
        let dimension = self.unit.len();
        let variance = self.variance * (-sum_lanes(logs)).exp();
        let mut sum = TaylorExpansion {
            value: variance,
            ..TaylorExpansion::default()
        };
        for k in 0..dimension {
            sum.gradient[k] = -variance;
            sum.hessian[k][..dimension].fill(variance);
        }
        match &self.bias {
            // The slope of a normal density in the log of its scale is its second derivative.
            BiasTerm::PairMeans(terms) => {
                let derivatives = Derivatives::new(2, dimension);
                for &(coefficient, multiple) in terms {
                    let means = self.compute_pair_means(
                        pairs,
                        self.shift_logs(logs, 0.5 * multiple.ln()),
                        &derivatives,
                    );
                    sum.value += coefficient * means[0];
                    for k in 0..dimension {
                        sum.gradient[k] += coefficient * means[derivatives.find_index(&[k])];
                        sum.hessian[k][k] +=
                            2.0 * coefficient * means[derivatives.find_index(&[k])];
                        for l in 0..dimension {
                            sum.hessian[k][l] +=
                                coefficient * means[derivatives.find_index(&[k, l])];
                        }
                    }
                }
            }
            BiasTerm::Roughness(roughness) => {
                for (k, l) in
                    (0..dimension * dimension).map(|entry| (entry / dimension, entry % dimension))
                {
                    let term = roughness[k][l] * (2.0 * (logs[k] + logs[l])).exp();
                    sum.value += 0.25 * term;
                    sum.gradient[k] += term;
                    sum.hessian[k][k] += 2.0 * term;
                    sum.hessian[k][l] += 2.0 * term;
                }
            }
        }
        sum
    }

    fn compute_pair_means(
        &self,
        pairs: &mut Pairs,
        logs: Lanes,
        derivatives: &Derivatives,
    ) -> Vec<f64> {
        let means = pairs
            .compute_means(&self.compute_bandwidths(logs), derivatives)
            .into_iter();
        means.map(|mean| mean * (-sum_lanes(logs)).exp()).collect()
    }

    /// The logs and the criterion at a grid of common multiples of the bandwidths, from at most
    /// `lowest` to at least `highest`. The points are at most `widest_step` apart in logs, and
    /// spaced so that they share their sums.
    pub fn evaluate_on_grid(
        &self,
        pairs: &mut Pairs,
        logs: Lanes,
        [lowest, highest]: [f64; 2],
        max_step: f64,
    ) -> Vec<(Lanes, f64)> {
        let terms = match self.bias {
            BiasTerm::PairMeans(terms) => Some(terms),
            BiasTerm::Roughness(_) => None,
        };
        let log_ratio = terms.map_or(0.1, |[near, far]| 0.5 * (far.1 / near.1).ln());
        let lag = (log_ratio / max_step).ceil() as usize;
        let step = log_ratio / lag as f64;
        let first = (lowest.ln() / step).floor();
        let count = ((highest.ln() / step).ceil() - first) as usize + 1;
        let level = |i: usize| self.shift_logs(logs, (first + i as f64) * step);
        let Some([near, far]) = terms else {
            let value = |logs| (logs, self.expand(pairs, logs).value);
            return (0..count).map(level).map(value).collect();
        };
        let derivatives = Derivatives::new(0, self.unit.len());
        let mean = |i| {
            self.compute_pair_means(
                pairs,
                self.shift_logs(level(i), 0.5 * near.1.ln()),
                &derivatives,
            )[0]
        };
        // From the top down, so that the widest kernels use the pairs as they are already held.
        let mut means: Vec<f64> = (0..count + lag).rev().map(mean).collect();
        means.reverse();
        let value = |i: usize| {
            self.variance * (-sum_lanes(level(i))).exp()
                + near.0 * means[i]
                + far.0 * means[i + lag]
        };
        (0..count).map(|i| (level(i), value(i))).collect()
    }
}

/// The integral of the squared standard normal density.
pub fn compute_gaussian_roughness(dimension: usize) -> f64 {
    (4.0 * PI).powf(-0.5 * dimension as f64)
}
