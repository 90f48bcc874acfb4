//! The static tables that describe the standard library.
//!
//! ```text
//! pub static ARRAY: Family = Family::class(Intrinsic::Array, Intrinsic::ArrayPrototype, native("Array", 1, construct))
//!     .statics(&[native("isArray", 1, is_array)])
//!     .methods(&[script("map", 1, "arrayMap"), alias("[Symbol.iterator]", Intrinsic::ArrayPrototype, "values")])
//!     .sources(&[include_str!("array.js")]);
//! ```
//!
//! A name such as `[Symbol.iterator]` is that well-known symbol, and `$$name` an internal name.

use super::{Intrinsic, NativeFn, Vm};
use crate::heap::{Attributes, Gc, Object};

/// The whole standard library.
pub struct Library {
    pub families: &'static [&'static Family],
    /// Writes out a value that was thrown and is no error.
    pub show: fn(&mut Vm, crate::heap::Value) -> super::JsResult<String>,
}

/// Where a builtin function's behaviour is.
#[derive(Clone, Copy)]
pub(super) enum Implementation {
    Native(NativeFn),
    /// The name of a top-level function in some family's sources.
    Script(&'static str),
}

#[derive(Clone, Copy)]
pub(super) enum Content {
    Function {
        length: u16,
        implementation: Implementation,
    },
    /// A getter and a setter of one name are listed next to each other.
    Getter(Implementation),
    Setter(Implementation),
    Number(f64),
    Text(&'static str),
    Intrinsic(Intrinsic),
    Alias(Intrinsic, &'static str),
}

/// One property of a builtin object.
#[derive(Clone, Copy)]
pub struct Member {
    pub(super) name: &'static str,
    pub(super) content: Content,
    pub(super) attributes: Attributes,
}

const fn member(name: &'static str, content: Content) -> Member {
    Member { name, content, attributes: Attributes::HIDDEN }
}

/// A function written in Rust.
pub const fn native(name: &'static str, length: u16, function: NativeFn) -> Member {
    member(name, Content::Function { length, implementation: Implementation::Native(function) })
}

/// A function written in JavaScript: the top-level `function` of that name in the family's sources, which starts a
/// line and ends at a line that is just `}`. It is strict, and is compiled when first called.
pub const fn script(name: &'static str, length: u16, function: &'static str) -> Member {
    member(name, Content::Function { length, implementation: Implementation::Script(function) })
}

/// A getter written in Rust. Its `name` is that of the function, such as `get size`.
pub const fn getter(name: &'static str, function: NativeFn) -> Member {
    member(name, Content::Getter(Implementation::Native(function)))
}

/// A getter written in JavaScript.
pub const fn script_getter(name: &'static str, function: &'static str) -> Member {
    member(name, Content::Getter(Implementation::Script(function)))
}

/// A setter written in Rust, named like `set __proto__`.
pub const fn setter(name: &'static str, function: NativeFn) -> Member {
    member(name, Content::Setter(Implementation::Native(function)))
}

/// A setter written in JavaScript.
pub const fn script_setter(name: &'static str, function: &'static str) -> Member {
    member(name, Content::Setter(Implementation::Script(function)))
}

/// A number that cannot be changed, such as `Math.PI`.
pub const fn constant(name: &'static str, number: f64) -> Member {
    member(name, Content::Number(number)).with(Attributes::empty())
}

/// A string, such as an error's `name`.
pub const fn text(name: &'static str, text: &'static str) -> Member {
    member(name, Content::Text(text))
}

/// The object's `Symbol.toStringTag`.
pub const fn tag(tag: &'static str) -> Member {
    text("[Symbol.toStringTag]", tag).with(Attributes::CONFIGURABLE)
}

/// Another object of the library.
pub const fn intrinsic(name: &'static str, intrinsic: Intrinsic) -> Member {
    member(name, Content::Intrinsic(intrinsic))
}

/// The very function that is `holder`'s member `original`. In the same table, list the original first.
pub const fn alias(name: &'static str, holder: Intrinsic, original: &'static str) -> Member {
    member(name, Content::Alias(holder, original))
}

impl Member {
    /// Other attributes than writable and configurable.
    pub const fn with(mut self, attributes: Attributes) -> Member {
        self.attributes = attributes;
        self
    }
}

/// A constructor and its prototype, or a lone object, with their members. It is installed in a realm, all at once,
/// when one of its objects is first needed.
#[derive(Clone, Copy)]
pub struct Family {
    /// The constructor or namespace.
    pub(super) main: Option<Intrinsic>,
    pub(super) constructor: Option<Member>,
    pub(super) main_parent: Option<Intrinsic>,
    pub(super) statics: &'static [Member],
    pub(super) is_global: bool,
    pub(super) prototype: Option<Intrinsic>,
    pub(super) prototype_parent: Option<Intrinsic>,
    pub(super) make_prototype: Option<fn(&mut Vm) -> Gc<Object>>,
    pub(super) methods: &'static [Member],
    pub(super) globals: &'static [Member],
    pub(super) helpers: &'static [Member],
    pub(super) sources: &'static [&'static str],
    pub(super) finish: Option<fn(&mut Vm)>,
}

impl Family {
    /// A family with no object of its own, for globals and helpers.
    pub const LOOSE: Family = Family {
        main: None,
        constructor: None,
        main_parent: None,
        statics: &[],
        is_global: true,
        prototype: None,
        prototype_parent: Some(Intrinsic::ObjectPrototype),
        make_prototype: None,
        methods: &[],
        globals: &[],
        helpers: &[],
        sources: &[],
        finish: None,
    };

    /// A global constructor, and its prototype.
    pub const fn class(main: Intrinsic, prototype: Intrinsic, constructor: Member) -> Family {
        Family { prototype: Some(prototype), ..Family::constructor(main, constructor) }
    }

    /// A global constructor that has no `prototype`.
    pub const fn constructor(main: Intrinsic, constructor: Member) -> Family {
        Family { constructor: Some(constructor), ..Family::namespace(main) }
    }

    /// A global object such as `Math`, whose members are its `statics`.
    pub const fn namespace(main: Intrinsic) -> Family {
        Family { main: Some(main), ..Family::LOOSE }
    }

    /// A prototype without a constructor, whose members are its `methods`.
    pub const fn prototype(prototype: Intrinsic) -> Family {
        Family { prototype: Some(prototype), ..Family::LOOSE }
    }

    /// The members of the constructor or namespace.
    pub const fn statics(self, statics: &'static [Member]) -> Family {
        Family { statics, ..self }
    }

    /// The members of the prototype. One named `constructor` replaces the usual one.
    pub const fn methods(self, methods: &'static [Member]) -> Family {
        Family { methods, ..self }
    }

    /// Properties of the global object, such as `parseInt`. Each is made when first needed.
    pub const fn globals(self, globals: &'static [Member]) -> Family {
        Family { globals, ..self }
    }

    /// Functions that only builtin source sees, as free names. Each is made when first needed.
    pub const fn helpers(self, helpers: &'static [Member]) -> Family {
        Family { helpers, ..self }
    }

    /// JavaScript files. All builtin source sees their top-level functions as free names.
    pub const fn sources(self, sources: &'static [&'static str]) -> Family {
        Family { sources, ..self }
    }

    /// What the prototype inherits from, if not `Object.prototype`.
    pub const fn inherits(self, parent: Intrinsic) -> Family {
        Family { prototype_parent: Some(parent), ..self }
    }

    /// What the constructor and the prototype inherit from.
    pub const fn extends(self, constructor: Intrinsic, prototype: Intrinsic) -> Family {
        Family { main_parent: Some(constructor), ..self.inherits(prototype) }
    }

    /// Makes the prototype, still without members, where that is no plain object: an array, or a wrapper.
    pub const fn exotic_prototype(self, make: fn(&mut Vm) -> Gc<Object>) -> Family {
        Family { make_prototype: Some(make), ..self }
    }

    /// The constructor or namespace is no property of the global object.
    pub const fn hidden(self) -> Family {
        Family { is_global: false, ..self }
    }

    /// Runs when all members are in place: for protectors, and what no table can say.
    pub const fn finish(self, finish: fn(&mut Vm)) -> Family {
        Family { finish: Some(finish), ..self }
    }
}
