//! Cells whose contents are defined by higher modules.

use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::{CellKind, Gc, Header, Heap, Liveness, Tracer};

/// Rust data that lives in a cell and may refer to other cells.
pub trait Trace: 'static {
    /// Reports every cell that this refers to.
    fn trace(&self, tracer: &mut Tracer);

    /// Forgets the weak references whose targets died. Called if `trace` reported any with [`Tracer::weak`].
    fn clear_dead(&mut self, _liveness: &Liveness) {}
}

/// A cell that holds a `T`, which is dropped with it.
///
/// For generated code to read `T`, make it `#[repr(C)]` and put the plain fields before any pointer, so that their
/// offsets are the same on every host. `T` starts at [`HOST_DATA_OFFSET`].
#[repr(C)]
pub struct Host<T> {
    /// Its word says which type `T` is.
    pub header: Header,
    pub data: T,
}

pub const HOST_DATA_OFFSET: u32 = 8;

impl<T> Deref for Host<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.data
    }
}

impl<T> DerefMut for Host<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.data
    }
}

/// A cell that holds a `T` and then a fixed number of `Item`s, which generated code can index.
#[repr(C)]
pub struct HostList<T, Item> {
    pub header: Header,
    pub length: u32,
    /// Items come first so that their offset does not depend on the host; this says where `T` is.
    data_offset: u32,
    contents: PhantomData<(T, Item)>,
}

/// Where the items of a [`HostList`] start.
pub const HOST_ITEMS_OFFSET: u32 = 16;

/// How the collector treats the cells of one Rust type. Each function takes the cell's address.
#[derive(Clone, Copy)]
pub(super) struct HostType {
    id: TypeId,
    pub trace: unsafe fn(*mut u8, &mut Tracer),
    pub clear_dead: unsafe fn(*mut u8, &Liveness),
    pub drop: unsafe fn(*mut u8),
}

impl Trace for () {
    fn trace(&self, _tracer: &mut Tracer) {}
}

/// # Safety
/// `cell` is the address of a `Host<T>` that nothing else is using.
unsafe fn host_data<'cell, T>(cell: *mut u8) -> &'cell mut T {
    // SAFETY: the caller promises it.
    unsafe { &mut (*cell.cast::<Host<T>>()).data }
}

/// # Safety
/// `cell` is the address of a `HostList<T, Item>`.
#[inline(always)]
unsafe fn list_parts<T, Item>(cell: *mut u8) -> (*mut T, *mut [Item]) {
    // SAFETY: the caller promises the layout, and both parts lie within the cell.
    unsafe {
        let HostList { length, data_offset, .. } = *cell.cast::<HostList<T, Item>>();
        let items = std::ptr::slice_from_raw_parts_mut(cell.add(HOST_ITEMS_OFFSET as usize).cast(), length as usize);
        (cell.add(data_offset as usize).cast(), items)
    }
}

impl Heap {
    /// Moves `data` into a new cell.
    pub fn new_host<T: Trace>(&mut self, data: T) -> Gc<Host<T>> {
        const { assert!(align_of::<T>() <= 8) };
        // SAFETY: the collector calls these only on cells made here, while nothing else uses them.
        let host_type = unsafe {
            HostType {
                id: TypeId::of::<Host<T>>(),
                trace: |cell, tracer| host_data::<T>(cell).trace(tracer),
                clear_dead: |cell, liveness| host_data::<T>(cell).clear_dead(liveness),
                drop: |cell| std::ptr::drop_in_place(host_data::<T>(cell)),
            }
        };
        let cell = self.allocate_host(host_type, size_of::<Host<T>>(), std::mem::needs_drop::<T>());
        // SAFETY: the cell is fresh, and has room for a `T` after its header.
        unsafe { self.address(cell + HOST_DATA_OFFSET).cast::<T>().write(data) };
        self.pin(Gc::at(cell))
    }

    /// Moves `data` and `items` into a new cell.
    pub fn new_host_list<T: Trace, Item: Trace + Copy>(&mut self, data: T, items: &[Item]) -> Gc<HostList<T, Item>> {
        const { assert!(align_of::<T>() <= 8 && align_of::<Item>() <= 8) };
        // SAFETY: the collector calls these only on cells made here, while nothing else uses them.
        let host_type = unsafe {
            HostType {
                id: TypeId::of::<HostList<T, Item>>(),
                trace: |cell, tracer| {
                    let (data, items) = list_parts::<T, Item>(cell);
                    (*data).trace(tracer);
                    (*items).iter().for_each(|item| item.trace(tracer));
                },
                clear_dead: |cell, liveness| {
                    let (data, items) = list_parts::<T, Item>(cell);
                    (*data).clear_dead(liveness);
                    (*items).iter_mut().for_each(|item| item.clear_dead(liveness));
                },
                drop: |cell| list_parts::<T, Item>(cell).0.drop_in_place(),
            }
        };
        let data_offset = HOST_ITEMS_OFFSET as usize + size_of_val(items).next_multiple_of(8);
        let cell = self.allocate_host(host_type, data_offset + size_of::<T>(), std::mem::needs_drop::<T>());
        let list: Gc<HostList<T, Item>> = Gc::at(cell);
        (self[list].length, self[list].data_offset) = (items.len() as u32, data_offset as u32);
        // SAFETY: the cell is fresh, and has room for both parts.
        unsafe {
            let (data_place, items_place) = list_parts::<T, Item>(self.address(cell));
            data_place.write(data);
            items_place.cast::<Item>().copy_from_nonoverlapping(items.as_ptr(), items.len());
        }
        self.pin(list)
    }

    /// The data and the items of a list.
    #[inline(always)]
    pub fn host_list<T, Item>(&self, list: Gc<HostList<T, Item>>) -> (&T, &[Item]) {
        // SAFETY: the type of `list` gives the layout, and the heap stays borrowed.
        unsafe {
            let (data, items) = list_parts(self.address(list.offset()));
            (&*data, &*items)
        }
    }

    /// The data and the items of a list, after running the barrier.
    #[inline(always)]
    pub fn host_list_mut<T, Item>(&mut self, list: Gc<HostList<T, Item>>) -> (&mut T, &mut [Item]) {
        self.write_barrier(list.offset(), list.offset());
        // SAFETY: the type of `list` gives the layout, the parts are disjoint, and the heap stays borrowed.
        unsafe {
            let (data, items) = list_parts(self.address(list.offset()));
            (&mut *data, &mut *items)
        }
    }

    /// The cell as a `Host<T>`, if it is one.
    pub fn downcast_host<T: Trace, Unknown>(&self, cell: Gc<Unknown>) -> Option<Gc<Host<T>>> {
        let header = &self[cell.erase()].header;
        (header.kind == CellKind::Host && self.host_types[header.word as usize].id == TypeId::of::<Host<T>>())
            .then_some(cell.cast())
    }

    fn allocate_host(&mut self, host_type: HostType, bytes: usize, needs_drop: bool) -> u32 {
        let position = self.host_types.iter().position(|known| known.id == host_type.id).unwrap_or_else(|| {
            self.host_types.push(host_type);
            self.host_types.len() - 1
        });
        let cell = self.allocate(CellKind::Host, position as u32, (bytes as u32).next_multiple_of(8));
        if needs_drop {
            self.collector.young_finalizable.push(cell);
        }
        cell
    }
}
