//! Frames that oxel has drawn, to numbered pictures, an animated PNG or bare pixels.

use std::io::{self};
use std::path::{Path, PathBuf, is_separator};
use std::sync::Mutex;
use std::thread;

use crate::base::pending::create_folder;
use crate::cli::common::Common;
use crate::cli::errors::Usage;
use crate::cli::progress;
use crate::cli::stdio::is_dash;
use crate::cli::video::{self, Written};
use crate::io::apng::save_animated_png;
use crate::types::{FileFormat, Image};
use anyhow::{Context, Result};
use indicatif::ProgressBar;

/// More would hold many frames in memory, and wait for the disk.
const MOST_ENCODERS: usize = 16;

type Frame = crate::base::Result<Image<'static>>;

pub struct Movie<'a> {
    path: &'a Path,
    kind: Kind,
}

enum Kind {
    Raw,
    AnimatedPng,
    Numbered(Names, FileFormat),
}

impl<'a> Movie<'a> {
    /// What `path` asks for, unless that is one picture.
    pub fn of(path: &'a Path, is_animated: bool) -> Result<Option<Self>, Usage> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let is_device = path.exists() && !path.is_dir() && !path.is_file();
        let kind = match (Names::of(path, is_animated), extension.to_str().unwrap_or_default()) {
            (Some(names), _) => {
                let file = FileFormat::of(names.path(0))?;
                Kind::Numbered(names, file)
            }
            (_, "apng") => Kind::AnimatedPng,
            (_, "png") if is_animated => Kind::AnimatedPng,
            (_, "rgba" | "raw") => Kind::Raw,
            (_, "") if is_dash(path) || is_device => Kind::Raw,
            _ if !is_animated => return Ok(None),
            _ => Err(Usage(format!(
                "{}: frames go to a .png, a folder/, a name with %04d in it, a .rgba file, or -",
                path.display()
            )))?,
        };
        Ok(Some(Self { path, kind }))
    }

    /// The kind of each file, if each frame is one.
    pub fn pictures(&self) -> Option<FileFormat> {
        if let Kind::Numbered(_, file) = self.kind { Some(file) } else { None }
    }

    /// Writes the `count` of `frames`. It gives nothing if a pipe's reader has had enough.
    pub fn write(
        &self,
        frames: impl Iterator<Item = Frame> + Send,
        count: usize,
        fps: u16,
        common: &Common,
    ) -> Result<Option<Written>> {
        let bar = progress::frames(Some(count as u64), common);
        let name = video::name(self.path, "stdout");
        let last = match &self.kind {
            Kind::Raw => return video::write(video::open(self.path)?, frames, &name, bar),
            Kind::AnimatedPng => {
                let mut sample = None;
                let frames = frames.inspect(|frame| {
                    sample = frame.as_ref().ok().cloned();
                    bar.inc(1);
                });
                save_animated_png(self.path, frames, count as u32, fps)?;
                sample
            }
            Kind::Numbered(names, _) => {
                let last = names.write(frames, &bar)?;
                if names.path(count).exists() {
                    let next = names.path(count).display().to_string();
                    bar.suspend(|| {
                        common.note(&format!("warning: {next} is from an earlier, longer run"))
                    });
                }
                last
            }
        };
        Ok(Some(Written::new(name, last, bar, false)))
    }
}

/// A folder, and what stands on either side of the number in its files' names.
struct Names {
    folder: PathBuf,
    before: String,
    digits: usize,
    after: String,
}

impl Names {
    /// For a folder, or a name with `%d` or `%0Nd` in it, as ffmpeg takes.
    fn of(path: &Path, is_animated: bool) -> Option<Self> {
        if path.to_string_lossy().ends_with(is_separator) {
            return Self::of(&path.join("frame_%05d.png"), is_animated);
        }
        let name = path.file_name()?.to_str()?;
        name.match_indices('%').find_map(|(at, _)| {
            let (digits, after) = name[at + 1..].split_once('d')?;
            // Not `%20d`, which is a space in the name of a file from the web.
            let starts_word = after.starts_with(char::is_alphabetic);
            let is_percentage = name[..at].ends_with(|last: char| last.is_ascii_digit());
            let digits = match digits.as_bytes() {
                // Nor `100%done`.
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

    /// The encoders are not rayon's threads, which must stay free to draw the frames that they wait
    /// for.
    fn write(
        &self,
        frames: impl Iterator<Item = Frame> + Send,
        bar: &ProgressBar,
    ) -> Result<Option<Image<'static>>> {
        create_folder(&self.folder).with_context(|| self.folder.display().to_string())?;
        let queue = Mutex::new(Some(frames.enumerate()));
        let encode = || {
            let (mut last, queue) = (None, || queue.lock().expect("drawing does not panic"));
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
            let start = |_| thread::Builder::new().spawn_scoped(scope, encode);
            let encoders = (0..rayon::current_num_threads().min(MOST_ENCODERS)).map(start);
            encoders.collect::<io::Result<Vec<_>>>()?.into_iter().try_fold(None, |any, encoder| {
                let last: crate::base::Result<_> = encoder.join().expect("encoding does not panic");
                Ok(last?.or(any))
            })
        })
    }
}
