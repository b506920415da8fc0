use rand::RngExt;
use rand_distr::StandardNormal;

use super::candidate::list_candidates;
use super::design::Design;
use super::solver::{Penalty, Solver};
use super::spline::evaluate_spline;
use super::transformation::Transformation;
use super::*;
use crate::data::Sample;
use crate::density::Side;
use crate::numerics::simd::LANES;

type Rng = Xoshiro256PlusPlus;

fn draw_normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

fn draw_values(count: usize, seed: u64, draw: impl Fn(&mut Rng) -> f64) -> Vec<f64> {
    let mut rng = Rng::seed_from_u64(seed);
    (0..count).map(|_| draw(&mut rng)).collect()
}

fn fit_with(values: &[f64], settings: AdaptiveSettings) -> AdaptiveFit {
    AdaptiveFit::new(
        &ContinuousSample::new(&Sample::new(values, None, None)).unwrap(),
        &settings,
    )
    .unwrap()
}

fn fit_density(values: &[f64]) -> PiecewiseDensity {
    fit_with(values, AdaptiveSettings::default()).build_density()
}

const SHAPES: [fn(&mut Rng) -> f64; 10] = [
    draw_normal,
    |rng| rng.random(),
    |rng| -rng.random::<f64>().ln(),
    |rng| (3.0 * draw_normal(rng)).exp(),
    |rng| draw_normal(rng) / draw_normal(rng),
    |rng| rng.random::<f64>().powi(10),
    |rng| rng.random::<f64>().powi(-2),
    |rng| (3.0 * draw_normal(rng)).round(),
    |rng| draw_normal(rng) + 1e4 * f64::from(rng.random_range(0..3)),
    |rng| -(std::f64::consts::PI * rng.random::<f64>()).sin().powi(2),
];

#[test]
fn transformations_match_their_formulas() {
    type Formula = fn(f64) -> f64;
    let cases: [(Transformation, Formula); 5] = [
        (
            Transformation::Linear {
                center: 1.0,
                scale: 2.0,
            },
            |x| (x - 1.0) / 2.0,
        ),
        (
            Transformation::Asinh {
                center: 1.0,
                scale: 2.0,
            },
            |x| ((x - 1.0) / 2.0).asinh(),
        ),
        (
            Transformation::Log {
                singularity: -1.0,
                side: Side::Lower,
            },
            |x| (x + 1.0).ln(),
        ),
        (
            Transformation::Log {
                singularity: 5.0,
                side: Side::Upper,
            },
            |x| -(5.0 - x).ln(),
        ),
        (
            Transformation::Logit {
                low: -1.0,
                high: 5.0,
            },
            |x| ((x + 1.0) / (5.0 - x)).ln(),
        ),
    ];
    for (transformation, formula) in cases {
        for x in [-0.9, 0.3, 2.0, 4.9] {
            let slope = (formula(x + 1e-6) - formula(x - 1e-6)) / 2e-6;
            assert!((transformation.apply(x) - formula(x)).abs() < 1e-14);
            assert!((transformation.invert(formula(x)) - x).abs() < 1e-14);
            assert!((transformation.differentiate(x) / slope - 1.0).abs() < 1e-8);
        }
    }
}

#[test]
fn the_spline_reproduces_a_quadratic_and_continues_linearly() {
    let coefficients: Vec<f64> = (-1..7).map(|k| f64::from(k * k) - 1.0 / 3.0).collect();
    for (position, expected) in [
        (0.3, 0.09),
        (2.0, 4.0),
        (4.5, 20.25),
        (7.0, 45.0),
        (-2.0, 0.0),
    ] {
        assert!((evaluate_spline(&coefficients, position) - expected).abs() < 1e-13);
    }
}

#[test]
fn the_solver_maximises_the_literal_objective() {
    let (interval_count, lambda) = (30, 40.0);
    let mut values = draw_values(200, 1, |rng| (0.4 * draw_normal(rng)).exp());
    values.sort_by(f64::total_cmp);
    let points = Points::new(values, vec![1.0; 200]);
    let candidates = list_candidates(
        &points,
        Bounds {
            low: 0.0,
            ..Bounds::NONE
        },
        true,
    );
    let design = Design::new(&candidates, &points.values, &points.weights, interval_count);
    let penalty = Penalty::from_weights(vec![[lambda; LANES]; interval_count]);
    for (lane, candidate) in candidates.iter().enumerate() {
        let baseline =
            crate::numerics::simd::lanes(|l| if l == lane { 0.0 } else { f64::NEG_INFINITY });
        let solution = Solver::new(&design.counts, design.build_normal_start())
            .maximize(&penalty, 1e-8, baseline);
        let evaluate_objective = |c: &[f64]| {
            let locate =
                |&x: &f64| candidate.locate(candidate.transformation.apply(x), interval_count);
            let sum: f64 = points
                .values
                .iter()
                .map(|x| evaluate_spline(c, locate(x)))
                .sum();
            let midpoints = (0..200 * interval_count).map(|i| (i as f64 + 0.5) / 200.0);
            let integral: f64 = midpoints
                .map(|position| evaluate_spline(c, position).exp() / 200.0)
                .sum();
            let roughness: f64 = c
                .array_windows()
                .map(|[a, b, c, d]| (d - 3.0 * c + 3.0 * b - a).powi(2))
                .sum();
            sum - integral - 0.5 * lambda * roughness
        };
        let coefficients: Vec<f64> = solution.coefficients.iter().map(|c| c[lane]).collect();
        let maximum = evaluate_objective(&coefficients);
        assert!(
            (maximum - solution.objective[lane]).abs() < 1e-3,
            "lane {lane}"
        );
        for (index, shift) in
            (0..coefficients.len()).flat_map(|index| [(index, -1e-3), (index, 1e-3)])
        {
            let mut moved = coefficients.clone();
            moved[index] += shift;
            assert!(
                evaluate_objective(&moved) < maximum,
                "lane {lane}, coefficient {index}"
            );
        }
    }
}

#[test]
fn a_large_adjust_gives_the_normal_maximum_likelihood_fit() {
    let values = draw_values(5000, 2, draw_normal);
    let density = fit_with(
        &values,
        AdaptiveSettings {
            adjust: 100.0,
            ..Default::default()
        },
    )
    .build_density();
    let mean = values.iter().sum::<f64>() / 5000.0;
    let sd = (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 5000.0).sqrt();
    for x in [-2.0, -0.5, 0.0, 1.0] {
        let expected =
            (-0.5 * ((x - mean) / sd).powi(2)).exp() / (sd * std::f64::consts::TAU.sqrt());
        assert!(
            (density.evaluate_pdf(x) / expected - 1.0).abs() < 0.01,
            "{x}"
        );
    }
}

#[test]
fn every_fit_has_unit_mass_and_the_sample_mean_and_sign() {
    for (index, shape) in SHAPES.into_iter().enumerate() {
        for count in [2, 3, 5, 12, 60, 500, 20_000] {
            let values = draw_values(count, 3, shape);
            let density = fit_density(&values);
            let mean = values.iter().sum::<f64>() / count as f64;
            let scale = values.iter().map(|x| x.abs()).sum::<f64>() / count as f64;
            let case = format!("shape {index}, n = {count}");
            assert!((density.get_mass() - 1.0).abs() < 1e-12, "{case}");
            assert!(
                (density.compute_mean() - mean).abs() < 1e-8 * scale,
                "{case}"
            );
            assert!(density.compute_sd().is_finite(), "{case}");
            assert!(
                values
                    .iter()
                    .all(|&x| x == 0.0 || density.evaluate_pdf(x) > 0.0),
                "{case}"
            );
            let support = density.get_support();
            assert!(
                support.low >= 0.0 || values.iter().any(|&x| x < 0.0),
                "{case}"
            );
            assert!(
                support.high <= 0.0 || values.iter().any(|&x| x > 0.0),
                "{case}"
            );
        }
    }
}

#[test]
fn the_distribution_function_stays_near_the_empirical_one() {
    for (index, shape) in SHAPES
        .into_iter()
        .enumerate()
        .filter(|&(index, _)| index != 7)
    {
        for count in [200, 50_000] {
            let mut values = draw_values(count, 4, shape);
            let density = fit_density(&values);
            values.sort_by(f64::total_cmp);
            let measure = |i: usize| {
                (density.evaluate_tail(values[i], Side::Lower) - (i as f64 + 0.5) / count as f64)
                    .abs()
            };
            // The 5% point of Kolmogorov's statistic.
            assert!(
                (0..count).all(|i| measure(i) < 1.36 / (count as f64).sqrt()),
                "shape {index}, n = {count}"
            );
        }
    }
}

#[test]
fn the_fit_is_equivariant_under_a_change_of_unit_or_sign() {
    for index in [0, 2, 3, 4, 6, 8] {
        let values = draw_values(150, 5, SHAPES[index]);
        let density = fit_density(&values);
        for factor in [1e-200, -3.7e5, 1e200] {
            let scaled = fit_density(&values.iter().map(|x| factor * x).collect::<Vec<_>>());
            for &x in &values {
                let ratio =
                    scaled.evaluate_pdf(factor * x) * factor.abs() / density.evaluate_pdf(x);
                assert!(
                    (ratio - 1.0).abs() < 1e-4,
                    "shape {index}, factor {factor}: {ratio}"
                );
            }
        }
    }
}

#[test]
fn thresholds_and_proportions_keep_their_edges() {
    let pareto = fit_density(&draw_values(1000, 6, |rng| 5.0 / rng.random::<f64>()));
    assert!((4.98..5.01).contains(&pareto.get_support().low));
    assert!((pareto.evaluate_pdf(5.02) / 0.2 - 1.0).abs() < 0.15);
    for limit in [1.0, 100.0] {
        let arcsine = fit_density(&draw_values(500, 7, |rng| -limit * SHAPES[9](rng)));
        assert_eq!(
            arcsine.get_support(),
            Bounds {
                low: 0.0,
                high: limit
            }
        );
        assert!((arcsine.evaluate_tail(0.999 * limit, Side::Upper) / 0.0201 - 1.0).abs() < 0.5);
    }
}

#[test]
fn given_bounds_replace_the_inferred_support() {
    let values = draw_values(400, 8, SHAPES[1]);
    for bounds in [
        Bounds::NONE,
        Bounds {
            low: -0.01,
            high: 1.01,
        },
    ] {
        let fit = fit_with(
            &values,
            AdaptiveSettings {
                bounds: Some(bounds),
                ..Default::default()
            },
        );
        assert_eq!(fit.build_density().get_support(), bounds);
    }
}

#[test]
fn an_outlier_leaves_the_bulk_unchanged() {
    let mut values = draw_values(99, 9, draw_normal);
    let bulk = fit_density(&values);
    values.push(1e12);
    let density = fit_density(&values);
    assert!((density.evaluate_tail(1e6, Side::Upper) - 0.01).abs() < 1e-9);
    assert!((density.evaluate_pdf(0.3) / bulk.evaluate_pdf(0.3) - 0.99).abs() < 1e-6);
}

#[test]
fn adjust_orders_the_fits_by_smoothness() {
    let values = draw_values(600, 10, |rng| {
        draw_normal(rng) + 4.0 * f64::from(rng.random_range(0..2))
    });
    let fits = [0.25, 0.5, 1.0, 2.0].map(|adjust| {
        fit_with(
            &values,
            AdaptiveSettings {
                adjust,
                ..Default::default()
            },
        )
    });
    for [rough, smooth] in fits.array_windows() {
        assert!(rough.compute_degrees_of_freedom() > 1.2 * smooth.compute_degrees_of_freedom());
        let ratio = smooth.compute_equivalent_bandwidth() / rough.compute_equivalent_bandwidth();
        assert!((ratio - 2.0).abs() < 1e-9);
    }
}

#[test]
fn posterior_means_vary_by_the_standard_error() {
    let fit = fit_with(
        &draw_values(400, 11, SHAPES[2]),
        AdaptiveSettings::default(),
    );
    let estimate = fit.build_density();
    let deviations =
        (0..200).map(|seed| fit.draw_posterior(seed).compute_mean() - estimate.compute_mean());
    let sd = (deviations
        .map(|deviation| deviation * deviation)
        .sum::<f64>()
        / 200.0)
        .sqrt();
    assert!(
        (sd / (estimate.compute_sd() / 20.0) - 1.0).abs() < 0.2,
        "{sd}"
    );
    assert_eq!(fit.draw_posterior(1), fit.draw_posterior(1));
}
