//! Executes a graph as it stands after any phase.
//!
//! Every value is held boxed, whatever its representation: a bit as a boolean, an int64 as a number, and an address
//! as an int32. A call pushes a frame on the runtime's stack and goes back to its driver, so nothing recurses in Rust.

mod assertions;
mod lanes;
mod memory;
mod program;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::bytecode::Reg;
use crate::heap::{CodeId, Tracer, Value};
use crate::ir::{self, BlockId, Effects, ExitHook, NodeId, Operator};
use crate::runtime::{Call, CodePoint, Flow, FrameKind, JsResult, Thrown, Vm};

pub use program::Program;
use program::Step;

/// The most slots that all frames may have together. More is a stack overflow.
const MAX_SLOTS: usize = 1 << 23;

/// One evaluated frame.
struct Activation {
    program: Rc<Program>,
    slots: Box<[Cell<Value>]>,
    /// The step that it is suspended in.
    position: Cell<u32>,
    /// The slots of this frame and all below it.
    slots_in_use: usize,
}

/// The frames of all graphs that are being evaluated. Its methods are re-entrant.
pub struct Evaluator {
    activations: RefCell<Vec<Rc<Activation>>>,
    on_exit: ExitHook,
    checks_types: bool,
}

impl Evaluator {
    /// `on_exit` is told of each deoptimization before its frames are rebuilt.
    pub fn new(on_exit: ExitHook, checks_types: bool) -> Self {
        Self { activations: RefCell::default(), on_exit, checks_types }
    }

    /// Pushes a frame for `call`.
    pub fn enter(&self, vm: &mut Vm, program: &Rc<Program>, call: &Call) -> Flow {
        let Some(frame) = self.new_activation(program) else { return vm.slow_path(Vm::stack_overflow).into() };
        let root = &program.graph.functions[0];
        frame.receive(|register| match register {
            Reg::CALLEE => call.callee,
            Reg::THIS => call.this,
            Reg::CONTEXT => {
                let context = vm.as_callable(call.callee).and_then(|function| vm[function].context);
                Value::internal(context.expect("a closure has a context"))
            }
            Reg::NEW_TARGET => call.new_target,
            _ if Some(register) == root.bytecode.argument_list => {
                vm.scope(|vm| vm.in_realm(vm[root.code].realm, |vm| vm.create_argument_list(call.values)))
            }
            _ => call.get(register.index() - Reg::FIRST_PARAMETER.index()),
        });
        match vm.scope(|vm| vm.push_frame(self.next_kind())) {
            Ok(()) => self.push(frame),
            Err(thrown) => thrown.into(),
        }
    }

    /// Takes over the top frame, which stands at the loop that `program` starts in. `None` if there is no room.
    pub fn enter_loop(&self, vm: &mut Vm, program: &Rc<Program>) -> Option<Flow> {
        let frame = self.new_activation(program)?;
        frame.receive(|register| vm.top_registers()[register.index()]);
        vm.replace_frame(self.next_kind());
        Some(self.push(frame))
    }

    fn new_activation(&self, program: &Rc<Program>) -> Option<Activation> {
        let slots_in_use =
            self.activations.borrow().last().map_or(0, |below| below.slots_in_use) + program.template.len();
        (slots_in_use <= MAX_SLOTS).then(|| Activation {
            program: program.clone(),
            slots: program.template.iter().copied().map(Cell::new).collect(),
            position: Cell::new(0),
            slots_in_use,
        })
    }

    fn next_kind(&self) -> FrameKind {
        FrameKind::Evaluated(self.activations.borrow().len())
    }

    fn push(&self, frame: Activation) -> Flow {
        self.activations.borrow_mut().push(Rc::new(frame));
        Flow::Start
    }

    /// Continues the top frame, which is number `activation`. The answer is for whichever frame is then on top.
    pub fn resume(&self, vm: &mut Vm, activation: usize, flow: Flow) -> Flow {
        let frame = self.activations.borrow()[activation].clone();
        let stop = frame.run(vm, flow, self.checks_types);
        if !matches!(stop, Stop::Call) {
            self.activations.borrow_mut().pop();
            vm.pop_frame();
        }
        match stop {
            Stop::Call => Flow::Start,
            Stop::Finish(result) => result.into(),
            Stop::Deoptimize(node, outcome) => {
                let Program { id, graph, .. } = &*frame.program;
                let frames =
                    graph.describe_exit(node, outcome, |value| ir::held_as(graph.rep(value), frame.value_of(value)));
                (self.on_exit)(vm, *id, node, outcome.is_some(), &frames);
                vm.rebuild_frames(&frames)
            }
        }
    }

    /// Marks what the frames hold.
    pub fn trace_roots(&self, tracer: &mut Tracer) {
        for frame in self.activations.borrow().iter() {
            // A field that may name no cell is loaded with its tag all the same.
            let slots = frame.slots.iter().map(Cell::get).zip(&frame.program.is_root);
            slots
                .filter(|&(value, &is_root)| is_root && value.payload() != 0)
                .for_each(|(value, _)| tracer.value(value));
        }
    }

    /// Visits the code of each frame.
    pub fn for_each_running(&self, visit: impl FnMut(CodeId)) {
        self.activations.borrow().iter().map(|frame| frame.program.id).for_each(visit);
    }

    /// Appends the JavaScript frames of number `activation`, innermost first.
    pub fn list_frames(&self, activation: usize, frames: &mut Vec<CodePoint>) {
        let frame = &self.activations.borrow()[activation];
        frames.extend(frame.program.graph.code_points(frame.program.steps[frame.position.get() as usize].node));
    }
}

/// Why a frame stops running.
#[derive(Clone, Copy)]
enum Stop {
    /// It has pushed its callee's frame.
    Call,
    Finish(JsResult<Value>),
    /// It leaves at this node; lazily, if that is a call with its outcome.
    Deoptimize(NodeId, Option<JsResult<Value>>),
}

/// The position of the next step, unless the frame stops.
type Next = Result<u32, Stop>;

impl Activation {
    fn receive(&self, mut incoming: impl FnMut(Reg) -> Value) {
        for &node in &self.program.incoming {
            if let Operator::Parameter(register) | Operator::OsrValue(register) = self.program.graph.op(node) {
                self.slots[self.program.slot_of(node)].set(incoming(register));
            }
        }
    }

    fn value_of(&self, node: NodeId) -> Value {
        self.slots[self.program.slot_of(node)].get()
    }

    fn run(&self, vm: &mut Vm, flow: Flow, checks_types: bool) -> Stop {
        let mut next = match flow {
            Flow::Start => vm.poll().map(|()| 0).map_err(|thrown| Stop::Finish(Err(thrown))),
            Flow::Value(result) => self.finish_call(vm, Ok(result)),
            Flow::Throw => self.finish_call(vm, Err(Thrown)),
        };
        // Nearly every step has few inputs, and growing a list for them would take a third of the time.
        let (mut few, mut many) = ([Value::UNDEFINED; 8], Vec::new());
        loop {
            let position = match next {
                Ok(position) => position,
                Err(stop) => return stop,
            };
            self.position.set(position);
            let step = &self.program.steps[position as usize];
            let slots = self.program.inputs(step);
            let inputs = few.get_mut(..slots.len()).unwrap_or_else(|| {
                many.resize(slots.len(), Value::UNDEFINED);
                &mut many
            });
            inputs.iter_mut().zip(slots).for_each(|(input, &slot)| *input = self.slots[slot as usize].get());
            if checks_types && let Err(stop) = self.assert_inputs(vm, step) {
                return stop;
            }
            next = self.take_step(vm, step, inputs);
            if checks_types && next.is_ok() {
                next = self.assert_result(vm, step).and(next);
            }
        }
    }

    #[inline]
    fn take_step(&self, vm: &mut Vm, step: &Step, inputs: &[Value]) -> Next {
        let Program { graph, schedule, .. } = &*self.program;
        let successors = || schedule.successors(step.block);
        let value = match step.op {
            op if step.has_meaning => {
                let value = vm.scope(|vm| ir::meaning(|| vm, op, inputs)).ok_or(Stop::Deoptimize(step.node, None))?;
                // This check may also wrap its number to 32 bits, which only its representation tells.
                if op == Operator::CheckNumber { ir::held_as(graph.rep(step.node), value) } else { value }
            }
            _ if step.is_on_vectors => {
                // SAFETY: as for the plain accesses below, since the checks are made for every lane.
                unsafe { lanes::apply(vm, graph, step.node, inputs, &self.slots[step.result as usize..]) };
                return Ok(self.position.get() + 1);
            }
            Operator::BeginVectors | Operator::EndVectors => return Ok(self.position.get() + 1),
            Operator::Parameter(_) | Operator::OsrValue(_) | Operator::Checkpoint => return Ok(self.position.get() + 1),
            Operator::Merge => {
                self.slots[step.result as usize..].iter().zip(inputs).for_each(|(phi, &value)| phi.set(value));
                return self.go_to(successors()[0]);
            }
            Operator::Branch(_) => return self.go_to(successors()[usize::from(inputs[0] != Value::TRUE)]),
            Operator::Switch => {
                let number = ir::held_as(graph.rep(graph.value(step.node, 0)), inputs[0]).as_number();
                let is_taken = |arm: &BlockId| match graph.op(schedule[*arm].head) {
                    Operator::IfValue(case) => number == Some(case.into()),
                    _ => true,
                };
                return self.go_to(successors().iter().copied().find(is_taken).expect("a switch has a default"));
            }
            Operator::Return => return Err(Stop::Finish(Ok(inputs[0]))),
            Operator::Throw => return Err(Stop::Finish(Err(vm.throw_at(step.point, inputs[0])))),
            Operator::Deoptimize(_) => return Err(Stop::Deoptimize(step.node, None)),
            Operator::Safepoint => vm.poll().map(|()| Value::UNDEFINED).map_err(|thrown| Stop::Finish(Err(thrown)))?,
            Operator::CheckMaps(shapes) | Operator::CompareMaps(shapes) => {
                let has_shape = inputs[0].as_object().is_some_and(|object| shapes.contains(vm[object].shape()));
                if !has_shape && matches!(step.op, Operator::CheckMaps(_)) {
                    return Err(Stop::Deoptimize(step.node, None));
                }
                Value::boolean(has_shape)
            }
            Operator::CheckField(leading) => {
                let object = inputs[0].as_object().filter(|&object| leading.is_in(vm.shape_of(object)));
                object.map(|_| Value::UNDEFINED).ok_or(Stop::Deoptimize(step.node, None))?
            }
            // SAFETY: the pipeline puts an access only behind the checks that make it safe.
            ref op => match unsafe { memory::access(vm, op, inputs) } {
                Some(value) => value,
                None => match (ir::execute(vm, op, step.point, inputs), op.opcode().effects()) {
                    (Flow::Start, _) => return Err(Stop::Call),
                    (Flow::Throw, _) => return self.finish_call(vm, Err(Thrown)),
                    (Flow::Value(result), Effects::Calls) => return self.finish_call(vm, Ok(result)),
                    (Flow::Value(value), _) => value,
                },
            },
        };
        self.slots[step.result as usize].set(value);
        Ok(self.position.get() + 1)
    }

    /// Goes on from the current step, which may have run any code.
    fn finish_call(&self, vm: &mut Vm, outcome: JsResult<Value>) -> Next {
        let Program { schedule, steps, is_invalid, .. } = &*self.program;
        let step = &steps[self.position.get() as usize];
        match outcome {
            Err(_) if !step.is_last => Err(Stop::Finish(outcome)),
            _ if is_invalid.get() => Err(Stop::Deoptimize(step.node, Some(outcome))),
            Ok(result) => {
                self.slots[step.result as usize].set(result);
                if step.is_last { self.go_to(schedule.successors(step.block)[0]) } else { Ok(self.position.get() + 1) }
            }
            Err(thrown) => {
                let exception = vm.scope(|vm| vm.catch(thrown)).map_err(|thrown| Stop::Finish(Err(thrown)))?;
                let handler = schedule.successors(step.block)[1];
                self.slots[self.program.slot_of(schedule[handler].head)].set(exception);
                self.go_to(handler)
            }
        }
    }

    #[inline]
    fn go_to(&self, block: BlockId) -> Next {
        Ok(self.program.starts[block.index()])
    }
}
