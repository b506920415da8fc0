//! A polynomial density on [0, 1] in Bernstein form. Non-negative coefficients give non-negative
//! values, and integrals without cancellation at either end.

use crate::density::Side;

pub const NODE_COUNT: usize = 8;
const DEGREE: usize = NODE_COUNT - 1;
const BINOMIAL: [f64; NODE_COUNT] = [1.0, 7.0, 21.0, 35.0, 35.0, 21.0, 7.0, 1.0];

/// The Gauss-Lobatto nodes on [0, 1]. They include both ends, so adjacent interpolants are continuous.
pub const NODES: [f64; NODE_COUNT] = {
    let (a, b, c) = (
        0.435_870_074_254_803_3,
        0.295_850_090_716_571_15,
        0.104_649_608_951_239_44,
    );
    [
        0.0,
        0.5 - a,
        0.5 - b,
        0.5 - c,
        0.5 + c,
        0.5 + b,
        0.5 + a,
        1.0,
    ]
};

/// Row i holds the coefficients of the Lagrange polynomial of node i.
const LAGRANGE_BASIS: [[f64; NODE_COUNT]; NODE_COUNT] = {
    let mut basis = [[0.0; NODE_COUNT]; NODE_COUNT];
    let mut index = 0;
    while index < NODE_COUNT {
        basis[index] = expand_lagrange_polynomial(index);
        index += 1;
    }
    basis
};

const fn expand_lagrange_polynomial(index: usize) -> [f64; NODE_COUNT] {
    let mut product = [0.0; NODE_COUNT];
    product[0] = 1.0 / NODE_COUNT as f64;
    let mut other = 0;
    while other < NODE_COUNT {
        // The factor s - node equals (1 - node) s - node (1 - s).
        let (node, mut k) = (NODES[other], NODE_COUNT);
        while k > 0 && other != index {
            k -= 1;
            let lower = if k > 0 { product[k - 1] } else { 0.0 };
            product[k] = ((1.0 - node) * lower - node * product[k]) / (NODES[index] - node);
        }
        other += 1;
    }
    let mut k = 0;
    while k < NODE_COUNT {
        product[k] /= BINOMIAL[k];
        k += 1;
    }
    product
}

/// Coefficient k is the mass of the component Beta(k + 1, 8 - k). Methods take a position as `s`
/// and its complement `r = 1 - s`, which the caller computes without cancellation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Panel(pub [f64; NODE_COUNT]);

impl Panel {
    pub fn from_uniform(mass: f64) -> Self {
        Self([mass / NODE_COUNT as f64; NODE_COUNT])
    }

    /// The polynomial with these `values` at `NODES`. Its coefficients may be negative.
    #[inline(always)]
    pub fn interpolate(values: &[f64; NODE_COUNT]) -> Self {
        let mut coefficients = [0.0; NODE_COUNT];
        for (value, basis) in values.iter().zip(&LAGRANGE_BASIS) {
            for k in 0..NODE_COUNT {
                coefficients[k] += value * basis[k];
            }
        }
        Self(coefficients)
    }

    #[inline(always)]
    pub fn compute_mass(&self) -> f64 {
        let b = &self.0;
        ((b[0] + b[4]) + (b[2] + b[6])) + ((b[1] + b[5]) + (b[3] + b[7]))
    }

    #[inline(always)]
    pub fn scale_mass(self, factor: f64) -> Self {
        Self(self.0.map(|coefficient| coefficient * factor))
    }

    /// Sets negative coefficients to zero and the mass to `mass`.
    pub fn clamp_to_mass(self, mass: f64) -> Self {
        let clamped = Self(self.0.map(|coefficient| coefficient.max(0.0)));
        let factor = mass / clamped.compute_mass();
        if factor.is_finite() {
            clamped.scale_mass(factor)
        } else {
            Self::from_uniform(mass)
        }
    }

    #[inline(always)]
    pub fn reflect(mut self) -> Self {
        self.0.reverse();
        self
    }

    /// The panel in the coordinate that is zero at the end on `side`.
    #[inline(always)]
    pub fn orient_from(self, side: Side) -> Self {
        match side {
            Side::Lower => self,
            Side::Upper => self.reflect(),
        }
    }

    /// The density per unit of `s`.
    #[inline(always)]
    pub fn evaluate(&self, s: f64, r: f64) -> f64 {
        NODE_COUNT as f64 * evaluate_homogeneous(&self.0, &BINOMIAL, s, r)
    }

    /// The derivative of `evaluate` of the given `order` with respect to `s`.
    pub fn differentiate(&self, s: f64, r: f64, order: usize) -> f64 {
        let mut b = self.0;
        for degree in (1..=DEGREE).rev() {
            let is_difference = DEGREE - degree < order;
            for k in 0..degree {
                b[k] = if is_difference {
                    degree as f64 * (b[k + 1] - b[k])
                } else {
                    r * b[k] + s * b[k + 1]
                };
            }
        }
        NODE_COUNT as f64 * b[0]
    }

    /// The mass of [0, s].
    #[inline(always)]
    pub fn integrate(&self, s: f64, r: f64) -> f64 {
        const FACTORS: [f64; NODE_COUNT] = [8.0, 28.0, 56.0, 70.0, 56.0, 28.0, 8.0, 1.0];
        s * evaluate_homogeneous(&accumulate(self.0), &FACTORS, s, r)
    }

    /// The integral of `integrate` over [0, s].
    #[inline(always)]
    pub fn integrate_twice(&self, s: f64, r: f64) -> f64 {
        const FACTORS: [f64; NODE_COUNT] = [36.0, 84.0, 126.0, 126.0, 84.0, 36.0, 9.0, 1.0];
        s * s / 9.0 * evaluate_homogeneous(&accumulate(accumulate(self.0)), &FACTORS, s, r)
    }

    /// The integral of s^`order` times the density.
    #[inline(always)]
    pub fn compute_moment(&self, order: usize) -> f64 {
        let mut terms = self.0;
        for j in 1..=order {
            for (k, term) in terms.iter_mut().enumerate() {
                *term *= (k + j) as f64 / (NODE_COUNT + j) as f64;
            }
        }
        Self(terms).compute_mass()
    }

    /// The `s` at which `integrate` reaches `mass`, by Newton's method on a log-log scale within a bracket.
    pub fn invert_integral(&self, mass: f64) -> f64 {
        let (mut low, mut high) = (0.0, 1.0);
        let mut s = (mass / self.compute_mass()).min(1.0);
        for _ in 0..100 {
            let integral = self.integrate(s, 1.0 - s);
            let ratio = mass / integral;
            if mass <= 0.0 || (ratio - 1.0).abs() < 1e-15 {
                break;
            }
            *(if ratio > 1.0 { &mut low } else { &mut high }) = s;
            let exponent = integral / (s * self.evaluate(s, 1.0 - s));
            let next = if (ratio - 1.0).abs() < 0.3 {
                s + s * exponent * (ratio - 1.0)
            } else {
                s * ratio.powf(exponent)
            };
            if (next - s).abs() <= 1e-10 * s {
                return next.min(1.0);
            }
            let is_bracketed = low < next && next < high;
            s = if is_bracketed {
                next
            } else {
                0.5 * (low + high)
            };
        }
        s
    }

    /// The part on [`from`, `to`], rescaled to [0, 1], by de Casteljau's algorithm.
    pub fn restrict(self, from: f64, to: f64) -> Self {
        let head = self.restrict_to_head(to);
        head.reflect().restrict_to_head((to - from) / to).reflect()
    }

    fn restrict_to_head(self, s: f64) -> Self {
        if s == 1.0 {
            return self;
        }
        let mut b = self.0;
        for level in 1..NODE_COUNT {
            for k in (level..NODE_COUNT).rev() {
                b[k] = (1.0 - s) * b[k - 1] + s * b[k];
            }
        }
        Self(b).scale_mass(s)
    }
}

#[inline(always)]
fn accumulate(mut values: [f64; NODE_COUNT]) -> [f64; NODE_COUNT] {
    for k in 1..NODE_COUNT {
        values[k] += values[k - 1];
    }
    values
}

/// The sum of `b[k] factors[k] s^k r^(7 - k)`, by Estrin's scheme.
#[inline(always)]
fn evaluate_homogeneous(b: &[f64; NODE_COUNT], factors: &[f64; NODE_COUNT], s: f64, r: f64) -> f64 {
    let pair = |k: usize| b[k] * factors[k] * r + b[k + 1] * factors[k + 1] * s;
    let (s2, r2) = (s * s, r * r);
    (pair(0) * r2 + pair(2) * s2) * (r2 * r2) + (pair(4) * r2 + pair(6) * s2) * (s2 * s2)
}
