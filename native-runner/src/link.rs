//! `fanlight link`: makes a playground link, and says what in it would not work.

use std::env;
use std::rc::Rc;

use fanlight::bytecode::{Source, compile_program};
use fanlight::pipeline::unknown;
use fanlight::trace::naming::{Name, tell_apart};
use fanlight::trace::quoting::printable;
use fanlight_toolkit::server;

use crate::exit::Problem;
use crate::input::Input;
use crate::output;

pub fn print(Input { sources, mut link, is_untrusted, .. }: Input, base: Option<String>) -> Result<(), Problem> {
    link.source = sources.into_iter().map(|source| source.text).collect();
    let pipeline = link.pipeline.to_pipeline().map_err(Problem::usage)?;
    if let Some(phase) = link.view.phase.as_deref().filter(|&name| pipeline.phase_names().all(|known| known != name)) {
        return Err(Problem::usage(unknown("phase", phase, pipeline.phase_names())));
    }
    // These only warn: the name may be that of a builtin, and the line may be inside a template or a comment.
    let missing = link.view.function.as_deref().filter(|_| !is_untrusted).and_then(|name| missing(&link.source, name));
    let is_import =
        |line: &str| ["import ", "import{", "import*"].iter().any(|start| line.trim_start().starts_with(start));
    let imports = link.source.lines().any(is_import).then(|| "a link holds one file, so its imports will fail".into());
    for warning in missing.into_iter().chain(imports) {
        output::write_error_line(&printable(&format!("warning: {warning}")));
    }
    let fragment = link.to_fragment().map_err(Problem::limit)?;
    let base = base.or_else(|| env::var("FANLIGHT_PLAYGROUND").ok());
    let base = base.unwrap_or_else(|| server::address(server::DEFAULT_PORT));
    output::write(&format!("{}#{fragment}\n", base.split('#').next().unwrap_or_default()));
    Ok(())
}

/// The complaint, if the script compiles and has no function of that name.
fn missing(source: &str, name: &str) -> Option<String> {
    let script = compile_program(Rc::new(Source::new("link", source))).ok()?;
    let (mut pending, mut names) = (vec![&script.top_level], Vec::new());
    while let Some(function) = pending.pop() {
        names.push(Name::of(function));
        pending.extend(function.functions.iter().rev());
    }
    names.iter().all(|known| !known.is(name)).then(|| unknown("function", name, tell_apart(names).into_values()))
}
