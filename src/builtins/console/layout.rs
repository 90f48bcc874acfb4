//! Arranges the entries of an inspected object on one line, in columns, or one to a line.

use std::fmt::Write;

pub const LINE_WIDTH: usize = 80;
const MAX_COLUMNS: usize = 12;
/// The `, ` between entries.
const SEPARATOR: usize = 2;

/// How many columns of a terminal `text` takes.
pub fn width(text: &str) -> usize {
    unicode_width::UnicodeWidthStr::width(text)
}

/// An object that is ready to be written out.
pub struct Listing {
    /// All that comes before the entries, such as `Map(2) {`.
    pub opening: String,
    pub closing: char,
    pub entries: Vec<String>,
    pub indentation: usize,
}

impl Listing {
    /// The entries on one line, if they fit.
    pub fn on_one_line(&self) -> Option<String> {
        const MARGIN: usize = 10;
        // Like Node, this counts code units rather than columns.
        let length = |text: &str| text.encode_utf16().count();
        let total = self.entries.iter().map(|entry| length(entry) + SEPARATOR).sum::<usize>();
        let fits = total + self.indentation + length(&self.opening) + MARGIN <= LINE_WIDTH;
        let is_flat = self.entries.iter().chain([&self.opening]).all(|text| !text.contains('\n'));
        (fits && is_flat).then(|| format!("{} {} {}", self.opening, self.entries.join(", "), self.closing))
    }

    pub fn on_many_lines(&self) -> String {
        let line_break = format!("\n{}", " ".repeat(self.indentation));
        let body = self.entries.join(&format!(",{line_break}  "));
        format!("{}{line_break}  {body}{line_break}{}", self.opening, self.closing)
    }

    /// Joins the first `count` entries, if they are many and short, into rows of a roughly square block.
    /// Gives whether it did.
    pub fn make_columns(&mut self, count: usize, aligns_right: bool) -> bool {
        /// How much taller than wide a character is.
        const ASPECT: f64 = 2.5;
        let widths: Vec<usize> = self.entries[..count].iter().map(|entry| width(entry)).collect();
        let widest = widths.iter().max().unwrap_or(&0) + SEPARATOR;
        let total = widths.iter().sum::<usize>() + SEPARATOR * count;
        let is_even = total > 5 * widest || widest <= 6 + SEPARATOR;
        if self.entries.len() <= 6 || !is_even || widest * 3 + self.indentation >= LINE_WIDTH {
            return false;
        }
        let unevenness = (widest as f64 - total as f64 / self.entries.len() as f64).sqrt();
        let typical = (widest as f64 - 3.0 - unevenness).max(1.0);
        let square = ((ASPECT * typical * count as f64).sqrt() / typical).round() as usize;
        let columns = square.min((LINE_WIDTH - self.indentation) / widest).min(MAX_COLUMNS);
        if columns <= 1 {
            return false;
        }
        let column_width = |column: usize| widths.iter().skip(column).step_by(columns).copied().max().unwrap_or(0);
        let join = |row: &[String]| {
            let mut line = String::new();
            for (column, entry) in row.iter().enumerate() {
                let padding = " ".repeat(column_width(column) - width(entry));
                _ = match (aligns_right, column + 1 == row.len()) {
                    (true, false) => write!(line, "{padding}{entry}, "),
                    (true, true) => write!(line, "{padding}{entry}"),
                    (false, false) => write!(line, "{entry}, {padding}"),
                    (false, true) => write!(line, "{entry}"),
                };
            }
            line
        };
        let rows: Vec<String> = self.entries[..count].chunks(columns).map(join).collect();
        self.entries.splice(..count, rows);
        true
    }
}
