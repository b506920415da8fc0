//! Values of g as weighted points: the observations, order statistics, or g on enumerated tuples.
//! These differ only in how the values depend on each other.

use super::dependence::Dependence;
use super::order::OrderStatistic;
use super::spectrum::{Band, PeriodicGrid, Spectrum, Variance};
use super::subsets::Subsets;
use super::{Distribution, SummaryStatistics, Tuples};
use crate::Result;
use crate::data::Sample;
use crate::data::Ties;
use crate::data::atoms::{AtomPartition, AtomRule};
use crate::density::Bounds;
use crate::numerics::Point;

/// When a few values have most of the weight, criteria are erratic, so a bandwidth spans this many gaps.
const SPACINGS: f64 = 3.3;
/// At a pole of the density the best bandwidth shrinks without limit, so it stops at this fraction
/// of the scale.
const MIN_RELATIVE_BANDWIDTH: f64 = 1.0 / 2000.0;

pub struct Points<'a> {
    pub partition: AtomPartition<'a>,
    /// `None` if the values are independent.
    pub(crate) dependence: Option<Box<dyn Dependence + 'a>>,
}

impl<'a> Points<'a> {
    /// The observations themselves: m = 1.
    pub fn from_observations(sample: Sample<'a>, atoms: AtomRule) -> Result<Self> {
        Ok(Self {
            partition: AtomPartition::new(sample, atoms)?,
            dependence: None,
        })
    }

    /// The `rank`-th smallest of each tuple.
    pub fn from_order(
        sample: &Sample<'a>,
        tuples: Tuples,
        rank: usize,
        atoms: AtomRule,
    ) -> Result<Self> {
        let order = OrderStatistic::new(sample, tuples, rank);
        let partition = order.partition(atoms)?;
        Ok(Self {
            partition,
            dependence: Some(Box::new(order)),
        })
    }

    pub fn from_subsets(subsets: Subsets<'a>, atoms: AtomRule) -> Result<Self> {
        let partition = subsets.partition(atoms)?;
        Ok(Self {
            partition,
            dependence: Some(Box::new(subsets)),
        })
    }

    /// The number of tuples, if they are a random sample of all tuples.
    pub fn get_sampled_count(&self) -> Option<f64> {
        self.dependence.as_ref()?.get_sampled_count()
    }
}

impl Distribution for Points<'_> {
    fn find_range(&self, _: Bounds) -> Bounds {
        Bounds {
            low: self.partition.whole.low,
            high: self.partition.whole.high,
        }
    }

    fn list_atoms(&self) -> Vec<Point> {
        self.partition
            .atoms
            .iter()
            .map(|row| (row.value, row.weight / self.partition.whole.total_weight))
            .collect()
    }

    fn summarize(&self) -> SummaryStatistics {
        let mut summary = SummaryStatistics::from_sample(self.partition.continuous());
        if let Some(dependence) = &self.dependence {
            let observations = dependence.get_observations();
            summary.effective_size = observations.sum_squared_weights.recip();
            summary.ln_value_count = -dependence.compute_ln_sum_squared_weights(&self.partition);
        }
        summary
    }

    fn describe_ties(&self) -> Ties {
        let continuous = self.partition.continuous();
        match &self.dependence {
            Some(dependence) => continuous.describe_derived_ties(dependence.get_observations()),
            None => continuous.describe_ties(),
        }
    }

    fn compute_min_bandwidth(&self, scale: f64) -> f64 {
        let continuous = self.partition.continuous();
        match &self.dependence {
            Some(dependence) if continuous.is_table() && continuous.sum_squared_weights > 0.005 => {
                // Fewer values than observations means rounding, which spaces values by itself.
                let distinct = (continuous.values().len() + dependence.get_tuples().m) as f64;
                SPACINGS
                    * continuous.compute_local_gap()
                    * (distinct / dependence.get_observations().n).min(1.0)
            }
            Some(_) => 0.0,
            // Far clusters inflate `scale`, but not the median spacing.
            None => (MIN_RELATIVE_BANDWIDTH * scale).min(0.2 * continuous.compute_median_spacing()),
        }
    }

    fn compute_spectrum(&self, band: &Band, kind: Variance) -> Result<Spectrum> {
        let continuous = self.partition.continuous();
        let dependence = self.dependence.as_deref();
        let dependent = dependence.filter(|_| kind != Variance::Independent);
        let grid = PeriodicGrid::new(continuous, band, dependent.is_some())?;
        let sum_squared_weights = dependence.map_or(continuous.sum_squared_weights, |d| {
            d.compute_ln_sum_squared_weights(&self.partition).exp()
        });
        let mut spectrum = grid.build_spectrum(sum_squared_weights);
        if let Some(dependence) = dependent {
            spectrum.variance =
                dependence.compute_variance_spectrum(&self.partition, &grid, kind, &spectrum)?;
        }
        Ok(spectrum)
    }
}
