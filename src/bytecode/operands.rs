//! What an instruction reads, writes and jumps to, for passes that treat all instructions alike.

use smallvec::SmallVec;

use super::{Binary, ConstantIndex, FunctionCode, Op, Pc, Reg, Site, SiteKind, Unary};

/// Defines an enum of the operators that share an operand layout, and its conversions to and from [`Op`].
macro_rules! operators {
    ($(#[$doc:meta])* $name:ident($operands:ident), $view:ident, $pattern:ident { $($variant:ident $symbol:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
        pub enum $name {
            $($variant,)*
        }

        impl $name {
            /// How JavaScript spells the operator, or the name of a conversion that has no spelling.
            pub fn symbol(self) -> &'static str {
                match self {
                    $(Self::$variant => $symbol,)*
                }
            }

            /// The instruction that applies this operator to `operands`.
            pub fn with(self, operands: $operands) -> Op {
                match self {
                    $(Self::$variant => Op::$variant(operands),)*
                }
            }
        }

        impl Op {
            /// The operator and its operands, if the instruction has that layout.
            #[inline]
            pub fn $view(self) -> Option<($name, $operands)> {
                match self {
                    $(Op::$variant(operands) => Some(($name::$variant, operands)),)*
                    _ => None,
                }
            }
        }

        macro_rules! $pattern {
            ($binding:pat) => { $(Op::$variant($binding))|* };
        }
    };
}

operators! {
    /// The instructions whose operands are a [`Binary`].
    BinaryOp(Binary), as_binary, any_binary {
        Add "+",
        Subtract "-",
        Multiply "*",
        Divide "/",
        Modulus "%",
        Exponentiate "**",
        BitwiseAnd "&",
        BitwiseOr "|",
        BitwiseXor "^",
        ShiftLeft "<<",
        ShiftRight ">>",
        ShiftRightLogical ">>>",
        Equal "==",
        NotEqual "!=",
        StrictEqual "===",
        StrictNotEqual "!==",
        LessThan "<",
        LessThanOrEqual "<=",
        GreaterThan ">",
        GreaterThanOrEqual ">=",
        InstanceOf "instanceof",
        HasProperty "in",
    }
}

operators! {
    /// The instructions whose operands are a [`Unary`].
    UnaryOp(Unary), as_unary, any_unary {
        Negate "-",
        BitwiseNot "~",
        Increment "++",
        Decrement "--",
        ToNumber "+",
        ToNumeric "ToNumeric",
        ToString "ToString",
        ToPrimitiveKey "ToPrimitiveKey",
        IsPristineArray "IsPristineArray",
        ConvertReceiver "ConvertReceiver",
    }
}

impl Op {
    /// The register that it writes.
    #[inline]
    pub fn dst(mut self) -> Option<Reg> {
        self.dst_mut().copied()
    }

    #[inline]
    pub(super) fn dst_mut(&mut self) -> Option<&mut Reg> {
        match self {
            any_binary!(Binary { dst, .. })
            | any_unary!(Unary { dst, .. })
            | Op::Move { dst, .. }
            | Op::LoadInt { dst, .. }
            | Op::LoadLiteral { dst, .. }
            | Op::LoadConstant { dst, .. }
            | Op::LoadGlobal { dst, .. }
            | Op::CreateContext { dst, .. }
            | Op::LoadContext { dst, .. }
            | Op::GetNamed { dst, .. }
            | Op::GetSuper { dst, .. }
            | Op::GetKeyed { dst, .. }
            | Op::Not { dst, .. }
            | Op::TypeOf { dst, .. }
            | Op::Is { dst, .. }
            | Op::CreateClosure { dst, .. }
            | Op::CreateObject { dst, .. }
            | Op::CloneObject { dst, .. }
            | Op::CreateArray { dst, .. }
            | Op::Call { dst, .. }
            | Op::CreateThis { dst, .. }
            | Op::Construct { dst, .. }
            | Op::ConstructResult { dst, .. }
            | Op::CallWithList { dst, .. }
            | Op::CallRuntime { dst, .. } => Some(dst),
            _ => None,
        }
    }

    /// Visits the registers that it reads, in the order of its fields.
    pub fn for_each_read(self, mut visit: impl FnMut(Reg)) {
        let mut all = |registers: &[Reg]| registers.iter().copied().for_each(&mut visit);
        match self {
            any_binary!(Binary { left, right, .. }) => all(&[left, right]),
            any_unary!(Unary { src, .. })
            | Op::Move { src, .. }
            | Op::StoreGlobal { src, .. }
            | Op::Not { src, .. }
            | Op::TypeOf { src, .. }
            | Op::Is { src, .. } => all(&[src]),
            Op::CreateContext { parent: context, .. }
            | Op::LoadContext { context, .. }
            | Op::CreateClosure { context, .. } => all(&[context]),
            Op::StoreContext { src, context, .. } => all(&[src, context]),
            Op::CheckInitialized { value, .. }
            | Op::Switch { value, .. }
            | Op::Return { value }
            | Op::Throw { value } => all(&[value]),
            Op::JumpIfTrue { condition, .. } | Op::JumpIfFalse { condition, .. } => all(&[condition]),
            Op::GetNamed { object, .. } | Op::CloneObject { source: object, .. } => all(&[object]),
            Op::GetSuper { object, receiver, .. } => all(&[object, receiver]),
            Op::SetNamed { object, value, .. } | Op::DefineNamed { object, value, .. } => all(&[object, value]),
            Op::GetKeyed { object, key, .. } => all(&[object, key]),
            Op::SetKeyed { object, key, value, .. } | Op::DefineKeyed { object, key, value, .. } => {
                all(&[object, key, value])
            }
            Op::CreateArray { elements: list, .. } | Op::CallRuntime { args: list, .. } => list.iter().for_each(visit),
            Op::Call { callee, args, .. } => [callee].into_iter().chain(args.iter()).for_each(visit),
            Op::CreateThis { callee, new_target, .. } => all(&[callee, new_target]),
            Op::Construct { callee, new_target, args, .. } => {
                [callee, new_target].into_iter().chain(args.iter()).for_each(visit)
            }
            Op::ConstructResult { result, receiver, .. } => all(&[result, receiver]),
            Op::CallWithList { callee, receiver, new_target, list, .. } => all(&[callee, receiver, new_target, list]),
            Op::LoadInt { .. }
            | Op::LoadLiteral { .. }
            | Op::LoadConstant { .. }
            | Op::LoadGlobal { .. }
            | Op::CreateObject { .. }
            | Op::Jump { .. }
            | Op::JumpLoop { .. } => {}
        }
    }

    /// The registers that it reads, in the order of its fields.
    pub fn reads(self) -> SmallVec<[Reg; 8]> {
        let mut registers = SmallVec::new();
        self.for_each_read(|register| registers.push(register));
        registers
    }

    /// Its feedback slot.
    #[inline]
    pub fn site(mut self) -> Option<Site> {
        self.site_mut().map(|(site, _)| *site)
    }

    /// Its feedback slot, and what that records.
    #[inline]
    pub(super) fn site_mut(&mut self) -> Option<(&mut Site, SiteKind)> {
        match self {
            any_binary!(Binary { site, .. }) | any_unary!(Unary { site, .. }) => Some((site, SiteKind::Operator)),
            Op::LoadGlobal { site, .. } | Op::StoreGlobal { site, .. } => Some((site, SiteKind::Global)),
            Op::GetNamed { site, .. }
            | Op::GetSuper { site, .. }
            | Op::CloneObject { site, .. }
            | Op::SetNamed { site, .. }
            | Op::DefineNamed { site, .. }
            | Op::GetKeyed { site, .. }
            | Op::SetKeyed { site, .. }
            | Op::DefineKeyed { site, .. } => Some((site, SiteKind::Property)),
            Op::Call { site, .. }
            | Op::CreateThis { site, .. }
            | Op::Construct { site, .. }
            | Op::CallWithList { site, .. } => Some((site, SiteKind::Call)),
            Op::CreateObject { site, .. } | Op::CreateArray { site, .. } => Some((site, SiteKind::Allocation)),
            _ => None,
        }
    }

    /// The entry of the constant pool that it uses.
    #[inline]
    pub fn constant(self) -> Option<ConstantIndex> {
        match self {
            Op::LoadConstant { constant: name, .. }
            | Op::LoadGlobal { name, .. }
            | Op::StoreGlobal { name, .. }
            | Op::CheckInitialized { name, .. }
            | Op::GetNamed { name, .. }
            | Op::GetSuper { name, .. }
            | Op::SetNamed { name, .. }
            | Op::DefineNamed { name, .. } => Some(name),
            _ => None,
        }
    }

    /// Where it may jump. The targets of a `Switch` are in its table: see [`FunctionCode::jump_targets`].
    pub fn jump_target(mut self) -> Option<Pc> {
        self.jump_target_mut().copied()
    }

    pub(super) fn jump_target_mut(&mut self) -> Option<&mut Pc> {
        match self {
            Op::Jump { target }
            | Op::JumpIfTrue { target, .. }
            | Op::JumpIfFalse { target, .. }
            | Op::JumpLoop { header: target } => Some(target),
            _ => None,
        }
    }

    /// Whether control can go on to the next instruction.
    pub fn falls_through(self) -> bool {
        !matches!(self, Op::Jump { .. } | Op::JumpLoop { .. } | Op::Return { .. } | Op::Throw { .. })
    }

    /// Whether it can raise an exception that a handler catches.
    pub fn can_throw(self) -> bool {
        !matches!(
            self,
            Op::Move { .. }
                | Op::LoadInt { .. }
                | Op::LoadLiteral { .. }
                | Op::LoadConstant { .. }
                | Op::CreateContext { .. }
                | Op::LoadContext { .. }
                | Op::StoreContext { .. }
                | Op::StrictEqual(_)
                | Op::StrictNotEqual(_)
                | Op::Not { .. }
                | Op::TypeOf { .. }
                | Op::Is { .. }
                | Op::IsPristineArray(_)
                | Op::ConvertReceiver(_)
                | Op::CreateClosure { .. }
                | Op::CreateObject { .. }
                | Op::CreateArray { .. }
                | Op::ConstructResult { .. }
                | Op::Jump { .. }
                | Op::JumpIfTrue { .. }
                | Op::JumpIfFalse { .. }
                | Op::JumpLoop { .. }
                | Op::Switch { .. }
                | Op::Return { .. }
        )
    }
}

impl Pc {
    /// The position in [`FunctionCode::ops`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The instruction after this one.
    pub fn next(self) -> Pc {
        Pc(self.0 + 1)
    }
}

impl FunctionCode {
    /// The instruction at `pc`.
    #[inline]
    pub fn op(&self, pc: Pc) -> Op {
        self.ops[pc.index()]
    }

    /// Every instruction with its place, in order.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = (Pc, Op)> {
        self.ops.iter().enumerate().map(|(index, op)| (Pc(index as u32), *op))
    }

    /// Where the instruction at `pc` may jump. A table can list one target many times.
    pub fn jump_targets(&self, pc: Pc) -> impl Iterator<Item = Pc> {
        let op = self.op(pc);
        let listed = match op {
            Op::Switch { table, .. } => self.jump_tables[table as usize].targets.as_slice(),
            _ => &[],
        };
        op.jump_target().into_iter().chain(listed.iter().copied())
    }

    /// Where control may go from `pc` if nothing is thrown.
    pub fn successors(&self, pc: Pc) -> impl Iterator<Item = Pc> {
        self.op(pc).falls_through().then(|| pc.next()).into_iter().chain(self.jump_targets(pc))
    }
}
