//! Finds what `usvg` would drop silently: malformed geometry, and content that is not geometry.

use std::collections::HashSet;

use simplecss::DeclarationTokenizer;
use usvg::roxmltree::{Document, Node};

use super::left_out::{LeftOut, LeftOutKind};
use super::{numbers, sheet};
use crate::base::{Error, Result};

const SVG: &str = "http://www.w3.org/2000/svg";

pub fn survey(document: &Document) -> Result<LeftOut> {
    let is_svg =
        |node: &Node| node.is_element() && node.tag_name().namespace().is_none_or(|uri| uri == SVG);
    let root = document.root_element();
    if !is_svg(&root) || root.tag_name().name() != "svg" {
        return Err(Error::Decode(format!(
            "it is XML, but its <{}> is not SVG's <svg>",
            root.tag_name().name()
        )));
    }
    let elements = || root.descendants().filter(is_svg);
    let mut left_out = LeftOut::default();
    let mut ids = HashSet::new();
    for (element, id) in elements().filter_map(|element| Some((element, element.attribute("id")?)))
    {
        if !ids.insert(id) && id.contains(char::REPLACEMENT_CHARACTER) {
            return Err(element_error(
                element,
                "its id differs from another only in bytes that are not UTF-8: save it as UTF-8",
            ));
        }
    }
    for element in elements() {
        let is_here = |href: &str| href.trim().strip_prefix('#').is_some_and(|id| ids.contains(id));
        let href = || element.attributes().find(|attribute| attribute.name() == "href");
        match element.tag_name().name() {
            "text" | "flowRoot" => left_out.add(LeftOutKind::Text),
            "image" => left_out.add(LeftOutKind::Image),
            // Inside a `<switch>`, the next child is used as its fallback.
            "foreignObject"
                if !element.parent().is_some_and(|node| node.has_tag_name("switch")) =>
            {
                left_out.add(LeftOutKind::Foreign);
            }
            "clipPath" | "mask" => left_out.add(LeftOutKind::Clip),
            "use" if !href().is_some_and(|href| is_here(href.value())) => {
                left_out.add(LeftOutKind::Link)
            }
            "svg" | "g" | "a" | "switch" | "symbol" | "use" | "path" | "rect" | "circle"
            | "ellipse" | "line" | "polyline" | "polygon" => {
                let plain =
                    element.attributes().filter(|attribute| attribute.namespace().is_none());
                let style =
                    DeclarationTokenizer::from(element.attribute("style").unwrap_or_default());
                let style = style.map(|declaration| (declaration.name, declaration.value));
                let values = plain.map(|attribute| (attribute.name(), attribute.value()));
                check(element, values, &mut left_out)?;
                check_style(element, style, &mut left_out)?;
            }
            "style" => {
                let rules = sheet::rules(element.text().unwrap_or_default());
                let declarations = rules.iter().flat_map(|rule| &rule.declarations);
                let values = declarations.map(|declaration| (declaration.name, declaration.value));
                check_style(element, values, &mut left_out)?;
            }
            _ => {}
        }
    }
    Ok(left_out)
}

fn element_error(element: Node, cause: &str) -> Error {
    let id = element.attribute("id").map(|id| format!(" id={id:?}")).unwrap_or_default();
    let name = element.tag_name().name();
    let line = element.document().text_pos_at(element.range().start).row;
    Error::Decode(format!("<{name}{id}> on line {line}: {cause}"))
}

/// Checks CSS declarations. `usvg` positions a shape only from attributes, except for `transform`
/// and `transform-origin`.
fn check_style<'a>(
    element: Node,
    declarations: impl Iterator<Item = (&'a str, &'a str)>,
    left_out: &mut LeftOut,
) -> Result<()> {
    for (name, value) in declarations {
        match name {
            "transform" | "transform-box" => check(element, [(name, value)].into_iter(), left_out)?,
            "translate" | "rotate" | "scale" | "offset-path" | "d" | "x" | "y" | "cx" | "cy"
            | "r" | "rx" | "ry"
                if value.trim() != "none" =>
            {
                left_out.add(LeftOutKind::Placement)
            }
            _ => {}
        }
    }
    Ok(())
}

fn check<'a>(
    element: Node,
    values: impl Iterator<Item = (&'a str, &'a str)>,
    left_out: &mut LeftOut,
) -> Result<()> {
    for (name, value) in values {
        if name == "transform-box" && value.trim() != "view-box" {
            left_out.add(LeftOutKind::Placement);
        }
        match numbers::is_supported(name, value) {
            Ok(true) => {}
            Ok(false) => left_out.add(LeftOutKind::Unread),
            Err(cause) => return Err(element_error(element, &format!("{name}: {cause}"))),
        }
    }
    Ok(())
}
