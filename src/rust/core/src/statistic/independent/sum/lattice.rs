//! Masses at multiples of a step, with binning and interpolation by Lagrange polynomials of degree 7.

use multiversion::multiversion;

use super::accuracy::Accuracy;
use crate::density::Bounds;
use crate::numerics::simd::{LANES, Lanes, fma, lanes, sum_lanes};

/// The stencil of a point in cell j starts at j minus this.
pub const STENCIL_OFFSET: usize = 3;

/// Row k holds the coefficients of u^k in the Lagrange polynomials of the nodes -3 to 4.
const LAGRANGE_COEFFICIENTS: [Lanes; LANES] = {
    let mut rows = [[0.0; LANES]; LANES];
    let mut node = 0;
    while node < LANES {
        rows[0][node] = 1.0;
        let mut other = 0;
        while other < LANES {
            let mut k = LANES;
            while k > 0 && other != node {
                k -= 1;
                let lower = if k > 0 { rows[k - 1][node] } else { 0.0 };
                let root = other as f64 - STENCIL_OFFSET as f64;
                rows[k][node] = (lower - root * rows[k][node]) / (node as f64 - other as f64);
            }
            other += 1;
        }
        node += 1;
    }
    rows
};

/// Adds `mass` times the weights of a point at `offset` in [0, 1] within its cell.
#[inline(always)]
pub fn add_weights(sums: &mut Lanes, offset: f64, mass: f64) {
    let mut weights = LAGRANGE_COEFFICIENTS[LANES - 1];
    for row in LAGRANGE_COEFFICIENTS[..LANES - 1].iter().rev() {
        weights = lanes(|l| fma(weights[l], offset, row[l]));
    }
    *sums = lanes(|l| fma(weights[l], mass, sums[l]));
}

/// Mass j lies at (`first` + j) `step`.
#[derive(Clone)]
pub struct Lattice {
    pub step: f64,
    pub first: i64,
    pub masses: Vec<f64>,
}

impl Lattice {
    #[inline(always)]
    pub fn get_position(&self, index: f64) -> f64 {
        (self.first as f64 + index) * self.step
    }

    /// The interval in which every stencil is complete.
    pub fn get_range(&self) -> Bounds {
        let [low, high] = [LANES / 2, self.masses.len() - LANES / 2 - 1]
            .map(|index| self.get_position(index as f64));
        Bounds { low, high }
    }

    /// Removes a mass of at most `threshold` from each end. `None` if nothing remains.
    pub fn trim_ends(mut self, threshold: f64) -> Option<Self> {
        let build_test = || {
            let mut total = 0.0;
            move |mass: &f64| {
                total += mass.abs();
                total > threshold
            }
        };
        let start = self
            .masses
            .iter()
            .position(build_test())?
            .saturating_sub(LANES / 2 + 1);
        let end = self.masses.iter().rposition(build_test())? + LANES / 2 + 2;
        self.masses.truncate(end);
        self.masses.drain(..start.min(end));
        self.first += start as i64;
        (self.masses.len() > LANES + 1).then_some(self)
    }

    /// The absolute eighth difference, centred on each cell from index 4.
    fn iterate_differences(&self) -> impl Iterator<Item = (f64, &[f64; LANES + 1])> {
        self.masses.array_windows().map(|m: &[f64; LANES + 1]| {
            let even = (m[0] + m[8]) + 28.0 * (m[2] + m[6]) + 70.0 * m[4];
            ((even - 8.0 * (m[1] + m[7]) - 56.0 * (m[3] + m[5])).abs(), m)
        })
    }

    /// The positions at which the lattice, with its masses times `weight`, does not resolve the density.
    /// The relative tolerance grows as the mass to the power -1/3, to about 1e-3 in the far tail.
    pub fn iterate_rough_points(
        &self,
        weight: f64,
        accuracy: Accuracy,
    ) -> impl Iterator<Item = f64> {
        let factor = weight * (6.0 * accuracy.tolerance).powi(3);
        let floor = 100.0 * accuracy.mass_floor;
        let is_rough = move |difference: f64, mass: f64| {
            weight * difference > floor
                && (weight * difference).powi(3) > factor * weight * mass * mass
        };
        let cells = self.iterate_differences().enumerate();
        cells
            .filter(move |(_, (difference, m))| is_rough(*difference, m[4]))
            .map(|(index, _)| self.get_position((index + LANES / 2) as f64))
    }
}

/// The largest absolute eighth difference.
pub fn compute_roughness(lattices: &[Lattice]) -> f64 {
    let differences = lattices.iter().flat_map(Lattice::iterate_differences);
    differences.fold(0.0, |largest, (difference, _)| {
        if difference > largest {
            difference
        } else {
            largest
        }
    })
}

/// The intervals that hold all but a few times `mass_floor`. The threshold is as high as that
/// allows, so that it lies above rounding error, which cancels in the omitted mass.
pub fn find_occupied_region(lattices: &[Lattice], mass_floor: f64) -> Vec<Bounds> {
    let is_harmless = |threshold: &f64| {
        let masses = lattices.iter().flat_map(|lattice| &lattice.masses);
        masses
            .filter(|mass| mass.abs() <= *threshold)
            .sum::<f64>()
            .abs()
            < 3.0 * mass_floor
    };
    let thresholds = [0.1, 0.03, 0.01, 0.003].map(|fraction| fraction * mass_floor);
    let threshold = thresholds
        .into_iter()
        .find(is_harmless)
        .unwrap_or(1e-3 * mass_floor);
    let occupied = lattices.iter().flat_map(|lattice| {
        let cells = lattice
            .masses
            .iter()
            .enumerate()
            .filter(|cell| cell.1.abs() > threshold);
        cells.map(|(index, _)| Bounds {
            low: lattice.get_position(index as f64 - 1.0),
            high: lattice.get_position(index as f64 + 1.0),
        })
    });
    merge_intervals(occupied, 8.0 * lattices[0].step)
}

/// Adds the density of `lattice` at the increasing `points` to `densities`.
#[multiversion(targets = "simd")]
pub fn add_densities(lattice: &Lattice, points: &[f64], densities: &mut [f64]) {
    let (range, inverse_step) = (lattice.get_range(), 1.0 / lattice.step);
    let last_index = (lattice.masses.len() + STENCIL_OFFSET - LANES) as i64;
    let start = points.partition_point(|&x| x < range.low);
    for (&x, density) in points[start..].iter().zip(&mut densities[start..]) {
        if x >= range.high {
            break;
        }
        let position = x * inverse_step - lattice.first as f64;
        let (mut weights, index) = (
            [0.0; LANES],
            (position as i64).clamp(STENCIL_OFFSET as i64, last_index),
        );
        add_weights(&mut weights, position - index as f64, inverse_step);
        let stencil = &lattice.masses[index as usize - STENCIL_OFFSET..][..LANES];
        *density += sum_lanes(lanes(|l| weights[l] * stencil[l]));
    }
}

/// Joins increasing `intervals` that are at most `gap` apart.
pub fn merge_intervals(intervals: impl IntoIterator<Item = Bounds>, gap: f64) -> Vec<Bounds> {
    let mut merged: Vec<Bounds> = Vec::new();
    for interval in intervals {
        match merged.last_mut() {
            Some(last) if interval.low - last.high <= gap => *last = last.unite(interval),
            _ => merged.push(interval),
        }
    }
    merged
}

pub fn intersect_regions(first: &[Bounds], second: &[Bounds]) -> Vec<Bounds> {
    let pairs = first.iter().flat_map(|a| {
        second.iter().map(|b| Bounds {
            low: a.low.max(b.low),
            high: a.high.min(b.high),
        })
    });
    pairs
        .filter(|interval| interval.low < interval.high)
        .collect()
}
