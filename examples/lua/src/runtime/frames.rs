//! The calls of a thread, as errors and the debug library see them.

use std::ops::ControlFlow;
use std::rc::Rc;

use hashbrown::HashMap;
use vm_core::{Entry, Fiber, Local, Word};

use super::Cx;
use crate::compiler::sites::{Site, Subject};
use crate::compiler::{Convention, Reason, Version};
use crate::heap::object::{Builtin, Closure, Prototype, Thread};
use crate::heap::value::{Gc, Value};
use crate::syntax::ast::{Chunk, Function, short_name};

/// What a function of the machine is.
#[derive(Clone)]
pub enum Code {
    Compiled(Gc<Prototype>, Rc<Version>),
    Native(Convention),
    /// It only passes a call on, and is hidden.
    Relay(Reason),
    /// `coroutine.yield`, whose work a row has done with no call.
    Yield,
}

#[derive(Default)]
pub struct Codes {
    all: HashMap<u64, Code>,
    /// For each convention, and whether the function stops.
    pub natives: HashMap<(Convention, bool), Entry>,
    pub relays: [Option<Entry>; Reason::COUNT],
}

impl Codes {
    pub fn add(&mut self, entry: Entry, code: Code) {
        self.all.insert(entry.to_bits(), code);
    }

    #[cfg(feature = "dap")]
    pub fn get(&self, entry: Entry) -> Option<&Code> {
        self.all.get(&entry.to_bits())
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.all.keys().map(|&bits| Entry::from_bits(bits))
    }

    pub fn remove(&mut self, entry: Entry) {
        self.all.remove(&entry.to_bits());
    }
}

/// Where a call stands.
#[derive(Clone)]
pub struct Place {
    pub code: Code,
    pub site: usize,
}

#[derive(Clone)]
pub struct Frame {
    /// These two name it to the machine.
    pub fiber: Option<Fiber>,
    pub depth: usize,
    pub place: Place,
    pub caller: Option<Place>,
    /// A hook is running for it.
    pub is_hooked: bool,
}

impl Place {
    /// The parts of a function that a script has defined.
    pub fn script(&self) -> Option<(&Chunk, &Function, &Version)> {
        let Code::Compiled(prototype, version) = &self.code else {
            return None;
        };
        prototype
            .script()
            .map(|(chunk, function)| (chunk, function, &**version))
    }

    pub fn site(&self) -> Option<Site> {
        Some(self.script()?.2.sites.all[self.site])
    }

    pub fn line(&self) -> Option<u32> {
        let (chunk, function, version) = self.script()?;
        let line = version
            .sites
            .line_before(self.site + 1)
            .unwrap_or(function.first_line);
        (!chunk.is_stripped).then_some(line)
    }

    pub fn is_hidden(&self) -> bool {
        match &self.code {
            Code::Compiled(prototype, _) => prototype.native.is_some_and(|native| native.is_hidden),
            code => matches!(code, Code::Relay(_)),
        }
    }
}

impl Frame {
    pub fn function(&self, cx: &Cx) -> Option<Gc<Closure>> {
        match self.place.code {
            Code::Yield => cx.host().builtin(Builtin::Yield),
            _ => cx
                .local::<Value>(self.fiber, self.depth, Local::new(0))
                .ok()?
                .as_function(),
        }
    }

    pub fn is_tail_call(&self, cx: &Cx) -> bool {
        !matches!(self.place.code, Code::Yield)
            && cx
                .frame(self.fiber, self.depth)
                .is_ok_and(|info| info.is_some_and(|info| info.is_tail_call()))
    }

    /// Appends what a message starts with. `is_own` tells whether the error is this call's.
    pub fn write_position(&self, is_own: bool, out: &mut Vec<u8>) {
        match (self.place.script(), self.place.line()) {
            (Some((chunk, ..)), Some(line)) => {
                for part in [
                    &*short_name(&chunk.name),
                    b":",
                    itoa::Buffer::new().format(line).as_bytes(),
                    b": ",
                ] {
                    out.extend_from_slice(part);
                }
            }
            (Some(_), None) if is_own => out.extend(b"?:-1: "),
            _ => {}
        }
    }
}

fn visit_places(cx: &Cx, fiber: Option<Fiber>, mut visit: impl FnMut(Place) -> ControlFlow<()>) {
    let codes = &cx.host().codes.all;
    let visit = |entry: Entry, site: u32| {
        visit(Place {
            code: codes[&entry.to_bits()].clone(),
            site: site as usize,
        })
    };
    cx.visit_frames(fiber, visit)
        .expect("a thread's fiber lives as long as the thread has it");
}

/// The running call, even if it is hidden.
pub fn innermost(cx: &Cx) -> Option<Place> {
    let mut found = None;
    visit_places(cx, None, |place| {
        found = Some(place);
        ControlFlow::Break(())
    });
    found
}

/// Visits the calls that a script can see, from the innermost.
pub fn visit(cx: &Cx, thread: Gc<Thread>, mut visit: impl FnMut(Frame) -> ControlFlow<()>) {
    let fiber = match thread.fiber() {
        _ if thread == cx.host().running() => None,
        None => return,
        fiber => fiber,
    };
    let (mut depth, mut is_hooked) = (0, false);
    // It waits for its caller to be known.
    let mut inner: Option<Frame> = None;
    visit_places(cx, fiber, |place| {
        if depth == 0
            && fiber.is_some()
            && place
                .site()
                .is_some_and(|site| matches!(site.subject, Subject::Yielding(_)))
        {
            inner = Some(Frame {
                fiber,
                depth,
                place: Place {
                    code: Code::Yield,
                    site: 0,
                },
                caller: None,
                is_hooked,
            });
        }
        let is_for_row = matches!(place.code, Code::Relay(Reason::Test | Reason::Assignment));
        if let Some(frame) = inner.take_if(|_| !is_for_row) {
            visit(Frame {
                caller: Some(place.clone()),
                ..frame
            })?;
        }
        let (is_hook, is_hidden) = (
            matches!(place.code, Code::Relay(Reason::Hook)),
            place.is_hidden(),
        );
        if !is_hidden {
            inner = Some(Frame {
                fiber,
                depth,
                place,
                caller: None,
                is_hooked,
            });
        }
        (depth, is_hooked) = (depth + 1, is_hook);
        ControlFlow::Continue(())
    });
    _ = inner.map(visit);
}

pub fn at_level(cx: &Cx, thread: Gc<Thread>, mut level: usize) -> Option<Frame> {
    let mut found = None;
    visit(cx, thread, |frame| {
        let Some(left) = level.checked_sub(1) else {
            found = Some(frame);
            return ControlFlow::Break(());
        };
        level = left;
        ControlFlow::Continue(())
    });
    found
}
