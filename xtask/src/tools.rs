//! Where things are: the project, the per-user cache, and the programs that install into it.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

/// The file name of the `fanlight` command.
pub const RUNNER: &str = if cfg!(windows) { "fanlight.exe" } else { "fanlight" };

/// The first Rust since the project's own for which conda-forge has the libraries of other targets.
const CONDA_RUST: &str = "1.96.0";

/// The root of the checkout. It is asked at run time, since a target folder may be copied to another checkout.
pub fn project_root() -> PathBuf {
    let xtask = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into()));
    xtask.parent().expect("xtask is inside the project").into()
}

/// Cargo's target folder.
pub fn target_folder() -> PathBuf {
    project_root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// The folder within a target folder that a Cargo profile builds into.
pub fn profile_folder(profile: &str) -> &str {
    if profile == "dev" { "debug" } else { profile }
}

/// Builds the `fanlight` command, and gives its path.
pub fn build_runner(shell: &Shell, profile: &str) -> Result<PathBuf> {
    cmd!(shell, "cargo build --profile {profile} --package fanlight-cli").run()?;
    Ok(target_folder().join(profile_folder(profile)).join(RUNNER))
}

/// The target that the active toolchain builds for by default.
pub fn host_target(shell: &Shell) -> Result<String> {
    Ok(cmd!(shell, "rustc --print host-tuple").quiet().read()?)
}

/// Cargo, from a toolchain that has the standard library for `targets`.
pub fn cargo_for<'a>(shell: &'a Shell, name: &str, targets: &[&str]) -> Result<Cmd<'a>> {
    let has_library = |target: &&str| {
        cmd!(shell, "rustc --print target-libdir --target {target}")
            .quiet()
            .read()
            .is_ok_and(|path| Path::new(&path).exists())
    };
    if targets.iter().all(has_library) {
        return Ok(shell.cmd("cargo"));
    }
    // conda-forge comes before rustup, which hangs on a machine that reaches only package mirrors.
    if program("micromamba").is_err() {
        cmd!(shell, "rustup target add {targets...}").run()?;
        return Ok(shell.cmd("cargo"));
    }
    let libraries = targets.iter().map(|target| format!("rust-std-{target}"));
    let packages: Vec<String> = libraries.chain(["rust".into()]).map(|name| format!("{name}={CONDA_RUST}")).collect();
    let packages: Vec<&str> = packages.iter().map(String::as_str).collect();
    let bin = conda_packages(shell, &format!("rust-{name}-{CONDA_RUST}"), &packages)?;
    let path = env::var_os("PATH").unwrap_or_default();
    Ok(shell.cmd(bin.join("cargo")).env("PATH", env::join_paths([bin].into_iter().chain(env::split_paths(&path)))?))
}

/// Finds a program on the PATH. On Windows that includes scripts such as `npm.cmd`.
pub fn program(name: &str) -> Result<PathBuf> {
    which::which(name).with_context(|| format!("`{name}` is needed, and is not on the PATH"))
}

/// A folder in the cache that all checkouts share, filled by `install` the first time that it is asked for.
pub fn cached(name: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = dirs::cache_dir().context("this user has no cache folder")?.join("fanlight");
    fs::create_dir_all(&cache)?;
    let lock = File::create(cache.join(format!("{name}.lock")))?;
    lock.lock()?;
    let folder = cache.join(name);
    let complete = folder.join(".complete");
    if !complete.exists() {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        install(&folder)?;
        File::create(complete)?;
    }
    Ok(folder)
}

/// The `bin` folder of a cached environment that holds these packages of conda-forge.
pub fn conda_packages(shell: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
    let folder = cached(name, |folder| {
        let micromamba = program("micromamba")?;
        Ok(cmd!(shell, "{micromamba} create -q -y -p {folder} --override-channels -c conda-forge {packages...}")
            .run()?)
    })?;
    Ok(folder.join("bin"))
}
