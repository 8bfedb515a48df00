//! Statements other than loops.

use super::Result;
use super::emitter::Emitter;
use super::sites::Subject;
use crate::syntax::ast::{Action, Attribute, Branch, ExprId, Kind, Place, Statement, VariableId};

impl Emitter<'_> {
    pub fn statements(&mut self, block: &[Statement]) -> Result<()> {
        block
            .iter()
            .try_for_each(|statement| self.statement(statement))
    }

    pub fn block(&mut self, block: &[Statement]) -> Result<()> {
        let outer = self.active.len();
        self.statements(block)?;
        self.leave(outer, block.last().map_or(self.line, |last| last.line));
        Ok(())
    }

    /// Ends the scope of the variables after the first `outer`.
    pub fn leave(&mut self, outer: usize, line: u32) {
        self.close(outer, line, false);
        self.deactivate(outer);
    }

    fn statement(&mut self, Statement { action, line }: &Statement) -> Result<()> {
        let line = *line;
        match *action {
            Action::Local(first, count, ref values) => self.declare(first, count, values, line)?,
            Action::LocalFunction(variable, function) => {
                let slot = self.slot();
                self.set_home(variable, slot);
                if self.is_captured(variable) {
                    let home = self.local(slot);
                    self.silent().nil().new_cell().set_local(home);
                }
                self.value(function)?;
                self.set(Place::Local(variable), line);
                self.activate(variable, Some(slot));
            }
            Action::Assign(ref targets, ref values) => self.assign(targets, values, line)?,
            Action::Call(call) => {
                self.value(call)?;
                self.silent().pop();
            }
            Action::Do(ref block) => self.block(block)?,
            Action::If(ref branches, ref otherwise) => self.r#if(branches, otherwise)?,
            Action::While(ref branch) => self.r#while(branch)?,
            Action::Repeat(ref branch) => self.repeat(branch)?,
            Action::Count(ref parts) => self.count(parts)?,
            Action::Iterate(ref parts) => self.iterate(parts, line)?,
            Action::Return(ref values) => self.r#return(values, line)?,
            Action::Break => {
                let &(target, outer) = self.loops.last().expect("the parser has checked");
                self.close(outer, line, false);
                self.branch(line).jump(target);
            }
            Action::Goto(goto) => {
                let label = self.function.gotos[goto as usize] as usize;
                let target = self.labels[label];
                self.close(self.function.labels[label] as usize, line, false);
                self.branch(line).jump(target);
            }
            Action::Label(label) => {
                self.leave(self.function.labels[label as usize] as usize, line);
                self.bind(self.labels[label as usize]);
            }
        }
        Ok(())
    }

    /// Pushes the first value of a variable, with room for the fields that it is given later.
    fn initial_value(&mut self, value: ExprId, later: u8) -> Result<()> {
        match *self.kind(value) {
            Kind::Table(_) => self.table(value, later),
            Kind::Call(callee, ref arguments) if self.callee_name(callee) == b"setmetatable" => {
                match **arguments {
                    [table, meta]
                        if matches!(
                            (self.kind(table), self.kind(meta)),
                            (Kind::Table(_), Kind::Variable(_) | Kind::Index(..))
                        ) =>
                    {
                        self.value(callee)?;
                        self.table(table, later)?;
                        self.value(meta)?;
                        self.about(self.chunk[value].line, Subject::Evaluating(value))
                            .call_setmetatable(2, 0);
                        Ok(())
                    }
                    _ => self.value(value),
                }
            }
            _ => self.value(value),
        }
    }

    fn declare(
        &mut self,
        first: VariableId,
        count: u32,
        values: &[ExprId],
        line: u32,
    ) -> Result<()> {
        let variables = &self.function.variables[first as usize..][..count as usize];
        let stored = variables
            .iter()
            .filter(|variable| variable.constant.is_none())
            .count();
        match (variables, values) {
            ([variable], &[value]) if stored == 1 => {
                self.initial_value(value, variable.field_stores)?
            }
            _ => self.adjusted(
                &values[..values.len() - (variables.len() - stored)],
                stored as u16,
            )?,
        }
        for (variable, &value) in (first..first + count).zip(values) {
            if self.seems_a_number(value) {
                self.note_number(Place::Local(variable));
            }
        }
        let slots: Vec<_> = (0..stored).map(|_| self.slot()).collect();
        for (variable, &slot) in variables.iter().zip(&slots).rev() {
            let local = self.local(slot);
            let code = self.at(line);
            if variable.is_captured {
                code.new_cell()
            } else {
                code
            }
            .set_local(local);
        }
        (first..first + count)
            .for_each(|id| self.activate(id, slots.get((id - first) as usize).copied()));
        if let Some(position) = variables
            .iter()
            .position(|variable| variable.attribute == Attribute::Close)
        {
            let id = first + position as u32;
            // A variable in a cell has a plain copy, which is what says whether to close it.
            let slot = if self.is_captured(id) {
                self.slot()
            } else {
                slots[position]
            };
            self.get(Place::Local(id), line);
            self.set_slot(slot);
            self.add_closer(id, slot, self.active.len() - variables.len() + position);
        }
        Ok(())
    }

    /// `position` is the variable's among those in scope.
    pub fn add_closer(&mut self, variable: VariableId, slot: u16, position: usize) {
        self.get_slot(slot);
        self.about(self.line, Subject::Declaring(variable))
            .add_closer();
        self.active[position].closes = Some(slot);
    }

    fn assign(&mut self, targets: &[ExprId], values: &[ExprId], line: u32) -> Result<()> {
        if let [target] = *targets {
            return match *self.kind(target) {
                Kind::Variable(place) => self.adjusted(values, 1).map(|()| self.set(place, line)),
                Kind::Index(object, key) => {
                    let name = self.short_literal(key);
                    self.value(object)?;
                    if name.is_none() {
                        self.value(key)?;
                    }
                    self.adjusted(values, 1)?;
                    self.store(Some(key), line, Subject::Assigning(target))
                }
                _ => unreachable!("the parser has checked"),
            };
        }
        let live = self.live;
        let mut saved = Vec::new();
        for &target in targets {
            saved.push(match *self.kind(target) {
                Kind::Index(object, key) => [self.save(object, targets)?, self.save(key, targets)?],
                _ => [None; 2],
            });
        }
        self.adjusted(values, targets.len() as u16)?;
        let mut spare = None;
        for (&target, saved) in targets.iter().zip(saved).rev() {
            match *self.kind(target) {
                Kind::Variable(place) => self.set(place, line),
                Kind::Index(object, key) => {
                    let (value, name) = (
                        *spare.get_or_insert_with(|| self.slot()),
                        self.short_literal(key),
                    );
                    self.set_slot(value);
                    for (operand, saved) in [object, key]
                        .into_iter()
                        .zip(saved)
                        .take(if name.is_some() { 1 } else { 2 })
                    {
                        match saved {
                            Some(slot) => self.get_slot(slot),
                            None => self.value(operand)?,
                        }
                    }
                    self.get_slot(value);
                    self.store(Some(key), line, Subject::Assigning(target))?;
                }
                _ => unreachable!("the parser has checked"),
            }
        }
        self.live = live;
        Ok(())
    }

    /// Evaluates an operand of a target into a slot, unless it will be the same when it is needed.
    fn save(&mut self, operand: ExprId, targets: &[ExprId]) -> Result<Option<u16>> {
        let is_assigned = |place| {
            targets.iter().any(
                |&target| matches!(*self.kind(target), Kind::Variable(other) if other == place),
            )
        };
        match *self.kind(operand) {
            Kind::Constant(_) => Ok(None),
            Kind::Variable(place @ Place::Local(_)) if !is_assigned(place) => Ok(None),
            _ => {
                self.value(operand)?;
                let slot = self.slot();
                self.set_slot(slot);
                Ok(Some(slot))
            }
        }
    }

    fn r#if(&mut self, branches: &[Branch], otherwise: &[Statement]) -> Result<()> {
        let done = self.label();
        for (
            position,
            Branch {
                condition,
                line,
                body,
            },
        ) in branches.iter().enumerate()
        {
            let next = self.label();
            self.jump_on(*condition, false, next, *line)?;
            self.block(body)?;
            if position + 1 < branches.len() || !otherwise.is_empty() {
                self.branch(self.line).jump(done);
            }
            self.bind(next);
        }
        self.block(otherwise)?;
        self.bind(done);
        Ok(())
    }
}
