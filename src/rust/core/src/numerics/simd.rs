//! Elementary functions without branches or library calls, so that loops over them vectorise.
//!
//! Call them from a function marked `#[multiversion(targets = "simd")]`. The algebraic operations
//! fuse into FMA where the target has it, and stay cheap where it does not.

use std::f64::consts::{FRAC_1_PI, LOG2_E, PI};

pub const LANES: usize = 8;
pub type Lanes = [f64; LANES];

/// 1 / sqrt(2 pi).
pub const NORMAL_PEAK: f64 = 0.398_942_280_401_432_7;

/// Adding this rounds a value below 2^51 to a whole number, which lands in the low bits.
pub const ROUNDING_SHIFT: f64 = 6_755_399_441_055_744.0;

/// `a * b + c`, fused where the target allows.
#[inline(always)]
pub fn fma(a: f64, b: f64, c: f64) -> f64 {
    a.algebraic_mul(b).algebraic_add(c)
}

/// Builds a vector lane by lane. Unlike `array::from_fn`, it always inlines into its caller's target.
#[inline(always)]
pub fn lanes(value: impl Fn(usize) -> f64) -> Lanes {
    let mut out = [0.0; LANES];
    for (lane, slot) in out.iter_mut().enumerate() {
        *slot = value(lane);
    }
    out
}

#[inline(always)]
pub fn sum_lanes(v: Lanes) -> f64 {
    ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]))
}

/// Bit i is set if item i, of at most 64, passes the test.
#[inline(always)]
pub fn build_mask<T: Copy>(items: &[T], test: impl Fn(T) -> bool) -> u64 {
    let mut mask = 0;
    if let Ok(full) = <&[T; 64]>::try_from(items) {
        // With a known length this becomes a few vector comparisons.
        for (i, &item) in full.iter().enumerate() {
            mask |= u64::from(test(item)) << i;
        }
        return mask;
    }
    items
        .iter()
        .rev()
        .fold(0, |mask, &item| mask << 1 | u64::from(test(item)))
}

#[inline(always)]
pub fn iterate_set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    (0..mask.count_ones()).map(move |_| {
        let lowest = mask.trailing_zeros() as usize;
        mask &= mask - 1;
        lowest
    })
}

/// The polynomial with these coefficients, lowest power first.
#[inline(always)]
pub fn horner(coefficients: &[f64], x: f64) -> f64 {
    let Some((&highest, rest)) = coefficients.split_last() else {
        return 0.0;
    };
    let mut sum = highest;
    for &c in rest.iter().rev() {
        sum = fma(sum, x, c);
    }
    sum
}

/// `horner` in every lane, for polynomials whose length is known only at run time.
#[inline(always)]
pub fn horner_lanes(coefficients: &[f64], x: Lanes) -> Lanes {
    let mut sum = [0.0; LANES];
    for &c in coefficients.iter().rev() {
        sum = lanes(|l| fma(sum[l], x[l], c));
    }
    sum
}

/// e^x to 2e-13 relative, for x up to 709. It is zero below -708.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    // A Chebyshev fit of 2^r on [-1/2, 1/2].
    #[expect(clippy::approx_constant, reason = "the fit moves ln 2 a little")]
    const POWER_OF_TWO: [f64; 11] = [
        1.0,
        0.693_147_180_559_95,
        0.240_226_506_959_100_97,
        0.055_504_108_664_447_72,
        0.009_618_129_107_606_888,
        0.001_333_355_823_016_497_4,
        1.540_353_044_173_605e-4,
        1.525_265_726_020_083_7e-5,
        1.321_544_258_792_169e-6,
        1.020_869_029_995_830_6e-7,
        7.072_585_949_269_223e-9,
    ];
    let y = x * LOG2_E;
    let shifted = y + ROUNDING_SHIFT;
    let scale = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    let value = horner(&POWER_OF_TWO, y - (shifted - ROUNDING_SHIFT)) * scale;
    if x < -708.0 { 0.0 } else { value }
}

/// The logarithm of a normal, positive x, to 1e-15 relative.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const ATANH_SERIES: [f64; 10] = {
        let mut terms = [2.0; 10];
        let mut k = 1;
        while k < terms.len() {
            terms[k] /= (2 * k + 1) as f64;
            k += 1;
        }
        terms
    };
    // The offset puts the mantissa in [sqrt(1/2), sqrt(2)).
    let offset = 1f64.to_bits() - std::f64::consts::FRAC_1_SQRT_2.to_bits();
    let biased = x.to_bits().wrapping_add(offset) >> 52;
    let mantissa = f64::from_bits(x.to_bits().wrapping_sub(biased.wrapping_sub(1023) << 52));
    let exponent = f64::from_bits(ROUNDING_SHIFT.to_bits() | biased) - (ROUNDING_SHIFT + 1023.0);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    exponent * std::f64::consts::LN_2 + ratio * horner(&ATANH_SERIES, ratio * ratio)
}

/// The standard normal upper tail at z >= 0, divided by exp(-z^2 / 2). Good to 1e-12 relative.
#[inline(always)]
pub fn scaled_normal_tail(z: f64) -> f64 {
    // A Chebyshev fit of (z + 4) times the result, in (z - 4) / (z + 4).
    const FIT: [f64; 18] = [
        0.755_285_130_415_549_8,
        -0.607_896_641_971_787,
        0.387_137_400_774_957_7,
        -0.186_521_857_976_685_55,
        0.060_396_574_008_820_98,
        -0.007_540_188_511_637_955,
        -0.003_479_683_132_771_792,
        0.001_630_813_765_838_563_6,
        1.332_952_974_879_066e-4,
        -2.310_706_510_064_936e-4,
        -1.759_506_712_188_360_5e-6,
        3.507_389_013_608_504e-5,
        4.436_292_026_324_087e-7,
        -5.798_552_144_803_965e-6,
        -3.212_363_774_738_979e-7,
        8.994_634_922_943_065e-7,
        5.995_070_867_240_648e-8,
        -8.925_558_443_341_86e-8,
    ];
    let inverse = 1.0 / (z + 4.0);
    horner(&FIT, fma(-8.0, inverse, 1.0)) * inverse
}

/// The sine and cosine, to about 1e-16 (1 + |x|).
#[inline(always)]
pub fn sin_cos(x: f64) -> (f64, f64) {
    const fn taylor(first_power: usize) -> [f64; 11] {
        let mut terms = [1.0; 11];
        let mut k = 1;
        while k < terms.len() {
            let power = (first_power + 2 * k) as f64;
            terms[k] = -terms[k - 1] / (power * (power - 1.0));
            k += 1;
        }
        terms
    }
    const SINE: [f64; 11] = taylor(1);
    const COSINE: [f64; 11] = taylor(0);
    let half_turns = x * FRAC_1_PI;
    let shifted = half_turns + ROUNDING_SHIFT;
    let r = (half_turns - (shifted - ROUNDING_SHIFT)) * PI;
    let sign = f64::from_bits(1f64.to_bits() | (shifted.to_bits() << 63));
    (
        sign * r * horner(&SINE, r * r),
        sign * horner(&COSINE, r * r),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ln_matches_the_standard_library() {
        for i in -70_000..70_000 {
            let x = (f64::from(i) * 0.010_01).exp();
            assert!((ln(x) - x.ln()).abs() <= 1e-15 * x.ln().abs(), "{x}");
        }
    }

    #[test]
    fn exp_matches_the_standard_library() {
        for i in -70_000..70_000 {
            let x = f64::from(i) * 0.010_01;
            assert!((exp(x) / x.exp() - 1.0).abs() < 2e-13, "{x}");
        }
        assert_eq!(exp(-1e300), 0.0);
        assert_eq!(exp(f64::NEG_INFINITY), 0.0);
    }

    #[test]
    fn the_normal_tail_matches_erfc() {
        for i in 0..3700 {
            let z = f64::from(i) * 0.01;
            let expected = 0.5 * libm::erfc(z / 2f64.sqrt());
            let actual = scaled_normal_tail(z) * (-0.5 * z * z).exp();
            assert!((actual / expected - 1.0).abs() < 1e-12, "{z}");
        }
    }

    #[test]
    fn sin_cos_matches_the_standard_library() {
        for i in -20_000..20_000 {
            let x = f64::from(i) * 0.0513;
            let (sine, cosine) = sin_cos(x);
            let tolerance = 1e-15 * (1.0 + x.abs());
            assert!((sine - x.sin()).abs() < tolerance && (cosine - x.cos()).abs() < tolerance);
        }
    }
}
