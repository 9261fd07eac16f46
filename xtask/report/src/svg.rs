//! SVG elements that the charts use.

/// Returns an SVG document that draws the elements of `body` on a white background.
pub fn document(width: f64, height: f64, body: &[String]) -> String {
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">
<rect width="{width}" height="{height}" fill="white"/>
{}
</svg>
"#,
        body.join("\n")
    )
}

/// Returns a `<text>` element. `text` is not escaped: the benchmark's labels contain no markup.
pub fn text(x: f64, y: f64, anchor: &str, color: &str, text: &str) -> String {
    format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}" fill="{color}">{text}</text>"#)
}
