//! Newton's method for a minimum in a few variables, each with a lower bound.

use crate::limits::MAX_DIMENSION;
use crate::numerics::simd::{LANES, Lanes, lanes};
use crate::numerics::symmetric_matrix::SymmetricMatrix;

const MAX_STEP: f64 = 0.7;
/// Shorter steps are always accepted, since their gain is below the error of the value.
const UNCHECKED_STEP: f64 = 0.02;
/// The error after a step is about its square.
const STEP_TOLERANCE: f64 = 3e-4;

/// A function's value, gradient and Hessian at a point. Unused variables have zeros.
#[derive(Clone, Copy, Debug, Default)]
pub struct TaylorExpansion {
    pub value: f64,
    pub gradient: Lanes,
    pub hessian: [Lanes; LANES],
}

/// The local minimum that descent reaches from `start`. Variables are logs, so that steps have no
/// unit.
pub fn minimize(
    mut expand: impl FnMut(Lanes) -> TaylorExpansion,
    start: Lanes,
    lower_bounds: Lanes,
) -> Lanes {
    let mut point = lanes(|k| start[k].max(lower_bounds[k]));
    let (mut current, mut radius) = (expand(point), MAX_STEP);
    for _ in 0..200 {
        let is_free = std::array::from_fn(|k| match point[k] > lower_bounds[k] {
            true => current.gradient[k] != 0.0,
            false => current.gradient[k] < 0.0,
        });
        let step = compute_step(&current, is_free, radius);
        let trial = lanes(|k| (point[k] + step[k]).max(lower_bounds[k]));
        if compute_max_norm(step) < STEP_TOLERANCE {
            return trial;
        }
        let next = expand(trial);
        if next.value < current.value || compute_max_norm(step) < UNCHECKED_STEP {
            (point, current, radius) = (trial, next, MAX_STEP.min(2.0 * radius));
        } else {
            radius = 0.4 * compute_max_norm(step);
        }
    }
    point
}

fn compute_max_norm(step: Lanes) -> f64 {
    step.into_iter().map(f64::abs).fold(0.0, f64::max)
}

/// Newton's step, damped as in Levenberg's method until it is a descent step within `radius`.
fn compute_step(expansion: &TaylorExpansion, is_free: [bool; LANES], radius: f64) -> Lanes {
    let descent = lanes(|k| {
        if is_free[k] {
            -expansion.gradient[k]
        } else {
            0.0
        }
    });
    let min_damping = 0.05 * compute_max_norm(descent) / radius;
    let dampings = (0..100).map(|k| min_damping * (1.5f64.powi(k) - 1.0));
    let compute_damped_step = |damping: f64| {
        let hessian =
            SymmetricMatrix::from_fn(MAX_DIMENSION, |i, j| match is_free[i] && is_free[j] {
                true => expansion.hessian[i][j] + damping * f64::from(i == j),
                false => f64::from(i == j),
            });
        Some(hessian.invert()?.0.multiply(descent)).filter(|&step| compute_max_norm(step) <= radius)
    };
    dampings
        .filter_map(compute_damped_step)
        .next()
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn minimizes_rosenbrock_function_with_lower_bounds() {
        let rosenbrock = |[x, y, ..]: Lanes| {
            let mut at = TaylorExpansion {
                value: (1.0 - x).powi(2) + 10.0 * (y - x * x).powi(2),
                ..TaylorExpansion::default()
            };
            at.gradient[0] = 2.0 * (x - 1.0) - 40.0 * x * (y - x * x);
            at.gradient[1] = 20.0 * (y - x * x);
            at.hessian[0][0] = 2.0 - 40.0 * y + 120.0 * x * x;
            (at.hessian[0][1], at.hessian[1][0]) = (-40.0 * x, -40.0 * x);
            at.hessian[1][1] = 20.0;
            at
        };
        let start = lanes(|k| if k == 0 { -1.2 } else { 3.0 });
        let [x, y, ..] = minimize(rosenbrock, start, [-9.0; LANES]);
        assert!((x - 1.0).abs() < 1e-5 && (y - 1.0).abs() < 1e-5);
        let [x, y, ..] = minimize(rosenbrock, start, [1.5; LANES]);
        assert!(x == 1.5 && (y - 2.25).abs() < 1e-5);
    }
}
