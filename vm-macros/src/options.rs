//! The keys of `[machine]` that shape the interpreters.

use std::path::{Path, PathBuf};

/// The environment variable that overrides them, as `key=value,...`.
pub const OPTIONS_VARIABLE: &str = "OPFORGE_OPTIONS";

/// The form of the dispatch in `switch`, or for `Central` in `token`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Match,
    IfChain,
    Grouped,
    FunctionTable,
    Central,
}

pub const DISPATCHES: [(&str, Dispatch); 5] = [
    ("match", Dispatch::Match),
    ("if-chain", Dispatch::IfChain),
    ("grouped", Dispatch::Grouped),
    ("function-table", Dispatch::FunctionTable),
    ("central", Dispatch::Central),
];

#[derive(Clone, Debug)]
pub struct Options {
    pub tos_depth: u8,
    pub dispatch: Dispatch,
    /// Whether `switch` runs likely successors without a dispatch.
    pub predict: bool,
    /// Whether the profile orders the arms of `switch`.
    pub order_arms: bool,
    /// The most superinstructions that `direct` takes from the profile.
    pub superinstructions: usize,
    pub profile: Option<PathBuf>,
    /// Which interpreters to generate.
    pub switch: bool,
    pub token: bool,
    pub direct: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tos_depth: 1,
            dispatch: Dispatch::Match,
            predict: true,
            order_arms: false,
            superinstructions: usize::MAX,
            profile: None,
            switch: true,
            token: true,
            direct: true,
        }
    }
}

impl Options {
    pub const KEYS: &[&str] = &[
        "tos-depth",
        "dispatch",
        "predict",
        "order-arms",
        "superinstructions",
        "profile",
        "interpreters",
    ];

    /// Sets one of `KEYS` from its value as text, without quotes. An error says what it takes.
    pub fn set(&mut self, key: &str, value: &str, directory: &Path) -> Result<(), String> {
        let expected = |what: &str| format!("`{key}` must be {what}");
        let flag = || value.parse().map_err(|_| expected("`true` or `false`"));
        match key {
            "tos-depth" => {
                let depth = value.parse().ok().filter(|depth| *depth <= 2);
                self.tos_depth = depth.ok_or_else(|| expected("0, 1 or 2"))?;
            }
            "dispatch" => {
                let found = DISPATCHES.iter().find(|(name, _)| *name == value);
                let forms = "`match`, `if-chain`, `grouped`, `function-table` or `central`";
                self.dispatch = found.ok_or_else(|| expected(forms))?.1;
            }
            "predict" => self.predict = flag()?,
            "order-arms" => self.order_arms = flag()?,
            "superinstructions" => {
                self.superinstructions = value.parse().map_err(|_| expected("a count"))?;
            }
            "profile" => self.profile = (!value.is_empty()).then(|| directory.join(value)),
            "interpreters" => {
                (self.switch, self.token, self.direct) = (false, false, false);
                for name in value.split_whitespace() {
                    *match name {
                        "switch" => &mut self.switch,
                        "token" => &mut self.token,
                        "direct" => &mut self.direct,
                        _ => {
                            return Err(expected(
                                "some of `switch token direct`, with spaces between",
                            ));
                        }
                    } = true;
                }
            }
            _ => return Err(format!("`{key}` is not an option of the interpreters")),
        }
        Ok(())
    }
}
