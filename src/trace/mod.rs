//! The event log and its replay, explanations, graph layout and links.

pub mod link;
