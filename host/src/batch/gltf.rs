//! Runs a task that bakes a model's textures.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::action::{GltfAction, MipAction};
use super::paths::protect_inputs;
use super::report::{Choice, Contents, Log, TaskContext, TaskReport, no_chain};
use crate::base::{Error, Result};
use crate::device::Device;
use crate::io::gltf::{Content, Document, Model, TextureUse};
use crate::types::{ChainInfo, Image};

/// The most images to bake at once. Each bake is parallel itself, so more would only take memory.
const MAX_CONCURRENT_IMAGES: usize = 16;

/// One image, baked in one way.
struct Job {
    image: usize,
    action: MipAction,
    choice: Choice,
}

struct Baked {
    file: Vec<u8>,
    chain: ChainInfo,
    made_on: String,
}

/// The jobs of a model, and the index of the job for each use.
struct Plan {
    jobs: Vec<Job>,
    uses: Vec<(TextureUse, usize)>,
}

impl Plan {
    fn new(model: &Model, action: &GltfAction) -> Result<Self> {
        let uses = model.uses()?;
        let in_alpha = uses.iter().filter(|usage| usage.slot.content == Content::DataInAlpha);
        let in_alpha = HashSet::<_>::from_iter(in_alpha.map(|usage| usage.image));
        let mut plan = Self { jobs: Vec::new(), uses: Vec::new() };
        let mut slots = Vec::new();
        // Several `images` entries may name the same file, and then they share their jobs.
        let (mut first_of_file, mut first_of_image) = (HashMap::new(), HashMap::new());
        let mut jobs_of_image = HashMap::<_, Vec<usize>>::new();
        for usage in uses {
            let Some((role, action, settings)) =
                action.bake(&usage, in_alpha.contains(&usage.image))?
            else {
                continue;
            };
            let first = || *first_of_file.entry(model.image(usage.image)).or_insert(usage.image);
            let image = *first_of_image.entry(usage.image).or_insert_with(first);
            let known = jobs_of_image.entry(image).or_default();
            let index = known.iter().copied().find(|&index| plan.jobs[index].action == action);
            let index = index.unwrap_or_else(|| {
                let subject = model.image_name(image);
                let warning = action.warning().filter(|_| action.options.normal.is_some());
                let warning = warning.map(|warning| format!("{subject}: {warning}"));
                let choice = Choice { subject, role, settings, warning, stored: None };
                plan.jobs.push(Job { image, action, choice });
                slots.push(BTreeSet::new());
                known.push(plan.jobs.len() - 1);
                plan.jobs.len() - 1
            });
            slots[index].insert(usage.slot.name);
            plan.uses.push((usage, index));
        }
        for (job, slots) in plan.jobs.iter_mut().zip(slots) {
            job.choice.subject += &format!(" in {}", Vec::from_iter(slots).join(" and "));
        }
        Ok(plan)
    }

    /// Bakes several jobs at a time, largest first, so that decoding, the device and Zstandard
    /// overlap. After a failure, no more are started.
    fn bake(&self, model: &Model, device: &Device, max_pixels: u64) -> Result<Vec<Baked>> {
        let results = Vec::from_iter(self.jobs.iter().map(|_| OnceLock::new()));
        let mut order = Vec::from_iter(self.jobs.iter().zip(&results));
        order.sort_by_key(|(job, _)| Reverse(model.image(job.image).len()));
        let next = AtomicUsize::new(0);
        // The size of an image's file stands in for the time that it takes.
        let weights = order.iter().map(|(job, _)| 1 + model.image(job.image).len() as u64);
        let shares = device.progress.among(&Vec::from_iter(weights));
        let order = Vec::from_iter(order.into_iter().zip(shares));
        let workers = rayon::current_num_threads().min(MAX_CONCURRENT_IMAGES).min(order.len());
        let work = || {
            while let Some(((job, result), share)) = order.get(next.fetch_add(1, Relaxed)) {
                let device = &device.for_job(workers, share.clone());
                let name_it = |error: Error| error.in_file(model.image_name(job.image).as_ref());
                if result
                    .get_or_init(|| job.bake(model, device, max_pixels).map_err(name_it))
                    .is_err()
                {
                    next.store(order.len(), Relaxed);
                }
                // A GPU reports nothing on the way. If the work is cancelled, the next job fails.
                let _ = share.meter(1).add(1);
            }
        };
        rayon::scope(|scope| (0..workers).for_each(|_| scope.spawn(|_| work())));
        results.into_iter().filter_map(OnceLock::into_inner).collect()
    }
}

impl Job {
    fn bake(&self, model: &Model, device: &Device, max_pixels: u64) -> Result<Baked> {
        let MipAction { options, container, save, .. } = &self.action;
        let image = Image::read(Cursor::new(model.image(self.image)), max_pixels)?;
        let mut options = options.clone();
        // A grey image cannot be filtered as normals, but the model must still look as it did.
        if image.info().is_grey() && options.normal.take().is_some() {
            options = options.data();
        }
        let options = options.adapted_to(&image, *container, *save)?;
        let chain = device.mip(&image, &options)?;
        drop(image);
        let mut file = Vec::new();
        chain.write_ktx2(&mut file, *save)?;
        Ok(Baked { file, chain: chain.info, made_on: chain.made_on().unwrap_or_default().into() })
    }
}

fn open(input: &Path, action: &GltfAction) -> Result<Document> {
    Document::open(input, action.allowed_folder.as_deref())
}

/// Returns the external buffers and images of the model `input`.
pub fn resources(input: &Path, action: &GltfAction) -> Result<Vec<PathBuf>> {
    open(input, action).and_then(|document| document.files()).map_err(|error| error.in_file(input))
}

/// Returns how each image of the model `input` would be baked.
pub fn choices(input: &Path, action: &GltfAction) -> Result<Vec<Choice>> {
    let plan =
        open(input, action).and_then(Document::load).and_then(|model| Plan::new(&model, action));
    Ok(plan.map_err(|error| error.in_file(input))?.jobs.into_iter().map(|job| job.choice).collect())
}

pub fn run(context: &TaskContext, action: &GltfAction) -> Result<TaskReport> {
    let TaskContext { inputs, output, max_pixels, device, .. } = *context;
    let input = &inputs[0];
    let in_input = |error: Error| error.in_file(input);
    let mut log = Log::start();
    let document = open(input, action).map_err(in_input)?;
    let resources = document.files().map_err(in_input)?;
    let mut model = document.load().map_err(in_input)?;
    let plan = Plan::new(&model, action).map_err(in_input)?;
    log.warn_about(input, model.warnings());
    log.ended("read");

    let baked = plan.bake(&model, device, max_pixels).map_err(in_input)?;
    log.ended("bake");
    let mut made_on = BTreeSet::new();
    // Two jobs may give the same bytes, as when only their wrap modes differ.
    let (mut files, mut indices, mut file_of_job) = (Vec::new(), HashMap::new(), Vec::new());
    for (Job { choice, .. }, Baked { file, chain, made_on: device }) in
        plan.jobs.into_iter().zip(baked)
    {
        log.chose(Choice { stored: Some((chain, file.len() as u64)), ..choice });
        made_on.insert(device);
        file_of_job.push(*indices.entry(Arc::new(file)).or_insert_with_key(|file| {
            files.push(file.clone());
            files.len() - 1
        }));
    }
    let uses = Vec::from_iter(plan.uses.into_iter().map(|(usage, job)| (usage, file_of_job[job])));
    model.replace(&uses, &files, action.keeps_originals).map_err(in_input)?;
    let files = model.into_files(output).map_err(in_input)?;
    let inputs = [&inputs[..1], &resources].concat();
    files.paths().try_for_each(|path| protect_inputs(&inputs, path))?;
    let bytes = files.save()?;
    log.wrote(output);
    // A GPU's name sorts after the CPU's, and is the one to report if both were used.
    let report = log.into_report(no_chain(), Some(made_on.last().map_or("cpu", String::as_str)));
    Ok(TaskReport { bytes: Some(bytes), contents: Contents::Model, ..report })
}
