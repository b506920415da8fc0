//! The stated limits on the size and range of inputs, each defined once.

use std::ops::Range;

/// The most variables in one estimate.
pub const MAX_DIMENSION: usize = 6;
/// The largest magnitude of an observation or of a value of g.
pub const MAX_MAGNITUDE: f64 = 1e300;
/// The largest magnitude of a sum of observations.
pub const MAX_SUM_MAGNITUDE: f64 = 1e305;
/// The scales of the values for which a bandwidth can be selected.
pub const SPREAD_RANGE: Range<f64> = 1e-280..1e295;
pub const BANDWIDTH_RANGE: Range<f64> = 1e-290..1e300;
/// The largest ratio of the bandwidth to the width of the bounds.
pub const MAX_BANDWIDTH_TO_WIDTH: f64 = 100.0;

/// The most cells in the spectrum of weighted points, whose gaps are closed.
pub const MAX_POINT_SPECTRUM_CELLS: f64 = 2e6;
/// The most cells in the spectrum of sums.
pub const MAX_SUM_SPECTRUM_CELLS: f64 = (1 << 19) as f64;
/// The most (tuple, shared observations) pairs that unbiased cross-validation visits.
pub const MAX_OVERLAP_VISITS: f64 = 1e8;

/// The most sums that are enumerated.
pub const MAX_SUM_COUNT: f64 = 2.5e6;
/// The largest error of a kernel estimate of sums, relative to its peak.
pub const MAX_SUM_ERROR: f64 = 1e-3;
/// The largest estimated run time of a kernel estimate of sums, in nanoseconds.
pub const MAX_SUM_NANOS: f64 = 5e9;
/// For a kernel estimate of sums: the most cells in an FFT, lattices, nodes on all lattices, and
/// shifted copies of a lattice.
pub const MAX_LATTICE_CELLS: f64 = (1 << 22) as f64;
pub const MAX_LATTICE_COUNT: usize = 4096;
pub const MAX_LATTICE_NODES: f64 = (1 << 24) as f64;
pub const MAX_SHIFT_COUNT: f64 = (1 << 17) as f64;
/// For the exact logarithm of a kernel estimate of sums: the most pairs in direct convolutions, and
/// the longest estimated time to invert a tilted distribution, in nanoseconds.
pub const MAX_CONVOLUTION_PAIRS: usize = 20_000_000;
pub const MAX_TILTING_NANOS: f64 = 3e9;

/// For a g of independent draws without a closed form: the most arguments in all tuples together,
/// and the fewest tuples that this must allow.
pub const MAX_ARGUMENT_COUNT: f64 = 2.5e7;
pub const MIN_TUPLE_COUNT: f64 = 100.0;
