//! Files that are opened in the page: saved traces, V8's graphs, and scripts.

use fanlight::bytecode::Span;
use fanlight::trace::link::{Link, View};
use fanlight::trace::profile::{CodeHeat, Heat};
use fanlight::trace::quoting::shorten;
use fanlight::trace::saved::SavedRun;
use fanlight::trace::v8::TurboFile;
use fanlight::trace::{Compilation, Place, Trace, Trigger};
use wasm_bindgen::prelude::*;

use crate::page::{CURRENT, Content, OpenFile, PINNED, Page, with_plain_line_breaks};
use crate::run::Run;

#[wasm_bindgen]
impl Page {
    /// Opens a file of any sort that the page knows, or says what is wrong with it and stays as it is.
    pub fn open_file(&mut self, name: &str, bytes: &[u8]) -> Option<String> {
        let opened = if SavedRun::is_meant_by(bytes) {
            SavedRun::parse(bytes).map(|run| self.open_saved(name, run)).map_err(|error| error.to_string())
        } else if TurboFile::is_meant_by(bytes) {
            TurboFile::parse(bytes).map(|(file, trace)| self.open_v8(name, file, trace))
        } else if bytes.is_empty() {
            Err("it is empty".into())
        } else if [".js", ".mjs", ".cjs"].iter().any(|ending| name.ends_with(ending)) {
            let text = str::from_utf8(bytes).map_err(|_| "it is not encoded as UTF-8".to_owned());
            text.map(|text| self.open_script(text.trim_start_matches('\u{feff}')))
        } else {
            Err("it is not a script, nor a trace from fanlight trace --output, nor a turbo-*.json from V8".into())
        };
        opened.err().map(|cause| format!("Could not open {}: {cause}.", shorten(name, 60)))
    }
}

impl Page {
    fn open_saved(&mut self, name: &str, SavedRun { pipeline, mut view, error, profile, trace }: SavedRun) {
        let timing = profile.map(|profile| (profile.milliseconds, Heat::new(&trace, &profile)));
        if let Some((_, heat)) = &timing {
            let hottest = trace.compilations.iter().zip(&heat.code).max_by(|a, b| a.1.total.total_cmp(&b.1.total));
            if let Some((compilation, _)) = hottest.filter(|(_, heat)| heat.total > 0.0 && view.function.is_none()) {
                (view.function, view.compilation) = (Some(compilation.function().into()), Some(compilation.ordinal));
            }
            view.phase.get_or_insert_with(|| "code".into());
            view.tabs = vec!["time".into()];
        }
        self.open_link(Link { pipeline, view, ..Link::default() });
        self.link.source.clone_from(&trace.sources[0].text);
        self.show_file(name, Content::Saved { error, timing }, trace);
    }

    fn open_v8(&mut self, name: &str, mut file: TurboFile, mut trace: Trace) {
        let source = if file.is_in(&self.link.source) { self.link.source.clone() } else { file.script() };
        let phases = &trace.compilations[0].phases;
        let phase = phases.iter().find(|phase| phase.name == "TypedLowering").unwrap_or(&phases[phases.len() - 1]);
        let view = View { phase: Some(phase.name.clone()), ..View::default() };
        self.open_link(Link { source, view, ..Link::default() });
        self.wanted_function = Some(trace.compilations[0].function().into());
        file.place_in(&mut trace, &self.link.source);
        self.show_file(name, Content::V8(file), trace);
    }

    /// Beside V8's file, a script that holds its function gives Fanlight the same feedback.
    fn open_script(&mut self, text: &str) {
        let source = with_plain_line_breaks(text);
        if self.v8().is_some_and(|file| file.is_in(&source)) {
            self.act("edit", &source);
        } else {
            self.open_link(Link { source, ..Link::default() });
        }
    }

    fn show_file(&mut self, name: &str, content: Content, trace: Trace) {
        self.runs[CURRENT] = Run::of_file(trace);
        self.file = Some(OpenFile { name: name.into(), content });
        self.follow_script();
    }

    /// Goes back to running the script in the editor.
    pub(crate) fn close_file(&mut self) {
        if self.v8().is_some() {
            self.link.view = View { function: self.wanted_function.clone(), ..View::default() };
        }
        if self.file.take().is_some() {
            self.link.source = with_plain_line_breaks(&self.link.source);
            (self.runs[CURRENT], self.script) = Default::default();
            self.unsettle();
        }
    }

    /// After an edit, finds V8's functions in the new text.
    pub(crate) fn place_v8(&mut self) {
        if let Some(OpenFile { content: Content::V8(file), .. }) = &mut self.file {
            file.place_in(&mut self.runs[CURRENT].trace, &self.link.source);
            (self.selection, self.cache) = Default::default();
        }
    }

    /// A saved run may have several scripts. The editor shows the one that is being pointed at, and this says if that
    /// is another than before.
    pub(crate) fn follow_script(&mut self) -> bool {
        self.settle();
        let place = self.attention().place.or_else(|| self.compilation()?.bodies[0].place);
        let Some(Place { source, .. }) = place.filter(|place| place.source != self.script) else { return false };
        (self.script, self.cache.is_marked) = (source, false);
        self.link.source = self.trace().sources[source].text.clone();
        true
    }

    pub(crate) fn v8(&self) -> Option<&TurboFile> {
        match &self.file.as_ref()?.content {
            Content::V8(file) => Some(file),
            Content::Saved { .. } => None,
        }
    }

    pub(crate) fn timing(&self) -> Option<&(u64, Heat)> {
        match &self.file.as_ref()?.content {
            Content::Saved { timing, .. } => timing.as_ref(),
            Content::V8(_) => None,
        }
    }

    /// The time in the compilation on show.
    pub(crate) fn code_heat(&self) -> Option<&CodeHeat> {
        Some(&self.timing()?.1.code[self.cursor?.compilation])
    }

    /// The same, if the graph on show is the one that became machine code.
    pub(crate) fn graph_heat(&self) -> Option<&CodeHeat> {
        self.compilation()?.schedule_at(self.cursor?.step).and(self.code_heat())
    }

    /// Fanlight's last compilation of the function in V8's file. V8 quotes a function without its name, so they are
    /// matched by where they end.
    pub(crate) fn fanlights_own(&self) -> Option<&Compilation> {
        let end =
            |compilation: &Compilation| compilation.bodies[0].place.map(|Place { span: Span { end, .. }, .. }| end);
        let (wanted, run) = (end(self.compilation()?)?, &self.runs[PINNED]);
        // Code that enters a running loop is compared with its like, if there is one.
        let enters_loop = |compilation: &Compilation| compilation.trigger == Trigger::HotLoop;
        let is_alike = |own: &&Compilation| Some(enters_loop(own)) == self.compilation().map(enters_loop);
        let candidates = run.trace.compilations.iter().filter(|own| end(own) == Some(wanted));
        candidates.max_by_key(is_alike).filter(|_| run.is_of(&self.link.source))
    }
}
