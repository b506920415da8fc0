//! Even partial derivatives of the standard normal density in several dimensions.

use crate::numerics::simd::LANES;

/// The most times that a derivative may be taken twice.
pub const MAX_DEGREE: usize = 4;

/// A derivative of order `2 * half_orders[k]` along each axis k.
#[derive(Clone, Copy, Debug)]
pub struct Derivative {
    pub half_orders: [usize; LANES],
    /// The last axis with a derivative, and the index of the same derivative without that axis.
    pub axis: usize,
    pub parent: usize,
}

/// Every derivative whose half orders add up to at most `degree`. Parents come before their children,
/// and the density itself comes first.
#[derive(Clone, Debug)]
pub struct Derivatives {
    pub degree: usize,
    pub list: Vec<Derivative>,
}

impl Derivatives {
    pub fn new(degree: usize, dimension: usize) -> Self {
        assert!(degree <= MAX_DEGREE);
        let mut list = vec![Derivative {
            half_orders: [0; LANES],
            axis: 0,
            parent: 0,
        }];
        for axis in 0..dimension {
            for parent in 0..list.len() {
                let mut half_orders = list[parent].half_orders;
                for half_order in 1..=degree - half_orders.iter().sum::<usize>() {
                    half_orders[axis] = half_order;
                    list.push(Derivative {
                        half_orders,
                        axis,
                        parent,
                    });
                }
            }
        }
        Self { degree, list }
    }

    /// The index of the derivative taken twice along each of these axes, which may repeat.
    pub fn find_index(&self, axes: &[usize]) -> usize {
        let mut half_orders = [0; LANES];
        for &axis in axes {
            half_orders[axis] += 1;
        }
        let actual = self.list.iter().position(|d| d.half_orders == half_orders);
        actual.expect("the degree covers these axes")
    }
}

/// The Hermite polynomial of order `2 * half_order + 2`, from those of the two even orders below it.
#[inline(always)]
pub fn compute_next_even_hermite(
    half_order: usize,
    square: f64,
    current: f64,
    previous: f64,
) -> f64 {
    let order = (2 * half_order) as f64;
    (square - (2.0 * order + 1.0)) * current - order * (order - 1.0) * previous
}
