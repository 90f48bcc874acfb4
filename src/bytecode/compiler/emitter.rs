//! The state of compiling one function, and the primitives that write its instructions.
//!
//! Registers are handed out like a stack. A register that holds a variable is written only by the last instruction of
//! an expression; any other may serve as scratch on the way. Whatever is emitted while unreachable is dropped.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::CompileError;
use super::control::Control;
use super::coroutines::Coroutine;
use super::scopes::{ScopeId, ScopeTree, VariableId};
use super::syntax::text_of;
use crate::bytecode::*;
use crate::limits;

/// Stands for an instruction's feedback slot until [`Emitter::emit`] gives it one.
pub const SITE: Site = Site(u32::MAX);

/// What the functions of one source share.
pub struct Unit<'a> {
    pub source: Rc<Source>,
    pub tree: ScopeTree<'a>,
    pub error: OnceCell<CompileError>,
}

/// A place in the code, which forward jumps may name before it is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

#[derive(Clone, Copy, Default)]
struct LabelState {
    pc: u32,
    jumps: u32,
}

/// The start of a range whose exceptions will be caught.
pub struct TryStart {
    pc: Pc,
    could_throw: bool,
}

/// A finished range, and the number of its handler if anything in it can throw.
pub struct PendingHandler(Option<usize>);

/// What tells the entries of a constant pool apart.
#[derive(PartialEq, Eq, Hash)]
enum ConstantKey {
    Number(u64),
    String(Text),
    Other(String),
}

pub struct Emitter<'a> {
    pub unit: &'a Unit<'a>,
    pub tree: &'a ScopeTree<'a>,
    pub code: FunctionCode,
    pub scope: ScopeId,
    /// What the next instruction will point at.
    pub span: Span,
    pub controls: Vec<Control<'a>>,
    /// Where the optional chain being compiled goes when it meets `null` or `undefined`.
    pub chain_exit: Option<Label>,
    /// Receives the value of each statement, while that may be the result of a script or an `eval`.
    pub completion: Option<Reg>,
    pub coroutine: Option<Coroutine>,
    /// The names that it assigns on `this`.
    pub receiver_properties: FxHashSet<ConstantIndex>,
    /// The variable in each register that is in use.
    pub owners: Vec<Option<VariableId>>,
    /// Where the name of each captured variable is among the function's `slot_names`.
    pub slot_labels: FxHashMap<VariableId, u32>,
    labels: Vec<LabelState>,
    constants: FxHashMap<ConstantKey, ConstantIndex>,
    is_reachable: bool,
    /// Something since the start of the innermost open range can throw.
    could_throw: bool,
    /// The latest position that a label, a loop or a handler refers to.
    pinned: Option<Pc>,
    /// The latest position at which a loop or a handler starts.
    entered: Option<Pc>,
}

impl<'a> Emitter<'a> {
    pub fn new(unit: &'a Unit<'a>, scope: ScopeId, kind: FunctionKind, span: Span, parameter_count: u16) -> Self {
        let register_count = Reg::FIRST_PARAMETER.0 + parameter_count;
        Self {
            unit,
            tree: &unit.tree,
            code: FunctionCode {
                name: Text::default(),
                display_name: Box::default(),
                owner_name: None,
                kind,
                is_strict: unit.tree[scope].is_strict,
                strict_spans: Vec::new(),
                is_resumable: false,
                source: unit.source.clone(),
                span,
                length: 0,
                parameter_count,
                register_count,
                argument_list: None,
                expected_properties: 0,
                ops: Vec::new(),
                spans: Vec::new(),
                constants: Vec::new(),
                sites: Vec::new(),
                handlers: Vec::new(),
                jump_tables: Vec::new(),
                scopes: Vec::new(),
                slot_names: Vec::new(),
                functions: Vec::new(),
                operands: Vec::new(),
                eval_scopes: Vec::new(),
            },
            scope,
            span,
            controls: Vec::new(),
            chain_exit: None,
            completion: None,
            coroutine: None,
            receiver_properties: FxHashSet::default(),
            owners: vec![None; register_count.into()],
            slot_labels: FxHashMap::default(),
            labels: Vec::new(),
            constants: FxHashMap::default(),
            is_reachable: true,
            could_throw: false,
            pinned: None,
            entered: None,
        }
    }

    /// Replaces labels by the places that they were bound to.
    pub fn finish(mut self) -> FunctionCode {
        debug_assert!(!self.is_reachable, "control must not run off the end");
        let forward = self.code.ops.iter_mut().filter(|op| !matches!(op, Op::JumpLoop { .. }));
        let listed = self.code.jump_tables.iter_mut().flat_map(|table| &mut table.targets);
        for target in forward.filter_map(Op::jump_target_mut).chain(listed) {
            *target = Pc(self.labels[target.index()].pc);
        }
        let assigned = self.receiver_properties.len().try_into().unwrap_or(u16::MAX);
        self.code.expected_properties = self.code.expected_properties.saturating_add(assigned);
        self.code
    }

    /// Refuses the source, unless that has been done. Compiling goes on, and its result is dropped.
    pub fn fail(&self, message: &str) {
        self.unit.error.get_or_init(|| CompileError { message: message.into(), span: self.span });
    }

    pub fn pc(&self) -> Pc {
        Pc(self.code.ops.len() as u32)
    }

    pub fn is_reachable(&self) -> bool {
        self.is_reachable
    }

    pub fn is_strict(&self) -> bool {
        self.tree[self.scope].is_strict
    }

    pub fn emit(&mut self, op: Op) {
        if self.is_reachable {
            self.code.push(op, self.span);
            self.could_throw |= op.can_throw();
            self.is_reachable = op.falls_through();
        }
    }

    /// Emits a call, a step of `new` or a pattern's first read, and remembers the source of its `operand` for errors.
    pub fn emit_on(&mut self, op: Op, operand: Span) {
        if self.is_reachable {
            self.code.operands.push((Site(self.code.sites.len() as u32), operand));
        }
        self.emit(op);
    }

    /// Runs `emit` pointing at `span`, and then frees the registers that it took.
    pub fn at<T>(&mut self, span: Span, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.span, span);
        let result = self.with_temporaries(emit);
        self.span = outer;
        result
    }

    pub fn with_temporaries<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let in_use = self.owners.len();
        let result = emit(self);
        self.owners.truncate(in_use);
        result
    }

    pub fn temporary(&mut self) -> Reg {
        self.temporaries(1).first
    }

    pub fn temporaries(&mut self, count: u16) -> RegList {
        let first = self.owners.len() as u16;
        if count > limits::REGISTERS - first {
            let message = format!(
                "This function has too many variables: with its temporaries, it may have at most {}",
                limits::REGISTERS
            );
            self.fail(&message);
            return RegList { first: Reg::FIRST_PARAMETER, count };
        }
        self.owners.resize((first + count).into(), None);
        self.code.register_count = self.code.register_count.max(first + count);
        RegList { first: Reg(first), count }
    }

    /// A register for partial results on the way to `dst`: that one itself, unless a variable lives there.
    pub fn scratch_for(&mut self, dst: Reg) -> Reg {
        if self.owner(dst).is_some() { self.temporary() } else { dst }
    }

    pub fn owner(&self, register: Reg) -> Option<VariableId> {
        self.owners.get(register.index()).copied().flatten()
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(LabelState::default());
        Label(self.labels.len() as u32 - 1)
    }

    fn target(&mut self, label: Label) -> Pc {
        self.labels[label.0 as usize].jumps += u32::from(self.is_reachable);
        Pc(label.0)
    }

    pub fn bind(&mut self, label: Label) {
        let jumps_here = self.code.ops.last() == Some(&Op::Jump { target: Pc(label.0) });
        if jumps_here && self.pinned != Some(self.pc()) {
            self.code.ops.pop();
            self.code.spans.pop();
            self.labels[label.0 as usize].jumps -= 1;
            self.is_reachable = true;
            self.pinned = Some(self.pc());
        }
        let pc = self.pc();
        let state = &mut self.labels[label.0 as usize];
        state.pc = pc.0;
        if state.jumps > 0 {
            self.is_reachable = true;
            self.pinned = Some(pc);
        }
    }

    /// Runs `emit` with a label that is bound after whatever it emits.
    pub fn block(&mut self, emit: impl FnOnce(&mut Self, Label)) {
        let end = self.label();
        self.with_temporaries(|this| emit(this, end));
        self.bind(end);
    }

    pub fn jump(&mut self, label: Label) {
        let target = self.target(label);
        self.emit(Op::Jump { target });
    }

    /// Jumps if the truthiness of `condition` is `expected`.
    pub fn jump_if(&mut self, condition: Reg, expected: bool, label: Label) {
        let target = self.target(label);
        self.emit(if expected { Op::JumpIfTrue { condition, target } } else { Op::JumpIfFalse { condition, target } });
    }

    /// Jumps if the answer to `test` about `value` is `expected`.
    pub fn jump_if_is(&mut self, value: Reg, test: ValueTest, expected: bool, label: Label) {
        self.with_temporaries(|this| {
            let answer = this.temporary();
            this.emit(Op::Is { dst: answer, src: value, test });
            this.jump_if(answer, expected, label);
        });
    }

    pub fn switch(&mut self, value: Reg, first: i32, labels: &[Label]) {
        if self.is_reachable && !labels.is_empty() {
            let targets = labels.iter().map(|&label| self.target(label)).collect();
            self.code.jump_tables.push(JumpTable { first, targets });
            self.emit(Op::Switch { value, table: self.code.jump_tables.len() as u32 - 1 });
        }
    }

    /// Repeats what `emit` emits, until that jumps out.
    pub fn repeat(&mut self, emit: impl FnOnce(&mut Self)) {
        // A header is shared neither with another loop nor with a handler.
        if self.entered == Some(self.pc()) {
            let next = self.label();
            self.jump(next);
            self.pinned = Some(self.pc());
            self.bind(next);
        }
        let header = self.pc();
        if self.is_reachable {
            (self.entered, self.pinned) = (Some(header), Some(header));
        }
        self.with_temporaries(emit);
        self.emit(Op::JumpLoop { header });
    }

    pub fn begin_try(&mut self) -> TryStart {
        TryStart { pc: self.pc(), could_throw: std::mem::take(&mut self.could_throw) }
    }

    pub fn end_try(&mut self, start: TryStart, exception: Reg) -> PendingHandler {
        let end = self.pc();
        PendingHandler(std::mem::replace(&mut self.could_throw, start.could_throw).then(|| {
            self.pinned = Some(end);
            self.code.handlers.push(Handler { start: start.pc, end, target: end, exception });
            self.code.handlers.len() - 1
        }))
    }

    /// Starts a handler's code, which nothing may fall into.
    pub fn bind_handler(&mut self, handler: PendingHandler) {
        debug_assert!(!self.is_reachable);
        if let Some(index) = handler.0 {
            let pc = self.pc();
            self.code.handlers[index].target = pc;
            (self.entered, self.pinned, self.is_reachable) = (Some(pc), Some(pc), true);
        }
    }

    pub fn constant(&mut self, constant: Constant) -> ConstantIndex {
        let key = match &constant {
            Constant::Number(number) => ConstantKey::Number(number.to_bits()),
            Constant::String(text) => ConstantKey::String(text.clone()),
            other => ConstantKey::Other(other.to_string()),
        };
        *self.constants.entry(key).or_insert_with(|| {
            self.code.constants.push(constant);
            ConstantIndex(self.code.constants.len() as u32 - 1)
        })
    }

    pub fn string(&mut self, text: &str) -> ConstantIndex {
        self.constant(Constant::String(text_of(text)))
    }

    pub fn copy(&mut self, dst: Reg, src: Reg) {
        if dst != src {
            self.emit(Op::Move { dst, src });
        }
    }

    pub fn load(&mut self, dst: Reg, operand: impl Into<Operand>) {
        match operand.into() {
            Operand::Register(src) => self.copy(dst, src),
            Operand::Int(value) => self.emit(Op::LoadInt { dst, value }),
            Operand::Literal(literal) => self.emit(Op::LoadLiteral { dst, literal }),
            Operand::Constant(constant) => self.emit(Op::LoadConstant { dst, constant }),
        }
    }

    /// A fresh register that holds `operand`.
    pub fn fresh(&mut self, operand: impl Into<Operand>) -> Reg {
        let register = self.temporary();
        self.load(register, operand);
        register
    }

    /// Consecutive registers that hold `operands`, for an instruction to read.
    pub fn list(&mut self, operands: &[Operand]) -> RegList {
        if let Some(&Operand::Register(first)) = operands.first()
            && operands.iter().zip(first.0..).all(|(&operand, next)| operand == Operand::Register(Reg(next)))
        {
            return RegList { first, count: operands.len() as u16 };
        }
        let list = self.temporaries(operands.len() as u16);
        list.iter().zip(operands).for_each(|(register, &operand)| self.load(register, operand));
        list
    }

    pub fn binary(&mut self, operator: BinaryOp, dst: Reg, left: Reg, right: Reg) {
        self.emit(operator.with(Binary { dst, left, right, site: SITE }));
    }

    pub fn unary(&mut self, operator: UnaryOp, dst: Reg, src: Reg) {
        self.emit(operator.with(Unary { dst, src, site: SITE }));
    }

    pub fn get_named(&mut self, dst: Reg, object: Reg, name: &str) {
        let name = self.string(name);
        self.emit(Op::GetNamed { dst, object, name, site: SITE });
    }

    pub fn call_runtime(&mut self, dst: Reg, function: RuntimeFunction, operands: &[Operand]) {
        self.with_temporaries(|this| {
            let args = this.list(operands);
            this.emit(Op::CallRuntime { dst, function, args });
        });
    }

    /// Calls a runtime function for its effect.
    pub fn perform(&mut self, function: RuntimeFunction, operands: &[Operand]) {
        self.with_temporaries(|this| {
            let ignored = this.temporary();
            this.call_runtime(ignored, function, operands);
        });
    }

    /// Calls `callee` with `operands`, which start with the receiver.
    pub fn call(&mut self, dst: Reg, callee: Reg, operands: &[Operand]) {
        self.with_temporaries(|this| {
            let args = this.list(operands);
            this.emit(Op::Call { dst, callee, args, site: SITE });
        });
    }

    /// Calls a function that the standard library keeps for the compiler.
    pub fn call_library(&mut self, dst: Reg, name: &str, arguments: &[Operand]) {
        self.with_temporaries(|this| {
            let (callee, name) = (this.temporary(), this.constant(Constant::InternalName(name.into())));
            this.emit(Op::LoadGlobal { dst: callee, name, inside_typeof: false, site: SITE });
            this.call(dst, callee, &[&[Literal::Undefined.into()], arguments].concat());
        });
    }

    /// Throws the error that `constructor` makes of `message`, and of the `culprit` if it takes one.
    pub fn throw_error(&mut self, constructor: RuntimeFunction, message: &str, culprit: Option<Reg>) {
        self.with_temporaries(|this| {
            let message = this.string(message);
            let error = this.fresh(message);
            let operands: Vec<Operand> = [error].into_iter().chain(culprit).map(Operand::from).collect();
            this.call_runtime(error, constructor, &operands);
            this.emit(Op::Throw { value: error });
        });
    }

    pub fn throw_type_error(&mut self, message: &str) {
        self.throw_error(RuntimeFunction::NewTypeError, message, None);
    }

    /// Throws a `TypeError` unless the answer to `test` about `value` is `expected`.
    pub fn require(&mut self, value: Reg, test: ValueTest, expected: bool, message: &str) {
        self.block(|this, passed| {
            this.jump_if_is(value, test, expected, passed);
            this.throw_type_error(message);
        });
    }

    /// `span` if its source is short enough to quote in a message, or else an empty one.
    pub fn quotable(&self, span: Span) -> Span {
        let text = self.unit.source.slice(span);
        if text.len() <= 60 && !text.contains('\n') { span } else { Span::default() }
    }

    /// That source, or else a general word for it.
    pub fn quote(&self, span: Span) -> &'a str {
        Some(self.unit.source.slice(self.quotable(span))).filter(|text| !text.is_empty()).unwrap_or("this value")
    }
}

impl FunctionCode {
    /// Appends an instruction, with a fresh feedback slot if it has none yet.
    pub(super) fn push(&mut self, mut op: Op, span: Span) {
        if let Some((site, kind)) = op.site_mut().filter(|(site, _)| **site == SITE) {
            *site = Site(self.sites.len() as u32);
            self.sites.push(kind);
        }
        self.ops.push(op);
        self.spans.push(span);
    }
}

/// Something that one instruction can put in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Reg),
    Int(i32),
    Literal(Literal),
    Constant(ConstantIndex),
}

impl From<Reg> for Operand {
    fn from(register: Reg) -> Self {
        Self::Register(register)
    }
}

impl From<i32> for Operand {
    fn from(value: i32) -> Self {
        Self::Int(value)
    }
}

impl From<bool> for Operand {
    fn from(value: bool) -> Self {
        Self::Literal(if value { Literal::True } else { Literal::False })
    }
}

impl From<Literal> for Operand {
    fn from(literal: Literal) -> Self {
        Self::Literal(literal)
    }
}

impl From<ConstantIndex> for Operand {
    fn from(constant: ConstantIndex) -> Self {
        Self::Constant(constant)
    }
}
