//! The numerics of ukde. This crate knows nothing of R.
//!
//! [`data`], a [`statistic`] and a [`smoother`] give a [`density`], on which every query is defined.
//! A fixed smoother takes a [`kernel`] and a [`bandwidth`]. The [`multivariate`] and [`ensemble`]
//! estimators build on these.

pub mod bandwidth;
pub mod data;
pub mod density;
pub mod ensemble;
pub mod error;
pub mod kernel;
pub mod limits;
pub mod model;
pub mod multivariate;
pub mod numerics;
pub mod smoother;
pub mod spec;
pub mod statistic;
#[cfg(test)]
mod testing;

pub use error::{Error, Result};
