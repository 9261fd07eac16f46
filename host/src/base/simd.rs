//! Helpers that let the compiler vectorise the CPU's inner loops.

use std::env;
use std::sync::LazyLock;

use oxel_shared::storage::{Raw, Storage};
use oxel_shared::texel::Texel;
use oxel_shared::transfer::Transfer;
use pulp::Arch;

/// Returns the widest instruction set that the CPU has and the variable `OXEL_SIMD` allows.
pub fn arch() -> Arch {
    static ARCH: LazyLock<Arch> = LazyLock::new(|| arch_up_to(env::var("OXEL_SIMD").ok()));
    *ARCH
}

fn arch_up_to(limit: Option<String>) -> Arch {
    match limit.as_deref() {
        Some("none") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Some("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    }
}

/// Compiles each function for each instruction set, and calls the version that [`arch`] picks.
///
/// Unlike a closure given to [`Arch::dispatch`], a function tells the compiler that its slices do
/// not overlap, which its loops need in order to vectorise.
macro_rules! vectorised {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident $(<$generic:ident: $bound:path>)?
            ($($argument:tt: $type:ty),* $(,)?) $(-> $result:ty)? $body:block
    )*) => {$(
        $(#[$attribute])*
        $visibility fn $name $(<$generic: $bound>)? ($($argument: $type),*) $(-> $result)? {
            #[inline(always)]
            fn portable $(<$generic: $bound>)? ($($argument: $type),*) $(-> $result)? $body

            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx2,fma")]
            fn avx512 $(<$generic: $bound>)? ($($argument: $type),*) $(-> $result)? {
                portable($($argument),*)
            }

            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma")]
            fn avx2 $(<$generic: $bound>)? ($($argument: $type),*) $(-> $result)? {
                portable($($argument),*)
            }

            match $crate::base::simd::arch() {
                // SAFETY: pulp makes a `V4` only on a CPU that has these features.
                #[cfg(target_arch = "x86_64")]
                pulp::Arch::V4(_) => unsafe { avx512($($argument),*) },
                // SAFETY: pulp makes a `V3` only on a CPU that has AVX2 and FMA.
                #[cfg(target_arch = "x86_64")]
                pulp::Arch::V3(_) => unsafe { avx2($($argument),*) },
                _ => portable($($argument),*),
            }
        }
    )*};
}
pub(crate) use vectorised;

/// Evaluates `$body` with the value of `$storage` bound to the constant `$constant`, and its texel
/// size bound to `$bytes`. A loop that branches on the format does not vectorise.
macro_rules! with_constant_storage {
    ($storage:expr, $constant:ident, $bytes:ident => $body:expr) => {
        with_constant_storage!(@cases $storage, $constant $bytes $body;
            U8 1, U8 2, U8 4, U16 1, U16 2, U16 4, F16 1, F16 2, F16 4, F32 1, F32 2, F32 4)
    };
    (@cases $storage:expr, $constant:ident $bytes:ident $body:expr;
        $($sample:ident $channels:literal),*) => {{
        use oxel_shared::storage::{Sample, Storage};
        match $storage {
            $(Storage { sample: Sample::$sample, channels: $channels } => {
                const $constant: Storage = Storage { sample: Sample::$sample, channels: $channels };
                const $bytes: usize = $constant.bytes() as usize;
                $body
            })*
            _ => unreachable!("a format has 1, 2 or 4 channels"),
        }
    }};
}
pub(crate) use with_constant_storage;

#[inline(always)]
pub fn to_raw<const BYTES: usize>(texel: &[u8; BYTES]) -> Raw {
    let mut raw = [0; 4];
    for (word, bytes) in raw.iter_mut().zip(texel.chunks(4)) {
        let mut padded = [0; 4];
        padded[..bytes.len()].copy_from_slice(bytes);
        *word = u32::from_le_bytes(padded);
    }
    raw
}

#[inline(always)]
pub fn from_raw<const BYTES: usize>(raw: Raw, texel: &mut [u8; BYTES]) {
    for (bytes, word) in texel.chunks_mut(4).zip(raw) {
        bytes.copy_from_slice(&word.to_le_bytes()[..bytes.len()]);
    }
}

#[inline(always)]
pub fn read<const BYTES: usize>(stored: &[u8], texels: &mut [Texel], f: impl Fn(Raw) -> Texel) {
    for (texel, bytes) in texels.iter_mut().zip(stored.as_chunks::<BYTES>().0) {
        *texel = f(to_raw(bytes));
    }
}

#[inline(always)]
pub fn write<const BYTES: usize>(texels: &[Texel], stored: &mut [u8], f: impl Fn(Texel) -> Raw) {
    for (&texel, bytes) in texels.iter().zip(stored.as_chunks_mut::<BYTES>().0) {
        from_raw(f(texel), bytes);
    }
}

vectorised! {
    /// Applies [`Storage::unpack`] to a row.
    pub fn unpack(storage: Storage, stored: &[u8], texels: &mut [Texel]) {
        with_constant_storage!(storage, STORAGE, BYTES => {
            read::<BYTES>(stored, texels, #[inline(always)] |raw| STORAGE.unpack(raw))
        });
    }

    /// Applies [`Transfer::encode`] to a row.
    pub fn encode(transfer: Transfer, texels: &mut [Texel]) {
        for texel in texels {
            *texel = transfer.encode(*texel);
        }
    }

    /// Applies [`Storage::pack`] to a row.
    pub fn pack(storage: Storage, texels: &[Texel], stored: &mut [u8]) {
        with_constant_storage!(storage, STORAGE, BYTES => {
            write::<BYTES>(texels, stored, #[inline(always)] |texel| STORAGE.pack(texel))
        });
    }
}

/// Prefetches `bytes` into the cache. The hardware prefetcher does not predict a jump to another
/// row.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub fn prefetch(bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    for line in bytes.chunks(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: The instruction is part of SSE, which every x86-64 CPU has. It is only a hint,
        // and neither faults nor changes memory.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()) };
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use pulp::Arch;

    #[test]
    fn the_variable_limits_the_instruction_set() {
        assert!(matches!(super::arch_up_to(Some("none".into())), Arch::Scalar));
        let is_avx2 = matches!(super::arch_up_to(Some("avx2".into())), Arch::V3(_));
        assert_eq!(is_avx2, !matches!(Arch::new(), Arch::Scalar));
    }
}
