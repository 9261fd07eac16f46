//! Tests how a batch uses the memory of a GPU, which the stand-in limits and counts.

use std::fs;

use image::RgbaImage;
use tempfile::TempDir;

use super::{oxel, with_settings};

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

/// Makes a folder with an RGBA image of 1024 rows for each of `widths`.
fn folder(widths: impl Iterator<Item = u32>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("in")).unwrap();
    for (number, width) in widths.enumerate() {
        let image = RgbaImage::from_raw(width, 1024, vec![9; width as usize * 4096]).unwrap();
        image.save(folder.path().join(format!("in/{number}.png"))).unwrap();
    }
    folder
}

/// Bakes `folder` to BC7 on a GPU with `total` bytes, of which `free` can be allocated. Returns the
/// exit code and the output.
fn bake(folder: &TempDir, threads: u32, total: u64, free: u64) -> (i32, String) {
    let [input, output] = ["in", "out"].map(|name| folder.path().join(name).display().to_string());
    let flags = ["--format=bc7", "--device=cuda", "--force", &format!("--threads={threads}")];
    let [total, free] = &[total, free].map(|bytes| bytes.to_string());
    with_settings(
        &[&["mip", &input, "-o", &output], &flags[..]].concat(),
        &[("CUDA", "12000"), ("GPUS", "75:300"), ("TOTAL", total), ("ROOM", free), ("FREE", free)],
    )
}

fn number_after(lead: &str, printed: &str) -> u64 {
    let (_, rest) = printed.split_once(lead).expect(printed);
    rest.split(' ').next().unwrap().parse().unwrap()
}

/// A job takes 4 MiB for the image, 5⅓ for the chain, 1⅓ for the blocks and under 2 for scratch.
#[test]
fn files_of_one_size_share_the_memory_of_a_few_jobs() {
    let (code, printed) = bake(&folder([1024; 32].into_iter()), 16, 8 * GIB, 8 * GIB);
    assert!(code == 0 && printed.contains("32 written"), "{printed}");
    assert!(number_after("allocated ", &printed) < 6 * 13 * MIB, "{printed}");
}

/// A plan has three kernels. Each stream makes one plan, and each thread that starts before the
/// first job loads the kernels too.
#[test]
fn files_of_one_size_share_a_few_plans() {
    let (code, printed) = bake(&folder([16; 64].into_iter()), 2, 8 * GIB, 8 * GIB);
    assert!(code == 0 && printed.contains("64 written"), "{printed}");
    assert!(number_after("set up ", &printed) < 16 * 3, "{printed}");
}

/// This GPU keeps 64 MiB. The plans of all 32 sizes would take 200 MiB.
#[test]
fn kept_plans_count_against_the_limit_on_kept_memory() {
    let folder = folder((0..32).map(|number| 1024 - 4 * number));
    let (code, printed) = bake(&folder, 1, 512 * MIB, 512 * MIB);
    assert!(code == 0 && printed.contains("32 written"), "{printed}");
    assert!(number_after("at most ", &printed) < (64 + 13) * MIB, "{printed}");
}

/// Every stream's plans and the kept memory have to make way for each new size.
#[test]
fn a_batch_finishes_on_a_gpu_that_has_room_for_one_job() {
    let folder = folder((0..16).map(|number| 1024 - 4 * number));
    let (code, printed) = bake(&folder, 16, 8 * GIB, 13 * MIB);
    assert!(code == 0 && printed.contains("16 written"), "{printed}");

    let (code, printed) = bake(&folder, 16, 8 * GIB, 8 * MIB);
    assert!(code == 1 && printed.contains("16 of 16 files failed"), "{printed}");
    assert!(printed.contains("MiB of GPU memory"), "{printed}");
}

#[test]
fn a_gpu_that_does_not_open_is_reported_once() {
    let folder = folder([4; 8].into_iter());
    let [input, output] = ["in", "out"].map(|name| folder.path().join(name).display().to_string());
    let (code, printed) = oxel(&["mip", &input, "-o", &output, "--device=cuda"], 12000, "75:300");
    assert_eq!((code, printed.lines().count()), (1, 1), "{printed}");
    assert!(printed.contains("--device cuda: cannot open cuda:0"), "{printed}");
}
