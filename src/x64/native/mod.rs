//! Runs machine code: installs it, enters it, and lets the runtime see into its frames.
//!
//! Each entry from Rust is an *activation*: a chain of frames that ends at the trampoline. Generated code leaves only
//! through a stub that notes its own frame in the fixed area, which is where a walk starts.

mod allocation_stubs;
mod cache_stubs;
mod dictionary_stubs;
mod entries;
mod memory;
mod operator_stubs;
mod patterns;
mod query_stubs;
mod stack;
mod stubs;

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Assembled;
use super::assembler::{ARGUMENT_REGISTERS, Memory};
use super::fixed::{Direct, MACHINE, THROWN};
use super::sites::{Request, Sites, Task};
use crate::heap::{CodeId, Tracer, Value};
use crate::ir::{ExitHook, FunctionId, Graph, NodeId};
use crate::runtime::{Call, CodePoint, Deoptimization, Flow, FrameKind, Vm};
use memory::{CodeMemory, Placed};
use stubs::{EXIT_FRAME, Routines};

/// One function's machine code, in place.
struct Code {
    id: CodeId,
    placed: Placed,
    sites: Sites,
    graph: Rc<Graph>,
}

/// A frame that is gone from the machine stack, and has yet to be rebuilt.
struct PendingExit {
    id: CodeId,
    node: NodeId,
    is_lazy: bool,
    frames: Deoptimization,
}

/// The machine code of one engine. Any method may be called while another runs JavaScript.
pub struct Machine {
    base: *mut u8,
    /// Set on each entry.
    vm: Cell<*mut Vm>,
    /// Written along with the first code, which a short script never gets.
    routines: OnceCell<Routines>,
    place_of_routines: Placed,
    memory: RefCell<CodeMemory>,
    /// The address of each code, by its id.
    addresses: RefCell<Vec<u64>>,
    codes: RefCell<BTreeMap<u64, Code>>,
    /// For each activation: the exit frame of the one before it.
    activations: RefCell<Vec<u64>>,
    /// The return addresses that lazy deoptimization has replaced, by the frame that holds them.
    redirected: RefCell<FxHashMap<u64, u64>>,
    pending_exit: Cell<Option<PendingExit>>,
    /// What Rust was unwinding with when it reached generated code. It goes on where that code was entered.
    unwinding: RefCell<Option<Box<dyn Any + Send>>>,
    pattern_workspace: patterns::Workspace,
    on_exit: ExitHook,
    perf_map: Option<File>,
    /// The stubs hold their addresses.
    comparisons: [Request; 2],
}

impl Machine {
    /// With `writes_perf_map`, Linux's `perf` can name the code.
    pub fn new(vm: &mut Vm, on_exit: ExitHook, writes_perf_map: bool) -> Rc<Machine> {
        let comparisons =
            [Task::CompareValues, Task::OrderStrings].map(|task| Request { task, inputs: Default::default() });
        let mut memory = CodeMemory::default();

        let perf_map =
            writes_perf_map.then(|| File::create(format!("/tmp/perf-{}.map", std::process::id())).ok()).flatten();
        let machine = Rc::new(Machine {
            base: vm.base(),
            vm: Cell::new(vm),
            routines: OnceCell::new(),
            place_of_routines: memory.reserve(Routines::BYTES),
            memory: RefCell::new(memory),
            addresses: RefCell::default(),
            codes: RefCell::default(),
            activations: RefCell::default(),
            redirected: RefCell::default(),
            pending_exit: Cell::new(None),
            unwinding: RefCell::default(),
            pattern_workspace: Rc::default(),
            on_exit,
            perf_map,
            comparisons,
        });
        machine.set_word(MACHINE, Rc::as_ptr(&machine).expose_provenance() as u64);
        machine
    }

    /// Writes the stubs, and fills in their table.
    fn write_routines(&self) -> Routines {
        let routines = Routines::new(&self.place_of_routines, &self.comparisons);
        for (stub, range) in &routines.stubs {
            self.set_word(stub.address(), range.start);
            self.name_for_perf(range.start, range.end - range.start, || format!("stub:{}", <&str>::from(stub)));
        }
        for &direct in <Direct as strum::VariantArray>::VARIANTS {
            self.set_word(direct.address(), entries::function_for(direct).expose_provenance() as u64);
        }
        routines
    }

    #[inline]
    fn routines(&self) -> &Routines {
        self.routines.get().expect("installing code writes them")
    }

    /// What generated code calls for a function that has no machine code.
    pub fn call_stub(&self) -> u64 {
        self.place_of_routines.address
    }

    /// Puts code where it can run, and gives its address.
    pub fn install(&self, vm: &mut Vm, id: CodeId, assembled: Assembled, graph: Rc<Graph>) -> u64 {
        self.routines.get_or_init(|| self.write_routines());
        let placed = self.memory.borrow_mut().place(&assembled.code);
        let address = placed.address;
        self.name_for_perf(address, assembled.code.len() as u64, || {
            let function = graph.function(FunctionId::ROOT);
            let (source, span) = (function.bytecode.source.clone(), function.bytecode.span);
            format!("js:{} {}", vm[function.code].display_name(), crate::runtime::Location { source, span })
        });
        let mut addresses = self.addresses.borrow_mut();
        let length = addresses.len().max(id.0 as usize + 1);
        addresses.resize(length, 0);
        addresses[id.0 as usize] = address;
        self.codes.borrow_mut().insert(address, Code { id, placed, sites: assembled.sites, graph });
        address
    }

    /// Frees code that has no frame and will not be entered again.
    pub fn release(&self, id: CodeId) {
        let address = std::mem::take(&mut self.addresses.borrow_mut()[id.0 as usize]);
        self.codes.borrow_mut().remove(&address);
    }

    /// Calls a function's code.
    #[inline]
    pub fn enter(&self, vm: &mut Vm, id: CodeId, call: &Call) -> Flow {
        let activation = self.activations.borrow().len();
        if vm.push_frame(FrameKind::Native(activation)).is_err() {
            return Flow::Throw;
        }
        let (first, others) = vm.fixed_mut().argument_buffer.split_at_mut(ARGUMENT_REGISTERS.len());
        first.iter_mut().enumerate().for_each(|(index, argument)| *argument = call.get(index));
        others.iter_mut().zip(call.from(first.len())).for_each(|(argument, &value)| *argument = value);
        let count = u64::from(call.new_target.payload()) << 32 | call.len() as u64;
        self.run(vm, id, [call.this.bits(), call.callee.payload().into(), count])
    }

    /// Goes on with the top frame, an interpreted one, in code that starts at its loop. `None` if the stack is full.
    pub fn enter_loop(&self, vm: &mut Vm, id: CodeId) -> Option<Flow> {
        let marker = 0u8;
        if (&raw const marker as u64) < vm.fixed().stack_limit {
            return None;
        }
        let registers = vm.top_registers().to_vec();
        vm.fixed_mut().argument_buffer[..registers.len()].copy_from_slice(&registers);
        let activation = self.activations.borrow().len();
        vm.replace_frame(FrameKind::Native(activation));
        Some(self.run(vm, id, [0; 3]))
    }

    /// Runs an activation whose marker is the top frame, and pops that.
    #[inline(always)]
    fn run(&self, vm: &mut Vm, id: CodeId, [receiver, callee, count]: [u64; 3]) -> Flow {
        let address = self.addresses.borrow()[id.0 as usize];
        vm.fixed_mut().poll_limit = vm.fixed().stack_limit << 16;
        self.activations.borrow_mut().push(self.word(EXIT_FRAME));
        let outer_vm = self.vm.replace(vm);
        // SAFETY: the address is that of installed code, which keeps the frame contract, and the table is filled in.
        let result = unsafe { (self.routines().trampoline)(self.base, receiver, callee, count, address) };
        self.vm.set(outer_vm);
        self.set_word(EXIT_FRAME, self.activations.borrow_mut().pop().expect("it was pushed above"));
        if cfg!(panic = "unwind")
            && let Some(payload) = self.unwinding.take()
        {
            std::panic::resume_unwind(payload);
        }
        vm.pop_frame();
        match result {
            THROWN => self.pending_exit.take().map_or(Flow::Throw, |exit| self.rebuild(vm, exit)),
            value => Flow::Value(Value::from_bits(value)),
        }
    }

    fn rebuild(&self, vm: &mut Vm, PendingExit { id, node, is_lazy, frames }: PendingExit) -> Flow {
        (self.on_exit)(vm, id, node, is_lazy, &frames);
        vm.rebuild_frames(&frames)
    }

    /// Makes each frame of the code deoptimize when its call returns.
    pub fn invalidate(&self, id: CodeId) {
        let mut waiting = Vec::new();
        self.for_each_frame(|frame| {
            waiting.extend((frame.code.id == id && frame.site.is_lazy_exit).then_some(frame.callee))
        });
        waiting.into_iter().for_each(|callee| self.redirect(callee));
    }

    /// Marks what the frames hold.
    pub fn trace_roots(&self, tracer: &mut Tracer) {
        self.for_each_frame(|frame| frame.values().for_each(|value| tracer.value(value)));
    }

    /// Names the code of each frame.
    pub fn for_each_running(&self, mut visit: impl FnMut(CodeId)) {
        self.for_each_frame(|frame| visit(frame.code.id));
    }

    /// Appends the JavaScript frames of an activation, innermost first, until there are `limit`.
    pub fn list_frames(&self, activation: usize, limit: usize, frames: &mut Vec<CodePoint>) {
        let exit_frame =
            self.activations.borrow().get(activation + 1).copied().unwrap_or_else(|| self.word(EXIT_FRAME));
        let codes = self.codes.borrow();
        let points = self.frames(&codes, exit_frame).flat_map(|frame| frame.code.graph.code_points(frame.site.node));
        frames.extend(points.take(limit.saturating_sub(frames.len())));
    }

    #[inline]
    fn word(&self, place: Memory) -> u64 {
        // SAFETY: callers name a word of the fixed area.
        unsafe { self.base.add(place.displacement as usize).cast::<u64>().read() }
    }

    #[inline]
    fn set_word(&self, place: Memory, bits: u64) {
        // SAFETY: callers name a word of the fixed area that belongs to the back end.
        unsafe { self.base.add(place.displacement as usize).cast::<u64>().write(bits) }
    }

    fn name_for_perf(&self, address: u64, length: u64, name: impl FnOnce() -> String) {
        if let Some(mut map) = self.perf_map.as_ref() {
            // A profile without names is no reason to stop the script.
            _ = writeln!(map, "{address:x} {length:x} {}", name().escape_debug());
        }
    }
}
