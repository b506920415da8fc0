//! Finds a window so dense that a lattice is faster than direct sums.
//!
//! The choice rests on a few evenly spaced rows. It changes the time taken, not the accuracy.

use super::kd_tree::MIN_QUERIES_TO_SORT;
use super::lattice::{Lattice, NANOS_PER_POINT};
use crate::data::{Matrix, Region, Vector};
use crate::multivariate::ProductKernel;

const PROBE_COUNT: usize = 96;
const MAX_NODES: f64 = (1 << 21) as f64;
const NANOS_PER_PAIR: f64 = 0.7;
/// To put a point in a tree, or to walk one.
const NANOS_PER_TREE_POINT: f64 = 100.0;
/// To defer a point to the next window.
const NANOS_PER_DEFERRED_POINT: f64 = 10.0;

/// A window on the targets whose sums should come from a lattice.
pub fn find_target_window(
    kernel: &ProductKernel,
    sources: &Matrix,
    targets: &Matrix,
) -> Option<Region> {
    if !Lattice::supports_kernel(kernel) {
        return None;
    }
    let (n, t) = (sources.row_count() as f64, targets.row_count() as f64);
    let support_radius = kernel.univariate.get_support_radius();
    let source_region = sources.compute_region();
    let target_region = match std::ptr::eq(sources.get_values(), targets.get_values()) {
        true => source_region,
        false => targets.compute_region(),
    };
    let all =
        target_region.intersect(&source_region.widen_by(kernel.bandwidths, support_radius))?;
    let is_ordered = targets.row_count() >= MIN_QUERIES_TO_SORT;
    let per_source = if is_ordered {
        NANOS_PER_TREE_POINT
    } else {
        NANOS_PER_POINT + t * NANOS_PER_PAIR
    };
    let overhead = NANOS_PER_TREE_POINT + per_source * n / t;
    // A window must hold a target. If this one is clipped, only the probes show that it does.
    let min_direct_cost = f64::from(all == target_region) * t * overhead;
    choose_window(
        kernel,
        all,
        (n + t) * NANOS_PER_POINT,
        min_direct_cost,
        || {
            // The two sets of probes are staggered, so that no row is counted as its own neighbour.
            let neighbors = select_probes(sources, 0.25);
            let targets = select_probes(targets, 0.75);
            let cost = |&point: &Vector| {
                let near = Region::from_point(point).widen_by(kernel.bandwidths, support_radius);
                let actual = neighbors.iter().filter(|&&p| near.contains(p)).count();
                let pairs = n * actual as f64 / neighbors.len() as f64;
                let each = overhead + pairs * NANOS_PER_PAIR;
                (point, each * t / targets.len() as f64)
            };
            targets.iter().map(cost).collect()
        },
    )
}

/// A window on the sources, inside `within` if given, when each would take `nanos_each` to sum
/// directly.
pub fn find_source_window(
    kernel: &ProductKernel,
    sources: &Matrix,
    within: Option<&Region>,
    nanos_each: f64,
) -> Option<Region> {
    if !Lattice::supports_kernel(kernel) {
        return None;
    }
    let (n, all) = (sources.row_count() as f64, sources.compute_region());
    let all = within.map_or(Some(all), |within| all.intersect(within))?;
    choose_window(kernel, all, n * NANOS_PER_POINT, n * nanos_each, || {
        let probes = select_probes(sources, 0.5);
        let each = nanos_each * n / probes.len() as f64;
        probes.into_iter().map(|point| (point, each)).collect()
    })
}

/// The window that saves the most time, if any does. Direct sums take at least `least_direct`, and
/// `costs` gives probes with the cost of the rows that each represents.
fn choose_window(
    kernel: &ProductKernel,
    all: Region,
    spreading_cost: f64,
    min_direct_cost: f64,
    costs: impl FnOnce() -> Vec<(Vector, f64)>,
) -> Option<Region> {
    let lattice_cost = |window: &Region| {
        let (nodes, nanos) = Lattice::estimate_cost(kernel, window);
        (nodes <= MAX_NODES).then_some(spreading_cost + nanos)
    };
    if lattice_cost(&all).is_some_and(|cost| cost < min_direct_cost.min(3.0 * spreading_cost)) {
        return Some(all);
    }
    let costs = costs();
    let direct_cost = |window: &Region| -> f64 {
        let inside = costs.iter().filter(|(point, _)| window.contains(*point));
        inside.map(|(_, cost)| cost).sum()
    };
    let around = |point: Vector, size: i32| {
        let half_side = kernel.univariate.get_min_scale() * 2f64.powi(size);
        Region::from_point(point).widen_by(kernel.bandwidths, half_side)
    };
    let candidates = costs.iter().step_by(4);
    let (seed, _) = candidates
        .map(|&(point, _)| (point, direct_cost(&around(point, 4))))
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    let deferral_cost = spreading_cost * NANOS_PER_DEFERRED_POINT / NANOS_PER_POINT;
    (3..20)
        .filter_map(|size| {
            let window = around(seed, size).intersect(&all)?;
            // Only the middle counts, so that a window has room for the rows that the probes miss.
            let saved = match window == all {
                true => direct_cost(&all),
                false => direct_cost(&around(seed, size - 1).intersect(&all)?) - deferral_cost,
            };
            Some((window, saved - lattice_cost(&window)?))
        })
        .filter(|&(_, saving)| saving > 0.0)
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(window, _)| window)
}

fn select_probes(matrix: &Matrix, phase: f64) -> Vec<Vector> {
    let count = matrix.row_count().min(PROBE_COUNT);
    let row = |k: usize| (k as f64 + phase) * matrix.row_count() as f64 / count as f64;
    (0..count)
        .map(|k| matrix.get_point(row(k) as usize))
        .collect()
}
