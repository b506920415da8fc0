//! The one description of ties. Rounding, heaping, duplicated rows and Markov chain repeats all
//! show in how much the weights of adjacent bins vary, compared with Poisson counts.

use std::borrow::Cow;
use std::f64::consts::{PI, TAU};

use multiversion::multiversion;

use super::bin::{Bin, compute_margins, list_quantile_spacings, merge_near_ties, sum_bins};
use super::heaps::list_heap_roundings;
use super::point_mass::is_discrete;
use super::{Histogram, Sample};
use crate::numerics::Point;
use crate::numerics::sort::sort_by_value;

/// At this many rounding steps, a Gaussian kernel leaves a ripple, 2 exp(-2 (π bw / step)²), of 0.3%.
const MIN_BANDWIDTH_IN_STEPS: f64 = 0.574;
/// Above about this mean multiplicity, cross-validation criteria diverge as the bandwidth tends to 0.
const MAX_UNTIED_MULTIPLICITY: f64 = 1.5;
const MIN_HEAPING_GAIN: f64 = 2.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Ties {
    /// The factor by which ties reduce the effective sample size. It is 1 for rounding alone.
    pub dispersion: f64,
    /// The step of the rounding or of the heaps, or zero.
    pub resolution: f64,
    /// The mean number of observations that have an observation's value.
    pub mean_multiplicity: f64,
    /// Local rounding steps, largest first, each with the squared probabilities of its ties.
    steps: Vec<Point>,
}

impl Ties {
    pub const NONE: Self = Self {
        dispersion: 1.0,
        resolution: 0.0,
        mean_multiplicity: 1.0,
        steps: Vec::new(),
    };

    /// `bins` have their near ties merged.
    fn from_bins(bins: &[Bin]) -> Self {
        let (dispersion, resolution) = (estimate_dispersion(bins), find_resolution(bins));
        let sum_squares = |bin: &Bin| match bin.get_width() {
            0.0 => bin.weight.powi(2),
            width => (bin.weight.powi(2) / (width / resolution + 1.0)).max(bin.squared_weight),
        };
        let poisson = sum_bins(bins, |bin| bin.squared_weight);
        let mean_multiplicity = dispersion.max(sum_bins(bins, sum_squares) / poisson);
        Self {
            dispersion,
            resolution,
            mean_multiplicity,
            steps: Vec::new(),
        }
    }

    /// The ties that are left when heaps, if that halves the dispersion, are taken as rounding of
    /// every value to their step. Also returns the bins after that rounding.
    pub(super) fn resolve_heaps(bins: &[Bin]) -> (Self, Cow<'_, [Bin]>) {
        let (mut ties, mut resolved) = (Self::from_bins(bins), Cow::Borrowed(bins));
        if ties.dispersion >= MIN_HEAPING_GAIN {
            for (cells, step) in list_heap_roundings(bins, ties.resolution) {
                let dispersion = estimate_dispersion(&cells);
                if MIN_HEAPING_GAIN * dispersion <= ties.dispersion {
                    (ties.dispersion, ties.resolution, resolved) = (dispersion, step, cells.into());
                }
            }
        }
        (ties, resolved)
    }

    /// For a kernel estimator, the frequencies of discrete data are not dispersion.
    fn exempt_discrete(self, bins: &[Bin]) -> Self {
        let dispersion = if is_discrete(bins, false) {
            1.0
        } else {
            self.dispersion
        };
        Self { dispersion, ..self }
    }

    /// Records the steps of the ties that `dispersion` does not account for.
    fn with_steps(mut self, bins: &[Bin]) -> Self {
        if self.mean_multiplicity <= self.dispersion * (1.0 + 1e-9) {
            return self;
        }
        let total_weight = sum_bins(bins, |bin| bin.weight);
        let scale = (self.mean_multiplicity - self.dispersion)
            / (self.mean_multiplicity - 1.0)
            / total_weight.powi(2);
        for (i, bin) in bins.iter().enumerate().filter(|(_, bin)| bin.is_tie()) {
            let step: f64 = compute_margins(bins, i).iter().sum();
            let energy = scale * (bin.weight.powi(2) - bin.squared_weight);
            match self.steps.last_mut() {
                Some(last) if (last.0 - step).abs() <= 0.01 * step => last.1 += energy,
                _ => self.steps.push((step, energy)),
            }
        }
        sort_by_value(&mut self.steps, |step| -step.0);
        self
    }

    /// Whether ties would send a cross-validated bandwidth to zero.
    pub fn is_tied(&self) -> bool {
        self.mean_multiplicity > MAX_UNTIED_MULTIPLICITY
    }

    /// The least Gaussian bandwidth that hides the rounding.
    pub fn compute_min_bandwidth(&self) -> f64 {
        MIN_BANDWIDTH_IN_STEPS * self.resolution
    }

    /// The integral of the squared ripple that rounding leaves in a Gaussian kernel estimate. By
    /// Poisson summation a tie adds p² / step times the sum over k ≠ 0 of exp(-(k x)²), with
    /// x = 2 π `bandwidth` / step. The two terms below are that sum for large and for small x.
    pub fn integrate_ripple(&self, bandwidth: f64) -> f64 {
        let visible = self.steps.iter().take_while(|step| step.0 > bandwidth);
        let integrate = |&(step, energy): &Point| {
            let x = TAU * bandwidth / step;
            let sum = match x > 1.0 {
                true => 2.0 * ((-x * x).exp() + (-4.0 * x * x).exp() + (-9.0 * x * x).exp()),
                false => PI.sqrt() / x * (1.0 + 2.0 * (-(PI / x).powi(2)).exp()) - 1.0,
            };
            energy / step * sum
        };
        visible.map(integrate).sum()
    }
}

impl Sample<'_> {
    pub fn describe_ties(&self) -> Ties {
        let (ties, bins) = Ties::resolve_heaps(self.get_bins());
        ties.exempt_discrete(self.get_bins()).with_steps(&bins)
    }

    /// The ties of these values of a statistic of `observations`. Tuples that share observations
    /// may tie by construction, so only the rounding step is read from the values.
    pub fn describe_derived_ties(&self, observations: &Sample) -> Ties {
        let ties =
            Ties::from_bins(observations.get_bins()).exempt_discrete(observations.get_bins());
        let has_ties = ties.mean_multiplicity > 1.0;
        let resolution = if has_ties {
            find_common_gap(self.get_bins())
        } else {
            0.0
        };
        Ties { resolution, ..ties }
    }

    /// The median width of 64 slices of equal weight: a scale that far clusters do not inflate.
    pub fn compute_median_spacing(&self) -> f64 {
        let spacings = list_quantile_spacings(self.get_bins(), 64);
        spacings[spacings.len() / 2]
    }

    /// The typical gap between distinct values where the weight lies. Each gap is first replaced
    /// by the median of the 12 around it, so that a few values that fall close by chance do not count.
    pub fn compute_local_gap(&self) -> f64 {
        let bins = merge_near_ties(&Histogram::from_table(&self.to_table()).bins);
        let gaps: Vec<f64> = bins.array_windows().map(|[a, b]| b.low - a.high).collect();
        let smooth_gap = |(i, bin): (usize, &Bin)| {
            let mut nearby = gaps[i.saturating_sub(6)..gaps.len().min(i + 6)].to_vec();
            sort_by_value(&mut nearby, |&gap| gap);
            let get_middle = |length: usize| nearby.get(length / 2).copied().unwrap_or(0.0);
            (
                get_middle(nearby.len()).midpoint(get_middle(nearby.len().saturating_sub(1))),
                bin.weight,
            )
        };
        find_weighted_median(bins.iter().enumerate().map(smooth_gap).collect())
    }

    /// The step of a lattice that holds every value, if the sample is a table whose smallest gap
    /// is such a step.
    pub fn find_lattice_step(&self) -> Option<f64> {
        let bins = merge_near_ties(&Histogram::from_table(self.is_table().then_some(self)?).bins);
        let gap = bins
            .array_windows()
            .map(|[a, b]| b.low - a.high)
            .reduce(f64::min)?;
        let range = self.high - self.low;
        let step = range / (range / gap).round();
        let is_on_lattice =
            |value: &f64| (((value - self.low) / step + 0.5).fract() - 0.5).abs() < 1e-8;
        (range / step < 1e7 && self.values().iter().all(is_on_lattice)).then_some(step)
    }
}

/// The sum of squared third differences of the weights, over its value for Poisson counts. On a
/// lattice that is sum((Δ³ count)²) / (20 n), and for repeats of continuous values it tends to
/// its upper limit, the mean multiplicity sum(count²) / n.
fn estimate_dispersion(bins: &[Bin]) -> f64 {
    if bins.iter().all(|bin| bin.count == 1.0) {
        return 1.0;
    }
    let poisson = sum_bins(bins, |bin| bin.squared_weight);
    let mean_multiplicity = sum_bins(bins, |bin| bin.weight * bin.weight) / poisson;
    let (observed, expected) = sum_contrasts(bins);
    if expected == 0.0 {
        return mean_multiplicity.max(1.0);
    }
    // Untied values that share bins give an excess within 3 standard errors of zero. The squared
    // contrasts overlap, which makes their variance 4.6 times their squared mean.
    let noise = sum_bins(bins, |bin| {
        f64::from(!bin.is_single_value()) * (bin.squared_weight / poisson).powi(2)
    });
    let excess = (observed / expected - 1.0).max(f64::MIN_POSITIVE);
    (1.0 + excess - 9.0 * 4.6 * noise / excess)
        .min(mean_multiplicity)
        .max(1.0)
}

/// The sum of the squared contrasts of each 4 adjacent bins, and its value for Poisson counts.
#[multiversion(targets = "simd")]
fn sum_contrasts(bins: &[Bin]) -> (f64, f64) {
    let get_column = |field: fn(&Bin) -> f64| bins.iter().map(field).collect::<Vec<f64>>();
    let (lows, highs) = (get_column(|bin| bin.low), get_column(|bin| bin.high));
    let (weights, squares) = (
        get_column(|bin| bin.weight),
        get_column(|bin| bin.squared_weight),
    );
    let count = bins.len().saturating_sub(4);
    let (mut observed, mut expected) = (0f64, 0f64);
    // Each bin owns the gap above it, and then the gap below it, which keeps symmetry.
    for (start, edges) in [(0, &lows), (1, &highs)] {
        if count == 0 {
            break;
        }
        let (lows, highs) = (&lows[start..][..count + 3], &highs[start..][..count + 3]);
        let (weights, squares) = (
            &weights[start..][..count + 3],
            &squares[start..][..count + 3],
        );
        let edges = &edges[..count + 4];
        for i in 0..count {
            let contrast = compute_contrast([
                edges[i],
                edges[i + 1],
                edges[i + 2],
                edges[i + 3],
                edges[i + 4],
            ]);
            let (mut value, mut variance, mut norm, mut imbalance) = (0.0, 0.0, 0.0, 0.0);
            let (mut tie_weight, mut tie_count) = (0.0, 1e-300);
            for k in 0..4 {
                let (a, is_single) = (contrast[k], f64::from(lows[i + k] == highs[i + k]));
                (value, variance) = (
                    value + a * weights[i + k],
                    variance + a * a * squares[i + k],
                );
                (norm, imbalance) = (norm + a * a, imbalance + a);
                (tie_weight, tie_count) = (
                    tie_weight + is_single * weights[i + k],
                    tie_count + is_single,
                );
            }
            // A contrast sees about half of the variance that random spacing of ties causes.
            let step = lows[i + 2] - highs[i + 1];
            let is_regular = is_same_step(lows[i + 1] - highs[i], step)
                & is_same_step(lows[i + 3] - highs[i + 2], step);
            let spacing = f64::from(!is_regular) * imbalance * (tie_weight / tie_count);
            let inverse_norm = if norm > 1e-200 { 1.0 / norm } else { 0.0 };
            observed = observed.algebraic_add((value * value + spacing * spacing) * inverse_norm);
            expected = expected.algebraic_add(variance * inverse_norm);
        }
    }
    (observed, expected)
}

/// The contrast of the weights of the 4 intervals between `edges` that is zero for every quadratic
/// density: the fourth divided difference of the cumulative weight.
#[inline(always)]
fn compute_contrast([a, b, c, d, e]: [f64; 5]) -> [f64; 4] {
    let inverse = 1.0 / (e - a).max(1e-300);
    let (g0, g1, g2, g3) = (
        (b - a) * inverse,
        (c - b) * inverse,
        (d - c) * inverse,
        (e - d) * inverse,
    );
    let (h0, h1, h2) = (g0 + g1, g1 + g2, g2 + g3);
    let (k0, k1) = (h0 + g2, h1 + g3);
    [
        -g1 * g2 * g3 * h1 * h2 * k1,
        g0 * g2 * g3 * h2 * (k1 * (h0 + h1) + k0 * h0),
        -g0 * g1 * g3 * h0 * (k0 * (h1 + h2) + k1 * h2),
        g0 * g1 * g2 * h0 * h1 * k0,
    ]
}

fn find_resolution(bins: &[Bin]) -> f64 {
    if bins.iter().any(Bin::is_tie) {
        find_common_gap(bins)
    } else {
        0.0
    }
}

/// The median gap between bins, if a third of the gaps equal it. A gap has the weight of its
/// lighter end, so that a sparse tail counts for little.
fn find_common_gap(bins: &[Bin]) -> f64 {
    let gaps: Vec<Point> = bins
        .array_windows()
        .map(|[a, b]| (b.low - a.high, a.weight.min(b.weight)))
        .collect();
    let step = find_weighted_median(gaps.clone());
    let balance = gaps
        .iter()
        .map(|&(gap, weight)| weight * (3.0 * f64::from(is_same_step(gap, step)) - 1.0));
    if balance.sum::<f64>() >= -1e-9 {
        step
    } else {
        0.0
    }
}

/// The tolerance admits a lattice that was converted to other units and rounded again.
#[inline(always)]
fn is_same_step(gap: f64, step: f64) -> bool {
    (gap - step).abs() <= 0.07 * step
}

fn find_weighted_median(mut points: Vec<Point>) -> f64 {
    sort_by_value(&mut points, |point| point.0);
    let mut remaining = points.iter().map(|point| point.1).sum::<f64>() * (0.5 - 1e-12);
    let median = points.into_iter().find(|&(_, weight)| {
        remaining -= weight;
        remaining <= 0.0
    });
    median.map_or(0.0, |(value, _)| value)
}
