//! Finds and updates the entries of a property access's inline cache.

use crate::bytecode::Site;
use crate::heap::{Gc, Host, Key, Shape, Value};
use crate::runtime::{
    CacheEntry, CodePoint, Handler, MegamorphicCache, MoreEntries, Observed, PropertySlot, SharedCode, Transition, Vm,
};

/// The inline cache of one site.
#[derive(Clone, Copy)]
pub(super) struct Cache {
    code: Gc<SharedCode>,
    site: Site,
}

/// Where the entries for one access by name are kept.
#[derive(Clone, Copy)]
pub(super) struct Caches {
    /// `None` without a site, or at one that has seen many keys.
    pub site: Option<Cache>,
    /// Serves when the site cannot. Definitions have none.
    pub shared: Option<MegamorphicCache>,
}

impl Vm {
    /// The cache of the instruction at `point`, which is noted to have run.
    #[inline(always)]
    pub(super) fn cache_at(&mut self, point: CodePoint) -> Cache {
        let cache = Cache { code: point.code, site: self.site_at(point) };
        self.observe(cache, Observed::RAN);
        cache
    }

    #[inline(always)]
    fn cache_slot(&self, cache: Cache) -> &PropertySlot {
        self[cache.code].slot(cache.site)
    }

    #[inline(always)]
    fn has_observed(&self, cache: Cache, what: Observed) -> bool {
        self.cache_slot(cache).first.observed.contains(what)
    }

    #[inline(always)]
    pub(super) fn observe(&mut self, cache: Cache, what: Observed) {
        if !self.has_observed(cache, what) {
            self[cache.code].slot_mut::<PropertySlot>(cache.site).first.observed |= what;
        }
    }

    /// The entry for `receiver` and `key`. It may be stale.
    #[inline(always)]
    pub(super) fn probe(&self, caches: Caches, receiver: Value, key: Key) -> Option<CacheEntry> {
        let shape = CacheEntry::shape_of(self, receiver);
        match self.shared_cache(caches, receiver) {
            Some(shared) => shared.find(self, shape, key),
            None => self.cache_slot(caches.site?).find(self, shape).copied(),
        }
    }

    /// A megamorphic site keeps all its objects there, so that generated code need not look at the site. The prototype
    /// of a primitive depends on the realm, which only a site knows.
    #[inline(always)]
    fn shared_cache(&self, caches: Caches, receiver: Value) -> Option<MegamorphicCache> {
        caches.shared.filter(|_| {
            receiver.is_object() && caches.site.is_none_or(|cache| self.has_observed(cache, Observed::MEGAMORPHIC))
        })
    }

    /// The shapes that the site has moved objects to, by adding a field.
    pub(super) fn shapes_reached_at(&self, cache: Cache) -> impl Iterator<Item = Gc<Shape>> {
        let entries = self.cache_slot(cache).entries(self);
        let additions = entries.filter(|entry| matches!(entry.handler, Handler::AddInline | Handler::AddOutline));
        additions.map(|entry| self[entry.target::<Host<Transition>>()].data.shape)
    }

    /// Keeps `entry` for the shape of `receiver`, and `key`.
    pub(super) fn remember_entry(&mut self, caches: Caches, receiver: Value, key: Key, entry: CacheEntry) {
        let entry = CacheEntry { shape: CacheEntry::shape_of(self, receiver), ..entry };
        if let Some(cache) = caches.site {
            self.enter(cache, entry);
        }
        if let Some(shared) = self.shared_cache(caches, receiver) {
            shared.insert(&mut self.heap, &mut self.megamorphic_in_use, entry, key);
        }
    }

    /// Adds or replaces the entry for a shape. If there is no room, the site is megamorphic.
    fn enter(&mut self, cache: Cache, entry: CacheEntry) {
        let has_place = |old: &CacheEntry| old.shape == entry.shape || old.shape == 0;
        let first = self.cache_slot(cache).first;
        if has_place(&first) {
            self[cache.code].slot_mut::<PropertySlot>(cache.site).first =
                CacheEntry { observed: first.observed, ..entry };
            return;
        }
        let more = self.more_entries(cache);
        let is_megamorphic = self.has_observed(cache, Observed::MEGAMORPHIC);
        let room = if is_megamorphic { MoreEntries::KEPT_IF_MEGAMORPHIC } else { usize::MAX };
        let Some(position) = self[more].entries.iter().take(room).position(has_place) else {
            if !is_megamorphic {
                self[more].entries[MoreEntries::KEPT_IF_MEGAMORPHIC..].fill(CacheEntry::EMPTY);
            }
            return self.observe(cache, Observed::MEGAMORPHIC);
        };
        self[more].entries[position] = entry;
    }

    fn more_entries(&mut self, cache: Cache) -> Gc<Host<MoreEntries>> {
        self.cache_slot(cache).more.unwrap_or_else(|| {
            let more = self.new_host(MoreEntries { key: Value::HOLE, entries: [CacheEntry::EMPTY; _] });
            *self[cache.code].slot_mut::<PropertySlot>(cache.site).more.insert(more)
        })
    }

    /// Notes that a keyed site has met a name. Gives the cache back if its entries are about that name.
    #[inline]
    pub(super) fn note_name(&mut self, cache: Cache, key: Key) -> Option<Cache> {
        let slot = self.cache_slot(cache);
        match slot.only_key(self) {
            Some(only) if only == key => return Some(cache),
            None if slot.first.shape == 0 && !self.has_observed(cache, Observed::MANY_KEYS) => {
                let more = self.more_entries(cache);
                self[more].key = key.raw();
                return Some(cache);
            }
            _ => self.note_many_keys(cache),
        }
        None
    }

    /// From now on the site's entries are only about indices.
    #[inline(always)]
    pub(super) fn note_many_keys(&mut self, cache: Cache) {
        if self.cache_slot(cache).only_key(self).is_some() {
            let slot: &mut PropertySlot = self[cache.code].slot_mut(cache.site);
            *slot =
                PropertySlot { first: CacheEntry { observed: slot.first.observed, ..CacheEntry::EMPTY }, more: None };
        }
        self.observe(cache, Observed::MANY_KEYS);
    }

    /// Notes that a site which caches nothing has met `receiver`, which is not nullish.
    #[inline]
    pub(super) fn note_shape(&mut self, cache: Cache, receiver: Value) {
        let shape = CacheEntry::shape_of(self, receiver);
        if self.cache_slot(cache).find(self, shape).is_none() && !self.has_observed(cache, Observed::MEGAMORPHIC) {
            self.enter(cache, CacheEntry { shape, ..CacheEntry::new(Handler::Uncached, 0, None) });
        }
    }

    /// Notes that a keyed site has met an index on `receiver`, which is not nullish.
    #[inline]
    pub(super) fn note_indexed(&mut self, cache: Cache, receiver: Value) {
        if self.cache_slot(cache).only_key(self).is_some() {
            self.note_many_keys(cache);
        }
        let shape = CacheEntry::shape_of(self, receiver);
        if self.cache_slot(cache).find(self, shape).is_none() && !self.has_observed(cache, Observed::MEGAMORPHIC) {
            self.enter(
                cache,
                CacheEntry { shape, ..CacheEntry::new(Handler::Element, self.element_mode(receiver), None) },
            );
        }
    }
}
