//! Source text and positions in it.

use std::cell::OnceCell;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// A place as a person names it. Both numbers start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Position {
    pub line: u32,
    /// Counts UTF-16 code units, as JavaScript and editors do.
    pub column: u32,
}

/// The text of one script.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Source {
    /// The file's name, as messages show it.
    pub name: String,
    pub text: String,
    /// Part of the standard library: it may use internal names, and stack traces leave it out.
    #[serde(skip)]
    pub is_builtin: bool,
    /// A file that a module imports.
    #[serde(skip)]
    pub is_imported: bool,
    #[serde(skip)]
    line_starts: OnceCell<Vec<u32>>,
}

pub(super) fn ends_line(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{2028}' | '\u{2029}')
}

impl Source {
    /// A user's script.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            is_builtin: false,
            is_imported: false,
            line_starts: OnceCell::new(),
        }
    }

    /// A file that a module imports.
    pub fn imported(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { is_imported: true, ..Self::new(name, text) }
    }

    /// A part of the standard library.
    pub fn builtin(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { is_builtin: true, ..Self::new(name, text) }
    }

    /// The text that `span` covers.
    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    /// The line of the byte at `offset`, from 1.
    pub fn line_number(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset).max(1) as u32
    }

    /// The line and column of the byte at `offset`. A byte order mark takes no column.
    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_number(offset) as usize;
        let start = self.line_starts()[line - 1] as usize;
        let end = self.text.floor_char_boundary(offset as usize).max(start);
        Position { line: line as u32, column: self.text[start..end].encode_utf16().count() as u32 + 1 }
    }

    /// The bytes of line number `line`, without its terminator. Empty beyond the last line.
    pub fn line_span(&self, line: u32) -> Span {
        let start = self.line_starts().get(line.saturating_sub(1) as usize).copied().unwrap_or(self.text.len() as u32);
        let rest = &self.text[start as usize..];
        Span { start, end: start + rest.find(ends_line).unwrap_or(rest.len()) as u32 }
    }

    /// The text of line number `line`, without its terminator.
    pub fn line(&self, line: u32) -> &str {
        self.slice(self.line_span(line))
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let text = &self.text;
            let first = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len_utf8() } else { 0 };
            let later = text
                .match_indices(ends_line)
                .filter(|(offset, _)| !text[*offset..].starts_with("\r\n"))
                .map(|(offset, terminator)| offset + terminator.len());
            [first].into_iter().chain(later).map(|start| start as u32).collect()
        })
    }
}
