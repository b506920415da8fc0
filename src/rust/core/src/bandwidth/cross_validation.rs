//! Selectors whose criterion is an exact sum over pairs of values, and may have no minimum.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::f64::consts::PI;

use super::criterion::KernelFilter;
use super::search::{LogGrid, Search, find_precise_minimum};
use super::spectrum_cache::{SpectrumCache, SpectrumRequirements};
use super::{Selection, Selector};
use crate::kernel::Kernel;
use crate::statistic::spectrum::Variance;
use crate::{Error, Result};

/// Frequencies for kernels with corners: enough to bracket a minimum, and to refine it.
const SCAN_FREQUENCY: f64 = 48.0;
const REFINEMENT_FREQUENCY: f64 = 2048.0;

impl Selector<'_> {
    /// Mugdadi and Ahmad (2.7), or its unbiased form. Ties send both to minus infinity at zero, so
    /// the answer is the lowest interior local minimum.
    pub(super) fn select_least_squares(&self, variance: Variance) -> Result<Selection> {
        let filter = KernelFilter::new(self.kernel, SCAN_FREQUENCY);
        let cache = self.build_cache(self.kernel, get_requirements(&filter, variance));
        let tail_signal = RefCell::new(BTreeMap::new());
        let search = self.scan_criterion(&cache, self.kernel, |level, b| {
            let (spectrum, mut tail_signal) = (cache.get_level(level)?, tail_signal.borrow_mut());
            let tail_signal = tail_signal
                .entry(level)
                .or_insert_with(|| spectrum.accumulate_signal(1.0));
            Ok(filter.evaluate_squared_error(&spectrum, 1.0, tail_signal, b))
        })?;
        let (mut bandwidth, _) = search
            .find_lowest_minimum(search.find_local_minima())
            .ok_or_else(|| self.build_no_minimum_error(&search.get_curve()))?;
        if !self.kernel.is_gaussian() || variance == Variance::Disjoint {
            bandwidth = self
                .refine_minimum(bandwidth, variance)
                .unwrap_or(bandwidth);
        }
        let constant = cache.get_level(0)?.integrate_squared_density();
        Ok(Selection {
            bandwidth,
            curve: search
                .get_curve()
                .into_iter()
                .map(|(b, value)| (b, value - constant))
                .collect(),
        })
    }

    /// Searches near `start` with far higher frequencies, which resolve the kernel's corners.
    fn refine_minimum(&self, start: f64, variance: Variance) -> Result<f64> {
        const WIDTH: f64 = 0.06;
        let filter = KernelFilter::new(self.kernel, REFINEMENT_FREQUENCY);
        let requirements = SpectrumRequirements {
            frequency: filter.frequency.max(100.0 / self.kernel.get_min_scale()),
            ..get_requirements(&filter, variance)
        };
        let spectrum =
            self.compute_spectrum((start * (-WIDTH).exp(), start * WIDTH.exp()), requirements)?;
        let tail_signal = spectrum.accumulate_signal(1.0);
        let criterion =
            |x: f64| filter.evaluate_squared_error(&spectrum, 1.0, &tail_signal, start * x.exp());
        let step = WIDTH / 12.0;
        let candidates = (-11..=11)
            .map(|k| f64::from(k) * step)
            .map(|x| (x, criterion(x)));
        let (best, _) = candidates
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .expect("there are candidates");
        Ok(start * find_precise_minimum(&criterion, [best - step, best, best + step]).exp())
    }

    /// Mugdadi and Ahmad (3.4). It tends to zero as the bandwidth grows, so the answer is the first
    /// local minimum.
    pub(super) fn select_contrast(&self, contrast: &Kernel) -> Result<Selection> {
        let filter = KernelFilter::new(contrast, SCAN_FREQUENCY);
        let cache = self.build_cache(contrast, get_requirements(&filter, Variance::Independent));
        let criterion = |level, b| Ok(filter.evaluate_contrast(&*cache.get_level(level)?, b));
        let search = self.scan_criterion(&cache, contrast, criterion)?;
        let first = *search
            .find_local_minima()
            .first()
            .ok_or_else(|| self.build_no_minimum_error(&search.get_curve()))?;
        Ok(Selection {
            bandwidth: search.refine(first).0,
            curve: search.get_curve(),
        })
    }

    /// Scott and Terrell's criterion, for the Gaussian kernel. It too tends to zero, so the answer
    /// is the lowest local minimum up to the oversmoothed bandwidth, or else the first above it.
    pub(super) fn select_biased_cross_validation(&self) -> Result<Selection> {
        let gaussian = Kernel::gaussian();
        let cache = self.build_cache(
            &gaussian,
            get_requirements(&KernelFilter::new(&gaussian, 0.0), Variance::Independent),
        );
        let search = self.scan_criterion(&cache, &gaussian, |level, b| {
            // b^4 / 4 times the roughness of the estimate's second derivative, minus its diagonal.
            let spectrum = cache.get_level(level)?;
            let bias = spectrum.integrate_gaussian(&[0.0, 0.0, 0.25], b * 2f64.sqrt());
            Ok(bias + spectrum.noise_floor * (1.0 - 3.0 / 16.0) / (2.0 * PI.sqrt() * b))
        })?;

        let mut minima = search.find_local_minima();
        minima.retain(|&position| search.knots[position].bandwidth >= self.compute_min_bandwidth());
        let below = minima.partition_point(|&position| {
            search.knots[position].bandwidth <= self.compute_oversmoothed_bandwidth()
        });
        minima.truncate(below.max(1));
        let (bandwidth, _) = search
            .find_lowest_minimum(minima)
            .ok_or_else(|| self.build_no_minimum_error(&search.get_curve()))?;
        Ok(Selection {
            bandwidth,
            curve: search.get_curve(),
        }
        .scale_bandwidth(self.kernel.compute_canonical_factor(1)))
    }

    /// Sampling noise gives a lower minimum below this base too rarely to search there.
    fn build_cache(
        &self,
        kernel: &Kernel,
        requirements: SpectrumRequirements,
    ) -> SpectrumCache<'_> {
        let base =
            (self.compute_reference_bandwidth() / 16.0).min(1.0 / 128.0) / kernel.get_min_scale();
        let octaves = ((self.compute_scan_limit() / kernel.get_min_scale() / base).log2() / 2.0)
            .ceil() as i32;
        SpectrumCache::new(self, LogGrid { base, octaves }, requirements)
    }

    fn compute_scan_limit(&self) -> f64 {
        8.0 * self.compute_reference_bandwidth()
    }

    fn scan_criterion<C: Fn(i32, f64) -> Result<f64>>(
        &self,
        cache: &SpectrumCache,
        kernel: &Kernel,
        criterion: C,
    ) -> Result<Search<C>> {
        let (unit, is_tied) = (kernel.get_min_scale(), self.ties.is_tied());
        let floor = match (is_tied, self.ties.resolution > 0.0) {
            (true, true) => {
                (self.compute_min_bandwidth() / 8.0 / unit).clamp(1e-60, cache.scale.base)
            }
            (true, false) => cache.scale.base / 16.0,
            (false, _) => 1e-60,
        };
        let mut search = Search::new(
            cache.scale,
            floor,
            self.compute_scan_limit() / unit,
            self.compute_max_bandwidth() / unit,
            criterion,
        )?;
        // With ties the criterion diverges at zero, so a minimum above it is the answer.
        while search.is_increasing_at_start()
            && (!is_tied || search.find_local_minima().is_empty())
            && search.descend()?
        {}
        Ok(search)
    }

    fn build_no_minimum_error(&self, curve: &[(f64, f64)]) -> Error {
        let has_ties = self.ties.mean_multiplicity > 1.0
            || self.summary.ln_value_count > 1.1 * self.summary.effective_size.ln();
        let cause = if has_ties {
            "when many values are tied or nearly tied"
        } else {
            "in some small samples"
        };
        let [low, high] = [0, curve.len() - 1].map(|index| curve[index].0 * self.spread);
        Error::NoMinimum(format!(
            "The criterion of this `method` has no local minimum for `bw` in [{low:.1e}, {high:.1e}], as happens {cause}. Use the default method, \"plugin\"."
        ))
    }
}

fn get_requirements(filter: &KernelFilter, variance: Variance) -> SpectrumRequirements {
    SpectrumRequirements {
        frequency: filter.frequency,
        support_radius: filter.get_support_radius(),
        negligible: 1e-8,
        variance,
    }
}
