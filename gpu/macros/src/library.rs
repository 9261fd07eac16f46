//! Finds the name that the user's crate gives to `oxel-std`.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

/// The path of `oxel-std`, such as `::oxel_std` or `::cuda_std`.
pub struct Library(String);

impl Library {
    pub fn find() -> Self {
        match crate_name("oxel-std") {
            Ok(FoundCrate::Name(name)) => Self(name),
            // The library's own tests, and builds without cargo.
            Ok(FoundCrate::Itself) | Err(_) => Self("oxel_std".into()),
        }
    }

    pub fn stands_in_for_cuda_std(&self) -> bool {
        self.0 == "cuda_std"
    }
}

impl ToTokens for Library {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let name = format_ident!("{}", self.0);
        tokens.extend(quote!(::#name));
    }
}
