//! Weighted observations, and summaries of them that need no sort.
//!
//! A [`Histogram`] gives the point masses, the [`Ties`] and the [`ContinuousSample`]. [`Cells`] give
//! kernel estimates and characteristic functions.

pub mod atoms;
mod bin;
mod cell_grid;
mod cells;
mod characteristic_function;
mod compress;
mod continuous;
mod dataset;
mod filter;
mod gauss_rule;
mod heaps;
mod histogram;
mod matrix;
mod point_mass;
mod population;
mod quantile;
mod reduction;
mod sample;
mod summary;
mod table;
#[cfg(test)]
mod tests;
mod ties;
mod unsorted_binning;

pub use crate::numerics::Point;
pub use bin::{Bin, is_nearly_equal};
pub use cell_grid::{Cell, Grid};
pub use cells::Cells;
pub use characteristic_function::CharacteristicFunction;
pub use continuous::{ContinuousSample, WeightedPoint};
pub use dataset::{Dataset, Resampler};
pub use histogram::Histogram;
pub use matrix::{Matrix, Region, Vector, WeightedPoints, Weights};
pub(crate) use point_mass::MAX_DISCRETE_VALUES;
pub use population::Population;
pub use sample::{Row, Sample};
pub use summary::SampleSummary;
pub use ties::Ties;
