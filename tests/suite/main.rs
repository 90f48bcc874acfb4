//! The integration tests, in one binary so that they link once.

mod builder;
mod cases;
mod differential;
mod folding;
mod graph_reducer;
mod links;
mod random;
mod specialization;
mod representation;
mod rules;
mod speculation;
mod support;
mod tiering;
mod traces;
mod typed_lowering;
mod types;
mod verifier;
