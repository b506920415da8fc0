//! A mixture of log-splines, and its conversion to a piecewise polynomial density.

use multiversion::multiversion;

use super::candidate::Candidate;
use super::points::compute_margin;
use super::spline::evaluate_spline;
use super::transformation::transform_values;
use crate::density::piecewise::{ParetoTail, PiecewiseDensity};
use crate::density::{Bounds, Side};
use crate::numerics::simd::exp;

/// Panels end where the log-density in z is this far below its peak, at the latest.
const LOG_DEPTH: f64 = 30.0;
/// They also end this many margins of floating-point resolution before a limit.
const END_MARGINS: f64 = 256.0;
const INITIAL_PANEL_COUNT: usize = 24;
/// The density at a pole is proportional to distance^(exponent - 1), with at least this exponent.
const MIN_POLE_EXPONENT: f64 = 0.005;

/// A density proportional to exp θ(z(x)) dz/dx.
#[derive(Clone, Debug)]
pub struct LogSpline {
    candidate: Candidate,
    coefficients: Vec<f64>,
}

impl LogSpline {
    /// A spline with this `mass`, whose log-density is concave past the data and falls at open edges.
    pub fn new(
        candidate: Candidate,
        mut coefficients: Vec<f64>,
        has_pole: [bool; 2],
        mass: f64,
    ) -> Self {
        let interval_count = coefficients.len() - 3;
        let spacing = candidate.compute_width() / interval_count as f64;
        for side in Side::BOTH {
            // The side comes last in turn, and the order is restored at the end.
            coefficients.reverse();
            let edge = candidate.edges[side as usize];
            let extension = (edge.knot - edge.extreme).abs() / spacing;
            let min_decay = match candidate.transformation.get_singularity(side) {
                _ if edge.is_closed => f64::NEG_INFINITY,
                None => 2.0 / extension,
                Some(_) if has_pole[side as usize] => MIN_POLE_EXPONENT * spacing,
                // The density approaches zero at least linearly.
                Some(_) => 2.0 * spacing,
            };
            if extension >= 2.0 || !edge.is_closed {
                enforce_decay(&mut coefficients, extension as usize, min_decay);
            }
        }
        let at_knots = coefficients
            .array_windows()
            .map(|[a, b, c]| exp((a + 4.0 * b + c) / 6.0));
        let ends = [0.0, interval_count as f64]
            .map(|position| exp(evaluate_spline(&coefficients, position)));
        let integral = spacing * (at_knots.sum::<f64>() - 0.5 * (ends[0] + ends[1]));
        let shift = (mass / integral).ln();
        coefficients.iter_mut().for_each(|c| *c += shift);
        Self {
            candidate,
            coefficients,
        }
    }

    pub fn from_normal(mean: f64, sd: f64, limits: Bounds) -> Self {
        const INTERVAL_COUNT: i32 = 16;
        let candidate = Candidate::from_normal(mean, sd, 6.0, limits);
        let spacing = candidate.compute_width() / f64::from(INTERVAL_COUNT);
        let evaluate = |k| -0.5 * (candidate.edges[0].knot + spacing * f64::from(k)).powi(2);
        Self::new(
            candidate,
            (-1..INTERVAL_COUNT + 2).map(evaluate).collect(),
            [false; 2],
            1.0,
        )
    }

    fn compute_spacing(&self) -> f64 {
        self.candidate.compute_width() / (self.coefficients.len() - 3) as f64
    }

    /// The interval of z that needs panels.
    fn find_significant_interval(&self) -> [f64; 2] {
        let (c, edges) = (&self.coefficients, self.candidate.edges);
        let threshold = c.iter().copied().fold(f64::NEG_INFINITY, f64::max) - LOG_DEPTH;
        let spacing = self.compute_spacing();
        let is_significant = |&value: &f64| value > threshold;
        let skipped = [
            c.iter().position(is_significant),
            c.iter().rev().position(is_significant),
        ];
        Side::BOTH.map(|side| {
            let count = skipped[side as usize].unwrap_or(0).saturating_sub(2);
            edges[side as usize].knot - side.sign() * spacing * count as f64
        })
    }

    /// The approximate mass between `x` and the outermost knot on `side`.
    fn estimate_mass_beyond(&self, x: f64, side: Side) -> f64 {
        let (candidate, interval_count) = (self.candidate, self.coefficients.len() - 3);
        let position = candidate.locate(candidate.transformation.apply(x), interval_count);
        let at_knots = self.coefficients[1..=interval_count + 1].iter().zip(0..);
        let beyond = at_knots.filter(|&(_, knot)| side.sign() * (f64::from(knot) - position) > 0.0);
        self.compute_spacing() * beyond.map(|(&c, _)| exp(c)).sum::<f64>()
    }

    /// The x at which the panels must end on `side`.
    fn find_end(&self, side: Side) -> f64 {
        let (edge, z) = (
            self.candidate.edges[side as usize],
            self.find_significant_interval()[side as usize],
        );
        if edge.is_closed && z == edge.knot {
            return edge.limit;
        }
        let innermost =
            (side.sign() * edge.limit - END_MARGINS * compute_margin(edge.limit)).min(1e305);
        side.sign() * (side.sign() * self.candidate.transformation.invert(z)).min(innermost)
    }
}

/// Makes the last `count` differences non-increasing, and bends them until the last two are at most -`min_decay`.
fn enforce_decay(coefficients: &mut [f64], count: usize, min_decay: f64) {
    let (length, count) = (coefficients.len(), count.clamp(2, coefficients.len() - 2));
    let mut slopes: Vec<f64> = coefficients[length - count - 2..]
        .array_windows()
        .map(|[a, b]| b - a)
        .collect();
    for index in 1..=count {
        slopes[index] = slopes[index].min(slopes[index - 1]);
    }
    let shortfall = (slopes[count - 1] + min_decay).max(0.0);
    for (step, index) in (length - count..length).enumerate() {
        let progress = ((step + 1) as f64 / (count - 1) as f64).min(1.0);
        coefficients[index] =
            coefficients[index - 1] + slopes[step + 1] - shortfall * progress * progress;
    }
}

/// The sum of `members`, which share their limits. The first one places the initial panels.
pub fn build_mixture(members: &[LogSpline], tolerance: f64) -> PiecewiseDensity {
    let [(low, lower_tail), (high, upper_tail)] = Side::BOTH.map(|side| build_tail(members, side));
    let (leader, [first, last]) = (members[0].candidate, members[0].find_significant_interval());
    let divide = |index| {
        leader
            .transformation
            .invert(first + (last - first) * index as f64 / INITIAL_PANEL_COUNT as f64)
    };
    let inner = (1..INITIAL_PANEL_COUNT)
        .map(divide)
        .filter(|&x| low < x && x < high);
    let breakpoints: Vec<f64> = std::iter::once(low).chain(inner).chain([high]).collect();

    let evaluate =
        |points: &[f64], densities: &mut [f64]| evaluate_mixture(members, points, densities);
    PiecewiseDensity::from_function(&breakpoints, evaluate, [lower_tail, upper_tail], tolerance)
}

/// The end of the panels on `side`, and a tail that continues the value and the slope there. The tail is
/// exponential, so that all moments are finite, or a power of the distance to a limit.
fn build_tail(members: &[LogSpline], side: Side) -> (f64, Option<ParetoTail>) {
    let ends = members
        .iter()
        .map(|member| (side.sign() * member.find_end(side), member));
    let (end, outermost) = ends
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .expect("a mixture has a member");
    let (start, candidate) = (side.sign() * end, outermost.candidate);
    let distance = side.sign() * (candidate.edges[side as usize].limit - start);
    if distance <= 0.0 {
        return (start, None);
    }
    let spacing =
        outermost.compute_spacing().min(1.0) / candidate.transformation.differentiate(start);
    let inner = start - side.sign() * (1e-3 * spacing).max(compute_margin(start));
    let mut values = [0.0; 2];
    evaluate_mixture(members, &[start, inner], &mut values);
    let (log_ratio, step) = ((values[1] / values[0]).ln(), (inner - start).abs());
    let tail = if distance.is_finite() {
        // Where floating-point resolution ends the panels, the slope is noise, and the mass sets the exponent.
        let is_unresolved =
            distance <= 2.0 * END_MARGINS * compute_margin(candidate.edges[side as usize].limit);
        let mass: f64 = members
            .iter()
            .filter(|_| is_unresolved)
            .map(|member| member.estimate_mass_beyond(start, side))
            .sum();
        let exponent = if mass > 0.0 {
            values[0] * distance / mass
        } else {
            1.0 + log_ratio / (step / distance).ln_1p()
        };
        let exponent = exponent.max(MIN_POLE_EXPONENT);
        ParetoTail::from_finite_end(values[0] * distance / exponent, distance, exponent)
    } else {
        let scale = step / log_ratio.max(1e-5);
        ParetoTail {
            mass: values[0] * scale,
            scale,
            shape: 0.0,
        }
    };
    (start, Some(tail))
}

#[multiversion(targets = "simd")]
fn evaluate_mixture(members: &[LogSpline], points: &[f64], densities: &mut [f64]) {
    let (mut z, mut slopes) = (points.to_vec(), points.to_vec());
    densities.fill(0.0);
    for LogSpline {
        candidate,
        coefficients,
    } in members
    {
        transform_values(candidate.transformation, points, &mut z, &mut slopes);
        for value in &mut z {
            *value = evaluate_spline(
                coefficients,
                candidate.locate(*value, coefficients.len() - 3),
            );
        }
        for ((density, &log_value), slope) in densities.iter_mut().zip(&z).zip(&slopes) {
            let value = exp(log_value) * slope;
            *density += if value > 0.0 { value } else { 0.0 };
        }
    }
}
