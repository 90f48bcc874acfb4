//! Literals, contexts, and the receiver of `new`.

use crate::bytecode::Op;
use crate::heap::{
    AllocationSite, Array, Attributes, CellKind, Context, ElementsKind, Function, Gc, Host, Key, Object, PropertyCell,
    Shape, Storage, Trace, Tracer, Value, ValueList,
};
use crate::runtime::{AllocationSlot, CallSlot, CodePoint, Intrinsic, JsResult, NewReceiver, Vm};

/// What a closure that has been a `new.target` keeps in its `data`. It is the contents of a host cell.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Construction {
    /// The object that `shape` inherits from. The shape is right for as long as `cell` holds this.
    pub prototype: Value,
    /// The cell of the closure's `prototype` property.
    pub cell: Gc<PropertyCell>,
    /// The shape that its instances start with.
    pub shape: Gc<Shape>,
}

impl Trace for Construction {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.cell(self.cell);
        tracer.cell(self.shape);
    }
}

impl Vm {
    /// `CreateContext`.
    #[inline]
    pub fn create_context(&mut self, parent: Gc<Context>, slot_count: u32, lexical_count: u32) -> Gc<Context> {
        self.scope(|vm| vm.heap.new_context(parent, slot_count, lexical_count))
    }

    /// `CreateObject`.
    pub fn create_object(&mut self, point: CodePoint) -> Gc<Object> {
        let Op::CreateObject { capacity, site, .. } = self.op_at(point) else { unreachable!("no object literal") };
        self.at(point, |vm| {
            let shape = vm[point.code].slot::<AllocationSlot>(site).shape.unwrap_or_else(|| {
                let shape = vm.plain_object_shape(capacity.into());
                *vm[point.code].slot_mut::<AllocationSlot>(site).shape.insert(shape)
            });
            vm.new_object(shape)
        })
    }

    /// `CloneObject`.
    pub fn clone_object(&mut self, point: CodePoint, source: Value) -> JsResult<Value> {
        const USUAL_CAPACITY: u32 = 8;
        self.at(point, |vm| {
            vm.pin_value(source);
            let cache = vm.cache_at(point);
            if !source.is_nullish() {
                vm.note_shape(cache, source);
            }
            let prototype = vm.intrinsic(Intrinsic::ObjectPrototype);
            let original = source.as_object().filter(|&object| vm[object].elements == ValueList::EMPTY);
            if let Some(original) = original.filter(|&object| vm.is_copied_as_it_is(vm[object].shape(), prototype)) {
                return Ok(vm.copy_fields(original).into());
            }
            let shape = vm.plain_object_shape(USUAL_CAPACITY);
            let copy = vm.new_object(shape);
            vm.copy_data_properties(copy, source, &[]).map(|()| copy.into())
        })
    }

    /// Whether the spread of an object of `shape` without elements has that same shape.
    pub fn is_copied_as_it_is(&self, shape: Gc<Shape>, object_prototype: Gc<Object>) -> bool {
        let Shape { kind, storage, flags, prototype, elements_kind, .. } = self[shape];
        (kind, storage, prototype) == (CellKind::Object, Storage::Fields, Some(object_prototype))
            && flags.is_empty()
            && elements_kind.is_dense()
            && self
                .fields(shape)
                .all(|field| self[field].attributes == Attributes::DEFAULT && !self.is_private(self[field].key))
    }

    /// `CreateArray`.
    pub fn create_array(&mut self, point: CodePoint, values: &[Value]) -> Gc<Array> {
        let site = self.site_at(point);
        self.at(point, |vm| {
            let slot: AllocationSlot = *vm[point.code].slot(site);
            let origin = slot.site.unwrap_or_else(|| vm.new_allocation_site());
            vm.widen_allocation_site(origin, ElementsKind::for_values(values));
            vm[origin].count_array();
            let shape = vm.plain_array_shape(vm[origin].elements_kind);
            if slot.shape != Some(shape) {
                *vm[point.code].slot_mut(site) = AllocationSlot { shape: Some(shape), site: Some(origin) };
            }
            vm.new_array_with_shape(shape, values, Some(origin))
        })
    }

    /// The array for a function's `argument_list` register, in the current realm. Its elements are packed and any.
    pub fn create_argument_list(&mut self, values: &[Value]) -> Value {
        let shape = self.plain_array_shape(ElementsKind::PackedAny);
        self.new_array_with_shape(shape, values, None).into()
    }

    /// `CreateThis`.
    pub fn create_this(&mut self, point: CodePoint, callee: Value, new_target: Value) -> JsResult<Value> {
        self.at(point, |vm| {
            let site = vm.site_at(point);
            let is_first = vm[point.code].slot::<CallSlot>(site).count == 0;
            vm.record_call(point, callee);
            if !vm.is_constructor(callee) {
                return Err(vm.misused_callee(callee, "constructor"));
            }
            if callee == new_target && vm.realm(vm.realm).existing(Intrinsic::Array) == callee.as_object() {
                return Ok(Value::internal(vm.array_site_at(point)));
            }
            let receiver = vm.receiver_for_new(callee, new_target)?;
            let shape = receiver.as_object().map(|object| vm[object].shape().erase());
            if vm[point.code].slot::<CallSlot>(site).receiver != shape {
                vm[point.code].slot_mut::<CallSlot>(site).receiver = shape.filter(|_| is_first);
            }
            Ok(receiver)
        })
    }

    /// What the arrays of the `new Array` whose `CreateThis` is at `point` have reached. `Array` gets it as its receiver.
    pub fn array_site_at(&mut self, point: CodePoint) -> Gc<AllocationSite> {
        match self[point.code].array_sites.binary_search_by_key(&point.pc, |&(pc, _)| pc) {
            Ok(position) => self[point.code].array_sites[position].1,
            Err(position) => {
                let site = self.new_allocation_site();
                self[point.code].array_sites.insert(position, (point.pc, site));
                site
            }
        }
    }

    /// A fresh object if `callee` is a base constructor written in JavaScript, and otherwise the hole.
    pub(in crate::runtime) fn receiver_for_new(&mut self, callee: Value, new_target: Value) -> JsResult<Value> {
        let code = self.as_callable(callee).map(|function| self.code_of(function));
        let Some(code) = code.filter(|&code| self[code].is_constructor) else { return Ok(Value::HOLE) };
        if self[code].new_receiver == NewReceiver::Unknown {
            self[code].new_receiver =
                if self[code].is_base_constructor() { NewReceiver::Fresh } else { NewReceiver::Hole };
        }
        if self[code].new_receiver == NewReceiver::Hole {
            return Ok(Value::HOLE);
        }
        let closure = self.object_of_kind(new_target, CellKind::Closure).map(Gc::cast);
        if let Some(known) = closure.and_then(|closure| self.construction_of(closure)) {
            return Ok(self.new_object(known.shape).into());
        }
        self.pin_all([callee, new_target]);
        let is_promise = self[code].builtin.is_some_and(|builtin| builtin.name == Intrinsic::Promise.name());
        let fallback = if is_promise { Intrinsic::PromisePrototype } else { Intrinsic::ObjectPrototype };
        let prototype = self.prototype_from_constructor(new_target, fallback)?;
        let expected = self[code].try_bytecode().map_or(0, |bytecode| bytecode.expected_properties);
        let shape = self.instance_shape(prototype, expected.into());
        if let Some(closure) = closure {
            // With cells, a constructor's `prototype` and its static members can be constants.
            self.watch(closure.as_object());
            if let Some(cell) = self.find_cell(closure.as_object(), Key::PROTOTYPE) {
                self[closure].data =
                    Some(self.new_host(Construction { prototype: prototype.into(), cell, shape }).erase());
            }
        }
        Ok(self.new_object(shape).into())
    }

    /// How `new` makes the instances of `new_target`, if it has made one since `prototype` last changed.
    #[inline]
    pub fn construction_of(&self, new_target: Gc<Function>) -> Option<Construction> {
        let data = self[new_target].data.filter(|&data| self.kind_of(data) == CellKind::Host)?;
        Some(self[data.cast::<Host<Construction>>()].data).filter(|known| self[known.cell].value == known.prototype)
    }
}
