//! What messages call a value or a function.

use std::fmt;

use super::frames::{self, Code, Frame, Place};
use super::{Cx, State};
use crate::compiler::Reason;
use crate::compiler::sites::Subject;
use crate::heap::event::Event;
use crate::heap::value::Value;
use crate::number::Number;
use crate::syntax::ast::{self, Binary, Chunk, Constant, ExprId, Function, Kind, Unary};

pub struct Name {
    pub kind: &'static str,
    pub name: String,
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} '{}'", self.kind, self.name)
    }
}

/// An operand of the running instruction.
#[derive(Clone, Copy)]
pub enum Operand {
    At(usize),
    Callee,
}

fn named(kind: &'static str, name: impl AsRef<[u8]>) -> Option<Name> {
    Some(Name {
        kind,
        name: String::from_utf8_lossy(name.as_ref()).into_owned(),
    })
}

fn of_expression(chunk: &Chunk, function: &Function, id: ExprId) -> Option<Name> {
    match chunk[id].kind {
        Kind::Variable(ast::Place::Local(_)) if chunk.is_stripped => None,
        Kind::Variable(ast::Place::Upvalue(_)) if chunk.is_stripped => named("upvalue", "?"),
        Kind::Variable(place @ ast::Place::Local(_)) => {
            named("local", chunk.name_of(function, place))
        }
        Kind::Variable(place) => named("upvalue", chunk.name_of(function, place)),
        Kind::Constant(Constant::Str(text)) => named("constant", chunk.text(text)),
        Kind::Index(_, key)
            if matches!(
                chunk[key].kind,
                Kind::Constant(Constant::Number(Number::Int(0..=255)))
            ) =>
        {
            named("field", "integer index")
        }
        Kind::Index(object, key) => {
            let is_global = matches!(chunk[object].kind, Kind::Variable(place) if chunk.name_of(function, place) == b"_ENV");
            named(
                if is_global && !chunk.is_stripped {
                    "global"
                } else {
                    "field"
                },
                chunk.literal(key).unwrap_or(b"?"),
            )
        }
        _ => None,
    }
}

/// The name of whatever a call has called.
fn of_callee(caller: &Place) -> Option<Name> {
    match caller.code {
        Code::Relay(Reason::Hook) => return named("hook", "?"),
        Code::Relay(Reason::Finalizer) => return named("metamethod", "__gc"),
        _ => {}
    }
    let (chunk, function, _) = caller.script()?;
    let event = match caller.site()?.subject {
        Subject::Evaluating(id) | Subject::Yielding(id) => match chunk[id].kind {
            Kind::Call(callee, _) => return of_expression(chunk, function, callee),
            Kind::Method(_, ref parts) => return named("method", chunk.literal(parts[0])?),
            Kind::Index(..) => Event::Index,
            Kind::Binary(Binary::Arithmetic(operator), ..) => Event::of_operator(operator),
            Kind::Binary(Binary::Equal | Binary::NotEqual, ..) => Event::Eq,
            Kind::Binary(Binary::Less | Binary::Greater, ..) => Event::Lt,
            Kind::Binary(..) => Event::Le,
            Kind::Unary(Unary::Negate, _) => Event::Unm,
            Kind::Unary(Unary::BitNot, _) => Event::BNot,
            Kind::Unary(Unary::Length, _) => Event::Len,
            Kind::Concat(_) => Event::Concat,
            _ => return None,
        },
        Subject::Method(_) => Event::Index,
        Subject::Assigning(_) => Event::NewIndex,
        Subject::Closing => Event::Close,
        Subject::Iterating => return named("for iterator", "for iterator"),
        Subject::Declaring(_) | Subject::None => return None,
    };
    named("metamethod", event.name())
}

fn of_input(place: &Place, position: usize) -> Option<Name> {
    let (chunk, function, _) = place.script()?;
    let (Subject::Evaluating(id) | Subject::Method(id) | Subject::Assigning(id)) =
        place.site()?.subject
    else {
        return None;
    };
    let operand = match chunk[id].kind {
        Kind::Index(operand, _) | Kind::Method(operand, _) | Kind::Unary(_, operand) => operand,
        Kind::Binary(_, left, right) => *[left, right].get(position)?,
        Kind::Concat(ref parts) => *parts.get(position)?,
        _ => return None,
    };
    of_expression(chunk, function, operand)
}

/// What follows a value in a message, such as ` (local 'x')`.
pub fn of_operand(cx: &Cx, operand: Operand) -> String {
    let name = frames::innermost(cx).and_then(|place| match operand {
        Operand::At(position) => of_input(&place, position),
        Operand::Callee => of_callee(&place),
    });
    name.map(|name| format!(" ({name})")).unwrap_or_default()
}

/// The variable that the running instruction declares.
pub fn of_declared(cx: &Cx) -> Option<String> {
    let place = frames::innermost(cx)?;
    let (Subject::Declaring(variable), (chunk, function, _)) =
        (place.site()?.subject, place.script()?)
    else {
        return None;
    };
    let name = chunk.name_of(function, ast::Place::Local(variable));
    (!chunk.is_stripped).then(|| String::from_utf8_lossy(name).into_owned())
}

/// What its caller calls a call's function.
pub fn of_call(cx: &Cx, frame: &Frame) -> Option<Name> {
    of_callee(frame.caller.as_ref()?).filter(|_| !frame.is_tail_call(cx))
}

/// The name of a function that a loaded module exports.
pub fn of_exported(state: &mut State, function: Value) -> Option<String> {
    let modules = state.registered("_LOADED").ok()?;
    modules.pairs().find_map(|(module, exports)| {
        let module = module.as_string()?.lossy();
        if exports.is_same(function) {
            return Some(module.into_owned());
        }
        let fields = exports
            .as_table()?
            .pairs()
            .filter(|(_, value)| value.is_same(function));
        let name = fields
            .filter_map(|(name, _)| name.as_string())
            .next()?
            .lossy();
        Some(if module == "_G" {
            name.into_owned()
        } else {
            format!("{module}.{name}")
        })
    })
}
