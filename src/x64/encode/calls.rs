//! Encodes frames, calls, requests to the runtime and exits, and notes the site of each.

use std::mem::offset_of;
use std::rc::Rc;

use super::super::assembler::Condition::*;
use super::super::assembler::Width::{Dword, Qword};
use super::super::assembler::{ARGUMENT_REGISTERS, Alu, FLOAT_SCRATCH, Memory, RAX, RDI, RSI, RSP, SCRATCH, Shift};
use super::super::fixed::{self, Direct, Stub, THROWN};
use super::super::instruction::{At, Callee, Held, Home, Op};
use super::super::program::Span;
use super::super::sites::{Location, Request, Site, Task};
use super::Encoder;
use crate::heap::{CellKind, Function, Kinds, Value};
use crate::ir::{Effects, Rep};
use crate::runtime::{CodePoint, EntryData};

impl Encoder<'_> {
    /// Answers whether `op` enters or leaves the function, or calls.
    pub(super) fn encode_call(&mut self, op: Op) -> bool {
        match op {
            Op::Entry => {}
            Op::Move { from, to } => {
                let is_vector =
                    |home| matches!(home, Home::Slot(value) if self.program.registers[value as usize].is_vector);
                self.encode_move(self.location(from), self.location(to), is_vector(from) || is_vector(to));
            }
            Op::EnterFrame => {
                if !std::mem::replace(&mut self.at.has_frame, true) {
                    self.push_frame();
                }
                // A loop is entered only when there is room, since its handlers must not be skipped.
                if !self.options.is_osr {
                    self.asm.compare(Qword, RSP, fixed::POLL_LIMIT);
                    self.rarely(Below, |this| this.serve(Task::CheckStack, &[]));
                }
            }
            Op::LeaveFrame if self.always_has_frame => {}
            Op::LeaveFrame => {
                self.pop_frame();
                self.at.has_frame = false;
            }
            Op::Return(passing) => {
                self.pass(passing);
                if self.at.has_frame {
                    self.pop_frame();
                }
                self.asm.ret();
            }
            Op::Poll => {
                self.asm.compare_immediate(Dword, fixed::INTERRUPT, 0);
                self.rarely(NotEqual, |this| this.serve(Task::Poll, &[]));
            }
            Op::Argument { target, count, index } => {
                self.asm.compare_immediate(Dword, self.gpr(count), index as i32);
                self.load_undefined(self.gpr(target));
                self.asm.move_if(Above, Qword, self.gpr(target), fixed::argument(index as usize));
            }
            Op::NewTarget { target, count } => {
                let target = self.gpr(target);
                self.asm.mov(Qword, SCRATCH, self.gpr(count));
                self.asm.shift_immediate(Shift::Right, Qword, SCRATCH, 32);
                self.add_tag(target, SCRATCH, Value::TAG_OBJECT);
                self.asm.test(Dword, SCRATCH, SCRATCH);
                self.load_undefined(SCRATCH);
                self.asm.move_if(Equal, Qword, target, SCRATCH);
            }
            Op::ArgumentList { target, rep, shape } => {
                let list = self.gpr(target);
                self.asm.mov_wide_immediate(list, shape.into());
                self.asm.call(Stub::ListArguments.address());
                self.asm.test(Dword, list, list);
                self.rarely(Equal, move |this| {
                    this.serve(Task::ArgumentList(this.point()), &[]);
                    this.take_answer(target);
                });
                if rep == Rep::Tagged {
                    self.asm.add_tag(list, list, Value::TAG_OBJECT);
                }
            }
            Op::Operate { target, only_if } => {
                let work = move |this: &mut Self| {
                    let direct = this.call_directly();
                    if let Some(target) = target.filter(|_| direct.is_some_and(Direct::gives_float)) {
                        return this.asm.mov_float(this.xmm(target), FLOAT_SCRATCH);
                    } else if direct.is_none() {
                        this.operate();
                    }
                    if this.graph.opcode(this.instruction().node).effects() == Effects::Checks {
                        this.name(THROWN, || "failed".to_owned());
                        this.asm.compare_immediate(Qword, SCRATCH, THROWN as i32);
                        this.exit_if(Equal);
                    }
                    target.into_iter().for_each(|target| this.take_answer(target));
                };
                match only_if.map(|test| self.test(test)) {
                    Some(condition) => self.rarely(condition, work),
                    None => work(self),
                }
            }
            Op::Catch { target } => {
                self.serve(Task::Catch, &[]);
                self.take_answer(target);
            }
            Op::Throw => {
                self.serve(Task::Throw(self.point()), &self.program.held[self.instruction().held.range()]);
                self.asm.trap();
            }
            Op::Call { callee, count, passing, passes_count, padded_registers } => {
                self.pass(passing);
                if passing.wants_payload(RAX) {
                    self.asm.shift_immediate(Shift::Left, Qword, RAX, 32);
                    self.asm.alu_immediate(Alu::Or, Qword, RAX, count as i32);
                } else if passes_count {
                    self.asm.mov_immediate(RAX, count.into());
                }
                if let Some([first, others @ ..]) = ARGUMENT_REGISTERS.get(count as usize..padded_registers.into()) {
                    self.load_undefined(*first);
                    others.iter().for_each(|&other| self.asm.mov(Qword, other, *first));
                }
                self.call(callee);
            }
            Op::Generic { stub, passing, slot, name } => {
                self.pass(passing);
                let node = self.instruction().node;
                let task = Task::Generic {
                    op: self.graph.op(node),
                    point: self.point(),
                    count: self.graph.values(node).len() as u32,
                };
                let request = self.request(task, &[]);
                self.asm.mov_wide_immediate(RSI, request);
                if slot != 0 {
                    self.asm.mov_immediate(RDI, slot.into());
                }
                if name != 0 || stub == Stub::StoreNamed {
                    self.asm.mov_immediate(RAX, name.into());
                }
                self.asm.call(stub.address());
                self.note_site(true);
            }
            _ => return false,
        }
        true
    }

    fn point(&self) -> CodePoint {
        self.graph.code_point(self.graph.origin(self.instruction().node))
    }

    fn call(&mut self, callee: Callee) {
        match callee {
            Callee::Own => self.asm.call_label(self.start),
            Callee::Builtin => self.asm.call(Stub::CallBuiltin.address()),
            Callee::Entry(entry) => self.asm.call(Memory::region((entry + EntryData::ADDRESS_OFFSET) as usize)),
            Callee::Function | Callee::Unknown(_) => {
                let has_entry = self.asm.label();
                if let Callee::Unknown(kinds) = callee {
                    self.require_callable(kinds, has_entry);
                }
                self.asm.mov(Dword, SCRATCH, Memory::field(RDI, offset_of!(Function, entry)));
                self.asm.bind(has_entry);
                self.asm.call(Memory::field(SCRATCH, EntryData::ADDRESS_OFFSET as usize));
            }
        }
        self.note_site(true);
    }

    /// What is no function gets an entry that throws, so that the call has one return address.
    fn require_callable(&mut self, kinds: Kinds, has_entry: super::Label) {
        let primitive = self.asm.label();
        let object = self.cold(move |this| {
            this.add_tag(RDI, RDI, Value::TAG_OBJECT);
            this.asm.bind(primitive);
            this.asm.store(Qword, fixed::CALLEE, RDI);
            this.name(Stub::NotCallable.as_entry().into(), || "not_callable".to_owned());
            this.asm.mov_immediate(SCRATCH, Stub::NotCallable.as_entry().into());
            this.asm.jump(has_entry);
        });
        if kinds != Kinds::OBJECT {
            self.compare_tag(RDI, Value::TAG_OBJECT);
            self.asm.jump_if(NotEqual, primitive);
            self.asm.mov(Dword, RDI, RDI);
        }
        self.compare_kind(RDI, CellKind::FIRST_CALLABLE);
        self.asm.jump_if(Below, object);
    }

    /// Has the runtime execute the current node, and leave the result in the scratch register.
    pub(super) fn operate(&mut self) {
        let instruction = self.instruction();
        let inputs = &self.program.held[instruction.held.range()][instruction.exit_values as usize..];
        let node = instruction.node;
        self.serve(
            Task::Operate { op: self.graph.op(node), point: self.point(), result: self.graph.rep(node) },
            inputs,
        );
    }

    fn take_answer(&mut self, target: At) {
        match self.location(Home::Operand(target)) {
            Location::Float(target) => self.asm.bits_to_float(target, SCRATCH),
            _ => self.asm.mov(Qword, self.gpr(target), SCRATCH),
        }
    }

    /// Calls the runtime, which answers in the scratch register and keeps all others.
    pub(super) fn serve(&mut self, task: Task, inputs: &[Held]) {
        let request = self.request(task, inputs);
        self.asm.mov_wide_immediate(SCRATCH, request);
        self.call_keeping_registers(if self.program.uses_floats { Stub::Serve } else { Stub::ServeWithoutFloats });
    }

    pub(super) fn call_keeping_registers(&mut self, stub: Stub) {
        if !self.at.has_frame {
            self.push_frame();
        }
        self.asm.call(stub.address());
        self.note_site(self.instruction().op.is_safepoint());
        if !self.at.has_frame {
            self.pop_frame();
        }
    }

    /// The address of a new request.
    fn request(&mut self, task: Task, inputs: &[Held]) -> u64 {
        let inputs = inputs.iter().map(|input| input.map(|home| self.location(home))).collect();
        let request = Rc::new(Request { task, inputs });
        let address = Rc::as_ptr(&request).expose_provenance() as u64;
        self.sites.requests.push(request);
        self.name(address, || match task {
            Task::Generic { op, .. } | Task::Operate { op, .. } => format!("<{}>", op.opcode().name()),
            _ => format!("<{}>", <&str>::from(task)),
        });
        address
    }

    /// Notes the call that was just encoded, and if `has_values` where the instruction's held values are.
    fn note_site(&mut self, has_values: bool) {
        let (instruction, mut all_held) = (self.instruction(), std::mem::take(&mut self.sites.held));
        let passed = instruction.op.passing().map_or(0, |passing| passing.registers().count());
        let values = self.program.held[instruction.held.range()][passed..].iter().filter(|_| has_values);
        let held = Span::append(&mut all_held, values.map(|value| value.map(|home| self.location(home))));
        self.sites.held = all_held;
        let is_lazy_exit = instruction.op.is_call();
        self.sites.sites.push(Site {
            return_offset: self.asm.offset(),
            node: instruction.node,
            held,
            is_lazy_exit,
            catches: is_lazy_exit && self.schedule[self.at.block].terminator == Some(instruction.node),
        });
    }

    /// Each exit is one call, which its return address identifies.
    pub(super) fn encode_exits(&mut self) {
        let [mut with_frame, mut without_frame] = [None; 2];
        for (number, (label, position)) in std::mem::take(&mut self.exits).into_iter().enumerate() {
            self.at = position;
            let (node, offset) = (self.instruction().node, self.asm.offset());
            self.asm.bind(label);
            self.names.label(offset, || format!("exit_{number}"));
            self.names.origin(offset, Some(node), || {
                self.graph.op(node).deopt_reason().map(|reason| reason.name().to_owned())
            });
            let shared = if position.has_frame { &mut with_frame } else { &mut without_frame };
            let shared = *shared.get_or_insert_with(|| self.asm.label());
            self.asm.call_label(shared);
            self.note_site(true);
        }
        self.names.origin(self.asm.offset(), None, || None);
        if let Some(label) = without_frame {
            self.asm.bind(label);
            self.names.label(self.asm.offset(), || "leave_without_frame".to_owned());
            self.asm.pop(SCRATCH);
            self.push_frame();
            self.asm.push(SCRATCH);
        }
        if let Some(label) = with_frame {
            self.asm.bind(label);
            self.names.label(self.asm.offset(), || "leave".to_owned());
        }
        if with_frame.or(without_frame).is_some() {
            self.asm.jump_through(Stub::Deoptimize.address());
        }
    }
}
