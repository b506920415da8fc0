//! The score that compares fits across candidates and penalties.

use multiversion::multiversion;

use super::design::Design;
use super::solver::{Penalty, Solution};
use super::spline::halve_intervals;
use crate::numerics::simd::{LANES, Lanes, exp, lanes, ln};

/// The score lies between the marginal likelihood and an information criterion.
pub const OCCAM_WEIGHT: f64 = 0.4;
const FREEDOM_COST: f64 = 0.8;
/// Bounds the error of the quadrature, which a spike between two nodes would otherwise exploit.
const QUADRATURE_COST: f64 = 1e-4;
/// The gain in log-likelihood below which Newton's method stops.
pub const TOLERANCE: f64 = 0.5;

/// A spline and its penalty in each lane.
#[derive(Clone, Debug)]
pub struct Fit {
    pub coefficients: Vec<Lanes>,
    pub penalties: Vec<Lanes>,
}

impl Fit {
    /// The same fit on twice as many intervals.
    pub fn refine_knots(&self) -> Self {
        // For the same ∫ λ θ'''², the weight grows as the fifth power of the number of intervals.
        let penalties = self
            .scale_penalties(32.0)
            .into_iter()
            .flat_map(|row| [row; 2])
            .collect();
        Self {
            coefficients: halve_intervals(&self.coefficients),
            penalties,
        }
    }

    pub fn scale_penalties(&self, factor: f64) -> Vec<Lanes> {
        self.penalties
            .iter()
            .map(|row| row.map(|weight| weight * factor))
            .collect()
    }
}

/// A scored fit of each candidate.
#[derive(Clone, Debug)]
pub struct Step {
    pub fit: Fit,
    pub scores: Lanes,
    /// The effective degrees of freedom, less the 3 of a quadratic.
    pub freedom: Lanes,
    pub quadrature_cost: Lanes,
}

/// In each lane, the step with the highest score.
pub fn select_best(steps: &[Step]) -> Step {
    let find = |l: usize| {
        steps.iter().fold(&steps[0], |best, step| {
            if step.scores[l] > best.scores[l] {
                step
            } else {
                best
            }
        })
    };
    let best: [&Step; LANES] = std::array::from_fn(find);
    let gather = |field: fn(&Fit) -> &[Lanes]| {
        let rows = best.map(|step| field(&step.fit));
        (0..rows[0].len())
            .map(|k| lanes(|l| rows[l][k][l]))
            .collect()
    };
    Step {
        fit: Fit {
            coefficients: gather(|fit| &fit.coefficients),
            penalties: gather(|fit| &fit.penalties),
        },
        scores: lanes(|l| best[l].scores[l]),
        freedom: lanes(|l| best[l].freedom[l]),
        quadrature_cost: lanes(|l| best[l].quadrature_cost[l]),
    }
}

pub fn find_best_lane(scores: Lanes) -> usize {
    (1..LANES).fold(0, |best, lane| {
        if scores[lane] > scores[best] {
            lane
        } else {
            best
        }
    })
}

#[multiversion(targets = "simd")]
pub fn score_solution(
    design: &Design,
    log_prior: Lanes,
    penalty: Penalty,
    solution: &Solution,
) -> Step {
    let (mut roughness, mut freedom, mut log_penalty, mut error) =
        ([0.0; LANES], [0.0; LANES], [0.0; LANES], [0.0; LANES]);
    for (index, weight) in penalty.weights.iter().enumerate() {
        roughness = lanes(|l| roughness[l] + 0.5 * solution.roughness[index][l]);
        freedom = lanes(|l| freedom[l] + solution.freedom[index][l]);
        log_penalty = lanes(|l| log_penalty[l] + ln(weight[l]));
    }
    for ([a, b, c], count) in solution
        .coefficients
        .array_windows()
        .zip(&design.counts[1..])
    {
        error = lanes(|l| error[l] + count[l] * (a[l] - 2.0 * b[l] + c[l]).abs().powi(3));
    }
    let quadrature_cost = lanes(|l| QUADRATURE_COST * error[l]);
    let tail_count = count_tails(design, &solution.coefficients);
    let scores = lanes(|l| {
        let likelihood =
            solution.objective[l] + roughness[l] + design.log_jacobian[l] - tail_count[l];
        let log_occam_factor = 0.5 * (log_penalty[l] - solution.log_determinant[l])
            + 3.0 * ln(design.sd[l])
            - roughness[l];
        let cost = FREEDOM_COST * freedom[l] + quadrature_cost[l];
        // `max` replaces the NaN of a failed lane.
        (log_prior[l] + likelihood + OCCAM_WEIGHT * log_occam_factor - cost).max(f64::NEG_INFINITY)
    });
    Step {
        fit: Fit {
            coefficients: solution.coefficients.clone(),
            penalties: penalty.weights,
        },
        scores,
        freedom,
        quadrature_cost,
    }
}

/// The expected number of observations past the open edges. Without this cost, a fit that does not
/// decay would gain a limit for free.
#[inline(always)]
fn count_tails(design: &Design, c: &[Lanes]) -> Lanes {
    let last = c.len() - 1;
    let count = |l: usize, extension: f64, [outer, edge, inner]: [usize; 3]| {
        let decay = (0.5 * (c[inner][l] - c[outer][l])).max(0.02 / extension);
        exp(c[edge][l]) / decay
    };
    let [lower, upper] = design.extensions;
    lanes(|l| count(l, lower[l], [0, 1, 2]) + count(l, upper[l], [last, last - 1, last - 2]))
}
