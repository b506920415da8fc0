//! Binning unsorted rows: in arrays where they are dense, and by sorting where they are sparse.

use std::ops::Range;

use multiversion::multiversion;

use super::cell_grid::{Cell, Grid, Powers, bin_sorted};
use super::{Point, Sample};
use crate::numerics::parallel;
use crate::numerics::simd::{
    LANES, Lanes, ROUNDING_SHIFT, build_mask, iterate_set_bits, lanes, sum_lanes,
};
use crate::numerics::sort::sort_by_value;

const BLOCK: usize = 64;
const MAX_WINDOWS: usize = 12;
const MAX_SLOTS: f64 = 65_536.0;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Moments(Lanes);

/// Which cells are needed.
#[derive(Clone, Copy)]
pub(super) enum Extent {
    /// Those that contain the values from the first number to the second.
    Range(f64, f64),
    /// All, but only modulo this number of cells, so that they may be wrapped into one period.
    Period(f64),
}

pub(super) fn bin_unsorted(sample: &Sample, grid: Grid, extent: Extent) -> Vec<Cell> {
    let (low, high, period) = match extent {
        Extent::Range(low, high) => (low, high, None),
        Extent::Period(size) => (sample.low, sample.high, Some(size)),
    };
    let range = [low, high].map(|value| grid.locate(value).0);
    let period = period.filter(|&size| size <= MAX_SLOTS && range[1] - range[0] > size);
    let windows = match period {
        Some(size) => vec![Window {
            first: 0.0,
            last: size - 1.0,
            slot: 0,
        }],
        None => find_dense_windows(sample, grid, range),
    };
    let (rows, slots) = (
        sample.values().len(),
        windows.iter().map(Window::len).sum::<usize>(),
    );
    // Each piece has its own cells, so there are few pieces where cells are many.
    let piece = rows
        .div_ceil((rows / (16 * slots + 1)).clamp(2, 16))
        .clamp(1 << 15, 1 << 23);
    let mut pieces = parallel::map_pieces(rows, piece, 1.2, |rows| {
        bin_piece(sample, rows, grid, &windows, range, period)
    })
    .into_iter();
    let (mut sums, mut sparse_points) = pieces.next().expect("a sample has rows");
    for (more, more_sparse_points) in pieces {
        for (Moments(sum), Moments(add)) in sums.iter_mut().zip(&more) {
            *sum = lanes(|r| sum[r] + add[r]);
        }
        sparse_points.extend(more_sparse_points);
    }
    sort_by_value(&mut sparse_points, |point| point.0);
    let mut cells = Vec::with_capacity(slots + sparse_points.len());
    let mut sparse_points = &sparse_points[..];
    for window in &windows {
        let before;
        (before, sparse_points) = sparse_points
            .split_at(sparse_points.partition_point(|point| grid.locate(point.0).0 < window.first));
        bin_sorted(before.iter().copied(), grid, &mut cells);
        let stored = sums[window.slot..][..window.len()].iter().zip(0u32..);
        let cell = |(&Moments(moments), i)| Cell {
            index: window.first + f64::from(i),
            moments,
        };
        cells.extend(stored.map(cell).filter(|cell| cell.moments[0] > 0.0));
    }
    bin_sorted(sparse_points.iter().copied(), grid, &mut cells);
    cells
}

/// Cells from `first` to `last`, held in an array from position `slot`.
struct Window {
    first: f64,
    last: f64,
    slot: usize,
}

impl Window {
    fn len(&self) -> usize {
        (self.last - self.first) as usize + 1
    }
}

/// The ranges, in order, where points outnumber cells. Points outside them are sorted instead.
fn find_dense_windows(sample: &Sample, grid: Grid, [first, last]: [f64; 2]) -> Vec<Window> {
    let rows = sample.values().len() as f64;
    let mut ranges = vec![(first, last)];
    // The widest gap within a range, between cells that the subsample hit.
    let mut gap = 2.0 * rows / 256f64.max(rows / 64.0).min(8192.0);
    let size = |ranges: &[(f64, f64)]| ranges.iter().map(|(first, last)| last - first).sum::<f64>();
    let mut max_size = (rows / 4.0).min(8192.0);
    while size(&ranges) > max_size {
        let hits: Vec<f64> = sample
            .get_subsample()
            .iter()
            .map(|entry| grid.locate(entry.0).0)
            .filter(|index| (first..=last).contains(index))
            .collect();
        let mut runs: Vec<&[f64]> = hits
            .chunk_by(|a, b| b - a <= gap)
            .filter(|run| run.len() > 4)
            .collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
        runs.truncate(MAX_WINDOWS);
        sort_by_value(&mut runs, |run| run[0]);
        let margin = (0.5 * gap - 1.0).floor().max(0.0);
        ranges = runs
            .iter()
            .map(|run| {
                (
                    (run[0] - margin).max(first),
                    (run[run.len() - 1] + margin).min(last),
                )
            })
            .collect();
        (gap, max_size) = (0.5 * gap, MAX_SLOTS);
    }
    let allocate = |slot: &mut usize, (first, last)| {
        let window = Window {
            first,
            last,
            slot: *slot,
        };
        *slot += window.len();
        Some(window)
    };
    ranges.into_iter().scan(0, allocate).collect()
}

/// The windows' cells and the points outside them. Slots and offsets come first and the adds
/// second, so that the first half vectorises.
#[multiversion(targets = "simd")]
fn bin_piece(
    sample: &Sample,
    rows: Range<usize>,
    grid: Grid,
    windows: &[Window],
    [first, last]: [f64; 2],
    period: Option<f64>,
) -> (Vec<Moments>, Vec<Point>) {
    let (powers, slots) = (
        Powers::new(),
        windows.iter().map(Window::len).sum::<usize>(),
    );
    // Sparse points are added to one more cell, which is cheaper than a branch.
    let (mut all_cells, mut sparse_points) = (vec![Moments::default(); slots + 1], Vec::new());
    let cells = &mut all_cells[..=slots];
    let (mut indices, mut offsets, mut slot_indices) = ([0.0; BLOCK], [0.0; BLOCK], [0; BLOCK]);
    let mut weights = [1.0; BLOCK];
    for (start, block) in rows
        .clone()
        .step_by(BLOCK)
        .zip(sample.values()[rows].chunks(BLOCK))
    {
        if let Some(all) = sample.weights() {
            weights[..block.len()].copy_from_slice(&all[start..][..block.len()]);
        }
        weights[block.len()..].fill(0.0);
        for ((&value, index), offset) in block.iter().zip(&mut indices).zip(&mut offsets) {
            (*index, *offset) = grid.locate(value);
        }
        let inside = build_mask(&indices[..block.len()], |index| {
            (first <= index) & (index <= last)
        });
        if let Some(size) = period {
            indices
                .iter_mut()
                .for_each(|index| *index -= size * (*index / size).floor());
        }
        slot_indices.fill(slots as u64);
        for window in windows {
            let shift = ROUNDING_SHIFT + window.slot as f64;
            for (&index, slot_index) in indices.iter().zip(&mut slot_indices) {
                let slot = (index - window.first + shift).to_bits() & u64::from(u32::MAX);
                *slot_index = if (window.first <= index) & (index <= window.last) {
                    slot
                } else {
                    *slot_index
                };
            }
        }
        let outside = build_mask(&slot_indices[..block.len()], |slot_index| {
            slot_index == slots as u64
        });
        sparse_points.extend(iterate_set_bits(outside & inside).map(|i| (block[i], weights[i])));
        add_block(
            cells,
            &powers,
            &slot_indices,
            block.len(),
            &offsets,
            &weights,
        );
    }
    (all_cells, sparse_points)
}

/// Adds the moments of a block of points, whose weights are zero from `length` on.
#[inline(always)]
fn add_block(
    cells: &mut [Moments],
    powers: &Powers,
    slot_indices: &[u64; BLOCK],
    length: usize,
    offsets: &[f64; BLOCK],
    weights: &[f64; BLOCK],
) {
    if build_mask(&slot_indices[..length], |slot_index| {
        slot_index == slot_indices[0]
    }) == u64::MAX
    {
        // Sorted data would otherwise wait on each add to the same memory.
        let mut sums = [[0.0; LANES]; LANES];
        for (u, &weight) in offsets
            .as_chunks::<LANES>()
            .0
            .iter()
            .zip(weights.as_chunks::<LANES>().0)
        {
            let mut term = weight;
            for sum in &mut sums {
                *sum = lanes(|l| sum[l] + term[l]);
                term = lanes(|l| term[l] * u[l]);
            }
        }
        let cell = &mut cells[slot_indices[0] as usize].0;
        *cell = lanes(|r| cell[r] + sum_lanes(sums[r]));
    } else {
        // Reading eight indices before the first add keeps each read from waiting on a write.
        for (k, slot_indices) in slot_indices.as_chunks::<LANES>().0.iter().enumerate() {
            let mut indices = [0; LANES];
            for (index, &slot_index) in indices.iter_mut().zip(slot_indices) {
                *index = (slot_index as usize).min(cells.len() - 1);
            }
            for (l, &slot_index) in indices.iter().enumerate() {
                powers.add(
                    &mut cells[slot_index].0,
                    offsets[k * LANES + l],
                    weights[k * LANES + l],
                );
            }
        }
    }
}
