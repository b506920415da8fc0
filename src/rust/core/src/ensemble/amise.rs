//! The asymptotic integrated variance and squared bias of plain and boosted estimates.
//!
//! To first order, M factors act as one kernel, whose transform is k times the product over
//! j = 2..M of (j - k) / (j - 1), where k is the transform of one factor's kernel.

use std::f64::consts::TAU;

use crate::data::Dataset;
use crate::multivariate::kernel_sums::{Derivatives, Pairs};
use crate::multivariate::{ProductKernel, bandwidth};

/// Higher powers of k than this have coefficients below rounding error, for up to 1e4 factors.
const HIGHEST_POWER: usize = 60;

#[derive(Clone, Copy, Debug)]
pub struct Amise {
    pub variance: f64,
    pub squared_bias: f64,
    /// The variance of one factor alone, which is the first term of Siloko et al. (10).
    pub plain_variance: f64,
}

/// The terms for each number of factors with its kernel. Several factors must be Gaussian.
/// `plain` holds good bandwidths for the plain Gaussian estimate, from which the pilots follow.
pub fn compute_terms(
    data: &Dataset,
    plain: &[f64],
    estimates: &[(usize, ProductKernel)],
) -> Vec<Amise> {
    let mut pairs = Pairs::with_thinning(data, bandwidth::PLUGIN_ROWS);
    let second = Roughness::new(data, &mut pairs, plain, 2);
    let has_two = estimates.iter().any(|&(factors, _)| factors == 2);
    let fourth = has_two.then(|| Roughness::new(data, &mut pairs, plain, 4));
    let one = |(factors, kernel): &(usize, ProductKernel)| {
        let per_volume = data.sum_squared_weights * (-kernel.compute_log_volume()).exp();
        let plain_variance = per_volume
            * kernel
                .univariate
                .compute_roughness()
                .powi(kernel.dimension as i32);
        // With e = 1 - k, the transform is 1 - e^2 for two factors, and otherwise 1 + slope e + ...
        let slope = (1..*factors).map(|j| (j as f64).recip()).sum::<f64>() - 1.0;
        Amise {
            variance: match factors {
                1 => plain_variance,
                _ => per_volume * compute_equivalent_roughness(*factors, kernel.dimension),
            },
            squared_bias: match (factors, &fourth) {
                (2, Some(fourth)) => fourth.integrate_along(kernel) / 16.0,
                _ => {
                    (slope * kernel.univariate.compute_variance()).powi(2)
                        * second.integrate_along(kernel)
                        / 4.0
                }
            },
            plain_variance,
        }
    };
    estimates.iter().map(one).collect()
}

/// The kernel that `factors` Gaussian factors act as, as pairs of a coefficient and a power of k.
/// The power a of k is the transform of a normal density with variance a.
pub(super) fn expand_equivalent_kernel(factors: usize) -> Vec<(f64, f64)> {
    let mut coefficients = [0.0; HIGHEST_POWER + 1];
    coefficients[1] = 1.0;
    for j in (2..=factors).map(|j| j as f64) {
        for power in (1..=HIGHEST_POWER).rev() {
            coefficients[power] = (j * coefficients[power] - coefficients[power - 1]) / (j - 1.0);
        }
    }
    (1..=factors.min(HIGHEST_POWER))
        .map(|power| (coefficients[power], power as f64))
        .collect()
}

/// The integral of the square of a linear combination of centred normal densities. Each term is a
/// coefficient and the variance along each axis.
pub(super) fn integrate_square(terms: &[(f64, Vec<f64>)]) -> f64 {
    let pairs = terms
        .iter()
        .flat_map(|first| terms.iter().map(move |second| (first, second)));
    pairs
        .map(|((a, first), (b, second))| {
            let variances = std::iter::zip(first, second).map(|(u, v)| TAU * (u + v));
            a * b / variances.product::<f64>().sqrt()
        })
        .sum()
}

fn compute_equivalent_roughness(factors: usize, dimension: usize) -> f64 {
    let terms = expand_equivalent_kernel(factors).into_iter();
    let terms = terms.map(|(coefficient, power)| (coefficient, vec![power; dimension]));
    integrate_square(&terms.collect::<Vec<_>>())
}

/// Estimates of the integrals of products of the density's derivatives of one order.
struct Roughness {
    pilot: ProductKernel,
    derivatives: Derivatives,
    means: Vec<f64>,
}

impl Roughness {
    fn new(data: &Dataset, pairs: &mut Pairs, plain: &[f64], order: usize) -> Self {
        let pilot =
            ProductKernel::gaussian(plain).scale_by(bandwidth::compute_pilot_ratio(data, order));
        let derivatives = Derivatives::new(order, data.dimension());
        let means = pairs.compute_means(pilot.get_bandwidths(), &derivatives);
        Self {
            pilot,
            derivatives,
            means,
        }
    }

    /// The integral of the square of (h_1^2 D_1^2 + ... + h_d^2 D_d^2)^(order / 2) f.
    fn integrate_along(&self, kernel: &ProductKernel) -> f64 {
        let factorial = |n: usize| (1..=n).product::<usize>() as f64;
        let ratio = |k: usize| (kernel.bandwidths[k] * self.pilot.inverses[k]).powi(2);
        let entries = self.derivatives.list.iter().zip(&self.means);
        let top =
            entries.filter(|(d, _)| d.half_orders.iter().sum::<usize>() == self.derivatives.degree);
        let terms = top.map(|(d, mean)| {
            let axis =
                |k: usize| ratio(k).powi(d.half_orders[k] as i32) / factorial(d.half_orders[k]);
            mean * (0..kernel.dimension).map(axis).product::<f64>()
        });
        factorial(self.derivatives.degree)
            * terms.sum::<f64>()
            * (-self.pilot.compute_log_volume()).exp()
    }
}
