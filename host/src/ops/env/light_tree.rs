//! A k-d tree of lights over the input's texels. It depends on the input's size, not its pixels.

use std::f32::consts::SQRT_2;

use glam::{UVec2, Vec3};
use oxel_shared::env::lights::Rectangle;
use oxel_shared::env::sphere::{SphereGrid, dot};

/// The most texels in a rectangle that one thread integrates.
const PART_TEXELS: u32 = 256;
/// The fewest texels along the side of the smallest light. A coarser input's texels are divided.
const LIGHT_TEXELS: f32 = 3.0;

/// A cone of directions around a rectangle of texels.
#[derive(Clone, Copy)]
pub struct Cone {
    pub centre: Vec3,
    /// The distance from the centre to the furthest direction, as a chord of the unit sphere.
    pub radius: f32,
    /// The rectangle's width and height, in radians.
    sides: [f32; 2],
}

impl Cone {
    pub fn around(grid: &SphereGrid, Rectangle { corner, size, face }: Rectangle) -> Self {
        let middle = corner.as_vec2() + 0.5 * size.as_vec2();
        let (centre, _) = grid.row(face, middle.y).texel(middle.x);
        let [width, height] = (size.as_vec2() * grid.texel_angle).to_array();
        let diagonal = |[width, height]: [f32; 2]| (width * width + height * height).sqrt();
        let sides = if grid.is_cube() {
            let [x, y] = [middle.x, middle.y].map(|position| grid.on_face(position));
            let nearest = (diagonal([x, y]) - 0.5 * diagonal([width, height])).max(0.0);
            [width, height].map(|side| side / diagonal([1.0, nearest]))
        } else {
            let widest = (grid.colatitude(middle.y).0 + 0.5 * height).min(1.0);
            // An odd width makes the texels a little wider than they are tall.
            let stretch = (2 * grid.height) as f32 / grid.width as f32;
            [width * widest * stretch, height]
        };
        Self { centre, radius: 0.5 * diagonal(sides), sides }
    }

    fn size(&self) -> f32 {
        self.sides[0].max(self.sides[1])
    }
}

/// A node. Its first child, if it has any, is the next node.
struct Node {
    cone: Cone,
    /// The index of the node after its last descendant.
    end: u32,
    /// Its index in [`LightTree::spans`], if it is small enough to be a light.
    light: Option<u32>,
}

/// The tree, and the rectangles that its lights are summed from.
pub struct LightTree {
    /// The input's grid, with each side of a texel divided into 2 to the power `division_bits`.
    pub grid: SphereGrid,
    pub division_bits: u32,
    /// Rectangles that cover the grid, in the order of the nodes.
    pub rectangles: Vec<Rectangle>,
    /// Each light's first rectangle, and its number of rectangles.
    pub spans: Vec<UVec2>,
    nodes: Vec<Node>,
}

impl LightTree {
    /// Builds the tree, with lights from `smallest` to `largest` radians across.
    pub fn new(input: SphereGrid, smallest: f32, largest: f32) -> Self {
        let divisions = (LIGHT_TEXELS * input.texel_angle / smallest).ceil() as u32;
        let division_bits = divisions.next_power_of_two().ilog2();
        let grid = input.scaled(1 << division_bits);
        let (rectangles, spans, nodes) = Default::default();
        let mut tree = Self { grid, division_bits, rectangles, spans, nodes };
        for face in 0..grid.faces {
            let size = UVec2::new(grid.width, grid.height);
            tree.add(Rectangle { corner: UVec2::ZERO, size, face }, smallest, largest);
        }
        tree
    }

    fn add(&mut self, rectangle: Rectangle, smallest: f32, largest: f32) {
        let cone = Cone::around(&self.grid, rectangle);
        let index = self.nodes.len();
        let first = self.rectangles.len() as u32;
        self.nodes.push(Node { cone, end: 0, light: None });
        let Rectangle { corner, size, .. } = rectangle;
        if cone.size() > smallest {
            let axis = usize::from(cone.sides[1] > cone.sides[0]);
            let offset = UVec2::AXES[axis] * (size[axis] / 2);
            let mut before = rectangle;
            before.size[axis] = offset[axis];
            self.add(before, smallest, largest);
            let after = Rectangle { corner: corner + offset, size: size - offset, ..rectangle };
            self.add(after, smallest, largest);
        } else {
            let width = size.x.min(PART_TEXELS);
            let part = UVec2::new(width, PART_TEXELS / width);
            for y in (0..size.y).step_by(part.y as usize) {
                for x in (0..size.x).step_by(part.x as usize) {
                    let offset = UVec2::new(x, y);
                    let size = part.min(size - offset);
                    self.rectangles.push(Rectangle { corner: corner + offset, size, ..rectangle });
                }
            }
        }
        self.nodes[index].end = self.nodes.len() as u32;
        if cone.size() <= largest {
            self.nodes[index].light = Some(self.spans.len() as u32);
            self.spans.push(UVec2::new(first, self.rectangles.len() as u32 - first));
        }
    }

    /// Returns lights that cover, once, everything above the horizon of some normal in `normals`.
    ///
    /// `light_size` gives the largest light that is allowed, from the least and the greatest
    /// distance between a normal and a direction in the light. Both are chords.
    pub fn lights_for(&self, normals: Cone, light_size: impl Fn(f32, f32) -> f32) -> Vec<u32> {
        let mut lights = Vec::new();
        let mut index = 0;
        while let Some(Node { cone, end, light }) = self.nodes.get(index as usize) {
            let offset = cone.centre - normals.centre;
            let distance = dot(offset, offset).sqrt();
            let slack = cone.radius + normals.radius;
            let near = (distance - slack).max(0.0);
            let is_leaf = *end == index + 1;
            index = match light {
                _ if near >= SQRT_2 => *end,
                Some(light) if is_leaf || cone.size() <= light_size(near, distance + slack) => {
                    lights.push(*light);
                    *end
                }
                _ => index + 1,
            };
        }
        lights
    }
}
