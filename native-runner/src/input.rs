//! Turns the command's inputs, which are files, a link or standard input, into scripts or a saved run.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use fanlight::bytecode::Source;
use fanlight::trace::link::{Link, View};
use fanlight::trace::saved::SavedRun;
use fanlight::trace::v8::TurboFile;

use crate::destination;
use crate::exit::Problem;

/// An endless device must not fill the memory.
const MAX_SOURCE_BYTES: u64 = fanlight::limits::SOURCE_BYTES as u64;

const NOT_A_SCRIPT: &str =
    "it is a saved run, not a script; give it alone to explain or trace, or open it in the playground";

/// The scripts to run, in order.
pub struct Input {
    pub sources: Vec<Source>,
    /// The link that the one script came from, whose pipeline and view are the starting point for the options.
    pub link: Link,
    /// Neither a link nor standard input may import anything.
    pub is_from_files: bool,
    /// The script came in a link, which may be a stranger's.
    pub is_untrusted: bool,
}

impl Input {
    /// Whoever executes the scripts calls this first, once all outputs are open. It contains a link, on Linux.
    pub fn contain(&self) -> Result<(), Problem> {
        if self.is_untrusted {
            crate::colour::settle();
            crate::time_zone::load();
            #[cfg(target_os = "linux")]
            crate::containment::enter().map_err(|error| {
                Problem::usage(format!(
                    "the link was not run, because this system does not let it be contained (seccomp: {error}); \
                     open it in the playground, or add --trust-link if you trust its author"
                ))
            })?;
        }
        Ok(())
    }
}

/// What `explain` and `trace` report on.
pub enum Subject {
    Scripts(Input),
    Saved(SavedRun),
}

impl Subject {
    /// What it asks to have shown.
    pub fn view(&mut self) -> &mut View {
        match self {
            Self::Scripts(input) => &mut input.link.view,
            Self::Saved(run) => &mut run.view,
        }
    }
}

/// The scripts, for a subcommand that has no use for a saved run.
pub fn read(paths: &[PathBuf]) -> Result<Input, Problem> {
    match read_subject(paths)? {
        Subject::Scripts(input) => Ok(input),
        Subject::Saved(_) => Err(unreadable(&paths[0], NOT_A_SCRIPT)),
    }
}

pub fn read_subject(paths: &[PathBuf]) -> Result<Subject, Problem> {
    let is_link = |path: &&PathBuf| path.to_str().is_some_and(Link::is_meant_by) && !path.exists();
    if let Some(text) = paths.iter().find(is_link) {
        if paths.len() > 1 {
            return Err(Problem::usage("a link holds a whole program: give it alone, without other files or links"));
        }
        return read_link(&text.to_string_lossy());
    }
    let mut sources = Vec::new();
    for path in paths {
        let bytes =
            if path == Path::new("-") { read_limited(io::stdin()) } else { File::open(path).and_then(read_limited) };
        let bytes = bytes.map_err(|error| unreadable(path, error))?;
        destination::protect(path);
        if paths.len() == 1 && SavedRun::is_meant_by(&bytes) {
            return SavedRun::parse(&bytes).map(Subject::Saved).map_err(|error| unreadable(path, error));
        }
        if path.extension().is_some_and(|extension| extension == "json") && TurboFile::is_meant_by(&bytes) {
            return Err(unreadable(
                path,
                "it is a graph in Turbolizer's format, not a script; open it in the playground",
            ));
        }
        sources.push(Source::new(name_of(path), decode(bytes).map_err(|cause| unreadable(path, cause))?));
    }
    let is_from_files = paths.iter().all(|path| path != Path::new("-"));
    // The system limits the length of an argument, so a long link can only come in a file or on standard input.
    if let [source] = &sources[..]
        && is_only_a_link(source.text.trim())
    {
        return read_link(&source.text);
    }
    Ok(Subject::Scripts(Input { sources, link: Link::default(), is_from_files, is_untrusted: false }))
}

/// No text of this form is valid JavaScript.
fn is_only_a_link(text: &str) -> bool {
    ["#v", "http://", "https://"].iter().any(|start| text.starts_with(start)) && !text.contains(char::is_whitespace)
}

fn read_link(text: &str) -> Result<Subject, Problem> {
    let link = Link::parse(text).map_err(Problem::usage)?;
    let sources = vec![Source::new("link", link.source.clone())];
    Ok(Subject::Scripts(Input { sources, link, is_from_files: false, is_untrusted: true }))
}

fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "stdin".into() } else { path.display().to_string() }
}

fn unreadable(path: &Path, cause: impl Display) -> Problem {
    Problem::usage(format!("cannot read {}: {cause}", name_of(path)))
}

/// The text of a file that a script imports.
pub fn read_import(path: &str) -> Result<String, String> {
    destination::protect(path.as_ref());
    File::open(path).and_then(read_limited).map_err(|error| error.to_string()).and_then(decode)
}

fn read_limited(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader.take(MAX_SOURCE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_SOURCE_BYTES {
        return Err(io::Error::other(format!("a script may have at most {} MiB", MAX_SOURCE_BYTES >> 20)));
    }
    Ok(bytes)
}

fn decode(mut bytes: Vec<u8>) -> Result<String, String> {
    // A `#!` line counts only at the very start.
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    match bytes[..] {
        _ if SavedRun::is_meant_by(&bytes) => Err(NOT_A_SCRIPT.into()),
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Err("it is encoded as UTF-32; save it as UTF-8".into()),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..] => {
            Err("it is encoded as UTF-16; save it as UTF-8".into())
        }
        _ => String::from_utf8(bytes).map_err(|error| {
            let (valid, rest) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
            let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
            format!(
                "byte {:#04X} on line {line} is not UTF-8, perhaps Latin-1 or Windows-1252; save it as UTF-8",
                rest[0]
            )
        }),
    }
}
