//! Parses the options of `#[kernel(...)]`.

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::{Error, Expr, parse_quote};

#[derive(Default)]
pub struct KernelOptions {
    pub cooperative: bool,
    /// The block size along x, y and z.
    pub threads: Option<Vec<Expr>>,
    pub min_blocks: Option<Expr>,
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
            } else {
                return Err(option.error("expected `cooperative`, `threads` or `min_blocks`"));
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
    Ok(dimensions)
}
