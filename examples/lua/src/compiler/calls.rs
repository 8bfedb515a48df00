//! Calls, returns, and lists of values.

use super::Result;
use super::emitter::Emitter;
use super::sites::{Subject, Varargs};
use crate::heap::object::ENTRIES;
use crate::machine::Builder;
use crate::syntax::ast::{ExprId, Kind};

/// Values that have been pushed.
#[derive(Clone, Copy)]
pub struct List {
    pub count: u16,
    /// The last of them is the first of an open list.
    pub is_open: bool,
}

type Row = for<'a> fn(&'a mut Builder, u16, u8) -> &'a mut Builder;

/// The rows for a call and a tail call, to a function of this name with so many arguments.
fn rows_for(name: &[u8], argc: u16, wants_one: bool) -> Option<[Row; 2]> {
    Some(match (name, argc) {
        (b"type", 1) => [Builder::call_type, Builder::tail_call_type],
        (b"assert", 1) => [Builder::call_assert, Builder::tail_call_assert],
        (b"assert", 2) if wants_one => [Builder::call_assert, Builder::tail_call_assert],
        (b"select", 1..) if wants_one => [Builder::call_select, Builder::tail_call_select],
        (b"pairs", 1) => [Builder::call_pairs, Builder::tail_call_pairs],
        (b"ipairs", 1) => [Builder::call_ipairs, Builder::tail_call_ipairs],
        (b"getmetatable", 1) => [Builder::call_getmetatable, Builder::tail_call_getmetatable],
        (b"setmetatable", 2) => [Builder::call_setmetatable, Builder::tail_call_setmetatable],
        (b"floor", 1) => [Builder::call_floor, Builder::tail_call_floor],
        (b"ceil", 1) => [Builder::call_ceil, Builder::tail_call_ceil],
        (b"sqrt", 1) => [Builder::call_sqrt, Builder::tail_call_sqrt],
        (b"acos" | b"asin" | b"cos" | b"exp" | b"log" | b"sin" | b"tan", 1) => {
            [Builder::call_curve, Builder::tail_call_curve]
        }
        (b"random", 0..=2) => [Builder::call_random, Builder::tail_call_random],
        (b"abs", 1) => [Builder::call_abs, Builder::tail_call_abs],
        (b"min", 2 | 3) => [Builder::call_min, Builder::tail_call_min],
        (b"max", 2 | 3) => [Builder::call_max, Builder::tail_call_max],
        (b"byte", 1 | 2) => [Builder::call_byte, Builder::tail_call_byte],
        (b"len", 1) => [Builder::call_len, Builder::tail_call_len],
        (b"rawget", 2) => [Builder::call_rawget, Builder::tail_call_rawget],
        (b"char", 1) => [Builder::call_char, Builder::tail_call_char],
        (b"sub", 2 | 3) => [Builder::call_sub, Builder::tail_call_sub],
        (b"insert", 2) => [Builder::call_insert, Builder::tail_call_insert],
        (b"remove", 1) => [Builder::call_remove, Builder::tail_call_remove],
        _ => return None,
    })
}

impl<'a> Emitter<'a> {
    /// The last name in a callee such as `math.floor`.
    pub fn callee_name(&self, callee: ExprId) -> &'a [u8] {
        match *self.kind(callee) {
            Kind::Variable(place) => self.chunk.name_of(self.function, place),
            Kind::Index(_, key) => self.chunk.literal(key).unwrap_or_default(),
            _ => b"",
        }
    }

    /// Pushes every value of an expression.
    pub fn all_values(&mut self, id: ExprId) -> Result<List> {
        match (self.kind(id), self.sites.varargs.clone()) {
            (Kind::Varargs, Varargs::InSlots(slots)) => {
                slots.clone().for_each(|slot| self.get_slot(slot));
                return Ok(List {
                    count: slots.len() as u16,
                    is_open: false,
                });
            }
            (&Kind::Call(callee, _), _) if self.intrinsic_name(callee).is_some() => {
                let is_open = matches!(self.callee_name(callee), b"rust" | b"yield");
                return self.value(id).map(|()| List { count: 1, is_open });
            }
            (&Kind::Call(left, _) | &Kind::Method(left, _), _) => {
                self.value(left)?;
                self.rest_of_call(id, true, false)?;
            }
            (Kind::Varargs, _) => self.value(id)?,
            _ => {
                return self.value(id).map(|()| List {
                    count: 1,
                    is_open: false,
                });
            }
        }
        Ok(List {
            count: 1,
            is_open: true,
        })
    }

    pub fn list(&mut self, exprs: &[ExprId]) -> Result<List> {
        let Some((&last, others)) = exprs.split_last() else {
            return Ok(List {
                count: 0,
                is_open: false,
            });
        };
        others.iter().try_for_each(|&other| self.value(other))?;
        let last = self.all_values(last)?;
        Ok(List {
            count: others.len() as u16 + last.count,
            ..last
        })
    }

    /// Pushes exactly so many values.
    pub fn adjusted(&mut self, exprs: &[ExprId], wanted: u16) -> Result<()> {
        let list = if exprs.len() >= wanted.into() {
            exprs.iter().try_for_each(|&expr| self.value(expr))?;
            List {
                count: exprs.len() as u16,
                is_open: false,
            }
        } else {
            self.list(exprs)?
        };
        (wanted..list.count).for_each(|_| _ = self.operand().pop());
        for index in 1..=wanted.saturating_sub(list.count) {
            if list.is_open {
                self.operand().result(index.into())
            } else {
                self.operand().nil()
            };
        }
        Ok(())
    }

    /// Makes pushed values into an open list, all but its count if that is known. Until it has one,
    /// a hook would not keep it.
    fn gather(&mut self, list: List, line: u32) {
        self.place(line);
        match list {
            List { count: 0, .. } => _ = self.next().nil(),
            List {
                count,
                is_open: true,
            } => (1..count).for_each(|_| _ = self.next().prepend()),
            List { count, .. } => (1..count)
                .rev()
                .for_each(|index| _ = self.silent().set_result(index.into())),
        }
    }

    pub fn open_list(&mut self, exprs: &[ExprId]) -> Result<()> {
        let list = self.list(exprs)?;
        self.gather(list, self.line);
        if !list.is_open {
            self.silent().open(list.count.into());
        }
        Ok(())
    }

    /// The rest of a call whose callee or receiver has been pushed.
    pub fn rest_of_call(&mut self, id: ExprId, wants_all: bool, is_tail: bool) -> Result<()> {
        let line = self.chunk[id].line;
        let (name, arguments, receivers) = match self.kind(id) {
            Kind::Call(callee, arguments) => (self.callee_name(*callee), &arguments[..], 0),
            Kind::Method(_, parts) => {
                self.method(id, parts[0])?;
                // Objects have methods with most of the library's names.
                let name = self
                    .chunk
                    .literal(parts[0])
                    .filter(|name| matches!(*name, b"byte" | b"sub"));
                (name.unwrap_or_default(), &parts[1..], 1)
            }
            _ => unreachable!("it is a call"),
        };
        if name == b"yield" {
            return self.call_yield(id, arguments, is_tail);
        }
        let List { count, is_open } = self.list(arguments)?;
        let counts = name == b"select"
            && arguments
                .first()
                .is_some_and(|&first| self.chunk.literal(first) == Some(b"#"));
        let (argc, wants_one) = (count + receivers, counts || !wants_all);
        let any: [Row; 2] = [Builder::call_any, Builder::tail_call_any];
        let rows = rows_for(name, argc, wants_one)
            .or((is_open || usize::from(argc) >= ENTRIES).then_some(any));
        let code = self.about(line, Subject::Evaluating(id));
        match (rows, is_tail) {
            (Some(rows), _) => rows[usize::from(is_tail)](code, argc, is_open.into()),
            (None, false) => code.call(argc),
            (None, true) => code.tail_call(argc),
        };
        Ok(())
    }

    /// A coroutine is resumed far sooner if it has not stopped in a call of its own.
    fn call_yield(&mut self, id: ExprId, arguments: &[ExprId], is_tail: bool) -> Result<()> {
        let (line, otherwise, done) = (self.chunk[id].line, self.label(), self.label());
        self.open_list(arguments)?;
        self.at(line).begin_yield(otherwise);
        self.silent_about(Subject::Yielding(id)).r#yield();
        self.silent().jump(done);
        self.bind(otherwise);
        let code = self.silent_about(Subject::Evaluating(id));
        if is_tail {
            code.tail_call_any(1, 1)
        } else {
            code.call_any(1, 1)
        };
        self.bind(done);
        Ok(())
    }

    fn method(&mut self, call: ExprId, key: ExprId) -> Result<()> {
        let (line, subject) = (self.chunk[key].line, Subject::Method(call));
        if let Some(name) = self.short_literal(key) {
            let name = self.string(name)?;
            self.about(line, subject).get_method(name);
        } else {
            let receiver = self.slot();
            self.set_slot(receiver);
            self.get_slot(receiver);
            self.index(key, line, subject)?;
            self.get_slot(receiver);
            self.live -= 1;
        }
        Ok(())
    }

    pub fn r#return(&mut self, values: &[ExprId], line: u32) -> Result<()> {
        let has_closers = self.active.iter().any(|variable| variable.closes.is_some());
        if let [call] = *values
            && let Kind::Call(left, _) | Kind::Method(left, _) = *self.kind(call)
            && !has_closers
            && !self.prototype.is_native
        {
            self.value(left)?;
            self.rest_of_call(call, true, true)?;
            self.at(line).return_open();
            return Ok(());
        }
        let list = self.list(values)?;
        if list.is_open {
            self.gather(list, line);
            self.close(0, line, true);
            self.at(line).return_open();
        } else {
            self.place(line);
            self.close(0, line, false);
            self.gather(list, line);
            self.silent().r#return(list.count.into());
        }
        Ok(())
    }

    /// Closes the to-be-closed variables after the first `outer`, and keeps any open list meanwhile.
    pub fn close(&mut self, outer: usize, line: u32, has_open_list: bool) {
        for position in (outer..self.active.len()).rev() {
            let Some(slot) = self.active[position].closes else {
                continue;
            };
            let (local, done) = (self.local(slot), self.label());
            self.silent().get_local(local).is_truthy().jump_unless(done);
            if has_open_list {
                self.silent().pack(0);
            }
            self.about(line, Subject::Closing)
                .take_closer()
                .nil()
                .call(2)
                .pop();
            if has_open_list {
                self.silent().unpack();
            }
            self.bind(done);
        }
    }
}
