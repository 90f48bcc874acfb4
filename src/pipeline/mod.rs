//! The phases, as data, and their driver.

mod description;

pub use description::{Order, Part, Pipeline};
