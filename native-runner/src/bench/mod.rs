//! `fanlight bench`: times a program under several pipelines, and beside Node and Bun.

mod options;
mod table;

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use fanlight::trace::link::Link;
use fanlight::trace::quoting::{printable, shorten};
use fanlight_toolkit::race::{self, Runs, Scratch};

use crate::exit::Problem;
use crate::input::{self, Input};
use crate::output;
pub use options::BenchOptions;
use options::Peer;

/// One row of the table.
struct Contestant {
    name: String,
    command: Command,
}

pub fn bench(options: BenchOptions) -> Result<(), Problem> {
    let input = input::read(&options.inputs)?;
    let unwritable = |error| Problem::limit(format!("cannot write a temporary file: {error}"));
    let scratch = Scratch::new().map_err(unwritable)?;
    let copy = |(index, path): (usize, &PathBuf)| match input.is_from_files || path.is_file() {
        true => Ok(path.clone()),
        false => scratch.write(&format!("script-{index}.js"), &input.sources[index].text),
    };
    let files: Vec<PathBuf> =
        options.inputs.iter().enumerate().map(copy).collect::<Result<_, _>>().map_err(unwritable)?;

    let mut contestants = pipelines(&options, &input)?;
    for (peer, executable) in peers(&options, &input)? {
        contestants.push(Contestant {
            name: versioned(peer, &executable),
            command: scratch.peer_command(&executable, &files),
        });
    }
    let (names, mut commands): (Vec<_>, Vec<_>) = contestants.into_iter().map(|row| (row.name, row.command)).unzip();
    let results = race::race(&mut commands, options.runs, |round, index, so_far| {
        show_progress(&format!("run {} of {}: {}", round + 1, options.runs, shorten(&names[index], 60)));
        // What fails on the first row, or runs into its timeout, is not handed on.
        so_far[0].is_ok()
    });
    show_progress("");
    report(&names, &results)
}

/// A row's name as it reads outside the table, where an indent stands for Fanlight.
fn subject(name: &str) -> String {
    name.strip_prefix("  ").map_or(name.into(), |variant| format!("fanlight {variant}"))
}

fn report(names: &[String], results: &[Runs]) -> Result<(), Problem> {
    if let Err(cause) = &results[0] {
        return Err(Problem::limit(format!("{} {cause}", names[0])));
    }
    output::write(&table::render(names, results));
    let failures = names
        .iter()
        .zip(results)
        .filter_map(|(name, runs)| Some(format!("{} {}", subject(name), runs.as_ref().err()?)));
    let failures: Vec<String> = failures.collect();
    if failures.is_empty() { Ok(()) } else { Err(Problem::limit(failures.join("\n"))) }
}

/// Fanlight with the options as given, then with a link's pinned run, then with each `--versus` laid over the first.
fn pipelines(options: &BenchOptions, input: &Input) -> Result<Vec<Contestant>, Problem> {
    let program =
        env::current_exe().map_err(|error| Problem::limit(format!("cannot find fanlight itself: {error}")))?;
    let contestant = |name: String, inputs: &[PathBuf], more: &[OsString]| {
        let mut command = Command::new(&program);
        command.arg("run").args(&options.engine.0).args(more).arg("--").args(inputs);
        Contestant { name, command }
    };
    let label = |words: &[OsString]| words.iter().map(|word| format!(" {}", word.display())).collect::<String>();
    let (link, inputs) = (&input.link, repeatable(&options.inputs, input)?);
    link.pipeline.to_pipeline().map_err(Problem::usage)?;
    let departures = link.pipeline.departures().iter().map(|departure| format!(", {departure}")).collect::<String>();
    let mut rows = vec![contestant(format!("fanlight{}{departures}", label(&options.engine.0)), &inputs, &[])];
    if let Some(pinned) = &link.comparison {
        let source = pinned.source.clone().unwrap_or_else(|| link.source.clone());
        let link = as_argument(Link { source, pipeline: pinned.pipeline.clone(), ..Link::default() })?;
        rows.push(contestant(format!("  pinned: {}", pinned.pipeline.summary()), &[link], &[]));
    }
    rows.extend(options.versus.iter().map(|more| contestant(format!("  with{}", label(&more.0)), &inputs, &more.0)));
    Ok(rows)
}

/// Inputs that can be run many times. Standard input becomes a link, which like itself may import nothing.
fn repeatable(paths: &[PathBuf], input: &Input) -> Result<Vec<PathBuf>, Problem> {
    match paths.iter().any(|path| path == Path::new("-")) {
        false => Ok(paths.to_vec()),
        true if paths.len() > 1 => Err(Problem::usage("bench takes standard input alone, without other files")),
        true => Ok(vec![as_argument(Link { source: input.sources[0].text.clone(), ..input.link.clone() })?]),
    }
}

fn as_argument(link: Link) -> Result<PathBuf, Problem> {
    Ok(format!("#{}", link.to_fragment().map_err(Problem::limit)?).into())
}

/// The peers that were asked for, or else those that are installed if the program is the user's own files.
fn peers(options: &BenchOptions, input: &Input) -> Result<Vec<(Peer, PathBuf)>, Problem> {
    let locate = |&peer: &Peer| which::which(peer.program()).map(|path| (peer, path)).map_err(|_| peer);
    if !options.beside.is_empty() {
        let found = options.beside.iter().map(locate).collect::<Result<_, Peer>>();
        return found.map_err(|peer| Problem::usage(format!("`{}` is not on the PATH", peer.program())));
    }
    let installed: Vec<_> = Peer::ALL.iter().filter(|_| !options.alone).flat_map(locate).collect();
    if input.is_from_files || installed.is_empty() {
        return Ok(installed);
    }
    let names: Vec<&str> = installed.iter().map(|(peer, _)| peer.program()).collect();
    output::write_error_line(&format!(
        "note: under {} this program could reach your files and the network. If you trust it, add --beside {}",
        names.join(" or "),
        names.join(",")
    ));
    Ok(Vec::new())
}

fn versioned(peer: Peer, executable: &Path) -> String {
    let printed = Command::new(executable).arg("--version").output().map(|output| output.stdout).unwrap_or_default();
    format!("{} {}", peer.program(), shorten(String::from_utf8_lossy(&printed).trim().trim_start_matches('v'), 20))
}

/// Overwrites the terminal's current line.
fn show_progress(text: &str) {
    if io::stderr().is_terminal() {
        // Progress that cannot be shown is no reason to stop.
        let _ = write!(io::stderr(), "\r{:78}\r{}", "", printable(text));
    }
}
