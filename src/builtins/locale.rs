//! The arguments of the methods that take a locale, which can only be American English, and numbers in that.

use crate::heap::{Gc, Object, Value};
use crate::runtime::{JsResult, Thrown, Vm};

/// The object of options that follows a locale.
#[derive(Clone, Copy)]
pub(super) struct Options(Option<Gc<Object>>);

/// The error for what only `Intl` could do.
pub(super) fn unsupported(vm: &mut Vm, what: &str) -> Thrown {
    vm.range_error(format!("{what} is not supported, as Fanlight leaves out Intl and knows only some of en-US"))
}

impl Options {
    /// Throws unless the locale is American English, and each option is among the `known` ones.
    #[inline]
    pub fn read(vm: &mut Vm, locale: Value, options: Value, known: &str) -> JsResult<Options> {
        if locale.is_undefined() && options.is_undefined() {
            Ok(Options(None))
        } else {
            Self::check(vm, locale, options, known)
        }
    }

    fn check(vm: &mut Vm, locale: Value, options: Value, known: &str) -> JsResult<Options> {
        if !locale.is_undefined() {
            let name = vm.to_string(locale).map(|name| vm.string_text(name))?;
            if !["", "default", "en", "en-us"].contains(&name.split(',').next().unwrap_or("").to_lowercase().as_str()) {
                return Err(unsupported(vm, &format!("The locale {}", vm.describe(locale))));
            }
        }
        let Some(object) = options.as_object() else { return Ok(Options(None)) };
        for key in vm.enumerable_own_names(object)? {
            let name = vm.key_text(key);
            if !known.split(' ').any(|known| known == name) && !vm.get(object, key)?.is_undefined() {
                return Err(unsupported(vm, &format!("The option {name}")));
            }
        }
        Ok(Options(Some(object)))
    }

    #[inline]
    fn get(self, vm: &mut Vm, name: &str) -> JsResult<Option<Value>> {
        Ok(self.0.map(|object| vm.get_by_name(object, name)).transpose()?.filter(|value| !value.is_undefined()))
    }

    #[inline]
    pub fn flag(self, vm: &mut Vm, name: &str) -> JsResult<Option<bool>> {
        Ok(self.get(vm, name)?.map(|value| vm.to_boolean(value)))
    }

    /// One of the words of `choices`.
    #[inline]
    pub fn choice(self, vm: &mut Vm, name: &str, choices: &'static str) -> JsResult<Option<&'static str>> {
        let Some(value) = self.get(vm, name)? else { return Ok(None) };
        let text = vm.to_string(value).map(|text| vm.string_text(text))?;
        let chosen = choices.split(' ').find(|&choice| choice == text);
        chosen.map(Some).ok_or_else(|| unsupported(vm, &format!("{} for the option {name}", vm.describe(value))))
    }

    fn count(self, vm: &mut Vm, name: &str) -> JsResult<Option<usize>> {
        match self.get(vm, name)?.map(|value| vm.to_number(value)).transpose()? {
            Some(count) if !(0.0..=100.0).contains(&count) => {
                Err(vm.range_error(format!("{name} value is out of range.")))
            }
            count => Ok(count.map(|count| count as usize)),
        }
    }
}

/// What `toLocaleString` makes of the number that `decimal` spells, without an exponent.
pub(super) fn format_number(vm: &mut Vm, decimal: &str, locale: Value, options: Value) -> JsResult<Value> {
    let known = "style currency useGrouping minimumIntegerDigits minimumFractionDigits maximumFractionDigits";
    let options = Options::read(vm, locale, options, known)?;
    let style = options.choice(vm, "style", "decimal percent currency")?;
    let (before, after, shift, usual) = match (style, options.choice(vm, "currency", "USD EUR GBP INR JPY")?) {
        (Some("currency"), None) => return Err(vm.type_error("Currency code is required with currency style.")),
        (Some("currency"), Some("USD")) => ("$", "", 0, 2..2),
        (Some("currency"), Some("EUR")) => ("€", "", 0, 2..2),
        (Some("currency"), Some("GBP")) => ("£", "", 0, 2..2),
        (Some("currency"), Some("INR")) => ("₹", "", 0, 2..2),
        (Some("currency"), _) => ("¥", "", 0, 0..0),
        (Some("percent"), _) => ("", "%", 2, 0..0),
        _ => ("", "", 0, 0..3),
    };
    let width = options.count(vm, "minimumIntegerDigits")?.unwrap_or(1).max(1);
    let (least, most) = (options.count(vm, "minimumFractionDigits")?, options.count(vm, "maximumFractionDigits")?);
    let least = least.unwrap_or(most.map_or(usual.start, |most| most.min(usual.start)));
    let most = most.unwrap_or(usual.end.max(least));
    if most < least {
        return Err(vm.range_error("maximumFractionDigits value is out of range."));
    }
    let is_grouped = options.flag(vm, "useGrouping")? != Some(false);
    let (sign, magnitude) = decimal.strip_prefix('-').map_or(("", decimal), |magnitude| ("-", magnitude));
    let mut text = format!("{sign}{before}");
    if magnitude.starts_with(|first: char| first.is_ascii_digit()) {
        let digits = rounded(magnitude, shift + most);
        let (whole, fraction) = digits.split_at(digits.len() - most);
        let whole = format!("{:0>width$}", whole.trim_start_matches('0'));
        for (position, digit) in whole.char_indices() {
            text.extend((is_grouped && position > 0 && (whole.len() - position).is_multiple_of(3)).then_some(','));
            text.push(digit);
        }
        let fraction = &fraction[..fraction.trim_end_matches('0').len().max(least)];
        text.extend([if fraction.is_empty() { "" } else { "." }, fraction]);
    } else {
        text += &magnitude.replace("inf", "∞");
    }
    Ok(vm.new_string(&(text + after)).into())
}

/// The digits of `magnitude` up to `places` after its point, with a half rounded up.
fn rounded(magnitude: &str, places: usize) -> String {
    let (whole, fraction) = magnitude.split_once('.').unwrap_or((magnitude, ""));
    let mut digits = format!("0{whole}{fraction:0<places$.places$}").into_bytes();
    if fraction.as_bytes().get(places) >= Some(&b'5') {
        let last = digits.iter().rposition(|&digit| digit != b'9').expect("it starts with 0");
        digits[last] += 1;
        digits[last + 1..].fill(b'0');
    }
    digits.into_iter().map(char::from).collect()
}
