//! The distribution of g. [`Statistic`] is that over tuples of a sample, before any smoothing.
//! [`independent`] is that over independent draws from a density.

mod dependence;
pub mod independent;
mod order;
mod points;
pub mod spectrum;
pub mod subsets;
mod summary;
pub mod sums;
mod tuples;

pub use dependence::LocalFunctions;
pub use points::Points;
pub use summary::SummaryStatistics;
pub use sums::Sums;
pub use tuples::Tuples;

use std::ops::Deref;

use crate::Result;
use crate::data::Ties;
use crate::density::Bounds;
use crate::numerics::Point;
use spectrum::{Band, Spectrum, Variance};

pub enum Statistic<'a> {
    Points(Points<'a>),
    Sums(Sums<'a>),
}

/// What bandwidth selectors need to know of a statistic.
pub trait Distribution: Sync {
    /// The range of all the values. If it is within `bounds`, any wider interval within them.
    fn find_range(&self, bounds: Bounds) -> Bounds;

    /// The point masses, in increasing order.
    fn list_atoms(&self) -> Vec<Point>;

    /// Describes the values that are not point masses.
    fn summarize(&self) -> SummaryStatistics;

    fn describe_ties(&self) -> Ties;

    /// The finest detail that untied values can show, whatever a criterion says. `scale` is their
    /// robust standard deviation.
    fn compute_min_bandwidth(&self, scale: f64) -> f64;

    /// The spectrum of the values that are not point masses.
    fn compute_spectrum(&self, band: &Band, variance: Variance) -> Result<Spectrum>;
}

impl<'a> Deref for Statistic<'a> {
    type Target = dyn Distribution + 'a;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Points(points) => points,
            Self::Sums(sums) => sums,
        }
    }
}

#[cfg(test)]
mod tests;
