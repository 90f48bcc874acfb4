//! `cargo xtask`: builds, serves, tests and benchmarks Fanlight.

mod bench;
mod browser;
mod dist;
mod install;
mod notices;
mod site;
mod test;
mod tools;
mod wasm;

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

/// Builds, serves, tests and benchmarks Fanlight. Each task gets what it needs beyond Rust and Node.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build the playground, and serve it at http://127.0.0.1:8642/
    Serve {
        #[command(flatten)]
        options: site::Options,
        /// The port on 127.0.0.1
        #[arg(long, default_value_t = fanlight_toolkit::server::DEFAULT_PORT)]
        port: u16,
    },
    /// Build the playground into www/dist
    Site(site::Options),
    /// Build the site, and a release archive with the command, the site and the third-party notices
    Dist(dist::Options),
    /// Write docs/reference.md from the rules and operators in the code
    Reference,
    /// Run every check: formatting, linters, the Rust tests, and the page in Chromium
    Test(test::Options),
    /// Race V8 and JavaScriptCore, or QuickJS, and print the ratios
    Bench(bench::Options),
    /// Time the playground in Chromium, and weigh its first load
    BenchPage(site::Options),
    /// Compare every tier on generated programs; `fuzz --help` lists the options
    #[command(disable_help_flag = true)]
    Fuzz(Delegated),
    /// Run a checkout of tc39/test262; `test262 --help` lists the options
    #[command(disable_help_flag = true)]
    Test262(Delegated),
}

/// A task that needs the engine, and so is a crate of its own.
#[derive(clap::Args)]
struct Delegated {
    /// The Cargo profile to build the engine with
    #[arg(long, default_value = "fast")]
    profile: String,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

impl Delegated {
    fn run(self, shell: &Shell, package: &str) -> Result<()> {
        let Delegated { profile, arguments } = self;
        // Paths start from where the user is.
        shell.change_dir(std::env::current_dir()?);
        Ok(xshell::cmd!(shell, "cargo run --quiet --profile {profile} --package {package} -- {arguments...}")
            .quiet()
            .run()?)
    }
}

fn main() -> Result<()> {
    let task = Task::parse();
    let shell = Shell::new()?;
    shell.change_dir(tools::project_root());
    match task {
        Task::Serve { options, port } => site::serve(&shell, &options.profile, port),
        Task::Site(options) => site::build_with_notices(&shell, &options.profile),
        Task::Dist(options) => dist::run(&shell, &options),
        Task::Reference => Ok(xshell::cmd!(shell, "cargo test --quiet --test suite reference::")
            .env("FANLIGHT_WRITE_REFERENCE", "1")
            .run()?),
        Task::Test(options) => test::run(&shell, &options),
        Task::Bench(options) => bench::run(&shell, &options),
        Task::BenchPage(options) => {
            site::build(&shell, &options.profile)?;
            Ok(browser::script(&shell, "bench")?.run()?)
        }
        Task::Fuzz(task) => task.run(&shell, "fanlight-fuzz"),
        Task::Test262(task) => task.run(&shell, "fanlight-test262"),
    }
}
