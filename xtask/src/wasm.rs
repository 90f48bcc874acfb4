//! Compiles the engine to wasm and generates its JavaScript bindings.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use lzma_rust2::{CheckType, XzOptions, XzWriter};
use walrus::{FunctionInfo, Module, ModuleConfig};
use wasm_bindgen_cli_support::Bindgen;
use xshell::{Cmd, Shell};

use crate::tools::{cargo_for, profile_folder, project_root, target_folder};

pub const TARGET: &str = "wasm32-unknown-unknown";

/// Builds `www/wasm` with a Cargo profile, and writes the module and its bindings to `www/generated`.
pub fn build(shell: &Shell, profile: &str) -> Result<()> {
    // A folder of its own, since the toolchain may differ from the native one.
    let target = target_folder().join("page");
    let arguments = ["build", "--package", "fanlight-wasm", "--target", TARGET, "--profile", profile, "--target-dir"];
    cargo(shell)?.args(arguments).arg(&target).run()?;

    let module = ModuleConfig::new()
        .strict_validate(false)
        .generate_name_section(profile != "page")
        .function_order(order_for_compression)
        .parse_file(target.join(TARGET).join(profile_folder(profile)).join("fanlight_wasm.wasm"))?;
    Bindgen::new()
        .input_module("fanlight_wasm", module)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .generate(project_root().join("www/generated"))?;
    pack(&project_root().join("www/generated/fanlight_wasm_bg.wasm"), profile == "page")
}

/// Writes the module as xz, which the page unpacks as it arrives. Static hosts offer only gzip, which takes a third more.
fn pack(module: &Path, is_thorough: bool) -> Result<()> {
    let mut options = XzOptions::with_preset(if is_thorough { 6 } else { 0 });
    options.set_check_sum_type(CheckType::Crc32);
    // Wasm's instructions are not aligned.
    options.lzma_options.pb = 0;
    let mut packer = XzWriter::new(Vec::new(), options)?;
    packer.write_all(&fs::read(module)?)?;
    Ok(fs::write(module.with_extension("wasm.xz"), packer.finish()?)?)
}

/// Puts the instances of each generic function side by side, where the compressor sees how alike they are.
fn order_for_compression(module: &Module, functions: &mut [FunctionInfo]) {
    functions.sort_by_key(|function| &module.funcs.get(function.id()).name);
}

/// Cargo, from a toolchain that has the wasm target.
pub fn cargo(shell: &Shell) -> Result<Cmd<'_>> {
    cargo_for(shell, "wasm", &[TARGET])
}
