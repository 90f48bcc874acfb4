//! The explicit stack that interpreted and evaluated frames share, and the driver that runs them.
//!
//! No frame calls another in Rust. It pushes the callee and hands a [`Flow`] back to the driver.

use std::mem::MaybeUninit;
use std::ptr;

use super::{Code, JsResult, Thrown, Vm, interpreter};
use crate::bytecode::{Op, Pc};
use crate::heap::{Tracer, Value};

const MAX_FRAMES: usize = crate::limits::FRAMES;
const MAX_REGISTERS: usize = 1 << 20;
/// Kept for deoptimization, which must rebuild frames even on a stack that is full.
const RESERVED_FRAMES: usize = 256;
const RESERVED_REGISTERS: usize = 1 << 17;

/// What the frame on top of the stack is to do next.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub enum Flow {
    /// Run: it was just pushed, or stands before an instruction.
    Start,
    /// Finish the instruction that it is suspended in, with this result.
    Value(Value),
    /// Throw the pending exception from the instruction that it is suspended in.
    Throw,
}

impl From<JsResult<Value>> for Flow {
    #[inline]
    fn from(result: JsResult<Value>) -> Self {
        result.map_or(Flow::Throw, Flow::Value)
    }
}

impl From<Thrown> for Flow {
    fn from(_: Thrown) -> Self {
        Flow::Throw
    }
}

/// Who executes a frame. The numbers mean whatever the optimizer likes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameKind {
    Interpreted,
    Evaluated(usize),
    /// Marks where machine code was entered. Its own frames are on the machine stack.
    Native(usize),
}

/// One activation. Only `kind` and `end` mean anything in a frame that is not interpreted.
pub(super) struct Frame {
    pub kind: FrameKind,
    pub code: *const Code,
    /// The instruction that the frame is suspended in, or is about to run.
    pub instruction: *const Op,
    pub registers: *mut Value,
    /// Where the next frame's registers start.
    pub end: *mut Value,
    /// The caller's register for the result, if the interpreter can go straight back to it. Otherwise null.
    pub result: *mut Value,
}

impl Frame {
    /// The code and the place in it, for an interpreted frame.
    pub fn position(&self) -> Option<(&Code, Pc)> {
        (self.kind == FrameKind::Interpreted).then(|| {
            // SAFETY: an interpreted frame keeps its code alive, and points into that code's instructions.
            unsafe { (&*self.code, (*self.code).pc_of(self.instruction)) }
        })
    }
}

/// The frames and their registers. Neither moves, so both can be pointed at.
pub(super) struct Stack {
    frames: *mut [MaybeUninit<Frame>],
    registers: *mut [MaybeUninit<Value>],
    /// The running frame, or with none a sentinel at the bottom.
    pub top: *mut Frame,
    frame_limit: *mut Frame,
    register_limit: *mut Value,
}

impl Stack {
    pub fn new() -> Self {
        let frames = Box::into_raw(Box::<[Frame]>::new_uninit_slice(MAX_FRAMES + RESERVED_FRAMES + 1));
        let registers = Box::into_raw(Box::<[Value]>::new_uninit_slice(MAX_REGISTERS + RESERVED_REGISTERS));
        let (top, first) = (frames.cast::<Frame>(), registers.cast::<Value>());
        // SAFETY: there is room for the sentinel.
        unsafe { top.write(Self::marker(FrameKind::Native(0), first)) };
        let (frame_limit, register_limit) = (top.wrapping_add(MAX_FRAMES), first.wrapping_add(MAX_REGISTERS));
        Stack { frames, registers, top, frame_limit, register_limit }
    }

    fn marker(kind: FrameKind, end: *mut Value) -> Frame {
        Frame { kind, code: ptr::null(), instruction: ptr::null(), registers: end, end, result: ptr::null_mut() }
    }

    #[inline]
    pub fn depth(&self) -> usize {
        // SAFETY: `top` points into `frames`.
        unsafe { self.top.offset_from_unsigned(self.frames.cast::<Frame>()) }
    }

    #[inline(always)]
    pub fn top(&self) -> &Frame {
        // SAFETY: `top` always points at an initialized frame.
        unsafe { &*self.top }
    }

    /// The frames, outermost first.
    pub fn frames(&self) -> &[Frame] {
        // SAFETY: the frames above the sentinel are initialized up to `top`.
        unsafe { std::slice::from_raw_parts(self.frames.cast::<Frame>().add(1), self.depth()) }
    }

    #[inline(always)]
    pub fn has_room(&self, register_count: usize) -> bool {
        self.top < self.frame_limit && self.top().end.wrapping_add(register_count) <= self.register_limit
    }

    pub fn has_reserve(&self, frame_count: usize, register_count: usize) -> bool {
        self.top.wrapping_add(frame_count) <= self.frame_limit.wrapping_add(RESERVED_FRAMES)
            && self.top().end.wrapping_add(register_count) <= self.register_limit.wrapping_add(RESERVED_REGISTERS)
    }

    /// Pushes an interpreted frame at the start of `code`, and gives its registers.
    ///
    /// # Safety
    /// There must be room, `code` must be prepared, and the caller must write every register at once.
    #[inline(always)]
    pub unsafe fn push(&mut self, code: &Code, result: *mut Value) -> *mut Value {
        let registers = self.top().end;
        // SAFETY: the caller checked the room.
        unsafe {
            let end = registers.add(code.layout.register_count);
            self.top = self.top.add(1);
            let instruction = code.layout.instructions;
            self.top.write(Frame { kind: FrameKind::Interpreted, code, instruction, registers, end, result });
        }
        registers
    }

    pub fn trace(&self, tracer: &mut Tracer) {
        let first = self.registers.cast::<Value>();
        // SAFETY: the registers of all frames are consecutive and initialized.
        let registers = unsafe { std::slice::from_raw_parts(first, self.top().end.offset_from_unsigned(first)) };
        registers.iter().for_each(|&value| tracer.value(value));
        self.frames().iter().filter_map(Frame::position).for_each(|(code, _)| tracer.cell(code.cell()));
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: both came from `Box::into_raw`, and hold nothing that needs dropping.
        unsafe { drop((Box::from_raw(self.frames), Box::from_raw(self.registers))) };
    }
}

impl Vm {
    /// How many frames the explicit stack holds.
    #[inline]
    pub fn frame_depth(&self) -> usize {
        self.stack.depth()
    }

    /// Pushes a frame that the optimizer executes, or throws a `RangeError` if the stack is full.
    #[inline]
    pub fn push_frame(&mut self, kind: FrameKind) -> JsResult<()> {
        assert!(kind != FrameKind::Interpreted, "only a call or a deoptimization makes an interpreted frame");
        if !self.stack.has_room(0) {
            return Err(self.stack_overflow());
        }
        self.push_marker(kind);
        Ok(())
    }

    /// Puts a frame that the optimizer executes in the place of the top one, for on-stack replacement.
    pub fn replace_frame(&mut self, kind: FrameKind) {
        self.pop_frame();
        self.push_marker(kind);
    }

    #[inline]
    fn push_marker(&mut self, kind: FrameKind) {
        let marker = Stack::marker(kind, self.stack.top().end);
        // SAFETY: both callers have made sure of room for one frame.
        unsafe {
            self.stack.top = self.stack.top.add(1);
            self.stack.top.write(marker);
        }
    }

    /// Removes the top frame.
    #[inline]
    pub fn pop_frame(&mut self) {
        assert!(self.frame_depth() > 0, "there is no frame to pop");
        self.stack.top = self.stack.top.wrapping_sub(1);
    }

    /// The registers of the top frame. Only an interpreted frame has any.
    pub fn top_registers(&self) -> &[Value] {
        let Frame { registers, end, .. } = *self.stack.top();
        // SAFETY: a frame's registers are initialized.
        unsafe { std::slice::from_raw_parts(registers, end.offset_from_unsigned(registers)) }
    }

    /// Runs the frames above `depth`, starting with `flow`, until the lowest of them returns or throws.
    pub fn run_frames(&mut self, depth: usize, mut flow: Flow) -> JsResult<Value> {
        while self.frame_depth() > depth {
            flow = match self.stack.top().kind {
                FrameKind::Interpreted => interpreter::resume(self, flow),
                FrameKind::Evaluated(activation) => self.optimizer().resume(self, activation, flow),
                FrameKind::Native(_) => unreachable!("whoever enters machine code also removes its marker"),
            };
        }
        match flow {
            Flow::Value(value) => Ok(value),
            Flow::Throw => Err(Thrown),
            Flow::Start => unreachable!("a flow starts only a frame that was pushed"),
        }
    }

    /// The same, where there is mostly nothing left to run.
    #[inline(always)]
    pub fn finish_frames(&mut self, depth: usize, flow: Flow) -> JsResult<Value> {
        match flow {
            Flow::Value(value) if self.frame_depth() == depth => Ok(value),
            _ => self.run_frames(depth, flow),
        }
    }
}
