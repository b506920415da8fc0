//! Divides the data into clusters and outliers, at the least cost within the error tolerance.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::band_limit::Resolution;
use crate::data::{Cells, Sample};
use crate::kernel::Kernel;
use crate::limits::{
    MAX_LATTICE_CELLS, MAX_LATTICE_COUNT, MAX_LATTICE_NODES, MAX_SHIFT_COUNT, MAX_SUM_COUNT,
    MAX_SUM_NANOS,
};
use crate::numerics::{fft, parallel};
use crate::statistic::Tuples;
use crate::statistic::sums::cluster::{Cluster, find_dense_ranges, list_compositions};
use crate::statistic::sums::symmetric::compute_refinement;
use crate::statistic::sums::{NEGLIGIBLE_MASS, enumeration};

/// The empty steps at each end of a period.
pub(super) const PADDING: usize = 20;
/// Approximate costs in nanoseconds: of the eight FFTs of a cell, of a lattice node, of an
/// enumerated sum, and of evaluating a shifted lattice on a plotting grid.
const CELL_NANOS: f64 = 50.0;
const NODE_NANOS: f64 = 40.0;
const SUM_NANOS: f64 = 40.0;
const SHIFT_NANOS: f64 = 25_000.0;

/// The tuples that have a given number of outliers.
pub(super) struct OutlierGroup {
    pub member_count: usize,
    /// How many sums of the outliers to sample, if they are too many to enumerate.
    pub sampled_count: Option<usize>,
}

pub(super) struct Plan {
    pub resolution: Resolution,
    pub clusters: Vec<Cluster>,
    pub outlier_groups: Vec<OutlierGroup>,
    /// The steps in a period.
    pub size: usize,
    /// The sampling error relative to the peak, or zero if it is within the tolerance.
    pub error: f64,
    nanos: f64,
}

impl Plan {
    /// The observations in each cluster, and the outliers.
    pub fn partition_sample<'s, 'a>(
        &self,
        sample: &'s Sample<'a>,
    ) -> (Vec<Cow<'s, Sample<'a>>>, Option<Sample<'static>>) {
        if matches!(&self.clusters[..], [only] if only.contains(sample.low) && only.contains(sample.high))
        {
            return (vec![Cow::Borrowed(sample)], None);
        }
        let select = |cluster: &Cluster| {
            Cow::Owned(
                sample
                    .filter(|x| cluster.contains(x))
                    .expect("a cluster has observations"),
            )
        };
        (
            self.clusters.iter().map(select).collect(),
            sample.exclude(&self.clusters, Cluster::contains),
        )
    }
}

/// Whether there is a plan without sampling error that takes at most `nanos`.
fn is_sufficient(best: &Option<Plan>, nanos: f64) -> bool {
    best.as_ref()
        .is_some_and(|plan| plan.error == 0.0 && plan.nanos <= nanos)
}

/// The observations that are in no cluster.
struct Outliers {
    fraction: f64,
    count: f64,
    distinct_count: f64,
}

/// For each number of outliers in a tuple: its probability, and the part of that in which no
/// member is from a cluster.
type OutlierProbabilities = BTreeMap<usize, (f64, f64)>;

pub(super) struct Planner<'a> {
    pub sample: &'a Sample<'a>,
    pub tuples: Tuples,
    /// The distribution of the number of members that are from `sample`, not from point masses.
    pub orders: &'a [(usize, f64)],
    pub kernel: &'a Kernel,
}

impl Planner<'_> {
    pub fn find_best_plan(&self) -> Option<Plan> {
        let (sample, full) = (self.sample, Resolution::from_kernel(self.kernel));
        let width = (32.0 * full.step)
            .min((sample.high - sample.low) / 64.0)
            .max(1e-3 * full.step);
        let cells = Cells::new(sample, 0f64.clamp(sample.low, sample.high), width);
        let mut best = self.build_plan(full, &cells, &[]);
        self.search_clusters(full, &cells, &mut best);
        if let Some(step) = sample.find_lattice_step().filter(|&step| step > full.step) {
            self.search_clusters(
                Resolution {
                    step,
                    eighth_moment: 0.0,
                    is_exact: true,
                },
                &cells,
                &mut best,
            );
        }
        if let Some(coarse) = self.find_coarse_resolution(full, &best) {
            self.search_clusters(coarse, &cells, &mut best);
        }
        best
    }

    /// The resolution that the smoothness of the sums allows, if finding it costs less than `best`.
    fn find_coarse_resolution(&self, full: Resolution, best: &Option<Plan>) -> Option<Resolution> {
        // Point masses keep the characteristic function from decaying.
        let has_no_atoms = matches!(self.orders, [(m, _)] if *m == self.tuples.m);
        // A kernel with corners needs its highest frequencies only if the sums are not smooth.
        let factors: &[f64] = if self.kernel.is_gaussian() {
            &[1.0]
        } else {
            &[64.0, 8.0, 1.0]
        };
        for &factor in factors.iter().filter(|_| has_no_atoms) {
            let step = (full.step * factor).min(full.step.max(self.kernel.get_min_scale() / 40.0));
            let start = Resolution { step, ..full };
            let cell_count = start.count_probe_cells(self.sample, self.tuples);
            if is_sufficient(best, 4.0 * CELL_NANOS * cell_count) || cell_count > MAX_LATTICE_CELLS
            {
                break;
            }
            let coarse = start.coarsen(self.sample, self.tuples, self.kernel);
            if step == full.step || coarse.step > 2.0 * step {
                return Some(coarse);
            }
        }
        None
    }

    /// Tries one cluster of all the data, and then clusters of increasing width.
    fn search_clusters(&self, resolution: Resolution, grid: &Cells, best: &mut Option<Plan>) {
        let try_ranges = |ranges: &[Range<usize>], best: &mut Option<Plan>| {
            if let Some(plan) = self.build_plan(resolution, grid, ranges)
                && best
                    .as_ref()
                    .is_none_or(|best| (plan.error, plan.nanos) < (best.error, best.nanos))
            {
                *best = Some(plan);
            }
        };
        try_ranges(std::slice::from_ref(&(0..grid.cells.len())), best);
        let mut steps = 256.0;
        while steps <= MAX_LATTICE_CELLS
            && steps * resolution.step < self.sample.high - self.sample.low
            && !is_sufficient(best, 2e5 + 2.0 * steps * CELL_NANOS)
        {
            parallel::checkpoint(None);
            try_ranges(
                &find_dense_ranges(
                    &grid.cells,
                    steps * resolution.step / grid.width,
                    self.sample.n,
                ),
                best,
            );
            steps *= 2.0;
        }
    }

    /// The plan whose clusters are these ranges of cells, if it is within the limits.
    fn build_plan(
        &self,
        resolution: Resolution,
        grid: &Cells,
        ranges: &[Range<usize>],
    ) -> Option<Plan> {
        let population_size = (!self.tuples.replace).then_some(self.sample.n);
        let build_cluster =
            |range: &Range<usize>| Cluster::new(grid, &grid.cells[range.clone()], population_size);
        let clusters: Vec<Cluster> = ranges.iter().map(build_cluster).collect();
        let outliers = self.describe_outliers(grid, ranges, &clusters);
        let (probabilities, orders) =
            self.count_outlier_members(outliers.fraction, !clusters.is_empty());
        let mut plan = Plan {
            resolution,
            clusters,
            outlier_groups: Vec::new(),
            size: 0,
            error: 0.0,
            nanos: 0.0,
        };
        let lattice_count = self.plan_lattices(&mut plan, &orders)?;
        self.plan_outliers(
            &mut plan,
            &outliers,
            probabilities,
            lattice_count / orders.len().max(1),
        );
        (plan.nanos <= MAX_SUM_NANOS).then_some(plan)
    }

    fn describe_outliers(
        &self,
        grid: &Cells,
        ranges: &[Range<usize>],
        clusters: &[Cluster],
    ) -> Outliers {
        let outside = grid
            .cells
            .iter()
            .enumerate()
            .filter(|(index, _)| !ranges.iter().any(|range| range.contains(index)));
        let (cell_count, fraction) = outside.fold((0.0, 0.0), |sums, (_, cell)| {
            (sums.0 + 1.0, sums.1 + cell.moments[0])
        });
        let values = self.sample.values();
        let distinct_count = match self.sample.is_table() {
            true => values
                .iter()
                .filter(|&&x| !clusters.iter().any(|cluster| cluster.contains(x)))
                .count() as f64,
            false => (fraction * values.len() as f64).max(cell_count),
        };
        Outliers {
            fraction,
            count: (fraction * self.sample.n).round().max(cell_count),
            distinct_count,
        }
    }

    /// Also returns the positive numbers of members that can be from clusters.
    fn count_outlier_members(
        &self,
        fraction: f64,
        has_clusters: bool,
    ) -> (OutlierProbabilities, BTreeSet<usize>) {
        let (mut probabilities, mut orders) = (OutlierProbabilities::new(), BTreeSet::new());
        let [outlying, clustered] = [fraction, f64::from(has_clusters) * (1.0 - fraction)]
            .map(|part| part * self.sample.total_weight);
        for &(order, weight) in self.orders {
            for (k, probability) in self
                .tuples
                .with_size(order)
                .count_members(outlying, clustered)
                .list_support(NEGLIGIBLE_MASS / weight)
            {
                let entry = probabilities.entry(k).or_default();
                entry.0 += weight * probability;
                entry.1 += f64::from(k == order) * weight * probability;
                orders.extend((k < order).then_some(order - k));
            }
        }
        (probabilities, orders)
    }

    /// Sets the period and adds the cost of the FFTs. Returns the number of lattices.
    fn plan_lattices(&self, plan: &mut Plan, orders: &BTreeSet<usize>) -> Option<usize> {
        let (mut count, mut span, mut refinement) = (0, 0f64, 1);
        for &order in orders {
            parallel::checkpoint(None);
            for (composition, _) in list_compositions(
                &plan.clusters,
                self.tuples.with_size(order),
                NEGLIGIBLE_MASS,
            )? {
                let parts = plan.clusters.iter().zip(composition);
                span = span.max(
                    parts
                        .clone()
                        .flat_map(|(cluster, j)| cluster.bound_deviations(j))
                        .sum(),
                );
                refinement = parts
                    .map(|(cluster, j)| {
                        compute_refinement(
                            cluster.population_size,
                            j,
                            plan.resolution.eighth_moment,
                        )
                    })
                    .fold(refinement, usize::max);
                count += 1;
                if count > MAX_LATTICE_COUNT {
                    return None;
                }
            }
        }
        if count == 0 {
            return Some(0);
        }
        let steps = (span + 2.0 * self.kernel.get_support_radius()) / plan.resolution.step
            + (2 * PADDING + 8) as f64;
        if steps * refinement as f64 > MAX_LATTICE_CELLS || steps * count as f64 > MAX_LATTICE_NODES
        {
            return None;
        }
        plan.size = fft::choose_fft_size(steps as usize);
        plan.nanos += plan.size as f64
            * (CELL_NANOS * (refinement * plan.clusters.len()) as f64 + NODE_NANOS * count as f64);
        Some(count)
    }

    /// Chooses between enumeration and sampling for each number of outliers.
    fn plan_outliers(
        &self,
        plan: &mut Plan,
        outliers: &Outliers,
        probabilities: OutlierProbabilities,
        lattices_per_order: usize,
    ) {
        let tolerance = self.kernel.get_error_tolerance();
        // Sums of outliers alone are smoothed only by the kernel, which is narrower than a lattice.
        let sharpness = plan.clusters.first().map_or(1e3, |cluster| {
            (cluster.get_width() / self.kernel.get_min_scale())
                .sqrt()
                .max(1.0)
        });
        for (member_count, (probability, unclustered)) in probabilities {
            let (max_count, nanos) = match unclustered < probability && member_count > 0 {
                true => (MAX_SHIFT_COUNT, SHIFT_NANOS * lattices_per_order as f64),
                false => (MAX_SUM_COUNT, SUM_NANOS),
            };
            let noise = 3.0 * (probability + unclustered * sharpness);
            let required = (noise / (0.2 * tolerance))
                .powi(2)
                .ceil()
                .clamp(1.0, max_count);
            let count = enumeration::bound_sum_count(
                outliers.distinct_count,
                outliers.count,
                self.tuples.with_size(member_count),
            );
            let sampled_count = (count > required + 0.5).then_some(required as usize);
            plan.error += sampled_count.map_or(0.0, |_| noise / required.sqrt());
            plan.nanos += count.min(required) * nanos;
            plan.outlier_groups.push(OutlierGroup {
                member_count,
                sampled_count,
            });
        }
        plan.error *= f64::from(plan.error > tolerance);
    }
}
