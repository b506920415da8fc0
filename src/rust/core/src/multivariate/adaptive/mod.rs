//! The adaptive estimator for two to six variables: an average of Gaussian mixtures, weighted by a
//! penalised likelihood. Each component is a kernel with a bandwidth matrix of its own.
//!
//! Each variable is first fitted by itself, which gives the [`Coordinates`]. `cells` summarises the
//! rows, and `search` fits mixtures of many sizes to the cells in both coordinate systems.

mod cells;
mod coordinates;
mod density;
mod search;
#[cfg(test)]
mod tests;

pub use coordinates::{Coordinates, Variable};
pub use density::AdaptiveDensity;

use self::cells::Summary;
use self::search::Search;
use super::gaussian_mixture::GaussianMixture;
use crate::data::{ContinuousSample, Dataset};
use crate::numerics::symmetric_matrix::SymmetricMatrix;
use crate::smoother::adaptive::{AdaptiveFit, AdaptiveSettings};
use crate::{Error, Result};

/// A variable is collinear if the earlier ones leave less than this fraction of its variance.
const MIN_RESIDUAL_VARIANCE: f64 = 1e-9;

pub struct MultivariateFit {
    pub density: AdaptiveDensity,
    /// The equivalent bandwidth of each univariate fit.
    pub bandwidths: Vec<f64>,
    /// The factor by which repeated rows reduce the effective sample size.
    pub dispersion: f64,
}

/// The univariate fits, and the rows in the coordinates that they define.
struct Preparation {
    fits: Vec<AdaptiveFit>,
    variables: Vec<Variable>,
    summary: Summary,
    dispersion: f64,
    sample_size: f64,
}

/// `settings` has an entry for each variable, and all have the same `adjust`.
pub fn fit_adaptive(data: &Dataset, settings: &[AdaptiveSettings]) -> Result<MultivariateFit> {
    let preparation = Preparation::new(data, settings)?;
    let mixtures = preparation.build_search().average_mixtures();
    Ok(MultivariateFit {
        bandwidths: preparation
            .fits
            .iter()
            .map(AdaptiveFit::compute_equivalent_bandwidth)
            .collect(),
        dispersion: preparation.dispersion,
        density: AdaptiveDensity {
            variables: preparation.variables,
            mixtures,
        },
    })
}

/// The best mixture in linear coordinates, the unit of each variable, and the effective sample size.
pub(super) fn fit_pilot(data: &Dataset) -> Result<(GaussianMixture, Vec<f64>, f64)> {
    let preparation = Preparation::new(data, &vec![AdaptiveSettings::default(); data.dimension()])?;
    let mixture = preparation.build_search().find_best_linear();
    Ok((
        mixture,
        preparation
            .variables
            .iter()
            .map(Variable::get_scale)
            .collect(),
        preparation.sample_size,
    ))
}

impl Preparation {
    fn new(data: &Dataset, settings: &[AdaptiveSettings]) -> Result<Self> {
        let (mut fits, mut dispersion) = (vec![], f64::INFINITY);
        for (k, settings) in settings.iter().enumerate() {
            let sample = ContinuousSample::new(&data.get_marginal(k))?;
            // Repeated rows disperse every variable, and heaping only its own.
            dispersion = dispersion.min(sample.dispersion);
            fits.push(AdaptiveFit::new(&sample, settings)?);
        }
        let variables: Vec<Variable> = fits
            .iter()
            .map(|fit| Variable::new(fit.build_density()))
            .collect();
        // `adjust` acts through the sample size, which sets the number and width of components.
        let sample_size =
            settings[0].adjust.powi(-4).clamp(1e-9, 1e9) / (dispersion * data.sum_squared_weights);
        let sample_size = sample_size.max(2.0);
        let summary = Summary::new(data, &variables, sample_size);
        check_rank(&summary.covariance, &fits, &variables)?;
        Ok(Self {
            fits,
            variables,
            summary,
            dispersion,
            sample_size,
        })
    }

    fn build_search(&self) -> Search<'_> {
        // A mixture's own location and scale repeat two parameters of each univariate fit.
        let marginal_parameters = self
            .fits
            .iter()
            .map(|fit| fit.compute_degrees_of_freedom() - 2.0)
            .sum();
        Search {
            summary: &self.summary,
            dimension: self.fits.len(),
            sample_size: self.sample_size,
            marginal_parameters,
        }
    }
}

/// A residual must also be small beside the variable's bandwidth, since clusters that are far apart
/// lie on a line at the scale of the whole sample.
fn check_rank(
    covariance: &SymmetricMatrix,
    fits: &[AdaptiveFit],
    variables: &[Variable],
) -> Result<()> {
    let is_collinear = |&k: &usize| {
        let inverse = SymmetricMatrix::from_fn(k + 1, |i, j| covariance[(i, j)]).invert();
        let residual = inverse.map_or(0.0, |(precision, _)| precision[(k, k)].recip());
        let bandwidth = fits[k].compute_equivalent_bandwidth() / variables[k].get_scale();
        residual < (MIN_RESIDUAL_VARIANCE * covariance[(k, k)]).min(0.01 * bandwidth * bandwidth)
    };
    match (1..covariance.dimension).find(is_collinear) {
        None => Ok(()),
        Some(k) => Err(Error::Input(format!(
            "`x` is collinear: column {} is a linear function of the columns before it, so the rows \
             have no joint density. Leave it out, or use a product kernel with `bw = \"plugin\"`.",
            k + 1
        ))),
    }
}
