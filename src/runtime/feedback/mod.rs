//! Feedback: one 16-byte slot for each site, shared by all executors, and what the optimizer may ask of it.
//!
//! A slot starts as zeroes, which mean that its site never ran, and only widens. Every query answers `None` for a
//! site that never ran.

mod megamorphic;
mod operator;
mod property;

pub use megamorphic::{MegamorphicCache, MegamorphicEntry};
pub use operator::{NumberClass, OperatorFeedback, OperatorSlot, Seen};
pub use property::{
    CacheEntry, Handler, KeyFeedback, MoreEntries, Observed, PropertyFeedback, PropertySlot, Receiver, Transition,
};

use super::{Code, CodePoint, SharedCode, Vm};
use crate::bytecode::{Site, SiteKind};
use crate::heap::{self, Bytes, CellKind, Field, Function, Gc, Liveness, Object, Shape, Tracer};

/// The slot of a global load or store.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct GlobalSlot {
    /// The region offset of the value, or 0. A load may use the value unless it is the hole.
    pub value_offset: u32,
    /// The property cell or script context that holds the value.
    pub holder: Option<Gc<heap::Cell>>,
    /// The field of a top-level `let`, `const` or `class`. `None` for a property cell.
    pub field: Option<Gc<Field>>,
    pub has_run: u32,
}

/// The slot of a call, or of a step of `new`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CallSlot {
    pub count: u32,
    /// The only function seen. Weak.
    pub target: Option<Gc<Function>>,
    /// The code that all functions seen had, or `None` if they differed.
    pub code: Option<Gc<SharedCode>>,
    /// For `CreateThis`, the shape that all its receivers started with. For a call of a builtin on a function, as in
    /// `f.call(x)`: the one builtin that `f` has been, or the code of its closures, or else the site's own code.
    pub receiver: Option<Gc<heap::Cell>>,
}

impl CallSlot {
    /// Whether a call of `function`, which has `code`, would teach the slot nothing.
    #[inline(always)]
    pub(super) fn covers(&self, function: Gc<Function>, code: Gc<SharedCode>) -> bool {
        match self.target {
            Some(target) => target == function,
            None => self.code.map_or(self.count != 0, |seen| seen == code),
        }
    }
}

/// The slot of an object or array literal.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AllocationSlot {
    /// The shape to start with. An array's lags behind its site until the instruction next runs.
    pub shape: Option<Gc<Shape>>,
    pub site: Option<Gc<heap::AllocationSite>>,
}

/// Any slot. The function's list of sites says which. Zeroes are valid for each.
#[derive(Clone, Copy)]
#[repr(C)]
pub union Slot {
    pub operator: OperatorSlot,
    pub global: GlobalSlot,
    pub property: PropertySlot,
    pub call: CallSlot,
    pub allocation: AllocationSlot,
}

const _: () = assert!(size_of::<Slot>() == 16);

/// One of the layouts of a [`Slot`].
pub trait SlotLayout: Copy {
    /// The sites that have it.
    const KIND: SiteKind;
}

macro_rules! slot_layouts {
    ($($layout:ty => $kind:ident,)*) => {$(
        impl SlotLayout for $layout {
            const KIND: SiteKind = SiteKind::$kind;
        }
    )*};
}

slot_layouts! {
    OperatorSlot => Operator,
    GlobalSlot => Global,
    PropertySlot => Property,
    CallSlot => Call,
    AllocationSlot => Allocation,
}

/// What a call site has called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallTarget {
    /// Always this function, of any class.
    Function(Gc<Function>),
    /// Closures of this code.
    Code(Gc<SharedCode>),
    Many,
}

/// What a call site that has run has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallFeedback {
    /// To be weighed against [`Code::invocation_count`].
    pub count: u32,
    pub target: CallTarget,
    /// For `CreateThis`: the shape that all its receivers started with.
    pub receiver_shape: Option<Gc<Shape>>,
    /// For `f.call(x)` and its like: what `f` has been.
    pub forwarded: Option<CallTarget>,
}

/// The cell that holds a function's slots. Their code traces them.
pub(super) struct Feedback {
    cell: Gc<Bytes>,
    is_strong: bool,
}

impl Code {
    #[inline(always)]
    fn slot_place<T: SlotLayout>(&self, site: Site) -> *mut T {
        assert!(self.is_prepared() && self.bytecode().sites[site.0 as usize] == T::KIND);
        self.layout.slots.wrapping_add(site.0 as usize).cast()
    }

    /// The slot of a site of prepared code.
    #[inline]
    pub fn slot<T: SlotLayout>(&self, site: Site) -> &T {
        // SAFETY: the site exists and has this layout, and the slots live as long as the code.
        unsafe { &*self.slot_place(site) }
    }

    #[inline]
    pub(super) fn slot_mut<T: SlotLayout>(&mut self, site: Site) -> &mut T {
        // SAFETY: as above, and only the code gives access to its slots.
        unsafe { &mut *self.slot_place(site) }
    }

    /// Where in the region the slot of a site of prepared code is, for generated code to probe.
    pub fn slot_offset(&self, site: Site) -> u32 {
        let feedback = self.feedback.as_ref().expect("the code is prepared");
        feedback.cell.offset() + Bytes::DATA_OFFSET + site.0 * size_of::<Slot>() as u32
    }

    fn sites(&self) -> impl Iterator<Item = (Site, SiteKind)> {
        let kinds = if self.is_prepared() { &self.bytecode().sites[..] } else { &[] };
        (0..).map(Site).zip(kinds.iter().copied())
    }

    pub(super) fn trace_feedback(&self, tracer: &mut Tracer) {
        let Some(Feedback { cell, is_strong }) = self.feedback else { return };
        tracer.cell(cell);
        let trace_target = |tracer: &mut Tracer, target: Option<Gc<Object>>| match target {
            Some(target) if is_strong => tracer.cell(target),
            Some(target) => tracer.weak(target),
            None => {}
        };
        for (site, kind) in self.sites() {
            match kind {
                SiteKind::Operator => trace_target(tracer, self.slot::<OperatorSlot>(site).constructor),
                SiteKind::Property => self.slot::<PropertySlot>(site).trace(tracer),
                SiteKind::Global => {
                    let slot: &GlobalSlot = self.slot(site);
                    tracer.optional(slot.holder);
                    tracer.optional(slot.field);
                }
                SiteKind::Call => {
                    let slot: &CallSlot = self.slot(site);
                    trace_target(tracer, slot.target.map(Gc::as_object));
                    tracer.optional(slot.code);
                    tracer.optional(slot.receiver);
                }
                SiteKind::Allocation => {
                    let slot: &AllocationSlot = self.slot(site);
                    tracer.optional(slot.shape);
                    tracer.optional(slot.site);
                }
            }
        }
    }

    pub(super) fn clear_dead_feedback(&mut self, liveness: &Liveness) {
        let bytecode = self.bytecode().clone();
        for (site, kind) in (0..).map(Site).zip(&bytecode.sites) {
            match kind {
                SiteKind::Operator => {
                    let slot: &mut OperatorSlot = self.slot_mut(site);
                    if slot.constructor.take_if(|constructor| !liveness.is_live(*constructor)).is_some() {
                        slot.has_many_constructors = 1;
                    }
                }
                SiteKind::Call => {
                    self.slot_mut::<CallSlot>(site).target.take_if(|target| !liveness.is_live(*target));
                }
                _ => {}
            }
        }
    }

    /// Forgets all that the function's sites have seen.
    pub fn clear_feedback(&mut self) {
        let count = self.sites().count();
        if count > 0 {
            // SAFETY: there are that many slots, and zeroes are valid for each.
            unsafe { self.layout.slots.write_bytes(0, count) };
        }
    }
}

impl Vm {
    pub(super) fn new_feedback(&mut self, site_count: usize) -> (Feedback, *mut Slot) {
        let cell = self.new_bytes((site_count * size_of::<Slot>()) as u32);
        let slots = self.address(cell.offset() + Bytes::DATA_OFFSET).cast();
        (Feedback { cell, is_strong: self.options.strong_feedback }, slots)
    }

    /// The slot of the instruction at `point`, unless its code has never been prepared or it has another layout.
    fn slot_at<T: SlotLayout>(&self, point: CodePoint) -> Option<&T> {
        let code = &self[point.code];
        let site = self.op_at(point).site()?;
        (code.is_prepared() && code.bytecode().sites[site.0 as usize] == T::KIND).then(|| code.slot(site))
    }

    /// Whether the instruction at `point` has run. `None` if it has no site, and so cannot tell.
    pub fn has_run(&self, point: CodePoint) -> Option<bool> {
        let site = self.op_at(point).site()?;
        Some(match self[point.code].bytecode().sites[site.0 as usize] {
            SiteKind::Operator => self.operator_feedback(point).is_some(),
            SiteKind::Global => self.slot_at::<GlobalSlot>(point).is_some_and(|slot| slot.has_run != 0),
            SiteKind::Property => self.slot_at::<PropertySlot>(point).is_some_and(PropertySlot::has_run),
            SiteKind::Call => self.call_feedback(point).is_some(),
            SiteKind::Allocation => self.allocation_feedback(point).is_some(),
        })
    }

    /// What the operator at `point` has seen.
    pub fn operator_feedback(&self, point: CodePoint) -> Option<OperatorFeedback> {
        self.slot_at::<OperatorSlot>(point)?.feedback()
    }

    /// What the property access at `point` has seen.
    pub fn property_feedback(&self, point: CodePoint) -> Option<PropertyFeedback> {
        self.slot_at::<PropertySlot>(point)?.feedback(self)
    }

    /// What the call, or step of `new`, at `point` has seen.
    pub fn call_feedback(&self, point: CodePoint) -> Option<CallFeedback> {
        let slot: &CallSlot = self.slot_at(point)?;
        let target = match (slot.target, slot.code) {
            (Some(function), _) => CallTarget::Function(function),
            (None, Some(code)) if self[code].try_bytecode().is_some() => CallTarget::Code(code),
            _ => CallTarget::Many,
        };
        let receiver_shape = slot.receiver.filter(|&cell| self.kind_of(cell) == CellKind::Shape).map(Gc::cast);
        let forwarded = slot.receiver.filter(|_| receiver_shape.is_none()).map(|cell| match self.kind_of(cell) {
            CellKind::Host if cell.cast() == point.code => CallTarget::Many,
            CellKind::Host => CallTarget::Code(cell.cast()),
            _ => CallTarget::Function(cell.cast()),
        });
        (slot.count != 0).then_some(CallFeedback { count: slot.count, target, receiver_shape, forwarded })
    }

    /// The shape that the literal at `point` starts with, and for an array its site.
    pub fn allocation_feedback(&self, point: CodePoint) -> Option<(Gc<Shape>, Option<Gc<heap::AllocationSite>>)> {
        let slot: &AllocationSlot = self.slot_at(point)?;
        Some((slot.shape?, slot.site))
    }

    /// Records that the instruction at `point` is calling a builtin on `function`.
    pub(super) fn record_forwarded(&mut self, point: CodePoint, site: Site, function: Gc<Function>) {
        let (code, many) = (self.code_of(function), point.code.erase());
        let seen = match self.kind_of(function) {
            _ if self[code].builtin.is_some() => function.erase(),
            CellKind::Closure if self[code].try_bytecode().is_some() => code.erase(),
            _ => many,
        };
        let before = self[point.code].slot::<CallSlot>(site).receiver;
        if before != Some(seen) && before != Some(many) {
            self[point.code].slot_mut::<CallSlot>(site).receiver = Some(before.map_or(seen, |_| many));
        }
    }

    /// Records that the instruction at `point` is calling `callee`.
    pub fn record_call(&mut self, point: CodePoint, callee: heap::Value) {
        let site = self.op_at(point).site().expect("a call has a site");
        let target = callee.as_object().filter(|&object| self[object].kind() >= CellKind::FIRST_CALLABLE).map(Gc::cast);
        let code = target.map(|function| self.code_of(function));
        let slot: &mut CallSlot = self[point.code].slot_mut(site);
        if slot.count == 0 {
            (slot.target, slot.code) = (target, code);
        }
        slot.target.take_if(|seen| Some(*seen) != target);
        slot.code.take_if(|seen| Some(*seen) != code);
        slot.count = slot.count.saturating_add(1);
    }
}
