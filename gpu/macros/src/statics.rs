//! Expands `#[address_space]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Ident, ItemStatic, StaticMutability};

use crate::library::Library;
use crate::unique_number;

/// rustc puts every static in global memory. A second, exported static therefore holds its address,
/// and tells `oxel-builder` to move it. The address also stops LLVM from splitting the static, or
/// from assuming that no other thread writes it.
pub fn expand(space: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let space: Ident = syn::parse2(space)?;
    let item: ItemStatic = syn::parse2(item)?;
    let library = Library::find();
    let name = &item.ident;
    let is_mutable = matches!(item.mutability, StaticMutability::Mut(_));
    let (ptx_space, on_host) = match &*space.to_string() {
        "global" => return Ok(quote!(#item)),
        "constant" => ("const", quote!()),
        "shared" if is_mutable => {
            let registration = quote! {
                #[cfg(not(target_arch = "nvptx64"))]
                #library::__private::inventory::submit! {
                    // SAFETY: The static is mutable, and shared memory exists only in kernels.
                    unsafe { #library::machine::SharedStatic::new(&raw mut #name) }
                }
            };
            ("shared", registration)
        }
        "shared" => {
            let message = "shared memory starts uninitialised: declare this as `static mut`";
            return Err(Error::new_spanned(name, message));
        }
        _ => return Err(Error::new_spanned(space, "expected `shared`, `constant` or `global`")),
    };
    let marker = format!("oxel_move_to_{ptx_space}_{}", unique_number());
    Ok(quote! {
        #item
        #on_host
        #[cfg(target_arch = "nvptx64")]
        const _: () = {
            #[unsafe(export_name = #marker)]
            static __ADDRESS: #library::__private::StaticAddress =
                #library::__private::StaticAddress((&raw const #name).cast());
        };
    })
}
