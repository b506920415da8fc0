//! The adaptive and unsmoothed estimators, and fits composed from other fits.

use extendr_api::prelude::*;
use serde::Deserialize;
use ukde_core::Result;
use ukde_core::density::Side;
use ukde_core::model::{Diagnostics, Estimate, Interval, LeafSpec, Posterior, Statistic, Step};
use ukde_core::spec::Doubles;

use crate::density::{Grid, StoredDensity, encode_density, encode_fit};
use crate::encode::{Value, encode, record};
use crate::runtime;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Query<'a> {
    #[serde(borrow)]
    Leaf(LeafSpec<'a>),
    /// Runs `steps` on `sources`. Without `grid`, the result is only a source for further steps.
    Fit {
        sources: Vec<Source<'a>>,
        steps: Vec<Step<'a>>,
        grid: Option<Grid>,
    },
    /// The arguments of a caller's g.
    Tuples {
        source: Source<'a>,
        statistic: Statistic<'a>,
    },
    Band {
        steps: Vec<Step<'a>>,
        level: f64,
        points: Doubles<'a>,
    },
    RiskIntervals {
        steps: Vec<Step<'a>>,
        level: f64,
        probabilities: Doubles<'a>,
        upper: bool,
    },
}

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    query: Query<'a>,
}

#[derive(Deserialize)]
struct Source<'a> {
    #[serde(borrow)]
    density: StoredDensity<'a>,
    diagnostics: Diagnostics,
}

impl Source<'_> {
    fn unpack(&self) -> Result<Estimate> {
        Ok(Estimate {
            density: self.density.unpack()?.to_piecewise(),
            diagnostics: self.diagnostics,
        })
    }
}

#[extendr]
fn query_model(options: List, request: List) -> Robj {
    runtime::run(options, &request, |Request { query }| match query {
        Query::Leaf(spec) => Ok(encode(&spec.build_leaf()?)),
        Query::Fit {
            sources,
            steps,
            grid,
        } => {
            let sources = sources.iter().map(Source::unpack).collect::<Result<_>>()?;
            let Estimate {
                density,
                diagnostics,
            } = Estimate::from_steps(&steps, sources)?;
            let diagnostics = encode(&diagnostics);
            match grid {
                Some(grid) => encode_fit(&density, grid, record!(diagnostics = diagnostics)),
                None => Ok(record!(
                    density = encode_density(&density),
                    diagnostics = diagnostics
                )),
            }
        }
        Query::Tuples { source, statistic } => {
            let density = source.unpack()?.density;
            let design = statistic
                .plan_tuples(&density)?
                .expect("a caller's `g` has tuples");
            let tuples = design.list_tuples(&density, design.tuple_count);
            Ok(record!(
                arguments = tuples.arguments,
                sizes = encode(&tuples.sizes)
            ))
        }
        Query::Band {
            steps,
            level,
            points,
        } => Ok(encode_intervals(&Posterior::compute_band(
            &steps, &points, level,
        )?)),
        Query::RiskIntervals {
            steps,
            level,
            probabilities,
            upper,
        } => {
            let side = Side::BOTH[usize::from(upper)];
            Ok(encode_intervals(&Posterior::compute_risk_intervals(
                &steps,
                &probabilities,
                side,
                level,
            )?))
        }
    })
}

fn encode_intervals(intervals: &[Interval]) -> Value {
    let collect = |field: fn(&Interval) -> f64| intervals.iter().map(field).collect::<Vec<f64>>();
    record!(
        se = collect(|interval| interval.standard_error),
        lwr = collect(|interval| interval.lower),
        upr = collect(|interval| interval.upper)
    )
}

extendr_module! {
    mod model;
    fn query_model;
}
