//! Executes a graph as it stands after any phase.
