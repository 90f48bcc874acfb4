//! Cells whose contents are defined by higher modules.

use std::any::TypeId;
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
