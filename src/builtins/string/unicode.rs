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
    let decoded = char::decode_utf16(std::iter::once(first).chain(text.get(index + 1))).next()?;
    Some(decoded.map_or(first.into(), u32::from))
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
fn change_case(vm: &mut Vm, args: Args, of_ascii: impl Fn(&u8) -> u8, of_text: fn(&str) -> String) -> JsResult<Value> {
    let string = this_string(vm, args)?;
    match vm.chars(string) {
        Chars::Latin1(bytes) if bytes.iter().all(|byte| byte.is_ascii() && of_ascii(byte) == *byte) => {
            Ok(string.into())
        }
        Chars::Latin1(&[byte @ ..0x80]) => Ok(JsString::single(of_ascii(&byte)).into()),
        Chars::Latin1(bytes) if bytes.is_ascii() => Ok(vm.map_latin1(string, of_ascii).into()),
        _ => convert_runs(vm, string, of_text),
    }
}

pub(super) fn to_lower_case(vm: &mut Vm, args: Args) -> JsResult<Value> {
    change_case(vm, args, u8::to_ascii_lowercase, str::to_lowercase)
}

pub(super) fn to_upper_case(vm: &mut Vm, args: Args) -> JsResult<Value> {
    change_case(vm, args, u8::to_ascii_uppercase, str::to_uppercase)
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

/// The order of two texts, if the letters or else the cases of their common characters settle it.
#[inline(always)]
fn compare_latin1(left: &[u8], right: &[u8]) -> Option<Ordering> {
    let same = left.iter().zip(right).take_while(|(left, right)| left == right).count();
    let (left, right) = (&left[same..], &right[same..]);
    let rank = |byte: &u8| Some(LATIN1_RANKS[usize::from(*byte)]).filter(|&rank| rank != 0);
    for (left, right) in left.iter().zip(right) {
        if let order @ (Ordering::Less | Ordering::Greater) = rank(left)?.cmp(&rank(right)?) {
            return Some(order);
        }
    }
    match left.len().cmp(&right.len()) {
        Ordering::Equal if left.is_empty() => Some(Ordering::Equal),
        Ordering::Equal => (left.is_ascii() && right.is_ascii()).then(|| right.cmp(left)),
        shorter_first => Some(shorter_first),
    }
}

/// Orders as English dictionaries do: by letters, then by accents, then with lower case first.
pub(super) fn locale_compare(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let strings = [this_string(vm, args)?, vm.to_string(args.get(0))?];
    let options = Options::read(vm, args.get(1), args.get(2), "numeric sensitivity")?;
    vm.flatten(strings[0]);
    vm.flatten(strings[1]);
    if let (Chars::Latin1(left), Chars::Latin1(right)) = (vm.flat_chars(strings[0]), vm.flat_chars(strings[1]))
        && args.get(2).is_undefined()
        && let Some(order) = compare_latin1(left, right)
    {
        return Ok(Value::int32(order as i32));
    }
    collate(vm, strings, options)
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
