//! Bandwidths, adaptive fits and queries for several variables.

use extendr_api::prelude::*;
use serde::Deserialize;
use ukde_core::bandwidth::Method;
use ukde_core::data::{Dataset, Matrix};
use ukde_core::density::{Bounds, Continuous, Density, KernelMixture, PiecewiseDensity};
use ukde_core::ensemble::univariate::{convert_mixture, convert_product};
use ukde_core::multivariate::adaptive::fit_adaptive;
use ukde_core::multivariate::{self, MultivariateDensity, bandwidth, replicates};
use ukde_core::smoother::adaptive::AdaptiveSettings;
use ukde_core::spec::{Doubles, KernelSpec};
use ukde_core::{Error, Result};

use crate::density::{Grid, encode_fit};
use crate::encode::{Value, encode, encode_pairs, record};
use crate::multivariate::{Estimate, Request, StoredAdaptive, StoredEstimate};
use crate::runtime;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Query<'a> {
    Bandwidth {
        #[serde(borrow)]
        kernel: KernelSpec<'a>,
        method: Method,
        curve: bool,
    },
    BandwidthMatrix,
    Adaptive(Smoothing),
    AdaptiveErrors {
        smoothing: Smoothing,
        dispersion: f64,
        points: Doubles<'a>,
    },
    /// Low-discrepancy tuples of `m` draws.
    Tuples {
        density: StoredAdaptive,
        m: usize,
        count: usize,
    },
    /// The support of a packed univariate density.
    Support(Doubles<'a>),
    Estimate {
        density: StoredEstimate<'a>,
        query: EstimateQuery<'a>,
    },
}

/// The given bounds of each variable are NaN where they are to be inferred.
#[derive(Deserialize)]
struct Smoothing {
    bounds: Vec<f64>,
    adjust: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum EstimateQuery<'a> {
    Limits,
    Axes,
    Grid {
        #[serde(borrow)]
        x: Doubles<'a>,
        y: Doubles<'a>,
    },
    Density(Doubles<'a>),
    LogDensity(Doubles<'a>),
    StandardErrors(Doubles<'a>),
    Draw {
        count: usize,
        seed: u64,
    },
    Thresholds(Doubles<'a>),
    Modes,
    /// The fields of a univariate fit that has these point masses beside the estimate.
    Univariate {
        value: Vec<f64>,
        mass: Vec<f64>,
        grid: Grid,
    },
}

impl Smoothing {
    fn list_settings(&self) -> Vec<AdaptiveSettings> {
        let build_settings = |&[low, high]: &[f64; 2]| AdaptiveSettings {
            bounds: (!low.is_nan()).then_some(Bounds { low, high }),
            adjust: self.adjust,
            ..AdaptiveSettings::default()
        };
        self.bounds
            .as_chunks()
            .0
            .iter()
            .map(build_settings)
            .collect()
    }
}

#[extendr]
fn query_multivariate(options: List, request: List) -> Robj {
    runtime::run(options, &request, |request: Request<Query>| {
        let data = &request.build_dataset();
        let encode_selection = |bw: Vec<f64>, curve| {
            record!(bw = bw, curve = encode_pairs(["bw", "criterion"], curve))
        };
        Ok(match &request.query {
            Query::Bandwidth {
                kernel,
                method,
                curve,
            } => {
                let selection =
                    bandwidth::select_bandwidths(data, &kernel.build_kernel(), method, *curve)?;
                encode_selection(selection.bandwidths, selection.curve)
            }
            Query::BandwidthMatrix => {
                let (matrix, curve) = bandwidth::select_bandwidth_matrix(data)?;
                encode_selection(matrix.to_values(), curve)
            }
            Query::Adaptive(smoothing) => {
                let fit = fit_adaptive(data, &smoothing.list_settings())?;
                record!(
                    adaptive = encode(&StoredAdaptive::new(&fit.density)),
                    bw = fit.bandwidths,
                    dispersion = fit.dispersion
                )
            }
            Query::AdaptiveErrors {
                smoothing,
                dispersion,
                points,
            } => {
                let points = Matrix::new(points.0, data.dimension());
                replicates::compute_standard_errors(
                    data,
                    &smoothing.list_settings(),
                    *dispersion,
                    &points,
                )?
                .into()
            }
            Query::Tuples { density, m, count } => density
                .unpack()?
                .list_tuples(*count, *m)
                .get_values()
                .to_vec()
                .into(),
            Query::Support(values) => {
                let support = PiecewiseDensity::unpack_values(values)?.get_support();
                vec![support.low, support.high].into()
            }
            Query::Estimate { density, query } => evaluate(
                &density.unpack(&request.build_resampler(data))?,
                data,
                query,
            )?,
        })
    })
}

fn evaluate(estimate: &Estimate, data: &Dataset, query: &EstimateQuery) -> Result<Value> {
    let (density, dimension) = (estimate.as_density(), data.dimension());
    Ok(match query {
        EstimateQuery::Limits => {
            let limits = density.compute_limits(data);
            record!(
                from = limits.low[..dimension].to_vec(),
                to = limits.high[..dimension].to_vec()
            )
        }
        EstimateQuery::Axes => {
            let [x, y] = density.build_axes(data);
            record!(x = x, y = y)
        }
        EstimateQuery::Grid { x, y } => density.evaluate_on_grid([x, y]).into(),
        EstimateQuery::Density(points) => density
            .evaluate_pdf(&Matrix::new(points.0, dimension))
            .into(),
        EstimateQuery::LogDensity(points) => density
            .evaluate_log_pdf(&Matrix::new(points.0, dimension))
            .into(),
        EstimateQuery::StandardErrors(points) => {
            compute_standard_errors(estimate, data, &Matrix::new(points.0, dimension))?.into()
        }
        EstimateQuery::Draw { count, seed } => density
            .draw_samples(*count, *seed)?
            .get_values()
            .to_vec()
            .into(),
        EstimateQuery::Thresholds(levels) => {
            multivariate::compute_hdr_thresholds(density, levels)?.into()
        }
        EstimateQuery::Modes => encode_modes(density, dimension)?,
        EstimateQuery::Univariate { value, mass, grid } => {
            let continuous = convert_to_univariate(estimate, 1.0 - mass.iter().sum::<f64>())?;
            let atoms = value.iter().copied().zip(mass.iter().copied());
            encode_fit(&Density::new(atoms, Some(continuous)), *grid, Value::Null)?
        }
    })
}

fn compute_standard_errors(
    estimate: &Estimate,
    data: &Dataset,
    points: &Matrix,
) -> Result<Vec<f64>> {
    match estimate {
        Estimate::Kernels(estimate) => Ok(multivariate::compute_standard_errors(
            &estimate.components[0].kernel,
            data,
            points,
        )),
        Estimate::Full(estimate) => Ok(estimate.compute_standard_errors(points)),
        Estimate::Product(_) | Estimate::Adaptive(_) => Err(Error::Input(
            "`fit` has no jackknife standard error.".into(),
        )),
    }
}

fn encode_modes(density: &dyn MultivariateDensity, dimension: usize) -> Result<Value> {
    let (points, heights): (Vec<_>, Vec<f64>) =
        multivariate::find_modes(density)?.into_iter().unzip();
    Ok(record!(
        points = Matrix::from_points(&points, dimension)
            .get_values()
            .to_vec(),
        density = heights
    ))
}

fn convert_to_univariate(estimate: &Estimate, mass: f64) -> Result<Continuous<'static>> {
    let terms = match estimate {
        Estimate::Kernels(estimate) => convert_mixture(estimate, mass),
        Estimate::Product(estimate) => vec![convert_product(estimate, mass)?],
        Estimate::Adaptive(estimate) => {
            return Ok(Continuous::Piecewise(
                estimate.to_piecewise().scale_mass(mass),
            ));
        }
        Estimate::Full(_) => {
            return Err(Error::Input(
                "A bandwidth matrix needs several variables.".into(),
            ));
        }
    };
    Ok(Continuous::Kernel(KernelMixture::from_terms(terms)))
}

extendr_module! {
    mod multivariate;
    fn query_multivariate;
}
