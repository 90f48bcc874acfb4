//! Builds and serves the playground.

use std::path::Path;

use anyhow::Result;
use fanlight_toolkit::server;
use xshell::{Cmd, Shell, cmd};

use crate::tools::{program, project_root};
use crate::{notices, wasm};

/// Where the site is built.
pub const FOLDER: &str = "www/dist";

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

/// Builds the site as it is published: with the notices of the crates and npm packages that it holds.
pub fn build_with_notices(shell: &Shell, profile: &str) -> Result<()> {
    build(shell, profile)?;
    Ok(shell.write_file(Path::new(FOLDER).join(notices::FILE), notices::of_site(shell)?)?)
}

/// Builds the site and serves it until interrupted.
pub fn serve(shell: &Shell, profile: &str, port: u16) -> Result<()> {
    build(shell, profile)?;
    Ok(server::serve(&project_root().join(FOLDER), port, |address| println!("The playground is at {address}"))?)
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
