//! The host of the machine whose values move. It panics on an address that was not rewritten.

use vm_core::{Error, HostContext, Root, Word};

use super::heap::Heap;

vm_macros::machine!("tests/runtime/testers/relocating.toml");

#[derive(Clone, Copy)]
pub struct Pointer(u64);

impl Word for Pointer {
    fn to_bits(self) -> u64 {
        self.0
    }

    fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

fn relocate(heap: &mut Heap, mut root: Root<'_>) {
    let Pointer(address) = root.get().unwrap();
    root.set(Pointer(heap.relocate(address)));
}

impl Host for Heap {
    fn allocate(cx: &mut HostContext<'_, Relocating>) -> Pointer {
        cx.host_mut().begin_collection();
        cx.visit_roots(relocate);
        for fiber in cx.fibers() {
            cx.visit_fiber_roots(fiber, relocate).unwrap();
        }
        Pointer(cx.host_mut().allocate())
    }

    fn load(cx: &mut HostContext<'_, Relocating>, pointer: Pointer) -> i32 {
        cx.host().load(pointer.0) as i32
    }

    fn on_throw(cx: &mut HostContext<'_, Relocating>, exception: Pointer) -> Pointer {
        match cx.host().load(exception.0) % 2 {
            0 => exception,
            _ => <Self as Host>::allocate(cx),
        }
    }

    fn read(cx: &mut HostContext<'_, Relocating>, port: i32) -> Result<i32, Error> {
        if port % 2 == 0 {
            Ok(port)
        } else {
            Err(cx.suspend())
        }
    }
}
