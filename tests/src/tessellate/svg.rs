//! Reading SVG.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use oxel::{Drawing, Vec2};
use oxel_reference::reference::tessellate::kurbo_segments;

use super::{assert_within_tolerance, on_cpu, segments, with_tolerance};
use crate::support::data;

fn page(body: &str) -> String {
    format!("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"40\" height=\"20\">\n{body}</svg>")
}

fn read(text: &str) -> Drawing {
    Drawing::read(text.as_bytes(), 1.0).unwrap()
}

fn subpaths(drawing: &Drawing) -> Vec<Vec<[f32; 2]>> {
    let joined = drawing.join(&on_cpu(drawing.curves(), &with_tolerance(0.25))).unwrap();
    joined.iter().map(|polyline| polyline.iter().map(Vec2::to_array).collect()).collect()
}

/// Returns the corners of a rectangle in the order in which `<rect>` is drawn, starting and ending
/// at `x`, `y`.
fn rectangle([x, y]: [f32; 2], [width, height]: [f32; 2]) -> Vec<[f32; 2]> {
    vec![[x, y], [x + width, y], [x + width, y + height], [x, y + height], [x, y]]
}

#[test]
fn each_subpath_is_a_polyline_and_a_closed_one_ends_where_it_starts() {
    let found = subpaths(&read(&page(
        r#"<path d="M1 1h2v2z l0 5 M7 7 M8 8h1h-1z M9 9z M4 4"/><line x1="1" y2="2" stroke="red"/>
        <polygon points="0,0 5,0 5,5"/><polyline points="0,0 5,0 5,5 "/>"#,
    )));
    let expected: [&[[f32; 2]]; 7] = [
        &[[1.0, 1.0], [3.0, 1.0], [3.0, 3.0], [1.0, 1.0]],
        &[[1.0, 1.0], [1.0, 6.0]],
        &[[8.0, 8.0], [9.0, 8.0], [8.0, 8.0]],
        &[[9.0, 9.0], [9.0, 9.0]],
        &[[1.0, 0.0], [0.0, 2.0]],
        &[[0.0, 0.0], [5.0, 0.0], [5.0, 5.0], [0.0, 0.0]],
        &[[0.0, 0.0], [5.0, 0.0], [5.0, 5.0]],
    ];
    assert_eq!(found, expected);
}

#[test]
fn the_view_box_transforms_links_and_scale_all_apply() {
    let text = r##"<svg xmlns="http://www.w3.org/2000/svg" width="1in" height="0.5in" viewBox="-1 0 48 24"
        style="background-color: white"><defs><rect id="a" width="2" height="1"/>
        <symbol id="b" viewBox="0 0 2 1"><use href="#a"/></symbol></defs>
        <g transform="translate(10) scale(2)"><use href="#a" x="1" y="2" transform="scale(1 3)"/></g>
        <use href="#b" x="4" width="8" height="4"/>
        <rect width="1" height="2" transform="matrix(0 1 -1 0 0 0)"/></svg>"##;
    let drawing = Drawing::read(text.as_bytes(), 0.5).unwrap();
    assert_eq!((drawing.size(), drawing.left_out()), (Vec2::new(48.0, 24.0), vec![]));
    let rotated = vec![[1.0, 0.0], [1.0, 1.0], [-1.0, 1.0], [-1.0, 0.0], [1.0, 0.0]];
    assert_eq!(
        subpaths(&drawing),
        [rectangle([13.0, 12.0], [4.0, 6.0]), rectangle([5.0, 0.0], [8.0, 4.0]), rotated]
    );
}

#[test]
fn the_tolerance_is_in_output_pixels() {
    let text = page(r#"<path d="M0 0Q1 1 2 0" transform="scale(10 30)"/>"#);
    let drawing = Drawing::read(text.as_bytes(), 20.0).unwrap();
    let expected = [super::curve(&[[0.0, 0.0], [200.0, 600.0], [400.0, 0.0]])];
    assert_eq!(drawing.curves(), expected);
}

#[test]
fn a_shape_with_markers_between_fill_and_stroke_appears_once() {
    let text = page(
        r#"<marker id="m"/><rect width="2" height="1"/>
        <path d="M0 0h2v1h-2z" stroke="red" marker-end="url(#m)" paint-order="fill markers"/>"#,
    );
    assert_eq!(subpaths(&read(&text)), vec![rectangle([0.0; 2], [2.0, 1.0]); 2]);
}

#[test]
fn an_svg_gives_the_same_drawing_in_any_encoding_or_editor_style() {
    let clean = page("<!-- Café --><g id=\"Épée\"><path d=\"M1 1\nC2 9 8 9\n9 1\"/></g>");
    let declared =
        |encoding: &str| format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>\n{clean}");
    let utf16 = || format!("\u{feff}{}", declared("UTF-16")).encode_utf16().collect::<Vec<_>>();
    let mut gzipped = GzEncoder::new(Vec::new(), Compression::default());
    gzipped.write_all(clean.as_bytes()).unwrap();
    let entities = clean.replace("http://www.w3.org/2000/svg", "&ns_svg;");
    for bytes in [
        format!("\u{feff}{}\r\n", declared("utf-8").replace('\n', "\r\n")).into_bytes(),
        declared("ISO-8859-1").chars().map(|letter| letter as u8).collect(),
        utf16().into_iter().flat_map(u16::to_le_bytes).collect(),
        utf16().into_iter().flat_map(u16::to_be_bytes).collect(),
        gzipped.finish().unwrap(),
        format!(r#"<!DOCTYPE svg [<!ENTITY ns_svg "http://www.w3.org/2000/svg">]>{entities}"#)
            .into_bytes(),
        clean.replace(r#"xmlns="http://www.w3.org/2000/svg""#, "").into_bytes(),
    ] {
        assert_eq!(Drawing::read(&bytes[..], 1.0).unwrap(), read(&clean));
    }
    assert_eq!(read(&clean).curves().len(), 1);
}

#[test]
fn external_files_are_not_read_and_ignored_elements_are_reported() {
    let other = tempfile::Builder::new().suffix(".svg").tempfile().unwrap();
    std::fs::write(&other, page(r#"<circle id="a" r="5"/>"#)).unwrap();
    let path = other.path().display();
    let drawing = read(&page(&format!(
        r#"<style>.turned {{ transform: rotate(5deg) }}</style><text>A</text><text>B</text>
        <image href="{path}" width="9" height="9"/><use href="{path}#a"/><foreignObject/>
        <clipPath id="c"><circle r="1"/></clipPath><path d="M0 0h9" fill="none"/>
        <path d="M0 0h9" visibility="hidden"/><circle r="calc(1px + 1px)"/>
        <rect width="2" height="1" clip-path="url(#c)" style="transform: translate(5px, 0)"/>"#
    )));
    assert_eq!(subpaths(&drawing), [rectangle([0.0; 2], [2.0, 1.0])]);
    let expected = [
        "2 text elements",
        "1 image",
        "1 foreign object",
        "1 link to a shape that is not in the file",
        "1 clip path or mask",
        "2 shapes that are hidden or have no paint",
        "3 lengths or transforms that cannot be read",
    ];
    assert_eq!(drawing.left_out(), expected);
}

#[test]
fn a_damaged_file_is_rejected_with_its_cause() {
    let nested =
        |depth| page(&format!("{}<circle r=\"1\"/>{}", "<g>".repeat(depth), "</g>".repeat(depth)));
    assert_eq!(read(&nested(1020)).curves().len(), 4);
    for (text, cause) in [
        (
            page(r#"<path id="wing" d="M0 0h1C NaN 1 2 3 4 5"/>"#),
            r#"<path id="wing"> on line 2: d: segment 3: it is not"#,
        ),
        (
            page(r#"<path d="M0 0Q1e999 0 1 1"/>"#),
            "segment 2: it is not a command with finite numbers",
        ),
        (page(r#"<path d="M0 0L1e39 0"/>"#), "segment 2: 1e39 is past the limit"),
        (page(r#"<path d="M0 0L1"/>"#), "segment 2"),
        (page(r#"<path d="M0 0A1e300 1e300 0 1 1 1 1"/>"#), "1e300 is past the limit"),
        (page(r#"<path d="M0 0A1 1e15 0 1 1 1e6 0"/>"#), "is past the limit"),
        (page("\n<circle r=\"Infinity\"/>"), "<circle> on line 3: r: inf is not finite"),
        (page(r#"<polygon points="0,0 NaN,1 2,2"/>"#), "<polygon> on line 2: points: "),
        (page(r#"<g transform="translate(NaN,0)"/>"#), "transform: NaN is not finite"),
        (page(r#"<g transform="scale(1e15) scale(1e15) scale(1e15)"/>"#), "is past the limit"),
        (page("<g id=\"\u{fffd}\"/><g id=\"\u{fffd}\"/>"), "not UTF-8"),
        (page("<circle r=\"1\"/>").replace("</svg>", ""), "cannot read it as SVG"),
        (page("").replace("40", "0"), "invalid size"),
        (nested(50_000), "nested 1024 deep"),
        ("<html/>".into(), "<html> is not"),
        (String::new(), "cannot read it as SVG"),
    ] {
        let error = Drawing::read(text.as_bytes(), 1.0).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(
        Drawing::read(&[0x1f, 0x8b, 8][..], 1.0).unwrap_err().to_string().contains("cannot unpack")
    );
    for scale in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(
            Drawing::read(page("").as_bytes(), scale)
                .unwrap_err()
                .to_string()
                .contains("a scale must be")
        );
    }
    let others = on_cpu(&[], &with_tolerance(1.0));
    assert!(
        read(&nested(1)).join(&others).unwrap_err().to_string().contains("each of 4 curves, not 0")
    );
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_real_drawings_stay_within_the_tolerance_with_few_segments() {
    for (name, side) in [
        ("noto_tiger", 128.0),
        ("noto_peacock", 128.0),
        ("bootstrap_gear", 16.0),
        ("bootstrap_alphabet", 16.0),
    ] {
        for scale in [1.0, 8.0, 64.0] {
            let drawing = Drawing::open(data(&format!("svg/{name}.svg")), scale).unwrap();
            assert_eq!(
                (drawing.size(), drawing.left_out()),
                (Vec2::splat(side * scale as f32), vec![])
            );
            let result = on_cpu(drawing.curves(), &with_tolerance(0.25));
            assert_within_tolerance(drawing.curves(), &result, 0.25);
            assert!(
                2 * segments(&result) <= 3 * kurbo_segments(drawing.curves(), 0.25),
                "{name} × {scale}"
            );
            assert_eq!(segments(&drawing.join(&result).unwrap()), segments(&result));
            let reach =
                result.vertices().iter().map(|point| point.max_element()).fold(0.0, f32::max);
            assert!((0.9..1.001).contains(&(reach / drawing.size().x)), "{name} reaches {reach}");
        }
    }
}

#[test]
fn a_stroke_of_any_css_colour_keeps_its_path() {
    for color in [
        "oklch(70% 0.1 200)",
        "var(--ink)",
        "var(--ink, rgb(1, 2, 3))",
        "light-dark(black, white)",
        "color-mix(in srgb, red, blue)",
        "CanvasText",
    ] {
        for body in [
            format!(r#"<path d="M1 2H5" fill="none" stroke="{color}"/>"#),
            format!(r#"<path d="M1 2H5" style="fill: none; stroke: {color}"/>"#),
            format!(r#"<path d="M1 2H5" style="--ink: red; fill: none; stroke: {color}"/>"#),
            format!(r#"<path d="M1 2H5" fill="none" style="fill: {color}; stroke: red"/>"#),
            format!(r#"<g stroke='{color}' fill="none"><path d="M1 2H5"/></g>"#),
            format!(
                r#"<style>path {{ --ink: red; stroke: {color} }}</style><path d="M1 2H5" fill="none"/>"#
            ),
        ] {
            let drawing = read(&page(&body));
            assert_eq!(subpaths(&drawing), [[[1.0, 2.0], [5.0, 2.0]]], "{body}");
            assert!(drawing.left_out().is_empty(), "{body}");
        }
    }
}

#[test]
fn unsupported_css_transforms_are_reported() {
    for (style, count) in [
        ("transform-box: fill-box; transform-origin: center; transform: rotate(90)", 1),
        ("--turn: 1; rotate: 90deg", 1),
        ("transform-box: view-box; translate: none", 0),
    ] {
        for body in [
            format!(r#"<rect width="2" height="1" style="{style}"/>"#),
            format!(r#"<style>rect {{ {style} }}</style><rect width="2" height="1"/>"#),
        ] {
            let left_out = read(&page(&body)).left_out();
            assert_eq!(left_out.len(), count, "{body}");
            assert!(left_out.iter().all(|text| format!("{text:?}").contains("transform-box")));
        }
    }
}
