//! The integration tests, in one binary so that they link once.

mod builder;
mod bytecode;
mod cases;
mod collector;
mod differential;
mod folding;
mod graph_reducer;
mod heap;
mod language;
mod links;
mod machine_code;
mod modules;
mod patterns;
mod runtime;
mod random;
mod representation;
mod rules;
mod settings;
mod specialization;
mod speculation;
mod support;
mod tiering;
mod traces;
mod typed_lowering;
mod types;
mod verifier;
