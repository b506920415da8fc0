//! Weighted sums of a product kernel. Targets in dense windows are interpolated from lattices,
//! one window at a time, and the remaining targets are summed directly.

mod condensed;
mod convolution;
mod derivatives;
mod grid;
mod kd_tree;
mod lattice;
mod pairs;
mod spline;
#[cfg(test)]
mod tests;
mod window;

use std::borrow::Cow;

pub use self::condensed::{approximate_own_sums, is_condensed};
pub use self::derivatives::Derivatives;
pub use self::grid::sum_on_grid;
use self::kd_tree::KdTree;
use self::lattice::Lattice;
pub use self::pairs::Pairs;
use crate::data::{Matrix, WeightedPoints};
use crate::multivariate::ProductKernel;
use crate::numerics::parallel;
use crate::numerics::simd::{LANES, sum_lanes};

/// Targets in one task of direct sums.
const TARGETS_PER_TASK: usize = 16;
/// Below this fraction of the largest possible sum, its log is computed directly.
const EXACT_LOG_THRESHOLD: f64 = 1e-5;

/// The sum at each target.
pub fn sum_kernels(kernel: &ProductKernel, sources: &WeightedPoints, targets: &Matrix) -> Vec<f64> {
    let mut sources = Cow::Borrowed(sources);
    let mut targets = Cow::Borrowed(targets);
    // The sums of the first pass, and the rows that are pending.
    let mut first_pass: Option<(Vec<f64>, Vec<usize>)> = None;
    loop {
        let lattice = find_dense_lattice(kernel, &sources.matrix, &targets);
        let actual = match &lattice {
            Some(lattice) => {
                let (masses, _) = lattice.spread_points(&sources, &lattice.padded_window);
                lattice.interpolate_points(&lattice.smooth_masses(&masses), &targets)
            }
            None => sum_directly(kernel, &sources, &targets, |[sum, _]| sum),
        };
        let remaining: Vec<usize> = (0..actual.len()).filter(|&i| actual[i].is_nan()).collect();
        let (sums, pending) = match first_pass.take() {
            None => (actual, remaining.clone()),
            Some((mut sums, rows)) => {
                rows.iter().zip(actual).for_each(|(&i, sum)| sums[i] = sum);
                (sums, remaining.iter().map(|&i| rows[i]).collect())
            }
        };
        let Some(lattice) = lattice.filter(|_| !remaining.is_empty()) else {
            return sums;
        };
        first_pass = Some((sums, pending));
        sources = Cow::Owned(select_boundary_sources(kernel, &sources, &lattice));
        targets = Cow::Owned(targets.select_rows(&remaining));
    }
}

/// The sum of the squared kernel at each target.
pub fn sum_squared_kernels(
    kernel: &ProductKernel,
    sources: &WeightedPoints,
    targets: &Matrix,
) -> Vec<f64> {
    sum_directly(kernel, sources, targets, |[_, squares]| squares)
}

/// The log of the sum at each target, accurate even where the sum underflows.
pub fn compute_log_sums(
    kernel: &ProductKernel,
    sources: &WeightedPoints,
    targets: &Matrix,
) -> Vec<f64> {
    let sums = sum_kernels(kernel, sources, targets);
    let threshold = EXACT_LOG_THRESHOLD * kernel.compute_peak() * sources.compute_total_weight();
    let rows: Vec<usize> = (0..sums.len()).filter(|&i| sums[i] < threshold).collect();
    let mut logs: Vec<f64> = sums.into_iter().map(f64::ln).collect();
    let exact = compute_exact_log_sums(kernel, sources, targets, &rows, |_| None);
    rows.iter().zip(exact).for_each(|(&i, ln)| logs[i] = ln);
    logs
}

/// The log of the sum at these rows of the targets, with full relative accuracy. `left_out` gives
/// for a target the row of the sources, and the weight, to take from its sum.
pub fn compute_exact_log_sums(
    kernel: &ProductKernel,
    sources: &WeightedPoints,
    targets: &Matrix,
    rows: &[usize],
    left_out: impl Fn(usize) -> Option<(usize, f64)> + Sync,
) -> Vec<f64> {
    if rows.is_empty() {
        return vec![];
    }
    // A log sum takes about eight times as long as a plain one.
    let tree = KdTree::new(sources, kernel, 8 * rows.len());
    let nanos = sources.matrix.row_count().min(5000) as f64 * 5.0;
    parallel::map_items(rows.len(), nanos, |k| {
        tree.compute_log_sum(targets.get_point(rows[k]), left_out(rows[k]))
    })
}

/// The sum over all pairs of a source and a target, with both their weights, of each derivative of
/// the standard normal kernel.
pub fn sum_over_pairs(
    bandwidths: &[f64],
    sources: &WeightedPoints,
    targets: &WeightedPoints,
    derivatives: &Derivatives,
) -> Vec<f64> {
    let kernel = &ProductKernel::gaussian(bandwidths);
    let mut sums = vec![0.0; derivatives.list.len()];
    let mut add = |part: Vec<f64>| sums.iter_mut().zip(part).for_each(|(sum, p)| *sum += p);
    let (mut sources, mut targets) = (Cow::Borrowed(sources), Cow::Borrowed(targets));
    while let Some(lattice) = find_dense_lattice(kernel, &sources.matrix, &targets.matrix) {
        let (inner, remaining) = lattice.spread_points(&targets, &lattice.window);
        if remaining.is_empty() && std::ptr::eq(&*sources, &*targets) {
            return lattice.sum_over_pairs(&inner, &inner, derivatives);
        }
        let (all, _) = lattice.spread_points(&sources, &lattice.padded_window);
        add(lattice.sum_over_pairs(&inner, &all, derivatives));
        sources = Cow::Owned(select_boundary_sources(kernel, &sources, &lattice));
        targets = Cow::Owned(targets.select_rows(&remaining));
    }
    let rows = targets.matrix.row_count();
    let tree = KdTree::new(&sources, kernel, rows);
    let nanos = sources.matrix.row_count() as f64 * (1.0 + 0.1 * derivatives.list.len() as f64);
    let parts = parallel::map_pieces(rows, TARGETS_PER_TASK, nanos, |rows| {
        let mut sums = vec![[0.0; LANES]; derivatives.list.len()];
        for row in rows {
            let (point, weight) = (targets.matrix.get_point(row), targets.weights.get(row));
            tree.add_derivatives(point, weight, derivatives, &mut sums);
        }
        sums.into_iter().map(sum_lanes).collect()
    });
    parts.into_iter().for_each(add);
    sums
}

fn find_dense_lattice<'a>(
    kernel: &'a ProductKernel,
    sources: &Matrix,
    targets: &Matrix,
) -> Option<Lattice<'a>> {
    if sources.row_count() == 0 || targets.row_count() == 0 {
        return None;
    }
    window::find_target_window(kernel, sources, targets).map(|window| Lattice::new(kernel, window))
}

/// The sources within the support radius of a target outside the lattice's window.
fn select_boundary_sources(
    kernel: &ProductKernel,
    sources: &WeightedPoints,
    lattice: &Lattice,
) -> WeightedPoints<'static> {
    let interior = lattice
        .window
        .widen_by(kernel.bandwidths, -kernel.univariate.get_support_radius());
    let (x, y) = (0, kernel.dimension - 1);
    let points = sources
        .matrix
        .get_column(x)
        .iter()
        .zip(sources.matrix.get_column(y));
    let rows = points.enumerate().filter(|&(_, (&a, &b))| {
        !(interior.contains_coordinate(x, a) & interior.contains_coordinate(y, b))
    });
    sources.select_rows(&rows.map(|(row, _)| row).collect::<Vec<_>>())
}

fn sum_directly(
    kernel: &ProductKernel,
    sources: &WeightedPoints,
    targets: &Matrix,
    pick: impl Fn([f64; 2]) -> f64 + Sync,
) -> Vec<f64> {
    let tree = KdTree::new(sources, kernel, targets.row_count());
    let nanos = sources.matrix.row_count() as f64 * 0.7;
    let piece = |rows: std::ops::Range<usize>| -> Vec<f64> {
        let sums = rows.map(|row| pick(tree.compute_sums(targets.get_point(row))));
        sums.collect()
    };
    parallel::map_pieces(targets.row_count(), TARGETS_PER_TASK, nanos, piece).concat()
}
