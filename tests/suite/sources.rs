//! The shape of the project itself: its modules keep their order, and its manual leads somewhere.

use std::fs;
use std::path::{Path, PathBuf};

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files(folder: &Path, extension: &str) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for entry in fs::read_dir(project().join(folder)).unwrap() {
        let path = folder.join(entry.unwrap().file_name());
        if project().join(&path).is_dir() {
            found.extend(files(&path, extension));
        } else if path.extension().is_some_and(|own| own == extension) {
            found.push((path.clone(), fs::read_to_string(project().join(path)).unwrap()));
        }
    }
    found
}

/// The path and text of each Rust file under a folder of the project.
pub fn rust_files(folder: &Path) -> Vec<(PathBuf, String)> {
    files(folder, "rs")
}

/// The first name of each path in `text` that starts at the crate's root. Comments do not count.
fn modules_named_in(text: &str) -> Vec<String> {
    let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let first_name = |path: &str| path.trim().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        match path.strip_prefix('{') {
            Some(list) => names.extend(list.split(';').next().unwrap().split(',').map(first_name)),
            None => names.push(first_name(path)),
        }
    }
    names
}

#[test]
fn a_module_uses_only_those_above_it_in_the_architecture() {
    let architecture = include_str!("../../docs/architecture.md").split("\n## ").next().unwrap();
    let order: Vec<&str> =
        architecture.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    for (path, text) in rust_files(Path::new("src")).into_iter().filter(|(path, _)| !path.ends_with("lib.rs")) {
        let module = Path::new(path.iter().nth(1).unwrap()).file_stem().unwrap();
        let rank = order.iter().position(|&name| module == name);
        let later = &order[rank.unwrap_or_else(|| panic!("docs/architecture.md does not list {module:?}")) + 1..];
        let wrong = modules_named_in(&text).into_iter().find(|name| later.contains(&name.as_str()));
        assert_eq!(wrong, None, "{} uses a module below its own", path.display());
    }
}

#[test]
fn paths_in_lists_and_in_expressions_count_as_uses() {
    let text = "use crate::{heap,\n ir::Graph};\n// crate::x64\nfn f() { crate::trace::g() }";
    assert_eq!(modules_named_in(text), ["heap", "ir", "trace"]);
}

#[test]
fn each_file_starts_by_saying_what_it_is_for() {
    for folder in ["src", "native-runner", "toolkit", "xtask", "tests/suite", "www/wasm/src"] {
        for (path, text) in rust_files(Path::new(folder)) {
            assert!(text.starts_with("//!") || text.starts_with("#![doc"), "{} has no `//!` line", path.display());
        }
    }
}

#[test]
fn the_links_of_the_manual_lead_somewhere() {
    let readme = (PathBuf::from("README.md"), include_str!("../../README.md").to_owned());
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (path, text) in files(Path::new("docs"), "md").into_iter().chain([readme]) {
        let prose: String = text.split('`').step_by(2).collect();
        for link in
            prose.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains(':'))
        {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = project().join(if file.is_empty() { path.clone() } else { path.with_file_name(file) });
            let has_section = |page: String| page.lines().any(|line| line.starts_with('#') && anchor(line) == section);
            let leads =
                if section.is_empty() { target.exists() } else { fs::read_to_string(target).is_ok_and(has_section) };
            assert!(leads, "{} links to {link}", path.display());
        }
    }
}
