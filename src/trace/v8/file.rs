//! The parts of V8's JSON that are shown. V8 appends to the file as it goes, and often does not get to finish it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::trace::quoting::shorten;

#[derive(Default)]
pub struct File {
    pub function: Option<FunctionSource>,
    pub phases: Vec<Phase>,
    /// These three come last, and are keyed by a number. The function itself is source -1.
    pub sources: BTreeMap<String, FunctionSource>,
    pub inlinings: BTreeMap<String, Inlining>,
    pub bytecode: BTreeMap<String, BytecodeSource>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FunctionSource {
    pub function_name: String,
    pub source_text: String,
    pub start_position: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Inlining {
    pub source_id: i64,
    pub inlining_position: Option<Position>,
}

#[derive(Deserialize)]
pub struct BytecodeSource {
    #[serde(rename = "bytecodeSource")]
    pub listing: Bytecodes,
}

#[derive(Deserialize)]
pub struct Bytecodes {
    pub data: Vec<Bytecode>,
}

#[derive(Deserialize)]
pub struct Bytecode {
    pub offset: i64,
    pub disassembly: String,
}

/// A point in a script, in UTF-16 code units, within one inlining. That is -1 for the function itself.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Position {
    pub script_offset: i64,
    pub inlining_id: i64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Phase {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub data_target: String,
    pub data: Data,
    #[serde(rename = "blockIdToOffset")]
    pub block_offsets: BTreeMap<String, i64>,
}

#[derive(Default)]
pub enum Data {
    #[default]
    Missing,
    Graph(Graph),
    Text(String),
    /// One more column for the operations of the Turboshaft graph before it.
    Column(Vec<Entry>),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub blocks: Vec<Block>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub id: u32,
    /// In a sea of nodes, the operator with its parameters. In Turboshaft, without.
    pub title: String,
    pub live: Option<bool>,
    /// Such as "2 v 0 eff 1 ctrl in, 1 v 0 eff 0 ctrl out".
    pub opinfo: String,
    #[serde(rename = "type")]
    pub ty: String,
    #[serde(rename = "sourcePosition")]
    pub position: Option<Position>,
    pub origin: Origin,
    pub block_id: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Origin {
    pub bytecode_position: Option<i64>,
    pub reducer: String,
    pub phase: String,
}

#[derive(Deserialize)]
pub struct Edge {
    /// It is -1 for an input that is missing.
    pub source: i64,
    pub target: u32,
    #[serde(default)]
    pub index: u32,
    #[serde(default, rename = "type")]
    pub kind: EdgeKind,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EdgeKind {
    FrameState,
    Effect,
    Control,
    /// A context is one too.
    #[default]
    #[serde(other)]
    Value,
}

#[derive(Deserialize)]
pub struct Block {
    pub id: u32,
    #[serde(rename = "type")]
    pub kind: String,
    pub predecessors: Vec<u32>,
}

#[derive(Deserialize)]
pub struct Entry {
    pub key: u32,
    pub value: String,
}

/// How each phase starts. V8 gives it a line of its own.
const PHASE_START: &str = "\n{\"name\":";
/// Each damaged phase costs a copy of the rest of the file.
const MOST_DAMAGED_PHASES: usize = 40;

/// All that is whole, and what is wrong with the rest. V8 does not escape the quotes in some of its tables, so reading
/// goes on after a damaged phase.
pub fn read(json: &str) -> (File, Option<String>) {
    let (mut file, mut shortfall, mut rest) = (File::default(), None, Cow::from(json));
    for _ in 0..MOST_DAMAGED_PHASES {
        let outcome = serde_json::Deserializer::from_str(&rest).deserialize_map(&mut file);
        let Err(error) = outcome else { break };
        if error.is_eof() {
            return (file, Some("it is cut off".into()));
        }
        shortfall.get_or_insert_with(|| format!("some of it is damaged ({})", shorten(&error.to_string(), 100)));
        let passed: usize = rest.split_inclusive('\n').take(error.line()).map(str::len).sum();
        let later = &rest[rest.floor_char_boundary(passed.saturating_sub(1))..];
        let Some(next) = later.find(PHASE_START) else { break };
        rest = format!("{{\"phases\":[{}", &later[next + 1..]).into();
    }
    (file, shortfall)
}

impl<'de> Visitor<'de> for &mut File {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "function" => self.function = Some(map.next_value()?),
                "phases" => map.next_value_seed(Phases(&mut self.phases))?,
                "sources" => self.sources = map.next_value()?,
                "inlinings" => self.inlinings = map.next_value()?,
                "bytecodeSources" => self.bytecode = map.next_value()?,
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

/// Keeps each phase as it is read, so that an error loses only the last.
struct Phases<'a>(&'a mut Vec<Phase>);

impl<'de> DeserializeSeed<'de> for Phases<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Phases<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list of phases")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut phases: A) -> Result<(), A::Error> {
        while let Some(phase) = phases.next_element()? {
            self.0.push(phase);
        }
        Ok(())
    }
}

/// An untagged enum would first copy each graph into a tree.
impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Data::Missing)
    }
}

impl<'de> Visitor<'de> for Data {
    type Value = Data;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a graph, text or a list")
    }

    fn visit_str<E>(self, text: &str) -> Result<Data, E> {
        Ok(Data::Text(text.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Data, A::Error> {
        Graph::deserialize(MapAccessDeserializer::new(map)).map(Data::Graph)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Data, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Data::Column)
    }
}
