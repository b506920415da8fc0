//! The product kernel of Siloko et al. (4).

use crate::data::Vector;
use crate::kernel::{Kernel, Shape};
use crate::numerics::add_logs;
use crate::numerics::simd::{LANES, Lanes, NORMAL_PEAK, fma, lanes};

/// One kernel along every axis, with a bandwidth for each.
///
/// Sums of this kernel are taken in units of the bandwidths, so that they neither overflow nor
/// vanish in any units of the data. Dividing by the volume makes them densities.
#[derive(Clone, Debug)]
pub struct ProductKernel {
    pub univariate: Kernel,
    pub dimension: usize,
    pub bandwidths: Vector,
    pub inverses: Vector,
}

impl ProductKernel {
    pub fn new(kernel: Kernel, bandwidths: &[f64]) -> Self {
        Self {
            univariate: kernel,
            dimension: bandwidths.len(),
            bandwidths: lanes(|k| bandwidths.get(k).map_or(0.0, |&h| h)),
            inverses: lanes(|k| bandwidths.get(k).map_or(0.0, |h| h.recip())),
        }
    }

    pub fn gaussian(bandwidths: &[f64]) -> Self {
        Self::new(Kernel::gaussian(), bandwidths)
    }

    pub fn get_bandwidths(&self) -> &[f64] {
        &self.bandwidths[..self.dimension]
    }

    /// The same kernel with every bandwidth `factor` times as large.
    pub fn scale_by(&self, factor: f64) -> Self {
        let bandwidths = self.bandwidths.map(|h| h * factor);
        Self::new(self.univariate.clone(), &bandwidths[..self.dimension])
    }

    /// The log of the product of the bandwidths.
    pub fn compute_log_volume(&self) -> f64 {
        self.get_bandwidths().iter().map(|h| h.ln()).sum()
    }

    pub fn compute_peak(&self) -> f64 {
        self.univariate
            .evaluate_pdf(0.0)
            .powi(self.dimension as i32)
    }

    /// Whether this is the standard normal density, which takes one exponential in any dimension.
    pub fn is_standard_normal(&self) -> bool {
        matches!(self.univariate.0[..], [c] if c.shape == Shape::Gaussian && c.scale == 1.0)
    }

    /// The kernel along one axis.
    #[inline(always)]
    pub fn evaluate_univariate(&self, z: Lanes) -> Lanes {
        let mut sum = [0.0; LANES];
        for c in &self.univariate.0 {
            let inverse = c.scale.recip();
            let values = c.shape.evaluate_pdf_lanes(lanes(|l| z[l] * inverse));
            sum = lanes(|l| fma(c.weight * inverse, values[l], sum[l]));
        }
        sum
    }

    /// The log of the kernel at an offset in the data's units, with no underflow.
    pub fn evaluate_log(&self, offset: Vector) -> f64 {
        let along_axis = |k: usize| {
            let parts = self.univariate.0.iter().map(|c| {
                let z = offset[k] * self.inverses[k] / c.scale;
                match c.shape {
                    Shape::Gaussian => (c.weight / c.scale * NORMAL_PEAK).ln() - 0.5 * z * z,
                    shape => (c.weight / c.scale * shape.evaluate_pdf(z)).ln(),
                }
            });
            parts.fold(f64::NEG_INFINITY, add_logs)
        };
        if self.is_standard_normal() {
            let squares = (0..self.dimension).map(|k| (offset[k] * self.inverses[k]).powi(2));
            self.dimension as f64 * NORMAL_PEAK.ln() - 0.5 * squares.sum::<f64>()
        } else {
            (0..self.dimension).map(along_axis).sum()
        }
    }
}
