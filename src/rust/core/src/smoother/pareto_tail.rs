//! Maximum likelihood for a generalised Pareto distribution above a threshold, from observations
//! that may be right-censored and left-truncated.
//!
//! With tau = shape / scale and rate = 1 / scale, the log-likelihood of d uncensored excesses y is
//! d ln(rate) - rate A(tau) - sum ln(1 + tau y), where A is the integral of 1 / (1 + tau y) over the
//! intervals at risk. The rate is profiled out, which leaves a search in one variable.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Distribution, Gamma};
use serde::{Deserialize, Serialize};

use crate::density::ParetoTail;
use crate::numerics::optimize::find_minimum;
use crate::numerics::{accumulate, parallel};

/// The likelihood is unbounded below the lower limit.
const SHAPE_RANGE: [f64; 2] = [-1.0, 3.0];
/// The search variable is asinh(ln(1 + tau)), with excesses in units of the largest.
const SEARCH_RANGE: [f64; 2] = [-3.25, 4.75];
/// Excesses are merged in bins of relative width 2^-6, which changes the shape by about 1e-5.
const DROPPED_BITS: u32 = 46;
/// The 95% quantile of chi-squared with two degrees of freedom.
const CRITICAL_DEVIANCE: f64 = 5.99;

/// An observation that was at risk from `entry` to `exit`. `weight` is in effective observations.
#[derive(Clone, Copy, Debug)]
pub struct Observation {
    pub entry: f64,
    pub exit: f64,
    pub is_event: bool,
    pub weight: f64,
}

/// The excesses over a threshold, in units of the largest. Its size does not grow with theirs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exceedances {
    pub threshold: f64,
    unit: f64,
    excesses: Vec<f64>,
    event_weights: Vec<f64>,
    /// Positive for exits and negative for entries.
    exit_weights: Vec<f64>,
    /// The weight of the uncensored observations, and of all.
    pub event_count: f64,
    pub count: f64,
    /// The precision of a normal prior on the shape, centred at zero.
    pub shape_precision: f64,
}

impl Exceedances {
    pub fn new(observations: impl Iterator<Item = Observation>, threshold: f64) -> Self {
        // For each bin and kind (event, censoring, entry): the mean excess and the weight.
        let mut bins: BTreeMap<(u64, usize), (f64, f64)> = BTreeMap::new();
        let mut unit = f64::MIN_POSITIVE;
        for (index, row) in observations.filter(|row| row.exit > threshold).enumerate() {
            if index % 65_536 == 0 {
                parallel::checkpoint(None);
            }
            unit = unit.max(row.exit - threshold);
            for (value, kind) in [(row.exit, usize::from(!row.is_event)), (row.entry, 2)] {
                if let excess = value - threshold
                    && excess > 0.0
                {
                    let key = (excess.to_bits() >> DROPPED_BITS, kind);
                    let (mean, weight) = bins.entry(key).or_default();
                    *weight += row.weight;
                    *mean += (excess - *mean) * (row.weight / *weight);
                }
            }
        }
        let list_weights = |factors: [f64; 3]| -> Vec<f64> {
            bins.iter()
                .map(|(key, bin)| factors[key.1] * bin.1)
                .collect()
        };
        let event_weights = list_weights([1.0, 0.0, 0.0]);
        Self {
            threshold,
            unit,
            excesses: bins.values().map(|bin| bin.0 / unit).collect(),
            exit_weights: list_weights([1.0, 1.0, -1.0]),
            event_count: event_weights.iter().sum(),
            count: list_weights([1.0, 1.0, 0.0]).iter().sum(),
            event_weights,
            shape_precision: 0.0,
        }
    }

    /// The lowest of the increasing `thresholds` whose fit no higher threshold rejects in a
    /// likelihood ratio test (Lepski's method).
    pub fn select_threshold(thresholds: &[f64], gather: impl Fn(f64) -> Self) -> Self {
        let mut candidates: Vec<Self> = thresholds
            .iter()
            .map(|&threshold| gather(threshold))
            .collect();
        let fits: Vec<Profile> = candidates.iter().map(Self::maximize_likelihood).collect();
        let is_accepted = |&index: &usize| {
            let tail = build_tail(candidates[index].unit, fits[index].tau, fits[index].rate);
            (candidates.iter().zip(&fits).skip(index + 1)).all(|(higher, fit)| {
                let scale = tail.scale + tail.shape * (higher.threshold - thresholds[index]);
                let rate = higher.unit / scale;
                let [exposure, log_hazards] = higher.sum_terms(tail.shape * rate);
                let log_likelihood = higher.event_count * rate.ln() - rate * exposure - log_hazards;
                2.0 * (fit.log_likelihood - log_likelihood) < CRITICAL_DEVIANCE
            })
        };
        let selected = (0..candidates.len()).find(is_accepted);
        candidates.swap_remove(selected.expect("the highest threshold is always accepted"))
    }

    /// A(tau), and the sum of ln(1 + tau y) over the events.
    fn sum_terms(&self, tau: f64) -> [f64; 2] {
        let mut sums = [0.0; 2];
        for (index, &excess) in self.excesses.iter().enumerate() {
            let log = (tau * excess).ln_1p();
            sums[0] += self.exit_weights[index] * if tau == 0.0 { excess } else { log / tau };
            sums[1] += self.event_weights[index] * log;
        }
        sums
    }

    fn evaluate_profile(&self, position: f64) -> Profile {
        let tau = position.sinh().exp_m1();
        let [exposure, log_hazards] = self.sum_terms(tau);
        let min_rate = (tau / SHAPE_RANGE[0]).max(tau / SHAPE_RANGE[1]);
        let rate = (self.event_count / exposure).max(min_rate);
        let penalty = 0.5 * self.shape_precision * (tau / rate).powi(2);
        Profile {
            position,
            tau,
            rate,
            log_likelihood: self.event_count * rate.ln() - rate * exposure - log_hazards - penalty,
        }
    }

    fn maximize_likelihood(&self) -> Profile {
        const STEP: f64 = 0.25;
        let [low, high] = SEARCH_RANGE;
        let evaluate_loss = |position| -self.evaluate_profile(position).log_likelihood;
        let positions = (0..=((high - low) / STEP) as usize).map(|index| low + STEP * index as f64);
        let scan = positions.map(|position| (position, evaluate_loss(position)));
        let (start, _) = scan.fold((0.0, f64::INFINITY), |a, b| if b.1 < a.1 { b } else { a });
        let bracket = [(start - STEP).max(low), start, (start + STEP).min(high)];
        self.evaluate_profile(find_minimum(evaluate_loss, bracket, 1e-7))
    }

    /// The maximum likelihood estimate, with a mass of 1.
    pub fn fit_tail(&self) -> ParetoTail {
        let Profile { tau, rate, .. } = self.maximize_likelihood();
        build_tail(self.unit, tau, rate)
    }

    /// A sampler of the posterior, under flat priors on the shape and the log of the scale.
    pub fn build_sampler(&self) -> impl Fn(&mut Xoshiro256PlusPlus) -> ParetoTail + Sync + use<> {
        const POINT_COUNT: usize = 128;
        let mode = self.maximize_likelihood();
        let [low, high] = SEARCH_RANGE.map(|limit| {
            let positions = (0..=24).rev().map(|power| 0.5f64.powi(power));
            let mut positions =
                positions.map(|fraction| mode.position + fraction * (limit - mode.position));
            let is_negligible = |&position: &f64| {
                self.evaluate_profile(position).log_likelihood < mode.log_likelihood - 10.0
            };
            positions.find(is_negligible).unwrap_or(limit)
        });
        let locate = |index| low + (high - low) * index as f64 / POINT_COUNT as f64;
        let grid: Vec<Profile> = (0..=POINT_COUNT)
            .map(|index| self.evaluate_profile(locate(index)))
            .collect();
        let cumulative = accumulate(grid.array_windows().map(|[before, point, after]| {
            let shape_width = (after.tau / after.rate - before.tau / before.rate).abs();
            (shape_width + 1e-12) * (point.log_likelihood - mode.log_likelihood).exp()
        }));
        let gamma =
            Gamma::new(self.event_count, 1.0 / self.event_count).expect("there is an event");
        let unit = self.unit;
        move |rng| {
            let level = rng.random::<f64>() * cumulative[cumulative.len() - 1];
            let point = grid[1 + cumulative.partition_point(|&sum| sum < level)];
            build_tail(unit, point.tau, point.rate * gamma.sample(rng).max(1e-2))
        }
    }
}

fn build_tail(unit: f64, tau: f64, rate: f64) -> ParetoTail {
    ParetoTail {
        mass: 1.0,
        scale: unit / rate,
        shape: tau / rate,
    }
}

/// The best rate for one value of the search variable.
#[derive(Clone, Copy)]
struct Profile {
    position: f64,
    tau: f64,
    rate: f64,
    log_likelihood: f64,
}
