//! Kernel sums on the log scale, which keep their relative accuracy far into the tails.

use super::Term;
use crate::density::Function;
use crate::kernel::Kernel;
use crate::numerics::{Point, add_logs};

/// The log of the pdf or of a tail mass before reflection, computed from the data, or `None` to use
/// the nodes. Those are accurate to a fraction of the peak, which says nothing about a small value.
pub type ExactEvaluator<'a> = &'a (dyn Fn(f64, Function) -> Option<f64> + Sync);

/// The log of the pdf or tail at `t` of kernels at the given (value, log weight) points.
fn sum_log_kernels(
    points: impl Iterator<Item = Point>,
    kernel: &Kernel,
    t: f64,
    function: Function,
) -> f64 {
    // The sum is `scaled_sum` times exp(`max_log`).
    let (mut max_log, mut scaled_sum) = (f64::MIN, 0.0);
    for (value, ln_weight) in points {
        for component in &kernel.0 {
            let z = (t - value) / component.scale;
            let (factor, exponent) = match function {
                Function::Tail(side) => component.shape.factorize_sf(side.sign() * z),
                _ => {
                    let (factor, exponent) = component.shape.factorize_pdf(z);
                    (
                        factor * (kernel.get_max_scale() / component.scale),
                        exponent,
                    )
                }
            };
            let log = ln_weight + exponent;
            if factor > 0.0 && log > max_log {
                (max_log, scaled_sum) = (log, scaled_sum * (max_log - log).exp());
            }
            scaled_sum += component.weight * factor * (log - max_log).min(0.0).exp();
        }
    }
    max_log + scaled_sum.ln() - f64::from(function == Function::Pdf) * kernel.get_max_scale().ln()
}

impl Term<'_> {
    /// The log of the pdf or of a tail, from the nodes of positive weight.
    pub fn evaluate_log(&self, t: f64, function: Function) -> f64 {
        let evaluate =
            |(shift, mass): Point| mass.ln() + self.evaluate_unshifted_log(t - shift, function);
        self.shifts
            .points()
            .map(evaluate)
            .fold(f64::NEG_INFINITY, add_logs)
    }

    fn evaluate_unshifted_log(&self, t: f64, function: Function) -> f64 {
        // Beyond this radius, all nodes together contribute under exp(-25) of what the nearest does.
        let (distance, weight) = self.nodes.find_nearest(t);
        let depth =
            (2.0 * (25.0 - weight.abs().ln().max(-700.0))).sqrt() * self.kernel.get_max_scale();
        let radius = distance.hypot(depth) * (1.0 + 1e-12);
        let blocks = self.nodes.find_blocks(t - radius, t + radius);
        let beyond = match function {
            Function::Tail(side) => self.nodes.get_weight_outside(&blocks, side).max(0.0),
            _ => 0.0,
        };
        let points = self.nodes.points_in(blocks).filter(|point| point.1 > 0.0);
        add_logs(
            beyond.ln(),
            sum_log_kernels(
                points.map(|(value, weight)| (value, weight.ln())),
                &self.kernel,
                t,
                function,
            ),
        )
    }
}
