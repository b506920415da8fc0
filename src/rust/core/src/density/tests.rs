use super::*;
use crate::kernel::{Kernel, Shape};
use crate::testing::{assert_near, draw_lognormal};

const RANGE: Bounds = Bounds {
    low: -5.0,
    high: 15.0,
};

fn build_mixture(
    values: &[f64],
    kernel: Kernel,
    mass: f64,
    bounds: Bounds,
) -> Option<Continuous<'static>> {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    let nodes = values
        .iter()
        .map(|&value| (value, (values.len() as f64).recip()))
        .collect();
    Some(Continuous::Kernel(KernelMixture::new(
        vec![Term {
            shifts: Nodes::single(0.0, mass),
            nodes,
            kernel,
        }],
        bounds,
    )))
}

/// Both representations, with and without bounds and point masses, all within [`RANGE`].
fn list_densities() -> Vec<Density<'static>> {
    let smooth = |seed, shape: Shape, mass, bounds: Bounds| {
        let values: Vec<f64> = draw_lognormal(20, 0.6, seed)
            .into_iter()
            .map(|value| bounds.clamp(value))
            .collect();
        build_mixture(&values, Kernel::from(shape).scale_by(0.5), mass, bounds)
    };
    let hump = piecewise::Panel([0.0, 0.0, 0.0, 0.0, 0.6, 0.0, 0.0, 0.0]);
    let panels = vec![hump, hump.scale_mass(0.5)];
    vec![
        Density::new([], smooth(1, Shape::Gaussian, 1.0, Bounds::NONE)),
        Density::new(
            [(0.0, 0.3)],
            smooth(
                2,
                Shape::Gaussian,
                0.7,
                Bounds {
                    low: 0.0,
                    high: f64::INFINITY,
                },
            ),
        ),
        Density::new(
            [(1.0, 0.1), (2.0, 0.1)],
            smooth(
                3,
                Shape::Triweight,
                0.8,
                Bounds {
                    low: 0.0,
                    high: 2.0,
                },
            ),
        ),
        Density::new(
            [(5.0, 0.1)],
            Some(Continuous::Piecewise(PiecewiseDensity::from_panels(
                vec![0.0, 2.0, 3.0],
                panels,
                [None; 2],
            ))),
        ),
    ]
}

/// The mean of `f`, by the midpoint rule on cells whose edges include every multiple of 1/4.
fn compute_expectation(density: &Density, f: impl Fn(f64) -> f64) -> f64 {
    let step = (RANGE.high - RANGE.low) / 20_000.0;
    let (x, pdf) =
        density.build_uniform_grid(RANGE.low + step / 2.0, RANGE.high - step / 2.0, 20_000);
    let continuous = x.into_iter().zip(pdf).map(|(x, pdf)| (x, pdf * step));
    continuous
        .chain(density.atoms.points())
        .map(|(x, mass)| f(x) * mass)
        .sum()
}

#[test]
fn integrals_match_quadrature_of_the_pdf() {
    for density in list_densities() {
        let Moments { mean, sd } = density.compute_moments();
        assert_near(mean, compute_expectation(&density, |x| x), 1e-6);
        assert_near(
            sd * sd,
            compute_expectation(&density, |x| (x - mean).powi(2)),
            1e-6,
        );
        for (t, side) in [
            (1.0, Side::Lower),
            (0.25, Side::Upper),
            (-1.0, Side::Upper),
            (2.5, Side::Lower),
        ] {
            let tail =
                compute_expectation(&density, |x| f64::from((x > t) == (side == Side::Upper)));
            assert_near(density.evaluate_tail(&[t], side)[0], tail, 1e-6);
            assert_near(density.evaluate_log_tail(&[t], side)[0].exp(), tail, 1e-6);
            let stop_loss = compute_expectation(&density, |x| (side.sign() * (x - t)).max(0.0));
            assert_near(density.compute_stop_loss(t, side), stop_loss, 1e-6);
        }
    }
}

#[test]
fn derivatives_match_finite_differences() {
    for density in list_densities() {
        for (t, order) in [(0.1, 1), (1.3, 1), (0.1, 2), (1.9, 2)] {
            let values = density.evaluate_derivative(&[t - 1e-5, t + 1e-5], order - 1);
            assert_near(
                density.evaluate_derivative(&[t], order)[0],
                (values[1] - values[0]) / 2e-5,
                1e-6,
            );
        }
    }
}

#[test]
fn quantiles_are_the_generalized_inverse_of_the_cdf() {
    let probabilities: Vec<f64> = (1..400).map(|k| f64::from(k) / 400.0 - 1e-4).collect();
    for density in list_densities() {
        let logs: Vec<f64> = probabilities.iter().map(|p| (-p).ln_1p()).collect();
        let from_logs = density.compute_log_quantiles(&logs, Side::Upper);
        for ((&p, quantile), from_log) in probabilities
            .iter()
            .zip(density.compute_quantiles(&probabilities, Side::Lower))
            .zip(from_logs)
        {
            let cdf = density.evaluate_cdf(&[quantile - 1e-7, quantile + 1e-9]);
            assert!(cdf[0] < p && p <= cdf[1] + 1e-12, "{p}: {cdf:?}");
            assert_near(from_log, quantile, 1e-7);
        }
    }
}

#[test]
fn log_quantiles_invert_tails_that_underflow() {
    let density = &list_densities()[0];
    for (t, side) in [
        (-300.0, Side::Lower),
        (-4.0, Side::Lower),
        (60.0, Side::Upper),
        (1e6, Side::Upper),
    ] {
        assert_near(
            density.compute_log_quantiles(&density.evaluate_log_tail(&[t], side), side)[0],
            t,
            1e-8 * t.abs(),
        );
    }
}

#[test]
fn tail_value_at_risk_is_the_mean_of_the_quantile_function() {
    for density in list_densities() {
        for (level, side) in [(0.7, Side::Upper), (0.4, Side::Lower)] {
            let end = f64::from(side == Side::Upper);
            let levels: Vec<f64> = (0..4000)
                .map(|k| level + (end - level) * (f64::from(k) + 0.5) / 4000.0)
                .collect();
            let expected = density
                .compute_quantiles(&levels, Side::Lower)
                .iter()
                .sum::<f64>()
                / 4000.0;
            assert_near(
                density.compute_risk(&[level], side)[0].tail_value_at_risk,
                expected,
                1e-3,
            );
        }
    }
}

#[test]
fn draws_and_the_grid_follow_the_distribution() {
    for density in list_densities() {
        let draws = density.draw_samples(20_000, 11);
        for t in [0.0, 0.7, 1.0, 2.2] {
            let fraction = draws.iter().filter(|&&draw| draw <= t).count() as f64 / 20_000.0;
            assert_near(
                fraction,
                density.evaluate_cdf(&[t])[0],
                4.0 * (0.25f64 / 20_000.0).sqrt(),
            );
        }
        let (x, y) = density.build_default_grid();
        let area: f64 = (1..x.len())
            .map(|k| (x[k] - x[k - 1]) * y[k].midpoint(y[k - 1]))
            .sum();
        assert_near(area, density.get_continuous_mass(), 1e-3);
    }
}

#[test]
fn modes_match_a_fine_grid() {
    for seed in 0..10 {
        let density = Density::new(
            [],
            build_mixture(
                &draw_lognormal(15, 0.6, seed),
                Kernel::gaussian().scale_by(0.1),
                1.0,
                Bounds::NONE,
            ),
        );
        let (x, y) = density.build_uniform_grid(-1.0, 11.0, 12_001);
        let peaks: Vec<usize> = (1..12_000)
            .filter(|&k| y[k] > y[k - 1].max(y[k + 1]))
            .collect();
        let modes = density.find_modes();
        assert_eq!(modes.len(), peaks.len(), "seed {seed}");
        modes
            .iter()
            .zip(&peaks)
            .for_each(|(mode, &k)| assert_near(mode.0, x[k], 1e-3));
        assert_near(
            density.evaluate_pdf(&[density.find_mode()])[0],
            y.iter().copied().fold(0.0, f64::max),
            1e-4,
        );
    }
}

#[test]
fn highest_density_regions_are_level_sets_with_the_given_probability() {
    for density in list_densities() {
        let region = &density.find_highest_density_regions(&[0.8])[0];
        let is_inside = |x: f64| region.intervals.iter().any(|interval| interval.contains(x));
        assert_near(
            compute_expectation(&density, |x| f64::from(is_inside(x))),
            0.8,
            1e-3,
        );
        let (x, y) = density.build_uniform_grid(-4.9999, 15.0, 777);
        assert!(
            x.iter()
                .zip(y)
                .all(|(&x, pdf)| is_inside(x) == (pdf >= region.threshold))
        );
    }
    let normal = Density::new(
        [],
        build_mixture(&[0.0], Kernel::gaussian(), 1.0, Bounds::NONE),
    );
    assert_near(
        normal.find_highest_density_regions(&[0.95])[0].intervals[0].high,
        1.959_963_985,
        1e-7,
    );
}

#[test]
fn a_discrete_distribution_answers_with_probabilities() {
    let density = Density::new([(1.0, 0.4), (2.0, 0.1), (3.0, 0.3), (4.0, 0.2)], None);
    assert_eq!(
        density.evaluate_pmf(&[2.0, 2.5, (0.1 + 0.2) * 10.0]),
        [0.1, 0.0, 0.3]
    );
    assert_eq!(
        density.compute_quantiles(&[0.0, 0.4, 0.5, 0.51, 1.0], Side::Lower),
        [1.0, 1.0, 2.0, 3.0, 4.0]
    );
    assert_eq!(
        (density.find_mode(), density.find_modes()),
        (1.0, vec![(1.0, 0.4), (3.0, 0.3)])
    );
    let region = &density.find_highest_density_regions(&[0.7])[0];
    assert_eq!((region.threshold, region.intervals.len()), (0.3, 2));
}
