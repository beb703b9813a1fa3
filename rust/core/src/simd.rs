//! Vector instructions chosen at run time.
//!
//! Kernels are plain loops over fixed lanes, and fuse a multiply-add only by `mul_add`, so every
//! instruction set gives the same bits. All that a kernel calls must be `#[inline(always)]`: a function that is not
//! inlined is compiled for the oldest processor only.

use pulp::{Arch, Simd, WithSimd};

struct Kernel<F>(F);

impl<T, F: FnOnce() -> T> WithSimd for Kernel<F> {
    type Output = T;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> T {
        self.0()
    }
}

/// Runs `kernel` compiled for the best instruction set of this processor.
#[inline(always)]
pub fn vectorized<T>(kernel: impl FnOnce() -> T) -> T {
    vectorized_with(Arch::new(), kernel)
}

#[inline(always)]
pub fn vectorized_with<T>(arch: Arch, kernel: impl FnOnce() -> T) -> T {
    arch.dispatch(Kernel(kernel))
}

/// A number from 0 to 2^32, rounded. A cast checks its range, which is slower and stays scalar.
#[inline(always)]
pub fn rounded_index(value: f64) -> usize {
    (value + (1u64 << 52) as f64).to_bits() as u32 as usize
}

/// Every instruction set that this processor can run.
#[cfg(test)]
pub fn available() -> Vec<Arch> {
    let mut found = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    found.extend(pulp::x86::V3::try_new().map(Arch::V3));
    found
}
