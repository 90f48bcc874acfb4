//! The bytecode and the x86-64 listing.

use fanlight::trace::{Site, Snapshot};
use maud::{Markup, html};

use super::files::share;
use super::source_value;
use crate::page::Page;

const ENDED_EARLY: &str = "This compilation ended before it made machine code.";

impl Page {
    pub(super) fn listing(&self) -> Option<Markup> {
        let compilation = self.compilation()?;
        let listing = &compilation.listing;
        if listing.is_empty() {
            return Some(
                html! { p.empty { (if compilation.is_foreign() { "The file holds no disassembly." } else { ENDED_EARLY }) } },
            );
        }
        let attention = self.attention();
        let sites = self.cache.listing_sites.get_or_init(|| {
            let graph = Snapshot::last(compilation);
            listing.iter().map(|instruction| Some(graph.get(instruction.node?)?.site)).collect()
        });
        // V8 ties its instructions to source positions, and not to nodes.
        let (has_nodes, heat) = (!compilation.is_foreign(), self.code_heat());
        let share_of = |index: usize| heat?.lines.get(&index).copied();
        let is_own = |index: usize| has_nodes && attention.node.is_some() && listing[index].node == attention.node;
        let is_related = |index: usize| sites[index].is_some_and(|site| attention.covers(compilation, site));
        let current = (0..listing.len())
            .find(|&index| is_own(index))
            .or_else(|| (0..listing.len()).find(|&index| is_related(index)));
        let hottest = || heat?.lines.iter().max_by(|a, b| a.1.total_cmp(b.1).then(b.0.cmp(a.0))).map(|(&line, _)| line);
        let current = current.or_else(hottest);
        let rows = self.paged("x64", listing.len(), current, |index| {
            let instruction = &listing[index];
            let (action, value) = match has_nodes {
                true => ("select-node", instruction.node.map(|id| id.0.to_string())),
                false => ("select-source", sites[index].and_then(|site| compilation.place(site)).map(source_value)),
            };
            html! {
                button.row.instruction.label[instruction.offset.is_none()].own[is_own(index)].related[is_related(index)]
                    .current[current == Some(index)] tabindex=(if index == current.unwrap_or(0) { 0 } else { -1 })
                    data-action=(action) data-value=[value] {
                    @if heat.is_some() && instruction.offset.is_some() { (share(share_of(index))) }
                    @if let Some(offset) = instruction.offset { span.offset { (format!("{offset:x}")) } }
                    span {
                        span.text { (instruction.text) }
                        @if !instruction.comment.is_empty() { " " span.comment { "; " (instruction.comment) } }
                    }
                }
            }
        });
        Some(html! {
            p.caption {
                (compilation.code_bytes) " bytes"
                @if !has_nodes { ", as V8 lists them." }
                @else if heat.is_some() { ". A slow instruction's samples often fall on the one after it." }
                @else { ", shown here and executed by " code { "fanlight\u{a0}run" } "." }
            }
            (rows)
        })
    }

    pub(super) fn bytecode(&self) -> Option<Markup> {
        let compilation = self.compilation()?;
        let attention = self.attention();
        // All inlinings of a function share its bytecode, which is listed once.
        let mut listed = vec![false; compilation.bytecode.len()];
        let bodies = compilation.bodies.iter().enumerate();
        let sites: Vec<Site> = bodies
            .filter(|(_, body)| !std::mem::replace(&mut listed[body.bytecode], true))
            .flat_map(|(index, body)| {
                // A line without text only stands for a position in V8's graphs.
                let lines =
                    compilation.bytecode[body.bytecode].iter().enumerate().filter(|(_, line)| !line.0.is_empty());
                lines.map(move |(pc, _)| Site { body: index, pc })
            })
            .collect();
        if sites.is_empty() {
            return Some(html! { p.empty { "The file holds no bytecode." } });
        }
        let current = sites.iter().position(|&site| attention.covers(compilation, site));
        Some(self.paged("bytecode", sites.len(), current, |index| {
            let site = sites[index];
            let body = &compilation.bodies[site.body];
            html! {
                @if index == 0 || sites[index - 1].body != site.body { h3 { (body.label()) @if site.body > 0 { ", inlined" } } }
                button.row.instruction.related[attention.covers(compilation, site)].current[current == Some(index)]
                    tabindex=(if index == current.unwrap_or(0) { 0 } else { -1 })
                    data-action="select-source" data-value=[compilation.own_place(site).map(source_value)] {
                    @if !compilation.is_foreign() { span.offset { (site.pc) } }
                    span.text { (compilation.bytecode[body.bytecode][site.pc].0) }
                }
            }
        }))
    }
}
