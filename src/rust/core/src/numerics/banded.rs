//! Symmetric positive definite band matrices, one in each vector lane.

use super::simd::{LANES, Lanes, fma, lanes, ln};

/// The diagonal and the superdiagonals.
pub const BAND_WIDTH: usize = 4;

/// Entry j of row i is the matrix element (i, i + j).
pub type BandRow = [Lanes; BAND_WIDTH];

pub const ZERO_ROW: BandRow = [[0.0; LANES]; BAND_WIDTH];

/// Replaces A = L D L' by 1 / D on the diagonal and L' above it.
#[inline(always)]
pub fn factorize(rows: &mut [BandRow]) {
    for i in 0..rows.len() {
        let row = rows[i];
        let inverse = lanes(|l| 1.0 / row[0][l]);
        rows[i][0] = inverse;
        for j in 1..BAND_WIDTH {
            let multiplier = lanes(|l| row[j][l] * inverse[l]);
            rows[i][j] = multiplier;
            if let Some(next) = rows.get_mut(i + j) {
                for k in j..BAND_WIDTH {
                    next[k - j] = subtract_product(next[k - j], multiplier, row[k]);
                }
            }
        }
    }
}

/// Replaces b by the solution of A x = b, and returns b'x.
#[inline(always)]
pub fn solve(factor: &[BandRow], b: &mut [Lanes]) -> Lanes {
    let mut product = [0.0; LANES];
    for (i, row) in factor.iter().enumerate() {
        let value = b[i];
        product = lanes(|l| fma(value[l] * value[l], row[0][l], product[l]));
        for (next, &multiplier) in b[i + 1..].iter_mut().zip(&row[1..]) {
            *next = subtract_product(*next, multiplier, value);
        }
    }
    for (i, row) in factor.iter().enumerate().rev() {
        let mut value = lanes(|l| b[i][l] * row[0][l]);
        for j in (1..BAND_WIDTH).rev() {
            if let Some(&next) = b.get(i + j) {
                value = subtract_product(value, row[j], next);
            }
        }
        b[i] = value;
    }
    product
}

#[inline(always)]
pub fn compute_log_determinant(factor: &[BandRow]) -> Lanes {
    let mut sum = [0.0; LANES];
    for row in factor {
        sum = lanes(|l| sum[l] - ln(row[0][l]));
    }
    sum
}

/// Replaces the factor by the band of the inverse of A, with Takahashi's recurrence.
#[inline(always)]
pub fn invert_band(rows: &mut [BandRow]) {
    for i in (0..rows.len()).rev() {
        let factor = rows[i];
        let mut inverse = [factor[0], [0.0; LANES], [0.0; LANES], [0.0; LANES]];
        for j in 1..BAND_WIDTH {
            for k in 1..BAND_WIDTH {
                if let Some(next) = rows.get(i + j.min(k)) {
                    inverse[j] = subtract_product(inverse[j], factor[k], next[j.abs_diff(k)]);
                }
            }
            inverse[0] = subtract_product(inverse[0], factor[j], inverse[j]);
        }
        rows[i] = inverse;
    }
}

#[inline(always)]
fn subtract_product(value: Lanes, a: Lanes, b: Lanes) -> Lanes {
    lanes(|l| fma(-a[l], b[l], value[l]))
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn build_rows(size: usize, mut element: impl FnMut(usize) -> f64) -> Vec<BandRow> {
        let mut rows = vec![ZERO_ROW; size];
        for (i, row) in rows.iter_mut().enumerate() {
            for (j, entry) in row.iter_mut().enumerate().take(size - i) {
                entry.fill_with(|| element(j));
            }
        }
        rows
    }

    #[test]
    fn second_differences_have_the_known_determinant() {
        let mut rows = build_rows(9, |j| [2.0, -1.0, 0.0, 0.0][j]);
        factorize(&mut rows);
        assert!((compute_log_determinant(&rows)[3] - 10f64.ln()).abs() < 1e-13);
    }

    #[test]
    fn solutions_and_the_inverse_band_match_the_definition() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let size = 11;
        let matrix = build_rows(size, |j| {
            rng.random_range(-1.0..1.0) + 7.0 * f64::from(j == 0)
        });
        let mut factor = matrix.clone();
        factorize(&mut factor);
        let mut inverse = factor.clone();
        invert_band(&mut inverse);
        for column in 0..size {
            let mut x: Vec<Lanes> = (0..size).map(|i| [f64::from(i == column); LANES]).collect();
            let quadratic_form = solve(&factor, &mut x);
            assert!((quadratic_form[0] - x[column][0]).abs() < 1e-14);
            for (i, lane) in (0..size).flat_map(|i| (0..LANES).map(move |lane| (i, lane))) {
                let get =
                    |rows: &[BandRow], k: usize| rows[i.min(k)].get(i.abs_diff(k)).map(|v| v[lane]);
                let product: f64 = (0..size)
                    .map(|k| get(&matrix, k).unwrap_or(0.0) * x[k][lane])
                    .sum();
                assert!((product - f64::from(i == column)).abs() < 1e-14);
                assert!(
                    get(&inverse, column).is_none_or(|value| (value - x[i][lane]).abs() < 1e-14)
                );
            }
        }
    }
}
