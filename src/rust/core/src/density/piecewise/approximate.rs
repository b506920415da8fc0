//! Adaptive interpolation of a density function.

use multiversion::multiversion;

use super::{NODE_COUNT, NODES, Panel, ParetoTail, PiecewiseDensity};
use crate::numerics::parallel;

const MAX_DEPTH: usize = 48;
/// Bisection adds at most this many panels, and 8 for each initial one.
const MAX_BISECTIONS: usize = 4096;
/// A panel with less than this fraction of the total mass needs no relative accuracy.
const NEGLIGIBLE_MASS: f64 = 1e-16;
/// A relative error below this that bisection reduces in neither half is noise in the function.
const MAX_NOISE: f64 = 1e-3;
/// The end nodes lie this fraction of the width inside a panel, so that they give one-sided limits.
const END_INSET: f64 = 1e-12;

/// Row i holds the weights of node i in the Legendre coefficients of degree 4 to 7.
const LEGENDRE_WEIGHTS: [[f64; 4]; NODE_COUNT] = {
    let mut weights = [[0.0; 4]; NODE_COUNT];
    let mut i = 0;
    while i < NODE_COUNT {
        let t = 2.0 * NODES[i] - 1.0;
        let mut p = [t; NODE_COUNT];
        p[0] = 1.0;
        let mut k = 2;
        while k < NODE_COUNT {
            p[k] = ((2 * k - 1) as f64 * t * p[k - 1] - (k - 1) as f64 * p[k - 2]) / k as f64;
            k += 1;
        }
        // The Lobatto weight is 1 / (56 P7^2), and the discrete norm of P7 is 1 / 7.
        let weight = 1.0 / (56.0 * p[7] * p[7]);
        weights[i] = [
            9.0 * weight * p[4],
            11.0 * weight * p[5],
            13.0 * weight * p[6],
            7.0 * weight * p[7],
        ];
        i += 1;
    }
    weights
};

#[derive(Clone, Copy)]
struct Candidate {
    low: f64,
    high: f64,
    panel: Panel,
    mass: f64,
    /// The estimated error of the density, relative to its mean on the panel.
    error: f64,
    parent_error: f64,
}

impl Candidate {
    fn new(low: f64, high: f64, parent_error: f64) -> Self {
        Self {
            low,
            high,
            panel: Panel::default(),
            mass: 0.0,
            error: 0.0,
            parent_error,
        }
    }

    /// The spacing of floating-point numbers, relative to the width.
    fn compute_granularity(&self) -> f64 {
        (f64::EPSILON * self.low.abs().max(self.high.abs())).max(1e-305) / (self.high - self.low)
    }

    fn compute_nodes(&self) -> [f64; NODE_COUNT] {
        let width = self.high - self.low;
        let mut nodes = NODES.map(|s| self.low + s * width);
        nodes[0] = (self.low + END_INSET * width).max(self.low.next_up());
        nodes[NODE_COUNT - 1] = (self.high - END_INSET * width).min(self.high.next_down());
        nodes
    }

    fn is_stagnant(&self) -> bool {
        0.25 * self.parent_error < self.error && self.error < MAX_NOISE
    }

    fn build_panel(&self) -> Panel {
        if self.panel.0.iter().all(|&coefficient| coefficient >= 0.0) {
            self.panel
        } else if self.error < 0.1 {
            self.panel.clamp_to_mass(self.mass)
        } else {
            // The panel holds a jump or a pole, so the values at its ends are not representative.
            let interior = NODES[1..NODE_COUNT - 1]
                .iter()
                .map(|&s| self.panel.evaluate(s, 1.0 - s));
            Panel::from_uniform((interior.sum::<f64>() / (NODE_COUNT - 2) as f64).max(0.0))
        }
    }
}

impl PiecewiseDensity {
    /// Interpolates the function that `evaluate(points, densities)` computes, between the first and
    /// the last of the sorted, finite `breakpoints`. Panels start as the intervals between those, and
    /// are bisected until their relative error is at most `tolerance`. The function may jump at a
    /// breakpoint, where it is never evaluated. Negative and non-finite values count as zero.
    /// The result is not normalised.
    pub fn from_function(
        breakpoints: &[f64],
        evaluate: impl FnMut(&[f64], &mut [f64]),
        tails: [Option<ParetoTail>; 2],
        tolerance: f64,
    ) -> Self {
        Self::from_noisy_function(breakpoints, evaluate, tails, [tolerance, 0.0])
    }

    /// `from_function` that also accepts a panel whose error, as a mass, is at most `noise`.
    pub fn from_noisy_function(
        breakpoints: &[f64],
        mut evaluate: impl FnMut(&[f64], &mut [f64]),
        tails: [Option<ParetoTail>; 2],
        [tolerance, noise]: [f64; 2],
    ) -> Self {
        let mut pending = Vec::with_capacity(breakpoints.len());
        let intervals = breakpoints.array_windows().filter(|[low, high]| low < high);
        pending.extend(intervals.map(|&[low, high]| Candidate::new(low, high, f64::INFINITY)));
        let mut accepted = Vec::with_capacity(2 * pending.len());
        let (mut points, mut densities) = (Vec::new(), Vec::new());
        let (mut accepted_mass, mut bisection_count) = (0.0, 0);
        for depth in 0..=MAX_DEPTH {
            if pending.is_empty() {
                break;
            }
            parallel::checkpoint(None);
            points.clear();
            points.extend(pending.iter().map(Candidate::compute_nodes));
            densities.resize(points.len(), [0.0; NODE_COUNT]);
            evaluate(points.as_flattened(), densities.as_flattened_mut());
            let total_mass = accepted_mass + fit_candidates(&mut pending, &points, &densities);
            let mut halves = Vec::new();
            for (index, candidate) in pending.iter().enumerate() {
                let &Candidate {
                    low,
                    high,
                    mass,
                    error,
                    ..
                } = candidate;
                if error * mass <= noise + tolerance * mass.max(NEGLIGIBLE_MASS * total_mass)
                    || candidate.is_stagnant() && pending[index ^ 1].is_stagnant()
                    || candidate.compute_granularity() > 1e-3
                    || depth == MAX_DEPTH
                    || bisection_count == MAX_BISECTIONS + 8 * breakpoints.len()
                {
                    accepted.push((high, candidate.build_panel()));
                    accepted_mass += mass;
                } else {
                    let middle = low + 0.5 * (high - low);
                    halves.extend([
                        Candidate::new(low, middle, error),
                        Candidate::new(middle, high, error),
                    ]);
                    bisection_count += 1;
                }
            }
            pending = halves;
        }
        accepted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let edges = breakpoints[..1]
            .iter()
            .copied()
            .chain(accepted.iter().map(|item| item.0));
        Self::from_panels(
            edges.collect(),
            accepted.iter().map(|item| item.1).collect(),
            tails,
        )
    }
}

/// Interpolates `densities` at `points` for each candidate, and returns their total mass.
#[multiversion(targets = "simd")]
fn fit_candidates(
    candidates: &mut [Candidate],
    points: &[[f64; NODE_COUNT]],
    densities: &[[f64; NODE_COUNT]],
) -> f64 {
    let mut total_mass = 0.0;
    for ((candidate, nodes), densities) in candidates.iter_mut().zip(points).zip(densities) {
        let width = candidate.high - candidate.low;
        let mut values = [0.0; NODE_COUNT];
        for (value, &density) in values.iter_mut().zip(densities) {
            *value = if density > 0.0 && density < f64::INFINITY {
                density * width
            } else {
                0.0
            };
        }
        if (1e-11..1e-2).contains(&candidate.compute_granularity()) {
            values = correct_node_rounding(&values, &nodes.map(|x| (x - candidate.low) / width));
        }
        candidate.panel = Panel::interpolate(&values);
        candidate.mass = candidate.panel.compute_mass().max(0.0);
        if candidate.mass > 0.0 {
            let lowest = candidate
                .panel
                .0
                .iter()
                .fold(0.0, |lowest: f64, &b| lowest.min(b));
            candidate.error =
                estimate_error(&values).max(-lowest * NODE_COUNT as f64) / candidate.mass;
        }
        total_mass += candidate.mass;
    }
    total_mass
}

/// The values at `NODES` of the polynomial that has `values` at the rounded `positions`.
#[cold]
fn correct_node_rounding(
    values: &[f64; NODE_COUNT],
    positions: &[f64; NODE_COUNT],
) -> [f64; NODE_COUNT] {
    let mut corrected = *values;
    for _ in 0..6 {
        let panel = Panel::interpolate(&corrected);
        for (k, &s) in positions.iter().enumerate() {
            corrected[k] += values[k] - panel.evaluate(s, 1.0 - s);
        }
    }
    corrected
}

/// Extrapolates the decay of the Legendre coefficients to degree 8.
#[inline(always)]
fn estimate_error(values: &[f64; NODE_COUNT]) -> f64 {
    let mut coefficients = [0.0; 4];
    for (value, weights) in values.iter().zip(&LEGENDRE_WEIGHTS) {
        for k in 0..4 {
            coefficients[k] += value * weights[k];
        }
    }
    let [c4, c5, c6, c7] = coefficients.map(f64::abs);
    let decay = ((c6 + c7) / (c4 + c5)).min(1.0).sqrt();
    decay * c7.max(decay * c6)
}
