//! The types of values and functions, as the embedder sees them.

use std::fmt;

/// The type of a [`Value`](crate::Value).
///
/// A narrower reference type, such as `(ref extern)` or `(ref null $function)`, appears as the
/// type that includes it. A value that the embedder gives is still checked against the narrow one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ValueType {
    /// `i32`
    I32,
    /// `i64`
    I64,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// `funcref`
    FuncRef,
    /// `externref`
    ExternRef,
    /// `exnref`
    ExnRef,
    /// `anyref`, which includes structs, arrays and `i31`
    AnyRef,
    /// `v128`
    V128,
}

impl ValueType {
    pub(crate) fn is_reference(self) -> bool {
        matches!(
            self,
            Self::FuncRef | Self::ExternRef | Self::ExnRef | Self::AnyRef
        )
    }

    /// Whether a reference of this type can keep something alive.
    pub(crate) fn is_traced(self) -> bool {
        self.is_reference() && self != Self::FuncRef
    }

    /// How many of the machine's words a value takes.
    pub(crate) fn words(self) -> usize {
        1 + usize::from(self == Self::V128)
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::FuncRef => "funcref",
            Self::ExternRef => "externref",
            Self::ExnRef => "exnref",
            Self::AnyRef => "anyref",
            Self::V128 => "v128",
        })
    }
}

/// The parameters and results of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FuncType {
    params: Box<[ValueType]>,
    results: Box<[ValueType]>,
}

impl FuncType {
    /// A function from `params` to `results`.
    pub fn new(
        params: impl IntoIterator<Item = ValueType>,
        results: impl IntoIterator<Item = ValueType>,
    ) -> Self {
        Self {
            params: params.into_iter().collect(),
            results: results.into_iter().collect(),
        }
    }

    /// The types of the parameters.
    pub fn params(&self) -> &[ValueType] {
        &self.params
    }

    /// The types of the results.
    pub fn results(&self) -> &[ValueType] {
        &self.results
    }

    pub(crate) fn result_words(&self) -> usize {
        self.results.iter().map(|ty| ty.words()).sum()
    }
}

impl fmt::Display for FuncType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}) -> ({})", list(&*self.params), list(&*self.results))
    }
}

/// The bits of each value in `words`, with its type.
pub(crate) fn values_in(
    words: &[u64],
    types: impl IntoIterator<Item = ValueType>,
) -> impl Iterator<Item = (ValueType, u128)> {
    types.into_iter().scan(words, |rest, ty| {
        let words = rest.split_off(..ty.words())?.iter().rev();
        Some((
            ty,
            words.fold(0, |bits, &word| bits << 64 | u128::from(word)),
        ))
    })
}

/// `items`, with commas between them.
pub(crate) fn list(items: impl IntoIterator<Item: fmt::Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}
