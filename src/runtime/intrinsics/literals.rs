//! What literals and spreads need beyond their instructions.

use crate::heap::{Array, Attributes, Gc, Key, Object, Value};
use crate::runtime::{Body, Call, Integrity, Intrinsic, JsResult, Vm};

impl Vm {
    pub(super) fn create_regexp(&mut self, pattern: Value, flags: Value) -> JsResult<Value> {
        let constructor = self.intrinsic(Intrinsic::RegExp);
        let Body::Native(construct) = self[self.code_of(constructor.cast())].body else { unreachable!("it is native") };
        construct(self, &Call::plain(constructor.into(), Value::UNDEFINED, &[pattern, flags]))
    }

    pub(super) fn create_template_object(&mut self, cooked: Gc<Object>, raw: Gc<Object>) -> JsResult<Value> {
        self.set_integrity_level(raw, Integrity::Frozen)?;
        self.add_property(cooked, Key::RAW, raw.into(), Attributes::empty());
        self.set_integrity_level(cooked, Integrity::Frozen)?;
        Ok(cooked.into())
    }

    fn check_appended(&mut self, fits: bool) -> JsResult<()> {
        if fits { Ok(()) } else { Err(self.range_error("Invalid array length")) }
    }

    pub(super) fn append_values(&mut self, array: Gc<Array>, values: &[Value]) -> JsResult<()> {
        let length = self[array].length;
        let fits = self.splice_elements(array, length, 0, values);
        self.check_appended(fits)
    }

    pub(super) fn append_spread(&mut self, array: Gc<Array>, more: Gc<Array>) -> JsResult<()> {
        let kind = self.elements_kind(more.as_object());
        if kind.is_dense() && !kind.is_holey() {
            let fits = self.append_elements(array, more);
            return self.check_appended(fits);
        }
        // A hole can lead to a getter, which can change the length.
        let mut index = 0;
        while index < self[more].length {
            self.scope(|vm| {
                vm.get(more.as_object(), Key::index(index)).and_then(|value| vm.append_values(array, &[value]))
            })?;
            index += 1;
        }
        Ok(())
    }

    pub(super) fn copy_properties_except(
        &mut self,
        target: Gc<Object>,
        source: Value,
        excluded: Value,
    ) -> JsResult<()> {
        let mut keys = smallvec::SmallVec::<[Key; 8]>::new();
        if let Some(excluded) = self.downcast::<Array>(excluded) {
            for index in 0..self[excluded].length as usize {
                keys.push(self.to_key(self.list(self[excluded].object.elements)[index])?);
            }
        }
        self.copy_data_properties(target, source, &keys)
    }
}
