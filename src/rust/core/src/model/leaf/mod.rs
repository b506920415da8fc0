//! The distribution of one observation: a summarised sample with its smoother and tail model.

mod build;
mod tail;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Beta, Distribution, Gamma};
use serde::{Deserialize, Serialize};

pub use build::{LeafSpec, Threshold};

use tail::{Extremes, Tail, bound_above};

use super::censoring::LifeTable;
use crate::Result;
use crate::data::atoms::AtomRule;
use crate::data::{Sample, SampleSummary};
use crate::density::{Bounds, Density, ParetoTail, PiecewiseDensity, Side};
use crate::numerics::Point;
use crate::smoother::adaptive::{AdaptiveFit, AdaptiveSettings};
use crate::smoother::pareto_tail::Exceedances;

/// Without smoothing, a tie of this many observations at an extreme is a cap.
const MIN_CAP_COUNT: f64 = 5.0;

pub(super) type LeafSampler<'a> =
    Box<dyn Fn(&mut Xoshiro256PlusPlus) -> Result<Density<'static>> + Sync + 'a>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leaf {
    /// Without smoothing, every distinct value is a point mass. The effective size of a probability
    /// table is infinite.
    summary: SampleSummary,
    bounds: Option<[f64; 2]>,
    adjust: f64,
    tail: Option<Tail>,
    censoring: Option<Censoring>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Censoring {
    table: LifeTable,
    /// The estimate is conditional on exceeding this value.
    first_entry: Option<f64>,
    /// The model of the table's remainder, which is otherwise a point mass at the last exit.
    remainder_tail: Option<Exceedances>,
}

impl Leaf {
    /// The adaptive estimate from `sample`. It does not pass those of `atoms` that are at its extremes.
    pub(super) fn smooth_values(
        sample: &Sample,
        rule: AtomRule,
        bounds: Option<[f64; 2]>,
        atoms: &[Point],
    ) -> Result<Density<'static>> {
        let summary = SampleSummary::new(sample, rule)?;
        let leaf = Self {
            summary,
            bounds,
            adjust: 1.0,
            tail: None,
            censoring: None,
        };
        let values = atoms.iter().map(|atom| atom.0);
        let fit = leaf.fit_continuous(&leaf.summary, values)?;
        Ok(leaf.assemble_density(&leaf.summary, fit.map(|fit| fit.build_density()), None))
    }

    /// The estimate, and its equivalent bandwidth.
    pub(super) fn estimate_density(&self) -> Result<(Density<'static>, f64)> {
        let completed = self.censoring.as_ref().map(|censoring| {
            let tail = censoring.remainder_tail.as_ref().map(Exceedances::fit_tail);
            censoring.complete_summary(self.summary.clone(), censoring.table.remainder, tail)
        });
        let summary = completed.as_ref().unwrap_or(&self.summary);
        let fit = self.fit_continuous(summary, [])?;
        let tail = self.tail.as_ref().map(
            |&Tail {
                 mass, scale, shape, ..
             }| ParetoTail { mass, scale, shape },
        );
        let density =
            self.assemble_density(summary, fit.as_ref().map(AdaptiveFit::build_density), tail);
        Ok((
            density,
            fit.map_or(0.0, |fit| fit.compute_equivalent_bandwidth()),
        ))
    }

    fn fit_continuous(
        &self,
        summary: &SampleSummary,
        other_atoms: impl IntoIterator<Item = f64>,
    ) -> Result<Option<AdaptiveFit>> {
        let Some(sample) = &summary.continuous else {
            return Ok(None);
        };
        let first_entry = self
            .censoring
            .as_ref()
            .and_then(|censoring| censoring.first_entry);
        let atoms = summary.atom_values.iter().copied().chain(other_atoms);
        let range = atoms.fold(Bounds::EMPTY, |range, value| {
            range.unite(Bounds {
                low: value,
                high: value,
            })
        });
        let limits = Bounds {
            low: if range.low <= sample.low {
                range.low
            } else {
                first_entry.unwrap_or(f64::NEG_INFINITY)
            },
            high: if range.high >= sample.high {
                range.high
            } else {
                f64::INFINITY
            },
        };
        let bounds = self.bounds.map(|[low, high]| Bounds {
            low: low.max(limits.low),
            high: high.min(limits.high),
        });
        AdaptiveFit::new(
            sample,
            &AdaptiveSettings {
                bounds,
                limits,
                adjust: self.adjust,
            },
        )
        .map(Some)
    }

    /// Joins the point masses of `summary`, a `continuous` part of mass 1, and the Pareto `tail`.
    fn assemble_density(
        &self,
        summary: &SampleSummary,
        continuous: Option<PiecewiseDensity>,
        tail: Option<ParetoTail>,
    ) -> Density<'static> {
        let continuous = continuous.map(|part| part.scale_mass(summary.continuous_fraction));
        let density = Density::from_parts(list_atoms(summary), continuous);
        match self.tail.as_ref().zip(tail) {
            Some((model, tail)) => model.splice(&density, tail),
            None => density,
        }
    }

    /// `varies_tails` adds the uncertainty of the tails beyond the sample: see [`Extremes`].
    pub(super) fn build_sampler(&self, varies_tails: bool) -> Result<LeafSampler<'_>> {
        let tail_sampler = self
            .tail
            .as_ref()
            .map(|tail| (tail, tail.exceedances.build_sampler()));
        let draw_tail = move |rng: &mut Xoshiro256PlusPlus| {
            let (tail, sampler) = tail_sampler.as_ref()?;
            let count = tail.exceedances.count;
            let mass = Beta::new(count, count * (1.0 - tail.mass) / tail.mass)
                .map_or(1.0, |beta| beta.sample(rng));
            Some(ParetoTail {
                mass,
                ..sampler(rng)
            })
        };
        let Some(censoring) = &self.censoring else {
            let fit = self.fit_continuous(&self.summary, [])?;
            let sample = self.summary.continuous.as_ref().filter(|_| varies_tails);
            let extremes = Side::BOTH
                .into_iter()
                .filter_map(|side| Extremes::new(sample?, side));
            let samplers: Vec<_> = extremes.map(|extremes| extremes.build_sampler()).collect();
            return Ok(Box::new(move |rng| {
                let continuous = fit.as_ref().map(|fit| {
                    let density = fit.draw_posterior(rng.random());
                    samplers
                        .iter()
                        .fold(density, |density, vary| vary(density, rng))
                });
                Ok(
                    self.assemble_density(
                        &self.draw_probabilities(rng),
                        continuous,
                        draw_tail(rng),
                    ),
                )
            }));
        };
        // The smoother's posterior would take imputed values for data, so each replicate is refitted.
        let remainder_sampler = censoring
            .remainder_tail
            .as_ref()
            .map(Exceedances::build_sampler);
        Ok(Box::new(move |rng| {
            let (factors, remainder) = censoring.table.draw_factors(rng);
            let summary = censoring.table.reweight(&self.summary, &factors, remainder);
            let summary = censoring.complete_summary(
                summary,
                remainder,
                remainder_sampler.as_ref().map(|draw| draw(rng)),
            );
            let continuous = self
                .fit_continuous(&summary, [])?
                .map(|fit| fit.build_density());
            Ok(self.assemble_density(&summary, continuous, draw_tail(rng)))
        }))
    }

    /// The Bayesian bootstrap of the point masses and the continuous fraction.
    fn draw_probabilities(&self, rng: &mut Xoshiro256PlusPlus) -> SampleSummary {
        let (mut summary, size) = (self.summary.clone(), self.get_sample_size());
        if size.is_finite() {
            let mut total = 0.0;
            let SampleSummary {
                atom_probabilities,
                continuous_fraction,
                ..
            } = &mut summary;
            for probability in atom_probabilities
                .iter_mut()
                .chain([&mut *continuous_fraction])
            {
                *probability = Gamma::new(*probability * size, 1.0)
                    .map_or(0.0, |gamma| gamma.sample(rng).max(1e-100));
                total += *probability;
            }
            atom_probabilities
                .iter_mut()
                .chain([continuous_fraction])
                .for_each(|probability| *probability /= total);
        }
        summary
    }

    /// A point mass that is one heavily weighted row does not reduce the information in the others.
    pub(super) fn get_sample_size(&self) -> f64 {
        let continuous = self.summary.continuous.as_ref();
        let implied_size = continuous.map_or(0.0, |sample| {
            sample.effective_size / self.summary.continuous_fraction
        });
        self.summary.effective_size.max(implied_size)
    }

    /// Whether the extreme on `side` is a point mass that several observations share.
    fn has_cap(&self, side: Side) -> bool {
        let SampleSummary {
            atom_values,
            atom_counts,
            continuous,
            ..
        } = &self.summary;
        let index = side as usize * atom_values.len().saturating_sub(1);
        atom_values
            .get(index)
            .is_some_and(|&value| match continuous {
                Some(sample) => {
                    side.sign() * (value - [sample.low, sample.high][side as usize]) > 0.0
                }
                None => atom_counts[index] >= MIN_CAP_COUNT,
            })
    }

    /// The tail probability on `side` below which no observation or tail model supports the estimate.
    pub(super) fn get_extrapolated_tail(&self, side: Side) -> f64 {
        let remainder = self
            .censoring
            .as_ref()
            .map_or(0.0, |censoring| censoring.table.remainder);
        match side {
            Side::Upper if self.tail.is_some() => 0.0,
            Side::Upper if remainder > 0.0 => remainder,
            _ if self.has_cap(side) => 0.0,
            _ => self.get_sample_size().recip(),
        }
    }

    pub(super) fn compute_seed(&self) -> u64 {
        let moments = self
            .summary
            .continuous
            .iter()
            .flat_map(|sample| [sample.mean, sample.high]);
        hash_values(
            list_atoms(&self.summary)
                .flat_map(<[f64; 2]>::from)
                .chain(moments),
        )
    }
}

impl Censoring {
    /// Adds the probability `remainder` beyond the last exit to `summary`.
    fn complete_summary(
        &self,
        mut summary: SampleSummary,
        remainder: f64,
        tail: Option<ParetoTail>,
    ) -> SampleSummary {
        if let (Some(sample), Some(tail), Some(model)) =
            (&mut summary.continuous, tail, &self.remainder_tail)
        {
            self.table.impute_remainder(
                sample,
                remainder / summary.continuous_fraction,
                tail,
                model.threshold,
            );
            summary.continuous_fraction += remainder;
        } else if remainder > 0.0 {
            summary.atom_values.push(self.table.last_exit);
            summary.atom_probabilities.push(remainder);
        }
        summary
    }
}

fn list_atoms(summary: &SampleSummary) -> impl Iterator<Item = Point> {
    summary
        .atom_values
        .iter()
        .copied()
        .zip(summary.atom_probabilities.iter().copied())
}

/// The distribution of the points of `summary` that are below `limit`.
fn build_unsmoothed(summary: &SampleSummary, limit: f64) -> Density<'static> {
    let points = summary.continuous.iter().flat_map(|sample| {
        let factor = summary.continuous_fraction / sample.effective_size;
        sample
            .points
            .iter()
            .map(move |point| (point.value, point.weight * factor))
    });
    let density = Density::from_parts(list_atoms(summary).chain(points), None);
    density
        .truncate(bound_above(limit.next_down()), 1.0)
        .unwrap_or(density)
}

/// A seed that depends only on `values`. They are rounded, so that row order has no effect on it.
pub(super) fn hash_values(values: impl IntoIterator<Item = f64>) -> u64 {
    let mix = |hash: u64, value: f64| {
        (hash ^ (value.to_bits() + (1 << 27)) >> 28)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(29)
    };
    values.into_iter().fold(0, mix)
}
