//! Boosting: the weights of the factors and their normalising constant, Siloko et al. (6) to (9).

use super::product::ProductEstimate;
use super::quadrature::{Accuracy, Integral, Quadrature};
use crate::Result;
use crate::data::{Dataset, WeightedPoints, Weights};
use crate::multivariate::ProductKernel;
use crate::multivariate::kernel_sums::{self, Derivatives};
use crate::numerics::parallel;

/// If the other observations contribute less than this fraction of a sum, subtraction cancels.
const CANCELLATION_THRESHOLD: f64 = 0.01;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Settings {
    /// One less than the number of factors.
    pub steps: usize,
    /// The most that one step may add to a weight.
    pub cap: f64,
    /// For integrals in three or more variables.
    pub seed: u64,
}

/// The boosted estimate, and the relative standard error of its normalising constant.
pub fn fit_boosted<'a>(
    data: &'a Dataset,
    bandwidths: &[f64],
    settings: Settings,
) -> Result<(ProductEstimate<'a>, f64)> {
    let mut product = build_factors(data, bandwidths, settings, None);
    let integral = match integrate_exactly(&product) {
        Some(integral) => integral,
        None => {
            let quadrature = Quadrature::new(&product, Accuracy::Final, settings.seed)?;
            quadrature.integrate(&product.evaluate_log_product(&quadrature.nodes), 1.0)
        }
    };
    product.log_normalizer = integral.log;
    Ok((product, integral.error))
}

/// The product before it is normalised. Adds to `held_out_logs` the log of each factor at each row,
/// without one of that row's observations.
pub(super) fn build_factors<'a>(
    data: &'a Dataset,
    bandwidths: &[f64],
    settings: Settings,
    mut held_out_logs: Option<&mut [f64]>,
) -> ProductEstimate<'a> {
    let kernel = ProductKernel::gaussian(bandwidths);
    let mut factors = vec![data.points.to_borrowed()];
    for step in 0..settings.steps + usize::from(held_out_logs.is_some()) {
        parallel::checkpoint(Some(step as f64 / (settings.steps + 1) as f64));
        let factor = &factors[step];
        let sums = kernel_sums::approximate_own_sums(&kernel, factor);
        let ratios = compute_log_ratios(data, &kernel, factor, &sums, settings.cap);
        if let Some(logs) = &mut held_out_logs {
            (0..logs.len()).for_each(|row| logs[row] += sums[row].ln() - ratios[row]);
        }
        // Equation (7). A weight can fall by at most 1 / n a step, and stops at zero.
        let update_weight = |row| {
            (factor.weights.get(row) + data.get_count(row) * ratios[row].min(settings.cap)).max(0.0)
        };
        let weights = Weights::PerRow((0..data.row_count()).map(update_weight).collect());
        factors.push(WeightedPoints {
            matrix: data.matrix().to_borrowed(),
            weights,
        });
    }
    factors.truncate(settings.steps + 1);
    ProductEstimate {
        kernel,
        factors,
        log_normalizer: 0.0,
    }
}

/// The product of two Gaussian kernels integrates to one that is sqrt(2) times as wide.
pub(super) fn integrate_exactly(product: &ProductEstimate) -> Option<Integral> {
    let log = match &product.factors[..] {
        [_] => 0.0,
        [first, second] if !kernel_sums::is_condensed(first) => {
            let wider = product.kernel.scale_by(2f64.sqrt());
            let density = Derivatives::new(0, wider.dimension);
            let sum =
                kernel_sums::sum_over_pairs(wider.get_bandwidths(), first, second, &density)[0];
            sum.ln() + product.kernel.compute_log_volume() - wider.compute_log_volume()
        }
        _ => return None,
    };
    Some(Integral { log, error: 0.0 })
}

/// The log of the estimate over the leave-one-out estimate (8), at each row. Ratios above `cap` may
/// be too high.
fn compute_log_ratios(
    data: &Dataset,
    kernel: &ProductKernel,
    factor: &WeightedPoints,
    sums: &[f64],
    cap: f64,
) -> Vec<f64> {
    let (peak, log_rescale) = (kernel.compute_peak(), (-data.n.recip()).ln_1p());
    let get_own_weight = |row: usize| factor.weights.get(row) / data.get_count(row);
    let mut ratios = parallel::map_items(sums.len(), 8.0, |row| {
        let own_fraction = get_own_weight(row) * peak / sums[row].max(f64::MIN_POSITIVE);
        log_rescale - (-own_fraction.min(1.0)).ln_1p()
    });
    let max_accurate_ratio = log_rescale - CANCELLATION_THRESHOLD.ln();
    if cap > max_accurate_ratio {
        let isolated: Vec<usize> = (0..sums.len())
            .filter(|&row| ratios[row] > max_accurate_ratio)
            .collect();
        let exclude = |row| Some((row, get_own_weight(row)));
        let logs =
            kernel_sums::compute_exact_log_sums(kernel, factor, data.matrix(), &isolated, exclude);
        for (&row, log_others) in isolated.iter().zip(logs) {
            ratios[row] = log_rescale + sums[row].ln() - log_others;
        }
    }
    ratios
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Matrix;
    use crate::multivariate::MultivariateDensity;

    #[test]
    fn weights_and_density_match_the_literal_algorithm() {
        let values: Vec<f64> = (1..=40)
            .map(|i| (f64::from(i) * 1.7).sin().powi(3) * 3.0)
            .collect();
        let sum_kernels = |weights: &[f64], t: f64| -> f64 {
            values
                .iter()
                .zip(weights)
                .map(|(x, w)| w * (-2.0 * (t - x).powi(2)).exp())
                .sum()
        };
        let mut weights = vec![vec![1.0 / 40.0; 40]];
        let data = Dataset::new(Matrix::new(&values, 1), None, None);
        for steps in 1..=3 {
            let previous = &weights[steps - 1];
            let update_weight = |(&x, own): (&f64, &f64)| {
                let sum = sum_kernels(previous, x);
                own + (sum / ((sum - own) * 40.0 / 39.0)).ln().min(1.0)
            };
            weights.push(values.iter().zip(previous).map(update_weight).collect());
            let multiply = |t: f64| {
                weights
                    .iter()
                    .map(|weights| sum_kernels(weights, t))
                    .product::<f64>()
            };
            let integral: f64 = (-700..700)
                .map(|i| 0.01 * multiply(0.01 * f64::from(i)))
                .sum();
            let (fit, _) = fit_boosted(
                &data,
                &[0.5],
                Settings {
                    steps,
                    cap: 1.0,
                    seed: 0,
                },
            )
            .unwrap();
            for (actual, &x) in fit.evaluate_pdf(data.matrix()).iter().zip(&values) {
                assert!(
                    (actual * integral / multiply(x) - 1.0).abs() < 1e-5,
                    "{steps} {x}"
                );
            }
        }
    }
}
