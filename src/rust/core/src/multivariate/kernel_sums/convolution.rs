//! The Gaussian kernel and its derivatives on a lattice, less the blur of the splines.

use multiversion::multiversion;

use super::derivatives::{MAX_DEGREE, compute_next_even_hermite};
use crate::multivariate::ProductKernel;
use crate::numerics::parallel;
use crate::numerics::simd::{LANES, NORMAL_PEAK, fma};

const NODES_PER_DEVIATION: f64 = 3.0;
/// The values that a convolution finishes at a time.
const BLOCK_SIZE: usize = 4 * LANES;

/// Convolves with the kernel's derivative of order `2 * half_order`, where nodes are `step` entries
/// apart.
pub fn convolve(
    kernel: &ProductKernel,
    half_order: usize,
    masses: &[f64],
    step: usize,
) -> Vec<f64> {
    parallel::checkpoint(None);
    let taps = compute_taps(kernel, half_order);
    let padding = (taps.len() - 1) * step;
    let mut padded = vec![0.0; masses.len() + 2 * padding + BLOCK_SIZE];
    padded[padding..][..masses.len()].copy_from_slice(masses);
    let mut result = vec![0.0; masses.len().next_multiple_of(BLOCK_SIZE)];
    apply_taps(&padded, &taps, step, result.as_chunks_mut().0);
    result.truncate(masses.len());
    result
}

/// The distance between nodes, in bandwidths.
pub fn compute_spacing(kernel: &ProductKernel) -> f64 {
    kernel.univariate.get_min_scale() / NODES_PER_DEVIATION
}

/// The kernel's support radius, in nodes.
pub fn compute_node_radius(kernel: &ProductKernel) -> usize {
    (kernel.univariate.get_support_radius() / compute_spacing(kernel)).round() as usize
}

/// The kernel's derivative of order `2 * half_order` at 0, 1, ... nodes, less the blur of two splines.
///
/// That blur has the transform sinc(t d / 2)^16 at spacing d, whose inverse is exp(2 (t d)^2 / 3)
/// times a series in t d. The first factor narrows the Gaussian, and the series adds derivatives.
fn compute_taps(kernel: &ProductKernel, half_order: usize) -> Vec<f64> {
    const SERIES: [f64; 5] = [1.0, 0.0, 1.0 / 180.0, -1.0 / 11_340.0, 31.0 / 1_814_400.0];
    let spacing = compute_spacing(kernel);
    let mut taps = vec![0.0; compute_node_radius(kernel) + 1];
    for c in &kernel.univariate.0 {
        let variance = c.scale * c.scale - 4.0 / 3.0 * spacing * spacing;
        let height = c.weight * NORMAL_PEAK / variance.sqrt() / variance.powi(half_order as i32);
        for (node, tap) in taps.iter_mut().enumerate() {
            let square = (node as f64 * spacing).powi(2) / variance;
            let mut hermite = [1.0; MAX_DEGREE + SERIES.len()];
            for h in 0..half_order + SERIES.len() - 1 {
                let previous = hermite[h.saturating_sub(1)];
                hermite[h + 1] = compute_next_even_hermite(h, square, hermite[h], previous);
            }
            let terms = SERIES.iter().zip(&hermite[half_order..]).rev();
            let ratio = spacing * spacing / variance;
            let series = terms.fold(0.0, |sum, (c, hermite)| sum * ratio + c * hermite);
            *tap += height * series * (-0.5 * square).exp();
        }
    }
    taps
}

#[multiversion(targets = "simd")]
fn apply_taps(padded: &[f64], taps: &[f64], step: usize, result: &mut [[f64; BLOCK_SIZE]]) {
    let get_block =
        |start: usize| -> &[f64; BLOCK_SIZE] { padded[start..].first_chunk().expect("padded") };
    for (index, block) in result.iter_mut().enumerate() {
        let center = (taps.len() - 1) * step + index * BLOCK_SIZE;
        let mut sums = [0.0; BLOCK_SIZE];
        for (lag, &tap) in taps.iter().enumerate() {
            let tap = if lag == 0 { 0.5 * tap } else { tap };
            let (before, after) = (
                get_block(center - lag * step),
                get_block(center + lag * step),
            );
            for l in 0..BLOCK_SIZE {
                sums[l] = fma(tap, before[l] + after[l], sums[l]);
            }
        }
        *block = sums;
    }
}
