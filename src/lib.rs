#![doc = include_str!("../docs/library.md")]
// Some private items serve only the runner, the page or the tests.
#![cfg_attr(not(feature = "internals"), deny(missing_docs), expect(dead_code, unused_imports))]

mod api;
mod reason;

pub use api::{
    Builder, Decision, Engine, Error, Event, Graph, Node, NumberType, Reducer, Rewrite, Stopper, Trace, Value,
};
pub use ir::Opcode;
pub use pipeline::{Order, Part};
pub use reason::Explanation;
pub use tiering::Tier;

// `docs/architecture.md` describes these modules. Only the workspace's own crates see into them.
cfg_if::cfg_if! {
    if #[cfg(feature = "internals")] {
        #[cfg(not(target_arch = "wasm32"))]
        pub mod check;
        pub mod builder;
        pub mod builtins;
        pub mod bytecode;
        pub mod engine;
        pub mod evaluator;
        pub mod heap;
        pub mod ir;
        pub mod limits;
        pub mod pipeline;
        pub mod reducers;
        pub mod runtime;
        pub mod tiering;
        pub mod trace;
        pub mod x64;
    } else {
        mod builder;
        mod builtins;
        mod bytecode;
        mod engine;
        mod evaluator;
        mod heap;
        mod ir;
        mod limits;
        mod pipeline;
        mod reducers;
        mod runtime;
        mod tiering;
        mod trace;
        mod x64;
    }
}
