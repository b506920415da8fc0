//! A spectrum for each level of a grid of bandwidths, computed on first use.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::Selector;
use super::search::LogGrid;
use crate::Result;
use crate::statistic::spectrum::{Band, Spectrum, Variance};

/// What a criterion needs of a spectrum, at bandwidth one.
#[derive(Clone, Copy, Debug)]
pub(super) struct SpectrumRequirements {
    pub frequency: f64,
    pub support_radius: f64,
    pub negligible: f64,
    pub variance: Variance,
}

pub(super) struct SpectrumCache<'a> {
    selector: &'a Selector<'a>,
    pub scale: LogGrid,
    requirements: SpectrumRequirements,
    levels: RefCell<BTreeMap<i32, Rc<Spectrum>>>,
}

impl<'a> SpectrumCache<'a> {
    pub fn new(
        selector: &'a Selector<'a>,
        scale: LogGrid,
        requirements: SpectrumRequirements,
    ) -> Self {
        Self {
            selector,
            scale,
            requirements,
            levels: RefCell::default(),
        }
    }

    pub fn get_level(&self, level: i32) -> Result<Rc<Spectrum>> {
        if let Some(spectrum) = self.levels.borrow().get(&level) {
            return Ok(Rc::clone(spectrum));
        }
        let spectrum = Rc::new(
            self.selector
                .compute_spectrum(self.scale.get_range(level), self.requirements)?,
        );
        self.levels.borrow_mut().insert(level, Rc::clone(&spectrum));
        Ok(spectrum)
    }
}

impl Selector<'_> {
    /// A spectrum for bandwidths from `low` to `high`, in units of the spread.
    pub(super) fn compute_spectrum(
        &self,
        (low, high): (f64, f64),
        requirements: SpectrumRequirements,
    ) -> Result<Spectrum> {
        let band = Band {
            frequency: requirements.frequency / (low * self.spread),
            support_radius: requirements.support_radius * high * self.spread,
            negligible: requirements.negligible,
            bounds: self.bounds,
        };
        if !band.get_cell_width().is_normal() {
            return Err(crate::statistic::spectrum::build_resolution_error());
        }
        let mut spectrum = self
            .distribution
            .compute_spectrum(&band, requirements.variance)?;
        spectrum.step *= self.spread;
        Ok(spectrum)
    }
}
