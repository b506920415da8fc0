//! The distribution of a sum of independent draws, with a fixed or random count.
//!
//! With generating function P, point masses A and continuous part C, the sum is P(A + C). The terms
//! P(A) and C P'(A) are computed exactly, and the remainder on lattices of decreasing step.
//! Smooth windows C = C0 >= C1 >= ... close in on the points where C is not smooth. The difference
//! P(A + Cl) - P(A + Cl+1) is a positive measure with at least one draw from Cl - Cl+1, so it is as
//! smooth as that part, and one short FFT resolves it with a small relative error.

mod accuracy;
mod atoms;
mod bounds;
mod grid;
mod interpolate;
mod lattice;
mod level;
mod remainder;
mod segment;
mod spectrum;
mod summand;
#[cfg(test)]
mod tests;

use super::Count;
use crate::Result;
use crate::density::{Continuous, Density, PiecewiseDensity};
use crate::numerics::Point;
use accuracy::Accuracy;
pub use accuracy::DEFAULT_TOLERANCE;
use atoms::sum_atoms;
use interpolate::mix_parts;
use remainder::compute_remainder;
use summand::Summand;

/// The term C P'(A) is exact if its shifted copies of C overlap in at most this many panels.
const MAX_SHIFTED_PANELS: usize = 200_000;

#[derive(Clone, Debug)]
pub struct Approximation {
    pub density: Density<'static>,
    /// An estimate of the largest error of the distribution function. Zero if the result is exact.
    pub error: f64,
}

/// The sum of `count` independent draws from `density`. `tolerance` is between 1e-7 and 1e-2.
pub fn compute_sum(density: &Density, count: Count, tolerance: f64) -> Result<Approximation> {
    sum_densities(&[(density, count.validate_parameters()?)], tolerance)
}

/// The sum of one draw from each density.
pub fn convolve(first: &Density, second: &Density, tolerance: f64) -> Result<Approximation> {
    sum_densities(
        &[(first, Count::Fixed(1)), (second, Count::Fixed(1))],
        tolerance,
    )
}

fn sum_densities(terms: &[(&Density, Count)], tolerance: f64) -> Result<Approximation> {
    let mut summands: Vec<Summand> = terms
        .iter()
        .filter_map(|&(density, count)| Summand::new(density, count))
        .collect();
    let mean_count = summands.iter().map(|summand| summand.count.compute_mean());
    let accuracy = Accuracy::new(tolerance, mean_count.sum());
    let discrete: Vec<_> = summands.iter().map(Summand::get_discrete_term).collect();
    let atoms = sum_atoms(&discrete, tolerance);
    let (mut parts, mut error) = (split_first_order_terms(&mut summands, accuracy), 0.0);
    if let Some(remainder) = compute_remainder(&summands, atoms.exact_orders.as_deref(), accuracy)?
    {
        let exact_mass = atoms.points.iter().map(|atom| atom.1).sum::<f64>()
            + parts.iter().map(PiecewiseDensity::get_mass).sum::<f64>();
        let mass = remainder.density.get_mass();
        let missing_mass = 1.0 - exact_mass - mass;
        error = remainder.error + missing_mass.abs();
        // The added constant keeps the rounding error of `exact_mass` out of a small remainder.
        parts.push(
            remainder
                .density
                .scale_mass(1.0 + missing_mass / (mass + 1e-6)),
        );
    }
    let continuous = mix_parts(parts, accuracy).map(Continuous::Piecewise);
    Ok(Approximation {
        density: Density::new(atoms.points, continuous),
        error,
    })
}

/// The terms C P'(A) as shifted copies of C. Marks the summands that have them.
fn split_first_order_terms(summands: &mut [Summand], accuracy: Accuracy) -> Vec<PiecewiseDensity> {
    let mut copies = Vec::new();
    for index in 0..summands.len() {
        if let Some(shifts) = list_first_order_shifts(summands, index, accuracy)
            && let summand = &mut summands[index]
            && let Some(part) = &summand.continuous
        {
            let copy = |&(shift, weight): &Point| part.map_linear(1.0, shift).scale_mass(weight);
            copies.extend(shifts.iter().map(copy));
            summand.first_order_weight = Some(shifts.iter().map(|shift| shift.1).sum());
        }
    }
    copies
}

/// The point masses P'(A) that shift the continuous part of summand `index` in the sums that have
/// no other continuous draw. `None` if there are too many.
fn list_first_order_shifts(
    summands: &[Summand],
    index: usize,
    accuracy: Accuracy,
) -> Option<Vec<Point>> {
    let (continuous, count) = (summands[index].continuous.as_ref()?, summands[index].count);
    let max_copies = (MAX_SHIFTED_PANELS / (continuous.get_panels().len() + 50))
        .isqrt()
        .max(1);
    let mut others: Vec<_> = summands.iter().map(Summand::get_discrete_term).collect();
    others[index].1 = count.remove_draw();
    others.retain(|(_, count)| count.compute_mean() > 0.0);
    if others.iter().any(|(atoms, _)| atoms.len() > max_copies) {
        return None;
    }
    // A coarse tolerance limits the work that is spent on finding that there are too many.
    let mut shifts = sum_atoms(&others, 1e-3);
    shifts
        .points
        .iter_mut()
        .for_each(|atom| atom.1 *= count.compute_mean());
    shifts
        .points
        .retain(|atom| atom.1 > accuracy.get_negligible_mass());
    (shifts.exact_orders.is_none() && shifts.points.len() <= max_copies).then_some(shifts.points)
}
