//! Stack tracebacks.

use std::collections::VecDeque;
use std::io::Write;
use std::ops::ControlFlow;

use super::frames::{self, Frame};
use super::{Cx, names};
use crate::heap::object::Thread;
use crate::heap::value::Gc;
use crate::syntax::ast::short_name;

/// How many of the innermost and the outermost calls a long one shows.
const INNERMOST: usize = 10;
const OUTERMOST: usize = 11;

/// Appends the calls of a thread from `level` on.
pub fn write(cx: &mut Cx, thread: Gc<Thread>, level: usize, out: &mut Vec<u8>) {
    let (mut shown, mut seen) = (VecDeque::new(), 0);
    frames::visit(cx, thread, |frame| {
        seen += 1;
        if seen > level {
            shown.push_back(frame);
        }
        if shown.len() > INNERMOST + OUTERMOST + 1 {
            shown.remove(INNERMOST);
        }
        ControlFlow::Continue(())
    });
    let left_out = seen.saturating_sub(level) - shown.len();
    out.extend(b"stack traceback:");
    for (position, frame) in shown.iter().enumerate() {
        if position == INNERMOST && left_out != 0 {
            _ = write!(out, "\n\t...\t(skipping {left_out} levels)");
        } else {
            write_frame(cx, frame, out);
        }
    }
}

fn write_frame(cx: &mut Cx, frame: &Frame, out: &mut Vec<u8>) {
    let script = frame.place.script();
    let source = script.map_or(b"[C]".into(), |(chunk, ..)| short_name(&chunk.name));
    out.extend([&b"\n\t"[..], &source].concat());
    _ = frame.place.line().map(|line| write!(out, ":{line}"));
    let exported = frame
        .function(cx)
        .and_then(|function| names::of_exported(cx.host_mut(), function.into()));
    _ = match (exported, names::of_call(cx, frame), script) {
        (Some(name), ..) => write!(out, ": in function '{name}'"),
        (_, Some(name), _) => write!(out, ": in {name}"),
        (.., Some((_, function, _))) if function.first_line == 0 => write!(out, ": in main chunk"),
        (.., Some((_, function, _))) => write!(
            out,
            ": in function <{}:{}>",
            String::from_utf8_lossy(&source),
            function.first_line
        ),
        _ => write!(out, ": in ?"),
    };
    if frame.is_tail_call(cx) {
        out.extend(b"\n\t(...tail calls...)");
    }
}
