//! The local maxima of a density of several variables. The search uses no derivatives, so it also
//! finds modes at bounds and at the corners of compact kernels.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::MultivariateDensity;
use crate::Result;
use crate::data::{Matrix, Vector};
use crate::numerics::parallel;
use crate::numerics::random::draw_items;
use crate::numerics::simd::{LANES, lanes};
use crate::numerics::symmetric_matrix::{SymmetricMatrix, compute_dot_product, multiply_rows};

const DRAW_COUNT: usize = 4000;
const NEIGHBORS_PER_VARIABLE: usize = 6;
const TRIALS_PER_VARIABLE: usize = 16;
const MAX_ITERATIONS: usize = 150;
/// A search stops when its step is this fraction of its first.
const STEP_TOLERANCE: f64 = 1e-4;
/// Two modes are distinct if the density between them is this fraction below the lower one.
const MIN_PROMINENCE: f64 = 1e-5;
const SEGMENT_POINTS: usize = 16;

/// An evolution strategy: trial steps are normal, with the second moments of the best earlier ones.
struct Search {
    point: Vector,
    log_density: f64,
    /// The unit of `covariance` along each axis.
    scale: Vector,
    covariance: SymmetricMatrix,
}

/// The modes and their densities, highest first.
pub fn find_modes(density: &dyn MultivariateDensity) -> Result<Vec<(Vector, f64)>> {
    let draws = density.draw_samples(DRAW_COUNT, 1)?;
    let dimension = draws.dimension();
    let mut searches = start_searches(&draws, &density.evaluate_log_pdf(&draws));
    for iteration in 0..MAX_ITERATIONS {
        let is_active =
            |search: &&mut Search| search.covariance.compute_trace() > STEP_TOLERANCE.powi(2);
        let mut active: Vec<&mut Search> = searches.iter_mut().filter(is_active).collect();
        if !active.is_empty() {
            advance_searches(density, &mut active, iteration as u64);
        }
    }
    searches.sort_by(|a, b| b.log_density.total_cmp(&a.log_density));
    let mut modes: Vec<&Search> = vec![];
    for search in &searches {
        parallel::checkpoint(None);
        if is_separated(density, search, &modes, dimension) {
            modes.push(search);
        }
    }
    Ok(modes
        .iter()
        .map(|mode| (mode.point, mode.log_density.exp()))
        .collect())
}

/// A search from each draw that is higher than its nearest neighbors, by distance between ranks.
fn start_searches(draws: &Matrix, logs: &[f64]) -> Vec<Search> {
    let dimension = draws.dimension();
    let mut ranks = vec![[0.0; LANES]; DRAW_COUNT];
    for (k, column) in (0..dimension).map(|k| (k, draws.get_column(k))) {
        let mut order: Vec<usize> = (0..DRAW_COUNT).collect();
        order.sort_by(|&a, &b| column[a].total_cmp(&column[b]));
        order
            .into_iter()
            .enumerate()
            .for_each(|(rank, row)| ranks[row][k] = rank as f64);
    }
    let start_search = |row: usize| {
        let compute_distance = |other: usize| {
            let offset = lanes(|k| ranks[other][k] - ranks[row][k]);
            compute_dot_product(offset, offset) as u64
        };
        let mut others: Vec<(u64, usize)> = (0..DRAW_COUNT)
            .map(|other| (compute_distance(other), other))
            .collect();
        let neighbors = others
            .select_nth_unstable(NEIGHBORS_PER_VARIABLE * dimension)
            .0;
        let point = draws.get_point(row);
        let compute_spread = |k: usize| {
            let mut distances: Vec<f64> = neighbors
                .iter()
                .map(|&(_, other)| (draws.get_point(other)[k] - point[k]).abs())
                .collect();
            *distances
                .select_nth_unstable_by(neighbors.len() / 2, f64::total_cmp)
                .1
        };
        neighbors
            .iter()
            .all(|&(_, other)| logs[other] <= logs[row])
            .then(|| Search {
                point,
                log_density: logs[row],
                scale: lanes(compute_spread),
                covariance: SymmetricMatrix::from_fn(dimension, |k, l| f64::from(k == l)),
            })
    };
    parallel::map_items(DRAW_COUNT, 2e4, start_search)
        .into_iter()
        .flatten()
        .collect()
}

/// One iteration of every search, with one call to the density.
fn advance_searches(density: &dyn MultivariateDensity, searches: &mut [&mut Search], seed: u64) {
    let dimension = searches[0].covariance.dimension;
    let trial_count = TRIALS_PER_VARIABLE * dimension;
    let normals: Vec<Vector> = draw_items(trial_count, seed, |rng| {
        std::array::from_fn(|_| rng.sample(StandardNormal))
    });
    let (mut steps, mut points) = (vec![], vec![]);
    for search in searches.iter() {
        let factor = search
            .covariance
            .factorize()
            .map(|cholesky| cholesky.factor)
            .unwrap_or_default();
        for step in normals.iter().map(|&normal| multiply_rows(&factor, normal)) {
            points.push(lanes(|k| {
                (search.point[k] + search.scale[k] * step[k]).clamp(f64::MIN, f64::MAX)
            }));
            steps.push(step);
        }
    }
    let logs = density.evaluate_log_pdf(&Matrix::from_points(&points, dimension));
    for (index, search) in searches.iter_mut().enumerate() {
        let mut trials: Vec<usize> = (index * trial_count..(index + 1) * trial_count).collect();
        trials.sort_by(|&a, &b| logs[b].total_cmp(&logs[a]));
        let (elite, is_improved) = (
            &trials[..trial_count / 4],
            logs[trials[0]] > search.log_density,
        );
        if is_improved {
            (search.point, search.log_density) = (points[trials[0]], logs[trials[0]]);
        }
        let (previous, decay) = (search.covariance, if is_improved { 0.5 } else { 0.25 });
        search.covariance = SymmetricMatrix::from_fn(dimension, |k, l| {
            let moment: f64 = elite
                .iter()
                .map(|&trial| steps[trial][k] * steps[trial][l])
                .sum();
            decay * (previous[(k, l)] + moment / elite.len() as f64)
        });
    }
}

/// Whether the density dips on the segment from `search` to each of the nearest higher modes.
fn is_separated(
    density: &dyn MultivariateDensity,
    search: &Search,
    modes: &[&Search],
    dimension: usize,
) -> bool {
    let compute_distance = |mode: &&Search| {
        let offsets = (0..dimension).map(|k| (mode.point[k] - search.point[k]) / search.scale[k]);
        offsets.map(f64::abs).sum::<f64>().to_bits()
    };
    let mut nearest = modes.to_vec();
    nearest.sort_by_cached_key(compute_distance);
    // Fractions shrink geometrically, since a small mode's valley is close to it.
    let list_points = |mode: &&Search| -> [Vector; SEGMENT_POINTS] {
        std::array::from_fn(|index| {
            let fraction = 0.65f64.powi(index as i32 + 1);
            lanes(|k| (1.0 - fraction) * search.point[k] + fraction * mode.point[k])
        })
    };
    let points: Vec<Vector> = nearest.iter().take(4).flat_map(list_points).collect();
    let has_valley = |logs: &[f64]| {
        logs.iter()
            .any(|&log| log < search.log_density - MIN_PROMINENCE)
    };
    points.is_empty()
        || density
            .evaluate_log_pdf(&Matrix::from_points(&points, dimension))
            .chunks(SEGMENT_POINTS)
            .all(has_valley)
}
