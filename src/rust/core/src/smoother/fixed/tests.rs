use super::sums::{TiltedSums, convolve_sums};
use super::*;
use crate::data::atoms::AtomRule;
use crate::density::{Function, Nodes, Side};
use crate::kernel::Shape;
use crate::numerics::add_logs;
use crate::statistic::Tuples;
use crate::testing::{Case, NO_ATOMS, assert_near, draw_lognormal, list_tuples};

const POSITIVE: Bounds = Bounds {
    low: 0.0,
    high: f64::INFINITY,
};

/// A skewed sample with ties, in every combination of g, m and replacement.
fn for_each_case(mut test: impl FnMut(&[f64], Case, Tuples)) {
    for (seed, (m, replace)) in
        (0..).zip([(1, false), (2, false), (2, true), (3, false), (3, true)])
    {
        let mut x = draw_lognormal(9, 0.7, seed);
        x.extend([x[0], x[0], x[1]]);
        Case::ALL
            .into_iter()
            .for_each(|case| test(&x, case, Tuples { m, replace }));
    }
}

fn compute_reference_pdf(values: &[f64], smoother: &FixedSmoother, t: f64) -> f64 {
    let reflect = |value: &f64| {
        smoother.kernel.evaluate_pdf(t - value)
            + smoother.kernel.evaluate_pdf(t + value) * f64::from(smoother.bounds == POSITIVE)
    };
    values.iter().map(reflect).sum::<f64>() / values.len() as f64
}

/// For a Gaussian kernel, from the asymptotic series of its tail where `erfc` underflows.
fn compute_reference_log(values: &[f64], bandwidth: f64, t: f64, function: Function) -> f64 {
    let ln_term = |value: &f64| {
        let z = (t - value) / bandwidth;
        let ln_pdf = -0.5 * z * z - 0.5 * std::f64::consts::TAU.ln();
        match function {
            Function::Tail(side) if side.sign() * z < 30.0 => {
                (0.5 * libm::erfc(side.sign() * z / 2f64.sqrt())).ln()
            }
            Function::Tail(_) => ln_pdf - z.abs().ln() + (3.0 / z.powi(4) - 1.0 / (z * z)).ln_1p(),
            _ => ln_pdf - bandwidth.ln(),
        }
    };
    values.iter().map(ln_term).fold(f64::NEG_INFINITY, add_logs) - (values.len() as f64).ln()
}

#[test]
fn estimates_match_the_sum_over_tuples() {
    for_each_case(|x, case, tuples| {
        let values = case.list_values(x, tuples);
        for (shape, bounds) in [(Shape::Gaussian, Bounds::NONE), (Shape::Biweight, POSITIVE)] {
            let smoother = FixedSmoother::new(Kernel::from(shape).scale_by(0.3), bounds).unwrap();
            let (density, error) = smoother
                .build_density(&case.build_statistic(x, tuples, NO_ATOMS))
                .unwrap();
            let (points, actual) = density.build_uniform_grid(0.0, 9.0, 25);
            let expected: Vec<f64> = points
                .iter()
                .map(|&t| compute_reference_pdf(&values, &smoother, t))
                .collect();
            let tolerance = smoother.kernel.get_error_tolerance()
                * expected.iter().copied().fold(0.0, f64::max);
            actual
                .iter()
                .zip(expected)
                .for_each(|(&actual, expected)| assert_near(actual, expected, tolerance));
            assert_eq!(error, 0.0);
        }
    });
}

#[test]
fn standard_errors_match_the_jackknife() {
    for_each_case(|x, case, tuples| {
        let smoother = FixedSmoother::new(Kernel::gaussian().scale_by(0.4), POSITIVE).unwrap();
        let (values, members, n, t) = (
            case.list_values(x, tuples),
            list_tuples(x.len(), tuples),
            x.len() as f64,
            1.7,
        );
        let mean = compute_reference_pdf(&values, &smoother, t);
        let mut influence = vec![0.0; x.len()];
        for (tuple, value) in members.iter().zip(&values) {
            let term =
                (compute_reference_pdf(&[*value], &smoother, t) - mean) / values.len() as f64;
            tuple.iter().for_each(|&index| influence[index] += term);
        }
        // Deleting an observation moves the estimate by its influence times n / (n - m).
        let shift_factor = n / (n - if tuples.replace { 1.0 } else { tuples.m as f64 });
        let expected = ((n - 1.0) / n
            * influence
                .iter()
                .map(|u| (shift_factor * u).powi(2))
                .sum::<f64>())
        .sqrt();
        let actual = smoother
            .compute_standard_errors(&case.build_statistic(x, tuples, NO_ATOMS), &[t])
            .unwrap();
        assert_near(actual[0], expected, 1e-4 * expected);
    });
}

#[test]
fn unsmoothed_risk_matches_the_sorted_values() {
    for_each_case(|x, case, tuples| {
        let mut values = case.list_values(x, tuples);
        values.sort_by(f64::total_cmp);
        let (count, statistic) = (
            values.len() as f64,
            case.build_statistic(x, tuples, NO_ATOMS),
        );
        for (level, side) in [(0.83, Side::Upper), (0.21, Side::Lower)] {
            let risk = compute_unsmoothed_risk(&statistic, &[level], side).unwrap()[0];
            let quantile = values[(level * count) as usize];
            let stop_loss = values
                .iter()
                .map(|value| (side.sign() * (value - quantile)).max(0.0))
                .sum::<f64>()
                / count;
            assert_near(risk.value_at_risk, quantile, 1e-12);
            assert_near(
                risk.tail_value_at_risk,
                quantile + side.sign() * stop_loss / level.min(1.0 - level),
                1e-9,
            );
        }
    });
}

#[test]
fn logs_match_the_sum_over_tuples_in_tails_and_gaps() {
    for_each_case(|x, case, tuples| {
        let x = [x, &[40.0]].concat();
        let (values, kernel) = (
            case.list_values(&x, tuples),
            Kernel::gaussian().scale_by(0.25),
        );
        let exact = ExactEstimate::new(case.build_statistic(&x, tuples, NO_ATOMS), kernel);
        let largest = values.iter().copied().fold(0.0, f64::max);
        for (t, side) in [
            (-20.0, Side::Lower),
            (-1.0, Side::Lower),
            (25.0, Side::Upper),
            (largest + 3.0, Side::Upper),
        ] {
            for function in [Function::Pdf, Function::Tail(side)] {
                let expected = compute_reference_log(&values, 0.25, t, function);
                assert_near(
                    exact.evaluate_log(t, function).unwrap(),
                    expected,
                    1e-5 * expected.abs(),
                );
            }
        }
    });
}

#[test]
fn tilting_matches_the_sum_over_tuples() {
    for (n, m, replace) in [
        (16, 8, false),
        (16, 13, false),
        (6, 5, true),
        (120, 2, false),
    ] {
        let (x, tuples) = (draw_lognormal(n, 0.3, 5), Tuples { m, replace });
        let (values, Statistic::Sums(sums)) = (
            Case::Sum.list_values(&x, tuples),
            Case::Sum.build_statistic(&x, tuples, NO_ATOMS),
        ) else {
            unreachable!()
        };
        let tilted = TiltedSums::new(&sums, &Kernel::gaussian().scale_by(0.2));
        for side in Side::BOTH {
            for distance in [-0.3, 0.0, 0.6, 2.4, 200.0] {
                let t = sums.compute_range().get_end(side) + side.sign() * distance;
                for function in [Function::Pdf, Function::Tail(side)] {
                    let expected = compute_reference_log(&values, 0.2, t, function);
                    assert_near(tilted.evaluate_log(t, function).unwrap(), expected, 1e-5);
                }
            }
        }
    }
}

#[test]
fn tilting_matches_convolution_for_many_sums_with_point_masses() {
    let x = [vec![0.0; 120], draw_lognormal(1200, 0.1, 6)].concat();
    let (kernel, tuples) = (
        Kernel::gaussian().scale_by(0.3),
        Tuples {
            m: 3,
            replace: false,
        },
    );
    let Statistic::Sums(sums) = Case::Sum.build_statistic(&x, tuples, AtomRule::Named(&[0.0]))
    else {
        unreachable!()
    };
    let nodes = convolve_sums(&sums, &kernel).unwrap().into_iter().collect();
    let t = sums.compute_range().high + 0.1;
    let actual = TiltedSums::new(&sums, &kernel).evaluate_log(t, Function::Pdf);
    let term = Term {
        shifts: Nodes::single(0.0, 1.0),
        nodes,
        kernel,
    };
    assert_near(actual.unwrap(), term.evaluate_log(t, Function::Pdf), 1e-3);
}
