//! A distribution with the count of its draws, and its part within the current windows.

use super::accuracy::Accuracy;
use super::bounds::Profile;
use super::grid::{Grid, bin_points};
use super::segment::Segment;
use super::spectrum::transform_complement;
use crate::density::{Bounds, Density, PiecewiseDensity, Side};
use crate::numerics::Point;
use crate::numerics::simd::LANES;
use crate::statistic::independent::Count;

/// Tails end here at the latest, so that sums do not overflow, unless the bulk is as large.
const TRUNCATION_LIMIT: f64 = 1e280;

/// Draws of zero are removed from both the distribution and the count.
pub struct Summand {
    pub count: Count,
    pub atoms: Vec<Point>,
    pub continuous: Option<PiecewiseDensity>,
    /// The mass of P'(A), if sums whose only continuous draw is from this summand are exact terms.
    pub first_order_weight: Option<f64>,
}

impl Summand {
    /// `None` if the sum is zero.
    pub fn new(density: &Density, count: Count) -> Option<Self> {
        let is_nonzero = |&(value, mass): &Point| value != 0.0 && mass > 0.0;
        let mut atoms: Vec<Point> = density.atoms.points().filter(is_nonzero).collect();
        let mass = atoms.iter().map(|atom| atom.1).sum::<f64>() + density.get_continuous_mass();
        let zero_mass: f64 = density
            .atoms
            .points()
            .filter(|atom| atom.0 == 0.0)
            .map(|atom| atom.1)
            .sum();
        let count = count.thin_draws(mass / (mass + zero_mass));
        atoms.iter_mut().for_each(|atom| atom.1 /= mass);
        (count.compute_mean() > 0.0).then(|| Self {
            count,
            atoms,
            continuous: density
                .get_piecewise()
                .map(|part| part.into_owned().scale_mass(1.0 / mass)),
            first_order_weight: None,
        })
    }

    pub fn get_discrete_term(&self) -> (&[Point], Count) {
        (&self.atoms, self.count)
    }

    fn include_atoms(&self, range: Bounds) -> Bounds {
        let ends = self.atoms.first().into_iter().chain(self.atoms.last());
        ends.fold(range, |range, &(low, _)| {
            range.unite(Bounds { low, high: low })
        })
    }

    pub fn get_support(&self) -> Bounds {
        self.include_atoms(
            self.continuous
                .as_ref()
                .map_or(Bounds::EMPTY, PiecewiseDensity::get_support),
        )
    }

    /// The interval outside which the continuous part has `mass` on each side.
    fn find_central_range(&self, mass: f64) -> Bounds {
        self.continuous.as_ref().map_or(Bounds::EMPTY, |part| {
            let find_quantiles = |mass: f64| {
                Side::BOTH.map(|side| part.compute_quantile(mass.min(0.01 * part.get_mass()), side))
            };
            let [low, high] = find_quantiles(1.0);
            let limit = (1e3 * high.max(-low)).clamp(TRUNCATION_LIMIT, f64::MAX);
            let [low, high] = find_quantiles(mass).map(|x| x.clamp(-limit, limit));
            Bounds { low, high }
        })
    }
}

/// A periodicity of the sum, which values near a lattice cause and a coarse level does not see.
#[derive(Clone, Copy)]
pub struct Resonance {
    pub max_step: f64,
    /// The error of the distribution function on a lattice with a larger step.
    pub error: f64,
}

/// A summand less its `origin`, with truncated tails.
pub struct TruncatedSummand<'a> {
    pub source: &'a Summand,
    /// Non-zero only for a fixed count of values far from zero.
    pub origin: f64,
    pub atoms: Vec<Point>,
    pub segments: Vec<Segment>,
    /// The truncation points, before the subtraction of `origin`.
    range: Bounds,
    atom_profile: Profile,
}

impl<'a> TruncatedSummand<'a> {
    pub fn new(source: &'a Summand, accuracy: Accuracy) -> Self {
        let mean_count = source.count.compute_mean();
        let range = source.find_central_range(accuracy.mass_floor / mean_count.max(1.0));
        let hull = source.include_atoms(range);
        let is_offset = source.count.is_fixed() && hull.clamp(0.0).abs() > hull.high - hull.low;
        let origin = if is_offset { hull.clamp(0.0) } else { 0.0 };
        let atoms: Vec<Point> = source
            .atoms
            .iter()
            .map(|atom| (atom.0 - origin, atom.1))
            .collect();
        let continuous = source.continuous.as_ref();

        Self {
            source,
            origin,
            atom_profile: Profile::from_points(&atoms),
            atoms,
            segments: Vec::from_iter(continuous.map(|part| Segment::new(part, range, origin))),
            range,
        }
    }

    /// The mass that truncation on `side` removes from the remainder, and the stop-loss integral
    /// of those draws at `threshold`.
    pub fn measure_truncation(&self, threshold: f64, side: Side) -> [f64; 2] {
        let Some(part) = &self.source.continuous else {
            return [0.0; 2];
        };
        let count =
            self.source.count.compute_mean() - self.source.first_order_weight.unwrap_or(0.0);
        let end = self.range.get_end(side);
        let (mass, distance) = (
            part.evaluate_tail(end, side),
            side.sign() * (end - self.origin - threshold),
        );
        [
            mass,
            part.compute_stop_loss(end, side) + mass * distance.max(0.0),
        ]
        .map(|value| value * count.max(0.0))
    }

    /// The profile of the point masses together with `segments`.
    pub fn compute_profile(&self, segments: &[Segment]) -> Profile {
        segments
            .iter()
            .map(Segment::compute_profile)
            .fold(self.atom_profile, Profile::merge)
    }

    /// The part up to `end`, or `None` if a value is negative.
    pub fn restrict_to_head(&self, end: f64) -> Option<Self> {
        let range = Bounds {
            low: 0.0,
            high: end,
        };
        (self.compute_profile(&self.segments).range.low >= 0.0).then(|| Self {
            atoms: self.atoms[..self.atoms.partition_point(|atom| atom.0 <= end)].to_vec(),
            segments: self
                .segments
                .iter()
                .filter_map(|part| part.restrict_to(range))
                .collect(),
            ..*self
        })
    }

    /// From the first peak after zero in the transform of the sum, which lies within `hull`.
    pub fn find_resonance(&self, hull: Bounds, accuracy: Accuracy) -> Option<Resonance> {
        let count = self.source.count;
        if count.compute_mean() < 4.0 {
            return None;
        }
        let (step, masses) = self.bin_bulk(accuracy.min_size);
        let complements = transform_complement(&masses, 0.0);
        // |P(1 - u)|^2 = P(1 - 2 Re u - beta |u|^2).
        let beta = count.compute_overdispersion();
        let loss = |k: usize| 2.0 * complements[k].re + beta * complements[k].norm_sqr();
        (2..masses.len() / 6).find_map(|k| {
            let [before, at, after] = [loss(k - 1), loss(k), loss(k + 1)];
            if at >= before || at > after || (1.0 - complements[k]).norm_sqr() < 0.25 {
                return None;
            }
            let vertex = at - (after - before).powi(2) / (8.0 * (before + after - 2.0 * at));
            let lowest = (vertex - 2e-3).max(0.0);
            let height = (0.5 * count.evaluate_log_pgf(1.0 - lowest, lowest)).exp();
            let frequency = std::f64::consts::TAU * k as f64 / (masses.len() as f64 * step);
            // Binning damps frequency w by a factor of exp(-0.001 (w step)^8) for each draw.
            let max_step = (1.0 + 2e-3 * count.compute_mean()).powf(-0.125) / frequency;
            let error = height * (20.0 / (frequency * (hull.high - hull.low))).min(0.5);
            (height > accuracy.tolerance).then_some(Resonance { max_step, error })
        })
    }

    /// The step and the masses of a lattice whose period is 16 times the range of the bulk.
    fn bin_bulk(&self, resolution: usize) -> (f64, Vec<f64>) {
        let central = self.source.find_central_range(0.005);
        let mut range = Bounds {
            low: central.low - self.origin,
            high: central.high - self.origin,
        };
        let mut cumulative = 0.0;
        let total: f64 = self.atoms.iter().map(|atom| atom.1).sum();
        let mut atoms = self.atoms.clone();
        atoms.retain(|&(value, mass)| {
            cumulative += mass;
            let is_central = cumulative > 0.005 * total && cumulative - mass < 0.995 * total;
            if is_central {
                range = range.unite(Bounds {
                    low: value,
                    high: value,
                });
            }
            is_central
        });
        let width = range.high.max(0.0) - range.low.min(0.0);
        let grid = Grid::from_size(2.0 * width / resolution as f64, LANES * resolution);
        let mut masses = bin_points(&atoms, &grid);
        for segment in self
            .segments
            .iter()
            .filter_map(|segment| segment.restrict_to(range))
        {
            grid.add_lattice(&segment.bin_panels(grid.step), &mut masses);
        }
        (grid.step, masses)
    }
}
