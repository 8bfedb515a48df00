//! Parses `[helpers]`, and reads their signatures.

use syn::{FnArg, Item, ItemFn, ReturnType};

use super::types::Types;
use crate::diagnostic::Diagnostics;
use crate::ir::Ty;
use crate::model::Declarations;
use crate::snippet;
use crate::text::Text;

const MAX_HELPERS: usize = 1024;

pub struct Helper<'t> {
    /// The string that it was parsed from.
    pub text: &'t Text,
    pub function: ItemFn,
    /// Absent if it is generic.
    pub signature: Option<HelperSignature>,
}

pub struct HelperSignature {
    pub params: Vec<Ty>,
    pub result: Ty,
}

pub fn check<'t>(
    text: Option<&'t Text>,
    declarations: &Declarations,
    diagnostics: &mut Diagnostics,
) -> Vec<Helper<'t>> {
    let mut helpers: Vec<Helper> = Vec::new();
    let Some(text) = text else {
        return helpers;
    };
    for item in snippet::parse_items(text, diagnostics) {
        let Item::Fn(function) = item else {
            let error = diagnostics.error(
                snippet::place(text, &item),
                "`[helpers]` holds only functions",
            );
            error.help("constants go in `[const]`, and all else beside the call to `machine!`");
            continue;
        };
        let name = snippet::name(text, &function.sig.ident);
        if helpers.len() == MAX_HELPERS {
            diagnostics.error(
                name.span(),
                format!("a table has at most {MAX_HELPERS} helpers"),
            );
            break;
        } else if declarations.is_intrinsic(&name, false) {
            diagnostics.error(
                name.span(),
                format!("`{name}` is an intrinsic, so a helper can't have that name"),
            );
        } else if helpers
            .iter()
            .any(|helper| helper.function.sig.ident == *name)
        {
            diagnostics.error(name.span(), format!("there are two helpers named `{name}`"));
        } else if let Some(attribute) = function
            .attrs
            .iter()
            .find(|attribute| !attribute.path().is_ident("doc"))
        {
            diagnostics
                .error(
                    snippet::place(text, attribute),
                    "a helper can't have attributes",
                )
                .help("it is always inlined");
        } else {
            helpers.push(Helper {
                text,
                signature: signature(&function.sig, Types::new(&declarations.value_types)),
                function,
            });
        }
    }
    helpers
}

fn signature(signature: &syn::Signature, types: Types) -> Option<HelperSignature> {
    let param = |input: &FnArg| {
        if let FnArg::Typed(typed) = input {
            Some(types.read(&typed.ty))
        } else {
            None
        }
    };
    let result = match &signature.output {
        ReturnType::Type(_, ty) => types.read(ty),
        ReturnType::Default => Ty::UNIT,
    };
    let is_plain = signature.generics.params.is_empty() && signature.asyncness.is_none();
    let params = signature.inputs.iter().map(param).collect::<Option<_>>()?;
    is_plain.then_some(HelperSignature { params, result })
}
