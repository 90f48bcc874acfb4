//! Which code relies on which cells, why it stops being valid, and protectors.

use std::fmt;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use strum::VariantArray;

use super::fixed::PROTECTORS;
use super::{CellKind, CellState, ElementsKind, Gc, Header, Heap, Key, Kinds, Liveness, Object};

/// Names one compilation's code. It is given out again once nothing refers to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct CodeId(pub u32);

/// Why a property cell was retired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Retirement {
    #[strum(to_string = "was defined")]
    Defined,
    #[strum(to_string = "was deleted")]
    Deleted,
    #[strum(to_string = "was redefined")]
    Redefined,
    #[strum(to_string = "was shadowed lower in a prototype chain")]
    Shadowed,
    #[strum(to_string = "was looked up through a prototype chain that has changed")]
    Relinked,
    #[strum(to_string = "was hidden by a top-level declaration")]
    LexicalDeclaration,
}

/// What broke an assumption of some code. `Display` gives a sentence without its full stop.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    CellChanged {
        name: String,
        from: CellState,
        to: CellState,
    },
    CellRetired {
        name: String,
        from: CellState,
        why: Retirement,
    },
    ReadOnlyChanged {
        name: String,
    },
    ShapeLeft {
        shape: String,
    },
    FieldWidened {
        name: String,
        from: Kinds,
        to: Kinds,
    },
    FieldShapeChanged {
        name: String,
    },
    FieldOverwritten {
        name: String,
    },
    AllocationSiteWidened {
        from: ElementsKind,
        to: ElementsKind,
    },
    BufferDetached,
    BufferResized,
    ProtectorBroken(Protector),
    /// For cells of higher modules.
    Other(String),
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cause::CellChanged { name, from, to } if from == to => {
                write!(out, "`{name}` went from int32 to any number")
            }
            Cause::CellChanged { name, from, to } => write!(out, "`{name}` went from {from} to {to}"),
            Cause::CellRetired { name, why, .. } => write!(out, "`{name}` {why}"),
            Cause::ReadOnlyChanged { name } => write!(out, "whether `{name}` is read-only changed"),
            Cause::ShapeLeft { shape } => write!(out, "an object left the shape {shape}"),
            Cause::FieldWidened { name, from, to } => write!(out, "`{name}` held {from}, and now holds {to}"),
            Cause::FieldShapeChanged { name } => write!(out, "`{name}` was given an object of another shape"),
            Cause::FieldOverwritten { name } => write!(out, "`{name}` was overwritten for the first time"),
            Cause::AllocationSiteWidened { from, to } => {
                write!(out, "the arrays of a literal went from {from} to {to}")
            }
            Cause::BufferDetached => out.write_str("a buffer was detached"),
            Cause::BufferResized => out.write_str("a buffer was resized"),
            Cause::ProtectorBroken(protector) => write!(out, "it is no longer sure that {protector}"),
            Cause::Other(sentence) => out.write_str(sentence),
        }
    }
}

/// A promise about the builtins of every realm in the heap. `Display` states it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::VariantArray)]
#[repr(u8)]
pub enum Protector {
    /// The heap keeps this one by itself. While it is intact, a missing element reads as `undefined`.
    #[strum(to_string = "no prototype has elements")]
    NoPrototypeElements,
    /// The same for the prototypes that arrays inherit from, sparse ones aside, so that a class with a numbered method does not slow them.
    #[strum(to_string = "arrays inherit no elements")]
    NoArrayPrototypeElements,
    #[strum(to_string = "arrays iterate as built in")]
    ArrayIteration,
    #[strum(to_string = "array methods make plain arrays")]
    ArraySpecies,
    #[strum(to_string = "typed array methods make plain typed arrays")]
    TypedArraySpecies,
    #[strum(to_string = "promises behave as built in")]
    Promise,
    #[strum(to_string = "regular expressions behave as built in")]
    RegExp,
    #[strum(to_string = "maps and sets iterate as built in")]
    CollectionIteration,
}

/// The state of a [`Protector`].
#[repr(C)]
pub struct ProtectorCell {
    pub header: Header,
    pub is_intact: bool,
}

impl Protector {
    /// The one that says that a missing element of an array that is not sparse, or else of any object, is on no prototype either.
    #[inline(always)]
    pub const fn of_missing_elements(is_array: bool) -> Protector {
        if is_array { Protector::NoArrayPrototypeElements } else { Protector::NoPrototypeElements }
    }

    /// Its cell, whose offset is the same in every heap.
    #[inline(always)]
    pub const fn cell(self) -> Gc<ProtectorCell> {
        Gc::at(PROTECTORS + self as u32 * size_of::<ProtectorCell>() as u32)
    }
}

#[derive(Default)]
pub(super) struct Dependencies {
    dependents: FxHashMap<u32, SmallVec<[CodeId; 2]>>,
    invalidated: Vec<(CodeId, Cause)>,
}

impl Dependencies {
    pub fn clear_dead(&mut self, liveness: &Liveness) {
        self.dependents.retain(|&cell, _| liveness.is_live(Gc::<()>::at(cell)));
    }
}

impl Heap {
    /// Queues `code` for invalidation when `cell` next changes.
    ///
    /// It may be a property cell, a shape (for its stability), a field, an allocation site, a buffer, a protector's
    /// cell, or any cell that its owner passes to [`Heap::invalidate`].
    pub fn depend<T>(&mut self, cell: Gc<T>, code: CodeId) {
        let state = &self.header_at(cell.offset()).collector;
        state.set(state.get() | Header::HAS_DEPENDENTS);
        self.keep_until_full_collection(cell.offset());
        let dependents = self.dependencies.dependents.entry(cell.offset()).or_default();
        if dependents.last() != Some(&code) {
            dependents.push(code);
        }
    }

    /// Queues the code that depends on `cell`. Without any, it costs one test and `cause` is not called.
    #[inline]
    pub fn invalidate<T>(&mut self, cell: Gc<T>, cause: impl FnOnce(&Heap) -> Cause) {
        let state = &self.header_at(cell.offset()).collector;
        if state.get() & Header::HAS_DEPENDENTS != 0 {
            state.set(state.get() & !Header::HAS_DEPENDENTS);
            let cause = cause(self);
            let Dependencies { dependents, invalidated } = &mut self.dependencies;
            invalidated
                .extend(dependents.remove(&cell.offset()).into_iter().flatten().map(|code| (code, cause.clone())));
        }
    }

    /// Whether some code must be invalidated before any more JavaScript runs.
    #[inline(always)]
    pub fn has_invalidations(&self) -> bool {
        !self.dependencies.invalidated.is_empty()
    }

    /// Empties the queue. It may name code twice, or code that is gone.
    pub fn take_invalidations(&mut self) -> Vec<(CodeId, Cause)> {
        std::mem::take(&mut self.dependencies.invalidated)
    }

    /// Forgets the dependencies of code that is gone.
    pub fn retain_dependents(&mut self, is_alive: impl Fn(CodeId) -> bool) {
        self.dependencies.dependents.retain(|_, dependents| {
            dependents.retain(|code| is_alive(*code));
            !dependents.is_empty()
        });
    }

    #[inline(always)]
    pub fn is_intact(&self, protector: Protector) -> bool {
        self[protector.cell()].is_intact
    }

    /// Whether the elements that `object` lacks are sure to be on no prototype either.
    #[inline(always)]
    pub fn inherits_no_elements(&self, object: Gc<Object>) -> bool {
        let is_listed =
            || self[object].kind() == CellKind::Array && self.elements_kind(object) != super::ElementsKind::Sparse;
        self.is_intact(Protector::NoPrototypeElements)
            || is_listed() && self.is_intact(Protector::NoArrayPrototypeElements)
    }

    /// Makes `protector` break when the own property `key` of `object`, present or not, or its prototype changes.
    pub fn protect(&mut self, protector: Protector, object: Gc<Object>, key: Key) {
        self.watch(object);
        let (cell, shape) = (self.ensure_cell(object, key), self[object].shape());
        self[cell].protects |= 1 << protector as u8;
        self[shape].protects |= 1 << protector as u8;
    }

    pub fn break_protector(&mut self, protector: Protector) {
        self[protector.cell()].is_intact = false;
        self.invalidate(protector.cell(), |_| Cause::ProtectorBroken(protector));
    }

    pub(super) fn break_protectors(&mut self, mask: u16) {
        for &protector in Protector::VARIANTS.iter().filter(|&&protector| mask >> protector as u8 & 1 != 0) {
            self.break_protector(protector);
        }
    }

    pub(super) fn make_protectors(&mut self) {
        for protector in Protector::VARIANTS {
            self.make_immortal(protector.cell().offset(), CellKind::Protector, 0, size_of::<ProtectorCell>() as u32);
            self[protector.cell()].is_intact = true;
        }
    }
}
