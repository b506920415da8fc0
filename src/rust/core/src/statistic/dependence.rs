//! The sampling variance of values of g that share observations.

use super::Tuples;
use super::spectrum::{PeriodicGrid, Spectrum, Variance};
use crate::Result;
use crate::data::Sample;
use crate::data::atoms::AtomPartition;

/// A family of functions h_t of the value of g, each of which is zero outside an interval.
pub trait LocalFunctions: Sync {
    /// The scale on which the functions vary.
    fn get_resolution(&self) -> f64;

    /// For sorted `values`: an index, and h_t of the values from there on, until it is zero.
    fn evaluate(&self, values: &[f64], t: f64) -> (usize, Vec<f64>);
}

/// In each method, `partition` holds the values of g, and its point masses count as zero.
pub trait Dependence: Send + Sync {
    fn get_observations(&self) -> &Sample<'_>;

    fn get_tuples(&self) -> Tuples;

    /// The number of tuples, if they are a random sample of all tuples.
    fn get_sampled_count(&self) -> Option<f64> {
        None
    }

    /// The log of the sum of the squared weights of the tuples, normalised over the continuous part.
    fn compute_ln_sum_squared_weights(&self, partition: &AtomPartition) -> f64;

    /// The variance spectrum, given the spectrum that independent values would have.
    fn compute_variance_spectrum(
        &self,
        partition: &AtomPartition,
        grid: &PeriodicGrid,
        kind: Variance,
        independent: &Spectrum,
    ) -> Result<Vec<f64>>;

    /// For each t in `points`, the sum over observations of their squared influence on the mean of
    /// h_t. See [`Tuples::compute_jackknife_factor`].
    fn sum_squared_influence(
        &self,
        partition: &AtomPartition,
        functions: &dyn LocalFunctions,
        points: &[f64],
    ) -> Vec<f64>;
}
