//! The tuples on which g is evaluated. A member is an index into the sorted sample, so the order of
//! the rows does not matter. Any block of tuples can be regenerated, so fits need not store them.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use serde::Deserialize;
use statrs::function::factorial::{factorial, ln_factorial};

use super::builtin::Builtin;
use crate::data::{Population, Sample};
use crate::limits::MAX_MAGNITUDE;
use crate::numerics::count_distribution::ln_choose;
use crate::numerics::parallel;
use crate::statistic::Tuples;
use crate::{Error, Result};

/// The number of members in a block of tuples.
const BLOCK_LENGTH: usize = 1 << 14;
/// The square of a smaller weight would underflow.
const MIN_WEIGHT: f64 = 1e-150;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Enumeration {
    /// Every subset once, in increasing order. With replacement, every tuple.
    Increasing,
    /// Every subset once, in a random order, so that an asymmetry in g causes no bias.
    Shuffled,
    /// Every permutation of every subset.
    AllOrders,
    /// Every multiset of distinct values, weighted by its probability. g must be symmetric.
    ValueMultisets,
    /// Every tuple of distinct values, weighted by its probability.
    ValueTuples,
    Sampled {
        count: usize,
        seed: u64,
    },
}

pub struct Design<'a> {
    pub(super) population: Population<'a>,
    pub(super) tuples: Tuples,
    pub(super) enumeration: Enumeration,
    /// The number of tuples, including any that use a value more often than it occurs.
    pub(super) count: usize,
}

impl<'a> Design<'a> {
    pub fn new(sample: &Sample<'a>, tuples: Tuples, enumeration: Enumeration) -> Self {
        let population = Population::new(sample, tuples.replace);
        let (m, distinct) = (tuples.m as f64, population.table.values().len() as f64);
        let choose = |n: f64| ln_choose(n, m).exp().round();
        let count = match enumeration {
            Enumeration::Sampled { count, .. } => count as f64,
            Enumeration::ValueMultisets => choose(distinct + m - 1.0),
            Enumeration::ValueTuples => distinct.powi(tuples.m as i32),
            _ if tuples.replace => sample.n.powi(tuples.m as i32),
            Enumeration::AllOrders => choose(sample.n) * factorial(tuples.m as u64),
            Enumeration::Increasing | Enumeration::Shuffled => choose(sample.n),
        };
        Self {
            population,
            tuples,
            enumeration,
            count: count as usize,
        }
    }

    /// Whether a member is a row of the table of distinct values, rather than an observation.
    pub(super) fn is_by_value(&self) -> bool {
        matches!(
            self.enumeration,
            Enumeration::ValueMultisets | Enumeration::ValueTuples
        )
    }

    /// The concatenated results of `f` on each block of members, which has one tuple after another.
    pub(super) fn map_blocks<T: Send + Clone>(
        &self,
        f: impl Fn(&[u64]) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let m = self.tuples.m;
        parallel::map_pieces(
            self.count,
            BLOCK_LENGTH.div_ceil(m),
            5.0 * m as f64,
            |range| f(&self.list_members(range)),
        )
        .concat()
    }

    /// The members' values, one tuple after another.
    pub fn list_arguments(&self) -> Vec<f64> {
        self.map_blocks(|members| self.get_values(members))
    }

    /// The value of `g` on each tuple.
    pub fn evaluate(&self, g: Builtin) -> Result<Vec<f64>> {
        let m = self.tuples.m;
        let values =
            self.map_blocks(|members| self.get_values(members).chunks_mut(m).map(g).collect());
        let Some(tuple) = values
            .iter()
            .position(|value: &f64| value.is_nan() || value.abs() > MAX_MAGNITUDE)
        else {
            return Ok(values);
        };
        let arguments = &self.list_arguments()[tuple * m..][..m.min(10)];
        Err(Error::Input(format!(
            "`g` overflows when given {arguments:?}. Rescale `x`."
        )))
    }

    pub(super) fn get_values(&self, members: &[u64]) -> Vec<f64> {
        match self.is_by_value() {
            true => members
                .iter()
                .map(|&row| self.population.table.values()[row as usize])
                .collect(),
            false => members
                .iter()
                .map(|&rank| self.population.get_value(rank))
                .collect(),
        }
    }

    /// The probability of each tuple, or `None` if these are equal.
    pub(super) fn list_weights(&self) -> Option<Vec<f64>> {
        let table = &self.population.table;
        let get_weight = |&rank: &u64| {
            let row = table.get_row(self.population.find_row(rank));
            row.weight / row.count / table.total_weight
        };
        let weigh = |tuple: &[u64]| match self.is_by_value() {
            true => self.compute_ln_probability(tuple).exp().max(MIN_WEIGHT),
            false => tuple
                .iter()
                .map(get_weight)
                .product::<f64>()
                .max(MIN_WEIGHT),
        };
        // Sampled tuples are drawn by weight instead.
        let is_weighted = self.is_by_value()
            || self.population.is_weighted()
                && !matches!(self.enumeration, Enumeration::Sampled { .. });
        is_weighted
            .then(|| self.map_blocks(|members| members.chunks(self.tuples.m).map(weigh).collect()))
    }

    /// For a tuple of rows: the multinomial or multivariate hypergeometric probability of its
    /// multiset, divided among the permutations if those are enumerated.
    fn compute_ln_probability(&self, rows: &[u64]) -> f64 {
        let (table, m, mut sorted) = (&self.population.table, self.tuples.m, rows.to_vec());
        sorted.sort_unstable();
        let (mut ln_orders, mut ln_draws, mut ln_subsets) =
            (ln_factorial(m as u64), 0.0, -ln_choose(table.n, m as f64));
        for run in sorted.chunk_by(|a, b| a == b) {
            let (row, k) = (table.get_row(run[0] as usize), run.len() as f64);
            ln_orders -= ln_factorial(run.len() as u64);
            ln_draws += k * (row.weight / table.total_weight).ln();
            ln_subsets += ln_choose(row.count, k);
        }
        let ln_multiset = if self.tuples.replace {
            ln_orders + ln_draws
        } else {
            ln_subsets
        };
        ln_multiset - f64::from(self.enumeration == Enumeration::ValueTuples) * ln_orders
    }

    fn list_members(&self, range: std::ops::Range<usize>) -> Vec<u64> {
        let (tuples, m, table) = (self.tuples, self.tuples.m, &self.population.table);
        let (n, distinct) = (table.n as u64, table.values().len() as u64);
        let mut members = Vec::with_capacity(range.len() * m);
        let seed_rng =
            |seed: u64| Xoshiro256PlusPlus::seed_from_u64(seed.wrapping_add(range.start as u64));
        match self.enumeration {
            Enumeration::Sampled { seed, .. } => {
                let mut rng = seed_rng(seed);
                range.for_each(|_| self.population.draw_ranks(m, &mut rng, &mut members));
            }
            Enumeration::ValueTuples => range.for_each(|index| {
                push_tuple(
                    index as u64,
                    distinct,
                    Tuples { m, replace: true },
                    &mut members,
                )
            }),
            Enumeration::ValueMultisets => {
                // Subtracting 0, 1, 2, ... maps increasing sequences to non-decreasing ones.
                push_subsets(range, distinct + m as u64 - 1, m, &mut members);
                members
                    .iter_mut()
                    .zip((0..m as u64).cycle())
                    .for_each(|(member, k)| *member -= k);
            }
            _ if tuples.replace || self.enumeration == Enumeration::AllOrders => {
                range.for_each(|index| push_tuple(index as u64, n, tuples, &mut members))
            }
            Enumeration::Shuffled => {
                let mut rng = seed_rng(0);
                push_subsets(range, n, m, &mut members);
                members
                    .chunks_mut(m)
                    .for_each(|tuple| tuple.shuffle(&mut rng));
            }
            _ => push_subsets(range, n, m, &mut members),
        }
        if self.is_by_value() && !tuples.replace {
            let is_possible =
                |tuple: &&[u64]| self.compute_ln_probability(tuple) > f64::NEG_INFINITY;
            return members
                .chunks(m)
                .filter(is_possible)
                .flatten()
                .copied()
                .collect();
        }
        members
    }
}

/// Appends the tuple whose mixed-radix digits are those of `index`.
fn push_tuple(mut index: u64, n: u64, tuples: Tuples, members: &mut Vec<u64>) {
    let start = members.len();
    for position in 0..tuples.m as u64 {
        let radix = if tuples.replace { n } else { n - position };
        members.push(index % radix);
        index /= radix;
    }
    // Without replacement, each digit counts among the observations that the earlier ones left.
    for earlier in (start..members.len()).rev().filter(|_| !tuples.replace) {
        let taken = members[earlier];
        members[earlier + 1..]
            .iter_mut()
            .for_each(|rank| *rank += u64::from(*rank >= taken));
    }
}

/// Appends the subsets with these indices in colexicographic order.
fn push_subsets(range: std::ops::Range<usize>, n: u64, m: usize, members: &mut Vec<u64>) {
    let mut subset = unrank_subset(range.start as f64, n, m);
    for _ in range {
        members.extend(subset.iter().copied());
        let mut k = 0;
        while k + 1 < m && subset[k] + 1 == subset[k + 1] {
            subset[k] = k as u64;
            k += 1;
        }
        subset[k] += 1;
    }
}

fn unrank_subset(mut index: f64, n: u64, m: usize) -> Vec<u64> {
    let mut subset = vec![0; m];
    for k in (1..=m).rev() {
        let count_before = |rank: u64| ln_choose(rank as f64, k as f64).exp().round();
        let (mut low, mut high) = (k as u64 - 1, subset.get(k).copied().unwrap_or(n));
        while high - low > 1 {
            let middle = low.midpoint(high);
            (low, high) = if count_before(middle) <= index {
                (middle, high)
            } else {
                (low, middle)
            };
        }
        subset[k - 1] = low;
        index -= count_before(low);
    }
    subset
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn enumerations_contain_each_tuple_once() {
        let sample = Sample::unweighted((0..16).map(f64::from).collect::<Vec<_>>());
        for (replace, enumeration, count) in [
            (false, Enumeration::Increasing, 1820),
            (false, Enumeration::AllOrders, 43_680),
            (true, Enumeration::Increasing, 65_536),
            (true, Enumeration::ValueMultisets, 3876),
            (false, Enumeration::ValueTuples, 43_680),
        ] {
            let members = Design::new(&sample, Tuples { m: 4, replace }, enumeration)
                .map_blocks(<[u64]>::to_vec);
            let tuples: BTreeSet<&[u64]> = members.chunks(4).collect();
            assert_eq!((tuples.len(), members.len()), (count, 4 * count));
            assert!(members.iter().all(|&member| member < 16));
            let is_distinct = |tuple: &&[u64]| tuple.iter().collect::<BTreeSet<_>>().len() == 4;
            assert_eq!(tuples.iter().all(is_distinct), !replace);
        }
    }
}
