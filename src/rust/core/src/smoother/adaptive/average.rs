//! The weight of each fit in the model average.

use super::candidate::Candidate;
use super::score::Step;
use crate::density::Side;
use crate::numerics::simd::{LANES, Lanes};

/// The score that a pole must gain.
const POLE_COST: f64 = 6.0;
/// Weights are proportional to exp(this times the score).
const INVERSE_TEMPERATURE: f64 = 0.6;
/// A candidate with less than this fraction of the largest weight is dropped.
const MIN_RELATIVE_WEIGHT: f64 = 0.01;
/// A density jumps at a limit if it rises by less than exp(this) over the nearest sixth of the knots.
const MAX_JUMP_LOG_RISE: f64 = 0.35;

/// An average of fits that differ in this would have a step or a spike.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct End {
    limit: f64,
    pub has_pole: bool,
}

/// The most probable ends, and for each step and candidate a weight, which is zero for other ends.
/// The weights sum to 1. `None` if no fit converged.
pub fn weigh_fits(candidates: &[Candidate], steps: &[Step]) -> Option<([End; 2], Vec<Lanes>)> {
    let (ends, mut weights) = select_ends(candidates, steps)?;
    for side in Side::BOTH {
        // Where most fits jump at a limit, one that falls to zero there would add a notch.
        let jumps = |step: &Step, lane: usize| has_jump(&candidates[lane], step, lane, side);
        let fits = steps
            .iter()
            .zip(&weights)
            .flat_map(|(step, weights)| weights.iter().enumerate().map(move |fit| (step, fit)));
        let balance: f64 = fits
            .filter(|fit| *fit.1.1 > 0.0)
            .map(|(step, (lane, &weight))| if jumps(step, lane) { weight } else { -weight })
            .sum();
        let is_notch = |lane: usize| {
            balance > 0.0
                && candidates
                    .get(lane)
                    .is_some_and(|candidate| candidate.is_singular(side))
        };
        scale_lanes(
            &mut weights,
            std::array::from_fn(|lane| f64::from(!is_notch(lane))),
        );
    }
    let totals = sum_by_lane(&weights);
    let threshold = MIN_RELATIVE_WEIGHT * totals.into_iter().fold(0.0, f64::max);
    let kept = totals.map(|total| (total - threshold).max(0.0));
    let kept_sum: f64 = kept.iter().sum();
    scale_lanes(
        &mut weights,
        std::array::from_fn(|lane| kept[lane] / (totals[lane].max(threshold) * kept_sum)),
    );
    Some((ends, weights))
}

pub fn sum_by_lane(weights: &[Lanes]) -> Lanes {
    std::array::from_fn(|lane| weights.iter().map(|weight| weight[lane]).sum())
}

fn scale_lanes(weights: &mut [Lanes], factors: Lanes) {
    for (index, weight) in weights.as_flattened_mut().iter_mut().enumerate() {
        *weight *= factors[index % LANES];
    }
}

/// The ends whose fits have the largest total weight, with those weights.
fn select_ends(candidates: &[Candidate], steps: &[Step]) -> Option<([End; 2], Vec<Lanes>)> {
    let mut fits = Vec::with_capacity(steps.len() * candidates.len());
    for (index, step) in steps.iter().enumerate() {
        for (lane, candidate) in candidates
            .iter()
            .enumerate()
            .filter(|&(lane, _)| step.scores[lane].is_finite())
        {
            let ends = Side::BOTH.map(|side| End {
                limit: candidate.edges[side as usize].limit,
                has_pole: has_pole(candidate, step, lane, side),
            });
            let pole_count = ends.iter().filter(|end| end.has_pole).count();
            fits.push((
                step.scores[lane] - POLE_COST * pole_count as f64,
                index,
                lane,
                ends,
            ));
        }
    }
    let best = fits.iter().map(|fit| fit.0).reduce(f64::max)?;
    let mut classes: Vec<([End; 2], Vec<Lanes>)> = Vec::new();
    for (score, index, lane, ends) in fits.into_iter().filter(|fit| fit.0 > best - 15.0) {
        let class = classes
            .iter()
            .position(|class| class.0 == ends)
            .unwrap_or_else(|| {
                classes.push((ends, vec![[0.0; LANES]; steps.len()]));
                classes.len() - 1
            });
        classes[class].1[index][lane] = (INVERSE_TEMPERATURE * (score - best)).exp();
    }
    let sum = |weights: &[Lanes]| weights.as_flattened().iter().sum::<f64>();
    classes
        .into_iter()
        .max_by(|a, b| sum(&a.1).total_cmp(&sum(&b.1)))
}

/// The coefficient centred `depth` - 1 knots inside the edge on `side`.
fn get_inward(step: &Step, lane: usize, side: Side, depth: usize) -> f64 {
    step.fit.coefficients[[depth, step.fit.coefficients.len() - 1 - depth][side as usize]][lane]
}

/// At a singularity the density is proportional to distance^(slope - 1), for the inward slope of θ in z.
fn has_pole(candidate: &Candidate, step: &Step, lane: usize, side: Side) -> bool {
    let spacing = candidate.compute_width() / step.fit.penalties.len() as f64;
    candidate.is_singular(side)
        && get_inward(step, lane, side, 2) - get_inward(step, lane, side, 0) < 2.0 * spacing
}

fn has_jump(candidate: &Candidate, step: &Step, lane: usize, side: Side) -> bool {
    let (edge, depth) = (candidate.edges[side as usize], step.fit.penalties.len() / 6);
    let inner = edge.knot
        - side.sign() * candidate.compute_width() * depth as f64 / step.fit.penalties.len() as f64;
    let evaluate = |depth: usize, x: f64| {
        get_inward(step, lane, side, depth + 1) + candidate.transformation.differentiate(x).ln()
    };
    edge.is_closed
        && evaluate(depth, candidate.transformation.invert(inner)) - evaluate(0, edge.limit)
            < MAX_JUMP_LOG_RISE
}
