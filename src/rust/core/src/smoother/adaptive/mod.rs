//! The adaptive estimator: penalised log-splines, averaged over transformations, supports and penalties.
//!
//! `clusters` splits the sample at wide gaps. For each cluster, `support` and `candidate` list the
//! models, `search` and `local` fit them with `solver`, and `average` weighs them by their `score`.
//! `curve` turns the
//! average into a density, and `tilt` gives that the sample's mean. `component` holds the result.

mod average;
mod candidate;
mod clusters;
mod component;
mod curve;
mod design;
mod local;
mod points;
mod posterior;
mod score;
mod search;
mod solver;
mod spline;
mod support;
#[cfg(test)]
mod tests;
mod tilt;
mod transformation;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::data::ContinuousSample;
use crate::density::Bounds;
use crate::density::piecewise::PiecewiseDensity;
use crate::{Error, Result};
use component::Component;
use points::Points;

#[derive(Clone, Copy, Debug)]
pub struct AdaptiveSettings {
    /// The exact support, or `None` to infer it.
    pub bounds: Option<Bounds>,
    /// Limits that hold, and within which the support is inferred.
    pub limits: Bounds,
    /// Multiplies the equivalent bandwidth.
    pub adjust: f64,
}

impl Default for AdaptiveSettings {
    fn default() -> Self {
        Self {
            bounds: None,
            limits: Bounds::NONE,
            adjust: 1.0,
        }
    }
}

#[derive(Clone, Debug)]
pub struct AdaptiveFit {
    components: Vec<Component>,
}

impl AdaptiveFit {
    pub fn new(sample: &ContinuousSample, settings: &AdaptiveSettings) -> Result<Self> {
        if sample.points.len() < 2 {
            return Err(Error::Input(
                "A smooth density needs at least 2 distinct values of `x`.".into(),
            ));
        }
        let (values, weights) = sample
            .points
            .iter()
            .map(|point| (point.value, point.weight))
            .unzip();
        let range = Bounds {
            low: sample.low,
            high: sample.high,
        };
        let limits = settings
            .bounds
            .unwrap_or_else(|| support::narrow_limits(settings.limits, range));
        let points = Points::new(values, weights).fold_inside(limits);
        let fit =
            |cluster| Component::new(cluster, limits, settings.bounds.is_none(), settings.adjust);
        Ok(Self {
            components: clusters::list_clusters(&points, sample.mean)
                .into_iter()
                .map(fit)
                .collect(),
        })
    }

    /// The estimate, with a mass of 1 and the sample's mean.
    pub fn build_density(&self) -> PiecewiseDensity {
        mix_densities(
            self.components
                .iter()
                .map(|part| (part.points.size, part.density.clone()))
                .collect(),
        )
    }

    pub fn draw_posterior(&self, seed: u64) -> PiecewiseDensity {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        mix_densities(
            self.components
                .iter()
                .map(|part| part.draw_density(&mut rng))
                .collect(),
        )
    }

    /// The effective number of parameters, averaged over the fits.
    pub fn compute_degrees_of_freedom(&self) -> f64 {
        self.components
            .iter()
            .map(Component::compute_degrees_of_freedom)
            .sum::<f64>()
            - 1.0
    }

    /// The bandwidth of a Gaussian kernel estimate with the same variance at the median.
    pub fn compute_equivalent_bandwidth(&self) -> f64 {
        self.components
            .iter()
            .find_map(|part| part.bandwidth)
            .expect("a cluster holds the median")
    }
}

fn mix_densities(mut parts: Vec<(f64, PiecewiseDensity)>) -> PiecewiseDensity {
    if parts.len() == 1 {
        return parts.remove(0).1;
    }
    let components: Vec<_> = parts
        .iter()
        .map(|(weight, density)| (*weight, density))
        .collect();
    PiecewiseDensity::from_mixture(&components).normalize_mass()
}
