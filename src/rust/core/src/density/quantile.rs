//! Inversion of the distribution function.

use std::f64::consts::LN_2;

use super::{Bounds, Density, Function, Side};
use crate::numerics::optimize::find_root;
use crate::numerics::parallel;

/// Keeps rounding error from stepping past a jump of the cdf that lands exactly on a probability.
const RELATIVE_SLACK: f64 = 1e-12;

/// A probability of at most 1/2, on the side where it has the most significant digits.
#[derive(Clone, Copy)]
struct Target {
    probability: f64,
    ln_probability: f64,
    side: Side,
    slack: f64,
}

impl Target {
    fn from_probability(given: f64, side: Side) -> Self {
        let (probability, side, rounding) = match given > 0.5 {
            true => (1.0 - given, side.opposite(), f64::EPSILON),
            false => (given, side, 0.0),
        };
        Self {
            probability,
            ln_probability: probability.ln(),
            side,
            slack: RELATIVE_SLACK * probability + rounding,
        }
    }

    fn from_log(ln_probability: f64, side: Side) -> Self {
        match ln_probability > -LN_2 {
            true => Self::from_probability(-ln_probability.exp_m1(), side.opposite()),
            false => Self {
                ln_probability,
                ..Self::from_probability(ln_probability.exp(), side)
            },
        }
    }

    /// Whether a point with this tail probability is at or above the quantile.
    fn is_reached_by(self, tail: f64) -> bool {
        self.side.sign() * (self.probability - tail) + self.slack >= 0.0
    }
}

/// The position of a quantile relative to the point masses.
#[derive(Clone, Copy)]
enum Location {
    Known(f64),
    /// Between two point masses, where the continuous part has this tail mass.
    Between(Bounds, (f64, Side)),
}

impl Density<'_> {
    /// For each p, the smallest t with P(X <= t) >= p or, on the upper `side`, P(X > t) <= p.
    pub fn compute_quantiles(&self, probabilities: &[f64], side: Side) -> Vec<f64> {
        let to_target = |&p: &f64| Target::from_probability(p, side);
        self.invert_approximately(&Vec::from_iter(probabilities.iter().map(to_target)))
    }

    /// The inverse of [`Self::evaluate_log_tail`].
    pub fn compute_log_quantiles(&self, ln_probabilities: &[f64], side: Side) -> Vec<f64> {
        let to_target = |&ln_p: &f64| Target::from_log(ln_p, side);
        let targets: Vec<Target> = ln_probabilities.iter().map(to_target).collect();
        let mut quantiles = self.invert_approximately(&targets);
        for side in Side::BOTH {
            let floor = self.get_accuracy_floor(Function::Tail(side));
            let is_inaccurate = |target: &Target| {
                target.side == side
                    && target.probability < floor
                    && target.ln_probability.is_finite()
            };
            if targets.iter().any(is_inaccurate) {
                let start = self.invert_approximately(
                    &[2.0 * floor, 0.25].map(|p| Target::from_probability(p, side)),
                );
                for (quantile, target) in quantiles.iter_mut().zip(&targets) {
                    if is_inaccurate(target) {
                        *quantile = self.invert_log_tail(
                            *target,
                            start[0],
                            (start[0] - start[1]).abs() / 8.0,
                        );
                    }
                }
            }
        }
        quantiles
    }

    fn invert_approximately(&self, targets: &[Target]) -> Vec<f64> {
        let atom_count = self.atoms.values.len() as f64;
        let locations = self.map_points(targets, 1.0 + 3.0 * atom_count.ln_1p(), |target| {
            self.locate_among_atoms(target)
        });
        let get_tail = |location: &Location| match *location {
            Location::Between(_, tail) => Some(tail),
            Location::Known(_) => None,
        };
        let tails: Vec<(f64, Side)> = locations.iter().filter_map(get_tail).collect();
        let solutions = self
            .continuous
            .as_deref()
            .map(|part| part.invert_tails(&tails));
        let mut solutions = solutions.into_iter().flatten();
        let resolve = |location| match location {
            Location::Known(value) => value,
            Location::Between(gap, _) => {
                gap.clamp(solutions.next().expect("each tail is inverted"))
            }
        };
        locations.into_iter().map(resolve).collect()
    }

    fn locate_among_atoms(&self, target: Target) -> Location {
        let (side, values) = (target.side, &self.atoms.values[..]);
        if target.probability == 0.0 {
            return Location::Known(self.get_support().get_end(side));
        }
        let next = values.partition_point(|&value| {
            !target.is_reached_by(self.evaluate(value, Function::Tail(side)))
        });
        let Some(continuous) = self.continuous.as_deref() else {
            return Location::Known(values[next.min(values.len() - 1)]);
        };
        let gap = Bounds {
            low: next
                .checked_sub(1)
                .map_or(f64::NEG_INFINITY, |index| values[index]),
            high: values.get(next).copied().unwrap_or(f64::INFINITY),
        };
        let atom_mass = self.atoms.compute_tail(gap.low, side);
        let is_in_jump = next < values.len()
            && !target
                .is_reached_by(atom_mass + continuous.evaluate(gap.high, Function::Tail(side)));
        match is_in_jump {
            true => Location::Known(gap.high),
            false => Location::Between(gap, ((target.probability - atom_mass).max(0.0), side)),
        }
    }

    /// Brackets the quantile by doubling `step` outwards from `start`, then solves on the log scale.
    fn invert_log_tail(&self, target: Target, start: f64, step: f64) -> f64 {
        let (sign, support) = (target.side.sign(), self.get_support());
        let residual = |t: f64| {
            parallel::checkpoint(None);
            sign * (target.ln_probability - self.evaluate_log(t, Function::Tail(target.side)))
        };
        let mut step = step.max(f64::EPSILON * start.abs()).max(f64::MIN_POSITIVE);
        let mut inner = (start, residual(start));
        loop {
            let t = support.clamp(inner.0 + sign * step);
            if t == inner.0 || !t.is_finite() {
                return t;
            }
            let outer = (t, residual(t));
            if sign * outer.1 >= 0.0 {
                let [low, high] = if sign > 0.0 {
                    [inner, outer]
                } else {
                    [outer, inner]
                };
                // `step` may dwarf the tail's own scale, as beside a far outlier.
                return find_root(residual, low, high, 1e-14 * inner.0.abs());
            }
            (inner, step) = (outer, 2.0 * step);
        }
    }
}
