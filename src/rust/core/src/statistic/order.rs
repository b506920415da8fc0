//! Order statistics (max, min, the median of an odd m): the sorted data, with weights.

use super::Tuples;
use super::dependence::{Dependence, LocalFunctions};
use crate::data::atoms::{AtomPartition, AtomRule, MIN_ATOM_PROBABILITY};
use crate::data::{Row, Sample};
use crate::numerics::{accumulate, parallel};
use crate::statistic::spectrum::{PeriodicGrid, Periodogram, Spectrum, Variance};
use crate::{Error, Result};

/// The number of strata of observations for the variance spectrum.
const STRATUM_COUNT: f64 = 128.0;

pub(super) struct OrderStatistic<'a> {
    table: Sample<'a>,
    tuples: Tuples,
    /// One for the smallest.
    rank: usize,
    /// For each row, the cumulative weight, and the probability that a tuple has its value.
    cumulative_weights: Vec<f64>,
    weights: Vec<f64>,
}

/// Adjacent rows, merged into one value.
struct Group {
    value: f64,
    is_continuous: bool,
    weight: f64,
    /// The sum of the squared weights of its observations.
    squared_weight: f64,
    /// Its probability, given a member from a higher group, a lower group, or itself.
    given_higher: f64,
    given_lower: f64,
    given_own: f64,
}

impl<'a> OrderStatistic<'a> {
    pub fn new(sample: &Sample<'a>, tuples: Tuples, rank: usize) -> Self {
        let table = sample.to_table().into_owned();
        let cumulative_weights = accumulate(table.rows().map(|row| row.weight));
        let mut order = Self {
            table,
            tuples,
            rank,
            cumulative_weights,
            weights: Vec::new(),
        };
        let cost = 60.0 + (rank.min(tuples.m + 1 - rank) as f64).sqrt() * 20.0;
        let weights = parallel::map_ranges(order.cumulative_weights.len(), cost, |rows| {
            let tails: Vec<_> = (rows.start..=rows.end)
                .map(|row| order.compute_tails(row, None))
                .collect();
            // The difference of the smaller tails keeps the most digits.
            let subtract = |[a, b]: &[(f64, f64); 2]| if b.1 < 0.5 { b.1 - a.1 } else { a.0 - b.0 };
            Vec::from_iter(tails.array_windows().map(|pair| subtract(pair).max(0.0)))
        });
        order.weights = weights.concat();
        order
    }

    /// The probabilities that a tuple's value is not, and is, among the first `rows` rows. With `given`,
    /// one member is fixed, and is known to be among them or not.
    fn compute_tails(&self, rows: usize, given: Option<bool>) -> (f64, f64) {
        let part = rows
            .checked_sub(1)
            .map_or(0.0, |last| self.cumulative_weights[last]);
        let complement = self.cumulative_weights[self.cumulative_weights.len() - 1] - part;
        let (fixed, among) = (
            usize::from(given.is_some()),
            usize::from(given == Some(true)),
        );
        let removed = f64::from(!self.tuples.replace);
        let (part, complement) = (
            part - removed * among as f64,
            complement - removed * (fixed - among) as f64,
        );
        if part < 0.0 || complement < 0.0 {
            return (f64::from(part < 0.0), f64::from(complement < 0.0));
        }
        self.tuples
            .with_size(self.tuples.m - fixed)
            .count_members(part, complement)
            .compute_tails(self.rank - among)
    }

    /// The values. Their point masses are those of the data that keep some mass, and those that
    /// the values show and that are ties in the data too.
    pub fn partition(&self, rule: AtomRule) -> Result<AtomPartition<'static>> {
        let points = self
            .table
            .values()
            .iter()
            .copied()
            .zip(self.weights.iter().copied());
        let values = Sample::from_points(points.filter(|&(_, weight)| weight > 1e-300));
        let AtomRule::Find = rule else {
            return AtomPartition::new(values, rule);
        };
        let find_row = |value: f64| self.table.values().partition_point(|&v| v < value);
        let has_ties = self.table.n > self.table.values().len() as f64;
        let mut atoms = if has_ties {
            values.find_frequent_atoms()
        } else {
            Vec::new()
        };
        atoms.retain(|&value| self.table.get_row(find_row(value)).count > 1.0);
        let inherited = self.table.find_atoms().into_iter();
        atoms.extend(
            inherited.filter(|&value| self.weights[find_row(value)] > MIN_ATOM_PROBABILITY),
        );
        Ok(AtomPartition::from_candidates(values, &atoms))
    }

    /// Rows merged into groups no wider than `width`. Point masses are kept separate.
    fn merge_rows(&self, partition: &AtomPartition, width: f64) -> Vec<Group> {
        let values = self.table.values();
        let middle = partition.continuous().get_quartiles()[1];
        let key = |value: f64| (((value - middle) / width).round(), partition.is_atom(value));
        let mut ends = Vec::new();
        for run in values.chunk_by(|&a, &b| key(a) == key(b)) {
            ends.push(ends.last().unwrap_or(&0) + run.len());
        }
        parallel::map_items(
            ends.len(),
            400.0 + 3.0 * values.len() as f64 / ends.len() as f64,
            |k| {
                let rows = if k == 0 { 0 } else { ends[k - 1] }..ends[k];
                let (mut weight, mut moment, mut squared_weight) = (0.0, 0.0, 0.0);
                for i in rows.clone() {
                    weight += self.weights[i];
                    moment += self.weights[i] * (values[i] - values[rows.start]);
                    squared_weight +=
                        self.table.get_row(i).squared_weight / self.table.total_weight.powi(2);
                }
                let within = |rows: usize, among: bool| self.compute_tails(rows, Some(among)).1;
                let (lower, upper) = (within(rows.start, false), within(rows.end, true));
                Group {
                    value: values[rows.start] + if weight > 0.0 { moment / weight } else { 0.0 },
                    is_continuous: !partition.is_atom(values[rows.start]),
                    weight,
                    squared_weight,
                    given_higher: within(rows.end, false) - lower,
                    given_lower: upper - within(rows.start, true),
                    given_own: upper - lower,
                }
            },
        )
    }
}

impl OrderStatistic<'_> {
    /// The sum over observations of their squared influence on the characteristic function.
    fn sum_influence_periodograms(
        &self,
        partition: &AtomPartition,
        grid: &PeriodicGrid,
    ) -> Vec<f64> {
        let groups = self.merge_rows(partition, grid.get_cell_width());
        let locate = |k: usize| {
            Some((
                k,
                grid.locate(groups[k].value)
                    .filter(|_| groups[k].is_continuous)?,
            ))
        };
        let positions: Vec<(usize, f64)> = (0..groups.len()).filter_map(locate).collect();
        let strata = select_strata(&groups, self.table.sum_squared_weights);
        let (m, fraction) = (self.tuples.m as f64, partition.get_continuous_fraction());
        Periodogram::sum(
            grid.size,
            strata.len(),
            3.0 * grid.size as f64,
            |stratum, sums| {
                let (own, squared_weight) = strata[stratum];
                let mass: f64 = positions
                    .iter()
                    .map(|&(k, _)| get_conditional_weight(&groups, own, k))
                    .sum();
                let center = |k: usize| {
                    (get_conditional_weight(&groups, own, k) - mass * groups[k].weight / fraction)
                        / fraction
                };
                sums.add(
                    m * m * squared_weight,
                    positions.iter().map(|&(k, position)| (position, center(k))),
                );
            },
        )
    }
}

/// The probability that the value is in group `k`, given a member from group `own`.
fn get_conditional_weight(groups: &[Group], own: usize, k: usize) -> f64 {
    match k.cmp(&own) {
        std::cmp::Ordering::Less => groups[k].given_higher,
        std::cmp::Ordering::Equal => groups[k].given_own,
        std::cmp::Ordering::Greater => groups[k].given_lower,
    }
}

/// A representative group of each stratum, with the stratum's sum of squared weights. The
/// strata are finest where either the observations or g's values lie.
fn select_strata(groups: &[Group], sum_squared_weights: f64) -> Vec<(usize, f64)> {
    let mut strata: Vec<(usize, f64)> = Vec::new();
    let (mut cumulative, mut current, mut min_offset) = (0.0, -1.0, 0.0);
    for (k, group) in groups.iter().enumerate() {
        let size = 0.5 * (group.weight + group.squared_weight / sum_squared_weights);
        let position = STRATUM_COUNT * (cumulative + 0.5 * size);
        cumulative += size;
        if position.floor() != current {
            (current, min_offset) = (position.floor(), f64::INFINITY);
            strata.push((k, 0.0));
        }
        let stratum = strata.last_mut().expect("one was just pushed");
        stratum.1 += group.squared_weight;
        if (position.fract() - 0.5).abs() < min_offset {
            (stratum.0, min_offset) = (k, (position.fract() - 0.5).abs());
        }
    }
    strata
}

impl Dependence for OrderStatistic<'_> {
    fn get_observations(&self) -> &Sample<'_> {
        &self.table
    }

    fn get_tuples(&self) -> Tuples {
        self.tuples
    }

    fn compute_ln_sum_squared_weights(&self, partition: &AtomPartition) -> f64 {
        -self.tuples.compute_ln_count(&self.table) - partition.get_continuous_fraction().ln()
    }

    fn compute_variance_spectrum(
        &self,
        partition: &AtomPartition,
        grid: &PeriodicGrid,
        kind: Variance,
        independent: &Spectrum,
    ) -> Result<Vec<f64>> {
        if kind == Variance::Disjoint {
            return Err(Error::Input(
                "`method = \"ucv\"` needs enumerated subsets. Use \"plugin\".".into(),
            ));
        }
        let (m, fraction) = (self.tuples.m as f64, partition.get_continuous_fraction());
        let sums = self.sum_influence_periodograms(partition, grid);
        let factor = self.tuples.compute_spectrum_factor(&self.table);
        let repeats = (m - 1.0) * (1.0 - independent.noise_floor);
        // The jackknife understates the variance when one observation gives most of the values,
        // which would send the criterion to minus infinity. Weighted independent values bound it.
        let own = |(row, weight): (Row, &f64)| {
            f64::from(!partition.is_atom(row.value))
                * (weight / fraction / row.weight).powi(2)
                * row.squared_weight
        };
        let sum_squared_weights: f64 = self.table.rows().zip(&self.weights).map(own).sum();
        let lower_bound = Spectrum::from_independent(
            independent.step,
            grid.list_power().collect(),
            sum_squared_weights,
        )
        .variance;
        let variance = sums
            .iter()
            .zip(&independent.variance)
            .map(|(sum, own)| factor * sum - repeats * own);
        Ok(variance
            .zip(lower_bound)
            .map(|(variance, lower_bound)| variance.max(0.5 * lower_bound))
            .collect())
    }

    fn sum_squared_influence(
        &self,
        partition: &AtomPartition,
        functions: &dyn LocalFunctions,
        points: &[f64],
    ) -> Vec<f64> {
        let groups = self.merge_rows(partition, functions.get_resolution() / 256.0);
        let values: Vec<f64> = groups.iter().map(|group| group.value).collect();
        let m = self.tuples.m as f64;
        parallel::map_items(points.len(), 4.0 * groups.len() as f64, |i| {
            let mut heights = vec![0.0; groups.len()];
            let (mut mean, mut from_above) = (0.0, 0.0);
            let (start, local) = functions.evaluate(&values, points[i]);
            for (k, height) in (start..)
                .zip(local)
                .filter(|&(k, _)| groups[k].is_continuous)
            {
                heights[k] = height;
                mean += groups[k].weight * height;
                from_above += groups[k].given_lower * height;
            }
            let (mut from_below, mut sum) = (0.0, 0.0);
            for (group, height) in groups.iter().zip(heights) {
                from_above -= group.given_lower * height;
                sum += group.squared_weight
                    * (from_below + group.given_own * height + from_above - mean).powi(2);
                from_below += group.given_higher * height;
            }
            m * m * sum
        })
    }
}
