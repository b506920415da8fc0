//! Selectors built on estimates of psi_r, the integral of the squared (r/2)-th derivative of the
//! density. They choose for the Gaussian kernel, and rescale for others.

use std::f64::consts::{PI, SQRT_2};

use statrs::function::factorial::factorial;

use super::search::{LogGrid, Search};
use super::spectrum_cache::{SpectrumCache, SpectrumRequirements};
use super::{Selection, Selector};
use crate::numerics::optimize::find_root;
use crate::numerics::simd::NORMAL_PEAK;
use crate::statistic::spectrum::Variance;
use crate::{Error, Result};

const REQUIREMENTS: SpectrumRequirements = SpectrumRequirements {
    frequency: 8.0,
    support_radius: 9.0,
    negligible: 1e-8,
    variance: Variance::Independent,
};
/// R(K) for the Gaussian kernel.
const ROUGHNESS: f64 = NORMAL_PEAK / SQRT_2;

struct Functionals<'a> {
    cache: SpectrumCache<'a>,
    n: f64,
}

impl Functionals<'_> {
    /// The mean over all pairs of a kernel with transform `polynomial(s)` exp(-s), s = (pilot t)^2 / 2.
    fn average_pairs(&self, polynomial: &[f64], pilot: f64) -> Result<f64> {
        if !(1e-30..1e30).contains(&pilot) {
            return Err(build_sparsity_error());
        }
        Ok(self
            .cache
            .get_level(self.cache.scale.find_level(pilot))?
            .integrate_gaussian(polynomial, pilot))
    }

    /// The estimate of psi_r with a Gaussian pilot, diagonal included.
    fn estimate_functional(&self, r: i32, pilot: f64) -> Result<f64> {
        let mut polynomial = vec![0.0; r as usize / 2 + 1];
        polynomial[r as usize / 2] = 2f64.powi(r / 2);
        Ok(self.average_pairs(&polynomial, pilot)? / pilot.powi(r))
    }

    /// The pilot at which the diagonal cancels the bias of the estimate of psi_r, given psi_(r+2).
    fn compute_pilot(&self, r: i32, next: f64) -> f64 {
        (2.0 * compute_derivative_at_zero(r) / (next * self.n)).powf(1.0 / f64::from(r + 3))
    }

    /// Wand and Jones's direct plug-in estimate of psi_r, from a normal of this deviation.
    fn estimate_in_stages(&self, r: i32, stages: i32, sd: f64) -> Result<f64> {
        match stages {
            0 => Ok(compute_derivative_at_zero(r) / (SQRT_2 * sd).powi(r + 1)),
            _ => self.estimate_functional(
                r,
                self.compute_pilot(r, self.estimate_in_stages(r + 2, stages - 1, sd)?),
            ),
        }
    }
}

/// The size of the r-th derivative of the standard normal density at zero, for even r.
fn compute_derivative_at_zero(r: i32) -> f64 {
    NORMAL_PEAK * factorial(r as u64) / (2f64.powi(r / 2) * factorial(r as u64 / 2))
}

fn build_sparsity_error() -> Error {
    Error::NoMinimum(
        "`x` is too sparse or too tied for this `method`. Use the default, \"plugin\".".into(),
    )
}

impl Selector<'_> {
    fn build_functionals(&self) -> Functionals<'_> {
        let scale = LogGrid {
            base: self.compute_reference_bandwidth() / 4.0,
            octaves: 5,
        };
        Functionals {
            cache: SpectrumCache::new(self, scale, REQUIREMENTS),
            n: self.summary.effective_size,
        }
    }

    /// A Gaussian bandwidth, with the AMISE curve whose minimum it is.
    fn attach_amise_curve(&self, bandwidth: f64) -> Selection {
        let variance = ROUGHNESS * (-self.summary.ln_value_count - bandwidth.ln()).exp();
        let point = |k: i32| {
            let ratio = (f64::from(k) / 12.0).exp2();
            (
                bandwidth * ratio,
                variance * (1.0 / ratio + 0.25 * ratio.powi(4)),
            )
        };
        Selection {
            bandwidth,
            curve: (-30..=15).map(point).collect(),
        }
    }

    fn rescale_to_kernel(&self, gaussian_bandwidth: f64) -> Selection {
        self.attach_amise_curve(gaussian_bandwidth)
            .scale_bandwidth(self.kernel.compute_canonical_factor(1))
    }

    /// Mugdadi and Ahmad (1.3), with psi_4 from two stages.
    pub(super) fn select_amise(&self) -> Result<Selection> {
        let psi4 = self.build_functionals().estimate_in_stages(4, 2, 1.0)?;
        Ok(self.rescale_to_kernel(
            (0.2 * ((ROUGHNESS / psi4).ln() - self.summary.ln_value_count)).exp(),
        ))
    }

    /// `constant` min(sd, IQR / 1.34) / n^(1/5), for any kernel, as in `stats::density()`.
    pub(super) fn select_rule_of_thumb(&self, constant: f64) -> Selection {
        let (sd, iqr) = (self.summary.sd, self.summary.iqr);
        let scale = if iqr > 0.0 { sd.min(iqr / 1.34) } else { sd };
        self.attach_amise_curve(
            constant * scale / self.spread * self.summary.effective_size.powf(-0.2),
        )
    }

    /// Sheather and Jones's equation, with their constants. The answer is its largest root up to
    /// the oversmoothed bandwidth, or else the first above it.
    pub(super) fn select_sheather_jones(&self) -> Result<Selection> {
        let psi = self.build_functionals();
        let n = psi.n;
        let ratio = psi.estimate_functional(4, 1.24 * n.powf(-1.0 / 7.0))?
            / psi.estimate_functional(6, 1.23 * n.powf(-1.0 / 9.0))?;
        let residual = |ln_h: f64| -> Result<f64> {
            let psi4 = psi
                .estimate_functional(4, 1.357 * ratio.powf(1.0 / 7.0) * (ln_h * 5.0 / 7.0).exp())?;
            Ok(ln_h - 0.2 * (ROUGHNESS * (n - 1.0) / (n * n * psi4)).ln())
        };
        let start = (1.144 * n.powf(-0.2)).ln();
        let mut inner = (start, residual(start)?);
        let step = if inner.1 < 0.0 { 0.2 } else { -0.2 };
        loop {
            let outer = (inner.0 + step, residual(inner.0 + step)?);
            if (outer.1 < 0.0) != (inner.1 < 0.0) {
                let (low, high) = if step > 0.0 {
                    (inner, outer)
                } else {
                    (outer, inner)
                };
                return Ok(self.rescale_to_kernel(
                    find_root(|x| residual(x).unwrap_or(f64::NAN), low, high, 1e-10).exp(),
                ));
            }
            inner = outer;
        }
    }

    /// Smoothed cross-validation with Jones, Marron and Park's pilot, C / (n^(23/45) h^2).
    pub(super) fn select_smoothed_cross_validation(&self) -> Result<Selection> {
        let psi = self.build_functionals();
        let (psi4, psi8) = (
            psi.estimate_in_stages(4, 2, 1.0)?,
            psi.estimate_in_stages(8, 2, 1.0)?,
        );
        let constant = (441.0 / (64.0 * PI)).powf(1.0 / 18.0)
            * (4.0 * PI).powf(-0.2)
            * psi4.powf(-0.4)
            * psi8.powf(-1.0 / 9.0);
        let criterion = |_, h: f64| {
            let pilot = constant * psi.n.powf(-23.0 / 45.0) / (h * h);
            let pairs = |squares: f64| {
                psi.average_pairs(&[1.0], (squares * h * h + 2.0 * pilot * pilot).sqrt())
            };
            Ok(ROUGHNESS / (psi.n * h) + pairs(2.0)? - 2.0 * pairs(1.0)? + pairs(0.0)?)
        };
        let asymptotic = (ROUGHNESS / (psi.n * psi4)).powf(0.2);
        let scale = LogGrid {
            base: 0.7 * asymptotic,
            octaves: 1,
        };
        let search = Search::new(
            scale,
            asymptotic / 8.0,
            1.9 * asymptotic,
            16.0 * asymptotic,
            criterion,
        )?
        .descend_while_decreasing()?;
        let (bandwidth, _) = search
            .find_lowest_minimum(search.find_local_minima())
            .ok_or_else(build_sparsity_error)?;
        Ok(Selection {
            bandwidth,
            curve: search.get_curve(),
        }
        .scale_bandwidth(self.kernel.compute_canonical_factor(1)))
    }

    /// Hall, Sheather, Jones and Marron's two-term expansion of the best bandwidth. Its root-n rate
    /// needs psi_4 from a kernel of order six, whose pilot again lets the diagonal cancel the bias.
    pub(super) fn select_root_n(&self) -> Result<Selection> {
        let psi = self.build_functionals();
        let diagonal = compute_derivative_at_zero(4)
            + compute_derivative_at_zero(6) / 2.0
            + compute_derivative_at_zero(8) / 8.0;
        let pilot =
            (48.0 * diagonal / (psi.n * psi.estimate_in_stages(10, 2, 1.0)?)).powf(1.0 / 11.0);
        let psi4 = psi.average_pairs(&[0.0, 0.0, 4.0, 4.0, 2.0], pilot)? / pilot.powi(4);
        let first = (ROUGHNESS / (psi.n * psi4)).powf(0.2);
        Ok(self.rescale_to_kernel(
            first + 3.0 * psi.estimate_in_stages(6, 2, 1.0)? / (20.0 * psi4) * first.powi(3),
        ))
    }
}
