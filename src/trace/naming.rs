//! The names by which a user picks a function: `run`, or where that is not enough, `Task.run` or `run:12`.

use std::collections::BTreeMap;

use super::{Compilation, Event, EventKind, Place, Trace};
use crate::bytecode::FunctionCode;

/// What a function is known by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name<'a> {
    pub own: &'a str,
    /// The class of which it is a method.
    pub owner: Option<&'a str>,
    /// The line on which it starts, unless it is in no script.
    pub line: Option<u32>,
}

impl<'a> Name<'a> {
    pub fn of(function: &'a FunctionCode) -> Self {
        // Stack traces call the owner of a literal's method `Object`, which tells nothing apart.
        let owner = function.owner_name.as_deref().filter(|&owner| owner != "Object");
        Self { own: &function.display_name, owner, line: Some(function.source.line_number(function.span.start)) }
    }

    /// Each way to ask for it, the plainest first.
    pub fn spellings(self) -> impl Iterator<Item = String> {
        let Self { own, owner, line } = self;
        let qualified = [owner.map(|owner| format!("{owner}.{own}")), line.map(|line| format!("{own}:{line}"))];
        [own.to_owned()].into_iter().chain(qualified.into_iter().flatten())
    }

    /// Whether `wanted` asks for it.
    pub fn is(self, wanted: &str) -> bool {
        wanted.contains(self.own) && self.spellings().any(|spelling| spelling == wanted)
    }
}

/// The distinct `names`, each with its plainest spelling that none of the others has.
pub fn tell_apart<'a>(names: impl IntoIterator<Item = Name<'a>>) -> BTreeMap<Name<'a>, String> {
    let mut apart: BTreeMap<_, _> = names.into_iter().map(|name| (name, String::new())).collect();
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    apart.keys().flat_map(|name| name.spellings()).for_each(|spelling| *counts.entry(spelling).or_default() += 1);
    for (name, plainest) in &mut apart {
        *plainest = name.spellings().min_by_key(|spelling| counts[spelling]).unwrap_or_default();
    }
    apart
}

impl Trace {
    fn name_at<'a>(&self, own: &'a str, owner: &'a Option<String>, place: Option<Place>) -> Name<'a> {
        Name { own, owner: owner.as_deref(), line: place.map(|place| self.line(place)) }
    }

    pub fn name_of<'a>(&self, compilation: &'a Compilation) -> Name<'a> {
        let body = &compilation.bodies[0];
        self.name_at(&body.name, &body.owner, body.place)
    }

    /// Every function that is declared or was compiled, with the spelling that picks it.
    pub fn names(&self) -> BTreeMap<Name<'_>, String> {
        let declared = self.functions.iter().map(|it| self.name_at(&it.name, &it.owner, Some(it.place)));
        tell_apart(declared.chain(self.compilations.iter().map(|compilation| self.name_of(compilation))))
    }

    /// Whether `event` says why a compilation of `function` was abandoned.
    pub fn abandons(&self, event: &Event, function: &str) -> bool {
        event.kind == EventKind::Abandoned
            && self.functions.iter().any(|it| {
                event.place == Some(it.place) && self.name_at(&it.name, &it.owner, Some(it.place)).is(function)
            })
    }

    /// The index of a compilation of `function`: the last, unless `ordinal` says which.
    pub fn find(&self, function: &str, ordinal: Option<u32>) -> Option<usize> {
        let is_wanted = |found: &Compilation| ordinal.is_none_or(|ordinal| found.ordinal == ordinal);
        self.compilations.iter().rposition(|found| is_wanted(found) && self.name_of(found).is(function))
    }
}
