//! The host that the suite expects: `$262`, `print`, and modules from files.

use std::cell::RefCell;
use std::rc::Rc;

use fanlight::bytecode::compile_script;
use fanlight::heap::{ArrayBuffer, Attributes, Value};
use fanlight::runtime::{Args, Host, JsResult, NativeFn, Vm};

/// Keeps what a test prints.
pub struct TestHost(pub Rc<RefCell<Vec<String>>>);

impl Host for TestHost {
    fn print(&mut self, line: &str) {
        self.0.borrow_mut().push(line.into());
    }

    fn print_error(&mut self, line: &str) {
        self.print(line);
    }

    fn now(&mut self) -> f64 {
        0.0
    }

    fn read_module(&mut self, path: &str) -> Result<String, String> {
        std::fs::read_to_string(path).map_err(|error| error.to_string())
    }
}

/// Gives the current realm its `$262`.
pub fn define_host_object(vm: &mut Vm) -> JsResult<Value> {
    let functions: [(&str, NativeFn); 4] = [
        ("createRealm", create_realm),
        ("evalScript", eval_script),
        ("detachArrayBuffer", detach_array_buffer),
        ("gc", collect_garbage),
    ];
    let (host, global) = (vm.new_plain_object(), vm.global_object());
    for (name, function) in functions {
        let (key, function) = (vm.key(name), vm.new_native_closure(name, 1, function, &[]));
        vm.create_data_property(host, key, function)?;
    }
    let (global_key, host_key) = (vm.key("global"), vm.key("$262"));
    vm.create_data_property(host, global_key, global.into())?;
    vm.add_property(global, host_key, host.into(), Attributes::HIDDEN);
    Ok(host.into())
}

fn create_realm(vm: &mut Vm, _: Args) -> JsResult<Value> {
    let realm = vm.create_realm();
    vm.in_realm(realm, define_host_object)
}

fn eval_script(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let text = vm.to_string(args.get(0))?;
    let script = compile_script(vm.eval_source(text)).map_err(|error| vm.syntax_error(error.message))?;
    vm.run_script(&script)
}

fn detach_array_buffer(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let buffer =
        vm.downcast::<ArrayBuffer>(args.get(0)).ok_or_else(|| vm.type_error("Only a buffer can be detached"))?;
    vm.detach_buffer(buffer);
    Ok(Value::NULL)
}

fn collect_garbage(vm: &mut Vm, _: Args) -> JsResult<Value> {
    vm.collect_garbage(true).map(|()| Value::UNDEFINED)
}
