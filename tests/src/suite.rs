//! oxel's tests. Those that need a GPU are ignored: `--ignored cuda` runs them.

#[macro_use]
mod support;

mod bake;
mod cancel;
mod cli;
mod command;
mod compress;
mod containers;
mod cube;
mod endurance;
mod engines;
mod env;
mod files;
mod fractal;
mod gltf;
mod kit;
mod kuwahara;
mod layers;
mod material;
mod mip;
#[cfg(target_os = "linux")]
mod mishaps;
mod mutations;
mod properties;
mod random_flags;
mod release;
mod resample;
mod resident;
mod tessellate;
