//! The released API, written out as a program that has only to compile.
//!
//! Lines are added here when a release adds to the API, and are never changed.

#![allow(dead_code, clippy::type_complexity)]

/// Each function or constant has this type.
macro_rules! signatures {
    ($($item:path: $type:ty;)*) => {
        fn signatures() {
            $(let _: $type = $item;)*
        }
    };
}

/// Each of these variants can be made from fields of these types.
macro_rules! variants {
    ($($name:path {$(
        $variant:ident $(($($unnamed:ty),*))? $({ $($field:ident: $named:ty),* })?
    ),*})*) => {
        fn variants() {
            $({
                type Enum = $name;
                $(let _ = Enum::$variant
                    $(($(super::any::<$unnamed>()),*))?
                    $({ $($field: super::any::<$named>()),* })?;)*
            })*
        }
    };
}

/// Each of these fields is public, and has this type.
macro_rules! fields {
    ($($name:path { $($field:tt: $type:ty),* })*) => {
        fn fields() {
            $($(let _: $type = super::any::<$name>().$field;)*)*
        }
    };
}

/// Each type has these traits. The compiler checks a bound that names no parameter.
macro_rules! traits {
    ($($type:ty: $($bound:ident $(<$argument:ty>)? $(+)?)*;)*) => {
        fn traits() where $($type: $($bound $(<$argument>)? +)*,)* {}
    };
}

mod builder;
mod devices;
mod kit;
mod library;

fn any<T>() -> T {
    unreachable!("nothing here runs")
}
