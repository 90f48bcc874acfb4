//! Samples where the processor is while a script runs, and counts that by instruction of the generated code.
//!
//! A thread interrupts the engine with a signal. The handler only notes the address, and the thread looks it up.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use fanlight::trace::CodeNews;
use fanlight::trace::profile::{Hits, Profile};

const INTERVAL: Duration = Duration::from_micros(200);

/// Where the last signal found the engine, or 0 once that has been counted.
static INTERRUPTED_AT: AtomicU64 = AtomicU64::new(0);
static IS_WAITING: AtomicBool = AtomicBool::new(false);

/// Runs `wait`, which does no work, without samples.
pub fn leave_out(wait: impl FnOnce()) {
    IS_WAITING.store(true, Ordering::Relaxed);
    wait();
    IS_WAITING.store(false, Ordering::Relaxed);
}

#[derive(Default)]
struct Counts {
    /// By its address, the end of each compilation's code and its index in the trace.
    code: BTreeMap<u64, (u64, usize)>,
    hits: BTreeMap<(usize, u32), u32>,
    is_compiling: bool,
    is_finished: bool,
    profile: Profile,
}

impl Counts {
    fn count_last_sample(&mut self) {
        let address = INTERRUPTED_AT.swap(0, Ordering::Relaxed);
        match self.code.range(..=address).next_back() {
            _ if address == 0 => {}
            Some((start, &(end, compilation))) if address < end => {
                *self.hits.entry((compilation, (address - start) as u32)).or_default() += 1;
            }
            _ if self.is_compiling => self.profile.compiling += 1,
            _ => self.profile.runtime += 1,
        }
    }

    fn hear(&mut self, news: CodeNews) {
        self.count_last_sample();
        self.is_compiling = news == CodeNews::Compiling;
        if let CodeNews::Placed { compilation, address, bytes } = news {
            // Code that was freed may have lain here.
            let end = address + bytes as u64;
            self.code.retain(|&start, &mut (old_end, _)| old_end <= address || end <= start);
            self.code.insert(address, (end, compilation));
        }
    }
}

fn lock(counts: &Mutex<Counts>) -> MutexGuard<'_, Counts> {
    counts.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Samples the thread that started it.
pub struct Sampler {
    counts: Arc<Mutex<Counts>>,
    thread: JoinHandle<()>,
    start: Instant,
}

impl Sampler {
    /// `None` on a system where it cannot.
    pub fn start() -> Option<Self> {
        let interrupt = signals::prepare()?;
        let counts = Arc::new(Mutex::new(Counts::default()));
        let shared = Arc::clone(&counts);
        let thread = thread::spawn(move || {
            while !lock(&shared).is_finished {
                if !IS_WAITING.load(Ordering::Relaxed) {
                    interrupt();
                }
                thread::sleep(INTERVAL);
                lock(&shared).count_last_sample();
            }
        });
        Some(Self { counts, thread, start: Instant::now() })
    }

    /// What the engine tells of its code.
    pub fn listener(&self) -> impl FnMut(CodeNews) + 'static {
        let counts = Arc::clone(&self.counts);
        move |news| lock(&counts).hear(news)
    }

    pub fn finish(self) -> Profile {
        let milliseconds = self.start.elapsed().as_millis() as u64;
        lock(&self.counts).is_finished = true;
        self.thread.join().expect("counting does not panic");
        let counts = lock(&self.counts);
        let hits = counts.hits.iter().map(|(&(compilation, offset), &samples)| Hits { compilation, offset, samples });
        Profile { milliseconds, code: hits.collect(), ..counts.profile.clone() }
    }
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod signals {
    use std::sync::atomic::Ordering;

    extern "C" fn note_address(_: libc::c_int, _: *mut libc::siginfo_t, context: *mut libc::c_void) {
        // SAFETY: with `SA_SIGINFO`, the third argument is the context of the interrupted thread.
        let address = unsafe { (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs[libc::REG_RIP as usize] };
        super::INTERRUPTED_AT.store(address as u64, Ordering::Relaxed);
    }

    /// Gives the function with which another thread interrupts this one.
    pub fn prepare() -> Option<impl Fn() + Send> {
        // SAFETY: zeros are a valid action, and the handler only stores to an atomic.
        let (process, thread) = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = note_address as *const () as usize;
            // Generated code keeps values below its stack pointer, so this takes the stack that `last_resort` has set up.
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
            let is_ready = libc::sigaction(libc::SIGPROF, &action, std::ptr::null_mut()) == 0;
            is_ready.then(|| (libc::getpid(), libc::syscall(libc::SYS_gettid)))?
        };
        // SAFETY: the signal has its handler.
        Some(move || _ = unsafe { libc::syscall(libc::SYS_tgkill, process, thread, libc::SIGPROF) })
    }
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
mod signals {
    pub fn prepare() -> Option<fn()> {
        None
    }
}
