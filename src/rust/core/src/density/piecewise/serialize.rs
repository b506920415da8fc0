//! The stored form: the mass, scale and shape of the lower and the upper tail, then the edges, then
//! the coefficients of each panel. A missing tail has a mass of zero.

use super::{NODE_COUNT, Panel, ParetoTail, PiecewiseDensity};
use crate::{Error, Result};

impl PiecewiseDensity {
    pub fn pack_values(&self) -> Vec<f64> {
        let tails = self
            .get_tails()
            .map(|tail| tail.map_or([0.0; 3], |tail| [tail.mass, tail.scale, tail.shape]));
        let mut values = [tails.as_flattened(), &self.edges].concat();
        values.extend(self.panels.iter().flat_map(|panel| panel.0));
        values
    }

    /// The inverse of `pack_values`.
    pub fn unpack_values(values: &[f64]) -> Result<Self> {
        let malformed = || Error::Input("The piecewise density of `fit` is malformed.".into());
        let (tails, rest) = values.split_at_checked(6).ok_or_else(malformed)?;
        if rest.len() % (NODE_COUNT + 1) != 1 || !values.iter().all(|value| value.is_finite()) {
            return Err(malformed());
        }
        let (edges, coefficients) = rest.split_at(rest.len() / (NODE_COUNT + 1) + 1);
        if !edges.is_sorted_by(|a, b| a < b) || coefficients.iter().any(|&value| value < 0.0) {
            return Err(malformed());
        }
        let panels = coefficients.as_chunks().0.iter().copied().map(Panel);
        let tails = [0, 3].map(|i| {
            Some(ParetoTail {
                mass: tails[i],
                scale: tails[i + 1],
                shape: tails[i + 2],
            })
        });
        Ok(Self::from_panels(edges.to_vec(), panels.collect(), tails))
    }
}
