//! The `#[kernel]` attribute. Use it through `oxel-std`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::Parser;
use syn::{Error, Expr, FnArg, Index, ItemFn, ReturnType};

/// Makes a function a kernel: `#[kernel(cooperative, threads = 256)]`.
///
/// The function is `unsafe`, returns nothing, and takes a `Grid` and then plain data. `threads` is
/// the size of its blocks, which also tells the assembler how many registers a thread may have.
///
/// For the GPU this makes an entry point of the same name. For the host it makes a type of that
/// name which implements `Kernel`, for typed launches and the emulator.
#[proc_macro_attribute]
pub fn kernel(
    options: proc_macro::TokenStream,
    function: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    expand(options.into(), function.into()).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(options: TokenStream, function: TokenStream) -> syn::Result<TokenStream> {
    let ItemFn { attrs, vis, sig, block } = syn::parse2(function)?;
    let threads = block_size(options)?;
    let plain = sig.generics.params.is_empty() && matches!(sig.output, ReturnType::Default);
    if sig.unsafety.is_none() || sig.inputs.is_empty() || !plain {
        let shape = "a kernel is an `unsafe fn` with no generics and no result, whose first argument is a `Grid`";
        return Err(Error::new_spanned(&sig, shape));
    }
    let types = sig.inputs.iter().skip(1).map(|input| match input {
        FnArg::Typed(argument) => Ok(&argument.ty),
        FnArg::Receiver(_) => Err(Error::new_spanned(input, "a kernel has no `self`")),
    });
    let types = types.collect::<syn::Result<Vec<_>>>()?;
    let fields: Vec<_> = (0..types.len()).map(Index::from).collect();
    let (name, inputs) = (&sig.ident, &sig.inputs);
    let docs = attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));

    Ok(quote! {
        #[cfg(target_arch = "nvptx64")]
        #(#attrs)*
        #[unsafe(no_mangle)]
        #vis unsafe extern "ptx-kernel" fn #name(#inputs) {
            ::oxel_std::launch_bounds::<{ #threads }>();
            #block
        }

        #[cfg(not(target_arch = "nvptx64"))]
        #(#docs)*
        #[allow(non_camel_case_types)]
        #vis enum #name {}

        #[cfg(not(target_arch = "nvptx64"))]
        // SAFETY: The name, the block size and the arguments come from the kernel's own signature.
        unsafe impl ::oxel_std::launch::Kernel for #name {
            const NAME: &'static str = stringify!(#name);
            const THREADS: u32 = #threads;
            type Args = (#(#types,)*);

            fn bytes(args: &Self::Args) -> impl AsRef<[&[u8]]> {
                [#(::oxel_std::launch::bytes_of(&args.#fields)),*]
            }

            #[inline]
            unsafe fn run_thread(grid: ::oxel_std::Grid, args: Self::Args) {
                #(#attrs)*
                #[inline]
                #sig #block
                // SAFETY: The caller upholds the kernel's contract.
                unsafe { #name(grid, #(args.#fields),*) }
            }
        }
    })
}

fn block_size(options: TokenStream) -> syn::Result<Expr> {
    const USAGE: &str = "expected `#[kernel(cooperative, threads = N)]`";
    let (mut cooperative, mut threads) = (false, None);
    let parser = syn::meta::parser(|option| {
        if option.path.is_ident("cooperative") {
            cooperative = true;
        } else if option.path.is_ident("threads") {
            threads = Some(option.value()?.parse()?);
        } else {
            return Err(option.error(USAGE));
        }
        Ok(())
    });
    parser.parse2(options.clone())?;
    threads.filter(|_| cooperative).ok_or_else(|| Error::new_spanned(options, USAGE))
}
