//! The phases, as data, and their driver.

mod description;
mod driver;
mod phases;

pub use description::{Order, Part, Pipeline};
pub use driver::{Abandoned, Caution, Job, Optimized};
