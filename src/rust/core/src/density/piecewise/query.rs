//! Values, integrals, moments and quantiles. Integrals are not divided by the total mass.

use super::{AnchoredTail, PiecewiseDensity};
use crate::density::Side;

/// A point within a panel, with its relative distances from the lower and the upper edge.
struct PanelPosition {
    index: usize,
    inverse_width: f64,
    distances: [f64; 2],
}

impl PiecewiseDensity {
    /// The panel that holds `x`, or the side on which `x` lies beyond all panels.
    #[inline(always)]
    fn locate_point(&self, x: f64) -> Result<PanelPosition, Side> {
        let count = self.panels.len();
        if x < self.edges[0] || (count == 0 && x == self.edges[0] && self.tails[1].is_none()) {
            return Err(Side::Lower);
        } else if x > self.edges[count] || count == 0 {
            return Err(Side::Upper);
        }
        let index = self.edges[1..count].partition_point(|&edge| edge <= x);
        let inverse_width = 1.0 / self.get_width(index);
        let distances = [x - self.edges[index], self.edges[index + 1] - x];
        Ok(PanelPosition {
            index,
            inverse_width,
            distances: distances.map(|distance| distance * inverse_width),
        })
    }

    fn query_tail(&self, side: Side, query: impl Fn(&AnchoredTail) -> f64) -> f64 {
        self.get_anchored_tail(side).map_or(0.0, query)
    }

    #[inline]
    pub fn evaluate_pdf(&self, x: f64) -> f64 {
        match self.locate_point(x) {
            Ok(at) => {
                let [s, r] = at.distances;
                self.panels[at.index].evaluate(s, r) * at.inverse_width
            }
            Err(side) => self.query_tail(side, |tail| tail.evaluate_log_pdf(x).exp()),
        }
    }

    pub fn evaluate_log_pdf(&self, x: f64) -> f64 {
        match self.locate_point(x) {
            Ok(at) => {
                let [s, r] = at.distances;
                self.panels[at.index].evaluate(s, r).ln() + at.inverse_width.ln()
            }
            Err(side) => self
                .get_anchored_tail(side)
                .map_or(f64::NEG_INFINITY, |tail| tail.evaluate_log_pdf(x)),
        }
    }

    /// The derivative of the density, of `order` at most 7.
    pub fn evaluate_derivative(&self, x: f64, order: usize) -> f64 {
        match self.locate_point(x) {
            Ok(at) => {
                let [s, r] = at.distances;
                let local = self.panels[at.index].differentiate(s, r, order);
                (0..=order).fold(local, |value, _| value * at.inverse_width)
            }
            Err(side) => self.query_tail(side, |tail| tail.evaluate_derivative(x, order)),
        }
    }

    /// The mass on `side` of `x`.
    #[inline]
    pub fn evaluate_tail(&self, x: f64, side: Side) -> f64 {
        let (near, far) = (side as usize, 1 - side as usize);
        match self.locate_point(x) {
            Ok(at) => {
                let panel = self.panels[at.index].orient_from(side);
                self.tail_masses[at.index + near][near]
                    + panel.integrate(at.distances[near], at.distances[far])
            }
            Err(beyond) if beyond == side => self.query_tail(side, |tail| tail.evaluate_mass(x)),
            Err(beyond) => {
                self.tail_masses[far * self.panels.len()][near]
                    + self.query_tail(beyond, |tail| tail.evaluate_inner_mass(x))
            }
        }
    }

    /// The logarithm of `evaluate_tail`, without underflow in a Pareto tail.
    pub fn evaluate_log_tail(&self, x: f64, side: Side) -> f64 {
        match self.get_anchored_tail(side) {
            Some(tail) if side.sign() * (x - tail.start) > 0.0 => tail.evaluate_log_mass(x),
            _ => self.evaluate_tail(x, side).ln(),
        }
    }

    /// The integral of (X - x)+ for the upper `side`, or of (x - X)+ for the lower. It may be infinite.
    pub fn compute_stop_loss(&self, x: f64, side: Side) -> f64 {
        let (near, far) = (side as usize, 1 - side as usize);
        let extend_from = |edge: usize| {
            let mass = self.tail_masses[edge][near];
            let distance = if mass > 0.0 {
                (x - self.edges[edge]).abs()
            } else {
                0.0
            };
            self.stop_losses[edge][near] + mass * distance
        };
        match self.locate_point(x) {
            Ok(at) => {
                let panel = self.panels[at.index].orient_from(side);
                let local = panel.integrate_twice(at.distances[near], at.distances[far]);
                extend_from(at.index + near) + local * self.get_width(at.index)
            }
            Err(beyond) if beyond == side => {
                self.query_tail(side, |tail| tail.compute_stop_loss(x))
            }
            Err(beyond) => {
                extend_from(far * self.panels.len())
                    + self.query_tail(beyond, |tail| tail.compute_inner_stop_loss(x))
            }
        }
    }

    /// The point that has `mass` on its `side`. In a gap, it is the gap's lower end.
    pub fn compute_quantile(&self, mass: f64, side: Side) -> f64 {
        let (near, count) = (side as usize, self.panels.len());
        let edge_count = match side {
            Side::Lower => self.tail_masses.partition_point(|tail| tail[0] < mass),
            Side::Upper => self.tail_masses.partition_point(|tail| tail[1] > mass),
        };
        if (1..=count).contains(&edge_count) {
            let index = edge_count - 1;
            let panel = self.panels[index].orient_from(side);
            let distance = panel.invert_integral(mass - self.tail_masses[index + near][near]);
            let x = self.edges[index + near] - side.sign() * distance * self.get_width(index);
            return x.clamp(self.edges[index], self.edges[index + 1]);
        }
        let beyond = if edge_count == 0 {
            Side::Lower
        } else {
            Side::Upper
        };
        let Some(tail) = self.get_anchored_tail(beyond) else {
            return self.get_outer_edge(beyond);
        };
        let outer_mass = if beyond == side {
            mass
        } else {
            self.get_mass() - mass
        };
        tail.invert_hazard((tail.parameters.mass.ln() - outer_mass.max(0.0).ln()).max(0.0))
    }

    /// The inverse of `evaluate_log_tail`.
    pub fn invert_log_tail(&self, log_mass: f64, side: Side) -> f64 {
        match self.get_anchored_tail(side) {
            Some(tail) if log_mass < tail.parameters.mass.ln() => {
                tail.invert_hazard(tail.parameters.mass.ln() - log_mass)
            }
            _ => self.compute_quantile(log_mass.exp(), side),
        }
    }

    /// The mean of the normalised density: infinite if one tail's is, and NaN if both are.
    pub fn compute_mean(&self) -> f64 {
        let median_edge = self.tail_masses.partition_point(|tail| tail[0] < tail[1]);
        let edge = median_edge.min(self.panels.len());
        let [lower, upper] = self.stop_losses[edge];
        self.edges[edge] + (upper - lower) / self.get_mass()
    }

    /// The standard deviation of the normalised density, which may be infinite.
    pub fn compute_sd(&self) -> f64 {
        if self
            .tails
            .iter()
            .flatten()
            .any(|tail| tail.parameters.shape >= 0.5)
        {
            return f64::INFINITY;
        }
        // Squares are taken in units of the mean absolute deviation, so that they do not overflow.
        let mean = self.compute_mean();
        let unit = Side::BOTH
            .map(|side| self.compute_stop_loss(mean, side))
            .iter()
            .sum::<f64>()
            / self.get_mass();
        let mut second_moment = 0.0;
        for (index, panel) in self.panels.iter().enumerate() {
            let (offset, width) = (
                (self.edges[index] - mean) / unit,
                self.get_width(index) / unit,
            );
            second_moment += offset * (offset * panel.compute_mass())
                + width
                    * (2.0 * offset * panel.compute_moment(1) + width * panel.compute_moment(2));
        }
        for tail in self.tails.iter().flatten() {
            let excess = tail.parameters.compute_mean_excess() / unit;
            let offset = (tail.start - mean) / unit + tail.side.sign() * excess;
            let variance = excess * excess / (1.0 - 2.0 * tail.parameters.shape);
            second_moment += tail.parameters.mass * (offset * offset + variance);
        }
        unit * (second_moment / self.get_mass()).sqrt()
    }
}
