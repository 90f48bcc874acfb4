//! Unchecked access to the running frame.
//!
//! Its safety rests on the compiler: every register, site, constant and jump target of an instruction exists in its
//! function, each site has the layout that its instruction implies, and the last instruction does not fall through.

use crate::bytecode::{ConstantIndex, Op, Pc, Reg, RegList, Site};
use crate::heap::Value;
use crate::runtime::feedback::SlotLayout;
use crate::runtime::{Code, CodePoint, Slot, Vm};

/// The parts of the top frame that the interpreter keeps in machine registers.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    instruction: *const Op,
    registers: *mut Value,
    slots: *mut Slot,
    code: *const Code,
}

impl Cursor {
    /// The top frame must be an interpreted one, and the cursor is good until that is popped.
    #[inline(always)]
    pub fn of_top_frame(vm: &Vm) -> Cursor {
        let frame = vm.stack.top();
        // SAFETY: an interpreted frame keeps its code alive.
        let slots = unsafe { (*frame.code).layout.slots };
        Cursor { instruction: frame.instruction, registers: frame.registers, slots, code: frame.code }
    }

    /// Tells the top frame which instruction it is in.
    #[inline(always)]
    pub fn save(self, vm: &mut Vm) {
        // SAFETY: the top frame is initialized.
        unsafe { (*vm.stack.top).instruction = self.instruction };
    }

    #[inline(always)]
    pub fn code<'frame>(self) -> &'frame Code {
        // SAFETY: the frame keeps its code alive.
        unsafe { &*self.code }
    }

    #[inline(always)]
    pub fn op<'frame>(self) -> &'frame Op {
        // SAFETY: the cursor is at an instruction of its code.
        unsafe { &*self.instruction }
    }

    #[inline(always)]
    pub fn pc(self) -> Pc {
        // SAFETY: the cursor is at an instruction of its code.
        unsafe { self.code().pc_of(self.instruction) }
    }

    #[inline(always)]
    pub fn point(self) -> CodePoint {
        CodePoint { code: self.code().cell(), pc: self.pc() }
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        self.instruction = self.instruction.wrapping_add(1);
    }

    #[inline(always)]
    pub fn jump(&mut self, target: Pc) {
        self.instruction = self.code().layout.instructions.wrapping_add(target.0 as usize);
    }

    #[inline(always)]
    pub fn place(self, register: Reg) -> *mut Value {
        debug_assert!(usize::from(register.0) < self.code().layout.register_count);
        self.registers.wrapping_add(usize::from(register.0))
    }

    #[inline(always)]
    pub fn get(self, register: Reg) -> Value {
        // SAFETY: the register exists and is initialized.
        unsafe { self.place(register).read() }
    }

    #[inline(always)]
    pub fn set(self, register: Reg, value: Value) {
        // SAFETY: the register exists.
        unsafe { self.place(register).write(value) }
    }

    /// The values stay as they are while the instruction runs, since no other frame writes to this one.
    #[inline(always)]
    pub fn list<'instruction>(self, list: RegList) -> &'instruction [Value] {
        // SAFETY: the registers exist and are initialized.
        unsafe { std::slice::from_raw_parts(self.registers.add(usize::from(list.first.0)), list.count.into()) }
    }

    /// The receiver and the arguments of a call.
    #[inline(always)]
    pub fn receiver_and_arguments<'instruction>(self, list: RegList) -> (Value, &'instruction [Value]) {
        (self.get(list.first), self.list(RegList { first: Reg(list.first.0 + 1), count: list.count - 1 }))
    }

    #[inline(always)]
    pub fn constant(self, index: ConstantIndex) -> Value {
        // SAFETY: the constant exists, and the code is prepared.
        unsafe { *self.code().constants.get_unchecked(index.0 as usize) }
    }

    /// The slot may be read and counted in. Storing a cell in it needs the code's barrier, and so a slow path.
    #[inline(always)]
    pub fn slot<'instruction, T: SlotLayout>(self, site: Site) -> &'instruction mut T {
        debug_assert_eq!(self.code().bytecode().sites[site.0 as usize], T::KIND);
        // SAFETY: the site exists and has this layout, and no other reference to it is live.
        unsafe { &mut *self.slots.add(site.0 as usize).cast() }
    }

    /// Gives the instruction its result, and goes on to the next.
    #[inline(always)]
    pub fn finish_with(&mut self, result: Value) {
        if let Some(dst) = self.op().dst() {
            self.set(dst, result);
        }
        self.advance();
    }
}
