//! Where things are: the project, the per-user cache, and the programs that install into it.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// The root of the checkout.
pub fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the project")
}

/// Cargo's target folder.
pub fn target_folder() -> PathBuf {
    project_root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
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
