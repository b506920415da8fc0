//! Sums of a few values, enumerated with their probabilities. Ties cost nothing extra.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::data::is_nearly_equal;
use crate::data::{Population, Row, Sample};
use crate::limits::MAX_SUM_COUNT;
use crate::numerics::count_distribution::ln_choose;
use crate::numerics::sort::sort_by_value;
use crate::numerics::{Point, parallel};
use crate::statistic::Tuples;
use crate::{Error, Result};

/// An upper bound on the number of sums that [`collect_sums`] visits.
pub fn count_sums(sample: &Sample, tuples: Tuples) -> f64 {
    bound_sum_count(sample.values().len() as f64, sample.n, tuples)
}

/// The same for `n` observations that have `distinct` values.
pub fn bound_sum_count(distinct: f64, n: f64, tuples: Tuples) -> f64 {
    let m = tuples.m as f64;
    let multisets = |m: f64| ln_choose(distinct + m - 1.0, m);
    let ln_count = if m == 0.0 {
        0.0
    } else if tuples.replace {
        multisets(m)
    } else {
        multisets(m.min(n - m)).min(ln_choose(n, m))
    };
    ln_count.exp()
}

pub fn collect_sums(sample: &Sample, tuples: Tuples) -> Result<Sample<'static>> {
    Ok(Sample::from_points(list_sums(
        &Vec::from_iter(sample.rows()),
        tuples,
        1e-20,
    )?))
}

/// Every sum whose probability is above `negligible`, unsorted.
pub fn list_sums(rows: &[Row], tuples: Tuples, negligible: f64) -> Result<Vec<Point>> {
    let mass = |rows: &[Row]| rows.iter().map(|row| row.weight).sum::<f64>();
    match (rows, tuples.m) {
        (_, 0) => return Ok(vec![(0.0, 1.0)]),
        ([row], m) => return Ok(vec![(m as f64 * row.value, 1.0)]),
        (_, 1) => {
            let total = mass(rows);
            return Ok(rows
                .iter()
                .map(|row| (row.value, row.weight / total))
                .collect());
        }
        _ => parallel::checkpoint(None),
    }
    let (left, right) = rows.split_at(rows.len() / 2);
    let mut all = Vec::new();
    for (k, probability) in tuples
        .count_members(mass(left), mass(right))
        .list_support(negligible)
    {
        let left = list_sums(left, tuples.with_size(k), negligible / probability)?;
        let right = list_sums(
            right,
            tuples.with_size(tuples.m - k),
            negligible / probability,
        )?;
        if (all.len() + left.len() * right.len()) as f64 > 2.0 * MAX_SUM_COUNT {
            return Err(Error::Limit("The point masses have too many sums. Name fewer in `atoms`, or use `atoms = FALSE`.".into()));
        }
        all.extend(add_pairs(&left, &right, probability));
    }
    Ok(all)
}

/// The sums of one point from each list, with their probabilities times `factor`.
pub fn add_pairs<'a>(
    left: &'a [Point],
    right: &'a [Point],
    factor: f64,
) -> impl Iterator<Item = Point> + 'a {
    left.iter()
        .flat_map(move |a| right.iter().map(move |b| (a.0 + b.0, factor * a.1 * b.1)))
}

/// `count` random sums. The seed is fixed, so a fit is still a function of its data.
pub fn draw_sums(sample: &Sample, tuples: Tuples, count: usize) -> Vec<Point> {
    let population = Population::new(sample, tuples.replace);
    let pieces = parallel::map_pieces(count, 4096, 10.0 * tuples.m as f64, |range| {
        let (mut rng, mut ranks) = (
            Xoshiro256PlusPlus::seed_from_u64(range.start as u64),
            Vec::new(),
        );
        let sum = |_| {
            ranks.clear();
            population.draw_ranks(tuples.m, &mut rng, &mut ranks);
            (
                ranks.iter().map(|&rank| population.get_value(rank)).sum(),
                1.0 / count as f64,
            )
        };
        range.map(sum).collect::<Vec<Point>>()
    });
    pieces.concat()
}

/// Sorts the points, and merges those that differ only by rounding error.
pub fn merge_ties(mut points: Vec<Point>) -> Vec<Point> {
    sort_by_value(&mut points, |point| point.0);
    points.dedup_by(|next, kept| {
        let same = is_nearly_equal(next.0, kept.0);
        kept.1 += if same { next.1 } else { 0.0 };
        same
    });
    points
}
