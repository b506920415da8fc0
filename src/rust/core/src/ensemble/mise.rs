//! The integrated variance and squared bias of plain and boosted estimates at their actual
//! bandwidths, by the smoothed bootstrap.
//!
//! Two independent samples from a pilot density f give estimates a and b. The expectation of
//! the integral of (a - b)^2 / 2 is the variance, and that of (a - f)(b - f) is the squared bias.

use super::amise::{expand_equivalent_kernel, integrate_square};
use super::boosting::{Settings, build_factors, fit_boosted};
use super::product::ProductEstimate;
use crate::Result;
use crate::data::{Dataset, Matrix};
use crate::multivariate::{KernelEstimate, MultivariateDensity, ProductKernel};
use crate::numerics::parallel;

/// The pilot is boosted once, at this multiple of the plug-in bandwidth. A plain pilot is too flat,
/// and understates the squared bias at wide bandwidths by about 30%.
const PILOT_RATIO: f64 = 1.3;
/// Importance-sampling nodes for each pair of samples.
const NODE_COUNT: usize = 512;
/// The number of pairs is this over the number of rows that one pair processes.
const ROW_BUDGET: usize = 500_000;
/// Larger tables of counts are simulated at this size, and the variance is rescaled.
const MAX_SAMPLE_SIZE: usize = 1_000_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Mise {
    pub variance: f64,
    pub squared_bias: f64,
}

/// The terms for each number of factors with its kernel. `plugin` holds the plug-in bandwidths, and
/// `cap` limits the weight updates. The result does not depend on the order of the rows.
pub fn estimate_terms(
    data: &Dataset,
    plugin: &[f64],
    estimates: &[(usize, ProductKernel)],
    cap: f64,
) -> Result<Vec<Mise>> {
    let effective_size = data.sum_squared_weights.recip();
    let (rows, counts): (Vec<usize>, Vec<f64>) = (data.list_distinct_rows().into_iter())
        .map(|(row, weight)| (row, weight * effective_size))
        .unzip();
    let sorted = Dataset::new(data.matrix().select_rows(&rows), None, Some(&counts));
    let bandwidths: Vec<f64> = plugin.iter().map(|h| PILOT_RATIO * h).collect();
    let (pilot, _) = fit_boosted(
        &sorted,
        &bandwidths,
        Settings {
            steps: 1,
            cap: 1.0,
            seed: 0,
        },
    )?;

    let size = (effective_size.round() as usize).clamp(2, MAX_SAMPLE_SIZE.max(rows.len()));
    let mut terms = simulate_terms(&pilot, size, estimates, cap)?;
    for (term, (factors, kernel)) in terms.iter_mut().zip(estimates) {
        let excess = compute_pilot_excess(&pilot.kernel, *factors, kernel) / effective_size;
        term.variance *= size as f64 / effective_size;
        term.squared_bias = (term.squared_bias - excess).max(0.0);
    }
    Ok(terms)
}

/// The pilot's sampling noise adds this, over n, to the squared bias. To first order it is the
/// integral of the square of (K * P - P), for equivalent kernels K of the estimate and P of the pilot.
fn compute_pilot_excess(pilot: &ProductKernel, factors: usize, kernel: &ProductKernel) -> f64 {
    let variance = kernel.univariate.compute_variance();
    let ratios = (0..kernel.dimension)
        .map(|k| variance * (kernel.bandwidths[k] * pilot.inverses[k]).powi(2));
    let mut terms = vec![];
    for (coefficient, power) in expand_equivalent_kernel(factors)
        .into_iter()
        .chain([(-1.0, 0.0)])
    {
        for (pilot_coefficient, pilot_power) in expand_equivalent_kernel(2) {
            let variances = ratios.clone().map(|ratio| power * ratio + pilot_power);
            terms.push((coefficient * pilot_coefficient, variances.collect()));
        }
    }
    integrate_square(&terms) * (-pilot.compute_log_volume()).exp()
}

/// The mean terms over pairs of samples of `size` rows from `pilot`.
fn simulate_terms(
    pilot: &ProductEstimate,
    size: usize,
    estimates: &[(usize, ProductKernel)],
    cap: f64,
) -> Result<Vec<Mise>> {
    let pass_count = 4 + estimates.iter().map(|(factors, _)| factors).sum::<usize>();
    let pair_count = (ROW_BUDGET / ((size + NODE_COUNT) * pass_count)).clamp(3, 64);
    let pairs: Vec<u64> = (0..pair_count as u64).collect();
    let mut terms = vec![Mise::default(); estimates.len()];
    for batch in pairs.chunks(1 + (1 << 16) / size) {
        let draws = pilot.draw_samples(2 * size * batch.len(), batch[0])?;
        let evaluate_pair = |index: usize| -> Result<Vec<Mise>> {
            let samples = [2 * index, 2 * index + 1].map(|sample| {
                let rows: Vec<usize> = (sample * size..(sample + 1) * size).collect();
                Dataset::new(draws.select_rows(&rows), None, None)
            });
            let evaluate = |(factors, kernel): &(usize, ProductKernel)| {
                let settings = Settings {
                    steps: factors - 1,
                    cap,
                    seed: 0,
                };
                let [first, second] = samples.each_ref().map(|sample| ProductEstimate {
                    kernel: kernel.clone(),
                    ..build_factors(sample, kernel.get_bandwidths(), settings, None)
                });
                integrate_terms([pilot, &first, &second], (batch[index] + 1) << 32)
            };
            estimates.iter().map(evaluate).collect()
        };
        for results in parallel::map(batch.len(), 1e6, evaluate_pair) {
            for (term, result) in terms.iter_mut().zip(results?) {
                term.variance += result.variance / pair_count as f64;
                term.squared_bias += result.squared_bias / pair_count as f64;
            }
        }
    }
    Ok(terms)
}

/// The terms of one pair, from the pilot and the two estimates. The nodes come from a mixture of
/// all three, so the importance weights are bounded at any bandwidth. Each density is normalised on
/// those nodes, which cancels most of the sampling error in their differences.
fn integrate_terms(densities: [&ProductEstimate; 3], seed: u64) -> Result<Mise> {
    let proposals = densities.iter().map(|density| density.build_proposal());
    let mut mixture = KernelEstimate {
        components: proposals.flat_map(|proposal| proposal.components).collect(),
    };
    mixture
        .components
        .iter_mut()
        .for_each(|component| component.weight /= 3.0);
    let nodes: Matrix = mixture.draw_samples(NODE_COUNT, seed)?;
    let log_mixture = mixture.evaluate_log_pdf(&nodes);
    let [pilot, first, second] = densities.map(|density| {
        let logs = density
            .evaluate_log_product(&nodes)
            .into_iter()
            .zip(&log_mixture);
        normalize_weights(logs.map(|(target, proposed)| target - proposed).collect())
    });
    let mut terms = Mise::default();
    for (i, log) in log_mixture.iter().enumerate() {
        let scale = NODE_COUNT as f64 * log.exp();
        terms.variance += 0.5 * (first[i] - second[i]).powi(2) * scale;
        terms.squared_bias += (first[i] - pilot[i]) * (second[i] - pilot[i]) * scale;
    }
    Ok(terms)
}

/// Weights that sum to one, from their logs.
fn normalize_weights(logs: Vec<f64>) -> Vec<f64> {
    let largest = logs.iter().copied().fold(f64::MIN, f64::max);
    let weights: Vec<f64> = logs.iter().map(|log| (log - largest).exp()).collect();
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    weights.iter().map(|weight| weight / total).collect()
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    /// With a standard normal pilot, every integral is a normal density at zero.
    #[test]
    fn plain_terms_match_the_normal_formula() {
        let size = 50;
        for dimension in [1, 2, 4] {
            let origin = Dataset::new(Matrix::new(vec![0.0; dimension], dimension), None, None);
            let settings = Settings {
                steps: 0,
                cap: 1.0,
                seed: 0,
            };
            let pilot = build_factors(&origin, &vec![1.0; dimension], settings, None);
            let overlap = |variance: f64| (TAU * variance).powf(-0.5 * dimension as f64);
            for h in [1e-4, 0.5, 2.0] {
                let kernel = ProductKernel::gaussian(&vec![h; dimension]);
                let terms = simulate_terms(&pilot, size, &[(1, kernel)], 1.0).unwrap()[0];
                let mean_square = overlap(2.0 + 2.0 * h * h);
                let variance = (overlap(2.0 * h * h) - mean_square) / size as f64;
                let squared_bias = mean_square - 2.0 * overlap(2.0 + h * h) + overlap(2.0);
                let mise = variance + squared_bias;
                assert!(
                    (terms.variance / variance - 1.0).abs() < 0.3,
                    "{dimension} {h} {terms:?}"
                );
                assert!(
                    (terms.squared_bias - squared_bias).abs() < 0.15 * mise,
                    "{dimension} {h} {terms:?}"
                );
            }
        }
    }
}
