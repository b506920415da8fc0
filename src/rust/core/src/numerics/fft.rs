//! Real Fourier transforms with cached plans.

use std::cell::RefCell;

use realfft::RealFftPlanner;
pub use realfft::num_complex::Complex64 as Complex;

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new());
}

/// The smallest size of the form 2^a or 3 * 2^a that holds `len` values. Few sizes mean few plans.
pub fn choose_fft_size(len: usize) -> usize {
    let power = len.max(16).next_power_of_two();
    if len <= power / 4 * 3 {
        power / 4 * 3
    } else {
        power
    }
}

/// Sum over j of `values[j] exp(-2 pi i j k / size)`, for k up to size / 2. Overwrites `values`.
pub fn transform_forward(values: &mut [f64]) -> Vec<Complex> {
    let plan = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(values.len()));
    let mut spectrum = plan.make_output_vec();
    plan.process(values, &mut spectrum)
        .expect("the buffers fit the plan");
    spectrum
}

/// The inverse of [`transform_forward`] for an even size, without the division by the size.
pub fn transform_inverse(mut spectrum: Vec<Complex>) -> Vec<f64> {
    let last = spectrum.len() - 1;
    let plan = PLANNER.with_borrow_mut(|planner| planner.plan_fft_inverse(2 * last));
    spectrum[0].im = 0.0;
    spectrum[last].im = 0.0;
    let mut values = plan.make_output_vec();
    plan.process(&mut spectrum, &mut values)
        .expect("the buffers fit the plan");
    values
}
