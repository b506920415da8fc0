//! The limits of the support: those that are known, and those that the data suggest.

use super::points::{Points, compute_margin};
use crate::density::{Bounds, Side};

/// The score that a limit at an arbitrary value must gain.
const INFERRED_LIMIT_COST: f64 = 4.5;
/// The span of the k outermost gaps over that of 3 k is 1/3 at a jump, and more in a tail.
const MAX_JUMP_SPAN_RATIO: f64 = 0.6;
/// A smaller ratio suggests a pole.
const MAX_POLE_SPAN_RATIO: f64 = 0.25;
/// The upper limits of proportions and percentages, each with the relative distance of the maximum
/// at which it is as probable as no limit.
const CONVENTIONAL_LIMITS: [(f64, f64); 2] = [(1.0, 0.1), (100.0, 0.02)];
/// A known limit within this many mean gaps of the data is where the density ends.
pub const ADJACENT_GAP_COUNT: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub value: f64,
    /// Minus the log prior probability.
    pub cost: f64,
    pub allows_pole: bool,
}

impl Limit {
    pub fn from_known(value: f64) -> Self {
        Self {
            value,
            cost: 0.0,
            allows_pole: value.is_finite(),
        }
    }
}

/// Narrows `limits` to the sign of the data, which span `range`, and to a conventional limit that they reach.
pub fn narrow_limits(mut limits: Bounds, range: Bounds) -> Bounds {
    if range.low >= 0.0 {
        limits.low = limits.low.max(0.0);
        if CONVENTIONAL_LIMITS
            .iter()
            .any(|limit| limit.0 == range.high)
        {
            limits.high = range.high;
        }
    } else if range.high <= 0.0 {
        limits.high = limits.high.min(0.0);
    }
    limits
}

/// The number k of outermost gaps that measure the density at an extreme.
pub fn count_edge_gaps(points: &Points) -> f64 {
    (points.size / 8.0).clamp(3.0, 12.0)
}

/// A limit on `side` that is tighter than the `known` one, if the data could end there.
pub fn suggest_limit(points: &Points, side: Side, known: f64) -> Option<Limit> {
    let (extreme, k) = (points.get_extreme(side), count_edge_gaps(points));
    let span = (extreme - points.find_inner_value(side, k)).abs();
    let wide_span = (extreme - points.find_inner_value(side, 3.0 * k)).abs();
    if (known - extreme).abs() <= ADJACENT_GAP_COUNT * span / k {
        return None;
    }
    let is_conventional = |&(value, _): &(f64, f64)| {
        let is_near = extreme < value && value - extreme <= span && span <= 0.25 * value;
        side == Side::Upper && is_near && value < known && points.get_extreme(Side::Lower) >= 0.0
    };
    if let Some((value, distance)) = CONVENTIONAL_LIMITS.into_iter().find(is_conventional) {
        let cost = ((1.0 - extreme / value) / distance).ln().max(-2.0);
        return Some(Limit {
            value,
            cost,
            allows_pole: true,
        });
    }
    // One mean gap past the outermost observation, which is at the end of a point that merges several.
    let offset = span / k * (0.5 + 0.5 * points.get_extreme_weight(side)).max(1.0);
    (span <= MAX_JUMP_SPAN_RATIO * wide_span).then(|| Limit {
        value: extreme + side.sign() * offset.max(2.0 * compute_margin(extreme)),
        cost: INFERRED_LIMIT_COST,
        allows_pole: span <= MAX_POLE_SPAN_RATIO * wide_span,
    })
}
