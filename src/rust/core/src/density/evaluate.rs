//! The pdf, its derivatives and the tail probabilities at given points.

use super::{Density, Function, Side};
use crate::numerics::{add_logs, parallel};

/// A point mass within this relative distance of a point is at that point, as 0.1 + 0.2 is at 0.3.
const ATOM_TOLERANCE: f64 = 4e-15;

impl Density<'_> {
    /// The density of the continuous part.
    pub fn evaluate_pdf(&self, points: &[f64]) -> Vec<f64> {
        self.evaluate_all(points, Function::Pdf)
    }

    pub fn evaluate_log_pdf(&self, points: &[f64]) -> Vec<f64> {
        self.evaluate_logs(points, Function::Pdf)
    }

    /// The probability of exactly each point.
    pub fn evaluate_pmf(&self, points: &[f64]) -> Vec<f64> {
        self.map_points(points, 1.0, |t| {
            let [low, high] =
                Side::BOTH.map(|side| t * (1.0 + side.sign() * ATOM_TOLERANCE.copysign(t)));
            let near = self.atoms.points_in(self.atoms.find_blocks(low, high));
            near.filter(|atom| (low..=high).contains(&atom.0))
                .fold(0.0, |sum, atom| sum + atom.1)
        })
    }

    /// The derivative of the pdf of `order` 0, 1 or 2.
    pub fn evaluate_derivative(&self, points: &[f64], order: usize) -> Vec<f64> {
        match order {
            0 => self.evaluate_pdf(points),
            _ => self.map_points(points, 2.0, |t| {
                self.evaluate(t, Function::Derivative(order))
            }),
        }
    }

    pub fn evaluate_cdf(&self, points: &[f64]) -> Vec<f64> {
        self.evaluate_tail(points, Side::Lower)
    }

    pub fn evaluate_sf(&self, points: &[f64]) -> Vec<f64> {
        self.evaluate_tail(points, Side::Upper)
    }

    pub fn evaluate_tail(&self, points: &[f64], side: Side) -> Vec<f64> {
        self.evaluate_all(points, Function::Tail(side))
    }

    /// A probability above 1/2 is computed from its complement, which keeps more digits.
    pub fn evaluate_log_tail(&self, points: &[f64], side: Side) -> Vec<f64> {
        let mut logs = self.evaluate_logs(points, Function::Tail(side));
        let is_large = |log: f64| log > -std::f64::consts::LN_2;
        let pairs = points.iter().zip(&logs).filter(|pair| is_large(*pair.1));
        let large: Vec<f64> = pairs.map(|pair| *pair.0).collect();
        let complements = self.evaluate_logs(&large, Function::Tail(side.opposite()));
        for (log, complement) in logs
            .iter_mut()
            .filter(|log| is_large(**log))
            .zip(complements)
        {
            *log = (-complement.exp()).ln_1p();
        }
        logs
    }

    /// `function` at one point, with absolute but not always relative accuracy.
    pub fn evaluate(&self, t: f64, function: Function) -> f64 {
        let continuous = self
            .continuous
            .as_deref()
            .map_or(0.0, |part| part.evaluate(t, function));
        let Function::Tail(side) = function else {
            return continuous;
        };
        (continuous + self.sum_atoms(t, side)).min(1.0)
    }

    /// The logarithm of the pdf or of a tail at one point, with relative accuracy.
    pub(super) fn evaluate_log(&self, t: f64, function: Function) -> f64 {
        let continuous = self
            .continuous
            .as_deref()
            .map_or(f64::NEG_INFINITY, |part| part.evaluate_log(t, function));
        match function {
            Function::Tail(side) => add_logs(continuous, self.sum_atoms(t, side).ln()),
            _ => continuous,
        }
    }

    pub(super) fn get_accuracy_floor(&self, function: Function) -> f64 {
        let continuous = self.continuous.as_deref();
        continuous.map_or(0.0, |part| part.get_accuracy_floor(function))
    }

    fn sum_atoms(&self, t: f64, side: Side) -> f64 {
        self.atoms
            .compute_tail(t * (1.0 + ATOM_TOLERANCE.copysign(t)), side)
    }

    fn evaluate_all(&self, points: &[f64], function: Function) -> Vec<f64> {
        let support = self.get_support();
        // Rounding error must not keep the total probability from being exactly 1.
        let is_certain = |t: f64| match function {
            Function::Tail(Side::Lower) => t >= support.high,
            Function::Tail(Side::Upper) => {
                t < support.low && self.sum_atoms(t, Side::Lower) == 0.0 || t == f64::NEG_INFINITY
            }
            _ => false,
        };
        let evaluate = |t| {
            if is_certain(t) {
                1.0
            } else {
                self.evaluate(t, function)
            }
        };
        self.map_points(points, 2.0, evaluate)
    }

    fn evaluate_logs(&self, points: &[f64], function: Function) -> Vec<f64> {
        let floor = self.get_accuracy_floor(function);
        // An exact evaluator fills caches as it runs, so it gets the calling thread and its checkpoints.
        let take_log = |(&t, value): (&f64, f64)| match value < floor && t.is_finite() {
            true => {
                parallel::checkpoint(None);
                self.evaluate_log(t, function)
            }
            false => value.ln(),
        };
        points
            .iter()
            .zip(self.evaluate_all(points, function))
            .map(take_log)
            .collect()
    }

    /// `f` at each of `inputs` in parallel, where `f` costs about `evaluation_count` evaluations.
    pub(super) fn map_points<I: Copy + Sync, T: Send>(
        &self,
        inputs: &[I],
        evaluation_count: f64,
        f: impl Fn(I) -> T + Sync,
    ) -> Vec<T> {
        let nanos = self
            .continuous
            .as_deref()
            .map_or(10.0, |part| part.estimate_evaluation_nanos());
        parallel::map_items(inputs.len(), evaluation_count * nanos, |index| {
            f(inputs[index])
        })
    }
}
