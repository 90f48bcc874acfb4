//! Runs every check, building the engine once for each target.

use std::path::Path;
use std::thread;

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::tools::{RUNNER, build_runner, cargo_for, project_root, target_folder};
use crate::{browser, dist, install, site, wasm};

/// Optimized, without LTO, and with the debug assertions that run the verifiers.
const PROFILE: &str = "checked";

/// The systems besides Linux.
const SYSTEMS: &[&str] = &["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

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
    /// The page in Firefox and WebKit, on Linux; it runs only when it is named
    Browsers,
    /// Clippy on the code for Windows, macOS and wasm
    Systems,
    /// Installing from a git URL and from packages; it builds everything twice, so it runs only when it is named
    Install,
}

pub fn run(shell: &Shell, options: &Options) -> Result<()> {
    match options.only {
        Some(Part::Rust) => check_rust(shell),
        Some(Part::Page) => check_page(shell, &build_runner(shell, PROFILE)?),
        Some(Part::Browsers) => {
            site::build(shell, "page")?;
            browser::check_others(shell)
        }
        Some(Part::Systems) => check_systems(shell),
        Some(Part::Install) => install::check_cargo_install(shell),
        None => {
            // Downloads wait on the network, so they overlap with the native build.
            let downloads = thread::spawn(download_page_tools);
            let rust = check_rust(shell);
            downloads.join().expect("the downloads do not panic")?;
            rust?;
            if cfg!(target_os = "linux") {
                check_systems(shell)?;
            }
            check_page(shell, &target_folder().join(PROFILE).join(RUNNER))
        }
    }
}

fn download_page_tools() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(project_root());
    site::install_packages(&shell)?;
    wasm::cargo(&shell).and(cargo_for(&shell, "systems", SYSTEMS)).map(drop)?;
    browser::find_or_install(&shell).map(drop)
}

fn check_rust(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo clippy --locked --workspace --all-targets --profile {PROFILE} -- --deny warnings").run()?;
    // Only these two see the crate as its users do, without the feature `internals`.
    // Style has been judged above, where the specification's names, such as `to_number`, count as public and may stay.
    cmd!(
        shell,
        "cargo clippy --locked --package fanlight --profile {PROFILE} -- --deny warnings --allow clippy::style"
    )
    .run()?;
    cmd!(shell, "cargo doc --locked --package fanlight --no-deps --profile {PROFILE}")
        .env("RUSTDOCFLAGS", "--deny warnings")
        .run()?;
    let packages = ["fanlight", "fanlight-cli", "fanlight-fuzz"].map(|name| format!("--package={name}"));
    Ok(cmd!(shell, "cargo test --locked --profile {PROFILE} --no-fail-fast {packages...}").run()?)
}

/// Lints what is compiled only for the other targets.
fn check_systems(shell: &Shell) -> Result<()> {
    lint_for(wasm::cargo(shell)?, "fanlight-wasm", &[wasm::TARGET])?;
    let mut cargo = cargo_for(shell, "systems", SYSTEMS)?;
    let stand_in = project_root().join("xtask/empty-tool.sh");
    for target in SYSTEMS {
        // A few dependencies assemble something in their build scripts. Nothing is linked, so a stand-in will do.
        cargo = cargo.envs(["CC", "AR"].map(|tool| (format!("{tool}_{target}"), &stand_in)));
    }
    lint_for(cargo, "fanlight-cli", SYSTEMS)
}

fn lint_for(cargo: Cmd, package: &str, targets: &[&str]) -> Result<()> {
    let clippy = cargo
        .args(["clippy", "--locked", "--package", package, "--profile", PROFILE, "--target-dir"])
        .arg(target_folder().join("page"))
        .args(targets.iter().map(|target| format!("--target={target}")));
    Ok(clippy.args(["--", "--deny", "warnings"]).run()?)
}

/// The page's results are compared with those of `runner`.
fn check_page(shell: &Shell, runner: &Path) -> Result<()> {
    site::build_with_notices(shell, PROFILE)?;
    site::script(shell, "lint")?.run()?;
    site::script(shell, "typecheck")?.run()?;
    browser::script(shell, "test")?.env("FANLIGHT_RUNNER", runner).run()?;
    let folder = shell.create_temp_dir()?;
    install::check_archive(shell, &dist::pack(shell, runner, Path::new(site::FOLDER), folder.path())?)
}
