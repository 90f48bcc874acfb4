//! Gathers the licences of the crates and npm packages that end up in what is published.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::tools::host_target;
use crate::wasm;

pub const FILE: &str = "THIRD-PARTY-NOTICES.txt";

const RUST_ITSELF: &str = "Rust's standard library (MIT OR Apache-2.0), from https://github.com/rust-lang/rust";

struct Package {
    /// Its name, version, licence and home.
    title: String,
    folder: PathBuf,
    /// Who holds the copyright, for a package that comes without a licence file.
    authors: String,
}

/// The notices of the command.
pub fn of_runner(shell: &Shell) -> Result<String> {
    let heading = format!("The fanlight command holds these. Those of the playground are in site/{FILE}.");
    render(shell, &heading, &crates(shell, "fanlight-cli", &host_target(shell)?)?)
}

/// The notices of the playground, whose npm packages must be installed.
pub fn of_site(shell: &Shell) -> Result<String> {
    let mut packages = crates(shell, "fanlight-wasm", wasm::TARGET)?;
    packages.extend(npm_packages(shell)?);
    render(shell, "Fanlight's playground holds these.", &packages)
}

/// The crates from outside that are linked into `root`.
fn crates(shell: &Shell, root: &str, target: &str) -> Result<Vec<Package>> {
    let tree = cmd!(shell, "cargo tree --locked -p {root} --target {target} -e normal,no-proc-macro --prefix none");
    let linked = tree.quiet().read()?;
    let metadata = cmd!(shell, "cargo metadata --locked --format-version 1 --filter-platform {target}");
    let metadata: Value = serde_json::from_str(&metadata.quiet().read()?)?;
    let mut packages = Vec::new();
    for package in metadata["packages"].as_array().context("cargo listed no packages")? {
        let name = format!("{} v{}", text(&package["name"]), text(&package["version"]));
        if !package["source"].is_null() && linked.lines().any(|line| line.trim_end_matches(" (*)") == name) {
            let authors: Vec<&str> = package["authors"].as_array().into_iter().flatten().map(text).collect();
            packages.push(Package {
                title: format!("{name} ({}), from {}", text(&package["license"]), text(&package["repository"])),
                folder: Path::new(text(&package["manifest_path"])).with_file_name(""),
                authors: authors.join(", "),
            });
        }
    }
    Ok(packages)
}

fn npm_packages(shell: &Shell) -> Result<Vec<Package>> {
    let lock: Value = serde_json::from_str(&shell.read_file("www/package-lock.json")?)?;
    let entries = lock["packages"].as_object().context("package-lock.json lists no packages")?;
    let bundled = entries.iter().filter(|(path, entry)| !path.is_empty() && entry["dev"] != true);
    let describe = |(path, entry): (&String, &Value)| {
        let name = path.rsplit("node_modules/").next().unwrap_or(path);
        Package {
            title: format!("{name} v{} ({}), from npm", text(&entry["version"]), text(&entry["license"])),
            folder: Path::new("www").join(path),
            authors: String::new(),
        }
    };
    Ok(bundled.map(describe).collect())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The list of packages, and then each distinct text once, under those that it belongs to.
fn render(shell: &Shell, heading: &str, packages: &[Package]) -> Result<String> {
    let mut notices =
        format!("{heading}\nEach is unchanged, and its source is at the place that is named.\n\n{RUST_ITSELF}\n");
    let mut texts: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for package in packages {
        writeln!(notices, "{}", package.title)?;
        let mut own = licence_texts(shell, &package.folder)?;
        if own.is_empty() {
            let authors = if package.authors.is_empty() { "its authors" } else { &package.authors };
            own.push(format!("Copyright {authors}.\nThe package has no licence file: the standard text applies."));
        }
        own.into_iter().for_each(|licence| texts.entry(licence).or_default().push(&package.title));
    }
    for (licence, titles) in texts {
        write!(notices, "\n{}\n{}\n\n{licence}\n", "=".repeat(100), titles.join("\n"))?;
    }
    Ok(notices)
}

fn licence_texts(shell: &Shell, folder: &Path) -> Result<Vec<String>> {
    let is_licence = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_uppercase();
        path.is_file()
            && ["LICEN", "UNLICENSE", "COPYING", "COPYRIGHT", "NOTICE"].iter().any(|start| name.starts_with(start))
    };
    let read = |path| Ok(String::from_utf8_lossy(&shell.read_binary_file(path)?).trim_end().replace("\r\n", "\n"));
    shell.read_dir(folder)?.into_iter().filter(is_licence).map(read).collect()
}
