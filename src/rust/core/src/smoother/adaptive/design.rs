//! The sufficient statistics of a sample for each candidate, one candidate in each vector lane.

use multiversion::multiversion;

use super::candidate::Candidate;
use super::solver::Penalty;
use super::spline::{evaluate_basis, find_interval};
use super::transformation::transform_values;
use crate::numerics::simd::{LANES, Lanes, lanes, ln};

#[derive(Clone, Debug)]
pub struct Design {
    /// The weighted sum of each basis function over the sample.
    pub counts: Vec<Lanes>,
    /// Of the positions among the knots.
    pub mean: Lanes,
    pub sd: Lanes,
    /// The sum of log d(position)/dx, which makes likelihoods comparable between candidates.
    pub log_jacobian: Lanes,
    pub size: f64,
    /// For each `Side`, the number of intervals past the data at an open edge, or zero at a closed one.
    pub extensions: [Lanes; 2],
    /// For each interval, the λ at which the bandwidth is the spacing of points that merge observations.
    min_penalties: Vec<Lanes>,
}

impl Design {
    /// Lanes past the last candidate repeat it.
    pub fn new(
        candidates: &[Candidate],
        values: &[f64],
        weights: &[f64],
        interval_count: usize,
    ) -> Self {
        let size = weights.iter().sum();
        let mut buffers = [vec![0.0; values.len()], vec![0.0; values.len()]];
        let summarize =
            |candidate| summarize_sample(candidate, values, weights, interval_count, &mut buffers);
        let summaries: Vec<_> = candidates.iter().map(summarize).collect();
        let get = |lane: usize| &summaries[lane.min(summaries.len() - 1)];
        let counts: Vec<Lanes> = (0..interval_count + 3)
            .map(|index| lanes(|l| get(l).counts[index]))
            .collect();
        let min_penalties = (0..interval_count)
            .map(|index| lanes(|l| get(l).min_penalties[index]))
            .collect();
        let extensions = [0, 1].map(|side| {
            lanes(|l| {
                let candidate = candidates[l.min(candidates.len() - 1)];
                let edge = candidate.edges[side];
                f64::from(!edge.is_closed)
                    * (edge.knot - edge.extreme).abs()
                    * interval_count as f64
                    / candidate.compute_width()
            })
        });
        // Coefficient k is centred on position k - 1, and the basis adds a variance of 1/3.
        let average = |term: &dyn Fn(f64, usize) -> f64| {
            lanes(|l| {
                counts
                    .iter()
                    .zip(-1..)
                    .map(|(count, k)| count[l] * term(f64::from(k), l))
                    .sum::<f64>()
                    / size
            })
        };
        let mean = average(&|position, _| position);
        let variance = average(&|position, l| (position - mean[l]).powi(2));
        let sd = variance.map(|variance| (variance - 1.0 / 3.0).max(0.1).sqrt());
        Self {
            counts,
            mean,
            sd,
            log_jacobian: lanes(|l| get(l).log_jacobian),
            size,
            extensions,
            min_penalties,
        }
    }

    pub fn count_intervals(&self) -> usize {
        self.counts.len() - 3
    }

    /// What makes objectives comparable between lanes. It excludes a lane without a finite score.
    pub fn compute_baseline(&self, scores: Lanes) -> Lanes {
        lanes(|l| {
            if scores[l].is_finite() {
                self.log_jacobian[l]
            } else {
                f64::NEG_INFINITY
            }
        })
    }

    /// A penalty with these `weights`, raised to the least that the points allow.
    pub fn build_penalty(&self, mut weights: Vec<Lanes>) -> Penalty {
        for (weight, min) in weights
            .as_flattened_mut()
            .iter_mut()
            .zip(self.min_penalties.as_flattened())
        {
            *weight = weight.max(*min);
        }
        Penalty::from_weights(weights)
    }

    /// The coefficients of the normal log-intensity with the sample's moments.
    pub fn build_normal_start(&self) -> Vec<Lanes> {
        let peak: [f64; LANES] = self.sd.map(|sd| (0.4 * self.size / sd).ln());
        let evaluate = |k: usize| {
            lanes(|l| peak[l] - 0.5 * ((k as f64 - 1.0 - self.mean[l]) / self.sd[l]).powi(2))
        };
        (0..self.counts.len()).map(evaluate).collect()
    }
}

struct Summary {
    counts: Vec<f64>,
    log_jacobian: f64,
    min_penalties: Vec<f64>,
}

#[multiversion(targets = "simd")]
fn summarize_sample(
    candidate: &Candidate,
    values: &[f64],
    weights: &[f64],
    interval_count: usize,
    buffers: &mut [Vec<f64>; 2],
) -> Summary {
    let [z, slopes] = buffers;
    transform_values(candidate.transformation, values, z, slopes);
    let log_scale = (interval_count as f64 / candidate.compute_width()).ln();
    let mut log_jacobian = 0f64;
    for (&slope, weight) in slopes.iter().zip(weights) {
        log_jacobian = log_jacobian.algebraic_add(weight * (ln(slope) + log_scale));
    }
    z.iter_mut()
        .for_each(|z| *z = candidate.locate(*z, interval_count));
    let mut sums = vec![[0.0; 4]; interval_count];
    for (&position, weight) in z.iter().zip(weights) {
        let (index, t) = find_interval(position, interval_count);
        let (sum, basis) = (&mut sums[index], evaluate_basis(t));
        for k in 0..4 {
            sum[k] += weight * basis[k];
        }
    }
    let mut counts = vec![0.0; interval_count + 3];
    for (index, sum) in sums.iter().enumerate() {
        for k in 0..4 {
            counts[index + k] += sum[k];
        }
    }
    Summary {
        counts,
        log_jacobian,
        min_penalties: compute_min_penalties(z, weights, interval_count),
    }
}

/// A point of weight w at a spacing s has the intensity w / s, so the bandwidth is s at λ = w s⁵.
/// Below that, a fit would resolve the points instead of the density.
#[inline(always)]
fn compute_min_penalties(positions: &[f64], weights: &[f64], interval_count: usize) -> Vec<f64> {
    let mut penalties = vec![0f64; interval_count];
    for (index, (&position, &weight)) in positions
        .iter()
        .zip(weights)
        .enumerate()
        .filter(|point| *point.1.1 > 1.5)
    {
        let measure = |other: usize| {
            positions
                .get(other)
                .map_or(f64::INFINITY, |other| (other - position).abs())
        };
        let spacing = measure(index.wrapping_sub(1)).min(measure(index + 1));
        if spacing > 0.25 {
            let [first, last] = [-spacing, spacing]
                .map(|offset| find_interval(position + offset, interval_count).0);
            for penalty in &mut penalties[first..=last] {
                *penalty = penalty.max((weight - 1.5) * spacing.powi(5));
            }
        }
    }
    penalties
}
