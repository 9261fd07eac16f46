//! Classifies a kernel's arguments by how they reach the GPU.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, Type};

use crate::library::Library;

pub struct Argument<'a> {
    /// The type as the kernel declares it.
    pub declared: &'a Type,
    pub passing: Passing<'a>,
    /// A name for the argument in generated code.
    pub name: Ident,
}

#[derive(Clone, Copy)]
pub enum Passing<'a> {
    Value,
    Slice(&'a Type),
    Pointer {
        target: &'a Type,
        is_mutable: bool,
    },
    Reference(&'a Type),
    View,
    /// An `Element` or a `Tile`.
    Output,
}

/// Returns the type inside any parentheses, including the invisible ones around a macro's argument.
fn bare(declared: &Type) -> &Type {
    match declared {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => declared,
    }
}

/// Returns whether a type's path ends in `name`.
pub fn is_named(declared: &Type, name: &str) -> bool {
    let Type::Path(path) = bare(declared) else { return false };
    path.path.segments.last().is_some_and(|last| last.ident == name)
}

impl<'a> Argument<'a> {
    pub fn new(index: usize, declared: &'a Type, is_safe: bool) -> syn::Result<Self> {
        let refuse = |message| Err(Error::new_spanned(declared, message));
        let is = |name| is_named(declared, name);
        let passing = match bare(declared) {
            Type::Reference(reference) if reference.mutability.is_some() => {
                return refuse(
                    "every thread would share this `&mut`: take an `Element` or a `Tile`, or a \
                     `Global` or a `*mut` pointer in an unsafe kernel",
                );
            }
            Type::Reference(reference) => match bare(&reference.elem) {
                Type::Slice(slice) => Passing::Slice(&slice.elem),
                text if is_named(text, "str") => {
                    return refuse("a kernel cannot take a `&str`: take its bytes as `&[u8]`");
                }
                target => Passing::Reference(target),
            },
            Type::Ptr(pointer) if matches!(bare(&pointer.elem), Type::Slice(_)) => {
                return refuse("a kernel cannot take a raw slice: take a pointer and a length");
            }
            Type::Ptr(pointer) => {
                Passing::Pointer { target: &pointer.elem, is_mutable: pointer.mutability.is_some() }
            }
            _ if is_safe && (is("Element") || is("Tile")) => Passing::Output,
            // An unsafe kernel may have its own plain type of this name.
            _ if is_safe && is("View") => Passing::View,
            _ => Passing::Value,
        };
        if is_safe && matches!(passing, Passing::Pointer { .. } | Passing::Reference(_)) {
            return refuse(
                "a safe kernel cannot take a pointer or a reference: take a slice or the value, or \
                 make the kernel `unsafe`",
            );
        }
        Ok(Self { declared, passing, name: format_ident!("__argument_{index}") })
    }

    /// Returns the number of the entry point's parameters: one, or an address and then its bounds.
    pub fn parameter_count(&self) -> usize {
        match self.passing {
            Passing::Value | Passing::Pointer { .. } | Passing::Reference(_) => 1,
            Passing::Slice(_) | Passing::View | Passing::Output => 2,
        }
    }

    /// Returns the declared type, in a form that is valid outside a function's signature.
    pub fn static_type(&self, library: &Library) -> TokenStream {
        with_static_lifetimes(self.declared, library)
    }

    /// Returns the type that an unsafe launch passes.
    pub fn raw_type(&self, library: &Library) -> TokenStream {
        let declared = self.static_type(library);
        match self.passing {
            Passing::Value => declared,
            Passing::Slice(element) => {
                let element = with_static_lifetimes(element, library);
                quote!(#library::Span<#element>)
            }
            Passing::Pointer { target, .. } | Passing::Reference(target) => {
                let target = with_static_lifetimes(target, library);
                quote!(#library::Global<#target>)
            }
            Passing::View | Passing::Output => {
                quote!(<#declared as #library::__private::Parameter>::Raw)
            }
        }
    }

    /// Returns the argument's entry in the kernel's signature.
    pub fn description(&self, library: &Library) -> TokenStream {
        let declared = self.declared;
        let size = match self.passing {
            Passing::Value => quote!({
                #[allow(unused_imports)]
                use #library::__private::OwnSize as _;
                <#library::__private::ElementSize<#declared>>::BYTES
            }),
            Passing::Slice(target)
            | Passing::Pointer { target, .. }
            | Passing::Reference(target) => {
                quote!(::core::mem::size_of::<#target>())
            }
            Passing::View | Passing::Output => {
                quote!(::core::mem::size_of::<<#declared as #library::__private::Parameter>::Item>())
            }
        };
        quote!((#library::__private::type_name::<#declared>(), #size))
    }

    /// Returns a statement that turns the raw view or output into the declared type. It ends the
    /// thread if that has no part of the output.
    pub fn receive(&self, library: &Library) -> TokenStream {
        let name = &self.name;
        quote! {
            let ::core::option::Option::Some(#name) = #library::__private::Receive::receive(&#name)
            else {
                return;
            };
        }
    }
}

fn with_static_lifetimes(declared: &Type, library: &Library) -> TokenStream {
    quote!(<fn(&'static ()) -> #declared as #library::__private::Returns>::Type)
}
