//! Criteria as integrals over a spectrum. By Parseval, the integral of a squared density is that of
//! its squared transform over t > 0, divided by pi; the trapezoid rule is exact for a long period.

use std::f64::consts::PI;

use multiversion::multiversion;

use crate::kernel::Kernel;
use crate::numerics::accumulate;
use crate::numerics::simd::{exp, horner};
use crate::statistic::spectrum::Spectrum;

/// A kernel, with the frequency past which criteria ignore its transform.
pub(super) struct KernelFilter<'a> {
    kernel: &'a Kernel,
    pub frequency: f64,
    roughness: f64,
}

impl<'a> KernelFilter<'a> {
    /// `corner_frequency` is the frequency for kernels with a corner, whose transforms decay slowly.
    pub fn new(kernel: &'a Kernel, corner_frequency: f64) -> Self {
        let get_cutoff = |discontinuity_order: Option<i32>| {
            discontinuity_order.map_or(6.0, |order| {
                (corner_frequency / f64::from(order.max(1))).max(32.0)
            })
        };
        let cutoffs = kernel
            .0
            .iter()
            .map(|c| get_cutoff(c.shape.get_discontinuity_order()) / c.scale);
        Self {
            kernel,
            frequency: cutoffs.fold(0.0, f64::max),
            roughness: kernel.compute_roughness(),
        }
    }

    pub fn get_support_radius(&self) -> f64 {
        // Two Gaussians convolve to one that is sqrt(2) times as wide.
        self.kernel.get_support_radius() * if self.kernel.is_gaussian() { 1.25 } else { 2.0 }
    }

    /// The sum of the weights minus the transform, at the frequencies that matter at this bandwidth.
    fn compute_fourier_complement(&self, spectrum: &Spectrum, bandwidth: f64) -> Vec<f64> {
        let step = spectrum.step * bandwidth;
        let mut complements = self
            .kernel
            .compute_fourier_complement(step, spectrum.count_below(self.frequency / bandwidth));
        if !self.kernel.is_gaussian() {
            apply_taper(
                &mut complements,
                step / self.frequency,
                self.kernel.0.iter().map(|c| c.weight).sum(),
            );
        }
        complements
    }

    /// The integral of `variance` k^2 + `signal` (1 - k)^2, where the signal is the power minus
    /// `noise_factor` times the variance. `tail_signal[i]` is the summed signal from frequency i on.
    pub fn evaluate_squared_error(
        &self,
        spectrum: &Spectrum,
        noise_factor: f64,
        tail_signal: &[f64],
        bandwidth: f64,
    ) -> f64 {
        let complements = self.compute_fourier_complement(spectrum, bandwidth);
        let sum = sum_squared_errors(spectrum, noise_factor, &complements)
            + tail_signal[complements.len()];
        spectrum.integrate(sum, spectrum.variance[0] - spectrum.noise_floor)
            + spectrum.noise_floor * self.roughness / bandwidth
    }

    /// The integral of the squared estimate with a kernel whose weights sum to zero.
    pub fn evaluate_contrast(&self, spectrum: &Spectrum, bandwidth: f64) -> f64 {
        let terms = self
            .compute_fourier_complement(spectrum, bandwidth)
            .into_iter()
            .zip(&spectrum.power);
        let sum = terms.fold(0f64, |sum, (complement, power)| {
            sum.algebraic_add((power - spectrum.noise_floor) * complement * complement)
        });
        spectrum.integrate(sum, 0.0) + spectrum.noise_floor * self.roughness / bandwidth
    }
}

impl Spectrum {
    fn count_below(&self, frequency: f64) -> usize {
        ((frequency / self.step) as usize)
            .saturating_add(2)
            .min(self.power.len())
    }

    fn integrate(&self, sum: f64, first_term: f64) -> f64 {
        (sum - 0.5 * first_term) * self.step / PI
    }

    /// For [`KernelFilter::evaluate_squared_error`].
    pub(super) fn accumulate_signal(&self, noise_factor: f64) -> Vec<f64> {
        let signal = self
            .power
            .iter()
            .zip(&self.variance)
            .map(|(power, variance)| power - noise_factor * variance);
        let mut tail_signal = accumulate(std::iter::once(0.0).chain(signal.rev()));
        tail_signal.reverse();
        tail_signal
    }

    /// The integral of the power minus the variance: an estimate of that of the squared density.
    pub(super) fn integrate_squared_density(&self) -> f64 {
        self.integrate(
            self.accumulate_signal(1.0)[0],
            self.power[0] - self.variance[0],
        )
    }

    /// The plug-in criterion: smoothed cross-validation with the pilot equal to the bandwidth, and
    /// the variance times `variance_inflation`. With e = exp(-b^2 t^2 / 2), it is V e^2 - P e^3 + 0.75 P e^4.
    pub(super) fn evaluate_plug_in_criterion(
        &self,
        variance_inflation: f64,
        bandwidth: f64,
    ) -> f64 {
        let count = self.count_below(5.0 / bandwidth);
        let sum = sum_plug_in_terms(
            &self.power[..count],
            &self.variance[..count],
            variance_inflation,
            self.step * bandwidth,
        );
        self.integrate(
            sum,
            variance_inflation * self.variance[0] - 0.25 * self.power[0],
        )
    }

    /// The integral of the power times `polynomial(s)` exp(-s), with s = (pilot t)^2 / 2.
    pub(super) fn integrate_gaussian(&self, polynomial: &[f64], pilot: f64) -> f64 {
        let count = self.count_below(10.0 / pilot);
        self.integrate(
            sum_gaussian_terms(&self.power[..count], polynomial, self.step * pilot),
            polynomial[0] * self.power[0],
        )
    }
}

/// Brings the transform smoothly to zero, so that a criterion does not jump as frequencies enter.
#[multiversion(targets = "simd")]
fn apply_taper(complements: &mut [f64], step: f64, total_weight: f64) {
    for (k, complement) in (0u32..).zip(complements) {
        let x = 20.0 * (f64::from(k) * step).powi(8);
        *complement += (total_weight - *complement) * if x < 1e-9 { x } else { 1.0 - exp(-x) };
    }
}

#[multiversion(targets = "simd")]
fn sum_squared_errors(spectrum: &Spectrum, noise_factor: f64, complements: &[f64]) -> f64 {
    let mut sum = 0f64;
    for ((&complement, &power), &variance) in complements
        .iter()
        .zip(&spectrum.power)
        .zip(&spectrum.variance)
    {
        let gain = 1.0 - complement;
        sum = sum.algebraic_add(
            (variance - spectrum.noise_floor) * gain * gain
                + (power - noise_factor * variance) * complement * complement,
        );
    }
    sum
}

#[multiversion(targets = "simd")]
fn sum_plug_in_terms(power: &[f64], variance: &[f64], variance_inflation: f64, step: f64) -> f64 {
    let mut sum = 0f64;
    for (k, (&power, &variance)) in power.iter().zip(variance).enumerate() {
        let e = exp(-0.5 * (f64::from(k as i32) * step).powi(2));
        sum = sum
            .algebraic_add(e * e * (variance_inflation * variance + power * e * (0.75 * e - 1.0)));
    }
    sum
}

#[multiversion(targets = "simd")]
fn sum_gaussian_terms(power: &[f64], polynomial: &[f64], step: f64) -> f64 {
    let mut padded = [0.0; 7];
    padded[..polynomial.len()].copy_from_slice(polynomial);
    let mut sum = 0f64;
    for (k, &power) in power.iter().enumerate() {
        let s = 0.5 * (f64::from(k as i32) * step).powi(2);
        sum = sum.algebraic_add(power * horner(&padded, s) * exp(-s));
    }
    sum
}
