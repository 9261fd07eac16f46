//! Progress shows on a terminal, and nowhere else.

use std::ffi::CStr;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;

use oxel::Device;
use oxel::batch::{Operation, Task};

use super::write_model;
use crate::command::Folder;
use crate::support::texture;

/// How long to wait for output before a test fails, in milliseconds.
const PATIENCE: i32 = 60_000;

/// Returns a command that waits for its input on stdin.
fn command(folder: &Folder, arguments: &str) -> Command {
    let mut command = Command::new(Folder::program());
    command.args(arguments.split(' ')).current_dir(folder.path("")).env("TERM", "xterm");
    command.stdin(Stdio::piped()).stdout(Stdio::null());
    command
}

/// A running command whose stderr is a pseudo-terminal.
struct OnTerminal {
    child: Child,
    screen: File,
    shown: String,
}

impl OnTerminal {
    fn start(folder: &Folder, arguments: &str) -> Self {
        let open = |path: &str| {
            File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(path).unwrap()
        };
        let screen = open("/dev/ptmx");
        let mut name = [0_u8; 64];
        // SAFETY: The descriptor is open, and the length is the buffer's.
        unsafe {
            assert_eq!(libc::unlockpt(screen.as_raw_fd()), 0);
            assert_eq!(
                libc::ptsname_r(screen.as_raw_fd(), name.as_mut_ptr().cast(), name.len()),
                0
            );
        }
        let stderr = open(CStr::from_bytes_until_nul(&name).unwrap().to_str().unwrap());
        let child = command(folder, arguments).stderr(stderr).spawn().unwrap();
        Self { child, screen, shown: String::new() }
    }

    /// Reads what the command shows next. Returns false once it has ended.
    fn read(&mut self) -> bool {
        let mut wanted =
            libc::pollfd { fd: self.screen.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: The pointer is to one `pollfd`.
        assert_eq!(unsafe { libc::poll(&mut wanted, 1, PATIENCE) }, 1, "{:?}", self.shown);
        let mut bytes = [0; 4096];
        let count = self.screen.read(&mut bytes).unwrap_or(0);
        self.shown += &String::from_utf8_lossy(&bytes[..count]);
        count > 0
    }

    fn wait_for(&mut self, text: &str, times: usize) {
        while self.shown.matches(text).count() < times {
            assert!(self.read() && self.shown.len() < 1 << 16, "no {text:?} in {:?}", self.shown);
        }
    }

    /// Gives the command its input, and returns all that it has shown when it has succeeded.
    fn finish(&mut self, input: &[u8]) -> &str {
        self.child.stdin.take().unwrap().write_all(input).unwrap();
        while self.read() {}
        assert!(self.child.wait().unwrap().success(), "{:?}", self.shown);
        &self.shown
    }
}

impl Drop for OnTerminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The escape code that erases a line.
const ERASE: &str = "\x1b[2K";

#[test]
fn every_command_shows_that_it_is_working_and_clears_the_line() {
    let folder = Folder::new();
    texture(8, 4, 1).save(folder.path("a.dds")).unwrap();
    fs::write(folder.path("a.svg"), r#"<svg width="9" height="9"><path d="M0 0H9V9"/></svg>"#)
        .unwrap();
    let runs = [
        ("mip - -o mip.ktx2", "a.dds"),
        ("pack --r /dev/stdin:r -o pack.png", "a.dds"),
        ("normal - -o normal.png", "a.dds"),
        ("convert - -o convert.ktx2", "a.dds"),
        ("env - -o env.ktx2", "a.dds"),
        ("blur - -o blur.png --sigma 1", "a.dds"),
        ("tessellate - -o lines.json", "a.svg"),
        ("extract - -o levels", "a.dds"),
        ("compare - a.dds", "a.dds"),
    ];
    let runs = runs.map(|(arguments, input)| (OnTerminal::start(&folder, arguments), input));
    for (mut run, input) in runs {
        run.wait_for("working", 1);
        let shown = run.finish(&folder.read(input));
        let last_line = shown.rsplit(ERASE).next().unwrap();
        assert!(!last_line.contains("working"), "{shown:?}");
        // A warning gets a line of its own.
        let mut messages = shown.match_indices("oxel: ");
        assert!(messages.all(|(at, _)| shown[..at].ends_with(ERASE)), "{shown:?}");
    }
}

#[test]
fn nothing_shows_when_quiet_or_in_a_pipe() {
    let folder = Folder::new();
    let mut quiet = OnTerminal::start(&folder, "mip - -o a.ktx2 -q");
    let mut piped = command(&folder, "mip - -o b.ktx2").stderr(Stdio::piped()).spawn().unwrap();
    // The other two have been waiting for longer than this one.
    OnTerminal::start(&folder, "mip - -o c.ktx2").wait_for("working", 3);
    assert_eq!(quiet.finish(&folder.read("in.png")), "");
    piped.stdin.take().unwrap().write_all(&folder.read("in.png")).unwrap();
    let output = piped.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

/// Each run would take many seconds, and is ended as soon as its bar shows.
#[test]
fn a_slow_encoder_shows_a_bar_in_every_command() {
    let folder = Folder::new();
    texture(1024, 512, 1).save(folder.path("a.dds")).unwrap();
    for command in ["mip a.dds", "convert a.dds", "pack --r a.dds:r --g a.dds:g", "env a.dds"] {
        let slow = "--format astc4x4 --quality best --threads 1 --device cpu";
        OnTerminal::start(&folder, &format!("{command} -o o.ktx2 {slow}")).wait_for("%", 1);
    }
}

#[test]
fn a_models_progress_rises_within_each_texture() {
    let folder = Folder::new();
    texture(64, 64, 1).save(folder.path("a.png")).unwrap();
    texture(32, 32, 2).save(folder.path("b.png")).unwrap();
    write_model(&folder, "a.gltf", &["a.png", "b.png"]);
    let (sender, fractions) = mpsc::channel();
    let device = Device::cpu().with_progress(move |fraction| sender.send(fraction).unwrap());
    let task = Task::new(Operation::Gltf, &[], folder.path("a.gltf"), folder.path("a.glb"));
    task.unwrap().run(&device).unwrap();
    let mut fractions = Vec::from_iter(fractions.try_iter());
    fractions.dedup();
    let is_rising = fractions.len() > 4 && fractions.is_sorted();
    assert!(is_rising && fractions.last() == Some(&1.0), "{fractions:?}");
}
