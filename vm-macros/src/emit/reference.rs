//! The documentation of the generated items, which is the instruction set's reference.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::{
    Effects, HostFunction, ImmediateKind, Model, Op, Operand, Pool, Properties, Shape,
};

/// Doc attributes for `paragraphs`, without the empty ones.
pub fn paragraphs(paragraphs: &[&str]) -> TokenStream {
    let text = paragraphs
        .iter()
        .copied()
        .filter(|text| !text.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n");
    let lines = text.lines().map(|line| {
        if line.is_empty() {
            String::new()
        } else {
            format!(" {line}")
        }
    });
    quote!(#(#[doc = #lines])*)
}

/// The table's own prose, in which nothing can become a doctest, a link or HTML.
pub fn prose(doc: &str) -> String {
    let mut escaped = String::new();
    for line in doc.lines() {
        let spans: Vec<_> = line.trim().split('`').collect();
        let has_code = spans.len() % 2 == 1 && !line.contains("``");
        for (index, span) in spans.into_iter().enumerate() {
            if index > 0 {
                escaped += if has_code { "`" } else { "\\`" };
            }
            for character in span.chars() {
                if !(has_code && index % 2 == 1) && "\\<[]~".contains(character) {
                    escaped.push('\\');
                }
                escaped.push(character);
            }
        }
        escaped.push('\n');
    }
    escaped.trim_end().to_owned()
}

fn fenced(text: &str) -> String {
    let longest_run = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}text\n{text}\n{fence}")
}

pub fn machine(model: &Model) -> TokenStream {
    let origin = format!(
        "The machine that {} describes. [`Op`] lists its instructions.",
        prose(&model.file)
    );
    paragraphs(&[&prose(&model.doc), &origin])
}

pub fn opcode(model: &Model, op: &Op) -> TokenStream {
    let immediate = |immediate: &crate::model::Immediate| {
        format!(" {}: {}", immediate.name, kind(model, &immediate.kind))
    };
    let immediates: Vec<_> = op.shape.immediates.iter().map(immediate).collect();
    let form = format!(
        "{}{}    ({})",
        op.name,
        immediates.join(","),
        stack_effect(&op.shape)
    );
    let links = |opcodes: &[u16], lead: &str| {
        let links: Vec<_> = opcodes
            .iter()
            .map(|&other| format!("[`Op::{}`]", model.ops[usize::from(other)].variant))
            .collect();
        if links.is_empty() {
            String::new()
        } else {
            format!("{lead} {}.", links.join(", "))
        }
    };
    let stub = if op.lowered.is_err() {
        "Machine code runs it as a call to a stub."
    } else if op.can(Properties::FALLS_BACK) {
        "Machine code leaves some of its paths to a stub."
    } else {
        ""
    };
    paragraphs(&[
        &prose(&op.doc),
        &fenced(&format!("{form}\n\n{}", op.source)),
        &links(&op.parts, "It is composed of"),
        &links(&op.quickens_to, "It can become"),
        stub,
    ])
}

pub fn method(op: &Op) -> TokenStream {
    paragraphs(&[
        &prose(&op.doc),
        &format!(
            "Appends [`Op::{}`]: `{}`",
            op.variant,
            stack_effect(&op.shape)
        ),
    ])
}

pub fn pool(pool: &Pool) -> TokenStream {
    let seen = match &pool.element {
        Some(ty) => format!(
            "`{}`: opcodes see the `{ty}` that each load supplies for the index.",
            pool.name
        ),
        None => format!("`{}`: opcodes see the index.", pool.name),
    };
    paragraphs(&[&prose(&pool.doc), &seen])
}

pub fn host_function(function: &HostFunction) -> TokenStream {
    let all = [
        (Effects::COLLECTS, "walk the roots"),
        (Effects::REENTERS, "call the guest"),
        (Effects::MOVES_MEMORY, "move a memory"),
        (Effects::SUSPENDS, "make the call wait"),
    ];
    let own: Vec<_> = all
        .iter()
        .filter(|(effect, _)| function.effects.contains(*effect))
        .map(|(_, what)| *what)
        .collect();
    let effects = if own.is_empty() {
        "It has no effect on the guest.".to_owned()
    } else {
        format!("It may {}.", own.join(", "))
    };
    paragraphs(&[
        &prose(&function.doc),
        &format!("Runs for `host.{}`. {effects}", function.name),
    ])
}

fn kind(model: &Model, kind: &ImmediateKind) -> String {
    match kind {
        ImmediateKind::Number(ty) => ty.to_string(),
        ImmediateKind::Local(ty) => format!("local<{ty}>"),
        ImmediateKind::Label => "label".to_owned(),
        ImmediateKind::LabelTable => "labels".to_owned(),
        ImmediateKind::Handler => "handler".to_owned(),
        ImmediateKind::Function => "function".to_owned(),
        ImmediateKind::Signature => "signature".to_owned(),
        ImmediateKind::Pool(pool) => model.declarations.pools[usize::from(*pool)].name.clone(),
        ImmediateKind::Cell(ty) => format!("cell<{ty}>"),
    }
}

/// `shape` as a row's `stack` spells it.
pub fn stack_effect(shape: &Shape) -> String {
    let name = |position: &u8| &shape.immediates[usize::from(*position)].name;
    let operand = |operand: &Operand| match operand {
        Operand::One(ty) => ty.to_string(),
        Operand::Repeat {
            ty,
            count,
            extra: 0,
        } => format!("[{ty}; {}]", name(count)),
        Operand::Repeat { ty, count, extra } => format!("[{ty}; {} + {extra}]", name(count)),
        Operand::Params(position) => format!("params({})", name(position)),
        Operand::Results(position) => format!("results({})", name(position)),
        Operand::OwnResults => "results".to_owned(),
    };
    let input = |input: &crate::model::Input| {
        format!(
            "{}: {}",
            input
                .name
                .as_ref()
                .map_or("_".to_owned(), ToString::to_string),
            operand(&input.operand)
        )
    };
    let inputs: Vec<_> = shape.inputs.iter().map(input).collect();
    let outputs: Vec<_> = shape.outputs.iter().map(operand).collect();
    format!("{} -- {}", inputs.join(", "), outputs.join(", "))
        .trim()
        .to_owned()
}
