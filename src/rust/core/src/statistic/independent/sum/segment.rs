//! A continuous density times a window that is 1 on a plateau and tapers to 0 on both sides.

use std::f64::consts::FRAC_1_SQRT_2;

use multiversion::multiversion;

use super::accuracy::Accuracy;
use super::bounds::Profile;
use super::lattice::{Lattice, STENCIL_OFFSET, add_weights, merge_intervals};
use crate::density::piecewise::Panel;
use crate::density::{Bounds, PiecewiseDensity, Side};
use crate::numerics::simd::{LANES, Lanes, fma, lanes, sum_lanes};

/// The Gauss-Legendre rule of 8 points on [0, 1], which is exact for a panel times a weight.
const GAUSS_NODES: Lanes = [
    0.019_855_071_751_231_884,
    0.101_666_761_293_186_63,
    0.237_233_795_041_835_5,
    0.408_282_678_752_175_1,
    0.591_717_321_247_825,
    0.762_766_204_958_164_5,
    0.898_333_238_706_813_4,
    0.980_144_928_248_768_1,
];
const GAUSS_WEIGHTS: Lanes = [
    0.050_614_268_145_188_13,
    0.111_190_517_226_687_24,
    0.156_853_322_938_943_64,
    0.181_341_891_689_181,
    0.181_341_891_689_181,
    0.156_853_322_938_943_64,
    0.111_190_517_226_687_24,
    0.050_614_268_145_188_13,
];
/// Adjacent panels that span less than this many cells are binned as a point.
const POINT_WIDTH: f64 = 1e-6;

#[derive(Clone)]
pub struct Segment {
    plateau: Bounds,
    /// The taper is a normal distribution function with this standard deviation, cut to this width.
    taper_sd: f64,
    taper_width: f64,
    /// The density, without the window, where the window is positive. There is at least one panel.
    panels: Vec<(Bounds, Panel)>,
}

impl Segment {
    /// The part of `density` within `range`, less `origin`.
    pub fn new(density: &PiecewiseDensity, range: Bounds, origin: f64) -> Self {
        let extend =
            |density: PiecewiseDensity, side| density.extend_panels(side, range.get_end(side));
        let density = Side::BOTH.into_iter().fold(density.clone(), extend);
        let shift = |low: f64, high: f64| Bounds {
            low: low - origin,
            high: high - origin,
        };
        let extents = density
            .get_edges()
            .array_windows()
            .map(|&[low, high]| shift(low, high));
        let panels = extents.zip(density.get_panels().iter().copied()).collect();
        let whole = Self {
            plateau: Bounds::NONE,
            taper_sd: 0.0,
            taper_width: 0.0,
            panels,
        };
        whole
            .restrict_to(shift(range.low, range.high))
            .unwrap_or(whole)
    }

    pub fn restrict_to(&self, range: Bounds) -> Option<Self> {
        let start = self
            .panels
            .partition_point(|(extent, _)| extent.high <= range.low);
        let end = self
            .panels
            .partition_point(|(extent, _)| extent.low < range.high);
        if start >= end || range.low >= range.high {
            return None;
        }
        let mut panels = self.panels[start..end].to_vec();
        for index in [0, end - start - 1] {
            let (Bounds { low, high }, panel) = panels[index];
            let clipped = Bounds {
                low: low.max(range.low),
                high: high.min(range.high),
            };
            let [from, to] = [clipped.low, clipped.high].map(|x| (x - low) / (high - low));
            panels[index] = (
                clipped,
                if from < to {
                    panel.restrict(from, to)
                } else {
                    Panel::default()
                },
            );
        }
        Some(Self { panels, ..*self })
    }

    pub fn get_range(&self) -> Bounds {
        self.panels[0].0.unite(self.panels[self.panels.len() - 1].0)
    }

    /// Moving the mass of each panel to its edges keeps the mean, and can only raise the variance.
    pub fn compute_profile(&self) -> Profile {
        let split = |(extent, panel): &(Bounds, Panel)| {
            let upper = panel.compute_moment(1);
            [
                (extent.low, panel.compute_mass() - upper),
                (extent.high, upper),
            ]
        };
        let points: Vec<_> = self.panels.iter().map(split).collect();
        Profile::new(points.as_flattened().iter().copied(), self.get_range())
    }

    /// The lattice of the density without the window.
    pub fn bin_panels(&self, step: f64) -> Lattice {
        let range = self.get_range();
        let first = (range.low / step).floor() - (LANES + STENCIL_OFFSET) as f64;
        let mut masses = vec![0.0; (range.high / step - first) as usize + 3 * LANES];
        add_panels(&self.panels, step, first, &mut masses);
        Lattice {
            step,
            first: first as i64,
            masses,
        }
    }

    /// Adds `sign` times the window times `source` to `target`, which has the same cells.
    pub fn add_windowed(&self, source: &Lattice, sign: f64, target: &mut Lattice) {
        let evaluate_taper = |distance: f64| {
            libm::erfc((distance - 0.5 * self.taper_width) / self.taper_sd * FRAC_1_SQRT_2)
        };
        let cut = evaluate_taper(self.taper_width);
        let [start, end] = [
            self.plateau.low - self.taper_width,
            self.plateau.high + self.taper_width,
        ]
        .map(|x| {
            (((x / source.step).ceil() - source.first as f64) as usize).min(source.masses.len())
        });
        for index in (start..end).filter(|&index| source.masses[index] != 0.0) {
            let x = source.get_position(index as f64);
            let distance = (self.plateau.low - x).max(x - self.plateau.high);
            let window = if distance > 0.0 {
                (evaluate_taper(distance) - cut) / (2.0 - 2.0 * cut)
            } else {
                1.0
            };
            target.masses[index] += sign * window * source.masses[index];
        }
    }

    /// Narrower segments around the points of the plateau that `lattice` does not resolve.
    pub fn find_rough_segments(
        &self,
        lattice: &Lattice,
        mean_count: f64,
        accuracy: Accuracy,
    ) -> Vec<Self> {
        let taper_sd = accuracy.taper_sd * lattice.step;
        let taper_width = 2.0 * taper_sd * (-2.0 * accuracy.tolerance.ln()).sqrt();
        let points = lattice
            .iterate_rough_points(mean_count, accuracy)
            .filter(|&x| self.plateau.contains(x));
        let plateaus = merge_intervals(
            points.map(|x| Bounds { low: x, high: x }),
            2.0 * taper_width,
        );
        let build_segment = |plateau: Bounds| {
            let part = self.restrict_to(Bounds {
                low: plateau.low - taper_width,
                high: plateau.high + taper_width,
            })?;
            Some(Self {
                plateau,
                taper_sd,
                taper_width,
                ..part
            })
        };
        plateaus.into_iter().filter_map(build_segment).collect()
    }
}

/// Integrates each panel against the Lagrange weights, cell by cell. `masses[0]` is cell `first`.
#[multiversion(targets = "simd")]
fn add_panels(mut panels: &[(Bounds, Panel)], step: f64, first: f64, masses: &mut [f64]) {
    let mut whole_cell_weights = [[0.0; LANES]; LANES];
    for (weights, node) in whole_cell_weights.iter_mut().zip(GAUSS_NODES) {
        add_weights(weights, node, 1.0);
    }
    let (mut sums, mut cell) = ([0.0; LANES], (panels[0].0.low / step).floor());
    let mut flush = |sums: &mut Lanes, cell: f64| {
        let stencil = &mut masses[(cell - first) as usize - STENCIL_OFFSET..][..LANES];
        stencil
            .iter_mut()
            .zip(std::mem::take(sums))
            .for_each(|(mass, sum)| *mass += sum);
    };
    while let [(extent, panel), rest @ ..] = panels {
        let (low, high) = (extent.low / step, extent.high / step);
        if high - low < POINT_WIDTH {
            let run_length =
                rest.partition_point(|(next, _)| next.high - extent.low < POINT_WIDTH * step);
            let (mass, mean) = measure_panels(&panels[..=run_length]);
            add_weights(&mut sums, mean / step - cell, mass);
            panels = &rest[run_length..];
            continue;
        }
        loop {
            // The ends of the part of the panel in this cell, relative to the cell.
            let (from, to) = ((low - cell).max(0.0), (high - cell).min(1.0));
            let (start, length) = (
                (from - (low - cell)) / (high - low),
                (to - from).max(0.0) / (high - low),
            );
            let node_masses = lanes(|l| {
                let s = start + length * GAUSS_NODES[l];
                panel.evaluate(s, 1.0 - s) * length * GAUSS_WEIGHTS[l]
            });
            for k in 0..LANES {
                if to - from == 1.0 {
                    sums = lanes(|l| fma(node_masses[k], whole_cell_weights[k][l], sums[l]));
                } else {
                    add_weights(
                        &mut sums,
                        from + (to - from) * GAUSS_NODES[k],
                        node_masses[k],
                    );
                }
            }
            if high - cell <= 1.0 {
                break;
            }
            flush(&mut sums, cell);
            cell += 1.0;
        }
        panels = rest;
    }
    flush(&mut sums, cell);
}

/// The mass and the mean of `panels`.
#[inline(always)]
fn measure_panels(panels: &[(Bounds, Panel)]) -> (f64, f64) {
    let (origin, mut masses, mut moments) = (panels[0].0.low, [0.0; LANES], [0.0; LANES]);
    for (extent, Panel(coefficients)) in panels {
        // Coefficient k is the mass of a beta distribution with mean (k + 1) / 9.
        let means = lanes(|k| {
            fma(
                extent.high - extent.low,
                (k + 1) as f64 / 9.0,
                extent.low - origin,
            )
        });
        masses = lanes(|k| masses[k] + coefficients[k]);
        moments = lanes(|k| fma(means[k], coefficients[k], moments[k]));
    }
    let mass = sum_lanes(masses);
    (
        mass,
        origin + sum_lanes(moments) / mass.max(f64::MIN_POSITIVE),
    )
}
