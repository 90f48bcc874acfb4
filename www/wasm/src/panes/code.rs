//! The bytecode and the x86-64 listing.

use fanlight::trace::{Site, Snapshot};
use maud::{Markup, html};

use super::source_value;
use crate::page::Page;

impl Page {
    pub(super) fn listing(&self) -> Option<Markup> {
        let compilation = self.compilation()?;
        let listing = &compilation.listing;
        if listing.is_empty() {
            return Some(html! { p.empty { "This compilation ended before it made machine code." } });
        }
        let attention = self.attention();
        let sites = self.cache.listing_sites.get_or_init(|| {
            let graph = Snapshot::last(compilation);
            listing.iter().map(|instruction| Some(graph.get(instruction.node?)?.site)).collect()
        });
        let is_own = |index: usize| attention.node.is_some() && listing[index].node == attention.node;
        let is_related = |index: usize| sites[index].is_some_and(|site| attention.covers(compilation, site));
        let current = (0..listing.len())
            .find(|&index| is_own(index))
            .or_else(|| (0..listing.len()).find(|&index| is_related(index)));
        let rows = self.paged("x64", listing.len(), current, |index| {
            let instruction = &listing[index];
            html! {
                button.row.instruction.label[instruction.offset.is_none()].own[is_own(index)].related[is_related(index)]
                    .current[current == Some(index)] tabindex=(if index == current.unwrap_or(0) { 0 } else { -1 })
                    data-action="select-node" data-value=[instruction.node.map(|id| id.0)] {
                    @if let Some(offset) = instruction.offset { span.offset { (format!("{offset:x}")) } }
                    span {
                        span.text { (instruction.text) }
                        @if !instruction.comment.is_empty() { " " span.comment { "; " (instruction.comment) } }
                    }
                }
            }
        });
        Some(html! {
            p.caption { (compilation.code_bytes) " bytes, shown here and executed by " code { "fanlight\u{a0}run" } "." }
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
                (0..compilation.bytecode[body.bytecode].len()).map(move |pc| Site { body: index, pc })
            })
            .collect();
        let current = sites.iter().position(|&site| attention.covers(compilation, site));
        Some(self.paged("bytecode", sites.len(), current, |index| {
            let site = sites[index];
            let body = &compilation.bodies[site.body];
            html! {
                @if site.pc == 0 { h3 { (body.name) @if site.body > 0 { ", inlined" } } }
                button.row.instruction.related[attention.covers(compilation, site)].current[current == Some(index)]
                    tabindex=(if index == current.unwrap_or(0) { 0 } else { -1 })
                    data-action="select-source" data-value=[compilation.own_place(site).map(source_value)] {
                    span.offset { (site.pc) } span.text { (compilation.bytecode[body.bytecode][site.pc].0) }
                }
            }
        }))
    }
}
