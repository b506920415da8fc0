//! The point estimate of an expression, and what is known about its accuracy.

use serde::{Deserialize, Serialize};

use super::{Leaf, Statistic, Step};
use crate::Result;
use crate::density::{Density, Function, Side};
use crate::spec::FunctionName;
use crate::statistic::independent::{Approximation, DEFAULT_TOLERANCE};

/// The tail of a sum depends on the most extreme observation if that is this fraction of a total.
const DOMINANT_FRACTION: f64 = 0.2;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Diagnostics {
    /// The equivalent kernel bandwidth of one observation, or zero without smoothing.
    pub bandwidth: f64,
    /// The numerical error as a fraction of the peak, or zero if it is within the tolerance.
    pub error: f64,
    /// The size of the smallest sample of tuples, or infinity if none is sampled.
    pub tuple_count: f64,
    /// The effective number of observations, divided by the number of draws.
    pub sample_size: f64,
    /// For each `Side`, the tail probability below which the result is extrapolated from the most
    /// extreme observation. It is zero where a limit or a tail model determines the tail.
    pub extrapolated_tails: [f64; 2],
}

pub struct Estimate {
    /// Its continuous part is piecewise.
    pub density: Density<'static>,
    pub diagnostics: Diagnostics,
}

impl Estimate {
    /// Runs `steps` on a `stack` that may hold the estimates of earlier fits.
    pub fn from_steps(steps: &[Step], mut stack: Vec<Self>) -> Result<Self> {
        for step in steps {
            let operands = step.take_operands(&mut stack);
            stack.push(Self::from_step(step, &operands)?);
        }
        Ok(stack.pop().expect("an expression has a result"))
    }

    pub(super) fn from_step(step: &Step, operands: &[Self]) -> Result<Self> {
        if let Step::Leaf(leaf) = step {
            return Self::from_leaf(leaf);
        }
        let densities: Vec<&Density> = operands.iter().map(|operand| &operand.density).collect();
        let Approximation { density, error } = step.apply(&densities, DEFAULT_TOLERANCE)?;
        let (source, mut diagnostics) = (densities[0], operands[0].diagnostics);
        let tails = &mut diagnostics.extrapolated_tails;
        match *step {
            Step::Leaf(_) => {}
            Step::Statistic(ref statistic) => {
                diagnostics.apply_statistic(statistic, source, &density)?
            }
            Step::Layer { attachment, limit } => {
                for (side, end) in Side::BOTH.into_iter().zip([attachment, attachment + limit]) {
                    if source.evaluate(end, Function::Tail(side)) >= tails[side as usize] {
                        tails[side as usize] = 0.0;
                    }
                }
            }
            Step::Linear { slope, .. } => {
                tails.rotate_left(usize::from(slope < 0.0));
                diagnostics.bandwidth *= slope.abs();
            }
            Step::Add {} => diagnostics.add_independent(&operands[1].diagnostics),
        }
        if error > DEFAULT_TOLERANCE {
            diagnostics.error += error;
        }
        Ok(Self {
            density,
            diagnostics,
        })
    }

    fn from_leaf(leaf: &Leaf) -> Result<Self> {
        let (density, bandwidth) = leaf.estimate_density()?;
        let sample_size = leaf.get_sample_size();
        let diagnostics = Diagnostics {
            bandwidth,
            error: 0.0,
            tuple_count: f64::INFINITY,
            sample_size,
            extrapolated_tails: Side::BOTH.map(|side| leaf.get_extrapolated_tail(side)),
        };
        Ok(Self {
            density,
            diagnostics,
        })
    }
}

impl Diagnostics {
    fn add_independent(&mut self, other: &Self) {
        self.bandwidth = self.bandwidth.hypot(other.bandwidth);
        self.error += other.error;
        self.tuple_count = self.tuple_count.min(other.tuple_count);
        self.sample_size = (self.sample_size.recip() + other.sample_size.recip()).recip();
        for (tail, other_tail) in self
            .extrapolated_tails
            .iter_mut()
            .zip(other.extrapolated_tails)
        {
            *tail = (*tail + other_tail).min(1.0);
        }
    }

    fn apply_statistic(
        &mut self,
        statistic: &Statistic,
        source: &Density,
        result: &Density,
    ) -> Result<()> {
        let (draw_count, levels) = (statistic.count.compute_mean(), self.extrapolated_tails);
        self.sample_size /= draw_count;
        if let Some(design) = statistic
            .plan_tuples(source)?
            .filter(|design| !design.is_exhaustive)
        {
            self.tuple_count = self.tuple_count.min(design.tuple_count as f64);
        }
        self.extrapolated_tails = Side::BOTH.map(|side| {
            let level = levels[side as usize];
            let locate = |level: f64| source.compute_quantiles(&[level.min(0.5)], side)[0];
            let tail = match statistic.g {
                _ if level == 0.0 => 0.0,
                FunctionName::Min | FunctionName::Max | FunctionName::Median => {
                    result.evaluate(locate(1.001 * level), Function::Tail(side))
                }
                FunctionName::Sum | FunctionName::Mean => {
                    // The expected distance of the most extreme observation from the median.
                    let start = locate(level);
                    let mut jump =
                        (start - locate(0.5)).abs() + source.compute_stop_loss(start, side) / level;
                    if statistic.g == FunctionName::Mean {
                        jump /= draw_count;
                    }
                    let range = result.compute_quantiles(&[0.05, 0.95], side);
                    let total = range[0].abs().max(range[1].abs());
                    f64::from(jump > DOMINANT_FRACTION * total) * draw_count * level
                }
                _ => draw_count * level,
            };
            tail.min(1.0)
        });
        Ok(())
    }
}
