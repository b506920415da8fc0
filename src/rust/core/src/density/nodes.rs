//! Sorted weighted points, laid out for vector sums and for tails in logarithmic time.

use std::borrow::Cow;
use std::ops::Range;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::{Bounds, Side};
use crate::numerics::Point;
use crate::numerics::simd::{LANES, Lanes, sum_lanes};

/// `values` and `weights` are padded with zero-weight points to whole blocks of [`LANES`].
/// `lower_weights[k]` is the weight of the blocks before block k, and `upper_weights[k]` the rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Nodes<'a> {
    pub values: Cow<'a, [f64]>,
    pub weights: Cow<'a, [f64]>,
    pub lower_weights: Cow<'a, [f64]>,
    pub upper_weights: Cow<'a, [f64]>,
}

impl FromIterator<Point> for Nodes<'_> {
    /// The points must be in increasing order of value.
    fn from_iter<I: IntoIterator<Item = Point>>(points: I) -> Self {
        let (mut values, mut weights): (Vec<f64>, Vec<f64>) = points.into_iter().unzip();
        values.resize(
            values.len().next_multiple_of(LANES),
            values.last().copied().unwrap_or(0.0),
        );
        weights.resize(values.len(), 0.0);
        let blocks = weights.as_chunks::<LANES>().0;
        let (mut lower_weights, mut upper_weights) =
            (vec![0.0; blocks.len() + 1], vec![0.0; blocks.len() + 1]);
        for (k, back) in (0..blocks.len()).zip((0..blocks.len()).rev()) {
            lower_weights[k + 1] = lower_weights[k] + sum_lanes(blocks[k]);
            upper_weights[back] = upper_weights[back + 1] + sum_lanes(blocks[back]);
        }
        Self {
            values: values.into(),
            weights: weights.into(),
            lower_weights: lower_weights.into(),
            upper_weights: upper_weights.into(),
        }
    }
}

impl<'a> Nodes<'a> {
    /// The four fields end to end, as a saved fit holds them.
    pub fn pack(&self) -> Vec<f64> {
        [
            &self.values[..],
            &self.weights,
            &self.lower_weights,
            &self.upper_weights,
        ]
        .concat()
    }

    pub fn unpack(packed: &'a [f64]) -> Self {
        let blocks = packed.len() / (2 * LANES + 2);
        let (values, rest) = packed.split_at(blocks * LANES);
        let (weights, rest) = rest.split_at(blocks * LANES);
        let (lower_weights, upper_weights) = rest.split_at(blocks + 1);
        Self {
            values: values.into(),
            weights: weights.into(),
            lower_weights: lower_weights.into(),
            upper_weights: upper_weights.into(),
        }
    }

    pub fn single(value: f64, weight: f64) -> Self {
        Self::from_iter([(value, weight)])
    }

    pub fn total_weight(&self) -> f64 {
        self.upper_weights[0]
    }

    /// The lowest and highest value, or [`Bounds::EMPTY`].
    pub fn get_range(&self) -> Bounds {
        let ends = self.values.first().zip(self.values.last());
        ends.map_or(Bounds::EMPTY, |(&low, &high)| Bounds { low, high })
    }

    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.points_in(0..self.values.len() / LANES)
    }

    /// The points of these blocks, without the padding.
    pub(super) fn points_in(&self, blocks: Range<usize>) -> impl Iterator<Item = Point> {
        let range = blocks.start * LANES..blocks.end * LANES;
        let points = self.values[range.clone()]
            .iter()
            .copied()
            .zip(self.weights[range].iter().copied());
        points.filter(|&(_, weight)| weight != 0.0)
    }

    pub fn scale_weights(&mut self, factor: f64) {
        for column in [
            &mut self.weights,
            &mut self.lower_weights,
            &mut self.upper_weights,
        ] {
            column
                .to_mut()
                .iter_mut()
                .for_each(|weight| *weight *= factor);
        }
    }

    /// The blocks that hold every point from `low` to `high`. The caller reads them all anyway, so
    /// a linear scan to their end costs less than a second search.
    #[inline(always)]
    pub(super) fn find_blocks(&self, low: f64, high: f64) -> Range<usize> {
        let blocks = self.values.as_chunks::<LANES>().0;
        let before = |block: &Lanes| block[LANES - 1] < low;
        let Some((first, last)) = blocks.first().zip(blocks.last()) else {
            return 0..0;
        };
        // Nodes are often about evenly spaced, and then this guess is within a block or two.
        let guess = (low - first[0]) / (last[0] - first[0]) * (blocks.len() - 1) as f64;
        let from = (guess as usize).min(blocks.len()).saturating_sub(2);
        let near = &blocks[from..blocks.len().min(from + 4)];
        let passed = near.iter().filter(|block| before(block)).count();
        let found = (passed > 0 || from == 0) && passed < near.len();
        let start = if found {
            from + passed
        } else {
            blocks.partition_point(before)
        };
        start
            ..start
                + blocks[start..]
                    .iter()
                    .take_while(|block| block[0] <= high)
                    .count()
    }

    /// The weight of the blocks on one side of these.
    #[inline(always)]
    pub(super) fn get_weight_outside(&self, blocks: &Range<usize>, side: Side) -> f64 {
        if side == Side::Lower {
            self.lower_weights[blocks.start]
        } else {
            self.upper_weights[blocks.end]
        }
    }

    /// The weight up to and at `t`, or the weight above it.
    pub fn compute_tail(&self, t: f64, side: Side) -> f64 {
        let blocks = self.find_blocks(t, t);
        let on_side = |point: &Point| (point.0 > t) == (side == Side::Upper);
        self.get_weight_outside(&blocks, side)
            + self
                .points_in(blocks)
                .filter(on_side)
                .map(|p| p.1)
                .sum::<f64>()
    }

    /// The distance from `t` to the nearest point, and that point's weight.
    #[inline(always)]
    pub(super) fn find_nearest(&self, t: f64) -> (f64, f64) {
        let start = self.find_blocks(t, t).start * LANES;
        let candidates = start.saturating_sub(LANES)..self.values.len().min(start + LANES);
        let points = candidates.map(|index| ((self.values[index] - t).abs(), self.weights[index]));
        points.fold((f64::INFINITY, 1.0), |best, next| {
            if next.0 < best.0 { next } else { best }
        })
    }

    /// A random value, with probability proportional to its weight.
    pub(super) fn draw_value(&self, rng: &mut Xoshiro256PlusPlus) -> f64 {
        self.find_value_at_weight(rng.random::<f64>() * self.total_weight())
    }

    /// The value at which the cumulative weight passes `target`.
    pub(super) fn find_value_at_weight(&self, target: f64) -> f64 {
        let starts = &self.lower_weights[1..self.lower_weights.len() - 1];
        let block = starts.partition_point(|&start| start <= target);
        let mut cumulative = self.lower_weights[block];
        let passed = self.weights[block * LANES..][..LANES - 1]
            .iter()
            .filter(|&&weight| {
                cumulative += weight;
                cumulative <= target
            });
        self.values[block * LANES + passed.count()]
    }
}
