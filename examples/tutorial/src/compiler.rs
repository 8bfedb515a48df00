use std::collections::HashMap;

use vm_core::{Error, FunctionIndex, Local, Signature, Type, Unit, UnitBuilder};

use crate::machine::{Builder, Mini};
use crate::syntax::Tree::{self, Atom, List};
use crate::syntax::mistake;

pub fn compile(program: &[Tree]) -> Result<Unit<Mini>, Error> {
    let mut unit = UnitBuilder::new();
    let (mut functions, mut bodies) = (HashMap::new(), Vec::new());
    for definition in program {
        let (line, name, params, body) = split(definition)?;
        let signature = Signature::new(vec![Type::I64; params.len()], [Type::I64]);
        let index = unit.declare(name, signature);
        functions.insert(name, (index, params.len()));
        bodies.push((index, line, params, body));
    }
    for (index, line, params, body) in bodies {
        let mut function = Function {
            functions: &functions,
            variables: params.into_iter().zip((0..).map(Local::new)).collect(),
            code: Builder::new(),
        };
        function.sequence(line, body)?;
        function.code.ret();
        unit.define(index, function.code);
    }
    unit.finish()
}

/// The line, name, parameters and body of a definition.
type Parts<'a> = (u32, &'a str, Vec<&'a str>, &'a [Tree]);

fn split(definition: &Tree) -> Result<Parts<'_>, Error> {
    let (line, items) = match definition {
        List { line, items } => (*line, &items[..]),
        Atom(atom) => return Err(Error::invalid(format!("`{atom}` is outside a function"))),
    };
    let expected = || mistake(line, "expected `(fn NAME (PARAMETER...) BODY...)`");
    match items {
        [Atom(word), Atom(name), List { items, .. }, body @ ..] if word == "fn" => {
            let params = items.iter().map(|param| match param {
                Atom(name) => Ok(&**name),
                List { .. } => Err(expected()),
            });
            Ok((line, name, params.collect::<Result<_, _>>()?, body))
        }
        _ => Err(expected()),
    }
}

struct Function<'a> {
    /// Each with its number of parameters.
    functions: &'a HashMap<&'a str, (FunctionIndex, usize)>,
    variables: HashMap<&'a str, Local>,
    code: Builder,
}

impl<'a> Function<'a> {
    /// Leaves the value of the last expression, or 0.
    fn sequence(&mut self, line: u32, body: &'a [Tree]) -> Result<(), Error> {
        self.code.number(0);
        for tree in body {
            self.code.drop();
            self.expression(line, tree)?;
        }
        Ok(())
    }

    /// Leaves one value.
    fn expression(&mut self, line: u32, tree: &'a Tree) -> Result<(), Error> {
        match tree {
            Atom(atom) => match (atom.parse(), self.variables.get(&**atom)) {
                (Ok(n), _) => self.code.number(n),
                (_, Some(&variable)) => self.code.get(variable),
                _ => return Err(mistake(line, &format!("unknown variable `{atom}`"))),
            },
            List { line, items } => match &items[..] {
                [Atom(head), rest @ ..] => return self.form(*line, head, rest),
                _ => return Err(mistake(*line, "a list must start with a name")),
            },
        };
        Ok(())
    }

    fn form(&mut self, line: u32, head: &str, rest: &'a [Tree]) -> Result<(), Error> {
        match (head, rest) {
            ("set", [Atom(name), value]) => {
                self.expression(line, value)?;
                let entry = self.variables.entry(name);
                let variable = *entry.or_insert_with(|| self.code.local(Type::I64));
                self.code.set(variable).get(variable);
            }
            ("if", [test, yes, no]) => {
                let (otherwise, end) = (self.code.label(), self.code.label());
                self.expression(line, test)?;
                self.code.jump_unless(otherwise);
                self.expression(line, yes)?;
                self.code.jump(end).bind(otherwise);
                self.expression(line, no)?;
                self.code.bind(end);
            }
            ("while", [test, body @ ..]) => {
                let (again, end) = (self.code.label(), self.code.label());
                self.code.bind(again);
                self.expression(line, test)?;
                self.code.jump_unless(end);
                self.sequence(line, body)?;
                self.code.drop().jump(again).bind(end);
                self.code.number(0);
            }
            _ => self.apply(line, head, rest)?,
        }
        Ok(())
    }

    fn apply(&mut self, line: u32, name: &str, arguments: &'a [Tree]) -> Result<(), Error> {
        for argument in arguments {
            self.expression(line, argument)?;
        }
        self.code.at(line);
        match (name, arguments.len(), self.functions.get(name)) {
            ("+", 2, _) => self.code.add(),
            ("-", 2, _) => self.code.sub(),
            ("*", 2, _) => self.code.mul(),
            ("/", 2, _) => self.code.div(),
            ("<", 2, _) => self.code.less(),
            ("print", 1, _) => self.code.print(),
            (_, count, Some(&(index, params))) if count == params => self.code.call(index),
            (_, count, _) => {
                let message = format!("no `{name}` takes {count} argument(s)");
                return Err(mistake(line, &message));
            }
        };
        Ok(())
    }
}
