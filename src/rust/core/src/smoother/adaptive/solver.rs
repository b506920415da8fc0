//! Newton's method for a penalised Poisson log-intensity θ, one problem in each vector lane:
//!
//! maximise  Σ counts[k] c[k] - ∫ exp θ - Σ λ[k] (Δ³c[k] - offset[k])² / 2,  where θ = Σ c[k] B[k].

use multiversion::multiversion;

use super::spline::evaluate_basis;
use crate::numerics::banded::{self, BandRow, ZERO_ROW};
use crate::numerics::parallel;
use crate::numerics::simd::{LANES, Lanes, exp, fma, lanes};

const MAX_ITERATIONS: usize = 40;
const THIRD_DIFFERENCE: [f64; 4] = [-1.0, 3.0, -3.0, 1.0];
/// The inner nodes of the four-point Lobatto rule are this far from the ends of an interval.
const LOBATTO_OFFSET: f64 = 0.276_393_202_250_021;

/// The weight λ and the offset of each interval's third difference.
#[derive(Clone, Debug)]
pub struct Penalty {
    pub weights: Vec<Lanes>,
    /// Empty, except in a posterior draw.
    pub offsets: Vec<Lanes>,
}

impl Penalty {
    pub fn from_weights(weights: Vec<Lanes>) -> Self {
        Self {
            weights,
            offsets: Vec::new(),
        }
    }

    #[inline(always)]
    fn compute_residual(&self, coefficients: &[Lanes], index: usize) -> Lanes {
        let c = &coefficients[index..index + 4];
        let offset = self.offsets.get(index).unwrap_or(&[0.0; LANES]);
        lanes(|l| (c[3][l] - c[0][l]) - 3.0 * (c[2][l] - c[1][l]) - offset[l])
    }
}

pub struct Solution {
    pub coefficients: Vec<Lanes>,
    /// The penalised log-likelihood, or minus infinity without convergence.
    pub objective: Lanes,
    /// Of minus the penalised Hessian.
    pub log_determinant: Lanes,
    /// For each interval, λ (Δ³c)².
    pub roughness: Vec<Lanes>,
    /// For each interval, its part of the effective degrees of freedom beyond the 3 of a quadratic.
    pub freedom: Vec<Lanes>,
}

pub struct Solver<'a> {
    counts: &'a [Lanes],
    coefficients: Vec<Lanes>,
    /// The log-likelihood at `coefficients`, its gradient, and minus its Hessian.
    likelihood: Lanes,
    gradient: Vec<Lanes>,
    information: Vec<BandRow>,
    factor: Vec<BandRow>,
    step: Vec<Lanes>,
}

impl<'a> Solver<'a> {
    pub fn new(counts: &'a [Lanes], coefficients: Vec<Lanes>) -> Self {
        let (vector, band) = (counts.to_vec(), vec![ZERO_ROW; counts.len()]);
        let mut solver = Self {
            counts,
            coefficients,
            likelihood: [0.0; LANES],
            gradient: vector.clone(),
            information: band.clone(),
            factor: band,
            step: vector,
        };
        evaluate_likelihood(&mut solver);
        solver
    }

    /// Starts from the previous solution, and stops when a step would gain less than `tolerance`. A lane
    /// whose objective plus `baseline` trails the best needs only enough accuracy to confirm that.
    pub fn maximize(&mut self, penalty: &Penalty, tolerance: f64, baseline: Lanes) -> Solution {
        parallel::checkpoint(None);
        let mut origin = self.coefficients.clone();
        let mut direction = vec![[0.0; LANES]; origin.len()];
        let (mut best, mut length) = ([f64::NEG_INFINITY; LANES], [1.0; LANES]);
        for iteration in 1.. {
            let (objective, gain) = compute_newton_step(self, penalty);
            let is_accepted: [bool; LANES] = std::array::from_fn(|l| {
                objective[l] >= best[l] - 1e-3 * tolerance && gain[l].is_finite()
            });
            let totals = lanes(|l| objective[l] + baseline[l]);
            let leader = totals.into_iter().fold(f64::NEG_INFINITY, f64::max);
            let max_gain = totals.map(|total| tolerance + 0.2 * (leader - total - 10.0).max(0.0));
            let is_converged: [bool; LANES] =
                std::array::from_fn(|l| is_accepted[l] && gain[l].abs() < max_gain[l]);
            // A lane without a finite objective has no point to backtrack to.
            let is_finished = |l: usize| {
                is_converged[l]
                    || !baseline[l].is_finite()
                    || !is_accepted[l] && !best[l].is_finite()
            };
            if iteration == MAX_ITERATIONS || (0..LANES).all(is_finished) {
                let maximum = lanes(|l| {
                    if is_converged[l] {
                        objective[l] + gain[l]
                    } else {
                        f64::NEG_INFINITY
                    }
                });
                return build_solution(self, penalty, maximum);
            }
            best = lanes(|l| {
                if is_accepted[l] {
                    objective[l]
                } else {
                    best[l]
                }
            });
            length = lanes(|l| if is_accepted[l] { 1.0 } else { 0.3 * length[l] });
            take_step(
                self,
                &mut origin,
                &mut direction,
                is_accepted.map(f64::from),
                length,
            );
            evaluate_likelihood(self);
        }
        unreachable!("the last iteration returns")
    }
}

/// Moves along a new direction in the accepted lanes, and backtracks in the others.
#[multiversion(targets = "simd")]
fn take_step(
    solver: &mut Solver,
    origin: &mut [Lanes],
    direction: &mut [Lanes],
    accepted: Lanes,
    length: Lanes,
) {
    let select =
        |new: Lanes, old: Lanes| lanes(|l| if accepted[l] > 0.0 { new[l] } else { old[l] });
    for (((c, &step), origin), direction) in solver
        .coefficients
        .iter_mut()
        .zip(&solver.step)
        .zip(origin)
        .zip(direction)
    {
        (*origin, *direction) = (select(*c, *origin), select(step, *direction));
        *c = lanes(|l| fma(length[l], direction[l], origin[l]));
    }
}

#[multiversion(targets = "simd")]
fn evaluate_likelihood(solver: &mut Solver) {
    const BASES: [[f64; 4]; 3] = [
        evaluate_basis(0.0),
        evaluate_basis(LOBATTO_OFFSET),
        evaluate_basis(1.0 - LOBATTO_OFFSET),
    ];
    let Solver {
        counts,
        coefficients,
        gradient,
        information,
        ..
    } = solver;
    gradient.copy_from_slice(counts);
    information.fill(ZERO_ROW);
    let mut sum = [0.0; LANES];
    for (count, c) in counts.iter().zip(coefficients.iter()) {
        sum = lanes(|l| fma(count[l], c[l], sum[l]));
    }
    let last = coefficients.len() - 4;
    for (index, c) in coefficients.array_windows().enumerate() {
        // An inner knot is a node of both of its intervals.
        let weights = [
            if index == 0 { 1.0 / 12.0 } else { 1.0 / 6.0 },
            5.0 / 12.0,
            5.0 / 12.0,
        ];
        add_nodes(
            c,
            &BASES,
            weights,
            &mut sum,
            &mut gradient[index..index + 4],
            &mut information[index..index + 4],
        );
        if index == last {
            add_nodes(
                c,
                &[evaluate_basis(1.0)],
                [1.0 / 12.0],
                &mut sum,
                &mut gradient[index..],
                &mut information[index..],
            );
        }
    }
    solver.likelihood = sum;
}

/// Adds the terms of -∫ exp θ at some quadrature nodes of an interval.
#[inline(always)]
fn add_nodes<const N: usize>(
    c: &[Lanes; 4],
    bases: &[[f64; 4]; N],
    weights: [f64; N],
    sum: &mut Lanes,
    gradient: &mut [Lanes],
    information: &mut [BandRow],
) {
    let mut masses = [[0.0; LANES]; N];
    for (mass, b) in masses.iter_mut().zip(bases) {
        *mass = lanes(|l| fma(b[0], c[0][l], b[1] * c[1][l]) + fma(b[2], c[2][l], b[3] * c[3][l]));
    }
    for value in masses.as_flattened_mut() {
        // The bounds keep the products in the factorisation normal and finite.
        *value = exp(value.clamp(-200.0, 200.0));
    }
    for node in 0..N {
        let (mass, basis) = (masses[node], bases[node]);
        *sum = lanes(|l| fma(-weights[node], mass[l], sum[l]));
        for i in 0..4 {
            let weight = weights[node] * basis[i];
            gradient[i] = lanes(|l| fma(-weight, mass[l], gradient[i][l]));
            for j in i..4 {
                information[i][j - i] =
                    lanes(|l| fma(weight * basis[j], mass[l], information[i][j - i][l]));
            }
        }
    }
}

/// Sets `factor` and `step`. Returns the objective, and the gain that the step predicts.
#[multiversion(targets = "simd")]
fn compute_newton_step(solver: &mut Solver, penalty: &Penalty) -> (Lanes, Lanes) {
    let Solver {
        coefficients,
        factor,
        step,
        ..
    } = solver;
    factor.copy_from_slice(&solver.information);
    step.copy_from_slice(&solver.gradient);
    let mut objective = solver.likelihood;
    for (index, weight) in penalty.weights.iter().enumerate() {
        let residual = penalty.compute_residual(coefficients, index);
        let force = lanes(|l| weight[l] * residual[l]);
        objective = lanes(|l| fma(-0.5 * force[l], residual[l], objective[l]));
        let (step, factor) = (&mut step[index..index + 4], &mut factor[index..index + 4]);
        for i in 0..4 {
            step[i] = lanes(|l| fma(-THIRD_DIFFERENCE[i], force[l], step[i][l]));
            for j in i..4 {
                factor[i][j - i] = lanes(|l| {
                    fma(
                        THIRD_DIFFERENCE[i] * THIRD_DIFFERENCE[j],
                        weight[l],
                        factor[i][j - i][l],
                    )
                });
            }
        }
    }
    banded::factorize(factor);
    let decrement = banded::solve(factor, step);
    (objective, lanes(|l| 0.5 * decrement[l]))
}

#[multiversion(targets = "simd")]
fn build_solution(solver: &mut Solver, penalty: &Penalty, objective: Lanes) -> Solution {
    // The last step is taken unchecked, unless it raises a negligible intensity to a large one.
    let (mut coefficients, mut length) = (solver.coefficients.clone(), [1.0; LANES]);
    for (c, step) in coefficients.iter().zip(&solver.step) {
        length = lanes(|l| {
            if (step[l] > 2.0) & (c[l] + step[l] > -4.0) {
                0.0
            } else {
                length[l]
            }
        });
    }
    for (c, step) in coefficients.iter_mut().zip(&solver.step) {
        *c = lanes(|l| fma(length[l], step[l], c[l]));
    }
    let log_determinant = banded::compute_log_determinant(&solver.factor);
    banded::invert_band(&mut solver.factor);
    let (mut roughness, mut freedom) = (penalty.weights.clone(), penalty.weights.clone());
    for (index, weight) in penalty.weights.iter().enumerate() {
        let (covariance, mut variance) = (&solver.factor[index..index + 4], [0.0; LANES]);
        for i in 0..4 {
            for j in i..4 {
                let multiplier =
                    THIRD_DIFFERENCE[i] * THIRD_DIFFERENCE[j] * if i == j { 1.0 } else { 2.0 };
                variance = lanes(|l| fma(multiplier, covariance[i][j - i][l], variance[l]));
            }
        }
        let residual = penalty.compute_residual(&coefficients, index);
        roughness[index] = lanes(|l| weight[l] * residual[l] * residual[l]);
        freedom[index] = lanes(|l| (1.0 - weight[l] * variance[l]).max(0.0));
    }
    Solution {
        coefficients,
        objective,
        log_determinant,
        roughness,
        freedom,
    }
}
