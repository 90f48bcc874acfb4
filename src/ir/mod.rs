//! The graph, its operators and types, scheduling, the verifier and the printer.
