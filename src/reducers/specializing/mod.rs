//! What the specializers share: what is known of a node before typing, and the guards that keep the heap's records true.

pub mod cells;
mod contents;
mod known;
mod lists;
mod shapes;

pub(super) use contents::Contents;
pub(super) use known::KnownClosure;
pub(super) use lists::APPLY;
pub(super) use shapes::{Certainty, KnownShapes};
