//! The operations that bytecode leaves to the runtime.

/// What an [`Op::CallRuntime`](super::Op::CallRuntime) calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::FromRepr)]
#[repr(u16)]
pub enum RuntimeFunction {
    /// `(name, value)`: ends the dead zone of a top-level `let`, `const` or `class`.
    InitializeGlobalLexical,
    /// `(list, start)`: the array of a rest parameter.
    CreateRest,
    /// `(list)`: an `arguments` object that aliases no parameter, as in strict code.
    CreateStrictArguments,
    /// `(list, callee)`: the `arguments` of a sloppy function that has no parameter to alias.
    CreateSloppyArguments,
}
