//! Logarithms of small values of a kernel estimate, computed from the statistic.

use std::sync::OnceLock;

use super::sums::{TiltedSums, convolve_sums};
use crate::density::{Function, Nodes, Term};
use crate::kernel::Kernel;
use crate::numerics::Point;
use crate::statistic::{Statistic, Sums};

/// For sums of more observations, tilting is usually much faster than convolution.
const MAX_CONVOLUTION_ORDER: usize = 8;

/// The continuous part of the estimate, before reflection. Each cache is filled on first use.
pub struct ExactEstimate<'a> {
    statistic: Statistic<'a>,
    kernel: Kernel,
    /// Nodes with positive weights, which have relative accuracy everywhere.
    term: OnceLock<Option<Term<'static>>>,
    tilted: OnceLock<TiltedSums>,
}

impl<'a> ExactEstimate<'a> {
    /// `kernel` is in the data's units.
    pub fn new(statistic: Statistic<'a>, kernel: Kernel) -> Self {
        Self {
            statistic,
            kernel,
            term: OnceLock::new(),
            tilted: OnceLock::new(),
        }
    }

    /// See [`crate::density::ExactEvaluator`].
    pub fn evaluate_log(&self, t: f64, function: Function) -> Option<f64> {
        let from_term = || {
            Some(
                self.term
                    .get_or_init(|| self.build_term())
                    .as_ref()?
                    .evaluate_log(t, function),
            )
        };
        let from_tilt = |sums: &Sums| {
            self.tilted
                .get_or_init(|| TiltedSums::new(sums, &self.kernel))
                .evaluate_log(t, function)
        };
        match &self.statistic {
            Statistic::Points(_) => from_term(),
            Statistic::Sums(sums) if sums.tuples.m <= MAX_CONVOLUTION_ORDER => {
                from_term().or_else(|| from_tilt(sums))
            }
            Statistic::Sums(sums) => from_tilt(sums).or_else(from_term),
        }
    }

    fn build_term(&self) -> Option<Term<'static>> {
        let points: Vec<Point> = match &self.statistic {
            Statistic::Points(points) => {
                let (table, total) = (
                    points.partition.continuous().to_table(),
                    points.partition.whole.total_weight,
                );
                table
                    .rows()
                    .map(|row| (row.value, row.weight / total))
                    .collect()
            }
            Statistic::Sums(sums) => convolve_sums(sums, &self.kernel)?,
        };
        Some(Term {
            shifts: Nodes::single(0.0, 1.0),
            nodes: points.into_iter().collect(),
            kernel: self.kernel.clone(),
        })
    }
}
