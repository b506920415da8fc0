//! The default grid axes of bivariate kernel estimates.

use super::ProductKernel;
use crate::data::{Dataset, Region};
use crate::numerics::simd::lanes;

pub const UNIFORM_LINE_COUNT: usize = 151;
/// The most lines on a non-uniform axis, by the number of such axes.
const MAX_LINES: [usize; 3] = [0, 8001, 1001];
/// The most steps of one size within a kernel's support radius.
const MAX_STEPS_PER_RADIUS: f64 = 100.0;

/// A step that resolves a kernel, and the distance from the data at which the kernel vanishes.
#[derive(Clone, Copy)]
struct Scale {
    step: f64,
    radius: f64,
}

/// Three standard deviations past the data, as in `density()`.
pub fn compute_limits(kernels: &[ProductKernel], data: &Dataset) -> Region {
    let compute_margin = |kernel: &ProductKernel, k: usize| {
        let univariate = &kernel.univariate;
        kernel.bandwidths[k]
            * univariate
                .get_support_radius()
                .min(3.0 * univariate.get_max_scale())
    };
    let margins = lanes(|k| {
        kernels
            .iter()
            .map(|kernel| compute_margin(kernel, k))
            .fold(0.0, f64::max)
    });
    data.matrix().compute_region().widen_by(margins, 1.0)
}

pub fn build_uniform_axis(limits: &Region, k: usize) -> Vec<f64> {
    let step = limits.get_width(k) / (UNIFORM_LINE_COUNT - 1) as f64;
    let get_line = |index: usize| (limits.low[k] + index as f64 * step).min(limits.high[k]);
    (0..UNIFORM_LINE_COUNT).map(get_line).collect()
}

/// For each variable, a uniform axis if that resolves the kernels, or else lines near the data.
pub fn build_axes(kernels: &[ProductKernel], data: &Dataset) -> [Vec<f64>; 2] {
    let limits = compute_limits(kernels, data);
    let scales = [0, 1].map(|k| list_scales(kernels, k));
    let is_uniform =
        |k: usize| limits.get_width(k) / (UNIFORM_LINE_COUNT - 1) as f64 <= scales[k][0].step;
    let max_lines = MAX_LINES[(0..2).filter(|&k| !is_uniform(k)).count()];
    [0, 1].map(|k| {
        let mut axis = build_uniform_axis(&limits, k);
        if !is_uniform(k) {
            let quantiles = Quantiles::new(data, k);
            let build_lines = |&scale| quantiles.build_lines(scale, max_lines / scales[k].len());
            axis = scales[k].iter().flat_map(build_lines).collect();
            axis.sort_by(f64::total_cmp);
        }
        axis.dedup();
        axis
    })
}

/// The scales of the kernels along variable `k`, in increasing order, with similar ones merged.
fn list_scales(kernels: &[ProductKernel], k: usize) -> Vec<Scale> {
    let get_scale = |kernel: &ProductKernel| {
        let radius = kernel.bandwidths[k] * kernel.univariate.get_support_radius();
        let step = kernel.bandwidths[k] * kernel.univariate.get_min_scale();
        Scale {
            step: step.max(radius / MAX_STEPS_PER_RADIUS),
            radius,
        }
    };
    let mut scales: Vec<Scale> = kernels.iter().map(get_scale).collect();
    scales.sort_by(|a, b| a.step.total_cmp(&b.step));
    scales.dedup_by(|next, kept| {
        let is_similar = next.radius <= MAX_STEPS_PER_RADIUS * kept.step;
        kept.radius = if is_similar {
            kept.radius.max(next.radius)
        } else {
            kept.radius
        };
        is_similar
    });
    scales
}

/// Quantiles of one variable, at uniform probabilities and geometric ones in the tails.
struct Quantiles {
    probabilities: Vec<f64>,
    values: Vec<f64>,
}

impl Quantiles {
    fn new(data: &Dataset, k: usize) -> Self {
        let tail = || (11..=30).map(|power| 0.5f64.powi(power));
        let body = (1..1024).map(|index| f64::from(index) / 1024.0);
        let probabilities: Vec<f64> = tail()
            .rev()
            .chain(body)
            .chain(tail().map(|p| 1.0 - p))
            .collect();
        let (mut values, mut cumulative) = (vec![], 0.0);
        for (value, weight) in data.get_marginal(k).to_table().points() {
            cumulative += weight;
            while probabilities
                .get(values.len())
                .is_some_and(|&p| p <= cumulative)
            {
                values.push(value);
            }
        }
        Self {
            probabilities,
            values,
        }
    }

    /// Uniform steps near the quantiles. Past `max_lines`, those with the least data are dropped.
    fn build_lines(&self, Scale { step, radius }: Scale, max_lines: usize) -> Vec<f64> {
        let mut finer = [0.25, 0.5]
            .into_iter()
            .map(|factor| self.cover_values(factor * step, radius));
        if let Some(lines) = finer.find(|lines| lines.len() <= 2 * UNIFORM_LINE_COUNT) {
            return lines;
        }
        let evaluate_cdf = |value: f64| {
            let index = self.values.partition_point(|&quantile| quantile < value);
            self.probabilities
                .get(index)
                .map_or(1.0, |&probability| probability)
        };
        let median = self.values[self.values.len() / 2];
        let compute_key = |line: f64| {
            let mass = evaluate_cdf(line + 2.0 * radius) - evaluate_cdf(line - 2.0 * radius);
            (
                std::cmp::Reverse(mass.to_bits()),
                (line - median).abs().to_bits(),
            )
        };
        let mut lines = self.cover_values(step, radius);
        lines.sort_by_cached_key(|&line| compute_key(line));
        lines.truncate(max_lines);
        lines
    }

    fn cover_values(&self, step: f64, radius: f64) -> Vec<f64> {
        let mut lines: Vec<f64> = vec![];
        for &value in &self.values {
            let previous = lines.last().filter(|&&last| last >= value - radius);
            let start = previous.map_or(value - radius, |last| last + step);
            let count = ((value + radius - start) / step + 1.0).ceil() as usize;
            lines.extend((0..count).map(|index| start + index as f64 * step));
        }
        lines
    }
}
