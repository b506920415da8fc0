//! Penalties that vary along the knots, estimated by marginal likelihood.

use multiversion::multiversion;

use super::design::Design;
use super::score::{OCCAM_WEIGHT, Step, TOLERANCE, find_best_lane, score_solution};
use super::solver::{Penalty, Solution, Solver};
use crate::numerics::simd::{LANES, Lanes, exp, lanes, ln};

/// With fewer degrees of freedom, the data cannot show how λ varies.
const MIN_LOCAL_FREEDOM: f64 = 3.0;
const LOCAL_STEP_COUNT: usize = 3;
/// The distance over which a local log λ is correlated, in degrees of freedom.
const LOCAL_WINDOW: f64 = 1.2;
/// The prior variance of a local log λ.
const LOCAL_VARIANCE: f64 = 50.0;
/// The score that each degree of freedom pays for its own λ.
const LOCAL_COST: f64 = 0.1;
/// The update converges slowly, so it is over-relaxed.
const RELAXATION: f64 = 2.0;

/// The successive fits with local penalties, from the `best` ones with a global penalty.
pub fn adapt_penalties(design: &Design, log_prior: Lanes, best: Step) -> Vec<Step> {
    if best.freedom[find_best_lane(best.scores)] < MIN_LOCAL_FREEDOM {
        return Vec::new();
    }
    let (baseline, global) = (
        design.compute_baseline(best.scores),
        Penalty::from_weights(best.fit.penalties),
    );
    let log_prior = lanes(|l| {
        if best.scores[l].is_finite() {
            log_prior[l]
        } else {
            f64::NEG_INFINITY
        }
    });
    let mut solver = Solver::new(&design.counts, best.fit.coefficients);
    let mut log_ratios = vec![[0.0; LANES]; design.count_intervals()];
    let mut solution = solver.maximize(&global, TOLERANCE, baseline);
    let advance = |_| {
        let (weights, cost) = update_log_ratios(&mut log_ratios, &solution, &global.weights);
        let penalty = design.build_penalty(weights);
        solution = solver.maximize(&penalty, TOLERANCE, baseline);
        score_solution(
            design,
            lanes(|l| log_prior[l] - cost[l]),
            penalty,
            &solution,
        )
    };
    (0..LOCAL_STEP_COUNT).map(advance).collect()
}

/// A Fellner-Schall update of log(λ / `global`): the marginal likelihood is stationary where the
/// local roughness equals the local degrees of freedom. Returns the penalty and minus its log prior.
#[multiversion(targets = "simd")]
fn update_log_ratios(
    log_ratios: &mut [Lanes],
    solution: &Solution,
    global: &[Lanes],
) -> (Vec<Lanes>, Lanes) {
    let mut decays = solution.freedom.clone();
    for value in decays.as_flattened_mut() {
        *value = exp(-*value / LOCAL_WINDOW);
    }
    let freedom = smooth_exponentially(&solution.freedom, &decays);
    let roughness = smooth_exponentially(&solution.roughness, &decays);
    let (mut weights, mut cost) = (decays, [0.0; LANES]);
    for (k, ratio) in log_ratios.iter_mut().enumerate() {
        *ratio = lanes(|l| {
            let shrinkage = 2.0 * ratio[l] / LOCAL_VARIANCE;
            let quotient = (freedom[k][l] + (-shrinkage).max(0.0) + 1e-3)
                / (roughness[k][l] + shrinkage.max(0.0) + 1e-3);
            ratio[l] + RELAXATION * ln(quotient).clamp(-2.0, 2.0)
        });
        weights[k] = lanes(|l| global[k][l] * exp(ratio[l]));
        let log_density = lanes(|l| ratio[l] * ratio[l] / (4.0 * LOCAL_VARIANCE * LOCAL_WINDOW));
        cost = lanes(|l| {
            cost[l] + solution.freedom[k][l] * (LOCAL_COST + OCCAM_WEIGHT * log_density[l])
        });
    }
    (weights, cost)
}

/// For each index, the sum of `values` times the product of the `decays` on the way to them.
#[inline(always)]
fn smooth_exponentially(values: &[Lanes], decays: &[Lanes]) -> Vec<Lanes> {
    let mut sums = values.to_vec();
    let (mut forward, mut backward) = ([0.0; LANES], [0.0; LANES]);
    for (k, mirror) in (0..values.len()).zip((0..values.len()).rev()) {
        sums[k] = lanes(|l| sums[k][l] + decays[k][l] * forward[l]);
        forward = lanes(|l| decays[k][l] * forward[l] + values[k][l]);
        sums[mirror] = lanes(|l| sums[mirror][l] + decays[mirror][l] * backward[l]);
        backward = lanes(|l| decays[mirror][l] * backward[l] + values[mirror][l]);
    }
    sums
}
