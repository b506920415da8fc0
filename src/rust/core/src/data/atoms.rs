//! A sample's rows divided into point masses and the values that a kernel smooths.

use super::bin::is_nearly_equal;
use super::point_mass::{MIN_INTERIOR_FRACTION, find_point_masses};
use super::{Row, Sample};
use crate::{Error, Result};

/// Overlapping tuples tie by construction, so a value of a statistic needs this fraction of the
/// weight to be a point mass on its own evidence.
pub const MIN_DERIVED_ATOM_FRACTION: f64 = 0.01;
/// An order statistic keeps a point mass of the data that has more than this probability.
pub const MIN_ATOM_PROBABILITY: f64 = 1e-11;

#[derive(Clone, Copy, Debug)]
pub enum AtomRule<'a> {
    Find,
    /// These values, where they occur. An empty list means that everything is smoothed.
    Named(&'a [f64]),
}

pub struct AtomPartition<'a> {
    pub whole: Sample<'a>,
    /// In order of value.
    pub atoms: Vec<Row>,
    continuous: Option<Sample<'static>>,
}

impl<'a> AtomPartition<'a> {
    pub fn new(whole: Sample<'a>, rule: AtomRule) -> Result<Self> {
        let AtomRule::Named(names) = rule else {
            let atoms = whole.find_atoms();
            return Ok(Self::from_candidates(whole, &atoms));
        };
        let partition = Self::split(whole, names);
        if partition.continuous.is_none() && !partition.atoms.is_empty() {
            return Err(Error::Input(
                "`atoms` names every value, which leaves nothing to smooth.".into(),
            ));
        }
        Ok(partition)
    }

    /// The partition with these point masses, or with none if the rest would have no spread.
    pub fn from_candidates(whole: Sample<'a>, values: &[f64]) -> Self {
        let partition = Self::split(whole, values);
        match &partition.continuous {
            Some(rest) if !is_nearly_equal(rest.low, rest.high) => partition,
            _ => Self::split(partition.whole, &[]),
        }
    }

    fn split(whole: Sample<'a>, values: &[f64]) -> Self {
        let (atoms, continuous) = whole.split_values(values);
        let atoms = atoms.map_or(Vec::new(), |table| table.rows().collect());
        Self {
            whole,
            atoms,
            continuous,
        }
    }

    /// The values to smooth.
    pub fn continuous(&self) -> &Sample<'a> {
        self.continuous.as_ref().unwrap_or(&self.whole)
    }

    pub fn get_continuous_fraction(&self) -> f64 {
        self.continuous().total_weight / self.whole.total_weight
    }

    pub fn is_atom(&self, value: f64) -> bool {
        self.atoms.iter().any(|atom| atom.value == value)
    }
}

impl Sample<'_> {
    /// The values of the point masses, in order.
    pub fn find_atoms(&self) -> Vec<f64> {
        self.find_atoms_above(0.0)
    }

    /// The same for the values of a statistic.
    pub fn find_frequent_atoms(&self) -> Vec<f64> {
        self.find_atoms_above(MIN_DERIVED_ATOM_FRACTION * self.total_weight)
    }

    fn find_atoms_above(&self, min_weight: f64) -> Vec<f64> {
        if self.weights().is_none() && !self.is_table() && !self.may_have_atoms(min_weight) {
            return Vec::new();
        }
        let bins = self.get_bins();
        let atoms = find_point_masses(bins).into_iter().map(|i| bins[i]);
        atoms
            .filter(|bin| bin.weight >= min_weight)
            .map(|bin| bin.mean)
            .collect()
    }

    /// A necessary condition for unweighted rows, which costs far less than their histogram.
    fn may_have_atoms(&self, min_weight: f64) -> bool {
        let subsample = self.get_subsample();
        let max_run_length = (0.5 * MIN_INTERIOR_FRACTION * subsample.len() as f64) as usize;
        let (low, high) = (
            self.low + 4e-15 * self.low.abs(),
            self.high - 4e-15 * self.high.abs(),
        );
        subsample
            .windows(max_run_length)
            .any(|run| is_nearly_equal(run[0].0, run[run.len() - 1].0))
            || self.n * self.compute_mean_of(|value| f64::from((value <= low) | (value >= high)))
                > min_weight.max(2.5)
    }

    /// The table of the rows at `values` and, if it has any, the other rows.
    pub(super) fn split_values(
        &self,
        values: &[f64],
    ) -> (Option<Sample<'static>>, Option<Sample<'static>>) {
        let is_listed = |value: f64| values.iter().any(|&other| is_nearly_equal(value, other));
        let Some(listed) = (!values.is_empty())
            .then(|| self.filter(is_listed))
            .flatten()
        else {
            return (None, None);
        };
        let rest = self.exclude(values, |&other, value| is_nearly_equal(value, other));
        (Some(listed.to_table().into_owned()), rest)
    }
}
