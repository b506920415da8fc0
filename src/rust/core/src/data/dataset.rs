//! Rows of one or more variables, with their sampling weights and counts.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::OnceLock;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Binomial;

use super::{Matrix, Sample, WeightedPoints, Weights};
use crate::numerics::sort::sort_by_value;

#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    /// The rows, each with its fraction of the total mass.
    pub points: WeightedPoints<'a>,
    pub weights: Option<&'a [f64]>,
    pub counts: Option<&'a [f64]>,
    /// The number of observations, with counts.
    pub n: f64,
    /// The sum over observations of their squared fractions: one over the effective sample size.
    pub sum_squared_weights: f64,
}

impl<'a> Dataset<'a> {
    pub fn new(matrix: Matrix<'a>, weights: Option<&'a [f64]>, counts: Option<&'a [f64]>) -> Self {
        let rows = matrix.row_count();
        let n = counts.map_or(rows as f64, |counts| counts.iter().sum());
        let at = |values: Option<&[f64]>, row: usize| values.map_or(1.0, |values| values[row]);
        let (fractions, sum_squared_weights) = if weights.or(counts).is_some() {
            let mut fractions: Vec<f64> =
                (0..rows).map(|i| at(weights, i) * at(counts, i)).collect();
            let total: f64 = fractions.iter().sum();
            fractions.iter_mut().for_each(|fraction| *fraction /= total);
            let squares = (0..rows)
                .map(|i| fractions[i] * at(weights, i) / total)
                .sum();
            (Weights::PerRow(fractions.into()), squares)
        } else {
            (Weights::Equal(n.recip()), n.recip())
        };
        Self {
            points: WeightedPoints {
                matrix,
                weights: fractions,
            },
            weights,
            counts,
            n,
            sum_squared_weights,
        }
    }

    pub fn matrix(&self) -> &Matrix<'a> {
        &self.points.matrix
    }

    pub fn row_count(&self) -> usize {
        self.matrix().row_count()
    }

    pub fn dimension(&self) -> usize {
        self.matrix().dimension()
    }

    #[inline]
    pub fn get_count(&self, row: usize) -> f64 {
        self.counts.map_or(1.0, |counts| counts[row])
    }

    /// The fraction of the mass in this row, all its observations together.
    #[inline]
    pub fn get_weight(&self, row: usize) -> f64 {
        self.points.weights.get(row)
    }

    /// One variable by itself.
    pub fn get_marginal(&self, k: usize) -> Sample<'_> {
        Sample::new(
            self.matrix().get_column(k),
            self.weights.map(Cow::from),
            self.counts,
        )
    }

    /// One row for each distinct point, with the total weight at that point.
    pub fn list_distinct_rows(&self) -> Vec<(usize, f64)> {
        self.group_rows(None, |row| self.get_weight(row))
    }

    /// One row for each distinct pair of a point and a sampling weight, with its count.
    pub fn list_distinct_observations(&self) -> Vec<(usize, f64)> {
        self.group_rows(self.weights, |row| self.get_count(row))
    }

    /// The total of `value` over rows that are equal, in `extra_key` too. The groups are in
    /// lexicographic order, which is the same for any order of the data.
    fn group_rows(
        &self,
        extra_key: Option<&[f64]>,
        value: impl Fn(usize) -> f64,
    ) -> Vec<(usize, f64)> {
        let compare = |a: &(f64, usize), b: &(f64, usize)| {
            let keys = (1..self.dimension())
                .map(|k| self.matrix().get_column(k))
                .chain(extra_key);
            let mut orders = keys.filter_map(|key| key[a.1].partial_cmp(&key[b.1]));
            orders
                .find(|order| order.is_ne())
                .unwrap_or(Ordering::Equal)
        };
        let mut rows: Vec<(f64, usize)> = self
            .matrix()
            .get_column(0)
            .iter()
            .copied()
            .zip(0..)
            .collect();
        sort_by_value(&mut rows, |entry| entry.0);
        rows.chunk_by_mut(|a, b| a.0 == b.0)
            .for_each(|tied| tied.sort_unstable_by(compare));
        let groups = rows.chunk_by(|a, b| a.0 == b.0 && compare(a, b).is_eq());
        groups
            .map(|group| (group[0].1, group.iter().map(|entry| value(entry.1)).sum()))
            .collect()
    }

    /// `list_distinct_rows`, or if that has over twice `count` rows, those at `count` even steps of the mass.
    pub fn thin_rows(&self, count: usize) -> Vec<(usize, f64)> {
        let distinct = self.list_distinct_rows();
        if distinct.len() <= 2 * count {
            return distinct;
        }
        let (mut rows, mut cumulative) = (vec![], 0.0);
        for (row, fraction) in distinct {
            cumulative += fraction;
            // The small offset keeps rounding from deciding between two rows.
            let reached = (cumulative * count as f64 + 0.5 - 1e-6) as usize;
            rows.resize(reached, (row, (count as f64).recip()));
        }
        rows
    }
}

/// Bootstrap resamples of unweighted data. They depend on neither row order nor the use of counts.
pub struct Resampler<'a> {
    pub data: &'a Dataset<'a>,
    keys: Matrix<'a>,
    /// Each distinct row and its count. The first resample sorts the data for them.
    distinct: OnceLock<Vec<(usize, f64)>>,
}

impl<'a> Resampler<'a> {
    /// Rows are ordered and grouped by `keys`, which has at least the variables of `data`.
    pub fn new(data: &'a Dataset, keys: Matrix<'a>) -> Self {
        Self {
            data,
            keys,
            distinct: OnceLock::new(),
        }
    }

    /// A multinomial draw, as a binomial one for each distinct row in turn. Returns the rows drawn,
    /// their counts in the data, and their counts in the resample. Saved fits hold only `seed`.
    pub fn draw_rows(&self, seed: u64) -> (Vec<usize>, Vec<f64>, Vec<f64>) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (mut draws_left, mut observations_left) = (self.data.n.round() as u64, self.data.n);
        let distinct = self.distinct.get_or_init(|| {
            Dataset::new(self.keys.to_borrowed(), None, self.data.counts)
                .list_distinct_observations()
        });
        let drawn = distinct.iter().filter_map(|&(row, count)| {
            let probability = count / observations_left.max(count).max(1.0);
            let times = rng.sample(Binomial::new(draws_left, probability).expect("a probability"));
            (draws_left, observations_left) = (draws_left - times, observations_left - count);
            (times > 0).then_some((row, count, times as f64))
        });
        drawn.collect()
    }

    /// The resample's points, with weights that sum to 1.
    pub fn draw_points(&self, seed: u64) -> WeightedPoints<'static> {
        let (rows, _, times) = self.draw_rows(seed);
        WeightedPoints {
            matrix: self.data.matrix().select_rows(&rows),
            weights: Weights::PerRow(times.iter().map(|times| times / self.data.n).collect()),
        }
    }
}
