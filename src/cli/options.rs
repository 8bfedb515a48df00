//! The flags that choose a standard and an engine, and set limits.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use opforge::{Config, Engine, Error, Standard, Store};

/// With less, large programs spend time on translating again.
const VERIFIED_CODE_LIMIT: usize = 8 << 20;

#[derive(clap::Args)]
pub struct StandardOption {
    /// The version of WebAssembly to accept
    #[arg(long, value_name = "VERSION", value_parser = standards(), default_value = "3.0")]
    pub standard: Standard,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Engine")]
pub struct EngineOptions {
    /// How to run the code [default: tiered]
    #[arg(long, value_name = "ENGINE", value_parser = engines())]
    engine: Option<Engine>,
    /// Calls before `tiered` compiles a function (a loop takes ten times as many turns), or runs before `inline` copies a block
    #[arg(long, value_name = "N")]
    threshold: Option<u32>,
    /// Calls and turns that compiled code records before `tiered` compiles it for the paths that it took
    #[arg(long, value_name = "N")]
    speculate_after: Option<u32>,
    /// Make `tiered` compile a function only once, with every path
    #[arg(long)]
    no_speculation: bool,
    /// Leave speculative code at random too
    #[arg(long)]
    stress_exits: bool,
    /// Like --stats, and list the checks that speculative code has failed
    #[arg(long)]
    pub report_exits: bool,
    /// Make `direct` run each instruction on its own, without folding operands
    #[arg(long)]
    no_fold: bool,
    /// Make `direct` use no superinstructions
    #[arg(long)]
    no_superinstructions: bool,
    /// Check each memory access, instead of reserving guard pages
    #[arg(long)]
    no_guard_pages: bool,
}

impl EngineOptions {
    pub fn config(&self) -> Config {
        let config = set(Config::new(), Config::engine, self.engine)
            .verified_code_limit(VERIFIED_CODE_LIMIT)
            .speculation(!self.no_speculation)
            .stress_exits(self.stress_exits)
            .report_exits(self.report_exits)
            .fold(!self.no_fold)
            .superinstructions(!self.no_superinstructions)
            .guard_pages(!self.no_guard_pages);
        let config = set(config, Config::speculate_after, self.speculate_after);
        set(config, Config::jit_threshold, self.threshold)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitOptions {
    /// Trap after about N instructions
    #[arg(long, value_name = "N")]
    fuel: Option<u64>,
    /// The most that the guest's memory can have, such as 64M
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    max_memory: Option<u64>,
    /// The most that the guest's structs and arrays can take, such as 64M
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    max_heap: Option<u64>,
    /// The most elements that all tables together can have
    #[arg(long, value_name = "N")]
    max_table_elements: Option<u64>,
    /// Trap when calls nest deeper than N
    #[arg(long, value_name = "N")]
    max_call_depth: Option<usize>,
    /// The most machine code that can be generated, such as 16M
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    max_code: Option<u64>,
}

impl LimitOptions {
    pub fn store(&self, config: Config) -> Result<Store, Error> {
        let config = set(config, Config::fuel, self.fuel);
        let config = set(config, Config::memory_limit, self.max_memory);
        let config = set(config, Config::call_depth, self.max_call_depth);
        let config = set(
            config,
            Config::code_limit,
            self.max_code
                .map(|bytes| bytes.try_into().unwrap_or(usize::MAX)),
        );
        let mut store = Store::new(&config)?;
        if let Some(elements) = self.max_table_elements {
            store.set_table_limit(elements);
        }
        // A limit on memory is no use if objects can go past it.
        if let Some(bytes) = self.max_heap.or(self.max_memory) {
            store.set_heap_limit(bytes);
        }
        Ok(store)
    }
}

fn set<T>(config: Config, setter: fn(Config, T) -> Config, value: Option<T>) -> Config {
    value.into_iter().fold(config, setter)
}

pub fn standards() -> impl TypedValueParser<Value = Standard> {
    PossibleValuesParser::new(["2.0", "3.0"]).map(|version| match &*version {
        "2.0" => Standard::V2,
        _ => Standard::V3,
    })
}

fn engines() -> impl TypedValueParser<Value = Engine> {
    PossibleValuesParser::new(Engine::ALL.iter().map(|engine| engine.name()))
        .try_map(|name| name.parse::<Engine>())
}

/// A number, which K, M or G multiplies by a power of 1024.
fn bytes(text: &str) -> Result<u64, &'static str> {
    let (digits, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    let scale = match unit {
        "" => Some(1),
        "K" | "KiB" => Some(1 << 10),
        "M" | "MiB" => Some(1 << 20),
        "G" | "GiB" => Some(1 << 30),
        _ => None,
    };
    let bytes = digits
        .parse::<u64>()
        .ok()
        .zip(scale)
        .and_then(|(count, scale)| count.checked_mul(scale));
    bytes.ok_or("expected a number of bytes, such as 65536, 64K, 16M or 1G")
}
