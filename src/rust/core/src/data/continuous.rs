//! The continuous part of a sample as a few weighted points, with ties spread out.

use serde::{Deserialize, Serialize};

use super::bin::{Bin, compute_margins};
use super::ties::Ties;

/// Bins at each end that are never merged, since edges are estimated from them.
const EXTREME_BIN_COUNT: usize = 48;
/// Up to this many bins are never merged.
const MAX_UNMERGED_BINS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeightedPoint {
    pub value: f64,
    pub weight: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContinuousSample {
    /// In increasing order. The weights add up to `effective_size`. A spread tie may pass `low` or
    /// `high` by half a rounding step, but never passes zero.
    #[serde(with = "columns")]
    pub points: Vec<WeightedPoint>,
    /// Kish's effective sample size, divided by `dispersion`.
    pub effective_size: f64,
    pub dispersion: f64,
    /// The extremes and the mean of the original values.
    pub low: f64,
    pub high: f64,
    pub mean: f64,
    /// The rounding step, or zero.
    pub resolution: f64,
}

impl ContinuousSample {
    /// `bins` have their near ties merged, and hold at least 2 distinct values.
    pub(super) fn from_bins(bins: &[Bin]) -> Self {
        let (total, (ties, bins)) = (Bin::merge_all(bins), Ties::resolve_heaps(bins));
        let effective_size = total.weight.powi(2) / total.squared_weight / ties.dispersion;
        let slice_count = (24.0 * effective_size.powf(0.4)).clamp(400.0, 4000.0);
        let mut points = build_points(&bins, total.weight, slice_count);
        let scale = effective_size / total.weight;
        points.iter_mut().for_each(|point| point.weight *= scale);
        Self {
            points,
            effective_size,
            dispersion: ties.dispersion,
            low: total.low,
            high: total.high,
            mean: total.mean,
            resolution: ties.resolution,
        }
    }
}

/// About one point for each of `slice_count` slices of the weight, which are thinner in the tails.
/// A bin that spans several slices is spread, and bins within one slice are merged.
fn build_points(bins: &[Bin], total_weight: f64, slice_count: f64) -> Vec<WeightedPoint> {
    let mut points: Vec<WeightedPoint> = Vec::with_capacity(bins.len().max(slice_count as usize));
    let (mut cumulative, mut start, mut open_slice) = (0.0, -0.5 * slice_count, None);
    let inverse_total = total_weight.recip();
    for (i, bin) in bins.iter().enumerate() {
        cumulative += bin.weight;
        let p = (cumulative * inverse_total).min(1.0);
        let end = 0.5 * slice_count * (p.sqrt() - (1.0 - p).sqrt());
        // The offset keeps slice boundaries away from the median, which a bin often ends on.
        let (span, slice) = (end - start, Some((start.midpoint(end) + 1e4 + 0.3) as u32));
        start = end;
        if bin.count > 1.0 && span > 1.5 {
            spread_bin(bins, i, span.round() as usize, &mut points);
            open_slice = None;
        } else if let Some(last) = points.last_mut()
            && open_slice == slice
            && can_merge_with_previous(bins, i)
        {
            last.weight += bin.weight;
            last.value += (bin.mean - last.value) * (bin.weight / last.weight);
        } else {
            points.push(WeightedPoint {
                value: bin.mean,
                weight: bin.weight,
            });
            open_slice = slice;
        }
    }
    points
}

/// False at the extremes, and at or near a gap between two clusters, which have edges of their own.
fn can_merge_with_previous(bins: &[Bin], i: usize) -> bool {
    if bins.len() <= MAX_UNMERGED_BINS
        || !(EXTREME_BIN_COUNT..=bins.len() - EXTREME_BIN_COUNT).contains(&i)
    {
        return false;
    }
    let distance = |a: usize, b: usize| bins[b].mean - bins[a].mean;
    let local = distance(i - 9, i - 1).min(distance(i, i + 8));
    distance(i - 1, i) <= 2.0 * local && distance(i - 40, i + 40) <= 40.0 * local
}

/// Appends `point_count` equally spaced points across the rounding interval of bin `i`. Their
/// weights follow a line, since a staircase would look like structure in a large sample.
fn spread_bin(bins: &[Bin], i: usize, point_count: usize, points: &mut Vec<WeightedPoint>) {
    let measure_width =
        |j: usize| bins[j].get_width() + compute_margins(bins, j).iter().sum::<f64>();
    let (bin, below, width) = (&bins[i], compute_margins(bins, i)[0], measure_width(i));
    // The slope is the change in density across the interval, relative to the density in it.
    let ratio = |j: usize| (bins[j].weight / bin.weight) * (width / measure_width(j));
    // A much narrower neighbour, from a refinement, holds too few values to give a density.
    let [first, last] = [i.saturating_sub(1), (i + 1).min(bins.len() - 1)].map(|j| {
        let is_comparable = bin.is_single_value() || 4.0 * measure_width(j) >= width;
        if is_comparable { j } else { i }
    });
    let slope = (ratio(last) - ratio(first)) / (last - first) as f64;
    let slope = if slope.is_nan() {
        0.0
    } else {
        slope.clamp(-1.5, 1.5)
    };
    let step = (point_count as f64).recip();
    points.extend((0..point_count).map(|k| {
        let position = (k as f64 + 0.5) * step;
        WeightedPoint {
            value: bin.low + (position * width - below),
            weight: bin.weight * step * (1.0 + slope * (position - 0.5)),
        }
    }));
}

/// Stores points as one vector for each field.
mod columns {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::WeightedPoint;

    #[derive(Serialize, Deserialize)]
    struct Columns {
        value: Vec<f64>,
        weight: Vec<f64>,
    }

    pub fn serialize<S: Serializer>(
        points: &[WeightedPoint],
        output: S,
    ) -> Result<S::Ok, S::Error> {
        let (value, weight) = points
            .iter()
            .map(|point| (point.value, point.weight))
            .unzip();
        Columns { value, weight }.serialize(output)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        input: D,
    ) -> Result<Vec<WeightedPoint>, D::Error> {
        let Columns { value, weight } = Columns::deserialize(input)?;
        let pairs = value.into_iter().zip(weight);
        Ok(pairs
            .map(|(value, weight)| WeightedPoint { value, weight })
            .collect())
    }
}
