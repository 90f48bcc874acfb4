//! Where the time of a native run went: how often a timer found the processor at each instruction.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Compilation, Place, Snapshot, Trace};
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
        let sides = trace.compilations.iter().zip(&by_offset);
        let code = sides.map(|(compilation, shares)| CodeHeat::new(compilation, shares, &mut places)).collect();
        let mut places: Vec<(Place, f32)> = places.into_iter().collect();
        places.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.reading_order().cmp(&b.0.reading_order())));
        Self { samples, compiling: share(profile.compiling), runtime: share(profile.runtime), code, places }
    }
}

impl CodeHeat {
    fn new(compilation: &Compilation, shares: &FxHashMap<u32, f32>, places: &mut FxHashMap<Place, f32>) -> Self {
        let mut heat = Self { total: shares.values().fold(0.0, |sum, share| sum + share), ..Self::default() };
        if shares.is_empty() {
            return heat;
        }
        let graph = Snapshot::last(compilation);
        let mut worker = None;
        for (line, instruction) in compilation.listing.iter().enumerate() {
            let own = instruction.node.and_then(|id| Some((id, graph.get(id)?)));
            // The jump that ends a block belongs to the block that it leads to, but mostly waits for the work before.
            let is_jump = own.is_some_and(|(_, node)| matches!(node.opcode, Opcode::Merge | Opcode::Loop));
            worker = worker.filter(|_| is_jump).or(own).filter(|_| instruction.offset.is_some());
            let Some(&share) = instruction.offset.and_then(|offset| shares.get(&offset)) else { continue };
            heat.lines.insert(line, share);
            let Some((id, node)) = worker else { continue };
            *heat.nodes.entry(id).or_default() += share;
            if let Some(place) = compilation.place(node.site) {
                *places.entry(place).or_default() += share;
            }
        }
        heat
    }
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
