//! The attributes for kernels, device functions and statics. Use them through `oxel-std`.

mod argument;
mod entry;
mod handle;
mod kernel;
mod library;
mod options;
mod statics;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, ItemFn, parse_macro_input};

/// Marks a function as a GPU kernel. It must return nothing.
///
/// | Argument | In a safe kernel | In an `unsafe` kernel, the launch passes |
/// |---|---|---|
/// | Plain data (`bytemuck::NoUninit`), such as a number or a `Global` | Yes | The value |
/// | `&[T]` | Yes | A `Span<T>` |
/// | `View<T>` | Yes | Not allowed: take a `Region<T>` |
/// | `Element<T>`, `Tile<T, W, H>` | At least one | Not allowed |
/// | `*const T`, `*mut T`, `&T` | No | A `Global<T>` |
///
/// A safe kernel runs only in the threads that have a part of its outputs. The body of an `unsafe`
/// kernel does not need `unsafe` blocks.
///
/// | Option | Meaning |
/// |---|---|
/// | `cooperative` | Keeps all blocks resident. The first argument is a `Grid`, for the barrier. |
/// | `threads = 256`, `threads = [32, 8]` | Fixes the block size. Otherwise the launch sets it. |
/// | `min_blocks = 2` | Limits register use so that this many blocks fit on a multiprocessor. |
/// | `instances(sum_f32 = <f32, 8>, …)` | Makes a kernel of each name from a generic function. The other options can use its parameters. |
///
/// On the GPU, this generates an entry point with the kernel's name, which must be unique in its
/// PTX module. On the host, it generates a type with that name, whose `load(stream, ptx)` returns
/// the handle that launches the kernel: a `Safe`, a `Plain` or a `Cooperative`.
///
/// In a crate that names this library `cuda_std`, an `unsafe` kernel with no options follows
/// rust-cuda's rules. It can take any `Copy` type, and on the host it is a function, which does
/// what `load` does.
#[proc_macro_attribute]
pub fn kernel(
    options: proc_macro::TokenStream,
    function: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    kernel::expand(options.into(), function.into()).unwrap_or_else(Error::into_compile_error).into()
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

/// Compiles a function's body only for the GPU, so that it can use `asm!`. On the host, and so on
/// the emulator, the function panics.
#[proc_macro_attribute]
pub fn gpu_only(
    options: proc_macro::TokenStream,
    function: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    parse_macro_input!(options as syn::parse::Nothing);
    let function = parse_macro_input!(function as ItemFn);
    let ItemFn { attrs, vis, sig, .. } = &function;
    let message = format!("`{}` can run only on a GPU", sig.ident);
    quote! {
        #[cfg(target_arch = "nvptx64")]
        #function

        #[cfg(not(target_arch = "nvptx64"))]
        #[allow(unused_variables, unused_mut)]
        #(#attrs)*
        #vis #sig {
            ::core::panic!(#message)
        }
    }
    .into()
}

/// Places a static in one of the GPU's memory spaces.
///
/// | Space | Like CUDA C's | The static |
/// |---|---|---|
/// | `shared` | `__shared__` | Must be `mut`. Each block has its own copy, which starts uninitialised whatever the initial value says. |
/// | `constant` | `__constant__` | Is read through the constant cache, which is fastest when a warp reads one address. Kernels must not write it. A module has 64 KiB. |
/// | `global` | `__device__` | Is in global memory, as it is without the attribute. |
#[proc_macro_attribute]
pub fn address_space(
    space: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    statics::expand(space.into(), item.into()).unwrap_or_else(Error::into_compile_error).into()
}

/// Expands to a number that is different for every use in the crate. `line!` is not enough, because
/// it has the same value everywhere within one expansion of a user's macro.
#[doc(hidden)]
#[proc_macro]
pub fn site(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let number = unique_number();
    quote!(#number).into()
}

fn unique_number() -> u64 {
    static USES: AtomicU64 = AtomicU64::new(0);
    let mut hasher = DefaultHasher::new();
    USES.fetch_add(1, Ordering::Relaxed).hash(&mut hasher);
    std::env::var_os("CARGO_MANIFEST_DIR").hash(&mut hasher);
    hasher.finish()
}
