//! A piecewise density from the lattices of a sum.

use super::accuracy::Accuracy;
use super::bounds::compute_sum_range;
use super::lattice::{Lattice, add_densities};
use super::summand::TruncatedSummand;
use crate::density::piecewise::{NODE_COUNT, Panel};
use crate::density::{Bounds, ParetoTail, PiecewiseDensity, Side};
use crate::numerics::Point;

/// The nodes of a panel that is this many taper standard deviations wide miss no feature.
const INITIAL_PANEL_WIDTH: f64 = 32.0;

/// The terms of the remainder. `unresolved` is what the limits left without a smooth density.
#[derive(Default)]
pub struct Decomposition {
    pub resolved: Vec<Lattice>,
    pub unresolved: Vec<Lattice>,
    pub error: f64,
}

pub fn build_density(
    terms: Decomposition,
    summands: &[TruncatedSummand],
    accuracy: Accuracy,
) -> Option<PiecewiseDensity> {
    let (support, origin) = compute_support(summands);
    let trim = |lattice: Lattice| lattice.trim_ends(accuracy.get_negligible_mass());
    let lattices: Vec<Lattice> = terms.resolved.into_iter().filter_map(trim).collect();
    let resolved = interpolate_lattices(&lattices, support, accuracy);
    let unresolved = fit_cumulative_masses(
        &terms.unresolved,
        support,
        0.25 * terms
            .error
            .clamp(accuracy.tolerance, 10.0 * accuracy.tolerance),
        accuracy,
    );
    let body = mix_parts(resolved.into_iter().chain(unresolved).collect(), accuracy)?;
    let [(low, lower), (high, upper)] =
        Side::BOTH.map(|side| fit_tail(&body, summands, side, support.get_end(side), accuracy));
    let core = body.truncate(Bounds { low, high })?;
    let density = PiecewiseDensity::from_panels(
        core.get_edges().to_vec(),
        core.get_panels().to_vec(),
        [Some(lower), Some(upper)],
    );
    Some(if origin == 0.0 {
        density
    } else {
        density.map_linear(1.0, origin)
    })
}

/// The support of the remainder less its origin, and that origin.
fn compute_support(summands: &[TruncatedSummand]) -> (Bounds, f64) {
    let (mut support, mut origin) = (
        Bounds {
            low: 0.0,
            high: 0.0,
        },
        0.0,
    );
    for summand in summands {
        let (Bounds { low, high }, count) = (summand.source.get_support(), summand.source.count);
        // The remainder of a single summand has at least one draw.
        let min_count = usize::from(summands.len() == 1);
        let range = compute_sum_range(
            Bounds {
                low: low - summand.origin,
                high: high - summand.origin,
            },
            count,
            min_count,
        );
        support = Bounds {
            low: support.low + range.low,
            high: support.high + range.high,
        };
        origin += summand.origin * count.compute_mean();
    }
    (support, origin)
}

fn interpolate_lattices(
    lattices: &[Lattice],
    support: Bounds,
    accuracy: Accuracy,
) -> Option<PiecewiseDensity> {
    let mut breakpoints = Vec::new();
    for lattice in lattices {
        let Bounds { low, high } = lattice.get_range();
        let count =
            (lattice.masses.len() as f64 / (INITIAL_PANEL_WIDTH * accuracy.taper_sd)).ceil();
        breakpoints.extend(
            (0..=count as usize).map(|k| support.clamp(low + (high - low) * (k as f64 / count))),
        );
    }
    breakpoints.sort_by(f64::total_cmp);
    let evaluate = |points: &[f64], densities: &mut [f64]| {
        densities.fill(0.0);
        lattices
            .iter()
            .for_each(|lattice| add_densities(lattice, points, densities));
    };
    let tolerances = [accuracy.tolerance, accuracy.get_negligible_mass()];
    (!lattices.is_empty()).then(|| {
        PiecewiseDensity::from_noisy_function(&breakpoints, evaluate, [None; 2], tolerances)
    })
}

/// Linear panels whose distribution function is within `tolerance` of that of the increasing `lattices`.
fn fit_cumulative_masses(
    lattices: &[Lattice],
    support: Bounds,
    tolerance: f64,
    accuracy: Accuracy,
) -> Option<PiecewiseDensity> {
    let knots = list_monotone_knots(lattices, support)?;
    let total = knots[knots.len() - 1].1;
    let (mut edges, mut panels, mut pending) = (vec![knots[0].0], Vec::new(), vec![&knots[..]]);
    while let Some(knots) = pending.pop() {
        let ((low, before), (high, after)) = (knots[0], knots[knots.len() - 1]);
        let (mass, width) = (after - before, high - low);
        // The density is proportional to 1 + slope (2 s - 1), and has the mean of the knots.
        let area: f64 = knots
            .array_windows()
            .map(|[a, b]| (b.0 - a.0) / width * (0.5 * (a.1 + b.1) - before))
            .sum();
        let slope = if mass > 0.0 {
            (3.0 - 6.0 * area / mass).clamp(-1.0, 1.0)
        } else {
            0.0
        };
        let allowed = tolerance.min(1e-4 * before.min(total - after) + accuracy.mass_floor);
        let is_close = |&(x, cumulative): &Point| {
            let s = (x - low) / width;
            (before + mass * s * (1.0 + slope * (s - 1.0)) - cumulative).abs() <= allowed
        };
        if knots.len() == 2 || knots.iter().all(is_close) {
            let shape = |k: usize| 1.0 + slope * (2.0 * k as f64 / (NODE_COUNT - 1) as f64 - 1.0);
            edges.push(high);
            panels.push(Panel(std::array::from_fn(shape)).scale_mass(mass / NODE_COUNT as f64));
        } else {
            pending.extend([&knots[knots.len() / 2..], &knots[..=knots.len() / 2]]);
        }
    }
    Some(PiecewiseDensity::from_panels(edges, panels, [None; 2]))
}

/// The distribution function at the cell boundaries within `support`, made non-decreasing.
fn list_monotone_knots(lattices: &[Lattice], support: Bounds) -> Option<Vec<Point>> {
    let (mut knots, mut total) = (Vec::new(), 0.0);
    for lattice in lattices {
        for (index, mass) in lattice.masses.iter().chain(&[0.0]).enumerate() {
            knots.push((
                support.clamp(lattice.get_position(index as f64 - 0.5)),
                total,
            ));
            total += mass;
        }
    }
    knots.dedup_by(|next, kept| next.0 <= kept.0);
    if knots.len() < 2 || total <= 0.0 {
        return None;
    }
    knots.last_mut()?.1 = total;
    // The mean of the running maximum from the left and the running minimum from the right.
    let (mut monotone, mut lowest, mut highest) = (knots.clone(), total, 0.0f64);
    for knot in monotone.iter_mut().rev() {
        lowest = lowest.min(knot.1).max(0.0);
        knot.1 = lowest;
    }
    for (knot, original) in monotone.iter_mut().zip(knots) {
        highest = highest.max(original.1).min(total);
        knot.1 = 0.5 * (knot.1 + highest);
    }
    Some(monotone)
}

/// The start and the parameters of a Pareto tail that replaces the end of `body`, where truncation
/// and rounding error start to matter. It keeps the mass and the density at its start.
fn fit_tail(
    body: &PiecewiseDensity,
    summands: &[TruncatedSummand],
    side: Side,
    end: f64,
    accuracy: Accuracy,
) -> (f64, ParetoTail) {
    let median = body.compute_quantile(0.5 * body.get_mass(), Side::Lower);
    let measure = |x: f64, index: usize| -> f64 {
        summands
            .iter()
            .map(|summand| summand.measure_truncation(x - median, side)[index])
            .sum()
    };
    let truncated = measure(median, 0).min(body.get_mass());
    let start = body.compute_quantile(
        (10.0 * accuracy.mass_floor.max(truncated)).min(0.25 * body.get_mass()),
        side,
    );
    let mass = body.evaluate_tail(start, side) + truncated;
    // A sum has the shape of its heaviest summand.
    let tails = summands
        .iter()
        .filter_map(|summand| summand.source.continuous.as_ref()?.get_tail(side));
    let shape = tails.fold(0.0, |shape, tail| tail.shape.max(shape));
    let scale = (mass / body.evaluate_pdf(start)).min(2.0 * (1.0 + shape) * (start - median).abs());
    if end.is_finite() {
        let width = (end - start).abs();
        return (
            start,
            ParetoTail::from_finite_end(mass, width, width / scale),
        );
    }
    // If that shape sets in so far out that it would bias the mean, the mean determines the shape.
    let mut tail = ParetoTail { mass, scale, shape };
    let stop_loss = body.compute_stop_loss(start, side) + measure(start, 1);
    if (mass * tail.compute_mean_excess() - stop_loss).abs()
        > accuracy.tolerance.min(1e-4) * body.compute_stop_loss(median, side)
    {
        tail.shape = (1.0 - mass * scale / stop_loss).max(0.0);
    }
    (start, tail)
}

pub fn mix_parts(mut parts: Vec<PiecewiseDensity>, accuracy: Accuracy) -> Option<PiecewiseDensity> {
    parts.retain(|part| part.get_mass() > 0.0);
    if parts.len() < 2 {
        return parts.pop();
    }
    let components: Vec<_> = parts.iter().map(|part| (1.0, part)).collect();
    Some(PiecewiseDensity::mix_components(
        &components,
        20.0 * accuracy.mass_floor,
    ))
}
