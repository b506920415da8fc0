//! The sufficient statistics of the normal distribution. A Gaussian log density is linear in them,
//! so one dot product evaluates it at a point or averages it over a cell.

use std::f64::consts::TAU;

use crate::data::Vector;
use crate::limits::MAX_DIMENSION;
use crate::numerics::simd::lanes;
use crate::numerics::symmetric_matrix::{SymmetricMatrix, compute_dot_product};

pub const MAX_MONOMIALS: usize = count_monomials(MAX_DIMENSION);
/// Raw moments lose a variance below about 1e-16 times the squared mean. It is kept above this.
const MIN_RELATIVE_VARIANCE: f64 = 1e-11;

/// The monomials of degree at most 2, in the order 1, x0, x0 x0, x1, x1 x0, x1 x1, x2, ...
pub const fn count_monomials(dimension: usize) -> usize {
    (dimension + 1) * (dimension + 2) / 2
}

/// The weighted sum of each monomial over a set of points.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moments(pub [f64; MAX_MONOMIALS]);

impl Moments {
    /// Adds a point that is spread independently along each axis, with these variances.
    #[inline(always)]
    pub fn add_point(&mut self, weight: f64, point: &[f64], variances: Vector) {
        self.0[0] += weight;
        for (k, (value, variance)) in point.iter().zip(variances).enumerate() {
            let sums = &mut self.0[count_monomials(k)..];
            sums[0] += weight * value;
            for l in 0..=k {
                sums[1 + l] += weight * value * point[l];
            }
            sums[1 + k] += weight * variance;
        }
    }

    pub fn merge(self, other: &Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] + other.0[index]))
    }

    pub fn get_weight(&self) -> f64 {
        self.0[0]
    }

    pub fn to_gaussian(self, dimension: usize) -> Gaussian {
        let weight = self.get_weight();
        let get_mean = |k: usize, offset: usize| self.0[count_monomials(k) + offset] / weight;
        let mean = lanes(|k| if k < dimension { get_mean(k, 0) } else { 0.0 });
        let covariance = SymmetricMatrix::from_fn(dimension, |k, l| {
            let ridge = f64::from(k == l) * MIN_RELATIVE_VARIANCE * (1e-6 + get_mean(k, 1 + k));
            get_mean(k, 1 + l) - mean[k] * mean[l] + ridge
        });
        Gaussian {
            weight,
            mean,
            covariance,
        }
    }
}

/// A normal distribution with a weight. The covariance is positive definite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gaussian {
    pub weight: f64,
    pub mean: Vector,
    pub covariance: SymmetricMatrix,
}

impl Gaussian {
    /// The precision matrix and the log determinant of the covariance.
    pub fn invert_covariance(&self) -> (SymmetricMatrix, f64) {
        self.covariance
            .invert()
            .expect("the covariance is positive definite")
    }

    /// The coefficient of each monomial in the log of the weighted density.
    pub fn compute_coefficients(&self) -> [f64; MAX_MONOMIALS] {
        let (precision, log_determinant) = self.invert_covariance();
        let (dimension, slope) = (precision.dimension, precision.multiply(self.mean));
        let mut coefficients = [0.0; MAX_MONOMIALS];
        coefficients[0] = self.weight.ln()
            - 0.5
                * (compute_dot_product(slope, self.mean)
                    + log_determinant
                    + dimension as f64 * TAU.ln());
        for k in 0..dimension {
            let terms = &mut coefficients[count_monomials(k)..];
            terms[0] = slope[k];
            (0..=k).for_each(|l| terms[1 + l] = -precision[(k, l)]);
            terms[1 + k] *= 0.5;
        }
        coefficients
    }

    /// The distribution with the weight, mean and covariance of the two together.
    pub fn merge(&self, other: &Self) -> Self {
        let weight = self.weight + other.weight;
        let (fraction, offset) = (
            other.weight / weight,
            lanes(|k| other.mean[k] - self.mean[k]),
        );
        let covariance = SymmetricMatrix::from_fn(self.covariance.dimension, |k, l| {
            (1.0 - fraction) * (self.covariance[(k, l)] + fraction * offset[k] * offset[l])
                + fraction * other.covariance[(k, l)]
        });
        Self {
            weight,
            mean: lanes(|k| self.mean[k] + fraction * offset[k]),
            covariance,
        }
    }
}
