//! Fits, scores and averages the candidate mixtures.

use super::cells::Summary;
use super::coordinates::Coordinates;
use crate::multivariate::gaussian_mixture::{
    Cells, Gaussian, GaussianMixture, compute_shrinkage, count_monomials,
};
use crate::numerics::parallel;
use crate::numerics::simd::LANES;
use crate::numerics::symmetric_matrix::SymmetricMatrix;

/// Paths start from the first of these sizes that is over twice that of the best mixture so far,
/// and from at most `START_FACTOR` times the square root of the observations per parameter.
const START_SIZES: [usize; 3] = [10, 26, 64];
const START_FACTOR: f64 = 2.5;
/// Coordinates whose first path is this many temperatures below the best get no more paths.
const MAX_DEFICIT: f64 = 8.0;
/// The EM paths in each coordinate system. Their local maxima differ, so their average is smoother.
const PATH_COUNT: usize = 4;
/// The log-likelihood that a parameter of a mixture costs, or of a univariate fit.
const PARAMETER_PENALTY: f64 = 1.1;
/// Weights are exp(score / temperature). The temperature grows with the components of the best
/// mixture, since more components have more local maxima of similar quality.
const BASE_TEMPERATURE: f64 = 1.5;
const TEMPERATURE_PER_COMPONENT: f64 = 2.0;
/// A mixture with less than this weight, relative to the best, is left out.
const MIN_RELATIVE_WEIGHT: f64 = 0.03;

struct Candidate {
    coordinates: Coordinates,
    mixture: GaussianMixture,
    /// The penalised log-likelihood.
    score: f64,
}

impl Candidate {
    fn compute_temperature(&self) -> f64 {
        BASE_TEMPERATURE + TEMPERATURE_PER_COMPONENT * (self.mixture.components.len() - 1) as f64
    }
}

pub struct Search<'a> {
    pub summary: &'a Summary,
    pub dimension: usize,
    pub sample_size: f64,
    /// The parameters of the univariate fits, which mixtures of scores also have.
    pub marginal_parameters: f64,
}

impl Search<'_> {
    pub fn average_mixtures(&self) -> Vec<(Coordinates, GaussianMixture)> {
        let mut systems = vec![Coordinates::Scores, Coordinates::Linear];
        let mut candidates: Vec<Candidate> = self.fit_gaussian_copulas().collect();
        let start_size = self.extend_search(&systems, &mut candidates);
        let best = find_best(candidates.iter());
        let min_score = best.score - MAX_DEFICIT * best.compute_temperature();
        systems.retain(|&system| {
            candidates
                .iter()
                .any(|candidate| candidate.coordinates == system && candidate.score >= min_score)
        });
        let paths = (1..PATH_COUNT as u64)
            .flat_map(|seed| systems.iter().map(move |&system| (system, seed)));
        candidates.extend(self.fit_paths(&paths.collect::<Vec<_>>(), start_size));
        average_candidates(&candidates, self.sample_size)
    }

    pub fn find_best_linear(&self) -> GaussianMixture {
        let mut candidates = vec![];
        self.extend_search(&[Coordinates::Linear], &mut candidates);
        find_best(candidates.iter()).mixture.clone()
    }

    /// Adds paths from ever larger mixtures until the best is well within them. Returns the last size.
    fn extend_search(&self, systems: &[Coordinates], candidates: &mut Vec<Candidate>) -> usize {
        let max_size =
            START_FACTOR * (self.sample_size / count_monomials(self.dimension) as f64).sqrt();
        let paths: Vec<(Coordinates, u64)> = systems.iter().map(|&system| (system, 0)).collect();
        let mut size = 0;
        for next_size in START_SIZES.map(|size| size.min(max_size as usize).max(1)) {
            if size == next_size
                || size > 0 && size > 2 * find_best(candidates.iter()).mixture.components.len()
            {
                break;
            }
            size = next_size;
            candidates.extend(self.fit_paths(&paths, size));
        }
        size
    }

    /// The cells, and what their coordinates add to the score of a mixture.
    fn get_cells(&self, coordinates: Coordinates) -> (&Cells, f64) {
        match coordinates {
            Coordinates::Linear => (&self.summary.linear, 0.0),
            Coordinates::Scores => (
                &self.summary.scores,
                self.summary.log_jacobian - PARAMETER_PENALTY * self.marginal_parameters,
            ),
        }
    }

    /// The candidates on a path for each (coordinates, seed).
    fn fit_paths(
        &self,
        paths: &[(Coordinates, u64)],
        start_size: usize,
    ) -> impl Iterator<Item = Candidate> + use<> {
        let component_penalty = PARAMETER_PENALTY * count_monomials(self.dimension) as f64;
        let fit_path = |index: usize| -> Vec<Candidate> {
            let (coordinates, seed) = paths[index];
            let (cells, offset) = self.get_cells(coordinates);
            let mut path = cells.fit_path(start_size, seed);
            // The Gaussian copulas replace a single component of scores.
            path.truncate(path.len() - usize::from(coordinates == Coordinates::Scores));
            let build_candidate = |(mixture, log_likelihood): (GaussianMixture, f64)| {
                let penalty = component_penalty * (mixture.components.len() - 1) as f64;
                Candidate {
                    coordinates,
                    mixture,
                    score: log_likelihood + offset - penalty,
                }
            };
            path.into_iter().map(build_candidate).collect()
        };
        parallel::map(paths.len(), 1e6, fit_path)
            .into_iter()
            .flatten()
    }

    /// One component in scores is a Gaussian copula, which keeps the univariate fits as marginals.
    /// Independence is its special case, and saves Schwarz's penalty for the correlations.
    fn fit_gaussian_copulas(&self) -> impl Iterator<Item = Candidate> {
        let (cells, offset) = self.get_cells(Coordinates::Scores);
        let (dimension, covariance) = (self.dimension, cells.compute_total().covariance);
        let correlation_count = (dimension * (dimension - 1) / 2) as f64;
        let shrinkage = compute_shrinkage(dimension, self.sample_size);
        let build_candidate = move |(factor, bonus): (f64, f64)| {
            let covariance = SymmetricMatrix::from_fn(dimension, |k, l| match k == l {
                true => 1.0,
                false => {
                    factor * covariance[(k, l)] / (covariance[(k, k)] * covariance[(l, l)]).sqrt()
                }
            });
            let components = vec![Gaussian {
                weight: 1.0,
                mean: [0.0; LANES],
                covariance,
            }];
            let mixture = GaussianMixture {
                dimension,
                components,
            };
            let score = cells.compute_expectations(&mixture).0 + offset + bonus;
            Candidate {
                coordinates: Coordinates::Scores,
                mixture,
                score,
            }
        };
        let variants = [
            (shrinkage, 0.0),
            (
                0.0,
                (0.5 * self.sample_size.ln() + correlation_count - 1.0).max(0.0),
            ),
        ];
        variants
            .into_iter()
            .cycle()
            .take(2 * PATH_COUNT)
            .map(build_candidate)
    }
}

fn find_best<'a>(candidates: impl Iterator<Item = &'a Candidate>) -> &'a Candidate {
    candidates
        .max_by(|a, b| a.score.total_cmp(&b.score))
        .expect("there is a candidate")
}

fn average_candidates(
    candidates: &[Candidate],
    sample_size: f64,
) -> Vec<(Coordinates, GaussianMixture)> {
    let best = find_best(candidates.iter());
    let temperature = best.compute_temperature();
    // Subtracting the threshold keeps the weights continuous in the data.
    let compute_weight = |candidate: &Candidate| {
        ((candidate.score - best.score) / temperature).exp() - MIN_RELATIVE_WEIGHT
    };
    let mut weighted: Vec<(&Candidate, f64)> = candidates
        .iter()
        .map(|candidate| (candidate, compute_weight(candidate)))
        .collect();
    weighted.retain(|entry| entry.1 > 0.0);
    // The best mixture of scores has at least one observation's weight, for the sake of its tails.
    let in_scores = candidates
        .iter()
        .filter(|candidate| candidate.coordinates == Coordinates::Scores);
    weighted.push((
        find_best(in_scores),
        weighted.iter().map(|entry| entry.1).sum::<f64>() / sample_size,
    ));
    let total: f64 = weighted.iter().map(|entry| entry.1).sum();
    let collect_mixture = |coordinates: Coordinates| {
        let mut components = vec![];
        for (candidate, weight) in weighted
            .iter()
            .filter(|entry| entry.0.coordinates == coordinates)
        {
            let scale = |gaussian: &Gaussian| Gaussian {
                weight: gaussian.weight * weight / total,
                ..*gaussian
            };
            components.extend(candidate.mixture.components.iter().map(scale));
        }
        (!components.is_empty()).then_some((
            coordinates,
            GaussianMixture {
                dimension: best.mixture.dimension,
                components,
            },
        ))
    };
    [Coordinates::Scores, Coordinates::Linear]
        .into_iter()
        .filter_map(collect_mixture)
        .collect()
}
