//! `random_program FIRST COUNT DIR` writes the random programs of those seeds to `DIR/SEED.lua`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

#[path = "../tests/lua/generator/mod.rs"]
mod generator;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [first, count, folder] = &arguments[..] else {
        return Err("usage: random_program FIRST COUNT DIR".into());
    };
    let (first, count): (u64, usize) = (first.parse()?, count.parse()?);
    fs::create_dir_all(folder)?;
    for seed in (first..).take(count) {
        fs::write(
            Path::new(folder).join(format!("{seed}.lua")),
            generator::program(seed),
        )?;
    }
    Ok(())
}
