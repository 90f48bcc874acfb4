//! The sea of nodes: every node as a bubble, with value, frame state, effect and control edges.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{CHARACTER_WIDTH, Drawing, Rect, Shape, layers};
use crate::ir::{EdgeKind, NodeId, Opcode};
use crate::trace::outline::Moment;
use crate::trace::quoting::shorten;
use crate::trace::{Compilation, Node, Phase, Replay};

const BUBBLE_HEIGHT: f32 = 24.0;
const LAYER_HEIGHT: f32 = 54.0;
const MARGIN: f32 = 40.0;
/// No eye follows a longer edge, and thousands of them would bury a large graph. Such an input is named instead.
const LONGEST_EDGE: f32 = 900.0;
/// A node with more users than this does not bring them all into a neighbourhood.
const MOST_USERS_FOLLOWED: usize = 8;

/// A place for each of some nodes.
#[derive(Debug)]
pub struct SeaLayout(FxHashMap<NodeId, Rect>);

pub(super) fn label(id: NodeId, node: &Node) -> String {
    if node.opcode == Opcode::FrameState {
        return format!("v{} state", id.0);
    }
    format!("v{} {} {}", id.0, node.name(), shorten(&node.detail, 18)).trim_end().into()
}

impl SeaLayout {
    /// Places the nodes of one moment.
    pub fn of_moment(moment: &Moment) -> Self {
        Self::new(moment.nodes().collect())
    }

    /// Places every node that lives at some time in `phase`, so that none moves from step to step.
    pub fn of_phase(compilation: &Compilation, phase: &Phase) -> Self {
        let mut replay = Replay::default();
        replay.seek(compilation, phase.steps.start);
        let mut versions: Vec<_> = replay.existing(compilation).collect();
        let edits = compilation.steps[phase.steps.clone()].iter().flat_map(|step| &step.edits);
        versions.extend(edits.filter_map(|edit| Some((edit.node, &compilation.versions[edit.after?]))));
        Self::new(versions)
    }

    /// Places the nodes within two edges of `centre`.
    pub fn of_neighbourhood(moment: &Moment, centre: NodeId) -> Self {
        let mut users: FxHashMap<NodeId, Vec<NodeId>> = FxHashMap::default();
        for (id, node) in moment.nodes() {
            node.inputs.iter().for_each(|&input| users.entry(input).or_default().push(id));
        }
        let inputs = |id| moment.node(id).map_or(&[][..], |node| &node.inputs);
        let users = |id| users.get(&id).map_or(&[][..], Vec::as_slice);
        let is_shown = |id: &&NodeId| moment.node(**id).is_some_and(|node| !node.is_frame_state());
        let mut near = FxHashSet::from_iter([centre]);
        for &input in inputs(centre) {
            near.insert(input);
            near.extend(is_shown(&&input).then(|| inputs(input)).into_iter().flatten().filter(is_shown));
        }
        for &user in users(centre).iter().filter(is_shown) {
            near.insert(user);
            near.extend(users(user).iter().filter(is_shown).take(MOST_USERS_FOLLOWED));
        }
        Self::new(moment.nodes().filter(|(id, _)| near.contains(id)).collect())
    }

    /// A node may come in several versions. It gets room for the widest, below the inputs of all.
    fn new(versions: Vec<(NodeId, &Node)>) -> Self {
        let mut widths: BTreeMap<NodeId, f32> = BTreeMap::new();
        for &(id, node) in &versions {
            let width = widths.entry(id).or_default();
            *width = width.max(label(id, node).chars().count() as f32 * CHARACTER_WIDTH + 40.0);
        }
        let numbers: FxHashMap<NodeId, u32> = widths.keys().copied().zip(0..).collect();
        let loops: FxHashSet<NodeId> =
            versions.iter().filter(|(_, node)| node.opcode == Opcode::Loop).map(|&(id, _)| id).collect();
        let mut edges = Vec::new();
        for (id, node) in &versions {
            let forward = node.edges(|id| loops.contains(&id)).filter(|&(_, _, is_backward)| !is_backward);
            edges.extend(forward.filter_map(|(input, ..)| Some((*numbers.get(&input)?, numbers[id]))));
        }
        edges.sort_unstable();
        edges.dedup();
        let places = layers::place(&widths.values().copied().collect::<Vec<_>>(), &edges, 18.0);
        let rects = widths.into_iter().zip(places).map(|((id, width), place)| {
            let y = MARGIN / 2.0 + place.layer as f32 * LAYER_HEIGHT;
            (id, Rect { x: MARGIN + place.x.round(), y, width: width.round(), height: BUBBLE_HEIGHT })
        });
        Self(rects.collect())
    }
}

impl Drawing {
    /// Draws those nodes of `moment` that `layout` has placed.
    pub fn sea(moment: &Moment, layout: &SeaLayout) -> Self {
        let placed = |id| layout.0.get(&id).copied().filter(|_| moment.node(id).is_some());
        let (mut shapes, mut bubbles) = (Vec::new(), Vec::new());
        for (id, node) in moment.nodes() {
            let Some(user) = placed(id) else { continue };
            bubbles.push((user, Shape::Bubble { id }));
            for (index, (input, kind, _)) in node.edges(|_| false).enumerate() {
                let Some(source) = placed(input) else { continue };
                let kind = if node.is_frame_state() { EdgeKind::FrameState } else { kind };
                // Each kind leaves a node at a point of its own, so that effect and control do not hide each other.
                let start = (source.x + source.width / 2.0 + (kind as u8 as f32 - 1.5) * 8.0, source.bottom());
                let end = (user.x + user.width * (index + 1) as f32 / (node.inputs.len() + 1) as f32, user.y);
                if (end.1 - start.1).abs().max((end.0 - start.0).abs()) > LONGEST_EDGE {
                    let top = (end.0, end.1 - 7.0 - 9.0 * (index % 2) as f32);
                    let points = [top, top, end, end];
                    shapes.push((Rect::around(&points), Shape::Edge { ends: [input, id], points, kind }));
                    shapes.push((Rect::around(&[(top.0, top.1 - 1.0)]), Shape::FarInput { id: input }));
                    continue;
                }
                let (swing, bend) =
                    if end.1 > start.1 { (0.0, (end.1 - start.1).min(120.0) / 2.0) } else { (150.0, 70.0) };
                let points = [start, (start.0 + swing, start.1 + bend), (end.0 + swing, end.1 - bend), end];
                shapes.push((Rect::around(&points), Shape::Edge { ends: [input, id], points, kind }));
            }
        }
        bubbles.sort_by(|(a, _), (b, _)| a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x)));
        shapes.append(&mut bubbles);
        let extent = |edge: fn(Rect) -> f32| layout.0.values().copied().map(edge).fold(0.0, f32::max) + MARGIN;
        Self { width: extent(Rect::right) + MARGIN, height: extent(Rect::bottom), shapes }
    }
}
