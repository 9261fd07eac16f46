//! Replacing an output that another program has open.

use std::fs::File;
use std::io::Read;

use crate::folder::Folder;

const REPLACE: &str = "mip new.png -o out.dds";

/// Returns a folder with an old `out.dds`, and the `expected.dds` that [`REPLACE`] turns it into.
fn baked() -> Folder {
    let folder = Folder::with_images(&["old.png", "new.png"]);
    folder.succeed("mip old.png -o out.dds");
    folder.succeed("mip new.png -o expected.dds");
    folder
}

fn assert_replaced(folder: &Folder) {
    assert_eq!(folder.read("out.dds"), folder.read("expected.dds"));
    assert_eq!(folder.names(""), ["expected.dds", "new.png", "old.png", "out.dds"]);
}

#[test]
fn a_viewer_that_allows_deletion_keeps_reading_the_old_file() {
    let folder = baked();
    let old = folder.read("out.dds");
    let mut viewer = File::open(folder.path("out.dds")).unwrap();
    folder.succeed(REPLACE);
    let mut seen = Vec::new();
    viewer.read_to_end(&mut seen).unwrap();
    assert_eq!(seen, old);
    drop(viewer);
    assert_replaced(&folder);
}

#[cfg(windows)]
mod windows {
    use std::os::windows::fs::OpenOptionsExt;
    use std::time::Duration;
    use std::{fs, thread};

    use super::*;
    use crate::folder::stdout_of;

    /// Opens a file as C's `fopen` does, which lets nobody rename or delete it.
    fn hold(folder: &Folder, name: &str) -> File {
        const FILE_SHARE_READ_AND_WRITE: u32 = 3;
        let mut options = File::options();
        options.read(true).share_mode(FILE_SHARE_READ_AND_WRITE).open(folder.path(name)).unwrap()
    }

    #[test]
    fn a_file_that_is_held_briefly_is_waited_for() {
        let folder = baked();
        let viewer = hold(&folder, "out.dds");
        let mut oxel = folder.command(REPLACE).spawn().unwrap();
        let is_writing = || folder.names("").iter().any(|name| name.starts_with(".oxel-"));
        while !is_writing() && oxel.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(5));
        }
        thread::sleep(Duration::from_millis(200));
        drop(viewer);
        stdout_of(oxel.wait_with_output().unwrap());
        assert_replaced(&folder);
    }

    #[test]
    fn a_file_that_stays_held_is_kept_and_the_error_says_why() {
        let folder = baked();
        let old = folder.read("out.dds");
        let _viewer = hold(&folder, "out.dds");
        folder.refuse(REPLACE, 1, "close any program that has it open");
        assert_eq!(folder.read("out.dds"), old);
    }

    #[test]
    fn a_batch_makes_a_held_output_on_its_next_run() {
        let folder = Folder::with_images(&["art/a.png", "art/b.png"]);
        folder.succeed("mip art -o baked");
        let viewer = hold(&folder, "baked/a.ktx2");
        folder.refuse("mip art -o baked --levels 1", 1, "1 of 2 files failed");
        drop(viewer);
        assert!(folder.succeed("mip art -o baked --levels 1").contains("1 written, 1 up to date"));
    }

    #[test]
    fn a_read_only_file_is_kept() {
        let folder = baked();
        let old = folder.read("out.dds");
        let writable = fs::metadata(folder.path("out.dds")).unwrap().permissions();
        let mut read_only = writable.clone();
        read_only.set_readonly(true);
        fs::set_permissions(folder.path("out.dds"), read_only).unwrap();
        folder.refuse(REPLACE, 1, "it is read-only");
        assert_eq!(folder.read("out.dds"), old);
        fs::set_permissions(folder.path("out.dds"), writable).unwrap();
    }
}
