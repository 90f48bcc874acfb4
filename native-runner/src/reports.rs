//! What `explain` and `trace` print.

use fanlight::pipeline::unknown;
use fanlight::trace::drawing::{Drawing, SeaLayout};
use fanlight::trace::link::View;
use fanlight::trace::outline::Moment;
use fanlight::trace::quoting::{printable, printable_json, shorten};
use fanlight::trace::{Compilation, Cursor, Phase, Replay, Trace, explain, json, text};

use crate::arguments::Format;
use crate::exit::Problem;
use crate::exports::{graphviz, html, iongraph, turbolizer};
use crate::output;

pub fn explain(trace: &Trace, function: Option<&str>) -> Result<String, Problem> {
    function.filter(|name| abandonment(trace, name).is_none()).map(|name| find(trace, name, None)).transpose()?;
    Ok(explain::report(trace, function))
}

/// Whether the trace has what `view` names.
pub fn check_view(trace: &Trace, view: &View) -> Result<(), Problem> {
    let Some(name) = &view.function else { return Ok(()) };
    phases(find(trace, name, view.compilation)?, view.phase.as_deref()).map(drop)
}

pub fn trace(trace: &Trace, view: &View, format: Format) -> Result<String, Problem> {
    let compilations = match &view.function {
        Some(name) => {
            let found = find(trace, name, view.compilation)?;
            if view.compilation.is_none() {
                note_namesakes(trace, name, found);
            }
            vec![found]
        }
        None if view.compilation.is_some() => return Err(Problem::usage("--compilation needs --function")),
        None if matches!(format, Format::Text | Format::Iongraph) => trace.compilations.iter().collect(),
        None => Vec::from_iter(Cursor::find(trace, view).map(|(cursor, _)| &trace.compilations[cursor.compilation])),
    };
    if compilations.is_empty() {
        return Err(Problem::usage("nothing was compiled: the script has no function, and no loop that got hot"));
    }
    let show = |compilation: &Compilation| -> Result<String, Problem> {
        let phases = phases(compilation, view.phase.as_deref())?;
        let last = &phases[phases.len() - 1];
        let moment = || Moment::new(&mut Replay::default(), compilation, last.last_step());
        Ok(match format {
            Format::Text => text::phases(trace, compilation, phases),
            Format::Json => printable_json(&format!("{:#}\n", json::phase(trace, compilation, last))),
            Format::Svg => Drawing::blocks(trace, &moment()).to_svg(&moment()),
            Format::SeaSvg => Drawing::sea(&moment(), &SeaLayout::of_moment(&moment())).to_svg(&moment()),
            Format::Html => html::page(trace, compilation, phases),
            Format::Dot => graphviz::blocks(&moment()),
            Format::SeaDot => graphviz::sea(&moment()),
            Format::Turbolizer => printable_json(&format!("{}\n", turbolizer::file(trace, compilation, phases))),
            Format::Iongraph => printable_json(&iongraph::function(compilation, phases).to_string()),
        })
    };
    let shown: Vec<String> = compilations.into_iter().map(show).collect::<Result<_, _>>()?;
    Ok(if format == Format::Iongraph { iongraph::file(&shown) } else { shown.concat() })
}

fn find<'a>(trace: &'a Trace, name: &str, ordinal: Option<u32>) -> Result<&'a Compilation, Problem> {
    if let Some(index) = trace.find(name, ordinal) {
        return Ok(&trace.compilations[index]);
    }
    let names = trace.names();
    let compilations = trace.compilations.iter().filter(|compilation| trace.name_of(compilation).is(name));
    let ordinals: Vec<String> = compilations.map(|compilation| compilation.ordinal.to_string()).collect();
    Err(Problem::usage(if !ordinals.is_empty() {
        format!("`{name}` has no compilation of that number, only {}", ordinals.join(", "))
    } else if let Some(sentence) = abandonment(trace, name) {
        sentence.into()
    } else if names.keys().any(|known| known.is(name)) {
        format!("`{name}` has no compilation: the trace was full, or the run was saved without it")
    } else if names.is_empty() {
        format!("there is no function named `{name}`: the script has none")
    } else {
        unknown("function", name, names.into_values())
    }))
}

/// Why the function of that name got no code.
fn abandonment<'a>(trace: &'a Trace, name: &str) -> Option<&'a str> {
    trace.timeline.iter().rfind(|event| trace.abandons(event, name)).map(|event| event.sentence.as_str())
}

/// Says so if `name` could have meant another function than the one that was `found`.
fn note_namesakes(trace: &Trace, name: &str, found: &Compilation) {
    let mut names = trace.names();
    let shown = names.remove(&trace.name_of(found)).unwrap_or_default();
    let others: Vec<String> = names.into_iter().filter(|(other, _)| other.is(name)).map(|(_, other)| other).collect();
    if !others.is_empty() {
        let note = format!("note: this is {shown}; --function also takes {}", others.join(", "));
        output::write_error_line(&printable(&shorten(&note, 400)));
    }
}

/// The phase of that name, or all of them.
fn phases<'a>(compilation: &'a Compilation, name: Option<&str>) -> Result<&'a [Phase], Problem> {
    let Some(name) = name else { return Ok(&compilation.phases) };
    let known = compilation.phases.iter().map(|phase| &phase.name);
    compilation.phase_named(name).map(std::slice::from_ref).ok_or_else(|| Problem::usage(unknown("phase", name, known)))
}
