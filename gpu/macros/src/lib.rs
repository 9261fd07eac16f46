//! The `#[kernel]` and `#[device]` attributes. Use them through `oxel-std`.

mod options;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, FnArg, Index, ItemFn, ReturnType, Signature, Type};

use crate::options::Options;

/// Makes a function a kernel.
///
/// The function is `unsafe`, is not generic, and returns nothing. Its arguments are plain data
/// (`bytemuck::NoUninit`), such as numbers and `Global`s. Its body needs no `unsafe` blocks.
///
/// | Option | Meaning |
/// |---|---|
/// | `cooperative` | All blocks are resident at once. The first argument is a `Grid`, for its barrier. |
/// | `threads = 256`, `threads = [32, 8]` | The size of its blocks. Without it the launch picks one. |
/// | `min_blocks = 2` | Use so few registers that a multiprocessor holds this many blocks. |
///
/// For the GPU this makes an entry point of the same name, which must be unique in its PTX module.
/// For the host it makes a type of that name, whose `load(stream, ptx)` gives the handle that
/// launches it: a `Plain` or a `Cooperative`.
#[proc_macro_attribute]
pub fn kernel(
    options: proc_macro::TokenStream,
    function: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    expand(options.into(), function.into()).unwrap_or_else(Error::into_compile_error).into()
}

/// Has a function always inlined on the GPU, as `__forceinline__` does.
///
/// A kernel can call any function. This is for a large one, whose call would put its arguments in
/// local memory and hide its constants. `#[inline(always)]` would do that too, but would also make
/// the emulator's copy of a long kernel slow to compile.
#[proc_macro_attribute]
pub fn device(
    options: proc_macro::TokenStream,
    function: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let refusal = syn::parse::<syn::parse::Nothing>(options).err().map(Error::into_compile_error);
    let function = TokenStream::from(function);
    quote! {
        #refusal
        #[cfg_attr(target_arch = "nvptx64", inline(always))]
        #[cfg_attr(not(target_arch = "nvptx64"), inline)]
        #function
    }
    .into()
}

/// A number that no other use in the crate gets. `line!` would not do: within a caller's own macro
/// it is the same everywhere.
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
    let options = Options::parse(options)?;
    let types = data_types(&function.sig, options.cooperative)?;
    let (entry, handle) = (entry_point(&function, &options), handle(&function, &options, &types));

    let count = types.len();
    let arguments = types.iter().map(|argument| {
        quote_spanned!(argument.span()=> ::oxel_std::__private::check_argument::<#argument>();)
    });
    let block = options.threads.iter().map(|sides| {
        quote! {
            ::core::assert!(
                ::oxel_std::__private::is_block(::oxel_std::glam::UVec3::new(#(#sides),*)),
                "a block has 1 to 1024 threads, and at most 64 along z",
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
            "a kernel has at most 32 arguments: put some in a struct",
        );
    })
}

/// The types of the arguments that the caller of a launch supplies.
fn data_types(signature: &Signature, cooperative: bool) -> syn::Result<Vec<&Type>> {
    let plain = signature.generics.params.is_empty()
        && signature.asyncness.is_none()
        && matches!(signature.output, ReturnType::Default);
    if signature.unsafety.is_none() || !plain {
        let shape = "a kernel is an `unsafe fn` with no generics and no result";
        return Err(Error::new_spanned(signature, shape));
    }
    let types = signature.inputs.iter().map(|input| match input {
        FnArg::Typed(argument) => Ok(&*argument.ty),
        FnArg::Receiver(_) => Err(Error::new_spanned(input, "a kernel has no `self`")),
    });
    let mut types = types.collect::<syn::Result<Vec<_>>>()?;
    let is_grid = |argument: &&Type| matches!(argument, Type::Path(name) if name.path.segments.last().is_some_and(|last| last.ident == "Grid"));
    if cooperative {
        if types.is_empty() {
            let missing = "a cooperative kernel's first argument is a `Grid`";
            return Err(Error::new_spanned(signature, missing));
        }
        types.remove(0);
    } else if let Some(grid) = types.first().filter(|first| is_grid(first)) {
        return Err(Error::new_spanned(grid, "only a `#[kernel(cooperative)]` has a `Grid`"));
    }
    Ok(types)
}

fn entry_point(ItemFn { attrs, vis, sig, block }: &ItemFn, options: &Options) -> TokenStream {
    let (name, inputs, body) = (&sig.ident, &sig.inputs, &block.stmts);
    let min_blocks = options.min_blocks.as_ref().map_or(quote!(0), |blocks| quote!(#blocks));
    let bounds = options.threads.iter().map(
        |sides| quote!(::oxel_std::__private::launch_bounds::<#({ #sides },)* { #min_blocks }>();),
    );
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

fn handle(function: &ItemFn, options: &Options, types: &[&Type]) -> TokenStream {
    let ItemFn { attrs, vis, sig, block } = function;
    let name = &sig.ident;
    let docs = attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let fields: Vec<_> = (0..types.len()).map(Index::from).collect();
    let launch = quote!(::oxel_std::launch);
    let threads = match &options.threads {
        Some(sides) => quote!(Some(::oxel_std::glam::UVec3::new(#(#sides),*))),
        None => quote!(None),
    };
    let (kind, grid, first) = match options.cooperative {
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
                ) -> #launch::Result<#kind<Self, S>> {
                    #kind::new(stream, ptx)
                }
            }

            // SAFETY: The name, the block size and the arguments come from the kernel's own
            // signature.
            unsafe impl #launch::Kernel for #name {
                const NAME: &'static str = stringify!(#name);
                const THREADS: Option<::oxel_std::glam::UVec3> = #threads;
                type Grid = #grid;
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
                    // SAFETY: The caller upholds the kernel's contract.
                    unsafe { #name(#first #(_arguments.#fields),*) }
                }
            }
        };
    }
}
