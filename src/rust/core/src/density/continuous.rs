//! The primitives that a representation of a continuous density provides.

use std::ops::Deref;

use rand::RngExt;
use rand::distr::Open01;
use rand::rngs::Xoshiro256PlusPlus;

use super::piecewise::PiecewiseDensity;
use super::{Bounds, KernelMixture, Side};

/// Smaller values are close to underflow, so their logarithms are computed directly.
pub(super) const UNDERFLOW_THRESHOLD: f64 = 1e-280;

/// A function of a distribution at a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Pdf,
    /// The derivative of the pdf of this order, 1 or 2.
    Derivative(usize),
    /// The mass at or below the point, or the mass above it.
    Tail(Side),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments {
    pub mean: f64,
    pub sd: f64,
}

/// The smoothness of a density, which determines how finely queries sample it.
#[derive(Clone, Copy, Debug)]
pub struct Resolution {
    /// Linear interpolation is accurate enough to plot at this step. Zero if there is no such step.
    pub min_step: f64,
    /// The absolute error of the pdf, below which local maxima are not significant.
    pub noise: f64,
}

pub type Sampler<'a> = Box<dyn Fn(&mut Xoshiro256PlusPlus) -> f64 + Sync + 'a>;

/// A measure with a density and a total mass of at most 1. Only moments are normalised.
pub trait ContinuousDistribution: Sync {
    fn get_mass(&self) -> f64;

    fn get_support(&self) -> Bounds;

    /// `t` may be infinite.
    fn evaluate(&self, t: f64, function: Function) -> f64;

    /// The logarithm of the pdf or of a tail, with relative accuracy however small the value is.
    fn evaluate_log(&self, t: f64, function: Function) -> f64;

    /// The result of [`Self::evaluate`] below which its logarithm needs [`Self::evaluate_log`].
    fn get_accuracy_floor(&self, _: Function) -> f64 {
        UNDERFLOW_THRESHOLD
    }

    /// For each (mass, side), the smallest point that has that mass on that side.
    fn invert_tails(&self, targets: &[(f64, Side)]) -> Vec<f64>;

    /// The integral of the tail mass from `t` outwards.
    fn compute_stop_loss(&self, t: f64, side: Side) -> f64;

    fn compute_moments(&self) -> Moments;

    fn get_resolution(&self) -> Resolution;

    /// Increasing points such that the pdf has at most one extremum between neighbours.
    fn list_scan_points(&self) -> Vec<f64>;

    fn build_sampler(&self) -> Sampler<'_>;

    /// The approximate cost of [`Self::evaluate`].
    fn estimate_evaluation_nanos(&self) -> f64;
}

#[derive(Clone, Debug)]
pub enum Continuous<'a> {
    Kernel(KernelMixture<'a>),
    Piecewise(PiecewiseDensity),
}

impl<'a> Deref for Continuous<'a> {
    type Target = dyn ContinuousDistribution + 'a;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Kernel(mixture) => mixture,
            Self::Piecewise(piecewise) => piecewise,
        }
    }
}

impl ContinuousDistribution for PiecewiseDensity {
    fn get_mass(&self) -> f64 {
        Self::get_mass(self)
    }

    fn get_support(&self) -> Bounds {
        Self::get_support(self)
    }

    fn evaluate(&self, t: f64, function: Function) -> f64 {
        match function {
            Function::Pdf => self.evaluate_pdf(t).max(0.0),
            Function::Derivative(order) => self.evaluate_derivative(t, order),
            Function::Tail(side) => self.evaluate_tail(t, side),
        }
    }

    fn evaluate_log(&self, t: f64, function: Function) -> f64 {
        match function {
            Function::Tail(side) => self.evaluate_log_tail(t, side),
            _ => self.evaluate_log_pdf(t),
        }
    }

    fn invert_tails(&self, targets: &[(f64, Side)]) -> Vec<f64> {
        let invert = |index: usize| self.compute_quantile(targets[index].0, targets[index].1);
        crate::numerics::parallel::map_items(targets.len(), 100.0, invert)
    }

    fn compute_stop_loss(&self, t: f64, side: Side) -> f64 {
        Self::compute_stop_loss(self, t, side)
    }

    fn compute_moments(&self) -> Moments {
        Moments {
            mean: self.compute_mean(),
            sd: self.compute_sd(),
        }
    }

    /// Panels with a negligible part of the mass have no relative accuracy.
    fn get_resolution(&self) -> Resolution {
        let edges = self.get_edges();
        let width = edges[edges.len() - 1] - edges[0];
        Resolution {
            min_step: 0.0,
            noise: if width > 0.0 {
                1e-12 * Self::get_mass(self) / width
            } else {
                0.0
            },
        }
    }

    /// Pareto tails are monotonic, so only the panels are subdivided.
    fn list_scan_points(&self) -> Vec<f64> {
        let (edges, support) = (self.get_edges(), Self::get_support(self));
        let subdivide = |&[low, high]: &[f64; 2]| {
            (0..8).map(move |k| low + (high - low) * (f64::from(k) / 8.0))
        };
        let interior = edges.array_windows().flat_map(subdivide);
        let mut points: Vec<f64> = std::iter::once(support.low)
            .chain(interior)
            .chain([edges[edges.len() - 1], support.high])
            .filter(|point| point.is_finite())
            .collect();
        points.dedup();
        points
    }

    fn build_sampler(&self) -> Sampler<'_> {
        let mass = Self::get_mass(self);
        Box::new(move |rng| self.compute_quantile(mass * rng.sample::<f64, _>(Open01), Side::Upper))
    }

    fn estimate_evaluation_nanos(&self) -> f64 {
        20.0
    }
}
