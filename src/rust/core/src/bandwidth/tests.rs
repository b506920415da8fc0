use super::*;
use crate::kernel::Shape;
use crate::numerics::optimize::find_minimum;
use crate::statistic::Tuples;
use crate::testing::{Case, NO_ATOMS, assert_near, draw_lognormal, list_tuples};

const SINGLE: Tuples = Tuples {
    m: 1,
    replace: false,
};

fn select(x: &[f64], tuples: Tuples, kernel: &Kernel, method: &Method) -> Result<f64> {
    let statistic = Case::Sum.build_statistic(x, tuples, NO_ATOMS);
    Ok(select_bandwidth(&statistic, kernel, Bounds::NONE, method)?.bandwidth)
}

/// The mean of `f` over the differences of the pairs of values that `include` accepts.
fn average_pairs(
    values: &[f64],
    include: impl Fn(usize, usize) -> bool,
    f: impl Fn(f64) -> f64,
) -> f64 {
    let pairs = (0..values.len()).flat_map(|a| (0..values.len()).map(move |b| (a, b)));
    let terms: Vec<f64> = pairs
        .filter(|&(a, b)| include(a, b))
        .map(|(a, b)| f(values[a] - values[b]))
        .collect();
    terms.iter().sum::<f64>() / terms.len() as f64
}

fn evaluate_gaussian(x: f64, sd: f64) -> f64 {
    (-0.5 * (x / sd).powi(2)).exp() / sd / std::f64::consts::TAU.sqrt()
}

#[track_caller]
fn assert_minimizes(bandwidth: f64, criterion: impl Fn(f64) -> f64) {
    let expected = find_minimum(
        criterion,
        [0.8, 1.0, 1.25].map(|ratio| ratio * bandwidth),
        1e-6 * bandwidth,
    );
    assert_near(bandwidth, expected, 1e-3 * expected);
}

#[test]
fn cross_validation_minimizes_the_sum_over_pairs() {
    for (n, m, method) in [
        (60, 1, Method::Lscv),
        (12, 2, Method::Lscv),
        (12, 2, Method::Ucv),
    ] {
        let (x, tuples) = (draw_lognormal(n, 0.5, 3), Tuples { m, replace: false });
        let (values, members) = (Case::Sum.list_values(&x, tuples), list_tuples(n, tuples));
        let is_left_out = |a: usize, b: usize| match method {
            Method::Ucv => !members[a].iter().any(|index| members[b].contains(index)),
            _ => a != b,
        };
        assert_minimizes(
            select(&x, tuples, &Kernel::gaussian(), &method).unwrap(),
            |h| {
                average_pairs(
                    &values,
                    |_, _| true,
                    |d| evaluate_gaussian(d, h * 2f64.sqrt()),
                ) - 2.0 * average_pairs(&values, is_left_out, |d| evaluate_gaussian(d, h))
            },
        );
    }
}

#[test]
fn biased_cross_validation_minimizes_scott_and_terrells_formula() {
    let (x, n) = (draw_lognormal(80, 0.4, 4), 80.0);
    assert_minimizes(
        select(&x, SINGLE, &Kernel::gaussian(), &Method::Bcv).unwrap(),
        |h| {
            let term = |d: f64| {
                ((d / h).powi(4) - 12.0 * (d / h).powi(2) + 12.0) * (-0.25 * (d / h).powi(2)).exp()
            };
            (1.0 + (n - 1.0) / 64.0 * average_pairs(&x, |a, b| a != b, term)) / h
        },
    );
}

#[test]
fn selectors_are_equivariant_and_ignore_row_order() {
    let methods = [
        Method::Plugin,
        Method::Normal,
        Method::Amise,
        Method::Lscv,
        Method::SheatherJones,
        Method::Scv,
        Method::RootN,
    ];
    for (seed, method) in (0..).zip(&methods) {
        let x = draw_lognormal(150, 0.6, seed);
        let moved: Vec<f64> = x.iter().rev().map(|value| 3e7 - 1e5 * value).collect();
        for m in 1..=if seed < 3 { 2 } else { 1 } {
            let [original, transformed] = [&x, &moved].map(|x| {
                select(x, Tuples { m, replace: false }, &Kernel::gaussian(), method).unwrap()
            });
            assert_near(transformed / 1e5, original, 1e-4 * original);
        }
    }
}

#[test]
fn asymptotic_selectors_rescale_by_the_canonical_factor() {
    let x = draw_lognormal(100, 0.5, 9);
    let [gaussian, epanechnikov] = [Shape::Gaussian, Shape::Epanechnikov]
        .map(|shape| select(&x, SINGLE, &shape.into(), &Method::Amise).unwrap());
    // R(K) is 3 / (5 sqrt(5)) for Epanechnikov's kernel, and 1 / (2 sqrt(pi)) for the Gaussian.
    assert_near(
        epanechnikov / gaussian,
        (1.2 * (std::f64::consts::PI / 5.0).sqrt()).powf(0.2),
        1e-9,
    );
}

#[test]
fn equal_values_have_no_bandwidth() {
    assert!(matches!(
        select(&[2.0; 5], SINGLE, &Kernel::gaussian(), &Method::Plugin),
        Err(Error::Input(_))
    ));
}
