//! The functions that `CallRuntime` calls. [`RuntimeFunction`] describes each one's arguments.

mod arguments;
mod bindings;
mod classes;
mod eval;
mod literals;

pub(super) use eval::RecentEvals;

use super::{JsResult, Vm};
use crate::bytecode::RuntimeFunction;
use crate::heap::{Array, Gc, Key, Object, ShapeFlags, Value};

/// An argument that the compiler knows to be an object.
fn object(value: Value) -> Gc<Object> {
    value.as_object().expect("the compiler passes an object")
}

/// An argument that the compiler knows to be an array.
fn array(value: Value) -> Gc<Array> {
    object(value).cast()
}

impl Vm {
    /// Runs one of the operations that bytecode leaves to the runtime.
    pub fn run_runtime_function(&mut self, function: RuntimeFunction, values: &[Value]) -> JsResult<Value> {
        use RuntimeFunction::*;
        let at = |index: usize| values[index];
        let flag = |index: usize| values[index] == Value::TRUE;
        let name = |index: usize| Key::from_raw(values[index]);
        let nothing = |()| Value::UNDEFINED;
        match function {
            InitializeGlobalLexical => {
                self.initialize_global_lexical(name(0), at(1));
                Ok(Value::UNDEFINED)
            }
            CreateRest => Ok(self.create_rest(array(at(0)), at(1).normalized().payload())),
            CreateStrictArguments => Ok(self.create_arguments(array(at(0)), None).into()),
            CreateSloppyArguments => Ok(self.create_arguments(array(at(0)), Some(at(1))).into()),
            CreateMappedArguments => Ok(self.new_mapped_arguments(array(at(0)), at(1), at(2), &values[3..]).into()),
            GetPrototype => Ok(self.prototype_of(object(at(0))).map_or(Value::NULL, Value::from)),
            ProxyTarget => Ok(self.proxy_contents(object(at(0))).map_or(Value::NULL, |(target, _)| target.into())),
            ProxyHandler => Ok(self.proxy_contents(object(at(0))).map_or(Value::NULL, |(_, handler)| handler)),
            IsUnrestricted => Ok(self.shape_of(object(at(0))).is_unrestricted.into()),
            IsLazyFunction => Ok(self.shape_of(object(at(0))).flags.contains(ShapeFlags::LAZY_FUNCTION).into()),

            NewTypeError | NewReferenceError => {
                let message = self.string_text(at(0).as_string().expect("the compiler passes a message"));
                let thrown =
                    if function == NewTypeError { self.type_error(message) } else { self.reference_error(message) };
                self.catch(thrown)
            }
            NewDestructuringError | NewErrorAbout => {
                let text = self.string_text(at(0).as_string().expect("the compiler passes a text"));
                let thrown = match function {
                    NewErrorAbout => self.type_error(format!("{} {text}", self.describe(at(1)))),
                    _ => self.not_destructurable(&text, at(1), None),
                };
                self.catch(thrown)
            }

            Concatenate => self.concat_all(values).map(Value::string).map_err(|_| self.invalid_string_length()),
            CreateRegExp => self.create_regexp(at(0), at(1)),
            CreateTemplateObject => self.create_template_object(object(at(0)), object(at(1))),
            AppendSpread => self.append_spread(array(at(0)), array(at(1))).map(nothing),
            AppendElements => self.append_values(array(at(0)), &values[1..]).map(nothing),
            SetLiteralPrototype => {
                if at(1).is_object() || at(1).is_null() {
                    self.set_prototype(object(at(0)), at(1).as_object());
                }
                Ok(Value::UNDEFINED)
            }
            CopyDataProperties => self.copy_properties_except(object(at(0)), at(1), at(2)).map(nothing),

            CreateClass => self.create_class(object(at(0)), at(1)).map(Value::from),
            DefineMethod => self.define_method(object(at(0)), at(1), at(2)).map(nothing),
            DefineGetter => self.define_accessor(object(at(0)), at(1), Some(at(2)), None, flag(3)).map(nothing),
            DefineSetter => self.define_accessor(object(at(0)), at(1), None, Some(at(2)), flag(3)).map(nothing),
            SetFunctionName => self.set_function_name(object(at(0)), at(1), at(2)).map(nothing),
            CreatePrivateName => Ok(self.create_private_name(at(0), flag(1))),
            GetSuperKeyed => self.get_super_keyed(at(0), at(1), at(2)),
            SetSuper => self.set_super(at(0), at(1), at(2), at(3), flag(4)).map(nothing),

            DeleteProperty => self.delete_property(at(0), at(1), flag(2)).map(Value::from),
            DeleteGlobal => self.delete_global(name(0)).map(Value::from),
            ForInKeys => self.list_for_in_keys(at(0)).map(Value::from),
            ForInHas => self.is_still_enumerated(at(0), at(1), array(at(2))).map(Value::from),
            StoreBlockFunction => self.store_block_function(name(0), at(1)).map(nothing),

            ToObject => self.to_object(at(0)).map(Value::from),
            WithHas => self.with_binds(object(at(0)), name(1)).map(Value::from),
            GetBinding => self.get_binding(object(at(0)), name(1), flag(2)),
            SetBinding => self.set_binding(object(at(0)), name(1), at(2), flag(3)).map(nothing),
            CreateEvalVariables => Ok(self.create_eval_variables().into()),
            DeclareEvalVariable => self.declare_eval_variable(object(at(0)), name(1)).map(nothing),
            CompileDirectEval => self.compile_direct_eval(at(0), at(1), at(2), at(3).normalized().payload(), at(4)),

            PrepareFunctionForOptimization
            | OptimizeFunctionOnNextCall
            | OptimizeOsr
            | NeverOptimizeFunction
            | DeoptimizeFunction
            | DeoptimizeNow
            | ClearFunctionFeedback
            | GetOptimizationStatus
            | HaveSameMap
            | DebugPrint => Ok(self.run_testing_native(function, values)),
        }
    }
}
