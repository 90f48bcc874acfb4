//! Turns V8's source positions, which are points, into sites and spans.
//!
//! A function's list of bytecode starts with a line without text for each point that its text has, so that a site's
//! `pc` is the point's number. V8's own bytecode follows.

use rustc_hash::FxHashMap;

use super::file::{self, File, FunctionSource, Position};
use crate::bytecode::Span;
use crate::trace::{Body, Compilation, Place, Site};

/// A file that was cut off does not list its inlinings. Their numbers are believed up to this.
const MOST_INLININGS: i64 = 10_000;

/// A function as V8 quotes it, which is from its parameters on.
#[derive(Debug, Default)]
pub struct Function {
    name: String,
    /// With the line breaks that the editor has.
    pub text: String,
    is_whole_script: bool,
    /// Where its spans take the text to start.
    offset: u32,
}

impl Function {
    pub fn find_in(&self, script: &str) -> Option<usize> {
        let named = script.find(&format!("{}{}", self.name, self.text)).map(|start| start + self.name.len());
        named.or_else(|| script.find(&self.text)).filter(|_| !self.text.is_empty())
    }

    pub fn declaration(&self) -> String {
        let Self { name, text, is_whole_script, .. } = self;
        let is_in_name = |letter: char| letter.is_alphanumeric() || "_$".contains(letter);
        let name = name.rsplit(|letter| !is_in_name(letter)).next().filter(|name| !name.is_empty());
        match name.unwrap_or("anonymous") {
            _ if *is_whole_script => text.clone(),
            name if text.split('{').next().is_some_and(|head| head.contains("=>")) => format!("var {name} = {text};\n"),
            name => format!("function {name}{text}\n"),
        }
    }

    /// Moves the spans of `lines` to where `script` has the function.
    pub fn move_to(&mut self, script: &str, lines: &mut [(String, Span)]) -> Option<Place> {
        let start = self.find_in(script)? as u32;
        let old = std::mem::replace(&mut self.offset, start);
        for (_, span) in lines {
            *span = Span { start: span.start - old + start, end: span.end - old + start };
        }
        Some(Place { source: 0, span: Span { start, end: start + self.text.len() as u32 } })
    }
}

/// What is gathered about one function while the graphs are read.
struct Points<'a> {
    source: FunctionSource,
    bytecode: &'a [file::Bytecode],
    /// The script offsets that nodes have, in order.
    offsets: Vec<i64>,
    /// The script offset of each bytecode that made a node.
    by_bytecode: FxHashMap<i64, i64>,
}

/// The functions of a file and their inlinings. The last function stands for all that the file does not quote.
pub struct Positions<'a> {
    functions: Vec<Points<'a>>,
    bodies: Vec<Body>,
}

impl<'a> Positions<'a> {
    pub fn new(file: &'a File) -> Option<Self> {
        let points = |id: &str, source: &FunctionSource| Points {
            source: source.clone(),
            bytecode: file.bytecode.get(id).map_or(&[], |bytecode| &bytecode.listing.data),
            offsets: Vec::new(),
            by_bytecode: FxHashMap::default(),
        };
        let mut functions = vec![points("-1", file.function.as_ref()?)];
        let mut numbers = FxHashMap::from_iter([("-1", 0)]);
        for (id, source) in file.sources.iter().filter(|(id, _)| *id != "-1") {
            numbers.insert(id, functions.len());
            functions.push(points(id, source));
        }
        functions.push(points("", &FunctionSource { function_name: "a function".into(), ..FunctionSource::default() }));

        let graphs = file.phases.iter().filter_map(|phase| match &phase.data {
            file::Data::Graph(graph) => Some(&graph.nodes),
            _ => None,
        });
        let nodes = graphs.flatten().filter_map(|node| Some((node.position?, node.origin.bytecode_position)));
        let calls = file.inlinings.values().filter_map(|inlining| Some((inlining.inlining_position?, None)));
        let mut this = Self { functions, bodies: Vec::new() };
        for (position, bytecode) in nodes.chain(calls) {
            let Some(body) = body_of(position) else { continue };
            while this.bodies.len() <= body {
                let inlining = file.inlinings.get(&(this.bodies.len() as i64 - 1).to_string());
                let known = inlining.and_then(|inlining| numbers.get(inlining.source_id.to_string().as_str()).copied());
                this.add_body(if this.bodies.is_empty() { 0 } else { known.unwrap_or(this.functions.len() - 1) });
            }
            let function = &mut this.functions[this.bodies[body].bytecode];
            function.offsets.push(position.script_offset);
            function.by_bytecode.extend(bytecode.map(|bytecode| (bytecode, position.script_offset)));
        }
        if this.bodies.is_empty() {
            this.add_body(0);
        }
        for function in &mut this.functions {
            function.offsets.sort_unstable();
            function.offsets.dedup();
        }
        for body in 1..this.bodies.len() {
            let call = file.inlinings.get(&(body - 1).to_string()).and_then(|inlining| inlining.inlining_position);
            this.bodies[body].call_site = call.and_then(|call| this.site_at(call)).filter(|call| call.body < body);
        }
        Some(this)
    }

    fn add_body(&mut self, function: usize) {
        let source = &self.functions[function].source;
        let name = match source.function_name.as_str() {
            "" if source.start_position == 0 => "(top level)",
            "" => "(anonymous)",
            name => name,
        };
        self.bodies.push(Body {
            name: name.into(),
            owner: None,
            starts_at: None,
            place: None,
            call_site: None,
            bytecode: function,
        });
    }

    fn site_at(&self, position: Position) -> Option<Site> {
        let body = body_of(position)?;
        let offsets = &self.functions[self.bodies.get(body)?.bytecode].offsets;
        Some(Site { body, pc: offsets.binary_search(&position.script_offset).ok()? })
    }

    /// Without a position, it is a site that has no source.
    pub fn site(&self, node: &file::Node) -> Site {
        node.position.and_then(|position| self.site_at(position)).unwrap_or(Site { body: 0, pc: usize::MAX })
    }

    pub fn script_offset(&self, site: Site) -> Option<i64> {
        self.functions[self.bodies[site.body].bytecode].offsets.get(site.pc).copied()
    }

    /// Gives `compilation` its bodies and their bytecode, with spans from the start of each function's text.
    pub fn finish(self, compilation: &mut Compilation) -> Vec<Function> {
        let (functions, bytecode) = self.functions.into_iter().map(Points::finish).unzip();
        (compilation.bodies, compilation.bytecode, compilation.ordinal) = (self.bodies, bytecode, 1);
        functions
    }
}

fn body_of(position: Position) -> Option<usize> {
    ((-1..MOST_INLININGS).contains(&position.inlining_id) && position.script_offset >= 0)
        .then(|| (position.inlining_id + 1) as usize)
}

impl Points<'_> {
    fn finish(self) -> (Function, Vec<(String, Span)>) {
        let FunctionSource { function_name: name, source_text, start_position } = self.source;
        let (mut text, mut bytes_by_unit) = (String::new(), Vec::new());
        let mut letters = source_text.chars().peekable();
        while let Some(letter) = letters.next() {
            bytes_by_unit.extend(std::iter::repeat_n(text.len(), letter.len_utf16()));
            match letter {
                '\r' if letters.peek() == Some(&'\n') => {}
                '\r' => text.push('\n'),
                _ => text.push(letter),
            }
        }
        let span = |offset: i64| {
            let unit = usize::try_from(offset.saturating_sub(start_position)).ok();
            let start = unit.and_then(|unit| bytes_by_unit.get(unit)).or(bytes_by_unit.last()).copied().unwrap_or(0);
            token_at(&text, start)
        };
        let mut lines: Vec<_> = self.offsets.iter().map(|&offset| (String::new(), span(offset))).collect();
        let mut offset = start_position;
        for bytecode in self.bytecode {
            offset = self.by_bytecode.get(&bytecode.offset).copied().unwrap_or(offset);
            // Later versions put the bytes in front, and no mnemonic starts with a digit or a small letter.
            let mnemonic = bytecode.disassembly.trim_start_matches(|letter: char| !letter.is_ascii_uppercase());
            lines.push((format!("@{} {mnemonic}", bytecode.offset), span(offset)));
        }
        let is_whole_script = start_position == 0 && name.is_empty();
        (Function { name, text, is_whole_script, offset: 0 }, lines)
    }
}

/// The name, number or operator that starts at `start`. V8 puts a `return` just after its value, so where there is only
/// space, it is the character before.
fn token_at(text: &str, start: usize) -> Span {
    let kinds: [fn(char) -> bool; 2] =
        [|letter| letter.is_alphanumeric() || "_$#".contains(letter), |letter| "+-*/%<>=!&|^?".contains(letter)];
    let start = match text[start..].starts_with(char::is_whitespace) {
        true => text[..start].trim_end().char_indices().next_back().map_or(start, |(before, _)| before),
        false => start,
    };
    let rest = &text[start..];
    let run = kinds.iter().map(|is_of_kind| rest.len() - rest.trim_start_matches(is_of_kind).len()).max().unwrap_or(0);
    let length = run.max(rest.chars().next().map_or(0, char::len_utf8));
    Span { start: start as u32, end: (start + length) as u32 }
}
