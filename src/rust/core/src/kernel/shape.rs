//! The named kernels, each with variance one.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::LazyLock;

use multiversion::multiversion;

use super::compact::Compact;
use crate::numerics::simd::{
    LANES, Lanes, NORMAL_PEAK, exp, fma, horner_lanes, lanes, scaled_normal_tail,
};

/// Defines [`Shape`] from the variant, name and polynomial of each compact kernel.
macro_rules! define_shapes {
    ($($variant:ident, $name:literal, $definition:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Shape {
            $($variant,)*
            Gaussian,
        }

        const NAMES: &[&str] = &[$($name,)* "gaussian"];
        static COMPACT: LazyLock<Vec<Compact>> = LazyLock::new(|| vec![$($definition),*]);

        impl Shape {
            pub const ALL: [Self; NAMES.len()] = [$(Self::$variant,)* Self::Gaussian];
        }
    };
}

define_shapes! {
    Rectangular, "rectangular", Compact::new(&[1.0]);
    Triangular, "triangular", Compact::new(&[1.0, -1.0]);
    Epanechnikov, "epanechnikov", Compact::new(&[1.0, 0.0, -1.0]);
    Biweight, "biweight", Compact::new(&[1.0, 0.0, -2.0, 0.0, 1.0]);
    Triweight, "triweight", Compact::new(&[1.0, 0.0, -3.0, 0.0, 3.0, 0.0, -1.0]);
    Cosine, "cosine", Compact::from_cosine(1.0, PI);
    Optcosine, "optcosine", Compact::from_cosine(0.0, FRAC_PI_2);
}

impl Shape {
    pub fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|shape| shape.name() == name)
    }

    #[inline(always)]
    fn get_compact(self) -> Option<&'static Compact> {
        (self != Self::Gaussian).then(|| &COMPACT[self as usize])
    }

    /// The half-width of the support. For the Gaussian, where it falls to 2e-11 of its peak.
    #[inline(always)]
    pub fn get_support_radius(self) -> f64 {
        self.get_compact().map_or(7.0, |compact| compact.half_width)
    }

    /// The lowest derivative that jumps somewhere, or `None` for the Gaussian.
    pub fn get_discontinuity_order(self) -> Option<i32> {
        self.get_compact()
            .map(|compact| compact.discontinuity_order)
    }

    pub fn compute_fourth_moment(self) -> f64 {
        self.get_compact()
            .map_or(3.0, Compact::compute_fourth_moment)
    }

    #[inline(always)]
    pub fn evaluate_pdf_lanes(self, z: Lanes) -> Lanes {
        match self.get_compact() {
            None => lanes(
                #[inline(always)]
                |l| NORMAL_PEAK * exp(-0.5 * z[l] * z[l]),
            ),
            Some(compact) => {
                let (values, height) = (
                    compact.evaluate(&compact.density, z),
                    self.get_support_radius().recip(),
                );
                lanes(|l| values[l] * height)
            }
        }
    }

    pub fn evaluate_pdf(self, z: f64) -> f64 {
        self.evaluate_pdf_lanes([z; LANES])[0]
    }

    /// The derivative of the pdf of `order` 1 or 2. At a corner, the mean of the one-sided values.
    #[inline(always)]
    pub fn evaluate_derivative_lanes(self, z: Lanes, order: usize) -> Lanes {
        let Some(compact) = self.get_compact() else {
            let pdf = self.evaluate_pdf_lanes(z);
            let hermite = lanes(|l| if order == 1 { -z[l] } else { z[l] * z[l] - 1.0 });
            return lanes(|l| {
                if pdf[l] > 0.0 {
                    hermite[l] * pdf[l]
                } else {
                    0.0
                }
            });
        };
        let inverse = compact.half_width.recip();
        let (u, factor) = (
            lanes(|l| z[l].abs() * inverse),
            inverse.powi(order as i32 + 1),
        );
        let values = horner_lanes(&compact.derivatives[order - 1], u);
        let sign = lanes(|l| {
            if order == 1 {
                f64::from(z[l] > 0.0) - f64::from(z[l] < 0.0)
            } else {
                1.0
            }
        });
        lanes(|l| {
            if u[l] < 1.0 {
                sign[l] * factor * values[l]
            } else {
                0.0
            }
        })
    }

    /// The pdf as (factor, exponent), for `factor * exp(exponent)`, which may underflow.
    pub fn factorize_pdf(self, z: f64) -> (f64, f64) {
        match self {
            Self::Gaussian => (NORMAL_PEAK, -0.5 * z * z),
            _ => (self.evaluate_pdf(z), 0.0),
        }
    }

    /// The mass above `z`, in the form of [`Self::factorize_pdf`].
    pub fn factorize_sf(self, z: f64) -> (f64, f64) {
        match self {
            Self::Gaussian if z > 0.0 => (scaled_normal_tail(z), -0.5 * z * z),
            _ => (self.evaluate_sf_lanes([z; LANES])[0], 0.0),
        }
    }

    /// The mass above each z.
    #[inline(always)]
    pub fn evaluate_sf_lanes(self, z: Lanes) -> Lanes {
        let outer = match self.get_compact() {
            None => lanes(
                #[inline(always)]
                |l| scaled_normal_tail(z[l].abs()) * exp(-0.5 * z[l] * z[l]),
            ),
            Some(compact) => compact.evaluate(&compact.tail, z),
        };
        lanes(|l| if z[l] < 0.0 { 1.0 - outer[l] } else { outer[l] })
    }

    /// The mean of max(Z - z, 0).
    pub fn compute_stop_loss(self, z: f64) -> f64 {
        let outer = match self.get_compact() {
            None => self.evaluate_pdf(z) - z.abs() * self.evaluate_sf_lanes([z.abs(); LANES])[0],
            Some(compact) => {
                compact.half_width * compact.evaluate(&compact.stop_loss, [z; LANES])[0]
            }
        };
        outer + (-z).max(0.0)
    }

    /// Adds `weight` times one minus the Fourier transform at `0, step, ...` to whole vectors.
    pub(super) fn add_fourier_complement(self, weight: f64, step: f64, complements: &mut [f64]) {
        add_fourier_complement(
            self.get_compact(),
            weight,
            step,
            complements.as_chunks_mut().0,
        );
    }

    /// The integral of the product of two scaled shapes.
    pub(super) fn integrate_product((a, a_scale): (Self, f64), (b, b_scale): (Self, f64)) -> f64 {
        if a == Self::Gaussian && b == Self::Gaussian {
            return NORMAL_PEAK / a_scale.hypot(b_scale);
        }
        // Both are smooth from zero to the nearer edge, so three-point Gauss panels converge fast.
        const PANELS: usize = 64;
        let width = (a.get_support_radius() * a_scale).min(b.get_support_radius() * b_scale)
            / PANELS as f64;
        let mut sum = 0.0;
        for first in (0..PANELS).step_by(LANES) {
            for (offset, weight) in [(-0.15f64.sqrt(), 5.0), (0.0, 8.0), (0.15f64.sqrt(), 5.0)] {
                let x = lanes(|l| ((first + l) as f64 + 0.5 + offset) * width);
                let left = a.evaluate_pdf_lanes(lanes(|l| x[l] / a_scale));
                let right = b.evaluate_pdf_lanes(lanes(|l| x[l] / b_scale));
                sum += weight * (0..LANES).map(|l| left[l] * right[l]).sum::<f64>();
            }
        }
        sum / 9.0 * (width / a_scale) / b_scale
    }
}

#[multiversion(targets = "simd")]
fn add_fourier_complement(
    compact: Option<&Compact>,
    weight: f64,
    step: f64,
    complements: &mut [Lanes],
) {
    let mut index = lanes(|l| l as f64);
    for sums in complements {
        let frequency = lanes(|l| index[l] * step);
        let complement = match compact {
            Some(compact) => compact.evaluate_fourier_complement(frequency),
            None => lanes(
                #[inline(always)]
                |l| {
                    let x = 0.5 * frequency[l] * frequency[l];
                    let series = x * fma(x, fma(x, fma(x, -1.0 / 24.0, 1.0 / 6.0), -0.5), 1.0);
                    let direct = 1.0 - exp(-x);
                    if x < 1e-3 { series } else { direct }
                },
            ),
        };
        *sums = lanes(|l| fma(weight, complement[l], sums[l]));
        index = lanes(|l| index[l] + LANES as f64);
    }
}
