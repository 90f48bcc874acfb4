//! The subcommands and their arguments.

use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue};
use clap::{Args, CommandFactory, Parser, ValueEnum};
use fanlight::pipeline::closest;

use crate::bench::BenchOptions;
use crate::options::{Options, phases};
use crate::serve::ServeOptions;

const EXAMPLES: &str = "Examples:
  fanlight run app.js
  fanlight explain app.js --function step
  fanlight trace app.js --function step --phase code
  fanlight trace app.js --function step --format turbolizer > turbo-step.json
  fanlight bench app.js --versus '--disable inlining'

`fanlight help COMMAND` describes each option, reducer and format.";

/// A JavaScript optimizing JIT that you can watch.
#[derive(Parser)]
// Deferred, so that starting pays for the options of one subcommand only.
#[command(name = "fanlight", version, after_help = EXAMPLES, defer = true, args_override_self = true)]
pub enum Command {
    /// Run scripts, in order, in one realm
    Run {
        /// Files, a playground link, or - for standard input
        #[arg(required = true, value_name = "FILE|LINK|-")]
        inputs: Vec<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
    /// Run a script, then show decisions, refusals and deoptimizations on their source lines
    Explain {
        /// Files, a playground link, a saved run, or - for standard input
        #[arg(required = true, value_name = "FILE|LINK|-")]
        inputs: Vec<PathBuf>,
        /// Show only this function, such as run, Task.run or run:12 for the one that starts on line 12
        #[arg(long, value_name = "NAME")]
        function: Option<String>,
        #[command(flatten)]
        options: Options,
    },
    /// Run a script, then show the steps of its compilations and the graphs that they leave
    Trace {
        /// Files, a playground link, a saved run, or - for standard input
        #[arg(required = true, value_name = "FILE|LINK|-")]
        inputs: Vec<PathBuf>,
        #[command(flatten)]
        view: ViewOptions,
        /// The report's format [default: text]
        #[arg(long, value_enum)]
        format: Option<Format>,
        /// Write the --format there; or without one, save the whole run for the playground, with where its time went
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
    /// Run a script in every tier, and report the first phase whose output is not the interpreter's
    Check {
        /// Files, a playground link, or - for standard input
        #[arg(required = true, value_name = "FILE|LINK|-")]
        inputs: Vec<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
    /// Print a playground link for a script, with the pipeline that the options give
    Link {
        /// A file, a link, or - for standard input
        #[arg(value_name = "FILE|LINK|-")]
        input: PathBuf,
        /// The address of the playground [default: $FANLIGHT_PLAYGROUND, or else http://127.0.0.1:8642/]
        #[arg(long, value_name = "URL")]
        base: Option<String>,
        #[command(flatten)]
        view: ViewOptions,
        #[command(flatten)]
        options: Options,
    },
    /// Time a program under one or more pipelines, and beside Node and Bun
    Bench(BenchOptions),
    /// Serve the playground on this machine
    Serve(ServeOptions),
    /// Print the script that gives a shell completions, as in `source <(fanlight completions bash)`
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// Parses the process's arguments, or ends it with a tip.
    pub fn from_arguments() -> Self {
        Self::try_parse().unwrap_or_else(|mut error| {
            if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand) {
                let names: Vec<String> = Self::command().get_subcommands().map(|it| it.get_name().into()).collect();
                if Path::new(word).is_file() || word.ends_with(".js") {
                    let tip = "to run a script, use `fanlight run FILE`";
                    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
                } else if let Some(name) = closest(word, &names) {
                    // By itself, clap misses slips in short names.
                    error.insert(ContextKind::SuggestedSubcommand, ContextValue::String(name.clone()));
                }
            }
            error.exit()
        })
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// Steps, blocks and the x86-64 listing
    Text,
    /// The live nodes and the steps of one phase
    Json,
    /// The playground's picture of one phase
    Svg,
    /// The same as a sea of nodes
    SeaSvg,
    /// One page that steps through a compilation, offline
    Html,
    /// One phase as blocks, for Graphviz
    #[value(alias = "graphviz")]
    Dot,
    /// The same as a sea of nodes
    SeaDot,
    /// Every phase, the source and the machine code, for V8's Turbolizer
    Turbolizer,
    /// Every phase of every compilation, for SpiderMonkey's iongraph
    Iongraph,
}

// Which graph is meant. A doc comment here would replace the description of each subcommand.
#[derive(Args)]
pub struct ViewOptions {
    /// The function, such as run, Task.run or run:12; one that never got hot is compiled when the script ends
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// Which compilation of that function, from 1 [default: the last]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub compilation: Option<u32>,
    /// The phase; only the orders other than the default have `inlining`
    #[arg(long, value_name = "NAME", value_parser = phases())]
    pub phase: Option<String>,
}
