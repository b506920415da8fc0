//! A uniform grid of cells, and the accumulation of their moments.

use std::hint::black_box;

use multiversion::multiversion;

use crate::numerics::simd::{LANES, Lanes, fma, lanes};
use crate::numerics::{Point, parallel};

/// The cell centred `index` widths from the origin. `moments[r]` is the sum of weight fraction times u^r,
/// for offsets u from -1/2 to 1/2 widths.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub index: f64,
    pub moments: Lanes,
}

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    origin: f64,
    inverse: f64,
}

impl Grid {
    pub fn new(origin: f64, width: f64) -> Self {
        Self {
            origin,
            inverse: width.recip(),
        }
    }

    /// A value's distance from the origin, in cells.
    #[inline(always)]
    pub fn to_position(self, value: f64) -> f64 {
        ((value - self.origin) * self.inverse).clamp(-1e300, 1e300)
    }

    /// The positions that round to the cells from `first` to `last`. Halves round to even.
    pub fn get_position_range(first: f64, last: f64) -> (f64, f64) {
        let (low, high) = (first - 0.5, last + 0.5);
        (
            if low.round_ties_even() < first {
                low.next_up()
            } else {
                low
            },
            if high.round_ties_even() > last {
                high.next_down()
            } else {
                high
            },
        )
    }

    /// A value's cell and offset.
    #[inline(always)]
    pub(super) fn locate(self, value: f64) -> (f64, f64) {
        let position = self.to_position(value);
        let index = position.round_ties_even();
        (index, position - index)
    }
}

/// Lane r of a mask is one if r has that bit, which makes u^r a product of three vectors.
#[derive(Clone, Copy)]
pub(super) struct Powers([[Lanes; 2]; 3]);

impl Powers {
    #[inline(always)]
    pub(super) fn new() -> Self {
        // Seen as constants, the masks would be folded into slow shuffles.
        let of = |bit: usize, set: usize| {
            let hidden = black_box(lanes(|r| f64::from((r >> bit) & 1 == set)));
            // Arithmetic moves each from the stack into a register.
            lanes(|r| hidden[r] + 0.0)
        };
        Self([
            [of(0, 1), of(0, 0)],
            [of(1, 1), of(1, 0)],
            [of(2, 1), of(2, 0)],
        ])
    }

    #[inline(always)]
    pub(super) fn add(&self, sums: &mut Lanes, u: f64, weight: f64) {
        let factor =
            |bit: usize, power: f64| lanes(|r| fma(power, self.0[bit][0][r], self.0[bit][1][r]));
        let (a, b, c) = (factor(0, u), factor(1, u * u), factor(2, (u * u) * (u * u)));
        *sums = lanes(|r| fma(a[r] * b[r], c[r] * weight, sums[r]));
    }
}

#[multiversion(targets = "simd")]
pub(super) fn bin_sorted(points: impl Iterator<Item = Point>, grid: Grid, cells: &mut Vec<Cell>) {
    let powers = Powers::new();
    let (mut index, mut moments) = (f64::NAN, [0.0; LANES]);
    for (i, (value, weight)) in (1u64..).zip(points) {
        if i % (1 << 18) == 0 {
            parallel::checkpoint(None);
        }
        let (next, offset) = grid.locate(value);
        if next != index {
            cells.extend((moments[0] > 0.0).then_some(Cell { index, moments }));
            (index, moments) = (next, [0.0; LANES]);
        }
        powers.add(&mut moments, offset, weight);
    }
    cells.extend((moments[0] > 0.0).then_some(Cell { index, moments }));
}
