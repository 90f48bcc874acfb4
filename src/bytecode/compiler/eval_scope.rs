//! What a direct `eval` needs to know of the scopes around its call, kept after the syntax tree is gone.

use std::rc::Rc;

use super::scopes::{FunctionTraits, ScopeId, ScopeKind, ScopeTree, VariableKind};

/// A scope as it was compiled.
#[derive(Debug)]
pub struct EvalScope {
    parent: Option<Rc<EvalScope>>,
    kind: ScopeKind,
    starts_frame: bool,
    pub(super) is_strict: bool,
    traits: FunctionTraits,
    has_context: bool,
    variables: Vec<FrozenVariable>,
}

impl EvalScope {
    /// How many scopes this one and those around it are.
    pub(super) fn depth(&self) -> usize {
        std::iter::successors(Some(self), |scope| scope.parent.as_deref()).count()
    }
}

#[derive(Debug)]
struct FrozenVariable {
    name: Box<str>,
    kind: VariableKind,
    slot: u32,
    needs_hole: bool,
    is_reassigned: bool,
}

impl<'a> ScopeTree<'a> {
    pub fn freeze(&self, id: ScopeId) -> Rc<EvalScope> {
        let scope = &self[id];
        let freeze = || {
            let captured =
                scope.variables.iter().map(|&variable| &self[variable]).filter(|variable| variable.is_captured);
            Rc::new(EvalScope {
                parent: scope.parent.map(|parent| self.freeze(parent)),
                kind: scope.kind,
                starts_frame: scope.frame == id,
                is_strict: scope.is_strict,
                traits: scope.traits,
                has_context: scope.has_context,
                variables: captured
                    .map(|variable| FrozenVariable {
                        name: variable.name.into(),
                        kind: variable.kind,
                        slot: variable.slot,
                        needs_hole: variable.needs_hole,
                        is_reassigned: variable.is_reassigned,
                    })
                    .collect(),
            })
        };
        scope.frozen.get_or_init(freeze).clone()
    }

    /// Adds `innermost` and the scopes around it to an empty tree.
    pub fn thaw(&mut self, innermost: &'a Rc<EvalScope>) -> ScopeId {
        let chain: Vec<_> = std::iter::successors(Some(innermost), |scope| scope.parent.as_ref()).collect();
        let mut parent = None;
        for frozen in chain.into_iter().rev() {
            let id = self.add_scope(frozen.kind, parent, u32::MAX);
            let scope = &mut self[id];
            if frozen.starts_frame {
                scope.frame = id;
            }
            scope.is_strict = frozen.is_strict;
            scope.traits = frozen.traits;
            scope.has_context = frozen.has_context;
            scope.entered_at = 0;
            scope.frozen = frozen.clone().into();
            for source in &frozen.variables {
                let variable = self.declare(id, &source.name, source.kind);
                let variable = &mut self[variable];
                variable.is_captured = true;
                variable.slot = source.slot;
                variable.needs_hole = source.needs_hole;
                variable.is_reassigned = source.is_reassigned;
                variable.initialized_at = if source.needs_hole { u32::MAX } else { 0 };
            }
            parent = Some(id);
        }
        parent.expect("the chain is not empty")
    }
}
