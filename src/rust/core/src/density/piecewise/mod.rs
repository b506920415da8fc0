//! A density as polynomials on panels of any widths, with optional generalised Pareto tails.
//! Coefficients are probabilities, so no operation depends on the unit of x.

mod approximate;
mod panel;
mod query;
mod serialize;
mod tail;
#[cfg(test)]
mod tests;
mod transform;

pub use panel::{NODE_COUNT, NODES, Panel};
pub use tail::{AnchoredTail, ParetoTail};

use super::{Bounds, Side};

/// A non-negative measure. Its total mass need not be 1.
#[derive(Clone, Debug, PartialEq)]
pub struct PiecewiseDensity {
    edges: Vec<f64>,
    panels: Vec<Panel>,
    /// Indexed by `Side`.
    tails: [Option<AnchoredTail>; 2],
    /// For each edge and `Side`, the mass beyond the edge.
    tail_masses: Vec<[f64; 2]>,
    /// For each edge and `Side`, the integral of the tail mass beyond the edge.
    stop_losses: Vec<[f64; 2]>,
}

impl PiecewiseDensity {
    /// `edges` increase strictly, and are one more than `panels`, which may be empty.
    /// `tails` are the lower and the upper tail; one without mass is dropped.
    pub fn from_panels(
        edges: Vec<f64>,
        panels: Vec<Panel>,
        tails: [Option<ParetoTail>; 2],
    ) -> Self {
        assert_eq!(edges.len(), panels.len() + 1);
        let starts = [edges[0], edges[panels.len()]];
        let tails = Side::BOTH.map(|side| {
            let parameters = tails[side as usize].filter(ParetoTail::is_valid)?;
            Some(AnchoredTail::new(parameters, side, starts[side as usize]))
        });
        let mut density = Self {
            tail_masses: vec![[0.0; 2]; edges.len()],
            stop_losses: vec![[0.0; 2]; edges.len()],
            edges,
            panels,
            tails,
        };
        density.accumulate_side(Side::Lower);
        density.accumulate_side(Side::Upper);
        density
    }

    #[inline(always)]
    fn accumulate_side(&mut self, side: Side) {
        let count = self.panels.len();
        let (mut mass, mut stop_loss) = self.get_tail(side).map_or((0.0, 0.0), |tail| {
            (tail.mass, tail.mass * tail.compute_mean_excess())
        });
        for step in 0..=count {
            let edge = if side == Side::Lower {
                step
            } else {
                count - step
            };
            self.tail_masses[edge][side as usize] = mass;
            self.stop_losses[edge][side as usize] = stop_loss;
            if step < count {
                let index = edge - side as usize;
                let panel = self.panels[index].orient_from(side.opposite());
                stop_loss += self.get_width(index) * (mass + panel.compute_moment(1));
                mass += panel.compute_mass();
            }
        }
    }

    pub fn get_edges(&self) -> &[f64] {
        &self.edges
    }

    pub fn get_panels(&self) -> &[Panel] {
        &self.panels
    }

    pub fn get_tail(&self, side: Side) -> Option<ParetoTail> {
        self.tails[side as usize].map(|tail| tail.parameters)
    }

    pub fn get_anchored_tail(&self, side: Side) -> Option<&AnchoredTail> {
        self.tails[side as usize].as_ref()
    }

    pub fn get_tails(&self) -> [Option<ParetoTail>; 2] {
        Side::BOTH.map(|side| self.get_tail(side))
    }

    pub fn get_mass(&self) -> f64 {
        let [lower, upper] = self.tail_masses[0];
        lower + upper
    }

    /// The ends of the tails, or the outer edges where there is no tail.
    pub fn get_support(&self) -> Bounds {
        let [low, high] = Side::BOTH.map(|side| {
            self.tails[side as usize].map_or(self.get_outer_edge(side), |tail| tail.end)
        });
        Bounds { low, high }
    }

    pub fn get_outer_edge(&self, side: Side) -> f64 {
        self.edges[side as usize * self.panels.len()]
    }

    #[inline(always)]
    fn get_width(&self, index: usize) -> f64 {
        self.edges[index + 1] - self.edges[index]
    }
}
