//! Turns a scheduled graph into x86-64, and runs it.
