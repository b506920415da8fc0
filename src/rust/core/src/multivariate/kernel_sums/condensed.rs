//! Approximate Gaussian sums in three or more variables, in time that is linear in the rows. Each
//! cell of points is replaced by the normal distribution with the same mean and covariance.

use super::sum_kernels;
use crate::data::WeightedPoints;
use crate::multivariate::ProductKernel;
use crate::multivariate::gaussian_mixture::{GaussianMixture, Moments, partition_points};
use crate::numerics::simd::{LANES, lanes};

const MAX_EXACT_ROWS: usize = 10_000;
const CELL_COUNT: usize = 2048;

pub fn is_condensed(points: &WeightedPoints) -> bool {
    points.matrix.dimension() > 2 && points.matrix.row_count() > MAX_EXACT_ROWS
}

/// The sum of standard normal kernels at each of their own centers.
pub fn approximate_own_sums(kernel: &ProductKernel, points: &WeightedPoints) -> Vec<f64> {
    if !is_condensed(points) {
        return sum_kernels(kernel, points, &points.matrix);
    }
    let dimension = kernel.dimension;
    let mut scaled = points.to_borrowed();
    scaled.matrix = points
        .matrix
        .map_points(|point| lanes(|k| point[k] * kernel.inverses[k]));
    let cells = partition_points(&scaled, CELL_COUNT);
    let largest = cells
        .iter()
        .max_by_key(|rows| rows.len())
        .expect("there is a cell");
    let origin = scaled.matrix.get_point(largest[0]);
    let matrix = scaled
        .matrix
        .map_points(|point| lanes(|k| point[k] - origin[k]));
    let build_component = |rows: &Vec<usize>| {
        let mut moments = Moments::default();
        for &row in rows {
            let weight = points.weights.get(row).max(1e-100);
            moments.add_point(weight, &matrix.get_point(row)[..dimension], [1.0; LANES]);
        }
        moments.to_gaussian(dimension)
    };
    let mixture = GaussianMixture {
        dimension,
        components: cells.iter().map(build_component).collect(),
    };
    let mut sums: Vec<f64> = mixture
        .evaluate_log_pdf(&matrix)
        .into_iter()
        .map(f64::exp)
        .collect();
    // Each point's own kernel replaces its part of its cell.
    for (rows, &component) in cells.iter().zip(&mixture.components) {
        let cell = GaussianMixture {
            dimension,
            components: vec![component],
        };
        for (&row, log) in rows
            .iter()
            .zip(cell.evaluate_log_pdf(&matrix.select_rows(rows)))
        {
            sums[row] +=
                points.weights.get(row) * (kernel.compute_peak() - log.exp() / component.weight);
        }
    }
    sums
}
