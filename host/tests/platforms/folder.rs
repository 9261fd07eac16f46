//! Running the `oxel` command in a folder of its own.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::{env, fs, thread};

use oxel::{Format, Image, ImageInfo};
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    /// Creates a folder with an image at each of `names`. No two images are the same.
    pub fn with_images(names: &[&str]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (seed, name) in (0..).zip(names) {
            let mut pixels = vec![0; 8 * 8 * 4];
            fastrand::Rng::with_seed(seed).fill(&mut pixels);
            let image = Image::new(ImageInfo::new(8, 8, Format::Rgba8).unwrap(), pixels).unwrap();
            image.save(folder.path(name)).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    /// Returns the command with `arguments`, which are split at each space unless there is a `|`.
    pub fn command(&self, arguments: &str) -> Command {
        let program = env::var_os("OXEL_UNDER_TEST").unwrap_or(env!("CARGO_BIN_EXE_oxel").into());
        let mut command = Command::new(program);
        command.args(arguments.split(if arguments.contains('|') { '|' } else { ' ' }));
        command.args(["--device", "cpu"]).current_dir(self.0.path());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Expects success, and returns stdout.
    pub fn succeed(&self, arguments: &str) -> String {
        String::from_utf8(stdout_of(self.command(arguments).output().unwrap())).unwrap()
    }

    /// Sends `input` to the command through a pipe. Expects success, and returns stdout.
    pub fn pipe(&self, input: &[u8], arguments: &str) -> Vec<u8> {
        let mut child = self.command(arguments).stdin(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            stdout_of(child.wait_with_output().unwrap())
        })
    }

    /// Expects that exit code, a message with `cause` in it, and no new file.
    pub fn refuse(&self, arguments: &str, code: i32, cause: &str) {
        let before = self.names("");
        let Output { status, stderr, .. } = self.command(arguments).output().unwrap();
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(status.code() == Some(code) && stderr.contains(cause), "{status}: {stderr}");
        assert_eq!(self.names(""), before);
    }
}

pub fn stdout_of(Output { status, stdout, stderr }: Output) -> Vec<u8> {
    assert!(status.success(), "{status}: {}", String::from_utf8_lossy(&stderr));
    stdout
}
