//! Splines that distribute a point over the 8 nearest of evenly spaced nodes.

use crate::numerics::simd::{LANES, Lanes, fma, lanes};

/// The weight at each node, as polynomials in the point's offset from the middle of the nodes.
pub struct Spline([Lanes; LANES]);

/// The B-spline. It blurs by a known amount, and is accurate on a coarse lattice.
pub const B_SPLINE: Spline = {
    // Cox and de Boor's recursion, on the coefficients.
    let mut spline = [[0.0; LANES]; LANES];
    spline[0][0] = 1.0;
    let mut degree = 1;
    while degree < LANES {
        let mut raised = [[0.0; LANES]; LANES];
        let mut entry = 0;
        while entry < degree * degree {
            let (power, node) = (entry / degree, entry % degree);
            let part = spline[power][node] / degree as f64;
            raised[power][node] += part * (node as f64 + 0.5);
            raised[power + 1][node] -= part;
            raised[power][node + 1] += part * ((degree - node) as f64 - 0.5);
            raised[power + 1][node + 1] += part;
            entry += 1;
        }
        spline = raised;
        degree += 1;
    }
    Spline(spline)
};

/// Lagrange's interpolation. It keeps the first 8 moments, so its nodes can stand in for the point.
pub const LAGRANGE: Spline = {
    let mut spline = [[0.0; LANES]; LANES];
    spline[0] = [1.0; LANES];
    let mut entry = 0;
    while entry < LANES * LANES {
        let (node, other) = (entry / LANES, entry % LANES);
        // Multiplies this node's polynomial by the line that is one there and zero at the other.
        let mut power = if node == other { 0 } else { LANES };
        while power > 0 {
            power -= 1;
            let shifted = if power > 0 {
                spline[power - 1][node]
            } else {
                0.0
            };
            let kernel = shifted - (other as f64 - CENTER_OFFSET) * spline[power][node];
            spline[power][node] = kernel / (node as f64 - other as f64);
        }
        entry += 1;
    }
    Spline(spline)
};

/// How far the middle of the 8 nodes is from the first.
pub const CENTER_OFFSET: f64 = 3.5;

impl Spline {
    #[inline(always)]
    pub fn compute_weights(&self, offset: f64) -> Lanes {
        // Estrin's scheme, since the loops that call this wait on its latency.
        let join = |low: Lanes, high: Lanes, power: f64| lanes(|l| fma(high[l], power, low[l]));
        let pair = |k: usize| join(self.0[k], self.0[k + 1], offset);
        let square = offset * offset;
        let (low, high) = (
            join(pair(0), pair(2), square),
            join(pair(4), pair(6), square),
        );
        join(low, high, square * square)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splines_have_the_expected_moments() {
        for offset in [-0.5, -0.2, 0.0, 0.41] {
            let moment = |spline: &Spline, power: i32| -> f64 {
                let weights = spline.compute_weights(offset).into_iter().enumerate();
                weights
                    .map(|(node, w)| w * (node as f64 - CENTER_OFFSET - offset).powi(power))
                    .sum()
            };
            for (power, blurred) in [(0, 1.0), (1, 0.0), (2, 8.0 / 12.0), (3, 0.0)] {
                assert!((moment(&B_SPLINE, power) - blurred).abs() < 1e-13);
            }
            for power in 0..8 {
                assert!((moment(&LAGRANGE, power) - f64::from(power == 0)).abs() < 1e-11);
            }
        }
    }
}
