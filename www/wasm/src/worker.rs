//! Runs a script in the Worker, and reports what happens while it does.

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use fanlight::bytecode::{Source, Span};
use fanlight::engine::{Engine, Host, Options, Tier};
use fanlight::trace::Record;
use fanlight::trace::link::Settings;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use web_time::Instant;

/// Output beyond these is counted and not shown, so that a flood cannot swamp the page.
const MOST_LINES: u64 = 1_000;
const MOST_BYTES_IN_LINE: usize = 2_000;
/// Once timers have skipped this many milliseconds, the user is told.
const NOTICEABLE_WAIT: f64 = 200.0;

/// What to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub source: String,
    /// Missing for the interpreter alone.
    pub pipeline: Option<Settings>,
    /// A function that must be compiled, however many others never got hot.
    pub function: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    Record(Record),
    Line {
        text: String,
        is_error: bool,
    },
    /// No more lines will be sent.
    Flood,
    ReadClock,
    /// A timer fired without its wait.
    SkippedWait,
    Finished(Ending),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub error: Option<(String, Option<Span>)>,
    /// The frames in which the error was made, innermost first.
    pub stack: Vec<String>,
    pub printed: Printed,
}

impl Ending {
    /// An error that has no place in the script.
    pub fn failure(message: String) -> Self {
        Self { error: Some((message, None)), ..Self::default() }
    }
}

/// Sums up all the output, shown or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Printed {
    pub lines: u64,
    digest: u64,
}

#[derive(Clone)]
struct Outbox(js_sys::Function);

impl Outbox {
    fn post(&self, message: &Message) {
        let json = serde_json::to_string(message).expect("messages are plain data");
        self.0.call1(&JsValue::NULL, &json.into()).expect("the Worker can post a string");
    }
}

struct Console {
    outbox: Outbox,
    printed: Rc<Cell<Printed>>,
    start: Instant,
    has_read_clock: bool,
    /// The milliseconds that timers would have waited. The clocks are ahead by that much.
    skipped: f64,
}

impl Console {
    fn note_clock(&mut self) {
        if !std::mem::replace(&mut self.has_read_clock, true) {
            self.outbox.post(&Message::ReadClock);
        }
    }

    fn line(&mut self, text: &str, is_error: bool) {
        let Printed { lines, digest } = self.printed.get();
        let mut hasher = DefaultHasher::new();
        (digest, text).hash(&mut hasher);
        self.printed.set(Printed { lines: lines + 1, digest: hasher.finish() });
        if lines < MOST_LINES {
            let shown = &text[..text.floor_char_boundary(MOST_BYTES_IN_LINE)];
            let text = if shown.len() < text.len() { format!("{shown}…") } else { text.into() };
            self.outbox.post(&Message::Line { text, is_error });
        } else if lines == MOST_LINES {
            self.outbox.post(&Message::Flood);
        }
    }
}

fn browser_date(time: f64) -> js_sys::Date {
    js_sys::Date::new(&time.clamp(-8.64e15, 8.64e15).into())
}

impl Host for Console {
    fn print(&mut self, line: &str) {
        self.line(line, false);
    }

    fn print_error(&mut self, line: &str) {
        self.line(line, true);
    }

    fn date(&mut self) -> f64 {
        self.note_clock();
        fanlight::runtime::system_date() + self.skipped
    }

    fn zone_offset(&mut self, time: f64) -> f64 {
        let date = browser_date(time);
        // The offset comes in whole minutes, but the zones of old have seconds too.
        let seconds = (f64::from(date.get_seconds()) - f64::from(date.get_utc_seconds())).rem_euclid(60.0);
        let minutes = -date.get_timezone_offset().trunc();
        (minutes * 60.0 + if minutes < 0.0 && seconds > 0.0 { seconds - 60.0 } else { seconds }) * 1e3
    }

    fn zone_name(&mut self, time: f64) -> Option<String> {
        let text = String::from(browser_date(time).to_time_string());
        Some(text.split_once('(')?.1.strip_suffix(')')?.into())
    }

    fn now(&mut self) -> f64 {
        self.note_clock();
        self.start.elapsed().as_secs_f64() * 1e3 + self.skipped
    }

    fn sleep(&mut self, milliseconds: f64) {
        if self.skipped < NOTICEABLE_WAIT && self.skipped + milliseconds >= NOTICEABLE_WAIT {
            self.outbox.post(&Message::SkippedWait);
        }
        self.skipped += milliseconds;
    }
}

/// Runs a [`Request`], and calls `post` with each [`Message`], both as JSON.
#[wasm_bindgen]
pub fn run(request: &str, post: js_sys::Function) -> Result<(), JsError> {
    let (outbox, printed) = (Outbox(post), Rc::default());
    let console = Console {
        outbox: outbox.clone(),
        printed: Rc::clone(&printed),
        start: Instant::now(),
        has_read_clock: false,
        skipped: 0.0,
    };
    let ending = execute(serde_json::from_str(request)?, console).err().unwrap_or_default();
    outbox.post(&Message::Finished(Ending { printed: printed.get(), ..ending }));
    Ok(())
}

fn execute(request: Request, console: Console) -> Result<(), Ending> {
    let tier = if request.pipeline.is_some() { Tier::Graph } else { Tier::Interpreter };
    let pipeline = request.pipeline.unwrap_or_default().to_pipeline().map_err(Ending::failure)?;
    let outbox = console.outbox.clone();
    let options = Options { tier, pipeline, ..Options::default() };
    let mut engine = Engine::traced(options, console, move |record| outbox.post(&Message::Record(record)));
    let source = Rc::new(Source::new("script", request.source));
    let result = engine.run_script(source.clone()).and_then(|()| engine.run_jobs());
    engine.compile_cold_functions(request.function.as_deref());
    result.map_err(|failure| {
        let location = failure.location.filter(|location| Rc::ptr_eq(&location.source, &source));
        let error = Some((failure.message, location.map(|location| location.span)));
        Ending { error, stack: failure.stack, ..Ending::default() }
    })
}
