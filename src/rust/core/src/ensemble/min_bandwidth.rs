//! The lower limit that ties put on bandwidths chosen from held-out data.

use crate::data::{Dataset, Ties};

/// Whether the ties are repeats or heaps, or come from rounding that is coarse beside `bandwidth`.
pub fn has_visible_ties(ties: &Ties, bandwidth: f64) -> bool {
    ties.is_tied() && (ties.dispersion > 1.2 || 8.0 * ties.resolution > bandwidth)
}

/// Held-out criteria reward a spike at each tied value, so a tied variable stays above the step
/// between its values and above its plain bandwidth in `base`. The limit is zero for the others.
pub fn compute_min_bandwidths(data: &Dataset, base: &[f64]) -> Vec<f64> {
    let compute_limit = |(k, &plain): (usize, &f64)| {
        let ties = data.get_marginal(k).describe_ties();
        f64::from(has_visible_ties(&ties, plain)) * plain.max(ties.resolution)
    };
    base.iter().enumerate().map(compute_limit).collect()
}

/// `base` times `multiple`, but at least `minimums`.
pub fn scale_bandwidths(base: &[f64], multiple: f64, minimums: &[f64]) -> Vec<f64> {
    let scale = |(bandwidth, minimum): (&f64, &f64)| minimum.max(multiple * bandwidth);
    base.iter().zip(minimums).map(scale).collect()
}
