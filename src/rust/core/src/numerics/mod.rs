//! General numerical routines, independent of densities.

pub mod banded;
pub mod count_distribution;
pub mod fft;
pub mod float_index_map;
pub mod optimize;
pub mod parallel;
pub mod random;
pub mod scan;
pub mod simd;
pub mod sort;
pub mod symmetric_matrix;

/// A value and its weight, or an abscissa and its ordinate.
pub type Point = (f64, f64);

/// The running totals of `values`.
pub fn accumulate(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let add = |total: &mut f64, value: f64| {
        *total += value;
        Some(*total)
    };
    values.into_iter().scan(0.0, add).collect()
}

/// ln(exp(a) + exp(b)), without overflow or underflow.
pub fn add_logs(a: f64, b: f64) -> f64 {
    let (low, high) = (a.min(b), a.max(b));
    if low == f64::NEG_INFINITY {
        high
    } else {
        high + (low - high).exp().ln_1p()
    }
}

/// ln(exp(a) - exp(b)) for `a >= b`.
pub fn subtract_logs(a: f64, b: f64) -> f64 {
    if b == f64::NEG_INFINITY {
        a
    } else {
        a + (-(b - a).exp_m1()).ln()
    }
}

#[cfg(test)]
mod tests;
