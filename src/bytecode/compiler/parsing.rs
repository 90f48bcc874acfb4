//! Runs oxc's parser and its checks for early errors.

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_semantic::SemanticBuilder;
use oxc_span::{SPAN, SourceType};

use super::CompileError;
use super::early_errors::Doubted;
use crate::bytecode::{Source, Span};

/// What kind of code a source holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Script,
    /// An entry is run as soon as it is defined. Any other waits for the linker.
    Module {
        is_entry: bool,
    },
    /// One function, put together from two texts. The body must start at `body_start`, or else one leaked into the other.
    Function {
        body_start: u32,
    },
    /// What it may do with `super`, `new.target` and private names depends on its caller, which oxc cannot see.
    Eval {
        is_strict: bool,
    },
}

/// Words by which oxc's complaints about a missing class or function are known.
const CALLER_DEPENDENT: [&str; 5] = [
    "Unexpected new.target",
    "'super' can only be referenced",
    "Super calls",
    "outside class bodies",
    "an enclosing class",
];

fn parse_as<'a>(allocator: &'a Allocator, text: &'a str, source_type: SourceType) -> ParserReturn<'a> {
    let options = ParseOptions { preserve_parens: false, allow_v8_intrinsics: true, ..ParseOptions::default() };
    Parser::new(allocator, text, source_type).with_options(options).parse()
}

pub fn parse<'a>(allocator: &'a Allocator, source: &'a Source, goal: Goal) -> Result<&'a Program<'a>, CompileError> {
    let source_type = if matches!(goal, Goal::Module { .. }) { SourceType::mjs() } else { SourceType::script() };
    let mut parsed = parse_as(allocator, &source.text, source_type);
    if goal == (Goal::Eval { is_strict: true }) {
        // oxc learns of strictness only from a directive. This one has no place in the source.
        let mut inherited = parse_as(allocator, "'use strict'", SourceType::script()).program.directives;
        inherited.iter_mut().for_each(|directive| (directive.span, directive.expression.span) = (SPAN, SPAN));
        parsed.program.directives.extend(inherited);
    }
    let program = &*allocator.alloc(parsed.program);
    let mut diagnostics: Vec<_> = parsed.diagnostics.into_iter().collect();
    let is_unparsed = !diagnostics.is_empty();
    // The library's own tests have checked it.
    if !parsed.panicked && (!source.is_builtin || cfg!(debug_assertions)) {
        diagnostics.extend(SemanticBuilder::new().with_check_syntax_error(true).build(program).diagnostics);
    }
    if !is_unparsed && !diagnostics.is_empty() {
        let doubted = Doubted::of(program);
        diagnostics.retain(|it| !it.labels.iter().any(|label| doubted.covers(&it.message, label.offset())));
    }
    let is_excused = |message: &str| {
        matches!(goal, Goal::Eval { .. })
            && !parsed.panicked
            && CALLER_DEPENDENT.iter().any(|words| message.contains(words))
    };
    let Some(diagnostic) = diagnostics.iter().find(|diagnostic| !is_excused(&diagnostic.message)) else {
        return Ok(program);
    };
    let label = diagnostic.labels.iter().max_by_key(|label| (label.primary(), label.offset()));
    let span = label.map_or(Span::default(), |label| Span { start: label.offset(), end: label.offset() + label.len() });
    let mut message = diagnostic.message.trim_end_matches('.').to_string();
    if let Some(dialect) = is_unparsed.then(|| dialect(allocator, &source.text)).flatten() {
        message = format!("{message}. This looks like {dialect}, and Fanlight runs only plain JavaScript");
    }
    Err(CompileError { message, span })
}

/// Whether a text uses `import`, `export` or `await` as only a module may.
pub fn has_module_syntax(text: &str) -> bool {
    parse_as(&Allocator::default(), text, SourceType::unambiguous()).program.source_type.is_module()
}

/// The language in which a text that is not JavaScript would parse.
fn dialect(allocator: &Allocator, text: &str) -> Option<&'static str> {
    let plain = SourceType::unambiguous();
    let dialects = [
        (plain, None),
        (plain.with_jsx(true), Some("JSX")),
        (plain.with_typescript(true), Some("TypeScript")),
        (plain.with_typescript(true).with_jsx(true), Some("TypeScript with JSX")),
    ];
    let parses = |source_type| parse_as(allocator, text, source_type).diagnostics.is_empty();
    dialects.into_iter().find(|(source_type, _)| parses(*source_type))?.1
}
