use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::{Cauchy, Distribution, Gamma, StandardNormal};

use super::atoms::AtomRule;
use super::*;
use crate::numerics::parallel::{self, Host};

type Rng = Xoshiro256PlusPlus;
type Shape = fn(&mut Rng) -> f64;

fn draw_normal(rng: &mut Rng) -> f64 {
    StandardNormal.sample(rng)
}

fn draw_values(count: usize, seed: u64, shape: impl Fn(&mut Rng) -> f64) -> Vec<f64> {
    let mut rng = Rng::seed_from_u64(seed);
    (0..count).map(|_| shape(&mut rng)).collect()
}

fn summarize(values: &[f64]) -> SampleSummary {
    SampleSummary::new(&Sample::unweighted(values), AtomRule::Find).unwrap()
}

fn get_continuous(values: &[f64]) -> ContinuousSample {
    ContinuousSample::new(&Sample::unweighted(values)).unwrap()
}

const UNTIED_SHAPES: [Shape; 10] = [
    draw_normal,
    |rng| rng.random(),
    |rng| 1e9 + 100.0 * draw_normal(rng),
    |rng| 1e-200 * draw_normal(rng).exp(),
    |rng| 1e200 * draw_normal(rng),
    |rng| (5.0 + 2.0 * draw_normal(rng)).exp(),
    |rng| Gamma::new(0.1, 1.0).unwrap().sample(rng),
    |rng| Cauchy::new(1e3, 1.0).unwrap().sample(rng),
    |rng| draw_normal(rng) + [0.0, 1e3, 1e9][rng.random_range(0..3)],
    |rng| 100.0 + draw_normal(rng) + [1e12, -1e12, 0.0][rng.random_range(0..1000).min(2)],
];

#[test]
fn bins_hold_the_totals_of_their_sorted_rows() {
    for (seed, shape) in (0..).zip(UNTIED_SHAPES) {
        let values = draw_values(20_000, seed, shape);
        let weights = draw_values(20_000, 99, |rng| 0.1 + rng.random::<f64>());
        let sample = Sample::new(&values, Some((&weights).into()), None);
        let mut rows: Vec<Row> = sample.rows().collect();
        rows.sort_by(|a, b| a.value.total_cmp(&b.value));
        let mut remaining = &rows[..];
        for bin in Histogram::new(&sample).bins {
            let held = remaining.split_off(..bin.count as usize).unwrap();
            let sum = |term: &dyn Fn(&Row) -> f64| held.iter().map(term).sum::<f64>();
            assert_eq!(
                (bin.low, bin.high),
                (held[0].value, held[held.len() - 1].value)
            );
            assert!((bin.weight / sum(&|row| row.weight) - 1.0).abs() < 1e-12);
            assert!((bin.squared_weight / sum(&|row| row.weight.powi(2)) - 1.0).abs() < 1e-12);
            let mean = bin.low + sum(&|row| row.weight * (row.value - bin.low)) / bin.weight;
            assert!((bin.mean - mean).abs() <= 1e-6 * bin.get_width() + 1e-15 * mean.abs());
            assert!(bin.weight <= 0.01 * sample.total_weight, "shape {seed}");
        }
        assert!(remaining.is_empty());
    }
}

#[test]
fn points_follow_the_empirical_distribution() {
    for (seed, shape) in (0..).zip(UNTIED_SHAPES) {
        for size in [30, 1500, 30_000] {
            let mut values = draw_values(size, seed, shape);
            let sample = summarize(&values).continuous.unwrap();
            values.sort_by(f64::total_cmp);
            assert_eq!(
                (sample.effective_size, sample.resolution),
                (size as f64, 0.0),
                "shape {seed}"
            );
            assert!(sample.points.is_sorted_by(|a, b| a.value <= b.value));
            assert!(
                sample.points.len() <= 2500,
                "shape {seed}: {}",
                sample.points.len()
            );
            let mut cumulative = 0.0;
            for point in &sample.points {
                let rank = values.partition_point(|&value| value < point.value) as f64;
                let error = (cumulative + 0.5 * point.weight - rank - 0.5).abs();
                assert!(
                    error <= 0.1 * (size as f64).sqrt(),
                    "shape {seed}, n = {size}: {error}"
                );
                cumulative += point.weight;
            }
            assert!((cumulative / size as f64 - 1.0).abs() < 1e-12);
            let ends = [sample.points[0].value, sample.points.last().unwrap().value];
            assert_eq!(ends, [values[0], values[size - 1]]);
        }
    }
}

#[test]
fn order_counts_and_threads_change_nothing() {
    let mut values = draw_values(300_000, 1, |rng| {
        (100.0 * (7.0 + draw_normal(rng)).exp()).round() / 100.0
    });
    let run = |sample: &Sample, threads| {
        let host = Host {
            threads,
            poll: Box::new(|_| false),
        };
        parallel::run(host, || ContinuousSample::new(sample).unwrap()).unwrap()
    };
    let expected = run(&Sample::unweighted(&values), 1);
    assert_eq!(run(&Sample::unweighted(&values), 3), expected);
    values.sort_by(f64::total_cmp);
    let runs = values.chunk_by(|a, b| a == b);
    let (distinct, counts): (Vec<f64>, Vec<f64>) =
        runs.map(|run| (run[0], run.len() as f64)).unzip();
    for sample in [
        Sample::unweighted(&values),
        Sample::new(distinct, None, Some(&counts)),
    ] {
        let actual = run(&sample, 1);
        assert_eq!(actual.points.len(), expected.points.len());
        for (a, b) in actual.points.iter().zip(&expected.points) {
            assert!((a.value / b.value - 1.0).abs() + (a.weight / b.weight - 1.0).abs() < 1e-10);
        }
    }
}

#[test]
fn few_distinct_values_are_a_table_in_any_order() {
    let mut values: Vec<f64> = (0..4000).map(|i| f64::from(i / 2)).collect();
    assert!(Sample::unweighted(&values).is_table());
    values.shuffle(&mut Rng::seed_from_u64(1));
    assert!(Sample::unweighted(&values).is_table());
}

#[test]
fn dispersion_on_a_lattice_is_the_mean_squared_third_difference() {
    let mut counts = [20.0; 400];
    counts[17] = 220.0;
    counts[200] = 420.0;
    let values: Vec<f64> = (0..400).map(f64::from).collect();
    let sample =
        ContinuousSample::new(&Sample::new(values, None, Some(&counts.map(|c| c / 5.0)))).unwrap();
    // A spike of excess e has Σ (Δ³ count)² = 20 e², and there are 1720 observations.
    let expected = (40.0 * 40.0 + 80.0 * 80.0) / 1720.0;
    assert!(
        (sample.dispersion / expected - 1.0).abs() < 0.02,
        "{}",
        sample.dispersion
    );
    assert_eq!(sample.resolution, 1.0);
}

#[test]
fn heaps_are_rounding_to_their_step() {
    for (size, base_step) in [(2000, 1e-9), (2000, 1.0), (50_000, 1e-9), (50_000, 1.0)] {
        let values = draw_values(size, 2, |rng| {
            let step = if rng.random::<f64>() < 0.4 {
                5.0
            } else {
                base_step
            };
            step * ((75.0 + 12.0 * draw_normal(rng)) / step).round()
        });
        let sample = get_continuous(&values);
        assert!(
            (sample.resolution - 5.0).abs() < 0.01,
            "n = {size}: {}",
            sample.resolution
        );
        assert!(sample.dispersion < 4.0, "n = {size}: {}", sample.dispersion);
    }
}

#[test]
fn dispersion_of_repeated_draws_is_the_mean_multiplicity() {
    for size in [200, 1000, 5000, 50_000] {
        let mut rng = Rng::seed_from_u64(size);
        let mut values = Vec::new();
        for value in draw_values(size as usize, 1, draw_normal) {
            values.push(value);
            while rng.random::<f64>() > 0.44 {
                values.push(value);
            }
        }
        let ratio = get_continuous(&values).dispersion / ((2.0 - 0.44) / 0.44);
        assert!((0.75..1.2).contains(&ratio), "n = {size}: {ratio}");
    }
}

#[test]
fn rounding_and_jitter_cost_no_observations() {
    for (size, sd) in [
        (1000, 12.0),
        (1000, 200.0),
        (100_000, 12.0),
        (100_000, 1000.0),
    ] {
        let rounded = draw_values(size, 3, |rng| (40.0 + sd * draw_normal(rng)).round());
        let jitter = draw_values(size, 4, |rng| rng.random_range(-1e-9..1e-9));
        let jittered: Vec<f64> = rounded.iter().zip(jitter).map(|(x, e)| x + e).collect();
        let [a, b] = [&rounded, &jittered].map(|values| summarize(values).continuous.unwrap());
        assert!(
            a.dispersion < 1.6,
            "n = {size}, sd = {sd}: {}",
            a.dispersion
        );
        assert!((a.dispersion / b.dispersion - 1.0).abs() < 0.05);
        assert!((a.resolution - 1.0).abs() + (b.resolution - 1.0).abs() < 1e-8);
    }
}

#[test]
fn ties_are_spread_over_their_rounding_intervals() {
    let counts = [10.0; 4];
    let sample = Sample::new(vec![0.0, 2.0, 4.0, 6.0], None, Some(&counts));
    let sample = ContinuousSample::new(&sample).unwrap();
    let get_fraction = |limit: f64| {
        let below = sample.points.iter().filter(|point| point.value < limit);
        below.map(|point| point.weight).sum::<f64>() / sample.effective_size
    };
    for (limit, expected) in [
        (0.0, 0.0),
        (1.0, 0.25),
        (3.0, 0.5),
        (6.0, 0.875),
        (7.0, 1.0),
    ] {
        assert!((get_fraction(limit) - expected).abs() < 2e-3, "{limit}");
    }
}

#[test]
fn a_tie_at_an_extreme_is_a_point_mass_whatever_its_fraction() {
    for size in [200, 2167, 100_000] {
        let mut values = draw_values(size, 5, |rng| draw_normal(rng).exp());
        values.sort_by(f64::total_cmp);
        let cap = values[size - 7];
        values[size - 7..].fill(cap);
        values[..size / 3].fill(0.0);
        let summary = summarize(&values);
        assert_eq!(summary.atom_values, [0.0, cap]);
        assert_eq!(summary.atom_counts, [(size / 3) as f64, 7.0]);
    }
}

#[test]
fn an_interior_point_mass_is_isolated_in_a_large_sample() {
    let values = draw_values(50_000, 6, |rng| {
        if rng.random::<f64>() < 0.3 {
            0.7
        } else {
            draw_normal(rng)
        }
    });
    assert_eq!(summarize(&values).atom_values, [0.7]);
}

#[test]
fn rounding_and_heaping_are_not_point_masses() {
    let shapes: [Shape; 4] = [
        |rng| (-8.0 * rng.random::<f64>().ln()).floor(),
        |rng| (2.0 * draw_normal(rng)).exp().round(),
        |rng| {
            let (value, is_heaped) = (-20.0 * rng.random::<f64>().ln(), rng.random::<f64>() < 0.3);
            if is_heaped {
                5.0 * (value / 5.0).round()
            } else {
                value
            }
        },
        |rng| {
            let step = if rng.random::<f64>() < 0.5 { 10.0 } else { 1.0 };
            step * (100.0 * rng.random::<f64>() / step).round()
        },
    ];
    for (seed, shape) in (0..).zip(shapes) {
        for size in [500, 20_000] {
            assert_eq!(
                summarize(&draw_values(size, seed, shape)).atom_values,
                [],
                "shape {seed}, n = {size}"
            );
        }
    }
}

#[test]
fn few_frequent_values_and_lattice_tables_are_discrete() {
    let is_discrete = |values: &[f64], weights: Option<&[f64]>, counts: Option<&[f64]>| {
        let sample = Sample::new(values, weights.map(Into::into), counts);
        SampleSummary::new(&sample, AtomRule::Find)
            .unwrap()
            .continuous
            .is_none()
    };
    let (lattice, irregular) = (
        [0.0, 1000.0, 5000.0, 20_000.0],
        [0.0, 1000.0, 1000.001, 20_000.0],
    );
    assert!(is_discrete(&lattice, Some(&[1.0; 4]), None));
    assert!(!is_discrete(&lattice, None, Some(&[3.0, 3.0, 3.0, 2.0])));
    assert!(is_discrete(&lattice, None, Some(&[3.0; 4])));
    assert!(!is_discrete(
        &[0.0, 1000.0, 1234.5, 20_000.0],
        Some(&[1.0; 4]),
        None
    ));
    assert!(is_discrete(&irregular, None, Some(&[1e6, 1.0, 1.0, 1e6])));
    let sixteen: Vec<f64> = (0..16).map(f64::from).collect();
    assert!(!is_discrete(&sixteen, None, Some(&[50.0; 16])));
}

#[test]
fn named_point_masses_leave_the_rest_as_it_is_alone() {
    let rest = draw_values(5000, 7, draw_normal);
    let values = [&rest[..], &[0.25; 3]].concat();
    let summary =
        SampleSummary::new(&Sample::unweighted(&values), AtomRule::Named(&[0.25, 9.0])).unwrap();
    assert_eq!(
        (summary.atom_values, summary.atom_counts),
        (vec![0.25], vec![3.0])
    );
    assert_eq!(summary.continuous.unwrap(), get_continuous(&rest));
}
