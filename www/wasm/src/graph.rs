//! The picture in the middle of the page.

use fanlight::trace::drawing::{Drawing, Highlights, Rect, SHARE_WIDTH, SeaLayout};
use fanlight::trace::{Difference, StepKind, text};
use maud::html;
use wasm_bindgen::prelude::*;

use crate::page::{CURRENT, Page};
use crate::run::Status;

#[wasm_bindgen]
impl Page {
    /// The drawing's width and height, or nothing if text is shown instead.
    pub fn graph_size(&mut self) -> Vec<f32> {
        self.lay_out();
        let drawing = self.cache.drawing.as_ref().filter(|_| self.graph_mode() != "text");
        drawing.map_or(Vec::new(), |drawing| vec![drawing.width, drawing.height])
    }

    /// The point to scroll to, if the reader has moved since this was last asked.
    pub fn take_point_of_interest(&mut self) -> Vec<f32> {
        self.lay_out();
        let is_wanted = std::mem::take(&mut self.wants_reveal) && self.graph_mode() != "text";
        let rect = is_wanted.then(|| self.rect_of_interest()).flatten();
        rect.map_or(Vec::new(), |rect| vec![rect.x + rect.width.min(120.0) / 2.0, rect.y])
    }

    /// The HTML that is shown when there is no drawing.
    pub fn graph_text(&mut self) -> String {
        self.settle();
        let hint = "Nothing was compiled. Write a function: it is compiled even if it never gets hot.";
        match self.moment() {
            Some(moment) => html!(pre { (text::graph(self.trace(), &moment)) }),
            None => html!(p.empty { (if self.runs[CURRENT].status == Status::Running { "Running…" } else { hint }) }),
        }
        .into()
    }

    /// The shapes in a window of the drawing, back to front: the top of each, a space, and its markup.
    pub fn draw(&mut self, x: f32, y: f32, width: f32, height: f32) -> Vec<String> {
        self.lay_out();
        let Some((moment, drawing)) = self.moment().zip(self.cache.drawing.as_ref()) else { return Vec::new() };
        let highlights = Highlights { selection: self.selection, search: &self.search, heat: self.graph_heat() };
        let pieces = drawing.pieces(&moment, highlights, Rect { x, y, width, height });
        pieces.map(|piece| format!("{} {}", piece.top, piece.markup)).collect()
    }

    pub fn export_svg(&mut self) -> Option<String> {
        self.lay_out();
        Some(self.cache.drawing.as_ref()?.to_svg(&self.moment()?))
    }
}

impl Page {
    pub(crate) fn graph_mode(&self) -> &str {
        self.link.view.graph.as_deref().filter(|mode| matches!(*mode, "sea" | "text")).unwrap_or("blocks")
    }

    pub(crate) fn lay_out(&mut self) {
        self.settle();
        if self.cache.drawing.is_some() {
            return;
        }
        let mut sea = self.cache.sea.take();
        self.cache.drawing = self.moment().map(|moment| {
            let compilation = moment.compilation();
            let centre = self.attention().node.filter(|&id| self.link.view.focus && moment.node(id).is_some());
            if let Some(centre) = centre {
                Drawing::sea(&moment, &SeaLayout::of_neighbourhood(&moment, centre))
            } else if self.graph_mode() != "sea" {
                let mut drawing = Drawing::blocks(self.trace(), &moment);
                drawing.width += self.graph_heat().map_or(0.0, |_| SHARE_WIDTH);
                drawing
            } else if compilation.steps[moment.step].kind == StepKind::EndOfPhase {
                Drawing::sea(&moment, &SeaLayout::of_moment(&moment))
            } else {
                let phase = compilation.phase_of(moment.step);
                sea.take_if(|(start, _)| *start != phase.steps.start);
                let (_, layout) =
                    sea.get_or_insert_with(|| (phase.steps.start, SeaLayout::of_phase(compilation, phase)));
                Drawing::sea(&moment, layout)
            }
        });
        self.cache.sea = sea;
    }

    /// The selected node, else what the step did, else the first node of the selected source, else the hottest.
    fn rect_of_interest(&self) -> Option<Rect> {
        let (moment, drawing) = (self.moment()?, self.cache.drawing.as_ref()?);
        let compilation = moment.compilation();
        let subject = compilation.steps[moment.step].subject.map(|(id, _)| id);
        let rank = |id| {
            let is_related = moment.node(id).is_some_and(|node| self.selection.covers(compilation, node.site));
            let is_changed = moment.difference(id).is_some_and(|difference| difference != Difference::Rewired);
            [self.selection.node == Some(id), is_related, subject == Some(id), is_changed].iter().position(|&is| is)
        };
        let best = drawing.nodes().filter_map(|(id, rect)| Some((rank(id)?, rect))).min_by_key(|&(rank, _)| rank);
        let share = |id| self.graph_heat()?.nodes.get(&id).copied();
        let hottest =
            || drawing.nodes().filter_map(|(id, rect)| Some((share(id)?, rect))).max_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, rect)| rect)
            .or_else(|| Some(hottest()?.1))
            .or_else(|| Some(drawing.nodes().next()?.1).filter(|_| self.graph_mode() == "sea"))
    }
}
