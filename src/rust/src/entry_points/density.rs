//! Queries of a univariate density, whichever estimator made it.

use std::sync::LazyLock;

use extendr_api::prelude::*;
use serde::Deserialize;
use ukde_core::density::{Density, HighestDensityRegion, Side};
use ukde_core::smoother::fixed::ExactEstimate;
use ukde_core::spec::{Doubles, KernelEstimator};

use crate::density::{StoredDensity, encode_risks};
use crate::encode::{Value, encode_pairs, record};
use crate::runtime;

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    density: StoredDensity<'a>,
    query: Query,
    /// The values, probabilities or levels at which to evaluate, none of which is missing.
    points: Doubles<'a>,
    upper: bool,
    source: Option<Source<'a>>,
}

/// What a kernel estimate was fitted to. Logarithms of small values are computed from it.
#[derive(Deserialize)]
struct Source<'a> {
    #[serde(borrow)]
    spec: KernelEstimator<'a>,
    bw: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Query {
    Density,
    LogDensity,
    Mass,
    Derivative(usize),
    Tail,
    LogTail,
    Quantile,
    LogQuantile,
    Risk,
    Moments,
    Mode,
    Modes,
    HighestDensity,
    Draw { count: usize, seed: u64 },
}

#[extendr]
fn query_density(options: List, request: List) -> Robj {
    runtime::run(options, &request, |request: Request| {
        let density = request.density.unpack()?;
        let side = Side::BOTH[usize::from(request.upper)];
        let Some(Source { spec, bw }) = &request.source else {
            return Ok(evaluate(&density, request.query, &request.points, side));
        };
        // Most queries need no small value, and then the data are not read.
        let exact = LazyLock::new(|| {
            spec.build_statistic().map(|statistic| {
                ExactEstimate::new(statistic, spec.kernel.build_kernel().scale_by(*bw))
            })
        });
        let evaluator = |t, function| exact.as_ref().ok()?.evaluate_log(t, function);
        let density = density.with_exact_evaluator(&evaluator);
        Ok(evaluate(&density, request.query, &request.points, side))
    })
}

fn evaluate(density: &Density, query: Query, points: &[f64], side: Side) -> Value {
    match query {
        Query::Density => density.evaluate_pdf(points).into(),
        Query::LogDensity => density.evaluate_log_pdf(points).into(),
        Query::Mass => density.evaluate_pmf(points).into(),
        Query::Derivative(order) => density.evaluate_derivative(points, order).into(),
        Query::Tail => density.evaluate_tail(points, side).into(),
        Query::LogTail => density.evaluate_log_tail(points, side).into(),
        Query::Quantile => density.compute_quantiles(points, side).into(),
        Query::LogQuantile => density.compute_log_quantiles(points, side).into(),
        Query::Risk => encode_risks(&density.compute_risk(points, side)),
        Query::Moments => {
            let moments = density.compute_moments();
            record!(mean = moments.mean, sd = moments.sd)
        }
        Query::Mode => density.find_mode().into(),
        Query::Modes => encode_pairs(["value", "density"], density.find_modes()),
        Query::HighestDensity => {
            encode_regions(points, &density.find_highest_density_regions(points))
        }
        Query::Draw { count, seed } => density.draw_samples(count, seed).into(),
    }
}

/// A row for each interval of each region.
fn encode_regions(levels: &[f64], regions: &[HighestDensityRegion]) -> Value {
    let rows = levels.iter().zip(regions).flat_map(|(&level, region)| {
        region
            .intervals
            .iter()
            .map(move |interval| (level, region.threshold, interval.low, interval.high))
    });
    let (level, density, lower, upper): (Vec<f64>, Vec<f64>, Vec<f64>, Vec<f64>) = rows.collect();
    record!(
        level = level,
        density = density,
        lower = lower,
        upper = upper
    )
}

extendr_module! {
    mod density;
    fn query_density;
}
