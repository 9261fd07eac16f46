//! Binary data on stdin and stdout.

use std::fs::File;

use crate::folder::{Folder, stdout_of};

#[test]
fn a_dash_reads_a_file_from_stdin() {
    let folder = Folder::with_images(&["a.png", "a.ktx2"]);
    folder.write("a.gltf", r#"{"asset": {"version": "2.0"}}"#);
    for (command, input, output) in
        [("mip", "a.png", "dds"), ("convert", "a.ktx2", "dds"), ("gltf", "a.gltf", "glb")]
    {
        folder.succeed(&format!("{command} {input} -o named.{output}"));
        folder.pipe(&folder.read(input), &format!("{command} - -o piped.{output}"));
        let mut redirected = folder.command(&format!("{command} - -o redirected.{output}"));
        stdout_of(redirected.stdin(File::open(folder.path(input)).unwrap()).output().unwrap());
        let read = |name| folder.read(&format!("{name}.{output}"));
        assert_eq!(
            [read("piped"), read("redirected")],
            [read("named"), read("named")],
            "{command}"
        );
    }
    // `info` seeks to the end of its input, which a pipe cannot do.
    let report = String::from_utf8(folder.pipe(&folder.read("a.ktx2"), "info -")).unwrap();
    assert!(report.contains(&format!("file: {} bytes", folder.read("a.ktx2").len())), "{report}");
    folder.refuse("mip - -o empty.dds", 1, "the file is empty");
}

#[test]
fn raw_frames_pass_through_pipes_unchanged() {
    // The filter keeps a flat colour. In text mode, these bytes would end a line and the input.
    let frames = [b'\r', b'\n', 0x1a, 0xff].repeat(3 * 96 * 64);
    let piped = Folder::with_images(&[]).pipe(&frames, "kuwahara - -o - --raw 96x64 --radius 2");
    assert!(piped == frames, "{} bytes, starting with {:?}", piped.len(), piped.first_chunk::<8>());
}
