//! Highest-density regions: the smallest sets with given probabilities.

use super::{Bounds, ContinuousDistribution, Density, Function, Side};
use crate::numerics::optimize::find_root;
use crate::numerics::sort::sort_by_value;
use crate::numerics::{Point, accumulate, parallel};

#[derive(Clone, Debug, PartialEq)]
pub struct HighestDensityRegion {
    /// The lowest pdf in the region, or the lowest probability for a discrete distribution.
    /// It is infinite if point masses alone reach the level of a mixed distribution.
    pub threshold: f64,
    /// Disjoint and increasing. An isolated point mass is an interval of zero width.
    pub intervals: Vec<Bounds>,
}

impl Density<'_> {
    /// For each level in (0, 1), the region: point masses by decreasing probability, then the set
    /// on which the pdf is at least a threshold.
    pub fn find_highest_density_regions(&self, levels: &[f64]) -> Vec<HighestDensityRegion> {
        let mut atoms: Vec<Point> = self.atoms.points().collect();
        atoms.sort_by(|a, b| b.1.total_cmp(&a.1));
        let curve = self
            .continuous
            .as_deref()
            .map(|part| Curve::new(self, part));
        let find_region = |&level: &f64| {
            parallel::checkpoint(None);
            let (mut remaining, mut intervals, mut threshold) = (level, Vec::new(), f64::INFINITY);
            for &(value, probability) in &atoms {
                if remaining <= 1e-12 * level {
                    break;
                }
                remaining -= probability;
                intervals.push(Bounds {
                    low: value,
                    high: value,
                });
                threshold = if curve.is_none() {
                    probability
                } else {
                    threshold
                };
            }
            if let Some(curve) = curve.as_ref().filter(|_| remaining > 1e-12 * level) {
                let region = curve.find_region(remaining);
                threshold = region.threshold;
                intervals.extend(region.intervals);
            }
            HighestDensityRegion {
                threshold,
                intervals: merge_intervals(intervals),
            }
        };
        levels.iter().map(find_region).collect()
    }
}

fn merge_intervals(mut intervals: Vec<Bounds>) -> Vec<Bounds> {
    intervals.sort_by(|a, b| a.low.total_cmp(&b.low));
    intervals.dedup_by(|next, kept| {
        let overlaps = next.low <= kept.high;
        *kept = if overlaps { kept.unite(*next) } else { *kept };
        overlaps
    });
    intervals
}

/// Points of the pdf, between which it crosses any threshold at most once.
struct Curve<'a> {
    density: &'a Density<'a>,
    continuous: &'a dyn ContinuousDistribution,
    points: Vec<Point>,
}

impl<'a> Curve<'a> {
    fn new(density: &'a Density, continuous: &'a dyn ContinuousDistribution) -> Self {
        let mut points = density.scan_pdf(continuous);
        points.extend(density.find_continuous_modes(continuous, &points));
        let tails: Vec<(f64, Side)> = (1..=16)
            .flat_map(|k| Side::BOTH.map(|side| (continuous.get_mass() * 0.1f64.powi(k), side)))
            .collect();
        let tail_points = continuous
            .invert_tails(&tails)
            .into_iter()
            .filter(|t| t.is_finite());
        points.extend(tail_points.map(|t| (t, continuous.evaluate(t, Function::Pdf))));
        sort_by_value(&mut points, |point| point.0);
        Self {
            density,
            continuous,
            points,
        }
    }

    fn find_region(&self, mass: f64) -> HighestDensityRegion {
        let deficit = |ln_threshold: f64| {
            mass - self.compute_mass(&self.list_superlevel_set(ln_threshold.exp()))
        };
        let guess = self.estimate_threshold(mass).ln().clamp(-700.0, 700.0);
        let [low, high] = [-1.0, 1.0].map(|sign| {
            let mut ends = (0..9)
                .map(|k| guess + sign * 0.03 * 4f64.powi(k))
                .map(|x| (x.clamp(-740.0, 709.0), deficit(x.clamp(-740.0, 709.0))));
            ends.find(|end| sign * end.1 > 0.0 || end.0.abs() >= 709.0)
                .expect("the last candidate is at a limit")
        });
        let ln_threshold = find_root(deficit, low, high, 1e-8);
        // The pdf may be flat at the threshold, to within its accuracy. Then the region is not
        // unique: between the sets just above and just below, intervals grow in proportion.
        let [inner, outer] =
            [1e-7, -1e-7].map(|offset| self.list_superlevel_set((ln_threshold + offset).exp()));
        let interpolate = |fraction: f64| interpolate_sets(&inner, &outer, fraction);
        let surplus = |fraction: f64| self.compute_mass(&interpolate(fraction)) - mass;
        let fraction = find_root(surplus, (0.0, surplus(0.0)), (1.0, surplus(1.0)), 1e-12);
        HighestDensityRegion {
            threshold: ln_threshold.exp(),
            intervals: interpolate(fraction),
        }
    }

    /// The threshold by the trapezoid rule.
    fn estimate_threshold(&self, mass: f64) -> f64 {
        let heights = self
            .points
            .array_windows()
            .map(|[a, b]| (a.1.midpoint(b.1), b.0 - a.0));
        let mut strips: Vec<Point> = heights.filter(|strip| strip.0.is_finite()).collect();
        sort_by_value(&mut strips, |strip| -strip.0);
        let areas = accumulate(strips.iter().map(|(height, width)| height * width));
        strips
            .get(areas.partition_point(|&area| area < mass))
            .or(strips.last())
            .map_or(1.0, |strip| strip.0)
    }

    fn list_superlevel_set(&self, threshold: f64) -> Vec<Bounds> {
        let locate_crossing = |&[left, right]: &[Point; 2]| {
            let sign = if left.1 < threshold { 1.0 } else { -1.0 };
            let residual = |t| sign * (self.continuous.evaluate(t, Function::Pdf) - threshold);
            let [low, high] = [left, right].map(|(t, pdf)| (t, sign * (pdf - threshold)));
            find_root(residual, low, high, 1e-12 * (right.0 - left.0))
        };
        let crosses = |[left, right]: &&[Point; 2]| (left.1 < threshold) != (right.1 < threshold);
        let get_end = |point: Option<&Point>| {
            point
                .filter(|point| point.1 >= threshold)
                .map(|point| point.0)
        };
        let brackets: Vec<&[Point; 2]> = self.points.array_windows().filter(crosses).collect();
        let crossings = self.density.map_points(&brackets, 10.0, locate_crossing);
        let ends: Vec<f64> = get_end(self.points.first())
            .into_iter()
            .chain(crossings)
            .chain(get_end(self.points.last()))
            .collect();
        ends.as_chunks()
            .0
            .iter()
            .map(|&[low, high]| Bounds { low, high })
            .collect()
    }

    fn compute_mass(&self, intervals: &[Bounds]) -> f64 {
        let cdf = |t| self.continuous.evaluate(t, Function::Tail(Side::Lower));
        self.density
            .map_points(intervals, 4.0, |interval| {
                cdf(interval.high) - cdf(interval.low)
            })
            .iter()
            .sum()
    }
}

/// A set that grows continuously from `inner` at `fraction` 0 to its superset `outer` at 1.
fn interpolate_sets(inner: &[Bounds], outer: &[Bounds], fraction: f64) -> Vec<Bounds> {
    let mut intervals = Vec::new();
    for target in outer {
        let count_below = |t: f64| inner.partition_point(|seed| seed.low.midpoint(seed.high) <= t);
        let center = target.low.midpoint(target.high);
        let seeds = match &inner[count_below(target.low.next_down())..count_below(target.high)] {
            [] => &[Bounds {
                low: center,
                high: center,
            }],
            seeds => seeds,
        };
        let grow = |seed: &Bounds| Bounds {
            low: seed.low + fraction * (target.low - seed.low),
            high: seed.high + fraction * (target.high - seed.high),
        };
        intervals.extend(seeds.iter().map(grow));
    }
    merge_intervals(intervals)
}
