//! Places that can be read and written, with the parts that name them already evaluated.

use oxc_ast::ast::*;

use super::class_analysis::brand_name;
use super::emitter::{Emitter, Operand, SITE};
use super::scopes::*;
use super::syntax::*;
use crate::bytecode::{BinaryOp, Text};
use crate::bytecode::{Constant, ConstantIndex, Literal, Op, Reg, RuntimeFunction, Span, UnaryOp, ValueTest};

#[derive(Clone, Copy)]
pub enum Key {
    Named(ConstantIndex),
    Computed(Reg),
}

impl From<Key> for Operand {
    fn from(key: Key) -> Self {
        match key {
            Key::Named(name) => name.into(),
            Key::Computed(register) => register.into(),
        }
    }
}

/// A name whose meaning is known while compiling.
#[derive(Clone, Copy)]
pub enum Binding {
    Variable(VariableId),
    Global(ConstantIndex),
}

#[derive(Clone, Copy)]
pub enum Place {
    Binding(Binding),
    /// A binding that its declaration is about to give its first value.
    Fresh(Binding),
    /// A name that is a property of `object`, or if that is `undefined` means `otherwise`.
    Dynamic {
        object: Reg,
        receiver: Reg,
        name: ConstantIndex,
        otherwise: Binding,
    },
    Property {
        object: Reg,
        key: Key,
    },
    Super {
        object: Reg,
        receiver: Reg,
        key: Key,
    },
    /// A private method or accessor.
    Private {
        object: Reg,
        member: VariableId,
    },
}

#[derive(Clone, Copy)]
pub struct Reference {
    pub place: Place,
    pub span: Span,
}

/// Whether a key is sure to be neither an array index nor any other number.
pub fn is_plain_name(text: &[u16]) -> bool {
    !text.first().is_some_and(|&unit| u8::try_from(unit).is_ok_and(|byte| byte.is_ascii_digit() || byte == b'-'))
}

/// The part of a member expression after its object, which is what an error about it should point at.
pub fn member_span(member: &MemberExpression) -> Span {
    match member {
        MemberExpression::StaticMemberExpression(member) => span_of(&member.property),
        MemberExpression::PrivateFieldExpression(member) => span_of(&member.field),
        MemberExpression::ComputedMemberExpression(member) => span_of(&**member),
    }
}

impl<'a> Emitter<'a> {
    fn binding(&mut self, variable: Option<VariableId>, name: &str) -> Binding {
        variable.map_or_else(|| Binding::Global(self.string(name)), Binding::Variable)
    }

    pub fn name_reference(&mut self, name: &str, span: Span) -> Reference {
        let resolution = self.tree.resolve(self.scope, name);
        let binding = self.binding(resolution.variable, name);
        if resolution.objects.is_empty() {
            return Reference { place: Place::Binding(binding), span };
        }
        let (object, receiver, name) = (self.temporary(), self.fresh(Literal::Undefined), self.string(name));
        self.block(|this, found| {
            let has = this.temporary();
            for candidate in resolution.objects {
                this.load_unchecked(object, candidate);
                if this.tree[this.tree[candidate].scope].kind == ScopeKind::With {
                    this.call_runtime(has, RuntimeFunction::WithHas, &[object.into(), name.into()]);
                    this.block(|this, absent| {
                        this.jump_if(has, false, absent);
                        this.copy(receiver, object);
                        this.jump(found);
                    });
                } else {
                    this.load(has, name);
                    this.binary(BinaryOp::HasProperty, has, has, object);
                    this.jump_if(has, true, found);
                }
            }
            this.load(object, Literal::Undefined);
        });
        Reference { place: Place::Dynamic { object, receiver, name, otherwise: binding }, span }
    }

    /// The variable that a lexical declaration or a parameter in the current scope binds.
    pub fn fresh_reference(&mut self, name: &str, span: Span) -> Reference {
        let variable = self.tree.find(self.scope, name).filter(|_| self.tree[self.scope].kind != ScopeKind::Script);
        Reference { place: Place::Fresh(self.binding(variable, name)), span }
    }

    /// The `var` called `name`, whatever hides it from the current scope.
    pub fn var_reference(&mut self, name: &str, span: Span) -> Reference {
        let scope = self.tree.var_scope(self.scope);
        let place = match (self.tree.find_var(scope, name), self.tree[scope].dynamic_object) {
            _ if self.tree[scope].kind == ScopeKind::Script => Place::Binding(self.binding(None, name)),
            (None, Some(variables)) => {
                Place::Property { object: self.variable_value(variables, 0), key: Key::Named(self.string(name)) }
            }
            (variable, _) => Place::Binding(self.binding(variable, name)),
        };
        Reference { place, span }
    }

    /// Evaluates the object and the key, which stay as they are while the code in `later` runs.
    pub fn member_reference(&mut self, member: &'a MemberExpression<'a>, later: Span) -> Reference {
        let object = member.object();
        if object.is_super() {
            return self.super_reference(member, later);
        }
        let until_used = Span { start: span_of(object).end, end: later.end.max(span_of(member).end) };
        let object = self.operand(object, until_used);
        self.member_of(object, member, later)
    }

    /// The same, with the object already in a register.
    pub fn member_of(&mut self, object: Reg, member: &'a MemberExpression<'a>, later: Span) -> Reference {
        if member.optional() {
            self.leave_chain_if_nullish(object);
        }
        let place = match member {
            MemberExpression::PrivateFieldExpression(access) => {
                let member = self.internal(&private_name(&access.field));
                match self.tree[member].kind {
                    VariableKind::PrivateField => {
                        Place::Property { object, key: Key::Computed(self.variable_value(member, 0)) }
                    }
                    _ => Place::Private { object, member },
                }
            }
            _ => Place::Property { object, key: self.member_key(member, later) },
        };
        Reference { place, span: member_span(member) }
    }

    fn super_reference(&mut self, member: &'a MemberExpression<'a>, later: Span) -> Reference {
        let receiver = self.variable_value(self.internal(THIS), span_of(member).start);
        let key = self.member_key(member, later);
        let object = self.read_internal(HOME);
        self.call_runtime(object, RuntimeFunction::GetPrototype, &[object.into()]);
        Reference { place: Place::Super { object, receiver, key }, span: member_span(member) }
    }

    fn member_key(&mut self, member: &'a MemberExpression<'a>, later: Span) -> Key {
        match member {
            MemberExpression::ComputedMemberExpression(member) => self.computed_key(&member.expression, later),
            _ => Key::Named(self.property_name(member.static_property_name().unwrap_or_default())),
        }
    }

    /// The key that an identifier spells, which in the standard library may be an internal name.
    pub fn property_name(&mut self, name: &str) -> ConstantIndex {
        match name.strip_prefix("$$").filter(|_| self.unit.source.is_builtin) {
            Some(internal) => self.constant(Constant::InternalName(internal.into())),
            None => self.string(name),
        }
    }

    pub fn computed_key(&mut self, key: &'a Expression<'a>, later: Span) -> Key {
        let text: Option<Text> = match key {
            Expression::StringLiteral(literal) => Some(literal_text(&literal.value, literal.lone_surrogates)),
            _ => None,
        };
        match text.filter(|text| is_plain_name(text)).map(Constant::String).or_else(|| self.well_known_symbol(key)) {
            Some(name) => Key::Named(self.constant(name)),
            None => Key::Computed(self.operand(key, later)),
        }
    }

    /// Converts a key now, so that using it later, or twice, runs no code.
    pub fn settle_key(&mut self, key: Key) -> Key {
        let Key::Computed(src) = key else { return key };
        let dst = self.temporary();
        self.unary(UnaryOp::ToPrimitiveKey, dst, src);
        Key::Computed(dst)
    }

    /// The register of the variable that `reference` names, if writing that register is all that a store does.
    pub fn plain_register(&self, reference: Reference) -> Option<Reg> {
        let id = match reference.place {
            Place::Fresh(Binding::Variable(id)) => id,
            Place::Binding(Binding::Variable(id))
                if !self.tree[id].kind.is_read_only()
                    && !self.tree.may_be_uninitialized(id, self.scope, reference.span.start) =>
            {
                id
            }
            _ => return None,
        };
        self.register_of(id).filter(|_| !self.tree[id].is_captured)
    }

    /// A register that holds what `reference` holds, which may be that of a variable.
    pub fn read_reference(&mut self, reference: Reference) -> Reg {
        if let Place::Binding(Binding::Variable(id)) = reference.place {
            let outer = std::mem::replace(&mut self.span, reference.span);
            let value = self.variable_value(id, reference.span.start);
            self.span = outer;
            return value;
        }
        let value = self.temporary();
        self.load_reference(value, reference, false);
        value
    }

    pub fn load_reference(&mut self, dst: Reg, reference: Reference, inside_typeof: bool) {
        self.at(reference.span, |this| match reference.place {
            Place::Binding(binding) | Place::Fresh(binding) => this.load_binding(dst, binding, inside_typeof),
            Place::Dynamic { object, name, otherwise, .. } => {
                let operands = [object.into(), name.into(), this.is_strict().into()];
                this.choose_dynamic(
                    object,
                    |this| this.call_runtime(dst, RuntimeFunction::GetBinding, &operands),
                    |this| this.load_binding(dst, otherwise, inside_typeof),
                );
            }
            Place::Property { object, key } => this.get_property(dst, object, key),
            Place::Super { object, receiver, key: Key::Named(name) } => {
                this.emit(Op::GetSuper { dst, object, receiver, name, site: SITE })
            }
            Place::Super { object, receiver, key } => {
                this.call_runtime(dst, RuntimeFunction::GetSuperKeyed, &[object.into(), key.into(), receiver.into()])
            }
            Place::Private { object, member } => {
                this.check_brand(object, member);
                match this.tree[member].kind {
                    VariableKind::PrivateAccessor { has_getter: true, .. } => {
                        let getter = this.variable_value(member, 0);
                        this.call(dst, getter, &[object.into()]);
                    }
                    VariableKind::PrivateAccessor { .. } => {
                        this.throw_type_error(&format!("'{}' was defined without a getter", this.tree[member].name))
                    }
                    _ => this.load_unchecked(dst, member),
                }
            }
        });
    }

    pub fn get_property(&mut self, dst: Reg, object: Reg, key: Key) {
        self.emit(match key {
            Key::Named(name) => Op::GetNamed { dst, object, name, site: SITE },
            Key::Computed(key) => Op::GetKeyed { dst, object, key, site: SITE },
        });
    }

    pub fn define_property(&mut self, object: Reg, key: Key, value: Reg) {
        self.emit(match key {
            Key::Named(name) => Op::DefineNamed { object, name, value, site: SITE },
            Key::Computed(key) => Op::DefineKeyed { object, key, value, site: SITE },
        });
    }

    fn load_binding(&mut self, dst: Reg, binding: Binding, inside_typeof: bool) {
        match binding {
            Binding::Variable(id) => self.load_variable(dst, id, self.span.start),
            Binding::Global(name) => self.emit(Op::LoadGlobal { dst, name, inside_typeof, site: SITE }),
        }
    }

    pub fn store_reference(&mut self, reference: Reference, value: Reg) {
        let is_strict = self.is_strict().into();
        self.at(reference.span, |this| match reference.place {
            Place::Binding(binding) => this.store_binding(binding, value),
            Place::Fresh(Binding::Variable(id)) => this.store_variable(id, value),
            Place::Fresh(Binding::Global(name)) => {
                this.perform(RuntimeFunction::InitializeGlobalLexical, &[name.into(), value.into()])
            }
            Place::Dynamic { object, name, otherwise, .. } => this.choose_dynamic(
                object,
                |this| {
                    this.perform(RuntimeFunction::SetBinding, &[object.into(), name.into(), value.into(), is_strict])
                },
                |this| this.store_binding(otherwise, value),
            ),
            Place::Property { object, key: Key::Named(name) } => {
                if object == Reg::THIS {
                    this.receiver_properties.insert(name);
                }
                this.emit(Op::SetNamed { object, name, value, site: SITE });
            }
            Place::Property { object, key: Key::Computed(key) } => {
                this.emit(Op::SetKeyed { object, key, value, site: SITE })
            }
            Place::Super { object, receiver, key } => this.perform(
                RuntimeFunction::SetSuper,
                &[object.into(), key.into(), receiver.into(), value.into(), is_strict],
            ),
            Place::Private { object, member } => {
                this.check_brand(object, member);
                let name = this.tree[member].name;
                match this.tree[member].kind {
                    VariableKind::PrivateAccessor { has_setter: true, .. } => {
                        let setter = this.sibling_of(member, &setter_name(name));
                        this.call(setter, setter, &[object.into(), value.into()]);
                    }
                    VariableKind::PrivateAccessor { .. } => {
                        this.throw_type_error(&format!("'{name}' was defined without a setter"))
                    }
                    _ => this.throw_type_error(&format!("Private method '{name}' is not writable")),
                }
            }
        });
    }

    fn store_binding(&mut self, binding: Binding, src: Reg) {
        let id = match binding {
            Binding::Global(name) => return self.emit(Op::StoreGlobal { src, name, site: SITE }),
            Binding::Variable(id) => id,
        };
        if self.tree.may_be_uninitialized(id, self.scope, self.span.start) {
            self.variable_value(id, self.span.start);
        }
        match self.tree[id].kind {
            VariableKind::FunctionName if !self.is_strict() => {}
            kind if kind.is_read_only() => self.throw_type_error("Assignment to constant variable."),
            _ => self.store_variable(id, src),
        }
    }

    pub fn choose_dynamic(&mut self, object: Reg, found: impl FnOnce(&mut Self), absent: impl FnOnce(&mut Self)) {
        self.block(|this, end| {
            this.block(|this, is_absent| {
                this.jump_if_is(object, ValueTest::Undefined, true, is_absent);
                found(this);
                this.jump(end);
            });
            absent(this);
        });
    }

    /// A fresh register with the variable called `name` of the class that declares `member`.
    fn sibling_of(&mut self, member: VariableId, name: &str) -> Reg {
        let sibling = self.tree.find(self.tree[member].scope, name).expect("the analysis declared it");
        self.variable_value(sibling, 0)
    }

    /// A fresh register with the private name that an object must have for `member` to apply to it.
    pub fn private_key(&mut self, member: VariableId) -> Reg {
        match self.tree[member].kind {
            VariableKind::PrivateMethod { is_static } | VariableKind::PrivateAccessor { is_static, .. } => {
                self.sibling_of(member, brand_name(is_static))
            }
            _ => self.variable_value(member, 0),
        }
    }

    fn check_brand(&mut self, object: Reg, member: VariableId) {
        let brand = self.private_key(member);
        self.get_property(brand, object, Key::Computed(brand));
    }
}
