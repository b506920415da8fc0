//! The resolution that a target error requires.

/// The target error of the distribution function of a point estimate.
pub const DEFAULT_TOLERANCE: f64 = 1e-6;

/// The settings that follow from the target error of the distribution function.
#[derive(Clone, Copy)]
pub struct Accuracy {
    pub tolerance: f64,
    /// The probability that may be misplaced. Tails are accurate to 1% down to 1000 times this.
    pub mass_floor: f64,
    /// The standard deviation of the edge of a window, in cells.
    pub taper_sd: f64,
    pub min_size: usize,
}

impl Accuracy {
    pub fn new(tolerance: f64, mean_count: f64) -> Self {
        // The error of a lattice is proportional to the eighth power of its step.
        let refinement = (DEFAULT_TOLERANCE / tolerance).powf(0.125);
        Self {
            tolerance,
            mass_floor: (tolerance * tolerance * mean_count.clamp(1e-3, 1.0)).max(1e-15),
            taper_sd: (4.0 * refinement).max(1.5),
            min_size: (1024.0 * refinement * refinement).max(192.0) as usize,
        }
    }

    /// The mass that a single cell or the end of a lattice may lose.
    pub fn get_negligible_mass(self) -> f64 {
        1e-3 * self.mass_floor
    }
}
