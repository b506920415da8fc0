//! Sums on a grid in two variables.

use std::ops::Range;

use multiversion::multiversion;

use super::lattice::Lattice;
use super::window;
use crate::data::{Region, WeightedPoints};
use crate::multivariate::ProductKernel;
use crate::numerics::parallel;
use crate::numerics::simd::{LANES, Lanes, fma, lanes};

/// The sum at every pair of `x` and `y`, which must not decrease. `x` varies fastest.
pub fn sum_on_grid(
    kernel: &ProductKernel,
    sources: &WeightedPoints,
    axes: [&[f64]; 2],
) -> Vec<f64> {
    let support_radius = kernel.univariate.get_support_radius();
    let ends = |end: fn(&[f64]) -> f64| lanes(|k| axes.get(k).map_or(0.0, |axis| end(axis)));
    let (low, high) = (ends(|axis| axis[0]), ends(|axis| axis[axis.len() - 1]));
    let near_grid = Region { low, high }.widen_by(kernel.bandwidths, support_radius);
    let [across, along] = [0, 1].map(|k| {
        let lines = axes[k].array_windows();
        let finest = lines.map(|[a, b]| b - a).fold(f64::INFINITY, f64::min);
        (2.0 * support_radius * kernel.bandwidths[k] / finest).min(axes[k].len() as f64)
    });
    let nanos = 20.0 + 0.8 * (1.0 + across / LANES as f64) * (along + 10.0);
    match window::find_source_window(kernel, &sources.matrix, Some(&near_grid), nanos) {
        None => sum_directly(kernel, sources, axes, nanos),
        Some(window) => {
            let lattice = Lattice::new(kernel, window);
            let (masses, outside) = lattice.spread_points(sources, &window);
            let mut grid = sum_directly(kernel, &sources.select_rows(&outside), axes, nanos);
            lattice.add_to_grid(&lattice.smooth_masses(&masses), axes, &mut grid);
            grid
        }
    }
}

fn sum_directly(
    kernel: &ProductKernel,
    sources: &WeightedPoints,
    axes: [&[f64]; 2],
    nanos_each: f64,
) -> Vec<f64> {
    let (len, rows) = (axes[0].len() * axes[1].len(), sources.matrix.row_count());
    // Each task fills a grid of its own. They run in batches, to bound the memory.
    let piece = (((len.max(1 << 18) as f64 * 20.0).min(6e7) / nanos_each) as usize).max(1);
    let round = piece * ((1 << 23) / len).clamp(1, 64);
    let mut grid = vec![0.0; len];
    for start in (0..rows).step_by(round) {
        let parts = parallel::map_pieces(round.min(rows - start), piece, nanos_each, |rows| {
            sum_outer_products(kernel, sources, start + rows.start..start + rows.end, axes)
        });
        for part in parts {
            grid.iter_mut().zip(part).for_each(|(sum, p)| *sum += p);
        }
    }
    grid
}

#[multiversion(targets = "simd")]
fn sum_outer_products(
    kernel: &ProductKernel,
    sources: &WeightedPoints,
    rows: Range<usize>,
    axes: [&[f64]; 2],
) -> Vec<f64> {
    let support_radius = kernel.univariate.get_support_radius();
    let padded = axes.map(|axis| [axis, &[f64::INFINITY; LANES]].concat());
    let mut grid = vec![0.0; axes[0].len() * axes[1].len() + LANES];
    let mut profiles: [Vec<Lanes>; 2] = [vec![], vec![]];
    for row in rows {
        let mut first = [0; 2];
        for k in 0..2 {
            let (value, inverse) = (sources.matrix.get_column(k)[row], kernel.inverses[k]);
            first[k] = axes[k].partition_point(|&line| (line - value) * inverse < -support_radius);
            profiles[k].clear();
            for lines in padded[k][first[k]..].as_chunks::<LANES>().0 {
                let z = lanes(|l| (lines[l] - value) * inverse);
                if z[0] > support_radius {
                    break;
                }
                profiles[k].push(kernel.evaluate_univariate(z));
            }
        }
        let weight = sources.weights.get(row);
        for (j, &height) in (first[1]..axes[1].len()).zip(profiles[1].as_flattened()) {
            let line = grid[j * axes[0].len() + first[0]..].as_chunks_mut::<LANES>();
            for (sums, along) in line.0.iter_mut().zip(&profiles[0]) {
                *sums = lanes(|l| fma(weight * height, along[l], sums[l]));
            }
        }
    }
    grid
}
