//! What a debugger needs to know of a function's variables and lines. A program that is not debugged records none of it.

use std::ops::RangeInclusive;

use vm_core::Local;

use super::Compiler;
use crate::syntax::ast::{Expression, Function, Place, Program, Statement, VariableId};

pub struct Names {
    /// In the order of their declarations. No two share a local.
    pub locals: Vec<NamedLocal>,
    pub captures: Vec<String>,
    /// The greatest line that has code so far.
    last_line: u32,
}

pub struct NamedLocal {
    pub name: String,
    pub local: Local,
    pub lines: RangeInclusive<u32>,
}

impl Names {
    pub fn of(program: &Program<'_>, function: &Function<'_>) -> Self {
        let name = |place: &Place<'_>| match *place {
            Place::Local(variable) | Place::Captured(variable, _) => {
                program.variables[variable.0].name.into()
            }
            Place::Global(name) => name.into(),
        };
        Self {
            locals: Vec::new(),
            captures: function.captures.iter().map(name).collect(),
            last_line: 0,
        }
    }
}

/// A literal has none.
fn first_line(expression: &Expression<'_>) -> Option<u32> {
    match expression {
        Expression::Variable(name) | Expression::Assign(name, _) => Some(name.line),
        Expression::Not(operand) => first_line(operand),
        Expression::Logical(_, operands) => operands.iter().find_map(first_line),
        Expression::Chain(first, steps) => {
            first_line(first).or(steps.first().map(|(_, line)| *line))
        }
        _ => None,
    }
}

impl<'s> Compiler<'_, 's> {
    pub fn at(&mut self, line: u32) {
        self.code.at(line);
        if let Some(names) = &mut self.names {
            names.last_line = names.last_line.max(line);
        }
    }

    /// Code that follows a statement must not seem to be on its line, or a breakpoint there would stop other paths too.
    pub fn leave_line(&mut self) {
        if self.names.is_some() {
            self.code.at(0);
        }
    }

    pub fn enter_line(&mut self, statement: &Statement<'s>) {
        let line = match statement {
            _ if self.names.is_none() => None,
            Statement::Expression(value) => first_line(value),
            Statement::Print(_, line) | Statement::Return(_, line) => Some(*line),
            Statement::Var(name, _) | Statement::Fun(name, _) => Some(name.line),
            _ => None,
        };
        line.into_iter().for_each(|line| self.at(line));
    }

    pub fn name_local(&mut self, variable: VariableId, local: Local) {
        let name = self.program.variables[variable.0].name;
        if let Some(names) = self.names.as_mut().filter(|_| !name.is_empty()) {
            let lines = names.last_line..=u32::MAX;
            names.locals.push(NamedLocal {
                name: name.into(),
                local,
                lines,
            });
        }
    }

    /// Runs `compile`, whose variables end with it.
    pub fn naming_block(&mut self, compile: impl FnOnce(&mut Self)) {
        let outer = self.names.as_ref().map_or(0, |names| names.locals.len());
        compile(self);
        if let Some(Names {
            locals, last_line, ..
        }) = &mut self.names
        {
            for NamedLocal { lines, .. } in &mut locals[outer..] {
                *lines = *lines.start()..=*lines.end().min(last_line);
            }
        }
    }
}
