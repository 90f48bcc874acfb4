//! Runs every check, building the engine once for each target.

use std::env::consts::EXE_SUFFIX;
use std::thread;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools::{project_root, target_folder};
use crate::{browser, site, wasm};

/// Optimized, without LTO, and with the debug assertions that run the verifiers.
const PROFILE: &str = "checked";

#[derive(clap::Args)]
pub struct Options {
    /// Run one part only
    #[arg(value_enum)]
    only: Option<Part>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// rustfmt, clippy and the Rust tests
    Rust,
    /// The TypeScript linter, tsc and the tests in Chromium
    Page,
}

pub fn run(shell: &Shell, options: &Options) -> Result<()> {
    match options.only {
        Some(Part::Rust) => check_rust(shell),
        Some(Part::Page) => {
            cmd!(shell, "cargo build --profile {PROFILE} --package fanlight-cli").run()?;
            check_page(shell)
        }
        None => {
            // Downloads wait on the network, so they overlap with the native build.
            let downloads = thread::spawn(download_page_tools);
            let rust = check_rust(shell);
            downloads.join().expect("the downloads do not panic")?;
            rust?;
            check_page(shell)
        }
    }
}

fn download_page_tools() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(project_root());
    site::install_packages(&shell)?;
    wasm::toolchain(&shell)?;
    browser::find_or_install(&shell).map(drop)
}

fn check_rust(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo clippy --locked --workspace --all-targets --profile {PROFILE} -- --deny warnings").run()?;
    Ok(cmd!(shell, "cargo test --locked --profile {PROFILE} --no-fail-fast").run()?)
}

/// Expects the runner to be built, since the page's results are compared with its own.
fn check_page(shell: &Shell) -> Result<()> {
    site::build(shell, PROFILE)?;
    site::script(shell, "lint")?.run()?;
    site::script(shell, "typecheck")?.run()?;
    let runner = target_folder().join(PROFILE).join(format!("fanlight{EXE_SUFFIX}"));
    Ok(browser::script(shell, "test")?.env("FANLIGHT_RUNNER", runner).run()?)
}
