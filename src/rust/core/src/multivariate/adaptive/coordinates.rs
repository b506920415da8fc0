//! The two coordinate systems in which Gaussian mixtures are fitted. Both map each variable by
//! itself, so a marginal of a mixture is the mixture of its marginals.

use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};
use statrs::function::erf::erfc_inv;

use crate::density::{Bounds, PiecewiseDensity, Side};
use crate::numerics::simd::NORMAL_PEAK;

/// Past this many interquartile ranges the linear map continues as a logarithm, so that the moments
/// of a far outlier leave the others some precision.
const LINEAR_RADIUS: f64 = 100.0;
/// Within this probability of a finite bound the copula density is constant. Otherwise it would
/// tend to zero or infinity there.
const MIN_TAIL_AT_BOUND: f64 = 1e-5;
const MIN_TAIL: f64 = 1e-300;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coordinates {
    /// Normal scores under the univariate fits, which absorb limits, skewness and heavy tails.
    Scores,
    /// Standardised values, in which clusters keep their shape.
    Linear,
}

/// The univariate fit of one variable, and the maps that it defines.
#[derive(Clone, Debug)]
pub struct Variable {
    pub density: PiecewiseDensity,
    median: f64,
    scale: f64,
}

impl Variable {
    pub fn new(density: PiecewiseDensity) -> Self {
        let [lower, median, upper] =
            [0.25, 0.5, 0.75].map(|p| density.compute_quantile(p, Side::Lower));
        let scale = (upper - lower).max(1e-15 * median.abs()).max(1e-300);
        Self {
            density,
            median,
            scale,
        }
    }

    /// The coordinate of `value`, and the log of its derivative, which is -inf outside the support.
    #[inline]
    pub fn transform(&self, coordinates: Coordinates, value: f64) -> (f64, f64) {
        match coordinates {
            Coordinates::Scores => {
                let side = Side::BOTH[usize::from(value > self.median)];
                let is_bounded = self.density.get_support().get_end(side).is_finite();
                let min_tail = if is_bounded {
                    MIN_TAIL_AT_BOUND
                } else {
                    MIN_TAIL
                };
                let score = -side.sign()
                    * compute_normal_quantile(
                        self.density.evaluate_tail(value, side).max(min_tail),
                    );
                (
                    score,
                    self.density.evaluate_log_pdf(value) + 0.5 * score * score - NORMAL_PEAK.ln(),
                )
            }
            Coordinates::Linear => {
                let (coordinate, log_slope) = self.standardize(value);
                let is_inside = self.density.get_support().contains(value);
                (
                    coordinate,
                    if is_inside {
                        log_slope - self.scale.ln()
                    } else {
                        f64::NEG_INFINITY
                    },
                )
            }
        }
    }

    /// The linear coordinate, and the log of its derivative in interquartile ranges.
    #[inline]
    pub fn standardize(&self, value: f64) -> (f64, f64) {
        let standardized = (value - self.median) / self.scale;
        if standardized.abs() <= LINEAR_RADIUS {
            return (standardized, 0.0);
        }
        let log_excess = (value - self.median).abs().ln() - (self.scale * LINEAR_RADIUS).ln();
        (
            (LINEAR_RADIUS * (1.0 + log_excess)).copysign(standardized),
            -log_excess,
        )
    }

    pub fn get_scale(&self) -> f64 {
        self.scale
    }

    /// The support in linear coordinates.
    pub fn get_linear_bounds(&self) -> Bounds {
        let support = self.density.get_support();
        Bounds {
            low: self.standardize(support.low).0,
            high: self.standardize(support.high).0,
        }
    }

    /// The value at `coordinate`. A linear coordinate is first reflected into the support.
    pub fn invert(&self, coordinates: Coordinates, coordinate: f64) -> f64 {
        let value = match coordinates {
            Coordinates::Scores => {
                let side = Side::BOTH[usize::from(coordinate > 0.0)];
                self.density
                    .compute_quantile(evaluate_normal_cdf(-coordinate.abs()).max(MIN_TAIL), side)
            }
            Coordinates::Linear => {
                let reflected = self.get_linear_bounds().reflect(coordinate);
                let excess = reflected.abs() / LINEAR_RADIUS - 1.0;
                let standardized = if excess > 0.0 {
                    (LINEAR_RADIUS * excess.exp()).copysign(reflected)
                } else {
                    reflected
                };
                self.median + self.scale * standardized
            }
        };
        self.density
            .get_support()
            .clamp(value)
            .clamp(f64::MIN, f64::MAX)
    }
}

pub fn evaluate_normal_cdf(score: f64) -> f64 {
    0.5 * libm::erfc(-score / SQRT_2)
}

pub fn compute_normal_quantile(probability: f64) -> f64 {
    -SQRT_2 * erfc_inv(2.0 * probability)
}
