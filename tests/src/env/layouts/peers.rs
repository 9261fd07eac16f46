//! Checks the layouts against Filament's `cmgen`. Its inputs here are Radiance files, because it
//! misreads the EXR files that oxel writes.

use std::process::Command;

use oxel_reference::reference::env::Shape;

use super::{HORIZONTAL_CROSS, VERTICAL_CROSS, error, labelled, net};
use crate::command::Folder;

fn cmgen(folder: &Folder, arguments: &str) {
    let mut command = Command::new("cmgen");
    command.args(["--quiet", "--size=16"]).args(arguments.split(' '));
    assert!(command.current_dir(folder.path("")).status().unwrap().success(), "{arguments}");
}

#[test]
#[ignore = "needs Filament's `cmgen`"]
fn cmgen_agrees_on_crosses_and_its_faces_are_read() {
    let folder = Folder::new();
    net(&HORIZONTAL_CROSS, false, |_, _| 0.0).save(folder.path("h.hdr")).unwrap();
    net(&VERTICAL_CROSS, true, |_, _| 0.0).save(folder.path("v.hdr")).unwrap();
    let read = |input: &str| {
        folder.succeed(&format!("env {input} -o a.ktx2"));
        folder.chain("a.ktx2")
    };
    for (cross, format) in [("h", "exr"), ("v", "exr"), ("h", "dds"), ("v", "hdr")] {
        cmgen(&folder, &format!("--no-mirror -f {format} --extract={format} {cross}.hdr"));
        assert!(error(&read(&format!("{format}/{cross}")), labelled) < 0.02, "{cross}, {format}");
    }
    // The cross that it writes has a border of one texel around each face.
    cmgen(&folder, "--no-mirror --debug --ibl-is-mipmap=debug h.hdr");
    assert!(error(&read("debug/h/h_is_m0.hdr"), labelled) < 0.15);

    // By default it mirrors x, and its panoramas have +Z at the centre.
    Shape(256, 128).draw(labelled).save(folder.path("p.hdr")).unwrap();
    cmgen(&folder, "-f exr --extract=exr p.hdr");
    assert!(error(&read("exr/p --rotate 90"), labelled) < 0.05);
}
