//! Sums of m observations, without enumerating them. Their characteristic function follows from
//! that of the observations ([`symmetric`]).

pub(crate) mod cluster;
pub(crate) mod enumeration;
mod influence;
mod model;
mod spectrum;
pub(crate) mod symmetric;

use super::spectrum::{Band, Spectrum, Variance};
use super::{Distribution, Points, SummaryStatistics, Tuples};
use crate::data::Ties;
use crate::data::atoms::AtomRule;
use crate::data::{Row, Sample};
use crate::density::{Bounds, Side};
use crate::limits::MAX_SUM_MAGNITUDE;
use crate::numerics::Point;
use crate::{Error, Result};

/// Parts of the distribution with less mass than this are omitted.
pub(crate) const NEGLIGIBLE_MASS: f64 = 1e-11;

pub struct Sums<'a> {
    /// The observations, with their own point masses.
    pub observations: Points<'a>,
    pub tuples: Tuples,
    /// The sums whose members are all point masses. Empty if their mass is negligible.
    atoms: Vec<Point>,
    continuous_mass: f64,
}

impl<'a> Sums<'a> {
    /// `atoms` finds or names the observations' point masses.
    pub fn new(sample: Sample<'a>, tuples: Tuples, atoms: AtomRule) -> Result<Self> {
        if tuples.m as f64 * sample.low.abs().max(sample.high.abs()) > MAX_SUM_MAGNITUDE {
            return Err(Error::Limit(format!(
                "Sums of `x` must be under {MAX_SUM_MAGNITUDE:e} in magnitude. Rescale `x`."
            )));
        }
        let observations = Points::from_observations(sample, atoms)?;
        let (partition, continuous_weight) = (
            &observations.partition,
            observations.partition.continuous().total_weight,
        );
        let atom_count = tuples.count_members(
            partition.whole.total_weight - continuous_weight,
            continuous_weight,
        );
        let (atoms, continuous_mass) = match atom_count.compute_tails(tuples.m) {
            (_, ..=NEGLIGIBLE_MASS) => (Vec::new(), 1.0),
            (continuous_mass, mass) => {
                let sums = enumeration::list_sums(
                    &partition.atoms,
                    tuples,
                    1e-3 * NEGLIGIBLE_MASS / mass,
                )?;
                (
                    enumeration::merge_ties(sums)
                        .into_iter()
                        .map(|(value, weight)| (value, weight * mass))
                        .collect(),
                    continuous_mass,
                )
            }
        };
        Ok(Self {
            observations,
            tuples,
            atoms,
            continuous_mass,
        })
    }

    /// All the observations.
    pub fn get_whole(&self) -> &Sample<'a> {
        &self.observations.partition.whole
    }

    /// The observations to smooth, and the point masses to keep separate from them.
    pub fn get_parts(&self) -> (&Sample<'a>, &[Row]) {
        let partition = &self.observations.partition;
        match self.atoms.is_empty() {
            true => (&partition.whole, &[]),
            false => (partition.continuous(), &partition.atoms),
        }
    }

    fn get_population_size(&self) -> symmetric::PopulationSize {
        (!self.tuples.replace).then_some(self.get_whole().n)
    }

    /// The smallest and the largest sum.
    pub fn compute_range(&self) -> Bounds {
        let (sample, m) = (self.get_whole(), self.tuples.m as f64);
        if self.tuples.replace {
            return Bounds {
                low: m * sample.low,
                high: m * sample.high,
            };
        }
        // The m most extreme observations are those beyond a quantile, and copies of that quantile.
        let [low, high] =
            [(Side::Lower, m), (Side::Upper, sample.n - m + 1.0)].map(|(side, rank)| {
                let (quantile, sign) = (sample.compute_quantile(rank / sample.n), side.sign());
                m * quantile
                    + sign * sample.n * sample.compute_mean_of(|x| (sign * (x - quantile)).max(0.0))
            });
        Bounds { low, high }
    }
}

impl Distribution for Sums<'_> {
    fn find_range(&self, bounds: Bounds) -> Bounds {
        let [low, high] =
            [self.get_whole().low, self.get_whole().high].map(|x| self.tuples.m as f64 * x);
        if bounds.contains(low) && bounds.contains(high) {
            Bounds { low, high }
        } else {
            self.compute_range()
        }
    }

    fn list_atoms(&self) -> Vec<Point> {
        self.atoms.clone()
    }

    fn summarize(&self) -> SummaryStatistics {
        let (one, root_m) = (self.observations.summarize(), (self.tuples.m as f64).sqrt());
        SummaryStatistics {
            sd: one.sd * root_m,
            iqr: one.iqr * root_m,
            effective_size: self.get_whole().sum_squared_weights.recip(),
            ln_value_count: self.tuples.compute_ln_count(self.get_whole())
                + self.continuous_mass.ln(),
        }
    }

    fn describe_ties(&self) -> Ties {
        let mut ties = self.observations.describe_ties();
        if !self.atoms.is_empty() {
            // Sums that differ only in which copies of a point mass they hold are tied.
            ties.mean_multiplicity = ties.mean_multiplicity.max(2.0);
        }
        ties
    }

    fn compute_min_bandwidth(&self, scale: f64) -> f64 {
        let root_m = (self.tuples.m as f64).sqrt();
        root_m * self.observations.compute_min_bandwidth(scale / root_m)
    }

    fn compute_spectrum(&self, band: &Band, variance: Variance) -> Result<Spectrum> {
        spectrum::SumSpectrum::new(self, band, variance).compute()
    }
}
