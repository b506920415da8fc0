//! A g without a fast path, evaluated on all tuples or on a random sample of them.

pub mod builtin;
mod design;
mod overlap;

pub use design::{Design, Enumeration};

use std::borrow::Cow;
use std::sync::OnceLock;

use super::Tuples;
use super::dependence::{Dependence, LocalFunctions};
use super::sums::enumeration::merge_ties;
use crate::Result;
use crate::data::atoms::{AtomPartition, AtomRule, MIN_DERIVED_ATOM_FRACTION};
use crate::data::is_nearly_equal;
use crate::data::{Row, Sample};
use crate::numerics::parallel;
use crate::numerics::sort::sort_by_value;
use crate::statistic::spectrum::{PeriodicGrid, Spectrum, Variance};
use overlap::IncidenceIndex;

pub struct Subsets<'a> {
    design: Design<'a>,
    /// g's value on each of the design's tuples.
    values: Cow<'a, [f64]>,
    weights: Option<Vec<f64>>,
    incidence: OnceLock<IncidenceIndex>,
}

impl<'a> Subsets<'a> {
    pub fn new(design: Design<'a>, values: Cow<'a, [f64]>) -> Self {
        let weights = design.list_weights();
        assert_eq!(
            values.len(),
            weights.as_ref().map_or(design.count, Vec::len),
            "g has one value for each tuple"
        );
        Self {
            design,
            values,
            weights,
            incidence: OnceLock::new(),
        }
    }

    /// The values. Their point masses are their own frequent ties, and the frequent values of tuples
    /// whose members are all point masses of the data.
    pub(super) fn partition(&self, rule: AtomRule) -> Result<AtomPartition<'a>> {
        let sample = match &self.weights {
            Some(weights) if self.design.is_by_value() => {
                // The same sample as from enumerating observations, as far as its counts are exact.
                let tuple_count = self
                    .get_tuples()
                    .compute_ln_count(self.get_observations())
                    .exp()
                    .min(1e100);
                let build_row = |(&value, &weight): (&f64, &f64)| Row {
                    value,
                    weight,
                    count: (weight * tuple_count.min(1e15)).round().max(1.0),
                    squared_weight: weight * weight.min(tuple_count.recip()),
                };
                Sample::from_rows(self.values.iter().zip(weights).map(build_row), false)
                    .to_table()
                    .into_owned()
            }
            weights => Sample::new(self.values.clone(), weights.clone().map(Cow::from), None),
        };
        let AtomRule::Find = rule else {
            return AtomPartition::new(sample, rule);
        };
        let atoms = [
            sample.find_frequent_atoms(),
            self.list_inherited_atoms(MIN_DERIVED_ATOM_FRACTION * sample.total_weight),
        ]
        .concat();
        Ok(AtomPartition::from_candidates(sample, &atoms))
    }

    fn list_inherited_atoms(&self, min_weight: f64) -> Vec<f64> {
        let atoms = self.get_observations().find_atoms();
        if atoms.is_empty() {
            return atoms;
        }
        let has_only_atoms = |tuple: &[f64]| {
            tuple
                .iter()
                .all(|&value| atoms.iter().any(|&atom| is_nearly_equal(atom, value)))
        };
        let flags = self.design.map_blocks(|members| {
            self.design
                .get_values(members)
                .chunks(self.get_tuples().m)
                .map(has_only_atoms)
                .collect()
        });
        let points = (0..flags.len())
            .filter(|&tuple| flags[tuple])
            .map(|tuple| (self.values[tuple], self.get_weight(tuple)));
        merge_ties(points.collect())
            .into_iter()
            .filter(|point| point.1 >= min_weight)
            .map(|point| point.0)
            .collect()
    }

    fn get_incidence(&self) -> &IncidenceIndex {
        self.incidence
            .get_or_init(|| IncidenceIndex::new(&self.design))
    }

    fn get_weight(&self, tuple: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[tuple])
    }
}

impl Dependence for Subsets<'_> {
    fn get_observations(&self) -> &Sample<'_> {
        &self.design.population.table
    }

    fn get_tuples(&self) -> Tuples {
        self.design.tuples
    }

    fn compute_ln_sum_squared_weights(&self, partition: &AtomPartition) -> f64 {
        partition.continuous().sum_squared_weights.ln()
    }

    fn compute_variance_spectrum(
        &self,
        partition: &AtomPartition,
        grid: &PeriodicGrid,
        kind: Variance,
        independent: &Spectrum,
    ) -> Result<Vec<f64>> {
        let inverse_total = partition.continuous().total_weight.recip();
        // A tuple without a position in the period gets no weight.
        let points = parallel::map_items(self.values.len(), 3.0, |tuple| {
            let position = grid
                .locate(self.values[tuple])
                .filter(|_| !partition.is_atom(self.values[tuple]));
            position.map_or((0.0, 0.0), |position| {
                (position, self.get_weight(tuple) * inverse_total)
            })
        });
        if kind == Variance::Disjoint {
            let disjoint = self
                .get_incidence()
                .compute_disjoint_power(&points, grid.size)?;
            return Ok(grid
                .list_power()
                .zip(disjoint)
                .map(|(all, disjoint)| all - disjoint)
                .collect());
        }
        let (m, factor) = (
            self.get_tuples().m as f64,
            self.get_tuples()
                .compute_spectrum_factor(self.get_observations()),
        );
        // The jackknife pairs a tuple with itself once for each member, but the variance only once.
        let omitted = if self.design.is_by_value() {
            0.0
        } else {
            factor * m
        };
        let diagonal = (omitted - (m - 1.0)) * (1.0 - independent.noise_floor);
        let shared = self
            .get_incidence()
            .sum_shared_covariance(&points, grid.size);
        Ok(shared
            .iter()
            .zip(&independent.variance)
            .map(|(shared, own)| factor * shared + diagonal * own)
            .collect())
    }

    fn sum_squared_influence(
        &self,
        partition: &AtomPartition,
        functions: &dyn LocalFunctions,
        points: &[f64],
    ) -> Vec<f64> {
        let (incidence, m) = (self.get_incidence(), self.get_tuples().m as f64);
        let get_probability = |tuple: usize| self.get_weight(tuple) / partition.whole.total_weight;
        let mut order: Vec<usize> = (0..self.values.len())
            .filter(|&tuple| !partition.is_atom(self.values[tuple]))
            .collect();
        sort_by_value(&mut order, |&tuple| self.values[tuple]);
        let values: Vec<f64> = order.iter().map(|&tuple| self.values[tuple]).collect();
        let totals = incidence.sum_by_member(get_probability);
        parallel::map_items(
            points.len(),
            values.len() as f64 * m + totals.len() as f64,
            |index| {
                let (mut sums, mut mean, mut square) = (vec![0.0; totals.len()], 0.0, 0.0);
                let (start, heights) = functions.evaluate(&values, points[index]);
                for (&tuple, height) in order[start..].iter().zip(heights) {
                    let term = get_probability(tuple) * height;
                    (mean, square) = (mean + term, square + term * term);
                    incidence
                        .get_members(tuple)
                        .iter()
                        .for_each(|&member| sums[member as usize] += term);
                }
                let square_influence = |member: usize| {
                    incidence.get_factor(member) * (sums[member] - totals[member] * mean).powi(2)
                };
                // Monte Carlo variance enters that sum m times, but the estimate only once.
                let noise = self
                    .get_sampled_count()
                    .map_or(0.0, |count| square - mean * mean / count);
                ((0..totals.len()).map(square_influence).sum::<f64>() - (m - 1.0) * noise)
                    .max(noise)
            },
        )
    }

    fn get_sampled_count(&self) -> Option<f64> {
        matches!(self.design.enumeration, Enumeration::Sampled { .. })
            .then_some(self.design.count as f64)
    }
}
