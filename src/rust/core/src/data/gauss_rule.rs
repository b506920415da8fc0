//! Gaussian quadrature: at most four points, of positive mass, that have a cell's eight moments.

use super::Point;
use crate::numerics::simd::{LANES, Lanes, horner};

/// An orthogonal polynomial with a smaller squared norm is rounding error: the points are all found.
const EXHAUSTED: f64 = 1e-11;

/// Calls `emit` with each (offset, mass), in order.
pub fn gauss_rule(moments: &Lanes, mut emit: impl FnMut(Point)) {
    let (mass, mean) = (moments[0], moments[1] / moments[0]);
    if moments[2] <= mass * (mean * mean + EXHAUSTED) {
        return emit((mean, mass));
    }
    // Chebyshev's algorithm: row[l] is the mean of u^l times the k-th orthogonal polynomial.
    let (mut row, mut row_before) = (moments.map(|moment| moment / mass), [0.0; LANES]);
    let (mut alpha, mut beta, mut norm) = ([0.0; 4], [0.0; 4], [1.0; 4]);
    let (mut polynomial, mut polynomial_before) = ([1.0, 0.0, 0.0, 0.0, 0.0], [0.0; 5]);
    let mut size = 0;
    while size < 4 && row[size] > EXHAUSTED {
        let k = size;
        norm[k] = row[k];
        alpha[k] = row[k + 1] / row[k];
        if k > 0 {
            alpha[k] -= row_before[k] / row_before[k - 1];
            beta[k] = row[k] / row_before[k - 1];
        }
        let (a, b) = (alpha[k], beta[k]);
        let next = std::array::from_fn(|l| row[(l + 1) % LANES] - a * row[l] - b * row_before[l]);
        (row, row_before) = (next, row);
        let raised = |l: usize| if l > 0 { polynomial[l - 1] } else { 0.0 };
        let next =
            std::array::from_fn(|l| raised(l) - a * polynomial[l] - b * polynomial_before[l]);
        (polynomial, polynomial_before) = (next, polynomial);
        size += 1;
    }
    let nodes = real_roots(polynomial, size);
    let weights = nodes.map(|node| {
        let (mut value, mut before, mut sum) = (1.0, 0.0, 0.0);
        for k in 0..size {
            sum += value * value / norm[k];
            (value, before) = ((node - alpha[k]) * value - beta[k] * before, value);
        }
        sum.recip()
    });
    let scale = mass / weights[..size].iter().sum::<f64>();
    (0..size).for_each(|k| emit((nodes[k].clamp(-0.5, 0.5), weights[k] * scale)));
}

/// The increasing roots of a monic polynomial whose roots are all real.
fn real_roots(mut polynomial: [f64; 5], degree: usize) -> [f64; 4] {
    let mut roots = [0.0; 4];
    for n in (3..=degree).rev() {
        // From Samuelson's bound on the largest root, Newton's method descends straight to it.
        let (sum, count) = (-polynomial[n - 1], n as f64);
        let variance = (sum * sum - 2.0 * polynomial[n - 2]) / count - (sum / count).powi(2);
        let mut x = sum / count + (variance.max(0.0) * (count - 1.0)).sqrt();
        let slope: [f64; 4] = std::array::from_fn(|l| (l + 1) as f64 * polynomial[l + 1]);
        for _ in 0..64 {
            let step = horner(&polynomial, x) / horner(&slope, x);
            x -= if step.is_finite() { step } else { 0.0 };
            if step.is_nan() || step < 1e-9 {
                break;
            }
        }
        roots[n - 1] = x;
        let mut carry = 0.0;
        for coefficient in polynomial.iter_mut().rev() {
            (*coefficient, carry) = (carry, *coefficient + carry * x);
        }
    }
    if degree == 1 {
        roots[0] = -polynomial[0];
    } else {
        let middle = -0.5 * polynomial[1];
        let half = (middle * middle - polynomial[0]).max(0.0).sqrt();
        (roots[0], roots[1]) = (middle - half, middle + half);
    }
    roots[..degree].sort_unstable_by(f64::total_cmp);
    roots
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moments(points: &[Point]) -> Lanes {
        std::array::from_fn(|r| {
            points
                .iter()
                .map(|&(u, mass)| mass * u.powi(r as i32))
                .sum()
        })
    }

    fn rule(points: &[Point]) -> Vec<Point> {
        let mut found = Vec::new();
        gauss_rule(&moments(points), |point| found.push(point));
        found
    }

    #[test]
    fn few_points_come_back_as_they_were() {
        let points = [(-0.4, 1.0), (0.1, 3.0), (0.25, 0.5), (0.5, 2.0)];
        for size in 1..=4 {
            let found = rule(&points[..size]);
            assert_eq!(found.len(), size);
            for (a, b) in found.iter().zip(&points) {
                assert!((a.0 - b.0).abs() < 1e-11 && (a.1 - b.1).abs() < 1e-10);
            }
        }
    }

    #[test]
    fn tight_clusters_keep_their_moments() {
        for spread in [0.4, 0.1, 0.03, 0.01, 1e-3, 1e-5, 1e-8] {
            let point = |i: i32| (0.5 - spread * (1.0 + f64::from(i).sin()), 1.0 / 50.0);
            let points: Vec<Point> = (0..50).map(point).collect();
            for (found, expected) in moments(&rule(&points)).into_iter().zip(moments(&points)) {
                assert!((found - expected).abs() < 1e-10, "{spread}");
            }
        }
    }
}
