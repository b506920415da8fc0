//! A mergeable summary of a sample, indexed by the exponent and leading mantissa bits of each
//! value's distance to the nearest anchor. `R/database-query.R` computes the same bins in SQL.

use std::ops::Range;

use multiversion::multiversion;
use serde::Deserialize;

use super::bin::{Bin, compute_tie_tolerance, merge_near_ties, sum_bins};
use super::point_mass::MAX_DISCRETE_VALUES;
use super::sample::{MAX_TABLE_LENGTH, Row, Sample};
use crate::numerics::parallel;
use crate::numerics::sort::sort_by_value;

/// Bins in each of the 4 halves of [low, center] and [center, high].
const BINS_PER_SIDE: usize = 6 << 9;
/// In each refinement, bins with several values and more than this fraction of the weight are
/// binned again. Most bins that the first leaves heavy hold a heap, which needs no more detail.
const MAX_BIN_FRACTIONS: [f64; 6] = [0.005, 0.1, 0.1, 0.1, 0.1, 0.1];
const BLOCK_LENGTH: usize = 64;

/// The occupied bins, in increasing order. They depend on neither row order nor thread count.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Vec<Bin>")]
pub struct Histogram {
    pub bins: Vec<Bin>,
}

impl From<Vec<Bin>> for Histogram {
    fn from(mut bins: Vec<Bin>) -> Self {
        sort_by_value(&mut bins, |bin| bin.low);
        Self { bins }
    }
}

impl Histogram {
    /// A small sample has a bin for each distinct value. A large one is read once, and again only
    /// where [`Self::find_unresolved_bins`] finds a narrow cluster far from every anchor.
    pub fn new(sample: &Sample) -> Self {
        if sample.n <= MAX_TABLE_LENGTH as f64 {
            return Self::from_table(&sample.to_table());
        }
        let mut histogram = Self {
            bins: bin_sample(sample, 1),
        };
        for refinement in 0.. {
            let runs = histogram.find_unresolved_bins(refinement);
            if runs.is_empty() {
                break;
            }
            for (run, coarsening) in runs.into_iter().rev() {
                let Bin { low, high, .. } = Bin::merge_all(&histogram.bins[run.clone()]);
                let part = sample
                    .filter(|value| (low <= value) & (value <= high))
                    .expect("a bin is not empty");
                histogram.bins.splice(run, bin_sample(&part, coarsening));
            }
        }
        histogram
    }

    /// A bin for each row of a sorted table.
    pub fn from_table(table: &Sample) -> Self {
        let to_bin = |row: Row| Bin {
            low: row.value,
            high: row.value,
            mean: row.value,
            weight: row.weight,
            count: row.count,
            squared_weight: row.squared_weight,
        };
        Self {
            bins: table.rows().map(to_bin).collect(),
        }
    }

    /// Runs of adjacent bins that hide detail: they are heavy, or may hold discrete values.
    /// `refinement` counts the refinements that have been made. Each run comes with the number of
    /// bins to join when it is binned again, which doubles as its weight halves.
    pub fn find_unresolved_bins(&self, refinement: usize) -> Vec<(Range<usize>, u32)> {
        let (bins, Some(max_fraction)) = (&self.bins, MAX_BIN_FRACTIONS.get(refinement)) else {
            return Vec::new();
        };
        let sum_weights = |bins: &[Bin]| sum_bins(bins, |bin| bin.weight);
        let total_weight = sum_weights(bins);
        let max_weight = match bins.len() {
            ..=MAX_DISCRETE_VALUES => 0.0,
            _ => max_fraction * total_weight,
        };
        let tolerance = compute_tie_tolerance(bins).max(1e-290);
        let mut runs: Vec<Range<usize>> = Vec::new();
        for (i, bin) in bins.iter().enumerate() {
            if bin.weight <= max_weight || bin.get_width() <= tolerance {
                continue;
            }
            match runs.last_mut() {
                Some(run) if bin.low - bins[run.end - 1].high <= bin.get_width() => run.end = i + 1,
                _ => runs.push(i..i + 1),
            }
        }
        let add_coarsening = |run: Range<usize>| {
            let halvings = (total_weight / sum_weights(&bins[run.clone()])).log2();
            (run, 1 << halvings.min(6.0) as u32)
        };
        runs.into_iter().map(add_coarsening).collect()
    }
}

impl Sample<'_> {
    /// The bins of the sample's histogram, with near ties merged.
    pub(super) fn get_bins(&self) -> &[Bin] {
        self.bins
            .get_or_init(|| merge_near_ties(&Histogram::new(self).bins))
    }
}

/// Maps a value to its bin. The anchors are the extremes, for poles and thresholds, and zero or
/// else the mean, for a peak between two long tails.
#[derive(Clone, Copy)]
struct BinIndexer {
    anchors: [f64; 4],
    /// Where sides 1, 2 and 3 start.
    breaks: [f64; 3],
    inverse_half_widths: [f64; 2],
    index_mask: u64,
}

impl BinIndexer {
    fn new(sample: &Sample, coarsening: u32) -> Self {
        let (low, high) = (sample.low, sample.high);
        let center = if low < 0.0 && high > 0.0 {
            0.0
        } else {
            sample.mean
        };
        let half_widths = [0.5 * (center - low), 0.5 * (high - center)];
        Self {
            anchors: [low, center, center, high],
            breaks: [low + half_widths[0], center, center + half_widths[1]],
            inverse_half_widths: half_widths.map(|width| width.max(1e-300).recip()),
            index_mask: !u64::from(coarsening - 1),
        }
    }

    /// The bin's index and the signed distance to its anchor. The 4 octaves of distance furthest
    /// from an anchor have 128 bins each, the next 8 have 64, the next 16 have 32, and so on.
    #[inline(always)]
    fn locate(self, value: f64) -> (usize, f64) {
        const MIN_RATIO: f64 = f64::from_bits(((1023 - 252) << 52) + 1);
        const INTEGER_SHIFT: f64 = (1u64 << 52) as f64;
        let [a, b, c] = self.breaks;
        let (first, second, third) = (value >= a, value >= b, value >= c);
        // A plain `if` between two fields would compile to scalar loads.
        let select = |condition: bool, a: f64, b: f64| {
            let mask = u64::from(condition).wrapping_neg();
            f64::from_bits(a.to_bits() & mask | b.to_bits() & !mask)
        };
        let [low, center, _, high] = self.anchors;
        let offset = value - select(third, high, select(first, center, low));
        let [lower, upper] = self.inverse_half_widths;
        let ratio = offset.abs() * select(second, upper, lower);
        let ratio = ratio.clamp(MIN_RATIO, 1.0);
        // The bits of a float are a piecewise linear logarithm, which is applied twice.
        let depth = (1f64.to_bits() - ratio.to_bits()) >> 45;
        let depth = f64::from_bits(depth | INTEGER_SHIFT.to_bits()) - (INTEGER_SHIFT - 512.0);
        let index = ((depth.to_bits() - 512f64.to_bits()) >> 43) & self.index_mask;
        let [first, second, third] = [u64::from(first), u64::from(second), u64::from(third)];
        (
            (index + (first + second + third) * BINS_PER_SIDE as u64) as usize,
            offset,
        )
    }
}

/// Running totals of one bin, paired so that a row costs one vector addition and one minimum.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Accumulator {
    /// The weight, and the weighted sum of the distances to the anchor.
    sums: [f64; 2],
    /// The lowest value, and the highest negated.
    minima: [f64; 2],
}

impl Accumulator {
    const EMPTY: Self = Self {
        sums: [0.0; 2],
        minima: [f64::INFINITY; 2],
    };

    #[inline(always)]
    fn add(&mut self, sums: [f64; 2], minima: [f64; 2]) {
        self.sums = [self.sums[0] + sums[0], self.sums[1] + sums[1]];
        // Adding zero makes the store unconditional. A masked store is several times slower.
        let min = |a: f64, b: f64| (if a < b { a } else { b }) + 0.0;
        self.minima = [
            min(self.minima[0], minima[0]),
            min(self.minima[1], minima[1]),
        ];
    }
}

/// `coarsening`, a power of 2, is the number of adjacent bins to join.
fn bin_sample(sample: &Sample, coarsening: u32) -> Vec<Bin> {
    let indexer = BinIndexer::new(sample, coarsening);
    let row_count = sample.values().len();
    let piece_length = row_count
        .div_ceil((row_count >> 19).clamp(2, 16))
        .clamp(1 << 17, 1 << 24);
    let pieces = parallel::map_pieces(row_count, piece_length, 1.5, |rows| {
        accumulate_rows(sample, rows, indexer)
    });
    let mut bins = Vec::with_capacity(row_count.min(2 * BINS_PER_SIDE));
    for (side, anchor) in indexer.anchors.into_iter().enumerate() {
        for step in 0..BINS_PER_SIDE {
            // Sides 0 and 2 start at their anchor, where the index is highest.
            let index = side * BINS_PER_SIDE + [BINS_PER_SIDE - 1 - step, step][side % 2];
            if pieces.iter().all(|piece| piece.0[index].sums[0] == 0.0) {
                continue;
            }
            let (mut total, mut count, mut squared_weight) = (Accumulator::EMPTY, 0.0, 0.0);
            for (accumulators, weighted_totals) in &pieces {
                let Accumulator { sums, minima } = accumulators[index];
                let [more, squares] = *weighted_totals.get(index).unwrap_or(&[sums[0]; 2]);
                total.add(sums, minima);
                (count, squared_weight) = (count + more, squared_weight + squares);
            }
            let (low, high) = (total.minima[0], 0.0 - total.minima[1]);
            bins.push(Bin {
                low,
                high,
                mean: (anchor + total.sums[1] / total.sums[0]).clamp(low, high),
                weight: total.sums[0],
                count,
                squared_weight,
            });
        }
    }
    bins
}

/// Each bin's accumulator and, if there are weights, its count and sum of squared weights. Indices
/// come first and the additions second, so that the first half vectorises.
#[multiversion(targets = "simd")]
fn accumulate_rows(
    sample: &Sample,
    rows: Range<usize>,
    indexer: BinIndexer,
) -> (Vec<Accumulator>, Vec<[f64; 2]>) {
    const BIN_COUNT: usize = 4 * BINS_PER_SIDE;
    let is_weighted = sample.weights().is_some();
    let mut accumulators = vec![Accumulator::EMPTY; BIN_COUNT];
    let mut weighted_totals = vec![[0.0; 2]; usize::from(is_weighted) * BIN_COUNT];
    let (mut indices, mut offsets) = ([0; BLOCK_LENGTH], [0.0; BLOCK_LENGTH]);
    let blocks = sample.values()[rows.clone()].chunks(BLOCK_LENGTH);
    for (start, block) in rows.step_by(BLOCK_LENGTH).zip(blocks) {
        let length = block.len().min(BLOCK_LENGTH);
        for i in 0..length {
            (indices[i], offsets[i]) = indexer.locate(block[i]);
        }
        if is_weighted || length < BLOCK_LENGTH {
            for i in 0..length {
                let (row, value, index, offset) =
                    (sample.get_row(start + i), block[i], indices[i], offsets[i]);
                accumulators[index].add([row.weight, row.weight * offset], [value, -value]);
                if let Some(totals) = weighted_totals.get_mut(index) {
                    *totals = [totals[0] + row.count, totals[1] + row.squared_weight];
                }
            }
        } else {
            // Reading 8 indices before the first addition keeps each read from waiting on a write.
            for (k, &group) in indices.as_chunks::<8>().0.iter().enumerate() {
                for (i, index) in (8 * k..).zip(group) {
                    accumulators[index.min(BIN_COUNT - 1)]
                        .add([1.0, offsets[i]], [block[i], -block[i]]);
                }
            }
        }
    }
    (accumulators, weighted_totals)
}
