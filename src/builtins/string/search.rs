//! Finding one string in another.

use memchr::memmem;

use super::{this_string, to_position};
use crate::builtins::receiver::name_of;
use crate::builtins::regexp::is_regexp;
use crate::heap::{Chars, Gc, JsString, Value};
use crate::runtime::{Args, JsResult, Vm};

/// Trying this many positions is quicker than preparing a search.
const NEAR_POSITIONS: usize = 256;

/// Calls `search` with both texts as bytes in the haystack's encoding, and with the size of a unit.
fn as_bytes(
    haystack: Chars,
    needle: Chars,
    search: impl FnOnce(&[u8], &[u8], usize) -> Option<usize>,
) -> Option<usize> {
    match (haystack, needle) {
        (Chars::Latin1(haystack), Chars::Latin1(needle)) => search(haystack, needle, 1),
        (Chars::Latin1(haystack), _) => {
            search(haystack, &needle.iter().map(|unit| u8::try_from(unit).ok()).collect::<Option<Vec<u8>>>()?, 1)
        }
        (Chars::Utf16(haystack), _) => {
            search(bytemuck::cast_slice(haystack), bytemuck::cast_slice(&needle.to_vec()), 2)
        }
    }
}

/// What is near is found sooner than `memchr` could be called.
#[inline(always)]
pub(super) fn find_byte(bytes: &[u8], wanted: u8) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    const NEAR: usize = 32;
    let (near, far) = bytes.split_at(bytes.len().min(NEAR));
    let (words, rest) = near.as_chunks();
    for (position, &word) in words.iter().enumerate() {
        let differences = u64::from_le_bytes(word) ^ (ONES * u64::from(wanted));
        let zeros = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
        if zeros != 0 {
            return Some(8 * position + zeros.trailing_zeros() as usize / 8);
        }
    }
    match far {
        [] => Some(8 * words.len() + rest.iter().position(|&byte| byte == wanted)?),
        _ => Some(NEAR + memchr::memchr(wanted, far)?),
    }
}

/// The first position from which `units` has `first`, and `last` at `distance` after that. It takes a word at a time.
#[inline(always)]
fn find_ends<Unit: bytemuck::Pod + Into<u16>>(
    units: &[Unit],
    [first, last]: [u16; 2],
    distance: usize,
) -> Option<usize> {
    let (bits, lanes) = (8 * size_of::<Unit>(), 8 / size_of::<Unit>());
    let ones = u64::MAX / ((1 << bits) - 1);
    let (heads, tails) = (&units[..units.len().checked_sub(distance)?], &units[distance..]);
    let words =
        |units| bytemuck::cast_slice::<Unit, u8>(units).as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    for (number, (head, tail)) in words(heads).zip(words(tails)).enumerate() {
        let differences = (head ^ ones.wrapping_mul(first.into())) | (tail ^ ones.wrapping_mul(last.into()));
        let zeros = differences.wrapping_sub(ones) & !differences & (ones << (bits - 1));
        if zeros != 0 {
            return Some(lanes * number + zeros.trailing_zeros() as usize / bits);
        }
    }
    (heads.len() / lanes * lanes..heads.len())
        .find(|&index| heads[index].into() == first && tails[index].into() == last)
}

/// The first position of `needle`, which is not empty, by way of a search that is prepared for it.
#[inline(never)]
fn search_far(haystack: Chars, needle: Chars) -> Option<usize> {
    as_bytes(haystack, needle, |haystack, needle, size| {
        let mut start = 0;
        loop {
            start += memmem::find(&haystack[start..], needle)?;
            if start % size == 0 {
                return Some(start / size);
            }
            start += 1;
        }
    })
}

/// The first position of `needle`, from `start` on.
#[inline]
pub(super) fn index_of(haystack: Chars, needle: Chars, start: usize) -> Option<usize> {
    match (haystack, needle) {
        _ if start + needle.len() > haystack.len() => None,
        (Chars::Latin1(bytes), Chars::Latin1(&[byte])) => Some(start + find_byte(&bytes[start..], byte)?),
        (Chars::Utf16(units), Chars::Latin1(&[byte])) => Some(start + find_ends(&units[start..], [byte.into(); 2], 0)?),
        _ => search_near(haystack, needle, start),
    }
}

#[inline(never)]
fn search_near(haystack: Chars, needle: Chars, mut start: usize) -> Option<usize> {
    let Some(distance) = needle.len().checked_sub(1) else { return Some(start) };
    let (ends, end) = ([needle.at(0), needle.at(distance)], haystack.len().min(start + NEAR_POSITIONS + distance));
    while let Some(found) = match haystack.slice(start..end) {
        Chars::Latin1(units) => find_ends(units, ends, distance),
        Chars::Utf16(units) => find_ends(units, ends, distance),
    } {
        start += found;
        if haystack.slice(start..start + needle.len()) == needle {
            return Some(start);
        }
        start += 1;
    }
    let rest = Some(end - distance..haystack.len()).filter(|_| end < haystack.len())?;
    Some(rest.start + search_far(haystack.slice(rest), needle)?)
}

/// The last position of `needle` that is at most `limit`.
fn last_index_of(haystack: Chars, needle: Chars, limit: usize) -> Option<usize> {
    if let (Chars::Latin1(bytes), Chars::Latin1(&[byte])) = (haystack, needle) {
        return memchr::memrchr(byte, &bytes[..bytes.len().min(limit + 1)]);
    }
    let last = haystack.len().checked_sub(needle.len())?.min(limit);
    if last < NEAR_POSITIONS / 4 {
        return (0..=last).rfind(|&start| haystack.slice(start..start + needle.len()) == needle);
    }
    as_bytes(haystack.slice(0..last + needle.len()), needle, |mut haystack, needle, size| {
        loop {
            let start = memmem::rfind(haystack, needle)?;
            if start % size == 0 {
                return Some(start / size);
            }
            haystack = &haystack[..start + needle.len() - 1];
        }
    })
}

/// The receiver and the first argument, both flat.
#[inline(always)]
fn operands(vm: &mut Vm, args: Args, refuses_regexp: bool) -> JsResult<(Gc<JsString>, Gc<JsString>)> {
    let haystack = this_string(vm, args)?;
    if refuses_regexp && args.get(0).is_object() && is_regexp(vm, args.get(0))? {
        return Err(vm.type_error(format!("First argument to {} must not be a regular expression", name_of(vm, args))));
    }
    let needle = vm.to_string(args.get(0))?;
    vm.flatten(haystack);
    vm.flatten(needle);
    Ok((haystack, needle))
}

#[inline(always)]
fn find(vm: &mut Vm, args: Args, refuses_regexp: bool) -> JsResult<Option<usize>> {
    let (haystack, needle) = operands(vm, args, refuses_regexp)?;
    let start = to_position(vm, args.get(1), haystack, 0)?;
    Ok(index_of(vm.flat_chars(haystack), vm.flat_chars(needle), start as usize))
}

pub(super) fn first_position(vm: &mut Vm, args: Args) -> JsResult<Value> {
    Ok(Value::int32(find(vm, args, false)?.map_or(-1, |position| position as i32)))
}

pub(super) fn includes(vm: &mut Vm, args: Args) -> JsResult<Value> {
    Ok(find(vm, args, true)?.is_some().into())
}

pub(super) fn last_position(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let ((haystack, needle), limit) = (operands(vm, args, false)?, vm.to_number(args.get(1))?);
    // `min` passes over a NaN, which stands for the end.
    let limit = limit.min(vm[haystack].length().into()) as usize;
    Ok(Value::int32(
        last_index_of(vm.flat_chars(haystack), vm.flat_chars(needle), limit).map_or(-1, |position| position as i32),
    ))
}

#[inline(always)]
fn has_at(vm: &Vm, haystack: Gc<JsString>, needle: Gc<JsString>, start: usize) -> bool {
    let (haystack, needle) = (vm.flat_chars(haystack), vm.flat_chars(needle));
    start + needle.len() <= haystack.len() && haystack.slice(start..start + needle.len()) == needle
}

pub(super) fn starts_with(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (haystack, needle) = operands(vm, args, true)?;
    let start = to_position(vm, args.get(1), haystack, 0)?;
    Ok(has_at(vm, haystack, needle, start as usize).into())
}

pub(super) fn ends_with(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (haystack, needle) = operands(vm, args, true)?;
    let start = to_position(vm, args.get(1), haystack, u32::MAX)?.checked_sub(vm[needle].length());
    Ok(start.is_some_and(|start| has_at(vm, haystack, needle, start as usize)).into())
}
