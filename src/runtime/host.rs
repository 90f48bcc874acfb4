//! What a program that embeds the engine supplies: its settings, its output and its clock.

/// What a host without files answers to an import.
pub const IMPORTS_REFUSED: &str = "only a script that was run from a file can import others";

/// The world outside the engine.
pub trait Host {
    /// Writes one line of ordinary output. The line break is not included.
    fn print(&mut self, line: &str);

    /// Writes one line of error output.
    fn print_error(&mut self, line: &str);

    /// Milliseconds since any fixed moment.
    fn now(&mut self) -> f64;

    /// Whole milliseconds since 1970, for `Date`.
    fn date(&mut self) -> f64 {
        system_date()
    }

    /// How many milliseconds local time is ahead of UTC at `time`, which is finite and counted like [`Host::date`].
    fn zone_offset(&mut self, _time: f64) -> f64 {
        0.0
    }

    /// What the local time zone is called at `time`, if it has a name.
    fn zone_name(&mut self, time: f64) -> Option<String> {
        (self.zone_offset(time) == 0.0).then(|| "Coordinated Universal Time".into())
    }

    /// Waits for a timer. A host that returns early lets the engine skip the rest of the time.
    fn sleep(&mut self, _milliseconds: f64) {}

    /// The text of the file that a script imports, or why it cannot have it. `path` starts from that script's own name.
    fn read_module(&mut self, _path: &str) -> Result<String, String> {
        Err(IMPORTS_REFUSED.into())
    }
}

/// What [`Host::date`] gives by default.
pub fn system_date() -> f64 {
    web_time::SystemTime::now().duration_since(web_time::UNIX_EPOCH).unwrap_or_default().as_millis() as f64
}

/// The settings of a [`Vm`](super::Vm).
#[derive(Clone, Debug)]
pub struct Options {
    /// Collect very often, and poison what is freed.
    pub gc_stress: bool,
    /// The script is ended when its live cells need more bytes than this.
    pub max_heap_bytes: Option<usize>,
    /// Makes `Math.random` repeat from run to run.
    pub random_seed: Option<u64>,
    /// A function is hot once it has done the work of this many calls, and a loop at twice that work.
    pub hot_after_calls: u32,
    /// Feedback keeps its targets alive, so that no decision depends on when the collector ran.
    pub strong_feedback: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            gc_stress: false,
            max_heap_bytes: None,
            random_seed: None,
            hot_after_calls: 400,
            strong_feedback: false,
        }
    }
}
