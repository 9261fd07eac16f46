//! Counts of the SVG content that a drawing's curves do not represent.

#[derive(Clone, Copy)]
pub enum LeftOutKind {
    Text,
    Image,
    Foreign,
    Link,
    Clip,
    Invisible,
    Unread,
    Placement,
}

/// The singular and plural name of each [`LeftOutKind`].
const NAMES: [[&str; 2]; 8] = [
    ["text element", "text elements"],
    ["image", "images"],
    ["foreign object", "foreign objects"],
    ["link to a shape that is not in the file", "links to shapes that are not in the file"],
    ["clip path or mask", "clip paths or masks"],
    ["shape that is hidden or has no paint", "shapes that are hidden or have no paint"],
    ["length or transform that cannot be read", "lengths or transforms that cannot be read"],
    [
        "CSS property that places a shape, such as transform-box",
        "CSS properties that place shapes, such as transform-box",
    ],
];

/// The number of occurrences of each [`LeftOutKind`].
#[derive(Clone, Default, PartialEq)]
pub struct LeftOut([usize; NAMES.len()]);

impl LeftOut {
    pub fn add(&mut self, kind: LeftOutKind) {
        self.0[kind as usize] += 1;
    }

    pub fn phrases(&self) -> Vec<String> {
        let kinds = self.0.iter().zip(NAMES).filter(|(count, _)| **count > 0);
        kinds.map(|(&count, names)| format!("{count} {}", names[usize::from(count > 1)])).collect()
    }
}
