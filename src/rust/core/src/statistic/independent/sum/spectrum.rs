//! Transforms of lattices, and generating functions of transforms. A transform is held as its
//! complement 1 - phi, because a large count magnifies the rounding error of phi near 1.

use std::f64::consts::PI;

use multiversion::multiversion;

use crate::numerics::fft::{Complex, transform_forward, transform_inverse};
use crate::numerics::simd::sin_cos;
use crate::statistic::independent::Count;

/// Larger powers are computed from logarithms.
const MAX_DIRECT_POWER: usize = 256;
/// A generating function whose logarithm is below this is zero.
const MIN_LOG_MODULUS: f64 = -60.0;

/// `deficit` plus the sum of `masses[j]` (1 - exp(-i j w)), by summation by parts.
#[multiversion(targets = "simd")]
pub fn transform_complement(masses: &[f64], deficit: f64) -> Vec<Complex> {
    let (size, half) = (masses.len(), masses.len() / 2);
    let (mut tails, mut upper, mut lower) = (vec![0.0; size], 0.0, 0.0);
    for j in 1..=half {
        upper += masses[half + 1 - j];
        (tails[half - j], tails[half + j - 1]) = (upper, lower);
        lower -= masses[(half + j).min(size - 1)];
    }
    let mut spectrum = transform_forward(&mut tails);
    for (k, value) in spectrum.iter_mut().enumerate() {
        let (sine, cosine) = sin_cos(PI / size as f64 * f64::from(k as i32));
        *value = *value * Complex::new(2.0 * sine * sine, 2.0 * sine * cosine) + deficit;
    }
    spectrum
}

/// The masses of one period that have `spectrum`.
pub fn invert_spectrum(spectrum: Vec<Complex>) -> Vec<f64> {
    let mut masses = transform_inverse(spectrum);
    let scale = 1.0 / masses.len() as f64;
    masses.iter_mut().for_each(|mass| *mass *= scale);
    masses
}

/// A function at two arguments: its first `value`, and that less its second value.
#[derive(Clone, Copy)]
pub struct Increment {
    pub value: Complex,
    pub difference: Complex,
}

impl Increment {
    pub const ONE: Self = Self {
        value: Complex::ONE,
        difference: Complex::ZERO,
    };

    #[inline(always)]
    pub fn multiply(self, other: Self) -> Self {
        Self {
            value: self.value * other.value,
            difference: self.value * other.difference
                + self.difference * (other.value - other.difference),
        }
    }
}

/// The generating function of `count` at 1 - `complement` and at 1 - `complement` - `decrement`,
/// without cancellation in their difference.
#[inline(always)]
pub fn evaluate_pgf(count: Count, complement: Complex, decrement: Complex) -> Increment {
    let (size, probability) = match count {
        Count::Fixed(size @ 1..=MAX_DIRECT_POWER) => (size, 1.0),
        Count::Binomial {
            size: size @ 1..=MAX_DIRECT_POWER,
            probability,
        } => (size, probability),
        _ => return evaluate_pgf_from_logs(count, complement, decrement),
    };
    let base = Increment {
        value: 1.0 - probability * complement,
        difference: probability * decrement,
    };
    let (mut power, mut bit) = (base, size.ilog2());
    while bit > 0 {
        bit -= 1;
        power.difference *= 2.0 * power.value - power.difference;
        power.value *= power.value;
        if size >> bit & 1 == 1 {
            power = power.multiply(base);
        }
    }
    power
}

fn evaluate_pgf_from_logs(count: Count, complement: Complex, decrement: Complex) -> Increment {
    let (mean, beta) = (count.compute_mean(), count.compute_overdispersion());
    if mean == 0.0 {
        return Increment::ONE;
    }
    let compute_log = |u: Complex| {
        if beta == 0.0 {
            return -mean * u;
        }
        let w = beta * u;
        let modulus = -0.5 * mean / beta * (2.0 * w.re + w.norm_sqr()).max(-1.0).ln_1p();
        Complex::new(
            modulus,
            if modulus < MIN_LOG_MODULUS {
                0.0
            } else {
                -mean / beta * w.im.atan2(1.0 + w.re)
            },
        )
    };
    let exponentiate = |log: Complex| {
        if log.re < MIN_LOG_MODULUS {
            Complex::ZERO
        } else {
            log.exp()
        }
    };
    let value = exponentiate(compute_log(complement));
    let relative = decrement / (1.0 + beta * complement);
    let difference = if (mean + beta.abs()).powi(2) * relative.norm_sqr() < 1e-4 {
        // The Taylor series of 1 - P(1 - relative) has factorial moments as coefficients.
        let term = |sum: Complex, k: u8| {
            relative * ((mean + f64::from(k) * beta) / f64::from(k + 1)) * (1.0 - sum)
        };
        value * (0..7).rev().fold(Complex::ZERO, term)
    } else {
        value - exponentiate(compute_log(complement + decrement))
    };
    Increment { value, difference }
}
