//! Turns bytecode into a graph of generic nodes.
//!
//! One forward pass interprets the instructions over nodes instead of values. A jump leaves its live registers at
//! its target, where all that arrived are merged.

mod control;
mod instructions;

use std::rc::Rc;

use crate::bytecode::{FunctionCode, Liveness, Loops, Pc, Reg};
use crate::heap::{ElementsKind, Gc, Value};
use crate::ir::{FunctionId, Graph, GraphFunction, Inputs, NodeId, Operator, Origin};
use crate::runtime::{SharedCode, Vm};

use control::{Arrivals, OpenLoop};

/// The function that a graph is made for.
#[derive(Clone, Copy, Debug)]
pub struct Root {
    pub code: Gc<SharedCode>,
    /// The header of the running loop that the graph is entered at, instead of at the function's start.
    pub osr_header: Option<Pc>,
    /// Whether code that never ran becomes an exit.
    pub prunes: bool,
}

/// A call whose callee's body is to be built in its place.
#[derive(Clone, Copy, Debug)]
pub struct Callee<'a> {
    pub code: Gc<SharedCode>,
    pub callee: NodeId,
    pub receiver: NodeId,
    pub context: NodeId,
    pub new_target: NodeId,
    pub arguments: &'a [NodeId],
    pub call_site: Origin,
    /// The caller's state while it waits for the result.
    pub outer_state: NodeId,
    pub effect: NodeId,
    pub control: NodeId,
    /// The call is inside `try`, so what the callee throws is handed back.
    pub catches: bool,
    /// Whether code that never ran becomes an exit.
    pub prunes: bool,
}

/// One way out of an inlined body, with its result or exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outlet {
    pub effect: NodeId,
    pub control: NodeId,
    pub value: NodeId,
}

/// The loose ends of an inlined body. Its other exits are inputs of End.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub function: FunctionId,
    pub returns: Vec<Outlet>,
    /// Empty unless the call catches.
    pub throws: Vec<Outlet>,
}

/// Fills the fresh `graph` with the body of `root`.
pub fn build_root(graph: &mut Graph, vm: &mut Vm, root: Root) {
    let mut builder = Builder::new(graph, vm, root.code, None, root.prunes);
    let start = root.osr_header.unwrap_or(Pc(0));
    builder.osr_end = root.osr_header.and_then(|header| builder.loops.with_header(header)).map(|found| found.back_edge);
    builder.move_to(start);
    if builder.bytecode.argument_list.is_some() {
        // Machine code makes the list by itself, and the back end cannot make its shape.
        let realm = builder.vm[root.code].realm;
        builder.vm.in_realm(realm, |vm| vm.plain_array_shape(ElementsKind::PackedAny));
    }
    let first_local = Reg::FIRST_PARAMETER.0 + builder.bytecode.parameter_count;
    for register in builder.liveness.clone().live_in(start).iter() {
        let op = match root.osr_header {
            // This leaves out the ways to where it is resumed, on which registers would hold the wrong things.
            Some(_) if builder.bytecode.is_resume_point(register) => {
                builder.registers[register.index()] = builder.graph.number(0.0);
                continue;
            }
            Some(_) => Operator::OsrValue(register),
            None if register.0 < first_local || Some(register) == builder.bytecode.argument_list => {
                Operator::Parameter(register)
            }
            None => continue,
        };
        builder.registers[register.index()] = builder.graph.add(op, Inputs::controls(&[Graph::START]));
    }
    builder.run(start);
}

/// Builds the body of `call`'s callee into `graph`.
pub fn build_callee(graph: &mut Graph, vm: &mut Vm, call: &Callee) -> Body {
    let origin = graph.current_origin;
    // A function that never ran would be nothing but an exit.
    let prunes = call.prunes && vm[call.code].invocation_count() > 0;
    let mut builder = Builder::new(graph, vm, call.code, Some(call.call_site), prunes);
    (builder.effect, builder.control) = (call.effect, call.control);
    (builder.outer_state, builder.catches) = (Some(call.outer_state), call.catches);
    builder.move_to(Pc(0));
    let passed = call.arguments.iter().copied().take(builder.bytecode.parameter_count.into());
    let incoming = [call.callee, call.receiver, call.context, call.new_target].into_iter().chain(passed);
    builder.registers.iter_mut().zip(incoming).for_each(|(register, value)| *register = value);
    if let Some(list) = builder.bytecode.argument_list.filter(|&list| builder.liveness.live_in(Pc(0)).contains(list)) {
        builder.registers[list.index()] = builder.emit(Operator::JSCreateArgumentList, call.arguments);
    }
    let body = builder.run(Pc(0));
    graph.current_origin = origin;
    body
}

/// The state of the pass over one function.
struct Builder<'a> {
    graph: &'a mut Graph,
    vm: &'a mut Vm,
    code: Gc<SharedCode>,
    bytecode: Rc<FunctionCode>,
    liveness: Rc<Liveness>,
    loops: Rc<Loops>,
    /// Present in an inlined body.
    outer_state: Option<NodeId>,
    catches: bool,
    prunes: bool,
    /// The back edge of the loop that is entered from the interpreter.
    osr_end: Option<Pc>,

    pc: Pc,
    /// Only the live ones mean anything.
    registers: Vec<NodeId>,
    effect: NodeId,
    /// Dead where nothing falls through.
    control: NodeId,

    arrivals: Arrivals,
    open_loops: Vec<OpenLoop>,
    /// The loops whose back edge turned out to be unreachable.
    straight_loops: Vec<OpenLoop>,
    body: Body,
}

impl<'a> Builder<'a> {
    fn new(
        graph: &'a mut Graph,
        vm: &'a mut Vm,
        code: Gc<SharedCode>,
        call_site: Option<Origin>,
        prunes: bool,
    ) -> Self {
        vm.prepare(code);
        let bytecode = vm[code].bytecode().clone();
        let (liveness, loops) = vm[code].analyses();
        let failed_checks = vm[code].failed_checks.clone();
        let function =
            GraphFunction { code, bytecode: bytecode.clone(), liveness: liveness.clone(), failed_checks, call_site };
        let function = graph.add_function(function);
        let undefined = graph.value_constant(vm, Value::UNDEFINED);
        Builder {
            registers: vec![undefined; bytecode.register_count.into()],
            arrivals: Arrivals::new(bytecode.ops.len()),
            graph,
            vm,
            code,
            bytecode,
            liveness,
            loops,
            outer_state: None,
            catches: false,
            prunes,
            osr_end: None,
            pc: Pc(0),
            effect: Graph::START,
            control: Graph::START,
            open_loops: Vec::new(),
            straight_loops: Vec::new(),
            body: Body { function, ..Body::default() },
        }
    }

    fn move_to(&mut self, pc: Pc) {
        self.pc = pc;
        self.graph.current_origin = Origin { function: self.body.function, pc };
    }
}
