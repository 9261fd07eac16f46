//! Rewrites the CSS that `usvg` cannot parse, for which it would drop a path or the declarations
//! that follow. None of it plays a part in an outline.

use std::borrow::Cow;

/// CSS's system colours, and `currentColor` in any case.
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

/// Returns `svg` with no custom properties, and with black for colours such as `oklch()` and
/// `var()`. Every line keeps its number.
pub fn simplified(svg: &str) -> Cow<'_, str> {
    let paints = svg.match_indices("stroke").chain(svg.match_indices("fill"));
    let paints = paints.filter_map(|(at, name)| {
        let rest = svg[at + name.len()..].trim_start();
        let quoted = || rest.strip_prefix('=')?.trim_start().strip_prefix(['"', '\'']);
        let rest = rest.strip_prefix(':').or_else(quoted)?;
        let (start, value) = (svg.len() - rest.len(), value(rest));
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
        // A declaration has to stay, for the semicolon that follows.
        Some((at, end, "unused: 0"))
    });
    let mut changes = Vec::from_iter(paints.chain(properties));
    changes.sort_unstable();
    let (mut text, mut copied) = (String::new(), 0);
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

/// The value at the start of `text`, which ends where its declaration or its attribute does.
fn value(text: &str) -> &str {
    // The limit keeps a file of nothing but unclosed values from taking quadratic time.
    let text = &text[..text.floor_char_boundary(1024)];
    let mut depth = 0;
    let mut ends = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        matches!(letter, '<' | '>' | '}') || depth <= 0 && matches!(letter, ';' | '!' | '"' | '\'')
    };
    text[..text.find(&mut ends).unwrap_or(text.len())].trim_end()
}
