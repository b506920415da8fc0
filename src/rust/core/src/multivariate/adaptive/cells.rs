//! Summarises the rows as cells in both coordinate systems, in time that is linear in their number.
//!
//! Each variable is cut into levels of equal width in its normal score. Observations that tie in a
//! level are spread over the interval in which the univariate fit has their probability, so that no
//! component collapses on a rounded, heaped or repeated value.

use std::ops::Range;

use super::coordinates::{Coordinates, Variable, compute_normal_quantile, evaluate_normal_cdf};
use crate::data::{Dataset, Matrix, WeightedPoints};
use crate::multivariate::gaussian_mixture::{Cells, Moments, partition_points};
use crate::numerics::parallel;
use crate::numerics::simd::LANES;
use crate::numerics::symmetric_matrix::SymmetricMatrix;

const LEVEL_COUNT: usize = 1024;
const MAX_SCORE: f64 = 6.0;
const LEVEL_WIDTH: f64 = 2.0 * MAX_SCORE / LEVEL_COUNT as f64;
/// There are this many cells times the square root of the sample size, for each variable.
const CELL_FACTOR: f64 = 8.0;
const MAX_CELLS_PER_VARIABLE: f64 = 512.0;
/// A bivariate sample above this size is first binned, with `LEVELS_PER_BIN` levels along each side.
const MAX_UNBINNED_SIZE: f64 = 30_000.0;
const LEVELS_PER_BIN: usize = 4;

#[derive(Clone, Copy, Default)]
struct Level {
    score: f64,
    score_variance: f64,
    linear_variance: f64,
}

/// One variable's levels, and the level of each row.
struct Quantization {
    levels: Vec<Level>,
    indices: Vec<u16>,
    /// The mean log of the derivative of the score with respect to the linear coordinate.
    mean_log_slope: f64,
    mean_linear_variance: f64,
}

pub struct Summary {
    pub scores: Cells,
    pub linear: Cells,
    /// Added to a log-likelihood of scores, it gives that of the linear coordinates.
    pub log_jacobian: f64,
    /// The covariance of the linear coordinates before ties are spread.
    pub covariance: SymmetricMatrix,
}

impl Quantization {
    fn new(data: &Dataset, k: usize, variable: &Variable) -> Self {
        let get_score = |position: f64| position * LEVEL_WIDTH - MAX_SCORE;
        let edges: [f64; LEVEL_COUNT - 1] = std::array::from_fn(|index| {
            variable.invert(Coordinates::Scores, get_score(index as f64 + 1.0))
        });
        let values = data.matrix().get_column(k);
        let indices = parallel::map_items(values.len(), 8.0, |row| {
            edges.partition_point(|&edge| edge < values[row]) as u16
        });
        let mut totals = vec![(0.0, 0.0); LEVEL_COUNT];
        for (row, &index) in indices.iter().enumerate() {
            let (weight, total) = (data.get_weight(row), &mut totals[usize::from(index)]);
            *total = (
                total.0 + weight,
                total.1 + weight * weight / data.get_count(row),
            );
        }
        let mut mean_linear_variance = 0.0;
        let (mut levels, mut mean_log_slope) = (vec![Level::default(); LEVEL_COUNT], 0.0);
        for (index, &(weight, squares)) in
            totals.iter().enumerate().filter(|(_, total)| total.0 > 0.0)
        {
            // The weight beyond one observation's is zero without a tie.
            let level = Level::new(
                variable,
                get_score(index as f64 + 0.5),
                weight - squares / weight,
            );
            mean_log_slope += 0.5 * weight * (level.score_variance / level.linear_variance).ln();
            mean_linear_variance += weight * level.linear_variance;
            levels[index] = level;
        }
        Self {
            levels,
            indices,
            mean_log_slope,
            mean_linear_variance,
        }
    }
}

impl Level {
    /// The moments of an interval of probability `mass` around `score`, by the two-point Gauss rule.
    fn new(variable: &Variable, score: f64, mass: f64) -> Self {
        let tail = evaluate_normal_cdf(-score.abs());
        let mass = mass.max(evaluate_normal_cdf(LEVEL_WIDTH - score.abs()) - tail);
        let center = tail.max(0.5 * mass);
        let scores = [-1.0, 1.0].map(|sign| {
            -score.signum() * compute_normal_quantile(center + sign * mass / 12f64.sqrt())
        });
        let values = scores.map(|score| {
            variable
                .standardize(variable.invert(Coordinates::Scores, score))
                .0
        });
        let compute_variance = |[a, b]: [f64; 2]| (0.25 * (a - b) * (a - b)).max(1e-16);
        Self {
            score: scores[0].midpoint(scores[1]),
            score_variance: compute_variance(scores),
            linear_variance: compute_variance(values),
        }
    }
}

impl Summary {
    /// The weights of the cells sum to `sample_size`.
    pub fn new(data: &Dataset, variables: &[Variable], sample_size: f64) -> Self {
        let dimension = variables.len();
        let quantize = |(k, variable)| Quantization::new(data, k, variable);
        let quantizations: Vec<Quantization> = variables.iter().enumerate().map(quantize).collect();
        let (cell_count, cells) = assign_cells(data, &quantizations);
        let rows = Rows {
            data,
            variables,
            quantizations: &quantizations,
            cells: &cells,
            sample_size,
        };
        let piece_size = (data.row_count() / 16).max(1 << 16);
        let pieces = parallel::map_pieces(data.row_count(), piece_size, 20.0, |range| {
            let mut moments = vec![[Moments::default(); 2]; cell_count];
            // A constant dimension unrolls the loops of the commonest case.
            match dimension {
                2 => rows.add_moments(range, 2, &mut moments),
                _ => rows.add_moments(range, dimension, &mut moments),
            }
            moments
        });
        let [scores, linear] = [0, 1].map(|system| {
            let merge_pieces = |cell: usize| {
                pieces
                    .iter()
                    .map(|piece| &piece[cell][system])
                    .fold(Moments::default(), Moments::merge)
            };
            Cells::new(dimension, (0..cell_count).map(merge_pieces).collect())
        });
        let mut covariance = linear.compute_total().covariance;
        for (k, quantization) in quantizations.iter().enumerate() {
            covariance.rows[k][k] -= quantization.mean_linear_variance;
        }
        let log_jacobian = sample_size
            * quantizations
                .iter()
                .map(|levels| levels.mean_log_slope)
                .sum::<f64>();
        Self {
            scores,
            linear,
            log_jacobian,
            covariance,
        }
    }
}

struct Rows<'a> {
    data: &'a Dataset<'a>,
    variables: &'a [Variable],
    quantizations: &'a [Quantization],
    cells: &'a [u32],
    sample_size: f64,
}

impl Rows<'_> {
    #[inline(always)]
    fn add_moments(&self, range: Range<usize>, dimension: usize, moments: &mut [[Moments; 2]]) {
        for row in range {
            let (mut points, mut variances) = ([[0.0; LANES]; 2], [[0.0; LANES]; 2]);
            for k in 0..dimension {
                let (quantization, value) = (
                    &self.quantizations[k],
                    self.data.matrix().get_column(k)[row],
                );
                let level = quantization.levels[usize::from(quantization.indices[row])];
                (points[0][k], variances[0][k]) = (level.score, level.score_variance);
                (points[1][k], variances[1][k]) = (
                    self.variables[k].standardize(value).0,
                    level.linear_variance,
                );
            }
            let weight = (self.sample_size * self.data.get_weight(row)).max(1e-100);
            let [scores, linear] = &mut moments[self.cells[row] as usize];
            scores.add_point(weight, &points[0][..dimension], variances[0]);
            linear.add_point(weight, &points[1][..dimension], variances[1]);
        }
    }
}

/// The number of cells and the cell of each row, from a partition of the scores.
fn assign_cells(data: &Dataset, quantizations: &[Quantization]) -> (usize, Vec<u32>) {
    const SIDE: usize = LEVEL_COUNT / LEVELS_PER_BIN;
    let (dimension, is_binned) = (
        data.dimension(),
        data.dimension() == 2 && data.n > MAX_UNBINNED_SIZE,
    );
    let get_bin =
        |k: usize, row: usize| usize::from(quantizations[k].indices[row]) / LEVELS_PER_BIN;
    let get_key = |row: usize| {
        if is_binned {
            get_bin(0, row) * SIDE + get_bin(1, row)
        } else {
            row
        }
    };
    let mut weights = vec![
        0.0;
        if is_binned {
            SIDE * SIDE
        } else {
            data.row_count()
        }
    ];
    (0..data.row_count()).for_each(|row| weights[get_key(row)] += data.get_weight(row).max(1e-100));
    let keys: Vec<usize> = (0..weights.len())
        .filter(|&key| weights[key] > 0.0)
        .collect();
    let get_level = |k: usize, key: usize| match is_binned {
        true => [key / SIDE, key % SIDE][k] as f64,
        false => f64::from(quantizations[k].indices[key]),
    };
    let levels = (0..dimension).flat_map(|k| keys.iter().map(move |&key| get_level(k, key)));
    let matrix = Matrix::new(levels.collect::<Vec<f64>>(), dimension);
    let key_weights: Vec<f64> = keys.iter().map(|&key| weights[key]).collect();
    let max_cells = dimension as f64 * (CELL_FACTOR * data.n.sqrt()).min(MAX_CELLS_PER_VARIABLE);
    let groups = partition_points(
        &WeightedPoints::new(&matrix, &key_weights),
        max_cells as usize,
    );
    let mut cells = vec![0; weights.len()];
    for (cell, group) in (0..).zip(&groups) {
        group.iter().for_each(|&index| cells[keys[index]] = cell);
    }
    (
        groups.len(),
        (0..data.row_count())
            .map(|row| cells[get_key(row)])
            .collect(),
    )
}
