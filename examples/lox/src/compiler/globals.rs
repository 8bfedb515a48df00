//! What a whole program shows about its globals.
//!
//! Top-level statements run in order, and no function runs until one of them makes a call. That
//! tells which globals are defined by the time that anything uses them.

use hashbrown::HashMap;

use super::World;
use crate::syntax::ast::{Expression, Function, FunctionId, Name, Place, Program, Statement, Step};

/// How a global is kept and reached.
#[derive(Clone, Copy)]
pub enum Storage<'p, 's> {
    /// A slot that may be undefined when it is used.
    Checked,
    Slot,
    /// A local of the script, because a loop uses it and no function does.
    Local,
    /// Nowhere: it is always this literal.
    Constant(&'p Expression<'s>),
    /// Nowhere: it is always this function, and is only ever called, with the right arguments.
    Direct(FunctionId),
}

pub struct Globals<'p, 's> {
    storage: HashMap<&'s str, Storage<'p, 's>>,
}

impl<'p, 's> Globals<'p, 's> {
    pub fn analyse(program: &'p Program<'s>, world: World) -> Self {
        let mut survey = Survey::default();
        if world == World::Closed {
            survey.program(program);
        }
        let usages = survey.usages.into_iter();
        let storage = usages
            .map(|(name, usage)| (name, usage.storage(program)))
            .collect();
        Self { storage }
    }

    pub fn storage(&self, name: &str) -> Storage<'p, 's> {
        self.storage.get(name).copied().unwrap_or(Storage::Checked)
    }

    pub fn is_direct(&self, id: FunctionId, function: &Function<'_>) -> bool {
        matches!(self.storage(function.name), Storage::Direct(direct) if direct == id)
    }
}

#[derive(Default)]
struct Usage<'p, 's> {
    /// The first, with its position among the top-level statements.
    declaration: Option<(usize, &'p Statement<'s>)>,
    /// The fewest top-level statements that can have finished when it is used.
    first_use: Option<usize>,
    changes: bool,
    in_function: bool,
    in_loop: bool,
    /// It is read other than to be called, or is called with different numbers of arguments.
    escapes: bool,
    argument_count: Option<usize>,
}

impl<'p, 's> Usage<'p, 's> {
    fn storage(&self, program: &Program<'s>) -> Storage<'p, 's> {
        let is_in_time = |&(position, _): &_| self.first_use.is_none_or(|first| position < first);
        let Some((_, declaration)) = self.declaration.filter(is_in_time) else {
            return Storage::Checked;
        };
        let is_called_directly = |id: FunctionId| {
            let arity = program.functions[id.0].parameters.len() - 1;
            !self.escapes && self.argument_count == Some(arity)
        };
        match declaration {
            Statement::Var(_, value) if !self.changes && value.is_literal() => {
                Storage::Constant(value)
            }
            &Statement::Fun(_, id) if !self.changes && is_called_directly(id) => {
                Storage::Direct(id)
            }
            _ if self.in_loop && !self.in_function => Storage::Local,
            _ => Storage::Slot,
        }
    }
}

#[derive(Default)]
struct Survey<'p, 's> {
    usages: HashMap<&'s str, Usage<'p, 's>>,
    /// The top-level statements that have finished, at least, when the code at hand runs.
    finished: usize,
    /// Functions that have been declared but can't have run yet.
    waiting: Vec<FunctionId>,
    has_call: bool,
    in_function: bool,
    in_loop: bool,
}

impl<'p, 's> Survey<'p, 's> {
    fn program(&mut self, program: &'p Program<'s>) {
        for statement in program
            .functions
            .last()
            .iter()
            .flat_map(|script| &script.body)
        {
            self.has_call = false;
            self.statement(statement);
            if self.has_call {
                self.waiting_functions(program);
            }
            self.finished += 1;
        }
        self.waiting_functions(program);
    }

    fn waiting_functions(&mut self, program: &'p Program<'s>) {
        self.in_function = true;
        while let Some(id) = self.waiting.pop() {
            self.statements(&program.functions[id.0].body);
        }
        self.in_function = false;
    }

    fn statements(&mut self, statements: impl IntoIterator<Item = &'p Statement<'s>>) {
        statements
            .into_iter()
            .for_each(|statement| self.statement(statement));
    }

    fn expressions(&mut self, expressions: impl IntoIterator<Item = &'p Expression<'s>>) {
        expressions
            .into_iter()
            .for_each(|expression| self.expression(expression));
    }

    fn statement(&mut self, statement: &'p Statement<'s>) {
        match statement {
            Statement::Expression(value) | Statement::Print(value, _) => self.expression(value),
            Statement::Return(value, _) => self.expressions(value),
            Statement::Var(name, value) => {
                self.expression(value);
                self.declare(name, statement);
            }
            Statement::Fun(name, id) => {
                self.declare(name, statement);
                self.waiting.push(*id);
            }
            Statement::Class(class) => {
                self.declare(&class.name, statement);
                if let Some((superclass, _)) = &class.superclass {
                    self.note(superclass, |usage| usage.escapes = true);
                }
                self.waiting.extend(&class.methods);
            }
            Statement::Block(statements) => self.statements(statements),
            Statement::If(branches, otherwise) => {
                self.expressions(branches.iter().map(|(condition, _)| condition));
                self.statements(
                    branches
                        .iter()
                        .map(|(_, branch)| branch)
                        .chain(otherwise.as_deref()),
                );
            }
            Statement::Loop(repeated) => {
                let outer = std::mem::replace(&mut self.in_loop, true);
                self.expressions(repeated.increment.iter().chain([&repeated.condition]));
                self.statement(&repeated.body);
                self.in_loop = outer;
            }
        }
    }

    fn expression(&mut self, expression: &'p Expression<'s>) {
        match expression {
            Expression::Nil
            | Expression::Bool(_)
            | Expression::Number(_)
            | Expression::String(_) => {}
            Expression::Variable(name) => self.note(name, |usage| usage.escapes = true),
            Expression::Assign(name, value) => {
                self.note(name, |usage| usage.changes = true);
                self.expression(value);
            }
            Expression::Not(operand) => self.expression(operand),
            Expression::Logical(_, operands) => self.expressions(operands),
            Expression::Chain(first, steps) => {
                if let (Expression::Variable(name), (Step::Call(arguments), _)) =
                    (&**first, &steps[0])
                {
                    self.note(name, |usage| {
                        let earlier = usage.argument_count.replace(arguments.len());
                        usage.escapes |= earlier.is_some_and(|count| count != arguments.len());
                    });
                } else {
                    self.expression(first);
                }
                steps.iter().for_each(|(step, _)| self.step(step));
            }
        }
    }

    fn step(&mut self, step: &'p Step<'s>) {
        match step {
            Step::Negate | Step::Get(_) | Step::GetSuper(..) => {}
            Step::Binary(_, operand) | Step::Set(_, operand) => self.expression(operand),
            Step::Call(arguments)
            | Step::Invoke(_, arguments)
            | Step::InvokeSuper(_, _, arguments) => {
                self.has_call = true;
                self.expressions(arguments);
            }
        }
    }

    fn declare(&mut self, name: &Name<'s>, statement: &'p Statement<'s>) {
        if let Place::Global(name) = name.place {
            let usage = self.usages.entry(name).or_default();
            usage.changes |= usage.declaration.is_some();
            usage.declaration.get_or_insert((self.finished, statement));
        }
    }

    fn note(&mut self, name: &Name<'s>, how: impl FnOnce(&mut Usage<'p, 's>)) {
        if let Place::Global(name) = name.place {
            let usage = self.usages.entry(name).or_default();
            usage.first_use.get_or_insert(self.finished);
            usage.in_function |= self.in_function;
            usage.in_loop |= self.in_loop;
            how(usage);
        }
    }
}
