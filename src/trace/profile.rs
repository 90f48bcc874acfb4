//! Where the time of a native run went: how often a timer found the processor at each instruction.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Instruction, Node, Place, Snapshot, Trace};
use crate::ir::{NodeId, Opcode};

/// The samples of one run. Time spent waiting for a timer has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// How long the scripts ran, waiting included.
    pub milliseconds: u64,
    /// The samples in the optimizer, which a trace slows down.
    pub compiling: u32,
    /// Those in the interpreter, the runtime, the stubs and the collector.
    pub runtime: u32,
    pub code: Vec<Hits>,
}

/// The samples at one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hits {
    /// An index into [`Trace::compilations`].
    pub compilation: usize,
    pub offset: u32,
    pub samples: u32,
}

/// A profile as shares of the whole run, from 0 to 1, laid over a trace.
#[derive(Debug, Default)]
pub struct Heat {
    pub samples: u64,
    pub compiling: f32,
    pub runtime: f32,
    /// One for each compilation.
    pub code: Vec<CodeHeat>,
    /// The operations in the source, hottest first. Code from a builtin counts for its call.
    pub places: Vec<(Place, f32)>,
}

/// The shares within one compilation.
#[derive(Clone, Debug, Default)]
pub struct CodeHeat {
    pub total: f32,
    /// By line of the listing.
    pub lines: FxHashMap<usize, f32>,
    /// By node of the final graph.
    pub nodes: FxHashMap<NodeId, f32>,
}

impl Heat {
    pub fn new(trace: &Trace, profile: &Profile) -> Self {
        let counts = profile.code.iter().map(|hits| hits.samples).chain([profile.compiling, profile.runtime]);
        let samples: u64 = counts.map(u64::from).sum();
        let share = |count: u32| count as f32 / samples.max(1) as f32;
        let mut by_offset = vec![FxHashMap::default(); trace.compilations.len()];
        for hits in &profile.code {
            *by_offset[hits.compilation].entry(hits.offset).or_default() += share(hits.samples);
        }
        let mut places = FxHashMap::default();
        let code = by_offset
            .iter()
            .enumerate()
            .map(|(index, shares)| CodeHeat::new(trace, index, shares, &mut places))
            .collect();
        let mut places: Vec<(Place, f32)> = places.into_iter().collect();
        places.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.reading_order().cmp(&b.0.reading_order())));
        Self { samples, compiling: share(profile.compiling), runtime: share(profile.runtime), code, places }
    }
}

impl CodeHeat {
    fn new(trace: &Trace, index: usize, shares: &FxHashMap<u32, f32>, places: &mut FxHashMap<Place, f32>) -> Self {
        let mut heat = Self { total: shares.values().fold(0.0, |sum, share| sum + share), ..Self::default() };
        if shares.is_empty() {
            return heat;
        }
        let compilation = &trace.compilations[index];
        let graph = Snapshot::last(compilation);
        // A builtin that was compiled by itself has only the call that made it hot.
        let mut events = trace.timeline.iter().filter(|event| event.compilation == Some(index));
        let whole = compilation.bodies[0].place.or_else(|| events.find_map(|event| event.place));
        let culprits = culprits(&compilation.listing, &graph);
        for (line, instruction) in compilation.listing.iter().enumerate() {
            let Some(&share) = instruction.offset.and_then(|offset| shares.get(&offset)) else { continue };
            heat.lines.insert(line, share);
            if let Some(id) = culprits[line] {
                *heat.nodes.entry(id).or_default() += share;
            }
            if let Some(place) = culprits[line].and_then(|id| compilation.place(graph.get(id)?.site)).or(whole) {
                *places.entry(place).or_default() += share;
            }
        }
        heat
    }
}

/// For each line of a listing, the node that a sample there counts for.
///
/// A sample lands on the instruction after the slow one, so that is the last node before it in its block. Failing that,
/// it is the block's next node, and in a block of only moves and jumps, the nearest one outside.
fn culprits(listing: &[Instruction], graph: &Snapshot) -> Vec<Option<NodeId>> {
    // These only stand for the moves and jumps between blocks.
    let is_joint = |node: &Node| matches!(node.opcode, Opcode::Merge | Opcode::Loop | Opcode::Phi);
    let worker = |line: &Instruction| line.node.filter(|&id| graph.get(id).is_some_and(|node| !is_joint(node)));
    let mut last = listing.iter().filter(|line| line.offset.is_some()).find_map(worker);
    let mut culprits = Vec::with_capacity(listing.len());
    for block in listing.chunk_by(|_, next| next.offset.is_some()) {
        last = block.iter().filter(|line| line.offset.is_some()).find_map(worker).or(last);
        for line in block {
            culprits.push(last);
            last = line.offset.and(worker(line)).or(last);
        }
    }
    culprits
}

/// A share as text, such as "12%" or "0.4%".
pub fn percent(share: f32) -> String {
    match (share * 1000.0).round() as u32 {
        0 if share > 0.0 => "<0.1%".into(),
        tenths @ 1..100 => format!("{}.{}%", tenths / 10, tenths % 10),
        tenths => format!("{}%", (tenths + 5) / 10),
    }
}

/// The class that tints a share: `heat-1` for a trace of time, up to `heat-4` for a fifth of the run or more.
pub fn tint(share: f32) -> &'static str {
    ["heat-1", "heat-2", "heat-3", "heat-4"][[0.01, 0.05, 0.2].iter().filter(|&&least| share >= least).count()]
}
