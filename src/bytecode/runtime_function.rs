//! The operations that bytecode leaves to the runtime.

/// What an [`Op::CallRuntime`](super::Op::CallRuntime) calls. Builtins spell it `%Name(arguments)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString, strum::FromRepr)]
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
    /// `(list, callee, context, ...slots)`: an `arguments` that aliases, for each parameter, a slot or (-1) none.
    CreateMappedArguments,
    /// `(object)`: the prototype of an ordinary object or function, for `super`. Runs no code and cannot throw.
    GetPrototype,
    /// `(proxy)`: its target, or `null` if it was revoked.
    ProxyTarget,
    /// `(proxy)`: its handler, or `null` if it was revoked.
    ProxyHandler,
    /// `(object)`: whether its shape shows that it has nothing which a proxy's trap must respect, but an array's `length`.
    IsUnrestricted,
    /// `(function)`: whether its `length`, `name` and `prototype` are yet to be made.
    IsLazyFunction,

    /// `(message)`: an error for the next instruction to throw.
    NewTypeError,
    /// `(message)`
    NewReferenceError,
    /// `(origin, value)`: the error for destructuring `null` or `undefined`. `origin` is its source, or is empty.
    NewDestructuringError,
    /// `(predicate, value)`: a `TypeError` whose message names the value, and goes on with `predicate`.
    NewErrorAbout,

    /// `(...strings)`: the parts of a template, joined.
    Concatenate,
    /// `(pattern, flags)`: the object of a regular expression literal.
    CreateRegExp,
    /// `(cooked, raw)`: freezes the two arrays of a tagged template, and gives the first.
    CreateTemplateObject,
    /// `(array, more)`: appends the elements of a pristine array to one that no script has seen, holes as `undefined`.
    AppendSpread,
    /// `(array, ...elements)`: appends the next part of a long literal, holes included.
    AppendElements,
    /// `(object, prototype)`: `__proto__: prototype` in a literal.
    SetLiteralPrototype,
    /// `(target, source, excluded)`: `...` in an object. `excluded` is an array of keys, or `undefined`.
    CopyDataProperties,

    /// `(constructor, superclass)`: links a class, and gives its prototype. Without `extends`, `superclass` is the hole.
    CreateClass,
    /// `(object, key, function)`: defines a method that is not enumerable.
    DefineMethod,
    /// `(object, key, function, enumerable)`
    DefineGetter,
    /// `(object, key, function, enumerable)`
    DefineSetter,
    /// `(function, key, prefix)`: names a function after a computed key.
    SetFunctionName,
    /// `(description, is_brand)`: a fresh private name.
    CreatePrivateName,
    /// `(object, key, receiver)`: `super[key]`.
    GetSuperKeyed,
    /// `(object, key, receiver, value, strict)`: `super[key] = value`.
    SetSuper,

    /// `(object, key, strict)`
    DeleteProperty,
    /// `(name)`
    DeleteGlobal,
    /// `(object)`: an array of the keys that `for`-`in` visits, which the caller only reads.
    ForInKeys,
    /// `(object, key, keys)`: whether `for`-`in` should still visit the key.
    ForInHas,
    /// `(name, value)`: gives a function declared in a block to its global `var`, if it got one.
    StoreBlockFunction,

    /// `(value)`
    ToObject,
    /// `(object, name)`: whether a `with` statement's object binds the name.
    WithHas,
    /// `(object, name, strict)`: reads a name that `with` or `eval` bound.
    GetBinding,
    /// `(object, name, value, strict)`
    SetBinding,
    /// `()`: the object that holds the variables which `eval` adds to a function.
    CreateEvalVariables,
    /// `(variables, name)`
    DeclareEvalVariable,
    /// `(callee, text, caller, scope, context)`: the function to call for `eval(text)`, which is `callee` itself unless
    /// that is the real `eval` and `text` is a string. `scope` indexes the caller's `eval_scopes`.
    CompileDirectEval,

    // V8's testing natives, which come last. Any script may call them, with any arguments.
    PrepareFunctionForOptimization,
    OptimizeFunctionOnNextCall,
    OptimizeOsr,
    NeverOptimizeFunction,
    DeoptimizeFunction,
    DeoptimizeNow,
    ClearFunctionFeedback,
    GetOptimizationStatus,
    HaveSameMap,
    DebugPrint,
}

impl RuntimeFunction {
    /// Whether this is one of V8's testing natives.
    pub fn is_testing_native(self) -> bool {
        self as u16 >= Self::PrepareFunctionForOptimization as u16
    }
}
