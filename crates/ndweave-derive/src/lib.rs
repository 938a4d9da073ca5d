//! The derive macro for `ndweave::Arrays`, which is where its documentation is.

#![forbid(unsafe_code)]

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Data, DeriveInput, Error, Field, Fields, Member, Result, parse_macro_input, parse_quote,
};

/// Implements `Arrays` for a struct or an enum, by visiting each field that has no `#[arrays(skip)]`.
#[proc_macro_derive(Arrays, attributes(arrays))]
pub fn derive_arrays(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(DeriveInput { ident, mut generics, data, .. }: DeriveInput) -> Result<TokenStream> {
    let variants: Vec<(TokenStream, &Fields)> = match &data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => {
            let path = |name| quote!(Self::#name);
            data.variants.iter().map(|variant| (path(&variant.ident), &variant.fields)).collect()
        }
        Data::Union(_) => {
            return Err(Error::new(Span::call_site(), "a union cannot derive `Arrays`"));
        }
    };
    let (mut shared, mut unique) = (Vec::new(), Vec::new());
    for (path, fields) in variants {
        let (mut members, mut names, mut bindings) = (Vec::new(), Vec::new(), Vec::new());
        for (field, member) in fields.iter().zip(fields.members()) {
            if is_skipped(field)? {
                continue;
            }
            // A bound on a type that holds the one being defined would never be proved.
            let ty = &field.ty;
            if generics.type_params().any(|parameter| mentions(quote!(#ty), &parameter.ident))
                && !mentions(quote!(#ty), &ident)
            {
                generics.make_where_clause().predicates.push(parse_quote!(#ty: ::ndweave::Arrays));
            }
            names.push(match &member {
                Member::Named(name) => name.unraw().to_string(),
                Member::Unnamed(place) => place.index.to_string(),
            });
            bindings.push(format_ident!("field_{}", bindings.len()));
            members.push(member);
        }
        let arm = |method: TokenStream| {
            quote!(#path { #(#members: #bindings,)* .. } => {
                #(::ndweave::Arrays::#method(#bindings, name.field(#names), visit);)*
            })
        };
        shared.push(arm(quote!(visit)));
        unique.push(arm(quote!(visit_mut)));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_variables)]
        impl #parameters ::ndweave::Arrays for #ident #arguments #bounds {
            fn visit<'__a>(
                &'__a self,
                name: ::ndweave::Name<'_>,
                visit: &mut dyn FnMut(::ndweave::Name<'_>, &'__a ::ndweave::NdArray),
            ) {
                match self { #(#shared)* }
            }

            fn visit_mut<'__a>(
                &'__a mut self,
                name: ::ndweave::Name<'_>,
                visit: &mut dyn FnMut(::ndweave::Name<'_>, &'__a mut ::ndweave::NdArray),
            ) {
                match self { #(#unique)* }
            }
        }
    })
}

fn is_skipped(field: &Field) -> Result<bool> {
    let mut is_skipped = false;
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("arrays")) {
        attribute.parse_nested_meta(|option| {
            is_skipped = option.path.is_ident("skip");
            if is_skipped { Ok(()) } else { Err(option.error("the only option is `skip`")) }
        })?;
    }
    Ok(is_skipped)
}

fn mentions(tokens: TokenStream, name: &syn::Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        proc_macro2::TokenTree::Ident(ident) => ident == *name,
        proc_macro2::TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}
