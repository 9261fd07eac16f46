//! Moves statics to shared or constant memory, as `#[address_space]` asks.
//!
//! LLVM compiles every static as global, and accesses it with the instructions for global memory.
//! So each access through an address that is computed from a moved static gets the new space here.
//! If a function mixes such an address with others, as in `if odd { shared } else { global }`, it
//! uses generic addresses and accesses instead, which are slower.

use std::collections::HashMap;

use crate::module::{Variable, functions, words};

/// The start of the name of a static that holds the address of one to move. The space follows.
const MARKER_PREFIX: &str = "oxel_move_to_";

/// The new space of each moved static, by name.
type Moves<'a> = HashMap<&'a str, &'a str>;

pub fn move_statics(module: &str) -> String {
    let moves: Moves = module.lines().filter_map(marker).collect();
    if moves.is_empty() {
        return module.into();
    }
    let declarations = module.lines().filter(|line| marker(line).is_none());
    let mut moved: String =
        declarations.map(|line| move_declaration(line, &moves) + "\n").collect();
    for function in functions(module) {
        if words(function.body).any(|word| moves.contains_key(word)) {
            moved = moved.replace(function.body, &move_accesses(function.body, &moves));
        }
    }
    moved
}

/// Returns the name and the new space of a static, if `line` declares its marker.
fn marker(line: &str) -> Option<(&str, &str)> {
    let Variable { name, value, .. } = Variable::parse(line)?;
    let (space, _) = name.strip_prefix(MARKER_PREFIX)?.split_once('_')?;
    Some((words(value).find(|&word| word != "generic")?, space))
}

fn move_declaration(line: &str, moves: &Moves) -> String {
    match Variable::parse(line).and_then(|variable| Some((moves.get(variable.name)?, variable))) {
        // Shared memory has no initial value. The alignment lets the assembler merge accesses.
        Some((&"shared", Variable { name, bytes, alignment, .. })) => {
            format!(".shared .align {} .b8 {name}[{bytes}];", alignment.max(16))
        }
        Some((space, _)) => line.replacen(".global", &format!(".{space}"), 1),
        None => line.into(),
    }
}

struct Instruction<'a> {
    /// The guard, if there is one, and the opcode.
    opcode: &'a str,
    operands: &'a str,
}

impl<'a> Instruction<'a> {
    fn parse(line: &'a str) -> Self {
        let line = line.trim();
        let guard = if line.starts_with('@') { line.find(' ').map_or(0, |end| end + 1) } else { 0 };
        let end = line[guard..].find(char::is_whitespace).map_or(line.len(), |end| guard + end);
        Self { opcode: &line[..end], operands: &line[end..] }
    }

    fn name(&self) -> &str {
        self.opcode.split('.').next().unwrap_or_default()
    }

    /// Returns the register or the static that the instruction's address in brackets starts from.
    fn base(&self) -> Option<&'a str> {
        words(self.operands.split_once('[')?.1).next()
    }

    /// Returns the operands that are not in brackets, starting with any result.
    fn values(&self) -> impl Iterator<Item = &'a str> {
        self.operands.split(['[', ']']).step_by(2).flat_map(words)
    }
}

/// Returns the space of the statics, and of the registers that can hold an address which LLVM takes
/// to be global and computes from one of them.
fn moved_addresses<'a>(body: &'a str, moves: &Moves<'a>) -> Moves<'a> {
    let mut moved = moves.clone();
    loop {
        let before = moved.len();
        for instruction in body.lines().map(Instruction::parse) {
            let mut values = instruction.values();
            if let Some(result) = values.next().filter(|result| result.starts_with("%rd"))
                && let Some(&space) = values.find_map(|value| moved.get(value))
                && instruction.name() != "cvta"
            {
                moved.entry(result).or_insert(space);
            }
        }
        if moved.len() == before {
            return moved;
        }
    }
}

/// Returns whether an instruction uses moved addresses only with others of their space, or with
/// offsets.
fn keeps_spaces_apart(instruction: &Instruction, moved: &Moves) -> bool {
    let spaces = Vec::from_iter(instruction.values().map(|value| moved.get(value)));
    match (instruction.name(), &spaces[..]) {
        _ if spaces.iter().all(Option::is_none) => true,
        ("cvta", [None, _]) => true,
        ("mov", [a, b]) | ("setp", [None, a, b]) => a == b,
        ("add" | "or" | "sub", [a, b, None]) | ("add" | "or", [a, None, b]) => a == b,
        ("mad", [a, None, None, b]) => a == b,
        ("selp", [a, b, c, None]) => a == b && b == c,
        _ => false,
    }
}

fn move_accesses(body: &str, moves: &Moves) -> String {
    let moved = moved_addresses(body, moves);
    let is_generic =
        !body.lines().all(|line| keeps_spaces_apart(&Instruction::parse(line), &moved));
    let move_line = |line: &str| {
        let instruction @ Instruction { opcode, operands } = Instruction::parse(line);
        let with_space = |space: &str| {
            format!("\t{}{operands}", opcode.replace(".nc", "").replace(".global", space))
        };
        let moved_value = instruction.values().find_map(|value| moved.get(value));
        let symbols =
            Vec::from_iter(instruction.values().filter_map(|value| moves.get_key_value(value)));
        if let Some((base, space)) = instruction.base().and_then(|base| moved.get_key_value(base)) {
            let is_exact = !is_generic || moves.contains_key(base);
            with_space(&if is_exact { format!(".{space}") } else { String::new() })
        } else if let Some(space) = moved_value.filter(|_| instruction.name() == "cvta") {
            let is_exact = !is_generic || !symbols.is_empty();
            if is_exact { with_space(&format!(".{space}")) } else { format!("\tmov.b64{operands}") }
        } else if is_generic && !symbols.is_empty() {
            with_generic_symbols(line.trim(), &symbols)
        } else {
            line.into()
        }
    };
    body.lines().map(move_line).collect::<Vec<_>>().join("\n")
}

/// Replaces each static in an instruction with a register that holds its generic address.
fn with_generic_symbols(instruction: &str, symbols: &[(&&str, &&str)]) -> String {
    let mut conversions = String::new();
    let mut instruction = instruction.to_owned();
    for (index, (name, space)) in symbols.iter().enumerate() {
        conversions += &format!(".reg .u64 %g{index}; cvta.{space}.u64 %g{index}, {name}; ");
        instruction = instruction.replacen(&format!(" {name}"), &format!(" %g{index}"), 1);
    }
    format!("\t{{ {conversions}{instruction} }}")
}

#[cfg(test)]
mod tests {
    /// Returns the instructions of a kernel that has a shared `tile` and a constant `gain`.
    fn moved(instructions: &[&str]) -> Vec<String> {
        let module = super::move_statics(&format!(
            ".global .align 4 .b8 tile[64] = {{1}};\n.global .align 4 .u32 gain = 2;\n\
             .visible .global .align 8 .u64 oxel_move_to_shared_1 = generic(tile);\n\
             .visible .global .align 8 .u64 oxel_move_to_const_2 = generic(gain);\n\
             .visible .entry k()\n{{\n{}\n}}\n",
            instructions.join("\n")
        ));
        let head = ".shared .align 16 .b8 tile[64];\n.const .align 4 .u32 gain = 2;\n\
                    .visible .entry k()\n{\n";
        let body = module.strip_prefix(head).unwrap().lines().take(instructions.len());
        body.map(|line| line.trim().into()).collect()
    }

    fn check(lines: &[(&str, Option<&str>)]) {
        let before = Vec::from_iter(lines.iter().map(|line| line.0));
        assert_eq!(
            moved(&before),
            Vec::from_iter(lines.iter().map(|line| line.1.unwrap_or(line.0)))
        );
    }

    #[test]
    fn a_moved_static_takes_its_accesses_along() {
        check(&[
            ("mov.b64 %rd1, tile;", None),
            ("@%p1 ld.global.b32 %r1, [%rd3+4];", Some("@%p1 ld.shared.b32 %r1, [%rd3+4];")),
            ("add.s64 %rd3, %rd1, %rd2;", None),
            ("ld.global.b64 %rd5, [tile+8];", Some("ld.shared.b64 %rd5, [tile+8];")),
            ("ld.global.nc.b32 %r2, [gain];", Some("ld.const.b32 %r2, [gain];")),
            ("st.global.b32 [%rd5], %r1;", None),
            ("cvta.global.u64 %rd4, %rd3;", Some("cvta.shared.u64 %rd4, %rd3;")),
            ("st.b32 [%rd4], %r1;", None),
        ]);
    }

    #[test]
    fn an_address_that_can_be_in_either_space_is_generic() {
        check(&[
            (
                "mov.b64 %rd1, tile;",
                Some("{ .reg .u64 %g0; cvta.shared.u64 %g0, tile; mov.b64 %rd1, %g0; }"),
            ),
            ("selp.b64 %rd3, %rd1, %rd2, %p1;", None),
            ("st.global.b32 [%rd3], %r1;", Some("st.b32 [%rd3], %r1;")),
            ("st.global.b32 [%rd2], %r1;", None),
            ("ld.global.b32 %r1, [tile];", Some("ld.shared.b32 %r1, [tile];")),
            ("cvta.global.u64 %rd4, %rd3;", Some("mov.b64 %rd4, %rd3;")),
        ]);
    }
}
