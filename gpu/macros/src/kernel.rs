//! Validates a kernel, and expands it once for each instance.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{AngleBracketedGenericArguments, Error, FnArg, GenericParam, Ident, ItemFn, ReturnType};
use syn::{Signature, Type};

use crate::argument::{Argument, Passing, is_named};
use crate::library::Library;
use crate::options::KernelOptions;

pub struct Kernel<'a> {
    pub library: Library,
    pub function: &'a ItemFn,
    pub options: KernelOptions,
    /// The arguments that a launch must supply, which leaves out the `Grid`.
    pub arguments: Vec<Argument<'a>>,
    pub is_safe: bool,
    /// Whether the kernel follows rust-cuda's rules.
    pub is_for_rust_cuda: bool,
}

/// One entry point of a kernel.
pub struct Instance<'a> {
    pub name: &'a Ident,
    /// Items that the entry point's body needs: the kernel's function, unless that is generic.
    pub items: TokenStream,
    /// The path of the function to call.
    pub callee: TokenStream,
}

pub fn expand(options: TokenStream, function: TokenStream) -> syn::Result<TokenStream> {
    let function: ItemFn = syn::parse2(function)?;
    let library = Library::find();
    let is_safe = function.sig.unsafety.is_none();
    let is_for_rust_cuda = library.stands_in_for_cuda_std() && !is_safe && options.is_empty();
    let options = KernelOptions::parse(options)?;
    check_form(&function.sig, &options)?;
    let types = argument_types(&function.sig, options.cooperative)?.into_iter().enumerate();
    let arguments = types.map(|(index, declared)| Argument::new(index, declared, is_safe));
    let arguments = arguments.collect::<syn::Result<Vec<_>>>()?;
    if is_safe && !arguments.iter().any(|argument| matches!(argument.passing, Passing::Output)) {
        let message = "a safe kernel needs an output: take an `Element` or a `Tile`, or make the \
                       kernel `unsafe`";
        return Err(Error::new_spanned(&function.sig, message));
    }
    let kernel =
        Kernel { library, function: &function, options, arguments, is_safe, is_for_rust_cuda };
    if kernel.options.instances.is_empty() { Ok(kernel.single()) } else { kernel.generic() }
}

fn check_form(signature: &Signature, options: &KernelOptions) -> syn::Result<()> {
    let is_generic = !signature.generics.params.is_empty();
    let problem =
        if signature.asyncness.is_some() || !matches!(signature.output, ReturnType::Default) {
            "a kernel cannot return a value or be `async`: write the result to an output"
        } else if signature.generics.lifetimes().next().is_some() {
            "a kernel cannot name lifetimes: leave them out"
        } else if is_generic && options.instances.is_empty() {
            "a generic kernel must name its instances: add `instances(name = <f32>)` to `#[kernel]`"
        } else if !is_generic && !options.instances.is_empty() {
            "only a generic kernel has instances: remove `instances`"
        } else if options.cooperative && signature.unsafety.is_none() {
            "a cooperative kernel must be an `unsafe fn`"
        } else {
            return Ok(());
        };
    Err(Error::new_spanned(signature, problem))
}

/// Returns the types of the arguments that a launch must supply.
fn argument_types(signature: &Signature, cooperative: bool) -> syn::Result<Vec<&Type>> {
    let types = signature.inputs.iter().map(|input| match input {
        FnArg::Typed(argument) => Ok(&*argument.ty),
        FnArg::Receiver(_) => Err(Error::new_spanned(input, "a kernel cannot take `self`")),
    });
    let mut types = types.collect::<syn::Result<Vec<_>>>()?;
    if cooperative {
        if types.is_empty() {
            let message = "a cooperative kernel must take a `Grid` as its first argument";
            return Err(Error::new_spanned(signature, message));
        }
        types.remove(0);
    } else if let Some(grid) = types.first().filter(|first| is_named(first, "Grid")) {
        let message = "only a cooperative kernel can take a `Grid`: use `#[kernel(cooperative)]`";
        return Err(Error::new_spanned(grid, message));
    }
    Ok(types)
}

impl Kernel<'_> {
    fn single(&self) -> TokenStream {
        let name = &self.function.sig.ident;
        let instance = Instance { name, items: self.body(quote!()), callee: quote!(#name) };
        let checks = self.checks();
        let entry_point = self.entry_point(&instance);
        let handle = self.handle(&instance);
        let item = if self.is_for_rust_cuda {
            self.loading_function(name)
        } else {
            let declaration = self.type_declaration(name);
            quote!(#[cfg(not(target_arch = "nvptx64"))] #declaration)
        };
        quote!(#checks #entry_point #item #handle)
    }

    /// Expands to the generic function, and to a kernel for each instance, in a scope where the
    /// generic parameters are aliases of its arguments.
    fn generic(&self) -> syn::Result<TokenStream> {
        let ItemFn { vis, sig, .. } = self.function;
        let function = &sig.ident;
        let mut expansion = self.body(quote!(#vis));
        for (name, arguments) in &self.options.instances {
            let aliases = self.aliases(arguments)?;
            let instance =
                Instance { name, items: quote!(), callee: quote!(#function::#arguments) };
            let declaration = self.type_declaration(name);
            let checks = self.checks();
            let entry_point = self.entry_point(&instance);
            let handle = self.handle(&instance);
            expansion.extend(quote! {
                #declaration
                #[allow(dead_code)]
                const _: () = { #aliases #checks #entry_point #handle };
            });
        }
        Ok(expansion)
    }

    fn aliases(&self, arguments: &AngleBracketedGenericArguments) -> syn::Result<TokenStream> {
        let parameters = &self.function.sig.generics.params;
        if parameters.len() != arguments.args.len() {
            let message = format!("expected {} generic arguments", parameters.len());
            return Err(Error::new_spanned(arguments, message));
        }
        let aliases =
            parameters.iter().zip(&arguments.args).map(|(parameter, value)| match parameter {
                GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(type #ident = #value;),
                GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                    quote!(const #ident: #ty = #value;)
                }
                GenericParam::Lifetime(_) => unreachable!("`check_form` rejects lifetimes"),
            });
        Ok(aliases.collect())
    }

    /// Returns the kernel as an ordinary function.
    fn body(&self, visibility: TokenStream) -> TokenStream {
        let ItemFn { attrs, sig, block, .. } = self.function;
        let sig = Signature { abi: None, ..sig.clone() };
        let attrs = attrs.iter().filter(|attribute| !attribute.path().is_ident("inline"));
        let unsafety = (!self.is_safe).then(|| quote!(#[allow(unsafe_op_in_unsafe_fn)]));
        quote! {
            #(#attrs)*
            #[cfg_attr(target_arch = "nvptx64", inline(always))]
            #[cfg_attr(not(target_arch = "nvptx64"), inline)]
            #unsafety
            #visibility #sig #block
        }
    }

    /// Returns the compile-time checks of the arguments and the block size.
    fn checks(&self) -> TokenStream {
        let library = &self.library;
        let check = match self.is_for_rust_cuda {
            true => quote!(check_copy_argument),
            false => quote!(check_argument),
        };
        let values = self.values().map(|Argument { declared, .. }| {
            quote_spanned!(declared.span()=> #library::__private::#check::<#declared>();)
        });
        let block = self.options.threads.iter().map(|dimensions| {
            quote! {
                ::core::assert!(
                    #library::__private::is_block(#library::glam::UVec3::new(#(#dimensions),*)),
                    "a block must have 1 to 1024 threads, and at most 64 along z",
                );
            }
        });
        let count: usize = self.arguments.iter().map(Argument::parameter_count).sum();
        quote! {
            const _: () = { #(#values)* #(#block)* };
            #[cfg(not(target_arch = "nvptx64"))]
            const _: () = ::core::assert!(
                #count <= #library::launch::MAX_ARGUMENTS,
                "a kernel can have at most 32 arguments: group some of them in a struct",
            );
        }
    }

    /// Returns the arguments that are passed by value.
    pub fn values(&self) -> impl Iterator<Item = &Argument<'_>> {
        self.arguments.iter().filter(|argument| matches!(argument.passing, Passing::Value))
    }

    /// Returns an expression that builds the kernel's `Signature`.
    pub fn signature(&self) -> TokenStream {
        let Self { library, is_safe, .. } = self;
        let grid = self.options.cooperative.then(|| quote!(("Grid", 8),));
        let arguments = self.arguments.iter().map(|argument| argument.description(library));
        quote!(#library::__private::Signature::new(#is_safe, &[#grid #(#arguments),*]))
    }
}
