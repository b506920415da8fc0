//! The fixed-bandwidth estimator of one variable: its fit, and the queries that need its data.

use extendr_api::prelude::*;
use serde::Deserialize;
use ukde_core::Result;
use ukde_core::density::Side;
use ukde_core::smoother::fixed::compute_unsmoothed_risk;
use ukde_core::spec::{Doubles, KernelEstimator};

use crate::density::{Grid, encode_fit, encode_risks};
use crate::encode::{Value, encode_pairs, record};
use crate::runtime;

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    spec: KernelEstimator<'a>,
    query: Query<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Query<'a> {
    /// The arguments of g, one tuple after another.
    Tuples,
    Atoms,
    Bandwidth,
    /// Without `bw`, the specification's selector chooses it.
    Fit {
        bw: Option<f64>,
        adjust: f64,
        grid: Grid,
    },
    StandardErrors {
        bw: f64,
        #[serde(borrow)]
        points: Doubles<'a>,
    },
    Risk {
        levels: Doubles<'a>,
        upper: Option<bool>,
    },
}

#[extendr]
fn query_kernel(options: List, request: List) -> Robj {
    runtime::run(options, &request, |Request { spec, query }| {
        Ok(match query {
            Query::Tuples => spec.build_design()?.list_arguments().into(),
            Query::Atoms => encode_pairs(["value", "mass"], spec.build_statistic()?.list_atoms()),
            Query::Bandwidth => {
                let selection = spec.select_bandwidth(&spec.build_statistic()?)?;
                record!(
                    bw = selection.bandwidth,
                    curve = encode_pairs(["bw", "criterion"], selection.curve)
                )
            }
            Query::Fit { bw, adjust, grid } => fit_density(&spec, bw, adjust, grid)?,
            Query::StandardErrors { bw, points } => spec
                .build_smoother(bw)?
                .compute_standard_errors(&spec.build_statistic()?, &points)?
                .into(),
            Query::Risk { levels, upper } => {
                let side = Side::BOTH[usize::from(upper.unwrap_or(true))];
                encode_risks(&compute_unsmoothed_risk(
                    &spec.build_statistic()?,
                    &levels,
                    side,
                )?)
            }
        })
    })
}

fn fit_density(spec: &KernelEstimator, bw: Option<f64>, adjust: f64, grid: Grid) -> Result<Value> {
    let statistic = spec.build_statistic()?;
    let bw = adjust
        * match bw {
            Some(bw) => bw,
            None => spec.select_bandwidth(&statistic)?.bandwidth,
        };
    let (density, error) = spec.build_smoother(bw)?.build_density(&statistic)?;
    let named_atoms = spec.list_named_atoms(&statistic);
    encode_fit(
        &density,
        grid,
        record!(bw = bw, error = error, named_atoms = named_atoms),
    )
}

extendr_module! {
    mod kernel;
    fn query_kernel;
}
