//! Expectations: the mean, the standard deviation, stop-loss premiums and tail value at risk.

use super::{Bounds, Density, Moments, Side};
use crate::numerics::parallel;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Risk {
    pub value_at_risk: f64,
    pub tail_value_at_risk: f64,
}

impl Risk {
    /// From the quantile at `level`, and the stop-loss premium on `side` of it.
    pub fn new(level: f64, quantile: f64, stop_loss: f64, side: Side, support: Bounds) -> Self {
        let mean_excess = stop_loss
            / if side == Side::Upper {
                1.0 - level
            } else {
                level
            };
        Self {
            value_at_risk: quantile,
            tail_value_at_risk: support.clamp(quantile + side.sign() * mean_excess),
        }
    }
}

impl Moments {
    /// The moments of a mixture of (weight, moments) parts, whose weights need not sum to 1.
    pub fn from_mixture(parts: impl IntoIterator<Item = (f64, Self)>) -> Self {
        let parts: Vec<(f64, Self)> = parts.into_iter().collect();
        let average = |f: &dyn Fn(Self) -> f64| {
            let sums = parts.iter().fold((0.0, 0.0), |sums, &(weight, part)| {
                (sums.0 + weight * f(part), sums.1 + weight)
            });
            sums.0 / sums.1
        };
        // The second pass removes the rounding error of a large offset.
        let origin = average(&|part| part.mean);
        if !origin.is_finite() {
            return Self {
                mean: origin,
                sd: f64::INFINITY,
            };
        }
        let mean = origin + average(&|part| part.mean - origin);
        // In this unit, squares neither overflow nor underflow.
        let unit = parts
            .iter()
            .map(|(_, part)| part.sd.max((part.mean - mean).abs()))
            .fold(f64::MIN_POSITIVE, f64::max);
        let variance =
            average(&|part| (part.sd / unit).powi(2) + ((part.mean - mean) / unit).powi(2));
        Self {
            mean,
            sd: if unit.is_finite() {
                unit * variance.max(0.0).sqrt()
            } else {
                unit
            },
        }
    }
}

impl Density<'_> {
    pub fn compute_moments(&self) -> Moments {
        let atoms = self
            .atoms
            .points()
            .map(|(mean, weight)| (weight, Moments { mean, sd: 0.0 }));
        let continuous = self
            .continuous
            .as_deref()
            .map(|part| (part.get_mass(), part.compute_moments()));
        Moments::from_mixture(atoms.chain(continuous))
    }

    /// E max(X - t, 0) on the upper `side`, and E max(t - X, 0) on the lower.
    pub fn compute_stop_loss(&self, t: f64, side: Side) -> f64 {
        let excess = |(value, weight): (f64, f64)| weight * (side.sign() * (value - t)).max(0.0);
        let continuous = self
            .continuous
            .as_deref()
            .map_or(0.0, |part| part.compute_stop_loss(t, side));
        continuous + self.atoms.points().map(excess).sum::<f64>()
    }

    /// For each level in (0, 1), that quantile and the mean of the quantile function on `side` of it.
    pub fn compute_risk(&self, levels: &[f64], side: Side) -> Vec<Risk> {
        let (quantiles, support) = (
            self.compute_quantiles(levels, Side::Lower),
            self.get_support(),
        );
        let compute = |(&level, quantile): (&f64, f64)| {
            parallel::checkpoint(None);
            Risk::new(
                level,
                quantile,
                self.compute_stop_loss(quantile, side),
                side,
                support,
            )
        };
        levels.iter().zip(quantiles).map(compute).collect()
    }
}
