//! The models that are averaged: a support, a transformation, and an interval of z for the knots.

use super::points::Points;
use super::support::{ADJACENT_GAP_COUNT, Limit, count_edge_gaps, suggest_limit};
use super::transformation::Transformation;
use crate::density::{Bounds, Side};
use crate::numerics::simd::LANES;

/// The log prior odds of the identity, and of a logarithm of the distance from a known limit.
const SIMPLE_LOG_PRIOR: f64 = 2.0;
/// The scale of the asinh that shortens both tails, in interquartile ranges, and its log prior odds.
const TAIL_ASINH_SCALE: f64 = 0.9;
const TAIL_ASINH_LOG_PRIOR: f64 = -0.5;
/// The scale of the asinh that widens the highest peak, times its density, and its log prior odds.
const PEAK_ASINH_SCALE: f64 = 0.35;
const PEAK_ASINH_LOG_PRIOR: f64 = -4.0;
/// The peak is the shortest interval that holds this times the square root of the number of points.
const PEAK_COUNT_FACTOR: f64 = 1.5;
/// An open edge lies this many times the span of the outermost gaps past the extreme,
const EXTENSION_SPANS: f64 = 2.0;
/// but between these fractions of the range. A sample of n also gets 6 / n of it.
const MIN_EXTENSION: f64 = 0.1;
const MAX_EXTENSION: f64 = 0.5;
/// Under a logarithm, it lies at most this many ranges of x past the extreme.
const MAX_TAIL_RANGES: f64 = 1e5;
/// The knots cannot resolve an interquartile range that is a smaller fraction of their interval.
const MIN_RELATIVE_IQR: f64 = 0.02;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub limit: f64,
    /// The z of the outermost knot.
    pub knot: f64,
    /// The z of the outermost value.
    pub extreme: f64,
    /// The knots end at `limit`. Otherwise the log-density continues linearly in z.
    pub is_closed: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub transformation: Transformation,
    /// Indexed by `Side`.
    pub edges: [Edge; 2],
    pub log_prior: f64,
}

impl Candidate {
    fn new(
        points: &Points,
        transformation: Transformation,
        log_prior: f64,
        limits: [Limit; 2],
    ) -> Option<Self> {
        let transform_quantile =
            |probability| transformation.apply(points.find_quantile(probability));
        let extremes = Side::BOTH.map(|side| transformation.apply(points.get_extreme(side)));
        let (range, k) = (extremes[1] - extremes[0], count_edge_gaps(points));
        let edges = Side::BOTH.map(|side| {
            let (limit, extreme) = (limits[side as usize].value, extremes[side as usize]);
            let span = (extreme - transformation.apply(points.find_inner_value(side, k))).abs();
            let extension = (EXTENSION_SPANS * span).min(MAX_EXTENSION * range);
            let extension = extension.max(range * MIN_EXTENSION.max(6.0 / points.size.max(4.0)));
            let farthest =
                points.get_extreme(side) + side.sign() * MAX_TAIL_RANGES * points.compute_range();
            let extension = extension.min((transformation.apply(farthest) - extreme).abs());
            let end = transformation.apply(limit);
            let is_closed = (end - extreme).abs() <= extension.max(ADJACENT_GAP_COUNT * span / k);
            let knot = if is_closed {
                end
            } else {
                extreme + side.sign() * extension
            };
            Edge {
                limit,
                knot,
                extreme,
                is_closed,
            }
        });
        let log_prior = log_prior - limits[0].cost - limits[1].cost;
        let candidate = Self {
            transformation,
            edges,
            log_prior,
        };
        let is_resolved = matches!(transformation, Transformation::Asinh { .. })
            || transform_quantile(0.75) - transform_quantile(0.25)
                >= MIN_RELATIVE_IQR * candidate.compute_width();
        (is_resolved && range > 0.0 && range.is_finite()).then_some(candidate)
    }

    /// The knots of a normal density, truncated at `limits`, span `radius` standard deviations each way.
    pub fn from_normal(mean: f64, sd: f64, radius: f64, limits: Bounds) -> Self {
        let transformation = Transformation::Linear {
            center: mean,
            scale: sd,
        };
        let edges = [limits.low, limits.high].map(|limit| {
            let end = transformation.apply(limit);
            let knot = end.clamp(-radius, radius);
            Edge {
                limit,
                knot,
                extreme: 0.0,
                is_closed: knot == end,
            }
        });
        Self {
            transformation,
            edges,
            log_prior: 0.0,
        }
    }

    pub fn compute_width(&self) -> f64 {
        self.edges[1].knot - self.edges[0].knot
    }

    /// The position of `z` among `interval_count` intervals between the edges.
    #[inline(always)]
    pub fn locate(&self, z: f64, interval_count: usize) -> f64 {
        (z - self.edges[0].knot) * (interval_count as f64 / self.compute_width())
    }

    /// Whether z is infinite at the limit, so that the density follows a power law there.
    pub fn is_singular(&self, side: Side) -> bool {
        self.transformation.get_singularity(side) == Some(self.edges[side as usize].limit)
    }
}

/// The most plausible candidates, at most one for each vector lane.
pub fn list_candidates(points: &Points, limits: Bounds, infers_limits: bool) -> Vec<Candidate> {
    let known = [limits.low, limits.high].map(Limit::from_known);
    let suggest = |side: Side| {
        suggest_limit(points, side, known[side as usize].value).filter(|_| infers_limits)
    };
    let [lower, upper] = Side::BOTH.map(suggest);
    let supports = [
        Some(known.into()),
        lower.zip(upper),
        lower.zip(Some(known[1])),
        Some(known[0]).zip(upper),
    ];
    let generic = list_generic_transformations(points);
    let is_peaked = matches!(generic[3].0, Transformation::Asinh { scale, .. } if scale < 0.2 * points.compute_iqr());
    // Lanes go to the lowest ranks: first the known support, then the simplest fit to each suggested one.
    let mut ranked = Vec::new();
    for support in supports.into_iter().flatten().map(<[Limit; 2]>::from) {
        let ranks = if support == known {
            [0, 0, 0, if is_peaked { 0 } else { 3 }, 4]
        } else {
            [1, 2, 5, 6, 7]
        };
        ranked.extend(
            ranks
                .into_iter()
                .zip(generic)
                .map(|(rank, item)| (rank, item, support)),
        );
        for transformation in list_singular_transformations(points, support) {
            let uses_suggestion = |side: Side| {
                support[side as usize] != known[side as usize]
                    && transformation.get_singularity(side).is_some()
            };
            let (rank, log_prior) = match Side::BOTH.into_iter().any(uses_suggestion) {
                _ if support == known => (0, SIMPLE_LOG_PRIOR),
                true => (1, 0.0),
                false => (3, -SIMPLE_LOG_PRIOR),
            };
            ranked.push((rank, (transformation, log_prior), support));
        }
    }
    ranked.sort_by_key(|item| item.0);
    let build = |(_, (transformation, log_prior), support)| {
        Candidate::new(points, transformation, log_prior, support)
    };
    ranked.into_iter().filter_map(build).take(LANES).collect()
}

/// With their log prior odds: the identity, a logarithm that shortens the longer tail, two inverse
/// hyperbolic sines, and a logarithm that shortens the other tail.
fn list_generic_transformations(points: &Points) -> [(Transformation, f64); 5] {
    let (median, iqr) = (points.find_quantile(0.5), points.compute_iqr());
    let scale = if iqr > 0.0 {
        iqr
    } else {
        points.compute_range()
    };
    let distances = Side::BOTH.map(|side| points.get_extreme(side) - median);
    let short = if -distances[0] <= distances[1] {
        Side::Lower
    } else {
        Side::Upper
    };
    let build_log = |side: Side| {
        (
            Transformation::Log {
                singularity: median + 2.0 * distances[side as usize],
                side,
            },
            0.0,
        )
    };
    let fraction =
        (PEAK_COUNT_FACTOR / points.size.min(points.values.len() as f64).sqrt()).min(0.5);
    let ((center, _), (peak, length)) = (
        points.find_shortest_interval(0.25),
        points.find_shortest_interval(fraction),
    );
    [
        (
            Transformation::Linear {
                center: median,
                scale,
            },
            SIMPLE_LOG_PRIOR,
        ),
        build_log(short),
        (
            Transformation::Asinh {
                center,
                scale: TAIL_ASINH_SCALE * scale,
            },
            TAIL_ASINH_LOG_PRIOR,
        ),
        (
            Transformation::Asinh {
                center: peak,
                scale: PEAK_ASINH_SCALE * length / fraction,
            },
            PEAK_ASINH_LOG_PRIOR,
        ),
        build_log(short.opposite()),
    ]
}

/// Logarithms of the distance from a limit. Far from the data they would be linear.
fn list_singular_transformations(
    points: &Points,
    support: [Limit; 2],
) -> impl Iterator<Item = Transformation> {
    let [lower, upper] = Side::BOTH.map(|side| {
        let Limit {
            value, allows_pole, ..
        } = support[side as usize];
        (allows_pole && (value - points.get_extreme(side)).abs() < 100.0 * points.compute_range())
            .then_some(value)
    });
    [
        lower
            .zip(upper)
            .map(|(low, high)| Transformation::Logit { low, high }),
        lower.map(|singularity| Transformation::Log {
            singularity,
            side: Side::Lower,
        }),
        upper.map(|singularity| Transformation::Log {
            singularity,
            side: Side::Upper,
        }),
    ]
    .into_iter()
    .flatten()
}
