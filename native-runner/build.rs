//! Links the command at a fixed address on Linux.
//!
//! Relocating its tables, most of which are Unicode data, would cost a quarter of the time to print one line. The
//! heap, generated code, the stack and the libraries still get random addresses.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
