//! A fixed-bandwidth estimate: a sum of [`Term`]s, reflected at the bounds.

mod log_sum;
mod sampler;
mod term;

pub use log_sum::ExactEvaluator;
pub use term::Term;

use super::bounds::Image;
use super::continuous::{Sampler, UNDERFLOW_THRESHOLD};
use super::{Bounds, ContinuousDistribution, Function, Moments, Resolution, Side};
use crate::kernel::Shape;
use crate::numerics::optimize::find_root;
use crate::numerics::sort::sort_by_value;
use crate::numerics::{add_logs, parallel, subtract_logs};

/// A Gaussian kernel underflows beyond this many standard deviations.
const UNDERFLOW_RADIUS: f64 = 40.0;
/// More quantiles than this are bracketed by a table of this many.
const QUANTILE_TABLE_SIZE: usize = 256;
/// Nodes lose relative accuracy below this fraction of the peak or of the mass.
const EXACT_LOG_THRESHOLD: f64 = 1e-4;
/// Nodes from an FFT approach their rounding and truncation error below this fraction.
const LATTICE_NOISE_THRESHOLD: f64 = 1e-7;

#[derive(Clone)]
pub struct KernelMixture<'a> {
    pub terms: Vec<Term<'a>>,
    pub bounds: Bounds,
    pub(super) exact: Option<ExactEvaluator<'a>>,
    images: Vec<Image>,
}

impl std::fmt::Debug for KernelMixture<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        (&self.terms, self.bounds).fmt(formatter)
    }
}

impl<'a> KernelMixture<'a> {
    pub fn new(terms: Vec<Term<'a>>, bounds: Bounds) -> Self {
        let compute_overhang = |term: &Term| {
            let span = term.get_span();
            term.kernel.get_support_radius()
                + (bounds.low - span.low)
                    .max(span.high - bounds.high)
                    .max(0.0)
        };
        let images = bounds.list_images(terms.iter().map(compute_overhang).fold(0.0, f64::max));
        Self {
            terms,
            bounds,
            exact: None,
            images,
        }
    }

    /// A mixture without bounds.
    pub fn from_terms(terms: Vec<Term<'a>>) -> Self {
        Self::new(terms, Bounds::NONE)
    }

    /// The support, with Gaussian kernels truncated at `gaussian_radius` standard deviations.
    fn find_truncated_support(&self, gaussian_radius: f64) -> Bounds {
        let mut support = Bounds::EMPTY;
        for term in &self.terms {
            for component in &term.kernel.0 {
                let radius = component.scale
                    * match component.shape {
                        Shape::Gaussian => gaussian_radius,
                        compact => compact.get_support_radius(),
                    };
                let span = term.get_span();
                support = support.unite(Bounds {
                    low: span.low - radius,
                    high: span.high + radius,
                });
            }
        }
        Bounds {
            low: self.bounds.clamp(support.low),
            high: self.bounds.clamp(support.high),
        }
    }

    fn get_min_scale(&self) -> f64 {
        self.terms
            .iter()
            .map(|term| term.kernel.get_min_scale())
            .fold(f64::INFINITY, f64::min)
    }

    /// A lower estimate of the maximum of the pdf, from the heaviest term.
    fn estimate_peak(&self) -> f64 {
        let heaviest = self
            .terms
            .iter()
            .max_by(|a, b| a.get_mass().total_cmp(&b.get_mass()));
        let points = heaviest
            .into_iter()
            .flat_map(|term| term.list_typical_points(8));
        points
            .map(|t| self.evaluate_unreflected(t, Function::Pdf))
            .fold(0.0, f64::max)
    }

    fn evaluate_unreflected(&self, t: f64, function: Function) -> f64 {
        match function {
            Function::Tail(side) if side.sign() * t == f64::NEG_INFINITY => self.get_mass(),
            _ if t.is_infinite() => 0.0,
            _ => self
                .terms
                .iter()
                .map(|term| term.evaluate(t, function))
                .sum(),
        }
    }

    fn evaluate_unreflected_log(&self, t: f64, function: Function) -> f64 {
        if t.is_infinite() {
            return self.evaluate_unreflected(t, function).ln();
        }
        let from_nodes = || match self.evaluate_unreflected(t, function) {
            value if value > UNDERFLOW_THRESHOLD => value.ln(),
            _ => self
                .terms
                .iter()
                .map(|term| term.evaluate_log(t, function))
                .fold(f64::NEG_INFINITY, add_logs),
        };
        self.exact
            .and_then(|exact| exact(t, function))
            .unwrap_or_else(from_nodes)
    }

    /// For each image of the interval from `t` to the bound on `side`: the tail that measures it
    /// without cancellation, and the images of `t` and of the bound.
    fn list_tail_intervals(
        &self,
        t: f64,
        side: Side,
    ) -> impl Iterator<Item = (Function, [f64; 2])> {
        let ends = [self.bounds.clamp(t), self.bounds.get_end(side)];
        self.images.iter().map(move |image| {
            (
                Function::Tail(image.side.unwrap_or(side)),
                ends.map(|end| image.apply(end)),
            )
        })
    }

    fn compute_unreflected_stop_loss(&self, t: f64, side: Side) -> f64 {
        self.terms
            .iter()
            .map(|term| term.compute_stop_loss(t, side))
            .sum()
    }
}

impl ContinuousDistribution for KernelMixture<'_> {
    fn get_mass(&self) -> f64 {
        self.terms.iter().map(Term::get_mass).sum()
    }

    fn get_support(&self) -> Bounds {
        self.find_truncated_support(f64::INFINITY)
    }

    fn evaluate(&self, t: f64, function: Function) -> f64 {
        let sum_images = |order: usize| {
            let evaluate = |image: &Image| {
                image.slope.powi(order as i32) * self.evaluate_unreflected(image.apply(t), function)
            };
            self.images.iter().map(evaluate).sum::<f64>()
        };
        let measure = |(tail, [start, end]): (Function, [f64; 2])| {
            (self.evaluate_unreflected(start, tail) - self.evaluate_unreflected(end, tail)).abs()
        };
        match function {
            Function::Tail(side) => self.list_tail_intervals(t, side).map(measure).sum(),
            _ if !self.bounds.contains(t) => 0.0,
            Function::Pdf => sum_images(0).max(0.0),
            Function::Derivative(order) => sum_images(order),
        }
    }

    fn evaluate_log(&self, t: f64, function: Function) -> f64 {
        let measure = |(tail, ends): (Function, [f64; 2])| {
            let [start, end] = ends.map(|end| self.evaluate_unreflected_log(end, tail));
            subtract_logs(start.max(end), start.min(end))
        };
        let evaluate = |image: &Image| self.evaluate_unreflected_log(image.apply(t), function);
        match function {
            Function::Tail(side) => self
                .list_tail_intervals(t, side)
                .map(measure)
                .fold(f64::NEG_INFINITY, add_logs),
            _ if !self.bounds.contains(t) => f64::NEG_INFINITY,
            _ => self
                .images
                .iter()
                .map(evaluate)
                .fold(f64::NEG_INFINITY, add_logs),
        }
    }

    fn get_accuracy_floor(&self, function: Function) -> f64 {
        match (self.exact, function) {
            (None, _) => UNDERFLOW_THRESHOLD,
            (_, Function::Pdf) => EXACT_LOG_THRESHOLD * self.estimate_peak(),
            _ => EXACT_LOG_THRESHOLD * self.get_mass(),
        }
    }

    fn invert_tails(&self, targets: &[(f64, Side)]) -> Vec<f64> {
        let Bounds { low, high } = self.find_truncated_support(UNDERFLOW_RADIUS);
        let mut knots = vec![low, high];
        if targets.len() > QUANTILE_TABLE_SIZE {
            let step = self.get_mass() / QUANTILE_TABLE_SIZE as f64;
            let table: Vec<_> = (1..QUANTILE_TABLE_SIZE)
                .map(|k| (k as f64 * step, Side::Lower))
                .collect();
            knots.splice(1..1, self.invert_tails(&table));
        }
        let (nanos, tolerance) = (
            self.estimate_evaluation_nanos(),
            1e-9 * self.get_min_scale(),
        );
        let evaluate_tails =
            |index: usize| Side::BOTH.map(|side| self.evaluate(knots[index], Function::Tail(side)));
        let tails = parallel::map_items(knots.len(), 4.0 * nanos, evaluate_tails);
        parallel::map_items(targets.len(), 30.0 * nanos, |index| {
            let (mass, side) = targets[index];
            // Tails are close to linear on a log scale, which suits the secant method.
            let residual = |tail: f64| {
                1e-14 - side.sign() * (tail / mass + 1e-9 * (1.0 - tail / mass).max(0.0)).ln()
            };
            let next = tails.partition_point(|tails| residual(tails[side as usize]) < 0.0);
            if next == 0 || next == knots.len() {
                return knots[next.min(knots.len() - 1)];
            }
            let [low, high] =
                [next - 1, next].map(|k| (knots[k], residual(tails[k][side as usize])));
            find_root(
                |t| residual(self.evaluate(t, Function::Tail(side))),
                low,
                high,
                tolerance,
            )
        })
    }

    fn compute_stop_loss(&self, t: f64, side: Side) -> f64 {
        let (start, end) = (self.bounds.clamp(t), self.bounds.get_end(side));
        let integrate = |image: &Image| {
            let side = if image.slope < 0.0 {
                side.opposite()
            } else {
                side
            };
            let beyond_end = |point: f64| {
                self.compute_unreflected_stop_loss(point, side)
                    + (end - start).abs() * self.evaluate_unreflected(point, Function::Tail(side))
            };
            self.compute_unreflected_stop_loss(image.apply(start), side)
                - if end.is_finite() {
                    beyond_end(image.apply(end))
                } else {
                    0.0
                }
        };
        let outside = self.get_mass() * (side.sign() * (start - t)).max(0.0);
        outside + self.images.iter().map(integrate).sum::<f64>().max(0.0)
    }

    /// Reflection is piecewise linear, so each reflection point corrects the mean and the variance
    /// by a multiple of the stop-loss integral beyond it.
    fn compute_moments(&self) -> Moments {
        let Moments { mean, sd } = Moments::from_mixture(
            self.terms
                .iter()
                .map(|term| (term.get_mass(), term.compute_moments())),
        );
        let (mut shift, mut variance) = (0.0, 1.0);
        for image in &self.images {
            let Some(side) = image.side else { continue };
            let bound = self.bounds.get_end(if image.slope < 0.0 {
                side
            } else {
                side.opposite()
            });
            let stop_loss = self.compute_unreflected_stop_loss(image.apply(bound), side);
            let correction = 2.0 * image.slope * side.sign() * stop_loss / self.get_mass() / sd;
            shift += correction;
            variance += 2.0 * correction * ((bound - mean) / sd);
        }
        Moments {
            mean: mean + shift * sd,
            sd: sd * (variance - shift * shift).max(0.0).sqrt(),
        }
    }

    fn get_resolution(&self) -> Resolution {
        let is_smooth = self.terms.iter().all(|term| term.kernel.is_gaussian());
        let has_lattice = || {
            self.terms
                .iter()
                .any(|term| term.nodes.weights.iter().any(|&weight| weight < 0.0))
        };
        Resolution {
            min_step: self.get_min_scale() / if is_smooth { 3.0 } else { 12.0 },
            noise: if has_lattice() {
                LATTICE_NOISE_THRESHOLD * self.estimate_peak()
            } else {
                0.0
            },
        }
    }

    /// Bisects every interval that has mass, so that the cost does not depend on the gaps.
    fn list_scan_points(&self) -> Vec<f64> {
        let (support, step) = (
            self.find_truncated_support(7.0),
            self.get_resolution().min_step / 2.0,
        );
        let locate = |t: f64| (t, self.evaluate(t, Function::Tail(Side::Lower)));
        let mut points = vec![support.low, support.high];
        let mut intervals = vec![[locate(support.low), locate(support.high)]];
        while !intervals.is_empty() {
            intervals.retain(|[left, right]| {
                right.0 - left.0 > step.max(4.0 * f64::EPSILON * right.0.abs())
                    && right.1 - left.1 > 1e-12
            });
            let nanos = 2.0 * self.estimate_evaluation_nanos();
            let midpoints = parallel::map_items(intervals.len(), nanos, |index| {
                locate(intervals[index][0].0.midpoint(intervals[index][1].0))
            });
            points.extend(midpoints.iter().map(|point| point.0));
            intervals = intervals
                .iter()
                .zip(midpoints)
                .flat_map(|(&[left, right], middle)| [[left, middle], [middle, right]])
                .collect();
        }
        sort_by_value(&mut points, |&point| point);
        points.dedup();
        points
    }

    fn build_sampler(&self) -> Sampler<'_> {
        sampler::build_sampler(&self.terms, self.bounds)
    }

    fn estimate_evaluation_nanos(&self) -> f64 {
        self.images.len() as f64
            * self
                .terms
                .iter()
                .map(Term::estimate_evaluation_nanos)
                .sum::<f64>()
    }
}
