//! Boosting, bagging, stacking and the AMISE.

use extendr_api::prelude::*;
use serde::Deserialize;
use ukde_core::Result;
use ukde_core::bandwidth::Method;
use ukde_core::data::{Dataset, WeightedPoints};
use ukde_core::density::{Continuous, Density, KernelMixture};
use ukde_core::ensemble::{amise, bagging, boosting, cross_validation, mise, stacking};
use ukde_core::multivariate::ProductKernel;
use ukde_core::spec::{Doubles, KernelSpec};

use crate::density::{Grid, encode_fit};
use crate::encode::{Value, record};
use crate::multivariate::{Request, StoredComponent};
use crate::runtime;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Query<'a> {
    BoostingBandwidth {
        base: Vec<f64>,
        settings: boosting::Settings,
    },
    Boosting {
        bw: Vec<f64>,
        settings: boosting::Settings,
    },
    Bagging(Bagging),
    Candidates(Vec<f64>),
    #[serde(borrow)]
    Coefficients(Vec<StoredComponent<'a>>),
    Amise {
        plain: Vec<f64>,
        plugin: Vec<f64>,
        rows: Vec<AmiseRow<'a>>,
        cap: f64,
    },
}

/// With a `method`, each resample selects its bandwidths.
#[derive(Deserialize)]
struct Bagging {
    base: Vec<f64>,
    times: usize,
    seed: u64,
    method: Option<Method>,
    /// For one variable: the point masses and the grid of the fit.
    value: Vec<f64>,
    mass: Vec<f64>,
    grid: Option<Grid>,
}

impl Bagging {
    fn fit_resamples(&self, data: &Dataset) -> Result<Value> {
        let settings = bagging::Settings {
            times: self.times,
            seed: self.seed,
            base: &self.base,
            method: self.method.as_ref(),
        };
        let Some(grid) = self.grid else {
            return Ok(record!(
                bw = bagging::select_bandwidths(data, &settings).concat()
            ));
        };
        let members = bagging::fit_terms(data, &settings, 1.0 - self.mass.iter().sum::<f64>());
        let (bandwidths, terms): (Vec<f64>, Vec<_>) = members.into_iter().unzip();
        let atoms = self.value.iter().copied().zip(self.mass.iter().copied());
        let continuous = Continuous::Kernel(KernelMixture::from_terms(terms));
        encode_fit(
            &Density::new(atoms, Some(continuous)),
            grid,
            record!(bw = bandwidths),
        )
    }
}

fn fit_boosted(data: &Dataset, bandwidths: &[f64], settings: boosting::Settings) -> Result<Value> {
    let (product, error) = boosting::fit_boosted(data, bandwidths, settings)?;
    let mut weights = Vec::with_capacity(data.row_count() * product.factors.len());
    for WeightedPoints {
        weights: factor, ..
    } in &product.factors
    {
        weights.extend((0..data.row_count()).map(|row| factor.get(row) / data.get_count(row)));
    }
    Ok(record!(
        weights = weights,
        log_normalizer = product.log_normalizer,
        error = error
    ))
}

#[derive(Deserialize)]
struct AmiseRow<'a> {
    factors: usize,
    #[serde(borrow)]
    kernel: KernelSpec<'a>,
    bw: Doubles<'a>,
}

fn compute_amise(
    data: &Dataset,
    plain: &[f64],
    plugin: &[f64],
    rows: &[AmiseRow],
    cap: f64,
) -> Result<Value> {
    let build = |row: &AmiseRow| {
        (
            row.factors,
            ProductKernel::new(row.kernel.build_kernel(), &row.bw),
        )
    };
    let estimates: Vec<_> = rows.iter().map(build).collect();
    let asymptotic = amise::compute_terms(data, plain, &estimates);
    let simulated = mise::estimate_terms(data, plugin, &estimates, cap)?;
    let encode_row = |(asymptotic, simulated): (amise::Amise, mise::Mise)| {
        record!(
            aiv = asymptotic.variance,
            aisb = asymptotic.squared_bias,
            aiv_plain = asymptotic.plain_variance,
            iv = simulated.variance,
            isb = simulated.squared_bias
        )
    };
    Ok(Value::List(
        std::iter::zip(asymptotic, simulated)
            .map(encode_row)
            .collect(),
    ))
}

#[extendr]
fn query_ensemble(options: List, request: List) -> Robj {
    runtime::run(options, &request, |request: Request<Query>| {
        let data = &request.build_dataset();
        Ok(match &request.query {
            Query::BoostingBandwidth { base, settings } => {
                cross_validation::select_bandwidths(data, base, *settings)?.into()
            }
            Query::Boosting { bw, settings } => fit_boosted(data, bw, *settings)?,
            Query::Bagging(bagging) => bagging.fit_resamples(data)?,
            Query::Candidates(base) => {
                let (candidates, is_tied) = stacking::list_default_bandwidths(data, base);
                record!(
                    bw = Value::List(candidates.into_iter().map(Value::Doubles).collect()),
                    is_tied = is_tied
                )
            }
            Query::Coefficients(candidates) => {
                let kernels: Vec<ProductKernel> = candidates
                    .iter()
                    .map(StoredComponent::build_kernel)
                    .collect();
                stacking::fit_coefficients(data, &kernels).into()
            }
            Query::Amise {
                plain,
                plugin,
                rows,
                cap,
            } => compute_amise(data, plain, plugin, rows, *cap)?,
        })
    })
}

extendr_module! {
    mod ensemble;
    fn query_ensemble;
}
