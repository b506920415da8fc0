//! Intervals of the data whose sums each fit in one FFT.

use std::ops::Range;

use super::symmetric::{PopulationSize, reduce_order};
use crate::data::{Cell, Cells, Grid};
use crate::limits::MAX_LATTICE_COUNT;
use crate::statistic::Tuples;

/// Each tail that a period leaves out has at most exp(-this) of the mass.
const TAIL_EXPONENT: f64 = 21.0;
const BUCKET_COUNT: usize = 64;
const RATE_COUNT: i32 = 28;

#[derive(Clone, Debug)]
pub struct Cluster {
    grid: Grid,
    /// The lowest and highest position on the grid that it holds.
    positions: (f64, f64),
    pub mean: f64,
    /// How far it extends below and above its mean.
    extent: [f64; 2],
    /// Its fraction of the sample.
    pub weight: f64,
    pub population_size: PopulationSize,
    /// (rate, log moment generating function about the mean), downwards and upwards.
    cumulants: [Vec<(f64, f64)>; 2],
}

impl Cluster {
    /// The cluster of these consecutive cells, from a sample of `population_size` observations.
    pub fn new(grid: &Cells, cells: &[Cell], population_size: PopulationSize) -> Self {
        let first = cells[0].index - 0.5;
        let length = cells[cells.len() - 1].index - cells[0].index + 1.0;
        let buckets = summarize_buckets(cells, first, length);
        let weight: f64 = buckets.iter().map(|bucket| bucket[0]).sum();
        let mean = buckets
            .iter()
            .map(|bucket| bucket[0] * bucket[1])
            .sum::<f64>()
            / weight;
        let width = 1.0 / BUCKET_COUNT as f64 + 1.0 / length;
        let cumulant = |rate: f64| {
            // Bennett's bound covers the spread within a bucket.
            let within = ((rate.abs() * width).exp_m1() - rate.abs() * width) / (width * width);
            let term = |&[mass, center, variance]: &[f64; 3]| {
                mass * (rate * (center - mean)).exp() * (1.0 + variance * within)
            };
            (buckets.iter().map(term).sum::<f64>() / weight).ln()
        };
        let unit = length * grid.width;
        let rates = || (0..RATE_COUNT).map(|k| 300.0 * 0.6f64.powi(k));
        Self {
            grid: Grid::new(grid.origin, grid.width),
            positions: Grid::get_position_range(cells[0].index, cells[cells.len() - 1].index),
            mean: grid.origin + (first + mean * length) * grid.width,
            extent: [mean * unit, (1.0 - mean) * unit],
            weight,
            population_size: population_size.map(|n| (n * weight).round()),
            cumulants: [-1.0, 1.0].map(|sign| {
                rates()
                    .map(|rate| (rate / unit, cumulant(sign * rate)))
                    .collect()
            }),
        }
    }

    #[inline(always)]
    pub fn contains(&self, value: f64) -> bool {
        let position = self.grid.to_position(value);
        (self.positions.0 <= position) & (position <= self.positions.1)
    }

    pub fn get_width(&self) -> f64 {
        self.extent[0] + self.extent[1]
    }

    /// How far below and above their mean the sums of `order` observations extend, by Chernoff's
    /// bound, which holds without replacement too.
    pub fn bound_deviations(&self, order: usize) -> [f64; 2] {
        let j = reduce_order(self.population_size, order) as f64;
        let bound = |side: usize| {
            let bounds = self.cumulants[side]
                .iter()
                .map(|(rate, cumulant)| (j * cumulant + TAIL_EXPONENT) / rate);
            bounds.fold(j * self.extent[side], f64::min)
        };
        let (below, above) = (bound(0), bound(1));
        if j == order as f64 {
            [below, above]
        } else {
            [above, below]
        }
    }
}

/// The mass, mean and variance of each occupied bucket, with indices from `first` scaled by `length`.
fn summarize_buckets(cells: &[Cell], first: f64, length: f64) -> Vec<[f64; 3]> {
    let mut buckets = [[0.0; 3]; BUCKET_COUNT];
    for cell in cells {
        let (mean, variance) = Cells::compute_mean_and_variance(cell);
        let (x, mass) = ((mean - first) / length, cell.moments[0]);
        let sums = &mut buckets[((x * BUCKET_COUNT as f64) as usize).min(BUCKET_COUNT - 1)];
        *sums = [
            sums[0] + mass,
            sums[1] + mass * x,
            sums[2] + mass * (x * x + variance / length / length),
        ];
    }
    let normalize = |[mass, first, second]: [f64; 3]| {
        [
            mass,
            first / mass,
            (second / mass - (first / mass).powi(2)).max(0.0),
        ]
    };
    buckets
        .into_iter()
        .filter(|sums| sums[0] > 0.0)
        .map(normalize)
        .collect()
}

/// The heaviest ranges of at most `width` cells, for as long as they hold many of the `n` values.
pub fn find_dense_ranges(cells: &[Cell], width: f64, n: f64) -> Vec<Range<usize>> {
    let min_weight = 0.02f64.max(16.0 / n);
    let (mut clusters, mut free) = (Vec::new(), Vec::from_iter(std::iter::once(0..cells.len())));
    while let Some(range) = free.pop() {
        let (mut start, mut weight, mut heaviest) = (range.start, 0.0, (0.0, 0..0));
        for end in range.clone() {
            weight += cells[end].moments[0];
            while cells[end].index - cells[start].index > width {
                weight -= cells[start].moments[0];
                start += 1;
            }
            if weight > heaviest.0 * (1.0 + 1e-9) {
                heaviest = (weight, start..end + 1);
            }
        }
        let (weight, found) = heaviest;
        if weight >= min_weight || clusters.is_empty() {
            free.extend([range.start..found.start, found.end..range.end]);
            clusters.push(found);
        }
    }
    clusters.sort_unstable_by_key(|cluster| cluster.start);
    clusters
}

/// The likely numbers of members from each cluster, with their probabilities, unless they are too many.
pub fn list_compositions(
    clusters: &[Cluster],
    tuples: Tuples,
    negligible: f64,
) -> Option<Vec<(Vec<usize>, f64)>> {
    let mass = |cluster: &Cluster| cluster.population_size.unwrap_or(cluster.weight);
    let (_, leading) = clusters.split_last()?;
    // Breadth first, so that the limit also bounds the work.
    let mut partial = vec![(Vec::new(), 1.0)];
    for (index, cluster) in leading.iter().enumerate() {
        let others = clusters[index + 1..].iter().map(mass).sum();
        for (counts, probability) in std::mem::take(&mut partial) {
            let member_count = tuples
                .with_size(tuples.m - counts.iter().sum::<usize>())
                .count_members(mass(cluster), others);
            let support = member_count
                .list_support(negligible / probability)
                .into_iter();
            partial.extend(support.map(|(count, conditional)| {
                ([&counts[..], &[count]].concat(), probability * conditional)
            }));
            if partial.len() > MAX_LATTICE_COUNT {
                return None;
            }
        }
    }
    partial
        .iter_mut()
        .for_each(|(counts, _)| counts.push(tuples.m - counts.iter().sum::<usize>()));
    Some(partial)
}
