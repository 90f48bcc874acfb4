//! Entering scopes, and reading and writing their variables.

use std::rc::Rc;

use super::emitter::Emitter;
use super::scopes::*;
use crate::bytecode::*;

impl<'a> Emitter<'a> {
    /// Runs `emit` inside the scope of the node that starts at `position`, if that has one.
    pub fn in_scope(&mut self, kind: ScopeKind, position: u32, emit: impl FnOnce(&mut Self)) {
        let outer = self.scope;
        self.with_temporaries(|this| {
            if let Some(scope) = this.tree.scope_at(position, kind) {
                this.enter_scope(scope);
            }
            emit(this);
        });
        self.scope = outer;
    }

    /// Gives the variables of `id` their registers and their context.
    pub fn enter_scope(&mut self, id: ScopeId) {
        let scope = &self.tree[id];
        self.place_variables(id);
        self.scope = id;
        if scope.has_context {
            let context = self.temporary();
            self.create_context(context);
            scope.context.set(context);
        }
    }

    pub fn place_variables(&mut self, scope: ScopeId) {
        self.tree[scope].variables.iter().for_each(|&variable| self.place_variable(variable));
    }

    fn place_variable(&mut self, id: VariableId) {
        let variable = &self.tree[id];
        let is_global = self.tree[variable.scope].kind == ScopeKind::Script && variable.kind != VariableKind::Internal;
        let register = match variable.incoming {
            // Its own function can go on using the register of a captured variable that never changes.
            Some(_) if variable.is_captured && (variable.is_reassigned || variable.needs_hole) => return,
            Some(incoming) if !variable.needs_hole || variable.name == THIS => incoming,
            _ if variable.is_captured || is_global || [HOME, STATIC_HOME].contains(&variable.name) => return,
            _ => {
                let was_used = self.owners.len() < usize::from(self.code.register_count);
                let register = self.temporary();
                if variable.kind == VariableKind::Var && was_used {
                    self.load(register, Literal::Undefined);
                }
                register
            }
        };
        if variable.needs_hole {
            self.load(register, Literal::Hole);
        }
        variable.register.set(Some(register));
        self.owners[register.index()] = Some(id);
    }

    /// Makes a context for the current scope.
    pub fn create_context(&mut self, dst: Reg) {
        let scope = &self.tree[self.scope];
        let mut captured: Vec<_> =
            scope.variables.iter().map(|&id| &self.tree[id]).filter(|it| it.is_captured).collect();
        captured.sort_by_key(|variable| variable.slot);
        self.code.scopes.push(Rc::new(ScopeLayout {
            names: captured.iter().map(|variable| variable.name.into()).collect(),
            lexical_count: captured.iter().filter(|variable| variable.needs_hole).count() as u32,
        }));
        let parent = scope.parent.map_or(Reg::CONTEXT, |parent| self.context_in(parent));
        self.emit(Op::CreateContext { dst, parent, scope: self.code.scopes.len() as u32 - 1 });
    }

    /// Replaces the current scope's context by a copy, so that closures made so far keep the old values.
    pub fn renew_context(&mut self) {
        let scope = &self.tree[self.scope];
        let tree = self.tree;
        let captured = || scope.variables.iter().copied().filter(|&id| tree[id].is_captured);
        if !captured().any(|id| tree[id].is_reassigned) {
            return;
        }
        self.with_temporaries(|this| {
            let (old, copy, value) = (scope.context.get(), this.temporary(), this.temporary());
            this.create_context(copy);
            for id in captured() {
                let (slot, label) = (tree[id].slot, this.slot_label(id));
                this.emit(Op::LoadContext { dst: value, context: old, depth: 0, slot, immutable: false, label });
                this.emit(Op::StoreContext { src: value, context: copy, depth: 0, slot, label });
            }
            this.copy(old, copy);
        });
    }

    /// Names the slot of a captured variable, for explanations.
    pub fn slot_label(&mut self, id: VariableId) -> u32 {
        let names = &mut self.code.slot_names;
        *self.slot_labels.entry(id).or_insert_with(|| {
            let last_write = self.tree[id].writes.iter().copied().rfind(|&position| position != ON_ENTRY);
            names.push(SlotName {
                last_write,
                text: match self.tree[id].kind {
                    VariableKind::Import => format!("(import {})", self.tree[id].name).into(),
                    _ => explained_name(self.tree[id].name).into(),
                },
                is_saved_register: false,
            });
            names.len() as u32 - 1
        })
    }

    /// Whether `scope` runs in this frame.
    fn is_local(&self, scope: ScopeId) -> bool {
        self.tree[scope].frame == self.tree[self.scope].frame
    }

    /// The register of the innermost context that `scope` sees.
    fn context_in(&self, scope: ScopeId) -> Reg {
        let mut local = self.tree.ancestors(scope).take_while(|&scope| self.is_local(scope));
        local.find(|&scope| self.tree[scope].has_context).map_or(Reg::CONTEXT, |scope| self.tree[scope].context.get())
    }

    pub fn current_context(&self) -> Reg {
        self.context_in(self.scope)
    }

    /// A register, and how many parents lead from its context to that of `scope`.
    fn path_to(&self, scope: ScopeId) -> (Reg, u16) {
        if self.is_local(scope) {
            return (self.tree[scope].context.get(), 0);
        }
        let outside = self.tree.ancestors(self.tree[self.scope].frame).skip(1);
        let between = outside.take_while(|&outer| outer != scope).filter(|&outer| self.tree[outer].has_context);
        (Reg::CONTEXT, between.count() as u16)
    }

    /// The register from which this function reads a variable, if it has one.
    pub fn register_of(&self, id: VariableId) -> Option<Reg> {
        let variable = &self.tree[id];
        variable.register.get().filter(|_| self.is_local(variable.scope))
    }

    /// Reads a variable, be it the hole.
    pub fn load_unchecked(&mut self, dst: Reg, id: VariableId) {
        let variable = &self.tree[id];
        match self.register_of(id) {
            Some(register) => self.copy(dst, register),
            None => {
                let (context, depth) = self.path_to(variable.scope);
                let label = self.slot_label(id);
                self.emit(Op::LoadContext {
                    label,
                    dst,
                    context,
                    depth,
                    slot: variable.slot,
                    immutable: !variable.is_reassigned,
                });
            }
        }
    }

    /// A register that holds the variable as it is used at `position`: its own, or else `spare`.
    pub fn read_variable(&mut self, id: VariableId, position: u32, spare: Reg) -> Reg {
        let value = self.register_of(id).unwrap_or(spare);
        self.load_unchecked(value, id);
        if self.tree.may_be_uninitialized(id, self.scope, position) {
            let name = self.string(self.tree[id].name);
            self.emit(Op::CheckInitialized { value, name });
        }
        if self.tree[id].kind == VariableKind::Import {
            self.read_import(value);
        }
        value
    }

    pub fn load_variable(&mut self, dst: Reg, id: VariableId, position: u32) {
        self.with_temporaries(|this| {
            let may_throw =
                this.tree[id].kind == VariableKind::Import || this.tree.may_be_uninitialized(id, this.scope, position);
            let spare = if may_throw { this.scratch_for(dst) } else { dst };
            let value = this.read_variable(id, position, spare);
            this.copy(dst, value);
        });
    }

    /// Writes a variable without any check.
    pub fn store_variable(&mut self, id: VariableId, src: Reg) {
        let variable = &self.tree[id];
        if let Some(register) = self.register_of(id) {
            self.copy(register, src);
        }
        if variable.is_captured {
            let (context, depth) = self.path_to(variable.scope);
            let label = self.slot_label(id);
            self.emit(Op::StoreContext { src, context, depth, slot: variable.slot, label });
        }
    }

    pub fn internal(&self, name: &str) -> VariableId {
        self.tree.find_internal(self.scope, name).expect("the analysis declared it")
    }

    /// A register that holds a variable which the compiler made up.
    pub fn read_internal(&mut self, name: &str) -> Reg {
        self.variable_value(self.internal(name), self.span.start)
    }

    pub fn variable_value(&mut self, id: VariableId, position: u32) -> Reg {
        let spare = self.register_of(id).unwrap_or_else(|| self.temporary());
        self.read_variable(id, position, spare)
    }

    /// Initializes a variable that the compiler made up, if the current scope has it.
    pub fn initialize_internal(&mut self, name: &str, src: Reg) {
        if let Some(variable) = self.tree.find(self.scope, name) {
            self.store_variable(variable, src);
        }
    }

    /// Keeps the value now in `register` safe from the code in `later`, which might assign the variable that lives there.
    pub fn preserve(&mut self, register: Reg, later: Span) -> Reg {
        let is_assigned = self.owner(register).is_some_and(|variable| {
            let writes = &self.tree[variable].writes;
            writes.get(writes.partition_point(|&position| position < later.start)).is_some_and(|&next| next < later.end)
        });
        if is_assigned { self.fresh(register) } else { register }
    }
}
