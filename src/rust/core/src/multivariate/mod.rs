//! Estimates of two to six variables. [`kernel_sums`] serves univariate ensembles too.

pub mod adaptive;
pub mod axes;
pub mod bandwidth;
mod density;
mod full_kernel;
pub mod gaussian_mixture;
mod kernel_estimate;
pub mod kernel_sums;
mod modes;
mod product_kernel;
pub mod replicates;

pub use density::{MultivariateDensity, compute_hdr_thresholds};
pub use full_kernel::FullKernelEstimate;
pub use kernel_estimate::{
    Component, KernelEstimate, Source, compute_standard_errors, reduce_vectors,
};
pub use modes::find_modes;
pub use product_kernel::ProductKernel;
