//! Any bytes as a glTF model. What is written must be read again.

#![no_main]

libfuzzer_sys::fuzz_target!(init: oxel_fuzz::enter_folder(), |bytes: &[u8]| {
    std::fs::write("in/model.glb", bytes).unwrap();
    for output in ["out.glb", "out.gltf"] {
        let _ = std::fs::remove_file(output);
        oxel_fuzz::run(&format!("gltf in/model.glb -o {output} --max-size=4 --quality=fast"), [].into_iter());
        if std::path::Path::new(output).exists() {
            let again = format!("oxel gltf {output} -o again.glb --dry-run --quiet");
            oxel::cli::run(again.split(' ').map(Into::into)).unwrap();
        }
    }
});
