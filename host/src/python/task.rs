//! An operation whose result stays in memory.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;

use super::arrays::{Array, Samples};
use super::errors::warning_text;
use super::results::{HostChain, HostImage};
use super::runner::Runner;
use super::{options, tensors};
use crate::base::Result;
use crate::batch::memory::{MemoryTask, Product};
use crate::batch::reader::Reader;
use crate::batch::{EnvTask, env_options, layers};
use crate::ops::env::EnvOptions;
use crate::types::{Image, Prefilter};

/// An input that is in memory.
pub enum Lent {
    Image(Image<'static>),
    Array(Array),
}

impl FromPyObject<'_, '_> for Lent {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        match object.cast::<HostImage>() {
            Ok(image) => Ok(Self::Image(image.get().0.clone())),
            Err(_) => object.extract().map(Self::Array),
        }
    }
}

impl Lent {
    fn image(&self, max_pixels: u64) -> Result<Image<'_>> {
        match self {
            Self::Image(image) => Ok(image.clone()),
            Self::Array(array) => array.image(max_pixels),
        }
    }
}

/// The inputs that are in memory, each with the name that stands in for its path.
type Named = Vec<(PathBuf, Lent)>;

fn images(named: &Named, max_pixels: u64) -> Result<Vec<(PathBuf, Image<'_>)>> {
    named.iter().map(|(name, lent)| Ok((name.clone(), lent.image(max_pixels)?))).collect()
}

#[derive(IntoPyObject)]
enum Made {
    Samples(Samples),
    Image(HostImage),
    Chain(HostChain),
}

#[pyclass(frozen, module = "oxel._native")]
pub struct Task(Arc<MemoryTask>);

#[pymethods]
impl Task {
    #[new]
    fn new(command: &str, texts: Vec<String>, max_pixels: u64) -> Result<Self> {
        let settings = options::settings(&texts)?;
        let task = MemoryTask::new(options::operation(command)?, &settings, max_pixels)?;
        Ok(Self(task.into()))
    }

    /// Returns a warning about a setting that the task ignores or that suits it badly.
    fn warning(&self) -> Option<String> {
        self.0.warning()
    }

    #[staticmethod]
    fn env(
        texts: Vec<String>,
        size: Option<u32>,
        prefilter: &str,
        rotate: f32,
        panorama: bool,
        max_pixels: u64,
    ) -> Result<Self> {
        let settings = options::settings(&texts)?;
        let lobes = Prefilter::ALL.map(|lobe| (lobe.name(), lobe));
        let options = env_options(&settings)?
            .prefilter(options::choose("prefilter", prefilter, &lobes)?)
            .rotate(rotate)
            .panorama(panorama)
            .max_pixels(max_pixels);
        let options = size.into_iter().fold(options, EnvOptions::size);
        Ok(Self(MemoryTask::env(options, &settings)?.into()))
    }

    /// Runs the task on the host. `layers` is `(is_array, is_cube)`. With `as_samples`, an image
    /// is returned as the samples of an array.
    fn run(
        &self,
        py: Python,
        runner: &Runner,
        inputs: Vec<PathBuf>,
        named: Named,
        layers: Option<(bool, bool)>,
        as_samples: bool,
    ) -> PyResult<Made> {
        let layers = layers.map(|(is_array, is_cube)| layers::of(inputs.len(), is_array, is_cube));
        let layers = layers.transpose()?.unwrap_or_default();
        runner.run(py, |worker| {
            let images = images(&named, self.0.max_pixels)?;
            let (product, warnings) =
                self.0.run(&inputs, layers, Reader(&images), &worker.device)?;
            warnings.iter().for_each(|warning| worker.warn(warning_text(warning)));
            Ok(match product {
                Product::Image(image) if as_samples => Made::Samples(Samples::of(image)?),
                Product::Image(image) => Made::Image(HostImage(image)),
                Product::Chain(chain, save) => Made::Chain(HostChain { chain, save }),
            })
        })
    }

    /// Queues the task for a tensor on a GPU. See [`tensors::launch`].
    fn launch<'py>(
        &self,
        library: &Bound<'py, PyAny>,
        tensor: Bound<'py, PyAny>,
        stream: usize,
        device: &str,
        layers: Option<(usize, bool, bool)>,
    ) -> PyResult<tensors::Launched<'py>> {
        let layers = layers.map(|(count, is_array, is_cube)| layers::of(count, is_array, is_cube));
        let layers = layers.transpose()?.unwrap_or_default();
        tensors::launch(&self.0, library, tensor, stream, device, layers)
    }
}

/// Returns the spherical harmonics of an environment.
#[pyfunction]
pub fn harmonics(
    py: Python,
    runner: &Runner,
    inputs: Vec<PathBuf>,
    named: Named,
    texts: Vec<String>,
    rotate: f32,
    max_pixels: u64,
) -> PyResult<[[f32; 3]; 9]> {
    runner.run(py, |worker| {
        let options = env_options(&options::settings(&texts)?)?.rotate(rotate);
        let task = EnvTask::new(inputs, options.max_pixels(max_pixels));
        let images = images(&named, max_pixels)?;
        let (harmonics, warnings) = task.harmonics_in_memory(Reader(&images), &worker.device)?;
        warnings.iter().for_each(|warning| worker.warn(warning_text(warning)));
        Ok(harmonics.coefficients)
    })
}
