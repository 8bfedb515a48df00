//! The test machine with roots, whose host writes down each set of them that it sees.

use vm_core::{Entry, Error, HostContext, Word};

vm_macros::machine!("tests/runtime/traced.toml");

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Handle(pub u64);

impl Word for Handle {
    fn to_bits(self) -> u64 {
        self.0
    }

    fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

#[derive(Debug, Default)]
pub struct Collector {
    /// Each in ascending order.
    pub collections: Vec<Vec<u64>>,
    pub unwinds: Vec<Vec<u64>>,
    pub callback: Option<Entry>,
}

fn roots(cx: &mut HostContext<'_, Traced>) -> Vec<u64> {
    let mut roots = Vec::new();
    cx.roots(|_, _, bits| roots.push(bits));
    roots.sort_unstable();
    roots
}

impl Host for Collector {
    fn collect(cx: &mut HostContext<'_, Traced>, kept: Handle) -> Handle {
        let roots = roots(cx);
        cx.host_mut().collections.push(roots);
        kept
    }

    fn reenter(cx: &mut HostContext<'_, Traced>, argument: Handle) -> Result<Handle, Error> {
        match cx.host().callback {
            Some(callback) => cx.call_with_env(callback, Handle(500), argument),
            None => Ok(argument),
        }
    }

    fn unwind(cx: &mut HostContext<'_, Traced>) {
        let roots = roots(cx);
        cx.host_mut().unwinds.push(roots);
    }
}
