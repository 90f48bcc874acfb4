//! What to say of a name that a user got wrong.

use std::fmt::Display;

const MOST_LISTED: usize = 60;

/// The message for a name that is not among `known`, with the one that was probably meant.
pub fn unknown(what: &str, name: &str, known: impl IntoIterator<Item: Display>) -> String {
    let known: Vec<String> = known.into_iter().map(|name| name.to_string()).collect();
    let guess = closest(name, &known).map_or(".".into(), |guess| format!("; did you mean `{guess}`?"));
    let rest = if known.len() > MOST_LISTED { format!(" and {} more", known.len() - MOST_LISTED) } else { "".into() };
    let listed = known[..known.len().min(MOST_LISTED)].join(", ");
    format!("there is no {what} named `{name}`{guess} There are: {listed}{rest}")
}

/// The name that is a few slips of the finger away, or else one that contains it.
pub fn closest<'a>(name: &str, known: &'a [String]) -> Option<&'a String> {
    let most_slips = (name.len() / 3).clamp(1, 3);
    let near = known.iter().filter(|known| known.len().abs_diff(name.len()) <= most_slips && known.len() < 100);
    let slips =
        near.map(|known| (strsim::osa_distance(&known.to_ascii_lowercase(), &name.to_ascii_lowercase()), known));
    let nearest = slips.min().filter(|&(slips, _)| slips <= most_slips).map(|(_, known)| known);
    nearest.or_else(|| known.iter().find(|known| name.len() > 2 && known.contains(name)))
}
