//! The options that say how the engine runs a script, which most subcommands share.

use std::ffi::OsStr;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, StringValueParser, TypedValueParser};
use fanlight::engine::Tier;
use fanlight::limits;
use fanlight::pipeline::{Order, Part, Pipeline, Probes, SecondThread};
use fanlight::trace::link::Settings;
use fanlight::trace::settings::LIMITS;
use strum::{EnumMessage, VariantArray};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Engine")]
pub struct Options {
    /// Who executes hot code
    #[arg(long, value_parser = names::<Tier>().try_map(|name| name.parse::<Tier>()), default_value = "native")]
    pub tier: Tier,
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
    /// Which compilations a second thread finishes while the script goes on
    #[arg(long, value_name = "WHEN", default_value_t, value_parser = names::<SecondThread>().try_map(|name| name.parse::<SecondThread>()))]
    second_thread: SecondThread,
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
        Probes {
            check_types: self.check_types,
            deopt_every: self.deopt_every,
            hot_after: self.hot_after,
            second_thread: self.second_thread,
        }
    }

    pub fn max_heap_bytes(&self) -> Option<usize> {
        self.max_heap.map(|mebibytes| (mebibytes as usize) << 20)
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

/// Takes the name of a phase.
pub fn phases() -> impl TypedValueParser<Value = String> {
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
