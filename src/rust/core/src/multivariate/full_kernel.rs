//! The Gaussian kernel estimate with a full bandwidth matrix: a product kernel on whitened data.

use super::{KernelEstimate, MultivariateDensity, ProductKernel, axes, compute_standard_errors};
use crate::data::{Dataset, Matrix, Region, Vector};
use crate::numerics::simd::lanes;
use crate::numerics::symmetric_matrix::{Cholesky, SymmetricMatrix, multiply_rows};
use crate::{Error, Result};

/// Whitened coordinates are clamped here, so that their squares stay finite.
const MAX_COORDINATE: f64 = 1e150;
/// A smaller conditional variance, relative to the marginal one, is rounding error.
const MIN_VARIANCE_RATIO: f64 = 1e-14;

pub struct FullKernelEstimate<'a> {
    /// The marginal kernel, and the one with the conditional standard deviations.
    axis_kernels: [ProductKernel; 2],
    /// The factors of the correlation matrix, whose entries are in range in any units.
    cholesky: Cholesky,
    log_volume: f64,
    origin: Vector,
    whitened: Dataset<'a>,
}

impl<'a> FullKernelEstimate<'a> {
    /// `bandwidth` is the covariance of the kernel.
    pub fn new(bandwidth: &SymmetricMatrix, data: &Dataset<'a>) -> Result<Self> {
        let dimension = data.dimension();
        let sd: Vec<f64> = (0..dimension).map(|k| bandwidth[(k, k)].sqrt()).collect();
        let correlation =
            SymmetricMatrix::from_fn(dimension, |k, l| bandwidth[(k, l)] / sd[k] / sd[l]);
        let inverse = correlation.invert();
        let inverse =
            inverse.filter(|(inverse, _)| inverse.compute_trace() * MIN_VARIANCE_RATIO < 1.0);
        let Some(((precision, log_determinant), cholesky)) = inverse.zip(correlation.factorize())
        else {
            return Err(Error::Input(
                "`bw` is a matrix, so it must be positive definite.".into(),
            ));
        };
        let conditional: Vec<f64> = (0..dimension)
            .map(|k| sd[k] / precision[(k, k)].sqrt())
            .collect();
        let (marginal, region) = (ProductKernel::gaussian(&sd), data.matrix().compute_region());
        let mut estimate = Self {
            log_volume: marginal.compute_log_volume() + 0.5 * log_determinant,
            axis_kernels: [marginal, ProductKernel::gaussian(&conditional)],
            cholesky,
            origin: lanes(|k| 0f64.clamp(region.low[k], region.high[k])),
            whitened: data.clone(),
        };
        estimate.whitened.points.matrix = estimate.whiten(data.matrix());
        Ok(estimate)
    }

    fn whiten(&self, points: &Matrix) -> Matrix<'static> {
        let inverses = self.axis_kernels[0].inverses;
        points.map_points(|point| {
            let scaled = lanes(|k| (point[k] - self.origin[k]) * inverses[k]);
            let clamped = scaled.map(|value| value.clamp(-MAX_COORDINATE, MAX_COORDINATE));
            multiply_rows(&self.cholesky.inverse, clamped)
        })
    }

    fn build_unit_estimate(&self) -> KernelEstimate<'_> {
        let kernel = ProductKernel::gaussian(&vec![1.0; self.whitened.dimension()]);
        KernelEstimate::new(kernel, self.whitened.points.to_borrowed())
    }

    fn divide_by_volume(&self, values: Vec<f64>) -> Vec<f64> {
        values
            .into_iter()
            .map(|value| (value.ln() - self.log_volume).exp())
            .collect()
    }

    pub fn compute_standard_errors(&self, points: &Matrix) -> Vec<f64> {
        let kernel = &self.build_unit_estimate().components[0].kernel;
        self.divide_by_volume(compute_standard_errors(
            kernel,
            &self.whitened,
            &self.whiten(points),
        ))
    }
}

impl MultivariateDensity for FullKernelEstimate<'_> {
    fn evaluate_pdf(&self, points: &Matrix) -> Vec<f64> {
        self.divide_by_volume(
            self.build_unit_estimate()
                .evaluate_pdf(&self.whiten(points)),
        )
    }

    fn evaluate_log_pdf(&self, points: &Matrix) -> Vec<f64> {
        let logs = self
            .build_unit_estimate()
            .evaluate_log_pdf(&self.whiten(points));
        logs.into_iter().map(|log| log - self.log_volume).collect()
    }

    fn draw_samples(&self, count: usize, seed: u64) -> Result<Matrix<'static>> {
        let sd = self.axis_kernels[0].bandwidths;
        Ok(self
            .build_unit_estimate()
            .draw_samples(count, seed)?
            .map_points(|point| {
                let correlated = multiply_rows(&self.cholesky.factor, point);
                lanes(|k| self.origin[k] + sd[k] * correlated[k])
            }))
    }

    fn compute_limits(&self, data: &Dataset) -> Region {
        axes::compute_limits(&self.axis_kernels, data)
    }

    fn build_axes(&self, data: &Dataset) -> [Vec<f64>; 2] {
        axes::build_axes(&self.axis_kernels, data)
    }
}
