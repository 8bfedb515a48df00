//! Any calls to the builder end in a refusal, or in a program that every engine runs alike.
//!
//! Few random programs verify, so each instruction is tried in turn and kept if the program still
//! does. The verifier alone thus decides what runs.

use arbitrary::{Result, Unstructured};
use vm_core::spec::{ImmediateKind, Number, Properties};
use vm_core::{
    Config, Error, ErrorKind, FunctionBuilder, FunctionIndex, Linkage, Machine, Signature, Type,
    Unit, UnitBuilder, Vm, Word,
};

use crate::engines::{agree, describe};
use crate::probe::{Log, Op, Pool, Probe, Token};

const FUNCTIONS: usize = 3;
const LABELS: usize = 4;
const TOKENS: u32 = 3;
const MAX_STEPS: usize = 300;
const TOKEN: Type = Type::Value(0);
const TYPES: [Type; 4] = [Type::I32, Type::I64, Type::F64, TOKEN];

#[derive(Clone)]
enum Step {
    Bind(usize),
    Emit(u16, Vec<Argument>),
}

#[derive(Clone)]
enum Argument {
    Bits(u64),
    Labels(Vec<usize>),
}

struct Function {
    signature: Signature,
    locals: Vec<Type>,
    /// The height of each label and the values that it keeps, if it states them.
    labels: [Option<(u32, u32)>; LABELS],
    steps: Vec<Step>,
}

/// Returns whether any instruction was accepted.
pub fn check(bytes: &[u8]) -> bool {
    let functions = grow(&mut Unstructured::new(bytes)).expect("missing bytes count as zeros");
    let unit = build(&functions).expect("only what verified was kept");
    let text = unit.disassemble().unwrap();
    let reread =
        Unit::<Probe>::assemble(&text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
    assert_eq!(reread.disassemble().unwrap(), text);
    agree(&text, |config| run(&unit, config));
    functions.iter().any(|function| !function.steps.is_empty())
}

fn grow(input: &mut Unstructured) -> Result<Vec<Function>> {
    let mut functions = (0..FUNCTIONS)
        .map(|_| header(input))
        .collect::<Result<Vec<_>>>()?;
    for _ in 0..MAX_STEPS {
        if input.is_empty() {
            break;
        }
        let (index, step) = (input.choose_index(FUNCTIONS)?, step(input)?);
        let steps = &mut functions[index].steps;
        // Dead code is tried too, but then dropped, so that it doesn't crowd out what can run.
        let is_dead = matches!(step, Step::Emit(..)) && !falls_through(steps);
        steps.push(step);
        let refusal = build(&functions).err();
        if let Some(error) = &refusal {
            assert_eq!(error.kind(), ErrorKind::Invalid, "{error}");
        }
        if refusal.is_some() || is_dead {
            functions[index].steps.pop();
        }
    }
    Ok(functions)
}

fn falls_through(steps: &[Step]) -> bool {
    match steps.last() {
        Some(Step::Emit(opcode, _)) => {
            let op = Probe::SPEC.ops.get(usize::from(*opcode));
            op.is_some_and(|op| op.can(Properties::FALLS_THROUGH))
        }
        _ => true,
    }
}

fn header(input: &mut Unstructured) -> Result<Function> {
    let mut types = |most| -> Result<Vec<Type>> {
        let count = input.int_in_range(0..=most)?;
        (0..count).map(|_| input.choose(&TYPES).copied()).collect()
    };
    let (signature, locals) = (Signature::new(types(3)?, types(2)?), types(6)?);
    let mut labels = [None; LABELS];
    for label in &mut labels {
        if input.arbitrary()? {
            *label = Some((input.int_in_range(0..=2)?, input.int_in_range(0..=2)?));
        }
    }
    Ok(Function {
        signature,
        locals,
        labels,
        steps: Vec::new(),
    })
}

fn step(input: &mut Unstructured) -> Result<Step> {
    let ops = Probe::SPEC.ops;
    // One past the last opcode is tried as well.
    let choice = input.choose_index(ops.len() + 1 + LABELS)?;
    if let Some(label) = choice.checked_sub(ops.len() + 1) {
        return Ok(Step::Bind(label));
    }
    let immediates = ops.get(choice).map_or(&[][..], |op| op.immediates);
    let arguments = immediates
        .iter()
        .map(|immediate| argument(input, immediate.kind));
    Ok(Step::Emit(choice as u16, arguments.collect::<Result<_>>()?))
}

/// Mostly a small number, which names something that exists, and sometimes any bits at all.
fn argument(input: &mut Unstructured, kind: ImmediateKind) -> Result<Argument> {
    let small = input.int_in_range(0..=7_u8)?;
    Ok(match kind {
        _ if small == 7 => Argument::Bits(input.arbitrary()?),
        ImmediateKind::LabelTable => {
            let labels = (0..small).map(|_| input.choose_index(LABELS));
            Argument::Labels(labels.collect::<Result<_>>()?)
        }
        ImmediateKind::Number(Number::F64) => Argument::Bits(f64::from(small).to_bits()),
        _ => Argument::Bits(small.into()),
    })
}

fn build(functions: &[Function]) -> std::result::Result<Unit<Probe>, Error> {
    let mut unit = UnitBuilder::new();
    unit.pool(Pool::Token, TOKENS).memory(1 << 16);
    for (index, function) in functions.iter().enumerate() {
        let declared = unit.declare(format!("f{index}"), function.signature.clone());
        unit.define(declared, body(function));
    }
    unit.finish()
}

/// The function's steps, then a return from wherever they stop or jump to.
fn body(function: &Function) -> FunctionBuilder<Probe> {
    let mut body = FunctionBuilder::new();
    for &ty in &function.locals {
        body.local(ty);
    }
    let labels = function.labels.map(|shape| match shape {
        Some((height, keep)) => body.label_keeping(height, keep),
        None => body.label(),
    });
    let mut is_bound = [false; LABELS];
    for (position, step) in function.steps.iter().enumerate() {
        match step {
            Step::Bind(label) => {
                is_bound[*label] = true;
                body.bind(labels[*label]);
            }
            Step::Emit(opcode, arguments) => {
                let bits = |argument: &Argument| match argument {
                    Argument::Bits(bits) => *bits,
                    Argument::Labels(indices) => {
                        body.label_table(&indices.iter().map(|&i| labels[i]).collect::<Vec<_>>())
                    }
                };
                let immediates: Vec<_> = arguments.iter().map(bits).collect();
                body.at(position as u32).emit(*opcode, &immediates);
            }
        }
    }
    leave(&mut body, &function.signature);
    for (label, _) in labels
        .into_iter()
        .zip(is_bound)
        .filter(|(_, is_bound)| !is_bound)
    {
        leave(body.bind(label), &function.signature);
    }
    body
}

fn leave(body: &mut FunctionBuilder<Probe>, signature: &Signature) {
    for ty in signature.results() {
        let constant = match ty {
            Type::I32 => Op::I32Constant,
            Type::I64 => Op::I64Constant,
            Type::F64 => Op::F64Constant,
            _ => Op::Token,
        };
        body.emit(constant as u16, &[1]);
    }
    body.emit(Op::Leave as u16, &[]);
}

/// Calls each function in turn, and gives all that can be observed.
fn run(unit: &Unit<Probe>, config: &Config) -> impl PartialEq + std::fmt::Debug + use<> {
    let mut vm = Vm::<Probe>::new(Log::default(), config).unwrap();
    let linkage = Linkage::new().pool(Pool::Token, (1..=TOKENS).map(Token::new));
    let instance = vm.load_with(unit, linkage).unwrap();
    let fuel = vm.fuel().unwrap();
    let mut call = |function: FunctionIndex| {
        let signature = unit.signature(function);
        let argument = |&ty| {
            if ty == TOKEN {
                Token::new(9).to_bits()
            } else {
                3
            }
        };
        let arguments: Vec<_> = signature.params().iter().map(argument).collect();
        let mut results = vec![0; signature.results().len()];
        vm.set_fuel(fuel).unwrap();
        let outcome = vm.call_words(instance.entry(function), &arguments, &mut results);
        (outcome.map(|()| results).map_err(describe), vm.fuel())
    };
    let outcomes: Vec<_> = unit.functions().map(&mut call).collect();
    let memory = vm.memory(instance.memory().unwrap()).as_chunks::<64>().0;
    let written: Vec<_> = memory
        .iter()
        .copied()
        .enumerate()
        .filter(|(_, line)| *line != [0; 64])
        .collect();
    (outcomes, written, vm.into_host())
}
