//! Threads and interrupts.
//!
//! Work is cut into tasks by its size alone and results come back in task order, so nothing
//! depends on the number of threads. The calling thread works too, and polls its host between tasks.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Below this much work, in nanoseconds, waking a thread costs more than it saves.
const MIN_PARALLEL_NANOS: f64 = 150_000.0;
/// The work that `map_ranges` aims to put in one task, in nanoseconds.
const TASK_NANOS: f64 = 50_000.0;

/// The program that calls this crate.
pub struct Host {
    pub threads: usize,
    /// Receives the completed fraction of the current loop, if known. Returns true to stop the work.
    pub poll: Box<dyn FnMut(Option<f64>) -> bool>,
}

/// The host asked to stop.
#[derive(Debug, PartialEq)]
pub struct Interrupted;

struct Session {
    host: Host,
    last_poll: Instant,
}

thread_local! {
    static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) };
    /// Set while this thread runs a loop with the pool. Inner loops then stay serial.
    static IN_PARALLEL_LOOP: Cell<bool> = const { Cell::new(false) };
    /// On a worker: set once the calling thread has been stopped.
    static STOPPED: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// Runs `work` with the host's threads. Outside `run`, work is serial and cannot be stopped.
pub fn run<T>(host: Host, work: impl FnOnce() -> T) -> Result<T, Interrupted> {
    let last_poll = Instant::now();
    let outer = SESSION.replace(Some(Session { host, last_poll }));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    SESSION.set(outer);
    outcome.map_err(|payload| match payload.downcast::<Interrupted>() {
        Ok(interrupted) => *interrupted,
        Err(panic) => resume_unwind(panic),
    })
}

/// Lets the host stop the work here, by unwinding to `run`. Call it in long serial loops.
pub fn checkpoint(progress: Option<f64>) {
    // The session is taken out while the host runs, since the host may call this crate again.
    let Some(mut session) = SESSION.take() else {
        if STOPPED.with_borrow(|flag| {
            flag.as_ref()
                .is_some_and(|flag| flag.load(Ordering::Relaxed))
        }) {
            resume_unwind(Box::new(Interrupted));
        }
        return;
    };
    let mut stop = false;
    if session.last_poll.elapsed() >= POLL_INTERVAL {
        stop = (session.host.poll)(progress);
        session.last_poll = Instant::now();
    }
    SESSION.set(Some(session));
    if stop {
        resume_unwind(Box::new(Interrupted));
    }
}

/// `task(0), ..., task(count - 1)`, where each takes about `nanos_each` and well under a second.
pub fn map<T: Send>(count: usize, nanos_each: f64, task: impl Fn(usize) -> T + Sync) -> Vec<T> {
    if count as f64 * nanos_each < MIN_PARALLEL_NANOS {
        return (0..count).map(task).collect();
    }
    let next = AtomicUsize::new(0);
    let results = Mutex::new(Vec::with_capacity(count));
    let work = || {
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && index < count
        {
            checkpoint(Some(index as f64 / count as f64));
            let result = task(index);
            results
                .lock()
                .expect("pushing cannot panic")
                .push((index, result));
        }
    };
    let threads = SESSION.with_borrow(|session| session.as_ref().map_or(1, |s| s.host.threads));
    match (threads > 1 && count > 1 && !IN_PARALLEL_LOOP.get())
        .then(|| get_pool(threads - 1))
        .flatten()
    {
        Some(pool) => pool.in_place_scope(|scope| {
            let stopped = Arc::new(AtomicBool::new(false));
            for _ in 1..threads.min(count) {
                let stopped = Arc::clone(&stopped);
                scope.spawn(move |_| {
                    STOPPED.set(Some(stopped));
                    work();
                });
            }
            IN_PARALLEL_LOOP.set(true);
            let outcome = catch_unwind(AssertUnwindSafe(work));
            IN_PARALLEL_LOOP.set(false);
            if let Err(payload) = outcome {
                stopped.store(true, Ordering::Relaxed);
                resume_unwind(payload);
            }
        }),
        None => work(),
    }
    let mut results = results.into_inner().expect("pushing cannot panic");
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// `task` on consecutive pieces of `0..len`, each of `piece` items but the last.
pub fn map_pieces<T: Send>(
    len: usize,
    piece: usize,
    nanos_per_item: f64,
    task: impl Fn(Range<usize>) -> T + Sync,
) -> Vec<T> {
    map(
        len.div_ceil(piece),
        piece.min(len) as f64 * nanos_per_item,
        |i| task(i * piece..len.min((i + 1) * piece)),
    )
}

/// `map_pieces` with pieces sized from the cost of an item.
pub fn map_ranges<T: Send>(
    len: usize,
    nanos_per_item: f64,
    task: impl Fn(Range<usize>) -> T + Sync,
) -> Vec<T> {
    let piece = ((TASK_NANOS / nanos_per_item) as usize).max(1);
    map_pieces(len, piece, nanos_per_item, task)
}

/// `item(0), ..., item(len - 1)`, for items too small to be a task each.
pub fn map_items<T: Send>(
    len: usize,
    nanos_per_item: f64,
    item: impl Fn(usize) -> T + Sync,
) -> Vec<T> {
    let mut items = Vec::with_capacity(len);
    for piece in map_ranges(len, nanos_per_item, |range| {
        range.map(&item).collect::<Vec<T>>()
    }) {
        items.extend(piece);
    }
    items
}

/// The shared pool, or `None` if the system gives no threads. It is keyed by process id because a
/// forked child inherits the pool without its threads.
fn get_pool(workers: usize) -> Option<Arc<ThreadPool>> {
    static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let mut slot = POOL.lock().ok()?;
    let process = std::process::id();
    // Dropping an inherited pool would signal threads that do not exist.
    std::mem::forget(slot.take_if(|(owner, _)| *owner != process));
    slot.take_if(|(_, pool)| pool.current_num_threads() != workers);
    if slot.is_none() {
        let pool = ThreadPoolBuilder::new().num_threads(workers).build().ok()?;
        *slot = Some((process, Arc::new(pool)));
    }
    slot.as_ref().map(|(_, pool)| Arc::clone(pool))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_host(threads: usize, stop: bool) -> Host {
        let poll = Box::new(move |_| stop);
        Host { threads, poll }
    }

    #[test]
    fn results_come_back_in_order_on_any_number_of_threads() {
        let squares: Vec<usize> = (0..5000).map(|i| i * i).collect();
        for threads in 1..=4 {
            let actual = run(build_host(threads, false), || {
                map_items(5000, 1e3, |i| i * i)
            });
            assert_eq!(actual.unwrap(), squares);
        }
    }

    #[test]
    fn the_host_can_stop_a_loop() {
        let started = AtomicUsize::new(0);
        let outcome = run(build_host(2, true), || {
            map(10_000, 1e6, |_| {
                started.fetch_add(1, Ordering::Relaxed);
                std::thread::sleep(Duration::from_millis(1));
            })
        });
        assert_eq!(outcome, Err(Interrupted));
        assert!(started.into_inner() < 10_000);
    }
}
