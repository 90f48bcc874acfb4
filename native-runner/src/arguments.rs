//! The command line.

use std::ffi::OsStr;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, StringValueParser, TypedValueParser};
use clap::error::{ContextKind, ContextValue};
use clap::{Args, Parser, ValueEnum};
use fanlight::engine::Tier;
use fanlight::limits;
use fanlight::pipeline::{Order, Part, Pipeline, Probes};
use fanlight::trace::link::Settings;
use fanlight::trace::settings::LIMITS;
use strum::{EnumMessage, VariantArray};

use crate::bench::BenchOptions;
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
        /// Files, a playground link, or - for standard input
        #[arg(required = true, value_name = "FILE|LINK|-")]
        inputs: Vec<PathBuf>,
        /// Show only this function
        #[arg(long, value_name = "NAME")]
        function: Option<String>,
        #[command(flatten)]
        options: Options,
    },
    /// Run a script, then show the steps of its compilations and the graphs that they leave
    Trace {
        /// Files, a playground link, or - for standard input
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
            if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand)
                && (Path::new(word).is_file() || word.ends_with(".js"))
            {
                let tip = "to run a script, use `fanlight run FILE`";
                error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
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
    /// The function; one that never got hot is compiled when the script ends
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// Which compilation of that function, from 1 [default: the last]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub compilation: Option<u32>,
    /// The phase; only the orders other than the default have `inlining`
    #[arg(long, value_name = "NAME", value_parser = phases())]
    pub phase: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Engine")]
pub struct Options {
    /// Who executes hot code
    #[arg(long, value_parser = names::<Tier>(), default_value = "native")]
    pub tier: String,
    /// Optimize everything after its first call or a few turns of a loop
    #[arg(long)]
    eager: bool,
    /// Switch off reducers or flags
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = names::<Part>())]
    disable: Vec<String>,
    /// When specialization runs, relative to inlining
    #[arg(long, value_parser = names::<Order>())]
    order: Option<String>,
    /// Set the inliner's limits
    #[arg(long, value_name = "NAME=N,...", value_delimiter = ',', value_parser = Offering(limit, || LIMITS.iter().map(|limit| limit.name).collect()))]
    limit: Vec<(String, u32)>,
    /// Cut the pipeline after this phase, and evaluate the graph as it stands
    #[arg(long, value_name = "PHASE", value_parser = phases())]
    stop_after: Option<String>,
    /// Collect very often, and poison what is freed
    #[arg(long)]
    pub gc_stress: bool,
    /// Evaluate hot code, and fail if a value lies outside the type that the typer gave it
    #[arg(long)]
    check_types: bool,
    /// Leave optimized code once in about this many checks, although they pass
    #[arg(long, value_name = "N", value_parser = count)]
    deopt_every: Option<NonZeroU16>,
    /// Optimize a function after the work of this many calls [default: 400]
    #[arg(long, value_name = "N", value_parser = count)]
    hot_after: Option<NonZeroU16>,
    /// End the script when its live objects need more than this
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..=(limits::HEAP_BYTES >> 20) as i64))]
    pub max_heap: Option<u32>,
    /// End the script after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Run a link like a file of your own: not contained, and with its output unescaped
    #[arg(long)]
    pub trust_link: bool,
    /// Write the compilations, deoptimizations and abandoned compilations as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Name generated code for Linux's perf, in /tmp/perf-PID.map
    #[arg(long)]
    pub perf_map: bool,
}

impl Options {
    pub fn probes(&self) -> Probes {
        Probes { check_types: self.check_types, deopt_every: self.deopt_every, hot_after: self.hot_after }
    }

    /// Lays the options over the pipeline of a link.
    pub fn apply_to(&self, settings: &mut Settings) {
        settings.eager |= self.eager;
        settings.disable.extend(self.disable.iter().cloned());
        settings.disable.sort();
        settings.disable.dedup();
        settings.limits.extend(self.limit.iter().cloned());
        settings.order =
            self.order.clone().or(settings.order.take()).filter(|name| name.parse() != Ok(Order::default()));
        settings.stop_after = self.stop_after.clone().or(settings.stop_after.take());
    }
}

fn names<T: VariantArray + EnumMessage + Copy + Into<&'static str>>() -> PossibleValuesParser {
    let value = |&variant: &T| PossibleValue::new(variant.into()).help(variant.get_documentation().unwrap_or_default());
    PossibleValuesParser::new(T::VARIANTS.iter().map(value))
}

/// A parser, with the names that help and completions offer. What it accepts is checked later, with the whole pipeline.
#[derive(Clone)]
struct Offering<P>(P, fn() -> Vec<&'static str>);

impl<P: TypedValueParser> TypedValueParser for Offering<P> {
    type Value = P::Value;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        text: &OsStr,
    ) -> clap::error::Result<P::Value> {
        self.0.parse_ref(command, arg, text)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.1().into_iter().map(PossibleValue::new)))
    }
}

fn phases() -> Offering<StringValueParser> {
    let all = || Pipeline { order: Order::BeforeInlining, ..Pipeline::default() }.phase_names().collect();
    Offering(StringValueParser::new(), all)
}

fn limit(text: &str) -> Result<(String, u32), &'static str> {
    let parsed = text.split_once('=').and_then(|(name, value)| Some((name.into(), value.parse().ok()?)));
    parsed.ok_or("expected a name and a whole number, as in inline-size=100")
}

fn count(text: &str) -> Result<NonZeroU16, &'static str> {
    text.parse().map_err(|_| "expected a whole number from 1 to 65535")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds, such as 2.5")
}
