//! The integration tests, in one binary so that they link once.

mod builder;
mod cases;
mod graph_reducer;
mod links;
mod support;
mod tiering;
mod verifier;
