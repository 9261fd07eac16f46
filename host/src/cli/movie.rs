//! Writes rendered frames as numbered images, an animated PNG or raw pixels.

use std::io;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Mutex;
use std::thread;

use crate::base::pending::create_folder;
use crate::base::threads::cannot_start;
use crate::cli::common::Common;
use crate::cli::errors::Usage;
use crate::cli::stdio::is_dash;
use crate::cli::video::{self, Written};
use crate::io::apng::save_animated_png;
use crate::types::{FileFormat, Image};
use anyhow::{Context, Result};
use indicatif::ProgressBar;

/// More encoder threads would only hold more frames in memory while they wait for the disk.
const MAX_ENCODERS: usize = 16;

type DrawnFrame = crate::base::Result<Image<'static>>;

pub struct Movie<'a> {
    path: &'a Path,
    format: MovieFormat,
}

enum MovieFormat {
    Raw,
    AnimatedPng,
    Numbered(FrameNames, FileFormat),
}

impl<'a> Movie<'a> {
    /// Returns the movie that `path` names, or `None` if it names a single image.
    pub fn of(path: &'a Path, is_animated: bool) -> Result<Option<Self>, Usage> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let is_device = path.exists() && !path.is_dir() && !path.is_file();
        let format = match (
            FrameNames::of(path, is_animated),
            extension.to_str().unwrap_or_default(),
        ) {
            (Some(names), _) => {
                let file = FileFormat::of(names.path(0))?;
                MovieFormat::Numbered(names, file)
            }
            (_, "apng") => MovieFormat::AnimatedPng,
            (_, "png") if is_animated => MovieFormat::AnimatedPng,
            (_, "rgba" | "raw") => MovieFormat::Raw,
            (_, "") if is_dash(path) || is_device => MovieFormat::Raw,
            _ if !is_animated => return Ok(None),
            _ => Err(Usage(format!(
                "{}: frames go to a .png, a folder/, a name with %04d in it, a .rgba file, or -",
                path.display()
            )))?,
        };
        Ok(Some(Self { path, format }))
    }

    /// Returns the file format of the frames, if each is written to its own file.
    pub fn frame_format(&self) -> Option<FileFormat> {
        if let MovieFormat::Numbered(_, file) = self.format { Some(file) } else { None }
    }

    /// Writes `frames`, of which there are `count`. Returns `None` if the reader closes the pipe
    /// early.
    pub fn write(
        &self,
        frames: impl Iterator<Item = DrawnFrame> + Send,
        count: usize,
        fps: u16,
        common: &Common,
    ) -> Result<Option<Written>> {
        let bar = common.status.frames(Some(count as u64));
        let name = video::name(self.path, "stdout");
        let last = match &self.format {
            MovieFormat::Raw => return video::write(video::open(self.path)?, frames, &name, bar),
            MovieFormat::AnimatedPng => {
                let mut sample = None;
                let frames = frames.inspect(|frame| {
                    sample = frame.as_ref().ok().cloned();
                    bar.inc(1);
                });
                save_animated_png(self.path, frames, count as u32, fps)?;
                sample
            }
            MovieFormat::Numbered(names, _) => {
                let last = names.write(frames, &bar)?;
                if names.path(count).exists() {
                    let next = names.path(count).display().to_string();
                    common.note(&format!("warning: {next} is from an earlier, longer run"));
                }
                last
            }
        };
        Ok(Some(Written::new(name, last, bar, false)))
    }
}

/// A pattern for numbered file names: the folder, and the text before and after the number.
struct FrameNames {
    folder: PathBuf,
    before: String,
    digits: usize,
    after: String,
}

impl FrameNames {
    /// Parses a folder, or a file name that contains `%d` or `%0Nd` as in ffmpeg.
    fn of(path: &Path, is_animated: bool) -> Option<Self> {
        if path.to_string_lossy().ends_with(is_separator) {
            return Self::of(&path.join("frame_%05d.png"), is_animated);
        }
        let name = path.file_name()?.to_str()?;
        name.match_indices('%').find_map(|(at, _)| {
            let (digits, after) = name[at + 1..].split_once('d')?;
            // Do not match `%20d`, where `%20` is a URL-encoded space.
            let starts_word = after.starts_with(char::is_alphabetic);
            let is_percentage = name[..at].ends_with(|last: char| last.is_ascii_digit());
            let digits = match digits.as_bytes() {
                // Do not match `100%done` either.
                [] if starts_word && (is_percentage || !is_animated) => return None,
                [] => 0,
                [digit @ b'0'..=b'9'] | [b'0', digit @ b'0'..=b'9'] => (digit - b'0').into(),
                _ => return None,
            };
            let (before, after) = (name[..at].into(), after.into());
            Some(Self { folder: path.parent()?.into(), before, digits, after })
        })
    }

    fn path(&self, number: usize) -> PathBuf {
        let Self { folder, before, digits, after } = self;
        folder.join(format!("{before}{number:0digits$}{after}"))
    }

    /// Saves the frames in parallel, and returns one of them. The encoders have their own threads,
    /// because rayon's must stay free to draw the frames that the encoders wait for.
    fn write(
        &self,
        frames: impl Iterator<Item = DrawnFrame> + Send,
        bar: &ProgressBar,
    ) -> Result<Option<Image<'static>>> {
        create_folder(&self.folder).with_context(|| self.folder.display().to_string())?;
        let queue = Mutex::new(Some(frames.enumerate()));
        let encode = || {
            let mut last = None;
            let queue = || queue.lock().expect("drawing does not panic");
            loop {
                let Some((number, frame)) = queue().as_mut().and_then(Iterator::next) else {
                    return Ok(last);
                };
                let saved = frame.and_then(|frame| last.insert(frame).save(self.path(number)));
                saved.inspect_err(|_| *queue() = None)?;
                bar.inc(1);
            }
        };
        thread::scope(|scope| {
            let start =
                |_| thread::Builder::new().spawn_scoped(scope, encode).map_err(cannot_start);
            let encoders = (0..rayon::current_num_threads().min(MAX_ENCODERS)).map(start);
            encoders.collect::<io::Result<Vec<_>>>()?.into_iter().try_fold(None, |any, encoder| {
                let last: crate::base::Result<_> = encoder.join().expect("encoding does not panic");
                Ok(last?.or(any))
            })
        })
    }
}
