//! Generators, promises, async functions and async generators. `bytecode/compiler/coroutines.rs` is their other half.

use super::dynamic_function;
use crate::bytecode::FunctionKind;
use crate::heap::{Attributes, CellKind, ShapeFlags, Value};
use crate::runtime::family::*;
use crate::runtime::{Args, Intrinsic, JsResult, Vm};

/// A link between prototypes, which unlike a usual `constructor` is read-only.
const fn link(name: &'static str, target: Intrinsic) -> Member {
    intrinsic(name, target).with(Attributes::CONFIGURABLE)
}

const fn function_family(main: Intrinsic, prototype: Intrinsic, constructor: Member) -> Family {
    Family::class(main, prototype, constructor).extends(Intrinsic::Function, Intrinsic::FunctionPrototype).hidden()
}

pub static GENERATOR_FUNCTION: Family = function_family(
    Intrinsic::GeneratorFunction,
    Intrinsic::GeneratorFunctionPrototype,
    native("GeneratorFunction", 1, |vm, args| dynamic_function(vm, args, FunctionKind::Generator)),
)
.methods(&[
    link("prototype", Intrinsic::GeneratorPrototype),
    link("constructor", Intrinsic::GeneratorFunction),
    tag("GeneratorFunction"),
]);

pub static GENERATOR: Family = Family::prototype(Intrinsic::GeneratorPrototype)
    .inherits(Intrinsic::IteratorPrototype)
    .methods(&[
        link("constructor", Intrinsic::GeneratorFunctionPrototype),
        script("next", 1, "generatorNext"),
        script("return", 1, "generatorReturn"),
        script("throw", 1, "generatorThrow"),
        tag("Generator"),
    ])
    .sources(&[include_str!("generator.js")]);

/// The stand-in for the `prototype` of a generator function that has yet to make it.
pub static EARLY_GENERATOR: Family = Family::prototype(Intrinsic::EarlyGeneratorPrototype)
    .inherits(Intrinsic::GeneratorPrototype)
    .helpers(&[
        native("isOneOfManyClosures", 1, |vm, args| {
            vm.require_callable(args.get(0)).map(|closure| vm[vm.code_of(closure)].has_many_closures().into())
        }),
        native("weakReferenceTo", 1, |vm, args| Ok(vm.new_wrapper(CellKind::WeakRef, None, args.get(0)).into())),
    ])
    .finish(|vm| {
        let stand_in = vm.intrinsic(Intrinsic::EarlyGeneratorPrototype);
        vm.set_shape_flags(stand_in, ShapeFlags::STAND_IN);
    });

pub static ASYNC_FUNCTION: Family = function_family(
    Intrinsic::AsyncFunction,
    Intrinsic::AsyncFunctionPrototype,
    native("AsyncFunction", 1, |vm, args| dynamic_function(vm, args, FunctionKind::Async)),
)
.methods(&[link("constructor", Intrinsic::AsyncFunction), tag("AsyncFunction")])
.sources(&[include_str!("async.js")]);

pub static ASYNC_GENERATOR_FUNCTION: Family = function_family(
    Intrinsic::AsyncGeneratorFunction,
    Intrinsic::AsyncGeneratorFunctionPrototype,
    native("AsyncGeneratorFunction", 1, |vm, args| dynamic_function(vm, args, FunctionKind::AsyncGenerator)),
)
.methods(&[
    link("prototype", Intrinsic::AsyncGeneratorPrototype),
    link("constructor", Intrinsic::AsyncGeneratorFunction),
    tag("AsyncGeneratorFunction"),
]);

pub static ASYNC_ITERATOR: Family =
    Family::prototype(Intrinsic::AsyncIteratorPrototype).methods(&[script("[Symbol.asyncIterator]", 0, "returnThis")]);

pub static ASYNC_GENERATOR: Family =
    Family::prototype(Intrinsic::AsyncGeneratorPrototype).inherits(Intrinsic::AsyncIteratorPrototype).methods(&[
        link("constructor", Intrinsic::AsyncGeneratorFunctionPrototype),
        script("next", 1, "asyncGeneratorNext"),
        script("return", 1, "asyncGeneratorReturn"),
        script("throw", 1, "asyncGeneratorThrow"),
        tag("AsyncGenerator"),
    ]);

pub static PROMISE: Family =
    Family::class(Intrinsic::Promise, Intrinsic::PromisePrototype, script("Promise", 1, "constructPromise"))
        .statics(&[
            script("all", 1, "promiseAll"),
            script("allSettled", 1, "promiseAllSettled"),
            script("any", 1, "promiseAny"),
            script("resolve", 1, "promiseResolve"),
            script("withResolvers", 0, "promiseWithResolvers"),
            script("race", 1, "promiseRace"),
            script("reject", 1, "promiseReject"),
            script("try", 1, "promiseTry"),
            script_getter("get [Symbol.species]", "speciesGetter"),
        ])
        .methods(&[
            script("then", 2, "promiseThen"),
            script("catch", 1, "promiseCatch"),
            script("finally", 1, "promiseFinally"),
            tag("Promise"),
        ])
        .helpers(&[
            native("shareJobQueue", 1, share_job_queue),
            native("scheduleJobs", 2, schedule_jobs),
            native("noteUnhandledRejection", 2, note_unhandled_rejection),
            native("noteHandledRejection", 1, note_handled_rejection),
        ])
        .sources(&[include_str!("promise.js"), include_str!("jobs.js")])
        .finish(|vm| {
            name_original_then(vm);
            open_slots(vm);
        });

/// Lets builtin source recognize `Promise.prototype.then`, whatever a script later puts there.
fn name_original_then(vm: &mut Vm) {
    let (prototype, scope) = (vm.intrinsic(Intrinsic::PromisePrototype), vm.intrinsic(Intrinsic::BuiltinScope));
    let (key, name) = (vm.key("then"), vm.key("originalThen"));
    let then = vm.peek(prototype, key).expect("it has just been installed");
    vm.add_property(scope, name, then, Attributes::empty());
}

/// Every program's promises and jobs pass through the same few fields. Learning what those hold would only discard code.
fn open_slots(vm: &mut Vm) {
    for name in ["promiseResult", "subject", "value", "handler"] {
        let symbol = vm.internal_key(name).as_symbol().expect("an internal key is a symbol");
        vm[symbol].holds_anything = true;
    }
}

fn share_job_queue(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let fresh = vm.to_object(args.get(0))?;
    Ok(vm.share_microtask_queue(fresh).into())
}

fn schedule_jobs(vm: &mut Vm, args: Args) -> JsResult<Value> {
    vm.schedule_microtasks(args.get(0), args.from(1));
    Ok(Value::UNDEFINED)
}

fn note_unhandled_rejection(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let promise = vm.to_object(args.get(0))?;
    vm.note_unhandled_rejection(promise, args.get(1));
    Ok(Value::UNDEFINED)
}

fn note_handled_rejection(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let promise = vm.to_object(args.get(0))?;
    vm.note_handled_rejection(promise);
    Ok(Value::UNDEFINED)
}
