//! The exact spectrum of sums, for the cross-validation selectors.

use std::f64::consts::TAU;

use super::cluster::Cluster;
use super::symmetric::{compute_refinement, compute_sum_functions};
use super::{Sums, enumeration};
use crate::data::{Cells, CharacteristicFunction, Sample};
use crate::limits::MAX_SUM_SPECTRUM_CELLS;
use crate::numerics::count_distribution::ln_choose;
use crate::numerics::fft::{self, Complex};
use crate::numerics::parallel;
use crate::statistic::spectrum::{Band, PeriodicGrid, Spectrum, Variance, build_resolution_error};
use crate::{Error, Result};

/// Fewer sums are faster to enumerate, which also closes the gaps between them.
const MAX_ENUMERATED_COUNT: f64 = 20_000.0;
/// Larger weights in [`list_disjoint_weights`] cancel too many digits.
const MAX_AMPLIFICATION: f64 = 1e6;

pub(super) struct SumSpectrum<'a> {
    sums: &'a Sums<'a>,
    band: &'a Band,
    kind: Variance,
    /// The origin of each member.
    origin: f64,
    /// The bounds that are near the sums.
    mirrors: Vec<f64>,
    /// The period that avoids aliasing.
    period: f64,
    sum_squared_weights: f64,
    /// For [`Variance::Disjoint`], the weight of the power of each order, if these are stable.
    disjoint_weights: Option<Vec<(usize, f64)>>,
    refinement: usize,
}

impl<'a> SumSpectrum<'a> {
    pub fn new(sums: &'a Sums, band: &'a Band, kind: Variance) -> Self {
        let (sample, m, population_size) =
            (sums.get_whole(), sums.tuples.m, sums.get_population_size());
        let coarse = Cells::new(
            sample,
            sample.get_quartiles()[1],
            (sample.high - sample.low) / 256.0,
        );
        let cluster = Cluster::new(&coarse, &coarse.cells, population_size);
        let span = cluster.bound_deviations(m).iter().sum::<f64>() + band.support_radius;
        let is_near = |bound: &f64| (bound - m as f64 * cluster.mean).abs() < span;
        let mirrors: Vec<f64> = [band.bounds.low, band.bounds.high]
            .into_iter()
            .filter(is_near)
            .collect();
        let amplify =
            |weights: &Vec<(usize, f64)>| weights.iter().map(|weight| weight.1.abs()).sum::<f64>();
        let disjoint_weights = (kind == Variance::Disjoint)
            .then(|| list_disjoint_weights(sample.n, m))
            .filter(|weights| amplify(weights) < MAX_AMPLIFICATION);
        Self {
            sums,
            band,
            kind,
            origin: coarse.origin,
            period: if mirrors.is_empty() {
                span
            } else {
                2.0 * span + band.support_radius
            },
            mirrors,
            sum_squared_weights: (-sums.tuples.compute_ln_count(sample)).exp()
                / sums.continuous_mass,
            refinement: compute_refinement(
                population_size,
                m,
                4e-5 * disjoint_weights.as_ref().map_or(1.0, amplify),
            ),
            disjoint_weights,
        }
    }

    pub fn compute(&self) -> Result<Spectrum> {
        let (sample, tuples, width) = (
            self.sums.get_whole(),
            self.sums.tuples,
            self.band.get_cell_width(),
        );
        let (cell_count, has_atoms) = (self.period / width, !self.sums.atoms.is_empty());
        if self.kind == Variance::Disjoint && has_atoms {
            return Err(Error::Input("`method = \"ucv\"` cannot keep point masses out of sums. Use \"plugin\", or `atoms = FALSE`.".into()));
        }
        if self.kind == Variance::Independent
            && !has_atoms
            && enumeration::count_sums(sample, tuples) < MAX_ENUMERATED_COUNT.min(cell_count)
        {
            let grid = PeriodicGrid::new(
                &enumeration::collect_sums(sample, tuples)?,
                self.band,
                false,
            )?;
            return Ok(grid.build_spectrum(self.sum_squared_weights));
        }
        let max_cell_count = (MAX_SUM_SPECTRUM_CELLS / self.refinement as f64).max(4096.0);
        let size = fft::choose_fft_size(cell_count.min(max_cell_count) as usize);
        // Outliers may wrap around a shorter period, if they then rarely land on the bulk.
        let measure_bulk = || {
            2.0 * self.band.support_radius
                + 40.0 * (tuples.m as f64).sqrt() * sample.estimate_mode_scale()
        };
        if cell_count <= max_cell_count || size as f64 * width > measure_bulk() {
            return self.compute_on_grid(width, size);
        }
        // Otherwise the power must have decayed long before the band's highest frequency.
        let spectrum = self.compute_on_grid(self.period / (size / 8) as f64, size / 8)?;
        let upper_half = &spectrum.power[spectrum.power.len() / 2..];
        let has_decayed = upper_half.iter().sum::<f64>() / (upper_half.len() as f64)
            < (100.0 * self.sum_squared_weights).max(1e-24);
        match has_decayed && !sample.describe_ties().is_tied() {
            true => Ok(spectrum),
            false => Err(build_resolution_error()),
        }
    }

    /// The mean power over disjoint pairs of subsets, from the functions of each order.
    fn combine_disjoint_power(
        &self,
        functions: &[Vec<Complex>],
        step: f64,
    ) -> Result<Option<Vec<f64>>> {
        let (sums, count) = (self.sums, functions[0].len());
        let Some(weights) = &self.disjoint_weights else {
            let compute = || compute_disjoint_power(sums.get_whole(), sums.tuples.m, step, count);
            return (self.kind == Variance::Disjoint).then(compute).transpose();
        };
        let terms = || weights.iter().zip(functions);
        let combine = |k: usize| terms().map(|(w, f)| w.1 * f[k].norm_sqr()).sum();
        Ok(Some((0..count).map(combine).collect()))
    }

    /// The spectrum on a period of `size` cells of this `width`.
    fn compute_on_grid(&self, width: f64, size: usize) -> Result<Spectrum> {
        let (sums, m, count) = (self.sums, self.sums.tuples.m, size / 2 + 1);
        let step = TAU / (size as f64 * width);
        let (fine_width, fine_size) = (width / self.refinement as f64, size * self.refinement);
        let center = m as f64 * self.origin;
        let orders = self.disjoint_weights.as_ref().map_or(vec![m], |weights| {
            weights.iter().map(|weight| weight.0).collect()
        });
        let cells = Cells::new(sums.get_whole(), self.origin, fine_width).cells;
        let mut functions = compute_sum_functions(
            &cells,
            fine_size,
            sums.get_population_size(),
            &orders,
            count,
        );
        let disjoint_power = self.combine_disjoint_power(&functions, step)?;
        let mut function = functions.pop().expect("the last order is m");
        if !sums.atoms.is_empty() {
            let atoms = CharacteristicFunction::from_sample(
                &Sample::from_points(sums.atoms.iter().copied()),
                center,
                fine_width,
                fine_size,
            );
            for (k, value) in function.iter_mut().enumerate() {
                *value = (*value - (1.0 - sums.continuous_mass) * atoms.evaluate(k))
                    / sums.continuous_mass;
            }
        }
        let mut spectrum = Spectrum::from_independent(
            step,
            function.iter().map(Complex::norm_sqr).collect(),
            self.sum_squared_weights,
        );
        if let Some(disjoint_power) = disjoint_power {
            spectrum.subtract_disjoint_power(disjoint_power);
        }
        self.mirrors
            .iter()
            .for_each(|mirror| spectrum.reflect(&function, mirror - center));
        Ok(spectrum)
    }
}

/// The mean over disjoint pairs of subsets is the sum over j of a weight times the power of order
/// j. The weights are the coefficients of (u v)^m in the product of 1 + u z + v / z, which factors
/// into the generating functions of the two subsets.
fn list_disjoint_weights(n: f64, m: usize) -> Vec<(usize, f64)> {
    let ln_pairs = ln_choose(n, m as f64) + ln_choose(n - m as f64, m as f64);
    let compute_weight = |j: usize| {
        let (r, size) = ((m - j) as f64, n - 2.0 * j as f64);
        let ratio = if j == m { 1.0 } else { size / (size - r) };
        let magnitude = (ln_choose(size - r, r) + 2.0 * ln_choose(n, j as f64) - ln_pairs).exp();
        (j, (-1f64).powi((m - j) as i32) * ratio * magnitude)
    };
    (0..=m)
        .map(compute_weight)
        .filter(|weight| weight.1.abs() > 1e-300)
        .collect()
}

/// The same mean, by a recurrence over the observations. It is slow, but has no cancellation.
fn compute_disjoint_power(sample: &Sample, m: usize, step: f64, count: usize) -> Result<Vec<f64>> {
    let work = sample.n * (m * m) as f64;
    if work * count as f64 > 2e10 || work > 1e8 {
        return Err(Error::Limit(format!(
            "`method = \"ucv\"` is too slow for `m` = {m}. Use \"plugin\"."
        )));
    }
    Ok(parallel::map_items(count, 3.0 * work, |k| {
        // means[a + 1][b + 1] is over disjoint subsets of sizes a and b of the first i observations.
        let mut means = vec![vec![Complex::ZERO; m + 2]; m + 2];
        means[1][1] = Complex::ONE;
        let values = sample
            .rows()
            .flat_map(|row| std::iter::repeat_n(row.value, row.count as usize));
        for (i, value) in (1..).zip(values) {
            let z = Complex::cis(step * k as f64 * (value - sample.low)) / i as f64;
            for a in (0..=m.min(i)).rev() {
                for b in (0..=m.min(i - a)).rev() {
                    let added =
                        a as f64 * z * means[a][b + 1] + b as f64 * z.conj() * means[a + 1][b];
                    means[a + 1][b + 1] =
                        means[a + 1][b + 1] * ((i - a - b) as f64 / i as f64) + added;
                }
            }
        }
        means[m + 1][m + 1].re
    }))
}
