//! Source text and positions in it.

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// The text of one script.
#[derive(Debug)]
pub struct Source {
    /// The file's name, as messages show it.
    pub name: String,
    pub text: String,
    /// Part of the standard library: it may use internal names, and stack traces leave it out.
    pub is_builtin: bool,
}
