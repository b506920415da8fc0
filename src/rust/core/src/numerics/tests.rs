use super::fft::{Complex, choose_fft_size, transform_forward, transform_inverse};
use super::float_index_map::FloatIndexMap;
use super::*;
use crate::testing::{assert_near, draw_lognormal};

#[test]
fn the_fft_matches_the_direct_transform_and_inverts() {
    let values = draw_lognormal(choose_fft_size(20), 1.0, 1);
    let (spectrum, size) = (transform_forward(&mut values.clone()), values.len() as f64);
    for (k, actual) in spectrum.iter().enumerate() {
        let terms = values
            .iter()
            .enumerate()
            .map(|(j, value)| value * Complex::cis(-std::f64::consts::TAU * (j * k) as f64 / size));
        assert_near((actual - terms.sum::<Complex>()).norm(), 0.0, 1e-12);
    }
    transform_inverse(spectrum)
        .iter()
        .zip(values)
        .for_each(|(actual, expected)| assert_near(actual / size, expected, 1e-13));
}

#[test]
fn sorting_matches_the_standard_library() {
    for length in [0, 100, 140_000] {
        let mut actual: Vec<f64> = draw_lognormal(length, 2.0, 2)
            .iter()
            .map(|value| (value - 1.0).round())
            .collect();
        let mut expected = actual.clone();
        sort::sort_by_value(&mut actual, |&value| value);
        expected.sort_by(f64::total_cmp);
        assert_eq!(actual, expected);
    }
}

#[test]
fn the_index_map_numbers_keys_in_order_of_insertion() {
    let (keys, mut map) = (draw_lognormal(3000, 1.0, 3), FloatIndexMap::default());
    assert!(
        keys.repeat(2)
            .iter()
            .enumerate()
            .all(|(index, &key)| map.get_or_insert(key) == index % 3000)
    );
}

#[test]
fn logs_add_and_subtract_beyond_the_range_of_doubles() {
    assert_near(
        add_logs(-2000.0, -2000.0 + 3f64.ln()),
        -2000.0 + 4f64.ln(),
        1e-12,
    );
    assert_near(
        subtract_logs(2000.0 + 3f64.ln(), 2000.0),
        2000.0 + 2f64.ln(),
        1e-12,
    );
    assert_eq!(
        add_logs(f64::NEG_INFINITY, f64::NEG_INFINITY),
        f64::NEG_INFINITY
    );
    assert_eq!(accumulate([1.0, 2.0, 4.0]), [1.0, 3.0, 7.0]);
}

#[test]
fn the_scan_finds_the_range_and_every_non_finite_value() {
    let mut values: Vec<f64> = (-3..20_000).map(f64::from).collect();
    let expected = scan::ValueSummary {
        low: -3.0,
        high: 19_999.0,
        finite: true,
        integral: true,
    };
    assert_eq!(scan::ValueSummary::from_values(&values), expected);
    for (value, finite) in [(0.5, true), (f64::NAN, false), (f64::INFINITY, false)] {
        values[9000] = value;
        let actual = scan::ValueSummary::from_values(&values);
        assert_eq!((actual.finite, actual.integral), (finite, false));
    }
}
