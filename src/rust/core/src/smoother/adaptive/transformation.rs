//! Increasing maps z(x) under which a log-density may be nearly quadratic.

use multiversion::multiversion;

use crate::density::Side;
use crate::numerics::simd::ln;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transformation {
    Linear {
        center: f64,
        scale: f64,
    },
    Asinh {
        center: f64,
        scale: f64,
    },
    /// The logarithm of the distance from a `singularity` on that `side` of the data.
    Log {
        singularity: f64,
        side: Side,
    },
    Logit {
        low: f64,
        high: f64,
    },
}

impl Transformation {
    /// The x at which z is infinite on `side`, if it is finite.
    pub fn get_singularity(self, side: Side) -> Option<f64> {
        match self {
            Self::Linear { .. } | Self::Asinh { .. } => None,
            Self::Log {
                singularity,
                side: own,
            } => (own == side).then_some(singularity),
            Self::Logit { low, high } => Some([low, high][side as usize]),
        }
    }

    pub fn apply(self, x: f64) -> f64 {
        let mut z = [x];
        if x.is_finite() {
            transform_values(self, &[x], &mut z, &mut [0.0]);
        }
        z[0]
    }

    pub fn differentiate(self, x: f64) -> f64 {
        let mut slope = [0.0];
        transform_values(self, &[x], &mut [0.0], &mut slope);
        slope[0]
    }

    pub fn invert(self, z: f64) -> f64 {
        match self {
            Self::Linear { center, scale } => center + scale * z,
            Self::Asinh { center, scale } => center + scale * z.sinh(),
            Self::Log { singularity, side } => singularity - side.sign() * (-side.sign() * z).exp(),
            Self::Logit { low, high } if z < 0.0 => low + (high - low) / (1.0 + (-z).exp()),
            Self::Logit { low, high } => high - (high - low) / (1.0 + z.exp()),
        }
    }
}

/// Writes z and dz/dx at each of the finite `values`. At and beyond a singularity, z is infinite.
#[multiversion(targets = "simd")]
pub fn transform_values(
    transformation: Transformation,
    values: &[f64],
    z: &mut [f64],
    slopes: &mut [f64],
) {
    let rows = values.iter().zip(z).zip(slopes);
    match transformation {
        Transformation::Linear { center, scale } => {
            let slope = 1.0 / scale;
            for ((x, z), dz) in rows {
                (*z, *dz) = ((x - center) * slope, slope);
            }
        }
        Transformation::Asinh { center, scale } => {
            let slope = 1.0 / scale;
            for ((x, z), dz) in rows {
                let u = (x - center) * slope;

                (*z, *dz) = (asinh(u), slope / compute_hypotenuse(u));
            }
        }
        Transformation::Log { singularity, side } => {
            let direction = -side.sign();
            for ((x, z), dz) in rows {
                let distance = direction * (x - singularity);
                (*z, *dz) = (direction * ln_or_infinity(distance), 1.0 / distance);
            }
        }
        Transformation::Logit { low, high } => {
            for ((x, z), dz) in rows {
                let (above, below) = (x - low, high - x);
                (*z, *dz) = (
                    ln_or_infinity(above) - ln_or_infinity(below),
                    1.0 / above + 1.0 / below,
                );
            }
        }
    }
}

#[inline(always)]
fn ln_or_infinity(x: f64) -> f64 {
    let value = ln(x);
    if x >= f64::MIN_POSITIVE {
        value
    } else {
        f64::NEG_INFINITY
    }
}

#[inline(always)]
pub fn asinh(u: f64) -> f64 {
    ln(u.abs() + compute_hypotenuse(u)).copysign(u)
}

/// sqrt(1 + u²), without overflow.
#[inline(always)]
fn compute_hypotenuse(u: f64) -> f64 {
    let root = (1.0 + u * u).sqrt();
    if u.abs() < 1e150 { root } else { u.abs() }
}
