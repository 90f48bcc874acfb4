//! Instructions with random operands must read back, in an independent disassembler, as what was asked for.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use proptest::prelude::*;
use proptest::sample::select;

use super::Width::{Byte, Dword, Qword, Word};
use super::*;

/// An operand as the disassembler sees it. Sizes are in bits.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Seen {
    General(u8, u8),
    Vector(u8),
    LongVector(u8),
    Memory(Memory, u16),
    Immediate(i64),
}

fn general(register: Register) -> Gpr {
    assert!(!(Register::AH..=Register::BH).contains(&register), "{register:?} is the second byte of another");
    Gpr(register.full_register().number() as u8)
}

fn seen(instruction: &Instruction, operand: u32) -> Seen {
    let register = instruction.op_register(operand);
    match instruction.op_kind(operand) {
        OpKind::Register if register.is_xmm() => Seen::Vector(register.number() as u8),
        OpKind::Register if register.is_ymm() => Seen::LongVector(register.number() as u8),
        OpKind::Register => Seen::General(general(register).0, 8 * register.size() as u8),
        OpKind::Memory => {
            let index = Some(instruction.memory_index()).filter(|&index| index != Register::None).map(general);
            let (shift, displacement) =
                (instruction.memory_index_scale().ilog2() as u8, instruction.memory_displacement32() as i32);
            let memory = Memory { base: general(instruction.memory_base()), index, shift, displacement };
            Seen::Memory(memory, (8 * instruction.memory_size().size()) as u16)
        }
        OpKind::Immediate8 => Seen::Immediate((instruction.immediate8() as i8).into()),
        OpKind::Immediate16 => Seen::Immediate((instruction.immediate16() as i16).into()),
        OpKind::Immediate32 => Seen::Immediate((instruction.immediate32() as i32).into()),
        _ => Seen::Immediate(instruction.immediate(operand) as i64),
    }
}

fn decode(write: impl FnOnce(&mut Assembler)) -> Vec<Instruction> {
    let mut assembler = Assembler::new(1);
    write(&mut assembler);
    Decoder::new(64, &assembler.finish(), DecoderOptions::NONE).into_iter().collect()
}

#[track_caller]
fn reads_as(write: impl FnOnce(&mut Assembler), mnemonic: Mnemonic, operands: &[Seen]) {
    let read = |found: &Instruction| (found.mnemonic(), (0..found.op_count()).map(|at| seen(found, at)).collect());
    assert_eq!(decode(write).iter().map(read).collect::<Vec<(_, Vec<_>)>>(), [(mnemonic, operands.to_vec())]);
}

fn sized(place: impl Into<Place>, width: Width) -> Seen {
    match place.into() {
        Place::Register(number) => Seen::General(number, width.bits()),
        Place::Memory(memory) => Seen::Memory(memory, width.bits().into()),
        Place::Label(_) => unreachable!("labels have a test of their own"),
    }
}

fn double(place: impl Into<Place>) -> Seen {
    match place.into() {
        Place::Register(number) => Seen::Vector(number),
        memory => sized(memory, Qword),
    }
}

fn register() -> impl Strategy<Value = Gpr> {
    (0..16u8).prop_map(Gpr)
}

/// Numbers near the borders between encodings.
fn number() -> impl Strategy<Value = i32> {
    prop_oneof![Just(0), select(&[-129, -128, 127, 128, i32::MIN, i32::MAX]), -300..300, any::<i32>()]
}

fn memory() -> impl Strategy<Value = Memory> {
    (register(), register(), any::<bool>(), 0..4u8, number()).prop_map(
        |(base, index, has_index, shift, displacement)| {
            if has_index && index != RSP {
                Memory::indexed(base, index, shift, displacement)
            } else {
                Memory::at(base, displacement)
            }
        },
    )
}

fn place() -> impl Strategy<Value = Place> {
    prop_oneof![register().prop_map(Place::from), memory().prop_map(Place::from)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn instructions_of_every_width(
        width in select(&[Byte, Word, Dword, Qword]), own in register(), other in place(), memory in memory(), value in number()
    ) {
        let value = match width { Byte => (value as i8).into(), Word => (value as i16).into(), _ => value };
        let (both, with_value) = ([sized(own, width), sized(other, width)], [sized(other, width), Seen::Immediate(value.into())]);
        reads_as(|code| code.mov(width, own, other), Mnemonic::Mov, &both);
        reads_as(|code| code.store(width, memory, own), Mnemonic::Mov, &[sized(memory, width), both[0]]);
        reads_as(|code| code.store_immediate(width, other, value), Mnemonic::Mov, &with_value);
        reads_as(|code| code.test(width, own, other), Mnemonic::Test, &[both[1], both[0]]);
        reads_as(|code| code.test_immediate(width, other, value), Mnemonic::Test, &with_value);
        for (op, name) in [
            (Alu::Add, Mnemonic::Add), (Alu::Or, Mnemonic::Or), (Alu::And, Mnemonic::And),
            (Alu::Subtract, Mnemonic::Sub), (Alu::Xor, Mnemonic::Xor), (Alu::Compare, Mnemonic::Cmp),
        ] {
            reads_as(|code| code.alu(op, width, own, other), name, &both);
            reads_as(|code| code.alu_immediate(op, width, other, value), name, &with_value);
        }
        if matches!(width, Byte | Word) {
            let widened = [sized(own, Dword), both[1]];
            reads_as(|code| code.extend(Extension::Zero(width), own, other), Mnemonic::Movzx, &widened);
            reads_as(|code| code.extend(Extension::Sign(width), own, other), Mnemonic::Movsx, &widened);
        }
    }

    #[test]
    fn instructions_on_words(
        width in select(&[Dword, Qword]), own in register(), second in register(), third in register(),
        other in place(), memory in memory(), value in number(), count in 0..32u8
    ) {
        let (both, count_seen) = ([sized(own, width), sized(other, width)], Seen::Immediate(count.into()));
        let words = [own, second, third].map(|register| sized(register, Dword));
        reads_as(|code| code.lea(width, own, memory), Mnemonic::Lea, &[both[0], Seen::Memory(memory, 0)]);
        reads_as(|code| code.multiply(width, own, other), Mnemonic::Imul, &both);
        let product = [both[0], both[1], Seen::Immediate(value.into())];
        reads_as(|code| code.multiply_immediate(width, own, other, value), Mnemonic::Imul, &product);
        let high = [own, own, second].map(|register| sized(register, Qword));
        reads_as(|code| code.multiply_high(own, second), Mnemonic::Mulx, &high);
        reads_as(|code| code.rotate_right(width, own, other, count), Mnemonic::Rorx, &[both[0], both[1], count_seen]);
        reads_as(|code| code.count_leading_zeros(own, second), Mnemonic::Lzcnt, &words[..2]);
        reads_as(|code| code.test_bit(own, second), Mnemonic::Bt, &words[..2]);
        reads_as(|code| code.move_if(Condition::Less, width, own, other), Mnemonic::Cmovl, &both);
        let widened = [sized(own, Qword), sized(other, Dword)];
        reads_as(|code| code.extend(Extension::Sign(Dword), own, other), Mnemonic::Movsxd, &widened);
        reads_as(|code| code.push(own), Mnemonic::Push, &high[..1]);
        reads_as(|code| code.pop(own), Mnemonic::Pop, &high[..1]);
        reads_as(|code| code.call(other), Mnemonic::Call, &[sized(other, Qword)]);
        reads_as(|code| code.jump_through(other), Mnemonic::Jmp, &[sized(other, Qword)]);
        for (op, name) in [
            (Unary::Not, Mnemonic::Not), (Unary::Negate, Mnemonic::Neg),
            (Unary::Divide, Mnemonic::Div), (Unary::SignedDivide, Mnemonic::Idiv),
        ] {
            reads_as(|code| code.unary(op, width, own), name, &both[..1]);
        }
        for (shift, name, by_register) in [
            (Shift::Left, Mnemonic::Shl, Mnemonic::Shlx), (Shift::Right, Mnemonic::Shr, Mnemonic::Shrx),
            (Shift::SignedRight, Mnemonic::Sar, Mnemonic::Sarx),
        ] {
            reads_as(|code| code.shift_immediate(shift, width, own, count), name, &[both[0], count_seen]);
            reads_as(|code| code.shift(shift, Dword, own, second, third), by_register, &words);
        }
    }

    #[test]
    fn a_constant_fills_its_register(own in register(), high in number(), low in number()) {
        for bits in [low as u32 as u64, low as u64, (high as u64) << 32 | low as u32 as u64] {
            let (width, value) = u32::try_from(bits).map_or((Qword, bits as i64), |word| (Dword, (word as i32).into()));
            reads_as(|code| code.mov_immediate(own, bits), Mnemonic::Mov, &[sized(own, width), Seen::Immediate(value)]);
        }
    }

    #[test]
    fn instructions_on_doubles(
        width in select(&[Dword, Qword]), own in register(), second in register(), other in place(), memory in memory()
    ) {
        let (target, left) = (Xmm(own.0), Xmm(second.0));
        let all = [double(target), double(left), double(other)];
        for (op, name) in [
            (FloatOp::Add, Mnemonic::Vaddsd), (FloatOp::Subtract, Mnemonic::Vsubsd), (FloatOp::Multiply, Mnemonic::Vmulsd),
            (FloatOp::Divide, Mnemonic::Vdivsd), (FloatOp::Min, Mnemonic::Vminsd), (FloatOp::Max, Mnemonic::Vmaxsd),
            (FloatOp::SquareRoot, Mnemonic::Vsqrtsd), (FloatOp::ToSingle, Mnemonic::Vcvtsd2ss),
        ] {
            reads_as(|code| code.float(op, target, left, other), name, &all);
        }
        for (op, name) in [(FloatOp::And, Mnemonic::Vandps), (FloatOp::Or, Mnemonic::Vorps), (FloatOp::Xor, Mnemonic::Vxorps)] {
            reads_as(|code| code.float(op, target, left, left), name, &[all[0], all[1], all[1]]);
        }
        reads_as(|code| code.mov_float(target, memory), Mnemonic::Vmovsd, &[all[0], double(memory)]);
        reads_as(|code| code.store_float(memory, target), Mnemonic::Vmovsd, &[double(memory), all[0]]);
        reads_as(|code| code.bits_to_float(target, second), Mnemonic::Vmovq, &[all[0], sized(second, Qword)]);
        reads_as(|code| code.float_to_bits(second, target), Mnemonic::Vmovq, &[sized(second, Qword), all[0]]);
        reads_as(|code| code.truncate_float(width, own, other), Mnemonic::Vcvttsd2si, &[sized(own, width), all[2]]);
        reads_as(|code| code.compare_floats(target, other), Mnemonic::Vucomisd, &[all[0], all[2]]);
        let rounded = [all[0], all[1], all[1], Seen::Immediate(9)];
        reads_as(|code| code.round(Rounding::Down, target, left), Mnemonic::Vroundsd, &rounded);
    }

    #[test]
    fn instructions_on_vectors(is_long: bool, own in 0..16u8, second in 0..16u8, third in 0..16u8, memory in memory()) {
        let whole = if is_long { Seen::LongVector } else { Seen::Vector };
        let (target, left, right) = (Xmm(own), Xmm(second), Xmm(third));
        let (all, in_memory) = ([own, second, third].map(whole), Seen::Memory(memory, if is_long { 256 } else { 128 }));
        for (op, name) in [
            (Packed::ADD, Mnemonic::Vpaddd), (Packed::SUBTRACT, Mnemonic::Vpsubd), (Packed::MULTIPLY, Mnemonic::Vpmulld),
            (Packed::AND, Mnemonic::Vpand), (Packed::OR, Mnemonic::Vpor), (Packed::XOR, Mnemonic::Vpxor),
            (Packed::SHIFT_LEFT, Mnemonic::Vpsllvd), (Packed::SHIFT_RIGHT, Mnemonic::Vpsrlvd),
            (Packed::SHIFT_SIGNED_RIGHT, Mnemonic::Vpsravd), (Packed::EQUAL, Mnemonic::Vpcmpeqd),
            (Packed::GREATER, Mnemonic::Vpcmpgtd), (Packed::SIGNED_MIN, Mnemonic::Vpminsd),
            (Packed::SIGNED_MAX, Mnemonic::Vpmaxsd), (Packed::UNSIGNED_MIN, Mnemonic::Vpminud),
            (Packed::UNSIGNED_MAX, Mnemonic::Vpmaxud), (Packed::NARROW_TO_UINT16, Mnemonic::Vpackusdw),
            (Packed::NARROW_TO_UINT8, Mnemonic::Vpackuswb), (Packed::on_doubles(FloatOp::Divide), Mnemonic::Vdivpd),
        ] {
            reads_as(|code| code.packed(op, is_long, target, left, right), name, &all);
            reads_as(|code| code.packed(op, is_long, target, left, memory), name, &[all[0], all[1], in_memory]);
        }
        let (blend, blended) = (Packed::blend(left), [all[0], all[1], all[2], all[1]]);
        reads_as(|code| code.packed(blend, is_long, target, left, right), Mnemonic::Vpblendvb, &blended);
        let (shift, shifted) = (Packed::SHIFT_LEFT_BY.with(5), [all[0], all[2], Seen::Immediate(5)]);
        reads_as(|code| code.packed_unary(shift, is_long, target, right), Mnemonic::Vpslld, &shifted);
        reads_as(|code| code.packed_unary(Packed::LOAD, is_long, target, memory), Mnemonic::Vmovdqu, &[all[0], in_memory]);
        reads_as(|code| code.packed_unary(Packed::STORE, is_long, target, memory), Mnemonic::Vmovdqu, &[in_memory, all[0]]);
    }

    #[test]
    fn jumps_and_constants_reach_their_labels(before in 100..150u64, after in 0..200u64, value in number()) {
        let code = decode(|code| {
            let (start, end) = (code.here(), code.label());
            (0..before).for_each(|_| code.trap());
            code.jump_if(Condition::Above, start);
            code.jump(end);
            code.compare_immediate(Dword, Place::Label(end), value);
            (0..after).for_each(|_| code.trap());
            code.bind(end);
            code.ret();
        });
        let ([back, forward, read, ..], Some(end)) = (&code[before as usize..], code.last()) else { unreachable!() };
        assert_eq!((back.mnemonic(), back.near_branch_target()), (Mnemonic::Ja, 0));
        assert_eq!((forward.near_branch_target(), read.ip_rel_memory_address()), (end.ip(), end.ip()));
    }
}
