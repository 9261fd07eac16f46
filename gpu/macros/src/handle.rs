//! Generates a kernel's host side: its type, and the traits that load and launch it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Attribute, Ident, Index};

use crate::argument::{Argument, Passing};
use crate::kernel::{Instance, Kernel};

impl Kernel<'_> {
    pub fn docs(&self) -> impl Iterator<Item = &Attribute> {
        self.function.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"))
    }

    pub fn type_declaration(&self, name: &Ident) -> TokenStream {
        let docs = self.docs();
        let visibility = &self.function.vis;
        quote! {
            #(#docs)*
            #[allow(non_camel_case_types)]
            #[cfg_attr(target_arch = "nvptx64", allow(dead_code))]
            #visibility enum #name {}
        }
    }

    /// Declares a kernel as a function that loads it. rust-cuda's crates often re-export a kernel
    /// from a module of the same name, with which a type would clash.
    pub fn loading_function(&self, name: &Ident) -> TokenStream {
        let library = &self.library;
        let visibility = &self.function.vis;
        let docs = self.docs();
        let kernel = self.type_name(name);
        let declaration = self.type_declaration(&kernel);
        let bounds = self.bounds();
        quote! {
            #[cfg(not(target_arch = "nvptx64"))]
            #[doc(hidden)]
            #declaration

            #[cfg(not(target_arch = "nvptx64"))]
            #(#docs)*
            #[allow(dead_code, non_snake_case)]
            #visibility fn #name<__S: #library::launch::Stream>(
                stream: &__S,
                ptx: &'static str,
            ) -> #library::launch::Result<#library::launch::Plain<#kernel, __S>>
            where #bounds
            {
                #kernel::load(stream, ptx)
            }
        }
    }

    fn type_name(&self, name: &Ident) -> Ident {
        if self.is_for_rust_cuda { format_ident!("__{name}") } else { name.clone() }
    }

    /// Returns the bounds that the values be plain data. With `for<'a>`, rustc checks them only
    /// where the kernel is loaded, so a rust-cuda kernel that breaks them still compiles.
    fn bounds(&self) -> TokenStream {
        let library = &self.library;
        let values = self.values().map(|argument| argument.static_type(library));
        quote!(#(for<'__a> #values: #library::__private::PlainData,)*)
    }

    pub fn handle(&self, instance: &Instance) -> TokenStream {
        let library = &self.library;
        let launch = quote!(#library::launch);
        let kernel = self.type_name(instance.name);
        let handle = match (self.is_safe, self.options.cooperative) {
            (true, _) => quote!(#launch::Safe),
            (false, true) => quote!(#launch::Cooperative),
            (false, false) => quote!(#launch::Plain),
        };
        let bounds = self.bounds();
        let kernel_impl = self.kernel_impl(instance);
        let accepts_impl = self.is_safe.then(|| self.accepts_impl(&kernel));
        quote! {
            #[cfg(not(target_arch = "nvptx64"))]
            #[allow(non_local_definitions)]
            const _: () = {
                impl #kernel {
                    /// Loads this kernel on `stream`, from the PTX module that it was compiled
                    /// into.
                    #[allow(dead_code)]
                    pub fn load<__S: #launch::Stream>(
                        stream: &__S,
                        ptx: &'static str,
                    ) -> #launch::Result<#handle<Self, __S>>
                    where #bounds
                    {
                        #handle::new(stream, ptx)
                    }
                }

                #kernel_impl
                #accepts_impl
            };
        }
    }

    fn kernel_impl(&self, Instance { name, items, callee }: &Instance) -> TokenStream {
        let Self { library, options, arguments, .. } = self;
        let kernel = self.type_name(name);
        let bounds = self.bounds();
        let threads = match &options.threads {
            Some(dimensions) => quote!(Some(#library::glam::UVec3::new(#(#dimensions),*))),
            None => quote!(None),
        };
        let (grid_type, grid) = match options.cooperative {
            true => (quote!(#library::Grid), quote!(__grid,)),
            false => (quote!(#library::launch::NoGrid), quote!()),
        };
        let raw_types = arguments.iter().map(|argument| argument.raw_type(library));
        let names: Vec<_> = arguments.iter().map(|argument| &argument.name).collect();
        let parameters = arguments.iter().flat_map(|argument| {
            let name = &argument.name;
            let bytes = quote!(#library::bytemuck::bytes_of(#name));
            match argument.parameter_count() {
                1 => vec![bytes],
                _ => vec![quote!(&#bytes[..8]), quote!(&#bytes[8..])],
            }
        });
        let conversions = arguments.iter().map(|argument| self.conversion(argument));
        let signature = self.signature();
        quote! {
            // SAFETY: The name, the block size and the argument types are taken from the same
            // function as the entry point, so they match it.
            unsafe impl #library::launch::Kernel for #kernel where #bounds {
                const NAME: &'static str = stringify!(#name);
                const THREADS: Option<#library::glam::UVec3> = #threads;
                type Grid = #grid_type;
                type Args = (#(#raw_types,)*);

                fn signature() -> Option<#library::__private::String> {
                    Some(#signature.text())
                }

                fn bytes((#(#names,)*): &Self::Args) -> impl AsRef<[&[u8]]> {
                    [#(#parameters),*]
                }

                #[inline(never)]
                #[allow(unused_unsafe)]
                unsafe fn run_thread<__Runner>(__grid: Self::Grid, (#(#names,)*): Self::Args) {
                    #items
                    // SAFETY: The caller of `run_thread` guarantees that the arguments meet the
                    // kernel's safety requirements.
                    unsafe {
                        #(#conversions)*
                        #callee(#grid #(#names),*)
                    }
                }
            }
        }
    }

    /// Returns the statements that convert what the launch passed to the declared type.
    fn conversion(&self, argument: &Argument) -> TokenStream {
        let library = &self.library;
        let private = quote!(#library::__private);
        let name = &argument.name;
        match argument.passing {
            Passing::Value => quote!(),
            Passing::Slice(_) => quote! {
                let #name = (#private::slice_argument(#name), #name.length as usize);
                let #name = #private::slice(&#name.0, #name.1);
            },
            Passing::Pointer { is_mutable, .. } => {
                quote!(let #name = #private::pointer_argument(#name, #is_mutable);)
            }
            // The target may hold atomics, so it counts as mutable.
            Passing::Reference(_) => quote!(let #name = &*#private::pointer_argument(#name, true);),
            Passing::View | Passing::Output => argument.receive(library),
        }
    }

    fn accepts_impl(&self, kernel: &Ident) -> TokenStream {
        let library = &self.library;
        let private = quote!(#library::__private);
        let mut lenders = Vec::new();
        let mut types = Vec::new();
        let mut values = Vec::new();
        for (index, argument) in self.arguments.iter().enumerate() {
            let declared = argument.static_type(library);
            let field = Index::from(index);
            if let Passing::Value = argument.passing {
                types.push(declared);
                values.push(quote!(arguments.#field));
            } else {
                let lender = format_ident!("__L{index}");
                lenders.push(quote!(#lender: #private::Lend<#declared, __S>));
                types.push(quote!(#lender));
                values.push(quote!(arguments.#field.lend(#index + 1, bindings)));
            }
        }
        let bounds = self.bounds();
        quote! {
            // SAFETY: The kernel is a safe function, and every argument that is not plain data is
            // lent.
            unsafe impl<__S, #(#lenders),*> #library::launch::Accepts<(#(#types,)*), __S> for #kernel
            where #bounds
            {
                fn bind(
                    arguments: (#(#types,)*),
                    bindings: &mut #private::Bindings<__S>,
                ) -> Self::Args {
                    (#(#values,)*)
                }
            }
        }
    }
}
