//! The bootstrap: rows are sorted once, and each resample is a few linear passes.
//!
//! A resample is the number of times each *unit*, a row or a cluster, was drawn. Resample `k` has
//! random stream `k`, so any split among threads or machines gives the same bits, and two models
//! that number their units alike see the same resamples.

pub mod band;
pub mod calibration;
mod draw;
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
pub use rows::{Rows, order, ordered_scores};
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
    let width: usize = job.parts().iter().map(|part| part.1).sum();
    let batch = CHUNK.div_ceil(job.rows().len().max(1));
    let batch = batch.next_multiple_of(draw::abreast(job.rows()));
    let mut values = memory::zeros(plan.resamples.len().saturating_mul(width))?;
    let batches = values.chunks_mut(batch * width);
    let threads = rayon::current_num_threads()
        .min(plan.most_threads)
        .min(batches.len());
    let queue = Mutex::new(batches.zip(plan.resamples.clone().step_by(batch)));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();

    (0..threads).into_par_iter().try_for_each(|_| {
        let (mut draw, mut scratch) = (
            Draw::new(*job.rows(), plan.strata, plan.key)?,
            job.scratch::<S>()?,
        );
        while let Some((batch, first)) = next() {
            let count = batch.len() / width;
            for (done, values) in batch.chunks_mut(width).enumerate() {
                stop.check()?;
                draw.redraw(first + done, count - done - 1);
                job.run(&draw, &mut scratch, values)?;
            }
            plan.done.fetch_add(count, Relaxed);
        }
        Ok(())
    })?;
    Ok(values)
}
