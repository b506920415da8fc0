//! The median of a fixed number of independent draws.
//!
//! For 2k draws it is (A + B) / 2, where A and B are the two middle values. On a < b their joint
//! distribution is C(2k, k) d(F(a)^k) d(-S(b)^k), and the rest of it lies on ties at point masses.

use super::order::{Distortion, complete_mass, compute_order_statistic, evaluate_tails};
use crate::density::{Density, ParetoTail, PiecewiseDensity, Side};
use crate::numerics::count_distribution::ln_choose;
use crate::numerics::{Point, parallel};

/// The most point masses whose pairs are enumerated, without and with a continuous part.
const MAX_ATOM_COUNTS: [usize; 2] = [2000, 32];
const LOG_NEGLIGIBLE_MASS: f64 = -32.0;

/// False if `size` is even and `source` has too many point masses.
pub fn can_compute_median(source: &Density, size: usize) -> bool {
    let max_atom_count = MAX_ATOM_COUNTS[usize::from(source.continuous.is_some())];
    size % 2 == 1 || source.atoms.points().count() <= max_atom_count
}

pub fn compute_median(source: &Density, size: usize) -> Density<'static> {
    if size % 2 == 1 {
        return compute_order_statistic(source, size / 2 + 1, size);
    }
    let pair = MiddlePair::new(source, size);
    let continuous = source
        .get_piecewise()
        .and_then(|part| pair.build_continuous(&part));
    complete_mass(pair.list_atoms(), continuous)
}

/// One middle value. The joint density or mass of a pair is C(2k, k) times, for each of the two,
/// `rate` exp(`log_outer_mass`).
#[derive(Clone, Copy)]
struct Member {
    value: f64,
    rate: f64,
    /// The log probability that k draws are at `value` or further out.
    log_outer_mass: f64,
}

struct MiddlePair<'a> {
    source: &'a Density<'a>,
    lower_rank: Distortion,
    half_size: f64,
    log_binomial: f64,
    /// Each point mass as A and as B.
    atoms: Vec<[Member; 2]>,
}

impl<'a> MiddlePair<'a> {
    fn new(source: &'a Density, size: usize) -> Self {
        let half_size = (size / 2) as f64;
        let describe_atom = |(value, mass): Point| {
            let [lower, upper] = evaluate_tails(source, value);
            [lower, upper + mass].map(|outer_mass| Member {
                value,
                rate: -(half_size * (-(mass / outer_mass).min(1.0)).ln_1p()).exp_m1(),
                log_outer_mass: half_size * outer_mass.ln(),
            })
        };
        Self {
            source,
            lower_rank: Distortion::Rank {
                rank: size / 2,
                size,
            },
            half_size,
            log_binomial: ln_choose(size as f64, half_size),
            atoms: source.atoms.points().map(describe_atom).collect(),
        }
    }

    fn describe_value(&self, part: &PiecewiseDensity, value: f64, side: Side) -> Member {
        let outer_mass =
            part.evaluate_tail(value, side) + self.source.atoms.compute_tail(value, side);
        Member {
            value,
            rate: self.half_size * part.evaluate_pdf(value) / outer_mass.max(f64::MIN_POSITIVE),
            log_outer_mass: self.half_size * outer_mass.ln(),
        }
    }

    fn evaluate_joint(&self, a: Member, b: Member) -> f64 {
        a.rate * (self.log_binomial + a.log_outer_mass + b.log_outer_mass).exp() * b.rate
    }

    fn list_atoms(&self) -> Vec<Point> {
        let mut atoms = self.lower_rank.map_atoms(self.source);
        for (index, &[a, _]) in self.atoms.iter().enumerate() {
            // A tie is the event that A is at the point mass, less the event that B is also above it.
            let above = Member {
                rate: 1.0,
                log_outer_mass: self.half_size * evaluate_tails(self.source, a.value)[1].ln(),
                ..a
            };
            atoms[index].1 = (atoms[index].1 - self.evaluate_joint(a, above)).max(0.0);
            let pair =
                |&[_, b]: &[Member; 2]| (a.value.midpoint(b.value), self.evaluate_joint(a, b));
            atoms.extend(self.atoms[index + 1..].iter().map(pair));
        }
        atoms
    }

    fn evaluate_pdf(&self, part: &PiecewiseDensity, knots: &[f64], t: f64) -> f64 {
        let describe_pair = |distance: f64| {
            Side::BOTH.map(|side| self.describe_value(part, t + side.sign() * distance, side))
        };
        let compute_log_mass = |distance| {
            let [a, b] = describe_pair(distance);
            a.log_outer_mass + b.log_outer_mass
        };
        let mut distances: Vec<f64> = knots.iter().map(|knot| (knot - t).abs()).collect();
        distances.push(0.0);
        distances.sort_by(f64::total_cmp);
        let cutoff = compute_log_mass(0.0) + LOG_NEGLIGIBLE_MASS;
        distances.truncate(1 + distances.partition_point(|&d| compute_log_mass(d) > cutoff));
        // The factor `unit` keeps a product of two densities from overflowing.
        let unit = distances[distances.len() - 1].max(f64::MIN_POSITIVE);
        let integrand = |points: &[f64], values: &mut [f64]| {
            for (value, &distance) in values.iter_mut().zip(points) {
                let [mut a, b] = describe_pair(distance);
                a.rate *= unit;
                *value = self.evaluate_joint(a, b);
            }
        };
        let integral = PiecewiseDensity::from_function(&distances, integrand, [None; 2], 1e-4);
        let pair_with_atom = |&[a, b]: &[Member; 2]| {
            let other = t + (t - a.value);
            match a.value < t {
                true => self.evaluate_joint(a, self.describe_value(part, other, Side::Upper)),
                false => self.evaluate_joint(self.describe_value(part, other, Side::Lower), b),
            }
        };
        2.0 * (integral.get_mass() / unit + self.atoms.iter().map(pair_with_atom).sum::<f64>())
    }

    fn build_continuous(&self, part: &PiecewiseDensity) -> Option<PiecewiseDensity> {
        // The median passes the quantile at `level` with a probability of about
        // C(2k, k) (level (1 - level))^k.
        let product = ((LOG_NEGLIGIBLE_MASS - self.log_binomial) / self.half_size).exp();
        let level = 2.0 * product / (1.0 + (1.0 - 4.0 * product).max(0.0).sqrt());
        let ends = Side::BOTH.map(|side| {
            let quantile = self.source.compute_quantiles(&[level], side)[0];
            side.sign() * (side.sign() * quantile).max(side.sign() * part.get_outer_edge(side))
        });
        let support = part.get_support();
        let mut jumps: Vec<f64> = self.atoms.iter().map(|atom| atom[0].value).collect();
        jumps.extend([support.low, support.high].iter().filter(|x| x.is_finite()));
        let levels: Vec<f64> = (1..=16).map(|power| 0.125f64.powi(power)).collect();
        let mut knots = self.lower_rank.list_central_quantiles(self.source);
        for side in Side::BOTH {
            knots.extend(self.source.compute_quantiles(&levels, side));
        }
        knots.extend(&jumps);
        knots.retain(|knot| knot.is_finite());
        let list_midpoints = |&a: &f64| jumps.iter().map(move |&b| a.midpoint(b));
        let mut breakpoints: Vec<f64> = jumps.iter().flat_map(list_midpoints).collect();
        breakpoints.extend(&knots);
        breakpoints.retain(|&x| ends[0] < x && x < ends[1]);
        breakpoints.extend(ends);
        breakpoints.sort_by(f64::total_cmp);
        let tails = Side::BOTH.map(|side| {
            let (tail, end) = (part.get_anchored_tail(side)?, ends[side as usize]);
            let is_in_tail = side.sign() * (end - tail.start) >= 0.0;
            let ParetoTail { scale, shape, .. } =
                is_in_tail.then(|| tail.advance_to(end))?.parameters;
            let scale = scale / self.half_size;
            Some(ParetoTail {
                mass: self.evaluate_pdf(part, &knots, end) * scale,
                scale,
                shape: shape / self.half_size,
            })
        });
        let evaluate = |points: &[f64], densities: &mut [f64]| {
            let evaluate_point = |index: usize| self.evaluate_pdf(part, &knots, points[index]);
            densities.copy_from_slice(&parallel::map_items(points.len(), 3e4, evaluate_point));
        };
        (ends[0] < ends[1])
            .then(|| PiecewiseDensity::from_function(&breakpoints, evaluate, tails, 1e-6))
    }
}
