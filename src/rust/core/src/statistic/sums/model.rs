//! The spectrum that sums have under a model of the observations, which gives their exact MISE.

use std::f64::consts::TAU;

use super::Sums;
use super::symmetric::raise_power;
use crate::data::{CharacteristicFunction, Sample};
use crate::density::Bounds;
use crate::limits::MAX_SUM_SPECTRUM_CELLS;
use crate::numerics::count_distribution::CountDistribution;
use crate::numerics::fft::{self, Complex};
use crate::numerics::parallel;
use crate::numerics::simd::exp;
use crate::statistic::spectrum::Spectrum;

impl Sums<'_> {
    /// The distribution of the number of observations that two random tuples share, if ties
    /// divide the sample size by `dispersion`.
    pub fn get_overlap(&self, dispersion: f64) -> CountDistribution {
        let (sample, m) = (self.get_whole(), self.tuples.m);
        // Tuples with replacement are about as many as subsets of n + m - 1 observations.
        let (size, drawn) = match self.tuples.replace {
            true => (sample.sum_squared_weights.recip(), 1.0),
            false => (sample.n, m as f64),
        };
        let failures = ((size - drawn) / dispersion)
            .round()
            .max((size - drawn).round().min(1.0));
        CountDistribution {
            draws: m,
            successes: m as f64,
            failures,
            replace: false,
        }
    }

    /// The spectrum of the sums if the observations came from their Gaussian estimate at bandwidth
    /// `pilot`, with point masses unsmoothed. Its power is that of the population.
    pub fn compute_model_spectrum(&self, pilot: f64, dispersion: f64, bounds: Bounds) -> Spectrum {
        let (partition, m, overlap) = (
            &self.observations.partition,
            self.tuples.m,
            self.get_overlap(dispersion),
        );
        let (fraction, root_m) = (partition.get_continuous_fraction(), (m as f64).sqrt());
        let width = 0.75
            * pilot
            * (count_min_unshared(overlap, 1e-14) as f64 * fraction)
                .max(1.0)
                .sqrt();
        // Outliers wrap around the period. They matter only at frequencies that the criterion ignores.
        let period =
            root_m * (24.0 * partition.whole.compute_sd().hypot(pilot)).min(2048.0 * pilot);
        let size = fft::choose_fft_size((period / width).min(MAX_SUM_SPECTRUM_CELLS) as usize);
        let (origin, step) = (
            partition.continuous().get_quartiles()[1],
            TAU / (size as f64 * width),
        );
        let transform =
            |sample: &Sample| CharacteristicFunction::from_sample(sample, origin, width, size);
        let continuous = transform(partition.continuous());
        let atoms = (!partition.atoms.is_empty()).then(|| {
            transform(&Sample::from_points(
                partition.atoms.iter().map(|row| (row.value, row.weight)),
            ))
        });
        let evaluate = |k: usize| {
            let atom = atoms
                .as_ref()
                .map_or(Complex::ZERO, |atoms| (1.0 - fraction) * atoms.evaluate(k));
            (
                atom + fraction
                    * exp(-0.5 * (pilot * step * k as f64).powi(2))
                    * continuous.evaluate(k),
                atom,
            )
        };
        let mut spectrum = build_spectrum(step, size / 2 + 1, overlap, 1.0 - fraction, evaluate);
        let offsets = [bounds.low, bounds.high].map(|bound| bound - m as f64 * origin);
        for offset in offsets
            .into_iter()
            .filter(|offset| offset.abs() < 0.2 * period)
        {
            let function = (0..=size / 2)
                .map(evaluate)
                .map(|(all, atom)| raise_power(all, m) - raise_power(atom, m));
            spectrum.reflect(&Vec::from_iter(function), offset);
        }
        spectrum
    }
}

/// The smallest positive number of unshared members whose probability is not `negligible`.
fn count_min_unshared(overlap: CountDistribution, negligible: f64) -> usize {
    let counts = overlap
        .list_support(negligible)
        .into_iter()
        .map(|(shared, _)| overlap.draws - shared);
    counts
        .filter(|&count| count > 0)
        .min()
        .unwrap_or(overlap.draws)
}

/// The spectrum of the sums that have a member that is not a point mass. `evaluate(k)` is the
/// characteristic function of an observation, and the part of that from point masses. Tuples that
/// share c observations have the covariance of the other m - c.
fn build_spectrum(
    step: f64,
    count: usize,
    overlap: CountDistribution,
    atom_fraction: f64,
    evaluate: impl Fn(usize) -> (Complex, Complex) + Sync,
) -> Spectrum {
    let m = overlap.draws;
    let support = overlap.list_support(1e-16).into_iter().rev();
    let overlaps: Vec<_> = support
        .map(|(c, probability)| (c, probability, atom_fraction.powi(c as i32)))
        .collect();
    // Below this power, the variance is the probability that two tuples are identical.
    let (min_power, identical) = (
        1e-20f64.powf(1.0 / count_min_unshared(overlap, 1e-16) as f64),
        overlap.evaluate_pmf(m),
    );
    let flush_subnormal = |z: Complex| {
        if z.norm_sqr() < 1e-200 {
            Complex::ZERO
        } else {
            z
        }
    };
    let values = parallel::map_items(count, 30.0 + 5.0 * overlaps.len() as f64, |k| {
        let (all, atom) = evaluate(k);
        if atom_fraction == 0.0 && all.norm_sqr() < min_power {
            return (0.0, identical);
        }
        let power = (raise_power(all, m) - raise_power(atom, m)).norm_sqr();
        let [mut unshared, mut unshared_atoms] =
            [all, atom].map(|z| raise_power(z, m - overlaps[0].0));
        let mut variance = 0.0;
        for &(_, probability, all_atoms) in overlaps.iter().filter(|overlap| overlap.0 > 0) {
            let conditional = (1.0 - all_atoms) * unshared.norm_sqr()
                + all_atoms * (unshared - unshared_atoms).norm_sqr();
            variance += probability * (conditional - power);
            (unshared, unshared_atoms) = (
                flush_subnormal(unshared * all),
                flush_subnormal(unshared_atoms * atom),
            );
        }
        (power, variance)
    });
    let (power, variance): (Vec<f64>, Vec<f64>) = values.into_iter().unzip();
    let highest = &variance[count * 7 / 8..];
    Spectrum {
        step,
        noise_floor: highest.iter().sum::<f64>() / highest.len() as f64,
        power,
        variance,
    }
}
