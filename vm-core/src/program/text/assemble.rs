//! From assembly text to a unit.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use hashbrown::HashMap;

use super::is_name;
use super::tokens::{Line, Parsed};
use crate::ids::FunctionIndex;
use crate::program::builder::{Draft, DraftHandler, LabelShape};
use crate::program::rejection::Rejection;
use crate::program::verify::check_local_count;
use crate::program::{Label, Local, Signature, Unit, UnitData};
use crate::spec::{Immediate, ImmediateKind, MachineSpec, Number, Type};
use crate::{Error, Machine};

impl<M: Machine> Unit<M> {
    /// Reads and verifies `.opasm` text: one instruction a line, with `;` before a comment.
    ///
    /// ```text
    /// .memory 65536                     ; the bytes of each load's memory
    /// .pool constant 3                  ; the length of a pool
    /// .import log (i32) -> ()
    ///
    /// .function main (i32) -> (i32)     ; a name can be in double quotes
    /// .local i64, f64                   ; numbered after the parameters
    /// .catch again, done, failed, 0     ; as `FunctionBuilder::catch`; also `.cleanup`
    /// again:
    ///     get 0
    ///     call log                      ; a function, by name or number
    ///     push -0x10                    ; also 1.5e3, inf, nan:0x7fc00000
    ///     get 0
    ///     pick [again, done]            ; a label table, whose last entry is the default
    /// done(height 0, keep 1):           ; as `FunctionBuilder::label_keeping`
    ///     halt  @12                     ; a source offset, in place of the line's number
    /// ```
    ///
    /// A signature immediate is written like a function's, a local or a pool entry as its number,
    /// and a cell not at all. Text with no `.function` is one function, `main`, which takes
    /// nothing and returns whatever it is seen to return.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Invalid`](crate::ErrorKind::Invalid), with the line of the first mistake.
    pub fn assemble(text: &str) -> Result<Self, Error> {
        let unit = Assembler::new(M::SPEC).run(text.strip_prefix('\u{FEFF}').unwrap_or(text));
        unit.map(Self::from_data)
            .map_err(|(line, text)| Error::invalid(format!("line {line}: {text}")))
    }
}

/// A line's number, and what is wrong there.
type Mistake = (u32, String);

struct Assembler<'a> {
    unit: UnitData,
    opcodes: HashMap<&'static str, u16>,
    /// `None` for a name that several functions have.
    functions: HashMap<Cow<'a, str>, Option<FunctionIndex>>,
}

/// The lines of one function, still to be read.
struct Source<'a> {
    function: Option<FunctionIndex>,
    header: u32,
    lines: Vec<(u32, Line<'a>)>,
}

#[derive(Default)]
struct Body<'a> {
    draft: Draft,
    /// Each label, and the line that first names it.
    labels: HashMap<&'a str, (Label, u32)>,
    /// The line of each instruction.
    lines: Vec<u32>,
}

impl<'a> Assembler<'a> {
    fn new(spec: &'static MachineSpec) -> Self {
        let opcodes = spec.ops[..spec.rows]
            .iter()
            .map(|op| op.name)
            .zip(0..)
            .collect();
        Self {
            unit: UnitData::new(spec),
            opcodes,
            functions: HashMap::new(),
        }
    }

    /// Declarations are read first, so that a function can name a later one.
    fn run(mut self, text: &'a str) -> Result<UnitData, Mistake> {
        let mut sources = alloc::vec![Source {
            function: None,
            header: 1,
            lines: Vec::new()
        }];
        // A line ends at LF, at CRLF or at a CR by itself.
        let lines = text.lines().flat_map(|line| line.split('\r'));
        for (number, line) in (1..=u32::MAX).zip(lines.map(Line::new)) {
            if !line.is_empty() {
                self.sort_line(number, line, &mut sources)
                    .map_err(|problem| (number, problem))?;
            }
        }
        let has_only_imports = sources[0].lines.is_empty() && !self.functions.is_empty();
        if sources.len() > 1 || has_only_imports {
            let before_any_header = sources.remove(0);
            if let Some(&(number, line)) = before_any_header.lines.first() {
                return Err((number, line.expected("`.function`")));
            }
        }
        for source in sources {
            self.define(source)?;
        }
        Ok(self.unit)
    }

    fn sort_line(
        &mut self,
        number: u32,
        whole: Line<'a>,
        sources: &mut Vec<Source<'a>>,
    ) -> Parsed<()> {
        let mut line = whole;
        match line.word("an instruction")? {
            ".function" => {
                let function = Some(self.declare(&mut line, false)?);
                sources.push(Source {
                    function,
                    header: number,
                    lines: Vec::new(),
                });
            }
            ".import" => _ = self.declare(&mut line, true)?,
            ".memory" => self.unit.memory = Some(line.number(Number::U64, "a size")?),
            ".pool" => {
                let name = line.peek_word();
                let pool = self
                    .unit
                    .spec
                    .pools
                    .iter()
                    .position(|pool| pool.name == name);
                let pool = pool.ok_or_else(|| line.expected("the name of a pool"))?;
                line.word("a name")?;
                self.unit.pool_lens[pool] = line.index("a length")?;
            }
            other
                if other.starts_with('.') && !matches!(other, ".local" | ".catch" | ".cleanup") =>
            {
                return Err(whole.expected(
                    "`.function`, `.import`, `.local`, `.catch`, `.cleanup`, `.memory` or `.pool`",
                ));
            }
            _ => {
                let last = sources.len() - 1;
                sources[last].lines.push((number, whole));
                return Ok(());
            }
        }
        line.end()
    }

    fn declare(&mut self, line: &mut Line<'a>, is_import: bool) -> Parsed<FunctionIndex> {
        let name = line.name("the function's name")?;
        let signature = if line.is_empty() {
            Signature::default()
        } else {
            self.signature(line)?
        };
        let function = self.unit.declare(&name, &signature, is_import);
        self.unit.check_function_count()?;
        self.functions
            .entry(name)
            .and_modify(|known| *known = None)
            .or_insert(Some(function));
        Ok(function)
    }

    fn signature(&self, line: &mut Line<'_>) -> Parsed<Signature> {
        let params = self.type_list(line)?;
        let results = match line.eat("->") {
            false => Vec::new(),
            true if line.starts_with("(") => self.type_list(line)?,
            true => alloc::vec![self.ty(line)?],
        };
        let signature = Signature { params, results };
        signature.check(self.unit.spec)?;
        Ok(signature)
    }

    fn type_list(&self, line: &mut Line<'_>) -> Parsed<Vec<Type>> {
        line.expect("(")?;
        let mut types = Vec::new();
        while !line.eat(")") {
            types.push(self.ty(line)?);
        }
        Ok(types)
    }

    fn ty(&self, line: &mut Line<'_>) -> Parsed<Type> {
        let spec = self.unit.spec;
        let ty = spec
            .types()
            .find(|&ty| spec.type_name(ty) == line.peek_word());
        let ty = ty.ok_or_else(|| line.expected("a type"))?;
        line.word("a type")?;
        Ok(ty)
    }

    fn define(&mut self, source: Source<'a>) -> Result<(), Mistake> {
        let mut body = Body::default();
        let signature = source
            .function
            .map(|function| self.unit.signature_of(function));
        let params = signature.map_or(0, |signature| signature.params.len());
        for (number, line) in source.lines {
            body.draft.source_offset = number;
            self.statement(line, &mut body)
                .map_err(|problem| (number, problem))?;
            check_local_count(params + body.draft.locals.len())
                .map_err(|problem| (number, problem.0))?;
            body.lines.resize(body.draft.instructions.len(), number);
        }
        let unbound = body
            .labels
            .iter()
            .filter(|(_, (label, _))| !body.is_bound(*label));
        if let Some((number, name)) = unbound.map(|(&name, &(_, number))| (number, name)).min() {
            return Err((number, format!("the function has no label `{name}`")));
        }
        let defined = match source.function {
            Some(function) => self.unit.define(function, body.draft),
            None => self.unit.define_inferring_results("main", body.draft),
        };
        defined.map_err(|Rejection { problem, place }| match place {
            Some(place) => (
                body.lines[place.instruction as usize],
                format!("`{}` {}", place.mnemonic, problem.0),
            ),
            None => (source.header, problem.0),
        })
    }

    fn statement(&mut self, mut line: Line<'a>, body: &mut Body<'a>) -> Parsed<()> {
        while !line.is_empty() {
            let word = line.word("an instruction")?;
            if word == ".local" {
                while !line.is_empty() {
                    body.draft.locals.push(self.ty(&mut line)?);
                }
            } else if matches!(word, ".catch" | ".cleanup") {
                let handler = DraftHandler {
                    start: body.use_label(&mut line)?,
                    end: body.use_label(&mut line)?,
                    target: body.use_label(&mut line)?,
                    height: line.index("a height")?,
                    is_cleanup: word == ".cleanup",
                };
                body.draft.handlers.push(handler);
                return line.end();
            } else if !body.define_label(word, &mut line)? {
                return self.instruction(word, line, body);
            }
        }
        Ok(())
    }

    fn instruction(
        &mut self,
        mnemonic: &str,
        mut line: Line<'a>,
        body: &mut Body<'a>,
    ) -> Parsed<()> {
        let spec = self.unit.spec;
        let &opcode = self
            .opcodes
            .get(mnemonic)
            .ok_or_else(|| spec.no_such_opcode(mnemonic))?;
        let mut words = smallvec::SmallVec::<[u64; 4]>::new();
        for immediate in spec.ops[opcode as usize].immediates {
            words.extend(self.immediate(immediate, &mut line, body)?);
        }
        if line.eat("@") {
            body.draft.source_offset = line.index("a source offset")?;
        }
        body.draft.emit(spec, opcode, &words);
        line.end()
    }

    fn immediate(
        &mut self,
        immediate: &Immediate,
        line: &mut Line<'a>,
        body: &mut Body<'a>,
    ) -> Parsed<Option<u64>> {
        Ok(Some(match immediate.kind {
            ImmediateKind::Cell { .. } => return Ok(None),
            ImmediateKind::Number(number) => line.number(number, "a number")?,
            ImmediateKind::Local(_) => Local::new(line.index("a local's number")?).0.into(),
            ImmediateKind::Pool(_) => line.index("an index")?.into(),
            ImmediateKind::Label | ImmediateKind::Handler => body.use_label(line)?.0.into(),
            ImmediateKind::LabelTable => {
                line.expect("[")?;
                let mut labels = Vec::new();
                while !line.eat("]") {
                    labels.push(body.use_label(line)?);
                }
                body.draft.label_table(&labels)
            }
            ImmediateKind::Signature => {
                let signature = self.signature(line)?;
                self.unit.intern(&signature).0.into()
            }
            ImmediateKind::Function if line.has_name() => {
                let name = line.name("a function")?;
                let shown = name.escape_debug();
                match self.functions.get(&*name) {
                    Some(Some(function)) => function.0.into(),
                    Some(None) => Err(format!(
                        "several functions are called `{shown}`; give a number"
                    ))?,
                    None => Err(format!("no function is called `{shown}`"))?,
                }
            }
            ImmediateKind::Function => line.index("a function's name, or its number")?.into(),
        }))
    }
}

impl<'a> Body<'a> {
    fn label(&mut self, name: &'a str) -> Label {
        let draft = &mut self.draft;
        self.labels
            .entry(name)
            .or_insert_with(|| (draft.label(None), draft.source_offset))
            .0
    }

    fn is_bound(&self, label: Label) -> bool {
        self.draft.labels[label.0 as usize].position.is_some()
    }

    fn use_label(&mut self, line: &mut Line<'a>) -> Parsed<Label> {
        if !is_name(line.peek_word()) {
            return Err(line.expected("a label"));
        }
        Ok(self.label(line.word("a label")?))
    }

    /// Tells whether `name` and the start of `line` are a label.
    fn define_label(&mut self, name: &'a str, line: &mut Line<'a>) -> Parsed<bool> {
        let mut shape = None;
        let mut shaped = *line;
        if shaped.eat("(") && shaped.word("height") == Ok("height") {
            let height = shaped.index("a height")?;
            shaped.expect("keep")?;
            shape = Some(LabelShape {
                height,
                keep: shaped.index("a count")?,
            });
            shaped.expect(")")?;
            shaped.expect(":")?;
            *line = shaped;
        } else if !line.eat(":") {
            return Ok(false);
        }
        if !is_name(name) {
            return Err(format!("`{name}` can't be the name of a label"));
        }
        let label = self.label(name);
        if self.is_bound(label) {
            return Err(format!("the function already has a label `{name}`"));
        }
        self.draft.labels[label.0 as usize].shape = shape;
        self.draft.bind(label);
        Ok(true)
    }
}
