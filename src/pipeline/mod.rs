//! The phases, as data, and their driver.

mod description;
mod driver;
mod names;
mod phases;

pub use description::{Order, Part, Pipeline, Probes};
pub use driver::{Abandoned, Caution, Job, Optimized};
pub use names::unknown;
