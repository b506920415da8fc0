//! A normalised product of weighted Gaussian estimates with one kernel, Siloko et al. (5).

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::data::{Dataset, Matrix, Region, Vector, WeightedPoints};
use crate::multivariate::{
    Component, KernelEstimate, MultivariateDensity, ProductKernel, Source, axes, kernel_sums,
    reduce_vectors,
};
use crate::numerics::parallel;
use crate::{Error, Result};

const MIN_ACCEPTANCE_RATE: f64 = 1e-3;

pub struct ProductEstimate<'a> {
    pub kernel: ProductKernel,
    pub factors: Vec<WeightedPoints<'a>>,
    /// The log of the integral of the product, in units of the bandwidths.
    pub log_normalizer: f64,
}

impl ProductEstimate<'_> {
    /// The log of the product before it is normalised, wherever that is not negligible.
    pub fn evaluate_log_product(&self, points: &Matrix) -> Vec<f64> {
        self.add_log_factors(|factor| kernel_sums::sum_kernels(&self.kernel, factor, points))
    }

    fn add_log_factors(&self, sum_kernels: impl Fn(&WeightedPoints) -> Vec<f64>) -> Vec<f64> {
        let evaluate =
            |factor: &WeightedPoints| sum_kernels(factor).into_iter().map(f64::ln).collect();
        reduce_vectors(&self.factors, evaluate, |a, b| a + b)
    }

    fn normalize_logs(&self, logs: Vec<f64>) -> impl Iterator<Item = f64> {
        let shift = self.log_normalizer + self.kernel.compute_log_volume();
        logs.into_iter().map(move |log| log - shift)
    }

    /// A product of M factors is a mixture of kernels that are sqrt(M) times narrower.
    pub fn build_narrowed_kernel(&self) -> ProductKernel {
        self.kernel
            .scale_by((self.factors.len() as f64).sqrt().recip())
    }

    /// An estimate that is close to the product, with tails at least as heavy.
    pub fn build_proposal(&self) -> KernelEstimate<'_> {
        let mut kernels = vec![self.build_narrowed_kernel()];
        if self.factors.len() > 2 {
            kernels.push(self.kernel.scale_by(0.5f64.sqrt()));
        }
        let weight = (kernels.len() as f64).recip();
        let build_component = |kernel| Component {
            kernel,
            source: Source::Points(self.factors[0].to_borrowed()),
            weight,
        };
        KernelEstimate {
            components: kernels.into_iter().map(build_component).collect(),
        }
    }
}

impl MultivariateDensity for ProductEstimate<'_> {
    fn evaluate_pdf(&self, points: &Matrix) -> Vec<f64> {
        self.normalize_logs(self.evaluate_log_product(points))
            .map(f64::exp)
            .collect()
    }

    fn evaluate_on_grid(&self, axes: [&[f64]; 2]) -> Vec<f64> {
        let logs =
            self.add_log_factors(|factor| kernel_sums::sum_on_grid(&self.kernel, factor, axes));
        self.normalize_logs(logs).map(f64::exp).collect()
    }

    fn evaluate_log_pdf(&self, points: &Matrix) -> Vec<f64> {
        let evaluate =
            |factor: &WeightedPoints| kernel_sums::compute_log_sums(&self.kernel, factor, points);
        self.normalize_logs(reduce_vectors(&self.factors, evaluate, |a, b| a + b))
            .collect()
    }

    /// Rejection sampling, with the largest density ratio seen so far as the envelope.
    fn draw_samples(&self, count: usize, seed: u64) -> Result<Matrix<'static>> {
        let (proposal, mut rng) = (
            self.build_proposal(),
            Xoshiro256PlusPlus::seed_from_u64(seed),
        );
        // Each accepted point, with the largest log envelope that would have accepted it.
        let (mut accepted, mut log_envelope): (Vec<(Vector, f64)>, _) = (vec![], f64::MIN);
        while accepted.len() < count {
            parallel::checkpoint(Some(accepted.len() as f64 / count as f64));
            if log_envelope > -MIN_ACCEPTANCE_RATE.ln() {
                return Err(Error::Limit(
                    "`fit` is too concentrated to draw from. Use fewer `steps`.".into(),
                ));
            }
            // Each batch reads every factor once, so large requests take large batches.
            let batch_size = (count - accepted.len()).clamp(1 << 13, 1 << 19);
            let points = proposal.draw_samples(batch_size, rng.random())?;
            let logs = std::iter::zip(
                self.evaluate_log_pdf(&points),
                proposal.evaluate_log_pdf(&points),
            );
            let log_ratios: Vec<f64> = logs.map(|(target, proposed)| target - proposed).collect();
            let largest = log_ratios.iter().copied().fold(log_envelope, f64::max);
            assert!(largest > f64::MIN, "the density is nowhere positive");
            if largest > log_envelope {
                log_envelope = largest + 0.05;
            }
            let build_candidate = |(row, ratio): (usize, f64)| {
                (points.get_point(row), ratio - rng.random::<f64>().ln())
            };
            accepted.extend(log_ratios.into_iter().enumerate().map(build_candidate));
            accepted.retain(|&(_, max_log_envelope)| max_log_envelope >= log_envelope);
        }
        let points: Vec<Vector> = accepted[..count].iter().map(|&(point, _)| point).collect();
        Ok(Matrix::from_points(&points, self.kernel.dimension))
    }

    fn compute_limits(&self, data: &Dataset) -> Region {
        axes::compute_limits(&[self.build_narrowed_kernel()], data)
    }

    fn build_axes(&self, data: &Dataset) -> [Vec<f64>; 2] {
        axes::build_axes(&[self.build_narrowed_kernel()], data)
    }
}
