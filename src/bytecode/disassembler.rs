//! Bytecode as text.

use std::fmt::{self, Display, Formatter};

use super::{Constant, FunctionCode, Literal, Op, Pc, Reg, RegList};

impl Display for Reg {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Reg::CALLEE => out.write_str("callee"),
            Reg::THIS => out.write_str("this"),
            Reg::CONTEXT => out.write_str("context"),
            Reg::NEW_TARGET => out.write_str("new.target"),
            Reg(number) => write!(out, "r{number}"),
        }
    }
}

impl Display for Pc {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "@{}", self.0)
    }
}

impl Display for Literal {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Literal::Undefined => "undefined",
            Literal::Null => "null",
            Literal::True => "true",
            Literal::False => "false",
            Literal::Hole => "hole",
        })
    }
}

impl Display for Constant {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Constant::Number(number) if *number == 0.0 && number.is_sign_negative() => out.write_str("-0"),
            Constant::Number(number) => out.write_str(ryu_js::Buffer::new().format(*number)),
            Constant::String(text) => write!(out, "{:?}", String::from_utf16_lossy(text)),
            Constant::Numbers(numbers) => write!(out, "[{} numbers]", numbers.len()),
            Constant::BigInt(integer) => write!(out, "{integer}n"),
            Constant::InternalName(name) => write!(out, "$${name}"),
            Constant::WellKnownSymbol(name) => write!(out, "Symbol.{name}"),
        }
    }
}

impl Op {
    /// The name of the instruction, as this enum spells it.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl FunctionCode {
    /// The instruction at `pc`, on one line.
    pub fn disassemble_op(&self, pc: Pc) -> String {
        let op = self.op(pc);
        let mut operands: Vec<String> = op.reads().iter().map(Reg::to_string).collect();
        match op {
            Op::LoadInt { value, .. } => operands.push(value.to_string()),
            Op::LoadLiteral { literal, .. } => operands.push(literal.to_string()),
            Op::LoadGlobal { inside_typeof: true, .. } => operands.push("inside typeof".into()),
            Op::CreateContext { scope, .. } => {
                operands.push(format!("[{}]", self.scopes[scope as usize].names.join(", ")))
            }
            Op::LoadContext { depth, slot, immutable, .. } => {
                operands.push(format!("depth {depth}, slot {slot}{}", if immutable { ", immutable" } else { "" }))
            }
            Op::StoreContext { depth, slot, .. } => operands.push(format!("depth {depth}, slot {slot}")),
            Op::Is { test, .. } => operands.push(format!("{test:?}")),
            Op::CreateClosure { function, .. } => {
                operands.push(self.functions[function as usize].display_name.to_string())
            }
            Op::CreateObject { capacity, .. } => operands.push(format!("capacity {capacity}")),
            Op::CallRuntime { function, .. } => operands.insert(0, format!("%{function:?}")),
            Op::Switch { table, .. } => operands.push(format!("from {}", self.jump_tables[table as usize].first)),
            _ => {}
        }
        if let Some(index) = op.constant() {
            let has_object = matches!(op, Op::SetNamed { .. } | Op::DefineNamed { .. });
            let position = if has_object { 1 } else { operands.len() };
            operands.insert(position, self.constants[index.0 as usize].to_string());
        }
        operands.extend(self.jump_targets(pc).map(|target| target.to_string()));
        let assignment = op.dst().map(|dst| format!("{dst} = ")).unwrap_or_default();
        format!("{assignment}{} {}", op.name(), operands.join(", ")).trim_end().to_string()
    }

    /// The listing of this function, followed by those of all the functions inside it.
    pub fn disassemble_all(&self) -> String {
        self.functions.iter().fold(self.to_string(), |text, inner| text + "\n" + &inner.disassemble_all())
    }
}

/// The listing of one function.
impl Display for FunctionCode {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let parameters = RegList { first: Reg::FIRST_PARAMETER, count: self.parameter_count };
        let mut inputs: Vec<String> = parameters.iter().map(|register| register.to_string()).collect();
        inputs.extend(self.argument_list.map(|list| format!("all in {list}")));
        writeln!(out, "function {}({}), {} registers", self.display_name, inputs.join(", "), self.register_count)?;
        for (pc, _) in self.instructions() {
            writeln!(out, "{:4}  {}", pc.0, self.disassemble_op(pc))?;
        }
        self.handlers.iter().try_for_each(|handler| {
            writeln!(
                out,
                "      catch {}..{} into {} at {}",
                handler.start, handler.end, handler.exception, handler.target
            )
        })
    }
}
