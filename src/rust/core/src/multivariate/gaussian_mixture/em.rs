//! The EM algorithm on cells of points, along a path from many components to one.

use multiversion::multiversion;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::moments::{MAX_MONOMIALS, count_monomials};
use super::{Gaussian, GaussianMixture, Moments, evaluate_terms, partition_points};
use crate::data::{Matrix, Vector, WeightedPoints};
use crate::numerics::parallel;
use crate::numerics::simd::{LANES, Lanes, fma, lanes, sum_lanes};
use crate::numerics::symmetric_matrix::{SymmetricMatrix, compute_dot_product};

/// EM stops when an iteration gains less than this log-likelihood per component.
const TOLERANCE: f64 = 0.05;
const MAX_ITERATIONS: usize = 20;
/// The weight of the prior covariance, in observations per variable.
const PRIOR_SIZE: f64 = 0.75;
/// A new observation lies further from a fitted component than the fitted ones do. A covariance
/// from k observations in d variables grows by this multiple of d / k.
const INFLATION: f64 = 1.5;

/// Groups of observations. All in one cell have the same responsibilities, which makes the
/// log-likelihood a lower bound (Verbeek, Nunnink and Vlassis 2006).
pub struct Cells {
    dimension: usize,
    /// The weights are numbers of observations.
    moments: Vec<Moments>,
    /// For each block of cells, their weights and then the mean of each monomial.
    blocks: Vec<Lanes>,
}

impl Cells {
    pub fn new(dimension: usize, moments: Vec<Moments>) -> Self {
        let mut blocks = vec![];
        for block in moments.chunks(LANES) {
            blocks.push(lanes(|l| block.get(l).map_or(0.0, Moments::get_weight)));
            let get_cell = |l: usize| &block[l.min(block.len() - 1)];
            let compute_means = |index| lanes(|l| get_cell(l).0[index] / get_cell(l).get_weight());
            blocks.extend((0..count_monomials(dimension)).map(compute_means));
        }
        Self {
            dimension,
            moments,
            blocks,
        }
    }

    pub fn compute_total(&self) -> Gaussian {
        let total = self.moments.iter().fold(Moments::default(), Moments::merge);
        total.to_gaussian(self.dimension)
    }

    /// Fits mixtures of ever fewer components, each from the one before by merging its closest
    /// components. `seed` chooses the starting partition. Each comes with its log-likelihood.
    pub fn fit_path(&self, start_size: usize, seed: u64) -> Vec<(GaussianMixture, f64)> {
        let mut mixture = self.maximize(&self.partition_cells(start_size, seed));
        let mut path = vec![];
        loop {
            let log_likelihood = self.run_em(&mut mixture);
            path.push((mixture.clone(), log_likelihood));
            match mixture.components.len() {
                1 => return path,
                count => merge_components(&mut mixture.components, count * 4 / 5),
            }
        }
    }

    /// The moments of `count` groups of cells, split along randomly reflected axes.
    fn partition_cells(&self, count: usize, seed: u64) -> Vec<Moments> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let normal: Vector = std::array::from_fn(|k| {
            f64::from(k < self.dimension) * rng.sample::<f64, _>(StandardNormal)
        });
        let reflect_mean = |cell: &Moments| {
            let mean = cell.to_gaussian(self.dimension).mean;
            let projection =
                compute_dot_product(normal, mean) / compute_dot_product(normal, normal);
            lanes(|k| mean[k] - 2.0 * projection * normal[k])
        };
        let means: Vec<Vector> = self.moments.iter().map(reflect_mean).collect();
        let weights: Vec<f64> = self.moments.iter().map(Moments::get_weight).collect();
        let matrix = Matrix::from_points(&means, self.dimension);
        let groups = partition_points(&WeightedPoints::new(&matrix, &weights), count);
        let add_cell = |sum: Moments, &cell: &usize| sum.merge(&self.moments[cell]);
        groups
            .iter()
            .map(|group| group.iter().fold(Moments::default(), add_cell))
            .collect()
    }

    /// The log-likelihood, and the moments that each component is responsible for.
    pub fn compute_expectations(&self, mixture: &GaussianMixture) -> (f64, Vec<Moments>) {
        parallel::checkpoint(None);
        compute_expectations(self, &mixture.compute_coefficients())
    }

    /// Returns the log-likelihood of the final mixture.
    fn run_em(&self, mixture: &mut GaussianMixture) -> f64 {
        let (mut log_likelihood, mut moments) = self.compute_expectations(mixture);
        for _ in 0..MAX_ITERATIONS {
            let previous = log_likelihood;
            *mixture = self.maximize(&moments);
            (log_likelihood, moments) = self.compute_expectations(mixture);
            if (log_likelihood - previous).abs() < TOLERANCE * moments.len() as f64 {
                break;
            }
        }
        log_likelihood
    }

    /// The M step. So that none collapses, each covariance is shrunk towards one that has the mean
    /// shape and the geometric mean size of them all.
    fn maximize(&self, moments: &[Moments]) -> GaussianMixture {
        let (dimension, total) = (
            self.dimension,
            moments.iter().map(Moments::get_weight).sum::<f64>(),
        );
        let kept = moments
            .iter()
            .filter(|sums| sums.get_weight() > 1e-9 * total);
        let mut components: Vec<Gaussian> = kept.map(|sums| sums.to_gaussian(dimension)).collect();
        let (mut log_size, mut shape) = (0.0, SymmetricMatrix::from_fn(dimension, |_, _| 0.0));
        for Gaussian {
            weight, covariance, ..
        } in &components
        {
            let (fraction, trace) = (weight / total, covariance.compute_trace());
            log_size += fraction * trace.ln();
            shape = SymmetricMatrix::from_fn(dimension, |k, l| {
                shape[(k, l)] + fraction / trace * covariance[(k, l)]
            });
        }
        let shrinkage = compute_shrinkage(dimension, total);
        let prior = SymmetricMatrix::from_fn(dimension, |k, l| {
            log_size.exp() * shape[(k, l)] * if k == l { 1.0 } else { shrinkage }
        });
        let prior_size = PRIOR_SIZE * dimension as f64;
        for Gaussian {
            weight, covariance, ..
        } in &mut components
        {
            let posterior_size = *weight + prior_size;
            let scale = (1.0 + INFLATION * dimension as f64 / posterior_size) / posterior_size;
            *covariance = SymmetricMatrix::from_fn(dimension, |k, l| {
                scale * (*weight * covariance[(k, l)] + prior_size * prior[(k, l)])
            });
            *weight /= total;
        }
        GaussianMixture {
            dimension,
            components,
        }
    }
}

/// The factor on correlations, which a sample of few more points than variables overstates.
pub fn compute_shrinkage(dimension: usize, sample_size: f64) -> f64 {
    1.0 - (dimension as f64 / sample_size).powi(2).min(0.5)
}

#[multiversion(targets = "simd")]
fn compute_expectations(
    cells: &Cells,
    coefficients: &[[f64; MAX_MONOMIALS]],
) -> (f64, Vec<Moments>) {
    let monomial_count = count_monomials(cells.dimension);
    let mut terms = vec![[0.0; LANES]; coefficients.len()];
    let mut sums = vec![[0.0; LANES]; coefficients.len() * monomial_count];
    let mut log_likelihood = 0.0;
    for block in cells.blocks.chunks_exact(1 + monomial_count) {
        let (weights, monomials) = (block[0], &block[1..]);
        let (log_scale, total) = evaluate_terms(coefficients, monomials, &mut terms);
        log_likelihood += sum_lanes(lanes(|l| weights[l] * (log_scale[l] + total[l].ln())));
        let scale = lanes(|l| weights[l] / total[l]);
        for (term, sums) in terms.iter().zip(sums.chunks_exact_mut(monomial_count)) {
            if term[0] == 0.0 {
                continue;
            }
            let responsibility = lanes(|l| term[l] * scale[l]);
            for (sum, monomial) in sums.iter_mut().zip(monomials) {
                *sum = lanes(|l| fma(responsibility[l], monomial[l], sum[l]));
            }
        }
    }
    let reduce = |sums: &[Lanes]| {
        Moments(std::array::from_fn(|index| {
            sums.get(index).map_or(0.0, |&sum| sum_lanes(sum))
        }))
    };
    (
        log_likelihood,
        sums.chunks_exact(monomial_count).map(reduce).collect(),
    )
}

/// Merges pairs until `count` components remain, in order of Runnalls's (2007) bound on the
/// Kullback-Leibler divergence. A component is in at most one pair.
fn merge_components(components: &mut Vec<Gaussian>, count: usize) {
    let compute_entropy = |gaussian: &Gaussian| gaussian.weight * gaussian.invert_covariance().1;
    let entropies: Vec<f64> = components.iter().map(compute_entropy).collect();
    let mut pairs = vec![];
    for (i, first) in components.iter().enumerate() {
        for (j, second) in components[..i].iter().enumerate() {
            pairs.push((
                compute_entropy(&first.merge(second)) - entropies[i] - entropies[j],
                i,
                j,
            ));
        }
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut is_used, mut merged) = (vec![false; components.len()], vec![]);
    for (_, i, j) in pairs {
        if components.len() - merged.len() > count && !is_used[i] && !is_used[j] {
            (is_used[i], is_used[j]) = (true, true);
            merged.push(components[i].merge(&components[j]));
        }
    }
    merged.extend(
        components
            .iter()
            .zip(is_used)
            .filter(|entry| !entry.1)
            .map(|entry| *entry.0),
    );
    *components = merged;
}
