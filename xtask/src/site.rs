//! Builds and serves the playground.

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::tools::{program, project_root};
use crate::wasm;

#[derive(clap::Args)]
pub struct Options {
    /// The Cargo profile of the wasm module; `dev` rebuilds quickest
    #[arg(long, default_value = "page")]
    pub profile: String,
}

/// Builds the static site into `www/dist`.
pub fn build(shell: &Shell, profile: &str) -> Result<()> {
    install_packages(shell)?;
    wasm::build(shell, profile)?;
    Ok(script(shell, "build")?.run()?)
}

/// Builds the site and serves it until interrupted. The address is in `www/vite.config.ts`.
pub fn serve(shell: &Shell, profile: &str) -> Result<()> {
    build(shell, profile)?;
    Ok(script(shell, "serve")?.run()?)
}

/// The command that runs a script of `www/package.json`.
pub fn script<'a>(shell: &'a Shell, name: &str) -> Result<Cmd<'a>> {
    let npm = program("npm")?;
    Ok(cmd!(shell, "{npm} --prefix www run --silent {name}"))
}

/// Installs the npm packages, unless those of the current lock file are there.
pub fn install_packages(shell: &Shell) -> Result<()> {
    let _www = shell.push_dir(project_root().join("www"));
    let wanted = shell.read_file("package-lock.json")?;
    let record = "node_modules/.installed-lock.json";
    if shell.read_file(record).ok().as_ref() != Some(&wanted) {
        let npm = program("npm")?;
        cmd!(shell, "{npm} ci --no-audit --no-fund").run()?;
        shell.write_file(record, wanted)?;
    }
    Ok(())
}
