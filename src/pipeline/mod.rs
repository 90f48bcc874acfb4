//! The phases, as data, and their driver.

mod description;
mod driver;
mod names;
mod phases;

pub use description::{Order, Part, Pipeline, Probes, SecondThread};
pub use driver::{Abandoned, Caution, Job, Optimized, Specialized};
pub use names::{closest, unknown};
