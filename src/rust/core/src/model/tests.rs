use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::censoring::LifeTable;
use super::*;
use crate::density::{Function, ParetoTail, PiecewiseDensity, Side};
use crate::smoother::pareto_tail::{Exceedances, Observation};
use crate::spec::{DataSpec, Doubles, FunctionName};
use crate::statistic::independent::Count;
use crate::statistic::subsets::builtin;

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    let is_near = (actual - expected).abs() <= tolerance * expected.abs();
    assert!(is_near, "{actual}, expected {expected}");
}

/// A generalised Pareto distribution from zero with a scale of 1, with `atoms` beside it.
fn build_pareto(shape: f64, atoms: &[(f64, f64)]) -> Density<'static> {
    let mass = 1.0 - atoms.iter().map(|atom| atom.1).sum::<f64>();
    let tail = ParetoTail {
        mass,
        scale: 1.0,
        shape,
    };
    let continuous = PiecewiseDensity::from_panels(vec![0.0], Vec::new(), [None, Some(tail)]);
    Density::from_parts(atoms.iter().copied(), Some(continuous))
}

fn define_statistic(g: FunctionName, count: Count) -> Statistic<'static> {
    Statistic {
        g,
        count,
        period_count: None,
        bounds: None,
        max_tuple_count: 1 << 15,
        keeps_atoms: true,
        values: None,
    }
}

fn compute_statistic(source: &Density, g: FunctionName, count: Count) -> Density<'static> {
    define_statistic(g, count)
        .apply(source, 1e-6)
        .unwrap()
        .density
}

fn evaluate_sf(density: &Density, t: f64) -> f64 {
    density.evaluate(t, Function::Tail(Side::Upper))
}

fn draw_exponentials(count: usize, seed: u64) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| -rng.random::<f64>().ln()).collect()
}

fn define_leaf(values: &[f64], is_smoothed: bool) -> LeafSpec<'_> {
    LeafSpec {
        data: DataSpec {
            x: Doubles(values),
            weights: None,
            counts: None,
        },
        events: None,
        entries: None,
        is_smoothed,
        atoms: None,
        bounds: None,
        adjust: 1.0,
        pareto_threshold: None,
    }
}

#[test]
fn extremes_match_closed_forms_far_into_the_tails() {
    for (shape, atoms) in [
        (0.0, vec![]),
        (0.7, vec![(0.0, 0.3), (2.0, 0.1)]),
        (-0.5, vec![]),
    ] {
        let source = build_pareto(shape, &atoms);
        for size in [2, 197, 10_000_000] {
            let maximum = compute_statistic(&source, FunctionName::Max, Count::Fixed(size));
            let poisson = compute_statistic(
                &source,
                FunctionName::Max,
                Count::Poisson { mean: size as f64 },
            );
            let minimum = compute_statistic(&source, FunctionName::Min, Count::Fixed(size));
            for level in [0.5, 0.2, 1e-3, 1e-9] {
                let t = source.compute_quantiles(&[level / size as f64], Side::Upper)[0];
                let (sf, m) = (evaluate_sf(&source, t), size as f64);
                assert_near(
                    evaluate_sf(&maximum, t),
                    -(m * (-sf).ln_1p()).exp_m1(),
                    1e-6,
                );
                assert_near(evaluate_sf(&poisson, t), -(-m * sf).exp_m1(), 1e-6);
                let t = source.compute_quantiles(&[level.powf(1.0 / m)], Side::Upper)[0];
                // A tail that would underflow keeps a mass of 1e-300, which preserves the support.
                let expected = evaluate_sf(&source, t).powf(m).max(1e-300);
                assert_near(evaluate_sf(&minimum, t), expected, 1e-5);
            }
        }
    }
    let maximum = compute_statistic(&build_pareto(0.0, &[]), FunctionName::Max, Count::Fixed(4));
    assert_near(maximum.compute_moments().mean, 25.0 / 12.0, 1e-7);
    let maximum = compute_statistic(&build_pareto(1.0, &[]), FunctionName::Max, Count::Fixed(4));
    assert_eq!(maximum.compute_moments().mean, f64::INFINITY);
}

#[test]
fn no_draws_give_a_point_mass_at_zero() {
    let source = build_pareto(0.0, &[]).map_linear(1.0, 1.0);
    for g in [
        FunctionName::Max,
        FunctionName::Min,
        FunctionName::Prod,
        FunctionName::Mean,
    ] {
        let density = compute_statistic(&source, g, Count::Poisson { mean: 0.001 });
        assert_near(density.evaluate_pmf(&[0.0])[0], (-0.001f64).exp(), 1e-12);
        assert_near(density.compute_moments().mean, 0.002, 5e-3);
    }
}

#[test]
fn statistics_of_a_discrete_variable_match_enumeration() {
    let atoms = [(-1.0, 0.2), (0.0, 0.35), (2.0, 0.3), (7.0, 0.15)];
    let source = Density::new(atoms, None);
    for size in 2..=5u32 {
        type Reference<'a> = &'a dyn Fn(&mut [f64]) -> f64;
        let list_references: [(FunctionName, Reference); 5] = [
            (FunctionName::Min, &|tuple| {
                builtin::select_order(tuple, 1.0)
            }),
            (FunctionName::Max, &|tuple| {
                builtin::select_order(tuple, f64::from(size))
            }),
            (FunctionName::Median, &|tuple| {
                builtin::select_order(tuple, 0.5 * f64::from(size + 1))
            }),
            (FunctionName::Prod, &builtin::compute_product),
            (FunctionName::Sd, &builtin::compute_sd),
        ];
        for (g, reference) in list_references {
            let enumerate = |index: usize| {
                let tuple = (0..size).map(|position| atoms[index / 4usize.pow(position) % 4]);
                let (mut values, masses): (Vec<f64>, Vec<f64>) = tuple.unzip();
                (reference(&mut values), masses.iter().product())
            };
            let expected = Density::from_parts((0..4usize.pow(size)).map(enumerate), None);
            let actual = compute_statistic(&source, g, Count::Fixed(size as usize));
            for (value, mass) in expected.atoms.points() {
                assert_near(
                    actual.evaluate_pmf(&[value])[0],
                    expected.evaluate_pmf(&[value])[0].max(mass),
                    1e-10,
                );
            }
        }
    }
}

#[test]
fn medians_of_exponentials_match_their_spacings() {
    // The median of 4 is E1 / 4 + E2 / 3 + E3 / 4 in the independent spacings of Renyi.
    let source = build_pareto(0.0, &[]);
    let median = compute_statistic(&source, FunctionName::Median, Count::Fixed(4));
    for t in [0.05f64, 0.5, 2.0, 6.0] {
        let expected = 48.0 * ((-3.0 * t).exp() - (1.0 + t) * (-4.0 * t).exp());
        assert_near(median.evaluate(t, Function::Pdf), expected, 1e-5);
    }
    for size in [5, 1000, 1001] {
        let spacings = (size / 2 + 1..=size).map(|k| 1.0 / k as f64).sum::<f64>();
        let expected = spacings
            + if size % 2 == 0 {
                1.0 / size as f64
            } else {
                0.0
            };
        let median = compute_statistic(&source, FunctionName::Median, Count::Fixed(size));
        assert_near(median.compute_moments().mean, expected, 1e-6);
    }
}

#[test]
fn an_even_median_with_point_masses_matches_simulation() {
    let source = build_pareto(0.3, &[(0.0, 0.4), (1.0, 0.2)]);
    let median = compute_statistic(&source, FunctionName::Median, Count::Fixed(4));
    let mut draws = source.draw_samples(800_000, 1);
    let medians: Vec<f64> = draws
        .chunks_mut(4)
        .map(|tuple| builtin::select_order(tuple, 2.5))
        .collect();
    for t in [0.0, 0.3, 0.5, 0.9, 1.0, 1.5] {
        let frequency = medians.iter().filter(|&&value| value > t).count() as f64 / 2e5;
        assert!((evaluate_sf(&median, t) - frequency).abs() < 4e-3, "{t}");
    }
}

#[test]
fn sampled_tuples_are_within_their_estimated_error() {
    // The standard deviation of two exponentials is an exponential divided by sqrt(2).
    let statistic = define_statistic(FunctionName::Sd, Count::Fixed(2));
    let Approximation { density, error } = statistic.apply(&build_pareto(0.0, &[]), 1e-6).unwrap();
    assert!(0.0 < error && error < 0.02, "{error}");
    for t in [0.1, 0.5, 2.0] {
        let rate = 2f64.sqrt();
        assert!(
            (density.evaluate(t, Function::Pdf) / rate - (-rate * t).exp()).abs() < 3.0 * error
        );
        assert_near(evaluate_sf(&density, t), (-rate * t).exp(), 5e-3);
    }
    let product = compute_statistic(
        &build_pareto(0.0, &[(0.0, 0.25)]),
        FunctionName::Prod,
        Count::Fixed(2),
    );
    assert_near(product.evaluate_pmf(&[0.0])[0], 7.0 / 16.0, 1e-3);
}

#[test]
fn a_layer_has_the_closed_form_mean_and_point_masses() {
    let step = Step::Layer {
        attachment: 0.7,
        limit: 0.1,
    };
    let layer = step
        .apply(&[&build_pareto(0.0, &[])], 1e-6)
        .unwrap()
        .density;
    let [reached, exhausted] = [-0.7f64, -0.8].map(f64::exp);
    assert_near(layer.compute_moments().mean, reached - exhausted, 1e-8);
    assert_near(layer.evaluate_pmf(&[0.0])[0], 1.0 - reached, 1e-12);
    assert_near(layer.evaluate_pmf(&[0.1])[0], exhausted, 1e-12);
}

#[test]
fn the_pareto_likelihood_allows_for_censoring_and_truncation() {
    let observe = |(index, hazard): (usize, f64)| {
        let (value, entry) = (2.0 * (0.4 * hazard).exp_m1() / 0.4, (index % 3) as f64);
        let limit = [5.0, 20.0][index % 2];
        (value > entry).then_some(Observation {
            entry,
            exit: value.min(limit),
            is_event: value < limit,
            weight: 1.0,
        })
    };
    let rows = draw_exponentials(100_000, 1)
        .into_iter()
        .enumerate()
        .filter_map(observe);
    let exceedances = Exceedances::new(rows, 0.0);
    let tail = exceedances.fit_tail();
    assert_near(tail.shape, 0.4, 0.06);
    assert_near(tail.scale, 2.0, 0.03);
    // Without censoring, the standard error of the shape is (1 + shape) / sqrt(n).
    let observe = |exit| Observation {
        entry: 0.0,
        exit,
        is_event: true,
        weight: 1.0,
    };
    let exceedances = Exceedances::new(draw_exponentials(2500, 2).into_iter().map(observe), 0.0);
    let (draw, shape) = (exceedances.build_sampler(), exceedances.fit_tail().shape);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    let variance = (0..2000)
        .map(|_| (draw(&mut rng).shape - shape).powi(2))
        .sum::<f64>()
        / 2000.0;
    assert_near(variance.sqrt(), 0.02, 0.15);
}

#[test]
fn the_life_table_matches_a_hand_calculation() {
    // The risk sets at 2, 4 and 5 have 3, 3 and 2 rows.
    let rows = [
        (0.0, 2.0, true),
        (0.0, 2.0, false),
        (1.0, 4.0, true),
        (2.0, 5.0, true),
        (3.0, 6.0, false),
    ];
    let rows = rows.map(|(entry, exit, is_event)| Observation {
        entry,
        exit,
        is_event,
        weight: 1.0,
    });
    let table = LifeTable::new(rows.to_vec(), 0.0);
    for (t, expected) in [
        (1.0, 1.0),
        (2.0, 2.0 / 3.0),
        (4.5, 4.0 / 9.0),
        (5.0, 2.0 / 9.0),
    ] {
        assert_near(table.evaluate_sf(t), expected, 1e-14);
    }
}

#[test]
fn the_interval_of_an_unsmoothed_mean_has_the_standard_error_of_the_sample() {
    let values = draw_exponentials(400, 4);
    let leaf = || Step::Leaf(Box::new(define_leaf(&values, false).build_leaf().unwrap()));
    let expected = builtin::compute_sd(&mut values.clone()) / 20.0;
    let compute_error = |steps: &[Step]| {
        let intervals = Posterior::compute_risk_intervals(steps, &[1e-12], Side::Upper, 0.9);
        intervals.unwrap()[1].standard_error
    };
    assert_near(compute_error(&[leaf()]), expected, 0.15);
    // The mean of a sum of two parts from the same sample has twice the error, not sqrt(2) times.
    let layer = || Step::Layer {
        attachment: 0.0,
        limit: 0.02,
    };
    let single = compute_error(&[leaf(), layer()]);
    assert_near(
        compute_error(&[leaf(), layer(), leaf(), layer(), Step::Add {}]),
        2.0 * single,
        1e-6,
    );
}
