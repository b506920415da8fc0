//! Selects the bandwidths of a boosted estimate by least-squares cross-validation.

use std::f64::consts::SQRT_2;

use super::boosting::{Settings, build_factors, integrate_exactly};
use super::min_bandwidth::{compute_min_bandwidths, scale_bandwidths};
use super::product::ProductEstimate;
use super::quadrature::{Accuracy, Quadrature};
use super::univariate::with_compressed_data;
use crate::Result;
use crate::data::{Dataset, Region, Vector};
use crate::multivariate::ProductKernel;

/// Candidate `level` is the largest multiple times 2^(-level / LEVELS_PER_OCTAVE).
const LEVELS_PER_OCTAVE: f64 = 8.0;
const LAST_LEVEL: usize = 16;
/// With many steps, the search may continue this far to find a feasible candidate.
const MAX_LEVEL: usize = 96;
/// A candidate is infeasible if one observation's own kernels hold more than this fraction of the
/// mass, and more than three times 1 / n.
const MAX_OWN_MASS: f64 = 0.015;
/// At this multiple only a far outlier is isolated. Wider kernels would hide that it has the mass.
const OUTLIER_MULTIPLE: f64 = 6.0;
/// The half-width of the dense window in plain bandwidths, for one and for two variables.
const WINDOW_RADII: [f64; 2] = [400.0, 64.0];
const MIN_WINDOWED_SIZE: f64 = 20_000.0;

/// The best of a geometric grid of common multiples of the plain bandwidths `base`.
pub fn select_bandwidths(data: &Dataset, base: &[f64], settings: Settings) -> Result<Vec<f64>> {
    let dimension = data.dimension() as f64;
    // Cancelling the leading bias turns the rate n^(-1 / (d + 4)) into n^(-1 / (d + 8)).
    let growth = (data.n / 200.0).powf((dimension + 4.0).recip() - (dimension + 8.0).recip());
    let minimums = compute_min_bandwidths(data, base);
    let get_bandwidths = |multiple: f64| scale_bandwidths(base, growth * multiple, &minimums);
    let window = (settings.steps <= 1)
        .then(|| select_dense_rows(data, base))
        .flatten();
    let counts: Option<Vec<f64>> = window
        .as_ref()
        .map(|rows| rows.iter().map(|&row| data.get_count(row)).collect());
    let dense =
        window.map(|rows| Dataset::new(data.matrix().select_rows(&rows), None, counts.as_deref()));
    let multiple = with_compressed_data(dense.as_ref().unwrap_or(data), 0.5 * base[0], |data| {
        search_multiples(settings.steps, |multiple| {
            let bandwidths = get_bandwidths(multiple);
            let volume: f64 = bandwidths
                .iter()
                .zip(base)
                .map(|(h, unit)| h / unit)
                .product();
            Ok(evaluate_criterion(data, &bandwidths, settings)? / volume)
        })
    })?;
    Ok(get_bandwidths(multiple))
}

/// For a large sample with long tails, the rows in its densest window. The squared error lies almost
/// all there, and the cost of the criterion almost all in the tails.
fn select_dense_rows(data: &Dataset, base: &[f64]) -> Option<Vec<usize>> {
    let radius = *WINDOW_RADII
        .get(data.dimension() - 1)
        .filter(|_| data.n > MIN_WINDOWED_SIZE)?;
    let (matrix, unit) = (data.matrix(), ProductKernel::gaussian(base).bandwidths);
    let region = matrix.compute_region();
    (0..base.len()).find(|&k| region.get_width(k) > 4.0 * radius * base[k])?;
    let probes: Vec<(Vector, f64)> = data
        .thin_rows(256)
        .into_iter()
        .map(|(row, weight)| (matrix.get_point(row), weight))
        .collect();
    let compute_mass = |center: Vector| -> f64 {
        let inner = Region::from_point(center).widen_by(unit, 0.25 * radius);
        probes
            .iter()
            .filter(|probe| inner.contains(probe.0))
            .map(|probe| probe.1)
            .sum()
    };
    let center = probes
        .iter()
        .max_by_key(|probe| (compute_mass(probe.0) as f32).to_bits())?
        .0;
    let window = Region::from_point(center).widen_by(unit, radius);
    Some(
        (0..data.row_count())
            .filter(|&row| window.contains(matrix.get_point(row)))
            .collect(),
    )
}

fn search_multiples(steps: usize, evaluate: impl Fn(f64) -> Result<f64>) -> Result<f64> {
    let mut largest = SQRT_2.max((steps + 1) as f64);
    if largest > OUTLIER_MULTIPLE && evaluate(OUTLIER_MULTIPLE)? == f64::INFINITY {
        largest = OUTLIER_MULTIPLE;
    }
    let get_multiple = |level: usize| largest * (-(level as f64) / LEVELS_PER_OCTAVE).exp2();
    let keep_better = |best: (f64, usize), level: usize| -> Result<(f64, usize)> {
        let value = evaluate(get_multiple(level))?;
        Ok(if value < best.0 { (value, level) } else { best })
    };
    // The criterion is smooth over four levels, so the others matter only beside the best.
    let mut best = (f64::INFINITY, 0);
    for level in (0..=MAX_LEVEL).step_by(4) {
        if level <= LAST_LEVEL || best.0 == f64::INFINITY {
            best = keep_better(best, level)?;
        }
    }
    for stride in [2, 1] {
        let center = best.1;
        let mut neighbors =
            (0..=LAST_LEVEL.max(center)).filter(|level| level.abs_diff(center) == stride);
        best = neighbors.try_fold(best, keep_better)?;
    }
    Ok(get_multiple(best.1))
}

/// The integral of the squared estimate, less twice its mean at held-out observations, in units of
/// the bandwidths. The weights and the constant keep their values from all the data. It is
/// infinite for an infeasible candidate.
fn evaluate_criterion(data: &Dataset, bandwidths: &[f64], settings: Settings) -> Result<f64> {
    let mut held_out_logs = vec![0.0; data.row_count()];
    let product = build_factors(data, bandwidths, settings, Some(&mut held_out_logs));
    let quadrature = Quadrature::new(&product, Accuracy::Ranking, settings.seed)?;
    let logs = product.evaluate_log_product(&quadrature.nodes);
    let mut constant = quadrature.integrate(&logs, 1.0);
    if constant.error > 0.0 {
        constant = integrate_exactly(&product).unwrap_or(constant);
    }
    if compute_max_own_log_mass(data, &product) - constant.log > MAX_OWN_MASS.max(3.0 / data.n).ln()
    {
        return Ok(f64::INFINITY);
    }
    let weigh_density =
        |(row, log): (usize, f64)| data.get_weight(row) * (log - constant.log).exp();
    let mean: f64 = held_out_logs
        .into_iter()
        .enumerate()
        .map(weigh_density)
        .sum();
    Ok((quadrature.integrate(&logs, 2.0).log - 2.0 * constant.log).exp() - 2.0 * mean)
}

/// The log of the largest integral of the product of one observation's own kernels. For an outlier
/// that is all its mass, which can grow with every step.
fn compute_max_own_log_mass(data: &Dataset, product: &ProductEstimate) -> f64 {
    let factor_count = product.factors.len();
    let get_own_weight =
        |factor: usize, row: usize| product.factors[factor].weights.get(row) / data.get_count(row);
    // The last factor holds all the increases, so its heaviest observation has the largest mass.
    let compare = |&a: &usize, &b: &usize| {
        get_own_weight(factor_count - 1, a).total_cmp(&get_own_weight(factor_count - 1, b))
    };
    let row = (0..data.row_count()).max_by(compare).unwrap_or(0);
    let log_weights: f64 = (0..factor_count)
        .map(|factor| get_own_weight(factor, row).ln())
        .sum();
    log_weights + (factor_count - 1) as f64 * product.kernel.compute_peak().ln()
        - 0.5 * data.dimension() as f64 * (factor_count as f64).ln()
}
