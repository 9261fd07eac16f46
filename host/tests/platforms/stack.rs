//! Deeply nested inputs on small stacks. With MSVC, a program's main thread has 1 MB.

use std::thread;

use oxel::Drawing;

use crate::folder::Folder;

fn nested_svg(depth: usize) -> String {
    let groups = "<g opacity='0.9'>".repeat(depth) + "<circle r='1'/>" + &"</g>".repeat(depth);
    format!("<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 9 9'>{groups}</svg>")
}

#[test]
fn the_library_reads_a_deep_svg_on_a_small_stack() {
    let read = || Drawing::read(nested_svg(1000).as_bytes(), 1.0).unwrap().curves().len();
    let reader = thread::Builder::new().stack_size(128 << 10).spawn(read).unwrap();
    assert_eq!(reader.join().unwrap(), 4);
}

#[test]
fn the_command_reads_or_refuses_deep_files() {
    let folder = Folder::with_images(&["a.png"]);
    folder.write("deep.svg", nested_svg(1000));
    assert!(folder.succeed("tessellate deep.svg -o deep.json").contains("4 curves"));
    folder.write("deep.svg", nested_svg(50_000));
    folder.refuse("tessellate deep.svg -o deeper.json", 1, "nested 1024 deep");

    let arrays = "[".repeat(50_000) + &"]".repeat(50_000);
    folder.write("deep.gltf", format!(r#"{{"asset": {{"version": "2.0"}}, "extras": {arrays}}}"#));
    folder.succeed("gltf deep.gltf -o deep.glb");
    folder.write("deep.toml", format!("[[rule]]\nmatch = {arrays}"));
    folder.refuse("mip a.png -o a.dds --rules deep.toml", 2, "deep.toml");
}
