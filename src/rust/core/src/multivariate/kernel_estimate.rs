//! A mixture of product-kernel estimates. A plain estimate, Siloko et al. (4), has one component.

use std::borrow::Cow;

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;

use super::{MultivariateDensity, ProductKernel, axes, kernel_sums};
use crate::Result;
use crate::data::{Dataset, Matrix, Region, Resampler, Vector, WeightedPoints};
use crate::numerics::random::draw_items;
use crate::numerics::simd::lanes;
use crate::numerics::{add_logs, parallel};

/// The points of a component, whose weights sum to 1.
pub enum Source<'a> {
    Points(WeightedPoints<'a>),
    /// A resample with this seed. It is drawn when needed, so that one at a time is in memory.
    Resample(&'a Resampler<'a>, u64),
}

pub struct Component<'a> {
    pub kernel: ProductKernel,
    pub source: Source<'a>,
    pub weight: f64,
}

impl Component<'_> {
    pub fn get_points(&self) -> Cow<'_, WeightedPoints<'_>> {
        match &self.source {
            Source::Points(points) => Cow::Borrowed(points),
            Source::Resample(resampler, seed) => Cow::Owned(resampler.draw_points(*seed)),
        }
    }

    fn draw_points(&self, count: usize, seed: u64) -> Vec<Vector> {
        let points = self.get_points();
        let weights = points.weights.to_vec(points.matrix.row_count());
        let rows = WeightedIndex::new(weights).expect("the weights sum to 1");
        draw_items(count, seed, |rng| {
            let mut point = points.matrix.get_point(rng.sample(&rows));
            for (value, bandwidth) in point.iter_mut().zip(self.kernel.get_bandwidths()) {
                *value += bandwidth * self.kernel.univariate.draw_value(rng);
            }
            point
        })
    }
}

pub struct KernelEstimate<'a> {
    pub components: Vec<Component<'a>>,
}

impl<'a> KernelEstimate<'a> {
    pub fn new(kernel: ProductKernel, points: WeightedPoints<'a>) -> Self {
        let source = Source::Points(points);
        Self {
            components: vec![Component {
                kernel,
                source,
                weight: 1.0,
            }],
        }
    }

    fn list_kernels(&self) -> Vec<ProductKernel> {
        self.components
            .iter()
            .map(|component| component.kernel.clone())
            .collect()
    }

    fn add_densities(
        &self,
        sum_kernels: impl Fn(&ProductKernel, &WeightedPoints) -> Vec<f64>,
    ) -> Vec<f64> {
        let evaluate = |component: &Component| {
            let sums = sum_kernels(&component.kernel, &component.get_points());
            convert_to_densities(&component.kernel, component.weight, sums)
        };
        reduce_vectors(&self.components, evaluate, |a, b| a + b)
    }
}

impl MultivariateDensity for KernelEstimate<'_> {
    fn evaluate_pdf(&self, points: &Matrix) -> Vec<f64> {
        self.add_densities(|kernel, sources| kernel_sums::sum_kernels(kernel, sources, points))
    }

    fn evaluate_on_grid(&self, axes: [&[f64]; 2]) -> Vec<f64> {
        self.add_densities(|kernel, sources| kernel_sums::sum_on_grid(kernel, sources, axes))
    }

    fn evaluate_log_pdf(&self, points: &Matrix) -> Vec<f64> {
        let evaluate = |component: &Component| {
            let shift = component.weight.ln() - component.kernel.compute_log_volume();
            let logs =
                kernel_sums::compute_log_sums(&component.kernel, &component.get_points(), points);
            logs.into_iter().map(|log| log + shift).collect()
        };
        reduce_vectors(&self.components, evaluate, add_logs)
    }

    fn draw_samples(&self, count: usize, seed: u64) -> Result<Matrix<'static>> {
        let weights = self.components.iter().map(|component| component.weight);
        let distribution = WeightedIndex::new(weights).expect("the weights sum to 1");
        let mut rows = vec![vec![]; self.components.len()];
        for (row, index) in draw_items(count, seed, |rng| rng.sample(&distribution))
            .into_iter()
            .enumerate()
        {
            rows[index].push(row);
        }
        let mut points = vec![lanes(|_| 0.0); count];
        for (index, (component, rows)) in (1..).zip(self.components.iter().zip(rows)) {
            parallel::checkpoint(None);
            let drawn = component.draw_points(rows.len(), seed.wrapping_add(index << 40));
            rows.into_iter()
                .zip(drawn)
                .for_each(|(row, point)| points[row] = point);
        }
        Ok(Matrix::from_points(
            &points,
            self.components[0].kernel.dimension,
        ))
    }

    fn compute_limits(&self, data: &Dataset) -> Region {
        axes::compute_limits(&self.list_kernels(), data)
    }

    fn build_axes(&self, data: &Dataset) -> [Vec<f64>; 2] {
        axes::build_axes(&self.list_kernels(), data)
    }
}

/// Combines `evaluate` of each of at least one item, element by element.
pub fn reduce_vectors<T>(
    items: &[T],
    evaluate: impl Fn(&T) -> Vec<f64>,
    combine: fn(f64, f64) -> f64,
) -> Vec<f64> {
    let mut results = evaluate(&items[0]);
    for (index, item) in items.iter().enumerate().skip(1) {
        parallel::checkpoint(Some(index as f64 / items.len() as f64));
        for (result, value) in results.iter_mut().zip(evaluate(item)) {
            *result = combine(*result, value);
        }
    }
    results
}

fn convert_to_densities(kernel: &ProductKernel, weight: f64, sums: Vec<f64>) -> Vec<f64> {
    // Two factors, so that a representable density is computed even if the volume overflows.
    let root = (-0.5 * kernel.compute_log_volume()).exp().min(f64::MAX);
    sums.into_iter()
        .map(|sum| weight * sum * root * root)
        .collect()
}

/// The jackknife standard error of the plain estimate, which is that of a weighted mean of kernels.
pub fn compute_standard_errors(
    kernel: &ProductKernel,
    data: &Dataset,
    points: &Matrix,
) -> Vec<f64> {
    let square_weight = |row| data.get_weight(row).powi(2) / data.get_count(row);
    let squared_weights: Vec<f64> = (0..data.row_count()).map(square_weight).collect();
    let sources = WeightedPoints::new(data.matrix(), &squared_weights);
    let means = kernel_sums::sum_kernels(kernel, &data.points, points);
    let sums = kernel_sums::sum_kernels(kernel, &sources, points);
    let squares = kernel_sums::sum_squared_kernels(kernel, &sources, points);
    let compute_error = |i: usize| {
        let scatter =
            squares[i] - 2.0 * means[i] * sums[i] + means[i].powi(2) * data.sum_squared_weights;
        (scatter.max(0.0) / (1.0 - data.sum_squared_weights)).sqrt()
    };
    convert_to_densities(
        kernel,
        1.0,
        (0..points.row_count()).map(compute_error).collect(),
    )
}
