//! The scopes of a source and their variables: what each name means, and where its value lives.
//!
//! What the language keeps implicitly (`this`, a method's home object, a private name, a `with` object) is a variable
//! too, under a name that no identifier has. So one rule decides what closures and `eval` capture.

use std::cell::{Cell, OnceCell};
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::eval_scope::EvalScope;
use crate::bytecode::Reg;

pub const THIS: &str = "this";
pub const NEW_TARGET: &str = "new.target";
pub const ARGUMENTS: &str = "arguments";
/// The running constructor, for `super(...)`.
pub const CALLEE: &str = "%callee";
pub const HOME: &str = "%home";
pub const STATIC_HOME: &str = "%staticHome";
/// The function that gives an instance its fields.
pub const FIELDS: &str = "%fields";
/// The private name that marks the objects which have a class's private methods.
pub const BRAND: &str = "%brand";
pub const STATIC_BRAND: &str = "%staticBrand";
/// The object of a `with` statement, or the one that holds what `eval` declared.
pub const DYNAMIC_OBJECT: &str = "%object";
/// The linker's record of a module.
pub const MODULE: &str = "%module";
/// What a module exports by default without naming it. No identifier has this name, as it is a reserved word.
pub const DEFAULT_EXPORT: &str = "default";

/// The position of a write that the source does not spell, which happens as a scope is entered.
pub const ON_ENTRY: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariableId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScopeKind {
    /// What it declares is global.
    Script,
    Module,
    Eval,
    /// The parameters, and the body too unless that has a scope of its own.
    Function,
    /// The body of a coroutine or of a function with expressions among its parameters, or a static block.
    Body,
    Block,
    Switch,
    /// The dead zone in which `for (let x of ...)` evaluates what it iterates.
    LoopHead,
    Catch,
    With,
    Class,
    /// What follows `extends`, which sees the name of its class but not the private names.
    Heritage,
    /// An object literal with methods.
    Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    /// `var`, or a function at the top of a body.
    Var,
    Parameter,
    /// `let` or `class`.
    Let,
    Const,
    BlockFunction,
    /// A catch parameter that is a plain name, which `var` may redeclare.
    CatchParameter,
    /// The name by which a function expression knows itself.
    FunctionName,
    /// Holds the linker's binding, through which it is read.
    Import,
    /// Made up by the compiler, and written once.
    Internal,
    PrivateField,
    /// Holds the method.
    PrivateMethod {
        is_static: bool,
    },
    /// Holds the getter. The setter is under [`setter_name`].
    PrivateAccessor {
        is_static: bool,
        has_getter: bool,
        has_setter: bool,
    },
}

impl VariableKind {
    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Const | Self::FunctionName | Self::Import)
    }

    /// Whether a `var` of the same name cannot be hoisted past it.
    pub fn blocks_hoisting(self) -> bool {
        matches!(self, Self::Let | Self::Const | Self::BlockFunction)
    }
}

pub fn setter_name(private_name: &str) -> String {
    format!("set {private_name}")
}

/// What explanations call a variable. One that the compiler made up is described, in parentheses.
pub fn explained_name(name: &str) -> &str {
    match name {
        CALLEE => "(running constructor)",
        HOME | STATIC_HOME => "(home object of super)",
        FIELDS => "(field initializer)",
        BRAND | STATIC_BRAND => "(brand of private methods)",
        DYNAMIC_OBJECT => "(object of with or eval)",
        MODULE => "(module record)",
        _ if name.starts_with('%') => "(computed key or template)",
        _ => name,
    }
}

/// The variable that keeps what was computed for the node at `position`: a field's key, or a template object.
pub fn cache_name(position: u32) -> String {
    format!("%cached{position}")
}

#[derive(Debug)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub kind: VariableKind,
    pub scope: ScopeId,
    /// From this position on it is sure to be initialized. Zero if it has no dead zone.
    pub initialized_at: u32,
    /// Some use may come in its dead zone, so it must start as the hole.
    pub needs_hole: bool,
    pub is_captured: bool,
    /// The position of its last use, or 0. One by another function counts as coming after all others.
    pub last_use: u32,
    /// The positions that write it, its initialization among them.
    pub writes: SmallVec<[u32; 2]>,
    /// It may be written more than once for each entry of its scope.
    pub is_reassigned: bool,
    /// No write can give it an object, as with the counter of a loop.
    pub holds_only_primitives: bool,
    /// The register in which a call delivers it.
    pub incoming: Option<Reg>,
    /// Its place in its scope's context, if it is captured.
    pub slot: u32,
    /// Its register, while its function is being compiled.
    pub register: Cell<Option<Reg>>,
}

/// What the scope of a function knows about that function.
#[derive(Clone, Copy, Debug, Default)]
pub struct FunctionTraits {
    pub is_arrow: bool,
    pub is_derived_constructor: bool,
    /// It evaluates fields and static blocks, where `arguments` is forbidden.
    pub is_initializer: bool,
    pub has_simple_parameters: bool,
    pub has_parameter_expressions: bool,
    /// The variable, in the scope around the function, that holds its home object.
    pub home: Option<&'static str>,
}

#[derive(Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    /// The outermost scope that runs in the same frame as this one.
    pub frame: ScopeId,
    pub is_strict: bool,
    pub traits: FunctionTraits,
    /// Where it starts; for the scope of a frame, the position at which its closure is made.
    pub entered_at: u32,
    pub loop_depth: u32,
    pub variables: Vec<VariableId>,
    /// The [`name_bit`] of each.
    name_bits: u64,
    pub has_context: bool,
    /// A direct `eval` lies within it.
    pub reaches_eval: bool,
    /// The object that may bind further names here.
    pub dynamic_object: Option<VariableId>,
    /// The variable that starts as the `arguments` object.
    pub arguments: Option<VariableId>,
    /// The start of the first statement that uses `arguments` other than by reading a property of it, or `u32::MAX`.
    pub arguments_escape_at: u32,
    pub has_mapped_arguments: bool,
    /// The register of its context, while its function is being compiled.
    pub context: Cell<Reg>,
    pub frozen: OnceCell<Rc<EvalScope>>,
}

/// What a name means at some place.
pub struct Resolution {
    /// The objects to ask first, from the innermost.
    pub objects: SmallVec<[VariableId; 2]>,
    /// `None` for a global.
    pub variable: Option<VariableId>,
}

#[derive(Debug, Default)]
pub struct ScopeTree<'a> {
    pub scopes: Vec<Scope>,
    pub variables: Vec<Variable<'a>>,
    names: FxHashMap<(ScopeId, &'a str), VariableId>,
    by_position: FxHashMap<(u32, ScopeKind), ScopeId>,
    /// The starts of the functions in blocks that are also given to a `var`.
    pub hoisted_block_functions: FxHashSet<u32>,
    /// The variables that sloppy `eval` code adds to the function that called it.
    pub eval_variables: Vec<&'a str>,
}

impl Index<ScopeId> for ScopeTree<'_> {
    type Output = Scope;
    fn index(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0 as usize]
    }
}

impl IndexMut<ScopeId> for ScopeTree<'_> {
    fn index_mut(&mut self, id: ScopeId) -> &mut Scope {
        &mut self.scopes[id.0 as usize]
    }
}

impl<'a> Index<VariableId> for ScopeTree<'a> {
    type Output = Variable<'a>;
    fn index(&self, id: VariableId) -> &Variable<'a> {
        &self.variables[id.0 as usize]
    }
}

impl IndexMut<VariableId> for ScopeTree<'_> {
    fn index_mut(&mut self, id: VariableId) -> &mut Self::Output {
        &mut self.variables[id.0 as usize]
    }
}

/// A scope's first names are searched one by one, and only later ones are hashed.
const UNINDEXED_NAMES: usize = 12;

/// A rough hash, by which most scopes are passed over.
#[inline(always)]
fn name_bit(name: &str) -> u64 {
    let [first, last] = [name.bytes().next(), name.bytes().next_back()].map(|byte| usize::from(byte.unwrap_or(0)));
    1 << ((first + 5 * last + 11 * name.len()) % 64)
}

impl<'a> ScopeTree<'a> {
    /// Adds the scope of the node that starts at `position`.
    pub fn add_scope(&mut self, kind: ScopeKind, parent: Option<ScopeId>, position: u32) -> ScopeId {
        let id = ScopeId(self.scopes.len() as u32);
        let starts_frame = matches!(kind, ScopeKind::Eval | ScopeKind::Function);
        self.scopes.push(Scope {
            kind,
            parent,
            frame: parent.filter(|_| !starts_frame).map_or(id, |parent| self[parent].frame),
            is_strict: parent.is_some_and(|parent| self[parent].is_strict),
            traits: FunctionTraits::default(),
            entered_at: position,
            loop_depth: 0,
            variables: Vec::new(),
            name_bits: 0,
            has_context: false,
            reaches_eval: false,
            dynamic_object: None,
            arguments: None,
            arguments_escape_at: u32::MAX,
            has_mapped_arguments: false,
            context: Cell::new(Reg::CONTEXT),
            frozen: OnceCell::new(),
        });
        self.by_position.insert((position, kind), id);
        id
    }

    /// The scope of the node that starts at `position`, if it has one of this kind.
    pub fn scope_at(&self, position: u32, kind: ScopeKind) -> Option<ScopeId> {
        self.by_position.get(&(position, kind)).copied()
    }

    /// The variable called `name` in `scope`, which is added unless it is there.
    pub fn declare(&mut self, scope: ScopeId, name: &'a str, kind: VariableKind) -> VariableId {
        let fresh = VariableId(self.variables.len() as u32);
        let id = self.find(scope, name).unwrap_or(fresh);
        if id == fresh {
            if self[scope].variables.len() >= UNINDEXED_NAMES {
                self.names.insert((scope, name), id);
            }
            self[scope].name_bits |= name_bit(name);
            self[scope].variables.push(id);
            if name == DYNAMIC_OBJECT {
                self[scope].dynamic_object = Some(id);
            }
            self.variables.push(Variable {
                name,
                kind,
                scope,
                initialized_at: 0,
                needs_hole: false,
                is_captured: false,
                last_use: 0,
                writes: SmallVec::new(),
                is_reassigned: false,
                holds_only_primitives: false,
                incoming: None,
                slot: 0,
                register: Cell::new(None),
            });
        }
        id
    }

    /// `scope` and the scopes around it, from the innermost.
    pub fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    #[inline]
    pub fn find(&self, scope: ScopeId, name: &str) -> Option<VariableId> {
        let Scope { name_bits, variables, .. } = &self[scope];
        if name_bits & name_bit(name) == 0 {
            return None;
        }
        let early = variables.iter().take(UNINDEXED_NAMES).find(|&&variable| self[variable].name == name);
        early.or_else(|| variables.get(UNINDEXED_NAMES).and_then(|_| self.names.get(&(scope, name)))).copied()
    }

    /// Finds a variable that the compiler made up, which no object can shadow.
    pub fn find_internal(&self, from: ScopeId, name: &str) -> Option<VariableId> {
        if name == HOME {
            let method = &self[self.receiver_scope(from)];
            return self.find(method.parent?, method.traits.home?);
        }
        let mut is_hidden = false;
        self.ancestors(from).find_map(|scope| {
            let found = self.find(scope, name).filter(|_| !is_hidden);
            is_hidden = self[scope].kind == ScopeKind::Heritage && name.starts_with('#');
            found
        })
    }

    pub fn resolve(&self, from: ScopeId, name: &str) -> Resolution {
        let mut objects = SmallVec::new();
        for scope in self.ancestors(from).take_while(|&scope| self[scope].kind != ScopeKind::Script) {
            let variable = self.find(scope, name);
            // A function's own name lies outside the variables that `eval` adds to it.
            if variable.is_none_or(|variable| self[variable].kind == VariableKind::FunctionName) {
                objects.extend(self[scope].dynamic_object);
            }
            if variable.is_some() {
                return Resolution { objects, variable };
            }
        }
        Resolution { objects, variable: None }
    }

    /// The scope that gives `this` its meaning in `from`.
    pub fn receiver_scope(&self, from: ScopeId) -> ScopeId {
        let binds_this = |scope: &Scope| scope.kind == ScopeKind::Function && !scope.traits.is_arrow;
        let found = self.ancestors(from).find(|&scope| binds_this(&self[scope]) || self[scope].parent.is_none());
        found.expect("the outermost scope qualifies")
    }

    /// The scope to which a `var` in `from` belongs.
    pub fn var_scope(&self, from: ScopeId) -> ScopeId {
        let holds_vars = |scope: &Scope| match scope.kind {
            ScopeKind::Script | ScopeKind::Module | ScopeKind::Function | ScopeKind::Body => true,
            ScopeKind::Eval => scope.is_strict,
            _ => false,
        };
        self.ancestors(from).find(|&scope| holds_vars(&self[scope])).expect("the outermost scope holds variables")
    }

    /// The variable that `var name` in `var_scope` stands for, if it exists already.
    pub fn find_var(&self, var_scope: ScopeId, name: &str) -> Option<VariableId> {
        // A coroutine's body has its own scope only because it has its own frame.
        let parameters = self[var_scope].parent.filter(|&parent| {
            self[var_scope].kind == ScopeKind::Body
                && self[var_scope].frame == var_scope
                && !self[parent].traits.has_parameter_expressions
        });
        let parameter = || self.find(parameters?, name).filter(|&found| self[found].kind == VariableKind::Parameter);
        self.find(var_scope, name).filter(|&found| self[found].kind != VariableKind::FunctionName).or_else(parameter)
    }

    /// Whether a use at `position` in `from` may find the variable uninitialized.
    pub fn may_be_uninitialized(&self, variable: VariableId, from: ScopeId, mut position: u32) -> bool {
        let variable = &self[variable];
        if variable.initialized_at == 0 {
            return false;
        }
        let home = &self[variable.scope];
        let mut frame = self[from].frame;
        while frame != home.frame {
            position = self[frame].entered_at;
            frame = self[self[frame].parent.expect("the variable's scope is further out")].frame;
        }
        // A `case` can jump over a declaration.
        position < variable.initialized_at || home.kind == ScopeKind::Switch
    }
}
