//! What Turbolizer, iongraph and Graphviz rely on in the files that they are given.

use std::collections::HashSet;

use serde_json::Value;

use crate::support::fanlight;

/// Nested loops, a handler, an inlined callee and builtin, characters beyond 16 bits, and a string that looks like markup.
const PROGRAM: &str = r#"// 😀é
var label = "<img src=x>\"\\&";
function square(x) { return x * x }
function total(rows) {
  let sum = 0;
  for (const row of rows) {
    try { row.forEach(cell => { sum += square(cell) }) } catch { return label }
    while (sum > 1000) sum -= 7;
  }
  return sum ? sum : label;
}
for (let i = 0; i < 600; i++) total([[i % 40, 2], [3]]), total([]);
"#;

fn export(arguments: &str) -> String {
    fanlight(&format!("trace - --format {arguments}"), PROGRAM).success()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

fn phases_of<'a>(file: &'a Value, kind: &str) -> Vec<&'a Value> {
    list(&file["phases"]).iter().filter(|phase| phase["type"] == kind).collect()
}

#[test]
fn turbolizer_gets_whole_graphs_with_positions_in_utf16() {
    let file: Value = serde_json::from_str(&export("turbolizer --function total")).unwrap();
    let script: Vec<u16> = PROGRAM.encode_utf16().collect();
    let offset = |value: &Value| value.as_u64().unwrap() as usize;
    let range = |source: &Value| offset(&source["startPosition"])..offset(&source["endPosition"]);
    for source in file["sources"].as_object().unwrap().values().chain([&file["function"]]) {
        assert_eq!(source["sourceText"], String::from_utf16(&script[range(source)]).unwrap());
    }
    let graphs = phases_of(&file, "graph");
    assert_eq!(
        (&graphs[0]["name"], &graphs.last().unwrap()["name"]),
        (&"graph-building".into(), &"representation".into())
    );
    for graph in &graphs {
        let ids: HashSet<&Value> = list(&graph["data"]["nodes"]).iter().map(|node| &node["id"]).collect();
        assert!(
            list(&graph["data"]["edges"])
                .iter()
                .all(|edge| ids.contains(&edge["source"]) && ids.contains(&edge["target"]))
        );
        for position in list(&graph["data"]["nodes"]).iter().map(|node| &node["sourcePosition"]) {
            let source = range(&file["sources"][position["inliningId"].to_string()]);
            assert!((source.start..=source.end).contains(&offset(&position["scriptOffset"])), "{position}");
        }
    }
    let nodes = list(&graphs.last().unwrap()["data"]["nodes"]);
    let product = nodes.iter().find(|node| node["opcode"].as_str().unwrap().ends_with("Int32Mul")).unwrap();
    let position = &product["sourcePosition"];
    assert!(String::from_utf16(&script[offset(&position["scriptOffset"])..]).unwrap().starts_with("x * x"));
    let inlining = &file["inlinings"][position["inliningId"].to_string()];
    assert_eq!(file["sources"][inlining["sourceId"].to_string()]["functionName"], "square");

    let (tables, code) =
        (phases_of(&file, "instructions")[0], phases_of(&file, "disassembly")[0]["data"].as_str().unwrap());
    let own = &tables["nodeIdToInstructionRange"][product["id"].to_string()];
    let starts = &tables["instructionOffsetToPCOffset"];
    let address = format!("{:#010x} ", offset(&starts[own[0].to_string()]["gap"]));
    let mut stretch = code.lines().skip_while(|line| !line.starts_with(&address)).take(2);
    assert!(stretch.any(|line| line.contains("imul")) && starts[own[1].to_string()].is_null(), "{address} in {code}");
    assert!(
        phases_of(&file, "schedule")[0]["data"].as_str().unwrap().starts_with("--- BLOCK B0 id0 ---\n  0: Start()")
    );
    assert!(code.contains("‹img src=x›") && !file["phases"].to_string().contains("<img"), "{code}");
}

#[test]
fn turbolizer_gets_a_graph_whichever_phase_is_named() {
    for (arguments, kinds) in [
        ("--phase typing", &["graph"][..]),
        ("--phase code", &["graph", "schedule", "instructions", "disassembly"]),
        ("--stop-after graph-building", &["graph"]),
    ] {
        let file: Value = serde_json::from_str(&export(&format!("turbolizer --function square {arguments}"))).unwrap();
        assert_eq!(list(&file["phases"]).iter().map(|phase| &phase["type"]).collect::<Vec<_>>(), kinds);
    }
}

#[test]
fn iongraph_gets_loops_with_one_way_back_each() {
    let file: Value = serde_json::from_str(&export("iongraph")).unwrap();
    assert_eq!(file["version"], 1);
    let total = list(&file["functions"]).iter().find(|function| function["name"] == "total #1").unwrap();
    assert!(list(&file["functions"]).len() > 1 && list(&total["passes"]).len() > 5);
    let is = |block: &Value, attribute: &str| list(&block["attributes"]).contains(&attribute.into());
    for pass in list(&file["functions"]).iter().flat_map(|function| list(&function["passes"])) {
        let blocks = list(&pass["mir"]["blocks"]);
        let linked =
            |ids: &Value| list(ids).iter().map(|id| &blocks[id.as_u64().unwrap() as usize]).collect::<Vec<_>>();
        let pointers: HashSet<u64> = blocks.iter().map(|block| block["ptr"].as_u64().unwrap()).collect();
        assert!(pointers.len() == blocks.len() && !pointers.contains(&0));
        for block in blocks {
            assert!(linked(&block["successors"]).iter().all(|next| list(&next["predecessors"]).contains(&block["id"])));
            let ways_back = linked(&block["predecessors"]).into_iter().filter(|from| is(from, "backedge")).count();
            assert_eq!(ways_back, usize::from(is(block, "loopheader")));
            assert!(!is(block, "backedge") || list(&block["successors"]).len() == 1);
        }
    }
    let last = &list(&total["passes"]).last().unwrap()["mir"]["blocks"];
    assert_eq!(list(last).iter().map(|block| block["loopDepth"].as_u64().unwrap()).max(), Some(2));
    assert!(last.to_string().contains("Branch <- "), "{last}");
}

#[test]
fn graphviz_gets_quoted_labels_and_edges_between_declared_nodes() {
    for format in ["dot", "sea-dot"] {
        let text = export(&format!("{format} --function total --phase specialization"));
        assert!(
            text.starts_with("digraph {\n") && text.ends_with("}\n") && text.contains("constraint=false"),
            "{text}"
        );
        assert!(text.contains("<img src=x>") && text.contains("&amp;"), "{text}");
        let mut declared = HashSet::new();
        let mut ends = Vec::new();
        for line in text.lines() {
            assert_eq!(line.replace("\\\\", "").replace("\\\"", "").matches('"').count() % 2, 0, "{line}");
            match line.trim_end_matches(';').split_whitespace().collect::<Vec<_>>()[..] {
                [from, "->", to, ..] => ends.extend([from, to]),
                [name, ..] => drop(declared.insert(name)),
                [] => {}
            }
        }
        assert!(ends.len() > 20 && ends.iter().all(|end| declared.contains(end)), "{text}");
    }
}
