//! Histograms that a database has computed.

use extendr_api::prelude::*;
use serde::Deserialize;
use ukde_core::data::atoms::AtomRule;
use ukde_core::data::{Bin, Histogram, SampleSummary};
use ukde_core::spec::Doubles;

use crate::encode::{encode, record};
use crate::runtime;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Query {
    /// The runs of bins to refine, numbered from 1, after this many refinements.
    Unresolved(usize),
    Summary {
        atoms: Option<Vec<f64>>,
        has_weights: bool,
    },
}

#[derive(Deserialize)]
struct BinColumns<'a> {
    #[serde(borrow)]
    low: Doubles<'a>,
    high: Doubles<'a>,
    mean: Doubles<'a>,
    weight: Doubles<'a>,
    count: Doubles<'a>,
    squared_weight: Doubles<'a>,
}

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    bins: BinColumns<'a>,
    query: Query,
}

#[extendr]
fn query_histogram(options: List, request: List) -> Robj {
    runtime::run(options, &request, |Request { bins, query }| {
        let get_bin = |i: usize| Bin {
            low: bins.low[i],
            high: bins.high[i],
            mean: bins.mean[i],
            weight: bins.weight[i],
            count: bins.count[i],
            squared_weight: bins.squared_weight[i],
        };
        let histogram = Histogram::from((0..bins.low.len()).map(get_bin).collect::<Vec<Bin>>());
        match query {
            Query::Unresolved(refinement) => {
                let runs = histogram.find_unresolved_bins(refinement).into_iter();
                let (first, last, coarsening): (Vec<f64>, Vec<f64>, Vec<f64>) = runs
                    .map(|(run, factor)| {
                        (run.start as f64 + 1.0, run.end as f64, f64::from(factor))
                    })
                    .collect();
                Ok(record!(first = first, last = last, coarsening = coarsening))
            }
            Query::Summary { atoms, has_weights } => {
                let rule = atoms.as_deref().map_or(AtomRule::Find, AtomRule::Named);
                Ok(encode(&SampleSummary::from_histogram(
                    &histogram,
                    rule,
                    has_weights,
                )?))
            }
        }
    })
}

extendr_module! {
    mod histogram;
    fn query_histogram;
}
