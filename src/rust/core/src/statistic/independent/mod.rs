//! Statistics of independent draws from a density.

mod count;
mod median;
mod order;
mod sum;
mod tuples;

pub use count::{Count, MAX_MEAN_COUNT};
pub use median::{can_compute_median, compute_median};
pub use order::compute_extreme;
pub use sum::{Approximation, DEFAULT_TOLERANCE, compute_sum, convolve};
pub use tuples::{TupleDesign, TupleList};
