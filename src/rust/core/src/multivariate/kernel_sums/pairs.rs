//! Sums over all pairs of observations, from which every criterion is made.

use super::derivatives::Derivatives;
use super::lattice::Lattice;
use super::{sum_over_pairs, window};
use crate::data::Dataset;
use crate::data::{WeightedPoints, Weights};
use crate::multivariate::ProductKernel;

/// Two variables are condensed on the lattice of a kernel this much narrower than the one asked for.
/// The error is about 1e-3 of the contribution of the diagonal pairs.
const CONDENSING_SCALE: f64 = 0.8;

/// The observations, prepared for repeated sums at similar bandwidths.
pub struct Pairs<'a> {
    sources: &'a WeightedPoints<'a>,
    /// A point set with the same sums, and the least bandwidths for which that holds.
    condensed: Option<(WeightedPoints<'static>, ProductKernel)>,
    thinned: Option<WeightedPoints<'static>>,
}

impl<'a> Pairs<'a> {
    pub fn new(data: &'a Dataset) -> Self {
        Self {
            sources: &data.points,
            condensed: None,
            thinned: None,
        }
    }

    /// In three or more variables, `row_count` evenly ranked rows represent one side of each pair
    /// if there are over twice as many, so that time is linear in the rows.
    pub fn with_thinning(data: &'a Dataset, row_count: usize) -> Self {
        let is_large = data.dimension() > 2 && data.row_count() > 2 * row_count;
        let thin = || {
            let (rows, fractions): (Vec<_>, Vec<_>) = data.thin_rows(row_count).into_iter().unzip();
            WeightedPoints {
                matrix: data.matrix().select_rows(&rows),
                weights: Weights::PerRow(fractions.into()),
            }
        };
        Self {
            thinned: is_large.then(thin),
            ..Self::new(data)
        }
    }

    /// The mean over pairs of each derivative of the standard normal density, at their difference
    /// in units of the bandwidths. Each observation is paired with itself too.
    pub fn compute_means(&mut self, bandwidths: &[f64], derivatives: &Derivatives) -> Vec<f64> {
        // The density tolerates a coarser lattice than its derivatives.
        let min_ratio = if derivatives.degree == 0 { 0.55 } else { 1.0 };
        let is_valid = |(_, minimum): &(WeightedPoints, ProductKernel)| {
            std::iter::zip(bandwidths, minimum.get_bandwidths())
                .all(|(h, minimum)| *h >= min_ratio * minimum)
        };
        if !self.condensed.as_ref().is_some_and(is_valid) {
            self.condensed = self
                .condense_points(ProductKernel::gaussian(bandwidths).scale_by(CONDENSING_SCALE));
        }
        let sources = self
            .condensed
            .as_ref()
            .map_or(self.sources, |(sources, _)| sources);
        sum_over_pairs(
            bandwidths,
            self.thinned.as_ref().unwrap_or(sources),
            sources,
            derivatives,
        )
    }

    fn condense_points(
        &self,
        kernel: ProductKernel,
    ) -> Option<(WeightedPoints<'static>, ProductKernel)> {
        /// The approximate cost of an uncondensed row over the following sums.
        const NANOS_SAVED: f64 = 30.0;
        let matrix = &self.sources.matrix;
        if matrix.row_count() < 1 << 15 {
            return None;
        }
        let window = window::find_source_window(&kernel, matrix, None, NANOS_SAVED)?;
        let condensed = Lattice::new(&kernel, window).condense_points(self.sources);
        Some((condensed, kernel))
    }
}
