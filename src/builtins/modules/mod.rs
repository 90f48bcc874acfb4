//! Loading, linking and evaluating modules. `bytecode/compiler/modules.rs` is the other half.

use std::rc::Rc;

use crate::bytecode::{Source, compile_module};
use crate::heap::{Attributes, Key, Value};
use crate::runtime::family::native;
use crate::runtime::{Args, Family, JsResult, Location, Vm};

pub static MODULES: Family = Family::LOOSE
    .helpers(&[
        native("normalizePath", 1, normalize_path),
        native("resolveSpecifier", 2, resolve_specifier),
        native("readModule", 2, read_module),
        native("instantiateModule", 2, instantiate_module),
        native("enumerableNames", 1, enumerable_names),
        native("createNamespace", 2, create_namespace),
        native("enqueueLastJob", 2, enqueue_last_job),
    ])
    .sources(&[include_str!("linking.js"), include_str!("evaluation.js")]);

/// The same path without `.` and with as few `..` as can be, so that each file has one name.
fn normalized(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for (position, part) in path.split(std::path::is_separator).enumerate() {
        match part {
            "." => {}
            "" if position > 0 => {}
            ".." if parts.last().is_some_and(|last| !matches!(*last, "" | "..")) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

fn text_argument(vm: &mut Vm, args: Args, index: usize) -> JsResult<String> {
    vm.to_string(args.get(index)).map(|text| vm.string_text(text))
}

fn normalize_path(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let path = normalized(&text_argument(vm, args, 0)?);
    Ok(vm.new_string(&path).into())
}

/// `(referrer, specifier)`
fn resolve_specifier(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (referrer, specifier) = (text_argument(vm, args, 0)?, text_argument(vm, args, 1)?);
    if !specifier.starts_with("./") && !specifier.starts_with("../") {
        return Err(vm.type_error(format!(
            "Cannot import '{specifier}' from {referrer}: Fanlight imports only files whose path starts with ./ or ../"
        )));
    }
    let folder = referrer.trim_end_matches(|character| !std::path::is_separator(character));
    Ok(vm.new_string(&normalized(&format!("{folder}{specifier}"))).into())
}

/// `(path, referrer)`: the text of a file.
fn read_module(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (path, referrer) = (text_argument(vm, args, 0)?, text_argument(vm, args, 1)?);
    match vm.host.read_module(&path) {
        Ok(text) => Ok(vm.new_string(text.trim_start_matches('\u{feff}')).into()),
        Err(why) => Err(vm.error(format!("Cannot import {path} from {referrer}: {why}"))),
    }
}

/// `(path, text)`: compiles a module, and runs the top level that gives its record.
fn instantiate_module(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let source = Rc::new(Source::imported(text_argument(vm, args, 0)?, text_argument(vm, args, 1)?));
    crate::limits::memory::allow_for_source(&source.text);
    match compile_module(source.clone(), false) {
        Ok(module) => vm.run_script(&module),
        Err(error) => {
            let thrown = vm.syntax_error(error.message);
            let value = vm.catch(thrown)?;
            Err(vm.throw_from(Some(Location { source, span: error.span }), value))
        }
    }
}

fn enqueue_last_job(vm: &mut Vm, args: Args) -> JsResult<Value> {
    vm.enqueue_last_job(args.get(0), args.from(1));
    Ok(Value::UNDEFINED)
}

fn enumerable_names(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let names = vm.to_object(args.get(0)).and_then(|object| vm.enumerable_own_names(object))?;
    Ok(vm.new_array_of_keys(names).into())
}

/// `(target, handler)`: seals the target, and gives the proxy that acts as a module's namespace.
fn create_namespace(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (target, handler, tag) = (vm.to_object(args.get(0))?, vm.to_object(args.get(1))?, vm.intern("Module"));
    vm.add_property(target, Key::SYMBOL_TO_STRING_TAG, tag.into(), Attributes::empty());
    vm.restrict(target, Attributes::CONFIGURABLE);
    Ok(vm.new_proxy(target, handler).into())
}
