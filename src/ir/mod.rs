//! The graph, its operators and types, scheduling, the verifier and the printer.

mod access;
mod constants;
mod control_flow;
mod deopt_reason;
mod execute;
mod exit;
mod frame_state;
mod graph;
mod meaning;
mod operator;
mod parameters;
mod printer;
mod properties;
mod representation;
mod schedule;
mod types;
mod verifier;

pub use access::{Allocation, ElementAccess, FieldAccess, Lists, Slot, Storage};
pub use control_flow::{Block, BlockId, ControlFlow};
pub use deopt_reason::DeoptReason;
pub use execute::execute;
pub use exit::ExitHook;
pub use frame_state::{FrameStateInfo, FunctionId, GraphFunction, ObjectLayout, Origin, Resume};
pub use graph::{EdgeKind, Graph, Inputs, NodeId, TypingRule, Use};
pub use meaning::{held_as, meaning};
pub use operator::{Definition, Effects, Layer, Opcode, Operator};
pub use parameters::{Float, Hint, LeadingField, MathFunction, MinusZero, ShapeSet, Target};
pub use printer::{PrintOptions, describe_parameters, describe_value, print, print_node};
pub use representation::{CellTag, Input, Lanes, Output, Rep};
pub use schedule::Schedule;
pub use types::{MAX_SAFE_INTEGER, Type};
pub use verifier::{Malformed, verify, verify_operand_types};
