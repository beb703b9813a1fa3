//! Runs a job on grayzone's own threads, without the GIL, and watches for Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use grayzone_core::{Error, Stop};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const SIGNAL_POLL: Duration = Duration::from_millis(50);

struct Threads {
    /// `None` until a user sets it or a job needs it.
    wanted: Option<usize>,
    /// The pool, and the process that started it. A forked child has none of the pool's threads.
    pool: Option<(u32, Arc<ThreadPool>)>,
}

/// Locked only while holding the GIL, so a fork never copies it locked.
static THREADS: Mutex<Threads> = Mutex::new(Threads {
    wanted: None,
    pool: None,
});

#[pyfunction]
pub fn set_num_threads(count: usize) {
    let mut threads = THREADS.lock().unwrap_or_else(PoisonError::into_inner);
    threads.wanted = Some(count.max(1));
}

#[pyfunction]
pub fn get_num_threads() -> usize {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let mut threads = THREADS.lock().unwrap_or_else(PoisonError::into_inner);
    *threads.wanted.get_or_insert_with(cores)
}

fn pool(_holding_the_gil: Python) -> PyResult<Arc<ThreadPool>> {
    let wanted = get_num_threads();
    let mut threads = THREADS.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    // Dropping a parent's pool would wait on locks that no thread here will release.
    std::mem::forget(threads.pool.take_if(|(owner, _)| *owner != process));
    if let Some((_, pool)) = &threads.pool
        && pool.current_num_threads() == wanted
    {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new()
        .num_threads(wanted)
        .thread_name(|number| format!("grayzone-{number}"))
        .build()
        .map_err(|error| {
            PyMemoryError::new_err(format!(
                "could not start {wanted} threads ({error}); see grayzone.set_num_threads"
            ))
        })?;
    Ok(threads.pool.insert((process, Arc::new(pool))).1.clone())
}

pub fn run<T: Send>(
    py: Python,
    job: impl FnOnce(&Stop) -> grayzone_core::Result<T> + Send,
) -> PyResult<T> {
    run_watched(py, |_| Ok(()), job)
}

/// Python handles signals on its main thread alone, so the caller stays out of the job and polls.
/// It calls `watch` at each poll, and an error from that stops the job too.
pub fn run_watched<T: Send>(
    py: Python,
    watch: impl Fn(Python) -> PyResult<()> + Sync,
    job: impl FnOnce(&Stop) -> grayzone_core::Result<T> + Send,
) -> PyResult<T> {
    let pool = pool(py)?;
    let stop = &Stop::default();
    let (outcome, signal) = py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(job(stop))));
            loop {
                match receiver.recv_timeout(SIGNAL_POLL) {
                    Err(RecvTimeoutError::Timeout) => {}
                    outcome => return (outcome.ok(), Ok(())),
                }
                let poll = |py: Python| py.check_signals().and_then(|()| watch(py));
                if let Some(Err(signal)) = Python::try_attach(poll) {
                    stop.request();
                    return (None, Err(signal));
                }
            }
        })
    });
    signal?;
    outcome
        .unwrap_or(Err(Error::Interrupted))
        .map_err(to_python)
}

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Interrupted => PyKeyboardInterrupt::new_err(error.to_string()),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        Error::Invalid(_) => PyValueError::new_err(error.to_string()),
    }
}
