//! The lattice step that the smoothed sums need. Sums of many observations are smooth by
//! themselves, so it can be far wider than the bandwidth, which makes long tails cheap.

use std::f64::consts::{PI, TAU};

use crate::data::{CharacteristicFunction, Sample};
use crate::kernel::Kernel;
use crate::numerics::fft;
use crate::statistic::Tuples;
use crate::statistic::sums::symmetric::reduce_order;

/// The standard deviation, in steps, of the Gaussian that interpolates a lattice.
pub(super) const INTERPOLATION_SD: f64 = 1.4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Resolution {
    pub step: f64,
    /// The mean of (t / highest frequency)^8 over the estimate's transform.
    pub eighth_moment: f64,
    /// Whether every sum lies on the lattice, so that nothing is smoothed away.
    pub is_exact: bool,
}

impl Resolution {
    /// Enough for any distribution, however rough.
    pub fn from_kernel(kernel: &Kernel) -> Self {
        let cutoff = |discontinuity_order: Option<i32>| {
            [8192.0, 8192.0, 256.0, 64.0, 6.2][discontinuity_order.unwrap_or(4) as usize]
        };
        let step =
            |c: &crate::kernel::Component| PI * c.scale / cutoff(c.shape.get_discontinuity_order());
        let step = kernel.0.iter().map(step).fold(f64::INFINITY, f64::min);
        Self {
            step,
            eighth_moment: 4e-5,
            is_exact: false,
        }
    }

    /// The cells in the period that `coarsen` analyses.
    pub fn count_probe_cells(self, sample: &Sample, tuples: Tuples) -> f64 {
        // A typical sum's extremes are about these quantiles.
        let subsample = sample.get_subsample();
        let trim = subsample.len() / (4 * tuples.m).max(8);
        let kept = &subsample[trim..subsample.len() - trim];
        // Gaps between distant clusters only rotate phases, which need not be resolved.
        let max_gap = Some(16.0 * sample.estimate_mode_scale())
            .filter(|&gap| gap > 0.0)
            .unwrap_or(f64::INFINITY);
        let mut positions = vec![0.0; trim + 1];
        for [a, b] in kept.array_windows() {
            positions.push(positions[positions.len() - 1] + (b.0 - a.0).min(max_gap) / self.step);
        }
        positions.resize(subsample.len(), positions[positions.len() - 1]);
        let mean = positions.iter().sum::<f64>() / subsample.len() as f64;
        let variance =
            positions.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / subsample.len() as f64;
        (8.0 * (tuples.m as f64 * variance).sqrt()).max(1024.0)
    }

    /// The widest step that loses almost nothing of these sums, from an envelope of their transform.
    pub fn coarsen(self, sample: &Sample, tuples: Tuples, kernel: &Kernel) -> Self {
        let size = fft::choose_fft_size(self.count_probe_cells(sample, tuples) as usize);
        let transform = CharacteristicFunction::from_sample(
            sample,
            0f64.clamp(sample.low, sample.high),
            self.step,
            size,
        );
        let j = reduce_order((!tuples.replace).then_some(sample.n), tuples.m) as f64;
        let noise = if tuples.replace { 0.0 } else { j / sample.n };
        let complements =
            kernel.compute_fourier_complement(TAU / size as f64 / self.step, size / 2);
        let height = |(k, complement): (usize, f64)| {
            let power = (noise + (1.0 - noise) * transform.evaluate(k).norm_sqr()).min(1.0);
            power.sqrt().powi(j as i32) * (1.0 - complement).abs()
        };
        let envelope: Vec<f64> = complements.into_iter().enumerate().map(height).collect();
        let whole: f64 = envelope.iter().sum::<f64>() - 0.5;
        // A frequency t below the highest, T, has an alias of relative size exp(-c (1 - t / T)).
        let decay = 2.0 * (PI * INTERPOLATION_SD).powi(2);
        let (mut kept, mut cut) = (envelope.len(), 0.0);
        while kept > 32 {
            let next = kept * 7 / 8;
            cut += envelope[next..kept].iter().sum::<f64>();
            let damping = (-decay / next as f64).exp();
            let aliased = envelope[..next]
                .iter()
                .fold(0.0, |sum, height| (sum + height) * damping);
            if cut + aliased > 0.1 * kernel.get_error_tolerance() * whole {
                break;
            }
            kept = next;
        }
        let moment = |(k, height): (usize, &f64)| height * (k as f64 / kept as f64).powi(8);
        let eighth_moment = envelope[..kept].iter().enumerate().map(moment).sum::<f64>() / whole;
        Self {
            step: self.step * envelope.len() as f64 / kept as f64,
            eighth_moment,
            is_exact: false,
        }
    }
}
