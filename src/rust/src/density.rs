//! A univariate density as the plain list that a fit holds.

use serde::Deserialize;
use ukde_core::density::{
    Bounds, Continuous, Density, KernelMixture, Nodes, PiecewiseDensity, Risk, Term,
};
use ukde_core::kernel::Component;
use ukde_core::spec::{Doubles, KernelSpec};
use ukde_core::{Error, Result};

use crate::encode::{Value, encode_pairs, record};

/// The field `density` of a fit. It has `terms` and `bounds`, or `piecewise`, or only `atoms`.
#[derive(Deserialize)]
pub struct StoredDensity<'a> {
    #[serde(borrow)]
    atoms: Doubles<'a>,
    terms: Option<Vec<StoredTerm<'a>>>,
    bounds: Option<[f64; 2]>,
    piecewise: Option<Doubles<'a>>,
}

#[derive(Deserialize)]
struct StoredTerm<'a> {
    #[serde(borrow)]
    shifts: Doubles<'a>,
    nodes: Doubles<'a>,
    kernel: KernelSpec<'a>,
}

impl<'a> StoredDensity<'a> {
    /// The density borrows R's vectors.
    pub fn unpack(&self) -> Result<Density<'a>> {
        let unpack_term = |term: &StoredTerm<'a>| Term {
            shifts: Nodes::unpack(term.shifts.0),
            nodes: Nodes::unpack(term.nodes.0),
            kernel: term.kernel.build_kernel(),
        };
        let continuous = match (self.terms.as_ref().zip(self.bounds), self.piecewise) {
            (Some((terms, [low, high])), _) => Some(Continuous::Kernel(KernelMixture::new(
                terms.iter().map(unpack_term).collect(),
                Bounds { low, high },
            ))),
            (None, Some(values)) => Some(Continuous::Piecewise(PiecewiseDensity::unpack_values(
                &values,
            )?)),
            (None, None) => None,
        };
        Ok(Density {
            atoms: Nodes::unpack(self.atoms.0),
            continuous,
        })
    }
}

/// The inverse of [`StoredDensity::unpack`].
pub fn encode_density(density: &Density) -> Value {
    let atoms = density.atoms.pack();
    match &density.continuous {
        None => record!(atoms = atoms),
        Some(Continuous::Piecewise(piecewise)) => {
            record!(piecewise = piecewise.pack_values(), atoms = atoms)
        }
        Some(Continuous::Kernel(mixture)) => record!(
            terms = Value::List(mixture.terms.iter().map(encode_term).collect()),
            atoms = atoms,
            bounds = vec![mixture.bounds.low, mixture.bounds.high]
        ),
    }
}

fn encode_term(term: &Term) -> Value {
    let collect = |field: fn(&Component) -> f64| Vec::from_iter(term.kernel.0.iter().map(field));
    let kernel = record!(
        kernel = Value::Strings(term.kernel.0.iter().map(|c| c.shape.name()).collect()),
        scale = collect(|c| c.scale),
        share = collect(|c| c.weight)
    );
    record!(
        shifts = term.shifts.pack(),
        nodes = term.nodes.pack(),
        kernel = kernel
    )
}

pub fn encode_risks(risks: &[Risk]) -> Value {
    encode_pairs(
        ["VaR", "TVaR"],
        risks
            .iter()
            .map(|risk| (risk.value_at_risk, risk.tail_value_at_risk)),
    )
}

/// A uniform grid if `n` is given, and otherwise the default grid.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Grid {
    n: Option<usize>,
    from: Option<f64>,
    to: Option<f64>,
}

impl Grid {
    fn evaluate(self, density: &Density) -> Result<(Vec<f64>, Vec<f64>)> {
        let Some(point_count) = self.n else {
            return Ok(density.build_default_grid());
        };
        let (from, to) = self.from.zip(self.to).unwrap_or_else(|| {
            let extent = density.find_extent();
            (
                self.from.unwrap_or(extent.low),
                self.to.unwrap_or(extent.high),
            )
        });
        if from > to || !(to - from).is_finite() {
            return Err(Error::Input(format!(
                "`from` must be below `to`, by under 1e308, but they are {from:?} and {to:?}."
            )));
        }
        Ok(density.build_uniform_grid(from, to, point_count))
    }
}

/// The fields that every univariate fit has, then those of `extra`, a record. R's `new_ukde()`
/// takes the result.
pub fn encode_fit(density: &Density, grid: Grid, extra: Value) -> Result<Value> {
    let (x, y) = grid.evaluate(density)?;
    let mut fields = vec![
        ("x", x.into()),
        ("y", y.into()),
        (
            "atoms",
            encode_pairs(["value", "mass"], density.atoms.points()),
        ),
        ("even", grid.n.is_some().into()),
        ("density", encode_density(density)),
    ];
    if let Value::Record(extra) = extra {
        fields.extend(extra);
    }
    Ok(Value::Record(fields))
}
