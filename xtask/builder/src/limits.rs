//! Rejects a module that the driver would refuse to load.

use std::collections::{HashMap, HashSet};

use crate::Error;
use crate::module::{Function, Variable, functions, total_bytes, version, words};

const MAX_SHARED_BYTES: u64 = 48 << 10;
const MAX_CONSTANT_BYTES: u64 = 64 << 10;

pub fn check(module: &str) -> Result<(), Error> {
    if let Some(function) = undefined_function(module) {
        return Err(Error::Undefined(function.into()));
    }
    let at_module_scope = module.lines().filter(|line| line.starts_with('.'));
    let variables = Vec::from_iter(at_module_scope.filter_map(Variable::parse));
    let in_space = |space| variables.iter().filter(move |variable| variable.space == space);
    let constant_bytes = total_bytes(in_space("const"));
    if constant_bytes > MAX_CONSTANT_BYTES {
        return Err(Error::Unsupported(format!(
            "the statics in constant memory have {constant_bytes} bytes, and the limit is \
             {MAX_CONSTANT_BYTES}: remove `#[address_space(constant)]` from the largest"
        )));
    }

    let max_argument_bytes = if version(module) >= Some([8, 1]) { 32764 } else { 4096 };
    let bodies =
        HashMap::from_iter(functions(module).map(|function| (function.name, function.body)));
    let may_exceed = total_bytes(in_space("shared")) > MAX_SHARED_BYTES;
    for Function { name, header, .. } in functions(module).filter(|function| function.is_kernel) {
        let bytes = total_bytes(Vec::from_iter(header.lines().filter_map(Variable::parse)).iter());
        if bytes > max_argument_bytes {
            return Err(Error::Unsupported(format!(
                "the arguments of `{name}` have {bytes} bytes, and the limit is \
                 {max_argument_bytes}: put the large ones in a buffer"
            )));
        }
        let used = if may_exceed { words_reached(name, &bodies) } else { HashSet::new() };
        let bytes = total_bytes(in_space("shared").filter(|array| used.contains(array.name)));
        if bytes > MAX_SHARED_BYTES {
            return Err(Error::Unsupported(format!(
                "`{name}` declares {bytes} bytes of shared memory, and the limit is \
                 {MAX_SHARED_BYTES}: use smaller arrays, or `shared::dynamic_shared_mem` with \
                 `with_shared_bytes`"
            )));
        }
    }
    Ok(())
}

/// Returns every word in `kernel` and in the functions that it calls, directly or not.
fn words_reached<'a>(kernel: &'a str, bodies: &HashMap<&str, &'a str>) -> HashSet<&'a str> {
    let mut reached = HashSet::from([kernel]);
    let mut pending = vec![kernel];
    while let Some(function) = pending.pop() {
        let new = words(bodies[function]).filter(|word| reached.insert(word));
        pending.extend(new.filter(|word| bodies.contains_key(word)));
    }
    reached
}

/// Returns a function that `module` calls but that neither it nor the driver defines, if any.
fn undefined_function(module: &str) -> Option<&str> {
    let declared = module.lines().filter_map(|line| line.strip_prefix(".extern .func "));
    let mut names = declared.filter_map(|line| line.trim_end_matches("()").rsplit(' ').next());
    names.find(|name| !["vprintf", "malloc", "free", "__assertfail"].contains(name))
}

#[cfg(test)]
mod tests {
    fn error(module: &str) -> String {
        super::check(module).err().map(|error| error.to_string()).unwrap_or_default()
    }

    #[test]
    fn only_the_drivers_functions_may_be_undefined() {
        let print = ".extern .func  (.param .b32 func_retval0) vprintf\n(\n)\n;\n";
        assert_eq!(error(print), "");
        assert!(error(&format!("{print}.extern .func abort()\n;\n")).contains("call `abort`"));
    }

    #[test]
    fn shared_memory_counts_for_each_kernel_and_what_it_calls() {
        let module = |called| {
            format!(
                ".shared .align 16 .b8 a[32768];\n.shared .align 4 .u32 b[4097];\n\
                 .func  (.param .b32 func_retval0) helper(\n)\n{{\n\tmov.u32 %r1, b;\n}}\n\
                 .visible .entry first()\n{{\n\tcall.uni helper, ();\n}}\n\
                 .visible .entry second()\n{{\n\tmov.u32 %r1, a;\n\tcall.uni {called}, ();\n}}\n"
            )
        };
        assert_eq!(error(&module("vprintf")), "");
        assert!(error(&module("helper")).starts_with("`second` declares 49156 bytes of shared"));
    }

    #[test]
    fn arguments_and_constants_have_limits() {
        let module = |version| {
            format!(
                ".version {version}\n.visible .entry k(\n\t.param .u8 k_0,\n\
                 \t.param .u64 .ptr .align 1 k_1,\n\t.param .align 4 .b8 k_2[4084]\n)\n{{\n\tret;\n}}\n"
            )
        };
        assert!(error(&module("7.0")).starts_with("the arguments of `k` have 4100 bytes"));
        assert_eq!(error(&module("8.1")), "");
        assert_eq!(error(".const .align 4 .b8 t[65536] = {1};\n"), "");
        assert!(error(".const .align 4 .b8 t[65537];\n").contains("have 65537 bytes"));
    }
}
