//! The listing: the machine code, decoded again, with a name for each number that depends on the heap or the host.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use iced_x86::{
    Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, OpKind, Register, SymbolResolver, SymbolResult,
};
use rustc_hash::FxHashMap;

use super::fixed;
use crate::ir::NodeId;

/// An instruction or a label.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Line {
    pub offset: u32,
    /// A label's has no colon.
    pub text: String,
    pub comment: Option<String>,
    /// The node that the instruction was made for.
    pub node: Option<NodeId>,
    pub is_label: bool,
}

/// A function's machine code as text, which is the same on every host.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Listing {
    pub lines: Vec<Line>,
}

impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.lines.iter().try_for_each(|line| match &line.comment {
            _ if line.is_label => writeln!(out, "{}:", line.text),
            Some(comment) => writeln!(out, "    {:<44} ; {comment}", line.text),
            None => writeln!(out, "    {}", line.text),
        })
    }
}

/// What selection and encoding note for the listing. Unless one is wanted, that is nothing.
pub struct Names(Option<Notes>);

#[derive(Default)]
struct Notes {
    /// What a number stands for in the instructions of a node.
    numbers: FxHashMap<(NodeId, u64), String>,
    labels: BTreeMap<u32, String>,
    /// From each offset on: the node, and a comment for the first instruction.
    origins: BTreeMap<u32, (Option<NodeId>, Option<String>)>,
}

impl Names {
    pub fn new(are_wanted: bool) -> Self {
        Names(are_wanted.then(Notes::default))
    }

    pub fn are_wanted(&self) -> bool {
        self.0.is_some()
    }

    /// Shows `number` by name wherever the instructions of `node` have it.
    #[inline]
    pub fn give(&mut self, node: NodeId, number: u64, name: impl FnOnce() -> String) {
        if let Some(notes) = &mut self.0 {
            notes.numbers.insert((node, number), name());
        }
    }

    #[inline]
    pub fn label(&mut self, offset: u32, name: impl FnOnce() -> String) {
        if let Some(notes) = &mut self.0 {
            notes.labels.insert(offset, name());
        }
    }

    /// The code from `offset` on is for `node`.
    #[inline]
    pub fn origin(&mut self, offset: u32, node: Option<NodeId>, comment: impl FnOnce() -> Option<String>) {
        if let Some(notes) = &mut self.0 {
            notes.origins.insert(offset, (node, comment()));
        }
    }

    /// Lists the first `length` bytes of `code`. Data follow them.
    pub fn into_listing(self, code: &[u8], length: usize) -> Option<Listing> {
        let mut notes = self.0?;
        let instructions: Vec<Instruction> =
            Decoder::new(64, &code[..length], DecoderOptions::NONE).into_iter().collect();
        let mut targets: Vec<u32> = instructions.iter().filter_map(branch_target).collect();
        targets.sort_unstable();
        targets.dedup();
        targets.retain(|target| !notes.labels.contains_key(target));
        notes.labels.extend(targets.into_iter().zip(1..).map(|(target, number)| (target, format!("L{number}"))));

        let notes = Rc::new(notes);
        let mut formatter =
            IntelFormatter::with_options(Some(Box::new(Resolver { notes: notes.clone(), code: code.into() })), None);
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_signed_immediate_operands(true);
        options.set_space_after_operand_separator(true);
        options.set_show_branch_size(false);
        options.set_number_base(iced_x86::NumberBase::Decimal);

        let mut lines = Vec::with_capacity(instructions.len() + notes.labels.len());
        for instruction in &instructions {
            let offset = instruction.ip32();
            if let Some(label) = notes.labels.get(&offset) {
                lines.push(Line { offset, text: label.clone(), comment: None, node: None, is_label: true });
            }
            let mut text = String::new();
            match instruction.mnemonic() {
                iced_x86::Mnemonic::Nop => text.push_str("nop"),
                _ => formatter.format(instruction, &mut text),
            }
            let comment = notes.origins.get(&offset).and_then(|(_, comment)| comment.clone());
            lines.push(Line { offset, text, comment, node: notes.node_at(offset), is_label: false });
        }
        Some(Listing { lines })
    }
}

impl Notes {
    fn node_at(&self, offset: u32) -> Option<NodeId> {
        self.origins.range(..=offset).next_back().and_then(|(_, (node, _))| *node)
    }
}

fn branch_target(instruction: &Instruction) -> Option<u32> {
    (instruction.op0_kind() == OpKind::NearBranch64).then(|| instruction.near_branch_target() as u32)
}

struct Resolver {
    notes: Rc<Notes>,
    code: Box<[u8]>,
}

impl Resolver {
    fn name(&self, instruction: &Instruction, kind: OpKind, number: u64) -> Option<String> {
        let node = self.notes.node_at(instruction.ip32());
        let given = |number: u64| self.notes.numbers.get(&(node?, number)).cloned();
        match kind {
            OpKind::NearBranch64 => self.notes.labels.get(&(number as u32)).cloned(),
            OpKind::Memory if instruction.is_ip_rel_memory_operand() => {
                self.notes.labels.get(&(number as u32)).cloned().or_else(|| {
                    let bits = u64::from_le_bytes(*self.code.get(number as usize..)?.first_chunk()?);
                    Some(given(bits).unwrap_or_else(|| format!("<{}>", bits as i64)))
                })
            }
            OpKind::Memory if instruction.memory_base() != Register::R15 => None,
            OpKind::Memory if instruction.memory_index() == Register::None => {
                given(number).or_else(|| fixed::name(number))
            }
            // A field's offset is the same everywhere, unlike a cell's.
            OpKind::Memory if number < size_of::<crate::heap::FixedArea>() as u64 => None,
            _ => given(number),
        }
    }
}

impl SymbolResolver for Resolver {
    fn symbol(
        &mut self,
        instruction: &Instruction,
        _: u32,
        operand: Option<u32>,
        number: u64,
        _: u32,
    ) -> Option<SymbolResult<'_>> {
        let name = self.name(instruction, instruction.op_kind(operand?), number)?;
        Some(SymbolResult::with_string(number, name))
    }
}
