//! Running the `oxel` command in a folder of its own.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use oxel::{Chain, Format};
use oxel_reference::pixels;
use tempfile::TempDir;

/// A folder that holds `in.png`, 37×20 with alpha.
pub struct Folder(TempDir);

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let pixels = pixels::patchy(37, 20, Format::Rgba8, 3);
        image::save_buffer(
            folder.path("in.png"),
            &pixels.packed(),
            37,
            20,
            image::ColorType::Rgba8,
        )
        .unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn chain(&self, name: &str) -> Chain {
        Chain::open(self.path(name)).unwrap()
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// A bundle names its own copy of the command.
    pub fn program() -> OsString {
        env::var_os("OXEL_UNDER_TEST").unwrap_or(env!("CARGO_BIN_EXE_oxel-under-test").into())
    }

    pub fn run(&self, arguments: &str) -> Run {
        let output = Command::new(Self::program())
            .args(arguments.split(' '))
            .current_dir(self.0.path())
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn succeed(&self, arguments: &str) -> String {
        let run = self.run(arguments);
        assert_eq!((run.code, &*run.stderr), (0, ""), "{arguments}");
        run.stdout
    }

    /// Expects success with one warning, and returns it.
    pub fn warn(&self, arguments: &str) -> String {
        let Run { code, stderr, .. } = self.run(arguments);
        let is_one = stderr.starts_with("oxel: warning: ") && stderr.lines().count() == 1;
        assert!(code == 0 && is_one, "{arguments}: {code}, {stderr}");
        stderr
    }

    /// Expects that exit code, a message with `cause` in it, and no new file.
    pub fn refuse(&self, arguments: &str, code: i32, cause: &str) {
        let (before, Run { code: found, stderr, .. }) = (self.names(""), self.run(arguments));
        assert!(found == code && stderr.contains(cause), "{arguments}: {found}, {stderr}");
        assert_eq!(self.names(""), before, "{arguments}");
    }
}
