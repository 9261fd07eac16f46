//! The ways in which one image can hold every direction of an environment.

use std::borrow::Cow;

use oxel_shared::cube::unfolded;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use crate::base::buffer::zeroed;
use crate::base::{Error, Result, require, simd};
use crate::types::color::Alpha;
use crate::types::image::Image;
use crate::types::image_info::ImageInfo;
use crate::types::layers::FACES;

/// The layouts that the kernels read. [`Image::as_environment`] converts the others to `Faces`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EnvLayout {
    /// An equirectangular panorama. Its width is twice its height, or is odd and one off that.
    Panorama,
    /// Six square faces, stacked vertically: +X, −X, +Y, −Y, +Z and −Z.
    Faces,
}

impl EnvLayout {
    /// Returns the layout that `image`'s shape implies.
    pub(crate) fn of(image: &ImageInfo) -> Result<Self> {
        let ImageInfo { width, height, .. } = *image;
        if width > 1 && width.abs_diff(2 * height) <= 1 {
            return Ok(Self::Panorama);
        }
        if u64::from(height) == u64::from(FACES) * u64::from(width) {
            return Ok(Self::Faces);
        }
        Err(Error::Invalid(match Net::of(image) {
            Some(Net { name, .. }) => format!(
                "{width}x{height} is a {name}, which a plan cannot read: use a panorama (2:1) or \
                 a vertical strip (1:6)"
            ),
            None => format!("{width}x{height} is not the shape of an environment: {USE_A_LAYOUT}"),
        }))
    }
}

const USE_A_LAYOUT: &str = "use a panorama (2:1), a horizontal cross (4:3), a vertical cross \
    (3:4), a horizontal strip (6:1), a vertical strip (1:6), a cube file or six faces";

/// An arrangement of a cube's faces on a grid of square cells.
struct Net {
    name: &'static str,
    columns: u32,
    rows: u32,
    /// The column and row of each face.
    cells: [[u32; 2]; FACES as usize],
    /// Whether −Z is normally turned by 180°, so that it joins −Y above it.
    turns_last_face: bool,
}

static NETS: [Net; 3] = [
    Net {
        name: "horizontal cross",
        columns: 4,
        rows: 3,
        cells: [[2, 1], [0, 1], [1, 0], [1, 2], [1, 1], [3, 1]],
        turns_last_face: false,
    },
    Net {
        name: "vertical cross",
        columns: 3,
        rows: 4,
        cells: [[2, 1], [0, 1], [1, 0], [1, 2], [1, 1], [1, 3]],
        turns_last_face: true,
    },
    Net {
        name: "horizontal strip",
        columns: 6,
        rows: 1,
        cells: [[0, 0], [1, 0], [2, 0], [3, 0], [4, 0], [5, 0]],
        turns_last_face: false,
    },
];

/// The number of texels along each side of a cell that are sampled to judge its contents.
const SAMPLES: u32 = 16;

impl Net {
    fn of(image: &ImageInfo) -> Option<&'static Self> {
        NETS.iter().find(|net| {
            let side = image.width / net.columns;
            (side * net.columns, side * net.rows) == (image.width, image.height)
        })
    }

    /// Returns whether the cells that hold no face are transparent or of one colour. A quarter of
    /// their area may differ, which allows for a caption and for a JPEG's ringing.
    fn has_blank_background(&self, image: &Image) -> bool {
        let ImageInfo { width, format, alpha, .. } = image.info();
        let side = width / self.columns;
        let cells = (0..self.rows).flat_map(|y| (0..self.columns).map(move |x| [x, y]));
        let offsets = || (0..SAMPLES).map(|index| sample_offset(index, side));
        let samples =
            Vec::from_iter(cells.filter(|cell| !self.cells.contains(cell)).flat_map(|[x, y]| {
                offsets().flat_map(move |down| {
                    offsets().map(move |along| texel(image, x * side + along, y * side + down))
                })
            }));
        if samples.is_empty() {
            return true;
        }
        let median = [0, 1, 2].map(|channel| {
            let mut values = Vec::from_iter(samples.iter().map(|texel| texel.rgb[channel]));
            *values.select_nth_unstable_by(samples.len() / 2, f32::total_cmp).1
        });
        let dither = if format.is_float() { 0.0 } else { 1.5 / 255.0 };
        let is_blank = |texel: &&Texel| {
            let is_near = |(value, median): (f32, f32)| {
                value.to_bits() == median.to_bits()
                    || (value - median).abs() <= dither + 0.005 * median.abs()
            };
            (alpha != Alpha::Independent && texel.alpha == 0.0)
                || texel.rgb.to_array().into_iter().zip(median).all(is_near)
        };
        4 * samples.iter().filter(is_blank).count() >= 3 * samples.len()
    }

    /// Returns whether −Z matches its four neighbours far better upright than turned. Most tools
    /// turn it in a vertical cross, but `texassemble v-cross` does not.
    fn has_upright_last_face(&self, image: &Image) -> bool {
        const LAST: u32 = FACES - 1;
        let side = image.info().width / self.columns;
        let color = |face: u32, x: i32, y: i32| {
            let [column, row] = self.cells[face as usize];
            texel(image, column * side + x as u32, row * side + y as u32).rgb
        };
        let end = side as i32 - 1;
        let mut mismatches = [0.0; 2];
        for along in (0..SAMPLES).map(|index| sample_offset(index, side) as i32) {
            for (x, y) in [(-1, along), (end + 1, along), (along, -1), (along, end + 1)] {
                let next = unfolded(side, LAST, x, y);
                let next = color(next.y / side, next.x as i32, (next.y % side) as i32);
                let [x, y] = [x, y].map(|position| position.clamp(0, end));
                let candidates = [color(LAST, x, y), color(LAST, end - x, end - y)];
                for (mismatch, own) in mismatches.iter_mut().zip(candidates) {
                    // Relative differences keep a sun from deciding alone. NaN counts as 1.
                    let relative = (own - next).abs() / (own.abs() + next.abs() + 1e-3);
                    *mismatch += relative.to_array().map(|each| each.min(1.0)).iter().sum::<f32>();
                }
            }
        }
        let [upright, turned] = mismatches;
        3.0 * upright < turned
    }

    /// Copies the faces out of `image`, and stacks them vertically.
    fn stack(&self, image: &Image) -> Result<Image<'static>> {
        let source = image.info();
        let side = source.width / self.columns;
        let info = source.resized(side, side * FACES)?;
        let mut tags = image.tags.clone();
        let is_unusual = self.turns_last_face && self.has_upright_last_face(image);
        if is_unusual {
            let warning =
                "its -Z face joins the others only when upright, so it is not turned by 180°";
            tags.warnings.push(warning.into());
        }
        let is_turned = |y: u32| self.turns_last_face && !is_unusual && y / side == FACES - 1;
        let source_row = |y: u32| {
            let [_, row] = self.cells[(y / side) as usize];
            row * side + if is_turned(y) { side - 1 - y % side } else { y % side }
        };
        let texel_bytes = source.format.bytes_per_pixel();
        let mut pixels = zeroed(info.bytes())?;
        pixels.par_chunks_mut(info.row_bytes()).enumerate().for_each(|(y, target)| {
            let y = y as u32;
            let [column, _] = self.cells[(y / side) as usize];
            let row = image.row(source_row(y));
            target.copy_from_slice(&row[column as usize * target.len()..][..target.len()]);
            if is_turned(y) {
                target.reverse();
                target.chunks_mut(texel_bytes).for_each(<[u8]>::reverse);
            }
        });
        if let profiles @ [_, _, ..] = &image.tags.profiles[..] {
            // The image was stacked from bands with a profile each, which move with their rows.
            let band = |y| source_row(y) as usize * profiles.len() / source.height as usize;
            tags.profiles = (0..info.height).map(|y| profiles[band(y)].clone()).collect();
        }
        Ok(Image::new(info, pixels)?.with_tags(tags))
    }
}

/// Returns the position of sample `index` of [`SAMPLES`], spread evenly along `side` texels.
fn sample_offset(index: u32, side: u32) -> u32 {
    (u64::from(2 * index + 1) * u64::from(side) / u64::from(2 * SAMPLES)) as u32
}

/// Returns the stored values of one texel.
fn texel(image: &Image, x: u32, y: u32) -> Texel {
    let format = image.info().format;
    let bytes = format.bytes_per_pixel();
    let mut texels = [Texel::ZERO];
    simd::unpack(format.storage(), &image.row(y)[x as usize * bytes..][..bytes], &mut texels);
    texels[0]
}

impl Image<'_> {
    /// Returns the image in one of the [`EnvLayout`]s. A cross or a horizontal strip is restacked.
    pub(crate) fn as_environment(&self) -> Result<Cow<'_, Self>> {
        let info @ ImageInfo { width, height, .. } = self.info();
        let Some(net) = Net::of(&info) else {
            return EnvLayout::of(&info).map(|_| Cow::Borrowed(self));
        };
        require!(
            net.has_blank_background(self),
            "{width}x{height} is the shape of a {}, but the cells around the cross are not empty \
             or of one colour: {USE_A_LAYOUT}",
            net.name
        );
        net.stack(self).map(Cow::Owned)
    }
}
