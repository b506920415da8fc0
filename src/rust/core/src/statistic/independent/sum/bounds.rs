//! Intervals that hold a sum, with certainty or up to a given probability.

use crate::density::{Bounds, Side};
use crate::numerics::Point;
use crate::statistic::independent::Count;

/// The mass and the range of a measure, with the mean and an upper bound on the standard deviation
/// of its normalised form.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub mass: f64,
    pub mean: f64,
    pub sd: f64,
    pub range: Bounds,
}

impl Profile {
    /// `points` lists values in `range` with their masses.
    pub fn new(points: impl Iterator<Item = Point> + Clone, range: Bounds) -> Self {
        let add = |sums: Point, (value, mass): Point| (sums.0 + mass, sums.1 + mass * value);
        let (mass, moment) = points.clone().fold((0.0, 0.0), add);
        if mass <= 0.0 {
            return Self {
                mass: 0.0,
                mean: 0.0,
                sd: 0.0,
                range: Bounds::EMPTY,
            };
        }
        let (mean, unit) = (
            range.clamp(moment / mass),
            (range.high - range.low).max(f64::MIN_POSITIVE),
        );
        let squares: f64 = points
            .map(|(value, mass)| mass * ((value - mean) / unit).powi(2))
            .sum();
        Self {
            mass,
            mean,
            sd: unit * (squares / mass).sqrt(),
            range,
        }
    }

    /// `points` are sorted.
    pub fn from_points(points: &[Point]) -> Self {
        let [low, high] =
            [points.first(), points.last()].map(|end| end.map_or(0.0, |point| point.0));
        Self::new(points.iter().copied(), Bounds { low, high })
    }

    pub fn merge(self, other: Self) -> Self {
        let split =
            |part: Self| [-part.sd, part.sd].map(|offset| (part.mean + offset, 0.5 * part.mass));
        Self::new(
            [self, other].into_iter().flat_map(split),
            self.range.unite(other.range),
        )
    }

    /// Bennett's two-point bound on the logarithm of the integral of exp(`slope` x).
    fn bound_log_mgf(&self, slope: f64) -> f64 {
        if self.mass == 0.0 {
            return f64::NEG_INFINITY;
        }
        let far = if slope > 0.0 {
            self.range.high
        } else {
            self.range.low
        } - self.mean;
        let ratio = (self.sd / far).powi(2);
        let centred = if ratio.is_finite() {
            (((-slope * far * ratio).exp_m1() + ratio * (slope * far).exp_m1()) / (1.0 + ratio))
                .ln_1p()
        } else {
            0.0
        };
        self.mass.min(1.0).ln() + slope * self.mean + centred
    }
}

/// The range of a sum of at least `min_count` values in `range`.
pub fn compute_sum_range(range: Bounds, count: Count, min_count: usize) -> Bounds {
    let [low, high] = Side::BOTH.map(|side| match range.get_end(side) {
        end if side.sign() * end > 0.0 => {
            end * count
                .get_maximum()
                .map_or(f64::INFINITY, |size| size as f64)
        }
        end if end.is_finite() => end * count.get_minimum().max(min_count) as f64,
        _ => 0.0,
    });
    Bounds { low, high }
}

/// An interval beyond each end of which the sum of all `terms` has at most `mass`, by Chernoff's
/// bound. It may be empty.
pub fn bound_sum(terms: &[(Profile, Count)], mass: f64) -> Bounds {
    let ranges = || {
        terms
            .iter()
            .filter(|term| term.0.mass > 0.0)
            .map(|term| term.0.range)
    };
    let magnitude = ranges()
        .map(|range| range.high.max(-range.low))
        .fold(0.0, f64::max);
    if magnitude == 0.0 {
        return Bounds {
            low: 0.0,
            high: 0.0,
        };
    }
    let [low, high] = Side::BOTH.map(|side| {
        let compute_bound = |log_slope: f64| {
            let slope = log_slope.exp() / magnitude;
            let cumulant = |(profile, count): &(Profile, Count)| {
                let log_mgf = profile.bound_log_mgf(side.sign() * slope);
                count.evaluate_log_pgf(log_mgf.exp(), -log_mgf.exp_m1())
            };
            (terms.iter().map(cumulant).sum::<f64>() - mass.ln()) / slope
        };
        let certain = |(profile, count): &(Profile, Count)| {
            compute_sum_range(profile.range, *count, 0).get_end(side)
        };
        let limit = side.sign() * terms.iter().map(certain).sum::<f64>();
        side.sign() * minimize_bound(compute_bound).min(limit)
    });
    Bounds { low, high }
}

/// Golden-section search over the logarithm of the slope. `bound` is infinite for large slopes if
/// the generating function diverges, so ties move the bracket downwards.
fn minimize_bound(bound: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (-28.0, 6.0);
    let mut best = (-7.0, bound(-7.0));
    for _ in 0..14 {
        let x = low + high - best.0;
        let trial = (x, bound(x));
        let (left, right) = if x < best.0 {
            (trial, best)
        } else {
            (best, trial)
        };
        if right.1 < left.1 {
            (low, best) = (left.0, right);
        } else {
            (high, best) = (right.0, left);
        }
        if high - low < 0.1 {
            break;
        }
    }
    best.1
}
