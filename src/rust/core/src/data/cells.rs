//! Binning that loses almost nothing: each cell keeps eight moments of its points' offsets.

use super::Sample;
use super::bin::Bin;
use super::cell_grid::{Cell, Grid, bin_sorted};
use super::unsorted_binning::{Extent, bin_unsorted};
use crate::numerics::accumulate;
use crate::numerics::simd::lanes;

/// Fewer cells cost less than the histogram that would trim them.
const MIN_TRIMMED_CELLS: f64 = 8192.0;

/// The occupied cells, in order, so that the cost does not depend on the range.
pub struct Cells {
    pub origin: f64,
    pub width: f64,
    pub cells: Vec<Cell>,
}

impl Cells {
    pub fn new(sample: &Sample, origin: f64, width: f64) -> Self {
        Self::from_extent(
            sample,
            origin,
            width,
            Extent::Range(sample.low, sample.high),
        )
    }

    /// The cells of a range beyond which no interval of length `radius` has `negligible` of the
    /// pairs within that distance, and the sum of the squared weight fractions beyond the range.
    pub fn from_dense_range(
        sample: &Sample,
        origin: f64,
        width: f64,
        radius: f64,
        negligible: f64,
    ) -> (Self, f64) {
        if sample.is_table() || sample.high - sample.low < MIN_TRIMMED_CELLS * width {
            return (Self::new(sample, origin, width), 0.0);
        }
        let bins = sample.get_bins();
        let local_weights = estimate_local_weights(bins, radius);
        let pair_weight: f64 = bins
            .iter()
            .zip(&local_weights)
            .map(|(bin, local)| bin.weight * local)
            .sum();
        let is_dense = |local: &f64| local * local >= 0.1 * negligible * pair_weight;
        let first = local_weights.iter().position(is_dense).unwrap_or(0);
        let last = local_weights
            .iter()
            .rposition(is_dense)
            .unwrap_or(bins.len() - 1);
        let omitted: f64 = bins[..first]
            .iter()
            .chain(&bins[last + 1..])
            .map(|bin| bin.squared_weight)
            .sum();
        (
            Self::from_extent(
                sample,
                origin,
                width,
                Extent::Range(bins[first].low, bins[last].high),
            ),
            omitted / sample.total_weight.powi(2),
        )
    }

    pub(super) fn from_extent(sample: &Sample, origin: f64, width: f64, extent: Extent) -> Self {
        let grid = Grid::new(origin, width);
        let mut cells = Vec::new();
        if sample.is_table() {
            bin_sorted(
                sample.rows().map(|row| (row.value, row.weight)),
                grid,
                &mut cells,
            );
        } else {
            cells = bin_unsorted(sample, grid, extent);
        }
        let inverse_total = sample.total_weight.recip();
        for cell in &mut cells {
            cell.moments = lanes(|r| cell.moments[r] * inverse_total);
        }
        Self {
            origin,
            width,
            cells,
        }
    }

    /// The mean and variance of a cell's points, in widths from the origin.
    pub fn compute_mean_and_variance(cell: &Cell) -> (f64, f64) {
        let [mass, first, second, ..] = cell.moments;
        let offset = first / mass;
        (
            cell.index + offset,
            (second / mass - offset * offset).max(0.0),
        )
    }
}

/// The weight within about `radius` of a value in each bin, if wider bins are uniform.
fn estimate_local_weights(bins: &[Bin], radius: f64) -> Vec<f64> {
    let cumulative = accumulate(std::iter::once(0.0).chain(bins.iter().map(|bin| bin.weight)));
    let (mut start, mut end) = (0, 0);
    let estimate = |bin: &Bin| {
        start += bins[start..]
            .iter()
            .take_while(|other| other.mean < bin.mean - radius)
            .count();
        end += bins[end..]
            .iter()
            .take_while(|other| other.mean <= bin.mean + radius)
            .count();
        (cumulative[end] - cumulative[start]) * (radius / bin.get_width()).min(1.0)
    };
    bins.iter().map(estimate).collect()
}
