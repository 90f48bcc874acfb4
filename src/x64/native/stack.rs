//! Walks the machine stack: for roots, stack traces, exceptions and deoptimization.
//!
//! A frame pointer points at the caller's, with the return address above it. So each frame of generated code is found
//! by way of its *callee*, which may be a stub.

use std::collections::BTreeMap;

use super::super::assembler::{BASE, Gpr, Memory};
use super::super::instruction::Held;
use super::super::sites::{Location, Site, boxed};
use super::stubs::{EXIT_FRAME, saved_float, saved_register};
use super::{Code, Machine};
use crate::heap::Value;

/// The word at an address on the machine stack.
#[inline]
fn stack_word(address: u64) -> *mut u64 {
    std::ptr::with_exposed_provenance_mut(address as usize)
}

#[inline]
fn read(frame: u64, offset: i32) -> u64 {
    // SAFETY: callers pass a live frame of generated code or of a stub, and an offset within it.
    unsafe { stack_word(frame.wrapping_add_signed(offset.into())).read() }
}

const RETURN_ADDRESS: i32 = 8;

/// The registers and slots of a suspended frame.
#[derive(Clone, Copy)]
pub struct Suspended {
    pub base: *mut u8,
    /// The frame of what it called. If it has values in registers, that is the stub that saved them.
    pub callee: u64,
}

impl Suspended {
    #[inline]
    pub fn register(self, register: Gpr) -> u64 {
        read(self.callee, saved_register(register).displacement)
    }

    /// The offset in the region that an instruction's memory operand named.
    pub fn offset_of(self, Memory { base, index, shift, displacement }: Memory) -> u32 {
        // The region is aligned to 4 GiB.
        let start = if base == BASE { 0 } else { self.register(base) as u32 };
        start
            .wrapping_add(index.map_or(0, |index| (self.register(index) as u32) << shift))
            .wrapping_add_signed(displacement)
    }

    #[inline(always)]
    fn bits(self, location: Location) -> u64 {
        match location {
            Location::Register(register) => self.register(register),
            Location::Float(register) => read(self.callee, saved_float(register.0).displacement),
            Location::Slot(slot) => read(read(self.callee, 0), -8 - 8 * slot as i32),
        }
    }

    #[inline(always)]
    pub fn value(self, held: &Held<Location>) -> Value {
        let bits = |location| self.bits(location);
        match *held {
            Held::Constant(value) => value,
            Held::Bits { home, rep } => boxed(bits(home), rep),
            Held::Heap { cell, index, offset } => {
                let offset =
                    cell.map_or(0, |cell| u64::from(bits(cell) as u32)) + 8 * index.map_or(0, bits) + u64::from(offset);
                // SAFETY: the code was free to load from there, and nothing has been written since.
                unsafe { self.base.add(offset as usize).cast::<Value>().read() }
            }
        }
    }
}

/// A frame of generated code.
pub struct Frame<'code> {
    pub callee: u64,
    pub code: &'code Code,
    pub site: &'code Site,
    base: *mut u8,
}

impl Frame<'_> {
    /// The values of its exit, then any other references that it holds.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let (sites, suspended) = (&self.code.sites, Suspended { base: self.base, callee: self.callee });

        sites.held[self.site.held.range()].iter().map(move |held| suspended.value(held))
    }
}

impl Machine {
    /// Whether the frame was called by the trampoline, and so is the outermost of its activation.
    pub(super) fn is_outermost(&self, frame: u64) -> bool {
        read(frame, RETURN_ADDRESS) == self.routines().return_to_rust
    }

    /// The frame of this activation that returns to Rust.
    #[cold]
    pub(super) fn outermost_frame(&self) -> u64 {
        let mut frames = std::iter::successors(Some(self.word(EXIT_FRAME)), |&callee| Some(read(callee, 0)));
        frames.find(|&frame| self.is_outermost(frame)).expect("the trampoline called one")
    }

    pub(super) fn is_redirected(&self, callee: u64) -> bool {
        read(callee, RETURN_ADDRESS) == self.routines().lazy_exit
    }

    /// The frames of the activation that was left through `exit_frame`, innermost first.
    pub(super) fn frames<'code>(
        &self,
        codes: &'code BTreeMap<u64, Code>,
        exit_frame: u64,
    ) -> impl Iterator<Item = Frame<'code>> {
        let callees = std::iter::successors(Some(exit_frame), |&callee| Some(read(callee, 0)));
        // In a deep recursion, most frames are like the one before.
        let mut last: Option<(u64, &Code, &Site)> = None;
        callees.take_while(|&callee| !self.is_outermost(callee)).map(move |callee| {
            let address = if self.is_redirected(callee) {
                self.redirected.borrow()[&callee]
            } else {
                read(callee, RETURN_ADDRESS)
            };
            let (_, code, site) = *last.insert(last.filter(|&(known, ..)| known == address).unwrap_or_else(|| {
                let (_, code) = codes.range(..address).next_back().expect("a frame has code");
                let (sites, offset) = (&code.sites.sites, (address - code.placed.address) as u32);
                let site = sites.binary_search_by_key(&offset, |site| site.return_offset);
                (address, code, &sites[site.expect("every call has a site")])
            }));
            Frame { callee, code, site, base: self.base }
        })
    }

    /// Visits the frames of all activations.
    pub(super) fn for_each_frame(&self, visit: impl FnMut(Frame)) {
        let (activations, codes) = (self.activations.borrow(), self.codes.borrow());
        let innermost = activations.first().map(|_| self.word(EXIT_FRAME));
        let exit_frames = activations.iter().skip(1).copied().chain(innermost);
        exit_frames.flat_map(|exit_frame| self.frames(&codes, exit_frame)).for_each(visit);
    }

    /// Makes `callee` return to the lazy exit.
    pub(super) fn redirect(&self, callee: u64) {
        if !self.is_redirected(callee) {
            self.redirected.borrow_mut().insert(callee, read(callee, RETURN_ADDRESS));
            // SAFETY: the frame is live, and the lazy exit expects what any call returns.
            unsafe { stack_word(callee + RETURN_ADDRESS as u64).write(self.routines().lazy_exit) };
        }
    }

    /// The frame that should seem to return the pending exception: the callee of the first that cares.
    ///
    /// An invalidated frame does, since the interpreter knows its handlers.
    #[cold]
    pub(super) fn unwind(&self) -> u64 {
        let (codes, mut callee) = (self.codes.borrow(), self.word(EXIT_FRAME));
        for _ in
            self.frames(&codes, callee).take_while(|frame| !frame.site.catches && !self.is_redirected(frame.callee))
        {
            callee = read(callee, 0);
        }
        callee
    }
}
