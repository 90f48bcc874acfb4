//! The options of `fanlight bench`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches, ValueEnum};

use crate::options::Options;

#[derive(Args)]
pub struct BenchOptions {
    /// Files, a playground link, or - for standard input
    #[arg(required = true, value_name = "FILE|LINK|-")]
    pub inputs: Vec<PathBuf>,
    /// Also time it with these engine options added, as in --versus '--disable inlining'; may be repeated
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true, value_parser = Forwarded::parse)]
    pub versus: Vec<Forwarded>,
    /// Also time it on these, where it can reach your files [default: those installed, for files only]
    #[arg(long, value_name = "PEER,...", value_enum, value_delimiter = ',')]
    pub beside: Vec<Peer>,
    /// Time Fanlight only
    #[arg(long, conflicts_with = "beside")]
    pub alone: bool,
    /// How many times each is run
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    pub runs: u32,
    #[command(flatten)]
    pub engine: Forwarded,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Peer {
    /// V8
    Node,
    /// JavaScriptCore
    Bun,
}

impl Peer {
    pub const ALL: [Self; 2] = [Self::Node, Self::Bun];

    pub fn program(self) -> &'static str {
        match self {
            Self::Node => "node",
            Self::Bun => "bun",
        }
    }
}

/// Engine options that have been checked, as words for `fanlight run`.
#[derive(Clone)]
pub struct Forwarded(pub Vec<OsString>);

impl Forwarded {
    fn grammar() -> Command {
        Options::augment_args(Command::new("options").no_binary_name(true).disable_help_flag(true))
    }

    fn parse(text: &str) -> Result<Self, String> {
        if !text.trim_start().starts_with('-') {
            return Err("expected engine options, as in --versus '--disable inlining'".into());
        }
        let parsed = Self::grammar().try_get_matches_from(text.split_whitespace());
        parsed.and_then(|matches| Self::from_arg_matches(&matches)).map_err(|error| {
            let message = error.to_string();
            message.split("\nUsage").next().unwrap_or_default().trim_start_matches("error: ").trim_end().to_owned()
        })
    }
}

impl FromArgMatches for Forwarded {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut words = Vec::new();
        for option in Self::grammar().get_arguments() {
            let id = option.get_id().as_str();
            if matches.value_source(id) == Some(ValueSource::CommandLine) {
                words.push(format!("--{}", option.get_long().unwrap_or(id)).into());
                let values: Vec<_> = matches.get_raw(id).into_iter().flatten().collect();
                words.extend(option.get_action().takes_values().then(|| values.join(",".as_ref())));
            }
        }
        Ok(Self(words))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

impl Args for Forwarded {
    fn augment_args(command: Command) -> Command {
        Options::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Options::augment_args_for_update(command)
    }
}
