//! Packs a release archive: the command, the site that it serves, the manual and the notices.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::tools::{RUNNER, build_runner, host_target, project_root, target_folder};
use crate::{install, notices, site};

#[derive(clap::Args)]
pub struct Options {
    /// The Cargo profile of the command
    #[arg(long, default_value = "release")]
    profile: String,
    /// Pack this folder, which `cargo xtask site` made, instead of building the site
    #[arg(long, value_name = "DIR")]
    site: Option<PathBuf>,
}

/// Builds the archive into `target/dist`, and tries it.
pub fn run(shell: &Shell, options: &Options) -> Result<()> {
    let site = match &options.site {
        Some(given) => std::path::absolute(given)?,
        None => site::build_with_notices(shell, "page").map(|()| project_root().join(site::FOLDER))?,
    };
    ensure!(site.join(notices::FILE).exists(), "{} was not made by `cargo xtask site`", site.display());
    let archive = pack(shell, &build_runner(shell, &options.profile)?, &site, &target_folder().join("dist"))?;
    install::check_archive(shell, &archive)?;
    println!("The site is {}\nThe archive is {}", site.display(), archive.display());
    Ok(())
}

/// Writes the archive into `destination`, and gives its path.
pub fn pack(shell: &Shell, runner: &Path, site: &Path, destination: &Path) -> Result<PathBuf> {
    let name = format!("fanlight-{}-{}", env!("CARGO_PKG_VERSION"), host_target(shell)?);
    let folder = destination.join(&name);
    shell.remove_path(&folder)?;
    copy_folder(&project_root().join(site), &folder.join("site"))?;
    for name in ["docs", "examples"] {
        copy_folder(&project_root().join(name), &folder.join(name))?;
    }
    shell.copy_file(runner, folder.join(RUNNER))?;
    shell.copy_file("www/tour/first.js", folder.join("examples"))?;
    for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
        shell.copy_file(file, &folder)?;
    }
    shell.write_file(folder.join(notices::FILE), notices::of_runner(shell)?)?;

    // GNU tar would take the colon of an absolute Windows path for a remote host's.
    let _destination = shell.push_dir(destination);
    cmd!(shell, "tar -czf {name}.tar.gz {name}").run()?;
    shell.remove_path(folder)?;
    Ok(destination.join(format!("{name}.tar.gz")))
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()))?;
        } else {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
