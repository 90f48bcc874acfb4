//! The object protocol: the specification's internal methods, for every class of object.
//!
//! An operation that can run JavaScript expects its arguments to be rooted, and pins its result.

mod access;
mod arguments;
mod define;
mod descriptor;
mod keys;
mod operations;
mod own;
mod proxy;
mod typed;

pub use access::Access;
pub use descriptor::Descriptor;
pub use operations::Integrity;
