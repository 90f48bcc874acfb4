//! The names of the objects that every realm has.

/// An object of the standard library. A constructor or namespace has its global name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString, strum::EnumCount)]
#[rustfmt::skip]
pub enum Intrinsic {
    /// The global object.
    Global,
    /// The private object in which builtin source finds its free names.
    BuiltinScope,

    Object, ObjectPrototype,
    Function, FunctionPrototype,
    Array, ArrayPrototype,
    String, StringPrototype,
    Number, NumberPrototype,
    Boolean, BooleanPrototype,
    Symbol, SymbolPrototype,
    BigInt, BigIntPrototype,
    Date, DatePrototype,
    RegExp, RegExpPrototype,
    Promise, PromisePrototype,
    Proxy,
    /// The function behind the properties that strict code may not touch.
    ThrowTypeError,

    Error, ErrorPrototype,
    AggregateError, AggregateErrorPrototype,
    EvalError, EvalErrorPrototype,
    RangeError, RangeErrorPrototype,
    ReferenceError, ReferenceErrorPrototype,
    SyntaxError, SyntaxErrorPrototype,
    TypeError, TypeErrorPrototype,
    URIError, URIErrorPrototype,

    Map, MapPrototype,
    Set, SetPrototype,
    WeakMap, WeakMapPrototype,
    WeakSet, WeakSetPrototype,
    WeakRef, WeakRefPrototype,
    FinalizationRegistry, FinalizationRegistryPrototype,

    ArrayBuffer, ArrayBufferPrototype,
    DataView, DataViewPrototype,
    TypedArray, TypedArrayPrototype,
    Int8Array, Int8ArrayPrototype,
    Uint8Array, Uint8ArrayPrototype,
    Uint8ClampedArray, Uint8ClampedArrayPrototype,
    Int16Array, Int16ArrayPrototype,
    Uint16Array, Uint16ArrayPrototype,
    Int32Array, Int32ArrayPrototype,
    Uint32Array, Uint32ArrayPrototype,
    Float16Array, Float16ArrayPrototype,
    Float32Array, Float32ArrayPrototype,
    Float64Array, Float64ArrayPrototype,
    BigInt64Array, BigInt64ArrayPrototype,
    BigUint64Array, BigUint64ArrayPrototype,

    Iterator, IteratorPrototype,
    IteratorHelperPrototype,
    WrapForValidIteratorPrototype,
    ArrayIteratorPrototype,
    StringIteratorPrototype,
    MapIteratorPrototype,
    SetIteratorPrototype,
    RegExpStringIteratorPrototype,
    AsyncIteratorPrototype,
    AsyncFromSyncIteratorPrototype,
    GeneratorFunction, GeneratorFunctionPrototype, GeneratorPrototype, EarlyGeneratorPrototype,
    AsyncFunction, AsyncFunctionPrototype,
    AsyncGeneratorFunction, AsyncGeneratorFunctionPrototype, AsyncGeneratorPrototype,

    Math,
    JSON,
    Reflect,
    #[strum(serialize = "console")]
    Console,
    #[strum(serialize = "performance")]
    Performance,
}

impl Intrinsic {
    /// What scripts, or else builtin source, call it.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
