//! What the closures of one function share, and the entries through which they are called.

use std::cell::{Cell, OnceCell};
use std::fmt;
use std::ptr;
use std::rc::Rc;

use super::feedback::{Feedback, Slot};
use super::{Intrinsic, NativeFn, RealmId, Vm};
use crate::bytecode::{self, Constant, ConstantIndex, FunctionCode, FunctionKind, Loops, Op, Pc, Source, Span};
use crate::heap::{self, CodeId, Gc, Key, Liveness, Shape, Trace, Tracer, Value};

/// A larger function gets hot no later than one of this many instructions.
const MAX_CALL_WORK: usize = 256;

/// The cell that a function's `code` names.
pub type SharedCode = heap::Host<Code>;

/// The cell that a function's `entry` names.
pub type Entry = heap::Host<EntryData>;

/// How a function is entered.
#[repr(C)]
pub struct EntryData {
    /// What generated code calls: machine code, or else the back end's stub.
    pub address: u64,
    /// The optimized code that is installed.
    pub optimized: Option<CodeId>,
    /// A cell of the optimizer's choice, such as the constants of that code, which lives as long as the entry.
    pub attachment: Option<Gc<heap::Cell>>,
}

impl EntryData {
    /// Where `address` is in an [`Entry`].
    pub const ADDRESS_OFFSET: u32 = heap::HOST_DATA_OFFSET;
}

impl Trace for EntryData {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.optional(self.attachment);
    }
}

/// Which function of the standard library this is: `Math.floor` has the holder `Math` and the name `floor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Builtin {
    /// [`Intrinsic::Global`] for constructors and global functions, and `None` for private helpers.
    pub holder: Option<Intrinsic>,
    /// A getter's is `get length`, and a symbol's `[Symbol.iterator]`.
    pub name: &'static str,
}

impl fmt::Display for Builtin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.holder.filter(|&holder| holder != Intrinsic::Global).map(Intrinsic::name) {
            None => out.write_str(self.name),
            Some(holder) => match holder.strip_suffix("Prototype") {
                Some(class) => write!(out, "{class}.prototype.{}", self.name),
                None => write!(out, "{holder}.{}", self.name),
            },
        }
    }
}

/// What runs when a function is called.
#[derive(Clone)]
pub enum Body {
    Bytecode(Rc<FunctionCode>),
    /// A builtin written in JavaScript that has not been needed yet: the top-level `function` of one of the files.
    Uncompiled {
        files: &'static [&'static str],
        function: &'static str,
    },
    Native(NativeFn),
    Bound,
    Proxy,
}

/// A place in some function's bytecode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CodePoint {
    pub code: Gc<SharedCode>,
    pub pc: Pc,
}

/// A place in a script's text.
#[derive(Clone, Debug)]
pub struct Location {
    pub source: Rc<Source>,
    pub span: Span,
}

/// What the interpreter needs at each call, in one place. It is filled when the code is prepared.
pub(super) struct Layout {
    pub instructions: *const Op,
    pub slots: *mut Slot,
    pub register_count: usize,
    pub parameter_count: usize,
    /// What one call takes from the budget.
    pub call_work: i32,
    /// A loop is hot when the budget falls below this.
    pub loop_floor: i32,
    /// Prepared, and needs no list of its arguments.
    pub is_plain: bool,
}

/// What a function amounts to once it is hot, in instructions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    /// How much its own compilation inlined.
    pub inlined_size: u32,
    /// How much one call ran, loops included, while it was getting hot.
    pub work_per_call: u32,
}

/// Which checks of a function's instructions have failed. The optimizer numbers the reasons.
#[derive(Clone, Debug, Default)]
pub struct FailedChecks(Vec<(Pc, u32)>);

impl FailedChecks {
    pub fn insert(&mut self, pc: Pc, reason: u32) {
        if let Err(position) = self.0.binary_search(&(pc, reason)) {
            self.0.insert(position, (pc, reason));
        }
    }

    pub fn contains(&self, pc: Pc, reason: u32) -> bool {
        self.0.binary_search(&(pc, reason)).is_ok()
    }
}

/// What `new` passes a function as its receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum NewReceiver {
    /// The function has not been constructed.
    Unknown,
    Fresh,
    Hole,
}

/// The contents of a [`SharedCode`].
pub struct Code {
    pub(super) layout: Layout,
    /// The work that is left until the function is hot.
    pub(super) budget: Cell<i32>,
    pub(super) invocations: Cell<u32>,
    pub(super) constants: Box<[Value]>,
    cell: Option<Gc<SharedCode>>,
    pub body: Body,
    pub realm: RealmId,
    pub builtin: Option<Builtin>,
    /// The `length` of its functions.
    pub length: u16,
    pub is_constructor: bool,
    /// For generated code.
    pub new_receiver: NewReceiver,
    /// Set by `%NeverOptimizeFunction`, or by an optimizer that has given up. It is then never reported as hot.
    pub never_optimize: bool,
    /// Why the optimizer gave up.
    pub abandonment: Option<Box<str>>,
    /// Set by `%OptimizeFunctionOnNextCall` and `%OptimizeOsr` until the optimizer has been called.
    pub is_forced: bool,
    pub(super) feedback: Option<Feedback>,
    nested: Box<[Option<Gc<SharedCode>>]>,
    /// With strong feedback, the one closure made so far, so that a trace can compile it although it never got hot.
    pub only_closure: Option<Gc<heap::Function>>,
    pub(super) closure_shape: Option<Gc<Shape>>,
    pub(super) first_entry: Option<Gc<Entry>>,
    pub(super) shared_entry: Option<Gc<Entry>>,
    pub failed_checks: FailedChecks,
    /// The allocation site of each `new Array`, in the order of the instructions.
    pub(super) array_sites: Vec<(Pc, Gc<heap::AllocationSite>)>,
    /// The accesses that have met a proxy, in order.
    pub(super) proxy_sites: Vec<Pc>,
    /// What the inliner learned when the function was last compiled by itself.
    pub footprint: Footprint,
    analyses: OnceCell<(Rc<bytecode::Liveness>, Rc<Loops>)>,
}

impl Code {
    /// The cell that holds this.
    #[inline(always)]
    pub fn cell(&self) -> Gc<SharedCode> {
        self.cell.expect("code learns its cell as it is made")
    }

    /// The bytecode, unless the function is native or an uncompiled builtin.
    #[inline]
    pub fn try_bytecode(&self) -> Option<&Rc<FunctionCode>> {
        match &self.body {
            Body::Bytecode(bytecode) => Some(bytecode),
            _ => None,
        }
    }

    /// The bytecode of a function that has run or was prepared.
    #[inline]
    pub fn bytecode(&self) -> &Rc<FunctionCode> {
        self.try_bytecode().expect("only bytecode has instructions")
    }

    /// Whether [`Vm::prepare`] has made the constants and the feedback.
    #[inline]
    pub fn is_prepared(&self) -> bool {
        self.feedback.is_some()
    }

    /// An entry of the constant pool of prepared code. Strings are interned.
    #[inline]
    pub fn constant(&self, index: ConstantIndex) -> Value {
        self.constants[index.0 as usize]
    }

    /// The `name` operand of an instruction of prepared code.
    #[inline]
    pub fn key(&self, name: ConstantIndex) -> Key {
        Key::from_raw(self.constant(name))
    }

    /// The live registers and the loops of prepared code, which are found when first needed.
    pub fn analyses(&self) -> (Rc<bytecode::Liveness>, Rc<Loops>) {
        let analyse = || (Rc::new(bytecode::Liveness::new(self.bytecode())), Rc::new(Loops::new(self.bytecode())));
        self.analyses.get_or_init(analyse).clone()
    }

    /// How often the interpreter has entered the function.
    pub fn invocation_count(&self) -> u32 {
        self.invocations.get()
    }

    /// The work of one call, if it was the calls so far that used up the function's first budget.
    pub fn work_per_call(&self) -> u32 {
        self.layout.loop_floor.unsigned_abs() / self.invocation_count().max(1)
    }

    /// Whether more than one closure has been made.
    pub fn has_many_closures(&self) -> bool {
        self.shared_entry.is_some()
    }

    /// The entry of the first closure, and the one that all later ones share.
    pub fn entries(&self) -> [Option<Gc<Entry>>; 2] {
        [self.first_entry, self.shared_entry]
    }

    /// The shape and entry of every further closure, once there are many, so that they can be allocated inline.
    pub fn closure_template(&self) -> Option<(Gc<Shape>, Gc<Entry>)> {
        self.closure_shape.zip(self.shared_entry)
    }

    /// Whether `new` gives the function a fresh receiver, rather than the hole.
    #[inline]
    pub fn is_base_constructor(&self) -> bool {
        self.is_constructor
            && match &self.body {
                Body::Bytecode(bytecode) => bytecode.kind != FunctionKind::DerivedClassConstructor,
                body => matches!(body, Body::Uncompiled { .. }),
            }
    }

    /// What traces call the function.
    pub fn display_name(&self) -> String {
        match (self.builtin, &self.body) {
            (Some(Builtin { holder: None, name }), Body::Bytecode(_)) => format!("(built-in {name})"),
            (None, Body::Bytecode(bytecode)) if bytecode.source.is_builtin => {
                format!("(built-in {})", bytecode.display_name.trim_matches(['(', ')']))
            }
            (Some(builtin), _) => builtin.to_string(),
            (None, Body::Bytecode(bytecode)) => bytecode.display_name.to_string(),
            (None, Body::Bound) => "(bound)".to_owned(),
            (None, _) => "(proxy)".to_owned(),
        }
    }

    /// Makes the function hot again after `runs` times its usual budget: 0 at its next call.
    pub fn refill_budget(&self, runs: u32) {
        self.budget.set((-self.layout.loop_floor).saturating_mul(runs.min(i32::MAX as u32) as i32));
    }

    /// Makes the next call and the next turn of a loop hot.
    pub fn exhaust_budget(&self) {
        self.budget.set(self.layout.loop_floor - 1);
    }

    /// Counts one call.
    #[inline(always)]
    pub(super) fn count_call(&self) {
        self.budget.set(self.budget.get().wrapping_sub(self.layout.call_work));
        self.invocations.set(self.invocations.get().saturating_add(1));
    }

    /// # Safety
    /// `instruction` points into this code's instructions.
    #[inline(always)]
    pub(super) unsafe fn pc_of(&self, instruction: *const Op) -> Pc {
        // SAFETY: the caller promises it.
        Pc(unsafe { instruction.offset_from_unsigned(self.layout.instructions) } as u32)
    }
}

impl Trace for Code {
    fn trace(&self, tracer: &mut Tracer) {
        self.constants.iter().for_each(|&constant| tracer.value(constant));
        self.nested.iter().for_each(|&nested| tracer.optional(nested));
        self.entries().into_iter().for_each(|entry| tracer.optional(entry));
        tracer.optional(self.closure_shape);
        self.array_sites.iter().for_each(|&(_, site)| tracer.cell(site));
        tracer.optional(self.only_closure);
        self.trace_feedback(tracer);
    }

    fn clear_dead(&mut self, liveness: &Liveness) {
        self.clear_dead_feedback(liveness);
    }
}

impl Vm {
    /// Makes the code of some functions in the current realm.
    pub(super) fn new_code(&mut self, body: Body, length: u16, is_constructor: bool) -> Gc<SharedCode> {
        let layout = Layout {
            instructions: ptr::null(),
            slots: ptr::null_mut(),
            register_count: 0,
            parameter_count: 0,
            call_work: 0,
            loop_floor: 0,
            is_plain: false,
        };
        let code = self.heap.new_host(Code {
            layout,
            budget: Cell::new(0),
            invocations: Cell::new(0),
            constants: Box::default(),
            cell: None,
            body,
            realm: self.realm,
            builtin: None,
            length,
            is_constructor,
            new_receiver: NewReceiver::Unknown,
            never_optimize: false,
            abandonment: None,
            is_forced: false,
            feedback: None,
            nested: Box::default(),
            only_closure: None,
            closure_shape: None,
            first_entry: None,
            shared_entry: None,
            failed_checks: FailedChecks::default(),
            array_sites: Vec::new(),
            proxy_sites: Vec::new(),
            footprint: Footprint::default(),
            analyses: OnceCell::new(),
        });
        self[code].cell = Some(code);
        code
    }

    /// Gives compiled bytecode a home in the current realm.
    pub fn new_shared_code(&mut self, bytecode: Rc<FunctionCode>) -> Gc<SharedCode> {
        use FunctionKind::{BaseClassConstructor, DerivedClassConstructor, Normal};
        let is_constructor = matches!(bytecode.kind, Normal | BaseClassConstructor | DerivedClassConstructor);
        let length = bytecode.length;
        self.new_code(Body::Bytecode(bytecode), length, is_constructor)
    }

    /// The code of function number `index` within `outer`, which is prepared.
    #[inline]
    pub fn nested_code(&mut self, outer: Gc<SharedCode>, index: u32) -> Gc<SharedCode> {
        self.existing_nested_code(outer, index).unwrap_or_else(|| self.make_nested_code(outer, index))
    }

    /// The same, if it has been needed before.
    #[inline]
    pub fn existing_nested_code(&self, outer: Gc<SharedCode>, index: u32) -> Option<Gc<SharedCode>> {
        *self[outer].nested.get(index as usize)?
    }

    #[cold]
    fn make_nested_code(&mut self, outer: Gc<SharedCode>, index: u32) -> Gc<SharedCode> {
        let bytecode = self[outer].bytecode().functions[index as usize].clone();
        let code = self.in_realm(self[outer].realm, |vm| vm.new_shared_code(bytecode));
        self[outer].nested[index as usize] = Some(code);
        code
    }

    /// Makes the bytecode, constants and feedback of a function written in JavaScript, unless it has them.
    /// It runs no code, so the optimizer may call it.
    #[inline]
    pub fn prepare(&mut self, code: Gc<SharedCode>) {
        if !self[code].is_prepared() {
            self.prepare_now(code);
        }
    }

    #[cold]
    fn prepare_now(&mut self, code: Gc<SharedCode>) {
        if let Body::Uncompiled { files, function } = self[code].body {
            self[code].body = Body::Bytecode(super::library::compile(self.library, files, function));
        }
        let Some(bytecode) = self[code].try_bytecode().cloned() else { return };
        let constants = bytecode.constants.iter().map(|constant| self.make_constant(constant)).collect();
        let (feedback, slots) = self.new_feedback(bytecode.sites.len());
        let call_work = bytecode.ops.len().min(MAX_CALL_WORK) as i32;
        let budget = call_work * self.options.hot_after_calls.clamp(1, 1 << 20) as i32;
        let code = &mut self[code];
        code.layout = Layout {
            instructions: bytecode.ops.as_ptr(),
            slots,
            register_count: bytecode.register_count.into(),
            parameter_count: bytecode.parameter_count.into(),
            call_work,
            loop_floor: -budget,
            is_plain: bytecode.argument_list.is_none(),
        };
        code.budget.set(budget);
        (code.constants, code.feedback) = (constants, Some(feedback));
        code.nested = vec![None; bytecode.functions.len()].into();
    }

    fn make_constant(&mut self, constant: &Constant) -> Value {
        match constant {
            Constant::Number(number) => Value::number(*number),
            Constant::String(text) => self.intern_utf16(text).into(),
            Constant::Numbers(numbers) => {
                self.new_array(&numbers.iter().map(|&number| Value::number(number)).collect::<Vec<_>>()).into()
            }
            Constant::BigInt(integer) => self.new_bigint(integer).into(),
            Constant::InternalName(name) => self.internal_key_for(name).raw(),
            Constant::WellKnownSymbol(name) => super::library::well_known_symbol(name).raw(),
        }
    }

    /// An entry with no optimized code.
    pub(super) fn new_entry(&mut self) -> Gc<Entry> {
        let address = self.call_stub;
        self.new_host(EntryData { address, optimized: None, attachment: None })
    }

    /// Sends calls through `entry` to `code`. Without an `address`, generated code reaches it by way of the stub.
    pub fn install_code(&mut self, entry: Gc<Entry>, code: CodeId, address: Option<u64>) {
        let address = address.unwrap_or(self.call_stub);
        let entry = &mut self[entry];
        (entry.address, entry.optimized) = (address, Some(code));
    }

    /// Sends calls through `entry` back to the interpreter.
    pub fn uninstall_code(&mut self, entry: Gc<Entry>) {
        let address = self.call_stub;
        let entry = &mut self[entry];
        (entry.address, entry.optimized) = (address, None);
    }

    /// The instruction at `point`.
    #[inline]
    pub fn op_at(&self, point: CodePoint) -> Op {
        self[point.code].bytecode().op(point.pc)
    }

    /// The text that the instruction at `point` came from.
    pub fn location_of(&self, point: CodePoint) -> Location {
        let bytecode = self[point.code].bytecode();
        Location { source: bytecode.source.clone(), span: bytecode.spans[point.pc.index()] }
    }
}
