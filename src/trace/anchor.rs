//! Turns steps and selections into the anchors that links hold, and finds them again in a later run.

use super::link::{Anchor, View};
use super::{Compilation, Node, Place, Site, Snapshot, Step, StepKind, Trace, Trigger};
use crate::bytecode::Span;
use crate::ir::NodeId;

/// One step of one compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub compilation: usize,
    pub step: usize,
}

/// What is selected, in the source, the bytecode, the graph and the listing alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    pub node: Option<NodeId>,
    pub place: Option<Place>,
}

impl Selection {
    pub fn of_node(compilation: &Compilation, id: NodeId, node: &Node) -> Self {
        // One constant serves every place that needs it.
        Self { node: Some(id), place: compilation.place(node.site).filter(|_| !node.opcode.is_constant()) }
    }

    /// Whether `site` comes from the selected source, or from a callee that was inlined there.
    pub fn covers(&self, compilation: &Compilation, site: Site) -> bool {
        self.place.is_some() && compilation.inlining_chain(site).any(|site| compilation.own_place(site) == self.place)
    }

    pub fn to_anchor(self, graph: &Snapshot) -> Option<Anchor> {
        let Some((id, node)) = self.node.and_then(|id| Some((id, graph.get(id)?))) else {
            return self.place.map(|place| anchor(Some(place), None));
        };
        let wanted = node_anchor(graph, node);
        let skip = graph.iter().filter(|&(other, node)| other < id && is_node(graph, node, &wanted)).count();
        Some(Anchor { skip: skip as u32, ..wanted })
    }

    /// Selects the node if it is there, and else just its source.
    pub fn from_anchor(anchor: &Anchor, graph: &Snapshot) -> Self {
        let place = anchor.at.map(|(start, end)| Place { source: 0, span: Span { start, end } });
        match graph.iter().filter(|(_, node)| is_node(graph, node, anchor)).nth(anchor.skip as usize) {
            Some((id, node)) => Self::of_node(graph.compilation, id, node),
            None => Self { node: None, place },
        }
    }
}

fn range(place: Option<Place>) -> Option<(u32, u32)> {
    place.map(|place| (place.span.start, place.span.end))
}

fn anchor(place: Option<Place>, name: Option<&str>) -> Anchor {
    Anchor { at: range(place), name: name.map(str::to_owned), skip: 0 }
}

fn node_anchor(graph: &Snapshot, node: &Node) -> Anchor {
    anchor(graph.compilation.place(node.site), Some(node.name()))
}

fn is_node(graph: &Snapshot, node: &Node, anchor: &Anchor) -> bool {
    anchor.name.as_deref() == Some(node.name()) && anchor.at == range(graph.compilation.place(node.site))
}

fn is_step(compilation: &Compilation, step: &Step, anchor: &Anchor) -> bool {
    anchor.name.as_ref() == Some(&step.reason) && anchor.at == range(compilation.step_place(step))
}

/// The phase that is shown when none is asked for: the last whose operators still read like the source.
const FIRST_SHOWN_PHASE: &str = "typed-lowering";

impl Cursor {
    /// Writes the cursor into `view`.
    pub fn describe(self, trace: &Trace, view: &mut View) {
        let compilation = &trace.compilations[self.compilation];
        let (phase, step) = (compilation.phase_of(self.step), &compilation.steps[self.step]);
        view.function = Some(compilation.function().into());
        view.compilation = Some(compilation.ordinal);
        view.phase = Some(phase.name.clone());
        view.step = (step.kind != StepKind::EndOfPhase).then(|| {
            let wanted = anchor(compilation.step_place(step), Some(&step.reason));
            let earlier = &compilation.steps[phase.steps.start..self.step];
            Anchor { skip: earlier.iter().filter(|step| is_step(compilation, step, &wanted)).count() as u32, ..wanted }
        });
    }

    /// What `view` points at, or else the nearest thing to it, with what is missing. `None` if nothing was compiled.
    pub fn find(trace: &Trace, view: &View) -> Option<(Self, Option<String>)> {
        let mut missing = None;
        let named = view.function.as_ref().and_then(|name| {
            trace.find(name, view.compilation).or_else(|| {
                let last = trace.find(name, None);
                missing = Some(match (last, view.compilation) {
                    (Some(_), Some(ordinal)) => format!("compilation {ordinal} of {name}"),
                    _ => format!("the function {name}"),
                });
                last
            })
        });
        let index = named.or_else(|| most_telling(trace))?;
        let compilation = &trace.compilations[index];
        let phase = compilation.phase_named(view.phase.as_deref().unwrap_or(FIRST_SHOWN_PHASE));
        if let (None, Some(name)) = (phase, &view.phase) {
            missing.get_or_insert(format!("the phase {name}"));
        }
        let phase = phase.or(compilation.phases.last())?;
        let step = view.step.as_ref().and_then(|anchor| {
            let mut steps = phase.steps.clone().filter(|&step| is_step(compilation, &compilation.steps[step], anchor));
            steps.nth(anchor.skip as usize).or_else(|| {
                missing.get_or_insert(format!("the step {}", anchor.name.as_deref().unwrap_or_default()));
                None
            })
        });
        Some((Self { compilation: index, step: step.unwrap_or(phase.last_step()) }, missing))
    }
}

/// The compilation to show first: the last of a user's function that really got hot, if there is one.
fn most_telling(trace: &Trace) -> Option<usize> {
    let rank = |&(_, compilation): &(usize, &Compilation)| {
        let place = compilation.bodies[0].place;
        let is_function = trace.functions.iter().any(|function| Some(function.place) == place);
        (
            is_function,
            compilation.trigger != Trigger::Forced,
            compilation.bodies[0].starts_at.is_none(),
            place.is_some(),
        )
    };
    trace.compilations.iter().enumerate().max_by_key(rank).map(|(index, _)| index)
}
