//! The bootstrap. Rows are sorted once, and each resample is a few linear passes, or is [`lazy`].
//!
//! A resample is the number of times each *unit*, a row or a cluster, was drawn. Resample `k` has
//! random stream `k`, so any split among threads or machines gives the same bits, and two models
//! that number their units alike see the same resamples.

pub mod band;
pub mod calibration;
mod draw;
pub mod lazy;
mod rows;
mod running;
pub mod selective;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::random::Key;
use crate::{CHUNK, Result, Stop, memory};
pub use draw::Draw;
pub use rows::{Rows, order};
use running::Sum;

/// What is computed on each resample.
pub trait Job: Sync {
    /// One thread's working memory.
    type Scratch<S>;

    fn rows(&self) -> &Rows<'_>;
    /// The name and the length of each part of a resample's values.
    fn parts(&self) -> Vec<(&'static str, usize)>;
    fn scratch<S: Sum>(&self) -> Result<Self::Scratch<S>>;
    fn run<S: Sum>(
        &self,
        draw: &Draw,
        scratch: &mut Self::Scratch<S>,
        values: &mut [f64],
    ) -> Result<()>;
}

pub struct Plan<'a> {
    /// The number of units in each stratum. Units are numbered stratum by stratum.
    pub strata: &'a [u32],
    pub key: Key,
    pub resamples: Range<usize>,
    pub most_threads: usize,
    /// Counts finished resamples, for a progress bar.
    pub done: &'a AtomicUsize,
}

/// For each resample, the values of all of `job.parts()`.
pub fn resample(job: &impl Job, plan: &Plan, stop: &Stop) -> Result<Vec<f64>> {
    if job.rows().are_plain() {
        resample_with::<u32>(job, plan, stop)
    } else {
        resample_with::<f64>(job, plan, stop)
    }
}

fn resample_with<S: Sum>(job: &impl Job, plan: &Plan, stop: &Stop) -> Result<Vec<f64>> {
    let new_worker = || {
        let mut draw = Draw::new(*job.rows(), plan.strata, plan.key)?;
        let mut scratch = job.scratch::<S>()?;
        Ok(move |number: usize, values: &mut [f64]| {
            draw.redraw(number);
            job.run(&draw, &mut scratch, values)
        })
    };
    let width = job.parts().iter().map(|part| part.1).sum();
    let batch = CHUNK.div_ceil(job.rows().len().max(1));
    in_parallel(plan, width, batch, new_worker, stop)
}

/// Each thread has a worker that writes the `width` values of a resample, and takes `batch` at a time.
fn in_parallel<W: FnMut(usize, &mut [f64]) -> Result<()>>(
    plan: &Plan,
    width: usize,
    batch: usize,
    new_worker: impl Fn() -> Result<W> + Sync,
    stop: &Stop,
) -> Result<Vec<f64>> {
    let mut values = memory::zeros(plan.resamples.len().saturating_mul(width))?;
    let batches = values.chunks_mut(batch * width);
    let threads = rayon::current_num_threads()
        .min(plan.most_threads)
        .min(batches.len());
    let queue = Mutex::new(batches.zip(plan.resamples.clone().step_by(batch)));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();

    (0..threads).into_par_iter().try_for_each(|_| {
        let mut work = new_worker()?;
        while let Some((batch, first)) = next() {
            for (done, values) in batch.chunks_mut(width).enumerate() {
                stop.check()?;
                work(first + done, values)?;
            }
            plan.done.fetch_add(batch.len() / width, Relaxed);
        }
        Ok(())
    })?;
    Ok(values)
}
