//! Fits every candidate along a path of decreasing penalties, on as many knots as the best one needs.

use super::candidate::Candidate;
use super::design::Design;
use super::local::adapt_penalties;
use super::points::Points;
use super::score::{Fit, Step, TOLERANCE, find_best_lane, score_solution, select_best};
use super::solver::Solver;
use crate::numerics::simd::{LANES, Lanes, lanes};

/// The first number of intervals between knots at n = 200. It grows as the tenth root of n.
const BASE_INTERVAL_COUNT: f64 = 32.0;
const MAX_INTERVAL_COUNT: usize = 1024;
/// A fit needs more knots if it has more degrees of freedom for each interval, or pays more for its
/// quadrature, relative to the square root of n.
const MAX_RELATIVE_FREEDOM: f64 = 0.45;
const MAX_QUADRATURE_COST: f64 = 0.01;

/// The first λ, in units of the fifth power of the standard deviation, gives a nearly quadratic fit.
const MAX_RELATIVE_PENALTY: f64 = 100.0;
const MAX_TAIL_PENALTY_RATIO: f64 = 30.0;
/// A larger λ for each observation in an interval would lose the likelihood to rounding error.
const MAX_CONDITION: f64 = 1e9;
/// `adjust` stops here, where the fit follows the counts between knots.
const MIN_PENALTY: f64 = 0.01;
const LOG_PENALTY_STEP: f64 = 3.0;
/// The score can have two maxima, so the first path has at least this many steps.
const MIN_STEP_COUNT: usize = 5;
const MAX_STEP_COUNT: usize = 20;
/// The path ends when every score is falling, and this far below the best.
const SCORE_MARGIN: f64 = 6.0;

/// The scored fits, all on the same number of knots.
pub fn search_fits(candidates: &[Candidate], points: &Points) -> Vec<Step> {
    let mut log_prior = lanes(|l| {
        candidates
            .get(l)
            .map_or(f64::NEG_INFINITY, |candidate| candidate.log_prior)
    });
    let build_design =
        |interval_count| Design::new(candidates, &points.values, &points.weights, interval_count);
    // With more freedom, a fit could have a spike at each value.
    let max_freedom = 0.25 * points.size.min(points.values.len() as f64);
    let interval_count = BASE_INTERVAL_COUNT * (points.size.max(50.0) / 200.0).powf(0.1);
    let mut design = build_design(interval_count as usize);
    let mut steps = follow_path(
        &design,
        log_prior,
        &build_start(&design),
        MIN_STEP_COUNT,
        max_freedom,
    );
    loop {
        let best = select_best(&steps);
        let (lane, interval_count) = (find_best_lane(best.scores), design.count_intervals());
        let is_resolved = best.freedom[lane] <= MAX_RELATIVE_FREEDOM * interval_count as f64
            && best.quadrature_cost[lane] <= MAX_QUADRATURE_COST * points.size.sqrt();
        if is_resolved || 2 * interval_count > MAX_INTERVAL_COUNT.min(points.values.len() / 2) {
            steps.extend(adapt_penalties(&design, log_prior, best));
            return steps;
        }
        log_prior = lanes(|l| {
            if best.scores[l].is_finite() {
                log_prior[l]
            } else {
                f64::NEG_INFINITY
            }
        });
        design = build_design(2 * interval_count);
        steps = follow_path(&design, log_prior, &best.fit.refine_knots(), 1, max_freedom);
    }
}

/// A normal density. Its penalty is proportional to 1 + 2 u⁴ at u standard deviations from the mean,
/// since tails have less structure than the bulk.
fn build_start(design: &Design) -> Fit {
    let level = design
        .sd
        .map(|sd| (MAX_RELATIVE_PENALTY * sd.powi(5)).min(compute_max_penalty(design)));
    let evaluate = |k: usize, l: usize| {
        let u = (k as f64 + 0.5 - design.mean[l]) / design.sd[l];
        level[l] * (1.0 + 2.0 * u.powi(4)).min(MAX_TAIL_PENALTY_RATIO)
    };
    let penalties = (0..design.count_intervals())
        .map(|k| lanes(|l| evaluate(k, l)))
        .collect();
    Fit {
        coefficients: design.build_normal_start(),
        penalties,
    }
}

fn compute_max_penalty(design: &Design) -> f64 {
    MAX_CONDITION * design.size / design.count_intervals() as f64
}

/// A lane ends where it fails to converge, or passes `max_freedom`.
fn follow_path(
    design: &Design,
    log_prior: Lanes,
    start: &Fit,
    min_step_count: usize,
    max_freedom: f64,
) -> Vec<Step> {
    let max_freedom = max_freedom.min(0.7 * design.count_intervals() as f64);
    let mut solver = Solver::new(&design.counts, start.coefficients.clone());
    let mut steps: Vec<Step> = Vec::new();
    let (mut previous, mut best) = (log_prior, f64::NEG_INFINITY);
    for index in 0..MAX_STEP_COUNT {
        let penalty =
            design.build_penalty(start.scale_penalties((-LOG_PENALTY_STEP * index as f64).exp()));
        let solution = solver.maximize(&penalty, TOLERANCE, design.compute_baseline(previous));
        let step = score_solution(design, log_prior, penalty, &solution);
        let is_valid =
            |l: usize| previous[l].is_finite() && (index == 0 || step.freedom[l] <= max_freedom);
        let scores = lanes(|l| {
            if is_valid(l) {
                step.scores[l]
            } else {
                f64::NEG_INFINITY
            }
        });
        steps.push(Step { scores, ..step });
        best = best.max(scores[find_best_lane(scores)]);
        let is_exhausted = |l: usize| {
            scores[l] == f64::NEG_INFINITY || scores[l] < previous[l].min(best - SCORE_MARGIN)
        };
        if steps.len() >= min_step_count && (0..LANES).all(is_exhausted) {
            break;
        }
        previous = scores;
    }
    steps
}

/// `fit` with `factor` times its equivalent bandwidth, so with `factor`⁶ times its penalty.
/// A lane stays at the last penalty for which it converges.
pub fn scale_bandwidth(
    candidates: &[Candidate],
    points: &Points,
    mut fit: Fit,
    factor: f64,
) -> Step {
    let required_count = fit.penalties.len() as f64 / (1.5 * factor);
    while (fit.penalties.len() as f64) < required_count
        && 2 * fit.penalties.len() <= MAX_INTERVAL_COUNT
    {
        fit = fit.refine_knots();
    }
    let design = Design::new(
        candidates,
        &points.values,
        &points.weights,
        fit.penalties.len(),
    );
    let mut solver = Solver::new(&design.counts, fit.coefficients.clone());
    let count = ((6.0 * factor.ln().abs() / LOG_PENALTY_STEP) as usize + 1).min(MAX_STEP_COUNT);
    let advance = |index: usize| {
        let mut weights = fit.scale_penalties(factor.powf(6.0 * index as f64 / count as f64));
        for weight in weights.as_flattened_mut() {
            *weight = weight.clamp(MIN_PENALTY, compute_max_penalty(&design));
        }
        let penalty = design.build_penalty(weights);
        let solution = solver.maximize(&penalty, 0.1 * TOLERANCE, design.log_jacobian);
        let scores = solution.objective.map(|objective| {
            if objective.is_finite() {
                index as f64
            } else {
                f64::NEG_INFINITY
            }
        });
        Step {
            scores,
            ..score_solution(&design, [0.0; LANES], penalty, &solution)
        }
    };
    select_best(&(0..=count).map(advance).collect::<Vec<_>>())
}
