//! Copies the fields of one plain object to another, by a plan that is kept for their two shapes.

use super::{
    Attributes, CellKind, ElementsKind, Field, Gc, Heap, Key, Lookup, Object, Place, PropertyCell, Protector, Shape,
    Storage, ValueList,
};

/// How the properties get into the target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Merging {
    /// As by a spread.
    Define,
    /// As by `Object.assign`, which heeds the target's prototypes.
    Assign,
}

/// One field to copy.
struct Step {
    from: Place,
    to: Gc<Field>,
    is_new: bool,
}

/// How all objects of one shape are copied to those of another.
#[derive(Default)]
pub(super) struct Merge {
    /// The shapes of the target and of the source.
    purpose: Option<([Gc<Shape>; 2], Merging)>,
    excluded: Vec<Key>,
    /// The target's shape afterwards. There is none if more than fields is involved.
    result: Option<Gc<Shape>>,
    steps: Vec<Step>,
    /// The cells of prototypes that must still be writable.
    guards: Vec<Gc<PropertyCell>>,
}

impl Heap {
    /// Gives `target` the enumerable properties of `source` but for `excluded`, if that takes only loads and stores.
    /// Otherwise it changes neither.
    #[inline]
    pub fn merge_fields(&mut self, [target, source]: [Gc<Object>; 2], how: Merging, excluded: &[Key]) -> bool {
        let elements = self[source].elements;
        if elements != ValueList::EMPTY && !self.can_copy_elements([target, source], how, excluded) {
            return false;
        }
        let shapes = [self[target].shape(), self[source].shape()];
        let kind = how as u32 + excluded.first().map_or(0, |key| key.raw().payload().rotate_left(19));
        let hash = (shapes[0].offset() ^ shapes[1].offset().rotate_left(11) ^ kind).wrapping_mul(0x9E37_79B9);
        let (position, merges) = ((hash >> 27) as usize, &mut self.recent().merges);
        let fits = |merge: &Merge| merge.purpose == Some((shapes, how)) && merge.excluded.iter().eq(excluded);
        // Two plans that want one place take turns with its neighbour.
        if merges[position].as_deref().is_some_and(|merge| !fits(merge)) {
            merges.swap(position, position ^ 1);
        }
        let mut merge = merges[position].take().unwrap_or_default();
        let is_current = fits(&merge) && merge.guards.iter().all(|&guard| self[guard].is_writable());
        if !is_current {
            merge.purpose = Some((shapes, how));
            excluded.clone_into(&mut merge.excluded);
            merge.result = self.plan_merge(&mut merge, shapes, how);
        }
        let is_done = merge.result.inspect(|&result| self.follow_merge(&merge.steps, target, source, result)).is_some();
        self.recent().merges[position] = Some(merge);
        if is_done && elements != ValueList::EMPTY {
            let capacity = self[elements].capacity();
            self[target].elements = self.copy_list(elements, 0..capacity, capacity);
        }
        is_done
    }

    /// Whether `target` may simply get a copy of the list of elements that `source` has.
    fn can_copy_elements(&self, objects @ [target, _]: [Gc<Object>; 2], how: Merging, excluded: &[Key]) -> bool {
        self[target].elements == ValueList::EMPTY
            && objects.iter().all(|&object| self.elements_kind(object) == ElementsKind::HoleyAny)
            && excluded.iter().all(|key| key.as_index().is_none())
            && (how == Merging::Define || self.is_intact(Protector::NoPrototypeElements))
    }

    #[inline(always)]
    fn follow_merge(&mut self, steps: &[Step], target: Gc<Object>, source: Gc<Object>, result: Gc<Shape>) {
        for &Step { from, to, is_new } in steps {
            let value = self.load(source, from);
            if is_new { self.initialize_field(target, to, value) } else { self.store_field(target, to, value) }
        }
        self.set_shape(target, result);
    }

    #[inline(never)]
    fn plan_merge(&mut self, merge: &mut Merge, [target, source]: [Gc<Shape>; 2], how: Merging) -> Option<Gc<Shape>> {
        merge.steps.clear();
        merge.guards.clear();
        let is_plain =
            |shape: Gc<Shape>| (self[shape].kind, self[shape].storage) == (CellKind::Object, Storage::Fields);
        let mut result = (is_plain(target) && is_plain(source) && self[target].is_extensible()).then_some(target)?;
        for position in 0..self[source].field_count.into() {
            let Field { key, attributes, place: from, .. } = self[self.field_at(source, position)];
            if !attributes.contains(Attributes::ENUMERABLE) || self.is_private(key) || merge.excluded.contains(&key) {
                continue;
            }
            let existing = self.find_field(target, key);
            if attributes.contains(Attributes::ACCESSOR)
                || existing.is_some_and(|field| self[field].attributes != Attributes::DEFAULT)
            {
                return None;
            }
            if existing.is_none() {
                match (how == Merging::Assign).then(|| self.lookup_for_cache(target, key)) {
                    None | Some(Lookup::Missing) => {}
                    Some(Lookup::Absent(cell) | Lookup::Cell { cell, .. }) if self[cell].is_writable() => {
                        merge.guards.push(cell)
                    }
                    Some(_) => return None,
                }
                result = self.transition(result, key, Attributes::DEFAULT)?;
            }
            let to = existing.unwrap_or_else(|| self.last_field(result));
            merge.steps.push(Step { from, to, is_new: existing.is_none() });
        }
        Some(result)
    }
}
