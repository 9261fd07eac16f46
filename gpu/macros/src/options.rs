//! Parses the options of `#[kernel(...)]`.

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::{AngleBracketedGenericArguments, Error, Expr, Ident, parse_quote};

#[derive(Default)]
pub struct KernelOptions {
    pub cooperative: bool,
    /// The block size along x, y and z.
    pub threads: Option<Vec<Expr>>,
    pub min_blocks: Option<Expr>,
    /// The name and the generic arguments of each instance.
    pub instances: Vec<(Ident, AngleBracketedGenericArguments)>,
}

impl KernelOptions {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            if option.path.is_ident("cooperative") {
                options.cooperative = true;
            } else if option.path.is_ident("threads") {
                options.threads = Some(block_dimensions(option.value()?.parse()?)?);
            } else if option.path.is_ident("min_blocks") {
                options.min_blocks = Some(option.value()?.parse()?);
            } else if option.path.is_ident("instances") {
                option.parse_nested_meta(|instance| {
                    let name = instance.path.require_ident()?.clone();
                    options.instances.push((name, instance.value()?.parse()?));
                    Ok(())
                })?;
            } else {
                let message = "expected `cooperative`, `threads`, `min_blocks` or `instances`";
                return Err(option.error(message));
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        match (&options.threads, &options.min_blocks) {
            (None, Some(blocks)) => Err(Error::new_spanned(
                blocks,
                "`min_blocks` needs a fixed block size: add `threads`",
            )),
            _ => Ok(options),
        }
    }
}

fn block_dimensions(size: Expr) -> syn::Result<Vec<Expr>> {
    let mut dimensions = match size {
        Expr::Array(list) if !(1..=3).contains(&list.elems.len()) => {
            return Err(Error::new_spanned(list, "`threads` must list one to three dimensions"));
        }
        Expr::Array(list) => list.elems.into_iter().collect(),
        one => vec![one],
    };
    dimensions.resize(3, parse_quote!(1));
    // A generic kernel's constants are usually `usize`s.
    Ok(dimensions.iter().map(|size| parse_quote!((#size) as u32)).collect())
}
