//! Makes a node of one of V8's operators.

use crate::ir::{Layer, NodeId, Opcode};
use crate::trace::{Foreign, Node, Site};

/// The inputs of a node: values, frame states, effects and controls.
pub type Inputs = [Vec<NodeId>; 4];

/// Operators that belong to no layer, besides those that Fanlight has too.
const COMMON: &[&str] = &[
    "Block",
    "Call",
    "TailCall",
    "Projection",
    "LoopExit",
    "BeginRegion",
    "FinishRegion",
    "Goto",
    "Unreachable",
    "DidntThrow",
];
const MACHINE_PREFIXES: &[&str] = &[
    "Word", "Int32", "Int64", "Uint32", "Uint64", "Float", "Bitcast", "Change", "Truncate", "Round", "Stack",
    "Overflow",
];
const MACHINE: &[&str] = &["Load", "Store", "Shift", "Comparison", "TaggedBitcast"];

/// `title` is an operator with its parameters in brackets.
pub fn node(title: &str, mut inputs: Inputs, has_value: bool, site: Site) -> Node {
    let (name, parameters) = title.split_at(title.find('[').unwrap_or(title.len()));
    let is_shared = |opcode: &&Opcode| opcode.layer() == Layer::Common && opcode.name() == name;
    let shared = Opcode::ALL.iter().find(is_shared).copied();
    let opcode = match name {
        _ if name.ends_with("Constant") && !parameters.is_empty() => Opcode::HeapConstant,
        "StateValues" | "TypedStateValues" | "TypedObjectState" | "ObjectId" => Opcode::ObjectState,
        "LoopExit" | "LoopExitEffect" => Opcode::Terminate,
        _ => shared.unwrap_or(if inputs[2].is_empty() { Opcode::Select } else { Opcode::Safepoint }),
    };
    if opcode == Opcode::Parameter && inputs[3].is_empty() {
        // V8 hangs a parameter from Start as a value.
        inputs.swap(0, 3);
    }
    let starts_with_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let is_on_values = ["Tagged", "ToBit", "BigInt"].iter().any(|part| name.contains(part));
    let layer = match name {
        _ if shared.is_some() || !matches!(opcode, Opcode::Select | Opcode::Safepoint) => Layer::Common,
        _ if starts_with_any(COMMON) => Layer::Common,
        _ if name.starts_with("JS") => Layer::Js,
        _ if MACHINE.contains(&name) || name.starts_with("Bitcast") => Layer::Machine,
        _ if starts_with_any(MACHINE_PREFIXES) && !is_on_values => Layer::Machine,
        _ => Layer::Simplified,
    };
    let parameters = parameters.strip_prefix('[').map_or("", |inner| inner.strip_suffix(']').unwrap_or(inner));
    let parameters = match opcode {
        Opcode::HeapConstant => without_kind(parameters),
        _ => parameters,
    };
    // This says only that the operator has no feedback.
    let parameters = &parameters.replace(", FeedbackSource(INVALID)", "").replace("FeedbackSource(INVALID), ", "");
    let mut end = 0;
    let ends = [0, 1, 2].map(|kind| {
        end += inputs[kind].len();
        end
    });
    let foreign = Some(Box::new(Foreign { name: name.into(), layer, has_value, origin: String::new() }));
    let (ty, held_as) = Default::default();
    Node { opcode, detail: without_addresses(parameters), ty, held_as, inputs: inputs.concat(), ends, site, foreign }
}

/// Turboshaft writes a constant as in "word32: 1".
fn without_kind(constant: &str) -> &str {
    let is_kind = |kind: &str| kind.chars().all(|letter| letter.is_ascii_lowercase() || " 0123456789".contains(letter));
    constant
        .split_once(": ")
        .filter(|(kind, _)| is_kind(kind) && !kind.starts_with('0'))
        .map_or(constant, |split| split.1)
}

/// Drops the address in front of each object's description, which says nothing and would push that out of sight.
pub fn without_addresses(text: &str) -> String {
    let (mut kept, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find("0x") {
        let digits = rest[start + 2..].bytes().take_while(u8::is_ascii_hexdigit).count();
        let (before, after) = (&rest[..start], &rest[start + 2 + digits..]);
        let described = after.trim_start_matches([':', ' ']);
        rest = if let Some((before, after)) = before.strip_suffix(" (sfi = ").zip(after.strip_prefix(')')) {
            kept += before;
            after
        } else if digits >= 6 && described.starts_with(['<', '{', '[']) {
            kept += before;
            described
        } else {
            kept += &rest[..start + 2 + digits];
            after
        };
    }
    kept + rest
}
