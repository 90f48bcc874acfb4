//! Compiles the engine to wasm and generates its JavaScript bindings.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walrus::{FunctionInfo, Module, ModuleConfig};
use wasm_bindgen_cli_support::Bindgen;
use xshell::{Shell, cmd};

use crate::tools::{conda_packages, program, project_root, target_folder};

const TARGET: &str = "wasm32-unknown-unknown";

/// Builds `www/wasm` with a Cargo profile, and writes the module and its bindings to `www/generated`.
pub fn build(shell: &Shell, profile: &str) -> Result<()> {
    // A folder of its own, since the toolchain may differ from the native one.
    let target = target_folder().join("page");
    let toolchain = toolchain(shell)?;
    let cargo = toolchain.as_ref().map_or_else(|| "cargo".into(), |bin| bin.join("cargo"));
    let mut build = cmd!(
        shell,
        "{cargo} build --package fanlight-wasm --target {TARGET} --profile {profile} --target-dir {target}"
    );
    if let Some(bin) = toolchain {
        let path = env::var_os("PATH").unwrap_or_default();
        build = build.env("PATH", env::join_paths([bin].into_iter().chain(env::split_paths(&path)))?);
    }
    build.run()?;

    let folder = if profile == "dev" { "debug" } else { profile };
    let module = ModuleConfig::new()
        .strict_validate(false)
        .generate_name_section(profile != "page")
        .function_order(order_for_compression)
        .parse_file(target.join(TARGET).join(folder).join("fanlight_wasm.wasm"))?;
    Bindgen::new()
        .input_module("fanlight_wasm", module)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .generate(project_root().join("www/generated"))
}

/// Puts the instances of each generic function side by side, where gzip sees how alike they are.
fn order_for_compression(module: &Module, functions: &mut [FunctionInfo]) {
    functions.sort_by_key(|function| &module.funcs.get(function.id()).name);
}

/// Makes sure that some toolchain has the wasm target. Returns its `bin` folder if it is not the active one.
pub fn toolchain(shell: &Shell) -> Result<Option<PathBuf>> {
    let libraries = cmd!(shell, "rustc --print target-libdir --target {TARGET}").quiet().read()?;
    if Path::new(&libraries).exists() {
        return Ok(None);
    }
    // conda-forge comes before rustup, which hangs on a machine that reaches only package mirrors.
    if program("micromamba").is_ok() {
        let packages = ["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"];
        return conda_packages(shell, "rust-wasm-1.96.0", &packages).map(Some);
    }
    cmd!(shell, "rustup target add {TARGET}").run()?;
    Ok(None)
}
