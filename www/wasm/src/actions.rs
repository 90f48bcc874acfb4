//! What each control does.

use fanlight::bytecode::Span;
use fanlight::ir::NodeId;
use fanlight::pipeline::Order;
use fanlight::trace::drawing::Highlights;
use fanlight::trace::link::{Comparison, Settings, View};
use fanlight::trace::settings::LIMITS;
use fanlight::trace::{Cursor, Event, EventKind, Place, Selection, Snapshot, StepKind};
use wasm_bindgen::prelude::*;

use crate::marks::byte_offset;
use crate::page::{CURRENT, PINNED, Page};
use crate::run::Status;

#[wasm_bindgen]
impl Page {
    /// Does what the control named `action` stands for. Returns whether the editor must show another source.
    pub fn act(&mut self, action: &str, value: &str) -> bool {
        self.settle();
        // A control that was drawn for an older run may point at nothing, and then does nothing.
        let _ = self.navigate(action, value).or_else(|| self.experiment(action, value));
        (self.file.is_some() && self.follow_script()) || action == "swap"
    }
}

/// The numbers in the value of a control.
fn numbers<const N: usize>(value: &str) -> Option<[usize; N]> {
    value.split(' ').map(|number| number.parse().ok()).collect::<Option<Vec<usize>>>()?.try_into().ok()
}

fn place(source: usize, start: usize, end: usize) -> Selection {
    Selection { node: None, place: Some(Place { source, span: Span { start: start as u32, end: end as u32 } }) }
}

impl Page {
    fn navigate(&mut self, action: &str, value: &str) -> Option<()> {
        match action {
            "notice" => self.notice = value.into(),
            "tab" => {
                let group = self.tab_groups().into_iter().find(|group| group.iter().any(|&(name, _)| name == value))?;
                self.link.view.tabs.retain(|tab| group.iter().all(|&(name, _)| name != tab));
                self.link.view.tabs.push(value.into());
            }
            "page" => {
                let (list, pages) = value.split_once(' ')?;
                self.paging = (list.into(), pages.parse().ok()?);
            }
            "compilation" => self.choose_compilation(value)?,
            "step" => self.go_to_step(value.parse().ok()?)?,
            "step-by" => self.step_by(value.parse().ok()?)?,
            "slide" => self.go_to_step(*self.visited_steps().get(value.parse::<usize>().ok()?)?)?,
            "phase-by" => {
                let (phases, step) = (&self.compilation()?.phases, self.cursor?.step);
                let current = phases.iter().position(|phase| phase.steps.contains(&step))?;
                self.go_to_step(phases.get(current.checked_add_signed(value.parse().ok()?)?)?.last_step())?;
            }
            "decision" => {
                self.selection = Selection::default();
                self.go_to_step(value.parse().ok()?)?;
            }
            "event" => {
                let event = self.trace().timeline.get(value.parse::<usize>().ok()?)?;
                let (compilation, place) = (event.compilation, event.place);
                self.show_compilation(compilation?)?;
                self.select(Selection { node: None, place });
            }
            "hot-source" => {
                let [source, start, end] = numbers(value)?;
                self.show_hottest(place(source, start, end))?;
            }
            "reducer" => self.link.view.reducer = Some(value.to_owned()).filter(|name| !name.is_empty()),
            "graph" => {
                self.link.view.graph = Some(value.to_owned()).filter(|mode| mode != "blocks");
                (self.link.view.focus, self.cache.drawing, self.wants_reveal) = (false, None, true);
            }
            "focus" => {
                (self.link.view.focus, self.cache.drawing, self.wants_reveal) = (!self.link.view.focus, None, true)
            }
            "select-node" => self.select_node(NodeId(value.parse().ok()?))?,
            "select-source" => self.select(numbers(value).map(|[source, start, end]| place(source, start, end))?),
            "select-by" => self.select_next(value.parse().ok()?, false)?,
            "deselect" => self.select(Selection::default()),
            "point" => self.point_at(byte_offset(&self.link.source, value.parse().ok()?))?,
            "search" => {
                self.search = value.trim().to_lowercase();
                self.selection.node = None;
                self.select_next(1, true)?;
            }
            "search-next" => self.select_next(1, true)?,
            _ => return None,
        }
        Some(())
    }

    fn experiment(&mut self, action: &str, value: &str) -> Option<()> {
        let is_about_run = ["edit", "run", "toggle", "eager", "order", "cut", "reset", "pin"].contains(&action);
        let changes_run = is_about_run || LIMITS.iter().any(|limit| limit.name == action);
        // A saved trace is of one text and one pipeline. Beside V8's file, it is Fanlight's run that changes.
        if action == "close-file" || (changes_run && self.v8().is_none()) {
            self.close_file();
        }
        let pipeline = &mut self.link.pipeline;
        match action {
            "edit" => {
                self.link.source = value.into();
                // Positions have moved, and compilations may come in another order.
                let View { step, selection, compilation, .. } = &mut self.link.view;
                (*step, *selection, *compilation) = (None, None, None);
                self.notice.clear();
                self.cache.is_marked = false;
                self.place_v8();
            }
            "run" => {
                self.notice.clear();
                self.runs.iter_mut().for_each(|run| run.request = None);
            }
            "stop" => {
                for (side, run) in self.runs.iter_mut().enumerate().filter(|(_, run)| run.status == Status::Running) {
                    run.status = Status::Stopped;
                    self.stopped_sides.push(side as u32);
                }
            }
            "toggle" => match pipeline.disable.iter().position(|name| name == value) {
                Some(index) => drop(pipeline.disable.remove(index)),
                None => pipeline.disable.push(value.into()),
            },
            "eager" => pipeline.eager ^= true,
            "order" => pipeline.order = Some(value.to_owned()).filter(|name| name.parse() != Ok(Order::default())),
            "cut" => pipeline.stop_after = Some(value.to_owned()).filter(|phase| !phase.is_empty()),
            "reset" => *pipeline = Settings::default(),
            "pin" => {
                let source = (value == "source").then(|| self.link.source.clone());
                self.link.comparison = Some(Comparison { source, pipeline: pipeline.clone() });
            }
            "unpin" => self.link.comparison = None,
            "swap" => {
                let pinned = self.link.comparison.as_mut()?;
                std::mem::swap(&mut pinned.pipeline, pipeline);
                if let Some(source) = &mut pinned.source {
                    std::mem::swap(source, &mut self.link.source);
                }
                self.link.view.step = None;
                self.stopped_sides.extend([CURRENT as u32, PINNED as u32]);
                self.runs.iter_mut().for_each(|run| run.request = None);
            }
            _ => {
                let limit = LIMITS.iter().find(|limit| limit.name == action)?;
                match value.parse::<u32>().ok()?.min(limit.most) {
                    number if number == limit.default_value() => pipeline.limits.remove(action),
                    number => pipeline.limits.insert(action.into(), number),
                };
            }
        }
        Some(())
    }

    /// `value` is the index of a compilation, or `?` and the name of a function that has none.
    fn choose_compilation(&mut self, value: &str) -> Option<()> {
        let Some(name) = value.strip_prefix('?') else { return self.show_compilation(value.parse().ok()?) };
        self.close_file();
        self.wanted_function = Some(name.into());
        let View { function, compilation, step, selection, .. } = &mut self.link.view;
        (*function, *compilation, *step, *selection) = (Some(name.into()), None, None, None);
        Some(())
    }

    /// Goes to another compilation, and stays in the same phase if it has that.
    fn show_compilation(&mut self, index: usize) -> Option<()> {
        let compilation = self.trace().compilations.get(index)?;
        let phase = compilation.phase_named(&self.compilation()?.phase_of(self.cursor?.step).name);
        let step = phase.or(compilation.phases.last())?.last_step();
        self.selection = Selection::default();
        self.go_to(Cursor { compilation: index, step });
        Some(())
    }

    /// Selects source in the compilation that spent the most time there, and its hottest node.
    fn show_hottest(&mut self, selection: Selection) -> Option<()> {
        let mut candidates = Vec::new();
        let compilations = self.trace().compilations.iter().zip(&self.timing()?.1.code).enumerate();
        for (index, (compilation, heat)) in compilations.filter(|(_, (_, heat))| heat.total > 0.0) {
            let graph = Snapshot::last(compilation);
            let is_there = |id| graph.get(id).is_some_and(|node| compilation.place(node.site) == selection.place);
            let cursor = Cursor { compilation: index, step: compilation.steps.len() - 1 };
            candidates
                .extend(heat.nodes.iter().filter(|(id, _)| is_there(**id)).map(|(&id, &share)| (share, cursor, id)));
        }
        let (_, cursor, id) = candidates.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        self.go_to(cursor);
        self.select_node(id)
    }

    fn go_to_step(&mut self, step: usize) -> Option<()> {
        self.compilation()?.steps.get(step)?;
        self.go_to(Cursor { step, ..self.cursor? });
        Some(())
    }

    /// The steps that the filter lets through.
    pub(crate) fn visited_steps(&self) -> Vec<usize> {
        let steps = self.compilation().map_or(&[][..], |compilation| &compilation.steps);
        let filter = self.link.view.reducer.as_ref().filter(|&name| steps.iter().any(|step| step.reducer == *name));
        let is_visited = |&index: &usize| {
            filter.is_none_or(|name| steps[index].reducer == *name && steps[index].kind != StepKind::EndOfPhase)
        };
        (0..steps.len()).filter(is_visited).collect()
    }

    fn step_by(&mut self, direction: isize) -> Option<()> {
        let (mut steps, current) = (self.visited_steps().into_iter(), self.cursor?.step);
        let next = if direction > 0 { steps.find(|&step| step > current) } else { steps.rfind(|&step| step < current) };
        self.go_to_step(next?)
    }

    /// Selects a node of this step's graph, or else goes to the final one, which is where instructions come from.
    fn select_node(&mut self, id: NodeId) -> Option<()> {
        if self.moment()?.node(id).is_none() {
            self.go_to_step(self.compilation()?.phases.last()?.last_step())?;
        }
        let (compilation, node) = (self.compilation()?, self.moment()?.node(id)?);
        self.select(Selection::of_node(compilation, id, node));
        Some(())
    }

    /// Selects the next or previous node in the picture, of all or of those that the search finds.
    fn select_next(&mut self, direction: isize, only_found: bool) -> Option<()> {
        self.lay_out();
        let moment = self.moment()?;
        let highlights = Highlights { search: &self.search, ..Highlights::default() };
        let is_wanted = |&id: &NodeId| !only_found || moment.node(id).is_some_and(|node| highlights.finds(id, node));
        let nodes: Vec<NodeId> = self.cache.drawing.as_ref()?.nodes().map(|(id, _)| id).filter(is_wanted).collect();
        let current = nodes.iter().position(|&id| Some(id) == self.selection.node);
        let next = current.map_or(0, |index| (index as isize + direction).rem_euclid(nodes.len() as isize) as usize);
        self.select_node(*nodes.get(next)?)
    }

    /// Selects the innermost operation at a byte of the source, in a compilation that has it.
    fn point_at(&mut self, offset: u32) -> Option<()> {
        if !self.runs[CURRENT].is_of(&self.link.source) {
            return None;
        }
        let script = self.script;
        let holds = |span: &Span| (span.start..=span.end).contains(&offset);
        let length = |span: &Span| span.end - span.start;
        let is_blamed = |event: &Event| {
            event.kind == EventKind::Invalidated
                && event.place.is_some_and(|place| place.source == script && holds(&place.span))
        };
        if self.trace().timeline.iter().any(is_blamed) {
            self.navigate("tab", "timeline");
        }
        let functions = self.trace().functions.iter().map(|function| function.place);
        let owner = functions
            .filter(|place| place.source == script && holds(&place.span))
            .min_by_key(|place| length(&place.span));
        if owner.is_some() && self.compilation()?.bodies.iter().all(|body| body.place != owner) {
            let compilations = &self.trace().compilations;
            self.show_compilation(compilations.iter().rposition(|compilation| compilation.bodies[0].place == owner)?)?;
        }
        let compilation = self.compilation()?;
        let own_bodies =
            compilation.bodies.iter().filter(|body| body.place.is_some_and(|place| place.source == script));
        let spans = own_bodies.flat_map(|body| &compilation.bytecode[body.bytecode]).map(|&(_, span)| span);
        let innermost = spans.filter(holds).min_by_key(length);
        self.select(innermost.map(|span| place(script, span.start as usize, span.end as usize)).unwrap_or_default());
        self.follow_selection();
        Some(())
    }

    /// If the step on show decides about other source than the selected, goes to the first that decides about that.
    fn follow_selection(&mut self) -> Option<()> {
        let (cursor, compilation, selected) = (self.cursor?, self.compilation()?, self.selection.place?);
        if compilation.step_place(&compilation.steps[cursor.step])? == selected {
            return None;
        }
        let finding =
            self.runs[CURRENT].findings(cursor.compilation).iter().find(|finding| finding.place == selected)?;
        self.go_to_step(*finding.steps.first()?)
    }
}
