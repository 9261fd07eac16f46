//! Generates a kernel's GPU side: the entry point, and the record of its signature.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{ItemFn, Signature};

use crate::argument::{Argument, Passing};
use crate::kernel::{Instance, Kernel};

impl Kernel<'_> {
    pub fn entry_point(&self, instance: &Instance) -> TokenStream {
        let library = &self.library;
        let name = instance.name;
        let is_plain = !self.is_safe
            && self.options.instances.is_empty()
            && self.arguments.iter().all(|argument| argument.parameter_count() == 1);
        let function = if is_plain { self.plain_entry_point() } else { self.wrapper(instance) };
        let signature = self.signature();
        let signature_name = format!("oxel_signature_{name}");
        quote! {
            #[cfg(target_arch = "nvptx64")]
            #library::__entry_point! { #[allow(unsafe_op_in_unsafe_fn)] #function }

            #[cfg(target_arch = "nvptx64")]
            const _: () = {
                #[unsafe(export_name = #signature_name)]
                static __SIGNATURE: [u8; 4096] = #signature.padded();
            };
        }
    }

    /// Returns the kernel's own function, for arguments that need no conversion.
    fn plain_entry_point(&self) -> TokenStream {
        let ItemFn { attrs, vis, sig: Signature { ident, inputs, .. }, block } = self.function;
        let bounds = self.launch_bounds();
        let body = &block.stmts;
        quote!(#(#attrs)* #vis fn #ident(#inputs) { #bounds #(#body)* })
    }

    /// Returns a function that converts its parameters and calls the kernel's.
    fn wrapper(&self, Instance { name, items, callee }: &Instance) -> TokenStream {
        let Self { library, options, .. } = self;
        let visibility = &self.function.vis;
        let docs = self.docs();
        let bounds = self.launch_bounds();
        let grid = options.cooperative.then(|| quote!(__grid,));
        let grid_parameter = options.cooperative.then(|| quote!(__grid: #library::Grid,));
        let (parameters, conversions): (Vec<_>, Vec<_>) =
            self.arguments.iter().map(|argument| self.parameters(argument)).unzip();
        let arguments = self.arguments.iter().map(|argument| &argument.name);
        quote! {
            #(#docs)*
            #[allow(non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments)]
            #visibility fn #name(#grid_parameter #(#parameters),*) {
                #items
                #bounds
                #(#conversions)*
                #callee(#grid #(#arguments),*)
            }
        }
    }

    fn launch_bounds(&self) -> Option<TokenStream> {
        let Self { library, options, .. } = self;
        let dimensions = options.threads.as_ref()?;
        let min_blocks =
            options.min_blocks.as_ref().map_or(quote!(0), |blocks| quote!((#blocks) as u32));
        Some(quote!(#library::__private::launch_bounds::<#({ #dimensions },)* { #min_blocks }>();))
    }

    /// Returns the entry point's parameters for an argument, and the statement that converts them
    /// to the declared type.
    fn parameters(&self, argument: &Argument) -> (TokenStream, TokenStream) {
        let library = &self.library;
        let Argument { declared, name, .. } = argument;
        match argument.passing {
            Passing::Value | Passing::Pointer { .. } | Passing::Reference(_) => {
                (quote!(#name: #declared), quote!())
            }
            Passing::Slice(element) => {
                let length = format_ident!("{name}_length");
                (
                    quote!(#name: *const #element, #length: usize),
                    quote!(let #name = #library::__private::slice(&#name, #length);),
                )
            }
            Passing::View | Passing::Output => {
                let raw = argument.raw_type(library);
                let bounds = format_ident!("{name}_bounds");
                let receive = argument.receive(library);
                (
                    quote!(#name: *mut u8, #bounds: [u64; ::core::mem::size_of::<#raw>() / 8 - 1]),
                    quote!(let #name: #raw = #library::__private::join(#name, #bounds); #receive),
                )
            }
        }
    }
}
