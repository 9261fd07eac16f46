//! Animated PNG.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::base::sink::Sink;
use crate::base::{Error, Result, require};
use crate::types::{Format, Image, ImageInfo};

/// Saves `count` frames as an animated PNG that loops forever, at `fps` frames per second.
///
/// The frames must be [`Format::Rgba8`] images of the same size. Their alpha is dropped. They are
/// consumed one at a time, and the file appears only when it is complete.
pub fn save_animated_png<'a>(
    path: impl AsRef<Path>,
    frames: impl IntoIterator<Item = Result<Image<'a>>>,
    count: u32,
    fps: u16,
) -> Result<()> {
    let path = path.as_ref();
    let save = || {
        let mut writer = BufWriter::new(Sink::open(path)?);
        write(&mut frames.into_iter(), count, fps, &mut writer)?;
        Ok(writer.into_inner().map_err(io::Error::from)?.finish()?)
    };
    save().map_err(|error: Error| error.in_file(path))
}

fn write<'a>(
    frames: &mut dyn Iterator<Item = Result<Image<'a>>>,
    count: u32,
    fps: u16,
    writer: &mut impl Write,
) -> Result<()> {
    require!(
        count > 0 && fps > 0,
        "an animation needs a frame count and a rate of at least 1, not {count} and {fps}"
    );
    let mut next = || frames.next().ok_or(Error::Invalid(format!("expected {count} frames")))?;
    let mut frame = next()?;
    let expected = ImageInfo { format: Format::Rgba8, ..frame.info() };
    let mut encoder = png::Encoder::new(writer, expected.width, expected.height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_animated(count, 0).map_err(io::Error::other)?;
    encoder.set_frame_delay(1, fps).map_err(io::Error::other)?;
    let mut png = encoder.write_header().map_err(io::Error::other)?;
    for number in 1..=count {
        expected.require_shape(&frame.info())?;
        let pixels = frame.packed();
        let colors = pixels.as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]);
        png.write_image_data(Vec::from_iter(colors).as_flattened()).map_err(io::Error::other)?;
        if number < count {
            frame = next()?;
        }
    }
    Ok(png.finish().map_err(io::Error::other)?)
}
