//! Turns bytecode into a graph.
