//! `oxel`.

use std::borrow::Cow;
use std::error::Error as StdError;
use std::ffi::c_void;
use std::fmt::{Debug, Display};
use std::fs::File;
use std::hash::Hash;
use std::io::{self, BufReader};
use std::ops::Deref;
use std::panic::UnwindSafe;
use std::path::PathBuf;
use std::str::FromStr;

use bytemuck::Pod;
use oxel::gpu::*;
use oxel::*;
use oxel_std::launch::Stream;

signatures! {
    GpuCurves::address: fn(&GpuCurves) -> u64;
    GpuCurves::len: fn(&GpuCurves) -> usize;
    GpuCurves::is_empty: fn(&GpuCurves) -> bool;
    GpuCurves::write: fn(&GpuCurves, &[Curve]) -> Result<()>;
    GpuPolylines::offsets_address: fn(&GpuPolylines) -> u64;
    GpuPolylines::vertices_address: fn(&GpuPolylines) -> u64;
    GpuPolylines::capacity: fn(&GpuPolylines) -> usize;
    GpuPolylines::needed: fn(&GpuPolylines) -> Result<usize>;
    GpuPolylines::download: fn(&GpuPolylines) -> Result<Polylines>;
    GpuChain::info: fn(&GpuChain) -> ChainInfo;
    GpuChain::address: fn(&GpuChain) -> u64;
    GpuChain::base: fn(&GpuChain) -> GpuImage;
    GpuChain::download: fn(&GpuChain) -> Result<Chain>;
    GpuImage::info: fn(&GpuImage) -> ImageInfo;
    GpuImage::address: fn(&GpuImage) -> u64;
    GpuImage::pitch: fn(&GpuImage) -> usize;
    GpuImage::write: fn(&GpuImage, &Image) -> Result<()>;
    GpuImage::download: fn(&GpuImage) -> Result<Image<'static>>;
    GlBuffer::map: fn(&mut GlBuffer, ImageInfo) -> Result<MappedImage>;
    MipPlan::chain_info: fn(&MipPlan) -> ChainInfo;
    MipPlan::alloc_chain: fn(&MipPlan) -> Result<GpuChain>;
    MipPlan::wrap_chain: unsafe fn(&MipPlan, u64) -> Result<GpuChain>;
    MipPlan::run: fn(&MipPlan, &GpuImage, &GpuChain) -> Result<()>;
    MipPlan::run_lower_levels: fn(&MipPlan, &GpuImage, &GpuChain) -> Result<()>;
    FractalPlan::image_info: fn(&FractalPlan) -> ImageInfo;
    FractalPlan::alloc_image: fn(&FractalPlan) -> Result<GpuImage>;
    FractalPlan::run: fn(&FractalPlan, &FractalOptions, &GpuImage) -> Result<()>;
    FractalPlan::start: fn(&FractalPlan, &FractalOptions, &GpuImage) -> Result<()>;
    FractalPlan::refine: fn(&FractalPlan, &GpuImage) -> Result<bool>;
    KuwaharaPlan::image_info: fn(&KuwaharaPlan) -> ImageInfo;
    KuwaharaPlan::alloc_image: fn(&KuwaharaPlan) -> Result<GpuImage>;
    KuwaharaPlan::run: fn(&KuwaharaPlan, &GpuImage, &GpuImage) -> Result<()>;
    ResamplePlan::image_info: fn(&ResamplePlan) -> ImageInfo;
    ResamplePlan::alloc_image: fn(&ResamplePlan) -> Result<GpuImage>;
    ResamplePlan::run: fn(&ResamplePlan, &GpuImage, &GpuImage) -> Result<()>;
    TessellatePlan::alloc_polylines: fn(&TessellatePlan, usize) -> Result<GpuPolylines>;
    TessellatePlan::run: fn(&TessellatePlan, &GpuCurves, &TessellateOptions, &GpuPolylines) ->
        Result<()>;
    TessellatePlan::run_and_grow: fn(&TessellatePlan, &GpuCurves, &TessellateOptions, &mut
        GpuPolylines) -> Result<usize>;
    cards: fn() -> Result<Vec<Card>>;
    Gpu::upload_curves: fn(&Gpu, &[Curve]) -> Result<GpuCurves>;
    Gpu::wrap_curves: unsafe fn(&Gpu, u64, usize) -> Result<GpuCurves>;
    Gpu::wrap_polylines: unsafe fn(&Gpu, u64, usize, u64, usize) -> Result<GpuPolylines>;
    Gpu::register_gl_buffer: unsafe fn(&Gpu, u32) -> Result<GlBuffer>;
    Gpu::fastest: fn() -> Result<Gpu>;
    Gpu::open: fn(u32) -> Result<Gpu>;
    Gpu::with_raw_stream: unsafe fn(&Gpu, *mut c_void) -> Result<Gpu>;
    Gpu::emulator: fn(u64) -> Gpu;
    Gpu::with_new_stream: fn(&Gpu) -> Result<Gpu>;
    Gpu::upload: fn(&Gpu, &Image) -> Result<GpuImage>;
    Gpu::wrap_image: unsafe fn(&Gpu, ImageInfo, u64, usize) -> Result<GpuImage>;
    Gpu::plan_mip: fn(&Gpu, ImageInfo, &MipOptions) -> Result<MipPlan>;
    Gpu::plan_resample: fn(&Gpu, ImageInfo, &ResampleOptions) -> Result<ResamplePlan>;
    Gpu::plan_kuwahara: fn(&Gpu, ImageInfo, &KuwaharaOptions) -> Result<KuwaharaPlan>;
    Gpu::plan_fractal: fn(&Gpu, &FractalOptions) -> Result<FractalPlan>;
    Gpu::plan_tessellate: fn(&Gpu, usize) -> Result<TessellatePlan>;
    Gpu::synchronize: fn(&Gpu) -> Result<()>;
    Chain::info: fn(&Chain) -> ChainInfo;
    Chain::made_on: fn(&Chain) -> Option<&str>;
    Chain::read_from: fn(&Chain) -> Option<&str>;
    Chain::save: fn(&Chain, PathBuf) -> Result<()>;
    Chain::save_with: fn(&Chain, PathBuf, SaveOptions) -> Result<()>;
    Chain::write_ktx2: fn(&Chain, File, SaveOptions) -> Result<()>;
    Chain::write_dds: fn(&Chain, File, SaveOptions) -> Result<()>;
    Chain::open: fn(PathBuf) -> Result<Chain>;
    Chain::open_with_limit: fn(PathBuf, u64) -> Result<Chain>;
    Chain::read: fn(File, u64) -> Result<Chain>;
    Chain::image: fn(&Chain, u32, u32) -> Result<Image<'static>>;
    Chain::stacked: fn(&Chain) -> Result<Image<'static>>;
    Chain::contact_sheet: fn(&Chain) -> Result<Image<'static>>;
    Chain::compare: fn(&Chain, &Chain) -> Result<Vec<Difference>>;
    ChainInfo::format: fn(&ChainInfo) -> Format;
    ChainInfo::color: fn(&ChainInfo) -> Color;
    ChainInfo::alpha: fn(&ChainInfo) -> Alpha;
    ChainInfo::layers: fn(&ChainInfo) -> Layers;
    ChainInfo::is_bottom_up: fn(&ChainInfo) -> bool;
    ChainInfo::bytes: fn(&ChainInfo) -> usize;
    Device::auto: fn() -> Device;
    Device::cpu: fn() -> Device;
    Device::cuda: fn() -> Result<Device>;
    Device::with_progress: fn(Device, fn(f64)) -> Device;
    Device::with_fallback_notice: fn(Device, fn(&Error)) -> Device;
    Device::mip: fn(&Device, &Image, &MipOptions) -> Result<Chain>;
    Device::resample: fn(&Device, &Image, &ResampleOptions) -> Result<Image<'static>>;
    Device::kuwahara: fn(&Device, &Image, &KuwaharaOptions) -> Result<Image<'static>>;
    Device::kuwahara_levels: fn(&Device, &Image, &KuwaharaOptions) -> Result<(Image<'static>,
        Vec<KuwaharaLevel>)>;
    Device::fractal: fn(&Device, &FractalOptions) -> Result<Image<'static>>;
    Device::tessellate: fn(&Device, &[Curve], &TessellateOptions) -> Result<Polylines>;
    Drawing::open: fn(PathBuf, f64) -> Result<Drawing>;
    Drawing::read: fn(File, f64) -> Result<Drawing>;
    Drawing::random: fn(usize, f64) -> Result<Drawing>;
    Drawing::size: fn(&Drawing) -> Vec2;
    Drawing::curves: fn(&Drawing) -> &[Curve];
    Drawing::left_out: fn(&Drawing) -> Vec<String>;
    Drawing::join: fn(&Drawing, &Polylines) -> Result<Polylines>;
    Container::of: fn(PathBuf) -> Result<Container>;
    DEFAULT_MAX_PIXELS: u64;
    FileFormat::of: fn(PathBuf) -> Result<FileFormat>;
    FileFormat::has_alpha: fn(FileFormat) -> bool;
    SaveOptions::new: fn() -> SaveOptions;
    SaveOptions::zstd: fn(SaveOptions, u8) -> SaveOptions;
    SaveOptions::dds_header: fn(SaveOptions, DdsHeader) -> SaveOptions;
    Format::bytes_per_pixel: fn(Format) -> usize;
    Format::bytes_per_block: fn(Format) -> Option<usize>;
    Format::vulkan: fn(Format, Color) -> Option<u32>;
    Format::dxgi: fn(Format, Color) -> Option<u32>;
    Format::has_alpha: fn(Format) -> bool;
    FractalOptions::mandelbrot: fn() -> FractalOptions;
    FractalOptions::julia: fn(f64, f64) -> FractalOptions;
    FractalOptions::size: fn(FractalOptions, u32, u32) -> FractalOptions;
    FractalOptions::center: fn(FractalOptions, f64, f64) -> FractalOptions;
    FractalOptions::width: fn(FractalOptions, f64) -> FractalOptions;
    FractalOptions::zoom: fn(FractalOptions, f64) -> FractalOptions;
    FractalOptions::flip_y: fn(FractalOptions, bool) -> FractalOptions;
    FractalOptions::iterations: fn(FractalOptions, u32) -> FractalOptions;
    FractalOptions::precision: fn(FractalOptions, Precision) -> FractalOptions;
    FractalOptions::palette: fn(FractalOptions, Palette) -> FractalOptions;
    FractalOptions::offset: fn(FractalOptions, f64) -> FractalOptions;
    FractalOptions::passes: fn(FractalOptions, u32) -> FractalOptions;
    FractalOptions::tolerance: fn(FractalOptions, u8) -> FractalOptions;
    FractalOptions::max_pixels: fn(FractalOptions, u64) -> FractalOptions;
    FractalOptions::for_file: fn(FractalOptions, FileFormat) -> FractalOptions;
    FractalOptions::check: fn(&FractalOptions) -> Result<()>;
    FractalOptions::precision_used: fn(&FractalOptions) -> Result<Precision>;
    Image::open: fn(PathBuf) -> Result<Image<'static>>;
    Image::open_with_limit: fn(PathBuf, u64) -> Result<Image<'static>>;
    Image::read: fn(BufReader<File>, u64) -> Result<Image<'static>>;
    Image::save: fn(&Image<'static>, PathBuf) -> Result<()>;
    Image::new: fn(ImageInfo, Vec<u8>) -> Result<Image<'static>>;
    Image::borrowed: fn(ImageInfo, &'static [u8], usize) -> Result<Image<'static>>;
    Image::info: fn(&Image<'static>) -> ImageInfo;
    Image<'static>::packed: fn(&'static Image<'static>) -> Cow<[u8]>;
    Image<'static>::made_on: fn(&'static Image<'static>) -> Option<&'static str>;
    Image::stack: fn(&[Image<'static>]) -> Result<Image<'static>>;
    ImageInfo::new: fn(u32, u32, Format) -> Result<ImageInfo>;
    ImageInfo::width: fn(&ImageInfo) -> u32;
    ImageInfo::height: fn(&ImageInfo) -> u32;
    ImageInfo::format: fn(&ImageInfo) -> Format;
    ImageInfo::color: fn(&ImageInfo) -> Color;
    ImageInfo::alpha: fn(&ImageInfo) -> Alpha;
    ImageInfo::has_alpha: fn(&ImageInfo) -> bool;
    KuwaharaOptions::new: fn() -> KuwaharaOptions;
    KuwaharaOptions::radius: fn(KuwaharaOptions, f64) -> KuwaharaOptions;
    KuwaharaOptions::levels: fn(KuwaharaOptions, u32) -> KuwaharaOptions;
    KuwaharaOptions::sharpness: fn(KuwaharaOptions, f64) -> KuwaharaOptions;
    KuwaharaOptions::eccentricity: fn(KuwaharaOptions, f64) -> KuwaharaOptions;
    KuwaharaOptions::sectors: fn(KuwaharaOptions, u32) -> KuwaharaOptions;
    KuwaharaOptions::smoothing: fn(KuwaharaOptions, f64) -> KuwaharaOptions;
    KuwaharaOptions::noise: fn(KuwaharaOptions, f64) -> KuwaharaOptions;
    KuwaharaOptions::detail: fn(KuwaharaOptions, f64) -> KuwaharaOptions;
    KuwaharaOptions::detail_growth: fn(KuwaharaOptions, f64) -> KuwaharaOptions;
    KuwaharaOptions::detail_threshold: fn(KuwaharaOptions, f64) -> KuwaharaOptions;
    KuwaharaOptions::color: fn(KuwaharaOptions, Color) -> KuwaharaOptions;
    KuwaharaOptions::output_color: fn(KuwaharaOptions, Color) -> KuwaharaOptions;
    KuwaharaOptions::alpha: fn(KuwaharaOptions, Alpha) -> KuwaharaOptions;
    KuwaharaOptions::data: fn(KuwaharaOptions) -> KuwaharaOptions;
    KuwaharaOptions::format: fn(KuwaharaOptions, Format) -> KuwaharaOptions;
    KuwaharaOptions::wrap: fn(KuwaharaOptions, Wrap, Wrap) -> KuwaharaOptions;
    KuwaharaOptions::for_file: fn(KuwaharaOptions, FileFormat) -> KuwaharaOptions;
    KuwaharaOptions::check: fn(&KuwaharaOptions) -> Result<()>;
    Layers::count: fn(Layers) -> u32;
    MipOptions::new: fn() -> MipOptions;
    MipOptions::pyramid: fn() -> MipOptions;
    MipOptions::filter: fn(MipOptions, Filter) -> MipOptions;
    MipOptions::color: fn(MipOptions, Color) -> MipOptions;
    MipOptions::output_color: fn(MipOptions, Color) -> MipOptions;
    MipOptions::alpha: fn(MipOptions, Alpha) -> MipOptions;
    MipOptions::data: fn(MipOptions) -> MipOptions;
    MipOptions::format: fn(MipOptions, Format) -> MipOptions;
    MipOptions::wrap: fn(MipOptions, Wrap, Wrap) -> MipOptions;
    MipOptions::levels: fn(MipOptions, u32) -> MipOptions;
    MipOptions::round: fn(MipOptions, Round) -> MipOptions;
    MipOptions::layers: fn(MipOptions, Layers) -> MipOptions;
    MipOptions::swizzle: fn(MipOptions, Swizzle) -> MipOptions;
    MipOptions::flip_green: fn(MipOptions, bool) -> MipOptions;
    MipOptions::flip_y: fn(MipOptions, bool) -> MipOptions;
    MipOptions::max_size: fn(MipOptions, u32) -> MipOptions;
    MipOptions::normal: fn(MipOptions, Normal) -> MipOptions;
    MipOptions::bleed: fn(MipOptions, bool) -> MipOptions;
    MipOptions::coverage: fn(MipOptions, f32) -> MipOptions;
    MipOptions::tint_levels: fn(MipOptions, bool) -> MipOptions;
    MipOptions::quality: fn(MipOptions, Quality) -> MipOptions;
    MipOptions::fit: fn(MipOptions, Fit) -> MipOptions;
    MipOptions::clamp: fn(MipOptions, bool) -> MipOptions;
    MipOptions::check: fn(&MipOptions) -> Result<()>;
    MipOptions::chain_info: fn(&MipOptions, ImageInfo) -> Result<ChainInfo>;
    ResampleOptions::resize: fn(Size, Filter) -> ResampleOptions;
    ResampleOptions::blur: fn(f64) -> ResampleOptions;
    ResampleOptions::convolve: fn(&[f64], &[f64]) -> ResampleOptions;
    ResampleOptions::decimate: fn(&[f64], &[f64]) -> ResampleOptions;
    ResampleOptions::color: fn(ResampleOptions, Color) -> ResampleOptions;
    ResampleOptions::output_color: fn(ResampleOptions, Color) -> ResampleOptions;
    ResampleOptions::alpha: fn(ResampleOptions, Alpha) -> ResampleOptions;
    ResampleOptions::data: fn(ResampleOptions) -> ResampleOptions;
    ResampleOptions::format: fn(ResampleOptions, Format) -> ResampleOptions;
    ResampleOptions::wrap: fn(ResampleOptions, Wrap, Wrap) -> ResampleOptions;
    ResampleOptions::for_file: fn(ResampleOptions, FileFormat) -> ResampleOptions;
    ResampleOptions::max_pixels: fn(ResampleOptions, u64) -> ResampleOptions;
    ResampleOptions::check: fn(&ResampleOptions) -> Result<()>;
    Curve::line: fn(Vec2, Vec2) -> Curve;
    Curve::quadratic: fn(Vec2, Vec2, Vec2) -> Curve;
    Curve::cubic: fn(Vec2, Vec2, Vec2, Vec2) -> Curve;
    Curve::points: fn(&Curve) -> &[Vec2];
    Curve::least_tolerance: fn(&Curve) -> f32;
    Polylines::vertices: fn(&Polylines) -> &[Vec2];
    Polylines::offsets: fn(&Polylines) -> &[u32];
    Polylines::len: fn(&Polylines) -> usize;
    Polylines::is_empty: fn(&Polylines) -> bool;
    Polylines::made_on: fn(&Polylines) -> &str;
    TessellateOptions::new: fn() -> TessellateOptions;
    TessellateOptions::rule: fn(TessellateOptions, Rule) -> TessellateOptions;
    TessellateOptions::tolerance: fn(TessellateOptions, f32) -> TessellateOptions;
    TessellateOptions::max_vertices: fn(TessellateOptions, u32) -> TessellateOptions;
    TessellateOptions::check: fn(&TessellateOptions) -> Result<()>;
    TessellateOptions::check_count: fn(&TessellateOptions, usize) -> Result<()>;
}

variants! {
    Fit { Resize, Pad, Keep }
    Quality { Fast, Normal, Best }
    Error { File { path: PathBuf, cause: Box<Error> }, Io(io::Error), Decode(String), TooLarge {
        width: u32, height: u32, limit: u64 }, PartialBlocks { width: u32, height: u32, format:
        Format }, OutOfRange(Format), Layer { index: usize, reason: String }, Curve { index: usize,
        reason: String }, TooManyVertices { needed: u64, limit: u32 }, Invalid(String), Gpu(String)
        }
    Container { Ktx2, Dds, Folder }
    DdsHeader { Dx10, Legacy }
    FileFormat { Png, Jpeg, Tga, Bmp, Tiff, WebP, Hdr, Exr, Ktx2, Dds }
    Alpha { Weighted, Premultiply, Premultiplied, Independent }
    Color { Srgb, Linear, Gamma(f32) }
    Format { R8, Rg8, Rgba8, R16, Rg16, Rgba16, R16F, Rg16F, Rgba16F, R32F, Rg32F, Rgba32F, Bgra8,
        Rgb9E5, Bc1, Bc1Rgb, Bc3, Bc4, Bc5, Bc7 }
    Palette { Ocean, Fire, Forest, Dusk, Grey, Classic([u8; 3]), Counts }
    Precision { Auto, F32, F64 }
    Layers { Single, Array(u32), Cube, CubeArray(u32) }
    Normal { Xyz, Xy }
    Round { Down, Up }
    Filter { Nearest, Box, Triangle, Mitchell, CatmullRom, Lanczos3, Kaiser, Min, Max }
    Size { Exact(u32, u32), Width(u32), Height(u32), Scale(f64) }
    Wrap { Clamp, Repeat, Mirror, Mirror101 }
    Rule { Tolerance(f32), Curvature }
}

fields! {
    Level { width: u32, height: u32, layers: u32, rows: u32, pitch: usize, vulkan_format:
        Option<u32>, dxgi_format: Option<u32>, bytes: &'static [u8] }
    LevelInfo { width: u32, height: u32, layers: u32, rows: u32, pitch: usize, offset: usize }
    Difference { psnr: f64, largest: f64 }
    KuwaharaLevel { color: Image<'static>, flow: Image<'static>, anisotropy: Image<'static> }
}

traits! {
    GpuCurves: Send + Sync + UnwindSafe + Clone + Debug;
    GpuPolylines: Send + Sync + UnwindSafe + Clone + Debug;
    GpuChain: Send + Sync + UnwindSafe + Clone + Debug;
    GpuImage: Send + Sync + UnwindSafe + Clone + Debug;
    GlBuffer: UnwindSafe + Debug;
    MappedImage<'static>: Deref + Debug;
    MipPlan: Send + Sync + Debug;
    FractalPlan: Send + Sync + UnwindSafe + Debug;
    KuwaharaPlan: Send + Sync + Debug;
    ResamplePlan: Send + Sync + Debug;
    TessellatePlan: Send + Sync + UnwindSafe + Debug;
    Gpu: Send + Sync + UnwindSafe + From<gpu::Gpu> + Stream + Clone + Display + Debug;
    Swizzle: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash + Default +
        FromStr;
    Chain: Send + Sync + UnwindSafe + Clone + From<&'static Image<'static>> + PartialEq + Eq + Debug;
    ChainInfo: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq;
    Level<'static>: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Eq;
    LevelInfo: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Eq;
    Fit: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash;
    Quality: Send + Sync + UnwindSafe + Clone + Copy + Debug + Default + PartialEq + Eq + Hash;
    Device: Send + Sync + Clone + Debug + From<gpu::Gpu>;
    Drawing: Send + Sync + UnwindSafe + Clone + PartialEq + Debug;
    Error: Send + Sync + Debug + StdError + Display + From<io::Error> +
        From<oxel_std::launch::Error>;
    Container: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash;
    DdsHeader: Send + Sync + UnwindSafe + Clone + Copy + Debug + Default + PartialEq + Eq + Hash;
    FileFormat: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash;
    SaveOptions: Send + Sync + UnwindSafe + Clone + Copy + Debug + Default + PartialEq + Eq + Hash;
    Alpha: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash + Display;
    Color: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Display;
    Format: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash + Display;
    FractalOptions: Send + Sync + UnwindSafe + Clone + Debug + PartialEq;
    Palette: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash;
    Precision: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash + Display;
    Image<'static>: Send + Sync + UnwindSafe + Clone + PartialEq + Eq + Debug;
    ImageInfo: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq;
    Difference: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq;
    KuwaharaLevel: Send + Sync + UnwindSafe + Clone + Debug + PartialEq + Eq;
    KuwaharaOptions: Send + Sync + UnwindSafe + Clone + Debug + PartialEq + Default;
    Layers: Send + Sync + UnwindSafe + Clone + Copy + Debug + Default + PartialEq + Eq + Hash +
        Display;
    MipOptions: Send + Sync + UnwindSafe + Clone + Debug + PartialEq + Default;
    Normal: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Eq + Hash;
    Round: Send + Sync + UnwindSafe + Clone + Copy + Debug + Default + PartialEq + Eq + Hash;
    Filter: Send + Sync + UnwindSafe + Clone + Copy + Debug + Default + PartialEq + Eq + Hash;
    ResampleOptions: Send + Sync + UnwindSafe + Clone + Debug + PartialEq;
    Size: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq;
    Wrap: Send + Sync + UnwindSafe + Clone + Copy + Debug + Default + PartialEq + Eq + Hash;
    Polylines: Send + Sync + UnwindSafe + Clone + PartialEq + Debug;
    Curve: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Pod;
    Rule: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq;
    TessellateOptions: Send + Sync + UnwindSafe + Clone + Debug + PartialEq + Default;
}

fn iterators(device: Device, chain: Chain, lines: Polylines, view: FractalOptions) -> Result<()> {
    fn both_ways<T>(_: impl ExactSizeIterator<Item = T> + DoubleEndedIterator) {}
    fn frames(_: impl Iterator<Item = Result<Image<'static>>> + Send + 'static) {}
    both_ways::<Level>(chain.levels());
    both_ways::<LevelInfo>(chain.info().levels());
    both_ways::<&[Vec2]>(lines.iter().clone());
    let info = ImageInfo::new(1, 1, Format::R8)?;
    frames(device.kuwahara_frames(info, std::iter::empty(), &KuwaharaOptions::new())?);
    frames(device.fractal_passes(&view)?);
    frames(device.fractal_frames(&[view])?);
    Ok(())
}
