//! A full disk, a kill and too little memory, in each command that writes textures and with each
//! encoder. The outputs must be all old or all new.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use oxel_reference::pixels::{assorted, scenery};
use serde_json::json;
use walkdir::WalkDir;

use super::run_with_limits;
use crate::command::Folder;

const COMMANDS: [&str; 15] = [
    "env sky.png -o out/a.ktx2 --size 8 --prefilter ggx --sh out/a.json",
    "env sky.png -o out/ --size 16 --levels 2",
    "gltf in.gltf -o out/a.gltf",
    "gltf in.gltf -o out/a.glb",
    "pack --r a.png:r --g sky.png:g --size 32x32 -o out/a.ktx2",
    "normal a.png -o out/a.dds",
    "convert a.ktx2 -o out/a.dds",
    "convert a.ktx2 -o out/a.ktx2 --format bc1 --zstd",
    "mip a.png -o out/a.dds --format bc3",
    "mip a.png -o out/a.ktx2 --format bc7 --rdo",
    "mip a.png -o out/a.ktx2 --format bc6h",
    "mip a.png -o out/a.astc --format astc4x4",
    "mip a.png -o out/a.ktx2 --format etc2-rgba",
    "mip a.png -o out/a.ktx2 --format uastc",
    "mip a.png -o out/a.ktx2 --format etc1s",
];

type Files = BTreeMap<PathBuf, Vec<u8>>;

/// A command in a folder that holds its inputs, and an old file in place of each output.
struct Trial {
    folder: Folder,
    command: String,
    old: Files,
    new: Files,
}

impl Trial {
    fn new(command: &str) -> Self {
        let folder = Folder::new();
        assorted(32, 32, 1).save(folder.path("a.png")).unwrap();
        scenery(64, 32, 1).save(folder.path("sky.png")).unwrap();
        scenery(4, 4, 1).save(folder.path("tiny.png")).unwrap();
        folder.succeed("mip a.png -o a.ktx2");
        let model = json!({
            "asset": {"version": "2.0"},
            "images": [{"uri": "tiny.png"}, {"uri": "a.png"}],
            "textures": [{"source": 0}, {"source": 1}],
            "materials": [{"emissiveTexture": {"index": 0}, "occlusionTexture": {"index": 1}}],
        });
        fs::write(folder.path("in.gltf"), model.to_string()).unwrap();

        let command = format!("{command} --quality fast --device cpu --threads 2 -q");
        folder.succeed(&command);
        let new = outputs(&folder);
        let old = Files::from_iter(new.keys().map(|path| (path.clone(), b"old".to_vec())));
        Self { folder, command, old, new }
    }

    /// Runs the command under each of the `limits` until it succeeds, which the first must prevent.
    /// Calls `check` with the exit code and the message of each failure.
    fn run(&self, limits: impl Iterator<Item = String>, check: impl Fn(Option<i32>, &str) -> bool) {
        for (failures, limit) in limits.enumerate() {
            self.old.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
            let (code, message) = run_with_limits(&self.folder, &limit, &self.command);
            let context = format!("{limit}; oxel {}: {code:?}, {message}", self.command);
            if code == Some(0) {
                assert!(failures > 0 && outputs(&self.folder) == self.new, "{context}");
                return;
            }
            let found = outputs(&self.folder);
            // Memory can also run out while a finished output is being described.
            let is_done = found == self.new && message.contains("out of memory");
            assert!(check(code, &message) && (found == self.old || is_done), "{context}");
        }
        panic!("oxel {} never succeeded", self.command);
    }
}

fn outputs(folder: &Folder) -> Files {
    // Where a file cannot be unnamed, a killed run may leave its temporary file.
    let unnamed =
        fs::File::options().write(true).custom_flags(libc::O_TMPFILE).open(folder.path(""));
    let entries = WalkDir::new(folder.path("out")).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| {
        let is_temporary = entry.file_name().to_string_lossy().starts_with(".oxel-");
        entry.file_type().is_file() && (unnamed.is_ok() || !is_temporary)
    });
    files.map(|file| (file.path().into(), fs::read(file.path()).unwrap())).collect()
}

/// Returns shell commands that limit a file to 0, 512, 1024, 2048... bytes.
fn file_limits(prefix: &str) -> impl Iterator<Item = String> {
    (0..10).map(move |power| format!("{prefix}; ulimit -f {}", (1 << power) / 2))
}

fn is_one_line(message: &str) -> bool {
    message.starts_with("oxel: ") && message.lines().count() == 1
}

/// glibc aborts by itself if memory runs out within a few kilobytes of a thread's start.
fn is_glibcs_abort(code: Option<i32>, message: &str) -> bool {
    code.is_none() && message.contains("failed to register TLS destructor: out of memory")
}

#[test]
fn a_full_disk_keeps_every_old_output() {
    for command in COMMANDS {
        Trial::new(command).run(file_limits("trap '' XFSZ"), |code, message| {
            let names_the_file = message.starts_with("oxel: out/");
            code == Some(1)
                && is_one_line(message)
                && names_the_file
                && message.contains("too large")
        });
    }
}

/// Unless it is ignored, the signal for a file that is too large kills the process in mid-write.
#[test]
fn a_kill_while_writing_keeps_every_old_output() {
    for command in COMMANDS {
        Trial::new(command).run(file_limits("ulimit -c 0"), |code, _| code.is_none());
    }
}

#[test]
fn too_little_memory_keeps_every_old_output() {
    for command in COMMANDS {
        let limits = (4000..40_000).step_by(400).map(|limit| format!("ulimit -d {limit}"));
        Trial::new(command).run(limits, |code, message| {
            let has_cause =
                ["allocate", "memory", "cannot start"].map(|cause| message.contains(cause));
            code == Some(1) && is_one_line(message) && has_cause.contains(&true)
                || is_glibcs_abort(code, message)
        });
    }
}

/// A batch prints a line for each file that fails, and keeps the others.
#[test]
fn a_batch_with_too_little_memory_leaves_only_whole_outputs() {
    let folder = Folder::new();
    for seed in 0..3 {
        assorted(32, 32, seed).save(folder.path(&format!("art/{seed}.png"))).unwrap();
    }
    let command = "mip art -o out --force --device cpu --threads 2 -q";
    folder.succeed(command);
    let textures =
        || outputs(&folder).into_iter().filter(|(path, _)| !path.ends_with(".oxel-state.jsonl"));
    let whole = Files::from_iter(textures());
    let succeeds = |limit: &u32| {
        fs::remove_dir_all(folder.path("out")).unwrap();
        fs::create_dir(folder.path("out")).unwrap();
        let (code, message) = run_with_limits(&folder, &format!("ulimit -d {limit}"), command);
        let is_clean = matches!(code, Some(0 | 1)) && message.lines().all(is_one_line);
        assert!(is_clean || is_glibcs_abort(code, &message), "{limit}: {code:?}, {message}");
        assert!(textures().all(|(path, bytes)| whole[&path] == bytes), "{limit}");
        code == Some(0) && textures().count() == 3
    };
    let successes = (4000..24_000).step_by(500).filter(succeeds).count();
    assert!((1..40).contains(&successes), "{successes}");
}
