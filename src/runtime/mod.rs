//! The language's operations, frames and their reconstruction, the interpreter and inline caches.
