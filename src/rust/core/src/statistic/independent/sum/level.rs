//! The remainder of a sum on one grid.

use std::cell::OnceCell;
use std::ops::Range;

use super::accuracy::Accuracy;
use super::grid::{Grid, bin_points};
use super::lattice::{Lattice, compute_roughness, find_occupied_region};
use super::segment::Segment;
use super::spectrum::{Increment, evaluate_pgf, invert_spectrum, transform_complement};
use super::summand::{Resonance, TruncatedSummand};
use crate::density::Bounds;
use crate::numerics::fft::{Complex, transform_forward};

pub struct Problem<'a> {
    pub summands: Vec<TruncatedSummand<'a>>,
    /// As in `AtomicSum`.
    pub exact_orders: Option<&'a [f64]>,
    pub accuracy: Accuracy,
    pub resonance: Option<Resonance>,
}

/// One spectrum for each summand.
type Spectra = Vec<Vec<Complex>>;

/// The summands on one grid.
pub struct Level<'a> {
    problem: &'a Problem<'a>,
    pub grid: &'a Grid,
    /// For each summand and segment, its lattice without and with its window.
    lattices: Vec<Vec<[Lattice; 2]>>,
    complements: Spectra,
    /// The complements of the point masses alone.
    atom_complements: Spectra,
    /// The expected number of draws that binning moves away from zero, each of which adds an error.
    moved_count: f64,
    remainder: OnceCell<Vec<Lattice>>,
}

/// The sums that have a draw from the smooth part of a level, and the segments that remain.
pub struct Split {
    pub lattices: Vec<Lattice>,
    pub error: f64,
    pub segments: Vec<Vec<Segment>>,
    /// Of the summands with only `segments`.
    complements: Spectra,
}

impl<'a> Level<'a> {
    pub fn new(problem: &'a Problem<'a>, grid: &'a Grid) -> Self {
        let (mut lattices, mut complements, mut atom_complements) =
            (Vec::new(), Vec::new(), Vec::new());
        let transform = |masses: &[f64]| {
            let masses = grid.apply_tilt(masses);
            transform_complement(&masses, 1.0 - masses.iter().sum::<f64>())
        };
        let mut moved_count = 0.0;
        for summand in &problem.summands {
            let mut masses = bin_points(&summand.atoms, grid);
            let has_atoms = !summand.atoms.is_empty();
            atom_complements.push(if has_atoms {
                transform(&masses)
            } else {
                vec![Complex::ONE; grid.size / 2 + 1]
            });
            let bin_segment = |segment: &Segment| {
                let plain = segment.bin_panels(grid.step);
                let mut windowed = Lattice {
                    masses: vec![0.0; plain.masses.len()],
                    ..plain
                };
                segment.add_windowed(&plain, 1.0, &mut windowed);
                grid.add_lattice(&windowed, &mut masses);
                [plain, windowed]
            };
            lattices.push(summand.segments.iter().map(bin_segment).collect());
            complements.push(transform(&masses));
            moved_count += summand.source.count.compute_mean()
                * masses[1..].iter().map(|mass| mass.abs()).sum::<f64>();
        }
        Self {
            problem,
            grid,
            lattices,
            complements,
            atom_complements,
            moved_count,
            remainder: OnceCell::new(),
        }
    }

    /// The product over summands of their generating functions, where `arguments` gives the
    /// complement and the decrement of each.
    #[inline(always)]
    fn evaluate_product(&self, arguments: impl Fn(usize) -> (Complex, Complex)) -> Increment {
        let evaluate = |(index, summand): (usize, &TruncatedSummand)| {
            let (complement, decrement) = arguments(index);
            evaluate_pgf(summand.source.count, complement, decrement)
        };
        self.problem
            .summands
            .iter()
            .enumerate()
            .map(evaluate)
            .reduce(Increment::multiply)
            .unwrap_or(Increment::ONE)
    }

    /// The transform at frequency `k` of P'(A) for summand `index`.
    fn evaluate_atom_derivative(&self, index: usize, k: usize) -> Complex {
        let summands = &self.problem.summands;
        let evaluate = |(other, summand): (usize, &TruncatedSummand)| {
            let count = if other == index {
                summand.source.count.remove_draw()
            } else {
                summand.source.count
            };
            evaluate_pgf(count, self.atom_complements[other][k], Complex::ZERO).value
        };
        summands[index].source.count.compute_mean()
            * summands
                .iter()
                .enumerate()
                .map(evaluate)
                .product::<Complex>()
    }

    /// Subtracts the exact terms C P'(A), where `get_part(index, k)` is the transform of C.
    fn subtract_first_order(
        &self,
        spectrum: &mut [Complex],
        first: usize,
        get_part: impl Fn(usize, usize) -> Complex,
    ) {
        let summands = &self.problem.summands;
        let has_atoms = summands.iter().any(|summand| !summand.atoms.is_empty());
        for index in
            (0..summands.len()).filter(|&index| summands[index].source.first_order_weight.is_some())
        {
            let constant = self.evaluate_atom_derivative(index, 0);
            if constant == Complex::ZERO {
                continue;
            }
            for (k, value) in (first..).zip(spectrum.iter_mut()) {
                *value -= get_part(index, k)
                    * if has_atoms {
                        self.evaluate_atom_derivative(index, k)
                    } else {
                        constant
                    };
            }
        }
    }

    /// The transform at `frequencies` of the remainder of summands that have `complements`.
    fn transform_remainder(
        &self,
        complements: &Spectra,
        frequencies: Range<usize>,
    ) -> Vec<Complex> {
        let get_continuous =
            |index: usize, k: usize| self.atom_complements[index][k] - complements[index][k];
        let evaluate = |k: usize| {
            let sum =
                self.evaluate_product(|index| (complements[index][k], get_continuous(index, k)));
            self.problem
                .exact_orders
                .map_or(sum.difference, |probabilities| {
                    let atoms = 1.0 - self.atom_complements[0][k];
                    sum.value
                        - probabilities
                            .iter()
                            .rev()
                            .fold(Complex::ZERO, |sum, &probability| sum * atoms + probability)
                })
        };
        let mut spectrum: Vec<Complex> = frequencies.clone().map(evaluate).collect();
        self.subtract_first_order(&mut spectrum, frequencies.start, get_continuous);
        spectrum
    }

    fn invert_remainder(&self, complements: &Spectra) -> Vec<Lattice> {
        self.grid.unfold_masses(&invert_spectrum(
            self.transform_remainder(complements, 0..self.grid.size / 2 + 1),
        ))
    }

    /// The error of the distribution function from binning, per unit of the eighth difference.
    fn estimate_binning_error(&self) -> f64 {
        0.002 * (1.0 + self.moved_count)
    }

    pub fn get_remainder(&self) -> &[Lattice] {
        self.remainder
            .get_or_init(|| self.invert_remainder(&self.complements))
    }

    /// The error of the distribution function of `lattices`, which are part of the remainder.
    pub fn estimate_error(&self, lattices: &[Lattice]) -> f64 {
        let missed = self
            .problem
            .resonance
            .filter(|resonance| self.grid.step > resonance.max_step);
        compute_roughness(lattices) * (0.012 + self.estimate_binning_error())
            + missed.map_or(0.0, |resonance| resonance.error)
    }

    /// The same for a histogram, whose distribution function is linear in each cell.
    pub fn estimate_histogram_error(&self, lattices: &[Lattice]) -> f64 {
        let pairs = lattices
            .iter()
            .flat_map(|lattice| lattice.masses.array_windows());
        1.5 * self.estimate_error(lattices)
            + 0.25 * pairs.map(|[a, b]| (b - a).abs()).fold(0.0, f64::max)
    }

    pub fn is_resolved(&self) -> bool {
        let (accuracy, k) = (self.problem.accuracy, self.grid.size / 3);
        let is_smooth =
            |lattice: &Lattice| lattice.iterate_rough_points(1.0, accuracy).next().is_none();
        // One high frequency rejects most levels without an FFT.
        self.transform_remainder(&self.complements, k..k + 1)[0].norm() < 0.01 * accuracy.tolerance
            && self.estimate_error(self.get_remainder()) < 0.25 * accuracy.tolerance
            && self.get_remainder().iter().all(is_smooth)
    }

    /// The rough segments of summand `index`, and the transform of the rest of its continuous part.
    fn split_summand(&self, index: usize) -> (Vec<Segment>, Vec<Complex>) {
        let summand = &self.problem.summands[index];
        let mean_count = summand.source.count.compute_mean();
        let (mut masses, mut remaining) = (vec![0.0; self.grid.size], Vec::new());
        for (segment, [plain, windowed]) in summand.segments.iter().zip(&self.lattices[index]) {
            let mut smooth = windowed.clone();
            for rough in segment.find_rough_segments(plain, mean_count, self.problem.accuracy) {
                rough.add_windowed(plain, -1.0, &mut smooth);
                remaining.push(rough);
            }
            self.grid.add_lattice(&smooth, &mut masses);
        }
        (remaining, transform_forward(&mut masses))
    }

    /// `None` if the summands have no continuous part, or if this grid is too coarse for their sum.
    pub fn split_smooth_term(&self) -> Option<Split> {
        if self.lattices.iter().all(Vec::is_empty) {
            return None;
        }
        let (segments, smooth): (Vec<_>, Spectra) = (0..self.lattices.len())
            .map(|index| self.split_summand(index))
            .unzip();
        let evaluate =
            |k| self.evaluate_product(|index| (self.complements[index][k], smooth[index][k]));
        let mut spectrum: Vec<Complex> = (0..=self.grid.size / 2)
            .map(|k| evaluate(k).difference)
            .collect();
        self.subtract_first_order(&mut spectrum, 0, |index, k| smooth[index][k]);
        let lattices = self.grid.unfold_masses(&invert_spectrum(spectrum));
        let error = compute_roughness(&lattices) * self.estimate_binning_error();
        let mut complements = smooth;
        for (sums, own) in complements.iter_mut().zip(&self.complements) {
            sums.iter_mut()
                .zip(own)
                .for_each(|(sum, complement)| *sum += complement);
        }
        let split = Split {
            lattices,
            error,
            segments,
            complements,
        };
        (error < 0.25 * self.problem.accuracy.tolerance).then_some(split)
    }

    /// The region in which the remainder has mass, after `split` if there is one.
    pub fn measure_region(&self, split: Option<&Split>) -> Vec<Bounds> {
        let rest = split.map(|split| self.invert_remainder(&split.complements));
        let lattices = rest.as_deref().unwrap_or_else(|| self.get_remainder());
        find_occupied_region(lattices, self.problem.accuracy.mass_floor)
    }
}
