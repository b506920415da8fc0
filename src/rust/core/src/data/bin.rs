//! The totals of the observations in one interval, and the merging of near ties.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Bin {
    /// The lowest, highest and mean value of the observations, not the edges of the interval.
    pub low: f64,
    pub high: f64,
    pub mean: f64,
    pub weight: f64,
    pub count: f64,
    pub squared_weight: f64,
}

impl Bin {
    /// The union of at least one bin.
    pub fn merge_all(bins: &[Self]) -> Self {
        // Distances from the heaviest bin keep their digits under an offset.
        let mut total = bins[0];
        let mut heaviest = &bins[0];
        for bin in &bins[1..] {
            total.weight += bin.weight;
            total.count += bin.count;
            total.squared_weight += bin.squared_weight;
            if bin.weight > heaviest.weight {
                heaviest = bin;
            }
        }
        let (inverse, mut offset) = (total.weight.recip(), 0.0);
        for bin in bins {
            offset += bin.weight * inverse * (bin.mean - heaviest.mean);
        }
        total.high = bins[bins.len() - 1].high;
        total.mean = (heaviest.mean + offset).clamp(total.low, total.high);
        total
    }

    #[inline]
    pub fn get_width(&self) -> f64 {
        self.high - self.low
    }

    #[inline]
    pub fn is_single_value(&self) -> bool {
        self.low == self.high
    }

    #[inline]
    pub fn is_tie(&self) -> bool {
        self.count > 1.0 && self.is_single_value()
    }
}

/// The sum of `term` over `bins`, in any order so that it vectorises.
#[inline]
pub(super) fn sum_bins(bins: &[Bin], term: impl Fn(&Bin) -> f64) -> f64 {
    bins.iter()
        .fold(0.0, |sum, bin| sum.algebraic_add(term(bin)))
}

/// Whether two values differ by no more than the rounding error of some arithmetic.
#[inline]
pub fn is_nearly_equal(a: f64, b: f64) -> bool {
    (a - b).abs() <= 4e-15 * a.abs().min(b.abs())
}

/// The greatest width of a near tie: 1e-6 of the third largest distance between consecutive
/// sixteenths of the weight. Neither outliers nor 3 far clusters inflate that distance.
pub(super) fn compute_tie_tolerance(bins: &[Bin]) -> f64 {
    1e-6 * list_quantile_spacings(bins, 16)
        .iter()
        .nth_back(2)
        .unwrap_or(&0.0)
}

/// The distances between the quantiles that cut the weight into `slice_count` slices, sorted.
pub(super) fn list_quantile_spacings(bins: &[Bin], slice_count: usize) -> Vec<f64> {
    let step = sum_bins(bins, |bin| bin.weight) / slice_count as f64;
    let (mut quantiles, mut cumulative) = (Vec::with_capacity(slice_count), 0.0);
    for bin in bins {
        cumulative += bin.weight;
        // The excess keeps rounding error from deciding a quantile that falls between two bins.
        while cumulative > (quantiles.len() as f64 + 1.000_001) * step {
            quantiles.push(bin.mean);
        }
    }
    let mut spacings: Vec<f64> = quantiles.array_windows().map(|[a, b]| b - a).collect();
    spacings.sort_by(f64::total_cmp);
    spacings
}

/// Collapses each group of values that differ only by jitter or rounding error to its mean.
pub(super) fn merge_near_ties(bins: &[Bin]) -> Vec<Bin> {
    let tolerance = compute_tie_tolerance(bins);
    let is_linked =
        |a: &Bin, b: &Bin| b.low - a.high <= 0.1 * tolerance || is_nearly_equal(a.high, b.low);
    let (mut merged, mut end) = (Vec::with_capacity(bins.len()), 0);
    for run in bins.chunk_by(is_linked) {
        let (start, low, high) = (end, run[0].low, run[run.len() - 1].high);
        end += run.len();
        let width = high - low;
        // The values at a pole are as close, but not isolated, and at zero they differ by factors.
        let is_isolated = || {
            (start == 0 || low - bins[start - 1].high >= 100.0 * width)
                && (end == bins.len() || bins[end].low - high >= 100.0 * width)
                && (low < 0.0 && high > 0.0 || width < 1e-6 * low.abs())
        };
        if width > 0.0 && (is_nearly_equal(low, high) || width <= tolerance && is_isolated()) {
            let mut tie = Bin::merge_all(run);
            (tie.low, tie.high) = (tie.mean, tie.mean);
            merged.push(tie);
        } else {
            merged.extend_from_slice(run);
        }
    }
    merged
}

/// The distances from bin `i` to the two ends of its rounding interval: half the local gaps.
pub(super) fn compute_margins(bins: &[Bin], i: usize) -> [f64; 2] {
    // A gap past either end is NaN, which `min` and `max` ignore.
    let get_gap = |offset: isize| match (
        bins.get(i.wrapping_add_signed(offset)),
        bins.get(i.wrapping_add_signed(offset + 1)),
    ) {
        (Some(lower), Some(upper)) => upper.low - lower.high,
        _ => f64::NAN,
    };
    let (first, second, third, fourth) = (get_gap(-2), get_gap(-1), get_gap(0), get_gap(1));
    // A gap wider than both of its neighbours separates clusters, and is no rounding step.
    let (below, above) = (second.min(first.max(third)), third.min(second.max(fourth)));
    let (below, above) = match (second.is_nan(), third.is_nan()) {
        (true, true) => (0.0, 0.0),
        (true, false) => (above, above),
        (false, true) => (below, below),
        (false, false) => (below, above),
    };
    let (mut below, mut above) = (below.min(10.0 * above), above.min(10.0 * below));
    if bins[0].low >= 0.0 {
        below = below.min(bins[i].low);
    } else if bins[bins.len() - 1].high <= 0.0 {
        above = above.min(-bins[i].high);
    }
    [0.5 * below, 0.5 * above]
}
