//! Calls Arm's astcenc, the reference encoder and decoder of ASTC, through its shared library.
//! The structures are those of versions 5.2 and 5.3.

use std::ffi::c_void;
use std::path::Path;
use std::ptr::null_mut;

use libloading::Library;
use oxel::Format;

/// The names of three presets, each with the effort that it stands for.
pub const PRESETS: [(&str, f32); 3] = [("fastest", 0.0), ("medium", 60.0), ("thorough", 98.0)];

const MAP_NORMAL: u32 = 1;
const USE_DECODE_UNORM8: u32 = 2;
const USE_ALPHA_WEIGHT: u32 = 4;
const DECOMPRESS_ONLY: u32 = 16;
const SELF_DECOMPRESS_ONLY: u32 = 32;
const TYPE_U8: u32 = 0;
const TYPE_F32: u32 = 2;
const RGBA: [u32; 4] = [0, 1, 2, 3];

/// What the texels are, which decides the error that an encoder minimises.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// Channels that count equally.
    Data,
    /// Colour that counts in proportion to its alpha.
    Translucent,
    /// A normal map, which is stored with x as luminance and y as alpha.
    Normals,
}

/// Room for an `astcenc_config`, which only the library reads and writes.
type Config = [u64; 32];

/// `astcenc_image`.
#[repr(C)]
struct Image {
    size: [u32; 3],
    data_type: u32,
    slices: *mut *mut c_void,
}

/// `astcenc_block_info`.
#[repr(C)]
struct BlockInfo {
    profile_and_size: [u32; 5],
    is_error: bool,
    is_constant: bool,
    is_hdr: bool,
    is_dual_plane: bool,
    partitions: u32,
    seed_and_second_plane: [u32; 2],
    endpoint_modes: [u32; 4],
    rest: [u32; 1024],
}

type Context = *mut c_void;

/// The loaded library.
#[derive(Clone, Copy)]
pub struct Astcenc {
    config_init: unsafe extern "C" fn(u32, u32, u32, u32, f32, u32, *mut Config) -> u32,
    context_alloc: unsafe extern "C" fn(*const Config, u32, *mut Context) -> u32,
    context_free: unsafe extern "C" fn(Context),
    compress: unsafe extern "C" fn(Context, *mut Image, &[u32; 4], *mut u8, usize, u32) -> u32,
    decompress: unsafe extern "C" fn(Context, *const u8, usize, *mut Image, &[u32; 4], u32) -> u32,
    block_info: unsafe extern "C" fn(Context, &[u8; 16], *mut BlockInfo) -> u32,
}

impl Astcenc {
    /// Loads the library, and never unloads it.
    pub fn load(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: The library's initialisers only fill its tables. The types are the signatures in
        // `astcenc.h`, and the leak keeps the functions alive.
        unsafe {
            let library = Box::leak(Box::new(Library::new(path)?));
            // Older versions lack this, and decode the alpha of sRGB textures differently.
            library.get::<unsafe extern "C" fn(Context) -> u32>("astcenc_compress_cancel")?;
            Ok(Self {
                config_init: *library.get("astcenc_config_init")?,
                context_alloc: *library.get("astcenc_context_alloc")?,
                context_free: *library.get("astcenc_context_free")?,
                compress: *library.get("astcenc_compress_image")?,
                decompress: *library.get("astcenc_decompress_image")?,
                block_info: *library.get("astcenc_get_block_info")?,
            })
        }
    }

    /// Returns a decoder for any blocks of `format`.
    pub fn decoder(self, format: Format, is_srgb: bool) -> Codec {
        self.codec(format, is_srgb, 0.0, DECOMPRESS_ONLY)
    }

    /// Returns an encoder of linear values for the 8-bit decoding mode. It runs on one thread, with
    /// the `effort` of one of the [`PRESETS`].
    pub fn encoder(self, format: Format, effort: f32, content: Content) -> Codec {
        let flags = match content {
            Content::Data => 0,
            Content::Translucent => USE_ALPHA_WEIGHT,
            Content::Normals => MAP_NORMAL,
        };
        self.codec(format, false, effort, flags | USE_DECODE_UNORM8 | SELF_DECOMPRESS_ONLY)
    }

    fn codec(self, format: Format, is_srgb: bool, effort: f32, flags: u32) -> Codec {
        let block_size @ [width, height] = format.block_size();
        let profile = u32::from(!is_srgb);
        let mut config = [0; 32];
        let mut context = null_mut();
        // SAFETY: `config` is larger than the structure that the first call writes and the second
        // reads.
        unsafe {
            assert_eq!(
                (self.config_init)(profile, width, height, 1, effort, flags, &mut config),
                0
            );
            assert_eq!((self.context_alloc)(&config, 1, &mut context), 0);
        }
        Codec { library: self, context, block_size, is_normal: flags & MAP_NORMAL != 0 }
    }
}

/// An encoder or a decoder for one block size.
pub struct Codec {
    library: Astcenc,
    context: Context,
    block_size: [u32; 2],
    is_normal: bool,
}

impl Codec {
    /// Encodes an image of that `width`.
    pub fn encode(&self, texels: &[[u8; 4]], width: u32) -> Vec<u8> {
        let height = texels.len() as u32 / width;
        let [columns, rows] =
            [0, 1].map(|axis| [width, height][axis].div_ceil(self.block_size[axis]));
        let mut blocks = vec![0; 16 * columns as usize * rows as usize];
        let mut slice = texels.as_ptr().cast_mut().cast();
        let mut image = Image { size: [width, height, 1], data_type: TYPE_U8, slices: &mut slice };
        let swizzle = if self.is_normal { [0, 0, 0, 1] } else { RGBA };
        // SAFETY: `image` describes `texels`, which the library only reads, and `blocks` has the
        // stated length. No other thread can use the context.
        let status = unsafe {
            (self.library.compress)(
                self.context,
                &mut image,
                &swizzle,
                blocks.as_mut_ptr(),
                blocks.len(),
                0,
            )
        };
        assert_eq!(status, 0);
        blocks
    }

    /// Decodes an image in the mode `decode_unorm8`.
    pub fn decode(&self, blocks: &[u8], width: u32, height: u32) -> Vec<[u8; 4]> {
        self.decode_as(TYPE_U8, blocks, width, height)
    }

    /// Decodes an image in the mode `decode_float16`.
    pub fn decode_floats(&self, blocks: &[u8], width: u32, height: u32) -> Vec<[f32; 4]> {
        self.decode_as(TYPE_F32, blocks, width, height)
    }

    fn decode_as<T: Copy + Default>(
        &self,
        data_type: u32,
        blocks: &[u8],
        width: u32,
        height: u32,
    ) -> Vec<[T; 4]> {
        let mut texels = vec![[T::default(); 4]; width as usize * height as usize];
        let mut slice = texels.as_mut_ptr().cast();
        let mut image = Image { size: [width, height, 1], data_type, slices: &mut slice };
        // SAFETY: `image` describes `texels`, whose type both callers match with `data_type`. The
        // library checks the length of `blocks`, and no other thread can use the context.
        let status = unsafe {
            (self.library.decompress)(
                self.context,
                blocks.as_ptr(),
                blocks.len(),
                &mut image,
                &RGBA,
                0,
            )
        };
        assert_eq!(status, 0);
        texels
    }

    /// Returns the number of `blocks` that are illegal, or that hold HDR.
    pub fn count_errors(&self, blocks: &[u8]) -> usize {
        let is_error = |block: &&[u8; 16]| {
            // SAFETY: Zero is valid for every field, and the structure is larger than the
            // library's.
            let info = unsafe {
                let mut info: BlockInfo = std::mem::zeroed();
                assert_eq!((self.library.block_info)(self.context, block, &mut info), 0);
                info
            };
            // With an LDR profile, the library never sets `is_hdr`.
            let modes = &info.endpoint_modes[..info.partitions as usize];
            let has_hdr_mode = modes.iter().any(|mode| [2, 3, 7, 11, 14, 15].contains(mode));
            info.is_error || has_hdr_mode || info.is_constant && block[1] & 2 != 0
        };
        blocks.as_chunks().0.iter().filter(is_error).count()
    }
}

impl Drop for Codec {
    fn drop(&mut self) {
        // SAFETY: `Astcenc::codec` allocated the context, and nothing else frees it.
        unsafe { (self.library.context_free)(self.context) };
    }
}
