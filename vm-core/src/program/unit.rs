//! A unit: functions that are verified together, and loaded together into any number of Vms.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use super::builder::{Draft, FunctionBuilder};
use super::code::Code;
use super::declarations::{Declarations, OnceBox};
use super::limits;
use super::rejection::{Rejection, problem};
use super::signature::Signature;
use super::verify::{Shortcut, Verified, verify};
use crate::ids::{FunctionIndex, SignatureIndex};
use crate::spec::MachineSpec;
use crate::{Error, Machine};

/// Names a pool of `M`. The generated `Pool` enum implements it.
pub trait PoolName<M>: Copy {
    /// The pool's position in [`MachineSpec::pools`].
    fn index(self) -> usize;
}

type Translate = dyn Fn(FunctionIndex) -> Result<Draft, Error> + Send + Sync;

/// A unit with its machine's type erased.
pub(crate) struct UnitData {
    declarations: Declarations,
    translate: Option<Box<Translate>>,
    /// That gives a function the same body each time.
    pub is_repeatable: bool,
    shortcuts: OnceBox<Vec<Shortcut>>,
}

impl Deref for UnitData {
    type Target = Declarations;

    fn deref(&self) -> &Declarations {
        &self.declarations
    }
}

impl DerefMut for UnitData {
    fn deref_mut(&mut self) -> &mut Declarations {
        &mut self.declarations
    }
}

impl UnitData {
    pub fn new(spec: &'static MachineSpec) -> Self {
        Self {
            declarations: Declarations::new(spec),
            translate: None,
            is_repeatable: false,
            shortcuts: OnceBox::new(),
        }
    }

    /// The verified code of a function, which is translated now if it has not been.
    pub fn code(&self, function: FunctionIndex) -> Result<&Code, Error> {
        let shared = &self.declaration(function).code;
        let code: &Code = shared.get_or_try_init(|| self.translate(function))?;
        Ok(code)
    }

    pub fn is_translated(&self, function: FunctionIndex) -> bool {
        self.declaration(function).code.get().is_some()
    }

    /// Verified code that the unit doesn't keep.
    pub fn translate(&self, function: FunctionIndex) -> Result<Box<Code>, Error> {
        let name = &self.declaration(function).name;
        let Some(translate) = &self.translate else {
            let name = name.escape_debug();
            return Err(Error::invalid(format!(
                "function `{name}` is declared but not defined"
            )));
        };
        let verified = self.verify(function, translate(function)?);
        verified.map_err(|rejection| rejection.in_function(name))
    }

    /// Checks the declarations and the `bodies`, and that every other function can be translated.
    pub fn complete(&mut self, bodies: Vec<(FunctionIndex, Draft)>) -> Result<(), Error> {
        self.check_function_count().map_err(Error::invalid)?;
        for signature in self.signatures() {
            signature.check(self.spec).map_err(Error::invalid)?;
        }
        for (function, draft) in bodies {
            let Some(declaration) = self.functions.get(function.0 as usize) else {
                return Err(Error::invalid(format!(
                    "function {} is not declared",
                    function.0
                )));
            };
            let name = declaration.name.escape_debug();
            if declaration.is_import {
                return Err(Error::invalid(format!(
                    "function `{name}` is imported, and can't be defined"
                )));
            }
            self.define(function, draft)
                .map_err(|rejection| rejection.in_function(&declaration.name))?;
        }
        if self.translate.is_none() {
            self.verify_all()?;
            // A front end may keep thousands of small units.
            self.shortcuts = Default::default();
        }
        Ok(())
    }

    /// For each opcode. They depend on the pools, which are complete before anything is verified.
    #[inline]
    fn shortcuts(&self) -> &[Shortcut] {
        let all = || {
            self.spec
                .ops
                .iter()
                .map(|op| Shortcut::new(op, &self.pool_lens))
                .collect()
        };
        self.shortcuts.get_or_init(|| Box::new(all()))
    }

    fn verify_all(&self) -> Result<(), Error> {
        self.own_functions()
            .try_for_each(|function| self.code(function).map(drop))
    }

    /// Verifies the body of a function that has none yet.
    pub(super) fn define(&self, function: FunctionIndex, draft: Draft) -> Result<(), Rejection> {
        let code = self.verify(function, draft)?;
        self.declaration(function)
            .code
            .set(code)
            .map_err(|_| problem!("it is defined twice").into())
    }

    /// Adds a function with no parameters, whose results are what its body returns.
    pub(super) fn define_inferring_results(
        &mut self,
        name: &str,
        draft: Draft,
    ) -> Result<(), Rejection> {
        let Verified {
            code,
            inferred_results,
        } = verify(self, self.shortcuts(), &[], None, draft)?;
        let spec = self.spec;
        let results = inferred_results
            .into_iter()
            .filter(|ty| !spec.is_payload(*ty));
        let function = self.declare(name, &Signature::new([], results), false);
        self.declaration(function)
            .code
            .get_or_init(|| Box::new(code));
        Ok(())
    }

    fn verify(&self, function: FunctionIndex, draft: Draft) -> Result<Box<Code>, Rejection> {
        let signature = self.slot_signature_of(function);
        Ok(Box::new(
            verify(
                self,
                self.shortcuts(),
                &signature.params,
                Some(&signature.results),
                draft,
            )?
            .code,
        ))
    }

    pub(super) fn check_function_count(&self) -> Result<(), String> {
        if self.functions.len() > limits::FUNCTIONS {
            return Err(format!(
                "a unit has at most {} functions",
                limits::FUNCTIONS
            ));
        }
        Ok(())
    }

    pub fn find(&self, name: &str) -> Option<FunctionIndex> {
        let position = self
            .functions
            .iter()
            .position(|function| *function.name == *name)?;
        Some(FunctionIndex(position as u32))
    }
}

/// Gathers the functions of a [`Unit`].
///
/// ```
/// # vm_macros::machine!("tests/tiny.toml");
/// # fn main() -> Result<(), vm_core::Error> {
/// use vm_core::{Local, Signature, Type, UnitBuilder};
///
/// let mut unit = UnitBuilder::<Tiny>::new();
/// let is_zero = unit.declare("is_zero", Signature::new([Type::I32], [Type::I32]));
///
/// let mut body = Builder::new();
/// let other = body.label();
/// body.get(Local::new(0)).jump_if(other).push(1).halt();
/// body.bind(other);
/// body.push(0).halt();
///
/// unit.define(is_zero, body);
/// let unit = unit.finish()?;
/// assert_eq!(unit.name(is_zero), "is_zero");
/// # Ok(())
/// # }
/// ```
pub struct UnitBuilder<M> {
    data: UnitData,
    bodies: Vec<(FunctionIndex, Draft)>,
    machine: PhantomData<fn() -> M>,
}

impl<M: Machine> UnitBuilder<M> {
    /// A unit with nothing in it.
    pub fn new() -> Self {
        Self {
            data: UnitData::new(M::SPEC),
            bodies: Vec::new(),
            machine: PhantomData,
        }
    }

    /// Adds a function, which can be called before it is defined. Its name is for backtraces and
    /// need not be unique.
    pub fn declare(&mut self, name: impl AsRef<str>, signature: Signature) -> FunctionIndex {
        self.data.declare(name.as_ref(), &signature, false)
    }

    /// Adds a function that each load supplies through its [`Linkage`](crate::Linkage).
    pub fn import(&mut self, name: impl AsRef<str>, signature: Signature) -> FunctionIndex {
        self.data.declare(name.as_ref(), &signature, true)
    }

    /// The index by which instructions name `signature`. Equal signatures share one.
    pub fn signature(&mut self, signature: Signature) -> SignatureIndex {
        self.data.intern(&signature)
    }

    /// Sets the number of entries in a pool, which is 0 at first.
    pub fn pool(&mut self, pool: impl PoolName<M>, len: u32) -> &mut Self {
        self.data.pool_lens[pool.index()] = len;
        self
    }

    /// Gives each load of the unit a new memory of this size, unless its linkage has one.
    pub fn memory(&mut self, bytes: u64) -> &mut Self {
        self.data.memory = Some(bytes);
        self
    }

    /// Gives a declared function its body.
    pub fn define(
        &mut self,
        function: FunctionIndex,
        body: impl Into<FunctionBuilder<M>>,
    ) -> &mut Self {
        self.bodies.push((function, body.into().draft));
        self
    }

    /// Leaves every function that is not defined to `translate`, which writes its body when any
    /// Vm first needs it. If that fails, or the body does not verify, the call fails.
    pub fn define_lazily(
        &mut self,
        translate: impl Fn(FunctionIndex, &mut FunctionBuilder<M>) -> Result<(), Error>
        + Send
        + Sync
        + 'static,
    ) -> &mut Self {
        self.data.translate = Some(Box::new(move |function| {
            let mut body = FunctionBuilder::new();
            translate(function, &mut body)?;
            Ok(body.draft)
        }));
        self.data.is_repeatable = false;
        self
    }

    /// As [`define_lazily`](Self::define_lazily), but a Vm with a
    /// [`Config::verified_code_limit`](crate::Config::verified_code_limit) may forget a body, and ask for it again.
    ///
    /// # Safety
    ///
    /// Once `translate` has written a function's body, each later call for that function writes the very same,
    /// and neither fails nor panics. It uses no Vm.
    pub unsafe fn define_repeatably(
        &mut self,
        translate: impl Fn(FunctionIndex, &mut FunctionBuilder<M>) -> Result<(), Error>
        + Send
        + Sync
        + 'static,
    ) -> &mut Self {
        self.define_lazily(translate).data.is_repeatable = true;
        self
    }

    /// Verifies the functions that are defined.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Invalid`](crate::ErrorKind::Invalid), with the first thing that is wrong and where.
    pub fn finish(mut self) -> Result<Unit<M>, Error> {
        self.data.complete(self.bodies)?;
        Ok(Unit::from_data(self.data))
    }
}

impl<M: Machine> Default for UnitBuilder<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M> fmt::Debug for UnitBuilder<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UnitBuilder")
            .field("functions", &self.data.functions.len())
            .finish_non_exhaustive()
    }
}

/// Verified functions. A unit never changes, is cheap to clone, and can be shared by threads.
pub struct Unit<M> {
    pub(crate) data: Arc<UnitData>,
    machine: PhantomData<fn() -> M>,
}

impl<M: Machine> Unit<M> {
    pub(crate) fn from_data(data: UnitData) -> Self {
        Self {
            data: Arc::new(data),
            machine: PhantomData,
        }
    }

    /// The functions that the unit defines, without its imports.
    pub fn functions(&self) -> impl Iterator<Item = FunctionIndex> + '_ {
        self.data.own_functions()
    }

    /// The functions that each load must supply.
    pub fn imports(&self) -> impl Iterator<Item = FunctionIndex> + '_ {
        (0..self.data.functions.len() as u32)
            .map(FunctionIndex)
            .filter(|&function| self.data.declaration(function).is_import)
    }

    /// The first function or import with this name.
    pub fn find(&self, name: &str) -> Option<FunctionIndex> {
        self.data.find(name)
    }

    /// The name of a function.
    ///
    /// # Panics
    ///
    /// If the unit has no such function.
    pub fn name(&self, function: FunctionIndex) -> &str {
        &self.data.declaration(function).name
    }

    /// The signature of a function.
    ///
    /// # Panics
    ///
    /// If the unit has no such function.
    pub fn signature(&self, function: FunctionIndex) -> &Signature {
        self.data.signature_of(function)
    }

    /// The number of entries in a pool.
    pub fn pool_len(&self, pool: impl PoolName<M>) -> u32 {
        self.data.pool_lens[pool.index()]
    }

    /// Translates and verifies now every function that was left for its first call.
    ///
    /// # Errors
    ///
    /// The first error of the translator or the verifier.
    pub fn verify_all(&self) -> Result<(), Error> {
        self.data.verify_all()
    }
}

impl<M> Clone for Unit<M> {
    fn clone(&self) -> Self {
        Self {
            data: Arc::clone(&self.data),
            machine: PhantomData,
        }
    }
}

impl<M> fmt::Debug for Unit<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unit")
            .field("functions", &self.data.functions.len())
            .finish_non_exhaustive()
    }
}
