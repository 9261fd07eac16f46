//! Parses a style sheet in linear time.
//!
//! At the end of every declaration, `simplecss` counts the lines from the start of its text. So it
//! is given one statement at a time.

use simplecss::{Rule, StyleSheet};

/// Returns the rules of the sheet `text`. Those of equal specificity are in their source order.
pub fn rules(mut text: &str) -> Vec<Rule<'_>> {
    let mut rules = Vec::new();
    while !text.is_empty() {
        let (statement, rest) = text.split_at(statement_length(text));
        rules.extend(StyleSheet::parse(statement).rules);
        text = rest;
    }
    rules
}

/// Returns the length of `text` up to the end of its first block. Braces in comments and strings do
/// not count.
fn statement_length(text: &str) -> usize {
    let after = |start: usize, end: &str| {
        text[start..].find(end).map_or(text.len(), |length| start + length + end.len())
    };
    let mut depth = 0;
    let mut at = 0;
    while at < text.len() {
        at = match text.as_bytes()[at..] {
            [b'/', b'*', ..] => after(at + 2, "*/"),
            [b'"', ..] => after(at + 1, "\""),
            [b'\'', ..] => after(at + 1, "'"),
            [b'\\', ..] => at + 2,
            [b'}', ..] if depth <= 1 => return at + 1,
            [byte, ..] => {
                depth += i32::from(byte == b'{') - i32::from(byte == b'}');
                at + 1
            }
            [] => break,
        };
    }
    text.len()
}
