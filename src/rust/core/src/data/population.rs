//! A sample as ranked observations to draw from, without repeating its rows.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::{Row, Sample};
use crate::numerics::accumulate;

pub struct Population<'a> {
    pub table: Sample<'a>,
    pub replace: bool,
    /// Cumulative totals by row, where they are not simply the row numbers.
    counts: Option<Vec<f64>>,
    weights: Option<Vec<f64>>,
}

impl<'a> Population<'a> {
    pub fn new(sample: &Sample<'a>, replace: bool) -> Self {
        let table = sample.to_table().into_owned();
        let accumulate_rows = |field: fn(Row) -> f64| accumulate(table.rows().map(field));
        let counts =
            (table.n > table.values().len() as f64).then(|| accumulate_rows(|row| row.count));
        let weights = table
            .rows()
            .any(|row| row.weight != row.count)
            .then(|| accumulate_rows(|row| row.weight));
        Self {
            table,
            replace,
            counts,
            weights,
        }
    }

    /// The row of the observation with this rank.
    pub fn find_row(&self, rank: u64) -> usize {
        let search = |counts: &Vec<f64>| counts.partition_point(|&through| through <= rank as f64);
        self.counts.as_ref().map_or(rank as usize, search)
    }

    pub fn get_value(&self, rank: u64) -> f64 {
        self.table.values()[self.find_row(rank)]
    }

    pub fn is_weighted(&self) -> bool {
        self.weights.is_some()
    }

    /// Appends the ranks of `m` random observations, in random order.
    pub fn draw_ranks(&self, m: usize, rng: &mut Xoshiro256PlusPlus, ranks: &mut Vec<u64>) {
        let n = self.table.n as u64;
        if self.replace {
            ranks.extend((0..m).map(|_| self.draw_one(rng)));
        } else if m <= 32 && 2 * m as u64 <= n {
            // Redrawing repeats avoids the allocation that `index::sample` makes for each subset.
            let start = ranks.len();
            while ranks.len() < start + m {
                let rank = rng.random_range(0..n);
                if !ranks[start..].contains(&rank) {
                    ranks.push(rank);
                }
            }
        } else {
            ranks.extend(
                rand::seq::index::sample(rng, n as usize, m)
                    .iter()
                    .map(|rank| rank as u64),
            );
        }
    }

    fn draw_one(&self, rng: &mut Xoshiro256PlusPlus) -> u64 {
        let Some(weights) = &self.weights else {
            return rng.random_range(0..self.table.n as u64);
        };
        let target = rng.random::<f64>() * self.table.total_weight;
        let row = weights
            .partition_point(|&through| through <= target)
            .min(weights.len() - 1);
        self.counts.as_ref().map_or(row as u64, |counts| {
            counts[row] as u64 - 1 - rng.random_range(0..self.table.get_row(row).count as u64)
        })
    }
}
