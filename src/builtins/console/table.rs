//! `console.table`.

use rustc_hash::FxHashMap;

use super::inspect::{inspect, table_of};
use super::layout::width;
use crate::heap::{CellKind, Gc, Object, Value};
use crate::runtime::{JsResult, Vm};

/// A heading and the cells under it. It may end before the last row.
type Column = Vec<String>;

fn column(heading: &str) -> Column {
    vec![heading.to_owned()]
}

fn put(column: &mut Column, row: usize, text: String) {
    column.resize(row, String::new());
    column.push(text);
}

fn cell(vm: &mut Vm, value: Value) -> JsResult<String> {
    Ok(inspect(vm, value, 0)?.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}

/// The table of `data`, with a column for each of the `wanted` properties, or else for all.
pub fn draw_table(vm: &mut Vm, data: Gc<Object>, wanted: Option<Vec<String>>) -> JsResult<String> {
    let Some(table) = table_of(vm, data) else { return property_columns(vm, data, wanted).map(|all| draw(&all)) };
    let pairs: Vec<Value> = vm.table_entries(table).flat_map(|(_, key, value)| [key, value]).collect();
    vm.new_list_from(&pairs);
    let headings: &[&str] = if vm[data].kind() == CellKind::Map { &["Key", "Values"] } else { &["Values"] };
    let mut columns: Vec<Column> = ["(iteration index)"].iter().chain(headings).map(|text| column(text)).collect();
    for (index, pair) in pairs.chunks(2).enumerate() {
        columns[0].push(index.to_string());
        for (column, &value) in columns[1..].iter_mut().zip(pair) {
            column.push(cell(vm, value)?);
        }
    }
    Ok(draw(&columns))
}

fn property_columns(vm: &mut Vm, data: Gc<Object>, wanted: Option<Vec<String>>) -> JsResult<Vec<Column>> {
    let mut columns = vec![column("(index)")];
    columns.extend(wanted.iter().flatten().map(|name| column(name)));
    let mut places: FxHashMap<String, usize> = wanted.iter().flatten().cloned().zip(1..).collect();
    let mut primitives = column("Values");
    for (row, key) in (1..).zip(vm.enumerable_own_names(data)?) {
        columns[0].push(vm.key_text(key));
        let item = vm.get(data, key)?;
        let Some(record) = item.as_object() else {
            put(&mut primitives, row, cell(vm, item)?);
            continue;
        };
        for key in vm.enumerable_own_names(record)? {
            let name = vm.key_text(key);
            if wanted.is_none() && !places.contains_key(&name) {
                places.insert(name.clone(), columns.len());
                columns.push(column(&name));
            }
            if let Some(&place) = places.get(&name) {
                put(&mut columns[place], row, vm.get(record, key).and_then(|value| cell(vm, value))?);
            }
        }
    }
    columns.extend((primitives.len() > 1).then_some(primitives));
    Ok(columns)
}

fn draw(columns: &[Column]) -> String {
    let widths: Vec<usize> =
        columns.iter().map(|column| column.iter().map(|text| width(text)).max().unwrap_or(0)).collect();
    let rule = |joint| widths.iter().map(|width| "─".repeat(width + 2)).collect::<Vec<_>>().join(joint);
    let line = |row: usize| {
        let cells = columns.iter().zip(&widths).map(|(column, room)| {
            let text = column.get(row).map_or("", String::as_str);
            format!("│ {text}{} ", " ".repeat(room - width(text)))
        });
        cells.chain(["│\n".to_owned()]).collect::<String>()
    };
    let body: String = (1..columns[0].len()).map(line).collect();
    format!("┌{}┐\n{}├{}┤\n{body}└{}┘", rule("┬"), line(0), rule("┼"), rule("┴"))
}
