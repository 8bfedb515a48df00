//! The built-in words that are no control structure.

use crate::machine::Op;

/// The opcode of a word that is just one, with no immediate.
pub fn primitive(word: &str) -> Option<Op> {
    Some(match word {
        "dup" | "drop" | "swap" | "over" | "rot" | "min" | "max" | "and" | "or" | "xor"
        | "lshift" | "rshift" | "throw" => Op::from_name(word)?,
        "+" => Op::Add,
        "-" => Op::Sub,
        "*" => Op::Mul,
        "/" => Op::Div,
        "mod" => Op::Rem,
        "*/" => Op::Scale,
        "=" => Op::Equal,
        "<>" => Op::Unequal,
        "<" => Op::Less,
        ">" => Op::Greater,
        "@" => Op::FetchCell,
        "!" => Op::StoreCell,
        "c@" => Op::FetchByte,
        "c!" => Op::StoreByte,
        ">r" => Op::PushReturn,
        "r>" => Op::PopReturn,
        "." => Op::Print,
        "emit" => Op::PrintByte,
        _ => return None,
    })
}

/// The built-in words that a word is short for.
pub fn phrase(word: &str) -> Option<&'static str> {
    Some(match word {
        "true" => "-1",
        "false" => "0",
        "nip" => "swap drop",
        "tuck" => "swap over",
        "2dup" => "over over",
        "2drop" => "drop drop",
        "?dup" => "dup if dup then",
        "r@" => "r> dup >r",
        "1+" => "1 +",
        "1-" => "1 -",
        "negate" => "-1 *",
        "abs" => "dup negate max",
        "invert" => "-1 xor",
        "0=" => "0 =",
        "0<" => "0 <",
        "+!" => "dup @ rot + swap !",
        "cells" => "8 *",
        "here" => "dp @",
        "allot" => "dp +!",
        "," => "here ! 1 cells allot",
        "loop" => "1 +loop",
        "unloop" => "",
        "cr" => "10 emit",
        "space" => "32 emit",
        ".s" => "depth 0 ?do i cells sp0 + @ . loop",
        _ => return None,
    })
}
