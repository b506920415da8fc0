use std::f64::consts::{PI, SQRT_2};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;
use Side::{Lower, Upper};

#[track_caller]
fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    let is_close = actual == expected || (actual - expected).abs() <= tolerance * expected.abs();
    assert!(is_close, "{actual:e} differs from {expected:e}");
}

fn approximate(
    breakpoints: &[f64],
    mut pdf: impl FnMut(f64) -> f64,
    tails: [Option<ParetoTail>; 2],
) -> PiecewiseDensity {
    let evaluate = |points: &[f64], densities: &mut [f64]| {
        for (density, &x) in densities.iter_mut().zip(points) {
            *density = pdf(x);
        }
    };
    PiecewiseDensity::from_function(breakpoints, evaluate, tails, 1e-8)
}

fn evaluate_normal(x: f64) -> f64 {
    (-0.5 * x * x).exp() / (2.0 * PI).sqrt()
}

fn build_normal(mean: f64, sd: f64) -> PiecewiseDensity {
    let breakpoints = [-8.0, 0.0, 8.0].map(|z| mean + sd * z);
    approximate(
        &breakpoints,
        |x| evaluate_normal((x - mean) / sd) / sd,
        [None; 2],
    )
}

/// The survival function is (1 + x)^-`index`.
fn build_lomax(index: f64) -> PiecewiseDensity {
    let tail = ParetoTail {
        mass: 10f64.powf(-index),
        scale: 10.0 / index,
        shape: 1.0 / index,
    };
    approximate(
        &[0.0, 9.0],
        |x| index * (1.0 + x).powf(-index - 1.0),
        [None, Some(tail)],
    )
}

/// The distribution function is x^0.1 on [0, 1].
fn build_pole() -> PiecewiseDensity {
    let tail = ParetoTail::from_finite_end(0.03f64.powf(0.1), 0.03, 0.1);
    approximate(&[0.03, 1.0], |x| 0.1 * x.powf(-0.9), [Some(tail), None])
}

#[test]
fn queries_match_the_normal_distribution_at_any_scale_and_offset() {
    for (mean, sd) in [(0.0, 1.0), (0.0, 1e200), (0.0, 1e-200), (1e12, 1.0)] {
        for density in [
            build_normal(mean, sd),
            build_normal(0.0, 1.0).map_linear(-sd, mean),
        ] {
            assert!(density.get_panels().len() < 120);
            assert_close(density.compute_sd(), sd, 1e-7);
            assert!((density.compute_mean() - mean).abs() < 1e-9 * sd);
            for step in -48..=48 {
                let x = mean + sd * f64::from(step) * 0.1037;
                let z = (x - mean) / sd;
                let survival = 0.5 * libm::erfc(z / SQRT_2);
                assert_close(density.evaluate_pdf(x), evaluate_normal(z) / sd, 1e-7);
                assert_close(density.evaluate_tail(x, Upper), survival, 1e-7);
                let stop_loss = sd * (evaluate_normal(z) - z * survival);
                assert_close(density.compute_stop_loss(x, Upper), stop_loss, 1e-7);
                assert_close(
                    density.compute_stop_loss(x, Lower),
                    stop_loss + sd * z,
                    1e-6,
                );
            }
        }
    }
}

#[test]
fn derivatives_match_and_panel_ends_are_continuous() {
    let density = build_normal(0.0, 1.0);
    for &x in density.get_edges().iter().filter(|x| x.abs() < 6.0) {
        let pdf = evaluate_normal(x);
        assert_close(
            density.evaluate_pdf(x.next_down()),
            density.evaluate_pdf(x),
            1e-10,
        );
        assert!((density.evaluate_derivative(x, 1) + x * pdf).abs() < 1e-6);
        assert!((density.evaluate_derivative(x, 2) - (x * x - 1.0) * pdf).abs() < 3e-5);
    }
}

#[test]
fn a_power_tail_matches_the_lomax_distribution() {
    let density = build_lomax(2.5);
    assert_close(density.compute_mean(), 1.0 / 1.5, 1e-9);
    assert_close(
        density.compute_sd(),
        (2.5f64 / (1.5 * 1.5 * 0.5)).sqrt(),
        1e-9,
    );
    for x in [0.5f64, 9.0, 20.0, 1e30] {
        let stop_loss = (1.0 + x).powf(-1.5) / 1.5;
        assert_close(density.evaluate_tail(x, Upper), (1.0 + x).powf(-2.5), 1e-8);
        assert_close(
            density.evaluate_tail(x, Lower),
            1.0 - (1.0 + x).powf(-2.5),
            1e-8,
        );
        assert_close(density.compute_stop_loss(x, Upper), stop_loss, 1e-8);
        assert_close(
            density.compute_stop_loss(x, Lower),
            stop_loss + x - 1.0 / 1.5,
            1e-8,
        );
        assert_close(
            density.evaluate_derivative(x, 1),
            -8.75 * (1.0 + x).powf(-4.5),
            1e-5,
        );
    }
    let log_tail = density.evaluate_log_tail(1e200, Upper);
    assert_close(log_tail, -500.0 * 10f64.ln(), 1e-12);
    assert_close(density.invert_log_tail(log_tail, Upper), 1e200, 1e-10);
    assert_eq!(build_lomax(0.8).compute_mean(), f64::INFINITY);
    assert_eq!(build_lomax(1.5).compute_sd(), f64::INFINITY);
}

#[test]
fn a_pole_keeps_relative_accuracy_and_its_support() {
    let density = build_pole()
        .map_linear(-0.7, 0.0)
        .map_linear(-1.0 / 0.7, 0.0);
    assert_eq!(density.get_support().low, 0.0);
    assert_eq!(density.evaluate_tail(0.0, Lower), 0.0);
    assert_eq!(density.evaluate_pdf(-1e-300), 0.0);
    assert_close(density.evaluate_tail(1e-100, Lower), 1e-10, 1e-10);
    assert_close(density.evaluate_pdf(1e-100), 1e89, 1e-10);
    assert_close(density.compute_quantile(1e-10, Lower), 1e-100, 1e-10);
    assert_close(density.compute_mean(), 1.0 / 11.0, 1e-9);
}

#[test]
fn quantiles_invert_both_tails() {
    let parabola = approximate(&[0.0, 1.0], |x| 3.0 * x * x, [None; 2]);
    for density in [
        build_normal(0.0, 1.0),
        build_lomax(0.8),
        build_pole(),
        parabola,
    ] {
        for mass in [1e-6, 0.01, 0.3, 0.5, 0.9, 0.9999] {
            for side in Side::BOTH {
                let x = density.compute_quantile(mass, side);
                assert_close(density.evaluate_tail(x, side), mass, 1e-9);
            }
        }
        assert_eq!(
            density.compute_quantile(0.0, Lower),
            density.get_support().low
        );
        assert_eq!(
            density.compute_quantile(0.0, Upper),
            density.get_support().high
        );
    }
}

#[test]
fn refinement_terminates_on_jumps_noise_and_poles() {
    let step = |x: f64| if x < 0.3 { 0.0 } else { 2.0 };
    assert_eq!(
        approximate(&[0.0, 0.3, 1.0], step, [None; 2])
            .get_panels()
            .len(),
        2
    );
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let noisy = approximate(&[0.0, 1.0], |_| 1.0 + 1e-5 * rng.random::<f64>(), [None; 2]);
    assert!(noisy.get_panels().len() < 50);
    let cases = [
        (approximate(&[0.0, 1.0], step, [None; 2]), 1.4, 1e-10),
        (
            approximate(&[0.0, 1.0], |x| 0.5 / x.sqrt(), [None; 2]),
            1.0,
            1e-7,
        ),
        (
            approximate(&[0.0, 1.0], |_| rng.random(), [None; 2]),
            0.5,
            0.02,
        ),
    ];
    for (density, mass, tolerance) in cases {
        assert_close(density.get_mass(), mass, tolerance);
        assert!(
            density
                .get_panels()
                .iter()
                .flat_map(|panel| panel.0)
                .all(|b| b >= 0.0)
        );
    }
}

#[test]
fn truncation_keeps_the_density_within_the_bounds() {
    let infinity = f64::INFINITY;
    for (density, ranges) in [
        (
            build_lomax(0.8),
            [(1.0, 2.0), (3.0, 1e6), (50.0, 70.0), (50.0, infinity)],
        ),
        (
            build_pole(),
            [(0.0, 0.5), (1e-30, 0.5), (1e-9, 1e-5), (-infinity, 1e-5)],
        ),
    ] {
        for (low, high) in ranges {
            let part = density.truncate(Bounds { low, high }).unwrap();
            let mass = density.evaluate_tail(low, Upper) - density.evaluate_tail(high, Upper);
            assert_close(part.get_mass(), mass, 1e-12);
            assert_eq!(
                part.get_support(),
                Bounds {
                    low: low.max(0.0),
                    high
                }
            );
            let x = part.compute_quantile(0.4 * mass, Lower);
            assert_close(part.evaluate_pdf(x), density.evaluate_pdf(x), 1e-7);
        }
        assert_eq!(
            density.truncate(Bounds {
                low: -2.0,
                high: 0.0
            }),
            None
        );
    }
}

#[test]
fn a_mixture_is_the_weighted_sum_of_its_components() {
    let parts = [
        build_lomax(1.5),
        build_lomax(2.5),
        build_normal(30.0, 1.0),
        build_pole(),
    ];
    let components: Vec<_> = [0.1, 0.2, 0.3, 0.4].into_iter().zip(&parts).collect();
    let mixture = PiecewiseDensity::from_mixture(&components);
    let mix = |query: &dyn Fn(&PiecewiseDensity) -> f64| -> f64 {
        components
            .iter()
            .map(|(weight, part)| weight * query(part))
            .sum()
    };
    assert_close(
        mixture.compute_mean(),
        mix(&|part| part.compute_mean()),
        1e-9,
    );
    for x in [1e-40, 0.01, 0.7, 5.0, 29.0, 1e3, 1e9, 1e14] {
        assert_close(
            mixture.evaluate_pdf(x),
            mix(&|part| part.evaluate_pdf(x)),
            1e-7,
        );
        for side in Side::BOTH {
            assert_close(
                mixture.evaluate_tail(x, side),
                mix(&|part| part.evaluate_tail(x, side)),
                1e-7,
            );
        }
    }
}

#[test]
fn packed_values_round_trip_and_malformed_ones_are_refused() {
    for density in [build_lomax(2.0), build_pole()] {
        let mut values = density.pack_values();
        assert_eq!(PiecewiseDensity::unpack_values(&values), Ok(density));
        assert!(PiecewiseDensity::unpack_values(&values[1..]).is_err());
        values.swap(6, 7);
        assert!(PiecewiseDensity::unpack_values(&values).is_err());
    }
}
