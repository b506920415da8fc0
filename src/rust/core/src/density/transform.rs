//! Functions of one draw: linear maps, clamping and conditioning on an interval.

use std::borrow::Cow;

use super::{Bounds, Continuous, Density, Function, PiecewiseDensity, Side};
use crate::numerics::Point;
use crate::numerics::sort::sort_by_value;

/// The relative error of a density that is interpolated from a function.
pub const INTERPOLATION_TOLERANCE: f64 = 1e-7;

impl Density<'_> {
    /// `atoms` may come in any order, and may repeat a value.
    pub fn from_parts(
        atoms: impl IntoIterator<Item = Point>,
        continuous: Option<PiecewiseDensity>,
    ) -> Self {
        let mut atoms: Vec<Point> = atoms.into_iter().collect();
        sort_by_value(&mut atoms, |atom| atom.0);
        let ties = atoms.chunk_by(|a, b| a.0 == b.0);
        // Adding zero turns -0 into 0.
        let merged = ties.map(|tie| (tie[0].0 + 0.0, tie.iter().map(|atom| atom.1).sum()));
        let continuous = continuous.filter(|part| part.get_mass() > 0.0);
        Self::new(merged, continuous.map(Continuous::Piecewise))
    }

    /// The continuous part as polynomials. A kernel mixture is interpolated, as far as its tails
    /// have a mass of 1e-14.
    pub fn get_piecewise(&self) -> Option<Cow<'_, PiecewiseDensity>> {
        let part = self.continuous.as_ref()?;
        if let Continuous::Piecewise(piecewise) = part {
            return Some(Cow::Borrowed(piecewise));
        }
        let ends = part.invert_tails(&Side::BOTH.map(|side| (1e-14 * part.get_mass(), side)));
        let mut breakpoints: Vec<f64> = part.list_scan_points().into_iter().step_by(4).collect();
        breakpoints.retain(|&x| ends[0] < x && x < ends[1]);
        breakpoints.insert(0, ends[0]);
        breakpoints.push(ends[1]);
        let evaluate = |points: &[f64], densities: &mut [f64]| {
            let values = self.map_points(points, 1.0, |t| part.evaluate(t, Function::Pdf));
            densities.copy_from_slice(&values);
        };
        let piecewise = PiecewiseDensity::from_function(&breakpoints, evaluate, [None; 2], 1e-6);
        let factor = part.get_mass() / piecewise.get_mass();
        Some(Cow::Owned(piecewise.scale_mass(factor)))
    }

    /// The same distribution, with a piecewise continuous part.
    pub fn to_piecewise(&self) -> Density<'static> {
        let continuous = self.get_piecewise().map(Cow::into_owned);
        Density::new(self.atoms.points(), continuous.map(Continuous::Piecewise))
    }

    /// The distribution of `slope` X + `intercept`.
    pub fn map_linear(&self, slope: f64, intercept: f64) -> Density<'static> {
        if slope == 0.0 {
            return Density::new([(intercept, 1.0)], None);
        }
        let map = |(value, mass): Point| (slope * value + intercept, mass);
        let continuous = self.get_piecewise();
        Density::from_parts(
            self.atoms.points().map(map),
            continuous.map(|part| part.map_linear(slope, intercept)),
        )
    }

    /// The distribution of min(max(X, `bounds.low`), `bounds.high`).
    pub fn clamp_values(&self, bounds: Bounds) -> Density<'static> {
        let continuous = self.get_piecewise();
        let clamp = |(value, mass): Point| (bounds.clamp(value), mass);
        let mut atoms: Vec<Point> = self.atoms.points().map(clamp).collect();
        for side in Side::BOTH {
            if let (end, Some(part)) = (bounds.get_end(side), &continuous)
                && end.is_finite()
            {
                atoms.push((end, part.evaluate_tail(end, side)));
            }
        }
        Density::from_parts(atoms, continuous.and_then(|part| part.truncate(bounds)))
    }

    /// The part within `bounds`, rescaled to a total of `mass`. `None` if that part is empty.
    pub fn truncate(&self, bounds: Bounds, mass: f64) -> Option<Density<'static>> {
        let continuous = self.get_piecewise().and_then(|part| part.truncate(bounds));
        let list_atoms = || self.atoms.points().filter(|atom| bounds.contains(atom.0));
        let total = list_atoms().map(|atom| atom.1).sum::<f64>()
            + continuous.as_ref().map_or(0.0, PiecewiseDensity::get_mass);
        (total > 0.0).then(|| {
            Density::from_parts(
                list_atoms().map(|(value, weight)| (value, weight * mass / total)),
                continuous.map(|part| part.scale_mass(mass / total)),
            )
        })
    }
}
