//! The range of a vector, and whether it is finite and integral, in one pass.

use multiversion::multiversion;

use super::parallel;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ValueSummary {
    pub low: f64,
    pub high: f64,
    pub finite: bool,
    pub integral: bool,
}

impl ValueSummary {
    pub fn from_values(values: &[f64]) -> Self {
        parallel::map_pieces(values.len(), 1 << 13, 0.2, |rows| scan(&values[rows]))
            .into_iter()
            .fold(scan(&[]), |a, b| Self {
                low: a.low.min(b.low),
                high: a.high.max(b.high),
                finite: a.finite && b.finite,
                integral: a.integral && b.integral,
            })
    }
}

#[multiversion(targets = "simd")]
fn scan(values: &[f64]) -> ValueSummary {
    // A value that is not finite makes the sum of the fractional parts NaN.
    let (mut low, mut high, mut fractions) = (f64::INFINITY, f64::NEG_INFINITY, 0f64);
    for &value in values {
        (low, high) = (low.min(value), high.max(value));
    }
    for &value in values {
        fractions = fractions.algebraic_add((value - value.round_ties_even()).abs());
    }
    ValueSummary {
        low,
        high,
        finite: !fractions.is_nan(),
        integral: fractions == 0.0,
    }
}
