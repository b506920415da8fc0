//! Boosted, bagged and stacked estimates of one to six variables, and their MISE.

pub mod amise;
pub mod bagging;
pub mod boosting;
pub mod cross_validation;
mod min_bandwidth;
pub mod mise;
pub mod product;
mod quadrature;
pub mod stacking;
pub mod univariate;
