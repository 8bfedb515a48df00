//! Compiles one definition into a unit of one function, which takes and returns nothing.
//!
//! The top few values of the data stack are *held* on the operand stack. They are popped when a
//! word needs them, and spilled before a jump or a call, so the verifier sees fixed depths.

use vm_core::{
    Entry, Error, FunctionIndex, Label, Linkage, Local, Memory, Signature, Type, UnitBuilder, Vm,
};

use crate::machine::{Builder, DATA_STACK, Forth, HERE, Op};
use crate::words;

/// A control structure that has begun and not ended.
enum Open {
    If(Label),
    Begin(Label),
    While { head: Label, exit: Label },
    Do(Loop),
    Case(Label),
    Of { next: Label, end: Label },
}

#[derive(Clone, Copy)]
struct Loop {
    index: Local,
    limit: Local,
    head: Label,
    exit: Label,
}

pub struct Compiler {
    unit: UnitBuilder<Forth>,
    function: FunctionIndex,
    linkage: Linkage<Forth>,
    code: Builder,
    held: u32,
    open: Vec<Open>,
}

fn word_signature() -> Signature {
    Signature::new([], [])
}

impl Compiler {
    pub fn new(name: &str, memory: Memory) -> Self {
        let mut unit = UnitBuilder::new();
        Self {
            function: unit.declare(name, word_signature()),
            unit,
            linkage: Linkage::new().memory(memory),
            code: Builder::new(),
            held: 0,
            open: Vec::new(),
        }
    }

    pub fn at(&mut self, line: u32) {
        self.code.at(line);
    }

    /// The word that would end the innermost control structure, if one is open.
    pub fn awaits(&self) -> Option<&'static str> {
        self.open.last().map(|open| match open {
            Open::If(_) => "then",
            Open::Begin(_) => "until",
            Open::While { .. } => "repeat",
            Open::Do(_) => "loop",
            Open::Case(_) => "endcase",
            Open::Of { .. } => "endof",
        })
    }

    pub fn load(mut self, vm: &mut Vm<Forth>) -> Result<Entry, Error> {
        if let Some(word) = self.awaits() {
            return Err(Error::invalid(format!("`{word}` is missing")));
        }
        self.spill(0).exit();
        self.unit.define(self.function, self.code);
        let instance = vm.load_with(&self.unit.finish()?, self.linkage)?;
        Ok(instance.entry(self.function))
    }

    pub fn literal(&mut self, n: i64) {
        self.code.literal(n);
        self.held += 1;
    }

    pub fn call(&mut self, name: &str, entry: Entry) {
        let import = self.unit.import(name, word_signature());
        self.linkage = std::mem::take(&mut self.linkage).import(import, entry);
        self.spill(0).call(import);
    }

    /// Runs the nth of `words`, or the last if there are too few.
    pub fn choose(
        &mut self,
        words: &[String],
        compile: impl Fn(&mut Self, &str) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let cases: Vec<Label> = words.iter().map(|_| self.code.label()).collect();
        let end = self.code.label();
        self.spill(1).choose(&cases);
        for (word, case) in words.iter().zip(cases) {
            self.code.bind(case);
            compile(self, word)?;
            self.spill(0).jump(end);
        }
        self.code.bind(end);
        Ok(())
    }

    /// Compiles a number or a built-in word.
    pub fn built_in(&mut self, word: &str) -> Result<(), Error> {
        if let Some(op) = words::primitive(word) {
            self.primitive(op);
        } else if let Some(phrase) = words::phrase(word) {
            self.phrase(phrase)?;
        } else if let Ok(n) = word.parse() {
            self.literal(n);
        } else {
            self.special(word)?;
        }
        Ok(())
    }

    pub fn phrase(&mut self, phrase: &str) -> Result<(), Error> {
        (phrase.split_whitespace()).try_for_each(|word| self.built_in(word))
    }

    fn primitive(&mut self, op: Op) {
        let (inputs, outputs) = (op.spec().inputs.len(), op.spec().outputs.len());
        self.take(inputs as u32);
        self.code.emit(op as u16, &[]);
        self.held += outputs as u32;
    }

    /// Puts up to three inputs on the operand stack, for the next instruction to consume.
    fn take(&mut self, inputs: u32) {
        while self.held < inputs {
            match self.held {
                0 => self.code.pop_data(),
                1 => self.code.pop_under_one(),
                _ => self.code.pop_under_two(),
            };
            self.held += 1;
        }
        self.held -= inputs;
    }

    /// As `take` for up to two inputs, and moves all that is held beneath them to the data stack.
    fn spill(&mut self, inputs: u32) -> &mut Builder {
        self.take(inputs);
        if self.held > 0 {
            self.code.reserve_data(self.held);
        }
        for nth in 1..=std::mem::take(&mut self.held) {
            match inputs {
                0 => self.code.put(nth),
                1 => self.code.swap().put(nth),
                _ => self.code.rot().put(nth),
            };
        }
        &mut self.code
    }

    fn special(&mut self, word: &str) -> Result<(), Error> {
        match word {
            "dp" => self.literal(HERE.into()),
            "sp0" => self.literal(DATA_STACK.into()),
            "depth" => {
                self.spill(0).depth();
                self.held = 1;
            }
            "catch" => {
                self.spill(1).catch();
                self.held = 1;
            }
            "execute" => {
                let signature = self.unit.signature(word_signature());
                self.spill(1).execute(signature);
            }
            "recurse" => {
                let function = self.function;
                self.spill(0).call(function);
            }
            "exit" => _ = self.spill(0).exit(),
            "i" | "j" => {
                let index = self.enclosing_loop(word, usize::from(word == "j"))?.index;
                self.code.get(index);
                self.held += 1;
            }
            "leave" => {
                let exit = self.enclosing_loop(word, 0)?.exit;
                self.spill(0).jump(exit);
            }
            "if" | "begin" | "do" | "?do" | "case" => {
                let open = self.begin(word);
                self.open.push(open);
            }
            _ => {
                let open = self.open.pop();
                let still_open = self.resume(word, open)?;
                self.open.extend(still_open);
            }
        }
        Ok(())
    }

    fn enclosing_loop(&self, word: &str, nth: usize) -> Result<Loop, Error> {
        let mut loops = self.open.iter().rev().filter_map(|open| match open {
            Open::Do(found) => Some(*found),
            _ => None,
        });
        let refusal = || Error::invalid(format!("`{word}` has no `do` loop to refer to"));
        loops.nth(nth).ok_or_else(refusal)
    }

    fn begin(&mut self, word: &str) -> Open {
        let label = self.code.label();
        match word {
            "if" => {
                self.spill(1).jump_unless(label);
                Open::If(label)
            }
            "begin" => {
                self.spill(0).bind(label);
                Open::Begin(label)
            }
            "case" => Open::Case(label),
            _ => {
                let code = self.spill(2);
                let (index, limit) = (code.local(Type::I64), code.local(Type::I64));
                let (head, exit) = (label, code.label());
                code.set(index).set(limit);
                if word == "?do" {
                    code.get(index).get(limit).unequal().jump_unless(exit);
                }
                code.bind(head);
                Open::Do(Loop {
                    index,
                    limit,
                    head,
                    exit,
                })
            }
        }
    }

    /// Continues or ends the innermost control structure, and gives what is left of it.
    fn resume(&mut self, word: &str, open: Option<Open>) -> Result<Option<Open>, Error> {
        match (word, open) {
            ("else", Some(Open::If(otherwise))) => {
                let end = self.code.label();
                self.spill(0).jump(end).bind(otherwise);
                return Ok(Some(Open::If(end)));
            }
            ("while", Some(Open::Begin(head))) => {
                let exit = self.code.label();
                self.spill(1).jump_unless(exit);
                return Ok(Some(Open::While { head, exit }));
            }
            ("of", Some(Open::Case(end))) => {
                let next = self.code.label();
                self.spill(2).of(next);
                return Ok(Some(Open::Of { next, end }));
            }
            ("endof", Some(Open::Of { next, end })) => {
                self.spill(0).jump(end).bind(next);
                // `of` keeps the selector when it jumps.
                self.held = 1;
                return Ok(Some(Open::Case(end)));
            }
            ("endcase", Some(Open::Case(end))) => {
                self.primitive(Op::Drop);
                self.spill(0).bind(end);
            }
            ("then", Some(Open::If(end))) => _ = self.spill(0).bind(end),
            ("until", Some(Open::Begin(head))) => _ = self.spill(1).jump_unless(head),
            ("again", Some(Open::Begin(head))) => _ = self.spill(0).jump(head),
            ("repeat", Some(Open::While { head, exit })) => _ = self.spill(0).jump(head).bind(exit),
            ("+loop", Some(Open::Do(it))) => {
                self.spill(1)
                    .step(it.index, it.limit, it.head)
                    .bind(it.exit);
            }
            _ => return Err(Error::invalid(misplaced(word))),
        }
        Ok(None)
    }
}

fn misplaced(word: &str) -> String {
    let opener = match word {
        "else" | "then" => "if",
        "while" | "until" | "again" => "begin",
        "repeat" => "while",
        "of" | "endcase" => "case",
        "endof" => "of",
        "+loop" => return "this loop has no matching `do`".into(),
        ";" => ":",
        _ => {
            let strange = word
                .chars()
                .find(|c| !c.is_ascii_graphic() && !c.is_alphanumeric());
            let hint = strange.map(|c| format!(", which has {}", vm_core::describe_character(c)));
            return format!("unknown word `{word}`{}", hint.unwrap_or_default());
        }
    };
    format!("`{word}` has no matching `{opener}`")
}
