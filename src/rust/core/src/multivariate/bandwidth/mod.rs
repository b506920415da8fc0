//! Choosing a bandwidth for each variable.

mod criterion;
mod full;
mod newton;

use std::f64::consts::LN_2;

use self::criterion::{Criterion, compute_gaussian_roughness};
pub use self::full::select_bandwidth_matrix;
use super::kernel_sums::{Derivatives, Pairs};
use crate::bandwidth::{self, Method};
use crate::data::Dataset;
use crate::data::atoms::{AtomPartition, AtomRule};
use crate::data::{Sample, Ties};
use crate::density::Bounds;
use crate::kernel::Kernel;
use crate::limits::SPREAD_RANGE;
use crate::numerics::simd::{LANES, Lanes, lanes};
use crate::statistic::{Points, Statistic};
use crate::{Error, Result};

/// The rows on one side of the pairs, for a smooth functional and for cross-validation.
pub const PLUGIN_ROWS: usize = 1000;
const LSCV_ROWS: usize = 4000;
/// Above this sample size a search starts near the univariate bandwidths, if they are far below the
/// normal reference, since the steps down to them are the slowest on long tails.
const MAX_SIZE_FROM_REFERENCE: f64 = 30_000.0;
const CURVE_SPAN: [f64; 2] = [0.55, 1.8];

#[derive(Clone, Debug)]
pub struct Selection {
    pub bandwidths: Vec<f64>,
    /// The first variable's bandwidth and the criterion, along common multiples of the bandwidths.
    pub curve: Vec<(f64, f64)>,
}

/// Bandwidths are chosen for the Gaussian kernel, and rescaled to smooth as much with any other.
pub fn select_bandwidths(
    data: &Dataset,
    kernel: &Kernel,
    method: &Method,
    with_curve: bool,
) -> Result<Selection> {
    let mut search = Search::new(data, method)?;
    let (criterion, logs) = search.select_logs(method)?;
    let factor = kernel.compute_canonical_factor(data.dimension());
    let rescaled = |logs| -> Vec<f64> {
        criterion
            .compute_bandwidths(logs)
            .iter()
            .map(|h| factor * h)
            .collect()
    };
    // Many rows make the curve costly, and smooth enough for few points to show it.
    let step = if data.row_count() < 100_000 {
        0.11
    } else {
        0.21
    };
    let grid =
        with_curve.then(|| criterion.evaluate_on_grid(&mut search.pairs, logs, CURVE_SPAN, step));
    let point = |(logs, value)| (rescaled(logs)[0], criterion.convert_to_data_units(value));
    Ok(Selection {
        bandwidths: rescaled(logs),
        curve: grid.into_iter().flatten().map(point).collect(),
    })
}

/// The bandwidths of a Gaussian kernel.
pub fn select_gaussian_bandwidths(data: &Dataset, method: &Method) -> Result<Vec<f64>> {
    let (criterion, logs) = Search::new(data, method)?.select_logs(method)?;
    Ok(criterion.compute_bandwidths(logs))
}

pub fn select_univariate(sample: Sample, method: &Method) -> Result<f64> {
    let points = Statistic::Points(Points::from_observations(sample, AtomRule::Named(&[]))?);
    Ok(bandwidth::select_bandwidth(&points, &Kernel::gaussian(), Bounds::NONE, method)?.bandwidth)
}

/// The pilot for estimating the integrated squared derivatives of order `order`, as a multiple of
/// the bandwidth that minimises the AMISE. For normal data it makes the bias from smoothing cancel
/// that from pairing each observation with itself.
pub fn compute_pilot_ratio(data: &Dataset, order: usize) -> f64 {
    let (d, order) = (data.dimension() as f64, order as f64);
    let constant = 2f64.powf(0.5 * d + order + 2.0) / (d + 2.0 * order);
    (constant * data.sum_squared_weights).powf((d + 2.0 * order + 2.0).recip())
        / compute_normal_ratio(data)
}

/// The normal reference bandwidth over the standard deviation.
fn compute_normal_ratio(data: &Dataset) -> f64 {
    let d = data.dimension() as f64;
    (4.0 * data.sum_squared_weights / (d + 2.0)).powf((d + 4.0).recip())
}

/// The scale and the ties of one variable.
struct Marginal<'a> {
    /// Without its point masses, which say nothing about the spread of the other values.
    partition: AtomPartition<'a>,
    spread: f64,
    ties: Ties,
}

impl<'a> Marginal<'a> {
    fn new(data: &'a Dataset, k: usize, is_robust: bool) -> Result<Self> {
        let rule = if is_robust {
            AtomRule::Find
        } else {
            AtomRule::Named(&[])
        };
        let partition = AtomPartition::new(data.get_marginal(k), rule)?;
        let sample = partition.continuous();
        let (sd, [lower, _, upper]) = (sample.compute_sd(), sample.get_quartiles());
        if !SPREAD_RANGE.contains(&sd) {
            return Err(Error::Limit(format!(
                "The spread of column {} of `x` must lie between {:e} and {:e}. Rescale it.",
                k + 1,
                SPREAD_RANGE.start,
                SPREAD_RANGE.end
            )));
        }
        let robust = Some((upper - lower) / 1.349)
            .filter(|spread| is_robust && SPREAD_RANGE.contains(spread));
        let (spread, ties) = (
            robust.map_or(sd, |spread| spread.min(sd)),
            sample.describe_ties(),
        );
        Ok(Self {
            partition,
            spread,
            ties,
        })
    }

    fn has_ties(&self) -> bool {
        let has_atoms = self.partition.continuous().n < self.partition.whole.n;
        has_atoms || self.ties.dispersion > 1.0 || self.ties.is_tied()
    }
}

struct Search<'a> {
    data: &'a Dataset<'a>,
    pairs: Pairs<'a>,
    /// The normal reference bandwidths, which are the unit of every criterion.
    unit: Vec<f64>,
    /// Logs of bandwidths: the least that hides each variable's rounding and, if any variable is
    /// tied, the default for each by itself.
    rounding_logs: Lanes,
    marginal_logs: Lanes,
    start: Lanes,
}

impl<'a> Search<'a> {
    fn new(data: &'a Dataset, method: &Method) -> Result<Self> {
        let is_robust = *method != Method::Normal;
        let describe = |k| Marginal::new(data, k, is_robust);
        let marginals: Vec<Marginal> =
            (0..data.dimension()).map(describe).collect::<Result<_>>()?;
        let unit: Vec<f64> = marginals
            .iter()
            .map(|marginal| marginal.spread * compute_normal_ratio(data))
            .collect();
        let (mut rounding_logs, mut marginal_logs) = ([0.0; LANES], [f64::MIN; LANES]);
        let mut start = [0.0; LANES];
        for (k, marginal) in marginals.iter().enumerate() {
            rounding_logs[k] = (marginal.ties.compute_min_bandwidth() / unit[k])
                .max(1e-15)
                .ln();
            let has_ties = marginals.iter().any(Marginal::has_ties);
            if is_robust && (has_ties || data.n > MAX_SIZE_FROM_REFERENCE) {
                let sample = marginal.partition.continuous().clone();
                let log = (select_univariate(sample, &Method::Plugin)? / unit[k]).ln();
                marginal_logs[k] = if has_ties { log } else { f64::MIN };
                start[k] = f64::from(data.n > MAX_SIZE_FROM_REFERENCE) * (log + 1.0).min(0.0);
            }
        }
        let pairs = Pairs::with_thinning(
            data,
            if *method == Method::Lscv {
                LSCV_ROWS
            } else {
                PLUGIN_ROWS
            },
        );
        Ok(Self {
            data,
            pairs,
            unit,
            rounding_logs,
            marginal_logs,
            start,
        })
    }

    fn select_logs(&mut self, method: &Method) -> Result<(Criterion, Lanes)> {
        match method {
            Method::Normal => Ok((self.build_normal_criterion(), [0.0; LANES])),
            Method::Plugin => Ok(self.select_plug_in()),
            Method::Amise => Ok(self.select_amise()),
            Method::Lscv => self.select_lscv(),
            _ => Err(Error::Input(
                "This method needs `x` to have one column. The default, \"plugin\", works here."
                    .into(),
            )),
        }
    }

    fn minimize(&mut self, criterion: &Criterion, start: Lanes, lower_bounds: Lanes) -> Lanes {
        newton::minimize(
            |logs| criterion.expand(&mut self.pairs, logs),
            start,
            lower_bounds,
        )
    }

    /// The AMISE for independent normal variables.
    fn build_normal_criterion(&self) -> Criterion {
        let dimension = self.data.dimension();
        let scale = compute_gaussian_roughness(dimension)
            * compute_normal_ratio(self.data).powi(dimension as i32 + 4);
        let roughness = |k, l| scale * if k == l { 0.75 } else { 0.25 };
        Criterion::amise(&self.unit, self.data.sum_squared_weights, roughness)
    }

    /// The local minimum nearest the normal reference. Ties can bias a bandwidth down to its
    /// lower bound, and the others with it. Each variable then gets at least what it would by
    /// itself, though one at its bound no more of its normal reference than the others get of theirs.
    fn select_plug_in(&mut self) -> (Criterion, Lanes) {
        let criterion = Criterion::plugin(&self.unit, self.data.sum_squared_weights);
        let lower_bounds = lanes(|k| self.rounding_logs[k].max(self.marginal_logs[k] - 8f64.ln()));
        let mut logs = self.minimize(&criterion, self.start, lower_bounds);
        let is_at_floor = |k: usize| logs[k] < (lower_bounds[k] + 0.2).min(self.marginal_logs[k]);
        let free: Vec<usize> = (0..self.data.dimension())
            .filter(|&k| !is_at_floor(k))
            .collect();
        if free.len() < self.data.dimension() {
            let fraction = |&k: &usize| logs[k].max(self.marginal_logs[k]) / free.len() as f64;
            let others = free.iter().map(fraction).sum();
            let maximum = |k: usize| if is_at_floor(k) { others } else { f64::MAX };
            let raised = lanes(|k| lower_bounds[k].max(self.marginal_logs[k].min(maximum(k))));
            logs = self.minimize(&criterion, logs, raised);
        }
        (criterion, logs)
    }

    fn select_amise(&mut self) -> (Criterion, Lanes) {
        let (plugin, start) = self.select_plug_in();
        let ratio = compute_pilot_ratio(self.data, 2);
        let pilots: Vec<f64> = plugin
            .compute_bandwidths(start)
            .iter()
            .map(|h| ratio * h)
            .collect();
        let derivatives = Derivatives::new(2, pilots.len());
        let means = self.pairs.compute_means(&pilots, &derivatives);
        let inverse = |k: usize| self.unit[k] / pilots[k];
        let per_volume: f64 = (0..pilots.len()).map(inverse).product();
        let roughness = |k, l| {
            means[derivatives.find_index(&[k, l])] * per_volume * (inverse(k) * inverse(l)).powi(2)
        };
        let criterion = Criterion::amise(&self.unit, self.data.sum_squared_weights, roughness);
        let logs = self.minimize(&criterion, start, self.rounding_logs);
        (criterion, logs)
    }

    /// Ties send this criterion to minus infinity at zero, so the answer is the lowest interior
    /// minimum that can be reached from the local minima along multiples of the default.
    fn select_lscv(&mut self) -> Result<(Criterion, Lanes)> {
        let (_, default) = self.select_plug_in();
        let criterion = Criterion::lscv(&self.unit, self.data.sum_squared_weights);
        let grid = criterion.evaluate_on_grid(&mut self.pairs, default, [1.0 / 8.0, 3.0], 0.18);
        let minima = grid.array_windows().filter(|[a, b, c]| b.1 <= a.1.min(c.1));
        let mut minima: Vec<(Lanes, f64)> = minima.map(|[_, minimum, _]| *minimum).collect();
        minima.sort_by(|a, b| a.1.total_cmp(&b.1));
        // Below a quarter of the gap between its values, a variable's criterion sees only its ties.
        let lower_bounds = lanes(|k| (self.rounding_logs[k] - LN_2).max(default[k] - 6.0 * LN_2));
        for start in minima.into_iter().map(|(logs, _)| logs).chain([default]) {
            let logs = self.minimize(&criterion, start, lower_bounds);
            if (0..self.data.dimension()).all(|k| logs[k] > lower_bounds[k]) {
                return Ok((criterion, logs));
            }
        }
        Err(Error::NoMinimum(
            "The \"lscv\" criterion has no minimum for `x`: it keeps falling as a bandwidth \
             shrinks, which tied values cause. Use the default, `method = \"plugin\"`."
                .into(),
        ))
    }
}
