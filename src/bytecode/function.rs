//! What the compiler makes of a script. Nothing here refers to a heap.

use std::rc::Rc;

use super::{EvalScope, Op, Pc, Reg, Site, Source, Span};

/// Text as JavaScript holds it: UTF-16 code units, lone surrogates included.
pub type Text = Box<[u16]>;

/// An entry of a constant pool.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Number(f64),
    /// A run of a long literal, as an array that no script sees.
    Numbers(Box<[f64]>),
    String(Text),
    BigInt(num_bigint::BigInt),
    /// The key of an internal slot, which builtins spell `object.$$name`. As the name of a global, it is the
    /// library's own function of that name, which no script can reach or replace.
    InternalName(Box<str>),
    /// `Symbol.iterator` and its kin, by the name after the dot.
    WellKnownSymbol(Box<str>),
}

/// What a feedback slot records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    Operator,
    Global,
    Property,
    Call,
    Allocation,
}

/// How a function may be called, and which own properties it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// The top level of a script, a module or an `eval`.
    TopLevel,
    /// `function`: callable and a base constructor.
    Normal,
    Arrow,
    /// Methods, accessors, and the functions that the compiler makes up.
    Method,
    /// The bytecode of a class constructor throws by itself when `new.target` is `undefined`.
    BaseClassConstructor,
    /// Its bytecode also checks its own result, so it returns only objects.
    DerivedClassConstructor,
    Generator,
    Async,
    AsyncGenerator,
}

/// A range of instructions whose exceptions go to `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: Pc,
    /// Exclusive.
    pub end: Pc,
    /// Lies after the range.
    pub target: Pc,
    /// Receives what was thrown.
    pub exception: Reg,
}

/// The targets of an [`Op::Switch`] for the integers from `first` up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JumpTable {
    pub first: i32,
    pub targets: Vec<Pc>,
}

/// The slots of the contexts that one scope makes.
#[derive(Debug, Default)]
pub struct ScopeLayout {
    /// One name for each slot, for explanations.
    pub names: Vec<Box<str>>,
    /// This many slots, at the start, begin as the hole. The others begin as `undefined`.
    pub lexical_count: u32,
}

/// What explanations call the context slot that an instruction accesses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotName {
    pub text: Box<str>,
    /// The slot keeps a register while a generator or an async function is suspended.
    pub is_saved_register: bool,
    /// The position of the last assignment to the variable in the source.
    pub last_write: Option<u32>,
}

/// A compiled function.
#[derive(Debug)]
pub struct FunctionCode {
    /// Its `name` property.
    pub name: Text,
    /// What traces call it: its name, or else the variable or property that it was assigned to.
    pub display_name: Box<str>,
    /// The class or object of which it is a method, for stack traces.
    pub owner_name: Option<Rc<str>>,
    pub kind: FunctionKind,
    pub is_strict: bool,
    /// If it is sloppy, the classes in it, whose heritage and keys are strict all the same.
    pub strict_spans: Vec<Span>,
    /// It is the body of a generator, an async function or a module, and each call resumes it.
    pub is_resumable: bool,
    pub source: Rc<Source>,
    pub span: Span,
    /// Its `length` property.
    pub length: u16,
    /// How many arguments arrive in registers, from [`Reg::FIRST_PARAMETER`] on.
    pub parameter_count: u16,
    pub register_count: u16,
    /// On entry this register holds a fresh array of all the arguments, from which `arguments` and a rest
    /// parameter are made. No frame needs to remember its actual arguments in any other way.
    pub argument_list: Option<Reg>,
    /// How many properties a constructor appears to give its receiver.
    pub expected_properties: u16,
    pub ops: Vec<Op>,
    /// The source of each instruction.
    pub spans: Vec<Span>,
    pub constants: Vec<Constant>,
    pub sites: Vec<SiteKind>,
    /// Inner ranges come before those around them.
    pub handlers: Vec<Handler>,
    pub jump_tables: Vec<JumpTable>,
    pub scopes: Vec<Rc<ScopeLayout>>,
    pub slot_names: Vec<SlotName>,
    pub functions: Vec<Rc<FunctionCode>>,
    /// The source of what each call calls and of what each object pattern takes apart, in the order of the sites.
    pub operands: Vec<(Site, Span)>,
    /// The scope around each direct `eval`.
    pub eval_scopes: Vec<Rc<EvalScope>>,
}

impl FunctionCode {
    /// Whether the instruction at `pc` is strict code.
    pub fn is_strict_at(&self, pc: Pc) -> bool {
        let covers = |span: &Span| (span.start..span.end).contains(&self.spans[pc.index()].start);
        self.is_strict || self.strict_spans.iter().any(covers)
    }

    /// The handler that catches what the instruction at `pc` throws.
    pub fn handler_at(&self, pc: Pc) -> Option<&Handler> {
        self.handlers.iter().find(|handler| (handler.start..handler.end).contains(&pc))
    }

    /// The name of the context slot that the instruction at `pc` accesses, if it accesses one.
    pub fn slot_name(&self, pc: Pc) -> Option<&SlotName> {
        match self.op(pc) {
            Op::LoadContext { label, .. } | Op::StoreContext { label, .. } => self.slot_names.get(label as usize),
            _ => None,
        }
    }

    /// How the source spells what the instruction at `pc` calls or destructures, as in "`a.b` is not a function".
    pub fn operand_text(&self, pc: Pc) -> Option<&str> {
        let site = self.op(pc).site()?;
        let index = self.operands.binary_search_by_key(&site.0, |(site, _)| site.0).ok()?;
        Some(self.source.slice(self.operands[index].1))
    }
}

/// How a top-level name is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    Var,
    Function,
    /// A function in a block, which gets a `var` only if that conflicts with nothing.
    BlockFunction,
    /// `let` or `class`.
    Let,
    Const,
}

/// A name that a script adds to its realm before it runs.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: Text,
    pub kind: DeclarationKind,
    pub span: Span,
}

/// A compiled classic script. Its lexical declarations become the slots of a script context, in order.
#[derive(Debug)]
pub struct Script {
    pub declarations: Vec<Declaration>,
    pub top_level: Rc<FunctionCode>,
}
