//! Mixtures of Gaussian distributions with full covariance matrices, and their fit to data.

mod em;
mod moments;
mod partition;

use multiversion::multiversion;

pub use em::{Cells, compute_shrinkage};
pub use moments::{Gaussian, Moments, count_monomials};
pub use partition::partition_points;

use self::moments::MAX_MONOMIALS;
use crate::data::Matrix;
use crate::numerics::parallel;
use crate::numerics::simd::{LANES, Lanes, exp, fma, lanes};

/// A component this far below the largest at every point of a block is skipped.
const NEGLIGIBLE_LOG_RATIO: f64 = -28.0;

/// The weights need not sum to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct GaussianMixture {
    pub dimension: usize,
    pub components: Vec<Gaussian>,
}

impl GaussianMixture {
    fn compute_coefficients(&self) -> Vec<[f64; MAX_MONOMIALS]> {
        let components = self.components.iter();
        components.map(Gaussian::compute_coefficients).collect()
    }

    /// Coordinates must be finite, and small enough to square.
    pub fn evaluate_log_pdf(&self, points: &Matrix) -> Vec<f64> {
        let coefficients = self.compute_coefficients();
        let (row_count, monomial_count) = (points.row_count(), count_monomials(self.dimension));
        let nanos = (coefficients.len() * (monomial_count + 10)) as f64;
        let evaluate_blocks = |blocks: std::ops::Range<usize>| {
            let mut terms = vec![[0.0; LANES]; coefficients.len()];
            let mut monomials = [[1.0; LANES]; MAX_MONOMIALS];
            let evaluate_block = |block: usize| {
                for k in 0..self.dimension {
                    let (column, start) = (points.get_column(k), count_monomials(k));
                    let values = lanes(|l| column[(block * LANES + l).min(row_count - 1)]);
                    monomials[start] = values;
                    for other in 0..=k {
                        let factor = monomials[count_monomials(other)];
                        monomials[start + 1 + other] = lanes(|l| values[l] * factor[l]);
                    }
                }
                evaluate_block_logs(&coefficients, &monomials[..monomial_count], &mut terms)
            };
            blocks.flat_map(evaluate_block).collect::<Vec<f64>>()
        };
        let mut logs =
            parallel::map_ranges(row_count.div_ceil(LANES), nanos, evaluate_blocks).concat();
        logs.truncate(row_count);
        logs
    }
}

#[multiversion(targets = "simd")]
fn evaluate_block_logs(
    coefficients: &[[f64; MAX_MONOMIALS]],
    monomials: &[Lanes],
    terms: &mut [Lanes],
) -> Lanes {
    let (log_scale, sum) = evaluate_terms(coefficients, monomials, terms);
    lanes(|l| log_scale[l] + sum[l].ln())
}

/// Fills `terms` with each component's density over the largest, or zeros if it is skipped.
/// Returns the log of the largest,
/// and the sum of `terms`.
#[inline(always)]
fn evaluate_terms(
    coefficients: &[[f64; MAX_MONOMIALS]],
    monomials: &[Lanes],
    terms: &mut [Lanes],
) -> (Lanes, Lanes) {
    let (mut largest, mut sum) = ([f64::MIN; LANES], [0.0; LANES]);
    for (term, coefficients) in terms.iter_mut().zip(coefficients) {
        let mut log = [0.0; LANES];
        for (monomial, &coefficient) in monomials.iter().zip(coefficients) {
            log = lanes(|l| fma(coefficient, monomial[l], log[l]));
        }
        largest = lanes(|l| {
            if log[l] > largest[l] {
                log[l]
            } else {
                largest[l]
            }
        });
        *term = log;
    }
    for term in terms {
        if (0..LANES).fold(true, |all, l| {
            all & (term[l] - largest[l] < NEGLIGIBLE_LOG_RATIO)
        }) {
            *term = [0.0; LANES];
            continue;
        }
        // The floor keeps later products clear of subnormal numbers, which are slow.
        let log = lanes(|l| {
            if term[l] - largest[l] > -200.0 {
                term[l] - largest[l]
            } else {
                -200.0
            }
        });
        *term = lanes(
            #[inline(always)]
            |l| exp(log[l]),
        );
        sum = lanes(|l| sum[l] + term[l]);
    }
    (largest, sum)
}
