//! Stacking: Smyth and Wolpert's mixture, whose weights maximise the leave-one-out likelihood.

use super::min_bandwidth::{compute_min_bandwidths, scale_bandwidths};
use super::univariate::{is_compressed, with_compressed_data};
use crate::data::{Dataset, Matrix};
use crate::density::{Function, Term};
use crate::multivariate::{ProductKernel, kernel_sums};
use crate::numerics::parallel;

/// Past twice this many distinct rows, only this many are held out.
const HELD_OUT_ROWS: usize = 10_000;
/// Less than this fraction of an observation's own kernel is within the error of the sums.
const MIN_RELATIVE_SUM: f64 = 1e-5;
/// EM stops when the mean log-likelihood is certain to be this close to its maximum.
const TOLERANCE: f64 = 1e-5;
/// The most iterations times held-out rows.
const MAX_ROW_VISITS: usize = 10_000_000;

/// The plain bandwidths `base` times 1 / sqrt(2), 1 and sqrt(2), as far as ties allow, and whether
/// any variable is tied.
pub fn list_default_bandwidths(data: &Dataset, base: &[f64]) -> (Vec<Vec<f64>>, bool) {
    let minimums = compute_min_bandwidths(data, base);
    let scale = |square: f64| scale_bandwidths(base, square.sqrt(), &minimums);
    let mut candidates: Vec<Vec<f64>> = [0.5, 1.0, 2.0].map(scale).into();
    candidates.dedup();
    (candidates, minimums.iter().any(|&minimum| minimum > 0.0))
}

/// The weight of each candidate. They stay equal if every leave-one-out density is zero.
pub fn fit_coefficients(data: &Dataset, candidates: &[ProductKernel]) -> Vec<f64> {
    let min_bandwidth = candidates
        .iter()
        .map(|kernel| kernel.bandwidths[0])
        .fold(f64::MAX, f64::min);
    let (points, mut masses) = with_compressed_data(data, 0.25 * min_bandwidth, |data| {
        let (rows, masses): (Vec<usize>, Vec<f64>) =
            data.thin_rows(HELD_OUT_ROWS).into_iter().unzip();
        (data.matrix().select_rows(&rows), masses)
    });
    let min_log_volume = candidates
        .iter()
        .map(ProductKernel::compute_log_volume)
        .fold(f64::MAX, f64::min);
    let evaluate_held_out = |kernel: &ProductKernel| -> Vec<f64> {
        let (own, scale) = (
            kernel.compute_peak() / data.n,
            (min_log_volume - kernel.compute_log_volume()).exp(),
        );
        let others = sum_kernels(kernel, data, &points)
            .into_iter()
            .map(|sum| sum - own);
        others
            .map(|sum| {
                if sum > MIN_RELATIVE_SUM * own {
                    scale * sum
                } else {
                    0.0
                }
            })
            .collect()
    };
    let densities: Vec<Vec<f64>> = candidates.iter().map(evaluate_held_out).collect();
    for (row, mass) in masses.iter_mut().enumerate() {
        *mass *= f64::from(densities.iter().any(|candidate| candidate[row] > 0.0));
    }
    maximize_likelihood(&densities, &masses)
}

/// Compact kernels have no lattice, so a large sample of one variable is compressed for each.
fn sum_kernels(kernel: &ProductKernel, data: &Dataset, points: &Matrix) -> Vec<f64> {
    if !is_compressed(data) {
        return kernel_sums::sum_kernels(kernel, &data.points, points);
    }
    let (bandwidth, values) = (kernel.bandwidths[0], points.get_column(0));
    let term = Term::from_sample(
        &data.get_marginal(0),
        &kernel.univariate.scale_by(bandwidth),
        1.0,
    );
    parallel::map_items(values.len(), 200.0, |row| {
        bandwidth * term.evaluate(values[row], Function::Pdf)
    })
}

/// The EM algorithm, for the density of each candidate at points with these masses.
fn maximize_likelihood(densities: &[Vec<f64>], masses: &[f64]) -> Vec<f64> {
    let total: f64 = masses.iter().sum();
    let mut weights = vec![(densities.len() as f64).recip(); densities.len()];
    for _ in 0..usize::from(total > 0.0) * MAX_ROW_VISITS / masses.len() {
        parallel::checkpoint(None);
        let mut mixture = vec![f64::MIN_POSITIVE; masses.len()];
        for (candidate, weight) in densities.iter().zip(&weights) {
            mixture
                .iter_mut()
                .zip(candidate)
                .for_each(|(sum, density)| *sum += weight * density);
        }
        mixture
            .iter_mut()
            .zip(masses)
            .for_each(|(sum, mass)| *sum = mass / total / *sum);
        let mut max_gradient = 0f64;
        for (candidate, weight) in densities.iter().zip(&mut weights) {
            let terms = candidate.iter().zip(&mixture);
            let gradient = terms.fold(0f64, |sum, (density, scale)| {
                sum.algebraic_add(density * scale)
            });
            // Subnormal weights would slow the arithmetic.
            (*weight, max_gradient) =
                ((*weight * gradient).max(1e-100), max_gradient.max(gradient));
        }
        if max_gradient < 1.0 + TOLERANCE {
            break;
        }
    }
    // A negligible candidate would only slow down queries.
    weights
        .iter_mut()
        .filter(|weight| **weight < 1e-6)
        .for_each(|weight| *weight = 0.0);
    let kept: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / kept).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_match_a_worked_example() {
        // The log-likelihood is 3 ln(1 + s) + 2 ln(2 - s), which is highest at s = 4 / 5.
        let weights = maximize_likelihood(&[vec![2.0, 1.0], vec![1.0, 2.0]], &[3.0, 2.0]);
        assert!((weights[0] - 0.8).abs() < 1e-3 && (weights[0] + weights[1] - 1.0).abs() < 1e-12);
    }
}
