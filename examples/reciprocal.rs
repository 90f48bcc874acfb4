//! Adds a reducer that turns `x / 8` into `x * 0.125`, and prints what it decided.

use fanlight::{Engine, Graph, Node, Opcode, Reducer, Rewrite, reasons};

reasons! {
    /// {divisor} is a power of two, so multiplying by its reciprocal gives the same bits.
    ExactReciprocal,
    /// No double holds 1/{divisor} exactly, so the division stays.
    InexactReciprocal,
}

pub struct Reciprocal;

// SAFETY: both forms round the same exact quotient once, and the operands of a NumberDivide are numbers.
unsafe impl Reducer for Reciprocal {
    fn reduce(&self, graph: &mut Graph, node: Node) -> Option<Rewrite> {
        let [dividend, divisor] = graph.operands(node, Opcode::NumberDivide)?;
        let divisor = graph.as_number(divisor)?;
        graph.fact("divisor", divisor);
        let is_power_of_two = divisor.is_normal() && divisor.to_bits().trailing_zeros() >= 52;
        if !is_power_of_two {
            return graph.refuse(Reason::InexactReciprocal);
        }
        let reciprocal = graph.number(1.0 / divisor);
        let product = graph.add(Opcode::NumberMultiply, &[dividend, reciprocal]);
        Some(Rewrite::new(product, Reason::ExactReciprocal))
    }
}

pub const SCRIPT: &str = "function blend(a, b) { return a / 8 + b / 10 }
let sum = 0;
for (let i = 0; i < 600; i++) sum += blend(i, i + 0.5);
sum";

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut engine = Engine::builder().reducer(Reciprocal).traced().build()?;
    engine.eval("blend.js", SCRIPT)?;
    print!("{}", engine.trace().explain());
    Ok(())
}
