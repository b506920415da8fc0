//! Rescaling, linear maps, truncation and mixtures.

use super::{AnchoredTail, Panel, ParetoTail, PiecewiseDensity};
use crate::density::{Bounds, Side};

/// Tails of different shapes are merged where their joint mass is this fraction of the total.
const MERGED_TAIL_MASS: f64 = 1e-16;

impl PiecewiseDensity {
    /// Multiplies the density by `factor`.
    pub fn scale_mass(mut self, factor: f64) -> Self {
        let tails = self.map_tails(|tail| ParetoTail {
            mass: tail.mass * factor,
            ..tail
        });
        for panel in &mut self.panels {
            *panel = panel.scale_mass(factor);
        }
        Self::from_panels(self.edges, self.panels, tails)
    }

    /// Divides the density by its mass.
    pub fn normalize_mass(self) -> Self {
        let factor = 1.0 / self.get_mass();
        self.scale_mass(factor)
    }

    fn map_tails(&self, map: impl Fn(ParetoTail) -> ParetoTail) -> [Option<ParetoTail>; 2] {
        self.get_tails().map(|tail| tail.map(&map))
    }

    /// The density of `slope` X + `intercept`, for a non-zero `slope`.
    pub fn map_linear(&self, slope: f64, intercept: f64) -> Self {
        let mut edges: Vec<f64> = self.edges.iter().map(|edge| edge * slope).collect();
        let mut panels = self.panels.clone();
        let mut tails = self.map_tails(|tail| ParetoTail {
            scale: tail.scale * slope.abs(),
            ..tail
        });
        if slope < 0.0 {
            edges.reverse();
            tails.reverse();
            panels.reverse();
            panels.iter_mut().for_each(|panel| *panel = panel.reflect());
        }
        let (edges, panels) = shift_panels(&edges, &panels, intercept);
        let mut mapped = Self::from_panels(edges, panels, tails);
        // Rounding of an edge must not move the finite end of its tail.
        for side in Side::BOTH {
            let source = if slope < 0.0 { side.opposite() } else { side };
            if let Some(tail) = &mut mapped.tails[side as usize]
                && let Some(original) = self.get_anchored_tail(source)
                && let end = original.end * slope + intercept
                && end.is_finite()
                && side.sign() * (end - tail.start) > 0.0
            {
                tail.parameters.scale = -tail.parameters.shape * (end - tail.start).abs();
                *tail = AnchoredTail::new(tail.parameters, side, tail.start);
            }
        }
        mapped
    }

    /// The same density with panels as far as `limit` on `side`, in place of that part of the tail.
    pub fn extend_panels(mut self, side: Side, limit: f64) -> Self {
        let Some(tail) = self.tails[side as usize] else {
            return self;
        };
        let added = tail.convert_to_panels(limit);
        let Some(&(outer_edge, _)) = added.last() else {
            return self;
        };
        let mut tails = self.get_tails();
        tails[side as usize] = (outer_edge == limit).then(|| tail.advance_to(limit).parameters);
        if side == Side::Upper {
            self.edges.extend(added.iter().map(|item| item.0));
            self.panels.extend(added.iter().map(|item| item.1));
        } else {
            self.edges
                .splice(..0, added.iter().rev().map(|item| item.0));
            self.panels
                .splice(..0, added.iter().rev().map(|item| item.1));
        }
        Self::from_panels(self.edges, self.panels, tails)
    }

    /// The part within `bounds`, not renormalised, or `None` if it has no mass.
    pub fn truncate(&self, bounds: Bounds) -> Option<Self> {
        let support = self.get_support();
        if bounds.low.max(support.low) >= bounds.high.min(support.high) {
            return None;
        }
        // A bound in the opposite tail comes first, because that cut needs no conversion to panels.
        let mut cuts = [(Side::Lower, bounds.low), (Side::Upper, bounds.high)];
        if bounds.high < self.edges[0] {
            cuts.reverse();
        }
        let cut = |density: Self, (side, x)| density.remove_side(side, x);
        Some(cuts.into_iter().fold(self.clone(), cut)).filter(|part| part.get_mass() > 0.0)
    }

    /// Removes the mass on `side` of `x`.
    fn remove_side(self, side: Side, x: f64) -> Self {
        let support = self.get_support();
        if side.sign() * x >= side.sign() * [support.low, support.high][side as usize] {
            return self;
        }
        let (opposite, mut tails) = (side.opposite(), [None; 2]);
        if side.sign() * (x - self.get_outer_edge(opposite)) <= 0.0 {
            let rest = self
                .get_anchored_tail(opposite)
                .map(|tail| tail.advance_to(x));
            tails[opposite as usize] = rest.map(|tail| tail.parameters);
            return Self::from_panels(vec![x], Vec::new(), tails);
        }
        tails[opposite as usize] = self.get_tail(opposite);
        let extended = self.extend_panels(side, x);
        let clip = |edge: &f64| side.sign() * (side.sign() * edge).min(side.sign() * x);
        let mut edges: Vec<f64> = extended.edges.iter().map(clip).collect();
        edges.dedup();
        let mut panels = vec![Panel::default(); edges.len() - 1];
        extended.add_to_panels(&edges, &mut panels);
        Self::from_panels(edges, panels, tails)
    }

    /// Adds the panels to `sums`, whose `edges` include every edge within their range.
    fn add_to_panels(&self, edges: &[f64], sums: &mut [Panel]) {
        let mut target = edges.partition_point(|&edge| edge < self.edges[0]);
        for (&[low, high], panel) in self.edges.array_windows().zip(&self.panels) {
            while target < sums.len() && edges[target + 1] <= high {
                let [from, to] = [target, target + 1].map(|i| (edges[i] - low) / (high - low));
                if from < to {
                    let part = panel.restrict(from, to);
                    for (sum, coefficient) in sums[target].0.iter_mut().zip(part.0) {
                        *sum += coefficient;
                    }
                }
                target += 1;
            }
        }
    }

    /// The sum of the densities times their positive weights. `components` must not be empty.
    pub fn from_mixture(components: &[(f64, &Self)]) -> Self {
        Self::mix_components(components, MERGED_TAIL_MASS)
    }

    /// `from_mixture` that may misplace a mass of `merged_mass` in each tail.
    pub fn mix_components(components: &[(f64, &Self)], merged_mass: f64) -> Self {
        let limits = Side::BOTH.map(|side| find_mixture_limit(components, side, merged_mass));
        let extended: Vec<Self> = components
            .iter()
            .map(|&(weight, density)| {
                let density = density.clone().extend_panels(Side::Lower, limits[0]);
                density
                    .extend_panels(Side::Upper, limits[1])
                    .scale_mass(weight)
            })
            .collect();
        let mut edges: Vec<f64> = extended
            .iter()
            .flat_map(|part| &part.edges)
            .copied()
            .collect();
        edges.sort_by(f64::total_cmp);
        edges.dedup();
        let mut panels = vec![Panel::default(); edges.len() - 1];
        for part in &extended {
            part.add_to_panels(&edges, &mut panels);
        }
        let tails = Side::BOTH.map(|side| {
            extended
                .iter()
                .filter_map(|part| part.get_tail(side))
                .reduce(merge_tails)
        });
        Self::from_panels(edges, panels, tails)
    }
}

/// The point on `side` beyond which one Pareto tail represents the mixture of `components`.
fn find_mixture_limit(
    components: &[(f64, &PiecewiseDensity)],
    side: Side,
    merged_mass: f64,
) -> f64 {
    let outermost = |a: f64, b: f64| side.sign() * (side.sign() * a).max(side.sign() * b);
    let edges = components
        .iter()
        .map(|(_, density)| density.get_outer_edge(side));
    let edge = edges.reduce(outermost).expect("a mixture has a component");
    let mut tails: Vec<(f64, &AnchoredTail)> = components
        .iter()
        .filter_map(|(_, density)| density.get_anchored_tail(side))
        .filter(|tail| side.sign() * (tail.end - edge) > 0.0)
        .map(|tail| {
            let hazard = (tail.parameters.mass / merged_mass).ln().max(0.0);
            (
                tail.invert_hazard(hazard.min(230.0 / tail.parameters.shape.abs())),
                tail,
            )
        })
        .collect();
    tails.sort_by(|a, b| (side.sign() * a.0).total_cmp(&(side.sign() * b.0)));
    // The longest tail needs no panels if merging the others into it keeps its form.
    if let Some(&(_, longest)) = tails.last() {
        let keeps_form = |(_, other): &(f64, &AnchoredTail)| match longest.end.is_finite() {
            true => other.end == longest.end,
            false => other.parameters.shape <= longest.parameters.shape,
        };
        if tails.iter().all(keeps_form) {
            tails.pop();
        }
    }
    tails
        .iter()
        .map(|tail| tail.0)
        .filter(|limit| limit.is_finite())
        .fold(edge, outermost)
}

/// One tail with the joint mass and mean, whose variance is infinite if that of either is. It has
/// the joint density at the start where those allow. Tails with a finite end keep the farther end.
fn merge_tails(a: ParetoTail, b: ParetoTail) -> ParetoTail {
    let mass = a.mass + b.mass;
    let scale = 1.0 / (a.mass / mass / a.scale + b.mass / mass / b.scale);
    let shape = a.shape.max(b.shape);
    if (0.0..1.0).contains(&shape) {
        let excess =
            a.mass / mass * a.compute_mean_excess() + b.mass / mass * b.compute_mean_excess();
        let shape = (1.0 - scale / excess).clamp(if shape < 0.5 { 0.0 } else { 0.5 }, shape);
        return ParetoTail {
            mass,
            scale: excess * (1.0 - shape),
            shape,
        };
    } else if shape >= 0.0 {
        return ParetoTail { mass, scale, shape };
    }
    let width = (a.scale / -a.shape).max(b.scale / -b.shape);
    ParetoTail::from_finite_end(mass, width, width / scale)
}

/// Adds `shift` to `edges`. Where that rounds an edge, the polynomial is re-expanded so that no step
/// appears, and a panel that collapses passes its mass to the next.
fn shift_panels(edges: &[f64], panels: &[Panel], shift: f64) -> (Vec<f64>, Vec<Panel>) {
    let mut shifted_edges = vec![edges[0] + shift];
    let mut shifted: Vec<Panel> = Vec::with_capacity(panels.len());
    let mut carried_mass = 0.0;
    for (&[low, high], &panel) in edges.array_windows().zip(panels) {
        if high + shift <= shifted_edges[shifted.len()] {
            carried_mass += panel.compute_mass();
            continue;
        }
        let [from, to] = [low, high].map(|edge| ((edge + shift - shift) - low) / (high - low));
        let mut result = panel;
        if (1e-10..0.05).contains(&(from.abs() + (to - 1.0).abs())) {
            result = panel.restrict(from, to);
        }
        if result != panel || carried_mass > 0.0 {
            result = result
                .clamp_to_mass(result.compute_mass().max(0.0) + std::mem::take(&mut carried_mass));
        }
        shifted_edges.push(high + shift);
        shifted.push(result);
    }
    if carried_mass > 0.0 {
        if shifted.is_empty() {
            shifted_edges.push(shifted_edges[0].next_up());
        }
        let last = shifted.pop().unwrap_or_default();
        shifted.push(last.clamp_to_mass(last.compute_mass() + carried_mass));
    }
    // Rounding at a jump moves mass across it, so the total is restored.
    let total = |panels: &[Panel]| panels.iter().map(Panel::compute_mass).sum::<f64>();
    let factor = total(panels) / total(&shifted);
    if factor.is_finite() {
        shifted
            .iter_mut()
            .for_each(|panel| *panel = panel.scale_mass(factor));
    }
    (shifted_edges, shifted)
}
