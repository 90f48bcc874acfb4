//! A graph as text, in the order of its schedule. It names everything by symbol, so both targets print alike.

use std::fmt::{self, Write};

use super::{
    Allocation, BlockId, CellTag, EdgeKind, FieldAccess, Float, Graph, Hint, Lanes, MinusZero, NodeId, Opcode,
    Operator, Rep, Resume, Schedule, Slot, Target, Type,
};
use crate::bytecode::Reg;
use crate::heap::{CellKind, Gc, Object, Value};
use crate::runtime::{SharedCode, Vm};

/// Longer strings are cut short.
const MAX_QUOTED_LENGTH: usize = 32;

/// What [`print`] shows besides operators and their values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PrintOptions {
    /// Names values by their node's number. Otherwise they count from 0, so that other edits do not shift them.
    pub node_ids: bool,
    pub types: bool,
    /// How each value is held, unless it is tagged.
    pub representations: bool,
    /// The frame state of each node that has one.
    pub states: bool,
}

/// The text of a well-formed graph, with a line for each scheduled node.
pub fn print(vm: &Vm, graph: &Graph, options: PrintOptions) -> String {
    let schedule = Schedule::new(graph);
    let mut printer =
        Printer { vm, graph, options, numbers: (0..graph.node_count() as u32).collect(), text: String::new() };
    if !options.node_ids {
        let nodes = schedule
            .blocks()
            .flat_map(|block| [schedule[block].head].into_iter().chain(schedule.nodes(block).to_vec()));
        let values = nodes.filter(|&node| graph.opcode(node).has_value());
        values.zip(0..).for_each(|(node, number)| printer.numbers[node.index()] = number);
    }
    schedule.blocks().try_for_each(|block| printer.block(&schedule, block)).expect("writing to a string cannot fail");
    printer.text
}

/// One node with all its edges, by number. The graph need not be well formed.
pub fn print_node(vm: &Vm, graph: &Graph, node: NodeId) -> String {
    let kinds = [EdgeKind::Value, EdgeKind::FrameState, EdgeKind::Effect, EdgeKind::Control];
    let edges = kinds.map(|kind| list(graph.inputs_of_kind(node, kind).iter().map(|input| input.0.to_string())));
    let (name, parameters) = (graph.opcode(node).name(), describe_parameters(vm, graph, node));
    format!("{}:{} = {name}[{parameters}]({})", node.0, graph.rep(node), edges.join("; "))
}

struct Printer<'a> {
    vm: &'a Vm,
    graph: &'a Graph,
    options: PrintOptions,
    numbers: Vec<u32>,
    text: String,
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

impl Printer<'_> {
    fn block(&mut self, schedule: &Schedule, block: BlockId) -> fmt::Result {
        let (graph, head) = (self.graph, schedule[block].head);
        let label = |block: &BlockId| format!("B{}", block.0);
        if block != BlockId::ENTRY {
            let predecessors = schedule.predecessors(block);
            let kind = match schedule[block].is_loop_header() {
                true => " (loop)".to_owned(),
                false if predecessors.is_sorted() || schedule.phis(block).is_empty() => String::new(),
                false => format!(" (from {})", list(predecessors.iter().map(label))),
            };
            writeln!(self.text, "{}{kind}:", label(&block))?;
        }
        let caught = (graph.opcode(head) == Opcode::IfException).then_some(head);
        for node in caught.into_iter().chain(schedule.nodes(block).iter().copied()) {
            let mut line = self.line(node);
            if Some(node) == schedule[block].terminator && !graph.opcode(node).is_exit() {
                let arm = |successor: &BlockId| match graph.op(schedule[*successor].head) {
                    Operator::IfValue(value) => format!("{value}: {}", label(successor)),
                    Operator::IfException => format!("catch {}", label(successor)),
                    _ => label(successor),
                };
                write!(line, " -> {}", list(schedule.successors(block).iter().map(arm)))?;
            }
            writeln!(self.text, "  {line}")?;
        }
        match schedule[block].terminator {
            None => writeln!(self.text, "  Goto {}", list(schedule.successors(block).iter().map(label))),
            Some(_) => Ok(()),
        }
    }

    fn line(&self, node: NodeId) -> String {
        let (graph, opcode) = (self.graph, self.graph.opcode(node));
        let mut line = self.application(node);
        if opcode.has_value() {
            let mut name = self.operand(node);
            if self.options.representations && graph.rep(node) != Rep::Tagged {
                name = format!("{name}:{}", graph.rep(node));
            }
            line = format!("{name} = {line}");
            if self.options.types && graph.ty(node) != Type::ANY {
                line = format!("{line} : {}", graph.ty(node));
            }
        }
        if self.options.states {
            for state in std::iter::successors(graph.frame_state(node), |&state| graph.frame_state(state)) {
                let registers = graph.state_registers(graph.state_info(state)).zip(graph.values(state));
                let contents =
                    list(registers.map(|(register, &value)| format!("r{}={}", register.0, self.operand(value))));
                line = format!("{line} {{{}: {contents}}}", describe_parameters(self.vm, graph, state));
            }
        }
        line
    }

    fn application(&self, node: NodeId) -> String {
        let mut text = self.graph.opcode(node).name().to_owned();
        let parameters = describe_parameters(self.vm, self.graph, node);
        if !parameters.is_empty() {
            text = format!("{text}[{parameters}]");
        }
        let operands = list(self.graph.values(node).iter().map(|&value| self.operand(value)));
        if operands.is_empty() { text } else { format!("{text} {operands}") }
    }

    fn operand(&self, node: NodeId) -> String {
        match self.graph.opcode(node) {
            Opcode::Dead => "dead".to_owned(),
            Opcode::ObjectState => format!("({})", self.application(node)),
            opcode if opcode.is_constant() => describe_parameters(self.vm, self.graph, node),
            _ => format!("v{}", self.numbers[node.index()]),
        }
    }
}

impl fmt::Display for Rep {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Rep::Tagged => "tagged",
            Rep::Cell(CellTag::String) => "string",
            Rep::Cell(CellTag::Object) => "object",
            Rep::Cell(CellTag::Internal) => "cell",
            Rep::Int32 => "int32",
            Rep::Uint32 => "uint32",
            Rep::Int64 => "int64",
            Rep::Float64 => "float64",
            Rep::Bit => "bit",
            Rep::Address => "address",
            Rep::Vector(Lanes::FourDoubles) => "4 × float64",
            Rep::Vector(Lanes::FourWords) => "4 × int32",
            Rep::Vector(Lanes::EightWords) => "8 × int32",
        })
    }
}

/// A value in a few words, such as `3`, `"abc"` or `<function add>`. It runs no code.
pub fn describe_value(vm: &Vm, value: Value) -> String {
    if let Some(number) = value.as_number() {
        describe_number(number)
    } else if let Some(string) = value.as_string() {
        let mut units = vm.pieces(string).flat_map(|piece| piece.iter());
        let shown: Vec<u16> = units.by_ref().take(MAX_QUOTED_LENGTH).collect();
        format!("{:?}{}", String::from_utf16_lossy(&shown), if units.next().is_some() { "..." } else { "" })
    } else if let Some(symbol) = value.as_symbol() {
        format!("<symbol {}>", vm[symbol].description.map(|text| vm.string_text(text)).unwrap_or_default())
    } else if let Some(bigint) = value.as_bigint() {
        format!("{}n", vm.bigint(bigint))
    } else if let Some(object) = value.as_object() {
        format!("<{}>", describe_object(vm, object))
    } else if let Some(cell) = value.as_cell() {
        match vm.kind_of(cell) {
            CellKind::PropertyCell => {
                format!("<cell {}>", vm.key_text(vm[cell.cast::<crate::heap::PropertyCell>()].key))
            }
            CellKind::Field => format!("<field {}>", vm.explained_key(vm[cell.cast::<crate::heap::Field>()].key)),
            CellKind::Shape => format!("<shape {}>", vm.describe_shape(cell.cast())),
            CellKind::Host => match vm.downcast_host(cell) {
                Some(code) => format!("<code {}>", name_of(vm, code)),
                None => "<entry>".to_owned(),
            },
            CellKind::ValueList => "<list>".to_owned(),
            kind => format!("<{}>", kind.name().to_lowercase()),
        }
    } else {
        format!("{value:?}")
    }
}

fn describe_number(number: f64) -> String {
    if number == 0.0 && number.is_sign_negative() {
        "-0".to_owned()
    } else {
        ryu_js::Buffer::new().format(number).to_owned()
    }
}

fn name_of(vm: &Vm, code: Gc<SharedCode>) -> String {
    vm[code].display_name()
}

fn describe_object(vm: &Vm, object: Gc<Object>) -> String {
    match vm.as_callable(object.into()) {
        Some(function) => format!("function {}", name_of(vm, vm.code_of(function))),
        None if vm[object].kind() == CellKind::Object => format!("object {}", vm.describe_shape(vm[object].shape())),
        None => vm[object].kind().name().to_owned(),
    }
}

/// The parameters of the operator of `node`, or nothing if it has none.
pub fn describe_parameters(vm: &Vm, graph: &Graph, node: NodeId) -> String {
    use Operator::*;
    let bytecode = || &graph.function(graph.origin(node).function).bytecode;
    match graph.op(node) {
        Branch(Hint::True) => "likely".to_owned(),
        Branch(Hint::False) => "unlikely".to_owned(),
        IfValue(value) | Int32Constant(value) if graph.rep(node) != Rep::Uint32 => value.to_string(),
        Int32Constant(word) => (word as u32).to_string(),
        Deoptimize(reason) | DeoptimizeIf(reason) | DeoptimizeUnless(reason) => reason.name().to_owned(),
        Parameter(register) if Some(register) == bytecode().argument_list => "arguments".to_owned(),
        Parameter(register) | OsrValue(register) => match register {
            Reg::CALLEE => "callee".to_owned(),
            Reg::THIS => "this".to_owned(),
            Reg::CONTEXT => "context".to_owned(),
            Reg::NEW_TARGET => "new.target".to_owned(),
            _ if graph.opcode(node) == Opcode::OsrValue => format!("r{}", register.0),
            _ => (register.0 - Reg::FIRST_PARAMETER.0).to_string(),
        },
        TypeGuard(ty) => ty.to_string(),
        NumberConstant(Float(number)) | Float64Constant(Float(number)) => describe_number(number),
        HeapConstant(value) | CellConstant(value) => describe_value(vm, value),
        Int64Constant(integer) => integer.to_string(),
        BitConstant(bit) => bit.to_string(),
        DataConstant { array, .. } => format!("data of {}", describe_value(vm, array)),
        FrameState(info) => {
            let when = if info.resume == Resume::Before { "before" } else { "after" };
            format!("{} {when} {}", name_of(vm, graph.function(info.at.function).code), info.at.pc.0)
        }
        ObjectState { layout } => {
            format!("#{layout} {}", describe_allocation(vm, graph.object_layouts[layout as usize].allocation))
        }

        JSLoadGlobal { name, .. }
        | JSStoreGlobal { name }
        | JSCheckInitialized { name }
        | JSLoadNamed { name }
        | JSLoadNamedFromSuper { name }
        | JSStoreNamed { name }
        | JSDefineNamedOwnProperty { name } => vm.key_text(name),
        JSLoadContext { depth, slot, immutable: true } => format!("depth {depth}, slot {slot}, immutable"),
        JSLoadContext { depth, slot, .. } | JSStoreContext { depth, slot } => format!("depth {depth}, slot {slot}"),
        JSCreateContext { scope } => bytecode().scopes[scope as usize].names.join(", "),
        JSCreateClosure(code) | JSCall(Target::Code(code)) | JSConstruct(Target::Code(code)) => name_of(vm, code),
        JSCallRuntime(function) => <&str>::from(function).to_owned(),

        CheckSmi(zero)
        | CheckSafeInteger(zero)
        | CheckedInt32Mul(zero)
        | CheckedInt32Div(zero)
        | CheckedInt32Mod(zero)
        | CheckedInt64Mul(zero)
        | CheckedInt64Mod(zero)
            if zero == MinusZero::Identify =>
        {
            "-0 is 0".to_owned()
        }
        CheckKinds(kinds) => kinds.to_string(),
        CheckMaps(shapes) | CompareMaps(shapes) => {
            shapes.iter().map(|shape| vm.describe_shape(shape)).collect::<Vec<_>>().join(" | ")
        }
        CheckField(leading) => vm.explained_key(vm[leading.field].key),
        NumberMath(function) => <&str>::from(function).to_owned(),
        ObjectIs(test) => format!("{test:?}").to_lowercase(),
        Allocate(allocation) => describe_allocation(vm, allocation),
        LoadField(access) | StoreField(access) => describe_field(vm, access),
        LoadDataViewElement { kind, is_little_endian } | StoreDataViewElement { kind, is_little_endian } => {
            format!(
                "{}, {}-endian",
                kind.name().trim_end_matches("Array"),
                if is_little_endian { "little" } else { "big" }
            )
        }
        LoadTypedElement(kind) | StoreTypedElement(kind) => kind.name().to_owned(),
        TransitionElementsKind { from, to } => format!("{} to {}", vm.describe_shape(from), vm.describe_shape(to)),
        ExtendPropertiesBackingStore { index } => index.to_string(),
        Change { from, to } => format!("{from} to {to}"),
        VectorLane(lane) => lane.to_string(),
        TruncateToWord32 { from } => from.to_string(),
        _ => String::new(),
    }
}

fn describe_allocation(vm: &Vm, allocation: Allocation) -> String {
    match allocation.shape() {
        Some(shape) => vm.describe_shape(shape),
        None if allocation.kind == CellKind::ValueList => format!("list of {}", allocation.word),
        None => format!("{} of {}", allocation.kind.name().to_lowercase(), allocation.word),
    }
}

fn describe_field(vm: &Vm, access: FieldAccess) -> String {
    match (access.slot, access.key(vm)) {
        (Slot::CellValue(_), Some(key)) => vm.key_text(key),
        (_, Some(key)) => format!(".{}", vm.key_text(key)),
        (Slot::ContextSlot(slot), _) => format!("slot {slot}"),
        (Slot::Element(index), _) => format!("element {index}"),
        (slot, _) => <&str>::from(slot).to_owned(),
    }
}
