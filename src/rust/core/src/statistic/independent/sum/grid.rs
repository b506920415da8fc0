//! A periodic lattice on which given intervals do not overlap.

use std::borrow::Cow;

use multiversion::multiversion;

use super::lattice::{Lattice, STENCIL_OFFSET, add_weights, merge_intervals};
use crate::density::Bounds;
use crate::numerics::Point;
use crate::numerics::fft::choose_fft_size;
use crate::numerics::simd::{LANES, exp};

/// Cells added at each end of an interval, for the stencils of binning and interpolation.
const PADDING: f64 = 14.0;
/// Beyond this many cells from zero, rounding error approaches a whole cell.
const MAX_CELL_INDEX: f64 = 2e15;
const MIN_STEP: f64 = 1e-300;
/// The logarithm of the factor by which a tilt reduces mass that wraps around.
const HEAD_DAMPING: f64 = 18.0;
const MAX_INTERVALS: usize = 1024;

pub struct Grid {
    pub step: f64,
    pub size: usize,
    /// The first and last cell of each interval.
    pub intervals: Vec<Bounds>,
    /// The mass of cell j is multiplied by exp(-`tilt` j) for a transform, which damps wrap-around.
    pub tilt: f64,
}

impl Grid {
    pub fn from_size(step: f64, size: usize) -> Self {
        Self {
            step,
            size: choose_fft_size(size),
            intervals: Vec::new(),
            tilt: 0.0,
        }
    }

    /// A grid with `cell_count` cells from zero to `end`, for a sum that has more mass beyond them.
    pub fn from_head(end: f64, cell_count: usize) -> Option<Self> {
        let grid = Self::from_size(end / (cell_count as f64 - 0.5), 2 * cell_count);
        let cells = Bounds {
            low: -PADDING,
            high: cell_count as f64 - 1.0,
        };
        let tilt = HEAD_DAMPING / grid.size as f64;
        (grid.step > MIN_STEP).then(|| Self {
            intervals: vec![cells],
            tilt,
            ..grid
        })
    }

    /// The last quarter of the period holds the cells below zero.
    pub fn apply_tilt<'a>(&self, masses: &'a [f64]) -> Cow<'a, [f64]> {
        let tilt = |(index, mass): (usize, &f64)| {
            let cell = index as f64
                - if 4 * index >= 3 * self.size {
                    self.size as f64
                } else {
                    0.0
                };
            mass * exp(-self.tilt * cell)
        };
        if self.tilt == 0.0 {
            masses.into()
        } else {
            masses.iter().enumerate().map(tilt).collect()
        }
    }

    /// The smallest grid with a size in `sizes` and at most `max_step` that holds the increasing
    /// intervals of `region`. Gaps take no cells if some step folds the intervals without overlap.
    pub fn new(region: &[Bounds], max_step: f64, [min_size, max_size]: [usize; 2]) -> Option<Self> {
        let (mut region, mut gap) = (region.to_vec(), max_step);
        while region.len() > MAX_INTERVALS {
            gap *= 2.0;
            region = merge_intervals(region, gap);
        }
        let length: f64 = region
            .iter()
            .map(|interval| interval.high - interval.low)
            .sum();
        let padding = (2.0 * PADDING + 4.0) * region.len() as f64;
        let needed = (length / max_step + padding + 1.0).min(2.0 * max_size as f64);
        let mut size = choose_fft_size(min_size.max(needed as usize));
        let step = length / (size as f64 - padding);
        let magnitude = region.last()?.high.max(-region[0].low);
        if !(step.is_finite() && step > MIN_STEP.max(magnitude / MAX_CELL_INDEX)) {
            return None;
        }
        while size <= max_size {
            let steps = (0..32).map(|attempt| step * (1.0 - 0.007_31 * f64::from(attempt)));
            let mut grids = steps.map(|step| Self::cover_region(&region, step, size));
            if let Some(grid) = grids.find(Self::is_free_of_overlap) {
                return Some(grid);
            }
            size = choose_fft_size(size + 1);
        }
        None
    }

    fn cover_region(region: &[Bounds], step: f64, size: usize) -> Self {
        let cover = |interval: &Bounds| Bounds {
            low: (interval.low / step - PADDING).floor(),
            high: (interval.high / step + PADDING).ceil(),
        };
        Self {
            step,
            size,
            intervals: merge_intervals(region.iter().map(cover), 0.0),
            tilt: 0.0,
        }
    }

    fn is_free_of_overlap(&self) -> bool {
        let fold = |cells: &Bounds| {
            (
                self.wrap_index(cells.low as i64),
                (cells.high - cells.low) as usize,
            )
        };
        let mut folded: Vec<(usize, usize)> = self.intervals.iter().map(fold).collect();
        folded.sort_unstable();
        folded.push((folded[0].0 + self.size, 0));
        folded
            .array_windows()
            .all(|[(start, length), (next, _)]| start + length < *next)
    }

    #[inline(always)]
    pub fn wrap_index(&self, cell: i64) -> usize {
        cell.rem_euclid(self.size as i64) as usize
    }

    /// Adds `lattice` to the `masses` of one period.
    pub fn add_lattice(&self, lattice: &Lattice, masses: &mut [f64]) {
        let (mut start, mut rest) = (self.wrap_index(lattice.first), &lattice.masses[..]);
        while !rest.is_empty() {
            masses[start..]
                .iter_mut()
                .zip(rest)
                .for_each(|(sum, mass)| *sum += mass);
            (start, rest) = (0, &rest[rest.len().min(self.size - start)..]);
        }
    }

    /// The lattice of each interval, from the `masses` of one period.
    pub fn unfold_masses(&self, masses: &[f64]) -> Vec<Lattice> {
        let unfold = |cells: &Bounds| {
            let (before, after) = masses.split_at(self.wrap_index(cells.low as i64));
            let length = (cells.high - cells.low) as usize + 1;
            let head = &after[..length.min(after.len())];
            let mut masses = [head, &before[..length - head.len()]].concat();
            if self.tilt != 0.0 {
                for (index, mass) in masses.iter_mut().enumerate() {
                    *mass *= exp(self.tilt * (cells.low + index as f64));
                }
            }
            Lattice {
                step: self.step,
                first: cells.low as i64,
                masses,
            }
        };
        self.intervals.iter().map(unfold).collect()
    }
}

/// The masses of `points` on the periodic `grid`.
#[multiversion(targets = "simd")]
pub fn bin_points(points: &[Point], grid: &Grid) -> Vec<f64> {
    let mut masses = vec![0.0; grid.size + LANES];
    for &(value, mass) in points {
        let position = value / grid.step;
        let index = grid.wrap_index((position.floor() - STENCIL_OFFSET as f64) as i64);
        let stencil = masses[index..]
            .first_chunk_mut()
            .expect("the buffer is padded");
        add_weights(stencil, position - position.floor(), mass);
    }
    for (index, mass) in masses.split_off(grid.size).into_iter().enumerate() {
        masses[index] += mass;
    }
    masses
}
