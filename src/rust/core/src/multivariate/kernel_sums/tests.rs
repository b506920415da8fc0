//! The fast sums against literal ones.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{Cauchy, StandardNormal};

use super::*;
use crate::data::{Dataset, Vector};
use crate::kernel::{Component, Kernel, Shape};
use crate::multivariate::axes;
use crate::numerics::add_logs;

#[derive(Clone, Copy, Debug)]
enum Population {
    Normal,
    Cauchy,
    Rounded,
    Clustered,
}

const POPULATIONS: [Population; 4] = [
    Population::Normal,
    Population::Cauchy,
    Population::Rounded,
    Population::Clustered,
];

fn draw_matrix(
    population: Population,
    rows: usize,
    dimension: usize,
    seed: u64,
) -> Matrix<'static> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let draw = |i: usize| {
        let normal: f64 = rng.sample(StandardNormal);
        match population {
            Population::Normal => normal,
            Population::Cauchy => rng.sample(Cauchy::new(0.0, 1.0).unwrap()),
            Population::Rounded => (0.4 * normal).round(),
            Population::Clustered => normal + 1e4 * (i % rows % 3) as f64,
        }
    };
    Matrix::new(
        (0..rows * dimension).map(draw).collect::<Vec<_>>(),
        dimension,
    )
}

fn build_weights(rows: usize) -> Vec<f64> {
    (0..rows).map(|i| 0.1 + (i % 7) as f64).collect()
}

fn compute_reference_sum(kernel: &ProductKernel, sources: &WeightedPoints, point: Vector) -> f64 {
    let term = |row: usize| -> f64 {
        let z = |k: usize| (sources.matrix.get_column(k)[row] - point[k]) / kernel.bandwidths[k];
        let values = (0..kernel.dimension).map(|k| kernel.univariate.evaluate_pdf(z(k)));
        sources.weights.get(row) * values.product::<f64>()
    };
    (0..sources.matrix.row_count()).map(term).sum()
}

fn list_kernels() -> [Kernel; 3] {
    let part = |scale| Component {
        shape: Shape::Gaussian,
        scale,
        weight: 0.5,
    };
    let mix = Kernel(vec![part(1.0), part(2.0)]);
    [Kernel::gaussian(), mix, Shape::Epanechnikov.into()]
}

const BANDWIDTHS: [f64; 6] = [0.2, 0.31, 0.5, 0.4, 0.7, 0.6];

#[test]
fn sums_at_points_match_the_reference() {
    for (population, kernel) in POPULATIONS
        .into_iter()
        .flat_map(|population| list_kernels().map(|k| (population, k)))
    {
        for (rows, dimension) in [(5, 2), (6000, 1), (6000, 2), (700, 3), (300, 6)] {
            let (matrix, weights) = (
                draw_matrix(population, rows, dimension, 1),
                build_weights(rows),
            );
            let sources = WeightedPoints::new(&matrix, &weights);
            let kernel = ProductKernel::new(kernel.clone(), &BANDWIDTHS[..dimension]);
            let actual = sum_kernels(&kernel, &sources, &matrix);
            let peak = actual.iter().copied().fold(0.0, f64::max);
            for row in (0..rows).step_by(rows.div_ceil(60)) {
                let error =
                    actual[row] - compute_reference_sum(&kernel, &sources, matrix.get_point(row));
                assert!(
                    error.abs() < 3e-7 * peak,
                    "{population:?} {rows} {dimension} {error}"
                );
            }
        }
    }
}

#[test]
fn sums_on_a_grid_match_the_reference() {
    for (population, kernel) in POPULATIONS
        .into_iter()
        .flat_map(|population| list_kernels().map(|k| (population, k)))
    {
        for rows in [1, 40, 5000] {
            let (matrix, weights) = (draw_matrix(population, rows, 2, 2), build_weights(rows));
            let data = Dataset::new(matrix, Some(&weights), None);
            let kernel = ProductKernel::new(kernel.clone(), &BANDWIDTHS[..2]);
            let [x, y] = axes::build_axes(std::slice::from_ref(&kernel), &data);
            let actual = sum_on_grid(&kernel, &data.points, [&x, &y]);
            let peak = actual.iter().copied().fold(0.0, f64::max);
            for index in (0..actual.len()).step_by(actual.len() / 150) {
                let mut point = Vector::default();
                (point[0], point[1]) = (x[index % x.len()], y[index / x.len()]);
                let error = actual[index] - compute_reference_sum(&kernel, &data.points, point);
                assert!(error.abs() < 3e-7 * peak, "{population:?} {rows} {error}");
            }
        }
    }
}

#[test]
fn log_sums_are_accurate_where_sums_underflow() {
    let (matrix, weights) = (
        draw_matrix(Population::Normal, 900, 2, 3),
        build_weights(900),
    );
    let sources = WeightedPoints::new(&matrix, &weights);
    let wide = draw_matrix(Population::Cauchy, 200, 2, 4);
    let targets = Matrix::new(
        wide.get_values()
            .iter()
            .map(|x| 5.0 * x)
            .collect::<Vec<_>>(),
        2,
    );
    for kernel in list_kernels() {
        let kernel = ProductKernel::new(kernel, &BANDWIDTHS[..2]);
        for (row, actual) in compute_log_sums(&kernel, &sources, &targets)
            .into_iter()
            .enumerate()
        {
            let term = |i: usize| {
                let offset =
                    std::array::from_fn(|k| matrix.get_point(i)[k] - targets.get_point(row)[k]);
                weights[i].ln() + kernel.evaluate_log(offset)
            };
            let expected = (0..900).map(term).fold(f64::NEG_INFINITY, add_logs);
            assert!(actual == expected || (actual - expected).abs() < 1e-4);
        }
    }
}

#[test]
fn compute_means_over_pairs_match_hermite_sums() {
    let hermite = |half_order: usize, s: f64| [1.0, s - 1.0, s * s - 6.0 * s + 3.0][half_order];
    for (population, (rows, dimension)) in POPULATIONS
        .into_iter()
        .flat_map(|l| [(l, (1500, 2)), (l, (150, 4))])
    {
        let data = Dataset::new(draw_matrix(population, rows, dimension, 5), None, None);
        let derivatives = Derivatives::new(2, dimension);
        let mut expected = vec![0.0; derivatives.list.len()];
        for (i, j) in (0..rows * rows).map(|pair| (pair / rows, pair % rows)) {
            let (a, b) = (data.matrix().get_point(i), data.matrix().get_point(j));
            let square = |k: usize| ((a[k] - b[k]) / BANDWIDTHS[k]).powi(2);
            let density =
                (0..dimension).map(|k| (-0.5 * square(k)).exp() / std::f64::consts::TAU.sqrt());
            let density = density.product::<f64>() / (rows * rows) as f64;
            for (sum, derivative) in expected.iter_mut().zip(&derivatives.list) {
                let factors = (0..dimension).map(|k| hermite(derivative.half_orders[k], square(k)));
                *sum += density * factors.product::<f64>();
            }
        }
        let actual = Pairs::new(&data).compute_means(&BANDWIDTHS[..dimension], &derivatives);
        for (actual, sum) in actual.iter().zip(&expected) {
            assert!(
                (actual - sum).abs() < 1e-5 * expected[0],
                "{population:?} {actual} {sum}"
            );
        }
    }
}

#[test]
fn condensing_keeps_the_means_over_pairs() {
    let derivatives = Derivatives::new(2, 2);
    for population in [Population::Normal, Population::Cauchy] {
        let data = Dataset::new(draw_matrix(population, 100_000, 2, 6), None, None);
        let expected = sum_over_pairs(&BANDWIDTHS[..2], &data.points, &data.points, &derivatives);
        let actual = Pairs::new(&data).compute_means(&BANDWIDTHS[..2], &derivatives);
        for (actual, mean) in actual.iter().zip(&expected) {
            assert!(
                (actual - mean).abs() < 1e-6 * expected[0],
                "{population:?} {actual} {mean}"
            );
        }
    }
}

#[test]
fn condensed_sums_are_close_to_the_reference() {
    for population in [Population::Normal, Population::Clustered] {
        let data = Dataset::new(draw_matrix(population, 12_000, 3, 7), None, None);
        let kernel = ProductKernel::gaussian(&BANDWIDTHS[2..5]);
        let actual = approximate_own_sums(&kernel, &data.points);
        let compute_error = |row: usize| {
            let expected =
                compute_reference_sum(&kernel, &data.points, data.matrix().get_point(row));
            (actual[row] / expected - 1.0).abs()
        };
        let mean_error = (0..50).map(compute_error).sum::<f64>() / 50.0;
        assert!(
            is_condensed(&data.points) && mean_error < 0.005,
            "{mean_error}"
        );
    }
}
