//! The programs that are timed: those in `bench/`, and Octane's.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::Shell;

use crate::tools::project_root;

/// Scripts that run in order in one realm.
pub struct Program {
    pub name: String,
    pub group: String,
    pub files: Vec<PathBuf>,
    pub expected: String,
    /// A very short program runs more often, as one run says little.
    pub runs_multiplier: u32,
    /// False where it makes no difference, so that the peers' start-up is timed without a driver.
    pub needs_global_scope: bool,
}

/// Each Octane program's group, name and files.
const OCTANE: &[(&str, &str, &[&str])] = &[
    ("octane-small", "richards", &["richards"]),
    ("octane-small", "deltablue", &["deltablue"]),
    ("octane-small", "crypto", &["crypto"]),
    ("octane-small", "raytrace", &["raytrace"]),
    ("octane-small", "navier-stokes", &["navier-stokes"]),
    ("octane-small", "splay", &["splay"]),
    ("octane-large", "earley-boyer", &["earley-boyer"]),
    ("octane-large", "regexp", &["regexp"]),
    ("octane-large", "box2d", &["box2d"]),
    ("octane-large", "gbemu", &["gbemu-part1", "gbemu-part2"]),
    ("octane-large", "pdfjs", &["pdfjs"]),
    ("octane-large", "typescript", &["typescript", "typescript-input", "typescript-compiler"]),
];

/// Every program, with those of one group next to each other.
pub fn all(shell: &Shell, octane: Option<&Path>) -> Result<Vec<Program>> {
    let bench = project_root().join("bench");
    let mut programs = vec![Program {
        name: "start-up".into(),
        group: "start-up".into(),
        files: vec![bench.join("drivers/one-line.js")],
        expected: "one line".into(),
        runs_multiplier: 10,
        needs_global_scope: false,
    }];
    for file in shell.read_dir(&bench)? {
        let Some(name) = file.file_name().and_then(|name| name.to_str()?.strip_suffix(".js")) else { continue };
        let group = name.split_once('-').map_or(name, |(group, _)| group);
        programs.push(script(name.into(), group, vec![file.clone()], shell.read_file(file.with_extension("out"))?));
    }
    if let Some(folder) = octane {
        ensure!(folder.join("base.js").exists(), "{} is not a checkout of Octane: it has no base.js", folder.display());
        for (group, name, own) in OCTANE {
            let files = ["base"].iter().chain(*own).map(|stem| folder.join(format!("{stem}.js")));
            let files = files.chain([bench.join("drivers/octane.js")]).collect();
            programs.push(script(format!("{group}-{name}"), group, files, "done".into()));
        }
    }
    Ok(programs)
}

pub fn script(name: String, group: &str, files: Vec<PathBuf>, expected: String) -> Program {
    Program { name, group: group.into(), files, expected, runs_multiplier: 1, needs_global_scope: true }
}
