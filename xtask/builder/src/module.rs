//! Reads the structure of PTX text, as LLVM prints it.

/// Returns the identifiers, registers and numbers in `text`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !"_$%".contains(c);
    text.split(is_separator).filter(|word| !word.is_empty())
}

/// The declaration of a variable or a parameter, such as `.global .align 4 .b8 table[64] = {1};`.
pub struct Variable<'a> {
    pub space: &'a str,
    pub name: &'a str,
    pub bytes: u64,
    pub alignment: u64,
    /// The text between `=` and `;`, or an empty string.
    pub value: &'a str,
}

impl<'a> Variable<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim().trim_end_matches([';', ',']);
        let (declaration, value) = line.split_once(" = ").unwrap_or((line, ""));
        let declaration = declaration.strip_prefix(".visible ").unwrap_or(declaration);
        let (space, rest) = declaration.strip_prefix('.')?.split_once(' ')?;
        if !["global", "shared", "const", "param"].contains(&space) {
            return None;
        }
        let (qualifiers, name) = rest.rsplit_once(' ')?;
        let (name, count) = name.trim_end_matches(']').split_once('[').unwrap_or((name, "1"));
        let mut qualifiers = qualifiers.split(' ');
        let width =
            |word: &str| word.get(2..)?.parse::<u64>().ok().filter(|_| word.starts_with('.'));
        let element = qualifiers.clone().find_map(width)? / 8;
        // A pointer's alignment is that of its target.
        let is_aligned = qualifiers.next() == Some(".align");
        let alignment = if is_aligned { qualifiers.next()?.parse().ok()? } else { element };
        Some(Self { space, name, bytes: element * count.parse::<u64>().ok()?, alignment, value })
    }
}

/// Returns the size of `variables` when they are laid out in order.
pub fn total_bytes<'a, 'b: 'a>(variables: impl Iterator<Item = &'a Variable<'b>>) -> u64 {
    variables.fold(0, |end, variable| end.next_multiple_of(variable.alignment) + variable.bytes)
}

/// A kernel or a device function.
pub struct Function<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    /// The text from the name to the body, which holds the parameters.
    pub header: &'a str,
    pub body: &'a str,
}

/// Returns the functions that `module` defines.
pub fn functions(module: &str) -> impl Iterator<Item = Function<'_>> {
    module.split("\n}\n").filter_map(|text| {
        let (before, body) = text.split_once("\n{\n")?;
        let start = before.rfind(".entry ").max(before.rfind(".func "))?;
        let header = &before[start..];
        let name = header.lines().next()?.trim_end_matches(['(', ')']).rsplit(' ').next()?;
        Some(Function { name, is_kernel: header.starts_with(".entry"), header, body })
    })
}

/// Returns the PTX version that `module` declares.
pub fn version(module: &str) -> Option<[u32; 2]> {
    let (major, minor) =
        module.lines().find_map(|line| line.strip_prefix(".version "))?.split_once('.')?;
    Some([major.parse().ok()?, minor.parse().ok()?])
}
