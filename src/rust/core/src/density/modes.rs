//! Local maxima of the density.

use super::{ContinuousDistribution, Density, Function};
use crate::numerics::Point;
use crate::numerics::optimize::{find_minimum, find_root};

/// A local maximum is significant if the pdf falls by this fraction on both sides of it.
const MIN_PROMINENCE: f64 = 1e-5;
/// A point mass is the mode if it has this fraction of the mass of the continuous part.
const MIN_MODAL_ATOM_RATIO: f64 = 0.1;

impl Density<'_> {
    /// (value, pdf) at each local maximum, in increasing order; a point mass has an infinite pdf.
    /// For a discrete distribution, (value, probability) at each local maximum of the probabilities.
    pub fn find_modes(&self) -> Vec<Point> {
        let Some(continuous) = self.continuous.as_deref() else {
            let atoms: Vec<Point> = self.atoms.points().collect();
            let plateaus = find_plateaus(&atoms, |probability| 1e-12 * probability);
            return plateaus
                .into_iter()
                .flat_map(|(first, last)| &atoms[first..=last])
                .copied()
                .collect();
        };
        let mut modes = self.find_continuous_modes(continuous, &self.scan_pdf(continuous));
        modes.extend(self.atoms.points().map(|(value, _)| (value, f64::INFINITY)));
        modes.sort_by(|a, b| a.0.total_cmp(&b.0));
        modes
    }

    /// The heaviest point mass if it is substantial, and otherwise the global maximum of the pdf.
    pub fn find_mode(&self) -> f64 {
        let find_highest = |points: Vec<Point>| {
            points
                .into_iter()
                .reduce(|best, next| if next.1 > best.1 { next } else { best })
        };
        let atom = find_highest(self.atoms.points().collect());
        let is_dominant = |part: &&(dyn ContinuousDistribution + '_)| {
            atom.is_none_or(|atom| atom.1 < MIN_MODAL_ATOM_RATIO * part.get_mass())
        };
        let peak = self
            .continuous
            .as_deref()
            .filter(is_dominant)
            .and_then(|part| {
                let (x, y) = self.build_default_grid();
                find_highest(
                    self.find_continuous_modes(part, &x.into_iter().zip(y).collect::<Vec<_>>()),
                )
            });
        peak.or(atom).map_or(f64::NAN, |mode| mode.0)
    }

    pub(super) fn scan_pdf(&self, continuous: &dyn ContinuousDistribution) -> Vec<Point> {
        self.map_points(&continuous.list_scan_points(), 1.0, |t| {
            (t, continuous.evaluate(t, Function::Pdf))
        })
    }

    /// The local maxima of `curve`, refined. A flat maximum is reported at its midpoint.
    pub(super) fn find_continuous_modes(
        &self,
        continuous: &dyn ContinuousDistribution,
        curve: &[Point],
    ) -> Vec<Point> {
        let noise = continuous.get_resolution().noise;
        let plateaus = find_plateaus(curve, |height| {
            (MIN_PROMINENCE * height.min(f64::MAX)).max(noise)
        });
        self.map_points(&plateaus, 40.0, |(first, last)| {
            let bracket = [first.saturating_sub(1), (last + 1).min(curve.len() - 1)]
                .map(|index| curve[index].0);
            let start = curve[first].0.midpoint(curve[last].0);
            let is_flat = last - first >= 4 || curve[first].1.is_infinite();
            let value = if is_flat {
                start
            } else {
                refine_maximum(continuous, bracket, start)
            };
            (value, continuous.evaluate(value, Function::Pdf))
        })
    }
}

/// Solves for a zero of the derivative. At a corner, a jump or a bound, maximises the pdf instead.
fn refine_maximum(
    continuous: &dyn ContinuousDistribution,
    [low, high]: [f64; 2],
    start: f64,
) -> f64 {
    let (pdf, tolerance) = (
        |t| continuous.evaluate(t, Function::Pdf),
        1e-9 * (high - low),
    );
    let descent = |t| -continuous.evaluate(t, Function::Derivative(1));
    let ends = [low, high].map(|t| (t, descent(t)));
    if ends[0].1 < 0.0 && ends[1].1 > 0.0 {
        let root = find_root(descent, ends[0], ends[1], tolerance);
        if pdf(root) >= pdf(start) {
            return root;
        }
    }
    // The search is on the unit interval, so that its parabolic steps cannot overflow.
    let (to_value, unit) = (|s: f64| start + s * (high - low), pdf(start));
    let bracket = [low, start, high].map(|t| (t - start) / (high - low));
    let maximum = to_value(find_minimum(|s| -pdf(to_value(s)) / unit, bracket, 1e-9));
    if pdf(maximum) > unit * (1.0 + 1e-12) {
        maximum
    } else {
        start
    }
}

/// The first and last index of each run of points within `tolerance(height)` of a local maximum,
/// where the curve, extended by zeros, falls by more than that on both sides.
fn find_plateaus(curve: &[Point], tolerance: impl Fn(f64) -> f64) -> Vec<(usize, usize)> {
    let mut plateaus = Vec::new();
    let (mut valley, mut peak) = (0.0, None::<usize>);
    let heights = curve.iter().map(|point| point.1).chain([f64::NEG_INFINITY]);
    for (index, height) in heights.enumerate() {
        match peak {
            None if height > valley + tolerance(height) => peak = Some(index),
            None => valley = height.min(valley),
            Some(top) if height > curve[top].1 => peak = Some(index),
            Some(top) => {
                let threshold = curve[top].1 - tolerance(curve[top].1);
                if height < threshold {
                    let run_length = curve[..top]
                        .iter()
                        .rev()
                        .take_while(|point| point.1 >= threshold)
                        .count();
                    plateaus.push((top - run_length, index - 1));
                    (valley, peak) = (height, None);
                }
            }
        }
    }
    plateaus
}
