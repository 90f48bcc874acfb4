//! Loads and stores of property cells, which serve globals, prototypes and namespaces alike.
//!
//! Each access is planned first, without touching the graph, since a polymorphic site may still be given up.

use super::Contents;
use crate::heap::{Attributes, CellState, Gc, PropertyCell, Value};
use crate::ir::{DeoptReason, FieldAccess, NodeId, Operator};
use crate::reasons;
use crate::reducers::{Dependency, Reducing};

reasons! {
    /// `{name}` can be neither changed nor deleted, so it is the constant {value}.
    ReadOnlyCell,
    /// `{name}` has only ever held {value}. Storing anything else discards this code.
    ConstantCell,
    /// {reassigned?}`{name}` has only ever held values of one type ({contents}), so it is read from its cell with that
    /// type. Storing another type discards this code.
    ConstantTypeCell,
    /// {reassigned?}`{name}` has held values of several types, so it is read straight from its cell, as any value.
    MutableCell,
    /// `{name}` cannot be deleted, so it is read straight from its cell with no assumption.
    PinnedCell,
    /// `{name}` has only ever held {value}, so the store checks for that value and writes nothing.
    StoreToConstantCell,
    /// `{name}` has only ever held values of one type ({contents}), so the store checks for it and writes the cell.
    StoreToConstantTypeCell,
    /// `{name}` has held values of several types, so the store writes its cell with no check.
    StoreToMutableCell,

    /// `{name}` may still change or go away, and with deoptimization off the code could not be discarded then.
    CellNeedsDeoptimization,
    /// `{name}` is read or written as a field of its cell only when typing is on.
    CellNeedsTyping,
    /// `{name}` is read-only, so a store to it does nothing or throws.
    StoreToReadOnlyCell,
    /// `{name}` has not been assigned yet. Its first store must move its cell on, so it stays generic.
    StoreToUndefinedCell,
    /// The objects in `{name}` had one shape, but an object has left that shape, so it proves nothing any more.
    CellShapeIsUnstable,
}

/// How a cell that holds a data property is read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellAccess {
    cell: Gc<PropertyCell>,
    knowledge: Knowledge,
    depends: bool,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Knowledge {
    Value(Value),
    Contents(Contents),
}

impl CellAccess {
    /// Plans a load. `is_global` says that the cell was found on the global object itself, where one that is not
    /// configurable can never be retired, unless a cache inherited it while it still was.
    pub fn load(cx: &Reducing, cell: Gc<PropertyCell>, is_global: bool) -> Result<CellAccess, Reason> {
        let PropertyCell { value, state, attributes, is_inherited, .. } = cx.vm[cell];
        let is_pinned = is_global && !is_inherited && !attributes.contains(Attributes::CONFIGURABLE);
        let (folded, untyped) = (Knowledge::Value(value), Knowledge::Contents(Contents::ANY));
        let (knowledge, depends, reason) = match (state, cx.compilation.may_deoptimize, cx.compilation.has_typing) {
            _ if is_pinned && !attributes.contains(Attributes::WRITABLE) => (folded, false, Reason::ReadOnlyCell),
            (CellState::Undefined | CellState::Constant, true, _) => (folded, true, Reason::ConstantCell),
            (_, false, true) if is_pinned => (untyped, false, Reason::PinnedCell),
            (_, false, _) => return Err(Reason::CellNeedsDeoptimization),
            (_, true, false) => return Err(Reason::CellNeedsTyping),
            (CellState::ConstantType, ..) => {
                (Knowledge::Contents(Contents::of_cell(cx.vm, cell)), true, Reason::ConstantTypeCell)
            }
            _ => (untyped, !is_pinned, Reason::MutableCell),
        };
        Ok(CellAccess { cell, knowledge, depends, reason })
    }

    /// Plans a store. It always depends on the cell, since even a pinned property can turn read-only.
    pub fn store(cx: &Reducing, cell: Gc<PropertyCell>) -> Result<CellAccess, Reason> {
        let PropertyCell { value, state, value_shape, .. } = cx.vm[cell];
        let (knowledge, reason) = match state {
            _ if !cx.vm[cell].is_writable() => return Err(Reason::StoreToReadOnlyCell),
            CellState::Undefined => return Err(Reason::StoreToUndefinedCell),
            _ if !cx.compilation.may_deoptimize => return Err(Reason::CellNeedsDeoptimization),
            _ if !cx.compilation.has_typing => return Err(Reason::CellNeedsTyping),
            CellState::Constant => (Knowledge::Value(value), Reason::StoreToConstantCell),
            CellState::ConstantType => match Contents::of_cell(cx.vm, cell) {
                contents if contents.shape != value_shape => return Err(Reason::CellShapeIsUnstable),
                contents => (Knowledge::Contents(contents), Reason::StoreToConstantTypeCell),
            },
            _ => (Knowledge::Contents(Contents::ANY), Reason::StoreToMutableCell),
        };
        Ok(CellAccess { cell, knowledge, depends: true, reason })
    }

    pub fn emit_load(self, cx: &mut Reducing) -> NodeId {
        self.commit(cx);
        match self.knowledge {
            Knowledge::Value(value) => cx.constant(value),
            Knowledge::Contents(contents) => {
                let access = contents.loading(cx, FieldAccess::cell_value(self.cell));
                let cell = cx.internal_constant(self.cell);
                cx.emit(Operator::LoadField(access), &[cell])
            }
        }
    }

    pub fn emit_store(self, cx: &mut Reducing, value: NodeId) {
        self.commit(cx);
        match self.knowledge {
            Knowledge::Value(only) => {
                cx.expect_value(value, only, DeoptReason::WrongValue);
            }
            Knowledge::Contents(contents) => {
                if let Some(shape) = contents.shape {
                    cx.rely_on(Dependency::StableShape(shape));
                }
                let value = contents.guard(cx, value);
                let cell = cx.internal_constant(self.cell);
                cx.emit(
                    Operator::StoreField(contents.storing(FieldAccess::cell_value(self.cell)).overwriting()),
                    &[cell, value],
                );
            }
        }
    }

    fn commit(self, cx: &mut Reducing) {
        if self.depends {
            cx.rely_on(Dependency::Cell(self.cell));
        }
        match self.knowledge {
            Knowledge::Value(value) => cx.fact("value", |cx| cx.vm.describe_constant(value)),
            Knowledge::Contents(contents) => contents.tell(cx),
        }
    }
}

impl Reducing<'_> {
    /// Depends on something that the rule has just seen to hold, in a compilation that may deoptimize.
    pub fn rely_on(&mut self, dependency: Dependency) {
        debug_assert!(self.compilation.may_deoptimize);
        self.compilation.dependencies.insert(dependency);
    }
}
