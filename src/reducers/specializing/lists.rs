//! Lists of arguments whose elements are still the values that they were made from.

use crate::bytecode::RuntimeFunction::{AppendSpread, CreateRest, CreateSloppyArguments, CreateStrictArguments};
use crate::heap::Key;
use crate::ir::{EdgeKind, NodeId, Opcode, Operator, Use};
use crate::reducers::Reducing;
use crate::runtime::{Builtin, Intrinsic};

pub const APPLY: Builtin = Builtin { holder: Some(Intrinsic::FunctionPrototype), name: "apply" };

impl Reducing<'_> {
    /// The values of `list`, if it is an inlined call's own array or `arguments`, and nothing can change it.
    pub fn untouched_list(&self, list: NodeId) -> Option<&[NodeId]> {
        let list = self.list_behind(list)?;
        (self.graph.opcode(list) == Opcode::JSCreateArgumentList && self.is_only_read(list))
            .then(|| self.graph.values(list))
    }

    /// `list` itself, or the array that it copies if it is an `arguments` object that nothing can change.
    pub fn list_behind(&self, list: NodeId) -> Option<NodeId> {
        match self.graph.op(list) {
            Operator::JSCallRuntime(CreateStrictArguments | CreateSloppyArguments) => {
                self.is_only_read(list).then(|| self.graph.value(list, 0))
            }
            _ => Some(list),
        }
    }

    /// Whether `list` is an array of arguments that a function made for itself.
    pub fn is_own_list(&self, list: NodeId) -> bool {
        self.graph.is_argument_list(list) || self.graph.op(list) == Operator::JSCallRuntime(CreateRest)
    }

    /// Whether no use of `list` writes to it or lets it escape. A frame state does neither while this code runs.
    pub fn is_only_read(&self, list: NodeId) -> bool {
        self.graph.uses(list).filter(|edge| edge.kind == EdgeKind::Value).all(|Use { user, index, .. }| {
            match self.graph.op(user) {
                Operator::FrameState(_) | Operator::JSIsPristineArray | Operator::ObjectIs(_) => true,
                Operator::CheckMaps(_) | Operator::CompareMaps(_) => true,
                Operator::JSLoadNamed { name } => name == Key::LENGTH,
                Operator::JSCallRuntime(CreateRest | CreateStrictArguments | CreateSloppyArguments) => index == 0,
                Operator::JSCallRuntime(AppendSpread) => index == 1,
                Operator::JSCallWithArrayLike => index == 3,
                Operator::JSCall(_) => {
                    index == 3
                        && self.known_value(self.graph.value(user, 0)).and_then(|callee| self.vm.builtin_of(callee))
                            == Some(APPLY)
                }
                _ => false,
            }
        })
    }
}
