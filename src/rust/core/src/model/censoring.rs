//! The product-limit estimate for right-censored and left-truncated observations.
//!
//! The uncensored values are summarised as any sample is. The estimate then multiplies the weight
//! of each by its inverse probability of being observed, and leaves a remainder beyond the last exit.

use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Beta, Distribution};
use serde::{Deserialize, Serialize};

use crate::data::{ContinuousSample, SampleSummary, WeightedPoint};
use crate::density::piecewise::AnchoredTail;
use crate::density::{ParetoTail, Side};
use crate::numerics::sort::sort_by_value;
use crate::numerics::{Point, accumulate};
use crate::smoother::pareto_tail::Observation;

/// Events are grouped, and the remainder is imputed, in steps of this fraction of what is left.
const RELATIVE_STEP: f64 = 0.01;

/// The product-limit estimate on increasing groups of uncensored values.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LifeTable {
    /// The largest value of each group, its probability, and its effective number of observations.
    values: Vec<f64>,
    masses: Vec<f64>,
    counts: Vec<f64>,
    /// The probability beyond `last_exit`.
    pub remainder: f64,
    pub last_exit: f64,
}

impl LifeTable {
    /// Each group is one value. While observations remain, a risk set counts as at least
    /// `min_risk_set`, so that a few early entries cannot use up the probability (Lai and Ying 1991).
    pub fn new(mut rows: Vec<Observation>, min_risk_set: f64) -> Self {
        let mut entries: Vec<Point> = rows.iter().map(|row| (row.entry, row.weight)).collect();
        sort_by_value(&mut entries, |entry| -entry.0);
        sort_by_value(&mut rows, |row| -row.exit);
        let late_weights = accumulate(entries.iter().map(|entry| entry.1));
        let mut table = Self {
            remainder: 1.0,
            last_exit: rows[0].exit,
            ..Self::default()
        };
        let (mut remaining, mut hazards) = (0.0, Vec::new());
        for tie in rows.chunk_by(|a, b| a.exit == b.exit) {
            let sum_weights = |is_event| {
                tie.iter()
                    .filter(|row| row.is_event == is_event)
                    .map(|row| row.weight)
                    .sum()
            };
            let [events, censored]: [f64; 2] = [true, false].map(sum_weights);
            remaining += events + censored;
            if events > 0.0 {
                let late_count = entries.partition_point(|entry| entry.0 >= tie[0].exit);
                let at_risk = remaining
                    - late_count
                        .checked_sub(1)
                        .map_or(0.0, |last| late_weights[last]);
                hazards.push((
                    tie[0].exit,
                    events,
                    events / at_risk.max(min_risk_set.min(remaining)).max(events),
                ));
            }
        }
        for (value, count, hazard) in hazards.into_iter().rev() {
            table.values.push(value);
            table.counts.push(count);
            table.masses.push(table.remainder * hazard);
            table.remainder *= 1.0 - hazard;
        }
        table
    }

    /// The probability above `threshold`.
    pub fn evaluate_sf(&self, threshold: f64) -> f64 {
        let start = self.values.partition_point(|&value| value <= threshold);
        self.remainder + self.masses[start..].iter().sum::<f64>()
    }

    /// For each group, its probability per observation.
    pub fn list_weights(&self) -> Vec<f64> {
        self.masses
            .iter()
            .zip(&self.counts)
            .map(|(mass, count)| mass / count)
            .collect()
    }

    /// The same estimate on a number of groups that is logarithmic in the number of events.
    pub fn merge_groups(self) -> Self {
        let mut merged = Self {
            remainder: self.remainder,
            last_exit: self.last_exit,
            ..Self::default()
        };
        let (mut remaining, mut mass, mut count) = (self.counts.iter().sum::<f64>(), 0.0, 0.0);
        for (index, &value) in self.values.iter().enumerate() {
            (mass, count, remaining) = (
                mass + self.masses[index],
                count + self.counts[index],
                remaining - self.counts[index],
            );
            if count >= RELATIVE_STEP * remaining || index + 1 == self.values.len() {
                merged.values.push(value);
                merged.masses.push(std::mem::take(&mut mass));
                merged.counts.push(std::mem::take(&mut count));
            }
        }
        merged
    }

    /// The Bayesian bootstrap of the hazards (Lo 1993): a factor for the probability of each group,
    /// and the remainder.
    pub fn draw_factors(&self, rng: &mut Xoshiro256PlusPlus) -> (Vec<f64>, f64) {
        let mut beyond = accumulate(
            [self.remainder]
                .into_iter()
                .chain(self.masses.iter().rev().copied()),
        );
        beyond.pop();
        let mut remainder = 1.0;
        let draw_factor = |((&mass, &count), &beyond): ((&f64, &f64), &f64)| {
            let hazard = Beta::new(count, count * beyond / mass.max(1e-300))
                .map_or(1.0, |beta| beta.sample(rng));
            let factor = remainder * hazard / mass.max(1e-300);
            remainder *= 1.0 - hazard;
            factor
        };
        let groups = self
            .masses
            .iter()
            .zip(&self.counts)
            .zip(beyond.iter().rev());
        (groups.map(draw_factor).collect(), remainder)
    }

    /// Multiplies each probability in `summary` by the factor of its group, and rescales the total
    /// to 1 - `remainder`.
    pub fn reweight(
        &self,
        summary: &SampleSummary,
        factors: &[f64],
        remainder: f64,
    ) -> SampleSummary {
        let get_factor = |value: f64| {
            let index = self
                .values
                .partition_point(|&end| end < value)
                .min(factors.len() - 1);
            let is_previous_nearer =
                index > 0 && value < self.values[index - 1].midpoint(self.values[index]);
            factors[index - usize::from(is_previous_nearer)]
        };
        let mut result = summary.clone();
        for (probability, &value) in result
            .atom_probabilities
            .iter_mut()
            .zip(&summary.atom_values)
        {
            *probability *= get_factor(value);
        }
        if let Some(sample) = &mut result.continuous {
            sample
                .points
                .iter_mut()
                .for_each(|point| point.weight *= get_factor(point.value).max(1e-100));
            let total: f64 = sample.points.iter().map(|point| point.weight).sum();
            result.continuous_fraction *= total / sample.effective_size;
            sample
                .points
                .iter_mut()
                .for_each(|point| point.weight *= sample.effective_size / total);
            sample.mean = compute_mean(&sample.points);
        }
        let scale = (1.0 - remainder)
            / (result.continuous_fraction + result.atom_probabilities.iter().sum::<f64>());
        result.continuous_fraction *= scale;
        result
            .atom_probabilities
            .iter_mut()
            .for_each(|probability| *probability *= scale);
        result
    }

    /// The factor by which unequal weights reduce the effective number of events (Kish).
    pub fn compute_efficiency(&self) -> f64 {
        let squares: f64 = self
            .masses
            .iter()
            .zip(self.list_weights())
            .map(|(mass, weight)| mass * weight)
            .sum();
        (1.0 - self.remainder).powi(2) / (squares * self.counts.iter().sum::<f64>())
    }

    /// Adds points for `odds` times the weight of `sample`. They follow `tail` beyond the last exit.
    pub fn impute_remainder(
        &self,
        sample: &mut ContinuousSample,
        odds: f64,
        tail: ParetoTail,
        threshold: f64,
    ) {
        let tail = AnchoredTail::new(tail, Side::Upper, threshold).advance_to(self.last_exit);
        let total = odds * sample.effective_size;
        let (mut remaining, mut previous) = (total, sample.points[sample.points.len() - 1].value);
        while remaining > 0.0 {
            let step = (RELATIVE_STEP * remaining).max(1.0);
            let weight = if remaining < 1.5 * step {
                remaining
            } else {
                step
            };
            let value = tail.invert_hazard((total / (remaining - 0.5 * weight)).ln());
            previous = value.min(1e300).max(previous.next_up());
            sample.points.push(WeightedPoint {
                value: previous,
                weight,
            });
            remaining -= weight;
        }
        sample.effective_size += total;
        sample.high = sample.high.max(previous);
        sample.mean = compute_mean(&sample.points);
    }
}

fn compute_mean(points: &[WeightedPoint]) -> f64 {
    let (origin, total) = (
        points[0].value,
        points.iter().map(|point| point.weight).sum::<f64>(),
    );
    origin
        + points
            .iter()
            .map(|point| point.weight / total * (point.value - origin))
            .sum::<f64>()
}
