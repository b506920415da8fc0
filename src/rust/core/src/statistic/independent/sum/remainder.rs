//! The remainder of a sum, on lattices of decreasing step.

use super::accuracy::Accuracy;
use super::bounds::bound_sum;
use super::grid::Grid;
use super::interpolate::{Decomposition, build_density};
use super::lattice::{Lattice, intersect_regions};
use super::level::{Level, Problem, Split};
use super::segment::Segment;
use super::summand::{Summand, TruncatedSummand};
use crate::density::{Bounds, PiecewiseDensity};
use crate::numerics::parallel;
use crate::{Error, Result};

/// Each level has at most this fraction of the step before it, or twice that at the size limit.
const STEP_RATIO: f64 = 0.25;
/// The limits on the cells of one level and of all levels, as multiples of the smallest size.
const MAX_LEVEL_SIZE: usize = 512;
const MAX_TOTAL_SIZE: usize = 2048;
/// A level larger than this multiple is computed only if the distribution function needs it.
const LARGE_LEVEL_SIZE: usize = 32;
/// A refinement near zero replaces this multiple of cells, with this many times as many.
const HEAD_SIZE: usize = 4;
const HEAD_REFINEMENT: usize = 8;
const MAX_HEAD_LEVELS: usize = 32;

pub struct Remainder {
    pub density: PiecewiseDensity,
    pub error: f64,
}

/// The sum less its exact terms, or `None` if that has no mass. `exact_orders` is as in `AtomicSum`.
pub fn compute_remainder(
    summands: &[Summand],
    exact_orders: Option<&[f64]>,
    accuracy: Accuracy,
) -> Result<Option<Remainder>> {
    if exact_orders.is_none() && summands.iter().all(|summand| summand.continuous.is_none()) {
        return Ok(None);
    }
    let truncate = |summand| TruncatedSummand::new(summand, accuracy);
    let summands: Vec<_> = summands.iter().map(truncate).collect();
    let hull = bound_remainder(
        &summands,
        summands.iter().map(|summand| &summand.segments),
        accuracy,
    );
    if hull.low >= hull.high && hull.low.is_finite() {
        return Ok(None);
    }
    let Some(grid) = Grid::new(
        &[hull],
        f64::INFINITY,
        [1, 2].map(|k| k * accuracy.min_size),
    ) else {
        let message = "Sums of `x` are beyond the range of floating-point numbers. Rescale `x`.";
        return Err(Error::Limit(message.into()));
    };
    let resonance = summands
        .iter()
        .find_map(|summand| summand.find_resonance(hull, accuracy));
    let mut problem = Problem {
        summands,
        exact_orders,
        accuracy,
        resonance,
    };
    let terms = decompose_remainder(&mut problem, grid, vec![hull]);
    // Interpolation by panels adds an error of its own.
    let error = terms.error + 0.1 * accuracy.tolerance;
    Ok(build_density(terms, &problem.summands, accuracy)
        .map(|density| Remainder { density, error }))
}

/// An interval that holds the sum if the continuous parts of `summands` are `segments`.
fn bound_remainder<'a>(
    summands: &[TruncatedSummand],
    segments: impl IntoIterator<Item = &'a Vec<Segment>>,
    accuracy: Accuracy,
) -> Bounds {
    let mut terms = Vec::new();
    for (summand, segments) in summands.iter().zip(segments) {
        terms.push((summand.compute_profile(segments), summand.source.count));
    }
    bound_sum(&terms, accuracy.get_negligible_mass())
}

fn decompose_remainder(
    problem: &mut Problem,
    mut grid: Grid,
    mut region: Vec<Bounds>,
) -> Decomposition {
    let (accuracy, mut result) = (problem.accuracy, Decomposition::default());
    let mut available_cells = MAX_TOTAL_SIZE * accuracy.min_size;
    loop {
        parallel::checkpoint(None);
        available_cells = available_cells.saturating_sub(grid.size);
        let level = Level::new(problem, &grid);
        if level.is_resolved() {
            result.resolved.extend_from_slice(level.get_remainder());
            result.error += level.estimate_error(level.get_remainder());
            return result;
        }
        let split = level.split_smooth_term();
        region = narrow_region(problem, &level, region, split.as_ref());
        let next = choose_next_grid(&level, &region, available_cells, accuracy);
        if next.is_none() && !region.is_empty() {
            let (lattices, error) = refine_head(problem, &level, MAX_HEAD_LEVELS);
            (result.unresolved, result.error) = (lattices, result.error + error);
            return result;
        }
        if let Some(split) = split {
            result.resolved.extend(split.lattices);
            result.error += split.error;
            for (summand, segments) in problem.summands.iter_mut().zip(split.segments) {
                summand.segments = segments;
            }
        }
        let Some(next) = next else { return result };
        grid = next;
    }
}

/// The part of `region` in which the remainder has mass, after `split` if there is one.
fn narrow_region(
    problem: &Problem,
    level: &Level,
    mut region: Vec<Bounds>,
    split: Option<&Split>,
) -> Vec<Bounds> {
    if let Some(split) = split {
        let hull = bound_remainder(&problem.summands, &split.segments, problem.accuracy);
        region = intersect_regions(&region, &[hull]);
    }
    // A measurement costs an FFT, so it is made only if the next level would be long.
    let length: f64 = region.iter().map(|part| part.high - part.low).sum();
    if length > 1.5 * STEP_RATIO * level.grid.step * problem.accuracy.min_size as f64 {
        region = intersect_regions(&region, &level.measure_region(split));
    }
    region
}

fn choose_next_grid(
    level: &Level,
    region: &[Bounds],
    available_cells: usize,
    accuracy: Accuracy,
) -> Option<Grid> {
    let sizes = [
        accuracy.min_size,
        available_cells.min(MAX_LEVEL_SIZE * accuracy.min_size),
    ];
    let build_grid = |ratio: f64| Grid::new(region, ratio * level.grid.step, sizes);
    let next = build_grid(STEP_RATIO).or_else(|| build_grid(2.0 * STEP_RATIO))?;
    let is_needed = || level.estimate_histogram_error(level.get_remainder()) > accuracy.tolerance;
    (next.size <= LARGE_LEVEL_SIZE * accuracy.min_size || is_needed()).then_some(next)
}

/// The remainder of `level` and its error. Finer cells replace those near zero, up to `level_count`
/// times. That is possible if no value is negative, because the sum up to a point then
/// depends only on the values up to that point.
fn refine_head(problem: &Problem, level: &Level, level_count: usize) -> (Vec<Lattice>, f64) {
    parallel::checkpoint(None);
    let (whole, step) = (level.get_remainder(), level.grid.step);
    let cell_count = HEAD_SIZE * problem.accuracy.min_size;
    let (head, mut rest) = split_lattices(whole, cell_count as i64);

    let end = (cell_count as f64 - 0.5) * step;
    let restrict = |summand| TruncatedSummand::restrict_to_head(summand, end + step);
    if head.iter().any(|part| !part.masses.is_empty())
        && level.estimate_histogram_error(&head) > problem.accuracy.tolerance
        && level_count > 0
        && let Some(grid) = Grid::from_head(end, HEAD_REFINEMENT * cell_count)
        && let Some(summands) = problem.summands.iter().map(restrict).collect()
    {
        let problem = Problem {
            summands,
            resonance: None,
            ..*problem
        };
        let (mut fine, error) =
            refine_head(&problem, &Level::new(&problem, &grid), level_count - 1);
        let error = error.max(level.estimate_histogram_error(&rest));
        // The next cell takes the difference in mass, so that later totals do not change.
        let sum = |lattices: &[Lattice]| lattices.iter().flat_map(|part| &part.masses).sum::<f64>();
        if let Some(next) = rest.first_mut() {
            next.masses[0] += sum(&head) - sum(&fine);
        }
        fine.append(&mut rest);
        return (fine, error);
    }
    (whole.to_vec(), level.estimate_histogram_error(whole))
}

/// The parts of `lattices` before `cell`, and the rest.
fn split_lattices(lattices: &[Lattice], cell: i64) -> (Vec<Lattice>, Vec<Lattice>) {
    let (mut head, mut rest) = (lattices.to_vec(), Vec::new());
    for lattice in &mut head {
        let length = (cell - lattice.first).clamp(0, lattice.masses.len() as i64);
        let (first, masses) = (
            lattice.first + length,
            lattice.masses.split_off(length as usize),
        );
        rest.extend((!masses.is_empty()).then_some(Lattice {
            first,
            masses,
            ..*lattice
        }));
    }
    (head, rest)
}
