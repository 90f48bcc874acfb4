//! The virtual machine: a heap, its realms, the stack, and the state that all executors share.

use std::ops::{Deref, DerefMut};
use std::rc::Rc;
use std::sync::Arc;

use super::calls::{Serving, TailCall};
use super::errors::Exception;
use super::feedback::MegamorphicCache;
use super::frames::Stack;
use super::interrupts::Termination;
use super::jobs::Jobs;
use super::realm::Realm;
use super::{Entry, Host, Library, Optimizer, Options, RealmId, SharedCode};
use crate::heap::{Gc, Heap, HeapOptions, Liveness, Roots, Tracer};
use crate::limits::{self, memory};

/// Says that an exception is pending in the [`Vm`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Thrown;

/// The result of anything that can throw.
pub type JsResult<T> = Result<T, Thrown>;

/// One engine. It dereferences to its [`Heap`], and is boxed so that generated code can keep its address.
pub struct Vm {
    pub heap: Heap,
    pub host: Box<dyn Host>,
    pub options: Options,
    pub(super) stack: Stack,
    /// The realm of the native function or slow path that is running.
    pub(super) realm: RealmId,
    pub(super) realms: Vec<Realm>,
    pub(super) library: &'static Library,
    pub(super) exception: Exception,
    pub(super) tail_call: Option<TailCall>,
    /// The innermost call that a native function is serving, or null.
    pub(super) serving: *const Serving,
    pub(super) termination: Arc<Termination>,
    pub(super) jobs: Jobs,
    /// How deeply Rust has re-entered JavaScript, or recursed on a script's behalf.
    pub(super) recursion_depth: u32,
    /// Something that the script did whose outcome rightly depends on the tier, as the end of a sentence.
    pub tier_dependence: Option<&'static str>,
    /// The time that a date's getter last took apart, whether that was in the local zone, and its parts.
    pub last_date: ((f64, bool), [i32; 7]),
    pub(super) optimizer: Option<Rc<dyn Optimizer>>,
    pub(super) call_stub: u64,
    /// See [`Vm::line_of_reassignment`].
    pub(super) reassignments: rustc_hash::FxHashMap<String, u32>,
    /// The entry of all functions that are never optimized.
    pub(super) generic_entry: Option<Gc<Entry>>,
    pub(super) megamorphic_in_use: Vec<u32>,
}

impl Deref for Vm {
    type Target = Heap;

    #[inline(always)]
    fn deref(&self) -> &Heap {
        &self.heap
    }
}

impl DerefMut for Vm {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Heap {
        &mut self.heap
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        self.termination.detach();
        if let Some(optimizer) = self.optimizer.clone() {
            optimizer.shut_down(self);
        }
    }
}

/// Everything outside the heap that refers to cells.
struct VmRoots<'vm> {
    stack: &'vm Stack,
    serving: *const Serving,
    realms: &'vm [Realm],
    exception: &'vm Exception,
    jobs: &'vm Jobs,
    optimizer: Option<&'vm dyn Optimizer>,
    generic_entry: Option<Gc<Entry>>,
    megamorphic_in_use: &'vm mut Vec<u32>,
}

impl Roots for VmRoots<'_> {
    fn trace_roots(&mut self, heap: &Heap, tracer: &mut Tracer) {
        self.stack.trace(tracer);
        Serving::trace(self.serving, tracer);
        self.realms.iter().for_each(|realm| realm.trace(tracer));
        self.exception.trace(tracer);
        self.jobs.trace(tracer);
        tracer.optional(self.generic_entry);
        MegamorphicCache::trace(heap, self.megamorphic_in_use, tracer);
        if let Some(optimizer) = self.optimizer {
            optimizer.trace_roots(heap, tracer);
        }
    }

    fn clear_dead(&mut self, liveness: &Liveness) {
        if liveness.is_full() {
            MegamorphicCache::clear(liveness, self.megamorphic_in_use);
        }
        if let Some(optimizer) = self.optimizer {
            optimizer.sweep(liveness);
        }
    }
}

impl Vm {
    /// Makes an engine with one realm. No builtin exists until a script needs it. `install` runs before the realm is
    /// made, and may set the optimizer.
    pub fn new<T>(
        options: Options,
        host: Box<dyn Host>,
        library: &'static Library,
        install: impl FnOnce(&mut Vm) -> T,
    ) -> (Box<Vm>, T) {
        let mut heap = Heap::new(HeapOptions { max_bytes: options.max_heap_bytes, stress: options.gc_stress });
        memory::set_allowance(limits::working_bytes(heap.max_bytes()));
        let termination = Termination::attach(&mut heap);
        let mut vm = Box::new(Vm {
            heap,
            host,
            options,
            stack: Stack::new(),
            realm: RealmId::FIRST,
            realms: Vec::new(),
            library,
            exception: Exception::default(),
            tail_call: None,
            serving: std::ptr::null(),
            termination,
            jobs: Jobs::default(),
            recursion_depth: 0,
            tier_dependence: None,
            last_date: ((f64::NAN, false), [0; 7]),
            optimizer: None,
            call_stub: 0,
            reassignments: Default::default(),
            generic_entry: None,
            megamorphic_in_use: Vec::new(),
        });
        let installed = install(&mut vm);
        vm.create_realm();
        (vm, installed)
    }

    /// Gives hot code to `optimizer`. No function may exist yet, since each entry is made with its stub.
    pub fn set_optimizer(&mut self, optimizer: Rc<dyn Optimizer>) {
        assert!(self.realms.is_empty());
        self.call_stub = optimizer.call_stub();
        self.optimizer = Some(optimizer);
    }

    /// The optimizer, where there is optimized code.
    #[inline]
    pub(super) fn optimizer(&self) -> Rc<dyn Optimizer> {
        self.optimizer.clone().expect("optimized code comes from an optimizer")
    }

    /// The optimizer, if there is one.
    pub fn any_optimizer(&self) -> Option<&dyn Optimizer> {
        self.optimizer.as_deref()
    }

    /// The optimizer, if there is one and it may have `code`.
    pub(super) fn optimizer_for(&self, code: Gc<SharedCode>) -> Option<Rc<dyn Optimizer>> {
        self.optimizer.clone().filter(|_| !self[code].never_optimize)
    }

    /// Runs `work`, then releases all that it pinned. So a cell in its result is safe only until the next call.
    #[inline(always)]
    pub fn scope<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        let mark = self.heap.pin_mark();
        let result = work(self);
        self.heap.release_pins(mark);
        result
    }

    /// What an executor wraps around any use of the runtime: a [`Vm::scope`], after which code whose assumptions
    /// broke is invalidated. The functions that take a [`CodePoint`](super::CodePoint) do it themselves.
    #[inline(always)]
    pub fn slow_path<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        let result = self.scope(work);
        self.deliver_invalidations();
        result
    }

    /// Tells the optimizer of all code whose assumptions have broken.
    #[inline(always)]
    pub fn deliver_invalidations(&mut self) {
        if self.heap.has_invalidations() {
            self.deliver_invalidations_now();
        }
    }

    #[cold]
    fn deliver_invalidations_now(&mut self) {
        let culprit = self.script_point().map(|point| self.location_of(point));
        while self.heap.has_invalidations() {
            for (code, cause) in self.heap.take_invalidations() {
                self.scope(|vm| vm.optimizer().invalidate(vm, code, cause, culprit.clone()));
            }
        }
    }

    /// Collects garbage. All that is in use must be rooted or pinned, as it is at a safepoint.
    pub fn collect_garbage(&mut self, is_full: bool) -> JsResult<()> {
        let mut roots = VmRoots {
            stack: &self.stack,
            serving: self.serving,
            realms: &self.realms,
            exception: &self.exception,
            jobs: &self.jobs,
            optimizer: self.optimizer.as_deref(),
            generic_entry: self.generic_entry,
            megamorphic_in_use: &mut self.megamorphic_in_use,
        };
        let result = if is_full { self.heap.collect_fully(&mut roots) } else { self.heap.collect(&mut roots) };
        result.map_err(|limit| self.report_excess(limit))
    }
}
