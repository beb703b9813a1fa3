//! Allocation that fails with an error. The standard containers abort the process instead.

use bytemuck::Zeroable;

use crate::{Error, Result};

fn out_of_memory<T>(len: usize) -> Error {
    let bytes = len.saturating_mul(size_of::<T>());
    Error::OutOfMemory { bytes }
}

/// Zeros whose pages cost nothing until they are written.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let values = bytemuck::try_zeroed_vec(len).map_err(|()| out_of_memory::<T>(len))?;
    prefer_huge_pages(&values);
    Ok(values)
}

pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    reserve(&mut values, capacity)?;
    Ok(values)
}

pub fn reserve<T>(values: &mut Vec<T>, additional: usize) -> Result<()> {
    if values.capacity() - values.len() < additional {
        let wanted = values.len().saturating_add(additional);
        values
            .try_reserve(additional)
            .map_err(|_| out_of_memory::<T>(wanted))?;
        prefer_huge_pages(values);
    }
    Ok(())
}

#[inline]
pub fn push<T>(values: &mut Vec<T>, value: T) -> Result<()> {
    if values.len() == values.capacity() {
        reserve(values, 1)?;
    }
    values.push(value);
    Ok(())
}

pub fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let mut items = items.into_iter();
    let (least, most) = items.size_hint();
    let mut values = with_capacity(least)?;
    if most == Some(least) {
        values.extend(items);
        return Ok(values);
    }
    items.try_for_each(|item| push(&mut values, item))?;
    Ok(values)
}

pub fn concatenate<T>(parts: Vec<Vec<T>>) -> Result<Vec<T>> {
    let mut values = with_capacity(parts.iter().map(Vec::len).sum())?;
    parts.into_iter().for_each(|part| values.extend(part));
    Ok(values)
}

/// Page faults otherwise dominate the jobs that fill large arrays: see docs/reference/algorithms.md.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, clippy::ptr_arg)]
fn prefer_huge_pages<T>(values: &Vec<T>) {
    const PAGE: usize = 4096;
    let bytes = values.capacity() * size_of::<T>();
    if bytes >= 4 << 20 {
        let offset = values.as_ptr().addr() % PAGE;
        let first_page = values.as_ptr().cast_mut().wrapping_byte_sub(offset);
        // SAFETY: every page in the range holds part of this allocation, so it is mapped, and this
        // advice changes neither contents nor permissions. A refusal only costs speed.
        unsafe { libc::madvise(first_page.cast(), offset + bytes, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_values: &[T]) {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn impossible_sizes_are_errors() {
        assert!(zeros::<f64>(usize::MAX / 4).is_err());
        assert!(with_capacity::<f64>(usize::MAX / 4).is_err());
    }
}
