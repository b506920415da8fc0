//! Selects a full bandwidth matrix: the one with the least exact MISE for a pilot Gaussian mixture
//! (Wand and Jones 1993).

use std::f64::consts::{PI, TAU};

use crate::data::{Dataset, Matrix, Vector};
use crate::multivariate::adaptive::fit_pilot;
use crate::multivariate::gaussian_mixture::GaussianMixture;
use crate::numerics::parallel;
use crate::numerics::simd::lanes;
use crate::numerics::symmetric_matrix::{SymmetricMatrix, compute_dot_product, multiply_rows};
use crate::{Error, Result};

const MAX_ITERATIONS: usize = 200;
/// The search stops when a step changes the matrix by less than this fraction.
const TOLERANCE: f64 = 1e-5;
/// Multiples of the selected matrix's square root at which the criterion is reported.
const CURVE_MULTIPLES: std::ops::RangeInclusive<i32> = -6..=6;

/// The covariance matrix of the kernel. Also the first variable's bandwidth and the MISE, less a
/// constant, along multiples of the matrix.
pub fn select_bandwidth_matrix(data: &Dataset) -> Result<(SymmetricMatrix, Vec<(f64, f64)>)> {
    let (pilot, scales, sample_size) = fit_pilot(data)?;
    let pilot = weigh_sparse_regions(pilot);
    if !scales.iter().all(|scale| (1e-140..1e140).contains(scale)) {
        return Err(Error::Limit("`full = TRUE` needs the spread of each column of `x` to lie between 1e-140 and 1e140. Rescale it.".into()));
    }
    let (dimension, bandwidth) = (pilot.dimension, minimize_mise(&pilot, sample_size));
    let evaluate_multiple = |step: i32| {
        let multiple = (0.1 * f64::from(step)).exp();
        let scaled =
            SymmetricMatrix::from_fn(dimension, |k, l| multiple * multiple * bandwidth[(k, l)]);
        (
            scales[0] * scaled[(0, 0)].sqrt(),
            evaluate_mise(&pilot, sample_size, &scaled).0 / scales.iter().product::<f64>(),
        )
    };
    let selected =
        SymmetricMatrix::from_fn(dimension, |k, l| scales[k] * scales[l] * bandwidth[(k, l)]);
    Ok((selected, CURVE_MULTIPLES.map(evaluate_multiple).collect()))
}

/// The MISE of a density with peaks of different heights depends on the highest alone. Weighting
/// the squared error by f^(-1/2) approximates the absolute error instead. Where f varies slowly
/// within a component, that scales the component by f^(-1/4), up to a factor that keeps the variance.
fn weigh_sparse_regions(mut pilot: GaussianMixture) -> GaussianMixture {
    let means: Vec<Vector> = pilot
        .components
        .iter()
        .map(|gaussian| gaussian.mean)
        .collect();
    let logs = pilot.evaluate_log_pdf(&Matrix::from_points(&means, pilot.dimension));
    // The floor keeps a few outliers from dominating.
    let mean_log: f64 = pilot
        .components
        .iter()
        .zip(&logs)
        .map(|(gaussian, log)| gaussian.weight * log)
        .sum();
    let factors: Vec<f64> = logs
        .iter()
        .map(|log| (-0.25 * log.max(mean_log - 3.0)).exp())
        .collect();
    let variance: f64 = pilot
        .components
        .iter()
        .zip(&factors)
        .map(|(gaussian, factor)| gaussian.weight * factor * factor)
        .sum();
    for (gaussian, factor) in pilot.components.iter_mut().zip(factors) {
        gaussian.weight *= factor / variance.sqrt();
    }
    pilot
}

/// Gradient descent in the metric of the current matrix H, in which a step is A H A' for A near the
/// identity. That keeps H positive definite, and is equivariant under linear maps.
fn minimize_mise(pilot: &GaussianMixture, sample_size: f64) -> SymmetricMatrix {
    let dimension = pilot.dimension;
    let compute_roughness = |index: usize| {
        let gaussian = &pilot.components[index];
        2.0 * gaussian.weight.ln() - 0.5 * gaussian.invert_covariance().1
    };
    let roughest = (0..pilot.components.len())
        .max_by(|&a, &b| compute_roughness(a).total_cmp(&compute_roughness(b)));
    let start = &pilot.components[roughest.expect("there is a component")];
    let factor = (start.weight * sample_size)
        .max(1.0)
        .powf(-2.0 / (dimension as f64 + 4.0));
    let mut bandwidth =
        SymmetricMatrix::from_fn(dimension, |k, l| factor * start.covariance[(k, l)]);
    let ((mut mise, mut gradient), mut step) =
        (evaluate_mise(pilot, sample_size, &bandwidth), 0.25);
    for _ in 0..MAX_ITERATIONS {
        parallel::checkpoint(None);
        let product = bandwidth.rows.map(|row| gradient.multiply(row));
        let squared_norm: f64 = (0..dimension)
            .map(|k| {
                (0..dimension)
                    .map(|l| product[k][l] * product[l][k])
                    .sum::<f64>()
            })
            .sum();
        let rate = step / squared_norm.sqrt().max(f64::MIN_POSITIVE);
        let map = std::array::from_fn(|k| lanes(|l| f64::from(k == l) - rate * product[k][l]));
        let mapped = map.map(|row| multiply_rows(&map, bandwidth.multiply(row)));
        let trial = SymmetricMatrix::from_fn(dimension, |k, l| mapped[k][l]);
        match evaluate_mise(pilot, sample_size, &trial) {
            (value, slope) if value < mise => {
                (bandwidth, mise, gradient, step) =
                    (trial, value, slope, f64::min(1.3 * step, 0.25))
            }
            _ if step < TOLERANCE => break,
            _ => step *= 0.4,
        }
    }
    bandwidth
}

/// The MISE less the integral of the squared pilot, and its gradient in the matrix.
fn evaluate_mise(
    pilot: &GaussianMixture,
    sample_size: f64,
    bandwidth: &SymmetricMatrix,
) -> (f64, SymmetricMatrix) {
    let (dimension, half_dimension) = (pilot.dimension, 0.5 * pilot.dimension as f64);
    let Some((inverse, log_determinant)) = bandwidth.invert() else {
        return (f64::INFINITY, *bandwidth);
    };
    let mut mise = (-0.5 * log_determinant).exp() / (4.0 * PI).powf(half_dimension) / sample_size;
    let mut gradient = SymmetricMatrix::from_fn(dimension, |k, l| -0.5 * mise * inverse[(k, l)]);
    for (i, first) in pilot.components.iter().enumerate() {
        for (j, second) in pilot.components[..=i].iter().enumerate() {
            let weight = if i == j { 1.0 } else { 2.0 } * first.weight * second.weight;
            let offset = lanes(|k| first.mean[k] - second.mean[k]);
            for (coefficient, multiple) in [(1.0 - sample_size.recip(), 2.0), (-2.0, 1.0)] {
                let add = |k, l| {
                    multiple * bandwidth[(k, l)]
                        + first.covariance[(k, l)]
                        + second.covariance[(k, l)]
                };
                let (precision, log_determinant) = SymmetricMatrix::from_fn(dimension, add)
                    .invert()
                    .expect("positive definite");
                let slope = precision.multiply(offset);
                let exponent = -0.5 * (compute_dot_product(slope, offset) + log_determinant)
                    - half_dimension * TAU.ln();
                let term = coefficient * weight * exponent.exp();
                mise += term;
                gradient = SymmetricMatrix::from_fn(dimension, |k, l| {
                    gradient[(k, l)]
                        + 0.5 * multiple * term * (slope[k] * slope[l] - precision[(k, l)])
                });
            }
        }
    }
    (mise, gradient)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::multivariate::gaussian_mixture::Gaussian;

    #[test]
    fn the_matrix_minimizes_the_mise_and_tends_to_the_normal_reference() {
        let build_component = |weight: f64, mean: f64, correlation: f64| Gaussian {
            weight,
            mean: lanes(|k| if k == 0 { mean } else { 0.0 }),
            covariance: SymmetricMatrix::from_values(
                &[4.0, 2.0 * correlation, 2.0 * correlation, 1.0],
                2,
            ),
        };
        let normal = GaussianMixture {
            dimension: 2,
            components: vec![build_component(1.0, 0.0, 0.99)],
        };
        let pairs = minimize_mise(&normal, 1e6)
            .to_values()
            .into_iter()
            .zip(normal.components[0].covariance.to_values());
        assert!(
            pairs
                .into_iter()
                .all(|(actual, variance)| (actual / (0.01 * variance) - 1.0).abs() < 0.02)
        );

        let components = vec![
            build_component(0.7, 0.0, 0.9),
            build_component(0.3, 3.0, -0.5),
        ];
        let mixture = GaussianMixture {
            dimension: 2,
            components,
        };
        let best = minimize_mise(&mixture, 500.0);
        for (entry, factor) in [(0, 0), (1, 0), (1, 1)]
            .into_iter()
            .flat_map(|entry| [(entry, 0.99), (entry, 1.01)])
        {
            let moved = SymmetricMatrix::from_fn(2, |k, l| {
                best[(k, l)] * if (k, l) == entry { factor } else { 1.0 }
            });
            assert!(
                evaluate_mise(&mixture, 500.0, &moved).0 > evaluate_mise(&mixture, 500.0, &best).0
            );
        }
    }
}
