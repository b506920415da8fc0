//! Runs core work on behalf of R: threads, Ctrl-C, progress, and failures as data.

use std::cell::RefCell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use extendr_api::SEXP;
use extendr_api::prelude::*;
use serde::Deserialize;
use ukde_core::Error;
use ukde_core::numerics::parallel::{self, Host};

use crate::decode::decode;
use crate::encode::Value;

const PROGRESS_DELAY: Duration = Duration::from_millis(1500);
/// `R_tryCatch` costs as much as a small fit, so smaller results are allocated without it.
const MIN_GUARDED_DOUBLES: usize = 1 << 15;

#[expect(improper_ctypes, reason = "extendr's SEXP points to an opaque type")]
unsafe extern "C" {
    static R_NilValue: SEXP;
    fn R_CheckUserInterrupt();
    fn R_tryCatch(
        body: unsafe extern "C" fn(*mut c_void) -> SEXP,
        body_data: *mut c_void,
        classes: SEXP,
        handler: unsafe extern "C" fn(SEXP, *mut c_void) -> SEXP,
        handler_data: *mut c_void,
        finally: Option<unsafe extern "C" fn(*mut c_void)>,
        finally_data: *mut c_void,
    ) -> SEXP;
}

#[derive(Deserialize)]
struct Options {
    threads: Option<usize>,
    /// A limit on the default number of threads.
    max_threads: Option<usize>,
    progress: bool,
}

/// Decodes `request`, calls `work` on it under `options`, and encodes the result. A failure comes
/// back as a list of class `ukde_failure`, which R raises: an R error must not jump over Rust frames.
pub fn run<'a, Request: Deserialize<'a>, Output: Into<Value>>(
    options: List,
    request: &'a List,
    work: impl FnOnce(Request) -> ukde_core::Result<Output>,
) -> Robj {
    let (options, request): (Options, Request) = match (decode(&options), decode(request)) {
        (Ok(options), Ok(request)) => (options, request),
        (Err(error), _) | (_, Err(error)) => return build_failure("internal", error.to_string()),
    };
    let monitor = Rc::new(RefCell::new(Monitor::new(options.progress)));
    let host = Host {
        threads: options
            .threads
            .unwrap_or_else(|| count_default_threads(options.max_threads)),
        poll: Box::new({
            let monitor = Rc::clone(&monitor);
            move |fraction| monitor.borrow_mut().poll(fraction)
        }),
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        parallel::run(host, || work(request).map(Into::into))
    }));
    let condition = monitor.borrow_mut().finish();
    match outcome {
        Ok(Ok(Ok(value))) => allocate_result(&value),
        Ok(Ok(Err(Error::Input(message)))) => build_failure("bad_input", message),
        Ok(Ok(Err(Error::NoMinimum(message)))) => build_failure("no_minimum", message),
        Ok(Ok(Err(Error::Limit(message)))) => build_failure("limit", message),
        Ok(Err(parallel::Interrupted)) => build_failure("condition", condition.unwrap_or_default()),
        Err(panic) => {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            build_failure(
                "internal",
                message.or(panic.downcast_ref().copied()).unwrap_or(""),
            )
        }
    }
}

fn build_failure(kind: &str, detail: impl Into<Robj>) -> Robj {
    let mut failure = list!(kind = kind, detail = detail.into());
    failure
        .set_class(["ukde_failure"])
        .expect("a list takes a class");
    failure.into()
}

fn allocate_result(value: &Value) -> Robj {
    // SAFETY: this is R's thread, `allocate` owns nothing, and its result is protected at once.
    unsafe {
        if value.count_doubles() < MIN_GUARDED_DOUBLES {
            return Robj::from_sexp(value.allocate());
        }
        catch_condition(&|| value.allocate())
            .unwrap_or_else(|error| build_failure("condition", error))
    }
}

/// Every core, but no more than `max_threads`, or the two that `R CMD check` allows.
fn count_default_threads(max_threads: Option<usize>) -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let is_set = |name| {
            std::env::var(name)
                .is_ok_and(|value| !value.is_empty() && !value.eq_ignore_ascii_case("false"))
        };
        match is_set("_R_CHECK_PACKAGE_NAME_") || is_set("_R_CHECK_LIMIT_CORES_") {
            true => cores.min(2),
            false => cores,
        }
    });
    CORES.min(max_threads.unwrap_or(usize::MAX))
}

/// Shows progress and watches for interrupts.
struct Monitor {
    shows_progress: bool,
    started: Instant,
    has_printed: bool,
    /// The interrupt, or the error of `setTimeLimit()`, that stopped the work.
    condition: Option<Robj>,
}

impl Monitor {
    fn new(shows_progress: bool) -> Self {
        Self {
            shows_progress,
            started: Instant::now(),
            has_printed: false,
            condition: None,
        }
    }

    fn poll(&mut self, fraction: Option<f64>) -> bool {
        let elapsed = self.started.elapsed();
        if self.shows_progress && elapsed >= PROGRESS_DELAY {
            let step = fraction.map_or(String::new(), |done| {
                format!(", this step {:.0}%", 100.0 * done)
            });
            reprint!(
                "\r{:60}",
                format!("ukde: working for {} s{step}", elapsed.as_secs())
            );
            self.has_printed = true;
        }
        // SAFETY: only R's thread polls, and the closure owns nothing.
        self.condition = unsafe {
            catch_condition(&|| {
                R_CheckUserInterrupt();
                R_NilValue
            })
        }
        .err();
        self.condition.is_some()
    }

    fn finish(&mut self) -> Option<Robj> {
        if self.has_printed {
            reprint!("\r{:60}\r", "");
        }
        self.condition.take()
    }
}

/// The result of `body`, or the R error or interrupt that it raised. R jumps out of `body`, so its
/// frames must own nothing. Call it only on R's thread.
unsafe fn catch_condition(mut body: &dyn Fn() -> SEXP) -> std::result::Result<Robj, Robj> {
    unsafe extern "C" fn call_body(body: *mut c_void) -> SEXP {
        // SAFETY: the pointer is to `body`, which outlives `R_tryCatch`.
        unsafe { (*body.cast::<&dyn Fn() -> SEXP>())() }
    }
    unsafe extern "C" fn record_condition(condition: SEXP, caught: *mut c_void) -> SEXP {
        // SAFETY: the pointer is to `caught`, which outlives `R_tryCatch`.
        unsafe { *caught.cast::<bool>() = true };
        condition
    }
    let (classes, mut caught) = (r!(["interrupt", "error"]), false);
    // SAFETY: `classes` is protected, and the result is protected at once.
    let result = unsafe {
        let (body, caught) = ((&raw mut body).cast(), (&raw mut caught).cast());
        Robj::from_sexp(R_tryCatch(
            call_body,
            body,
            classes.get(),
            record_condition,
            caught,
            None,
            null_mut(),
        ))
    };
    if caught { Err(result) } else { Ok(result) }
}
