//! Expressions, for their value, their effect or a jump.

use vm_core::Label;

use super::globals::Storage;
use super::{Compiler, function_index};
use crate::syntax::ast::{Expression, Logical, Name, Operator, Place, Step};

/// What an expression has left on the stack.
#[derive(Clone, Copy)]
enum Pushed {
    Value,
    /// A plain `bool`, which equals this if the expression is true.
    Test(bool),
}

impl<'s> Compiler<'_, 's> {
    pub fn value(&mut self, expression: &Expression<'s>) {
        let pushed = self.expression(expression);
        self.make_value(pushed);
    }

    pub fn effect(&mut self, expression: &Expression<'s>) {
        if let Expression::Assign(name, value) = expression {
            self.value(value);
            self.store(name);
        } else if let Expression::Chain(first, steps) = expression
            && let [before @ .., (Step::Set(name, value), line)] = steps.as_slice()
        {
            let owner = self.chain(first, before);
            self.make_value(owner);
            self.value(value);
            self.set_property(name, before.is_empty() && is_this(first), *line);
        } else {
            self.value(expression);
            self.code.pop();
        }
    }

    /// Jumps if the truth of `condition` is `when`.
    pub fn branch(&mut self, condition: &Expression<'s>, when: bool, target: Label) {
        match condition {
            Expression::Not(operand) => self.branch(operand, !when, target),
            &Expression::Bool(truth) => {
                if truth == when {
                    self.code.jump(target);
                }
            }
            Expression::Logical(operator, operands) => {
                let decisive = *operator == Logical::Or;
                let after = self.code.label();
                let (last, others) = operands.split_last().expect("it has two operands or more");
                for operand in others {
                    self.branch(
                        operand,
                        decisive,
                        if decisive == when { target } else { after },
                    );
                }
                self.branch(last, when, target);
                self.code.bind(after);
            }
            _ => {
                if self.test(condition) == when {
                    self.code.jump_if(target);
                } else {
                    self.code.jump_unless(target);
                }
            }
        }
    }

    /// Pushes a plain `bool`, and gives what that is if the expression is truthy.
    fn test(&mut self, expression: &Expression<'s>) -> bool {
        match self.expression(expression) {
            Pushed::Test(expected) => expected,
            Pushed::Value => {
                self.code.truthy();
                true
            }
        }
    }

    fn make_value(&mut self, pushed: Pushed) {
        if let Pushed::Test(expected) = pushed {
            self.code.boolean(expected.into());
        }
    }

    fn expression(&mut self, expression: &Expression<'s>) -> Pushed {
        match expression {
            Expression::Nil => _ = self.code.nil(),
            Expression::Bool(true) => _ = self.code.r#true(),
            Expression::Bool(false) => _ = self.code.r#false(),
            Expression::Number(number) => _ = self.code.number(*number),
            Expression::String(text) => {
                let (index, _) = self.pools.strings.insert_full(self.runtime.literal(text));
                self.code.string(index as u32);
            }
            Expression::Variable(name) => self.load(name),
            Expression::Assign(name, value) => {
                self.value(value);
                self.code.dup();
                self.store(name);
            }
            Expression::Not(operand) => return Pushed::Test(!self.test(operand)),
            Expression::Logical(operator, operands) => self.logical(*operator, operands),
            Expression::Chain(first, steps) => return self.chain(first, steps),
        }
        Pushed::Value
    }

    fn logical(&mut self, operator: Logical, operands: &[Expression<'s>]) {
        let end = self.code.label();
        self.value(&operands[0]);
        for operand in &operands[1..] {
            match operator {
                Logical::And => self.code.and(end),
                Logical::Or => self.code.or(end),
            };
            self.value(operand);
        }
        self.code.bind(end);
    }

    fn chain(&mut self, first: &Expression<'s>, mut steps: &[(Step<'s>, u32)]) -> Pushed {
        // The expression whose value is on the stack, until a step replaces that.
        let mut subject = None;
        let mut pushed = Pushed::Value;
        if let Expression::Variable(Name {
            place: Place::Global(name),
            ..
        }) = first
            && let Storage::Direct(function) = self.globals.storage(name)
            && let [(Step::Call(arguments), line), rest @ ..] = steps
        {
            self.arguments(arguments, *line);
            self.code.call_direct(function_index(function));
            steps = rest;
        } else {
            (pushed, subject) = (self.expression(first), Some(first));
        }
        for (step, line) in steps {
            self.make_value(pushed);
            pushed = self.step(subject.take(), step, *line);
        }
        pushed
    }

    fn step(&mut self, subject: Option<&Expression<'s>>, step: &Step<'s>, line: u32) -> Pushed {
        let on_this = subject.is_some_and(is_this);
        self.at(line);
        match step {
            Step::Negate => self.code.negate(),
            Step::Binary(operator, right) => {
                self.value(right);
                self.at(line);
                return self.binary(*operator, [subject, Some(right)]);
            }
            Step::Call(arguments) => {
                let count = self.arguments(arguments, line);
                match subject {
                    // A guess, which spares compiled code the wait for `call` to quicken.
                    Some(Expression::Variable(name))
                        if self.program.class_names.contains(name.text) =>
                    {
                        self.code.call_class(count)
                    }
                    _ => self.code.call(count),
                }
            }
            Step::Get(name) if on_this => self.code.get_own(self.runtime.site(name)),
            Step::Get(name) => self.code.get_property(self.runtime.site(name)),
            Step::Set(name, value) => {
                self.value(value);
                self.code.tuck();
                self.set_property(name, on_this, line);
                return Pushed::Value;
            }
            Step::Invoke(name, arguments) => {
                let count = self.arguments(arguments, line);
                self.code.invoke(count, self.runtime.site(name))
            }
            Step::GetSuper(class, name) => {
                self.load_home(*class);
                self.code.get_super(self.runtime.name(name))
            }
            Step::InvokeSuper(class, name, arguments) => {
                let count = self.arguments(arguments, line);
                self.load_home(*class);
                self.code.invoke_super(count, self.runtime.site(name))
            }
        };
        Pushed::Value
    }

    fn binary(&mut self, operator: Operator, operands: [Option<&Expression<'s>>; 2]) -> Pushed {
        let either = |is: fn(&Expression<'s>) -> bool| operands.into_iter().flatten().any(is);
        let code = &mut self.code;
        match operator {
            Operator::Add => code.add(),
            Operator::Subtract => code.subtract(),
            Operator::Multiply => code.multiply(),
            Operator::Divide => code.divide(),
            Operator::Less | Operator::GreaterEqual => code.less(),
            Operator::Greater | Operator::LessEqual => code.greater(),
            _ if either(|operand| matches!(operand, Expression::Number(_))) => code.equal_number(),
            _ if either(|operand| matches!(operand, Expression::Nil | Expression::Bool(_))) => {
                code.equal_singleton()
            }
            Operator::Equal | Operator::NotEqual => code.equal(),
        };
        match operator {
            Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide => {
                Pushed::Value
            }
            Operator::Less | Operator::Greater | Operator::Equal => Pushed::Test(true),
            Operator::GreaterEqual | Operator::LessEqual | Operator::NotEqual => {
                Pushed::Test(false)
            }
        }
    }

    fn set_property(&mut self, name: &str, on_this: bool, line: u32) {
        let site = self.runtime.site(name);
        self.at(line);
        if on_this {
            self.code.set_own(site);
        } else {
            self.code.set_property(site);
        }
    }

    /// Pushes the arguments of a call that ends on `line`, and counts them.
    fn arguments(&mut self, arguments: &[Expression<'s>], line: u32) -> u8 {
        arguments.iter().for_each(|argument| self.value(argument));
        self.at(line);
        u8::try_from(arguments.len()).expect("the parser limits arguments")
    }
}

fn is_this(expression: &Expression<'_>) -> bool {
    matches!(expression, Expression::Variable(name) if name.text == "this")
}
