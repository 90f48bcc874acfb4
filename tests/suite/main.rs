//! The integration tests, in one binary so that they link once.

mod builder;
mod cases;
mod graph_reducer;
mod differential;
mod links;
mod random;
mod types;
mod support;
mod tiering;
mod verifier;
