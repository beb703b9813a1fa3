//! Ids: their hashes, which are the same on every machine, and the groups that they form.

use rayon::prelude::*;

use crate::error::require;
use crate::sort::sort_by_key;
use crate::{CHUNK, Error, Result, Stop, memory};

/// For each id, the number of distinct ids below it.
pub fn number(ids: &[u64], stop: &Stop) -> Result<Vec<u32>> {
    require(u32::try_from(ids.len()).is_ok(), "too many rows")?;
    let mut rows = memory::collect(ids.iter().copied().zip(0u32..))?;
    sort_by_key(&mut rows, |row| row.0, stop)?;
    let mut numbers = memory::zeros(ids.len())?;
    for (equal, number) in rows.chunk_by(|a, b| a.0 == b.0).zip(0..) {
        for &(_, row) in equal {
            numbers[row as usize] = number;
        }
    }
    Ok(numbers)
}

/// Numbers the groups in the order of the sums of their rows' `prints`, so by what they hold.
///
/// Returns each row's new number, and its print mixed with its group's. `groups` are below `count`.
pub fn number_by_contents(
    groups: &[u32],
    count: usize,
    prints: &[u64],
    stop: &Stop,
) -> Result<(Vec<u32>, Vec<u64>)> {
    let fits = groups.len() == prints.len() && u32::try_from(count).is_ok();
    require(fits, "unequal lengths, or too many groups")?;
    // For each group: its sum, and at first 1 if it has a row, but in the end its number.
    let mut of_groups = memory::zeros::<[u64; 2]>(count)?;
    for (&group, &print) in groups.iter().zip(prints) {
        let found = of_groups.get_mut(group as usize);
        let found = found.ok_or(Error::Invalid("a group lies beyond the count"))?;
        *found = [found[0].wrapping_add(print), 1];
    }
    let present = (of_groups.iter().zip(0u32..)).filter(|(each, _)| each[1] == 1);
    let mut order = memory::collect(present.map(|(each, group)| (each[0], group)))?;
    sort_by_key(&mut order, |each| each.0, stop)?;
    for (&(sum, group), number) in order.iter().zip(0..) {
        of_groups[group as usize] = [mixed(sum), number];
    }
    let (mut numbers, mut mixes) = (memory::zeros(groups.len())?, memory::zeros(groups.len())?);
    let rows = (&mut numbers, &mut mixes, groups, prints).into_par_iter();
    rows.with_min_len(CHUNK)
        .for_each(|(number, mix, &group, &print)| {
            let [of_group, own] = of_groups.get(group as usize).copied().unwrap_or_default();
            (*number, *mix) = (own as u32, mixed(print.wrapping_add(of_group)));
        });
    Ok((numbers, mixes))
}

/// The hash of each text, where text `k` is `bytes[offsets[k]..offsets[k + 1]]`, as in Arrow.
pub fn hash_texts(bytes: &[u8], offsets: &[u64], stop: &Stop) -> Result<Vec<u64>> {
    let mut hashes = memory::zeros(offsets.len().saturating_sub(1))?;
    (hashes.par_chunks_mut(CHUNK).enumerate()).try_for_each(|(number, hashes)| {
        stop.check()?;
        for (hash, ends) in hashes.iter_mut().zip(offsets[number * CHUNK..].windows(2)) {
            let text = bytes.get(ends[0] as usize..ends[1] as usize);
            *hash = hash_text(text.ok_or(Error::Invalid("an offset lies outside the text"))?);
        }
        Ok(())
    })?;
    Ok(hashes)
}

pub fn hash_words(words: &[u64], stop: &Stop) -> Result<Vec<u64>> {
    let mut hashes = memory::zeros(words.len())?;
    (hashes.par_chunks_mut(CHUNK).zip(words.par_chunks(CHUNK))).try_for_each(
        |(hashes, words)| {
            for (hash, &word) in hashes.iter_mut().zip(words) {
                *hash = mixed(word);
            }
            stop.check()
        },
    )?;
    Ok(hashes)
}

fn hash_text(text: &[u8]) -> u64 {
    let word = |bytes: &[u8]| (bytes.iter().rev()).fold(0, |sum, &b| sum << 8 | u64::from(b));
    let start = mixed(text.len() as u64);
    text.chunks(8).fold(start, |hash, b| mixed(hash ^ word(b)))
}

/// SplitMix64's output function. It is one to one, and each bit in affects each bit out.
/// It orders clusters and ties, so changing it would change seeded results.
fn mixed(word: u64) -> u64 {
    let word = word.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let word = (word ^ word >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let word = (word ^ word >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    word ^ word >> 31
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_follow_the_order_of_the_ids() {
        assert_eq!(
            number(&[9, 2, 9, 0], &Stop::default()),
            Ok(vec![2, 1, 2, 0])
        );
    }

    #[test]
    fn only_equal_texts_share_a_hash() {
        let bytes = b"abab\0abpatient-01patient-10";
        let found = hash_texts(bytes, &[0, 2, 5, 7, 7, 17, 27], &Stop::default()).unwrap();
        assert_eq!(found[0], found[2]);
        assert_eq!(
            found.iter().collect::<std::collections::HashSet<_>>().len(),
            5
        );
        // The first output of SplitMix64 from the seed 0, as published.
        assert_eq!(found[3], 0xE220_A839_7B1D_CDAF);
        assert!(hash_texts(b"a", &[0, 2], &Stop::default()).is_err());
    }
}
