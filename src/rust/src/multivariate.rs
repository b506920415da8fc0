//! The data and the density of several variables, as the plain lists that a fit holds.

use serde::{Deserialize, Serialize};
use ukde_core::Result;
use ukde_core::data::{Dataset, Matrix, Resampler, WeightedPoints, Weights};
use ukde_core::density::PiecewiseDensity;
use ukde_core::ensemble::product::ProductEstimate;
use ukde_core::multivariate::adaptive::{AdaptiveDensity, Coordinates, Variable};
use ukde_core::multivariate::gaussian_mixture::{Gaussian, GaussianMixture};
use ukde_core::multivariate::{
    Component, FullKernelEstimate, KernelEstimate, MultivariateDensity, ProductKernel, Source,
};
use ukde_core::numerics::simd::lanes;
use ukde_core::numerics::symmetric_matrix::SymmetricMatrix;
use ukde_core::spec::{DataSpec, Doubles, KernelSpec};

#[derive(Deserialize)]
pub struct Request<'a, Query> {
    #[serde(borrow)]
    data: DataSpec<'a>,
    dimension: usize,
    /// For a marginal of a bagged fit, all the variables of the data.
    sort_keys: Option<Doubles<'a>>,
    pub query: Query,
}

impl<'a, Query> Request<'a, Query> {
    pub fn build_dataset(&self) -> Dataset<'a> {
        let matrix = Matrix::new(self.data.x.0, self.dimension);
        Dataset::new(matrix, self.data.get_weights(), self.data.get_counts())
    }

    pub fn build_resampler<'b>(&'b self, data: &'b Dataset) -> Resampler<'b> {
        let keys = self.sort_keys.as_ref().unwrap_or(&self.data.x);
        Resampler::new(data, Matrix::new(keys.0, keys.len() / data.row_count()))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredEstimate<'a> {
    Kernels(#[serde(borrow)] Vec<StoredComponent<'a>>),
    /// `weights` has the weight of one observation in each row, with a column for each factor.
    Product {
        bw: Doubles<'a>,
        weights: Doubles<'a>,
        log_normalizer: f64,
    },
    /// A bandwidth matrix.
    Full(Doubles<'a>),
    Adaptive(StoredAdaptive),
}

/// Its points are the data, a resample with `seed`, or `x` with `weights`.
#[derive(Deserialize)]
pub struct StoredComponent<'a> {
    #[serde(borrow)]
    kernel: KernelSpec<'a>,
    bw: Doubles<'a>,
    weight: f64,
    seed: Option<u64>,
    x: Option<Doubles<'a>>,
    weights: Option<Doubles<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredAdaptive {
    marginals: Vec<Vec<f64>>,
    mixtures: Vec<StoredMixture>,
}

/// The means and covariances of all the components, one after another.
#[derive(Serialize, Deserialize)]
struct StoredMixture {
    coordinates: Coordinates,
    weights: Vec<f64>,
    means: Vec<f64>,
    covariances: Vec<f64>,
}

/// An estimate that borrows the data and R's vectors.
pub enum Estimate<'a> {
    Kernels(KernelEstimate<'a>),
    Product(ProductEstimate<'a>),
    Full(Box<FullKernelEstimate<'a>>),
    Adaptive(AdaptiveDensity),
}

impl Estimate<'_> {
    pub fn as_density(&self) -> &dyn MultivariateDensity {
        match self {
            Self::Kernels(estimate) => estimate,
            Self::Product(estimate) => estimate,
            Self::Full(estimate) => &**estimate,
            Self::Adaptive(estimate) => estimate,
        }
    }
}

impl StoredEstimate<'_> {
    pub fn unpack<'b>(&'b self, resampler: &'b Resampler) -> Result<Estimate<'b>> {
        let data = resampler.data;
        Ok(match self {
            Self::Kernels(stored) => Estimate::Kernels(KernelEstimate {
                components: stored
                    .iter()
                    .map(|component| component.unpack(resampler))
                    .collect(),
            }),
            Self::Product {
                bw,
                weights,
                log_normalizer,
            } => {
                let build_factor = |weights: &[f64]| WeightedPoints {
                    matrix: data.matrix().to_borrowed(),
                    weights: Weights::PerRow(
                        weights
                            .iter()
                            .zip(0..)
                            .map(|(weight, row)| weight * data.get_count(row))
                            .collect(),
                    ),
                };
                let factors = weights
                    .chunks_exact(data.row_count())
                    .map(build_factor)
                    .collect();
                Estimate::Product(ProductEstimate {
                    kernel: ProductKernel::gaussian(bw),
                    factors,
                    log_normalizer: *log_normalizer,
                })
            }
            Self::Full(values) => {
                let bandwidth = SymmetricMatrix::from_values(values, data.dimension());
                Estimate::Full(Box::new(FullKernelEstimate::new(&bandwidth, data)?))
            }
            Self::Adaptive(stored) => Estimate::Adaptive(stored.unpack()?),
        })
    }
}

impl StoredComponent<'_> {
    pub fn build_kernel(&self) -> ProductKernel {
        ProductKernel::new(self.kernel.build_kernel(), &self.bw)
    }

    fn unpack<'b>(&'b self, resampler: &'b Resampler) -> Component<'b> {
        let source = match (self.seed, self.x.zip(self.weights)) {
            (Some(seed), _) => Source::Resample(resampler, seed),
            (None, Some((x, weights))) => Source::Points(WeightedPoints {
                matrix: Matrix::new(x.0, self.bw.len()),
                weights: Weights::PerRow(weights.0.into()),
            }),
            (None, None) => Source::Points(resampler.data.points.to_borrowed()),
        };
        Component {
            kernel: self.build_kernel(),
            source,
            weight: self.weight,
        }
    }
}

impl StoredAdaptive {
    pub fn new(density: &AdaptiveDensity) -> Self {
        let pack = |(coordinates, mixture): &(Coordinates, GaussianMixture)| {
            let components = || mixture.components.iter();
            StoredMixture {
                coordinates: *coordinates,
                weights: components().map(|gaussian| gaussian.weight).collect(),
                means: components()
                    .flat_map(|gaussian| &gaussian.mean[..mixture.dimension])
                    .copied()
                    .collect(),
                covariances: components()
                    .flat_map(|gaussian| gaussian.covariance.to_values())
                    .collect(),
            }
        };
        Self {
            marginals: density
                .variables
                .iter()
                .map(|variable| variable.density.pack_values())
                .collect(),
            mixtures: density.mixtures.iter().map(pack).collect(),
        }
    }

    pub fn unpack(&self) -> Result<AdaptiveDensity> {
        let dimension = self.marginals.len();
        let unpack_mixture = |stored: &StoredMixture| {
            let build_component = |(index, &weight): (usize, &f64)| Gaussian {
                weight,
                mean: lanes(|k| {
                    if k < dimension {
                        stored.means[index * dimension + k]
                    } else {
                        0.0
                    }
                }),
                covariance: SymmetricMatrix::from_values(
                    &stored.covariances[index * dimension * dimension..],
                    dimension,
                ),
            };
            let components = stored
                .weights
                .iter()
                .enumerate()
                .map(build_component)
                .collect();
            (
                stored.coordinates,
                GaussianMixture {
                    dimension,
                    components,
                },
            )
        };
        let unpack_variable =
            |values: &Vec<f64>| PiecewiseDensity::unpack_values(values).map(Variable::new);
        Ok(AdaptiveDensity {
            variables: self
                .marginals
                .iter()
                .map(unpack_variable)
                .collect::<Result<_>>()?,
            mixtures: self.mixtures.iter().map(unpack_mixture).collect(),
        })
    }
}
