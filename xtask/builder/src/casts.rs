//! Shortens Rust's casts from `f32` to `i32` and `u32`.
//!
//! `as` saturates, and turns NaN into 0. LLVM follows the conversion with comparisons that do so,
//! but PTX's `cvt` already behaves that way for these types. From `f64`, or to 64 bits, it gives
//! another value for NaN, so those casts stay as they are.

use std::collections::HashMap;

use crate::module::words;

/// What LLVM writes for each cast. A capital letter stands for a register: `A` is the float, and
/// `Z` the result.
const CASTS: [(&str, &[&str]); 2] = [
    (
        "s32",
        &[
            "setp.ltu.f32 P, A, 0fCF000000;",
            "cvt.rzi.s32.f32 X, A;",
            "selp.b32 Y, -2147483648, X, P;",
            "setp.gt.f32 Q, A, 0f4EFFFFFF;",
            "selp.b32 W, 2147483647, Y, Q;",
            "setp.nan.f32 R, A, A;",
            "selp.b32 Z, 0, W, R;",
        ],
    ),
    (
        "u32",
        &[
            "setp.ltu.f32 P, A, 0f00000000;",
            "cvt.rzi.u32.f32 X, A;",
            "selp.b32 Y, 0, X, P;",
            "setp.gt.f32 Q, A, 0f4F7FFFFF;",
            "selp.b32 Z, -1, Y, Q;",
        ],
    ),
];

/// Replaces each such cast with its `cvt` alone.
pub fn shorten_casts(module: &str) -> String {
    module.split_inclusive("\n}\n").map(shorten_in_function).collect()
}

fn shorten_in_function(function: &str) -> String {
    let mut mentions = HashMap::new();
    words(function).for_each(|word| *mentions.entry(word).or_insert(0) += 1);
    let lines = Vec::from_iter(function.split_inclusive('\n'));
    let mut rest = &lines[..];
    let mut output = String::new();
    while let [line, ..] = rest {
        let shortened = CASTS.iter().find_map(|&(integer, pattern)| {
            let mut registers = bind(pattern, rest)?;
            let [float, result] = [registers.remove("A")?, registers.remove("Z")?];
            // Each other register must be written once and read once, both within the cast.
            let is_private = registers.values().all(|register| mentions[register] == 2);
            is_private
                .then(|| (format!("\tcvt.rzi.{integer}.f32 \t{result}, {float};\n"), pattern.len()))
        });
        let (text, count) = shortened.unwrap_or_else(|| ((*line).into(), 1));
        output += &text;
        rest = &rest[count..];
    }
    output
}

/// Returns the register for each letter of `pattern`, if `lines` start with it.
fn bind<'a>(pattern: &[&'static str], lines: &[&'a str]) -> Option<HashMap<&'static str, &'a str>> {
    let tokens =
        |line: &'a str| line.split([' ', '\t', ',', ';', '\n']).filter(|token| !token.is_empty());
    let mut registers = HashMap::new();
    for (wanted, line) in pattern.iter().zip(lines.get(..pattern.len())?) {
        let mut found = tokens(line);
        for wanted in wanted.split([' ', ',', ';']).filter(|token| !token.is_empty()) {
            let token = found.next()?;
            let is_match = match wanted.as_bytes() {
                [b'A'..=b'Z'] => {
                    token.starts_with('%') && *registers.entry(wanted).or_insert(token) == token
                }
                _ => token == wanted,
            };
            if !is_match {
                return None;
            }
        }
    }
    Some(registers)
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNSIGNED: &str = "\tsetp.ltu.f32 \t%p1, %r1, 0f00000000;\n\tcvt.rzi.u32.f32 \t%r2, %r1;\n\
        \tselp.b32 \t%r3, 0, %r2, %p1;\n\tsetp.gt.f32 \t%p2, %r1, 0f4F7FFFFF;\n\
        \tselp.b32 \t%r4, -1, %r3, %p2;\n";

    #[test]
    fn a_cast_becomes_its_conversion_in_each_function() {
        let function = |body: &str| format!("{{\n{body}\tret;\n}}\n");
        let short = function("\tcvt.rzi.u32.f32 \t%r4, %r1;\n");
        assert_eq!(shorten_casts(&function(UNSIGNED).repeat(2)), short.repeat(2));
    }

    #[test]
    fn anything_that_differs_from_a_cast_is_kept() {
        for code in [
            format!("{UNSIGNED}\t@%p1 bra \t$L__BB0_1;\n"),
            UNSIGNED.replace("0f4F7FFFFF", "0f437F0000"),
            UNSIGNED.replace("%p2, %r1", "%p2, %r9"),
            UNSIGNED.replace("\tcvt", "\t@%p7 cvt"),
        ] {
            assert_eq!(shorten_casts(&code), code);
        }
    }
}
