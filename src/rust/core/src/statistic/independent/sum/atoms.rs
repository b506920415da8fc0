//! The exact distribution of sums in which every draw is from a point mass.

use super::bounds::{Profile, bound_sum};
use super::grid::{Grid, bin_points};
use super::spectrum::{evaluate_pgf, invert_spectrum, transform_complement};
use crate::numerics::fft::Complex;
use crate::numerics::sort::sort_by_value;
use crate::numerics::{Point, parallel};
use crate::statistic::independent::Count;

/// Infinite series stop at terms of this probability.
const NEGLIGIBLE_MASS: f64 = 1e-18;
/// Enumeration has no rounding error in its tails, so it precedes the FFT up to this many pairs.
const PREFERRED_PAIR_COUNT: f64 = 3e4;
/// The polynomial of an incomplete list is evaluated at every frequency, so its degree is limited.
const MAX_EXACT_ORDER: usize = 32;
/// The largest number of steps between values that are recognised as a lattice.
const MAX_LATTICE_STEPS: f64 = 4e6;

/// Increasing point masses, whose total may be below 1, and their count.
type Term<'a> = (&'a [Point], Count);

pub struct AtomicSum {
    pub points: Vec<Point>,
    /// `None` if `points` are complete. Otherwise they are the sums of k draws for each k that has
    /// its probability here, and the other sums are too many to list.
    pub exact_orders: Option<Vec<f64>>,
}

/// The work is limited to a few times 1 / `tolerance` pairs or cells.
pub fn sum_atoms(terms: &[Term], tolerance: f64) -> AtomicSum {
    let compute_log_mass = |(atoms, count): &Term| {
        let deficit = compute_deficit(atoms);
        count.evaluate_log_pgf(1.0 - deficit, deficit)
    };
    let log_mass: f64 = terms.iter().map(compute_log_mass).sum();
    if log_mass < NEGLIGIBLE_MASS.ln() {
        let zero_mass = terms.iter().map(|term| term.1.evaluate_pmf(0)).product();
        return AtomicSum {
            points: vec![(0.0, zero_mass)],
            exact_orders: None,
        };
    }
    let Some((span, offsets)) = find_lattice(terms) else {
        return enumerate_sums(terms, false, 4.0 / tolerance, tolerance);
    };
    let to_indices = |((atoms, _), offset): (&Term, &f64)| -> Vec<Point> {
        atoms
            .iter()
            .map(|&(value, mass)| (span.find_index(value - offset), mass))
            .collect()
    };
    let indices: Vec<Vec<Point>> = terms.iter().zip(&offsets).map(to_indices).collect();
    let indexed: Vec<Term> = indices
        .iter()
        .zip(terms)
        .map(|(atoms, term)| (&atoms[..], term.1))
        .collect();
    let mut sum = enumerate_sums(
        &indexed,
        true,
        PREFERRED_PAIR_COUNT.min(4.0 / tolerance),
        f64::INFINITY,
    );
    if sum.exact_orders.is_some() {
        sum = transform_lattice(&indexed, log_mass.exp(), 2.0 / tolerance)
            .unwrap_or_else(|| enumerate_sums(&indexed, true, 4.0 / tolerance, tolerance));
    }
    let offset: f64 = terms
        .iter()
        .zip(offsets)
        .map(|(term, offset)| offset * term.1.compute_mean())
        .sum();
    sum.points
        .iter_mut()
        .for_each(|atom| atom.0 = offset + span.compute_multiple(atom.0));
    sum
}

/// One minus the mass. Rounding error counts as zero, since a large count would magnify it.
fn compute_deficit(atoms: &[Point]) -> f64 {
    let deficit = 1.0 - atoms.iter().map(|atom| atom.1).sum::<f64>();
    if deficit > f64::EPSILON * atoms.len() as f64 {
        deficit
    } else {
        0.0
    }
}

/// A fraction, so that multiples of a decimal step are correctly rounded.
#[derive(Clone, Copy)]
struct Span {
    numerator: f64,
    denominator: f64,
}

impl Span {
    fn find_index(self, value: f64) -> f64 {
        (value / self.numerator * self.denominator).round()
    }

    fn compute_multiple(self, index: f64) -> f64 {
        index * self.numerator / self.denominator
    }
}

/// A step of which each value is a multiple, after the offset of its term if its count is fixed.
fn find_lattice(terms: &[Term]) -> Option<(Span, Vec<f64>)> {
    let get_origin = |(atoms, count): &Term| {
        atoms
            .first()
            .filter(|_| count.is_fixed())
            .map_or(0.0, |atom| atom.0)
    };
    let distances = terms.iter().flat_map(|term| {
        term.0
            .iter()
            .map(move |atom| (atom.0 - get_origin(term)).abs())
    });
    let range = distances.clone().fold(0.0, f64::max);

    let magnitude = terms
        .iter()
        .flat_map(|term| term.0)
        .fold(0.0, |largest, atom| atom.0.abs().max(largest));
    let step = if range > 0.0 {
        range / (range / find_common_divisor(distances.clone(), range / MAX_LATTICE_STEPS)?).round()
    } else {
        magnitude
    };
    let compute_residual = |span: Span, value: f64| {
        let residual = value - span.compute_multiple(span.find_index(value));
        if residual.abs() <= 8.0 * f64::EPSILON * magnitude {
            0.0
        } else {
            residual
        }
    };
    let decimals = (0..10)
        .map(|digits| 10f64.powi(digits))
        .map(|denominator| Span {
            numerator: (step * denominator).round(),
            denominator,
        });
    let mut spans = decimals.chain([Span {
        numerator: step,
        denominator: 1.0,
    }]);
    let span = spans.find(|&span| {
        span.numerator > 0.0
            && distances
                .clone()
                .all(|distance| compute_residual(span, distance) == 0.0)
    })?;
    Some((
        span,
        terms
            .iter()
            .map(|term| compute_residual(span, get_origin(term)))
            .collect(),
    ))
}

/// Euclid's algorithm for non-negative `values`, if their divisor is at least `min_divisor`.
fn find_common_divisor(values: impl Iterator<Item = f64>, min_divisor: f64) -> Option<f64> {
    let (mut divisor, mut largest) = (0.0f64, 0.0f64);
    for value in values {
        let mut multiple = value;
        while divisor > 0.25 * min_divisor {
            (multiple, divisor) = (
                divisor,
                (multiple - divisor * (multiple / divisor).round()).abs(),
            );
        }
        largest = largest.max(value);
        // The largest value so far determines the divisor with the least rounding error.
        divisor = if largest > 0.0 {
            largest / (largest / multiple).round()
        } else {
            0.0
        };
        if largest > 0.0 && divisor < min_divisor {
            return None;
        }
    }
    (divisor > 0.0).then_some(divisor)
}

/// The sum of integer-valued `terms`, whose mass is `total`, by an FFT of at most `max_size` cells.
fn transform_lattice(terms: &[Term], total: f64, max_size: f64) -> Option<AtomicSum> {
    let profiles: Vec<_> = terms
        .iter()
        .map(|(atoms, count)| (Profile::from_points(atoms), *count))
        .collect();
    let mut cells = bound_sum(&profiles, NEGLIGIBLE_MASS);
    (cells.low, cells.high) = (cells.low.floor(), cells.high.ceil());
    if !(0.0..max_size).contains(&(cells.high - cells.low)) {
        return None;
    }
    let grid = Grid {
        intervals: vec![cells],
        ..Grid::from_size(1.0, (cells.high - cells.low) as usize + 1)
    };
    let mut spectrum = vec![Complex::ONE; grid.size / 2 + 1];
    for (atoms, count) in terms {
        parallel::checkpoint(None);

        let complements = transform_complement(&bin_points(atoms, &grid), compute_deficit(atoms));
        spectrum
            .iter_mut()
            .zip(complements)
            .for_each(|(value, u)| *value *= evaluate_pgf(*count, u, Complex::ZERO).value);
    }
    let lattice = grid.unfold_masses(&invert_spectrum(spectrum)).pop()?;
    let noise = lattice
        .masses
        .iter()
        .fold(NEGLIGIBLE_MASS, |noise, mass| noise.max(-2.0 * mass));
    let cells = lattice
        .masses
        .iter()
        .enumerate()
        .filter(|cell| *cell.1 > noise);
    let factor = total / cells.clone().map(|cell| cell.1).sum::<f64>();
    Some(AtomicSum {
        points: cells
            .map(|(index, mass)| (lattice.get_position(index as f64), factor * mass))
            .collect(),
        exact_orders: None,
    })
}

/// Lists all sums if that takes at most `max_pairs` additions, and otherwise the sums of few draws
/// that may hold a point mass above `tolerance`.
fn enumerate_sums(terms: &[Term], is_integer: bool, max_pairs: f64, tolerance: f64) -> AtomicSum {
    let mut points = vec![(0.0, 1.0)];
    for &(atoms, count) in terms {
        let (probabilities, is_complete) =
            select_orders(atoms, count, is_integer, max_pairs, tolerance);
        if !is_complete && terms.len() == 1 {
            return AtomicSum {
                points: mix_powers(atoms, &probabilities),
                exact_orders: Some(probabilities),
            };
        }
        let sums = is_complete.then(|| mix_powers(atoms, &probabilities));
        match sums
            .filter(|sums| points.len() == 1 || (points.len() * sums.len()) as f64 <= max_pairs)
        {
            Some(sums) => points = convolve_points(&points, &sums),
            None => {
                return AtomicSum {
                    points: Vec::new(),
                    exact_orders: Some(Vec::new()),
                };
            }
        }
    }
    AtomicSum {
        points,
        exact_orders: None,
    }
}

/// The probabilities of the counts to enumerate, and whether the other counts are negligible.
fn select_orders(
    atoms: &[Point],
    count: Count,
    is_integer: bool,
    max_pairs: f64,
    tolerance: f64,
) -> (Vec<f64>, bool) {
    let (Profile { mass, range, .. }, atom_count) =
        (Profile::from_points(atoms), atoms.len() as f64);
    let heaviest = atoms
        .iter()
        .fold(0.0, |heaviest, atom| atom.1.max(heaviest))
        / mass;
    let (mut probabilities, mut significant_count) = (vec![count.evaluate_pmf(0)], 1);
    let (mut pair_count, mut sum_count, mut largest_atom, mut previous) =
        (0.0, 1.0, 1.0, probabilities[0]);
    for order in 1.. {
        let (probability, k) = (count.evaluate_pmf(order), order as f64);
        let weight = probability * mass.powf(k);
        if atoms.is_empty()
            || count.get_maximum().is_some_and(|size| order > size)
            || weight < previous.min(NEGLIGIBLE_MASS) && !count.is_fixed()
        {
            return (probabilities, true);
        }
        // One draw needs no additions; the constant is the overhead of an order.
        pair_count += if order > 1 {
            sum_count * atom_count + 20.0
        } else {
            0.0
        };
        if pair_count > max_pairs {
            break;
        }
        sum_count *= (atom_count + k - 1.0) / k;
        if is_integer {
            sum_count = sum_count.min(k * (range.high - range.low) + 1.0);
        }
        (largest_atom, previous) = (heaviest.min(largest_atom * k * heaviest), weight);
        probabilities.push(probability);
        // An incomplete list gets an eighth of the work, because the result is inexact anyway.
        if weight * largest_atom > 0.25 * tolerance
            && 8.0 * pair_count <= max_pairs
            && order <= MAX_EXACT_ORDER
        {
            significant_count = order + 1;
        }
    }
    probabilities.truncate(significant_count);
    (probabilities, false)
}

/// The sum over k of `probabilities[k]` times the k-fold convolution of `atoms`.
fn mix_powers(atoms: &[Point], probabilities: &[f64]) -> Vec<Point> {
    let (mut power, mut points) = (vec![(0.0, 1.0)], Vec::new());
    for (order, &probability) in probabilities.iter().enumerate() {
        if order > 0 {
            power = convolve_points(&power, atoms);
        }
        points.extend(
            power
                .iter()
                .map(|&(value, mass)| (value, mass * probability))
                .filter(|atom| atom.1 > 0.0),
        );
    }
    merge_points(points, 0.0)
}

fn convolve_points(first: &[Point], second: &[Point]) -> Vec<Point> {
    parallel::checkpoint(None);
    let pairs = first
        .iter()
        .flat_map(|a| second.iter().map(move |b| (a.0 + b.0, a.1 * b.1)));
    // Sums of opposite signs have the rounding error of their operands.
    let [a, b] = [first, second].map(|points| Profile::from_points(points).range);
    merge_points(
        pairs.collect(),
        a.high.min(-b.low).max(b.high.min(-a.low)).max(0.0),
    )
}

/// Sorts `points`, and merges those whose values differ by rounding error at their magnitude
/// or at `min_magnitude`.
fn merge_points(mut points: Vec<Point>, min_magnitude: f64) -> Vec<Point> {
    sort_by_value(&mut points, |point| point.0);
    points.dedup_by(|next, kept| {
        let is_tied = next.0 - kept.0 <= 8.0 * f64::EPSILON * next.0.abs().max(min_magnitude);
        kept.1 += if is_tied { next.1 } else { 0.0 };
        is_tied
    });
    points
}
