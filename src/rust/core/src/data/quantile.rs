//! Exact quantiles in one read: a subsample brackets the answer, and only the bracket is sorted.

use multiversion::multiversion;

use super::{Point, Sample};
use crate::numerics::parallel;
use crate::numerics::simd::{build_mask, iterate_set_bits};
use crate::numerics::sort::sort_by_value;

impl Sample<'_> {
    /// Sorted (value, row) pairs, one from each of some equal slices of the weight. They depend on
    /// the order of the rows, so they may guide a computation but never be its result.
    pub fn get_subsample(&self) -> &[(f64, usize)] {
        self.subsample.get_or_init(|| {
            let rows = self.values.len();
            let size = (rows / 64).clamp(512, 8192);
            let slice = self.total_weight / size as f64;
            // Irregular offsets keep periodic data from biasing the subsample.
            let target =
                |k: usize| (k as f64 + ((k * k) as f64 * 0.618_033_988_75).fract()) * slice;
            let (mut row, mut before) = (0, 0.0);
            let mut locate = |target: f64| {
                let Some(weights) = &self.weights else {
                    return (target as usize).min(rows - 1);
                };
                while row + 1 < rows && before + weights[row] <= target {
                    before += weights[row];
                    row += 1;
                }
                row
            };
            let mut subsample: Vec<_> = (0..size)
                .map(|k| locate(target(k)))
                .map(|row| (self.values[row], row))
                .collect();
            sort_by_value(&mut subsample, |entry| entry.0);
            subsample
        })
    }

    /// A rough standard deviation from the densest eighth, which far clusters do not inflate.
    pub fn estimate_mode_scale(&self) -> f64 {
        let subsample = self.get_subsample();
        let widths = subsample
            .windows(subsample.len() / 8)
            .map(|window| window[window.len() - 1].0 - window[0].0);
        // The middle eighth of a normal distribution is this many deviations wide.
        widths.fold(f64::INFINITY, f64::min) / 0.31
    }

    /// The quartiles of R's type 7, with the effective sample size if there are weights.
    pub fn get_quartiles(&self) -> [f64; 3] {
        *self.quartiles.get_or_init(|| {
            [0.25, 0.5, 0.75].map(|p| {
                // Type 7 is the mean of the quantile function over one observation's fraction.
                let width = self.sum_squared_weights.max(1e-13) * self.total_weight;
                let start = p * (self.total_weight - width);
                let (mut before, points) = self.select_by_weight(start, start + width);
                let (mut mean, mut covered) = (0.0, 0.0);
                for (value, weight) in points {
                    let overlap = (before + weight).min(start + width) - before.max(start);
                    if overlap > 1e-9 * width {
                        covered += overlap;
                        mean += (value - mean) * (overlap / covered);
                    }
                    before += weight;
                }
                mean
            })
        })
    }

    /// The smallest value whose distribution function reaches `p`.
    pub fn compute_quantile(&self, p: f64) -> f64 {
        // The slack keeps rounding from stepping past a jump that lands exactly on p.
        let target = p * self.total_weight * (1.0 - 1e-12);
        let (mut through, points) = self.select_by_weight(target, target);
        let reached = points.into_iter().find(|&(_, weight)| {
            through += weight;
            through >= target
        });
        reached.map_or(self.high, |(value, _)| value)
    }

    /// Sorted points that cover the cumulative weights from `start` to `end`, and the weight before.
    fn select_by_weight(&self, start: f64, end: f64) -> (f64, Vec<Point>) {
        if self.is_table {
            let (mut before, mut through) = (0.0, 0.0);
            let mut points = Vec::new();
            for row in self.rows() {
                through += row.weight;
                if through < start {
                    before = through;
                } else {
                    points.push((row.value, row.weight));
                }
                if through > end {
                    break;
                }
            }
            return (before, points);
        }
        let subsample = self.get_subsample();
        let size = subsample.len() as f64;
        let edge = |weight: f64, side: f64| {
            let p = weight / self.total_weight;
            let rank = p * size + side * (3.0 + 3.5 * (size * p * (1.0 - p)).abs().sqrt());
            let entry = subsample.get(rank as usize).filter(|_| rank >= 0.0);
            entry.map_or(side * f64::INFINITY, |entry| entry.0)
        };
        let sum_weights =
            |points: &[Point]| points.iter().fold(0f64, |sum, p| sum.algebraic_add(p.1));
        let (mut before, mut points) = self.gather(edge(start, -1.0), edge(end, 1.0));
        if before >= start || before + sum_weights(&points) < end {
            (before, points) = self.gather(f64::NEG_INFINITY, f64::INFINITY);
        }
        let mut rest = &mut points[..];
        while rest.len() > 16 {
            let middle = rest.len() / 2;
            rest.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
            let through = before + sum_weights(&rest[..middle]);
            if end < through {
                rest = &mut rest[..middle];
            } else if start > through {
                (before, rest) = (through, &mut rest[middle..]);
            } else {
                break;
            }
        }
        sort_by_value(rest, |point| point.0);
        (before, rest.to_vec())
    }

    /// The weight below `low`, and the points from `low` to `high`.
    pub fn gather(&self, low: f64, high: f64) -> (f64, Vec<Point>) {
        let pieces = parallel::map_pieces(self.values.len(), 1 << 16, 0.4, |rows| {
            gather(
                &self.values[rows.clone()],
                self.weights().map(|m| &m[rows]),
                low,
                high,
            )
        });
        let (below, points): (Vec<f64>, Vec<Vec<Point>>) = pieces.into_iter().unzip();
        (below.iter().sum(), points.concat())
    }
}

#[multiversion(targets = "simd")]
fn gather(values: &[f64], weights: Option<&[f64]>, low: f64, high: f64) -> (f64, Vec<Point>) {
    let (mut below, mut points) = (0f64, Vec::new());
    for (start, block) in (0..).step_by(64).zip(values.chunks(64)) {
        let weights = weights.map_or(&[1.0; 64][..], |weights| &weights[start..]);
        for (&value, &weight) in block.iter().zip(weights) {
            below = below.algebraic_add(if value < low { weight } else { 0.0 });
        }
        let inside = build_mask(block, |value| (low <= value) & (value <= high));
        points.extend(iterate_set_bits(inside).map(|i| (block[i], weights[i])));
    }
    (below, points)
}
