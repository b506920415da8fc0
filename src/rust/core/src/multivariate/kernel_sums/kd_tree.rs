//! Direct sums of any product kernel, over a k-d tree that skips what is beyond the support radius.

use std::ops::Range;

use multiversion::multiversion;

use super::derivatives::{Derivatives, MAX_DEGREE, compute_next_even_hermite};
use crate::data::{Region, Vector, WeightedPoints};
use crate::multivariate::ProductKernel;
use crate::numerics::add_logs;
use crate::numerics::parallel;
use crate::numerics::simd::{LANES, Lanes, NORMAL_PEAK, exp, fma, lanes, sum_lanes};

const LEAF_SIZE: usize = 4 * LANES;
/// For fewer queries than this, ordering the points costs more than it saves.
pub const MIN_QUERIES_TO_SORT: usize = 32;
/// A log sum leaves out nodes that could add less than e to this power of what it has.
const NEGLIGIBLE_LOG_RATIO: f64 = -30.0;

struct Node {
    region: Region,
    weight: f64,
    blocks: Range<usize>,
    /// The node after this one's subtree. The first child, if any, comes right after this one.
    subtree_end: usize,
}

pub struct KdTree<'a> {
    kernel: &'a ProductKernel,
    nodes: Vec<Node>,
    /// For each block of rows, one vector for each variable and then one of weights.
    vectors: Vec<Lanes>,
    /// The row of the point set in each lane of each block.
    rows: Vec<usize>,
}

impl<'a> KdTree<'a> {
    pub fn new(sources: &WeightedPoints, kernel: &'a ProductKernel, queries: usize) -> Self {
        let mut rows: Vec<usize> = (0..sources.matrix.row_count()).collect();
        let mut tree = Self {
            kernel,
            nodes: vec![],
            vectors: Vec::with_capacity(rows.len().div_ceil(LANES) * (kernel.dimension + 1)),
            rows: vec![],
        };
        if !rows.is_empty() {
            let region = (queries >= MIN_QUERIES_TO_SORT).then(|| sources.matrix.compute_region());
            tree.build_subtree(sources, &mut rows, region);
        }
        Self { rows, ..tree }
    }

    /// Adds the subtree of these rows. Given a box around them, it halves that on its longest side.
    fn build_subtree(
        &mut self,
        sources: &WeightedPoints,
        rows: &mut [usize],
        cell: Option<Region>,
    ) {
        let (index, first_block) = (self.nodes.len(), self.count_blocks());
        self.nodes.push(Node {
            region: Region::from_point(sources.matrix.get_point(rows[0])),
            weight: 0.0,
            blocks: first_block..first_block + rows.len().div_ceil(LANES),
            subtree_end: index + 1,
        });
        if rows.len() <= LEAF_SIZE {
            return self.fill_leaf(sources, rows);
        }
        if rows.len() > 1 << 16 {
            parallel::checkpoint(None);
        }
        let middle = (rows.len() / 2).next_multiple_of(LEAF_SIZE);
        let mut cells = [cell; 2];
        if let [Some(lower), Some(upper)] = &mut cells {
            let length = |k: usize| lower.get_width(k) * self.kernel.inverses[k];
            let longer = |a: usize, b: usize| if length(b) > length(a) { b } else { a };
            let axis = (0..self.kernel.dimension).fold(0, longer);
            let column = sources.matrix.get_column(axis);
            rows.select_nth_unstable_by(middle, |&a, &b| column[a].total_cmp(&column[b]));
            (lower.high[axis], upper.low[axis]) = (column[rows[middle]], column[rows[middle]]);
        }
        let (first, second) = rows.split_at_mut(middle);
        for (half_order, cell) in [first, second].into_iter().zip(cells) {
            let child = self.nodes.len();
            self.build_subtree(sources, half_order, cell);
            self.nodes[index].region = self.nodes[index].region.unite(&self.nodes[child].region);
            self.nodes[index].weight += self.nodes[child].weight;
        }
        self.nodes[index].subtree_end = self.nodes.len();
    }

    fn fill_leaf(&mut self, sources: &WeightedPoints, rows: &[usize]) {
        let leaf = self.nodes.last_mut().expect("the leaf was just added");
        for block in rows.chunks(LANES) {
            for k in 0..self.kernel.dimension {
                let column = sources.matrix.get_column(k);
                let values = lanes(|l| column[block[l.min(block.len() - 1)]]);
                leaf.region.low[k] = values.into_iter().fold(leaf.region.low[k], f64::min);
                leaf.region.high[k] = values.into_iter().fold(leaf.region.high[k], f64::max);
                self.vectors.push(values);
            }
            let weights = lanes(|l| block.get(l).map_or(0.0, |&row| sources.weights.get(row)));
            leaf.weight += sum_lanes(weights);
            self.vectors.push(weights);
        }
    }

    fn count_blocks(&self) -> usize {
        self.vectors.len() / (self.kernel.dimension + 1)
    }

    /// Calls `visit` with the variables and the weights of each block within the support radius of `point`.
    #[inline(always)]
    fn visit_nearby_blocks(&self, point: Vector, mut visit: impl FnMut(&[Lanes], Lanes)) {
        let ProductKernel {
            dimension,
            inverses,
            ..
        } = *self.kernel;
        let support_radius = self.kernel.univariate.get_support_radius();
        // Gaussian kernels are negligible outside a ball, and the others zero outside a cube.
        let is_spherical = self.kernel.univariate.is_gaussian();
        let mut index = 0;
        while let Some(node) = self.nodes.get(index) {
            let gaps = node.region.compute_distances(point);
            let z = lanes(|k| gaps[k] * inverses[k]);
            let is_out_of_range = if is_spherical {
                sum_lanes(lanes(|k| z[k] * z[k])) > support_radius * support_radius
            } else {
                z.iter()
                    .fold(false, |beyond, &z| beyond | (z > support_radius))
            };
            if !is_out_of_range && node.subtree_end == index + 1 {
                let vectors =
                    node.blocks.start * (dimension + 1)..node.blocks.end * (dimension + 1);
                for block in self.vectors[vectors].chunks_exact(dimension + 1) {
                    visit(&block[..dimension], block[dimension]);
                }
            }
            index = if is_out_of_range {
                node.subtree_end
            } else {
                index + 1
            };
        }
    }

    /// The weighted sums of the kernel and of its square.
    pub fn compute_sums(&self, point: Vector) -> [f64; 2] {
        compute_sums(self, point)
    }

    /// Adds `weight` times the sum of each derivative of the standard normal kernel.
    pub fn add_derivatives(
        &self,
        point: Vector,
        weight: f64,
        derivatives: &Derivatives,
        sums: &mut [Lanes],
    ) {
        add_derivatives(self, point, weight, derivatives, sums);
    }

    /// The log of the sum, with full relative accuracy however far `point` is from the rest.
    /// `left_out` is a row and a weight to take from it.
    pub fn compute_log_sum(&self, point: Vector, left_out: Option<(usize, f64)>) -> f64 {
        let upper_bound = |index: usize| {
            let node = &self.nodes[index];
            (
                index,
                node.weight.ln()
                    + self
                        .kernel
                        .evaluate_log(node.region.compute_distances(point)),
            )
        };
        let (mut sum, mut pending) = (f64::NEG_INFINITY, vec![upper_bound(0)]);
        while let Some((index, maximum)) = pending.pop() {
            let node = &self.nodes[index];
            if maximum <= sum + NEGLIGIBLE_LOG_RATIO {
                continue;
            }
            if node.subtree_end == index + 1 {
                sum = add_logs(sum, self.compute_leaf_log_sum(node, point, left_out));
            } else {
                let (a, b) = (
                    upper_bound(index + 1),
                    upper_bound(self.nodes[index + 1].subtree_end),
                );
                pending.extend(if a.1 < b.1 { [a, b] } else { [b, a] });
            }
        }
        sum
    }

    fn compute_leaf_log_sum(
        &self,
        leaf: &Node,
        point: Vector,
        left_out: Option<(usize, f64)>,
    ) -> f64 {
        let dimension = self.kernel.dimension;
        let slots = leaf.blocks.start * LANES..self.rows.len().min(leaf.blocks.end * LANES);
        let mut terms = [(0.0, f64::NEG_INFINITY); LEAF_SIZE];
        for (term, slot) in terms.iter_mut().zip(slots) {
            let value = |k: usize| self.vectors[slot / LANES * (dimension + 1) + k][slot % LANES];
            let taken = left_out.filter(|&(row, _)| row == self.rows[slot]);
            let weight = value(dimension) - taken.map_or(0.0, |(_, weight)| weight);
            if weight > 0.0 {
                let offset = lanes(|k| {
                    if k < dimension {
                        value(k) - point[k]
                    } else {
                        0.0
                    }
                });
                *term = (weight, self.kernel.evaluate_log(offset));
            }
        }
        let top = terms.iter().fold(f64::MIN, |top, term| top.max(term.1));
        let scaled = terms.iter().map(|(weight, ln)| weight * exp(ln - top));
        top + scaled.sum::<f64>().ln()
    }
}

#[multiversion(targets = "simd")]
fn compute_sums(tree: &KdTree, point: Vector) -> [f64; 2] {
    let kernel = tree.kernel;
    let (mut sum, mut sum_of_squares) = ([0.0; LANES], [0.0; LANES]);
    let mut add = |values: Lanes, weights: Lanes| {
        sum = lanes(|l| fma(weights[l], values[l], sum[l]));
        sum_of_squares = lanes(|l| fma(weights[l] * values[l], values[l], sum_of_squares[l]));
    };
    let offsets = |k: usize, column: &Lanes| lanes(|l| (column[l] - point[k]) * kernel.inverses[k]);
    let mut height = 1.0;
    if kernel.is_standard_normal() {
        height = NORMAL_PEAK.powi(kernel.dimension as i32);
        tree.visit_nearby_blocks(
            point,
            #[inline(always)]
            |columns, weights| {
                let mut square = [0.0; LANES];
                for (k, column) in columns.iter().enumerate() {
                    let z = offsets(k, column);
                    square = lanes(|l| fma(z[l], z[l], square[l]));
                }
                add(evaluate_gaussian(square), weights);
            },
        );
    } else {
        tree.visit_nearby_blocks(
            point,
            #[inline(always)]
            |columns, weights| {
                let mut values = [1.0; LANES];
                for (k, column) in columns.iter().enumerate() {
                    let along_axis = kernel.evaluate_univariate(offsets(k, column));
                    values = lanes(|l| values[l] * along_axis[l]);
                }
                add(values, weights);
            },
        );
    }
    [
        height * sum_lanes(sum),
        height * height * sum_lanes(sum_of_squares),
    ]
}

#[multiversion(targets = "simd")]
fn add_derivatives(
    tree: &KdTree,
    point: Vector,
    weight: f64,
    derivatives: &Derivatives,
    sums: &mut [Lanes],
) {
    /// Squares are clamped here, where the density is zero, so that their powers stay finite.
    const MAX_SQUARE: f64 = 1e4;
    let inverses = tree.kernel.inverses;
    let height = weight * NORMAL_PEAK.powi(tree.kernel.dimension as i32);
    let mut hermite = [[[1.0; LANES]; MAX_DEGREE + 1]; LANES];
    let mut terms = vec![[0.0; LANES]; derivatives.list.len()];
    tree.visit_nearby_blocks(
        point,
        #[inline(always)]
        |columns, weights| {
            let mut distance = [0.0; LANES];
            for (k, (column, orders)) in columns.iter().zip(&mut hermite).enumerate() {
                let square = lanes(|l| {
                    let z = (column[l] - point[k]) * inverses[k];
                    if z * z < MAX_SQUARE {
                        z * z
                    } else {
                        MAX_SQUARE
                    }
                });
                distance = lanes(|l| distance[l] + square[l]);
                let (mut current, mut previous) = ([1.0; LANES], [0.0; LANES]);
                for half_order in 0..MAX_DEGREE {
                    let next = lanes(|l| {
                        compute_next_even_hermite(half_order, square[l], current[l], previous[l])
                    });
                    (orders[half_order + 1], current, previous) = (next, next, current);
                }
            }
            let values = evaluate_gaussian(distance);
            terms[0] = lanes(|l| height * weights[l] * values[l]);
            for (index, (derivative, sum)) in derivatives.list.iter().zip(&mut *sums).enumerate() {
                let factor = hermite[derivative.axis][derivative.half_orders[derivative.axis]];
                let parent = terms[derivative.parent];
                let term = lanes(|l| parent[l] * factor[l]);
                terms[index] = term;
                *sum = lanes(|l| sum[l] + term[l]);
            }
        },
    );
}

#[inline(always)]
fn evaluate_gaussian(square: Lanes) -> Lanes {
    lanes(
        #[inline(always)]
        |l| exp(-0.5 * square[l]),
    )
}
