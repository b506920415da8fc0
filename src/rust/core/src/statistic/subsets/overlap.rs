//! Sums over pairs of tuples, by the observations that they share.

use std::f64::consts::PI;

use super::Design;
use crate::limits::MAX_OVERLAP_VISITS;
use crate::numerics::Point;
use crate::numerics::count_distribution::ln_choose;
use crate::numerics::float_index_map::FloatIndexMap;
use crate::statistic::spectrum::Periodogram;
use crate::{Error, Result};

/// The members of each tuple, and the tuples of each member.
pub(super) struct IncidenceIndex {
    m: usize,
    observation_count: f64,
    by_tuple: Vec<u32>,
    by_member: Vec<u32>,
    /// Where each member's tuples start in `by_member`.
    starts: Vec<usize>,
    /// If members are distinct values: for each, the sum of its observations' squared fractions of it.
    factors: Option<Vec<f64>>,
}

impl IncidenceIndex {
    pub fn new(design: &Design) -> Self {
        let (m, table) = (design.tuples.m, &design.population.table);
        let mut by_tuple =
            design.map_blocks(|members| members.iter().map(|&member| member as u32).collect());
        let factors: Option<Vec<f64>> = design.is_by_value().then(|| {
            table
                .rows()
                .map(|row| row.squared_weight / row.weight / row.weight)
                .collect()
        });
        let mut member_count = factors.as_ref().map_or(table.n as usize, Vec::len);
        if member_count > by_tuple.len() && factors.is_none() {
            // Most observations are in no tuple, so only the others are numbered.
            let mut indices = FloatIndexMap::default();
            by_tuple
                .iter_mut()
                .for_each(|member| *member = indices.get_or_insert(f64::from(*member)) as u32);
            member_count = indices.keys().len();
        }
        // A counting sort.
        let mut starts = vec![0; member_count + 2];
        by_tuple
            .iter()
            .for_each(|&member| starts[member as usize + 2] += 1);
        (1..starts.len()).for_each(|j| starts[j] += starts[j - 1]);
        let mut by_member = vec![0; by_tuple.len()];
        for (tuple, members) in (0..).zip(by_tuple.chunks(m)) {
            for &member in members {
                let next = &mut starts[member as usize + 1];
                by_member[*next] = tuple;
                *next += 1;
            }
        }
        starts.pop();
        Self {
            m,
            observation_count: table.n,
            by_tuple,
            by_member,
            starts,
            factors,
        }
    }

    pub fn get_members(&self, tuple: usize) -> &[u32] {
        &self.by_tuple[tuple * self.m..][..self.m]
    }

    /// The sum of the squared influences of a member's observations, over its own squared influence.
    pub fn get_factor(&self, member: usize) -> f64 {
        self.factors.as_ref().map_or(1.0, |factors| factors[member])
    }

    fn get_tuples(&self, member: usize) -> &[u32] {
        &self.by_member[self.starts[member]..self.starts[member + 1]]
    }

    /// For each member, the sum of `f` over its tuples.
    pub fn sum_by_member(&self, f: impl Fn(usize) -> f64) -> Vec<f64> {
        let sum = |member| {
            self.get_tuples(member)
                .iter()
                .map(|&tuple| f(tuple as usize))
                .fold(0.0, f64::algebraic_add)
        };
        (0..self.starts.len() - 1).map(sum).collect()
    }

    fn estimate_member_nanos(&self, size: usize) -> f64 {
        let tuple_count = self.by_tuple.len() as f64 / (self.starts.len() - 1) as f64;
        (tuple_count * tuple_count).min(2.0 * size as f64) * 2.0 + 3.0 * tuple_count
    }

    /// The sum over observations, and over pairs of their tuples, of the product of the two centred
    /// transforms. A tuple is paired with itself only if members are distinct values. `points` has
    /// each tuple's position and weight.
    pub fn sum_shared_covariance(&self, points: &[Point], size: usize) -> Vec<f64> {
        let products = Periodogram::sum(
            size,
            self.starts.len() - 1,
            self.estimate_member_nanos(size),
            |member, sums| {
                let points = gather_points(points, self.get_tuples(member));
                match &self.factors {
                    Some(factors) => sums.add(factors[member], points),
                    None => sums.add_distinct_pairs(1.0, &points),
                }
            },
        );
        let (totals, excluded) = (
            self.sum_by_member(|tuple| points[tuple].1),
            f64::from(self.factors.is_none()),
        );
        let weigh_partners = |(tuple, &(position, weight)): (usize, &Point)| {
            let partners = self.get_members(tuple).iter().map(|&member| {
                self.get_factor(member as usize) * totals[member as usize] - excluded * weight
            });
            (position, weight * partners.sum::<f64>())
        };
        let partners = Periodogram::transform(size, points.iter().enumerate().map(weigh_partners));
        let mean = Periodogram::transform(size, points.iter().copied());
        let center = |k: usize| {
            products[k] - 2.0 * (partners[k] * mean[k].conj()).re
                + partners[0].re * mean[k].norm_sqr()
        };
        (0..products.len()).map(center).collect()
    }

    /// The mean of cos(t (g - g')) over pairs of tuples with no observation in common, by
    /// inclusion and exclusion of the parts that pairs share.
    pub fn compute_disjoint_power(&self, points: &[Point], size: usize) -> Result<Vec<f64>> {
        let (m, count) = (self.m as f64, points.len() as f64);
        let visits = |shared: usize| {
            let ln_parts = ln_choose(m, shared as f64);
            let others =
                count * (ln_parts - ln_choose(self.observation_count, shared as f64)).exp();
            count * ln_parts.exp() * others.min(1.0)
        };
        let work: f64 = (1..=self.m).map(visits).sum();
        if work.is_nan() || work > MAX_OVERLAP_VISITS {
            return Err(Error::Limit(
                "`method = \"ucv\"` has too many overlapping subsets here. Lower `subsets`, or use \"plugin\".".into(),
            ));
        }
        let observations = self.starts.len() - 1;
        let nanos = self.estimate_member_nanos(size) + 100.0 * work / observations as f64;
        let sums = Periodogram::sum(size, observations + 1, nanos, |j, sums| {
            match j.checked_sub(1) {
                None => sums.add_distinct_pairs(1.0, points),
                Some(j) => {
                    self.add_overlapping_pairs(points, self.get_tuples(j), j as u32, -1.0, sums)
                }
            }
        });
        // Linear binning damps each of a pair's two transforms by sinc^2.
        let damping = |k: usize| {
            let angle = (PI * k as f64 / size as f64).max(1e-300);
            (angle.sin() / angle).powi(4)
        };
        Ok(sums
            .iter()
            .enumerate()
            .map(|(k, sum)| sum / sums[0] / damping(k))
            .collect())
    }

    /// Adds the pairs among `tuples`, which share a part whose last observation is `last`, and then
    /// the pairs that share each longer part.
    fn add_overlapping_pairs(
        &self,
        points: &[Point],
        tuples: &[u32],
        last: u32,
        sign: f64,
        sums: &mut Periodogram,
    ) {
        sums.add_distinct_pairs(sign, &gather_points(points, tuples));
        let later = |&tuple: &u32| {
            self.get_members(tuple as usize)
                .iter()
                .filter(move |&&j| j > last)
                .map(move |&j| (j, tuple))
        };
        let mut longer: Vec<(u32, u32)> = tuples.iter().flat_map(later).collect();
        longer.sort_unstable();
        for group in longer
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|group| group.len() > 1)
        {
            let tuples: Vec<u32> = group.iter().map(|&(_, tuple)| tuple).collect();
            self.add_overlapping_pairs(points, &tuples, group[0].0, -sign, sums);
        }
    }
}

fn gather_points(points: &[Point], tuples: &[u32]) -> Vec<Point> {
    tuples.iter().map(|&tuple| points[tuple as usize]).collect()
}
