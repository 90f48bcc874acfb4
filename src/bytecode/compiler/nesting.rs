//! Bounds how deeply a source nests, before anything recursive reads it.
//!
//! oxc's parser and every pass over its tree recurse without a limit. So a rough lexer first counts, for each open
//! bracket, the tokens that could still be waiting for their operands. It is an estimate: only a
//! parser can always tell a division from a regular expression. The hosts catch the overflow if a source misleads it.

use super::CompileError;
use crate::bytecode::Span;
use crate::bytecode::source::ends_line;
use crate::limits;

/// The cost of what takes the parser through all its levels of precedence: a bracket or an arrow.
const BRACKET: u32 = 4;
/// The cost of what takes time and memory for each of its kind around it: `with`, whose objects each name consults, and
/// an assignment in parentheses, which oxc first tries as an arrow's parameter.
const QUADRATIC: u32 = limits::NESTING / 200;

#[derive(Clone, Copy, Default, PartialEq)]
enum Opener {
    #[default]
    Bracket,
    /// The parenthesis after `if`, `for`, `while` or `with`.
    StatementHead,
    /// `${` in a template.
    Substitution,
}

#[derive(Clone, Copy, Default)]
struct Level {
    opener: Opener,
    /// The depth of the levels around this one.
    outside: u32,
    statements: u32,
    operators: u32,
    /// Each `do` whose `while` is yet to come.
    open_loops: u32,
    /// It is within parentheses, and has had no assignment yet.
    may_be_parameters: bool,
}

/// What the last token was.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Operand,
    Operator,
    Dot,
    HeadKeyword,
    Semicolon,
    Brace,
}

struct Scanner<'a> {
    text: &'a str,
    position: usize,
    outer: Vec<Level>,
    level: Level,
    last: Last,
    after_newline: bool,
    deepest: u32,
}

/// An upper estimate of the depth of the syntax tree, or an error if that is too deep.
pub fn measure(text: &str) -> Result<u32, CompileError> {
    if text.len() > limits::SOURCE_BYTES {
        let message = format!("A script may have at most {} MiB", limits::SOURCE_BYTES >> 20);
        return Err(CompileError { message, span: Span::default() });
    }
    let mut scanner = Scanner {
        text,
        position: 0,
        outer: Vec::new(),
        level: Level::default(),
        last: Last::Operator,
        after_newline: false,
        deepest: 0,
    };
    while let Some(&byte) = text.as_bytes().get(scanner.position) {
        let start = scanner.position as u32;
        let character = if byte.is_ascii() { Some(byte.into()) } else { scanner.rest().chars().next() };
        let Some(character) = character.filter(|&character| character != ' ') else {
            scanner.position += 1;
            continue;
        };
        scanner.token(character);
        scanner.deepest = scanner.deepest.max(scanner.depth());
        if scanner.deepest > limits::NESTING {
            let span = Span { start, end: scanner.position as u32 };
            let is_chain = scanner.level.operators > limits::NESTING / 2;
            let fault = if is_chain { "This expression is too long" } else { "This code is nested too deeply" };
            let message = format!(
                "{fault}: the limit is {}, where an operator counts 1 and a bracket {BRACKET}",
                limits::NESTING
            );
            return Err(CompileError { message, span });
        }
    }
    Ok(scanner.deepest)
}

const IS_ASCII_WORD_PART: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'#' | b'\\');
        byte += 1;
    }
    table
};

#[inline(always)]
fn is_word_part(character: char) -> bool {
    if character.is_ascii() { IS_ASCII_WORD_PART[character as usize] } else { character.is_alphanumeric() }
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn depth(&self) -> u32 {
        self.level.outside + self.level.statements + self.level.operators
    }

    fn skip_until(&mut self, found: Option<usize>) -> &'a str {
        let skipped = &self.rest()[..found.unwrap_or(self.rest().len())];
        self.position += skipped.len();
        skipped
    }

    #[inline(always)]
    fn token(&mut self, first: char) {
        if first.is_whitespace() || first == '\u{feff}' {
            self.after_newline |= ends_line(first);
            self.position += first.len_utf8();
            return;
        }
        if matches!(first, '/' | '#' | '<' | '-') && self.skip_comment() {
            return;
        }
        self.last = if is_word_part(first) {
            let word = self.skip_word();
            self.word(word)
        } else {
            if self.last == Last::Semicolon {
                self.end_statement();
            }
            self.position += first.len_utf8();
            self.punctuator(first)
        };
        self.after_newline = false;
    }

    /// Gives whether there was one.
    fn skip_comment(&mut self) -> bool {
        let rest = self.rest();
        let is_html_comment = rest.starts_with("<!--") || self.after_newline && rest.starts_with("-->");
        if rest.starts_with("//") || rest.starts_with("#!") || is_html_comment {
            self.skip_until(rest.find(ends_line));
        } else if let Some(comment) = rest.strip_prefix("/*") {
            let end = memchr::memmem::find(comment.as_bytes(), b"*/");
            self.after_newline |= self.skip_until(end.map(|end| end + 4)).contains(ends_line);
        }
        self.rest().len() < rest.len()
    }

    #[inline(always)]
    fn skip_word(&mut self) -> &'a str {
        let rest = self.rest();
        let plain = rest.bytes().take_while(|&byte| IS_ASCII_WORD_PART[usize::from(byte)]).count();
        self.skip_until(match rest.as_bytes().get(plain) {
            Some(0x80..) => rest.find(|character| !is_word_part(character)),
            _ => Some(plain),
        })
    }

    fn end_statement(&mut self) {
        self.level.statements = 0;
        self.level.operators = 0;
    }

    #[inline(always)]
    fn word(&mut self, word: &str) -> Last {
        if self.last == Last::Dot {
            return Last::Operand;
        }
        let may_end =
            matches!(self.last, Last::Semicolon | Last::Brace) || self.last == Last::Operand && self.after_newline;
        let closes_loop = word == "while" && may_end && self.level.open_loops > 0;
        let continues = closes_loop || matches!(word, "else" | "catch" | "finally" | "in" | "instanceof" | "extends");
        if may_end && !continues || word == "case" {
            self.end_statement();
        }
        self.level.open_loops += u32::from(word == "do");
        match word {
            "while" if closes_loop => {
                self.level.open_loops -= 1;
                Last::HeadKeyword
            }
            "if" | "for" | "while" | "with" | "do" => {
                self.level.statements +=
                    std::mem::take(&mut self.level.operators) + if word == "with" { QUADRATIC } else { 1 };
                Last::HeadKeyword
            }
            "else" => {
                self.level.operators = 0;
                Last::Operator
            }
            "await" if self.last == Last::HeadKeyword => Last::HeadKeyword,
            "return" | "throw" | "case" | "function" | "class" => Last::Operator,
            "new" | "typeof" | "void" | "delete" | "await" | "yield" | "in" | "instanceof" => self.operator(1),
            "extends" => {
                // Unlike an operator, this goes on nesting after a closing brace.
                self.level.statements += BRACKET;
                Last::Operator
            }
            _ => Last::Operand,
        }
    }

    fn operator(&mut self, cost: u32) -> Last {
        self.level.operators += cost;
        Last::Operator
    }

    #[inline(always)]
    fn punctuator(&mut self, character: char) -> Last {
        match character {
            '(' if self.last == Last::HeadKeyword => self.open(Opener::StatementHead),
            '{' if self.last == Last::Brace => {
                self.end_statement();
                self.open(Opener::Bracket)
            }
            '(' | '[' | '{' => {
                let may_be_parameters = character == '(' && self.last != Last::Operand;
                let last = self.open(Opener::Bracket);
                self.level.may_be_parameters = may_be_parameters;
                last
            }
            ')' | ']' | '}' => {
                let opener = self.level.opener;
                self.level = self.outer.pop().unwrap_or_default();
                match opener {
                    Opener::Substitution => self.template(),
                    Opener::StatementHead => Last::Operator,
                    Opener::Bracket if character == '}' => Last::Brace,
                    Opener::Bracket => Last::Operand,
                }
            }
            ';' => Last::Semicolon,
            ',' => {
                self.level.operators = 0;
                Last::Operator
            }
            '"' | '\'' => self.string(character as u8),
            '`' => {
                self.operator(1);
                self.template()
            }
            '/' if self.last != Last::Operand => self.regular_expression(),
            '.' => {
                self.operator(1);
                Last::Dot
            }
            '+' | '-' if self.last == Last::Operand && self.rest().starts_with(character) => {
                self.position += 1;
                Last::Operand
            }
            '=' if self.rest().starts_with('>') => self.operator(BRACKET - 1),
            '=' if self.level.may_be_parameters && self.last != Last::Operator && !self.rest().starts_with('=') => {
                self.level.may_be_parameters = false;
                self.level.outside += QUADRATIC;
                self.operator(1)
            }
            _ => self.operator(1),
        }
    }

    fn open(&mut self, opener: Opener) -> Last {
        // A call or an index nests what came before it.
        if self.last == Last::Operand {
            self.operator(1);
        }
        let inner = Level { opener, outside: self.depth() + BRACKET, ..Level::default() };
        self.outer.push(std::mem::replace(&mut self.level, inner));
        Last::Operator
    }

    /// Moves past the first unescaped byte that `ends` accepts, and gives it.
    fn skip_quoted(&mut self, mut ends: impl FnMut(u8, &[u8]) -> bool) -> Option<u8> {
        let bytes = self.text.as_bytes();
        while let Some(&byte) = bytes.get(self.position) {
            self.position += 1;
            let after = &bytes[self.position..];
            if byte == b'\\' {
                self.position += if after.starts_with(b"\r\n") { 2 } else { after.len().min(1) };
            } else if ends(byte, after) {
                return Some(byte);
            }
        }
        None
    }

    fn string(&mut self, quote: u8) -> Last {
        self.skip_quoted(|byte, _| byte == quote || byte == b'\n');
        Last::Operand
    }

    fn template(&mut self) -> Last {
        if self.skip_quoted(|byte, after| byte == b'`' || byte == b'$' && after.starts_with(b"{")) != Some(b'$') {
            return Last::Operand;
        }
        self.position += 1;
        self.last = Last::Operator;
        self.open(Opener::Substitution)
    }

    fn regular_expression(&mut self) -> Last {
        let (mut in_class, mut open, mut deepest) = (false, 0u32, 0);
        self.skip_quoted(|byte, _| {
            match byte {
                b'(' | b')' if in_class => {}
                b'(' | b'[' => open += 1,
                b')' | b']' => open = open.saturating_sub(1),
                _ => {}
            }
            deepest = deepest.max(open);
            in_class = byte == b'[' || in_class && byte != b']';
            byte == b'\n' || byte == b'/' && !in_class
        });
        self.deepest = self.deepest.max(self.depth() + deepest * BRACKET);
        Last::Operand
    }
}
