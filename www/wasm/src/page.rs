//! The state of the page: the link that it stands for, its runs, and where the reader is in them.

use std::cell::{OnceCell, RefCell};

use fanlight::trace::drawing::{Drawing, SeaLayout};
use fanlight::trace::link::{Link, LinkError};
use fanlight::trace::outline::Moment;
use fanlight::trace::profile::Heat;
use fanlight::trace::quoting::shorten;
use fanlight::trace::v8::TurboFile;
use fanlight::trace::{Compilation, Cursor, Replay, Selection, Site, Trace};
use wasm_bindgen::prelude::*;

use crate::run::{Run, Status};
use crate::worker::{Ending, Message, Request};

/// The runs, each of which has a Worker: the user's, the one pinned for comparison, and the interpreter's, which
/// judges a pipeline that was cut.
pub const CURRENT: usize = 0;
pub const PINNED: usize = 1;
pub const INTERPRETER: usize = 2;

#[wasm_bindgen]
#[derive(Default)]
pub struct Page {
    pub(crate) link: Link,
    pub(crate) runs: [Run; 3],
    pub(crate) file: Option<OpenFile>,
    /// Which of the trace's scripts the editor shows.
    pub(crate) script: usize,
    pub(crate) cursor: Option<Cursor>,
    pub(crate) selection: Selection,
    pub(crate) notice: String,
    pub(crate) search: String,
    /// The list that the reader has paged away from its current row, and by how many pages.
    pub(crate) paging: (String, isize),
    pub(crate) stopped_sides: Vec<u32>,
    /// A function that was picked although no run has compiled it.
    pub(crate) wanted_function: Option<String>,
    /// The view came from a link, so the reader is told if what it points at is gone.
    checks_view: bool,
    /// Whether `cursor` and `selection` have been found in the trace as it is now.
    pub(crate) is_settled: bool,
    pub(crate) cache: Cache,
    pub(crate) wants_reveal: bool,
}

/// A file whose trace is on show, in place of the user's run.
pub struct OpenFile {
    pub name: String,
    pub content: Content,
}

pub enum Content {
    /// The timing is how long the run took, in milliseconds, and where that time went.
    Saved { error: Option<String>, timing: Option<(u64, Heat)> },
    /// The pinned run is then Fanlight's, of the script in the editor.
    V8(TurboFile),
}

/// What holds for one compilation.
#[derive(Default)]
pub struct Cache {
    replay: RefCell<Replay>,
    pub drawing: Option<Drawing>,
    /// With the first step of its phase.
    pub sea: Option<(usize, SeaLayout)>,
    /// Whether the editor has its decisions.
    pub is_marked: bool,
    /// The site of each instruction of the listing.
    pub listing_sites: OnceCell<Vec<Option<Site>>>,
}

#[wasm_bindgen]
impl Page {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Opens a link, or says what is wrong with it and stays as it is.
    pub fn open(&mut self, text: &str) -> Option<String> {
        Link::parse(text).map(|link| self.open_link(link)).err().map(|error| format!("Could not open it: {error}."))
    }

    /// Opens the JSON that a link holds.
    pub fn open_json(&mut self, json: &str) -> Result<(), JsError> {
        self.open_link(serde_json::from_str(json)?);
        Ok(())
    }

    pub fn source(&self) -> String {
        self.link.source.clone()
    }

    /// A name for a draft.
    pub fn title(&self) -> String {
        shorten(&self.link.source, 36).into()
    }

    /// The part of the link after `#`, unless the source is too large for one.
    pub fn fragment(&self) -> Option<String> {
        self.to_fragment().ok()
    }

    /// The link or the command to copy, which is empty if there is none, and what to tell the user.
    pub fn share(&self, base: &str, host: &str, as_command: bool) -> Vec<String> {
        let is_loopback =
            host == "localhost" || host.ends_with(".localhost") || host.starts_with("127.") || host == "[::1]";
        let (text, message) = match self.to_fragment() {
            Err(error) => (String::new(), format!("Nothing was copied: {error}.")),
            Ok(fragment) if as_command => {
                (format!("fanlight run \"{base}#{fragment}\""), "Copied the command that runs this as x86-64.".into())
            }
            Ok(fragment) if is_loopback => {
                let message = "Copied. The link points at loopback, so it opens only on this machine. Others can \
                               paste it into their own playground, or give it to fanlight run.";
                (format!("{base}#{fragment}"), message.into())
            }
            Ok(fragment) => (format!("{base}#{fragment}"), "Copied the link.".into()),
        };
        vec![text, message]
    }

    /// The runs that are due to start.
    pub fn stale_sides(&self) -> Vec<u32> {
        let is_stale = |&side: &usize| self.request(side).is_some_and(|wanted| self.runs[side].request != Some(wanted));
        (0..self.runs.len()).filter(is_stale).map(|side| side as u32).collect()
    }

    /// The runs that are to be ended.
    pub fn take_stopped_sides(&mut self) -> Vec<u32> {
        for side in [PINNED, INTERPRETER] {
            if self.request(side).is_none() && std::mem::take(&mut self.runs[side]).request.is_some() {
                self.stopped_sides.push(side as u32);
            }
        }
        std::mem::take(&mut self.stopped_sides)
    }

    /// Notes that one of [`Page::stale_sides`] starts, and gives the request for its Worker.
    pub fn start(&mut self, side: usize) -> Result<String, JsError> {
        let request = self.request(side).ok_or_else(|| JsError::new("this run is not needed"))?;
        let json = serde_json::to_string(&request)?;
        self.runs[side].start(request);
        Ok(json)
    }

    /// Takes a message from a Worker. Returns whether that was its last.
    pub fn receive(&mut self, side: usize, json: &str) -> Result<bool, JsError> {
        let message: Message = serde_json::from_str(json)?;
        if side == CURRENT && matches!(message, Message::Record(_) | Message::Finished(_)) {
            self.unsettle();
        }
        self.runs[side].receive(message);
        Ok(self.runs[side].ending().is_some())
    }

    /// The Worker met a limit at which it could not go on.
    pub fn reached_limit(&mut self, side: usize, message: String) {
        self.runs[side].receive(Message::Finished(Ending::failure(message)));
    }

    pub fn crashed(&mut self, side: usize, cause: String) {
        self.runs[side].status = Status::Crashed(cause);
    }
}

/// The editor has only one kind of line break, and positions must agree with it.
pub fn with_plain_line_breaks(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

impl Page {
    /// A link cannot hold a file, so it holds just the script and the pipeline of one.
    fn to_fragment(&self) -> Result<String, LinkError> {
        match self.file {
            Some(_) => Link { view: Default::default(), ..self.link.clone() }.to_fragment(),
            None => self.link.to_fragment(),
        }
    }

    pub(crate) fn open_link(&mut self, mut link: Link) {
        link.source = with_plain_line_breaks(&link.source);
        let (search, stopped_sides) = (std::mem::take(&mut self.search), vec![0, 1, 2]);
        let wanted_function = link.view.function.clone();
        *self = Self { link, search, stopped_sides, wanted_function, checks_view: true, ..Self::default() };
    }

    pub(crate) fn request(&self, side: usize) -> Option<Request> {
        let Link { source, pipeline, comparison, .. } = &self.link;
        let (source, pipeline) = match side {
            PINNED if self.v8().is_some() => (source, Some(pipeline)),
            _ if self.file.is_some() => return None,
            CURRENT => (source, Some(pipeline)),
            PINNED => {
                comparison.as_ref().map(|pinned| (pinned.source.as_ref().unwrap_or(source), Some(&pinned.pipeline)))?
            }
            _ => pipeline.stop_after.as_ref().map(|_| (source, None))?,
        };
        Some(Request { source: source.clone(), pipeline: pipeline.cloned(), function: self.wanted_function.clone() })
    }

    pub(crate) fn unsettle(&mut self) {
        (self.is_settled, self.cursor, self.cache) = Default::default();
    }

    /// Finds the view in the trace, if either has changed.
    pub(crate) fn settle(&mut self) {
        if std::mem::replace(&mut self.is_settled, true) {
            return;
        }
        let (cursor, missing) = Cursor::find(self.trace(), &self.link.view).unzip();
        self.cursor = cursor;
        let anchor = self.link.view.selection.as_ref();
        let selection = anchor.zip(self.moment()).map(|(anchor, moment)| Selection::from_anchor(anchor, &moment.after));
        self.selection = selection.unwrap_or_default();
        self.wants_reveal = true;
        if self.runs[CURRENT].ending().is_some()
            && std::mem::take(&mut self.checks_view)
            && let Some(missing) = missing.flatten()
        {
            self.notice = format!("This link points at {missing}, which no longer exists. This is the nearest view.");
        }
    }

    pub(crate) fn trace(&self) -> &Trace {
        &self.runs[CURRENT].trace
    }

    pub(crate) fn compilation(&self) -> Option<&Compilation> {
        Some(&self.trace().compilations[self.cursor?.compilation])
    }

    pub(crate) fn moment(&self) -> Option<Moment<'_>> {
        Some(Moment::new(&mut self.cache.replay.borrow_mut(), self.compilation()?, self.cursor?.step))
    }

    /// What the panes point out: the selection, or else what the step is about.
    pub(crate) fn attention(&self) -> Selection {
        let of_step = || {
            let compilation = self.compilation()?;
            let step = &compilation.steps[self.cursor?.step];
            Some(Selection { node: step.result(), place: compilation.step_place(step) })
        };
        Some(self.selection).filter(|&selection| selection != Selection::default()).or_else(of_step).unwrap_or_default()
    }

    pub(crate) fn go_to(&mut self, cursor: Cursor) {
        if self.cursor.is_none_or(|old| old.compilation != cursor.compilation) {
            self.cache = Cache::default();
            self.selection.node = None;
        }
        if self.v8().is_some() {
            // V8 gives a node's number to another in a later phase.
            self.selection.node = None;
        }
        (self.cursor, self.cache.drawing, self.checks_view) = (Some(cursor), None, false);
        self.select(self.selection);
    }

    /// Selects, and writes where the reader now is into the link.
    pub(crate) fn select(&mut self, selection: Selection) {
        if let Some(cursor) = self.cursor {
            cursor.describe(&self.runs[CURRENT].trace, &mut self.link.view);
        }
        self.selection = selection;
        let is_empty = selection == Selection::default();
        self.link.view.selection =
            if is_empty { None } else { self.moment().and_then(|moment| selection.to_anchor(&moment.after)) };
        (self.paging, self.wants_reveal) = (Default::default(), true);
        if self.link.view.focus {
            self.cache.drawing = None;
        }
    }
}
