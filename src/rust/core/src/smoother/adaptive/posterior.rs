//! All the weighted fits to one cluster: their average, and draws from them.

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::StandardNormal;

use super::average::{sum_by_lane, weigh_fits};
use super::candidate::{Candidate, list_candidates};
use super::curve::LogSpline;
use super::design::Design;
use super::points::Points;
use super::score::{Fit, Step};
use super::search;
use super::solver::{Penalty, Solver};
use super::spline::{evaluate_spline, find_interval};
use crate::density::Bounds;
use crate::numerics::simd::{LANES, Lanes, lanes};

#[derive(Clone, Debug)]
pub struct Posterior {
    candidates: Vec<Candidate>,
    has_pole: [bool; 2],
    steps: Vec<Step>,
    /// For each step and candidate.
    weights: Vec<Lanes>,
}

impl Posterior {
    /// `None` if no fit converges.
    pub fn new(points: &Points, limits: Bounds, infers_limits: bool) -> Option<Self> {
        let candidates = list_candidates(points, limits, infers_limits);
        candidates.first()?;
        let steps = search::search_fits(&candidates, points);
        let (ends, weights) = weigh_fits(&candidates, &steps)?;
        Some(Self {
            candidates,
            has_pole: ends.map(|end| end.has_pole),
            steps,
            weights,
        })
    }

    /// The weighted mean of `field` over each candidate's fits. A candidate without weight takes its first.
    fn average_steps(
        &self,
        field: impl Fn(&Step) -> &[Lanes],
        map: impl Fn(f64) -> f64,
    ) -> Vec<Lanes> {
        let totals = sum_by_lane(&self.weights);
        let mut sums = vec![[0.0; LANES]; field(&self.steps[0]).len()];
        for (index, (step, weights)) in self.steps.iter().zip(&self.weights).enumerate() {
            let weights = lanes(|l| {
                if totals[l] > 0.0 {
                    weights[l] / totals[l]
                } else {
                    f64::from(index == 0)
                }
            });
            for (sum, value) in sums.iter_mut().zip(field(step)) {
                *sum = lanes(|l| {
                    if weights[l] > 0.0 {
                        sum[l] + weights[l] * map(value[l])
                    } else {
                        sum[l]
                    }
                });
            }
        }
        sums
    }

    /// Replaces each candidate's fits by one with `factor` times their average bandwidth.
    pub fn scale_bandwidth(self, points: &Points, factor: f64) -> Self {
        if factor == 1.0 {
            return self;
        }
        let log_penalties = self.average_steps(|step| &step.fit.penalties, f64::ln);
        let fit = Fit {
            coefficients: self.average_steps(|step| &step.fit.coefficients, |c| c),
            penalties: log_penalties.iter().map(|row| row.map(f64::exp)).collect(),
        };
        let step = search::scale_bandwidth(&self.candidates, points, fit, factor);
        Self {
            steps: vec![step],
            weights: vec![sum_by_lane(&self.weights)],
            ..self
        }
    }

    /// A geometric mean over λ for each candidate, in decreasing order of mass.
    pub fn build_members(&self) -> Vec<LogSpline> {
        let (totals, coefficients) = (
            sum_by_lane(&self.weights),
            self.average_steps(|step| &step.fit.coefficients, |c| c),
        );
        let mut order: Vec<usize> = (0..LANES).filter(|&lane| totals[lane] > 0.0).collect();
        order.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
        let build = |lane: usize| {
            LogSpline::new(
                self.candidates[lane],
                extract_lane(&coefficients, lane),
                self.has_pole,
                totals[lane],
            )
        };
        order.into_iter().map(build).collect()
    }

    /// Picks a fit, and repeats it with `resampled` weights of `values` and with noise in the penalty.
    /// That has the posterior's covariance, and unlike a normal draw it is sound where data are sparse.
    pub fn draw_member(
        &self,
        values: &[f64],
        resampled: &[f64],
        rng: &mut Xoshiro256PlusPlus,
    ) -> LogSpline {
        let index = WeightedIndex::new(self.weights.as_flattened())
            .expect("the weights sum to 1")
            .sample(rng);
        let (step, lane) = (&self.steps[index / LANES], index % LANES);
        let design = Design::new(
            &self.candidates[lane..=lane],
            values,
            resampled,
            step.fit.penalties.len(),
        );
        let broadcast = |rows: &[Lanes]| {
            rows.iter()
                .map(|row| [row[lane]; LANES])
                .collect::<Vec<_>>()
        };
        let weights = broadcast(&step.fit.penalties);
        let draw_offset = |weight: &Lanes| {
            [Distribution::<f64>::sample(&StandardNormal, rng) / weight[0].sqrt(); LANES]
        };
        let penalty = Penalty {
            offsets: weights.iter().map(draw_offset).collect(),
            weights,
        };
        let solution = Solver::new(&design.counts, broadcast(&step.fit.coefficients)).maximize(
            &penalty,
            1.0,
            [0.0; LANES],
        );
        let coefficients = if solution.objective[lane].is_finite() {
            &solution.coefficients
        } else {
            &step.fit.coefficients
        };
        LogSpline::new(
            self.candidates[lane],
            extract_lane(coefficients, lane),
            self.has_pole,
            1.0,
        )
    }

    /// The effective degrees of freedom, less the 3 of a quadratic.
    pub fn compute_freedom(&self) -> f64 {
        let freedom =
            self.average_steps(|step| std::slice::from_ref(&step.freedom), |value| value)[0];
        let terms = sum_by_lane(&self.weights).into_iter().zip(freedom);
        terms
            .filter(|term| term.0 > 0.0)
            .map(|(weight, value)| weight * value)
            .sum()
    }

    /// The bandwidth of the Gaussian kernel with the same variance at `x` (Silverman 1984):
    /// (λ / intensity)^(1/6) intervals, as a geometric mean over the fits.
    pub fn compute_log_bandwidth(&self, x: f64) -> f64 {
        let mut sum = 0.0;
        for (lane, candidate) in self.candidates.iter().enumerate() {
            let (z, slope) = (
                candidate.transformation.apply(x),
                candidate.transformation.differentiate(x),
            );
            let interval_count = self.steps[0].fit.penalties.len();
            let (index, t) = find_interval(candidate.locate(z, interval_count), interval_count);
            let log_spacing = (candidate.compute_width() / interval_count as f64 / slope).ln();
            for (step, weights) in self
                .steps
                .iter()
                .zip(&self.weights)
                .filter(|fit| fit.1[lane] > 0.0)
            {
                let log_intensity = evaluate_spline(
                    &extract_lane(&step.fit.coefficients[index..index + 4], lane),
                    t,
                );
                sum += weights[lane]
                    * (log_spacing + (step.fit.penalties[index][lane].ln() - log_intensity) / 6.0);
            }
        }
        sum
    }
}

fn extract_lane(rows: &[Lanes], lane: usize) -> Vec<f64> {
    rows.iter().map(|row| row[lane]).collect()
}
