//! Order statistics of independent draws. If X has the distribution function F, each of them has
//! the distribution function D(F) for a distortion function D.

use super::Count;
use crate::density::piecewise::AnchoredTail;
use crate::density::{
    Density, Function, INTERPOLATION_TOLERANCE, ParetoTail, PiecewiseDensity, Side,
};
use crate::numerics::count_distribution::{CountDistribution, ln_choose};
use crate::numerics::{Point, parallel};

/// The probabilities at or below and above a point, indexed by `Side`. Both are kept, because
/// neither can be recovered from the other when it is small.
pub(super) type Tails = [f64; 2];

/// Where the draws have this total tail probability, D is a power function to that relative error.
const ASYMPTOTIC_TAIL_MASS: f64 = 1e-10;
const MIN_TAIL_MASS: f64 = 1e-300;

pub(super) fn evaluate_tails(source: &Density, x: f64) -> Tails {
    Side::BOTH.map(|side| {
        let continuous = source.continuous.as_deref();
        let mass = continuous.map_or(0.0, |part| part.evaluate(x, Function::Tail(side)));
        (mass + source.atoms.compute_tail(x, side)).min(1.0)
    })
}

/// The distribution of the minimum (`Side::Lower`) or the maximum. No draws at all give zero.
pub fn compute_extreme(source: &Density, side: Side, count: Count) -> Density<'static> {
    Distortion::Extreme(side, count).apply(source, count.evaluate_pmf(0))
}

/// The distribution of the `rank`-th smallest of `size` draws.
pub fn compute_order_statistic(source: &Density, rank: usize, size: usize) -> Density<'static> {
    Distortion::Rank { rank, size }.apply(source, 0.0)
}

/// Rescales an interpolated continuous part to the mass that `atoms` leave, unless that difference
/// is too small to be accurate.
pub(super) fn complete_mass(
    atoms: Vec<Point>,
    continuous: Option<PiecewiseDensity>,
) -> Density<'static> {
    let expected = 1.0 - atoms.iter().map(|atom| atom.1).sum::<f64>();
    let rescale = |part: PiecewiseDensity| match expected > 1e-6 {
        true => part.normalize_mass().scale_mass(expected),
        false => part,
    };
    let continuous = continuous.filter(|part| part.get_mass() > 0.0);
    Density::from_parts(atoms, continuous.map(rescale))
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Distortion {
    Extreme(Side, Count),
    Rank { rank: usize, size: usize },
}

impl Distortion {
    fn apply(self, source: &Density, empty_probability: f64) -> Density<'static> {
        let mut atoms = self.map_atoms(source);
        atoms.push((0.0, empty_probability));
        let continuous = source.get_piecewise();
        complete_mass(
            atoms,
            continuous.map(|part| self.map_continuous(source, &part)),
        )
    }

    fn distort(self, tails: Tails) -> Tails {
        match self {
            Self::Extreme(side, count) => {
                let log_pgf =
                    count.evaluate_log_pgf(tails[1 - side as usize], tails[side as usize]);
                let mut result = [log_pgf.exp(); 2];
                result[side as usize] = -log_pgf.exp_m1();
                result
            }
            Self::Rank { rank, size } => {
                let binomial = CountDistribution {
                    draws: size,
                    successes: tails[0],
                    failures: tails[1],
                    replace: true,
                };
                let (fewer, at_least) = binomial.compute_tails(rank);
                [at_least, fewer]
            }
        }
    }

    /// The derivative of D.
    fn build_derivative(self) -> impl Fn(Tails) -> f64 {
        let log_factor = match self {
            Self::Extreme(_, count) => count.compute_mean().ln(),
            Self::Rank { rank, size } => (rank as f64).ln() + ln_choose(size as f64, rank as f64),
        };
        let log_power = |base: f64, exponent: usize| match exponent {
            0 => 0.0,
            _ => exponent as f64 * base.ln(),
        };
        move |tails| {
            let log_term = match self {
                Self::Extreme(side, count) => count
                    .remove_draw()
                    .evaluate_log_pgf(tails[1 - side as usize], tails[side as usize]),
                Self::Rank { rank, size } => {
                    log_power(tails[0], rank - 1) + log_power(tails[1], size - rank)
                }
            };
            (log_factor + log_term).exp()
        }
    }

    /// The increment of D over an interval of probability `mass` on `side` of a point with `tails`.
    fn compute_increment(self, tails: Tails, side: Side, mass: f64) -> f64 {
        let advance = |fraction: f64| {
            let shift = side.sign() * fraction * mass;
            [tails[0] + shift, tails[1] - shift].map(|tail| tail.clamp(0.0, 1.0))
        };
        let (start, end) = (self.distort(tails), self.distort(advance(1.0)));
        let smaller = usize::from(start[1] + end[1] < start[0] + end[0]);
        let difference = (end[smaller] - start[smaller]).abs();
        match difference < 1e-5 * start[smaller] {
            // The midpoint rule is more accurate than a difference that cancels.
            true => mass * self.build_derivative()(advance(0.5)),
            false => difference,
        }
    }

    pub(super) fn map_atoms(self, source: &Density) -> Vec<Point> {
        let atoms: Vec<Point> = source.atoms.points().collect();
        parallel::map_items(atoms.len(), 300.0, |index| {
            let (value, mass) = atoms[index];
            let tails = evaluate_tails(source, value);
            (value, self.compute_increment(tails, Side::Lower, mass))
        })
    }

    /// The quantiles of X around which the result is concentrated, so that no peak is missed.
    pub(super) fn list_central_quantiles(self, source: &Density) -> Vec<f64> {
        let (mut levels, side): (Vec<f64>, Side) = match self {
            Self::Extreme(side, count) => {
                let level = |power| 2f64.powi(power) / count.compute_mean();
                ((-6..=6).map(level).collect(), side)
            }
            Self::Rank { rank, size } => {
                let center = rank as f64 / (size + 1) as f64;
                let sd = (center * (1.0 - center) / size as f64).sqrt();
                let level = |score| center + f64::from(score) * sd;
                ((-8..=8).map(level).collect(), Side::Lower)
            }
        };
        levels.retain(|&level| 0.0 < level && level < 1.0);
        source.compute_quantiles(&levels, side)
    }

    fn map_continuous(self, source: &Density, part: &PiecewiseDensity) -> PiecewiseDensity {
        let derivative = self.build_derivative();
        let extended = Side::BOTH.into_iter().fold(part.clone(), |extended, side| {
            match part.get_anchored_tail(side) {
                Some(tail) => extended.extend_panels(side, self.find_asymptotic_start(tail)),
                None => extended,
            }
        });
        let [low, high] = Side::BOTH.map(|side| extended.get_outer_edge(side));
        let mut breakpoints = self.list_central_quantiles(source);
        breakpoints.extend(source.atoms.points().map(|atom| atom.0));
        breakpoints.retain(|&x| low < x && x < high);
        breakpoints.extend(extended.get_edges());
        breakpoints.sort_by(f64::total_cmp);
        let tails = Side::BOTH.map(|side| {
            let tail = extended.get_anchored_tail(side)?;
            let ParetoTail { mass, scale, shape } = tail.parameters;
            let tails = evaluate_tails(source, tail.start);
            let distorted_mass = self.compute_increment(tails, side, mass);
            // A power of a generalised Pareto survival function is one too, with the same end.
            // A tail whose mass underflows is kept, because it determines the support.
            let power = match distorted_mass > MIN_TAIL_MASS {
                true => derivative(tails) * mass / distorted_mass,
                false => self.count_draws(),
            };
            Some(ParetoTail {
                mass: distorted_mass.max(MIN_TAIL_MASS),
                scale: scale / power,
                shape: shape / power,
            })
        });
        let evaluate = |points: &[f64], densities: &mut [f64]| {
            for (density, &x) in densities.iter_mut().zip(points) {
                *density = derivative(evaluate_tails(source, x)) * part.evaluate_pdf(x);
            }
        };
        PiecewiseDensity::from_function(&breakpoints, evaluate, tails, INTERPOLATION_TOLERANCE)
    }

    /// The typical number of draws.
    fn count_draws(self) -> f64 {
        match self {
            Self::Extreme(_, count) => {
                count.compute_mean() + count.compute_overdispersion().max(0.0)
            }
            Self::Rank { size, .. } => size as f64,
        }
    }

    /// The point of `tail` beyond which D is a power function, as far as doubles can resolve it.
    fn find_asymptotic_start(self, tail: &AnchoredTail) -> f64 {
        let ParetoTail { mass, shape, .. } = tail.parameters;
        let log_range = match shape < 0.0 {
            true => (1e9 * ((tail.start - tail.end) / tail.end).abs()).ln(),
            false => 690.0 - tail.parameters.scale.ln(),
        };
        let hazard = (mass * self.count_draws().max(1.0) / ASYMPTOTIC_TAIL_MASS).ln();
        tail.invert_hazard(hazard.min(log_range.min(200.0) / shape.abs()).max(0.0))
    }
}
