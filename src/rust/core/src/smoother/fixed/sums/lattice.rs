//! Inverts characteristic functions of sums into nodes on a lattice.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use super::band_limit::INTERPOLATION_SD;
use super::plan::{PADDING, Plan};
use crate::data::{Cells, Sample};
use crate::density::{Nodes, Term};
use crate::kernel::Kernel;
use crate::numerics::fft::{self, Complex};
use crate::numerics::simd::exp;
use crate::numerics::{Point, parallel};
use crate::statistic::sums::cluster::Cluster;
use crate::statistic::sums::symmetric::{compute_refinement, compute_sum_functions};

/// The characteristic functions of sums from one cluster, about `origin` for each member.
struct ClusterFunctions<'a> {
    cluster: &'a Cluster,
    origin: f64,
    by_order: BTreeMap<usize, Vec<Complex>>,
}

impl<'a> ClusterFunctions<'a> {
    fn new(plan: &Plan, cluster: &'a Cluster, sample: &Sample, mut orders: Vec<usize>) -> Self {
        let (resolution, step) = (plan.resolution, plan.resolution.step);
        let origin = match resolution.is_exact {
            true => sample.low + ((cluster.mean - sample.low) / step).round() * step,
            false => cluster.mean,
        };
        orders.sort_unstable();
        orders.dedup();
        let refinements = orders.iter().map(|&order| {
            compute_refinement(cluster.population_size, order, resolution.eighth_moment)
        });
        let refinement = refinements.max().unwrap_or(1);
        let cells = Cells::new(sample, origin, step / refinement as f64).cells;
        let functions = compute_sum_functions(
            &cells,
            plan.size * refinement,
            cluster.population_size,
            &orders,
            plan.size / 2 + 1,
        );
        Self {
            cluster,
            origin,
            by_order: orders.into_iter().zip(functions).collect(),
        }
    }
}

/// The smoothed sums for each composition, which is a number of members from each cluster.
pub(super) fn build_lattices(
    plan: &Plan,
    samples: &[&Sample],
    compositions: &[Vec<usize>],
    kernel: &Kernel,
) -> Vec<Term<'static>> {
    if compositions.is_empty() {
        return Vec::new();
    }
    let list_orders = |index: usize| {
        compositions
            .iter()
            .map(|composition| composition[index])
            .collect()
    };
    let functions: Vec<_> = (0..samples.len())
        .map(|index| {
            ClusterFunctions::new(
                plan,
                &plan.clusters[index],
                samples[index],
                list_orders(index),
            )
        })
        .collect();
    let (step, (gains, node_kernel)) = (plan.resolution.step, design_filter(plan, kernel));
    parallel::map(compositions.len(), 20.0 * plan.size as f64, |index| {
        let mut spectrum: Vec<Complex> = gains
            .iter()
            .map(|gain| (gain / plan.size as f64).into())
            .collect();
        let (mut origin, mut center) = (0.0, 0.0);
        for (functions, &order) in functions.iter().zip(&compositions[index]) {
            spectrum
                .iter_mut()
                .zip(&functions.by_order[&order])
                .for_each(|(product, value)| *product *= value.conj());
            let [below, above] = functions.cluster.bound_deviations(order);
            origin += order as f64 * functions.origin;
            center +=
                order as f64 * (functions.cluster.mean - functions.origin) + 0.5 * (above - below);
        }
        let first_index = (center / step).round() - (plan.size / 2) as f64;
        Term {
            shifts: Nodes::single(origin, 1.0),
            nodes: invert_spectrum(spectrum, first_index, plan),
            kernel: node_kernel.clone(),
        }
    })
}

/// The gain at each harmonic, and the kernel on the nodes, which together apply `kernel`.
fn design_filter(plan: &Plan, kernel: &Kernel) -> (Vec<f64>, Kernel) {
    let (angle, step, count) = (
        TAU / plan.size as f64,
        plan.resolution.step,
        plan.size / 2 + 1,
    );
    if plan.resolution.is_exact {
        return (vec![1.0; count], kernel.clone());
    }
    let complements = kernel
        .compute_fourier_complement(angle / step, count)
        .into_iter()
        .enumerate();
    let gains = complements.map(|(k, complement)| {
        (1.0 - complement) * exp(0.5 * (INTERPOLATION_SD * angle * k as f64).powi(2))
    });
    (
        gains.collect(),
        Kernel::gaussian().scale_by(INTERPOLATION_SD * step),
    )
}

/// The nodes of one period, which starts `first_index` steps from the origin.
fn invert_spectrum(spectrum: Vec<Complex>, first_index: f64, plan: &Plan) -> Nodes<'static> {
    let is_exact = plan.resolution.is_exact;
    let mut weights = fft::transform_inverse(spectrum);
    weights.rotate_left(first_index.rem_euclid(plan.size as f64) as usize);
    // The highest frequencies ring over the whole period. The nodes' kernel damps that, but would
    // not damp a sharp truncation of it, so the ends are tapered.
    for k in (0..PADDING).filter(|_| !is_exact) {
        let taper = 0.5 * libm::erfc((0.5 * PADDING as f64 - k as f64) / 2.8);
        weights[k] *= taper;
        weights[plan.size - 1 - k] *= taper;
    }
    let points = weights
        .into_iter()
        .enumerate()
        .map(|(k, weight)| ((first_index + k as f64) * plan.resolution.step, weight));
    // On an exact lattice, the unoccupied points have only rounding error.
    let points: Vec<Point> = points
        .filter(|point| !is_exact || point.1 > 1e-14)
        .collect();
    let (start, end) = (
        count_negligible(points.iter()),
        points.len() - count_negligible(points.iter().rev()),
    );
    let mut nodes: Nodes = points[start..end].iter().copied().collect();
    nodes.scale_weights(nodes.total_weight().recip());
    nodes
}

/// The number of leading points whose total weight is negligible.
fn count_negligible<'a>(points: impl Iterator<Item = &'a Point>) -> usize {
    let mut total = 0.0;
    let is_negligible = |point: &&Point| {
        total += point.1.abs();
        total < 1e-11
    };
    points.take_while(is_negligible).count()
}
