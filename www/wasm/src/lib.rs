//! The bindings between the page and the engine.
