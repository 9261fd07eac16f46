//! Moves the declarations of long style sheets into the elements' `style` attributes.
//!
//! `usvg` tests every rule on every element, which takes quadratic time in a drawing that has a
//! class for each path. Here an element is tested only on the rules that name one of its classes or
//! its id, and on those that name neither.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range;

use simplecss::{AttributeOperator, Declaration, Element, PseudoClass, Rule};
use usvg::roxmltree::{Document, Node};

use super::{MAX_BYTES, sheet};
use crate::base::{Result, require};

/// Style sheets of up to this many bytes in all are left to `usvg`.
const SHORT_BYTES: usize = 4096;
/// The maximum number of times that a rule is tested on an element.
const MAX_TESTS: u64 = 100_000_000;

/// Returns the document's text with its styles inlined, or `None` if `usvg` is to apply them.
pub fn inlined(document: &Document) -> Result<Option<String>> {
    let elements = || document.descendants().filter(Node::is_element);
    let sheets = Vec::from_iter(elements().filter(is_sheet).map(|sheet| {
        String::from_iter(sheet.children().filter(Node::is_text).filter_map(|text| text.text()))
    }));
    if sheets.iter().map(String::len).sum::<usize>() <= SHORT_BYTES {
        return Ok(None);
    }
    let index = RuleIndex::new(Vec::from_iter(sheets.iter().flat_map(|text| sheet::rules(text))));
    // An element that comes from an entity has no text of its own to hold an attribute.
    let start = document.root_element().range().start;
    if elements().any(|element| element.range().start < start) {
        require!(
            elements().count() as u64 * index.rules.len() as u64 <= MAX_TESTS,
            "its CSS is over the limit of {MAX_TESTS} tests of a rule on an element: write out the \
            elements that its XML entities stand for"
        );
        return Ok(None);
    }
    let tests =
        elements().flat_map(|element| index.candidates(element)).map(|rules| rules.len() as u64);
    require!(
        tests.sum::<u64>() <= MAX_TESTS,
        "its CSS is over the limit of {MAX_TESTS} tests of a rule on an element: end each selector \
        with a class or an id, or use style attributes"
    );

    let source = document.input_text();
    let mut text = String::new();
    let mut copied = 0;
    for element in elements() {
        let edit = match is_sheet(&element) {
            true => Some((element.range(), String::new())),
            false => style_attribute(element, &index.declarations(element)),
        };
        // An element inside a `<style>` has been removed with it.
        if let Some((old, new)) = edit.filter(|(old, _)| old.start >= copied) {
            text.extend([&source[copied..old.start], &new]);
            copied = old.end;
            require!(
                text.len() as u64 <= MAX_BYTES,
                "with its CSS applied, it is over the limit of 1 GiB of SVG"
            );
        }
    }
    Ok(Some(text + &source[copied..]))
}

fn is_sheet(node: &Node) -> bool {
    let is_css = |name: &str| name.is_empty() || name.eq_ignore_ascii_case("text/css");
    node.has_tag_name("style") && node.attribute("type").is_none_or(is_css)
}

/// Returns a `style` attribute that has `declarations` before the element's own, and the range of
/// the source that it replaces. Returns `None` if there are no declarations.
fn style_attribute(element: Node, declarations: &[Declaration]) -> Option<(Range<usize>, String)> {
    if declarations.is_empty() {
        return None;
    }
    let mut style = String::new();
    for &Declaration { name, value, important } in declarations {
        style.extend([name, ":", value, if important { " !important;" } else { ";" }]);
    }
    let own = element.attribute_node("style");
    style.extend(own.map(|own| own.value()));
    let start = element.range().start;
    let tag = &element.document().input_text()[start..];
    let name_end = start + tag.find([' ', '\t', '\r', '\n', '/', '>'])?;
    let style = style.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    Some((own.map_or(name_end..name_end, |own| own.range()), format!(" style=\"{style}\"")))
}

/// Rules in the order in which they apply, grouped by what an element needs in order to match.
struct RuleIndex<'a> {
    rules: Vec<Rule<'a>>,
    groups: HashMap<Key, Vec<usize>>,
}

#[derive(Default, PartialEq, Eq, Hash)]
enum Key {
    #[default]
    Any,
    Class(String),
    Id(String),
}

impl<'a> RuleIndex<'a> {
    fn new(mut rules: Vec<Rule<'a>>) -> Self {
        rules.sort_by_cached_key(|rule| rule.selector.specificity());
        let mut groups = HashMap::<_, Vec<_>>::new();
        for (number, rule) in rules.iter().enumerate() {
            let probe = Probe::default();
            rule.selector.matches(&probe);
            groups.entry(probe.0.take()).or_default().push(number);
        }
        Self { rules, groups }
    }

    /// Returns the groups of rules that may match `element`.
    fn candidates(&self, element: Node) -> Vec<&[usize]> {
        let classes = element.attribute("class").into_iter().flat_map(|names| names.split(' '));
        let id = element.attribute("id").map(|id| Key::Id(id.into()));
        let keys = classes.map(|name| Key::Class(name.into())).chain(id).chain([Key::Any]);
        keys.filter_map(|key| Some(&**self.groups.get(&key)?)).collect()
    }

    /// Returns the declaration that wins for each property. As in `usvg`, that is the first
    /// important one, or else the last.
    fn declarations(&self, element: Node) -> Vec<Declaration<'a>> {
        let mut numbers = self.candidates(element).concat();
        numbers.retain(|&number| self.rules[number].selector.matches(&XmlElement(element)));
        numbers.sort_unstable();
        let mut winners = Vec::<Declaration>::new();
        for new in numbers.into_iter().flat_map(|number| &self.rules[number].declarations) {
            if !winners.iter().any(|old| old.name == new.name && old.important) {
                winners.retain(|old| old.name != new.name);
                winners.push(*new);
            }
        }
        winners
    }
}

/// Finds a selector's key, since `simplecss` keeps its parts private. This element passes every
/// test and has no relatives, so it is asked only about the last part of the selector.
#[derive(Default)]
struct Probe(Cell<Key>);

impl Element for Probe {
    fn parent_element(&self) -> Option<Self> {
        None
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        None
    }

    fn has_local_name(&self, _name: &str) -> bool {
        true
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator) -> bool {
        match (name, operator) {
            ("class", AttributeOperator::Contains(class)) => self.0.set(Key::Class(class.into())),
            ("id", AttributeOperator::Matches(id)) => self.0.set(Key::Id(id.into())),
            _ => {}
        }
        true
    }

    fn pseudo_class_matches(&self, _class: PseudoClass) -> bool {
        true
    }
}

struct XmlElement<'a, 'input>(Node<'a, 'input>);

impl Element for XmlElement<'_, '_> {
    fn parent_element(&self) -> Option<Self> {
        self.0.parent_element().map(Self)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.0.prev_sibling_element().map(Self)
    }

    fn has_local_name(&self, name: &str) -> bool {
        self.0.tag_name().name() == name
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator) -> bool {
        self.0.attribute(name).is_some_and(|value| operator.matches(value))
    }

    fn pseudo_class_matches(&self, class: PseudoClass) -> bool {
        class == PseudoClass::FirstChild && self.0.prev_sibling_element().is_none()
    }
}
