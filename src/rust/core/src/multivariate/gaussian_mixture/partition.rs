//! Groups points into a bounded number of cells, whatever their order.

use std::collections::BinaryHeap;
use std::ops::Range;

use crate::data::{Vector, WeightedPoints};
use crate::numerics::parallel;
use crate::numerics::simd::{LANES, lanes};

/// Moves a threshold off the mean, where symmetric data have points that rounding would assign.
const THRESHOLD_OFFSET: f64 = 1e-5;

/// A point, with its weight and its row in the lanes that no dimension uses.
type Entry = Vector;
const WEIGHT_LANE: usize = LANES - 2;
const ROW_LANE: usize = LANES - 1;

/// The rows of each of at most `max_cells` cells. The cell with the largest product of weight and
/// standard deviation is split at its mean, along its widest axis, until none is left to split.
pub fn partition_points(points: &WeightedPoints, max_cells: usize) -> Vec<Vec<usize>> {
    let build_entry = |row: usize| {
        let mut entry = points.matrix.get_point(row);
        (entry[WEIGHT_LANE], entry[ROW_LANE]) = (points.weights.get(row), row as f64);
        entry
    };
    let mut entries: Vec<Entry> = (0..points.matrix.row_count()).map(build_entry).collect();
    let mut queue = BinaryHeap::from([Split::new(&entries, 0..entries.len())]);
    while queue.len() < max_cells && queue.peek().is_some_and(|split| split.priority > 0) {
        parallel::checkpoint(None);
        let split = queue.pop().expect("the queue is not empty");
        let (start, end, mut middle) = (split.start, split.end, split.start);
        let threshold = f64::from_bits(split.threshold_bits);
        for index in start..end {
            let is_below = entries[index][split.axis] <= threshold;
            entries.swap(index, middle);
            middle += usize::from(is_below);
        }
        if middle == start || middle == end {
            queue.push(Split {
                priority: 0,
                ..split
            });
        } else {
            queue.extend([start..middle, middle..end].map(|range| Split::new(&entries, range)));
        }
    }
    let mut splits = queue.into_vec();
    splits.sort_unstable_by_key(|split| split.start);
    let list_rows = |split: &Split| {
        let cell = entries[split.start..split.end].iter();
        cell.map(|entry| entry[ROW_LANE] as usize).collect()
    };
    splits.iter().map(list_rows).collect()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Split {
    /// The bits of a non-negative float, in single precision so that rounding breaks no tie.
    priority: u32,
    start: usize,
    end: usize,
    axis: usize,
    threshold_bits: u64,
}

impl Split {
    fn new(entries: &[Entry], range: Range<usize>) -> Self {
        let origin = entries[range.start];
        let (mut weight, mut sums, mut squares) = (0.0, [0.0; LANES], [0.0; LANES]);
        for entry in &entries[range.clone()] {
            let offset = lanes(|k| entry[k] - origin[k]);
            weight += entry[WEIGHT_LANE];
            sums = lanes(|k| sums[k] + entry[WEIGHT_LANE] * offset[k]);
            squares = lanes(|k| squares[k] + entry[WEIGHT_LANE] * offset[k] * offset[k]);
        }
        let sd = lanes(|k| {
            (squares[k] / weight - (sums[k] / weight).powi(2))
                .max(0.0)
                .sqrt()
        });
        let choose_wider = |a: usize, b: usize| if sd[b] > (1.0 + 1e-6) * sd[a] { b } else { a };
        let axis = (0..WEIGHT_LANE).fold(0, choose_wider);
        let threshold = origin[axis] + sums[axis] / weight + THRESHOLD_OFFSET * sd[axis];
        Self {
            priority: ((weight * sd[axis]) as f32).to_bits(),
            start: range.start,
            end: range.end,
            axis,
            threshold_bits: threshold.to_bits(),
        }
    }
}
