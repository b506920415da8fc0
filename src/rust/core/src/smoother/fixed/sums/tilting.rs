//! Tails of the kernel estimate of sums, by inverting its moment generating function M along the
//! line theta + i omega through the saddlepoint, where the integrand has no cancellation.
//!
//! Without replacement, the tilted subsets are those of independent inclusions with probabilities
//! p = 1 / (1 + exp(-theta x - lambda)), given that m are included. A discrete Fourier transform over
//! the number included imposes that condition. All values here are in units of the bandwidth.

use std::f64::consts::{PI, TAU};
use std::sync::Mutex;

use multiversion::multiversion;

use crate::data::Sample;
use crate::density::{Function, Nodes, Side, Term};
use crate::kernel::Kernel;
use crate::limits::MAX_TILTING_NANOS;
use crate::numerics::count_distribution::ln_choose;
use crate::numerics::fft::Complex;
use crate::numerics::optimize::find_root;
use crate::numerics::simd::{LANES, Lanes, fma, lanes, sin_cos, sum_lanes};
use crate::numerics::{Point, add_logs, parallel, subtract_logs};
use crate::statistic::{Distribution, Sums, Tuples};

/// Terms below exp(-this) of the largest are dropped.
const NEGLIGIBLE_EXPONENT: f64 = 32.0;

/// Rows whose inclusion probability is below this enter through a series of this many terms.
const MAX_SERIES_PROBABILITY: f64 = 0.03;
const SERIES_LENGTH: usize = 7;

pub struct TiltedSums {
    /// (value, count), or (value, probability) with replacement.
    points: Vec<Point>,
    tuples: Tuples,
    ln_subset_count: f64,
    bandwidth: f64,
    kernel: Kernel,
    /// For each `Side`, the innermost member of the most extreme tuple, in the data's units.
    anchors: [f64; 2],
    mean: f64,
    /// The smoothed point masses, which the inversion includes but the estimate does not.
    atoms: Term<'static>,
    contours: Mutex<Vec<Contour>>,
}

/// A tilted distribution, with values measured from an anchor.
struct Tilt {
    theta: f64,
    /// (value, count, probability).
    rows: Vec<(f64, f64, f64)>,
    ln_normalizer: f64,
    mean: f64,
    sd: f64,
    /// The variance of the number included.
    count_variance: f64,
}

/// The characteristic function of a tilted distribution.
struct Transform {
    tuples: Tuples,
    /// Blocks of the values, counts and odds of the rows that enter through power sums. With
    /// replacement, the counts are 1 and the odds are probabilities.
    light: Vec<[Lanes; 3]>,
    light_sums_at_zero: [Complex; SERIES_LENGTH],
    heavy: Vec<(f64, f64, f64)>,
    /// The roots of unity for the transform over the number included, each with its power -m.
    roots: Vec<(Complex, Complex)>,
}

/// M(theta + i k step) / exp(`ln_scale`), for k from 0. It is empty if that costs too much.
struct Contour {
    side: Side,
    /// The points for which it is accurate.
    range: std::ops::RangeInclusive<f64>,
    theta: f64,
    step: f64,
    ln_scale: f64,
    values: Vec<Complex>,
}

impl TiltedSums {
    pub fn new(sums: &Sums, kernel: &Kernel) -> Self {
        let (table, tuples, bandwidth) = (
            sums.get_whole().to_table(),
            sums.tuples,
            kernel.get_max_scale(),
        );
        let unit = if tuples.replace {
            table.total_weight
        } else {
            1.0
        };
        let mut points: Vec<Point> = table
            .rows()
            .map(|row| (row.value, row.weight / unit))
            .collect();
        // Interior rows have inclusion probabilities below 1/4, so their counts may be fractional.
        let end_count = 4 * tuples.m + 256;
        if points.len() > 4 * end_count {
            let interior = end_count..points.len() - end_count;
            let sample = Sample::from_points(points[interior.clone()].iter().copied());
            let compressed = sample.compress(
                0.0,
                &Kernel::gaussian().scale_by(0.25 * kernel.get_min_scale()),
            );
            points.splice(
                interior,
                compressed
                    .iter()
                    .map(|point| (point.0, point.1 * sample.total_weight)),
            );
        }
        let m = tuples.m as f64;
        Self {
            points,
            tuples,
            ln_subset_count: ln_choose(table.n, m),
            bandwidth,
            kernel: kernel.scale_by(bandwidth.recip()),
            anchors: if tuples.replace {
                [table.low, table.high]
            } else {
                [m, table.n - m + 1.0].map(|rank| table.compute_quantile((rank - 0.5) / table.n))
            },
            mean: m * table.mean,
            atoms: Term {
                shifts: Nodes::single(0.0, 1.0),
                nodes: sums.list_atoms().into_iter().collect(),
                kernel: kernel.clone(),
            },
            contours: Mutex::default(),
        }
    }

    /// `None` if the value is too costly, or is lost to cancellation in a gap between sums.
    pub fn evaluate_log(&self, t: f64, function: Function) -> Option<f64> {
        let side = Side::BOTH[usize::from(t > self.mean)];
        if function == Function::Tail(side.opposite()) {
            return None;
        }
        let u = (t - self.tuples.m as f64 * self.anchors[side as usize]) / self.bandwidth;
        let mut contours = self.contours.lock().ok()?;
        let index = contours
            .iter()
            .position(|contour| contour.side == side && contour.range.contains(&u));
        let contour = match index {
            Some(index) => &contours[index],
            None => contours.push_mut(self.build_contour(u, side)?),
        };
        let total = contour.invert(u, function)?
            - f64::from(function == Function::Pdf) * self.bandwidth.ln();
        let atoms = self.atoms.evaluate_log(t, function);
        (atoms < total - 1e-4).then(|| subtract_logs(total, atoms))
    }

    /// Doubles the period until aliasing is negligible.
    fn build_contour(&self, u: f64, side: Side) -> Option<Contour> {
        let tilt = self.find_saddlepoint(u, side)?;
        let ln_scale = tilt.ln_normalizer + self.kernel.get_ln_mgf_scale(tilt.theta);
        let range = u - tilt.sd..=u + tilt.sd;
        let mut contour = Contour {
            side,
            range,
            theta: tilt.theta,
            step: TAU / (16.0 * tilt.sd),
            ln_scale,
            values: Vec::new(),
        };
        let transform = Transform::new(&tilt, self.tuples);
        let nanos = transform.estimate_nanos();
        while contour.is_aliased(u, Function::Pdf) || contour.is_aliased(u, Function::Tail(side)) {
            contour.step /= 2.0;
            let (count, known) = (
                8.0 / self.kernel.get_min_scale() / contour.step,
                std::mem::take(&mut contour.values),
            );
            if count * nanos > MAX_TILTING_NANOS || count.is_nan() {
                break;
            }
            contour.values =
                parallel::map_items(count as usize, nanos, |k| match known.get(k / 2) {
                    Some(&value) if k % 2 == 0 => value,
                    _ => {
                        let omega = k as f64 * contour.step;
                        let gain = self
                            .kernel
                            .evaluate_scaled_mgf(Complex::new(tilt.theta, omega));
                        gain * transform.evaluate(omega, NEGLIGIBLE_EXPONENT + gain.norm().ln())
                    }
                });
        }
        Some(contour)
    }

    /// The tilt whose mean is `u`, or `None` if `u` is outside the support.
    fn find_saddlepoint(&self, u: f64, side: Side) -> Option<Tilt> {
        let tilt = |ln_size: f64| self.build_tilt(side.sign() * ln_size.exp(), side);
        let residual = |ln_size: f64| {
            let tilt = tilt(ln_size);
            (side.sign() * (tilt.mean - u) / tilt.sd).asinh()
        };
        let [low, high] = [-30.0, 22.0].map(|ln_size| (ln_size, residual(ln_size)));
        (low.1 < 0.0 && high.1 >= 0.0)
            .then(|| tilt(find_root(residual, low, high, 1e-3 / (1.0 + u.abs()))))
    }

    /// The rows of a [`Tilt`], and the log of the moment generating function at `theta`.
    fn tilt_points(&self, points: Vec<Point>, theta: f64) -> (Vec<(f64, f64, f64)>, f64) {
        let m = self.tuples.m as f64;
        let sum =
            |f: &dyn Fn(f64) -> f64| points.iter().map(|&(x, count)| count * f(x)).sum::<f64>();
        if self.tuples.replace {
            let total = sum(&|x| (theta * x).exp());
            let rows = points
                .iter()
                .map(|&(x, weight)| (x, m, weight * (theta * x).exp() / total));
            return (rows.collect(), m * total.ln());
        }
        let include = |x: f64, lambda: f64| (1.0 + (-theta * x - lambda).exp()).recip();
        let residual = |lambda: f64| (sum(&|x| include(x, lambda)) / m + 1e-12).ln();
        let [low, high] = [-60.0, 60.0].map(|lambda| (lambda, residual(lambda)));
        let lambda = find_root(residual, low, high, 1e-6);
        let ln_product = sum(&|x| add_logs(0.0, theta * x + lambda));
        let rows = points
            .iter()
            .map(|&(x, count)| (x, count, include(x, lambda)));
        (
            rows.collect(),
            ln_product - lambda * m - self.ln_subset_count,
        )
    }

    fn build_tilt(&self, theta: f64, side: Side) -> Tilt {
        parallel::checkpoint(None);
        let measure =
            |&(x, count): &Point| ((x - self.anchors[side as usize]) / self.bandwidth, count);
        let (rows, ln_normalizer) =
            self.tilt_points(self.points.iter().map(measure).collect(), theta);
        let rows: Vec<_> = rows
            .into_iter()
            .filter(|row| row.1 * row.2 > 1e-18)
            .collect();
        let sum_variances = |f: &dyn Fn(f64) -> f64| {
            rows.iter()
                .map(|&(x, count, p)| {
                    f(x) * count * p * if self.tuples.replace { 1.0 } else { 1.0 - p }
                })
                .sum::<f64>()
        };
        let count_variance = sum_variances(&|_| 1.0);
        let center = sum_variances(&|x| x) / count_variance.max(1e-300);
        let mean = rows.iter().map(|(x, count, p)| x * count * p).sum::<f64>()
            + f64::from(self.kernel.is_gaussian()) * theta;
        Tilt {
            theta,
            ln_normalizer,
            mean,
            sd: (sum_variances(&|x| (x - center).powi(2)) + 1.0).sqrt(),
            count_variance,
            rows,
        }
    }
}

impl Transform {
    fn new(tilt: &Tilt, tuples: Tuples) -> Self {
        let (light, heavy): (Vec<_>, Vec<_>) = tilt
            .rows
            .iter()
            .partition(|row| tuples.replace || row.2 < MAX_SERIES_PROBABILITY);
        let convert = |&(x, count, p): &(f64, f64, f64)| {
            if tuples.replace {
                [x, 1.0, p]
            } else {
                [x, count, p / (1.0 - p)]
            }
        };
        let pack = |rows: &[_]| {
            [0, 1, 2].map(|column| lanes(|l| rows.get(l).map_or(0.0, |row| convert(row)[column])))
        };
        let light: Vec<[Lanes; 3]> = light.chunks(LANES).map(pack).collect();
        let root_count = if tuples.replace {
            0
        } else {
            (8.0 * tilt.count_variance.sqrt()) as usize + 12
        };
        let angles = (0..root_count).map(|k| TAU * k as f64 / root_count as f64);
        let roots = angles
            .map(|angle| (Complex::cis(angle), Complex::cis(-angle * tuples.m as f64)))
            .collect();
        Self {
            tuples,
            light_sums_at_zero: sum_powers(&light, 0.0),
            light,
            heavy,
            roots,
        }
    }

    fn estimate_nanos(&self) -> f64 {
        100.0
            + 60.0 * self.light.len() as f64
            + 80.0 * self.heavy.len() as f64
            + 40.0 * self.roots.len() as f64
    }

    /// The value at `omega`, without terms below exp(-`max_exponent`).
    fn evaluate(&self, omega: f64, max_exponent: f64) -> Complex {
        let sums = sum_powers(&self.light, omega);
        if self.tuples.replace {
            return sums[0].powu(self.tuples.m as u32);
        }
        let rotated: Vec<_> = self
            .heavy
            .iter()
            .map(|&(x, count, p)| (p * Complex::cis(omega * x), count, p))
            .collect();
        let add_row = |sums: (f64, Complex), &(z, count, p): &(Complex, f64, f64)| {
            (
                sums.0 + count * (1.0 - p) * p,
                sums.1 + count * (1.0 - p) * z,
            )
        };
        let (variance, covariance) = rotated.iter().fold((0.0, Complex::ZERO), add_row);
        // The sum of count * ln(1 + odds * root), from the power sums of the odds.
        let sum_logs = |sums: &[Complex; SERIES_LENGTH], root: Complex| {
            (0..SERIES_LENGTH).rev().fold(Complex::ZERO, |total, k| {
                root * (sums[k] / (k + 1) as f64 - total)
            })
        };
        let (mut total, ln_normalizer) = (
            Complex::ZERO,
            sum_logs(&self.light_sums_at_zero, Complex::ONE),
        );
        for &(root, weight) in &self.roots {
            // The modulus of the product over heavy rows is at most exp(-decay).
            let (ln_light, decay) = (
                sum_logs(&sums, root) - ln_normalizer,
                variance - (root * covariance).re,
            );
            if decay - ln_light.re < max_exponent {
                let factors =
                    rotated
                        .iter()
                        .map(|&(z, count, p)| match (1.0 - p + root * z, count) {
                            (factor, 1.0) => factor,
                            (factor, _) => factor.powf(count),
                        });
                total += weight * ln_light.exp() * factors.product::<Complex>();
            }
        }
        total / self.roots.len() as f64
    }
}

/// The sums of count * (odds * exp(i omega x))^k, for k from 1.
#[multiversion(targets = "simd")]
fn sum_powers(blocks: &[[Lanes; 3]], omega: f64) -> [Complex; SERIES_LENGTH] {
    let mut sums = [[[0.0; LANES]; 2]; SERIES_LENGTH];
    for [values, counts, odds] in blocks {
        let (mut z_re, mut z_im) = ([0.0; LANES], [0.0; LANES]);
        for l in 0..LANES {
            let (sin, cos) = sin_cos(omega * values[l]);
            (z_re[l], z_im[l]) = (odds[l] * cos, odds[l] * sin);
        }
        let (mut re, mut im) = (*counts, [0.0; LANES]);
        for sum in &mut sums {
            (re, im) = (
                lanes(|l| fma(re[l], z_re[l], -im[l] * z_im[l])),
                lanes(|l| fma(re[l], z_im[l], im[l] * z_re[l])),
            );
            *sum = [lanes(|l| sum[0][l] + re[l]), lanes(|l| sum[1][l] + im[l])];
        }
    }
    sums.map(|[re, im]| Complex::new(sum_lanes(re), sum_lanes(im)))
}

impl Contour {
    /// The trapezoid rule on every `stride`-th frequency, and the sum of the moduli of its terms.
    fn integrate(&self, u: f64, function: Function, stride: usize) -> (f64, f64) {
        let terms = self
            .values
            .iter()
            .enumerate()
            .step_by(stride)
            .map(|(k, value)| {
                let z = Complex::new(self.theta, k as f64 * self.step);
                let divisor = if function == Function::Pdf {
                    Complex::ONE
                } else {
                    z * self.side.sign()
                };
                value * Complex::cis(-z.im * u) / divisor * if k == 0 { 0.5 } else { 1.0 }
            });
        let width = stride as f64 * self.step / PI;
        terms.fold((0.0, 0.0), |sums, term| {
            (sums.0 + width * term.re, sums.1 + width * term.l1_norm())
        })
    }

    /// Whether half the period gives another result.
    fn is_aliased(&self, u: f64, function: Function) -> bool {
        let ((fine, magnitude), (coarse, _)) = (
            self.integrate(u, function, 1),
            self.integrate(u, function, 2),
        );
        (fine - coarse).abs() >= 1e-6 * fine.abs() + 1e-12 * magnitude
    }

    fn invert(&self, u: f64, function: Function) -> Option<f64> {
        let (value, magnitude) = self.integrate(u, function, 1);
        let largest_last = self
            .values
            .iter()
            .rev()
            .take(8)
            .map(|value| value.norm())
            .fold(0.0, f64::max);
        let is_accurate = value > 1e-8 * magnitude && largest_last < 1e-8 * self.values[0].norm();
        is_accurate.then(|| self.ln_scale - self.theta * u + value.ln())
    }
}
