//! A distribution as an expression over samples: the adaptive and the unsmoothed estimators, and
//! everything that is composed from fits.
//!
//! The expression is a list of [`Step`]s in postfix order. It gives the point [`Estimate`], and
//! through [`Posterior`] the replicates from which bands and intervals are computed.

mod censoring;
mod estimate;
mod function;
mod leaf;
mod posterior;
mod statistic;
#[cfg(test)]
mod tests;

use serde::Deserialize;

pub use estimate::{Diagnostics, Estimate};
pub use leaf::{Leaf, LeafSpec, Threshold};
pub use posterior::{Interval, Posterior};
pub use statistic::Statistic;

use crate::density::{Bounds, Density};
use crate::limits::MAX_MAGNITUDE;
use crate::statistic::independent::{Approximation, convolve};
use crate::{Error, Result};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step<'a> {
    /// The distribution of one observation.
    Leaf(Box<Leaf>),
    /// A function of independent draws from the last result.
    #[serde(borrow)]
    Statistic(Statistic<'a>),
    /// min(max(X - `attachment`, 0), `limit`).
    Layer {
        attachment: f64,
        limit: f64,
    },
    Linear {
        slope: f64,
        intercept: f64,
    },
    /// The sum of the last two results, which are independent.
    Add {},
}

impl Step<'_> {
    /// Removes the operands of this step from the end of `stack`.
    fn take_operands<T>(&self, stack: &mut Vec<T>) -> Vec<T> {
        let operand_count = match self {
            Self::Leaf(_) => 0,
            Self::Add {} => 2,
            _ => 1,
        };
        stack.split_off(stack.len() - operand_count)
    }

    /// The result for the point estimate of every parameter. `tolerance` is that of sums.
    fn apply(&self, operands: &[&Density], tolerance: f64) -> Result<Approximation> {
        let density = match *self {
            Self::Leaf(ref leaf) => leaf.estimate_density()?.0,
            Self::Statistic(ref statistic) => return statistic.apply(operands[0], tolerance),
            Self::Layer { attachment, limit } => {
                let excess = operands[0].map_linear(1.0, -attachment);
                excess.clamp_values(Bounds {
                    low: 0.0,
                    high: limit,
                })
            }
            Self::Linear { slope, intercept } => {
                let extent = operands[0]
                    .find_extent()
                    .unite(operands[0].atoms.get_range());
                let width = (extent.high - extent.low) * slope.abs();
                let magnitude = extent.low.abs().max(extent.high.abs()) * slope.abs();
                if magnitude + intercept.abs() > MAX_MAGNITUDE || 0.0 < width && width < 1e-290 {
                    return Err(Error::Limit(
                        "The values of the result must be under 1e300 in magnitude, and span more than 1e-290.".into(),
                    ));
                }
                operands[0].map_linear(slope, intercept)
            }
            Self::Add {} => return convolve(operands[0], operands[1], tolerance),
        };
        Ok(Approximation {
            density,
            error: 0.0,
        })
    }
}
