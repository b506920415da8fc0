//! Bagging: estimates from bootstrap resamples, each with its own bandwidths.

use super::min_bandwidth::{has_visible_ties, scale_bandwidths};
use super::univariate::{is_compressed, with_compressed_data};
use crate::bandwidth::Method;
use crate::data::{Dataset, Resampler, Row, Sample, Ties};
use crate::density::Term;
use crate::kernel::Kernel;
use crate::multivariate::bandwidth::{select_gaussian_bandwidths, select_univariate};
use crate::numerics::parallel;

pub struct Settings<'a> {
    pub times: usize,
    /// Resample k has the seed `seed + k`.
    pub seed: u64,
    /// The bandwidths without a `method`, and where it fails, as on a resample of one value.
    pub base: &'a [f64],
    pub method: Option<&'a Method>,
}

impl Settings<'_> {
    /// `fit(seed)` of each resample. Large ones go in turn, so that each can be interrupted.
    fn map_seeds<T: Send>(&self, data: &Dataset, fit: impl Fn(u64) -> T + Sync) -> Vec<T> {
        let fit_resample = |index: usize| {
            parallel::checkpoint(Some(index as f64 / self.times as f64));
            fit(self.seed + index as u64)
        };
        match data.row_count() * data.dimension().pow(3) < 50_000 {
            true => parallel::map(self.times, 1e5, fit_resample),
            false => (0..self.times).map(fit_resample).collect(),
        }
    }

    /// The mean of all the resamples rests on n observations, so bandwidths that were `selected` for
    /// one are rescaled by `size_ratio`, n over its effective size.
    fn rescale_bandwidths(
        &self,
        selected: Option<Vec<f64>>,
        size_ratio: f64,
        ties: &[Ties],
    ) -> Vec<f64> {
        let compute_minimum = |(ties, &base): (&Ties, &f64)| ties.compute_min_bandwidth().min(base);
        let minimums: Vec<f64> = ties.iter().zip(self.base).map(compute_minimum).collect();
        let factor = size_ratio.powf(-(self.base.len() as f64 + 4.0).recip());
        selected.map_or(self.base.to_vec(), |selected| {
            scale_bandwidths(&selected, factor, &minimums)
        })
    }
}

/// For several variables, the bandwidths of each resample.
pub fn select_bandwidths(data: &Dataset, settings: &Settings) -> Vec<Vec<f64>> {
    let Some(method) = settings.method else {
        return vec![settings.base.to_vec(); settings.times];
    };
    let ties: Vec<Ties> = (0..data.dimension())
        .map(|k| data.get_marginal(k).describe_ties())
        .collect();
    let resampler = Resampler::new(data, data.matrix().to_borrowed());
    settings.map_seeds(data, |seed| {
        let (rows, counts, times) = resampler.draw_rows(seed);
        // Repeated draws count as weights, since a selector would take ties for fine structure.
        let weights: Vec<f64> = times
            .iter()
            .zip(&counts)
            .map(|(times, count)| times / count)
            .collect();
        let resample = Dataset::new(
            data.matrix().select_rows(&rows),
            Some(&weights),
            Some(&counts),
        );
        let selected = select_gaussian_bandwidths(&resample, method).ok();
        settings.rescale_bandwidths(selected, data.n * resample.sum_squared_weights, &ties)
    })
}

/// For one variable, each resample's bandwidth and its estimate, of mass `mass` in all.
pub fn fit_terms(data: &Dataset, settings: &Settings, mass: f64) -> Vec<(f64, Term<'static>)> {
    let ties = [data.get_marginal(0).describe_ties()];
    let fit_resamples = |data: &Dataset, is_compressed: bool| {
        let resampler = Resampler::new(data, data.matrix().to_borrowed());
        settings.map_seeds(data, |seed| {
            let resample = draw_sample(&resampler, seed, is_compressed);
            let selected = settings
                .method
                .and_then(|method| select_univariate(resample.clone(), method).ok());
            let size_ratio = data.n * resample.sum_squared_weights;
            let bandwidth =
                settings.rescale_bandwidths(selected.map(|h| vec![h]), size_ratio, &ties)[0];
            let kernel = Kernel::gaussian().scale_by(bandwidth);
            (
                bandwidth,
                Term::from_sample(&resample, &kernel, mass / settings.times as f64),
            )
        })
    };
    // Compression would hide from the selector the ties that are visible at this bandwidth.
    if has_visible_ties(&ties[0], settings.base[0]) {
        return fit_resamples(data, false);
    }
    with_compressed_data(data, 0.5 * settings.base[0], |compressed| {
        fit_resamples(compressed, is_compressed(data))
    })
}

/// An observation that is drawn k times has weight k. A compressed point stands for distinct
/// observations, so it is no tie, and has the expected sum of their squared weights.
fn draw_sample(resampler: &Resampler, seed: u64, is_compressed: bool) -> Sample<'static> {
    let (rows, counts, times) = resampler.draw_rows(seed);
    let build_row = |index: usize| {
        let (value, weight, count) = (
            resampler.data.matrix().get_column(0)[rows[index]],
            times[index],
            counts[index],
        );
        match is_compressed {
            true => Row {
                value,
                weight,
                count: 1.0,
                squared_weight: weight + weight * (weight - 1.0) / count.max(1.0),
            },
            false => Row {
                value,
                weight,
                count,
                squared_weight: weight * weight / count,
            },
        }
    };
    Sample::from_rows((0..rows.len()).map(build_row), true)
}
