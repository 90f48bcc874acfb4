//! The x86-64 back end: instruction selection, register allocation, encoding, and the border with the runtime.
//!
//! Compiling works on every host, so that code can be listed. Only `native` needs the processor.

// Where code is only listed, nothing reads its exit tables or makes the stubs.
#![cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]

mod assembler;
mod encode;
mod fixed;
mod frames;
mod instruction;
mod listing;

#[cfg(target_arch = "x86_64")]
mod native;
mod program;
mod select;
mod sites;
mod spilling;

use std::fmt;

pub use listing::{Line, Listing};
#[cfg(target_arch = "x86_64")]
pub use native::Machine;

use crate::heap::Gc;
use crate::ir::{Graph, Schedule};
use crate::limits;
use crate::runtime::{Entry, Loan};

/// What the code is for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// It is entered in a loop, with the interpreter's registers.
    pub is_osr: bool,
    /// Where it will be installed. A call through this entry can go straight to the code's start.
    pub entry: Option<Gc<Entry>>,
    pub wants_listing: bool,
}

/// Machine code that has no address yet.
pub struct Assembled {
    code: Vec<u8>,
    sites: sites::Sites,
    pub listing: Option<Listing>,
}

impl Assembled {
    pub fn code_bytes(&self) -> usize {
        self.code.len()
    }
}

/// Why a graph got no machine code.
#[derive(Clone, Debug)]
pub enum Unsupported {
    Allocation(regalloc2::RegAllocError),
    FrameTooLarge { bytes: usize },
}

impl fmt::Display for Unsupported {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Unsupported::Allocation(error) => write!(out, "register allocation failed: {error}"),
            Unsupported::FrameTooLarge { bytes } => {
                write!(out, "its frame needs {bytes} bytes, and the limit is {}", limits::MACHINE_FRAME_BYTES)
            }
        }
    }
}

/// Makes the machine code of a graph whose representations are selected.
pub fn compile(
    vm: &mut dyn Loan,
    graph: &Graph,
    schedule: &Schedule,
    options: Options,
) -> Result<Assembled, Unsupported> {
    let mut names = listing::Names::new(options.wants_listing);
    let mut program = select::select(vm, graph, schedule, options, &mut names);
    program.remove_unused();
    program.place_frames();
    program.spill(schedule);
    program.allocate_registers(|allocation| match 8 * (program.own_slots + allocation.num_spillslots) {
        bytes if bytes > limits::MACHINE_FRAME_BYTES => Err(Unsupported::FrameTooLarge { bytes }),
        _ => Ok(encode::encode(graph, schedule, &program, allocation, options, names)),
    })?
}

/// Whether this processor can run the code, and if not a sentence that says why.
pub fn host_support() -> Result<(), &'static str> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("movbe")
        && is_x86_feature_detected!("fma")
    {
        return Ok(());
    }
    Err("this processor is not an x86-64 with AVX2 and BMI2")
}
