//! Inlining: puts the bodies of callees in place of calls. It knows no specializer.
//!
//! A small callee is mostly inlined as soon as its call is met. The others wait until nothing else is left to do, and then
//! the most frequent one for its size goes first, so that the calls in its body compete with the rest.

mod splice;
mod split;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{InliningLimits, Reducer, Reducing, Rewrite};
use crate::bytecode::SiteKind;
use crate::heap::Gc;
use crate::ir::{FunctionId, NodeId, Opcode, Operator, Target};
use crate::reasons;
use crate::runtime::{Footprint, SharedCode};

reasons! {
    /// `{callee}` has only {size}, so its body takes the place of the call.
    InlinedSmall,
    /// `{callee}` ({size}) is the most frequent call left for its size, at about {frequency} for each run of the
    /// function being compiled, so its body takes the place of the call.
    InlinedFrequent,
    /// The target is one of {count} known functions, so each gets a call of its own, which can be inlined.
    SplitCall,

    /// `{callee}` has {size}, and the limit for one callee is {limit}.
    CalleeTooBig,
    /// `{callee}` has {size}, and {total} of the {limit} that one compilation may inline are used up.
    BudgetExhausted,
    /// The graph has half of the nodes that one compilation may make, so there is no room for `{callee}`.
    GraphNearlyFull,
    /// `{callee}` was compiled by itself, and came to {limit} instructions with what it inlined. Calling that code
    /// costs less than compiling it all again.
    CompiledLarge,
    /// Each call of `{callee}` runs about {limit} instructions in its loops, beside which the call costs nothing.
    LongRunning,
    /// The call of `{callee}` is already {limit} frames deep.
    TooDeep,
    /// `{callee}` is recursive, and has reached the limit of {limit} for inlining a function into itself.
    Recursive,
    /// `{callee}` is called only about {frequency} times for each run of the function being compiled.
    RarelyCalled,
    /// `{callee}` has never run, so nothing is known about its body.
    CalleeNeverRan,
    /// `{callee}` is marked as never to be optimized.
    CalleeNeverOptimized,
    /// The optimizer has given up on `{callee}`: {cause}.
    CalleeAbandoned,
    /// `{callee}` is built in and written in Rust, so it has no bytecode to inline.
    NativeCallee,
    /// `{callee}` belongs to another realm.
    OtherRealm,
}

/// A call that runs less often than this, for each run of the root, is not worth its code.
const MIN_FREQUENCY: f32 = 0.05;
/// A small callee that makes calls of its own, and runs less often than this, waits its turn.
const SURE_FREQUENCY: f32 = 0.5;

/// A callee that runs this many instructions in one call gains too little from being inlined.
const LONG_RUNNING_WORK: u32 = 400;

/// Small callees that make calls have a total of their own, this many times as large: they can fan out without end.
const SMALL_CALLEE_ALLOWANCE: u32 = 2;

/// Reduces what the given nodes need: the graph of one callee, before it meets its caller.
pub type CalleeHook = Box<dyn FnMut(&mut Reducing, &[NodeId])>;

/// Inlines calls whose target is a known closure, or is known to have some code.
pub struct Inlining {
    limits: InliningLimits,
    hook: Option<CalleeHook>,
    /// The bits of each waiting call's frequency for its size, which order as the number does. Ties go to the older node.
    waiting: BinaryHeap<(u32, Reverse<NodeId>)>,
    /// The calls that were judged with their target known.
    seen: FxHashSet<NodeId>,
    /// The part of its site's count that each arm of a split call is taken to have.
    shares: FxHashMap<NodeId, f32>,
    /// Of the root, and then of each inlined function.
    frames: Vec<Frame>,
    /// What has been inlined of larger callees, and of small ones.
    total_sizes: [u32; 2],
}

/// What the inliner remembers of a function in the graph.
#[derive(Clone, Copy)]
struct Frame {
    /// How often it runs, for each run of the root.
    frequency: f32,
    /// The node of its closure, if that is known.
    closure: Option<NodeId>,
}

impl Frame {
    const ROOT: Frame = Frame { frequency: 1.0, closure: None };
}

impl Inlining {
    pub fn new(limits: InliningLimits) -> Self {
        let (waiting, seen, shares) = Default::default();
        Self { limits, hook: None, waiting, seen, shares, frames: vec![Frame::ROOT], total_sizes: [0; 2] }
    }

    /// Has `hook` reduce each callee's graph by itself, straight after it is built.
    pub fn with_hook(self, hook: CalleeHook) -> Self {
        Self { hook: Some(hook), ..self }
    }

    fn frame(&self, function: FunctionId) -> Frame {
        self.frames.get(function.0 as usize).copied().unwrap_or(Frame::ROOT)
    }

    fn share(&self, call: NodeId) -> f32 {
        self.shares.get(&call).copied().unwrap_or(1.0)
    }

    /// How often `call` runs for each run of the root. An accessor's call has no count, and is taken to run once.
    fn frequency(&self, cx: &Reducing, call: NodeId) -> f32 {
        let point = cx.point_of(call);
        let runs = cx.vm[point.code].invocation_count().max(1) as f32;
        let local = cx.vm.call_feedback(point).map_or(1.0, |feedback| feedback.count as f32 / runs);
        local * self.share(call) * self.frame(cx.graph.origin(call).function).frequency
    }

    /// Whether `call` lies within a body of `code`.
    fn is_within(&self, cx: &Reducing, call: NodeId, code: Gc<SharedCode>) -> bool {
        cx.graph.inlining_chain(cx.graph.origin(call)).any(|frame| cx.graph.function(frame.function).code == code)
    }

    /// Why `code` can never be inlined at `call`, with the limit that it would break.
    fn obstacle(&self, cx: &Reducing, call: NodeId, code: Gc<SharedCode>) -> Option<(Reason, u32)> {
        let (callee, limits) = (&cx.vm[code], self.limits);
        let frames = || cx.graph.inlining_chain(cx.graph.origin(call)).map(|frame| frame.function);
        // Two closures of one code that are known to differ, as in a tree of closures, are no recursion.
        let closure = closure_node(cx, call);
        let is_recursion = |&frame: &FunctionId| {
            cx.graph.function(frame).code == code
                && closure.zip(self.frame(frame).closure).is_none_or(|(one, other)| one == other)
        };
        let footprint = footprint(cx, call, code);
        Some(match size_of_code(cx, code) {
            _ if callee.abandonment.is_some() => (Reason::CalleeAbandoned, 0),
            _ if callee.never_optimize => (Reason::CalleeNeverOptimized, 0),
            _ if callee.realm != cx.realm_of(call) => (Reason::OtherRealm, 0),
            _ if callee.invocation_count() == 0 && cx.compilation.prunes => (Reason::CalleeNeverRan, 0),
            size if size > limits.callee_size => (Reason::CalleeTooBig, limits.callee_size),
            size if size + footprint.inlined_size > 2 * limits.callee_size => {
                (Reason::CompiledLarge, size + footprint.inlined_size)
            }
            size if size > limits.small_size && footprint.work_per_call >= LONG_RUNNING_WORK => {
                (Reason::LongRunning, footprint.work_per_call)
            }
            _ if frames().count() >= limits.depth as usize => (Reason::TooDeep, limits.depth),
            _ if frames().filter(is_recursion).count() > limits.recursion as usize => {
                (Reason::Recursive, limits.recursion)
            }
            _ => return None,
        })
    }

    /// Takes `size` from the budget, and says why the call is inlined; or refuses.
    fn admit(&mut self, cx: &mut Reducing, code: Gc<SharedCode>, frequency: f32) -> Option<Reason> {
        let size = size_of_code(cx, code);
        let is_small = size <= self.limits.small_size;
        let limit = self.limits.total_size.saturating_mul(if is_small { SMALL_CALLEE_ALLOWANCE } else { 1 });
        if frequency < MIN_FREQUENCY && !(is_small && is_leaf(cx, code)) {
            return cx.refuse(Reason::RarelyCalled);
        }
        if cx.graph.node_count() > crate::limits::GRAPH_NODES / 2 {
            return cx.refuse(Reason::GraphNearlyFull);
        }
        let total = &mut self.total_sizes[usize::from(is_small)];
        if *total + size > limit && !(is_small && is_leaf(cx, code)) {
            cx.fact("total", |_| *total);
            cx.fact("limit", |_| limit);
            return cx.refuse(Reason::BudgetExhausted);
        }
        *total += size;
        Some(if is_small { Reason::InlinedSmall } else { Reason::InlinedFrequent })
    }

    fn record(&mut self, function: FunctionId, frequency: f32, closure: Option<NodeId>) {
        self.frames.resize(function.0 as usize, Frame::ROOT);
        self.frames.push(Frame { frequency, closure });
    }

    fn inline(&mut self, cx: &mut Reducing, call: NodeId, code: Gc<SharedCode>, frequency: f32) -> Option<Rewrite> {
        let reason = self.admit(cx, code, frequency)?;
        let (function, value) = splice::build_in_place(cx, call, code);
        self.record(function, frequency, closure_node(cx, call));
        Some(Rewrite::to(value).because(reason))
    }

    /// Inlines a call that has waited, unless the budget has run out meanwhile.
    fn inline_waiting(&mut self, cx: &mut Reducing, call: NodeId, code: Gc<SharedCode>, frequency: f32) -> bool {
        if self.hook.is_none() {
            return cx.rewrite(call, |cx| {
                tell(cx, code, frequency);
                self.inline(cx, call, code, frequency)
            });
        }
        let mut admitted = None;
        cx.rewrite(call, |cx| {
            tell(cx, code, frequency);
            admitted = self.admit(cx, code, frequency);
            None
        });
        let (Some(reason), Some(hook)) = (admitted, &mut self.hook) else { return false };
        let callee = splice::build_apart(cx, call, code, hook);
        self.record(callee.function, frequency, closure_node(cx, call));
        cx.reducer = self.name();
        cx.rewrite(call, |cx| {
            tell(cx, code, frequency);
            Some(Rewrite::to(callee.attach(cx, call)).because(reason))
        })
    }
}

impl Reducer for Inlining {
    fn name(&self) -> &'static str {
        "inlining"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        matches!(opcode, Opcode::JSCall | Opcode::JSConstruct)
    }

    fn reduce(&mut self, cx: &mut Reducing, call: NodeId) -> Option<Rewrite> {
        let Some(code) = target_code(cx, call) else {
            let known = cx.known_value(cx.graph.value(call, 0)).and_then(|callee| cx.vm.as_callable(callee));
            if let Some(code) = known.map(|callee| cx.vm.code_of(callee)).filter(|&code| cx.vm[code].builtin.is_some())
            {
                cx.fact("callee", |cx| cx.vm[code].display_name());
                return cx.refuse(Reason::NativeCallee);
            }
            let (first_new, share) = (cx.graph.node_count(), self.share(call));
            let rewrite = split::split_call(cx, call)?;
            let made = (first_new..cx.graph.node_count()).map(|index| NodeId(index as u32));
            let arms: Vec<NodeId> = made.filter(|&made| cx.graph.opcode(made) == Opcode::JSCall).collect();
            self.shares.extend(arms.iter().map(|&arm| (arm, share / arms.len() as f32)));
            return Some(rewrite);
        };
        if !self.seen.insert(call) {
            return None;
        }
        cx.vm.prepare(code);
        let frequency = self.frequency(cx, call);
        tell(cx, code, frequency);
        if let Some((reason, limit)) = self.obstacle(cx, call, code) {
            cx.fact("limit", |_| limit);
            return cx.refuse(reason);
        }
        let is_sure = is_leaf(cx, code) || (frequency >= SURE_FREQUENCY && !self.is_within(cx, call, code));
        if size_of_code(cx, code) <= self.limits.small_size && is_sure && self.hook.is_none() {
            return self.inline(cx, call, code, frequency);
        }
        let weight = size_of_code(cx, code) + footprint(cx, call, code).inlined_size;
        self.waiting.push(((frequency / weight as f32).to_bits(), Reverse(call)));
        None
    }

    fn finalize(&mut self, cx: &mut Reducing) {
        while let Some((_, Reverse(call))) = self.waiting.pop() {
            let code = if cx.graph.is_killed(call) { None } else { target_code(cx, call) };
            if code.is_some_and(|code| self.inline_waiting(cx, call, code, self.frequency(cx, call))) {
                return;
            }
        }
        // A forced compilation says nothing about how the function runs.
        if !cx.compilation.is_forced {
            let root = &mut cx.vm[cx.graph.function(FunctionId::ROOT).code];
            let work_per_call =
                Some(root.footprint.work_per_call).filter(|&work| work > 0).unwrap_or(root.work_per_call());
            root.footprint = Footprint { inlined_size: self.total_sizes.iter().sum(), work_per_call };
        }
    }
}

/// The code that `call` is sure to run, if it is written in JavaScript.
fn target_code(cx: &Reducing, call: NodeId) -> Option<Gc<SharedCode>> {
    let (Operator::JSCall(target) | Operator::JSConstruct(target)) = cx.graph.op(call) else { return None };
    match (cx.known_closure(cx.graph.value(call, 0)), target) {
        (Some(closure), _) => Some(cx.code_of_closure(closure)),
        (None, Target::Code(code)) => Some(code),
        (None, _) => None,
    }
}

/// What `code` came to by itself. That says nothing where the call knows a callback or a context that it did not.
fn footprint(cx: &Reducing, call: NodeId, code: Gc<SharedCode>) -> Footprint {
    let (callee, values) = (&cx.vm[code], cx.graph.values(call));
    let first_argument = if cx.graph.opcode(call) == Opcode::JSCall { 2 } else { 3 };
    let knows_more = values[first_argument..].iter().any(|&argument| cx.known_closure(argument).is_some())
        || (callee.has_many_closures() && cx.known_closure(values[0]).is_some());
    if knows_more { Footprint::default() } else { callee.footprint }
}

fn closure_node(cx: &Reducing, call: NodeId) -> Option<NodeId> {
    let callee = cx.identity(cx.graph.value(call, 0));
    cx.known_closure(callee).map(|_| callee)
}

fn is_leaf(cx: &Reducing, code: Gc<SharedCode>) -> bool {
    !cx.vm[code].bytecode().sites.contains(&SiteKind::Call)
}

fn size_of_code(cx: &Reducing, code: Gc<SharedCode>) -> u32 {
    cx.vm[code].bytecode().ops.len() as u32
}

fn tell(cx: &mut Reducing, code: Gc<SharedCode>, frequency: f32) {
    cx.fact("callee", |cx| cx.vm[code].display_name());
    if cx.vm[code].abandonment.is_some() {
        cx.fact("cause", |cx| cx.vm[code].abandonment.clone().unwrap_or_default());
    }
    cx.fact("size", |cx| match size_of_code(cx, code) {
        1 => "1 instruction".into(),
        size => format!("{size} instructions"),
    });
    cx.fact("frequency", |_| (frequency * 1000.0).round() / 1000.0);
}
