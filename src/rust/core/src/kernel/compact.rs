//! Kernels of bounded support. Each is a polynomial in |u| on [-1, 1]; for the two cosine kernels
//! that is a Taylor series carried to rounding error. Everything else follows from the coefficients.

use crate::numerics::simd::{Lanes, fma, horner, horner_lanes, lanes, sin_cos};

/// Below this frequency the transform comes from its series, and above it from integration by parts.
const SERIES_LIMIT: f64 = 4.0;

#[derive(Debug)]
pub struct Compact {
    /// The half-width that gives variance one.
    pub half_width: f64,
    /// The order of the lowest derivative that has a jump.
    pub discontinuity_order: i32,
    pub density: Vec<f64>,
    /// The first and second derivatives of `density`.
    pub derivatives: [Vec<f64>; 2],
    /// The mass beyond u, and the integral of that beyond u.
    pub tail: Vec<f64>,
    pub stop_loss: Vec<f64>,
    /// One minus the transform, as a series in w^2.
    complement_series: Vec<f64>,
    /// The transform is sine(s) sin(w) / w + s (cosine(s) cos(w) + kink), with s = 1 / w^2.
    sine: Vec<f64>,
    cosine: Vec<f64>,
    kink: f64,
}

impl Compact {
    /// The kernel proportional to this polynomial, lowest power first. Only the first odd power
    /// may be present.
    pub fn new(polynomial: &[f64]) -> Self {
        let mass = compute_moment(polynomial, 0);
        let density: Vec<f64> = polynomial.iter().map(|c| c / mass).collect();
        let tail = integrate_to_one(&density);

        let mut factor = -1.0;
        let series = (1..=18).map(|j| {
            factor /= -((2 * j * (2 * j - 1)) as f64);
            factor * compute_moment(&density, 2 * j)
        });
        let complement_series = std::iter::once(0.0).chain(series).collect();
        let derivatives = std::iter::successors(Some(density.clone()), |previous| {
            Some(differentiate(previous))
        });
        let at_edge: Vec<f64> = derivatives
            .take(density.len())
            .map(|derivative| horner(&derivative, 1.0))
            .collect();
        let alternate = |first: usize| {
            at_edge
                .iter()
                .skip(first)
                .step_by(2)
                .zip([2.0, -2.0].iter().cycle())
                .map(|(value, sign)| sign * value)
                .collect()
        };
        let kink = -2.0 * density.get(1).unwrap_or(&0.0);
        let edge_order = at_edge
            .iter()
            .take_while(|value| value.abs() < 1e-9)
            .count() as i32;
        Self {
            half_width: compute_moment(&density, 2).sqrt().recip(),
            stop_loss: integrate_to_one(&tail),
            discontinuity_order: if kink == 0.0 {
                edge_order
            } else {
                edge_order.min(1)
            },
            kink,
            derivatives: [
                differentiate(&density),
                differentiate(&differentiate(&density)),
            ],
            density,
            tail,
            complement_series,
            sine: alternate(0),
            cosine: alternate(1),
        }
    }

    /// The kernel proportional to `constant + cos(frequency * u)`.
    pub fn from_cosine(constant: f64, frequency: f64) -> Self {
        let mut taylor = vec![0.0; 29];
        taylor[0] = 1.0;
        for k in (2..taylor.len()).step_by(2) {
            taylor[k] = -taylor[k - 2] * frequency * frequency / (k * (k - 1)) as f64;
        }
        taylor[0] += constant;
        Self::new(&taylor)
    }

    pub fn compute_fourth_moment(&self) -> f64 {
        compute_moment(&self.density, 4) * self.half_width.powi(4)
    }

    /// One of this kernel's polynomials at `|z| / half_width`, and zero outside the support.
    #[inline(always)]
    pub fn evaluate(&self, polynomial: &[f64], z: Lanes) -> Lanes {
        let inverse = self.half_width.recip();
        let u = lanes(|l| z[l].abs() * inverse);
        let value = horner_lanes(polynomial, u);
        lanes(|l| {
            if u[l] < 1.0 && value[l] > 0.0 {
                value[l]
            } else {
                0.0
            }
        })
    }

    /// One minus the Fourier transform, at increasing frequencies.
    #[inline(always)]
    pub fn evaluate_fourier_complement(&self, frequency: Lanes) -> Lanes {
        let w = lanes(|l| frequency[l] * self.half_width);
        let inverse = lanes(|l| 1.0 / w[l]);
        let s = lanes(|l| inverse[l] * inverse[l]);
        let (sine, cosine) = (horner_lanes(&self.sine, s), horner_lanes(&self.cosine, s));
        let by_parts = lanes(
            #[inline(always)]
            |l| {
                let (sin, cos) = sin_cos(w[l]);
                1.0 - sine[l] * sin * inverse[l] - s[l] * fma(cosine[l], cos, self.kink)
            },
        );
        if w[0] >= SERIES_LIMIT {
            return by_parts;
        }
        let series = horner_lanes(&self.complement_series, lanes(|l| w[l] * w[l]));
        lanes(|l| {
            if w[l] < SERIES_LIMIT {
                series[l]
            } else {
                by_parts[l]
            }
        })
    }
}

/// The integral over [-1, 1] of |u|^power times the polynomial in |u|.
fn compute_moment(polynomial: &[f64], power: usize) -> f64 {
    polynomial
        .iter()
        .enumerate()
        .map(|(k, c)| 2.0 * c / (k + power + 1) as f64)
        .sum()
}

fn differentiate(polynomial: &[f64]) -> Vec<f64> {
    (1..polynomial.len())
        .map(|k| k as f64 * polynomial[k])
        .collect()
}

/// The polynomial in u that integrates this one from u to 1.
fn integrate_to_one(polynomial: &[f64]) -> Vec<f64> {
    let terms = polynomial
        .iter()
        .enumerate()
        .map(|(k, c)| -c / (k + 1) as f64);
    std::iter::once(0.5 * compute_moment(polynomial, 0))
        .chain(terms)
        .collect()
}
