//! Each module uses only those above it in `docs/architecture.md`.

use std::fs;
use std::path::Path;

/// The text of the Rust files at or below `path`.
fn code_in(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| code_in(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path.with_extension("rs")).unwrap_or_default(),
    }
}

#[test]
fn each_module_is_listed_and_uses_only_those_above_it() {
    let table = include_str!("../../docs/architecture.md").split("\n## ").next().unwrap();
    let modules: Vec<&str> = table.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    assert_eq!(modules.len() + 1, fs::read_dir(&source).unwrap().count(), "src has these modules and lib.rs");
    for (position, module) in modules.iter().enumerate() {
        let code = code_in(&source.join(module));
        assert!(!code.is_empty(), "there is no module {module}");
        for lower in &modules[position + 1..] {
            assert!(!code.contains(&format!("crate::{lower}")), "{module} uses {lower}");
        }
    }
}
