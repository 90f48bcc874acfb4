//! Writes compilations in the formats of other people's viewers. `docs/formats.md` describes them.

pub mod graphviz;
pub mod html;
pub mod iongraph;
pub mod turbolizer;
