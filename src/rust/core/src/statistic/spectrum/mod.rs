//! Squared characteristic functions, from which every selector's criterion is an integral.

mod periodic_grid;
mod periodogram;

pub use periodic_grid::{PeriodicGrid, build_resolution_error};
pub use periodogram::Periodogram;

use std::f64::consts::PI;

use crate::density::Bounds;
use crate::numerics::fft::Complex;

/// What a spectrum must resolve, in the data's units.
#[derive(Clone, Copy, Debug)]
pub struct Band {
    /// The highest frequency.
    pub frequency: f64,
    /// Pairs of values further apart than this do not matter.
    pub support_radius: f64,
    /// Intervals with less than this fraction of the close pairs count as isolated values.
    pub negligible: f64,
    pub bounds: Bounds,
}

impl Band {
    /// The width of cells whose Nyquist frequency is the band's.
    pub fn get_cell_width(&self) -> f64 {
        PI / self.frequency
    }
}

/// How the variance of the characteristic function is estimated from g's values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variance {
    /// As if the values were independent, as in Mugdadi and Ahmad (2.7).
    Independent,
    /// The power minus its mean over pairs of subsets with no observation in common.
    Disjoint,
    /// By the jackknife over observations.
    Jackknife,
}

/// Values at the frequencies `0, step, 2 step, ...`.
#[derive(Clone, Debug)]
pub struct Spectrum {
    pub step: f64,
    /// The squared modulus of the characteristic function.
    pub power: Vec<f64>,
    pub variance: Vec<f64>,
    /// The level of both beyond the last frequency: the diagonal of the sum over pairs.
    pub noise_floor: f64,
}

impl Spectrum {
    /// The spectrum of independent values whose squared weights sum to `sum_squared_weights`.
    pub fn from_independent(step: f64, power: Vec<f64>, sum_squared_weights: f64) -> Self {
        let factor = sum_squared_weights / (1.0 - sum_squared_weights).max(f64::EPSILON);
        let variance = power.iter().map(|p| factor * (1.0 - p)).collect();
        Self {
            step,
            power,
            variance,
            noise_floor: sum_squared_weights,
        }
    }

    /// Sets the variance to the power minus its mean over disjoint pairs of subsets.
    pub fn subtract_disjoint_power(&mut self, disjoint_power: Vec<f64>) {
        self.variance = self
            .power
            .iter()
            .zip(disjoint_power)
            .map(|(all, disjoint)| all - disjoint)
            .collect();
    }

    /// Adds the pairs of a value and the mirror image of another in a bound, given the
    /// characteristic function and the bound's distance from its origin.
    pub fn reflect(&mut self, function: &[Complex], bound: f64) {
        for (k, (power, value)) in self.power.iter_mut().zip(function).enumerate() {
            *power += (value * value * Complex::cis(-2.0 * self.step * k as f64 * bound)).re;
        }
    }
}
