//! The fixed-bandwidth estimator of one variable, from its specification.

use std::borrow::Cow;

use serde::Deserialize;

use super::{DataSpec, Doubles, FunctionName, KernelSpec, deserialize_bounds};
use crate::bandwidth::{self, Method, Selection};
use crate::data::atoms::AtomRule;
use crate::data::is_nearly_equal;
use crate::density::Bounds;
use crate::smoother::fixed::FixedSmoother;
use crate::statistic::subsets::builtin::{self, Builtin};
use crate::statistic::subsets::{Design, Enumeration, Subsets};
use crate::statistic::{Distribution, Points, Statistic, Sums, Tuples};
use crate::{Error, Result};

#[derive(Deserialize)]
pub struct KernelEstimator<'a> {
    #[serde(borrow)]
    data: DataSpec<'a>,
    pub kernel: KernelSpec<'a>,
    method: Option<Method>,
    g: FunctionName,
    m: std::num::NonZeroUsize,
    replace: bool,
    #[serde(deserialize_with = "deserialize_bounds")]
    pub bounds: Bounds,
    /// The values of the point masses, or `None` to detect them.
    atoms: Option<Doubles<'a>>,
    /// `None` if g has a fast path.
    enumeration: Option<Enumeration>,
    /// The caller's g on each tuple of the enumeration.
    values: Option<Doubles<'a>>,
}

impl KernelEstimator<'_> {
    fn get_tuples(&self) -> Tuples {
        Tuples {
            m: self.m.get(),
            replace: self.replace,
        }
    }

    /// The tuples on which g is evaluated.
    pub fn build_design(&self) -> Result<Design<'_>> {
        let enumeration = self.enumeration.expect("a design needs `enumeration`");
        let sample = self.data.build_sample(self.data.x.0)?;
        Ok(Design::new(&sample, self.get_tuples(), enumeration))
    }

    pub fn build_statistic(&self) -> Result<Statistic<'_>> {
        let rule = self
            .atoms
            .map_or(AtomRule::Find, |atoms| AtomRule::Named(atoms.0));
        let (tuples, m) = (self.get_tuples(), self.m.get() as f64);
        let statistic = match self.g {
            _ if tuples.m == 1 => {
                let values = self
                    .data
                    .build_sample(self.values.unwrap_or(self.data.x).0)?;
                Statistic::Points(Points::from_observations(values, rule)?)
            }
            FunctionName::Sum => Statistic::Sums(Sums::new(
                self.data.build_sample(self.data.x.0)?,
                tuples,
                rule,
            )?),
            FunctionName::Mean => {
                let divide = |values: Doubles| Vec::from_iter(values.iter().map(|value| value / m));
                let named = self.atoms.map(divide);
                let rule = named.as_deref().map_or(AtomRule::Find, AtomRule::Named);
                Statistic::Sums(Sums::new(
                    self.data.build_sample(divide(self.data.x))?,
                    tuples,
                    rule,
                )?)
            }
            FunctionName::Min => self.build_order(1.0, rule)?,
            FunctionName::Max => self.build_order(m, rule)?,
            FunctionName::Median => self.build_order((m + 1.0) / 2.0, rule)?,
            FunctionName::Prod => self.enumerate(Some(&builtin::compute_product), rule)?,
            FunctionName::Var => self.enumerate(Some(&builtin::compute_variance), rule)?,
            FunctionName::Sd => self.enumerate(Some(&builtin::compute_sd), rule)?,
            FunctionName::Function => self.enumerate(None, rule)?,
        };
        self.check_bounds(&statistic)?;
        self.check_atoms(&statistic)?;
        Ok(statistic)
    }

    fn build_order(&self, rank: f64, rule: AtomRule) -> Result<Statistic<'_>> {
        if self.enumeration.is_some() {
            return self.enumerate(Some(&|values| builtin::select_order(values, rank)), rule);
        }
        let sample = self.data.build_sample(self.data.x.0)?;
        Points::from_order(&sample, self.get_tuples(), rank as usize, rule).map(Statistic::Points)
    }

    /// The statistic of `builtin` or, without one, of the caller's `values`.
    fn enumerate(&self, builtin: Option<Builtin>, rule: AtomRule) -> Result<Statistic<'_>> {
        let design = self.build_design()?;
        let values = match builtin {
            Some(builtin) => Cow::from(design.evaluate(builtin)?),
            None => self.values.expect("`g` needs `values`").0.into(),
        };
        Points::from_subsets(Subsets::new(design, values), rule).map(Statistic::Points)
    }

    pub fn build_smoother(&self, bandwidth: f64) -> Result<FixedSmoother> {
        FixedSmoother::new(self.kernel.build_kernel().scale_by(bandwidth), self.bounds)
    }

    pub fn select_bandwidth(&self, statistic: &Statistic) -> Result<Selection> {
        let method = self.method.expect("selection needs `method`");
        let kernel = match method {
            Method::Contrast => self.kernel.build_contrast(),
            _ => self.kernel.build_kernel(),
        };
        bandwidth::select_bandwidth(statistic, &kernel, self.bounds, &method)
    }

    /// The point masses as the field `atoms` names them. A fit keeps these, so that its later
    /// queries do not depend on the rule that detected them.
    pub fn list_named_atoms(&self, statistic: &Statistic) -> Vec<f64> {
        let (atoms, factor) = match statistic {
            Statistic::Sums(sums) if self.g == FunctionName::Mean => {
                (sums.observations.list_atoms(), self.m.get())
            }
            Statistic::Sums(sums) => (sums.observations.list_atoms(), 1),
            Statistic::Points(points) => (points.list_atoms(), 1),
        };
        atoms
            .into_iter()
            .map(|atom| atom.0 * factor as f64)
            .collect()
    }

    fn check_atoms(&self, statistic: &Statistic) -> Result<()> {
        let occurs = |named: f64| {
            statistic
                .list_atoms()
                .iter()
                .any(|atom| is_nearly_equal(atom.0, named))
                || self
                    .data
                    .x
                    .iter()
                    .any(|&value| is_nearly_equal(value, named))
        };
        match self
            .atoms
            .unwrap_or_default()
            .iter()
            .find(|&&named| !occurs(named))
        {
            Some(named) => Err(Error::Input(format!(
                "`atoms` names {named:?}, which does not occur."
            ))),
            None => Ok(()),
        }
    }

    fn check_bounds(&self, statistic: &Statistic) -> Result<()> {
        let bounds = self.bounds;
        let Bounds { low, high } = statistic.find_range(bounds);
        // A sum of values at their limit can pass the sum's limit by rounding.
        let tolerance = if self.m.get() > 1 {
            1e-12 * low.abs().max(high.abs())
        } else {
            0.0
        };
        if low + tolerance < bounds.low || high - tolerance > bounds.high {
            let outside = if low + tolerance < bounds.low {
                low
            } else {
                high
            };
            return Err(Error::Input(format!(
                "`bounds` must hold every value, but one is {outside:?}."
            )));
        }
        Ok(())
    }
}
