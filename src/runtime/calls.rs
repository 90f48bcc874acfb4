//! Calls of every class of function, from any executor or from Rust.

use std::ptr;

use smallvec::SmallVec;

use super::{Body, Code, Flow, JsResult, SharedCode, Thrown, Vm};
use crate::bytecode::Reg;
use crate::heap::{ARGUMENT_BUFFER_LENGTH, Function, Gc, Tracer, Value};
use crate::limits;

/// A function written in Rust. Its arguments stay alive, and what it pins is released when it returns.
pub type NativeFn = fn(&mut Vm, Args) -> JsResult<Value>;

/// The call that a native function is serving. It travels in one register.
pub type Args<'call> = &'call Call<'call>;

/// One call.
#[derive(Clone, Copy, Debug)]
pub struct Call<'call> {
    pub callee: Value,
    /// The hole, when a native or a derived constructor is called by `new`.
    pub this: Value,
    /// `undefined`, unless the call comes from `new`.
    pub new_target: Value,
    pub values: &'call [Value],
}

impl<'call> Call<'call> {
    /// A call that does not come from `new`.
    #[inline(always)]
    pub fn plain(callee: Value, this: Value, values: &'call [Value]) -> Self {
        Call { callee, this, new_target: Value::UNDEFINED, values }
    }

    /// The argument at `index`, or `undefined`.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Value {
        self.values.get(index).copied().unwrap_or(Value::UNDEFINED)
    }

    /// The arguments from `index` on.
    #[inline]
    pub fn from(&self, index: usize) -> &'call [Value] {
        self.values.get(index..).unwrap_or_default()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Whether the call comes from `new`.
    #[inline(always)]
    pub fn is_construct(&self) -> bool {
        !self.new_target.is_undefined()
    }
}

/// A call that a native function has left for its caller to make.
pub(super) struct TailCall {
    callee: Value,
    this: Value,
    new_target: Value,
    values: SmallVec<[Value; 8]>,
}

/// A call that a native function is serving. It lies on the machine stack, where the collector finds it.
pub(super) struct Serving {
    call: Call<'static>,
    outer: *const Serving,
}

impl Serving {
    /// Marks the values of `innermost`, and of the calls around it.
    pub fn trace(innermost: *const Serving, tracer: &mut Tracer) {
        // SAFETY: each is unlinked before the function that holds it returns.
        let follow = |serving: *const Serving| unsafe { serving.as_ref() };
        for Serving { call, .. } in std::iter::successors(follow(innermost), |serving| follow(serving.outer)) {
            [call.callee, call.this, call.new_target].iter().chain(call.values).for_each(|&value| tracer.value(value));
        }
    }
}

/// Writes all the registers of a fresh frame.
///
/// # Safety
/// `registers` has room for those of `code`, which is prepared, and overlaps none of the arguments.
#[inline(always)]
pub(super) unsafe fn fill_frame(registers: *mut Value, code: &Code, context: Value, call: Call) {
    let first_parameter = Reg::FIRST_PARAMETER.0 as usize;
    let passed = call.values.len().min(code.layout.parameter_count);
    // SAFETY: every function has the fixed registers, and one for each parameter. The volatile writes keep these
    // short loops from becoming calls of `memcpy`.
    unsafe {
        registers.add(Reg::CALLEE.index()).write(call.callee);
        registers.add(Reg::THIS.index()).write(call.this);
        registers.add(Reg::CONTEXT.index()).write(context);
        registers.add(Reg::NEW_TARGET.index()).write(call.new_target);
        for (index, &value) in call.values[..passed].iter().enumerate() {
            registers.add(first_parameter + index).write_volatile(value);
        }
        for index in first_parameter + passed..code.layout.register_count {
            registers.add(index).write(Value::UNDEFINED);
        }
    }
}

impl Vm {
    /// The value as a function of any class, if it can be called.
    #[inline(always)]
    pub fn as_callable(&self, value: Value) -> Option<Gc<Function>> {
        value.as_object().filter(|&object| self[object].kind().is_callable()).map(Gc::cast)
    }

    #[inline(always)]
    pub fn is_callable(&self, value: Value) -> bool {
        self.as_callable(value).is_some()
    }

    #[inline]
    pub fn is_constructor(&self, value: Value) -> bool {
        self.as_callable(value).is_some_and(|function| self[self.code_of(function)].is_constructor)
    }

    /// The code of any callable.
    #[inline(always)]
    pub fn code_of(&self, function: Gc<Function>) -> Gc<SharedCode> {
        self[function].code.expect("every callable has code").cast()
    }

    /// The entry of any callable.
    #[inline(always)]
    pub fn entry_of(&self, function: Gc<Function>) -> Gc<super::Entry> {
        self[function].entry.expect("every callable has an entry").cast()
    }

    /// Calls `callee` and waits for it. The result is pinned.
    #[inline]
    pub fn call(&mut self, callee: Value, this: Value, values: &[Value]) -> JsResult<Value> {
        self.require_callable(callee)?;
        self.complete_call(&Call::plain(callee, this, values))
    }

    /// Does what `new` does. The result is pinned.
    pub fn construct(&mut self, callee: Value, values: &[Value], new_target: Value) -> JsResult<Value> {
        self.require_constructor(callee)?;
        [callee, new_target].iter().chain(values).for_each(|&value| _ = self.pin_value(value));
        let this = self.receiver_for_new(callee, new_target)?;
        let result = self.complete_call(&Call { callee, this, new_target, values })?;
        Ok(if result.is_object() { result } else { this })
    }

    /// Throws a `TypeError` unless `value` can be called.
    #[inline]
    pub fn require_callable(&mut self, value: Value) -> JsResult<Gc<Function>> {
        self.as_callable(value).ok_or_else(|| self.not_a_function(value))
    }

    #[cold]
    fn not_a_function(&mut self, value: Value) -> Thrown {
        self.type_error(format!("{} is not a function", self.describe(value)))
    }

    /// Throws a `TypeError` unless `value` works with `new`.
    pub fn require_constructor(&mut self, value: Value) -> JsResult<()> {
        if self.is_constructor(value) {
            return Ok(());
        }
        Err(self.type_error(format!("{} is not a constructor", self.describe(value))))
    }

    /// For a native function to return: its caller then makes this call in its place, without recursion in Rust.
    pub fn tail_call(&mut self, callee: Value, this: Value, values: &[Value]) -> JsResult<Value> {
        self.require_callable(callee)?;
        self.leave_call(Call::plain(callee, this, values))
    }

    /// The same for `new`. A base constructor's result has to be looked at, so that case does recurse.
    pub fn tail_construct(&mut self, callee: Value, values: &[Value], new_target: Value) -> JsResult<Value> {
        self.require_constructor(callee)?;
        if self.as_callable(callee).is_some_and(|function| self[self.code_of(function)].is_base_constructor()) {
            return self.construct(callee, values, new_target);
        }
        self.leave_call(Call { callee, this: Value::HOLE, new_target, values })
    }

    fn leave_call(&mut self, Call { callee, this, new_target, values }: Call) -> JsResult<Value> {
        self.check_argument_count(values.len())?;
        self.tail_call = Some(TailCall { callee, this, new_target, values: SmallVec::from_slice(values) });
        Ok(Value::HOLE)
    }

    /// Throws a `RangeError` if no call can have `count` arguments.
    #[inline]
    pub fn check_argument_count(&mut self, count: usize) -> JsResult<()> {
        if count <= ARGUMENT_BUFFER_LENGTH { Ok(()) } else { Err(self.too_many_arguments()) }
    }

    #[cold]
    fn too_many_arguments(&mut self) -> Thrown {
        self.range_error(format!("Too many arguments in a call: the limit is {ARGUMENT_BUFFER_LENGTH}"))
    }

    /// What the back end's stub calls, with all `count` arguments in the argument buffer. The result is not pinned.
    pub fn call_from_generated_code(
        &mut self,
        callee: Value,
        this: Value,
        new_target: Value,
        count: usize,
    ) -> JsResult<Value> {
        let values: SmallVec<[Value; 8]> = SmallVec::from_slice(&self.fixed().argument_buffer[..count]);
        self.run_call(&Call { callee, this, new_target, values: &values })
    }

    fn complete_call(&mut self, call: Args) -> JsResult<Value> {
        self.check_argument_count(call.len())?;
        self.deliver_invalidations();
        let result = self.run_call(call)?;
        Ok(self.pin_value(result))
    }

    /// Makes a call and runs it to its end. The result is not pinned.
    #[inline(always)]
    fn run_call(&mut self, call: Args) -> JsResult<Value> {
        let (depth, realm) = (self.frame_depth(), self.realm);
        let result = self.recurse(
            #[inline(always)]
            |vm| {
                let flow = vm.begin_call(call);
                vm.finish_frames(depth, flow)
            },
        );
        self.realm = realm;
        result
    }

    /// Starts a call on behalf of the top frame. A function written in JavaScript gets a frame, for the driver to
    /// run; any other runs at once. Nothing needs to root `call`.
    #[inline(always)]
    pub fn begin_call(&mut self, call: Args) -> Flow {
        match self.as_callable(call.callee).and_then(|function| self[self.entry_of(function)].optimized) {
            Some(optimized) => self.optimizer().enter(self, optimized, call),
            None => self.begin_other_call(call),
        }
    }

    #[inline(never)]
    fn begin_other_call(&mut self, call: Args) -> Flow {
        let flow = self.dispatch(call);
        self.follow_tail_calls(flow)
    }

    #[inline(always)]
    pub(super) fn follow_tail_calls(&mut self, flow: Flow) -> Flow {
        if self.tail_call.is_some() { self.make_tail_calls(flow) } else { flow }
    }

    fn make_tail_calls(&mut self, mut flow: Flow) -> Flow {
        let mut length = 0;
        while let Some(TailCall { callee, this, new_target, values }) = self.tail_call.take() {
            // Bound functions alone form no cycle, and generated code passes through them without counting.
            length += u32::from(self.binding_of(callee).is_none());
            if length > limits::CHAIN_LENGTH {
                return self.stack_overflow().into();
            }
            if let Err(thrown) = self.heed_terminator() {
                return thrown.into();
            }
            flow = self.dispatch(&Call { callee, this, new_target, values: &values });
        }
        flow
    }

    #[inline(always)]
    fn dispatch(&mut self, call: Args) -> Flow {
        let Some(function) = self.as_callable(call.callee) else {
            return self.slow_path(|vm| vm.misused_callee(call.callee, "function")).into();
        };
        let code = self.code_of(function);
        let native: NativeFn = match self[code].body {
            Body::Bytecode(_) | Body::Uncompiled { .. } => return self.enter_closure(function, code, call),
            Body::Native(native) => native,
            Body::Bound => Vm::call_bound,
            Body::Proxy => Vm::call_proxy,
        };
        self.root_and_run(native, code, *call).into()
    }

    /// Makes a call of a function that is known to be written in Rust, and runs it to its end. The result is not pinned.
    #[inline(always)]
    pub fn call_native(&mut self, call: Call) -> JsResult<Value> {
        let code = self.code_of(Gc::at(call.callee.payload()));
        let Body::Native(native) = self[code].body else { unreachable!("the function is native") };
        let result = self.root_and_run(native, code, call);
        if self.tail_call.is_some() { self.complete_tail_calls() } else { result }
    }

    #[inline(never)]
    fn complete_tail_calls(&mut self) -> JsResult<Value> {
        let depth = self.frame_depth();
        let flow = self.make_tail_calls(Flow::Throw);
        self.finish_frames(depth, flow)
    }

    #[inline(always)]
    fn root_and_run(&mut self, native: NativeFn, code: Gc<SharedCode>, call: Call) -> JsResult<Value> {
        // SAFETY: only the lifetime changes, and nothing refers to the copy after this function.
        let call = unsafe { std::mem::transmute::<Call, Call<'static>>(call) };
        let serving = Serving { call, outer: self.serving };
        self.serving = &serving;
        let result = self.run_native(native, code, &serving.call);
        self.serving = serving.outer;
        result
    }

    /// Runs a native function whose arguments are rooted. It may leave a tail call.
    #[inline(always)]
    pub(super) fn run_native(&mut self, native: NativeFn, code: Gc<SharedCode>, call: Args) -> JsResult<Value> {
        // A proxy has no realm of its own.
        if !matches!(self[code].body, Body::Proxy) {
            self.realm = self[code].realm;
        }
        // Straight-line code has no other safepoint, and nothing may be printed after a store was dropped.
        self.slow_path(|vm| vm.poll().and_then(|()| native(vm, call)))
    }

    fn enter_closure(&mut self, function: Gc<Function>, code: Gc<SharedCode>, call: Args) -> Flow {
        let entry = self.entry_of(function);
        if self[entry].optimized.is_none() {
            if !self[code].is_prepared() {
                self.scope(|vm| vm.prepare(code));
            } else if self[code].budget.get() <= 0 {
                self.report_hot_function(function, code);
            }
        }
        if let Some(optimized) = self[entry].optimized {
            return self.optimizer().enter(self, optimized, call);
        }
        self.realm = self[code].realm;
        if !self.stack.has_room(self[code].layout.register_count) {
            return self.slow_path(Vm::stack_overflow).into();
        }
        let list_register = self[code].bytecode().argument_list;
        let list = list_register.map(|register| (register, self.scope(|vm| vm.create_argument_list(call.values))));
        let context = Value::internal(self[function].context.expect("a closure has a context"));
        let code = &self.heap[code];
        code.count_call();
        // SAFETY: there is room above all frames, the code is prepared, and the list's register is one of its own.
        unsafe {
            let registers = self.stack.push(code, ptr::null_mut());
            fill_frame(registers, code, context, *call);
            if let Some((register, list)) = list {
                registers.add(register.index()).write(list);
            }
        }
        Flow::Start
    }

    #[cold]
    fn report_hot_function(&mut self, function: Gc<Function>, code: Gc<SharedCode>) {
        let optimizer = self.optimizer_for(code);
        self[code].refill_budget(if optimizer.is_some() { 1 } else { u32::MAX });
        if let Some(optimizer) = optimizer {
            self.slow_path(|vm| optimizer.function_is_hot(vm, function));
        }
        self[code].is_forced = false;
    }
}
