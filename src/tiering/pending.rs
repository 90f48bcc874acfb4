//! The back end's interface, for as long as there is no back end.

use crate::heap::Gc;
use crate::ir::{Graph, Schedule};
use crate::runtime::{Entry, Vm};

pub struct Listing;

pub struct Assembled {
    pub listing: Option<Listing>,
}

impl Assembled {
    pub fn code_bytes(&self) -> usize {
        0
    }
}

pub struct Options {
    pub is_osr: bool,
    pub entry: Option<Gc<Entry>>,
    pub wants_listing: bool,
}

pub fn compile(_: &Vm, _: &Graph, _: &Schedule, _: Options) -> Result<Assembled, String> {
    Ok(Assembled { listing: None })
}

pub fn host_support() -> Result<(), &'static str> {
    Err("there is no back end yet")
}
