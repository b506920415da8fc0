//! Bandwidth selectors for one variable. Each works on a [`Distribution`], whatever its g.
//! Within this module, bandwidths are in units of the values' spread.

mod criterion;
mod cross_validation;
mod functionals;
mod plug_in;
mod search;
mod spectrum_cache;
#[cfg(test)]
mod tests;

use crate::data::{Ties, is_nearly_equal};
use crate::density::Bounds;
use crate::kernel::Kernel;
use crate::limits::SPREAD_RANGE;
use crate::statistic::spectrum::Variance;
use crate::statistic::{Distribution, Statistic, SummaryStatistics, Sums};
use crate::{Error, Result};

/// A new selector needs a variant here, and an arm in [`select_bandwidth`].
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Plugin,
    Lscv,
    Ucv,
    /// The weights of the kernel must be the contrast coefficients.
    Contrast,
    Amise,
    Normal,
    #[serde(rename = "sj")]
    SheatherJones,
    Bcv,
    Scv,
    RootN,
    Nrd0,
    Nrd,
}

#[derive(Clone, Debug)]
pub struct Selection {
    pub bandwidth: f64,
    /// The criterion, as (bandwidth, value).
    pub curve: Vec<(f64, f64)>,
}

impl Selection {
    /// The same for a kernel that needs `factor` times the bandwidth.
    fn scale_bandwidth(mut self, factor: f64) -> Self {
        self.bandwidth *= factor;
        self.curve.iter_mut().for_each(|point| point.0 *= factor);
        self
    }

    /// The same for values that are `unit` times as large. Criteria are in units of a density.
    fn convert_units(mut self, unit: f64) -> Self {
        self.curve.iter_mut().for_each(|point| point.1 /= unit);
        self.scale_bandwidth(unit)
    }
}

/// The inputs of every selector.
struct Selector<'a> {
    distribution: &'a dyn Distribution,
    /// The same distribution, if it is of sums, whose MISE can be modelled exactly.
    sums: Option<&'a Sums<'a>>,
    kernel: &'a Kernel,
    bounds: Bounds,
    summary: SummaryStatistics,
    spread: f64,
    /// `Ties::NONE` for the selectors that ignore ties, which saves them a read of the data.
    ties: Ties,
}

pub fn select_bandwidth(
    statistic: &Statistic,
    kernel: &Kernel,
    bounds: Bounds,
    method: &Method,
) -> Result<Selection> {
    let mut selector = Selector::new(&**statistic, kernel, bounds, method)?;
    if let Statistic::Sums(sums) = statistic {
        selector.sums = Some(sums);
    }
    let selection = match method {
        Method::Plugin => selector.select_plug_in()?,
        Method::Normal => selector.select_normal_reference()?,
        Method::Lscv => selector.select_least_squares(Variance::Independent)?,
        Method::Ucv => selector.select_least_squares(Variance::Disjoint)?,
        Method::Contrast => selector.select_contrast(kernel)?,
        Method::Bcv => selector.select_biased_cross_validation()?,
        Method::Amise => selector.select_amise()?,
        Method::SheatherJones => selector.select_sheather_jones()?,
        Method::Scv => selector.select_smoothed_cross_validation()?,
        Method::RootN => selector.select_root_n()?,
        Method::Nrd0 => selector.select_rule_of_thumb(0.9),
        Method::Nrd => selector.select_rule_of_thumb(1.06),
    }
    .convert_units(selector.spread);
    if !selection.bandwidth.is_normal() {
        return Err(Error::Limit(
            "The bandwidth for this `method` underflows. Use \"plugin\".".into(),
        ));
    }
    Ok(selection)
}

impl<'a> Selector<'a> {
    fn new(
        distribution: &'a dyn Distribution,
        kernel: &'a Kernel,
        bounds: Bounds,
        method: &Method,
    ) -> Result<Self> {
        let Bounds { low, high } = distribution.find_range(Bounds::NONE);
        let summary = (high > low && !is_nearly_equal(low, high)).then(|| distribution.summarize());
        let Some(summary) = summary.filter(|summary| summary.compute_robust_scale() > 0.0) else {
            return Err(Error::Input(
                "The values from `x` are all equal, so no bandwidth can be chosen. Give `bw` as a number.".into(),
            ));
        };
        if !SPREAD_RANGE.contains(&summary.compute_robust_scale()) || !summary.sd.is_finite() {
            return Err(Error::Limit(format!(
                "The spread of `x` must lie between {:e} and {:e}. Rescale `x`.",
                SPREAD_RANGE.start, SPREAD_RANGE.end
            )));
        }
        let ties = match method {
            Method::Plugin | Method::Lscv | Method::Ucv | Method::Contrast | Method::Bcv => {
                distribution.describe_ties()
            }
            _ => Ties::NONE,
        };
        // Quartiles that lie within one near tie say nothing about the spread.
        let spread =
            Some(summary.compute_robust_scale()).filter(|&scale| scale > 1e-4 * ties.resolution);
        Ok(Self {
            distribution,
            sums: None,
            kernel,
            bounds,
            summary,
            spread: spread.unwrap_or(summary.sd),
            ties,
        })
    }

    /// The normal reference bandwidth for a Gaussian kernel, from which searches start.
    fn compute_reference_bandwidth(&self) -> f64 {
        1.06 * self.summary.effective_size.powf(-0.2)
    }

    /// Terrell's bound: no density with this standard deviation needs a larger Gaussian bandwidth.
    fn compute_oversmoothed_bandwidth(&self) -> f64 {
        1.144 * self.summary.sd / self.spread * self.summary.effective_size.powf(-0.2)
    }

    /// Below this Gaussian bandwidth, an estimate shows the rounding.
    fn compute_min_bandwidth(&self) -> f64 {
        self.ties.compute_min_bandwidth() / self.spread
    }

    /// No criterion has a minimum above this.
    fn compute_max_bandwidth(&self) -> f64 {
        (64.0 * self.summary.sd / self.spread).min(1e12)
    }
}
