//! Checks of one parser each, which panic on a fault and return whether the bytes were accepted.
//! libFuzzer runs them, and so do the seeded mutations in `tests/src/mutations.rs`.

use std::fs;
use std::io::Cursor;
use std::sync::atomic::AtomicBool;

use oxel::batch::{Batch, Operation, Task};
use oxel::{Device, Drawing, Format, Image, ImageInfo, MipOptions, TessellateOptions};

/// Reads an image file. Whatever is read must bake, which applies its colour profile.
pub fn image(bytes: &[u8]) -> bool {
    let Ok(image) = Image::read(Cursor::new(bytes), 4096) else { return false };
    Device::cpu().mip(&image, &MipOptions::new()).unwrap();
    true
}

/// Reads an SVG. Its curves must be refused, or give finite vertices.
pub fn svg(bytes: &[u8]) -> bool {
    let Ok(drawing) = Drawing::read(bytes, 1.0) else { return false };
    let options = TessellateOptions::new().max_vertices(1 << 16);
    let Ok(polylines) = Device::cpu().tessellate(drawing.curves(), &options) else { return false };
    assert!(drawing.join(&polylines).unwrap().vertices().iter().all(|vertex| vertex.is_finite()));
    true
}

/// Reads a task, and with it the text form of every setting. Whatever is read must mean the same
/// when it is sent on. The task is not run, because its paths could be anything.
pub fn task(bytes: &[u8]) -> bool {
    let Ok(task) = Task::from_json(&String::from_utf8_lossy(bytes)) else { return false };
    let sent = Task::from_json(&task.to_json().unwrap()).unwrap();
    assert_eq!((sent.settings(), sent.cache_key()), (task.settings(), task.cache_key()));
    true
}

/// Runs a batch whose state file holds `bytes`. Whatever they are, the batch must write its missing
/// output, and then find it up to date.
pub fn state(bytes: &[u8]) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let [art, baked] = ["art", "baked"].map(|name| folder.path().join(name));
    let image = Image::new(ImageInfo::new(1, 1, Format::R8).unwrap(), vec![9]).unwrap();
    image.save(art.join("rock.png")).unwrap();
    fs::create_dir(&baked).unwrap();
    fs::write(baked.join(".oxel-state.jsonl"), bytes).unwrap();
    for expected in [(1, 0), (0, 1)] {
        let plan = Batch::new(Operation::Mip, [&art], &baked).plan().unwrap();
        let summary = plan.run(&Device::cpu(), &AtomicBool::new(false), |_| ()).unwrap();
        assert_eq!((summary.written, summary.up_to_date), expected);
    }
    true
}
