//! The playground's bindings: [`worker::run`] for the Worker, and [`page::Page`] for the page around it.

mod actions;
mod graph;
mod marks;
mod page;
mod panes;
mod run;
mod worker;

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
}
