//! Hotness, on-stack replacement, installing and invalidating code.
