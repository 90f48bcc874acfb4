//! `JSON`.

mod parse;
mod stringify;

use crate::runtime::family::{native, tag};
use crate::runtime::{Family, Intrinsic};

pub static JSON: Family = Family::namespace(Intrinsic::JSON).statics(&[
    native("parse", 2, parse::parse),
    native("stringify", 3, stringify::stringify),
    tag("JSON"),
]);
