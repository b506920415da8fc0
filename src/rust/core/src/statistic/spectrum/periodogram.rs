//! Sums of many squared transforms, by linear binning on a [`PeriodicGrid`](super::PeriodicGrid).

use crate::numerics::Point;
use crate::numerics::fft::{self, Complex};
use crate::numerics::parallel;

pub struct Periodogram {
    power: Vec<f64>,
    /// Pairs that are cheaper to add by their distance, in cells.
    lags: Vec<f64>,
}

impl Periodogram {
    pub fn new(size: usize) -> Self {
        Self {
            power: vec![0.0; size / 2 + 1],
            lags: vec![0.0; size],
        }
    }

    /// The result of `add(i, periodogram)` for each i below `count`, taking `nanos_each`.
    pub fn sum(
        size: usize,
        count: usize,
        nanos_each: f64,
        add: impl Fn(usize, &mut Self) + Sync,
    ) -> Vec<f64> {
        // Batches bound the memory, and pieces are long enough to amortise their buffers.
        const BATCH_SIZE: usize = 8;
        let piece = ((2e7 / nanos_each) as usize).clamp(1, count.div_ceil(BATCH_SIZE).max(1));
        let mut total = Self::new(size);
        for first in (0..count).step_by(piece * BATCH_SIZE) {
            parallel::checkpoint(Some(first as f64 / count as f64));
            let len = (count - first).min(piece * BATCH_SIZE);
            for part in parallel::map_pieces(len, piece, nanos_each, |range| {
                let mut part = Self::new(size);
                range.for_each(|i| add(first + i, &mut part));
                part
            }) {
                let sums = total.power.iter_mut().chain(&mut total.lags);
                sums.zip(part.power.iter().chain(&part.lags))
                    .for_each(|(sum, add)| *sum += add);
            }
        }
        let by_distance = fft::transform_forward(&mut total.lags);
        total
            .power
            .iter()
            .zip(by_distance)
            .map(|(power, lags)| power + lags.re)
            .collect()
    }

    /// The transform of (position, mass) points.
    pub fn transform(size: usize, points: impl IntoIterator<Item = Point>) -> Vec<Complex> {
        let mut bins = vec![0.0; size];
        for (cell, lower, upper) in points.into_iter().map(bin_linearly) {
            bins[cell] += lower;
            bins[cell + 1] += upper;
        }
        fft::transform_forward(&mut bins)
    }

    /// Adds `weight` times the squared transform of the points.
    pub fn add(&mut self, weight: f64, points: impl IntoIterator<Item = Point>) {
        let transform = Self::transform(self.lags.len(), points);
        self.power
            .iter_mut()
            .zip(transform)
            .for_each(|(sum, value)| *sum += weight * value.norm_sqr());
    }

    /// The same, without the pair of each point with itself.
    pub fn add_distinct_pairs(&mut self, weight: f64, points: &[Point]) {
        let size = self.lags.len();
        if points.len().pow(2) > 2 * size {
            let (mut same_cell, mut next_cell) = (0.0, 0.0);
            let counted = points.iter().copied().inspect(|&point| {
                let (_, lower, upper) = bin_linearly(point);
                same_cell += lower * lower + upper * upper;
                next_cell += 2.0 * lower * upper;
            });
            self.add(weight, counted);
            self.lags[0] -= weight * same_cell;
            self.lags[1] -= weight * next_cell;
            return;
        }
        for (i, &point) in points.iter().enumerate() {
            let (a, a_lower, a_upper) = bin_linearly((point.0, 2.0 * weight * point.1));
            for (b, b_lower, b_upper) in points[..i].iter().copied().map(bin_linearly) {
                self.lags[a.abs_diff(b)] += a_lower * b_lower + a_upper * b_upper;
                self.lags[a.abs_diff(b + 1)] += a_lower * b_upper;
                self.lags[b.abs_diff(a + 1)] += a_upper * b_lower;
            }
        }
    }
}

/// A point's cell, and the mass that it gives to that cell and the next.
#[inline(always)]
fn bin_linearly((position, mass): Point) -> (usize, f64, f64) {
    let cell = position as u32;
    let upper = mass * (position - f64::from(cell));
    (cell as usize, mass - upper, upper)
}
