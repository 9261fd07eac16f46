//! Finds and reads the files of an environment.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::base::{Error, Result};
use crate::batch::layers;
use crate::batch::reader::Reader;
use crate::batch::report::Log;
use crate::ops::env::EnvOptions;
use crate::types::{Alpha, FACES, FileFormat, Image, Layers, Prefilter};

/// Each face's name in messages, and the usual words for it in file names.
const FACE_NAMES: [(&str, [&str; 2]); FACES as usize] = [
    ("+X", ["px", "posx"]),
    ("-X", ["nx", "negx"]),
    ("+Y", ["py", "posy"]),
    ("-Y", ["ny", "negy"]),
    ("+Z", ["pz", "posz"]),
    ("-Z", ["nz", "negz"]),
];

/// Returns the files that `inputs` stand for. One folder stands for the faces in it.
pub fn files(inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    match inputs {
        [folder] if folder.is_dir() => in_folder(folder).map_err(|error| error.in_file(folder)),
        _ => Ok(inputs.to_vec()),
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Returns the face that the last word of a file's name stands for, as in `px.png` or `sky_px.png`.
fn face_named(path: &Path) -> Option<usize> {
    let stem = stem(path);
    let word = stem.rsplit(|letter: char| !letter.is_alphanumeric()).next()?;
    FACE_NAMES.iter().position(|(_, words)| words.contains(&word))
}

fn in_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut images = paths.collect::<io::Result<Vec<_>>>()?;
    // macOS leaves a hidden `._px.png` beside each file on some disks.
    images.retain(|path| FileFormat::of(path).is_ok() && !stem(path).starts_with('.'));
    images.sort();
    if images.iter().any(|path| stem(path) == format!("layer_{FACES}_level_0")) {
        return Err(Error::Decode("it holds more than six layers, so it is not one cube".into()));
    }
    let only = |what: &str, is_wanted: &dyn Fn(&Path) -> bool| {
        let mut found = images.iter().filter(|path| is_wanted(path));
        let first = found.next();
        match first.zip(found.next()) {
            None => Ok(first.cloned()),
            Some((first, second)) => Err(Error::Decode(format!(
                "both {} and {} are named like {what}: pass the files in place of the folder",
                first.display(),
                second.display()
            ))),
        }
    };
    let faces = FACE_NAMES.iter().enumerate().map(|(face, (name, _))| {
        let written = format!("layer_{face}_level_0");
        only(&format!("face {name}"), &|path| {
            stem(path) == written || face_named(path) == Some(face)
        })
    });
    let faces = faces.collect::<Result<Vec<_>>>()?;
    let Some(missing) = faces.iter().position(Option::is_none) else {
        return Ok(faces.into_iter().flatten().collect());
    };
    if faces.iter().all(Option::is_none)
        && let Some(panorama) = only("level 0", &|path| stem(path) == "level_0")?
    {
        return Ok(vec![panorama]);
    }
    let (name, [short, long]) = FACE_NAMES[missing];
    Err(Error::Decode(format!(
        "it has no image for face {name}: name one {short}, {long} or layer_{missing}_level_0"
    )))
}

/// Reads one file or six faces, as a panorama or a stack of faces with its colour profile applied.
pub fn read(
    files: &[PathBuf],
    reader: Reader,
    options: &mut EnvOptions,
    log: &mut Log,
) -> Result<Image<'static>> {
    let first = &files[0];
    let stored = match files {
        [file] => one_file(file, reader, options.max_pixels, log)?,
        _ => six_faces(files, reader, options.max_pixels, log)?,
    };
    let image = stored.as_environment().map_err(|error| error.in_file(first))?;
    log.warn_about(first, image.warnings());
    let image = image.converted_for(&mut options.pixels).map_err(|error| error.in_file(first))?;
    if is_translucent(&image) {
        log.warn_about(first, ["its alpha is ignored, because an environment is opaque"]);
    }
    Ok(image.into_owned())
}

fn one_file(file: &Path, reader: Reader, max_pixels: u64, log: &mut Log) -> Result<Image<'static>> {
    let chain = reader.chain(file, max_pixels, &|_, _| ())?;
    let layers = chain.info.layers;
    if layers.elements().is_some_and(|elements| elements > 1) {
        let reason = format!("it is {layers}, but an environment is one image or one cube");
        return Err(Error::Invalid(reason).in_file(file));
    }
    if chain.info.prefilter == Prefilter::Lambert {
        log.warn_about(file, ["it is already prefiltered with lambert, so its detail is gone"]);
    }
    chain.stacked().map_err(|error| error.in_file(file))
}

fn six_faces(
    files: &[PathBuf],
    reader: Reader,
    max_pixels: u64,
    log: &mut Log,
) -> Result<Image<'static>> {
    let mut faces = Vec::new();
    for (file, chain) in files.iter().zip(layers::open(files, reader, max_pixels, &|_, _| ())) {
        let chain = chain?;
        log.warn_about(file, chain.warnings());
        layers::require_single(&chain, file)?;
        let size = chain.info.pyramid.base;
        Layers::Cube.require_size(size.x, size.y).map_err(|error| error.in_file(file))?;
        faces.push(chain.stacked().map_err(|error| error.in_file(file))?);
    }
    // A shell sorts `*.png` by name, which puts `nx.png` first.
    let mut named = files.iter().enumerate().map(|(place, file)| (place, face_named(file)));
    if let Some((place, Some(face))) =
        named.find(|&(place, face)| face.is_some_and(|face| face != place))
    {
        log.warn(format!(
            "{} is named like face {}, and was taken as {}: the order is +X -X +Y -Y +Z -Z",
            files[place].display(),
            FACE_NAMES[face].0,
            FACE_NAMES[place].0
        ));
    }
    layers::stack(files, faces)
}

/// Returns whether `image` has a texel that is not opaque.
fn is_translucent(image: &Image) -> bool {
    let info = image.info();
    // BC7 may store an opaque texel with an alpha of 254.
    info.has_alpha()
        && info.alpha != Alpha::Independent
        && image.any_texel(|texel| texel.alpha < 0.98)
}
