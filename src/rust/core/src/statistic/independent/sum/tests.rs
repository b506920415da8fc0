use std::f64::consts::{PI, SQRT_2};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use statrs::function::gamma::{gamma_lr, gamma_ur, ln_gamma};

use super::*;
use crate::density::Side::{Lower, Upper};
use crate::density::{Function, ParetoTail, Side};
use crate::numerics::Point;

fn build_piecewise(
    breakpoints: &[f64],
    pdf: impl Fn(f64) -> f64,
    tails: [Option<ParetoTail>; 2],
) -> PiecewiseDensity {
    let evaluate = |points: &[f64], values: &mut [f64]| {
        values
            .iter_mut()
            .zip(points)
            .for_each(|(value, &x)| *value = pdf(x))
    };
    PiecewiseDensity::from_function(breakpoints, evaluate, tails, 1e-9)
}

fn list_powers(low: i32, high: i32) -> Vec<f64> {
    (low..=high).map(|k| 2f64.powi(k)).collect()
}

fn build_gamma(shape: f64) -> Density<'static> {
    let (breakpoints, log_norm) = (list_powers(-30, 6), ln_gamma(shape));
    let mass = (shape * breakpoints[0].ln() - log_norm).exp() / shape;
    let pdf = |x: f64| ((shape - 1.0) * x.ln() - x - log_norm).exp();
    let pole = ParetoTail::from_finite_end(mass, breakpoints[0], shape);
    build_piecewise(&breakpoints, pdf, [Some(pole), None]).into()
}

fn build_pareto(shape: f64) -> Density<'static> {
    PiecewiseDensity::from_panels(
        vec![0.0],
        vec![],
        [
            None,
            Some(ParetoTail {
                mass: 1.0,
                scale: 1.0,
                shape,
            }),
        ],
    )
    .into()
}

fn build_uniform(low: f64, high: f64) -> PiecewiseDensity {
    build_piecewise(&[low, high], |_| 1.0 / (high - low), [None; 2])
}

fn build_lognormal(sd: f64) -> Density<'static> {
    let pdf = |x: f64| (-0.5 * (x.ln() / sd).powi(2)).exp() / (x * sd * (2.0 * PI).sqrt());
    build_piecewise(&list_powers(-25, 28), pdf, [None; 2]).into()
}

fn compute_gamma_tail(shape: f64, x: f64, side: Side) -> f64 {
    match side {
        _ if x <= 0.0 || shape == 0.0 => f64::from((side == Upper) == (x < 0.0 || shape > 0.0)),
        Lower if x < 1e-10 => (shape * x.ln() - ln_gamma(shape + 1.0)).exp(),
        Upper if x < 1e-10 => 1.0 - compute_gamma_tail(shape, x, Lower),
        Lower => gamma_lr(shape, x),
        Upper => gamma_ur(shape, x),
    }
}

fn compute_normal_tail(z: f64, side: Side) -> f64 {
    0.5 * libm::erfc(side.sign() * z / SQRT_2)
}

/// The expectation of `function` of the count.
fn average_over_count(count: Count, function: impl Fn(f64) -> f64) -> f64 {
    let (mean, sd) = (count.compute_mean(), count.compute_variance().sqrt());
    let counts = (mean - 9.0 * sd).max(0.0) as usize
        ..(mean + 9.0 * sd + 20.0 + 40.0 * count.compute_overdispersion().max(0.0)) as usize;
    let terms = counts
        .map(|k| (k, count.evaluate_pmf(k)))
        .filter(|term| term.1 > 1e-20);
    terms
        .map(|(k, probability)| probability * function(k as f64))
        .sum()
}

fn compute_default_sum(density: &Density, count: Count) -> Approximation {
    compute_sum(density, count, DEFAULT_TOLERANCE).unwrap()
}

/// Checks the distribution function to 1e-6 and to the reported error, and tails to 1% down to 1e-9.
#[track_caller]
fn assert_tails_match(sum: &Approximation, expected: impl Fn(f64, Side) -> f64) {
    let levels: Vec<f64> = (2..10)
        .map(|k| 0.1f64.powi(k))
        .chain((1..20).map(|k| 0.026 * f64::from(k)))
        .collect();
    for side in Side::BOTH {
        for x in sum.density.compute_quantiles(&levels, side) {
            let (actual, expected) = (
                sum.density.evaluate(x, Function::Tail(side)),
                expected(x, side),
            );
            let error = (actual - expected).abs();
            let allowed = 1e-6f64.min(0.01 * expected.max(1e-9)).min(sum.error + 1e-9);
            assert!(
                error <= allowed,
                "{side:?} tail at {x}: {actual}, {expected}"
            );
        }
    }
}

#[track_caller]
fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance * expected.abs(),
        "{actual}, {expected}"
    );
}

const fn poisson(mean: f64) -> Count {
    Count::Poisson { mean }
}

#[test]
fn sums_of_gamma_draws_match_their_series() {
    let counts = [
        Count::Fixed(1),
        Count::Fixed(2),
        Count::Fixed(4),
        Count::Fixed(300),
        poisson(0.001),
        poisson(3.0),
        poisson(197.0),
        Count::NegativeBinomial {
            mean: 2.0,
            variance: 30.0,
        },
        Count::NegativeBinomial {
            mean: 197.0,
            variance: 971.4,
        },
        Count::Binomial {
            size: 10,
            probability: 0.3,
        },
    ];
    for shape in [0.1, 1.0, 2.5] {
        for count in counts {
            let sum = compute_default_sum(&build_gamma(shape), count);
            assert_tails_match(&sum, |x, side| {
                average_over_count(count, |k| compute_gamma_tail(k * shape, x, side))
            });
            assert_close(
                sum.density.compute_moments().mean,
                shape * count.compute_mean(),
                1e-6,
            );
            let x = sum.density.compute_quantiles(&[0.9999], Lower)[0];
            let compute_excess = |a: f64| {
                a * compute_gamma_tail(a + 1.0, x, Upper) - x * compute_gamma_tail(a, x, Upper)
            };
            assert_close(
                sum.density.compute_stop_loss(x, Upper),
                average_over_count(count, |k| compute_excess(k * shape)),
                1e-5,
            );
        }
    }
}

#[test]
fn large_counts_match_the_saddlepoint_approximation() {
    for mean in [1e5, 1e7] {
        // Lugannani and Rice's formula for the cumulant generating function mean s / (1 - s).
        assert_tails_match(
            &compute_default_sum(&build_pareto(0.0), poisson(mean)),
            |x, side| {
                let w = SQRT_2 * (x.sqrt() - mean.sqrt());
                let u = w * (x / mean).powf(0.25);
                compute_normal_tail(w, side)
                    + side.sign() * (-0.5 * w * w).exp() / (2.0 * PI).sqrt() * (1.0 / u - 1.0 / w)
            },
        );
    }
    let offset = compute_default_sum(&build_uniform(1e3, 1001.0).into(), Count::Fixed(10_000_000));
    assert_tails_match(&offset, |x, side| {
        compute_normal_tail((x - 1000.5e7) / (1e7f64 / 12.0).sqrt(), side)
    });
}

#[test]
fn sums_of_uniform_draws_have_the_irwin_hall_density() {
    for (count, low, unit) in [
        (2, 0.0, 1.0),
        (3, -0.3, 1e200),
        (4, 1e3, 1e-200),
        (2, 5.0, 1.0),
    ] {
        let sum = compute_default_sum(
            &build_uniform(low * unit, (low + 1.0) * unit).into(),
            Count::Fixed(count),
        );
        let binomial = Count::Binomial {
            size: count,
            probability: 0.5,
        };
        let integrate = |t: f64, power: i32| -> f64 {
            let term = |k: usize| {
                binomial.evaluate_pmf(k)
                    * (-1f64).powi(k as i32)
                    * (t - k as f64).max(0.0).powi(power)
            };
            (0..=count).map(term).sum::<f64>() * 2f64.powi(count as i32)
                / ln_gamma(f64::from(power + 1)).exp()
        };
        let n = count as f64;
        assert_tails_match(&sum, |x, side| {
            integrate(
                0.5 * n - side.sign() * (x / unit - n * (low + 0.5)),
                count as i32,
            )
        });
        for t in (0..=40).map(|k| n * f64::from(k) / 40.0) {
            let pdf = sum.density.evaluate(unit * (n * low + t), Function::Pdf) * unit;
            assert_close(1.0 + pdf, 1.0 + integrate(t, count as i32 - 1), 3e-6);
        }
    }
}

#[test]
fn stable_distributions_keep_their_shape_and_infinite_mean() {
    let powers = list_powers(-8, 60);
    let end = powers[powers.len() - 1];
    let levy_tail = |x: f64, side| {
        if side == Upper {
            libm::erf((0.5 / x).sqrt())
        } else {
            libm::erfc((0.5 / x).sqrt())
        }
    };
    let tail = ParetoTail {
        mass: levy_tail(end, Upper),
        scale: 2.0 * end,
        shape: 2.0,
    };
    let levy = build_piecewise(
        &powers,
        |x| (-0.5 / x).exp() / (2.0 * PI * x.powi(3)).sqrt(),
        [None, Some(tail)],
    )
    .into();
    let symmetric: Vec<f64> = powers[..30]
        .iter()
        .rev()
        .map(|x| -x)
        .chain(powers[..30].iter().copied())
        .collect();
    let tail = ParetoTail {
        mass: 1.0 / (PI * powers[29]),
        scale: powers[29],
        shape: 1.0,
    };
    let cauchy =
        build_piecewise(&symmetric, |x| 1.0 / (PI * (1.0 + x * x)), [Some(tail); 2]).into();
    for count in [Count::Fixed(2), poisson(5.0), Count::Fixed(1_000_000)] {
        let sum = compute_default_sum(&levy, count);
        assert_tails_match(&sum, |x, side| {
            average_over_count(count, |k| {
                levy_tail(if k > 0.0 { x / (k * k) } else { f64::INFINITY }, side)
            })
        });
        assert_eq!(sum.density.compute_moments().mean, f64::INFINITY);
        assert_tails_match(&compute_default_sum(&cauchy, count), |x, side| {
            average_over_count(count, |k| {
                if k > 0.0 {
                    k.atan2(side.sign() * x) / PI
                } else {
                    compute_gamma_tail(0.0, x, side)
                }
            })
        });
    }
}

#[test]
fn pareto_tails_keep_the_mean() {
    for shape in [-0.3, 0.2, 0.5, 0.9, 0.99] {
        for count in [
            Count::Fixed(5),
            poisson(0.5),
            poisson(197.0),
            poisson(1e5),
            poisson(1e7),
        ] {
            let sum = compute_default_sum(&build_pareto(shape), count);
            assert_close(
                sum.density.compute_moments().mean,
                count.compute_mean() / (1.0 - shape),
                1e-4,
            );
            assert!(sum.error < 1e-6);
        }
    }
}

#[test]
fn the_lognormal_quantile_matches_shevchenko() {
    let sum = compute_default_sum(&build_lognormal(2.0), poisson(100.0));
    assert_close(
        sum.density.compute_quantiles(&[0.999], Lower)[0],
        5853.1,
        2e-5,
    );
}

#[test]
fn point_masses_mix_with_a_continuous_part() {
    // X is 0, `cap` or exponential, so the counts of the last two kinds are independent.
    for (mean, cap, capped, exponential) in [
        (2.0, 3.0, 0.3, 0.4),
        (40.0, 1e7, 0.01, 0.9),
        (1000.0, 30.0, 0.99, 0.01),
        (3.0, -2.0, 0.5, 0.5),
    ] {
        let continuous = build_pareto(0.0)
            .get_piecewise()
            .unwrap()
            .into_owned()
            .scale_mass(exponential);
        let density = Density::from_parts(
            [(0.0, 1.0 - capped - exponential), (cap, capped)],
            Some(continuous),
        );
        assert_tails_match(&compute_default_sum(&density, poisson(mean)), |x, side| {
            let conditional = |j: f64| {
                average_over_count(poisson(mean * exponential), |k| {
                    compute_gamma_tail(k, x - j * cap, side)
                })
            };
            average_over_count(poisson(mean * capped), conditional)
        });
    }
}

#[test]
fn narrow_values_give_a_periodic_sum() {
    let breakpoints: Vec<f64> = (-9..=9).map(|k| 1000.0 + f64::from(k)).collect();
    let normal = build_piecewise(
        &breakpoints,
        |x| (-0.5 * (x - 1000.0).powi(2)).exp(),
        [None; 2],
    )
    .normalize_mass()
    .into();
    for count in [poisson(60.0), poisson(1500.0)] {
        assert_tails_match(&compute_default_sum(&normal, count), |x, side| {
            average_over_count(count, |k| {
                compute_normal_tail((x - 1000.0 * k) / k.sqrt(), side)
            })
        });
    }
}

#[test]
fn the_difference_of_exponential_draws_is_laplace() {
    let exponential = build_pareto(0.0);
    let sum = convolve(
        &exponential,
        &exponential.map_linear(-1.0, 0.0),
        DEFAULT_TOLERANCE,
    )
    .unwrap();
    assert_tails_match(&sum, |x, side| {
        if side.sign() * x > 0.0 {
            0.5 * (-x.abs()).exp()
        } else {
            1.0 - 0.5 * (-x.abs()).exp()
        }
    });
    let coin = Density::new([(0.0, 0.5), (2.0, 0.5)], None);
    let shifted = convolve(&coin, &exponential, DEFAULT_TOLERANCE).unwrap();
    assert_close(
        shifted.density.evaluate(2.0001, Function::Pdf),
        0.5 * ((-2.0001f64).exp() + (-0.0001f64).exp()),
        1e-7,
    );
}

/// The probabilities of the totals 0 to `length` - 1 by Panjer's recursion.
fn compute_panjer(pmf: &[f64], count: Count, length: usize) -> Vec<f64> {
    let beta = count.compute_overdispersion();
    let (a, b) = (
        beta / (1.0 + beta),
        (count.compute_mean() - beta) / (1.0 + beta),
    );
    let mut totals = vec![count.evaluate_log_pgf(pmf[0], 1.0 - pmf[0]).exp()];
    for total in 1..length {
        let term = |j: usize| (a + b * j as f64 / total as f64) * pmf[j] * totals[total - j];
        totals.push((1..pmf.len().min(total + 1)).map(term).sum::<f64>() / (1.0 - a * pmf[0]));
    }
    totals
}

#[test]
fn totals_on_a_lattice_match_panjers_recursion() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let counts = [
        poisson(0.001),
        poisson(197.0),
        Count::NegativeBinomial {
            mean: 20.0,
            variance: 90.0,
        },
        Count::Binomial {
            size: 12,
            probability: 0.2,
        },
    ];
    for (count, step) in counts.into_iter().zip([1.0, 0.1, PI, 250.0]) {
        let weights: Vec<f64> = (0..30).map(|_| rng.random::<f64>().powi(3)).collect();
        let pmf: Vec<f64> = weights
            .iter()
            .map(|weight| weight / weights.iter().sum::<f64>())
            .collect();
        let sum = compute_default_sum(
            &Density::new((0..30).map(|j| (j as f64 * step, pmf[j])), None),
            count,
        );
        assert!(sum.density.continuous.is_none() && sum.error == 0.0);
        let mut expected = compute_panjer(
            &pmf,
            count,
            count.get_maximum().map_or(8000, |size| 29 * size + 1),
        );
        for (value, mass) in sum.density.atoms.points() {
            expected[(value / step).round() as usize] -= mass;
        }
        assert!(
            expected.iter().all(|error| error.abs() < 1e-13),
            "{count:?}"
        );
    }
}

#[test]
fn small_discrete_sums_are_exact_in_their_tails() {
    let die = Density::new((1..=6).map(|face| (f64::from(face), 1.0 / 6.0)), None);
    assert_eq!(
        compute_default_sum(&die, Count::Fixed(10))
            .density
            .compute_quantiles(&[0.99], Lower),
        [47.0]
    );
    let highest = compute_default_sum(&die, Count::Fixed(30))
        .density
        .atoms
        .points()
        .last()
        .unwrap();
    assert_eq!(highest.0, 180.0);
    assert_close(highest.1, 6f64.powi(-30), 1e-12);
    let irrational = Density::new([(1.0, 0.25), (SQRT_2, 0.75)], None);
    let sum = compute_default_sum(&irrational, poisson(8.0));
    let joint = poisson(2.0).evaluate_pmf(3) * poisson(6.0).evaluate_pmf(5);
    assert_close(
        sum.density
            .atoms
            .points()
            .find(|atom| (atom.0 - 3.0 - 5.0 * SQRT_2).abs() < 1e-9)
            .unwrap()
            .1,
        joint,
        1e-12,
    );
    assert_eq!(
        compute_default_sum(&die, poisson(0.0))
            .density
            .atoms
            .points()
            .collect::<Vec<_>>(),
        [(0.0, 1.0)]
    );
}

fn draw_skewed_atoms(count: usize) -> Vec<Point> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    (0..count)
        .map(|_| (rng.random::<f64>().powf(-0.7), 1.0 / count as f64))
        .collect()
}

#[test]
fn sums_of_many_point_masses_match_direct_convolution() {
    let sample = Density::from_parts(draw_skewed_atoms(600), None);
    let pairs = compute_default_sum(&sample, Count::Fixed(2));
    assert_eq!(
        (pairs.density.atoms.points().count(), pairs.error),
        (600 * 601 / 2, 0.0)
    );
    for (count, rest) in [(3, &sample), (4, &pairs.density)] {
        // These sums are too many to list, and a lattice smooths their steps.
        let sum = compute_default_sum(&sample, Count::Fixed(count));
        assert!(sum.error < 2e-5);
        for x in sum
            .density
            .compute_quantiles(&[0.9, 0.7, 0.5, 0.3, 0.1, 1e-2, 1e-4, 1e-6], Upper)
        {
            let expected: f64 = rest
                .atoms
                .points()
                .map(|(value, mass)| mass * pairs.density.atoms.compute_tail(x - value, Upper))
                .sum();
            assert_close(
                sum.density.evaluate(x, Function::Tail(Upper)),
                expected,
                (sum.error / expected).min(0.01),
            );
        }
    }
    for count in [
        poisson(2.0),
        poisson(20.0),
        poisson(197.0),
        poisson(1e5),
        poisson(1e7),
    ] {
        let sum = compute_default_sum(&sample, count);
        assert_close(
            sum.density.compute_moments().mean,
            count.compute_mean() * sample.compute_moments().mean,
            1e-6,
        );
    }
}

#[test]
fn finer_cells_resolve_a_concentration_near_zero() {
    // This count is the mixture of a Poisson count over a gamma distribution with a pole.
    let (mean, shape) = (1e5, 0.5);
    let count = Count::NegativeBinomial {
        mean,
        variance: mean + mean * mean / shape,
    };
    let sum = compute_default_sum(&Density::new([(3.0, 1.0)], None), count);
    // Totals of over 32 draws are smoothed, which the reported error must cover.
    assert!(sum.error > 0.5 * count.evaluate_pmf(33));
    for total in [0, 10, 1000, 50_000] {
        let expected: f64 = (0..=total).map(|k| count.evaluate_pmf(k)).sum();
        assert_close(
            sum.density
                .evaluate(3.0 * total as f64 + 1.5, Function::Tail(Lower)),
            expected,
            1e-4,
        );
    }
    let cubes = draw_skewed_atoms(400)
        .into_iter()
        .map(|(value, mass)| (value.powi(3), mass));
    let sample = Density::from_parts(cubes, None);
    let [pairs, sum] = [2, 4].map(|count| compute_default_sum(&sample, Count::Fixed(count)));
    for x in sum.density.compute_quantiles(&[0.01, 0.1, 0.5, 0.9], Lower) {
        let atoms = &pairs.density.atoms;
        let expected = atoms
            .points()
            .map(|(value, mass)| mass * atoms.compute_tail(x - value, Lower));
        assert_close(
            sum.density.evaluate(x, Function::Tail(Lower)),
            expected.sum(),
            1e-4,
        );
    }
}

#[test]
fn extreme_inputs_keep_the_mean_or_are_refused() {
    let constant = compute_default_sum(&Density::new([(0.1, 1.0)], None), Count::Fixed(10_000_000));
    assert_eq!(constant.density.atoms.get_range().low, 1e6);
    assert_close(constant.density.atoms.total_weight(), 1.0, 1e-15);
    let huge = build_pareto(0.0).map_linear(1e299, 0.0);
    assert_close(
        compute_default_sum(&huge, poisson(30.0))
            .density
            .compute_moments()
            .mean,
        3e300,
        1e-6,
    );
    let overflow = compute_sum(&huge.map_linear(1e4, 0.0), poisson(1e7), DEFAULT_TOLERANCE);
    assert!(matches!(overflow, Err(crate::Error::Limit(_))));
}

#[test]
fn a_coarse_tolerance_bounds_the_error() {
    for tolerance in [1e-3, 1e-4] {
        for (shape, count) in [
            (0.3, Count::Fixed(2)),
            (1.0, Count::Fixed(20)),
            (2.5, poisson(3.0)),
        ] {
            let gamma = build_gamma(shape);
            let sum = compute_sum(&gamma, count, tolerance).unwrap();
            for x in sum
                .density
                .compute_quantiles(&[0.1, 0.3, 0.5, 0.9, 0.995], Lower)
            {
                let expected =
                    average_over_count(count, |k| compute_gamma_tail(k * shape, x, Upper));
                assert_close(
                    sum.density.evaluate(x, Function::Tail(Upper)),
                    expected,
                    2.0 * tolerance,
                );
            }
        }
    }
}
