//! Finds, builds or installs the engines that race, and knows how each takes its scripts.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use fanlight_toolkit::race::Scratch;
use xshell::{Shell, cmd};

use super::{Options, Program};
use crate::tools::{build_runner, cached, conda_packages, program};

pub struct Engine {
    pub name: &'static str,
    executable: PathBuf,
    style: Style,
}

enum Style {
    Fanlight { options: &'static [&'static str] },
    Node,
    QuickJs,
}

impl Engine {
    /// The command that runs a program's files as classic scripts.
    pub fn command(&self, program: &Program, scratch: &Scratch) -> Command {
        let mut command = Command::new(&self.executable);
        match self.style {
            Style::Fanlight { options } => command.arg("run").args(options).args(&program.files),
            Style::Node if !program.needs_global_scope => command.args(&program.files),
            Style::Node => return scratch.peer_command(&self.executable, &program.files),
            Style::QuickJs => {
                let (last, earlier) = program.files.split_last().expect("a program has a file");
                for file in earlier {
                    command.arg("--include").arg(file);
                }
                command.arg("--script").arg(last)
            }
        };
        command
    }
}

/// Fanlight first, then its peers.
pub fn contestants(shell: &Shell, options: &Options) -> Result<Vec<Engine>> {
    let engine = |name, given: &Option<PathBuf>, get: &dyn Fn() -> Result<PathBuf>, style| -> Result<Engine> {
        let executable = given.clone().map_or_else(get, Ok);
        let executable = executable.with_context(|| format!("could not get {name}: give its path with --{name}"))?;
        Ok(Engine { name, executable, style })
    };
    let tier: &[&str] = if options.interpreter { &["--tier", "interpreter"] } else { &[] };
    let fanlight =
        engine("fanlight", &options.fanlight, &|| build_runner(shell, "release"), Style::Fanlight { options: tier })?;
    if options.interpreter {
        let quickjs = || Ok(conda_packages(shell, "quickjs", &["quickjs"])?.join("qjs"));
        return Ok(vec![fanlight, engine("quickjs", &options.quickjs, &quickjs, Style::QuickJs)?]);
    }
    let node = || Ok(conda_packages(shell, "node-26", &["nodejs=26"])?.join("node"));
    Ok(vec![
        fanlight,
        engine("node", &options.node, &node, Style::Node)?,
        engine("bun", &options.bun, &|| install_bun(shell), Style::Node)?,
    ])
}

fn install_bun(shell: &Shell) -> Result<PathBuf> {
    let folder = cached("bun-1.5", |folder| {
        let npm = program("npm")?;
        Ok(cmd!(shell, "{npm} install --no-audit --no-fund --prefix {folder} bun@1.5").run()?)
    })?;
    // The package gives the executable this name on every system.
    Ok(folder.join("node_modules/bun/bin/bun.exe"))
}
