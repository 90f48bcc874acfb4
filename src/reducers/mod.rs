//! The graph reducer, and one module per reducer.
