//! Kernels: a [`Shape`] has variance one, and a [`Kernel`] is a weighted sum of scaled shapes.

mod compact;
mod shape;

pub use shape::Shape;

use std::f64::consts::PI;

use multiversion::multiversion;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;

use crate::numerics::fft::Complex;
use crate::numerics::simd::{LANES, lanes};

/// One shape of a kernel, with standard deviation `scale` times the bandwidth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Component {
    pub shape: Shape,
    pub scale: f64,
    pub weight: f64,
}

/// A kernel at bandwidth one. Weights sum to 1, or to 0 in a contrast.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel(pub Vec<Component>);

impl From<Shape> for Kernel {
    fn from(shape: Shape) -> Self {
        Self(vec![Component {
            shape,
            scale: 1.0,
            weight: 1.0,
        }])
    }
}

impl Kernel {
    pub fn gaussian() -> Self {
        Shape::Gaussian.into()
    }

    /// The same kernel, `factor` times as wide.
    pub fn scale_by(&self, factor: f64) -> Self {
        let scale = |c: &Component| Component {
            scale: c.scale * factor,
            ..*c
        };
        Self(self.0.iter().map(scale).collect())
    }

    pub fn is_gaussian(&self) -> bool {
        self.0.iter().all(|c| c.shape == Shape::Gaussian)
    }

    /// The largest error of a density value, relative to the peak.
    pub fn get_error_tolerance(&self) -> f64 {
        if self.is_gaussian() { 1e-6 } else { 1e-4 }
    }

    pub fn get_min_scale(&self) -> f64 {
        self.0.iter().map(|c| c.scale).fold(f64::INFINITY, f64::min)
    }

    pub fn get_max_scale(&self) -> f64 {
        self.0.iter().map(|c| c.scale).fold(0.0, f64::max)
    }

    /// The distance past which the kernel is zero or negligible.
    pub fn get_support_radius(&self) -> f64 {
        self.0
            .iter()
            .map(|c| c.scale * c.shape.get_support_radius())
            .fold(0.0, f64::max)
    }

    pub fn evaluate_pdf(&self, x: f64) -> f64 {
        self.0
            .iter()
            .map(|c| c.weight * c.shape.evaluate_pdf(x / c.scale) / c.scale)
            .sum()
    }

    /// The mean of max(Z - x, 0), where Z has this density.
    pub fn compute_stop_loss(&self, x: f64) -> f64 {
        self.0
            .iter()
            .map(|c| c.weight * c.scale * c.shape.compute_stop_loss(x / c.scale))
            .sum()
    }

    /// The log of the factor by which [`Self::evaluate_scaled_mgf`] is divided.
    pub fn get_ln_mgf_scale(&self, theta: f64) -> f64 {
        let ln_scale = |c: &Component| match c.shape {
            Shape::Gaussian => 0.5 * (c.scale * theta).powi(2),
            compact => (compact.get_support_radius() * c.scale * theta).abs(),
        };
        self.0.iter().map(ln_scale).fold(0.0, f64::max)
    }

    /// The moment generating function at a complex `z`, scaled so that it cannot overflow.
    pub fn evaluate_scaled_mgf(&self, z: Complex) -> Complex {
        const NODE_COUNT: u32 = 256;
        let ln_scale = self.get_ln_mgf_scale(z.re);
        let evaluate = |c: &Component| {
            let (s, radius) = (c.scale * z, c.shape.get_support_radius());
            if c.shape == Shape::Gaussian {
                return c.weight
                    * Complex::new(
                        0.5 * s.re.powi(2) - ln_scale - 0.5 * s.im.powi(2),
                        s.re * s.im,
                    )
                    .exp();
            }
            let step = 2.0 * radius / f64::from(NODE_COUNT);
            let midpoints = (0..NODE_COUNT).map(|k| (f64::from(k) + 0.5) * step - radius);
            midpoints
                .map(|x| c.weight * step * c.shape.evaluate_pdf(x) * (s * x - ln_scale).exp())
                .sum()
        };
        self.0.iter().map(evaluate).sum()
    }

    pub fn draw_value(&self, rng: &mut Xoshiro256PlusPlus) -> f64 {
        let component = match &self.0[..] {
            [only] => only,
            all => all
                .choose_weighted(rng, |c| c.weight)
                .expect("weights sum to 1"),
        };
        let shape = component.shape;
        if shape == Shape::Gaussian {
            return component.scale * rng.sample::<f64, _>(StandardNormal);
        }
        // Rejection sampling under the peak.
        loop {
            let z = shape.get_support_radius() * rng.random_range(-1.0..1.0);
            if shape.evaluate_pdf(0.0) * rng.random::<f64>() < shape.evaluate_pdf(z) {
                return component.scale * z;
            }
        }
    }

    /// Adds `factor` times the pdf at `t - values[i]` to `heights[i]`.
    pub fn add_densities(&self, t: f64, values: &[f64], factor: f64, heights: &mut [f64]) {
        self.0.iter().for_each(|&c| {
            add_densities(
                &Component {
                    weight: c.weight * factor,
                    ..c
                },
                t,
                values,
                heights,
            )
        });
    }

    pub fn compute_variance(&self) -> f64 {
        self.0.iter().map(|c| c.weight * c.scale * c.scale).sum()
    }

    pub fn compute_fourth_moment(&self) -> f64 {
        self.0
            .iter()
            .map(|c| c.weight * c.scale.powi(4) * c.shape.compute_fourth_moment())
            .sum()
    }

    /// R(K), the integral of the squared kernel.
    pub fn compute_roughness(&self) -> f64 {
        let pair = |a: &Component, b: &Component| {
            a.weight * b.weight * Shape::integrate_product((a.shape, a.scale), (b.shape, b.scale))
        };
        self.0
            .iter()
            .flat_map(|a| self.0.iter().map(move |b| pair(a, b)))
            .sum()
    }

    /// The bandwidth that smooths as much as a Gaussian kernel of bandwidth one, in AMISE, for a
    /// product kernel in `dimension` variables.
    pub fn compute_canonical_factor(&self, dimension: usize) -> f64 {
        let relative_roughness =
            (self.compute_roughness() * 2.0 * PI.sqrt()).powi(dimension as i32);
        (relative_roughness / self.compute_variance().powi(2)).powf(1.0 / (dimension as f64 + 4.0))
    }

    /// The sum of the weights minus the kernel's Fourier transform, at `0, step, 2 step, ...`.
    /// Near zero this keeps the digits that the transform itself would lose.
    pub fn compute_fourier_complement(&self, step: f64, count: usize) -> Vec<f64> {
        let mut complements = vec![0.0; count.next_multiple_of(LANES)];
        for c in &self.0 {
            c.shape
                .add_fourier_complement(c.weight, step * c.scale, &mut complements);
        }
        complements.truncate(count);
        complements
    }
}

#[multiversion(targets = "simd")]
fn add_densities(kernel: &Component, t: f64, values: &[f64], heights: &mut [f64]) {
    let inverse = kernel.scale.recip();
    for (values, heights) in values.chunks(LANES).zip(heights.chunks_mut(LANES)) {
        let z = lanes(|l| (t - values.get(l).unwrap_or(&t)) * inverse);
        for (sum, height) in heights.iter_mut().zip(kernel.shape.evaluate_pdf_lanes(z)) {
            *sum += kernel.weight * inverse * height;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Integrates functions against the kernel, by the midpoint rule over its support.
    fn build_integrator(kernel: &Kernel) -> impl Fn(&dyn Fn(f64) -> f64) -> f64 + use<> {
        let radius = kernel.get_support_radius();
        let step = 2.0 * radius / 16_000.0;
        let midpoints = (0..16_000).map(|i| (f64::from(i) + 0.5) * step - radius);
        let points: Vec<(f64, f64)> = midpoints
            .map(|x| (x, kernel.evaluate_pdf(x) * step))
            .collect();
        move |f| points.iter().map(|&(x, weight)| f(x) * weight).sum()
    }

    #[test]
    fn every_shape_agrees_with_its_own_integrals() {
        for shape in Shape::ALL {
            let kernel = Kernel::from(shape);
            let integrate = build_integrator(&kernel);
            let assert_near = |actual: f64, expected: f64| {
                assert!(
                    (actual - expected).abs() < 1e-6,
                    "{shape:?}: {actual} {expected}"
                );
            };
            assert_near(integrate(&|_| 1.0), 1.0);
            assert_near(integrate(&|x| x * x), 1.0);
            assert_near(integrate(&|x| x.powi(4)), kernel.compute_fourth_moment());
            assert_near(
                integrate(&|x| kernel.evaluate_pdf(x)),
                kernel.compute_roughness(),
            );
            assert_near(
                integrate(&|x| (x - 0.7).max(0.0)),
                shape.compute_stop_loss(0.7),
            );
            let mgf = kernel.evaluate_scaled_mgf(Complex::new(0.5, 0.0)).re
                * kernel.get_ln_mgf_scale(0.5).exp();
            assert!((mgf / integrate(&|x| (0.5 * x).exp()) - 1.0).abs() < 1e-4);
            let edge = 0.25 * shape.get_support_radius();
            assert_near(
                integrate(&|x| f64::from(x > edge)),
                shape.evaluate_sf_lanes([edge; 8])[0],
            );
            for (k, complement) in kernel
                .compute_fourier_complement(0.74, 12)
                .into_iter()
                .enumerate()
            {
                assert_near(
                    integrate(&|x| 1.0 - (0.74 * k as f64 * x).cos()),
                    complement,
                );
            }
            assert!((kernel.compute_fourier_complement(1e-9, 2)[1] / 0.5e-18 - 1.0).abs() < 1e-9);
        }
    }

    #[test]
    fn the_roughness_of_a_mixture_counts_cross_terms() {
        let part = |shape, scale| Component {
            shape,
            scale,
            weight: 0.5,
        };
        let mix = Kernel(vec![
            part(Shape::Gaussian, 1.0),
            part(Shape::Triangular, 2.0),
        ]);
        assert!(
            (build_integrator(&mix)(&|x| mix.evaluate_pdf(x)) - mix.compute_roughness()).abs()
                < 1e-7
        );
        // By hand: 3 / (5 sqrt(5)).
        assert!(
            (Kernel::from(Shape::Epanechnikov).compute_roughness() - 0.6 / 5f64.sqrt()).abs()
                < 1e-12
        );
    }
}
