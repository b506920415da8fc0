//! A sample as its point masses and its continuous part: the input of the adaptive estimator.

use serde::{Deserialize, Serialize};

use super::atoms::AtomRule;
use super::bin::{Bin, is_nearly_equal, merge_near_ties};
use super::point_mass::{find_point_masses, is_discrete};
use super::{ContinuousSample, Histogram, Sample};
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SampleSummary {
    /// The point masses in increasing order, with each one's fraction of the weight and its number
    /// of observations.
    pub atom_values: Vec<f64>,
    pub atom_probabilities: Vec<f64>,
    pub atom_counts: Vec<f64>,
    /// `None` for discrete data.
    pub continuous: Option<ContinuousSample>,
    pub continuous_fraction: f64,
    /// Kish's effective size of the whole sample, divided by the dispersion of its continuous part.
    pub effective_size: f64,
}

impl SampleSummary {
    pub fn new(sample: &Sample, rule: AtomRule) -> Result<Self> {
        let names = if let AtomRule::Named(names) = rule {
            names
        } else {
            &[]
        };
        let (Some(named), rest) = sample.split_values(names) else {
            return Self::from_histogram(&Histogram::new(sample), rule, sample.has_weights);
        };
        let mut bins = Histogram::from_table(&named).bins;
        bins.extend(rest.iter().flat_map(|rest| Histogram::new(rest).bins));
        Self::from_histogram(&bins.into(), rule, sample.has_weights)
    }

    /// A value that `rule` names has a bin of its own in `histogram`.
    pub fn from_histogram(
        histogram: &Histogram,
        rule: AtomRule,
        has_weights: bool,
    ) -> Result<Self> {
        let (atoms, rest) = match rule {
            AtomRule::Find => split_point_masses(merge_near_ties(&histogram.bins), has_weights),
            AtomRule::Named(names) => {
                let is_named = |bin: &Bin| {
                    bin.is_single_value()
                        && names.iter().any(|&name| is_nearly_equal(bin.low, name))
                };
                let (atoms, rest): (Vec<Bin>, Vec<Bin>) =
                    histogram.bins.iter().copied().partition(is_named);
                (merge_near_ties(&atoms), merge_near_ties(&rest))
            }
        };
        if is_constant(&rest) {
            return Err(Error::Input(
                "The values of `x` that `atoms` leaves to smooth are all equal. Use `atoms = TRUE`, \
                 or give `bw` as a number."
                    .into(),
            ));
        }
        let total = Bin::merge_all(&histogram.bins);
        let continuous = (!rest.is_empty()).then(|| ContinuousSample::from_bins(&rest));
        let dispersion = continuous.as_ref().map_or(1.0, |sample| sample.dispersion);
        Ok(Self {
            atom_values: atoms.iter().map(|bin| bin.mean).collect(),
            atom_probabilities: atoms.iter().map(|bin| bin.weight / total.weight).collect(),
            atom_counts: atoms.iter().map(|bin| bin.count).collect(),
            continuous,
            continuous_fraction: rest.iter().fold(0.0, |sum, bin| sum + bin.weight) / total.weight,
            effective_size: total.weight.powi(2) / total.squared_weight / dispersion,
        })
    }
}

impl ContinuousSample {
    /// All of a sample, with no point mass split off.
    pub fn new(sample: &Sample) -> Result<Self> {
        let summary = SampleSummary::new(sample, AtomRule::Named(&[]))?;
        Ok(summary.continuous.expect("no value is a point mass"))
    }
}

fn is_constant(bins: &[Bin]) -> bool {
    matches!(bins, [bin] if bin.is_single_value())
}

/// The point masses, and the bins that are left to smooth.
fn split_point_masses(mut bins: Vec<Bin>, has_weights: bool) -> (Vec<Bin>, Vec<Bin>) {
    if is_discrete(&bins, has_weights) {
        return (bins, Vec::new());
    }
    let indices = find_point_masses(&bins);
    if bins.len() <= indices.len() + 1 {
        return (bins, Vec::new());
    }
    let mut atoms: Vec<Bin> = indices.into_iter().rev().map(|i| bins.remove(i)).collect();
    atoms.reverse();
    (atoms, bins)
}
