//! The adaptive estimate of several variables as a value.

use rand::RngExt;
use rand::distr::Open01;

use super::coordinates::{Coordinates, Variable, compute_normal_quantile, evaluate_normal_cdf};
use crate::Result;
use crate::data::{Dataset, Matrix, Region, Vector};
use crate::density::{Bounds, PiecewiseDensity, Side};
use crate::multivariate::axes::build_uniform_axis;
use crate::multivariate::gaussian_mixture::{Gaussian, GaussianMixture};
use crate::multivariate::{MultivariateDensity, reduce_vectors};
use crate::numerics::random::{draw_items, generate_sobol_point};
use crate::numerics::simd::lanes;
use crate::numerics::symmetric_matrix::{SymmetricMatrix, multiply_rows};
use crate::numerics::{accumulate, add_logs, parallel};

/// A reflected component with less mass than this within the bounds is left out.
const MIN_IMAGE_MASS: f64 = 1e-8;
/// Default grids end at this normal score, which leaves 1e-4 in each tail, or at the data.
const GRID_SCORE: f64 = 3.72;
/// A uniform axis needs this many steps in the interquartile range.
const MIN_STEPS_PER_SCALE: f64 = 12.0;

/// A sum of Gaussian mixtures, each in its own coordinates. Their weights together sum to 1.
#[derive(Clone, Debug)]
pub struct AdaptiveDensity {
    pub variables: Vec<Variable>,
    pub mixtures: Vec<(Coordinates, GaussianMixture)>,
}

impl AdaptiveDensity {
    fn evaluate_mixture(
        &self,
        (coordinates, mixture): &(Coordinates, GaussianMixture),
        points: &Matrix,
    ) -> Vec<f64> {
        let (mut values, mut logs) = (vec![], vec![0.0; points.row_count()]);
        for (k, variable) in self.variables.iter().enumerate() {
            let column = points.get_column(k);
            let transformed = parallel::map_items(column.len(), 60.0, |row| {
                variable.transform(*coordinates, column[row])
            });
            values.extend(transformed.iter().map(|pair| pair.0));
            // The product of a pole and a zero is zero.
            logs.iter_mut()
                .zip(transformed)
                .for_each(|(log, pair)| *log += pair.1.min(1e300));
        }
        let transformed = Matrix::new(values, points.dimension());
        let densities = match coordinates {
            Coordinates::Scores => mixture.evaluate_log_pdf(&transformed),
            Coordinates::Linear => self.reflect_mixture(mixture).evaluate_log_pdf(&transformed),
        };
        logs.into_iter()
            .zip(densities)
            .map(|(jacobian, density)| jacobian + density)
            .collect()
    }

    /// The mixture and its mirror images in the bounds, which together keep its mass within them.
    fn reflect_mixture(&self, mixture: &GaussianMixture) -> GaussianMixture {
        let mut images: Vec<(Gaussian, f64)> = mixture
            .components
            .iter()
            .map(|&gaussian| (gaussian, gaussian.weight))
            .collect();
        for (k, bounds) in self
            .variables
            .iter()
            .map(Variable::get_linear_bounds)
            .enumerate()
        {
            let reflect = |(gaussian, mass)| reflect_component(gaussian, mass, k, bounds);
            images = images.into_iter().flat_map(reflect).collect();
        }
        GaussianMixture {
            dimension: mixture.dimension,
            components: images.into_iter().map(|image| image.0).collect(),
        }
    }

    /// A function from independent uniform numbers to a draw.
    fn build_sampler(&self) -> impl Fn(&mut dyn Iterator<Item = f64>) -> Vector + Sync {
        let mut components = vec![];
        for (coordinates, mixture) in &self.mixtures {
            let factorize = |gaussian: &Gaussian| {
                gaussian
                    .covariance
                    .factorize()
                    .expect("positive definite")
                    .factor
            };
            components.extend(
                mixture
                    .components
                    .iter()
                    .map(|gaussian| (*coordinates, gaussian, factorize(gaussian))),
            );
        }
        let cumulative = accumulate(
            components[..components.len() - 1]
                .iter()
                .map(|component| component.1.weight),
        );
        move |uniforms| {
            let level = uniforms.next().expect("uniform numbers are unlimited");
            let (coordinates, gaussian, factor) =
                &components[cumulative.partition_point(|&sum| sum < level)];
            let mut normals = Vector::default();
            for (normal, uniform) in normals[..self.variables.len()].iter_mut().zip(uniforms) {
                *normal = compute_normal_quantile(uniform);
            }
            let offset = multiply_rows(factor, normals);
            lanes(|k| {
                self.variables.get(k).map_or(0.0, |variable| {
                    variable.invert(*coordinates, gaussian.mean[k] + offset[k])
                })
            })
        }
    }

    /// The rows of `tuple_count` low-discrepancy tuples of `size` independent draws, in turn.
    pub fn list_tuples(&self, tuple_count: usize, size: usize) -> Matrix<'static> {
        let sample = self.build_sampler();
        let tuples = parallel::map_items(tuple_count, 400.0 * size as f64, |index| {
            let mut uniforms = generate_sobol_point(index, 1 << 16);
            (0..size)
                .map(|_| sample(&mut uniforms))
                .collect::<Vec<Vector>>()
        });
        Matrix::from_points(&tuples.concat(), self.variables.len())
    }

    /// The estimate of one variable in the form that univariate fits have.
    pub fn to_piecewise(&self) -> PiecewiseDensity {
        let variable = &self.variables[0];
        let invert = |step: i32| variable.invert(Coordinates::Scores, 0.25 * f64::from(step));
        let mut breakpoints: Vec<f64> = (-32..=32).map(invert).collect();
        breakpoints.extend(variable.density.get_edges());
        breakpoints.sort_by(f64::total_cmp);
        let evaluate = |points: &[f64], densities: &mut [f64]| {
            densities.copy_from_slice(&self.evaluate_pdf(&Matrix::new(points, 1)));
        };
        PiecewiseDensity::from_function(&breakpoints, evaluate, [None, None], 1e-6).normalize_mass()
    }
}

/// The images of `gaussian` along variable `k`, each with its approximate mass within the bounds.
fn reflect_component(
    gaussian: Gaussian,
    mass: f64,
    k: usize,
    bounds: Bounds,
) -> impl Iterator<Item = (Gaussian, f64)> {
    let sd = gaussian.covariance[(k, k)].sqrt();
    bounds
        .list_images(6.0 * sd)
        .into_iter()
        .filter_map(move |image| {
            // The component whose density at t is the original's at the image of t.
            let mut mean = gaussian.mean;
            mean[k] = image.slope * (mean[k] - image.apply(0.0));
            let get_sign = |index: usize| if index == k { image.slope } else { 1.0 };
            let covariance = SymmetricMatrix::from_fn(gaussian.covariance.dimension, |i, j| {
                get_sign(i) * get_sign(j) * gaussian.covariance[(i, j)]
            });
            let inside =
                mass * (2.0 * evaluate_normal_cdf(-(mean[k] - bounds.clamp(mean[k])).abs() / sd));
            (image.side.is_none() || inside > MIN_IMAGE_MASS).then_some((
                Gaussian {
                    mean,
                    covariance,
                    ..gaussian
                },
                inside,
            ))
        })
}

impl MultivariateDensity for AdaptiveDensity {
    fn evaluate_log_pdf(&self, points: &Matrix) -> Vec<f64> {
        reduce_vectors(
            &self.mixtures,
            |mixture| self.evaluate_mixture(mixture, points),
            add_logs,
        )
    }

    fn draw_samples(&self, count: usize, seed: u64) -> Result<Matrix<'static>> {
        let sample = self.build_sampler();
        let points = draw_items(count, seed, |rng| sample(&mut rng.sample_iter(Open01)));
        Ok(Matrix::from_points(&points, self.variables.len()))
    }

    fn compute_limits(&self, data: &Dataset) -> Region {
        let compute_corner = |side: Side| {
            lanes(|k| {
                self.variables.get(k).map_or(0.0, |variable| {
                    variable.invert(Coordinates::Scores, side.sign() * GRID_SCORE)
                })
            })
        };
        let [low, high] = Side::BOTH.map(compute_corner);
        Region { low, high }.unite(&data.matrix().compute_region())
    }

    /// A uniform axis, and if that is too coarse for the bulk, also lines at uniform normal scores.
    fn build_axes(&self, data: &Dataset) -> [Vec<f64>; 2] {
        let limits = self.compute_limits(data);
        [0, 1].map(|k| {
            let (variable, mut axis) = (&self.variables[k], build_uniform_axis(&limits, k));
            if (axis[1] - axis[0]) * MIN_STEPS_PER_SCALE > variable.get_scale() {
                axis.extend((-75..=75).map(|step| {
                    variable.invert(Coordinates::Scores, GRID_SCORE * f64::from(step) / 75.0)
                }));
                axis.sort_by(f64::total_cmp);
            }
            axis.dedup();
            axis
        })
    }
}
