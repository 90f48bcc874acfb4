//! What a character, a class or an escape matches.

use oxc_regular_expression::ast::*;
use rustc_hash::FxHashSet;

use super::flags::Flags;
use super::unicode::{canonical, property_members, property_strings, with_other_cases};
use crate::runtime::pattern::CharacterSet;

/// The members of a class. With the `v` flag, some may be strings of any other length than 1.
#[derive(Default)]
pub struct Members {
    pub characters: CharacterSet,
    pub strings: Vec<Vec<u32>>,
}

impl From<CharacterSet> for Members {
    fn from(characters: CharacterSet) -> Members {
        Members { characters, strings: Vec::new() }
    }
}

/// `set` and whatever else matches it under `flags`.
fn cased(set: CharacterSet, flags: Flags) -> CharacterSet {
    if flags.contains(Flags::IGNORE_CASE) { with_other_cases(&set, flags.is_unicode()) } else { set }
}

pub fn of_character(character: u32, flags: Flags) -> CharacterSet {
    cased(CharacterSet::range(character..character + 1), flags)
}

pub fn of_escape(escape: &CharacterClassEscape, flags: Flags) -> CharacterSet {
    use CharacterClassEscapeKind::*;
    let set = match escape.kind {
        D | NegativeD => CharacterSet::range(0x30..0x3A),
        S | NegativeS => CharacterSet::spaces(),
        W | NegativeW => CharacterSet::word(flags.folds_unicode()),
    };
    if matches!(escape.kind, D | S | W) { set } else { set.complement() }
}

fn of_strings(strings: impl IntoIterator<Item = Vec<u32>>, flags: Flags) -> Members {
    let (singles, mut strings): (Vec<_>, Vec<_>) = strings.into_iter().partition(|string| string.len() == 1);
    for character in strings.iter_mut().flatten().filter(|_| flags.contains(Flags::IGNORE_CASE)) {
        *character = canonical(*character, true);
    }
    Members { characters: cased(singles.iter().map(|single| single[0]..single[0] + 1).collect(), flags), strings }
}

pub fn of_property(escape: &UnicodePropertyEscape, flags: Flags) -> Result<Members, String> {
    let name = escape.value.map_or_else(|| escape.name.to_string(), |value| format!("{}={value}", escape.name));
    let unknown = || format!("Invalid property name `{name}`");
    if escape.strings {
        return Ok(of_strings(property_strings(&name).ok_or_else(unknown)?, flags));
    }
    let set = property_members(&name).ok_or_else(unknown)?;
    Ok(Members::from(match escape.negative {
        false => cased(set, flags),
        true if flags.contains(Flags::UNICODE_SETS) => cased(set, flags).complement(),
        true => cased(set.complement(), flags),
    }))
}

fn of_part(part: &CharacterClassContents, flags: Flags) -> Result<Members, String> {
    use CharacterClassContents::*;
    Ok(match part {
        Character(character) => of_character(character.value, flags).into(),
        CharacterClassRange(range) => cased(CharacterSet::range(range.min.value..range.max.value + 1), flags).into(),
        CharacterClassEscape(escape) => of_escape(escape, flags).into(),
        UnicodePropertyEscape(escape) => of_property(escape, flags)?,
        NestedCharacterClass(class) => of_class(class, flags)?,
        ClassStringDisjunction(strings) => {
            of_strings(strings.body.iter().map(|string| string.body.iter().map(|it| it.value).collect()), flags)
        }
    })
}

pub fn of_class(class: &CharacterClass, flags: Flags) -> Result<Members, String> {
    let mut members = Members::default();
    if class.kind == CharacterClassContentsKind::Union {
        let (mut listed, mut ranges) = (Vec::new(), Vec::new());
        for part in &class.body {
            match part {
                CharacterClassContents::Character(character) => listed.push(character.value..character.value + 1),
                CharacterClassContents::CharacterClassRange(range) => listed.push(range.min.value..range.max.value + 1),
                _ => {
                    let part = of_part(part, flags)?;
                    ranges.extend(part.characters.ranges());
                    members.strings.extend(part.strings);
                }
            }
        }
        ranges.extend(cased(listed.into_iter().collect(), flags).ranges());
        members.characters = ranges.into_iter().collect();
    } else if let Some((first, others)) = class.body.split_first() {
        let keeps: fn(bool, bool) -> bool = match class.kind {
            CharacterClassContentsKind::Intersection => |left, right| left && right,
            _ => |left, right| left && !right,
        };
        members = of_part(first, flags)?;
        for other in others {
            let other = of_part(other, flags)?;
            let strings: FxHashSet<&Vec<u32>> = other.strings.iter().collect();
            members.strings.retain(|string| keeps(true, strings.contains(string)));
            members.characters = members.characters.combine(&other.characters, keeps);
        }
    }
    Ok(if class.negative { members.characters.complement().into() } else { members })
}
