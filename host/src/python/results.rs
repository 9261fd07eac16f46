//! The images and chains that Python holds.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use serde_json::json;

use super::arrays::{Array, Samples};
use super::options;
use super::runner::{Runner, Worker};
use crate::base::{Result, require};
use crate::batch::{Operation, Setting, describe, save_options};
use crate::device::Device;
use crate::io::container::SaveOptions;
use crate::io::encode;
use crate::ops::resample::{ResampleOptions, Size};
use crate::types::{Chain, ChainInfo, FileFormat, Filter, Image};

/// The longest side of a notebook's preview.
const PREVIEW_SIDE: u32 = 1024;

#[pyclass(frozen, module = "oxel._native")]
pub struct HostImage(pub Image<'static>);

fn warn_about(worker: &Worker, path: &Path, warnings: &[String]) {
    warnings.iter().for_each(|warning| worker.warn(format!("{}: {warning}", path.display())));
}

#[pymethods]
impl HostImage {
    #[new]
    fn new(py: Python, runner: &Runner, array: Array) -> PyResult<Self> {
        runner.run(py, |_| Ok(Self(array.image(u64::MAX)?.into_owned())))
    }

    #[staticmethod]
    fn open(py: Python, runner: &Runner, path: PathBuf, max_pixels: u64) -> PyResult<Self> {
        runner.run(py, |worker| {
            let image = Image::open_with_limit(&path, max_pixels)?;
            warn_about(worker, &path, image.warnings());
            Ok(Self(image))
        })
    }

    fn describe(&self) -> String {
        let (text, mut json) = describe::image_info(self.0.info());
        json["text"] = json!(text);
        json["device"] = json!(self.0.made_on());
        json.to_string()
    }

    fn samples(&self, py: Python, runner: &Runner) -> PyResult<Samples> {
        runner.run(py, |_| Samples::of(self.0.converted()?))
    }

    fn save(&self, py: Python, runner: &Runner, path: PathBuf) -> PyResult<()> {
        runner.run(py, |worker| {
            self.0.save(&path)?;
            if self.0.info().has_alpha() && !FileFormat::of(&path)?.has_alpha() {
                worker.warn(format!("{} cannot hold alpha", path.display()));
            }
            Ok(())
        })
    }

    /// Returns an 8-bit PNG that is small enough to keep in a notebook.
    fn preview(&self, py: Python, runner: &Runner) -> PyResult<Vec<u8>> {
        runner.run(py, |_| {
            let info = self.0.info();
            let scale = (f64::from(PREVIEW_SIDE) / f64::from(info.width.max(info.height))).min(1.0);
            // TGA has PNG's channels and alpha, but only 8 bits.
            let options = ResampleOptions::resize(Size::Scale(scale), Filter::Box);
            let small = Device::cpu().resample(&self.0, &options.for_file(FileFormat::Tga))?;
            let mut png = Cursor::new(Vec::new());
            encode::write(&small.info(), &small.packed(), image::ImageFormat::Png, &mut png)?;
            Ok(png.into_inner())
        })
    }
}

/// A chain's description, and how to save it.
#[pyclass(frozen, module = "oxel._native")]
pub struct Layout {
    pub info: ChainInfo,
    pub save: SaveOptions,
    pub made_on: Option<String>,
}

#[pymethods]
impl Layout {
    fn describe(&self) -> String {
        let ChainInfo { format, color, .. } = self.info;
        let (text, mut json) = describe::chain(self.info);
        let level = |level: crate::types::LevelInfo| {
            json!([level.width, level.height, level.rows, level.pitch, level.offset])
        };
        json["text"] = json!(text);
        json["device"] = json!(self.made_on);
        json["layout"] = self.info.levels().map(level).collect();
        json["vulkan_format"] = json!(format.vulkan(color));
        json["dxgi_format"] = json!(format.dxgi(color));
        json.to_string()
    }

    /// Returns the chain whose packed levels are `bytes`.
    fn filled(&self, py: Python, bytes: PyBuffer<u8>) -> PyResult<HostChain> {
        let bytes = bytes.to_vec(py)?;
        let fill = |levels: Vec<&mut [u8]>| {
            require!(bytes.len() == self.info.bytes(), "the bytes are not this chain's");
            for (level, target) in self.info.levels().zip(levels) {
                target.copy_from_slice(&bytes[level.offset..][..target.len()]);
            }
            Ok(())
        };
        let chain = Chain { made_on: self.made_on.clone(), ..Chain::filled(self.info, fill)? };
        Ok(HostChain { chain, save: self.save })
    }
}

#[pyclass(frozen, module = "oxel._native")]
pub struct HostChain {
    pub chain: Chain,
    pub save: SaveOptions,
}

#[pymethods]
impl HostChain {
    #[staticmethod]
    fn open(py: Python, runner: &Runner, path: PathBuf, max_pixels: u64) -> PyResult<Self> {
        runner.run(py, |worker| {
            let chain = Chain::open_with_limit(&path, max_pixels)?;
            warn_about(worker, &path, chain.warnings());
            Ok(Self { chain, save: SaveOptions::new() })
        })
    }

    /// Returns a chain whose only level is `image`.
    #[staticmethod]
    fn of(image: &HostImage) -> Self {
        Self { chain: Chain::opened_as(image.0.clone()), save: SaveOptions::new() }
    }

    fn layout(&self) -> Layout {
        Layout { info: self.chain.info, save: self.save, made_on: self.chain.made_on.clone() }
    }

    /// Returns a copy of a level's bytes.
    fn level(&self, index: usize) -> Option<Samples> {
        let bytes = self.chain.levels().nth(index)?.bytes;
        Some(Samples::new(bytes.into(), vec![bytes.len()], "|u1"))
    }

    fn image(&self, py: Python, runner: &Runner, level: u32, layer: u32) -> PyResult<HostImage> {
        runner.run(py, |_| self.chain.image(level, layer).map(HostImage))
    }

    fn stacked(&self, py: Python, runner: &Runner) -> PyResult<HostImage> {
        runner.run(py, |_| self.chain.stacked().map(HostImage))
    }

    fn contact_sheet(&self, py: Python, runner: &Runner) -> PyResult<HostImage> {
        runner.run(py, |_| self.chain.contact_sheet().map(HostImage))
    }

    fn save(&self, py: Python, runner: &Runner, path: PathBuf, texts: Vec<String>) -> PyResult<()> {
        runner.run(py, |_| self.chain.save_with(&path, self.save_options(&texts, &path)?))
    }

    /// Returns the JSON of `oxel compare`, without the names of the files.
    fn compare(&self, py: Python, runner: &Runner, other: &Self) -> PyResult<String> {
        runner.run(py, |worker| {
            let chains = [&self.chain, &other.chain];
            let names = ["the first", "the second"];
            let (_, json) = describe::comparison(chains, names, |warning| worker.warn(warning))?;
            Ok(json.to_string())
        })
    }
}

impl HostChain {
    /// Returns the chain's own options, with those in `texts` in their place.
    fn save_options(&self, texts: &[String], path: &Path) -> Result<SaveOptions> {
        let settings = options::settings(texts)?;
        Operation::Mip.check_each(&settings)?;
        let asked = save_options(&settings, path)?;
        let has_header = settings.iter().any(|setting| matches!(setting, Setting::DdsHeader(_)));
        let dds_header = if has_header { asked.dds_header } else { self.save.dds_header };
        Ok(SaveOptions { zstd: asked.zstd.or(self.save.zstd), dds_header })
    }
}
