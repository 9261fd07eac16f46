//! Rewrites CSS that `usvg` cannot parse, and that would make it drop a path or the following
//! declarations. None of the rewritten CSS affects an outline.

use std::borrow::Cow;

/// CSS's system colours, and `currentColor`. They are matched case-insensitively.
const KEYWORDS: [&str; 9] = [
    "accentcolor",
    "buttonborder",
    "buttontext",
    "canvas",
    "canvastext",
    "currentcolor",
    "graytext",
    "highlight",
    "linktext",
];

/// Returns `svg` with custom properties removed, and with colours such as `oklch()` and `var()`
/// replaced by black. Line numbers are preserved.
pub fn simplified(svg: &str) -> Cow<'_, str> {
    let paints = svg.match_indices("stroke").chain(svg.match_indices("fill"));
    let paints = paints.filter_map(|(at, name)| {
        let rest = svg[at + name.len()..].trim_start();
        let quoted = || rest.strip_prefix('=')?.trim_start().strip_prefix(['"', '\'']);
        let rest = rest.strip_prefix(':').or_else(quoted)?;
        let start = svg.len() - rest.len();
        let value = value(rest);
        let is_color =
            value.ends_with(')') || KEYWORDS.contains(&&*value.trim().to_ascii_lowercase());
        (is_color && svgtypes::Paint::from_str(value).is_err()).then_some((
            start,
            start + value.len(),
            "black",
        ))
    });
    let properties = svg.match_indices("--").filter_map(|(at, _)| {
        svg[..at].trim_end().strip_suffix(['{', ';', '"', '\'', '/'])?;
        let is_name = |letter: char| letter.is_alphanumeric() || matches!(letter, '-' | '_');
        let rest = svg[at..].trim_start_matches(is_name).trim_start().strip_prefix(':')?;
        let end = svg.len() - rest.len() + value(rest).len();
        // Leave a dummy declaration, because a semicolon may follow.
        Some((at, end, "unused: 0"))
    });
    let mut changes = Vec::from_iter(paints.chain(properties));
    changes.sort_unstable();
    let mut text = String::new();
    let mut copied = 0;
    for (start, end, new) in changes {
        if start >= copied {
            text.extend(
                [&svg[copied..start], new].into_iter().chain(svg[start..end].matches('\n')),
            );
            copied = end;
        }
    }
    if copied == 0 { svg.into() } else { (text + &svg[copied..]).into() }
}

/// Returns the value at the start of `text`, up to the end of its declaration or attribute.
fn value(text: &str) -> &str {
    // Without this limit, a file full of unclosed values would take quadratic time.
    let text = &text[..text.floor_char_boundary(1024)];
    let mut depth = 0;
    let mut ends = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        matches!(letter, '<' | '>' | '}') || depth <= 0 && matches!(letter, ';' | '!' | '"' | '\'')
    };
    text[..text.find(&mut ends).unwrap_or(text.len())].trim_end()
}
