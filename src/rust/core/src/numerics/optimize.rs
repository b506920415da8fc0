//! Minima and roots of functions of one variable.

/// A local minimum of `f` in `[low, high]`, to `tolerance`, by Brent's method from `start`.
/// The result is never worse than `start`.
pub fn find_minimum(
    mut f: impl FnMut(f64) -> f64,
    [mut low, start, mut high]: [f64; 3],
    tolerance: f64,
) -> f64 {
    const GOLDEN: f64 = 0.381_966_011_250_105_1;
    // The three best points so far, best first, as (x, f(x)).
    let mut points = [(start, f(start)); 3];
    let (mut step, mut previous_step) = (0.0f64, 0.0f64);
    for _ in 0..200 {
        let [best, second, third] = points;
        if (best.0 - low).max(high - best.0) <= 2.0 * tolerance {
            break;
        }
        let wider_side = if high - best.0 > best.0 - low {
            high
        } else {
            low
        } - best.0;
        let parabolic = find_vertex(best, second, third) - best.0;
        let interior = low + tolerance..high - tolerance;
        if parabolic.abs() < 0.5 * previous_step.abs() && interior.contains(&(best.0 + parabolic)) {
            (previous_step, step) = (step, parabolic);
        } else {
            (previous_step, step) = (wider_side, GOLDEN * wider_side);
        }
        let x = best.0
            + if step.abs() < tolerance {
                tolerance.copysign(wider_side)
            } else {
                step
            };
        let trial = (x, f(x));
        if trial.1 < best.1 {
            *(if x < best.0 { &mut high } else { &mut low }) = best.0;
            points = [trial, best, second];
        } else {
            *(if x < best.0 { &mut low } else { &mut high }) = x;
            if trial.1 <= second.1 || second.0 == best.0 {
                points = [best, trial, second];
            } else if trial.1 <= third.1 || third.0 == best.0 || third.0 == second.0 {
                points[2] = trial;
            }
        }
    }
    points[0].0
}

/// The vertex of the parabola through three points. Not finite if they lie on a line.
pub fn find_vertex(a: (f64, f64), b: (f64, f64), c: (f64, f64)) -> f64 {
    let (p, q) = ((a.0 - b.0) * (a.1 - c.1), (a.0 - c.0) * (a.1 - b.1));
    a.0 - 0.5 * ((a.0 - b.0) * p - (a.0 - c.0) * q) / (p - q)
}

/// Where `f`, negative at `low` and not at `high`, stops being negative, to `tolerance`.
/// The ends come as (x, f(x)). This is false position with the Illinois rule, with bisection
/// whenever that fails to halve the bracket in three steps.
pub fn find_root(
    mut f: impl FnMut(f64) -> f64,
    mut low: (f64, f64),
    mut high: (f64, f64),
    tolerance: f64,
) -> f64 {
    let mut widths = [f64::INFINITY; 3];
    let mut moved_low = None;
    loop {
        let width = high.0 - low.0;
        let middle = low.0 + 0.5 * width;
        if width <= tolerance || !(low.0 < middle && middle < high.0) {
            return high.0;
        }
        let secant = (low.0 + width * low.1 / (low.1 - high.1))
            .max(low.0 + 0.5 * tolerance)
            .min(high.0 - 0.5 * tolerance);
        let progressing = width < 0.5 * widths[0] && low.0 < secant && secant < high.0;
        let x = if progressing { secant } else { middle };
        widths = [widths[1], widths[2], width];
        let value = f(x);
        let (moved, kept) = if value < 0.0 {
            (&mut low, &mut high)
        } else {
            (&mut high, &mut low)
        };
        *moved = (x, value);
        if moved_low.replace(value < 0.0) == Some(value < 0.0) {
            kept.1 *= 0.5;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn find_minimum_matches_r_on_lgamma() {
        // R: optimize(lgamma, c(1, 2), tol = 1e-10)$minimum
        let mut calls = 0;
        let counted = |x| {
            calls += 1;
            libm::lgamma(x)
        };
        assert!((find_minimum(counted, [1.0, 1.2, 2.0], 1e-7) - 1.461_632_145).abs() < 3e-7);
        assert!(calls < 20);
        assert!((find_minimum(|x| (x - 0.3).abs(), [0.0, 0.5, 1.0], 1e-7) - 0.3).abs() < 3e-7);
    }

    #[test]
    fn find_root_solves_smooth_and_step_functions() {
        let solve = |f: fn(f64) -> f64| find_root(f, (0.0, f(0.0)), (2.0, f(2.0)), 1e-12);
        assert!((solve(|x| x * x - 2.0) - 2f64.sqrt()).abs() < 2e-12);
        assert!((solve(|x| if x < 0.7 { -1.0 } else { 0.0 }) - 0.7).abs() < 2e-12);
    }
}
