//! Small symmetric matrices. Vectors are zero past the dimension.

use std::ops::Index;

use la_stack::{Matrix, Tolerance, Vector};

use super::simd::{LANES, Lanes, lanes, sum_lanes};
use crate::limits::MAX_DIMENSION;

/// The rows of a matrix, which are zero past its dimension.
pub type Rows = [Lanes; MAX_DIMENSION];

pub fn compute_dot_product(a: Lanes, b: Lanes) -> f64 {
    sum_lanes(lanes(|k| a[k] * b[k]))
}

pub fn multiply_rows(rows: &Rows, vector: Lanes) -> Lanes {
    lanes(|k| {
        rows.get(k)
            .map_or(0.0, |&row| compute_dot_product(row, vector))
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SymmetricMatrix {
    pub dimension: usize,
    pub rows: Rows,
}

/// The lower triangular L for which a matrix is L L', and its inverse.
pub struct Cholesky {
    pub factor: Rows,
    pub inverse: Rows,
}

impl Index<(usize, usize)> for SymmetricMatrix {
    type Output = f64;

    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.rows[row][column]
    }
}

impl SymmetricMatrix {
    /// `entry(row, column)` is called for the lower triangle.
    #[inline]
    pub fn from_fn(dimension: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Self {
        let mut rows = [[0.0; LANES]; MAX_DIMENSION];
        for row in 0..dimension {
            for column in 0..=row {
                rows[row][column] = entry(row, column);
                rows[column][row] = rows[row][column];
            }
        }
        Self { dimension, rows }
    }

    pub fn from_values(values: &[f64], dimension: usize) -> Self {
        Self::from_fn(dimension, |row, column| values[row + dimension * column])
    }

    pub fn to_values(self) -> Vec<f64> {
        let rows = self.rows[..self.dimension].iter();
        rows.flat_map(|row| &row[..self.dimension])
            .copied()
            .collect()
    }

    pub fn multiply(&self, vector: Lanes) -> Lanes {
        multiply_rows(&self.rows, vector)
    }

    pub fn compute_trace(&self) -> f64 {
        (0..self.dimension).map(|k| self[(k, k)]).sum()
    }

    /// The inverse and the log determinant, or `None` if the matrix is not positive definite.
    pub fn invert(&self) -> Option<(Self, f64)> {
        match self.dimension {
            ..=2 => self.invert_padded::<2>(),
            3..=4 => self.invert_padded::<4>(),
            _ => self.invert_padded::<MAX_DIMENSION>(),
        }
    }

    fn invert_padded<const SIZE: usize>(&self) -> Option<(Self, f64)> {
        let build_unit = |k: usize| std::array::from_fn::<f64, SIZE, _>(|l| f64::from(k == l));
        let get_row = |k: usize| match k < self.dimension {
            true => std::array::from_fn(|l| self[(k, l)]),
            false => build_unit(k),
        };
        let matrix = Matrix::<SIZE>::try_from_rows(std::array::from_fn(get_row)).ok()?;
        let factors = matrix.ldlt(Tolerance::try_new(0.0).ok()?).ok()?;
        let mut columns = [[0.0; SIZE]; SIZE];
        for (k, column) in columns[..self.dimension].iter_mut().enumerate() {
            *column = factors
                .solve(Vector::try_new(build_unit(k)).ok()?)
                .ok()?
                .into_array();
        }
        Some((
            Self::from_fn(self.dimension, |k, l| columns[k][l]),
            factors.det().ok()?.ln(),
        ))
    }

    /// Row k of the inverse factor standardises the residual of variable k given the earlier ones.
    pub fn factorize(&self) -> Option<Cholesky> {
        let mut inverse = [[0.0; LANES]; MAX_DIMENSION];
        for (k, row) in inverse[..self.dimension].iter_mut().enumerate() {
            let precision = Self::from_fn(k + 1, |i, j| self[(i, j)]).invert()?.0.rows[k];
            *row = precision.map(|entry| entry / precision[k].sqrt());
        }
        let factor = self.rows.map(|row| multiply_rows(&inverse, row));
        Some(Cholesky { factor, inverse })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factors_and_inverse_match_a_worked_example() {
        let values = [4.0, 12.0, -16.0, 12.0, 37.0, -43.0, -16.0, -43.0, 98.0];
        let matrix = SymmetricMatrix::from_values(&values, 3);
        let factor = matrix.factorize().unwrap().factor;
        let (inverse, log_determinant) = matrix.invert().unwrap();
        for (k, expected) in [[2.0, 0.0, 0.0], [6.0, 1.0, 0.0], [-8.0, 5.0, 3.0]]
            .iter()
            .enumerate()
        {
            let product = inverse.multiply(matrix.rows[k]);
            assert!((0..3).all(|l| (factor[k][l] - expected[l]).abs() < 1e-11));
            assert!((0..3).all(|l| (product[l] - f64::from(k == l)).abs() < 1e-11));
        }
        assert!((log_determinant - 36f64.ln()).abs() < 1e-12);
        assert!(
            SymmetricMatrix::from_values(&[1.0, 2.0, 2.0, 1.0], 2)
                .invert()
                .is_none()
        );
    }
}
