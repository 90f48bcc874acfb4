//! The integration tests, in one binary so that they link once.

mod builder;
mod cases;
mod differential;
mod graph_reducer;
mod links;
mod folding;
mod random;
mod specialization;
mod representation;
mod rules;
mod speculation;
mod typed_lowering;
mod support;
mod tiering;
mod traces;
mod types;
mod verifier;
