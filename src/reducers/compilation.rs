//! What all reducers of one compilation share: its settings, and the assumptions made so far.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Reducing;
use crate::heap::{
    AllocationSite, ArrayBuffer, Cell, CodeId, Field, Function, Gc, Heap, PropertyCell, Protector, Shape, Storage,
};
use crate::ir::{DeoptReason, NodeId, Origin, ShapeSet};

/// How much the inliner takes on. Sizes are counts of bytecode instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InliningLimits {
    /// The largest callee.
    pub callee_size: u32,
    /// A callee this small is inlined whatever the total.
    pub small_size: u32,
    /// The most that one compilation inlines.
    pub total_size: u32,
    /// The most frames in a chain of frame states.
    pub depth: u32,
    /// How often a function may be inlined into itself.
    pub recursion: u32,
}

impl Default for InliningLimits {
    fn default() -> Self {
        Self { callee_size: 200, small_size: 24, total_size: 700, depth: 10, recursion: 1 }
    }
}

/// Something about the heap that compiled code takes for granted. The code is discarded when it stops being so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dependency {
    /// The cell keeps its state and attributes, and is not retired.
    Cell(Gc<PropertyCell>),
    /// No object leaves the shape.
    StableShape(Gc<Shape>),
    /// The field does not widen.
    Field(Gc<Field>),
    Intact(Protector),
    /// The buffer is neither detached nor resized.
    FixedBuffer(Gc<ArrayBuffer>),
    /// The site's arrays keep their elements kind.
    AllocationSite(Gc<AllocationSite>),
}

impl Dependency {
    /// The cell that reports the change.
    pub fn cell(self) -> Gc<Cell> {
        match self {
            Dependency::Cell(cell) => cell.erase(),
            Dependency::StableShape(shape) => shape.erase(),
            Dependency::Field(field) => field.erase(),
            Dependency::Intact(protector) => protector.cell().erase(),
            Dependency::FixedBuffer(buffer) => buffer.erase(),
            Dependency::AllocationSite(site) => site.erase(),
        }
    }

    /// Whether it can still be relied on.
    pub fn holds(self, heap: &Heap) -> bool {
        match self {
            Dependency::Cell(cell) => !heap[cell].is_retired(),
            Dependency::StableShape(shape) => heap[shape].is_stable,
            Dependency::Intact(protector) => heap.is_intact(protector),
            Dependency::FixedBuffer(buffer) => heap[buffer].bytes.is_some(),
            Dependency::Field(_) | Dependency::AllocationSite(_) => true,
        }
    }

    /// Whether it concerns only what no script can see, such as the state of a generator or the record of an import.
    fn is_about_the_engine(self, heap: &Heap) -> bool {
        match self {
            Dependency::Cell(cell) => heap.is_made_up(heap[cell].key),
            Dependency::Field(field) => heap.is_made_up(heap[field].key),
            Dependency::StableShape(shape) => {
                heap.fields(shape).map(|field| heap[field].key).any(|key| heap.is_made_up(key) && !heap.is_brand(key))
            }
            _ => false,
        }
    }

    /// What is assumed, as a clause: "`limit` stays constant".
    pub fn describe(self, heap: &Heap) -> String {
        match self {
            _ if self.is_about_the_engine(heap) => "the engine's own bookkeeping keeps its form".to_owned(),
            Dependency::Cell(cell) => {
                let (name, cell) = (heap.key_text(heap[cell].key), &heap[cell]);
                if cell.is_absent() {
                    format!("`{name}` stays absent")
                } else {
                    let owner = match name.as_str() {
                        "prototype" => "a constructor's ",
                        "constructor" => "a prototype's ",
                        _ => "",
                    };
                    format!("{owner}`{name}` stays {}", cell.state)
                }
            }
            Dependency::StableShape(shape) if heap[shape].storage == Storage::Watched => {
                "an object that has a shape to itself, as a prototype or a class does, keeps it".to_owned()
            }
            Dependency::StableShape(shape) => format!("no object leaves the shape {}", heap.describe_shape(shape)),
            Dependency::Field(field) => {
                let (name, field) = (heap.key_text(heap[field].key), &heap[field]);
                let constancy = if field.is_overwritten { "" } else { "keeps its first value, and " };
                format!("`{name}` {constancy}holds only {}", field.kinds)
            }
            Dependency::Intact(protector) => protector.to_string(),
            Dependency::FixedBuffer(_) => "a buffer is neither detached nor resized".to_owned(),
            Dependency::AllocationSite(site) => format!("a literal's arrays stay {}", heap[site].elements_kind),
        }
    }
}

/// One run of a pipeline over one function.
#[derive(Debug, Default)]
pub struct Compilation {
    /// The closure that the code will belong to, if it is specialized to one.
    pub closure: Option<Gc<Function>>,
    /// Whether the code may rest on assumptions, and leave for the interpreter.
    pub may_deoptimize: bool,
    pub has_typing: bool,
    /// The function is compiled although it never got hot, so code that never ran stays in the graph.
    pub is_forced: bool,
    /// Whether code that never ran becomes an exit.
    pub prunes: bool,
    /// Whether someone can end the script from outside.
    pub may_be_stopped: bool,
    /// Set once the script goes on beside the compilation. Each new dependency then tells this code of a change at once.
    pub unfinished_code: Option<CodeId>,
    /// Which shapes were stable at that moment. Stability never returns, so it can be checked at the end instead.
    pub stability: FxHashMap<Gc<Shape>, bool>,
    pub dependencies: indexmap::IndexSet<Dependency, FxBuildHasher>,
}

impl Reducing<'_> {
    /// Makes the code depend on `dependency`. Gives `None` if it may not deoptimize, or that is already untrue.
    pub fn depend_on(&mut self, dependency: Dependency) -> Option<()> {
        if !self.compilation.dependencies.contains(&dependency) {
            (self.compilation.may_deoptimize && dependency.holds(self.vm)).then_some(())?;
            self.compilation.dependencies.insert(dependency);
            if let Some(id) = self.compilation.unfinished_code {
                self.vm.depend(dependency.cell(), id);
            }
        }
        Some(())
    }

    /// Makes the code depend on no object leaving any of `shapes`, if none has so far.
    pub fn depend_on_stability(&mut self, shapes: ShapeSet) -> Option<()> {
        let Compilation { may_deoptimize, stability, dependencies, .. } = self.compilation;
        let is_stable = |shape| stability.get(&shape).copied().unwrap_or_else(|| self.vm[shape].is_stable);
        (*may_deoptimize && shapes.iter().all(is_stable))
            .then(|| dependencies.extend(shapes.iter().map(Dependency::StableShape)))
    }

    /// Whether a check for `reason` may be put at `node`: it has not failed at that instruction before.
    pub fn may_speculate(&self, node: NodeId, reason: DeoptReason) -> bool {
        self.may_speculate_at(self.graph.origin(node), reason)
    }

    pub fn may_speculate_at(&self, origin: Origin, reason: DeoptReason) -> bool {
        let failed = &self.graph.function(origin.function).failed_checks;
        self.compilation.may_deoptimize && !failed.contains(origin.pc, reason as u32)
    }
}
