//! `Symbol`.

use super::receiver::this_primitive;
use crate::heap::{Attributes, CellKind, Gc, Key, Symbol, SymbolKind, Value};
use crate::runtime::family::{getter, native, tag};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm};

pub static SYMBOL: Family =
    Family::class(Intrinsic::Symbol, Intrinsic::SymbolPrototype, native("Symbol", 0, construct))
        .statics(&[
            native("for", 1, |vm, args| vm.to_string(args.get(0)).map(|name| vm.registered_symbol(name).into())),
            native("keyFor", 1, key_for),
        ])
        .methods(&[
            native("toString", 0, |vm, args| this_symbol(vm, args).and_then(|symbol| descriptive_string(vm, symbol))),
            native("valueOf", 0, value_of),
            getter("get description", |vm, args| this_symbol(vm, args).map(|symbol| description(vm, symbol))),
            tag("Symbol"),
            native("[Symbol.toPrimitive]", 1, value_of).with(Attributes::CONFIGURABLE),
        ])
        .finish(add_well_known_symbols);

fn add_well_known_symbols(vm: &mut Vm) {
    let constructor = vm.intrinsic(Intrinsic::Symbol);
    for (name, symbol) in Key::well_known_symbols() {
        let name = vm.key(name);
        vm.add_property(constructor, name, symbol.raw(), Attributes::empty());
    }
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if args.is_construct() {
        return Err(vm.type_error("Symbol is not a constructor"));
    }
    let description = (!args.get(0).is_undefined()).then(|| vm.to_string(args.get(0))).transpose()?;
    Ok(vm.new_symbol(description, SymbolKind::Public).into())
}

fn key_for(vm: &mut Vm, args: Args) -> JsResult<Value> {
    match args.get(0).as_symbol() {
        Some(symbol) if vm[symbol].kind == SymbolKind::Registered => Ok(description(vm, symbol)),
        Some(_) => Ok(Value::UNDEFINED),
        None => Err(vm.type_error(format!("{} is not a symbol", vm.show_value(args.get(0))))),
    }
}

fn this_symbol(vm: &mut Vm, args: Args) -> JsResult<Gc<Symbol>> {
    this_primitive(vm, args, CellKind::SymbolObject, Value::as_symbol)
}

fn value_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    this_symbol(vm, args).map(Value::symbol)
}

fn description(vm: &Vm, symbol: Gc<Symbol>) -> Value {
    vm[symbol].description.map_or(Value::UNDEFINED, Value::string)
}

pub(super) fn descriptive_string(vm: &mut Vm, symbol: Gc<Symbol>) -> JsResult<Value> {
    let description = vm[symbol].description.unwrap_or(Key::EMPTY.text());
    super::string::enclose(vm, "Symbol(", description, ")")
}
