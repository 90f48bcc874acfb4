//! The methods of strings that know about code points: case, normalization and collation.

use std::cmp::Ordering;
use unicode_normalization::char::is_combining_mark;

use super::this_string;
use crate::builtins::locale::Options;
use crate::heap::{Chars, Gc, JsString, StringBuilder, Value};
use crate::runtime::{Args, JsResult, Vm};

/// The code point, or lone surrogate, that starts at `index`.
#[inline]
pub(in crate::builtins) fn code_point_at(text: Chars, index: usize) -> Option<u32> {
    let first = text.get(index)?;
    Some(match (first, text.get(index + 1)) {
        (0xD800..0xDC00, Some(trail @ 0xDC00..0xE000)) => {
            0x1_0000 + (u32::from(first & 0x3FF) << 10 | u32::from(trail & 0x3FF))
        }
        _ => first.into(),
    })
}

/// Applies `convert` to each run of the string between lone surrogates, which stay.
fn convert_runs(vm: &mut Vm, string: Gc<JsString>, convert: impl Fn(&str) -> String) -> JsResult<Value> {
    let (mut out, mut run) = (StringBuilder::default(), String::new());
    for decoded in char::decode_utf16(vm.chars(string).iter()) {
        match decoded {
            Ok(character) => run.push(character),
            Err(lone) => {
                out.push_str(&convert(&std::mem::take(&mut run)));
                out.push(lone.unpaired_surrogate());
            }
        }
    }
    out.push_str(&convert(&run));
    vm.build_string(&out).map(Value::string)
}

#[inline]
fn change_case(vm: &mut Vm, args: Args, of_ascii: impl Fn(&u8) -> u8) -> JsResult<Value> {
    let string = this_string(vm, args)?;
    match vm.chars(string) {
        Chars::Latin1(bytes) if bytes.iter().all(|byte| byte.is_ascii() && of_ascii(byte) == *byte) => {
            Ok(string.into())
        }
        Chars::Latin1(&[byte @ ..0x80]) => Ok(JsString::single(of_ascii(&byte)).into()),
        Chars::Latin1(bytes) if bytes.is_ascii() => Ok(vm.map_latin1(string, of_ascii).into()),
        _ => change_each_case(vm, string, of_ascii(&b'a') == b'A'),
    }
}

#[inline(never)]
fn change_each_case(vm: &mut Vm, string: Gc<JsString>, is_upper: bool) -> JsResult<Value> {
    let mut out = vm.borrow_builder();
    let is_done = vm.flat_chars(string).iter().all(|unit| {
        match (unit, is_upper, char::from_u32(unit.into())) {
            (0x41..=0x5A | 0xC0..=0xD6 | 0xD8..=0xDE | 0x410..=0x42F, false, _) => out.push(unit + 0x20),
            (0x61..=0x7A | 0xE0..=0xF6 | 0xF8..=0xFE | 0x430..=0x44F, true, _) => out.push(unit - 0x20),
            (..0xB5 | 0x410..=0x44F | 0x3000..0xA000, ..) | (..0x100, false, _) => out.push(unit),
            // These start the emoji, which have no case, so a second half here is of one or stands alone.
            (0xD83C..=0xD83E | 0xDC00..0xE000, ..) => out.push(unit),
            // A capital sigma and another surrogate depend on their neighbours.
            (0x3A3, false, _) | (.., None) => return false,
            (_, true, Some(other)) => other.to_uppercase().for_each(|changed| out.push_code_point(changed.into())),
            (_, false, Some(other)) => other.to_lowercase().for_each(|changed| out.push_code_point(changed.into())),
        }
        true
    });
    if is_done {
        return vm.build_borrowed(out).map(Value::string);
    }
    vm.give_back_builder(out);
    convert_runs(vm, string, if is_upper { str::to_uppercase } else { str::to_lowercase })
}

pub(super) fn to_lower_case(vm: &mut Vm, args: Args) -> JsResult<Value> {
    change_case(vm, args, u8::to_ascii_lowercase)
}

pub(super) fn to_upper_case(vm: &mut Vm, args: Args) -> JsResult<Value> {
    change_case(vm, args, u8::to_ascii_uppercase)
}

pub(super) fn is_well_formed(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args)?;
    Ok(char::decode_utf16(vm.chars(string).iter()).all(|decoded| decoded.is_ok()).into())
}

pub(super) fn to_well_formed(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let text = this_string(vm, args).map(|string| vm.string_text(string))?;
    Ok(vm.new_string(&text).into())
}

/// `text` in one of the four normalization forms.
#[cfg(not(target_arch = "wasm32"))]
fn normalized(text: &str, form: &str) -> String {
    use unicode_normalization::UnicodeNormalization;
    match form {
        "NFC" if unicode_normalization::is_nfc(text) => text.to_owned(),
        "NFC" => text.nfc().collect(),
        "NFD" => text.nfd().collect(),
        "NFKC" => text.nfkc().collect(),
        _ => text.nfkd().collect(),
    }
}

/// The browser has the tables, so the page need not load them.
#[cfg(target_arch = "wasm32")]
fn normalized(text: &str, form: &str) -> String {
    js_sys::JsString::from(text).normalize(form).into()
}

pub(super) fn normalize(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args)?;
    let form = if args.get(0).is_undefined() {
        "NFC".to_owned()
    } else {
        vm.to_string(args.get(0)).map(|form| vm.string_text(form))?
    };
    match form.as_str() {
        "NFC" | "NFD" | "NFKC" | "NFKD" if matches!(vm.chars(string), Chars::Latin1(text) if form == "NFC" || text.is_ascii()) => {
            Ok(string.into())
        }
        "NFC" | "NFD" | "NFKC" | "NFKD" => convert_runs(vm, string, |run| normalized(run, &form)),
        _ => Err(vm.range_error("The normalization form should be one of NFC, NFD, NFKC, NFKD.")),
    }
}

/// What sorts before the digits, in order.
const BEFORE_DIGITS: &str = "\t\n\u{b}\u{c}\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

/// Where a character without its accents sorts: space and punctuation, then digits, then letters of either case.
fn rank(character: char) -> (usize, char) {
    match character {
        _ if character.is_alphanumeric() => (usize::MAX, character.to_lowercase().next().unwrap_or(character)),
        _ => (BEFORE_DIGITS.find(character).unwrap_or(BEFORE_DIGITS.len()), character),
    }
}

/// The same order for the common characters of Latin-1, of which an accented letter sorts as the plain one. Others have 0.
const LATIN1_RANKS: [u8; 256] = {
    const FROM_C0: &[u8; 32] = b"aaaaaa ceeeeiiii nooooo  uuuuy  ";
    let (mut ranks, mut code) = ([0; 256], 0);
    while code < ranks.len() {
        if code < BEFORE_DIGITS.len() {
            ranks[BEFORE_DIGITS.as_bytes()[code] as usize] = code as u8 + 1;
        }
        let plain = if code < 0xC0 { code as u8 } else { FROM_C0[code % 32] };
        if plain.is_ascii_alphanumeric() {
            ranks[code] = plain.to_ascii_lowercase();
        }
        code += 1;
    }
    ranks
};

/// The rank of a common character, in the order of [`rank`].
#[inline(always)]
fn common_rank(unit: u16) -> Option<u16> {
    match unit {
        ..0x100 => Some(LATIN1_RANKS[usize::from(unit)].into()).filter(|&rank| rank != 0),
        0x410..=0x418 | 0x41A..=0x42F => Some(unit + 0x20),
        0x430..=0x438 | 0x43A..=0x44F | 0x4E00..0xA000 => Some(unit),
        _ => None,
    }
}

/// The order of two texts, if the letters or else the cases of their common characters settle it.
#[inline(always)]
fn compare_common<Left: Copy + Into<u16>, Right: Copy + Into<u16>>(left: &[Left], right: &[Right]) -> Option<Ordering> {
    let (mut by_case, mut is_ascii) = (Ordering::Equal, true);
    for (left, right) in left.iter().zip(right).map(|(&left, &right)| (left.into(), right.into())) {
        if left != right {
            match common_rank(left)?.cmp(&common_rank(right)?) {
                Ordering::Equal => {
                    (by_case, is_ascii) = (by_case.then(right.cmp(&left)), is_ascii && left | right < 0x80)
                }
                order => return Some(order),
            }
        }
    }
    match left.len().cmp(&right.len()) {
        Ordering::Equal => is_ascii.then_some(by_case),
        Ordering::Less => common_rank(right[left.len()].into()).map(|_| Ordering::Less),
        Ordering::Greater => common_rank(left[right.len()].into()).map(|_| Ordering::Greater),
    }
}

/// Orders as English dictionaries do: by letters, then by accents, then with lower case first.
pub(super) fn locale_compare(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let strings = [this_string(vm, args)?, vm.to_string(args.get(0))?];
    let options = Options::read(vm, args.get(1), args.get(2), "numeric sensitivity")?;
    vm.flatten(strings[0]);
    vm.flatten(strings[1]);
    let order = match (vm.flat_chars(strings[0]), vm.flat_chars(strings[1])) {
        _ if !args.get(2).is_undefined() => None,
        (Chars::Latin1(left), Chars::Latin1(right)) => compare_common(left, right),
        (Chars::Latin1(left), Chars::Utf16(right)) => compare_common(left, right),
        (Chars::Utf16(left), Chars::Latin1(right)) => compare_common(right, left).map(Ordering::reverse),
        (Chars::Utf16(left), Chars::Utf16(right)) => compare_common(left, right),
    };
    order.map_or_else(|| collate(vm, strings, options), |order| Ok(Value::int32(order as i32)))
}

#[inline(never)]
fn collate(vm: &mut Vm, strings: [Gc<JsString>; 2], options: Options) -> JsResult<Value> {
    let is_numeric = options.flag(vm, "numeric")? == Some(true);
    let sensitivity = options.choice(vm, "sensitivity", "base accent case variant")?.unwrap_or("variant");
    let texts = strings
        .map(|string| vm.string_text(string))
        .map(|text| if text.is_ascii() { text } else { normalized(&text, "NFD") });
    let [left, right] = if is_numeric { with_sortable_numbers(texts) } else { texts };
    fn letters(text: &str) -> impl Iterator<Item = (usize, char)> {
        text.chars().filter(|&character| !is_combining_mark(character)).map(rank)
    }
    fn accents(text: &str) -> impl Iterator<Item = Option<char>> {
        text.chars().map(|character| is_combining_mark(character).then_some(character))
    }
    fn cases(text: &str) -> impl Iterator<Item = bool> {
        text.chars().filter(|&character| !is_combining_mark(character)).map(char::is_uppercase)
    }
    let mut order = letters(&left).cmp(letters(&right));
    if matches!(sensitivity, "accent" | "variant") {
        order = order.then_with(|| accents(&left).cmp(accents(&right)));
    }
    if matches!(sensitivity, "case" | "variant") {
        order = order.then_with(|| cases(&left).cmp(cases(&right)));
    }
    Ok(Value::int32(order as i32))
}

/// The texts with each run of digits preceded by its length without leading zeros, so that they sort as numbers.
fn with_sortable_numbers(texts: [String; 2]) -> [String; 2] {
    texts.map(|text| {
        let runs = text.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
        let spelled = runs.map(String::from_utf8_lossy).map(|run| match run.trim_start_matches('0') {
            digits if run.as_bytes()[0].is_ascii_digit() => format!("{:09}{digits}", digits.len()),
            _ => run.into_owned(),
        });
        spelled.collect()
    })
}
