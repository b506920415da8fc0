//! Exponential tilting, which gives a density the sample's mean with the least change.

use multiversion::multiversion;

use super::transformation::asinh;
use crate::density::Side;
use crate::density::piecewise::{NODE_COUNT, NODES, Panel, ParetoTail, PiecewiseDensity};
use crate::numerics::simd::{exp, lanes};

const MAX_RATE: f64 = 300.0;

/// The factor exp(`rate` asinh(u)) with u = (x - `mean`) / `scale`. Past the data it is only a power of
/// x, so a heavy tail stays heavy.
#[derive(Clone, Copy, Debug)]
pub struct Tilt {
    mean: f64,
    scale: f64,
    rate: f64,
}

impl Tilt {
    /// The tilt that gives `density` this `mean`. `scale` must exceed its distance from the data.
    pub fn new(density: &PiecewiseDensity, mean: f64, scale: f64) -> Self {
        let mut tilt = Self {
            mean,
            scale,
            rate: 0.0,
        };
        let nodes = tilt.tabulate(density);
        let mut bracket = [-MAX_RATE, MAX_RATE];
        for _ in 0..60 {
            let (imbalance, slope) = compute_imbalance(&nodes, tilt.rate);
            bracket[usize::from(imbalance > 0.0)] = tilt.rate;
            let newton = tilt.rate - imbalance / slope;
            let is_inside = (bracket[0]..=bracket[1]).contains(&newton);
            tilt.rate = if is_inside {
                newton
            } else {
                bracket[0].midpoint(bracket[1])
            };
            if imbalance.abs() < 1e-7 {
                break;
            }
        }
        tilt
    }

    /// The tilted density, with a mass of 1.
    pub fn apply(&self, density: &PiecewiseDensity) -> PiecewiseDensity {
        let edges = density.get_edges();
        let tails = Side::BOTH.map(|side| {
            let factor = exp(self.rate * asinh(self.standardize(density.get_outer_edge(side))));
            density.get_tail(side).map(|tail| ParetoTail {
                mass: tail.mass * factor,
                ..tail
            })
        });
        PiecewiseDensity::from_panels(
            edges.to_vec(),
            tilt_panels(self, edges, density.get_panels()),
            tails,
        )
        .normalize_mass()
    }

    #[inline(always)]
    fn standardize(&self, x: f64) -> f64 {
        (x - self.mean) / self.scale
    }

    #[inline(always)]
    fn standardize_nodes(&self, &[low, high]: &[f64; 2]) -> [f64; NODE_COUNT] {
        let (start, width) = (self.standardize(low), (high - low) / self.scale);
        NODES.map(|s| start + s * width)
    }

    /// For each quadrature node and tail, its contribution to E[u], and its exponent at a rate of 1.
    fn tabulate(&self, density: &PiecewiseDensity) -> Vec<[f64; 2]> {
        let weights: [f64; NODE_COUNT] = std::array::from_fn(|i| {
            Panel::interpolate(&std::array::from_fn(|k| f64::from(k == i))).compute_mass()
        });
        let mut nodes = Vec::with_capacity(NODE_COUNT * density.get_edges().len());
        for (edges, panel) in density
            .get_edges()
            .array_windows()
            .zip(density.get_panels())
        {
            let (u, values) = (self.standardize_nodes(edges), evaluate_nodes(panel));
            nodes.extend((0..NODE_COUNT).map(|i| [weights[i] * values[i] * u[i], asinh(u[i])]));
        }
        for side in Side::BOTH {
            let u = self.standardize(density.get_outer_edge(side));
            let compute_moment = |tail: ParetoTail| {
                tail.mass * (u + side.sign() * tail.compute_mean_excess() / self.scale)
            };
            nodes.extend(
                density
                    .get_tail(side)
                    .map(|tail| [compute_moment(tail), asinh(u)]),
            );
        }
        nodes
    }
}

#[inline(always)]
fn evaluate_nodes(panel: &Panel) -> [f64; NODE_COUNT] {
    lanes(|i| panel.evaluate(NODES[i], 1.0 - NODES[i]))
}

/// log(E[u+] / E[u-]), which is nearly linear in `rate`, and its derivative.
#[multiversion(targets = "simd")]
fn compute_imbalance(nodes: &[[f64; 2]], rate: f64) -> (f64, f64) {
    let [mut above, mut below, mut above_slope, mut below_slope] = [0f64; 4];
    for &[moment, exponent] in nodes {
        let term = moment * exp((rate * exponent).min(600.0));
        above = above.algebraic_add(term.max(0.0));
        below = below.algebraic_add(term.min(0.0));
        above_slope = above_slope.algebraic_add(term.max(0.0) * exponent);
        below_slope = below_slope.algebraic_add(term.min(0.0) * exponent);
    }
    (
        (above / below.abs()).ln(),
        above_slope / above - below_slope / below,
    )
}

#[multiversion(targets = "simd")]
fn tilt_panels(tilt: &Tilt, edges: &[f64], panels: &[Panel]) -> Vec<Panel> {
    let mut tilted = panels.to_vec();
    for (edges, panel) in edges.array_windows().zip(&mut tilted) {
        let (u, values) = (tilt.standardize_nodes(edges), evaluate_nodes(panel));
        *panel = Panel::interpolate(&lanes(|i| values[i] * exp(tilt.rate * asinh(u[i]))));
        if panel.0.iter().any(|&coefficient| coefficient < 0.0) {
            *panel = panel.clamp_to_mass(panel.compute_mass().max(0.0));
        }
    }
    tilted
}
