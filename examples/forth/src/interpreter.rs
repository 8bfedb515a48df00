//! Reads words, and keeps the dictionary. Outside a definition, each word or control structure
//! is compiled as a function of its own and run at once.

use std::collections::HashMap;
use std::io::Write;

use vm_core::{Config, Entry, Error, Memory, Vm};

use crate::compiler::Compiler;
use crate::machine::{CELL, DATA_STACK, Forth, HERE, MEMORY_BYTES, State};

#[derive(Clone, Copy)]
enum Meaning {
    Colon(Entry),
    Constant(i64),
}

pub struct Interpreter {
    pub vm: Vm<Forth>,
    memory: Memory,
    dictionary: HashMap<String, Meaning>,
    /// What is being compiled, with its name if it is a definition.
    unfinished: Option<(Compiler, Option<String>)>,
    line: u32,
}

/// The rest of a line.
struct Input<'a>(&'a str);

impl<'a> Input<'a> {
    fn word(&mut self) -> Option<String> {
        let text = self.0.trim_ascii_start();
        let word;
        (word, self.0) = (text.split_once(|c: char| c.is_ascii_whitespace())).unwrap_or((text, ""));
        (!word.is_empty()).then(|| word.to_lowercase())
    }

    fn name(&mut self, after: &str) -> Result<String, Error> {
        let refusal = || Error::invalid(format!("`{after}` needs a name"));
        self.word().ok_or_else(refusal)
    }

    fn until(&mut self, end: char) -> Result<&'a str, Error> {
        let refusal = || Error::invalid(format!("`{end}` is missing from this line"));
        let text;
        (text, self.0) = self.0.split_once(end).ok_or_else(refusal)?;
        Ok(text)
    }
}

impl Interpreter {
    pub fn new(config: &Config, output: Box<dyn Write>) -> Result<Self, Error> {
        let mut vm = Vm::<Forth>::new(State::default(), config)?;
        vm.host_mut().output = output;
        let memory = vm.create_memory(MEMORY_BYTES, MEMORY_BYTES)?;
        let mut forth = Self {
            vm,
            memory,
            dictionary: HashMap::new(),
            unfinished: None,
            line: 0,
        };
        *forth.cell(HERE) = i64::from(HERE + CELL).to_le_bytes();
        Ok(forth)
    }

    /// Interprets a line. An error drops the rest of it, and any unfinished definition.
    pub fn interpret(&mut self, line: u32, text: &str) -> Result<(), Error> {
        self.line = line;
        let mut input = Input(text);
        while let Some(word) = input.word() {
            let unfinished = self.unfinished.take();
            self.unfinished = self.next(&word, &mut input, unfinished)?;
        }
        Ok(())
    }

    /// Checks that the text may end here.
    pub fn finish(&self) -> Result<(), Error> {
        let Some((compiler, _)) = &self.unfinished else {
            return Ok(());
        };
        let word = compiler.awaits().unwrap_or(";");
        Err(Error::invalid(format!("`{word}` is missing")))
    }

    fn next(
        &mut self,
        word: &str,
        input: &mut Input,
        unfinished: Option<(Compiler, Option<String>)>,
    ) -> Result<Option<(Compiler, Option<String>)>, Error> {
        match (word, unfinished) {
            ("\\", unfinished) => {
                input.0 = "";
                Ok(unfinished)
            }
            ("(", unfinished) => input.until(')').map(|_| unfinished),
            (":", None) => {
                let name = input.name(word)?;
                Ok(Some((self.compiler(&name), Some(name))))
            }
            (";", Some((mut compiler, Some(name)))) => {
                compiler.at(self.line);
                let entry = compiler.load(&mut self.vm)?;
                self.dictionary.insert(name, Meaning::Colon(entry));
                Ok(None)
            }
            ("constant" | "create" | "variable", None) => {
                let name = input.name(word)?;
                let value = self.evaluate(match word {
                    "constant" => "dup drop",
                    "create" => "here",
                    _ => "here 0 ,",
                })?;
                self.dictionary.insert(name, Meaning::Constant(value));
                Ok(None)
            }
            (":" | "constant" | "create" | "variable", Some(_)) => Err(Error::invalid(format!(
                "`{word}` can't be inside a definition or a control structure"
            ))),
            (_, unfinished) => {
                let (mut compiler, name) =
                    unfinished.unwrap_or_else(|| (self.compiler("top level"), None));
                compiler.at(self.line);
                self.compile(&mut compiler, word, input)?;
                if name.is_some() || compiler.awaits().is_some() {
                    return Ok(Some((compiler, name)));
                }
                self.run(compiler).map(|()| None)
            }
        }
    }

    fn compile(&mut self, into: &mut Compiler, word: &str, input: &mut Input) -> Result<(), Error> {
        match word {
            ".\"" => input.until('"')?.bytes().try_for_each(|byte| {
                into.literal(byte.into());
                into.built_in("emit")
            }),
            "'" | "[']" => {
                let name = input.name(word)?;
                let mut wrapper = self.compiler(&format!("' {name}"));
                self.reference(&mut wrapper, &name)?;
                let entry = wrapper.load(&mut self.vm)?;
                let tokens = &mut self.vm.host_mut().tokens;
                tokens.push(entry);
                into.literal(tokens.len() as i64);
                Ok(())
            }
            "choose[" => {
                let mut list = Input(input.until(']')?);
                let mut words = vec![list.name(word)?];
                words.extend(std::iter::from_fn(|| list.word()));
                into.choose(&words, |into, word| self.reference(into, word))
            }
            _ => self.reference(into, word),
        }
    }

    fn reference(&self, into: &mut Compiler, word: &str) -> Result<(), Error> {
        match self.dictionary.get(word) {
            Some(&Meaning::Colon(entry)) => into.call(word, entry),
            Some(&Meaning::Constant(n)) => into.literal(n),
            None => into.built_in(word)?,
        }
        Ok(())
    }

    fn compiler(&self, name: &str) -> Compiler {
        let mut compiler = Compiler::new(name, self.memory);
        compiler.at(self.line);
        compiler
    }

    fn run(&mut self, compiler: Compiler) -> Result<(), Error> {
        let entry = compiler.load(&mut self.vm)?;
        self.vm.call(entry, ())
    }

    /// Runs built-in words that leave at least one value, and pops it.
    fn evaluate(&mut self, phrase: &str) -> Result<i64, Error> {
        let mut compiler = self.compiler("top level");
        compiler.phrase(phrase)?;
        self.run(compiler)?;
        self.vm.host_mut().data_bytes -= CELL;
        let top = DATA_STACK + self.vm.host().data_bytes;
        Ok(i64::from_le_bytes(*self.cell(top)))
    }

    fn cell(&mut self, address: u32) -> &mut [u8; CELL as usize] {
        &mut self.vm.memory_mut(self.memory).as_chunks_mut().0[(address / CELL) as usize]
    }
}
