//! The playground's bindings: [`worker::run`] for the Worker, and [`page::Page`] for the page around it.

mod actions;
mod files;
mod graph;
mod marks;
mod page;
mod panes;
mod run;
mod worker;

use fanlight::limits::memory;
use wasm_bindgen::prelude::wasm_bindgen;

#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: memory::Metered = memory::Metered;

#[wasm_bindgen(start)]
fn start() {
    memory::on_exhaustion(|cause| match cause {
        memory::OVER_THE_LIMIT => {
            wasm_bindgen::throw_str(&memory::OverTheLimit(fanlight::limits::HEAP_BYTES).to_string())
        }
        _ => wasm_bindgen::throw_str(cause),
    });
    console_error_panic_hook::set_once();
}
