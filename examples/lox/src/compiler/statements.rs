//! Function bodies and statements.

use vm_core::Local;

use super::{Compiler, Names};
use crate::machine::Builder;
use crate::syntax::ast::{Class, Expression, FunctionKind, Loop, Place, Statement, VariableId};

impl<'s> Compiler<'_, 's> {
    pub fn body(mut self, parameters: &[VariableId]) -> (Builder, Option<Names>) {
        self.at(self.function.line);
        for (local, &variable) in (0..).map(Local::new).zip(parameters) {
            self.locals.insert(variable, local);
            self.name_local(variable, local);
            if self.is_shared(Place::Local(variable)) {
                self.code.get_local(local);
                self.define_in(variable, local);
            }
        }
        self.leave_line();
        self.block(&self.function.body);
        self.return_statement(None);
        (self.code, self.names)
    }

    fn block(&mut self, statements: &[Statement<'s>]) {
        let outer = self.scope.len();
        self.naming_block(|this| {
            statements
                .iter()
                .for_each(|statement| this.statement(statement))
        });
        let ended = self.scope.drain(outer..).rev();
        self.free_locals
            .extend(ended.filter(|_| self.names.is_none()));
    }

    fn statement(&mut self, statement: &Statement<'s>) {
        self.enter_line(statement);
        match statement {
            Statement::Expression(expression) => self.effect(expression),
            Statement::Print(value, line) => {
                self.value(value);
                self.at(*line);
                self.code.print();
            }
            Statement::Var(name, value) => {
                self.value(value);
                self.define(name.place);
            }
            // Its upvalue must exist before the function can capture it.
            Statement::Fun(name, id) if self.is_shared(name.place) => {
                self.code.nil();
                self.define(name.place);
                self.closure(*id, None);
                self.store(name);
            }
            Statement::Fun(name, id) => {
                self.closure(*id, Some(name.place));
                self.define(name.place);
            }
            Statement::Class(class) => self.class(class),
            Statement::Block(statements) => self.block(statements),
            Statement::If(branches, otherwise) => self.if_statement(branches, otherwise.as_deref()),
            Statement::Loop(repeated) => self.loop_statement(repeated),
            Statement::Return(value, _) => self.return_statement(value.as_ref()),
        }
        self.leave_line();
    }

    fn class(&mut self, class: &Class<'s>) {
        self.at(class.name.line);
        self.code.class(self.runtime.name(class.name.text)).dup();
        self.define(class.name.place);
        if let Some((superclass, variable)) = &class.superclass {
            self.load(superclass);
            self.code.dup();
            self.define(Place::Local(*variable));
            self.code.inherit();
        }
        for &method in &class.methods {
            self.closure(method, None);
            self.code.method();
        }
        self.code.pop();
    }

    fn if_statement(
        &mut self,
        branches: &[(Expression<'s>, Statement<'s>)],
        otherwise: Option<&Statement<'s>>,
    ) {
        let end = self.code.label();
        for (index, (condition, branch)) in branches.iter().enumerate() {
            let next = self.code.label();
            self.branch(condition, false, next);
            self.statement(branch);
            if otherwise.is_some() || index + 1 < branches.len() {
                self.code.jump(end);
            }
            self.code.bind(next);
        }
        if let Some(otherwise) = otherwise {
            self.statement(otherwise);
        }
        self.code.bind(end);
    }

    /// The condition is compiled twice, so that a turn of the loop takes one jump.
    fn loop_statement(&mut self, repeated: &Loop<'s>) {
        let (start, end) = (self.code.label(), self.code.label());
        self.branch(&repeated.condition, false, end);
        self.code.bind(start);
        self.statement(&repeated.body);
        if let Some(increment) = &repeated.increment {
            self.effect(increment);
        }
        self.branch(&repeated.condition, true, start);
        self.code.bind(end);
    }

    fn return_statement(&mut self, value: Option<&Expression<'s>>) {
        if self.function.kind == FunctionKind::Initializer {
            self.load_home(Place::Local(self.function.parameters[0]));
        } else {
            self.value(value.unwrap_or(&Expression::Nil));
        }
        self.code.r#return();
    }
}
