use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};

use super::*;
use crate::data::{Matrix, Vector};
use crate::density::Bounds;
use crate::multivariate::gaussian_mixture::Gaussian;
use crate::multivariate::{MultivariateDensity, compute_hdr_thresholds, find_modes};
use crate::numerics::random::draw_items;
use crate::numerics::simd::lanes;

/// Two normal clusters, `separation` apart along both axes, or exponential variables.
fn draw_rows(count: usize, separation: Option<f64>) -> Matrix<'static> {
    let points: Vec<Vector> = draw_items(count, 3, |rng| {
        let shift = f64::from(rng.random_bool(0.4));
        std::array::from_fn(|_| match separation {
            Some(separation) => shift * separation + rng.sample::<f64, _>(StandardNormal),
            None => rng.sample(Exp1),
        })
    });
    Matrix::from_points(&points, 2)
}

fn fit_rows(rows: &Matrix, bounds: Option<Bounds>) -> AdaptiveDensity {
    let settings = AdaptiveSettings {
        bounds,
        ..AdaptiveSettings::default()
    };
    fit_adaptive(
        &Dataset::new(rows.to_borrowed(), None, None),
        &[settings; 2],
    )
    .unwrap()
    .density
}

#[test]
fn mixture_density_matches_the_bivariate_formula() {
    let covariance = SymmetricMatrix::from_values(&[4.0, 1.2, 1.2, 1.0], 2);
    let gaussian = Gaussian {
        weight: 0.5,
        mean: lanes(|k| f64::from(k == 0)),
        covariance,
    };
    let rows = draw_rows(21, Some(30.0));
    let logs = GaussianMixture {
        dimension: 2,
        components: vec![gaussian; 2],
    }
    .evaluate_log_pdf(&rows);
    for (row, actual) in logs.into_iter().enumerate() {
        let (a, b) = (
            (rows.get_column(0)[row] - 1.0) / 2.0,
            rows.get_column(1)[row],
        );
        let expected = -(a * a - 1.2 * a * b + b * b) / 1.28 - (std::f64::consts::TAU * 1.6).ln();
        assert!((actual - expected).abs() < 1e-10);
    }
}

#[test]
fn mass_and_draws_agree_with_numerical_integration() {
    let unit_bounds = Bounds {
        low: -3.5,
        high: 8.5,
    };
    for (separation, bounds) in [
        (Some(5.0), None),
        (Some(5.0), Some(unit_bounds)),
        (None, None),
    ] {
        let rows = draw_rows(150, separation)
            .map_points(|point| point.map(|value| value.clamp(-3.4, 8.4)));
        let density = fit_rows(&rows, bounds);
        let axis: Vec<f64> = (-160..300)
            .map(|index| 0.05 * (f64::from(index) + 0.5))
            .collect();
        let heights = density.evaluate_on_grid([&axis, &axis]);
        assert!(
            (0.0025 * heights.iter().sum::<f64>() - 1.0).abs() < 3e-3,
            "{separation:?} {bounds:?}"
        );
        let threshold = compute_hdr_thresholds(&density, &[0.8]).unwrap()[0];
        let enclosed = 0.0025
            * heights
                .iter()
                .filter(|&&height| height >= threshold)
                .sum::<f64>();
        assert!((enclosed - 0.8).abs() < 0.01, "{enclosed}");
    }
}

#[test]
fn modes_are_at_the_cluster_centers() {
    let modes = find_modes(&fit_rows(&draw_rows(1000, Some(6.0)), None)).unwrap();
    assert_eq!(modes.len(), 2);
    for ((point, _), center) in modes.iter().zip([0.0, 6.0]) {
        assert!((point[0] - center).hypot(point[1] - center) < 0.3);
    }
}

#[test]
fn fit_does_not_depend_on_row_order() {
    let rows =
        draw_rows(300, Some(3.0)).map_points(|point| point.map(|value| (4.0 * value).round()));
    let reversed = rows.select_rows(&(0..300).rev().collect::<Vec<_>>());
    let [forward, backward] =
        [&rows, &reversed].map(|matrix| fit_rows(matrix, None).evaluate_log_pdf(&rows));
    assert!(
        forward
            .iter()
            .zip(backward)
            .all(|(a, b)| (a - b).abs() < 1e-6)
    );
}
