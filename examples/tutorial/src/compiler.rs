use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use vm_core::{Error, FunctionIndex, Local, Signature, Unit, UnitBuilder};

use crate::debug::Names;
use crate::machine::{Builder, Mini, Value};
use crate::syntax::Tree::{self, Atom, List, Text};
use crate::syntax::mistake;

#[derive(Default)]
struct Program<'a> {
    unit: UnitBuilder<Mini>,
    /// Each with its number of parameters.
    functions: HashMap<&'a str, (FunctionIndex, usize)>,
    literals: Vec<Value>,
    names: Names,
}

/// Gives the code, its literals, and the names of its variables.
pub fn compile(definitions: &[Tree]) -> Result<(Unit<Mini>, Vec<Value>, Names), Error> {
    let (mut program, mut bodies) = (Program::default(), Vec::new());
    for definition in definitions {
        let (line, items) = match definition {
            List { line, items } => (*line, &items[..]),
            Atom(it) | Text(it) => Err(Error::invalid(format!("`{it}` is outside a function")))?,
        };
        match items {
            [Atom(word), Atom(name), List { items, .. }, body @ ..] if word == "fn" => {
                let index = program.unit.declare(name, signature(items.len()));
                program.functions.insert(name, (index, items.len()));
                bodies.push((index, line, items, body));
            }
            _ => Err(mistake(line, "expected `(fn NAME (PARAMETER...) BODY...)`"))?,
        }
    }
    for (index, line, params, body) in bodies {
        Function::new(&mut program).define(index, line, params, body)?;
    }
    Ok((program.unit.finish()?, program.literals, program.names))
}

fn signature(params: usize) -> Signature {
    Signature::new(vec![Mini::VALUE; params], [Mini::VALUE])
}

/// Makes a list of the top values.
fn list(code: &mut Builder, count: usize) -> &mut Builder {
    (0..count).fold(code.empty(), |code, _| code.cons())
}

struct Function<'a, 'p> {
    program: &'p mut Program<'a>,
    variables: BTreeMap<&'a str, Local>,
    /// How many arguments wait on the stack.
    height: u32,
    code: Builder,
}

impl<'a, 'p> Function<'a, 'p> {
    fn new(program: &'p mut Program<'a>) -> Self {
        Self {
            program,
            variables: BTreeMap::new(),
            height: 0,
            code: Builder::new(),
        }
    }

    fn define(
        mut self,
        index: FunctionIndex,
        line: u32,
        params: &'a [Tree],
        body: &'a [Tree],
    ) -> Result<(), Error> {
        for (position, param) in (0..).zip(params) {
            let Atom(name) = param else {
                return Err(mistake(line, "a parameter must be a name"));
            };
            self.variables.insert(name, Local::new(position));
        }
        self.sequence(line, body)?;
        self.code.ret();
        self.program.unit.define(index, self.code);
        let names = self
            .variables
            .iter()
            .map(|(name, local)| (name.to_string(), *local));
        self.program.names.0.insert(index, names.collect());
        Ok(())
    }

    fn variable(&mut self, name: &'a str) -> Local {
        let entry = self.variables.entry(name);
        *entry.or_insert_with(|| self.code.local(Mini::VALUE))
    }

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
        let (functions, literals) = (&self.program.functions, &mut self.program.literals);
        match tree {
            Atom(it) => match (it.parse(), self.variables.get(&**it), functions.get(&**it)) {
                (Ok(n), _, _) => self.code.number(n),
                (_, Some(&variable), _) => self.code.get(variable),
                (_, _, Some(&(index, _))) => self.code.empty().closure(index),
                _ => return Err(mistake(line, &format!("unknown variable `{it}`"))),
            },
            Text(text) => {
                literals.push(Value::Text(Rc::new(text.clone())));
                self.code.literal(literals.len() as u32 - 1)
            }
            List { line, items } => match &items[..] {
                [Atom(head), rest @ ..] => return self.form(*line, head, rest),
                _ => return Err(mistake(*line, "a list must start with a name")),
            },
        };
        Ok(())
    }

    fn form(&mut self, line: u32, head: &str, rest: &'a [Tree]) -> Result<(), Error> {
        self.code.at(line);
        match (head, rest) {
            ("set", [Atom(name), value]) => {
                self.expression(line, value)?;
                let variable = self.variable(name);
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
            _ if self.program.functions.contains_key(head) => self.apply(line, head, rest)?,
            ("try", _) => self.try_catch(line, rest)?,
            ("fn", [List { items, .. }, body @ ..]) => self.closure(line, items, body)?,
            _ => self.apply(line, head, rest)?,
        }
        // What follows may be reached without this line.
        self.code.at(0);
        Ok(())
    }

    fn apply(&mut self, line: u32, name: &str, arguments: &'a [Tree]) -> Result<(), Error> {
        let (count, height) = (arguments.len(), self.height);
        for argument in arguments {
            self.expression(line, argument)?;
            self.height += 1;
        }
        self.height = height;
        let code = &mut self.code;
        code.at(line);
        match (name, count, self.program.functions.get(name)) {
            ("+", 2, _) => code.add(),
            ("-", 2, _) => code.sub(),
            ("*", 2, _) => code.mul(),
            ("/", 2, _) => code.div(),
            ("<", 2, _) => code.less(),
            ("print", 1, _) => code.print(),
            (_, _, Some(&(index, params))) if count == params => code.call(index),
            ("join", 2, _) => code.join(),
            ("list", _, _) => list(code, count),
            ("cons", 2, _) => code.cons(),
            ("first", 1, _) => code.first(),
            ("rest", 1, _) => code.rest(),
            ("throw", 1, _) => code.throw(),
            ("generator", 1, _) => code.generator(),
            ("next", 1, _) => code.next(),
            ("yield", 1, _) => code.suspend().number(0),
            ("done", 1, _) => code.done(),
            _ => {
                let unknown = || mistake(line, &format!("no `{name}` takes {count} argument(s)"));
                let callee = self.variables.get(name).ok_or_else(unknown)?;
                code.get(*callee).call_closure(count as u32)
            }
        };
        Ok(())
    }

    fn try_catch(&mut self, line: u32, parts: &'a [Tree]) -> Result<(), Error> {
        let (body, clause) = match parts {
            [body @ .., List { items, .. }] => (body, &items[..]),
            _ => (parts, &[][..]),
        };
        let (variable, handler) = match clause {
            [Atom(word), Atom(name), rest @ ..] if word == "catch" => (self.variable(name), rest),
            _ => return Err(mistake(line, "`try` must end in `(catch NAME BODY...)`")),
        };
        let [start, end, caught, after] = [(); 4].map(|()| self.code.label());
        self.code.catch(start, end, caught, self.height).bind(start);
        self.sequence(line, body)?;
        self.code.bind(end);
        self.code.jump(after).bind(caught);
        self.code.set(variable);
        self.sequence(line, handler)?;
        self.code.bind(after);
        Ok(())
    }

    fn closure(&mut self, line: u32, params: &'a [Tree], body: &'a [Tree]) -> Result<(), Error> {
        let mut captures: BTreeMap<&&str, &Local> = BTreeMap::new();
        let mut unread = Vec::from_iter(body);
        while let Some(tree) = unread.pop() {
            match tree {
                Atom(name) => captures.extend(self.variables.get_key_value(&**name)),
                List { items, .. } => unread.extend(items),
                Text(_) => {}
            }
        }
        let index = self.program.unit.declare("fn", signature(params.len()));
        let mut inner = Function::new(self.program);
        let rest = inner.code.local(Mini::VALUE);
        inner.code.captured().set(rest);
        for (name, outer) in &captures {
            self.code.get(**outer);
            let copy = inner.variable(name);
            inner.code.get(rest).first().set(copy);
            inner.code.get(rest).rest().set(rest);
        }
        list(&mut self.code, captures.len()).closure(index);
        inner.define(index, line, params, body)
    }
}
