//! Vectorised reductions of a column.

use multiversion::multiversion;

use crate::numerics::parallel;

/// The lowest, highest and mean value, from one read. The mean is NaN if any value is not finite.
pub(super) fn scan_values(
    values: &[f64],
    weights: Option<&[f64]>,
    total_weight: f64,
) -> (f64, f64, f64) {
    let (mut low, mut high, mut mean) = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
    // Distances from one value keep their digits under an offset, and the factor prevents overflow.
    let (origin, factor) = (values[0], total_weight.recip());
    for piece in parallel::map_pieces(values.len(), 1 << 13, 0.3, |rows| {
        let weights = weights.map(|weights| &weights[rows.clone()]);
        let sum = sum_piece(&values[rows.clone()], weights, &|x, w| {
            (x - origin) * (w * factor)
        });
        (find_extremes(&values[rows]), sum)
    }) {
        (low, high, mean) = (low.min(piece.0.0), high.max(piece.0.1), mean + piece.1);
    }
    match mean.is_finite() {
        true => (low, high, (origin + mean).max(low).min(high)),
        false => (low, high, f64::NAN),
    }
}

#[multiversion(targets = "simd")]
fn find_extremes(values: &[f64]) -> (f64, f64) {
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    for &value in values {
        (low, high) = (low.min(value), high.max(value));
    }
    (low, high)
}

/// The sum of `f(first[i], second[i])`, where a missing `second` is all ones.
pub(super) fn sum_terms(
    first: &[f64],
    second: Option<&[f64]>,
    f: impl Fn(f64, f64) -> f64 + Sync,
) -> f64 {
    let piece = |rows: std::ops::Range<usize>| {
        sum_piece(&first[rows.clone()], second.map(|second| &second[rows]), &f)
    };
    parallel::map_pieces(first.len(), 1 << 16, 0.2, piece)
        .into_iter()
        .sum()
}

#[multiversion(targets = "simd")]
fn sum_piece(first: &[f64], second: Option<&[f64]>, f: &impl Fn(f64, f64) -> f64) -> f64 {
    let mut sum = 0f64;
    match second {
        Some(second) => {
            for (&a, &b) in first.iter().zip(second) {
                sum = sum.algebraic_add(f(a, b));
            }
        }
        None => {
            for &a in first {
                sum = sum.algebraic_add(f(a, 1.0));
            }
        }
    }
    sum
}
