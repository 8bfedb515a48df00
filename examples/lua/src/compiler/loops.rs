//! Loops.

use vm_core::{Label, Local};

use super::Result;
use super::emitter::Emitter;
use super::sites::Subject;
use crate::syntax::ast::{Branch, For, Kind, Place, Statement};

impl Emitter<'_> {
    fn loop_body(&mut self, body: &[Statement], done: Label) -> Result<()> {
        self.loops.push((done, self.active.len()));
        self.block(body)?;
        self.loops.pop();
        Ok(())
    }

    pub fn r#while(
        &mut self,
        Branch {
            condition,
            line,
            body,
        }: &Branch,
    ) -> Result<()> {
        let (top, done) = (self.label(), self.label());
        self.bind(top);
        self.jump_on(*condition, false, done, *line)?;
        self.loop_body(body, done)?;
        self.branch(body.last().map_or(*line, |last| last.line))
            .jump(top);
        self.bind(done);
        Ok(())
    }

    pub fn repeat(
        &mut self,
        Branch {
            condition,
            line,
            body,
        }: &Branch,
    ) -> Result<()> {
        let (top, done, outer) = (self.label(), self.label(), self.active.len());
        self.bind(top);
        self.loops.push((done, outer));
        self.statements(body)?;
        self.loops.pop();
        if self.active[outer..]
            .iter()
            .any(|variable| variable.closes.is_some())
        {
            let last = self.label();
            self.jump_on(*condition, true, last, *line)?;
            self.close(outer, *line, false);
            self.branch(*line).jump(top);
            self.bind(last);
        } else {
            self.jump_on(*condition, false, top, *line)?;
        }
        self.leave(outer, *line);
        self.bind(done);
        Ok(())
    }

    pub fn count(
        &mut self,
        For {
            first,
            values,
            line,
            body: block,
            ..
        }: &For,
    ) -> Result<()> {
        let (body, done, outer, words) = (
            self.label(),
            self.label(),
            self.active.len(),
            self.live_words,
        );
        let has_step = values
            .get(2)
            .is_some_and(|&step| self.small_int(step) != Some(1));
        self.adjusted(
            &values[..2 + usize::from(has_step)],
            2 + u16::from(has_step),
        )?;
        (*first..first + 3).for_each(|hidden| self.activate(hidden, None));
        let slot = self.slot();
        let (variable, index, limit, bound) =
            (self.local(slot), self.word(), self.word(), self.word());
        let step = has_step.then(|| self.word());
        match step {
            Some(step) => self
                .branch(*line)
                .begin_steps(variable, index, limit, bound, step, done),
            None => self
                .branch(*line)
                .begin_count(variable, index, limit, bound, done),
        };
        self.bind(body);
        self.activate(first + 3, Some(slot));
        self.enclose(first + 3);
        self.note_number(Place::Local(first + 3));
        self.loop_body(block, done)?;
        match step {
            Some(step) => self
                .branch(*line)
                .step(variable, index, limit, bound, step, body),
            None => self
                .branch(*line)
                .count(variable, index, limit, bound, body),
        };
        self.bind(done);
        self.deactivate(outer);
        self.live_words = words;
        Ok(())
    }

    pub fn iterate(
        &mut self,
        For {
            first,
            names,
            values,
            line,
            body: block,
        }: &For,
        last_line: u32,
    ) -> Result<()> {
        let ([top, body, done], outer, words, line) = (
            [(); 3].map(|()| self.label()),
            self.active.len(),
            self.live_words,
            *line,
        );
        self.adjusted(values, 4)?;
        let hidden = [(); 4].map(|()| self.slot());
        self.line = self.line.max(line);
        hidden.iter().rev().for_each(|&slot| self.set_slot(slot));
        (*first..)
            .zip(hidden)
            .for_each(|(variable, slot)| self.activate(variable, Some(slot)));
        self.add_closer(first + 3, hidden[3], self.active.len() - 1);

        // The name is only a guess at which row will pay.
        let name = match *self.kind(values[0]) {
            Kind::Call(callee, _) => {
                Some(self.callee_name(callee)).filter(|name| matches!(*name, b"pairs" | b"ipairs"))
            }
            _ => Some(self.callee_name(values[0])).filter(|name| name == b"next"),
        };
        let cursor = name.filter(|_| *names <= 2).map(|_| self.word());
        let slots: Vec<_> = (0..if cursor.is_some() { 2 } else { *names })
            .map(|_| self.slot())
            .collect();
        let variables: Vec<_> = slots.iter().map(|&slot| self.local(slot)).collect();
        let [iterator, state, control, _] = hidden.map(|slot| self.local(slot));
        let has_items = name == Some(b"ipairs");
        let step = |code: &mut crate::machine::Builder, cursor: Local| match has_items {
            true => {
                _ = code.next_item(
                    state,
                    control,
                    cursor,
                    variables[0],
                    variables[1],
                    body,
                    done,
                )
            }
            false => _ = code.next_pair(state, cursor, variables[0], variables[1], body, done),
        };

        if let Some(cursor) = cursor {
            if has_items {
                self.next().begin_items(iterator, control, cursor)
            } else {
                self.next().begin_pairs(iterator, control, cursor)
            };
        }
        self.bind(top);
        cursor
            .into_iter()
            .for_each(|cursor| step(self.branch(line), cursor));
        hidden[..3].iter().for_each(|&slot| self.get_slot(slot));
        self.about(line, Subject::Iterating).call(2);
        self.branch(line).iterate(control, variables[0], done);
        (1..*names).for_each(|index| {
            _ = self
                .next()
                .result(index)
                .set_local(variables[index as usize])
        });
        self.bind(body);
        for (variable, &slot) in (first + 4..first + 4 + names).zip(&slots) {
            self.activate(variable, Some(slot));
            self.enclose(variable);
        }
        self.loop_body(block, done)?;
        self.branch(if block.is_empty() { line } else { self.line })
            .jump(top);
        self.bind(done);
        self.leave(outer, last_line);
        self.live_words = words;
        Ok(())
    }
}
