//! Grids for plotting: uniform, then bisected wherever linear interpolation misses mass.

use super::{Bounds, ContinuousDistribution, Density, Function, Side};

const UNIFORM_POINT_COUNT: usize = 512;
const MAX_POINT_COUNT: usize = 1 << 16;
/// The fraction of the continuous mass beyond each end of the default grid.
const OMITTED_FRACTION: f64 = 1e-7;

#[derive(Clone, Copy)]
struct Knot {
    x: f64,
    pdf: f64,
    cdf: f64,
}

/// The trapezoid rule's estimate of the mass between two knots.
fn compute_area([left, right]: &[Knot; 2]) -> f64 {
    left.pdf.midpoint(right.pdf) * (right.x - left.x)
}

fn space_uniformly(from: f64, to: f64, count: usize) -> Vec<f64> {
    let step = (to - from) / (count - 1).max(1) as f64;
    let point = |index| {
        if index > 0 && index + 1 == count {
            to
        } else {
            from + index as f64 * step
        }
    };
    (0..count).map(point).collect()
}

impl Density<'_> {
    /// The interval that has all but a negligible part of the continuous mass, or else the atoms.
    pub fn find_extent(&self) -> Bounds {
        let Some(continuous) = self.continuous.as_deref() else {
            return self.atoms.get_range();
        };
        let (support, omitted) = (
            continuous.get_support(),
            OMITTED_FRACTION * continuous.get_mass(),
        );
        let ends = continuous.invert_tails(&Side::BOTH.map(|side| (omitted, side)));
        let snap_distance = (ends[1] - ends[0]) / UNIFORM_POINT_COUNT as f64;
        let [low, high] = Side::BOTH.map(|side| {
            let (end, bound) = (
                ends[side as usize].clamp(-1e306, 1e306),
                support.get_end(side),
            );
            let is_pole = |t| !(..1e300).contains(&continuous.evaluate(t, Function::Pdf));
            if (end - bound).abs() < snap_distance && !is_pole(bound) {
                bound
            } else if is_pole(end) {
                // The quantile has underflowed to the pole, or rounded to it.
                end - side.sign() * (f64::EPSILON * end.abs()).max(1e-200 * snap_distance)
            } else {
                end
            }
        });
        Bounds { low, high }
    }

    /// `count` equally spaced points, and the pdf at each.
    pub fn build_uniform_grid(&self, from: f64, to: f64, count: usize) -> (Vec<f64>, Vec<f64>) {
        let x = space_uniformly(from, to, count);
        let y = self.map_points(&x, 1.0, |t| self.evaluate(t, Function::Pdf));
        (x, y)
    }

    /// Points between which the pdf is close to linear, and the pdf at each.
    pub fn build_default_grid(&self) -> (Vec<f64>, Vec<f64>) {
        let Bounds { low, high } = self.find_extent();
        let uniform = self.build_uniform_grid(low, high, UNIFORM_POINT_COUNT);
        let is_too_coarse = |part: &&dyn ContinuousDistribution| {
            uniform.0[1] - low > part.get_resolution().min_step
        };
        let continuous = self
            .continuous
            .as_deref()
            .map(|part| part as &dyn ContinuousDistribution);
        let refined = continuous
            .filter(is_too_coarse)
            .map(|part| Refinement::new(self, part).run(&uniform));
        refined.filter(|grid| grid.0.len() >= 2).unwrap_or(uniform)
    }
}

struct Refinement<'a> {
    density: &'a Density<'a>,
    continuous: &'a dyn ContinuousDistribution,
    mass: f64,
    min_step: f64,
    max_point_count: usize,
}

impl<'a> Refinement<'a> {
    fn new(density: &'a Density, continuous: &'a dyn ContinuousDistribution) -> Self {
        // An expensive density gets fewer points, so that its grid takes seconds at most.
        let affordable_count = (4e9 / continuous.estimate_evaluation_nanos()) as usize;
        Self {
            density,
            continuous,
            mass: continuous.get_mass(),
            min_step: continuous.get_resolution().min_step,
            max_point_count: affordable_count.clamp(2 * UNIFORM_POINT_COUNT, MAX_POINT_COUNT),
        }
    }

    fn run(&self, (x, y): &(Vec<f64>, Vec<f64>)) -> (Vec<f64>, Vec<f64>) {
        let points: Vec<(f64, f64)> = x.iter().copied().zip(y.iter().copied()).collect();
        let mut knots = self
            .density
            .map_points(&points, 2.0, |(x, pdf)| self.build_knot(x, pdf));
        let mut tolerance = 2e-4;
        loop {
            self.bisect_intervals(&mut knots, tolerance);
            let area: f64 = knots.array_windows().map(compute_area).sum();
            if (area / self.mass - 1.0).abs() < 0.003 || tolerance < 1e-7 {
                break;
            }
            tolerance /= 4.0;
        }
        let is_exact = |knot: &Knot| {
            self.is_representable(knot.x) || self.continuous.evaluate(knot.x, Function::Pdf) == 0.0
        };
        knots
            .into_iter()
            .filter(is_exact)
            .map(|knot| (knot.x, knot.pdf))
            .unzip()
    }

    /// False where the spacing of doubles exceeds the width of a kernel, which then cannot be drawn.
    fn is_representable(&self, x: f64) -> bool {
        self.min_step == 0.0 || x.abs() * f64::EPSILON < 3.0 * self.min_step
    }

    fn build_knot(&self, x: f64, pdf: f64) -> Knot {
        let pdf = if self.is_representable(x) { pdf } else { 0.0 };
        Knot {
            x,
            pdf,
            cdf: self.continuous.evaluate(x, Function::Tail(Side::Lower)),
        }
    }

    /// Bisects intervals breadth first, until none misses more than `tolerance` of the mass.
    fn bisect_intervals(&self, knots: &mut Vec<Knot>, tolerance: f64) {
        let mut intervals: Vec<[Knot; 2]> = knots.array_windows().copied().collect();
        // A pole at an end does not set the vertical scale.
        let mut peak = knots[1..knots.len() - 1]
            .iter()
            .map(|knot| knot.pdf)
            .fold(0.0, f64::max);
        while !intervals.is_empty() && knots.len() < self.max_point_count {
            intervals.retain(|interval| self.needs_bisection(interval, peak, tolerance));
            let midpoints = self.density.map_points(&intervals, 3.0, |[left, right]| {
                let x = left.x.midpoint(right.x);
                self.build_knot(x, self.continuous.evaluate(x, Function::Pdf))
            });
            peak = midpoints.iter().map(|knot| knot.pdf).fold(peak, f64::max);
            let halves = intervals
                .iter()
                .zip(&midpoints)
                .flat_map(|(&[left, right], &middle)| [[left, middle], [middle, right]]);
            intervals = halves.collect();
            knots.extend(midpoints);
        }
        knots.sort_by(|a, b| a.x.total_cmp(&b.x));
    }

    fn needs_bisection(
        &self,
        interval @ [left, right]: &[Knot; 2],
        peak: f64,
        tolerance: f64,
    ) -> bool {
        let (width, mass, middle) = (
            right.x - left.x,
            right.cdf - left.cdf,
            left.x.midpoint(right.x),
        );
        let error = (compute_area(interval) - mass).abs();
        // At a jump the error is proportional to the width, so it needs an absolute floor.
        let is_visible =
            error > (1e-3 * peak * width).max(1e-7 * self.mass) || mass > self.mass / 128.0;
        (is_visible || error > tolerance * self.mass)
            && width > self.min_step
            && left.x < middle
            && middle < right.x
    }
}
