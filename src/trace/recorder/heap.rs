//! Describes the heap as a compilation saw it: cells, contexts, shapes and feedback.

use rustc_hash::FxHashSet;

use crate::bytecode::{Op, Pc, Reg, SiteKind, SlotName};
use crate::heap::{Context, Gc, PropertyCell};
use crate::ir::{Graph, describe_value};
use crate::pipeline::Job;
use crate::runtime::{CallTarget, CodePoint, GlobalSlot, Observed, Receiver, Seen, Vm};
use crate::trace::{Compilation, HeapFact, Site};

const ASSUMED: &str = "What the code takes for granted";
const GLOBALS: &str = "Globals";
const CONTEXTS: &str = "Context chain, innermost first";
const SHAPES: &str = "Shapes seen";
const CALLS: &str = "Calls seen";
const OPERANDS: &str = "Operands seen";
const MOST_SLOTS: usize = 16;

pub fn facts(vm: &Vm, graph: &Graph, job: &Job, compilation: &Compilation) -> Vec<HeapFact> {
    let mut facts = Vec::new();
    let mut add =
        |group: &str, name: String, text, site| facts.push(HeapFact { group: group.into(), name, text, site });
    for assumption in &compilation.assumptions {
        add(ASSUMED, String::new(), assumption.clone(), None);
    }
    let innermost = job.closure.and_then(|closure| vm[closure].context);
    let chain = std::iter::successors(innermost, |&context| vm[context].parent);
    for (depth, context) in chain.take_while(|&context| vm[context].parent.is_some()).enumerate() {
        if !vm.context_slots(context).is_empty() {
            add(CONTEXTS, format!("depth {depth}"), slots(vm, context, depth, job), None);
        }
    }

    let (mut functions, mut globals) = (FxHashSet::default(), FxHashSet::default());
    for (body, function) in graph.functions.iter().enumerate() {
        let bytecode = &function.bytecode;
        if bytecode.source.is_builtin || !functions.insert(function.code) {
            continue;
        }
        for (pc, op) in bytecode.instructions() {
            let Some((group, name, text)) = feedback(vm, CodePoint { code: function.code, pc }, op) else { continue };
            if group != GLOBALS || globals.insert(name.clone()) {
                add(group, name, text, Some(Site { body, pc: pc.index() }));
            }
        }
    }
    let groups = [GLOBALS, CONTEXTS, ASSUMED, SHAPES, CALLS, OPERANDS];
    facts.sort_by_key(|fact| groups.iter().position(|&group| group == fact.group));
    facts
}

/// A slot goes by its name if the function reaches it.
fn slots(vm: &Vm, context: Gc<Context>, depth: usize, job: &Job) -> String {
    let bytecode = vm[job.code].bytecode();
    let mut names = [None; MOST_SLOTS];
    for (pc, op) in bytecode.instructions() {
        if let Op::LoadContext { context: Reg::CONTEXT, depth: up, slot, .. }
        | Op::StoreContext { context: Reg::CONTEXT, depth: up, slot, .. } = op
            && let Some(name) = names.get_mut(slot as usize).filter(|_| usize::from(up) == depth)
        {
            *name = bytecode.slot_name(pc);
        }
    }
    let values = vm.context_slots(context);
    let describe = |(slot, (&value, name)): (usize, (_, Option<&SlotName>))| {
        let name = name.map(|name| format!(" (`{}`)", name.text)).unwrap_or_default();
        format!("slot {slot}{name} = `{}`", describe_value(vm, value))
    };
    let slots: Vec<String> = values.iter().zip(names).enumerate().map(describe).collect();
    slots.join(", ") + if values.len() > MOST_SLOTS { ", …" } else { "" }
}

/// The group, name and text for what the site of an instruction has recorded.
fn feedback(vm: &Vm, point: CodePoint, op: Op) -> Option<(&'static str, String, String)> {
    let site = op.site()?;
    let bytecode = vm[point.code].bytecode();
    let quote =
        |pc: Pc| crate::trace::quoting::shorten(bytecode.source.slice(bytecode.spans[pc.index()]), 24).into_owned();
    Some(match bytecode.sites[site.0 as usize] {
        SiteKind::Global => {
            let name = vm[point.code].key(op.constant()?);
            (GLOBALS, vm.key_text(name), global(vm, vm[point.code].slot(site)).filter(|_| !vm.is_made_up(name))?)
        }
        SiteKind::Property => {
            let feedback = vm.property_feedback(point)?;
            let mut seen: Vec<String> =
                feedback.receivers.iter().map(|&receiver| receiver_name(vm, receiver)).collect();
            let notes = [
                (Observed::MEGAMORPHIC, "too many more to list"),
                (Observed::HOLES, "holes"),
                (Observed::OUT_OF_BOUNDS, "indices out of bounds"),
                (Observed::APPEND, "appends"),
            ];
            seen.extend(
                notes.iter().filter(|(flag, _)| feedback.observed.contains(*flag)).map(|(_, note)| note.to_string()),
            );
            (SHAPES, quote(point.pc), seen.join(", "))
        }
        SiteKind::Call => {
            let feedback = vm.call_feedback(point)?;
            let target = match feedback.target {
                CallTarget::Function(function) => format!("always `{}`", vm[vm.code_of(function)].display_name()),
                CallTarget::Code(code) => format!("closures of `{}`", vm[code].display_name()),
                CallTarget::Many => "many functions".into(),
            };
            (CALLS, quote(point.pc), format!("{target}, {}×", feedback.count))
        }
        SiteKind::Operator => {
            let feedback = vm.operator_feedback(point)?;
            let sides = [("", feedback.left), (" and ", feedback.right), (" → ", feedback.result)];
            let sides = sides.iter().filter(|(_, seen)| !seen.is_empty());
            (OPERANDS, quote(point.pc), sides.map(|&(joint, seen)| format!("{joint}{}", sorts(seen))).collect())
        }
        SiteKind::Allocation => return None,
    })
}

fn global(vm: &Vm, slot: &GlobalSlot) -> Option<String> {
    let holder = slot.holder?;
    Some(match slot.field {
        Some(field) => {
            let index = (slot.value_offset - holder.offset() - Context::SLOTS_OFFSET) / 8;
            let value = describe_value(vm, vm.context_slot(holder.cast(), index));
            format!(
                "`{value}`, in a script context, {}",
                if vm[field].is_overwritten { "reassigned" } else { "never reassigned" }
            )
        }
        None => {
            let cell = &vm[holder.cast::<PropertyCell>()];
            format!("`{}`, in a cell whose state is {}", describe_value(vm, cell.value), cell.state)
        }
    })
}

fn receiver_name(vm: &Vm, receiver: Receiver) -> String {
    match receiver {
        Receiver::Object(shape) => format!("`{}`", vm.describe_shape(shape)),
        primitive => format!("{primitive:?}").to_lowercase(),
    }
}

fn sorts(seen: Seen) -> String {
    let names = [
        (Seen::INT32 | Seen::INT32_AS_DOUBLE, "int32"),
        (Seen::LARGE_UINT32 | Seen::SAFE_INTEGER, "large integer"),
        (Seen::MINUS_ZERO, "-0"),
        (Seen::ANY_NUMBER, "double"),
        (Seen::BOOLEAN, "boolean"),
        (Seen::UNDEFINED, "undefined"),
        (Seen::NULL, "null"),
        (Seen::STRING, "string"),
        (Seen::SYMBOL, "symbol"),
        (Seen::BIGINT, "BigInt"),
        (Seen::RECEIVER, "object"),
    ];
    names.iter().filter(|(sort, _)| seen.intersects(*sort)).map(|&(_, name)| name).collect::<Vec<_>>().join("/")
}
