//! Runs operations from files to files, as the `oxel` command does, on one file or a whole folder.
//!
//! ```no_run
//! use std::sync::atomic::AtomicBool;
//!
//! use oxel::batch::{Batch, Event, Operation, Rules, Setting};
//! use oxel::{Device, Format};
//!
//! let plan = Batch::new(Operation::Mip, ["art"], "baked")
//!     .settings([Setting::Format(Format::Bc7), Setting::Bleed])
//!     .rules(Rules::open(Operation::Mip, "textures.toml")?)
//!     .plan()?;
//! let cancel = AtomicBool::new(false);
//! let summary = plan.run(&Device::auto(), &cancel, |event| {
//!     if let Event::Failed { error, .. } = event {
//!         eprintln!("{error}");
//!     }
//! })?;
//! println!("{} written, {} up to date", summary.written, summary.up_to_date);
//! # Ok::<(), oxel::Error>(())
//! ```
//!
//! [`BatchPlan::run`] performs three steps that you can also call separately. [`BatchPlan::check`] finds out
//! whether a task's output is stale, [`Task::run`] runs the task on any thread or machine, and
//! [`BatchPlan::record`] records the result.

mod action;
mod channel_input;
mod convert;
#[cfg(feature = "cli")]
pub(crate) mod curves;
#[cfg(feature = "cli")]
pub(crate) mod describe;
mod env;
mod evidence;
mod filter;
#[cfg(feature = "cli")]
pub(crate) mod fractal;
mod gltf;
pub(crate) mod layers;
#[cfg(feature = "python")]
pub(crate) mod memory;
mod mip;
mod names;
mod operation;
pub(crate) mod paths;
mod patterns;
mod plan;
pub(crate) mod reader;
mod report;
mod role;
mod rule;
mod rules;
mod schedule;
pub(crate) mod setting;
mod siblings;
mod source;
mod state;
mod survey;
mod target;
mod task;
pub(crate) mod value;

#[cfg(feature = "cli")]
pub(crate) use action::{ENV_KEYS, env_options, kuwahara_options, save_options};
pub use channel_input::ChannelInput;
pub use env::EnvTask;
pub use operation::Operation;
pub use plan::{Batch, BatchPlan};
pub use report::{Choice, TaskReport, Warning};
pub use role::{Role, Target};
pub use rule::FileRule;
pub use rules::Rules;
pub use schedule::{Event, Summary};
pub use setting::Setting;
pub use state::Stale;
pub use task::Task;
