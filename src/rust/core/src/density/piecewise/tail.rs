//! Generalised Pareto tails beyond the panels.

use super::panel::{NODES, Panel};
use crate::density::Side;

/// The mass beyond a distance y from the last edge is `mass (1 + shape y / scale)^(-1 / shape)`.
/// A `shape` of zero is exponential, and a negative one ends at y = `scale / -shape`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ParetoTail {
    pub mass: f64,
    pub scale: f64,
    pub shape: f64,
}

impl ParetoTail {
    /// A tail that ends after `width`, with a mass proportional to d^`exponent` within a distance d
    /// of its end. An `exponent` below 1 is a pole.
    pub fn from_finite_end(mass: f64, width: f64, exponent: f64) -> Self {
        Self {
            mass,
            scale: width / exponent,
            shape: -1.0 / exponent,
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        let is_positive = |value: f64| value > 0.0 && value.is_finite();
        is_positive(self.mass) && is_positive(self.scale) && self.shape.is_finite()
    }

    /// The mean distance from the last edge, which is infinite for a `shape` of 1 or more.
    pub fn compute_mean_excess(&self) -> f64 {
        self.scale / (1.0 - self.shape).max(0.0)
    }
}

/// A tail with its position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AnchoredTail {
    pub parameters: ParetoTail,
    pub side: Side,
    pub start: f64,
    pub end: f64,
}

impl AnchoredTail {
    pub fn new(parameters: ParetoTail, side: Side, start: f64) -> Self {
        let width = parameters.scale
            / if parameters.shape < 0.0 {
                -parameters.shape
            } else {
                0.0
            };
        let end = start + side.sign() * width;
        // An end at zero must be exact: a pole there has appreciable mass within rounding error of `start`.
        let is_zero = end.abs() <= 16.0 * f64::EPSILON * start.abs();
        Self {
            parameters,
            side,
            start,
            end: if is_zero { 0.0 } else { end },
        }
    }

    /// ln(1 + shape y / scale) and the cumulative hazard at `x`.
    fn compute_log_terms(&self, x: f64) -> (f64, f64) {
        let ParetoTail { scale, shape, .. } = self.parameters;
        let distance = (x - self.start).abs() / scale;
        if shape == 0.0 {
            return (0.0, distance);
        }
        let log_base = if shape * distance < -0.5 || x == self.end && shape < 0.0 {
            ((self.end - x) / (self.end - self.start)).max(0.0).ln()
        } else {
            (shape * distance).ln_1p()
        };
        (log_base, log_base / shape)
    }

    /// The logarithm of the mass beyond `x`.
    pub fn evaluate_log_mass(&self, x: f64) -> f64 {
        self.parameters.mass.ln() - self.compute_log_terms(x).1
    }

    pub fn evaluate_mass(&self, x: f64) -> f64 {
        self.parameters.mass * (-self.compute_log_terms(x).1).exp()
    }

    /// The mass between `start` and `x`.
    pub fn evaluate_inner_mass(&self, x: f64) -> f64 {
        -self.parameters.mass * (-self.compute_log_terms(x).1).exp_m1()
    }

    pub fn evaluate_log_pdf(&self, x: f64) -> f64 {
        let ParetoTail { mass, scale, shape } = self.parameters;
        if x.is_infinite() || self.side.sign() * (x - self.end) > 0.0 {
            return f64::NEG_INFINITY;
        }
        let log_decay = if shape == -1.0 {
            0.0
        } else {
            (1.0 + shape) * self.compute_log_terms(x).1
        };
        mass.ln() - scale.ln() - log_decay
    }

    pub fn evaluate_derivative(&self, x: f64, order: usize) -> f64 {
        let ParetoTail { scale, shape, .. } = self.parameters;
        let local_scale = scale * self.compute_log_terms(x).0.exp();
        (1..=order).fold(self.evaluate_log_pdf(x).exp(), |value, k| {
            let factor = -self.side.sign() * (1.0 + k as f64 * shape);
            if value == 0.0 || factor == 0.0 {
                0.0
            } else {
                value * factor / local_scale
            }
        })
    }

    /// The part beyond `x`.
    pub fn advance_to(&self, x: f64) -> Self {
        let (log_base, hazard) = self.compute_log_terms(x);
        let ParetoTail { mass, scale, shape } = self.parameters;
        let scale = if self.end.is_finite() {
            -shape * (self.end - x).abs()
        } else {
            scale * log_base.exp()
        };
        let mass = mass * (-hazard).exp();
        Self {
            parameters: ParetoTail { mass, scale, shape },
            start: x,
            ..*self
        }
    }

    /// The integral of `evaluate_mass` from `x` to the end.
    pub fn compute_stop_loss(&self, x: f64) -> f64 {
        let rest = self.advance_to(x).parameters;
        if rest.shape >= 1.0 && x.is_finite() {
            f64::INFINITY
        } else if rest.mass > 0.0 {
            rest.mass * rest.compute_mean_excess()
        } else {
            0.0
        }
    }

    /// The integral of `evaluate_inner_mass` from `start` to `x`.
    pub fn compute_inner_stop_loss(&self, x: f64) -> f64 {
        let ParetoTail { mass, scale, shape } = self.parameters;
        let hazard = self.compute_log_terms(x).1;
        let limited_mean = if shape == 1.0 {
            hazard
        } else {
            ((shape - 1.0) * hazard).exp_m1() / (shape - 1.0)
        };
        let distance = (x - self.start).abs();
        if distance.is_infinite() {
            return distance;
        }
        mass * (distance - scale * limited_mean).max(0.0)
    }

    /// The point at which the cumulative hazard is `hazard`.
    pub fn invert_hazard(&self, hazard: f64) -> f64 {
        let ParetoTail { scale, shape, .. } = self.parameters;
        if shape == 0.0 {
            self.start + self.side.sign() * scale * hazard
        } else if shape * hazard < -0.5 {
            self.end + (self.start - self.end) * (shape * hazard).exp()
        } else {
            self.start + self.side.sign() * scale * ((shape * hazard).exp_m1() / shape)
        }
    }

    /// Panels of exact mass, to a relative density error of about 1e-8, each with its outer edge.
    /// They run outwards from `start` to `limit`, or until the rest is negligible even for the variance.
    pub fn convert_to_panels(&self, limit: f64) -> Vec<(f64, Panel)> {
        const MAX_HAZARD: f64 = 46.0;
        let (shape, sign) = (self.parameters.shape, self.side.sign());
        let limit = sign * (sign * limit).min(sign * self.end);
        let step = 1.0 / (1.0 + 3.5 * shape.abs());
        let mut panels = Vec::new();
        let (mut inner, mut hazard) = (self.start, 0.0);
        while sign * inner < sign * limit {
            hazard += step;
            let next = sign * (sign * self.invert_hazard(hazard)).min(sign * limit);
            let is_last = hazard * (1.0 - 2.0 * shape.max(0.0)) > MAX_HAZARD
                || (next - self.end).abs() < 1e-290 + 1e-14 * next.abs();
            let outer = if is_last && limit == self.end && shape < -0.5 {
                limit
            } else {
                next
            };
            if outer != inner {
                let rest = self.advance_to(inner);
                let mass = rest.evaluate_inner_mass(if is_last { limit } else { outer });
                panels.push((outer, rest.interpolate_shape(outer).clamp_to_mass(mass)));
            }
            if is_last {
                break;
            }
            inner = outer;
        }
        panels
    }

    /// A panel proportional to the density between `start` and `outer`.
    fn interpolate_shape(&self, outer: f64) -> Panel {
        if outer == self.end {
            return Panel::from_uniform(1.0);
        }
        let unit = ParetoTail {
            mass: 1.0,
            scale: 1.0,
            ..self.parameters
        };
        let unit = Self::new(unit, Side::Upper, 0.0);
        let width = (outer - self.start).abs() / self.parameters.scale;
        let values = NODES.map(|s| unit.evaluate_log_pdf(s * width).exp());
        Panel::interpolate(&values).orient_from(self.side.opposite())
    }
}
