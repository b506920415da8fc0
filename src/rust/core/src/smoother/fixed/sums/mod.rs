//! The kernel estimate of sums. One FFT gives it from their characteristic function ([`lattice`]).
//! If the data span too many bandwidths for that, a [`plan`] divides them into clusters and
//! outliers. The members of a tuple that are outliers or point masses then shift a lattice of the
//! members from clusters.

mod band_limit;
mod convolution;
mod jackknife;
mod lattice;
mod plan;
mod tilting;

pub(super) use convolution::convolve_sums;
pub(super) use tilting::TiltedSums;

use std::collections::BTreeMap;

use super::Smoothed;
use crate::data::{Row, Sample};
use crate::density::{Nodes, Term};
use crate::kernel::Kernel;
use crate::limits::MAX_SUM_ERROR;
use crate::numerics::Point;
use crate::statistic::Tuples;
use crate::statistic::sums::cluster::list_compositions;
use crate::statistic::sums::{NEGLIGIBLE_MASS, enumeration};
use crate::{Error, Result};
use plan::{Plan, Planner};

/// The smoothed sums of members of `sample` and `atoms`, except those that have only `atoms`.
pub(super) fn smooth_sums(
    sample: &Sample,
    atoms: &[Row],
    tuples: Tuples,
    kernel: &Kernel,
) -> Result<Smoothed> {
    let member_count = tuples.count_members(
        sample.total_weight,
        atoms.iter().map(|row| row.weight).sum(),
    );
    let mass = member_count.compute_tails(1).1;
    let support = member_count
        .list_support(NEGLIGIBLE_MASS * mass)
        .into_iter();
    let orders: Vec<(usize, f64)> = support
        .filter(|order| order.0 > 0)
        .map(|(order, probability)| (order, probability / mass))
        .collect();
    let planner = Planner {
        sample,
        tuples,
        orders: &orders,
        kernel,
    };
    let Some(plan) = planner
        .find_best_plan()
        .filter(|plan| plan.error <= MAX_SUM_ERROR)
    else {
        return Err(Error::Limit(
            "The sums of `x` spread over too many bandwidths to compute to 0.1%: `x` has many outliers, \
             or `bw` is too small. Use a larger `bw` or a smaller `m`.".into(),
        ));
    };
    let mut terms = planner.build_terms(&plan, atoms)?;
    terms.retain(|term| !term.shifts.values.is_empty());
    let factor = mass / terms.iter().map(Term::get_mass).sum::<f64>();
    terms
        .iter_mut()
        .for_each(|term| term.shifts.scale_weights(factor));
    Ok(Smoothed {
        terms,
        error: plan.error,
    })
}

/// Weighted sums, by the number of members that they have or that they lack.
type SumsByOrder = BTreeMap<usize, Vec<Point>>;

impl Planner<'_> {
    fn build_terms(&self, plan: &Plan, atoms: &[Row]) -> Result<Vec<Term<'static>>> {
        let (clusters, outliers) = plan.partition_sample(self.sample);
        let outlier_sums = self.list_outlier_sums(plan, outliers.as_ref())?;
        let outlier_weight = outliers.map_or(0.0, |outliers| outliers.total_weight);
        let cluster_weight = clusters.iter().map(|cluster| cluster.total_weight).sum();
        let (mut terms, mut shifts_by_order) = (Vec::new(), SumsByOrder::new());
        for &(order, weight) in self.orders {
            let negligible = NEGLIGIBLE_MASS / weight;
            let atom_sums = enumeration::list_sums(
                atoms,
                self.tuples.with_size(self.tuples.m - order),
                negligible,
            )?;
            let outlier_count = self
                .tuples
                .with_size(order)
                .count_members(outlier_weight, cluster_weight);
            for (k, probability) in outlier_count.list_support(negligible) {
                let Some(sums) = outlier_sums.get(&k) else {
                    continue;
                };
                if k < order {
                    shifts_by_order
                        .entry(order - k)
                        .or_default()
                        .extend(enumeration::add_pairs(
                            &atom_sums,
                            sums,
                            weight * probability,
                        ));
                } else {
                    let term = Term::from_sample(
                        &Sample::from_points(sums.iter().copied()),
                        self.kernel,
                        1.0,
                    );
                    terms.push(shift_term(term, &atom_sums, weight * probability));
                }
            }
        }
        terms.extend(self.build_cluster_terms(
            plan,
            &Vec::from_iter(clusters.iter().map(AsRef::as_ref)),
            &shifts_by_order,
        ));
        Ok(terms)
    }

    fn list_outlier_sums(&self, plan: &Plan, outliers: Option<&Sample>) -> Result<SumsByOrder> {
        let mut all_sums = SumsByOrder::from([(0, vec![(0.0, 1.0)])]);
        let Some(outliers) = outliers else {
            return Ok(all_sums);
        };
        let rows: Vec<Row> = outliers.rows().collect();
        for group in plan
            .outlier_groups
            .iter()
            .filter(|group| self.tuples.replace || group.member_count as f64 <= outliers.n)
        {
            let tuples = self.tuples.with_size(group.member_count);
            let sums = match group.sampled_count {
                Some(count) => enumeration::draw_sums(outliers, tuples, count),
                None => enumeration::list_sums(&rows, tuples, 1e-20)?,
            };
            all_sums.insert(group.member_count, sums);
        }
        Ok(all_sums)
    }

    /// A term for each way to draw the remaining members from the clusters.
    fn build_cluster_terms(
        &self,
        plan: &Plan,
        clusters: &[&Sample],
        shifts_by_order: &SumsByOrder,
    ) -> Vec<Term<'static>> {
        let (mut compositions, mut all_shifts) = (Vec::new(), Vec::new());
        for (&order, shifts) in shifts_by_order {
            let negligible = NEGLIGIBLE_MASS / shifts.iter().map(|shift| shift.1).sum::<f64>();
            for (composition, probability) in
                list_compositions(&plan.clusters, self.tuples.with_size(order), negligible)
                    .into_iter()
                    .flatten()
            {
                compositions.push(composition);
                all_shifts.push((shifts, probability));
            }
        }
        let terms = lattice::build_lattices(plan, clusters, &compositions, self.kernel).into_iter();
        terms
            .zip(all_shifts)
            .map(|(term, (shifts, probability))| shift_term(term, shifts, probability))
            .collect()
    }
}

/// Convolves a term that has a single shift with `shifts`, whose weights are scaled by `factor`.
fn shift_term(term: Term<'static>, shifts: &[Point], factor: f64) -> Term<'static> {
    let moved = enumeration::add_pairs(shifts, &[(term.shifts.values[0], 1.0)], factor).collect();
    Term {
        shifts: Nodes::from_iter(enumeration::merge_ties(moved)),
        ..term
    }
}
