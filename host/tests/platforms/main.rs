//! Tests what differs between operating systems. It is apart from the main suite so that it is
//! quick to compile for another target, as `.ci/cross` does.

mod folder;
mod maths;
mod open_outputs;
mod paths;
mod pipes;
mod stack;
mod wildcards;
