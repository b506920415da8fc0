//! One part of a mixture: weighted nodes, convolved with a kernel and with weighted shifts.

use multiversion::multiversion;

use crate::density::{Bounds, Function, Moments, Nodes, Side};
use crate::kernel::{Component, Kernel, Shape};
use crate::numerics::simd::{LANES, Lanes, fma, lanes, sum_lanes};
use crate::numerics::{Point, accumulate, parallel};

/// An ordinary estimate is one term with one shift. Sums with outliers have a shift for each
/// subset of those. Node weights sum to 1 and may be negative on a lattice; the shifts' weights
/// sum to the term's mass. The kernel is in the data's units.
#[derive(Clone, Debug, PartialEq)]
pub struct Term<'a> {
    pub shifts: Nodes<'a>,
    pub nodes: Nodes<'a>,
    pub kernel: Kernel,
}

impl Term<'_> {
    /// Interpolates (index, pdf) `values` at `origin + step * index`, scaled to `mass`. Indices are
    /// increasing integers, and the pdf is zero at those not given. The error is under 1e-7 of the
    /// peak if the curve is no sharper than a Gaussian whose standard deviation is four steps.
    pub fn interpolate(origin: f64, step: f64, values: &[(f64, f64)], mass: f64) -> Self {
        // The series of exp(w^2 / 2) in d = 2 - 2 cos(w), which deconvolves a Gaussian whose sd is one step.
        const DECONVOLUTION_SERIES: [f64; 7] = [
            1.0,
            1.0 / 2.0,
            1.0 / 6.0,
            17.0 / 360.0,
            83.0 / 6720.0,
            1871.0 / 604800.0,
            5029.0 / 6652800.0,
        ];
        let mut points = Vec::with_capacity(values.len());
        for run in values.chunk_by(|a, b| b.0 - a.0 == 1.0) {
            let mut weights = vec![0.0; run.len()];
            for coefficient in DECONVOLUTION_SERIES.into_iter().rev() {
                let mut left = 0.0;
                for (i, &(_, value)) in run.iter().enumerate() {
                    let (center, right) = (weights[i], *weights.get(i + 1).unwrap_or(&0.0));
                    weights[i] = 2.0 * center - left - right + coefficient * value * step;
                    left = center;
                }
            }
            points.extend(
                run.iter()
                    .zip(weights)
                    .map(|(&(index, _), weight)| (index * step, weight)),
            );
        }
        let mut nodes: Nodes = points.into_iter().collect();
        nodes.scale_weights(nodes.total_weight().recip());
        Self {
            shifts: Nodes::single(origin, mass),
            nodes,
            kernel: Kernel::gaussian().scale_by(step),
        }
    }

    pub fn get_mass(&self) -> f64 {
        self.shifts.total_weight()
    }

    /// The lowest and highest centre of a kernel.
    pub fn get_span(&self) -> Bounds {
        let (shifts, nodes) = (self.shifts.get_range(), self.nodes.get_range());
        Bounds {
            low: shifts.low + nodes.low,
            high: shifts.high + nodes.high,
        }
    }

    /// `count` equally spaced quantiles of the nodes, at the median shift.
    pub fn list_typical_points(&self, count: u32) -> impl Iterator<Item = f64> {
        let shift = self.shifts.find_value_at_weight(0.5 * self.get_mass());
        (0..count).map(move |k| {
            shift
                + self
                    .nodes
                    .find_value_at_weight((f64::from(k) + 0.5) / f64::from(count))
        })
    }

    pub fn evaluate(&self, t: f64, function: Function) -> f64 {
        let mut blocks = 0..1;
        if self.shifts.values.len() > LANES {
            let (radius, range) = (self.kernel.get_support_radius(), self.nodes.get_range());
            blocks = self
                .shifts
                .find_blocks(t - range.high - radius, t - range.low + radius);
        }
        let beyond = match function {
            Function::Tail(side) => self.shifts.get_weight_outside(&blocks, side),
            _ => 0.0,
        };
        let evaluate = |(shift, mass): Point| {
            mass * smooth_nodes(&self.nodes, &self.kernel, t - shift, function)
        };
        beyond + self.shifts.points_in(blocks).map(evaluate).sum::<f64>()
    }

    pub(super) fn estimate_evaluation_nanos(&self) -> f64 {
        let nanos_per_window = if self.kernel.is_gaussian() {
            60.0
        } else {
            200.0
        };
        let shift_count = self.shifts.values.len().saturating_sub(LANES - 1).max(1);
        nanos_per_window * (self.kernel.0.len() * shift_count) as f64
    }

    pub(super) fn compute_moments(&self) -> Moments {
        let summarize = |nodes: &Nodes| {
            Moments::from_mixture(
                nodes
                    .points()
                    .map(|(mean, weight)| (weight, Moments { mean, sd: 0.0 })),
            )
        };
        let (shifts, nodes, unit) = (
            summarize(&self.shifts),
            summarize(&self.nodes),
            self.kernel.get_max_scale(),
        );
        let kernel_sd = unit * self.kernel.scale_by(unit.recip()).compute_variance().sqrt();
        Moments {
            mean: shifts.mean + nodes.mean,
            sd: shifts.sd.hypot(nodes.sd).hypot(kernel_sd),
        }
    }

    /// The integral of the tail mass from `t` outwards.
    pub(super) fn compute_stop_loss(&self, t: f64, side: Side) -> f64 {
        let (sign, radius, block_count) = (
            side.sign(),
            self.kernel.get_support_radius(),
            self.nodes.values.len() / LANES,
        );
        // The first moment of the k outermost blocks on `side`, for k from 0.
        let block_moments = (0..block_count).map(|k| {
            let block = if side == Side::Lower {
                k
            } else {
                block_count - 1 - k
            };
            self.nodes
                .points_in(block..block + 1)
                .map(|(value, weight)| value * weight)
                .sum()
        });
        let outer_moments = accumulate(std::iter::once(0.0).chain(block_moments));
        let integrate = |(shift, mass): Point| {
            parallel::checkpoint(None);
            let u = t - shift;
            let near = self.nodes.find_blocks(u - radius, u + radius);
            let outer_count = if side == Side::Lower {
                near.start
            } else {
                block_count - near.end
            };
            let far = sign
                * (outer_moments[outer_count] - u * self.nodes.get_weight_outside(&near, side));
            let smooth =
                |(value, weight): Point| weight * self.kernel.compute_stop_loss(sign * (u - value));
            mass * (far + self.nodes.points_in(near).map(smooth).sum::<f64>())
        };
        self.shifts.points().map(integrate).sum()
    }
}

/// `function` at `t` of the convolution of `nodes` with `kernel`.
#[inline]
pub(super) fn smooth_nodes(nodes: &Nodes, kernel: &Kernel, t: f64, function: Function) -> f64 {
    kernel
        .0
        .iter()
        .map(|component| component.weight * smooth_component(nodes, component, t, function))
        .sum()
}

#[multiversion(targets = "simd")]
fn smooth_component(nodes: &Nodes, component: &Component, t: f64, function: Function) -> f64 {
    let Component { shape, scale, .. } = *component;
    let (inverse_scale, radius) = (scale.recip(), shape.get_support_radius());
    if shape == Shape::Rectangular && function == Function::Pdf {
        let cdf = |sign: f64| nodes.compute_tail(t + sign * radius * scale, Side::Lower);
        return (cdf(1.0) - cdf(-1.0)) * 0.5 * inverse_scale / radius;
    }
    let mut blocks = nodes.find_blocks(t - radius * scale, t + radius * scale);
    if shape == Shape::Gaussian && blocks.len() <= 2 {
        // Far from every node, a wider window keeps the relative accuracy.
        let distance = (nodes.find_nearest(t).0 * inverse_scale).min(40.0);
        let radius = (distance * distance + radius * radius).sqrt() * scale;
        blocks = nodes.find_blocks(t - radius, t + radius);
    }
    let values = &nodes.values.as_chunks::<LANES>().0[blocks.clone()];
    let weights = &nodes.weights.as_chunks::<LANES>().0[blocks.clone()];
    let mut sum: Lanes = [0.0; LANES];
    macro_rules! sum_over_nodes {
        ($factor:expr, $z:ident => $heights:expr) => {{
            for (values, weights) in values.iter().zip(weights) {
                let $z = lanes(|l| (t - values[l]) * $factor);
                let heights = $heights;
                sum = lanes(|l| fma(weights[l], heights[l], sum[l]));
            }
            sum_lanes(sum)
        }};
    }
    match function {
        Function::Pdf => {
            sum_over_nodes!(inverse_scale, z => shape.evaluate_pdf_lanes(z)) * inverse_scale
        }
        Function::Derivative(order) => {
            let sum =
                sum_over_nodes!(inverse_scale, z => shape.evaluate_derivative_lanes(z, order));
            (0..=order).fold(sum, |sum, _| sum * inverse_scale)
        }
        Function::Tail(side) => {
            sum_over_nodes!(inverse_scale * side.sign(), z => shape.evaluate_sf_lanes(z))
                + nodes.get_weight_outside(&blocks, side)
        }
    }
}
