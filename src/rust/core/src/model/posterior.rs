//! Replicates of an expression under draws of its samples and fitted counts, and the bands and
//! intervals that they give.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use statrs::distribution::{ContinuousCDF, Normal};

use super::function::Reweighting;
use super::leaf::{LeafSampler, hash_values};
use super::{Estimate, Statistic, Step};
use crate::Result;
use crate::density::{Density, Moments, Side};
use crate::numerics::parallel;

const REPLICATE_COUNT: usize = 200;
/// The tolerance of sums in a replicate.
const REPLICATE_TOLERANCE: f64 = 1e-4;
/// The most values that all replicates hold at one time.
const MAX_STORED_VALUES: usize = 20_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub standard_error: f64,
    pub lower: f64,
    pub upper: f64,
}

enum PreparedStep<'a> {
    Leaf(u64, LeafSampler<'a>),
    Statistic(&'a Statistic<'a>, Option<Reweighting<'a>>),
    Fixed,
}

pub struct Posterior<'a> {
    steps: Vec<(&'a Step<'a>, PreparedStep<'a>)>,
}

impl<'a> Posterior<'a> {
    fn new(steps: &'a [Step<'a>], varies_tails: bool) -> Result<Self> {
        let (mut prepared, mut stack) = (Vec::new(), Vec::new());
        for step in steps {
            let operands: Vec<Estimate> = step.take_operands(&mut stack);
            let preparation = match step {
                Step::Leaf(leaf) => {
                    PreparedStep::Leaf(leaf.compute_seed(), leaf.build_sampler(varies_tails)?)
                }
                Step::Statistic(statistic) => {
                    let source = &operands[0].density;
                    let reweight = |design| Reweighting::new(statistic, &design, source);
                    PreparedStep::Statistic(
                        statistic,
                        statistic.plan_tuples(source)?.map(reweight).transpose()?,
                    )
                }
                _ => PreparedStep::Fixed,
            };
            prepared.push((step, preparation));
            if prepared.len() < steps.len() {
                stack.push(Estimate::from_step(step, &operands)?);
            }
        }
        Ok(Self { steps: prepared })
    }

    /// A sample or a count that occurs more than once gets the same draw each time, because its
    /// seed comes from its content.
    fn draw_density(&self, replicate: usize) -> Result<Density<'static>> {
        let create_rng =
            |seed: u64| Xoshiro256PlusPlus::seed_from_u64(seed.wrapping_add(replicate as u64));
        let mut stack: Vec<Density<'static>> = Vec::new();
        for (step, prepared) in &self.steps {
            let operands = step.take_operands(&mut stack);
            let operands: Vec<&Density> = operands.iter().collect();
            stack.push(match prepared {
                PreparedStep::Leaf(seed, sampler) => sampler(&mut create_rng(*seed))?,
                &PreparedStep::Statistic(statistic, ref reweighting) => {
                    let seed = hash_values([
                        statistic.count.compute_mean(),
                        statistic.count.compute_variance(),
                    ]);
                    let count = statistic.draw_count(&mut create_rng(seed));
                    match reweighting {
                        Some(reweighting) => reweighting.apply(statistic, operands[0], count)?,
                        None => {
                            Statistic {
                                count,
                                ..*statistic
                            }
                            .compute_directly(operands[0], REPLICATE_TOLERANCE)?
                            .density
                        }
                    }
                }
                PreparedStep::Fixed => step.apply(&operands, REPLICATE_TOLERANCE)?.density,
            });
        }
        Ok(stack.pop().expect("an expression has a result"))
    }

    /// For each value that `measure` computes from a replicate, the limits that `find_limits` gives
    /// from its replicates.
    fn compute_intervals(
        &self,
        replicate_count: usize,
        measure: impl Fn(&Density) -> Vec<f64> + Sync,
        find_limits: impl Fn(Vec<f64>) -> [f64; 2] + Sync,
    ) -> Result<Vec<Interval>> {
        let measure_replicate = |replicate| Ok(measure(&self.draw_density(replicate)?));
        let replicates = parallel::map(replicate_count, 1e6, measure_replicate);
        let replicates: Vec<Vec<f64>> = replicates.into_iter().collect::<Result<_>>()?;
        let summarize = |index: usize| {
            let values: Vec<f64> = replicates.iter().map(|values| values[index]).collect();
            let standard_error = compute_moments(values.iter().copied()).sd;
            let [lower, upper] = find_limits(values);
            Interval {
                standard_error,
                lower,
                upper,
            }
        };
        Ok(parallel::map_items(replicates[0].len(), 1e4, summarize))
    }

    /// The pointwise band of the density, or of the probability mass function if there is none.
    /// The cube root of the replicates is taken as normal (Wilson and Hilferty 1931), since their
    /// sample quantiles would give the band jagged edges.
    pub fn compute_band(
        steps: &'a [Step<'a>],
        points: &[f64],
        level: f64,
    ) -> Result<Vec<Interval>> {
        let posterior = Self::new(steps, false)?;
        let score = Normal::standard().inverse_cdf(0.5 + 0.5 * level);
        let mut band = Vec::with_capacity(points.len());
        for chunk in points.chunks(MAX_STORED_VALUES / REPLICATE_COUNT) {
            let measure = |density: &Density| match density.continuous {
                Some(_) => density.evaluate_pdf(chunk),
                None => density.evaluate_pmf(chunk),
            };
            let find_limits = |values: Vec<f64>| {
                let Moments { mean, sd } = compute_moments(values.into_iter().map(f64::cbrt));
                [-score, score].map(|score| (mean + score * sd).max(0.0).powi(3))
            };
            band.extend(posterior.compute_intervals(REPLICATE_COUNT, measure, find_limits)?);
        }
        Ok(band)
    }

    /// The percentile intervals of the value at risk and the tail value at risk, for each of
    /// `probabilities` in turn.
    pub fn compute_risk_intervals(
        steps: &'a [Step<'a>],
        probabilities: &[f64],
        side: Side,
        level: f64,
    ) -> Result<Vec<Interval>> {
        // At least 5 replicates lie beyond each limit, up to a level of 0.995.
        let count = ((10.0 / (1.0 - level)) as usize).clamp(REPLICATE_COUNT, 10 * REPLICATE_COUNT);
        let rank =
            ((0.5 * (1.0 - level) * (count + 1) as f64).round() as usize).clamp(1, count / 2);
        let measure = |density: &Density| {
            let risks = density.compute_risk(probabilities, side).into_iter();
            risks
                .flat_map(|risk| [risk.value_at_risk, risk.tail_value_at_risk])
                .collect()
        };
        Self::new(steps, true)?.compute_intervals(count, measure, |mut values| {
            values.sort_by(f64::total_cmp);
            [values[rank - 1], values[count - rank]]
        })
    }
}

fn compute_moments(values: impl Iterator<Item = f64>) -> Moments {
    Moments::from_mixture(values.map(|mean| (1.0, Moments { mean, sd: 0.0 })))
}
