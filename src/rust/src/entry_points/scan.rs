//! One quick read of a vector, for R's argument checks.

use extendr_api::prelude::*;
use serde::Deserialize;
use ukde_core::numerics::scan::ValueSummary;
use ukde_core::spec::Doubles;

use crate::encode::record;
use crate::runtime;

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    values: Doubles<'a>,
}

#[extendr]
fn scan_values(options: List, request: List) -> Robj {
    runtime::run(options, &request, |Request { values }| {
        let ValueSummary {
            low,
            high,
            finite,
            integral,
        } = ValueSummary::from_values(&values);
        Ok(record!(
            low = low,
            high = high,
            finite = finite,
            integral = integral
        ))
    })
}

extendr_module! {
    mod scan;
    fn scan_values;
}
