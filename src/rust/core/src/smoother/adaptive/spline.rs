//! Cubic B-splines on the knots 0, 1, ..., K, which have K + 3 coefficients.

use crate::numerics::simd::{Lanes, lanes};

/// The four basis functions that are non-zero at offset `t` in an interval.
#[inline(always)]
pub const fn evaluate_basis(t: f64) -> [f64; 4] {
    const SIXTH: f64 = 1.0 / 6.0;
    let r = 1.0 - t;
    [
        SIXTH * r * r * r,
        4.0 * SIXTH + t * t * (0.5 * t - 1.0),
        4.0 * SIXTH + r * r * (0.5 * r - 1.0),
        SIXTH * t * t * t,
    ]
}

/// The interval of a `position` in [0, K], and the offset in it.
#[inline(always)]
pub fn find_interval(position: f64, interval_count: usize) -> (usize, f64) {
    let index = (position as u32).min(interval_count as u32 - 1);
    (index as usize, position - f64::from(index))
}

/// The spline, continued linearly outside [0, K].
#[inline(always)]
pub fn evaluate_spline(coefficients: &[f64], position: f64) -> f64 {
    let interval_count = coefficients.len() - 3;
    let inside = position.clamp(0.0, interval_count as f64);
    let (index, t) = find_interval(inside, interval_count);
    let (c, basis) = (&coefficients[index..index + 4], evaluate_basis(t));
    let slope = 0.5
        * if position < 0.0 {
            c[2] - c[0]
        } else {
            c[3] - c[1]
        };
    (c[0] * basis[0] + c[1] * basis[1])
        + (c[2] * basis[2] + c[3] * basis[3])
        + slope * (position - inside)
}

/// The same log-intensity on twice as many intervals, each of which holds half of the mass.
pub fn halve_intervals(coefficients: &[Lanes]) -> Vec<Lanes> {
    let average = |c: &[Lanes], weights: &[f64]| {
        lanes(|l| {
            c.iter()
                .zip(weights)
                .map(|(c, weight)| weight * c[l])
                .sum::<f64>()
                - 2f64.ln()
        })
    };
    let refine = |index: usize| {
        average(
            &coefficients[index / 2..],
            [&[0.5, 0.5][..], &[0.125, 0.75, 0.125]][index % 2],
        )
    };
    (0..2 * coefficients.len() - 3).map(refine).collect()
}
