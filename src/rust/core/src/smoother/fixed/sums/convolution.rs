//! Sums by direct convolution, with each partial result compressed to Gauss points. Their weights
//! are positive, so unlike an FFT this has relative accuracy in the tails and in gaps.

use crate::data::{Row, Sample};
use crate::kernel::Kernel;
use crate::limits::MAX_CONVOLUTION_PAIRS;
use crate::numerics::{Point, parallel};
use crate::statistic::sums::enumeration::{add_pairs, merge_ties};
use crate::statistic::{Sums, Tuples};

/// Shorter lists are not worth compressing.
const MIN_COMPRESSED_LENGTH: usize = 32;

/// The sorted sums that are not point masses, or `None` if they need too many operations.
pub fn convolve_sums(sums: &Sums, kernel: &Kernel) -> Option<Vec<Point>> {
    let scale = kernel.get_min_scale() * if kernel.is_gaussian() { 0.4 } else { 0.05 };
    let mut convolution = Convolution {
        tuples: sums.tuples,
        compression: Kernel::gaussian().scale_by(scale),
        remaining_pairs: MAX_CONVOLUTION_PAIRS,
    };
    let (continuous, atoms) = sums.get_parts();
    let continuous = convolution.list_all_orders(&Vec::from_iter(continuous.to_table().rows()))?;
    let atoms = convolution.list_all_orders(atoms)?;
    convolution
        .combine(&continuous, &atoms, sums.tuples.m, 1)
        .map(merge_ties)
}

/// A part of the sample: its weight, and the distribution of its sums of 0, 1, 2, ... members.
struct Part {
    weight: f64,
    by_order: Vec<Vec<Point>>,
}

struct Convolution {
    tuples: Tuples,
    compression: Kernel,
    remaining_pairs: usize,
}

impl Convolution {
    /// Deducts work from the limit, or returns `None` if it exceeds what remains.
    fn charge(&mut self, pair_count: usize) -> Option<()> {
        let before = self.remaining_pairs;
        self.remaining_pairs = before.checked_sub(pair_count)?;
        if before >> 12 != self.remaining_pairs >> 12 {
            parallel::checkpoint(None);
        }
        Some(())
    }

    fn list_all_orders(&mut self, rows: &[Row]) -> Option<Part> {
        let weight: f64 = rows.iter().map(|row| row.weight).sum();
        let orders = 0..=if self.tuples.replace {
            self.tuples.m
        } else {
            self.tuples.m.min(weight.round() as usize)
        };
        if rows.len() <= 1 {
            self.charge(4 * orders.end())?;
            let value = rows.first().map_or(0.0, |row| row.value);
            return Some(Part {
                weight,
                by_order: orders
                    .map(|order| vec![(order as f64 * value, 1.0)])
                    .collect(),
            });
        }
        let (left, right) = rows.split_at(rows.len() / 2);
        let (left, right) = (self.list_all_orders(left)?, self.list_all_orders(right)?);
        let by_order = orders
            .map(|order| self.combine(&left, &right, order, 0))
            .collect::<Option<_>>()?;
        Some(Part { weight, by_order })
    }

    /// The sums of `order` members of both parts, of which at least `min_left` are from `left`.
    fn combine(
        &mut self,
        left: &Part,
        right: &Part,
        order: usize,
        min_left: usize,
    ) -> Option<Vec<Point>> {
        let (mut points, left_count) = (
            Vec::new(),
            self.tuples
                .with_size(order)
                .count_members(left.weight, right.weight),
        );
        for (k, probability) in left_count
            .list_support(0.0)
            .into_iter()
            .filter(|entry| entry.0 >= min_left)
        {
            let (a, b) = (&left.by_order[k], &right.by_order[order - k]);
            self.charge(a.len() * b.len() + 1)?;
            points.extend(add_pairs(a, b, probability).filter(|point| point.1 > 1e-300));
        }
        if points.len() <= MIN_COMPRESSED_LENGTH {
            return Some(points);
        }
        let sample = Sample::from_points(points);
        let compressed = sample.compress(0.0, &self.compression).into_iter();
        Some(
            compressed
                .map(|(value, weight)| (value, weight * sample.total_weight))
                .collect(),
        )
    }
}
