//! The fit to one cluster.

use rand::distr::Distribution;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::Gamma;

use super::clusters::Cluster;
use super::curve::{LogSpline, build_mixture};
use super::points::{Points, compute_margin};
use super::posterior::Posterior;
use super::tilt::Tilt;
use crate::density::Bounds;
use crate::density::piecewise::PiecewiseDensity;

/// The relative error of the panels that represent the estimate, and a posterior draw.
const ESTIMATE_TOLERANCE: f64 = 1e-5;
const DRAW_TOLERANCE: f64 = 1e-3;

#[derive(Clone, Debug)]
pub struct Component {
    pub points: Points,
    /// With a mass of 1.
    pub density: PiecewiseDensity,
    /// At the sample's median, if that is in this cluster.
    pub bandwidth: Option<f64>,
    /// Without one, the density is normal.
    posterior: Option<Posterior>,
    tilt: Tilt,
}

impl Component {
    pub fn new(cluster: Cluster, limits: Bounds, infers_limits: bool, adjust: f64) -> Self {
        let Cluster {
            points,
            mean,
            scale,
            median,
        } = cluster;
        let posterior = points
            .has_shape()
            .then(|| Posterior::new(&points, limits, infers_limits))
            .flatten();
        let bandwidth = median.map(|x| {
            adjust
                * posterior
                    .as_ref()
                    .map_or(scale, |fits| fits.compute_log_bandwidth(x).exp())
        });
        let posterior = posterior.map(|fits| fits.scale_bandwidth(&points, adjust));
        let sd = (scale * adjust).max(64.0 * compute_margin(mean));
        let build_normal = || vec![LogSpline::from_normal(mean, sd, limits)];
        let members = posterior
            .as_ref()
            .map_or_else(build_normal, Posterior::build_members);
        let untilted = build_mixture(&members, ESTIMATE_TOLERANCE);
        let tilt = Tilt::new(&untilted, mean, 4.0 * scale);
        Self {
            points,
            density: tilt.apply(&untilted),
            bandwidth,
            posterior,
            tilt,
        }
    }

    pub fn compute_degrees_of_freedom(&self) -> f64 {
        3.0 + self
            .posterior
            .as_ref()
            .map_or(0.0, Posterior::compute_freedom)
    }

    /// The cluster's weight and density under a Bayesian bootstrap.
    pub fn draw_density(&self, rng: &mut Xoshiro256PlusPlus) -> (f64, PiecewiseDensity) {
        let resample = |&weight: &f64| {
            Gamma::new(weight, 1.0)
                .map_or(0.0, |gamma| gamma.sample(rng))
                .max(1e-100)
        };
        let weights: Vec<f64> = self.points.weights.iter().map(resample).collect();
        let density = match &self.posterior {
            Some(posterior) => {
                let member = posterior.draw_member(&self.points.values, &weights, rng);
                self.tilt.apply(&build_mixture(&[member], DRAW_TOLERANCE))
            }
            None => self.density.clone(),
        };
        (weights.iter().sum(), density)
    }
}
