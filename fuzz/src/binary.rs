//! Any bytes are refused, or are a unit that is stored again as it was and runs on every engine.

use std::rc::Rc;

use vm_core::{Config, Error, Linkage, Type, Unit, Vm};

use crate::engines::{agree, describe};

// It has every kind of immediate, and no `unsafe`.
vm_macros::machine!("../vm-core/tests/runtime/binary/first.toml");

const HEADER: usize = 9;

pub fn check(bytes: &[u8]) -> bool {
    _ = Unit::<Stored>::from_bytes(bytes);
    let Some(Ok(unit)) = resealed(bytes).map(|bytes| Unit::<Stored>::from_bytes(&bytes)) else {
        return false;
    };
    let (text, bytes) = (unit.disassemble().unwrap(), unit.to_bytes().unwrap());
    let reread = Unit::<Stored>::from_bytes(&bytes).unwrap();
    assert_eq!(reread.disassemble().unwrap(), text);
    assert_eq!(reread.to_bytes().unwrap(), bytes);
    agree(&text, |config| run(&unit, config).map_err(describe));
    true
}

/// With the length and the checksum put right, since no mutation would get past those.
fn resealed(bytes: &[u8]) -> Option<Vec<u8>> {
    let body = bytes.get(HEADER..bytes.len().checked_sub(4)?)?;
    let mut sealed = [
        &bytes[..HEADER - 4],
        &(body.len() as u32).to_le_bytes(),
        body,
    ]
    .concat();
    sealed.extend(crc32fast::hash(&sealed).to_le_bytes());
    Some(sealed)
}

/// Calls each function from an `i32` to an `i32`. Imports get one too.
fn run(unit: &Unit<Stored>, config: &Config) -> Result<Vec<String>, Error> {
    let mut vm = Vm::<Stored>::new((), config)?;
    let library = Unit::assemble(".function same (i32) -> (i32) \n get 0 \n return")?;
    let same = vm.load(&library)?.find("same").unwrap();
    let constants = 0..i64::from(unit.pool_len(Pool::Constant).min(1000));
    let linkage = Linkage::new().pool(Pool::Constant, constants);
    let linkage = unit
        .imports()
        .fold(linkage, |linkage, import| linkage.import(import, same));
    let instance = vm.load_with(unit, linkage)?;
    let mut outcomes = Vec::new();
    for function in unit
        .functions()
        .filter(|&function| unit.signature(function).params() == [Type::I32])
    {
        for argument in 0..3 {
            let result = vm
                .call::<i32, i32>(instance.entry(function), argument)
                .map_err(describe);
            outcomes.push(format!("{result:?} with {:?} fuel left", vm.fuel()));
        }
    }
    Ok(outcomes)
}
