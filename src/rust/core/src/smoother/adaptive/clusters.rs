//! Splits a sample where one grid of knots could not resolve both sides of a gap.

use std::ops::Range;

use super::points::Points;

/// A narrower gap, as a fraction of the range, is within the resolution of the knots.
const MIN_RELATIVE_GAP: f64 = 0.01;
/// A gap separates clusters if its p-value, corrected for the sample size, is below exp(-this).
const GAP_SIGNIFICANCE: f64 = 10.0;
/// An outlier is at least exp(this) times as far from the median as the value before it.
const MIN_OUTLIER_LOG_RATIO: f64 = 4.6;
/// The scale of a cluster of outliers, as a fraction of the gap that isolates it.
const OUTLIER_SCALE: f64 = 0.05;

pub struct Cluster {
    pub points: Points,
    pub mean: f64,
    /// At least half of the range.
    pub scale: f64,
    /// The sample's median, if it is in this cluster.
    pub median: Option<f64>,
}

/// The clusters in increasing order, with means that average to `mean`.
pub fn list_clusters(sample: &Points, mean: f64) -> Vec<Cluster> {
    let (median, median_index) = (sample.find_quantile(0.5), sample.find_index(0.5));
    let measure_gap =
        |index: usize| Some(sample.values.get(index)? - sample.values[index.checked_sub(1)?]);
    let build = |range: Range<usize>| {
        let points = sample.select_range(range.clone());
        let gap = [range.start, range.end]
            .into_iter()
            .filter_map(measure_gap)
            .reduce(f64::min);
        let min_scale = OUTLIER_SCALE * gap.filter(|_| !points.has_shape()).unwrap_or(0.0);
        Cluster {
            mean: points.compute_mean(),
            scale: min_scale.max(0.6 * points.compute_range()),
            median: range
                .contains(&median_index)
                .then(|| median.clamp(sample.values[range.start], sample.values[range.end - 1])),
            points,
        }
    };
    let mut clusters: Vec<Cluster> = split_clusters(sample).into_iter().map(build).collect();
    // Spreading ties moves the mean slightly. Each cluster moves back in proportion to its scale.
    let average = |field: fn(&Cluster) -> f64| {
        clusters
            .iter()
            .map(|cluster| cluster.points.size / sample.size * field(cluster))
            .sum::<f64>()
    };
    let shift = (mean - average(|cluster| cluster.mean)) / average(|cluster| cluster.scale);
    for cluster in &mut clusters {
        cluster.mean += shift * cluster.scale;
    }
    clusters
}

/// Consecutive index ranges that cover `points`.
fn split_clusters(points: &Points) -> Vec<Range<usize>> {
    let mut cuts = find_cluster_gaps(points);
    if cuts.is_empty() {
        cuts = find_outlier_gaps(points);
    }
    let count = points.values.len();
    if cuts.is_empty() {
        return std::iter::once(0..count).collect();
    }
    cuts.insert(0, 0);
    cuts.push(count);
    let split_further = |&[start, end]: &[usize; 2]| {
        let ranges = split_clusters(&points.select_range(start..end));
        ranges
            .into_iter()
            .map(move |range| start + range.start..start + range.end)
    };
    cuts.array_windows().flat_map(split_further).collect()
}

/// The indices that follow a gap much wider than the spacings on both of its sides.
fn find_cluster_gaps(points: &Points) -> Vec<usize> {
    let (values, min_gap) = (&points.values, MIN_RELATIVE_GAP * points.compute_range());
    let threshold = points.size.max(1.0).ln() + GAP_SIGNIFICANCE;
    // For a Poisson process, a gap exceeds r times the span of k others with probability (1 + r)^-k.
    let is_significant = |gap: f64, indices: &mut dyn Iterator<Item = usize>| {
        let Some(nearest) = indices.next() else {
            return false;
        };
        let mut weight = 0.0;
        let mut neighbors = indices.zip(1..).map(|(index, count)| {
            weight += points.weights[index];
            (
                f64::from(count),
                weight,
                (values[index] - values[nearest]).abs(),
            )
        });
        [3.0, 12.0].into_iter().any(|k| {
            let neighbor = neighbors.find(|&(count, weight, _)| count.min(weight) >= k - 1e-9);
            neighbor.is_some_and(|(_, weight, span)| {
                gap > span && weight * (gap / span).ln_1p() > threshold
            })
        })
    };
    let is_cut = |&index: &usize| {
        let gap = values[index] - values[index - 1];
        gap > min_gap
            && is_significant(gap, &mut (0..index).rev())
            && is_significant(gap, &mut (index..values.len()))
    };
    (1..values.len()).filter(is_cut).collect()
}

/// On each side, the first gap that exceeds the whole range inside it on a logarithmic scale. A heavy
/// tail has no such gap.
fn find_outlier_gaps(points: &Points) -> Vec<usize> {
    let (values, center) = (&points.values, points.find_quantile(0.5));
    let scale = (points.find_quantile(0.75) - center).min(center - points.find_quantile(0.25));
    let spread = (points.find_quantile(0.75) - center).max(center - points.find_quantile(0.25));
    let is_cut = |inner: usize, outer: usize| {
        let near = (values[inner] - center).abs().max(spread);
        let ratio = (values[outer] - center).abs() / near;
        ratio > MIN_OUTLIER_LOG_RATIO.exp() && ratio > 2.0 * near / scale
    };
    let middle = points.find_index(0.5);
    let lower = (1..=middle).rfind(|&index| is_cut(index, index - 1));
    let upper = (middle + 1..values.len()).find(|&index| is_cut(index - 1, index));
    lower.into_iter().chain(upper).collect()
}
