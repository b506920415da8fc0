//! Sums of Gaussian kernels in one or two variables, in time that is linear in the number of points.
//!
//! Each point is spread over 8 nodes an axis by a B-spline. The lattice is convolved with a kernel
//! from which the blur of two such splines has been taken out, and is read through the same spline.
//! With three nodes to a standard deviation, values are good to 2e-7 of the peak.

use std::ops::Range;

use multiversion::multiversion;

use super::convolution::{compute_node_radius, compute_spacing, convolve};
use super::derivatives::Derivatives;
use super::spline::{B_SPLINE, CENTER_OFFSET, LAGRANGE, Spline};
use crate::data::{Matrix, Region, WeightedPoints, Weights};
use crate::multivariate::ProductKernel;
use crate::numerics::parallel;
use crate::numerics::simd::{LANES, Lanes, ROUNDING_SHIFT, fma, lanes, sum_lanes};

pub const NANOS_PER_POINT: f64 = 5.0;
/// Consecutive points of a condensed point set are this many nodes apart.
const NODE_STRIDE: usize = 37;

#[derive(Clone, Copy, Debug)]
struct Axis {
    center: f64,
    nodes_per_unit: f64,
    /// The first of the 8 nodes around the center.
    center_node: f64,
    len: usize,
}

impl Axis {
    /// The first of the 8 nodes around `value`, and the spline's weights on them.
    #[inline(always)]
    fn locate_value(&self, value: f64, spline: &Spline) -> (usize, Lanes) {
        let position = fma(value - self.center, self.nodes_per_unit, self.center_node);
        let rounded = position + ROUNDING_SHIFT;
        let offset = position - (rounded - ROUNDING_SHIFT);
        (
            rounded.to_bits() as u32 as usize,
            spline.compute_weights(offset),
        )
    }

    fn get_node_value(&self, node: usize) -> f64 {
        self.center + (node as f64 - CENTER_OFFSET - self.center_node) / self.nodes_per_unit
    }
}

/// Nodes over a window and the kernel's support radius around it. The first variable varies fastest.
pub struct Lattice<'a> {
    kernel: &'a ProductKernel,
    axes: [Axis; 2],
    pub window: Region,
    /// The window and all that is within the support radius of it.
    pub padded_window: Region,
}

impl<'a> Lattice<'a> {
    /// Whether sums of this kernel can be taken on a lattice.
    pub fn supports_kernel(kernel: &ProductKernel) -> bool {
        kernel.dimension <= 2 && kernel.univariate.is_gaussian()
    }

    pub fn new(kernel: &'a ProductKernel, window: Region) -> Self {
        let axis = |k: usize| {
            let center_node = Self::count_nodes_from_center(kernel, &window, k);
            Axis {
                center: window.low[k] + 0.5 * window.get_width(k),
                nodes_per_unit: kernel.inverses[k] / compute_spacing(kernel),
                center_node,
                len: if k < kernel.dimension {
                    2 * center_node as usize + LANES
                } else {
                    1
                },
            }
        };
        Self {
            kernel,
            axes: [axis(0), axis(1)],
            window,
            padded_window: window
                .widen_by(kernel.bandwidths, kernel.univariate.get_support_radius()),
        }
    }

    fn count_nodes_from_center(kernel: &ProductKernel, window: &Region, k: usize) -> f64 {
        let half = 0.5 * window.get_width(k) * kernel.inverses[k];
        (half / compute_spacing(kernel)).ceil() + compute_node_radius(kernel) as f64 + 1.0
    }

    /// The number of nodes for this window, and the time that smoothing them takes.
    pub fn estimate_cost(kernel: &ProductKernel, window: &Region) -> (f64, f64) {
        let len = |k| 2.0 * Self::count_nodes_from_center(kernel, window, k) + LANES as f64;
        let nodes: f64 = (0..kernel.dimension).map(len).product();
        (
            nodes,
            nodes * (2.0 + 0.1 * compute_node_radius(kernel) as f64),
        )
    }

    fn count_nodes(&self) -> usize {
        self.axes[0].len * self.axes[1].len
    }

    /// The weights of the points in `region`, spread over the nodes, and the rows outside it.
    pub fn spread_points(
        &self,
        sources: &WeightedPoints,
        region: &Region,
    ) -> (Vec<f64>, Vec<usize>) {
        self.spread_with_spline(&B_SPLINE, sources, region)
    }

    /// The point set with its points in the window replaced by nodes, whose weights may be negative.
    /// Sums of kernels at least as wide as this lattice's are preserved.
    pub fn condense_points(&self, sources: &WeightedPoints) -> WeightedPoints<'static> {
        let (masses, outside) = self.spread_with_spline(&LAGRANGE, sources, &self.window);
        // Spreading a point waits for its neighbour's stores, so neighbours are kept apart.
        let order = (0..NODE_STRIDE).flat_map(|first| (first..masses.len()).step_by(NODE_STRIDE));
        let is_used = |&node: &usize| masses[node] != 0.0;
        let nodes: Vec<usize> = order.filter(is_used).collect();
        let (mut values, line) = (vec![], self.axes[0].len);
        for (k, axis) in self.axes[..self.kernel.dimension].iter().enumerate() {
            let along = |node: usize| if k == 0 { node % line } else { node / line };
            values.extend(nodes.iter().map(|&node| axis.get_node_value(along(node))));
            values.extend(outside.iter().map(|&row| sources.matrix.get_column(k)[row]));
        }
        let kept = outside.iter().map(|&row| sources.weights.get(row));
        WeightedPoints {
            matrix: Matrix::new(values, self.kernel.dimension),
            weights: Weights::PerRow(nodes.iter().map(|&i| masses[i]).chain(kept).collect()),
        }
    }

    fn spread_with_spline(
        &self,
        spline: &Spline,
        sources: &WeightedPoints,
        region: &Region,
    ) -> (Vec<f64>, Vec<usize>) {
        // Each task fills a lattice of its own, so it needs enough points to amortise that.
        let rows = sources.matrix.row_count();
        let tasks = (rows / self.count_nodes().max(1 << 15)).clamp(1, 8) as u32;
        let piece = rows.div_ceil(1 << tasks.ilog2()).max(1);
        let pieces = parallel::map_pieces(rows, piece, NANOS_PER_POINT, |rows| {
            let mut masses = vec![0.0; self.count_nodes()];
            let outside = spread_points(&self.axes, spline, sources, rows, region, &mut masses);
            (masses, outside)
        });
        let merged = pieces.into_iter().reduce(|mut all, (masses, outside)| {
            all.0.iter_mut().zip(masses).for_each(|(a, b)| *a += b);
            all.1.extend(outside);
            all
        });
        merged.unwrap_or_else(|| (vec![0.0; self.count_nodes()], vec![]))
    }

    /// Turns spread weights into the values that `interpolate_points` and `add_to_grid` interpolate.
    pub fn smooth_masses(&self, masses: &[f64]) -> Vec<f64> {
        self.convolve(&self.convolve(masses, 0, 0), 1, 0)
    }

    /// The sum over pairs of points, one from each spread, of each derivative of the kernel.
    /// `inner` must come from within the window.
    pub fn sum_over_pairs(
        &self,
        inner: &[f64],
        all: &[f64],
        derivatives: &Derivatives,
    ) -> Vec<f64> {
        let along = |axis: usize, masses: &[f64]| -> Vec<Vec<f64>> {
            let degree = if axis < self.kernel.dimension {
                derivatives.degree
            } else {
                0
            };
            let orders = (0..=degree).map(|half_order| self.convolve(masses, axis, half_order));
            orders.collect()
        };
        let (first, second) = (along(0, inner), along(1, all));
        let sums = derivatives.list.iter();
        sums.map(|d| compute_dot_product(&first[d.half_orders[0]], &second[d.half_orders[1]]))
            .collect()
    }

    /// The sum at each row, or NaN for rows outside the window.
    pub fn interpolate_points(&self, smoothed: &[f64], matrix: &Matrix) -> Vec<f64> {
        let piece = |rows| interpolate_points(&self.axes, smoothed, matrix, rows, &self.window);
        parallel::map_ranges(matrix.row_count(), NANOS_PER_POINT, piece).concat()
    }

    /// Adds the sums at every pair of `x` and `y` to `grid`, where `x` varies fastest.
    pub fn add_to_grid(&self, smoothed: &[f64], [x, y]: [&[f64]; 2], grid: &mut [f64]) {
        add_to_grid(self, smoothed, [x, y], grid);
    }

    /// Convolves along one axis with the kernel's derivative of order `2 * half_order`. The lattice is
    /// treated as one long line: what wraps from row to row never reaches the window.
    fn convolve(&self, masses: &[f64], axis: usize, half_order: usize) -> Vec<f64> {
        if axis >= self.kernel.dimension {
            return masses.to_vec();
        }
        let step = if axis == 0 { 1 } else { self.axes[0].len };
        convolve(self.kernel, half_order, masses, step)
    }
}

/// The values of both axes in these rows. One variable serves as both, and the second is ignored.
#[inline(always)]
fn iterate_coordinates<'t>(
    matrix: &'t Matrix,
    rows: Range<usize>,
) -> impl Iterator<Item = (&'t f64, &'t f64)> {
    let last = matrix.get_column(matrix.dimension() - 1);
    matrix.get_column(0)[rows.clone()].iter().zip(&last[rows])
}

#[multiversion(targets = "simd")]
fn spread_points(
    axes: &[Axis; 2],
    spline: &Spline,
    sources: &WeightedPoints,
    rows: Range<usize>,
    region: &Region,
    masses: &mut [f64],
) -> Vec<usize> {
    let (last, mut outside) = (sources.matrix.dimension() - 1, vec![]);
    let mut add = |start: usize, scale: f64, along: Lanes| {
        let line: &mut Lanes = masses[start..]
            .first_chunk_mut()
            .expect("within the lattice");
        *line = lanes(|l| fma(scale, along[l], line[l]));
    };
    for (row, (&x, &y)) in rows.clone().zip(iterate_coordinates(&sources.matrix, rows)) {
        if !(region.contains_coordinate(0, x) & region.contains_coordinate(last, y)) {
            outside.push(row);
            continue;
        }
        let (weight, (first, along)) = (sources.weights.get(row), axes[0].locate_value(x, spline));
        if last == 0 {
            add(first, weight, along);
            continue;
        }
        let (line, across) = axes[1].locate_value(y, spline);
        for (k, &scale) in across.iter().enumerate() {
            add(first + (line + k) * axes[0].len, weight * scale, along);
        }
    }
    outside
}

#[multiversion(targets = "simd")]
fn interpolate_points(
    axes: &[Axis; 2],
    smoothed: &[f64],
    matrix: &Matrix,
    rows: Range<usize>,
    window: &Region,
) -> Vec<f64> {
    let (last, mut sums) = (matrix.dimension() - 1, vec![f64::NAN; rows.len()]);
    for (sum, (&x, &y)) in sums.iter_mut().zip(iterate_coordinates(matrix, rows)) {
        if window.contains_coordinate(0, x) & window.contains_coordinate(last, y) {
            let (first, along) = axes[0].locate_value(x, &B_SPLINE);
            let line = match last {
                0 => load_lanes(smoothed, first),
                _ => blend_lines(
                    &smoothed[first..],
                    axes[0].len,
                    axes[1].locate_value(y, &B_SPLINE),
                ),
            };
            *sum = sum_lanes(lanes(|l| line[l] * along[l])).max(0.0);
        }
    }
    sums
}

#[multiversion(targets = "simd")]
fn add_to_grid(lattice: &Lattice, smoothed: &[f64], grid_axes: [&[f64]; 2], grid: &mut [f64]) {
    let [x, y] = [0, 1].map(|k| {
        let values = grid_axes[k].iter().enumerate();
        let near =
            values.filter(|&(_, &value)| lattice.padded_window.contains_coordinate(k, value));
        near.map(|(index, &value)| (index, lattice.axes[k].locate_value(value, &B_SPLINE)))
            .collect::<Vec<_>>()
    });
    let stride = lattice.axes[0].len;
    for &(j, across) in &y {
        let sums = &mut grid[j * grid_axes[0].len()..];
        for &(i, (first, along)) in &x {
            let line = blend_lines(&smoothed[first..], stride, across);
            sums[i] += sum_lanes(lanes(|l| line[l] * along[l])).max(0.0);
        }
    }
}

#[inline(always)]
fn load_lanes(values: &[f64], start: usize) -> Lanes {
    *values[start..].first_chunk().expect("within the lattice")
}

/// The weighted sum of the starts of 8 consecutive lines.
#[inline(always)]
fn blend_lines(values: &[f64], stride: usize, (first, weights): (usize, Lanes)) -> Lanes {
    let mut sum = [0.0; LANES];
    for (k, &weight) in weights.iter().enumerate() {
        let line = load_lanes(values, (first + k) * stride);
        sum = lanes(|l| fma(weight, line[l], sum[l]));
    }
    sum
}

#[multiversion(targets = "simd")]
fn compute_dot_product(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |sum, (&a, &b)| fma(a, b, sum))
}
