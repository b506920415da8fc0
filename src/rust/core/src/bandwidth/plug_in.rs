//! The default selector, which aims at the exact finite-sample MISE, and its normal-theory twin.

use std::f64::consts::{PI, TAU};

use super::criterion::KernelFilter;
use super::search::{LogGrid, Search};
use super::spectrum_cache::{SpectrumCache, SpectrumRequirements};
use super::{Method, Selection, Selector};
use crate::Result;
use crate::density::Bounds;
use crate::kernel::Kernel;
use crate::numerics::count_distribution::CountDistribution;
use crate::statistic::spectrum::{Spectrum, Variance};

const REQUIREMENTS: SpectrumRequirements = SpectrumRequirements {
    frequency: 4.0,
    support_radius: 12.0,
    negligible: 1e-5,
    variance: Variance::Jackknife,
};

impl Selector<'_> {
    pub(super) fn select_plug_in(&self) -> Result<Selection> {
        let Some(sums) = self.sums else {
            let factor = self.kernel.compute_canonical_factor(1);
            return Ok(self.select_gaussian_plug_in()?.scale_bandwidth(factor));
        };
        let gaussian = Kernel::gaussian();
        let one = Selector::new(&sums.observations, &gaussian, Bounds::NONE, &Method::Plugin)?;
        let pilot = one.select_gaussian_plug_in()?.bandwidth * one.spread;
        let mut spectrum = sums.compute_model_spectrum(pilot, self.ties.dispersion, self.bounds);
        spectrum.step *= self.spread;
        let mut selection = self.minimize_mise(&spectrum, pilot / self.spread)?;
        let floor = self.compute_plug_in_floor() / self.kernel.compute_variance().sqrt();
        selection.bandwidth = selection.bandwidth.max(floor);
        Ok(selection)
    }

    fn compute_plug_in_floor(&self) -> f64 {
        let finest = self.distribution.compute_min_bandwidth(self.spread) / self.spread;
        finest.max(self.compute_min_bandwidth()).max(1e-18)
    }

    /// Ties multiply the variance by their dispersion, and add the ripple that rounding leaves.
    fn select_gaussian_plug_in(&self) -> Result<Selection> {
        let (floor, dispersion) = (self.compute_plug_in_floor(), self.ties.dispersion);
        let scale = LogGrid {
            base: (self.compute_reference_bandwidth() * dispersion.powf(0.2) / 16.0)
                .max(self.compute_min_bandwidth()),
            octaves: 6,
        };
        let cache = SpectrumCache::new(self, scale, REQUIREMENTS);
        // The criterion's constants suit small samples. As n grows its minimum tends to 0.86 of
        // the best bandwidth, which 1.79 times the variance corrects.
        let size = self.summary.effective_size / dispersion;
        let variance_inflation =
            dispersion * (1.0 + 0.17 * (size / 100.0).log10()).clamp(1.0, 1.79);
        let criterion = |level, bandwidth: f64| {
            let ripple = self.spread * self.ties.integrate_ripple(bandwidth * self.spread);
            Ok(ripple
                + cache
                    .get_level(level)?
                    .evaluate_plug_in_criterion(variance_inflation, bandwidth))
        };
        let top = 64.0 * scale.base;
        let search = Search::new(
            scale,
            floor.min(scale.base),
            top,
            self.compute_max_bandwidth().max(top),
            criterion,
        )?
        .descend_while_decreasing()?;
        Ok(Selection {
            bandwidth: search.find_global_minimum().max(floor),
            curve: search.get_curve(),
        })
    }

    /// The exact MISE for normal observations with the sample's standard deviation.
    pub(super) fn select_normal_reference(&self) -> Result<Selection> {
        let single = CountDistribution {
            draws: 1,
            successes: 1.0,
            failures: self.summary.effective_size - 1.0,
            replace: true,
        };
        let overlap = self.sums.map_or(single, |sums| sums.get_overlap(1.0));
        let (m, overlaps) = (overlap.draws as f64, overlap.list_support(1e-30));
        let fewest_free = overlaps
            .iter()
            .map(|o| m - o.0 as f64)
            .filter(|&free| free > 0.0)
            .fold(m, f64::min);
        // In units of the standard deviation of a sum, r free members have the power exp(-r t^2 / m).
        let step = TAU / 64.0;
        let power = |free: f64, k: usize| (-free / m * (step * k as f64).powi(2)).exp();
        let frequencies = 0..(2.0 * PI * (m / fewest_free).sqrt() / step) as usize;
        let variance = |k| {
            overlaps
                .iter()
                .map(|&(c, probability)| probability * (power(m - c as f64, k) - power(m, k)))
                .sum()
        };
        let spectrum = Spectrum {
            step,
            power: frequencies.clone().map(|k| power(m, k)).collect(),
            variance: frequencies.map(variance).collect(),
            noise_floor: overlap.evaluate_pmf(overlap.draws),
        };
        let selection =
            self.minimize_mise(&spectrum, self.compute_reference_bandwidth() / m.sqrt())?;
        Ok(selection.convert_units(self.summary.sd / self.spread))
    }

    /// Minimises the MISE of a modelled spectrum. The minimum is expected above `near`.
    fn minimize_mise(&self, spectrum: &Spectrum, near: f64) -> Result<Selection> {
        let (filter, beyond) = (
            KernelFilter::new(self.kernel, 256.0),
            spectrum.accumulate_signal(0.0),
        );
        let mise = |_, b| Ok(filter.evaluate_squared_error(spectrum, 0.0, &beyond, b));
        let sd = self.kernel.compute_variance().sqrt();
        // A kernel must stay well inside the spectrum's period.
        let ceiling = TAU / spectrum.step / 8.0 / self.kernel.get_max_scale();
        let scale = LogGrid {
            base: (near / 4.0 / sd).min(ceiling / 4.0),
            octaves: 2,
        };
        let search = Search::new(
            scale,
            1e-6 * scale.base,
            (32.0 * scale.base).min(ceiling),
            ceiling,
            mise,
        )?
        .descend_while_decreasing()?;
        Ok(Selection {
            bandwidth: search.find_global_minimum(),
            curve: search.get_curve(),
        })
    }
}
