//! The distribution of the sums that contain a given observation, as a series of shifted
//! distributions of sums of other sizes. It needs no enumeration.

use super::{NEGLIGIBLE_MASS, Sums, enumeration};
use crate::Result;
use crate::data::{Row, Sample};

/// `coefficient` times the distribution of sums of `order`, shifted by `multiple` times the observation.
pub struct SeriesTerm {
    pub order: usize,
    pub multiple: f64,
    pub coefficient: f64,
}

impl Sums<'_> {
    /// Solves e_j(all) = e_j(others) + z e_(j-1)(others) in the direction that converges.
    pub fn list_conditional_series(&self) -> Vec<SeriesTerm> {
        let (n, m) = (self.get_whole().n, self.tuples.m);
        let is_descending = 2.0 * m as f64 <= n;
        let (order, multiple, coefficient) = match is_descending {
            _ if self.tuples.replace => (m - 1, 1.0, 1.0),
            true => (m - 1, 1.0, n / (n - m as f64 + 1.0)),
            false => (m, 0.0, n / m as f64),
        };
        let advance = |term: &SeriesTerm| {
            let j = term.order as f64;
            let (order, direction, ratio) = match is_descending {
                _ if self.tuples.replace => return None,
                true => (term.order.checked_sub(1)?, 1.0, j / (n - j + 1.0)),
                false => (term.order + 1, -1.0, (n - j) / (j + 1.0)),
            };
            Some(SeriesTerm {
                order,
                multiple: term.multiple + direction,
                coefficient: -ratio * term.coefficient,
            })
        };
        let series = std::iter::successors(
            Some(SeriesTerm {
                order,
                multiple,
                coefficient,
            }),
            advance,
        );
        series
            .take_while(|term| term.coefficient.abs() > 1e-7)
            .collect()
    }

    /// Given that one member is `atom`: the sums of the other members if they are all point masses,
    /// and the probability that they are.
    pub fn list_atom_sums_given(&self, atom: &Row) -> Result<(Sample<'static>, f64)> {
        let (continuous, atoms) = self.get_parts();
        let remove_member = |row: &Row| Row {
            weight: row.weight - f64::from(!self.tuples.replace && row.value == atom.value),
            ..*row
        };
        let others: Vec<Row> = atoms
            .iter()
            .map(remove_member)
            .filter(|row| row.weight > 0.0)
            .collect();
        let tuples = self.tuples.with_size(self.tuples.m - 1);
        let atom_count = tuples.count_members(
            others.iter().map(|row| row.weight).sum(),
            continuous.total_weight,
        );
        Ok((
            Sample::from_points(enumeration::list_sums(&others, tuples, NEGLIGIBLE_MASS)?),
            atom_count.evaluate_pmf(tuples.m),
        ))
    }
}
