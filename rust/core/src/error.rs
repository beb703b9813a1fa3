//! The ways a call ends early.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    Interrupted,
    OutOfMemory { bytes: usize },
    Invalid(&'static str),
}

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Interrupted => write!(f, "interrupted"),
            Self::OutOfMemory { bytes } => write!(
                f,
                "could not allocate {:.1} MB; free some memory or ask for a smaller job",
                *bytes as f64 / 1e6
            ),
            Self::Invalid(reason) => write!(f, "{reason}"),
        }
    }
}

impl std::error::Error for Error {}

pub(crate) fn require(condition: bool, otherwise: &'static str) -> Result<()> {
    condition.then_some(()).ok_or(Error::Invalid(otherwise))
}

/// A flag that asks a running job to give up.
#[derive(Default)]
pub struct Stop(AtomicBool);

impl Stop {
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        Ok(())
    }
}
