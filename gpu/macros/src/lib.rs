//! The `#[kernel]` and `#[device]` attributes. Use them through `oxel-std`.

mod options;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, FnArg, Index, ItemFn, ReturnType, Signature, Type};

use crate::options::KernelOptions;

/// Marks a function as a GPU kernel.
///
/// The function must be `unsafe`, must not be generic, and must return nothing. Its arguments must
/// be plain data (`bytemuck::NoUninit`), such as numbers and `Global` handles. Its body does not
/// need `unsafe` blocks.
///
/// | Option | Meaning |
/// |---|---|
/// | `cooperative` | Keeps all blocks resident. The first argument is a `Grid`, for the barrier. |
/// | `threads = 256`, `threads = [32, 8]` | Fixes the block size. Otherwise the launch sets it. |
/// | `min_blocks = 2` | Limits register use so that this many blocks fit on a multiprocessor. |
///
/// On the GPU, this generates an entry point with the function's name, which must be unique in its
/// PTX module. On the host, it generates a type with that name, whose `load(stream, ptx)` returns
/// the handle that launches the kernel: a `Plain` or a `Cooperative`.
#[proc_macro_attribute]
pub fn kernel(
    options: proc_macro::TokenStream,
    function: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    expand(options.into(), function.into()).unwrap_or_else(Error::into_compile_error).into()
}

/// Forces a function to be inlined on the GPU, like CUDA C's `__forceinline__`.
///
/// A kernel can call any function without this attribute. Use it on large functions, where a real
/// call would pass the arguments through local memory and prevent constant propagation.
/// `#[inline(always)]` has the same effect on the GPU, but also makes the emulator build of a long
/// kernel slow to compile.
#[proc_macro_attribute]
pub fn device(
    options: proc_macro::TokenStream,
    function: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let options_error =
        syn::parse::<syn::parse::Nothing>(options).err().map(Error::into_compile_error);
    let function = TokenStream::from(function);
    quote! {
        #options_error
        #[cfg_attr(target_arch = "nvptx64", inline(always))]
        #[cfg_attr(not(target_arch = "nvptx64"), inline)]
        #function
    }
    .into()
}

/// Expands to a number that is different for every use in the crate. `line!` is not enough, because
/// it has the same value everywhere within one expansion of a user's macro.
#[doc(hidden)]
#[proc_macro]
pub fn site(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    static USES: AtomicU64 = AtomicU64::new(0);
    let mut hasher = DefaultHasher::new();
    USES.fetch_add(1, Ordering::Relaxed).hash(&mut hasher);
    let number = hasher.finish();
    quote!(#number).into()
}

fn expand(options: TokenStream, function: TokenStream) -> syn::Result<TokenStream> {
    let function: ItemFn = syn::parse2(function)?;
    let options = KernelOptions::parse(options)?;
    let types = argument_types(&function.sig, options.cooperative)?;
    let entry = entry_point(&function, &options);
    let handle = handle(&function, &options, &types);

    let count = types.len();
    let arguments = types.iter().map(|argument| {
        quote_spanned!(argument.span()=> ::oxel_std::__private::check_argument::<#argument>();)
    });
    let block = options.threads.iter().map(|dimensions| {
        quote! {
            ::core::assert!(
                ::oxel_std::__private::is_block(::oxel_std::glam::UVec3::new(#(#dimensions),*)),
                "a block must have 1 to 1024 threads, and at most 64 along z",
            );
        }
    });
    Ok(quote! {
        const _: () = { #(#arguments)* #(#block)* };
        #[cfg(target_arch = "nvptx64")]
        #entry
        #handle
        #[cfg(not(target_arch = "nvptx64"))]
        const _: () = ::core::assert!(
            #count <= ::oxel_std::launch::MAX_ARGUMENTS,
            "a kernel can have at most 32 arguments: group some of them in a struct",
        );
    })
}

/// Validates the signature, and returns the types of the arguments that a launch must supply.
fn argument_types(signature: &Signature, cooperative: bool) -> syn::Result<Vec<&Type>> {
    let is_simple = signature.generics.params.is_empty()
        && signature.asyncness.is_none()
        && matches!(signature.output, ReturnType::Default);
    if signature.unsafety.is_none() || !is_simple {
        let message = "a kernel must be an `unsafe fn` with no generics and no return type";
        return Err(Error::new_spanned(signature, message));
    }
    let types = signature.inputs.iter().map(|input| match input {
        FnArg::Typed(argument) => Ok(&*argument.ty),
        FnArg::Receiver(_) => Err(Error::new_spanned(input, "a kernel cannot take `self`")),
    });
    let mut types = types.collect::<syn::Result<Vec<_>>>()?;
    let is_grid = |argument: &&Type| match argument {
        Type::Path(name) => name.path.segments.last().is_some_and(|last| last.ident == "Grid"),
        _ => false,
    };
    if cooperative {
        if types.is_empty() {
            let message = "a cooperative kernel must take a `Grid` as its first argument";
            return Err(Error::new_spanned(signature, message));
        }
        types.remove(0);
    } else if let Some(grid) = types.first().filter(|first| is_grid(first)) {
        let message = "only a cooperative kernel can take a `Grid`: use `#[kernel(cooperative)]`";
        return Err(Error::new_spanned(grid, message));
    }
    Ok(types)
}

fn entry_point(ItemFn { attrs, vis, sig, block }: &ItemFn, options: &KernelOptions) -> TokenStream {
    let name = &sig.ident;
    let inputs = &sig.inputs;
    let body = &block.stmts;
    let min_blocks = options.min_blocks.as_ref().map_or(quote!(0), |blocks| quote!(#blocks));
    let bounds = options.threads.iter().map(|dimensions| {
        quote!(::oxel_std::__private::launch_bounds::<#({ #dimensions },)* { #min_blocks }>();)
    });
    quote! {
        #(#attrs)*
        #[allow(improper_ctypes_definitions, unsafe_op_in_unsafe_fn)]
        #[unsafe(no_mangle)]
        #vis unsafe extern "ptx-kernel" fn #name(#inputs) {
            #(#bounds)*
            #(#body)*
        }
    }
}

fn handle(function: &ItemFn, options: &KernelOptions, types: &[&Type]) -> TokenStream {
    let ItemFn { attrs, vis, sig, block } = function;
    let name = &sig.ident;
    let docs = attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let fields: Vec<_> = (0..types.len()).map(Index::from).collect();
    let launch = quote!(::oxel_std::launch);
    let threads = match &options.threads {
        Some(dimensions) => quote!(Some(::oxel_std::glam::UVec3::new(#(#dimensions),*))),
        None => quote!(None),
    };
    let (handle_type, grid_type, grid_argument) = match options.cooperative {
        true => (quote!(#launch::Cooperative), quote!(::oxel_std::Grid), quote!(_grid,)),
        false => (quote!(#launch::Plain), quote!(#launch::NoGrid), quote!()),
    };
    quote! {
        #[cfg(not(target_arch = "nvptx64"))]
        #(#docs)*
        #[allow(non_camel_case_types)]
        #vis enum #name {}

        #[cfg(not(target_arch = "nvptx64"))]
        const _: () = {
            impl #name {
                /// Loads this kernel on `stream`, from the PTX module that it was compiled into.
                #[allow(dead_code)]
                pub fn load<S: #launch::Stream>(
                    stream: &S,
                    ptx: &'static str,
                ) -> #launch::Result<#handle_type<Self, S>> {
                    #handle_type::new(stream, ptx)
                }
            }

            // SAFETY: The name, the block size and the argument types are taken from the same
            // function as the entry point, so they match it.
            unsafe impl #launch::Kernel for #name {
                const NAME: &'static str = stringify!(#name);
                const THREADS: Option<::oxel_std::glam::UVec3> = #threads;
                type Grid = #grid_type;
                type Args = (#(#types,)*);

                fn bytes(_arguments: &Self::Args) -> impl AsRef<[&[u8]]> {
                    [#(::oxel_std::bytemuck::bytes_of(&_arguments.#fields)),*]
                }

                #[inline(never)]
                unsafe fn run_thread<Runner>(_grid: Self::Grid, _arguments: Self::Args) {
                    #(#attrs)*
                    #[inline]
                    #[allow(unsafe_op_in_unsafe_fn)]
                    #sig #block
                    // SAFETY: The caller of `run_thread` guarantees that the arguments meet the
                    // kernel's safety requirements.
                    unsafe { #name(#grid_argument #(_arguments.#fields),*) }
                }
            }
        };
    }
}
