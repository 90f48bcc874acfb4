//! Reads V8's disassembly, and the table of source positions that follows it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::operators::without_addresses;
use crate::ir::NodeId;
use crate::trace::Instruction;

/// The instructions and their size. Each names some node that has its source position, from `nodes_by_position`.
pub fn read(
    text: &str,
    block_offsets: &BTreeMap<String, i64>,
    nodes_by_position: &FxHashMap<i64, NodeId>,
) -> (Vec<Instruction>, usize) {
    let section =
        |title: &str| text.split_once(title).map_or("", |(_, rest)| rest.split("\n\n").next().unwrap_or(rest));
    let hexadecimal = |word: &str| u32::from_str_radix(word, 16).ok();
    let positions = section("Source positions:").lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        Some((hexadecimal(words.next()?)?, words.next()?.parse::<i64>().ok()?))
    });
    let positions: BTreeMap<u32, i64> = positions.collect();
    let mut labels: BTreeMap<i64, Vec<u32>> = BTreeMap::new();
    for (block, &offset) in block_offsets {
        labels.entry(offset).or_default().extend(block.parse::<u32>());
    }

    let code = section("Instructions (size = ");
    let mut listing: Vec<Instruction> = Vec::new();
    for line in code.lines().skip(1) {
        let (line, comment) = line.split_once(";; ").unwrap_or((line, ""));
        let mut words = line.split_whitespace();
        if let Some(offset) = words.next().filter(|word| word.starts_with("0x")).and(words.next()).and_then(hexadecimal)
        {
            for block in labels.remove(&offset.into()).unwrap_or_default() {
                listing.push(Instruction {
                    offset: None,
                    text: format!("B{block}:"),
                    comment: String::new(),
                    node: None,
                });
            }
            let words: Vec<&str> = words.skip(1).filter(|&word| word != "REX.W").collect();
            let position = positions.range(..=offset).next_back().map(|(_, position)| position);
            let node = position.and_then(|position| nodes_by_position.get(position)).copied();
            let text = without_addresses(&words.join(" "));
            listing.push(Instruction { offset: Some(offset), text, comment: String::new(), node });
        }
        let Some(last) = listing.last_mut() else { continue };
        match comment.strip_prefix("debug: deopt ").map(|note| note.split('\'').collect::<Vec<_>>()).as_deref() {
            Some(["position, script offset ", offset, ..]) => {
                last.node = hexadecimal(offset).and_then(|offset| nodes_by_position.get(&offset.into())).copied();
            }
            Some(["reason ", reason, ..]) => last.comment = format!("deoptimize: {reason}"),
            None if !comment.is_empty() => last.comment = without_addresses(comment),
            _ => {}
        }
    }
    (listing, code.split(')').next().and_then(|size| size.parse().ok()).unwrap_or(0))
}
