//! Integrals of a product of Gaussian estimates: by the trapezium rule in one or two variables, and
//! by importance sampling in more.

use std::ops::RangeInclusive;

use super::product::ProductEstimate;
use crate::data::{Matrix, Vector};
use crate::multivariate::MultivariateDensity;
use crate::numerics::parallel;
use crate::{Error, Result};

/// The trapezium rule's step, in standard deviations of the product's kernels. The square of the
/// product is then integrated to 1e-7.
const STEP: f64 = 0.75;
const MAX_NODES: usize = 1 << 24;
/// Sparse data are covered by blocks of this many nodes along each axis.
const BLOCK_SIZE: i64 = 4;
/// Past this many bandwidths from zero, floats cannot represent the nodes.
const MAX_EXTENT: f64 = 1e13;

/// Integrals that only rank bandwidths have correlated errors, so they can be less accurate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Accuracy {
    Ranking,
    Final,
}

/// Nodes, and the log of each one's weight in units of the bandwidths.
pub struct Quadrature {
    pub nodes: Matrix<'static>,
    log_weights: Vec<f64>,
    is_sampled: bool,
}

/// The log of an integral, and its relative standard error.
#[derive(Clone, Copy, Debug)]
pub struct Integral {
    pub log: f64,
    pub error: f64,
}

impl Quadrature {
    /// In three or more variables the nodes are drawn from `seed`.
    pub fn new(product: &ProductEstimate, accuracy: Accuracy, seed: u64) -> Result<Self> {
        let kernel = &product.kernel;
        if kernel.dimension <= 2 {
            let lattice = SparseLattice::new(product, STEP, accuracy)?;
            let log_weight =
                kernel.dimension as f64 * (lattice.steps[0] / kernel.bandwidths[0]).ln();
            return Ok(Self {
                nodes: lattice.build_nodes(),
                log_weights: vec![log_weight; lattice.indices.len()],
                is_sampled: false,
            });
        }
        let final_count =
            (400_000_000 / product.factors[0].matrix.row_count()).clamp(1 << 14, 1 << 17);
        let count = if accuracy == Accuracy::Final {
            final_count
        } else {
            final_count / 8
        };
        let proposal = product.build_proposal();
        let nodes = proposal.draw_samples(count, seed)?;
        let log_scale = (count as f64).ln() + kernel.compute_log_volume();
        let logs = proposal.evaluate_log_pdf(&nodes).into_iter();
        Ok(Self {
            log_weights: logs.map(|log| -log - log_scale).collect(),
            nodes,
            is_sampled: true,
        })
    }

    /// The integral of a function raised to `power`, from its logs at the nodes.
    pub fn integrate(&self, logs: &[f64], power: f64) -> Integral {
        let terms = logs
            .iter()
            .zip(&self.log_weights)
            .map(|(log, weight)| power * log + weight);
        let largest = terms.clone().fold(f64::MIN, f64::max);
        let scaled = terms.map(|term| (term - largest).exp());
        let (sum, squares) = scaled.fold((0.0, 0.0), |(a, b), term| (a + term, b + term * term));
        let variance = squares / (sum * sum) - (logs.len() as f64).recip();
        Integral {
            log: largest + sum.ln(),
            error: f64::from(self.is_sampled) * variance.max(0.0).sqrt(),
        }
    }
}

/// The nodes of a uniform lattice, in one or two variables, at which a product is not negligible.
pub struct SparseLattice {
    dimension: usize,
    pub origin: [f64; 2],
    pub steps: Vector,
    /// In increasing order, for one variable.
    pub indices: Vec<[i64; 2]>,
}

impl SparseLattice {
    /// `step` is in standard deviations of the product's kernels.
    pub fn new(product: &ProductEstimate, step: f64, accuracy: Accuracy) -> Result<Self> {
        let (kernel, matrix) = (&product.kernel, &product.factors[0].matrix);
        let (dimension, region) = (kernel.dimension, matrix.compute_region());
        if (0..dimension).any(|k| {
            region.low[k].abs().max(region.high[k].abs()) * kernel.inverses[k] > MAX_EXTENT
        }) {
            return Err(build_extent_error());
        }
        let spacing = product.build_narrowed_kernel().scale_by(step);
        // Modes lie within two bandwidths of the data, and past them the product falls as one kernel.
        let deviations: f64 = if accuracy == Accuracy::Final {
            6.0
        } else {
            4.5
        };
        let radius =
            (deviations.hypot(2.0 * (product.factors.len() as f64).sqrt()) / step).ceil() as i64;
        let origin = [0, 1].map(|k| 0f64.clamp(region.low[k], region.high[k]));
        let locate = |point: Vector| {
            [0, 1].map(|k| ((point[k] - origin[k]) * spacing.inverses[k]).round() as i64)
        };
        let (first, last) = (locate(region.low), locate(region.high));
        let box_size: f64 = (0..dimension)
            .map(|k| (last[k] - first[k] + 2 * radius + 1) as f64)
            .product();
        let indices = if box_size <= (4096 + matrix.row_count()).min(MAX_NODES) as f64 {
            let expand = |indices, k: usize| {
                expand_indices(indices, k, 1, -radius..=last[k] - first[k] + radius)
            };
            (0..dimension).try_fold(vec![first], expand)?
        } else {
            cover_with_blocks(
                (0..matrix.row_count()).map(|row| locate(matrix.get_point(row))),
                dimension,
                radius,
            )?
        };
        Ok(Self {
            dimension,
            origin,
            steps: spacing.bandwidths,
            indices,
        })
    }

    pub fn build_nodes(&self) -> Matrix<'static> {
        let list_values = |k: usize| {
            self.indices
                .iter()
                .map(move |index| self.origin[k] + index[k] as f64 * self.steps[k])
        };
        Matrix::new(
            (0..self.dimension)
                .flat_map(list_values)
                .collect::<Vec<_>>(),
            self.dimension,
        )
    }
}

/// The indices in every block that is within `radius` of one of `centers`.
fn cover_with_blocks(
    centers: impl Iterator<Item = [i64; 2]>,
    dimension: usize,
    radius: i64,
) -> Result<Vec<[i64; 2]>> {
    let mut blocks = sort_unique(
        centers
            .map(|center| center.map(|index| index.div_euclid(BLOCK_SIZE)))
            .collect(),
    );
    let block_radius = (radius + BLOCK_SIZE - 1) / BLOCK_SIZE;
    for k in 0..dimension {
        blocks = sort_unique(expand_indices(blocks, k, 1, -block_radius..=block_radius)?);
    }
    (0..dimension).try_fold(blocks, |indices, k| {
        expand_indices(indices, k, BLOCK_SIZE, 0..=BLOCK_SIZE - 1)
    })
}

/// Each index with its entry `k` multiplied by `scale` and moved by each of `shifts`.
fn expand_indices(
    indices: Vec<[i64; 2]>,
    k: usize,
    scale: i64,
    shifts: RangeInclusive<i64>,
) -> Result<Vec<[i64; 2]>> {
    parallel::checkpoint(None);
    if indices.len() * shifts.clone().count() > MAX_NODES {
        return Err(build_extent_error());
    }
    let shift_index = |mut index: [i64; 2], shift: i64| {
        index[k] = index[k] * scale + shift;
        index
    };
    Ok(indices
        .into_iter()
        .flat_map(|index| shifts.clone().map(move |shift| shift_index(index, shift)))
        .collect())
}

fn sort_unique(mut indices: Vec<[i64; 2]>) -> Vec<[i64; 2]> {
    indices.sort_unstable();
    indices.dedup();
    indices
}

fn build_extent_error() -> Error {
    Error::Limit(
        "`x` spans too many bandwidths for the boosted estimate to be normalised. Use a larger \
         `bw` or fewer `steps`, or transform `x` to shorten its tails."
            .into(),
    )
}
