//! Compares the machine code of the fast functions and the 16-bit floats with nvcc's.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{ptx, root, run};

const ARCHITECTURE: &str = "-arch=sm_90";
/// The most instructions that a kernel may have, as a multiple of nvcc's.
const LIMIT: f64 = 1.2;

pub fn compare() -> Result<()> {
    let ptx = ptx::probes("sm_80").build()?;
    let [rust, c] = ["rust", "c"].map(|language| ptx.with_extension(format!("{language}.cubin")));
    let source = root().join("xtask/src/instructions.cu");
    run(Command::new("nvcc")
        .args([ARCHITECTURE, "-O3", "--use_fast_math", "-cubin", "-o"])
        .args([&c, &source]))?;
    let in_c = counts(&c)?;
    let names = Vec::from_iter(in_c.keys().map(String::as_str)).join(",");
    run(Command::new("ptxas").args([ARCHITECTURE, "--entry", &names, "-o"]).args([&rust, &ptx]))?;

    println!("| Kernel | Rust | CUDA C |\n|---|--:|--:|");
    let mut too_long = Vec::new();
    for (name, count) in counts(&rust)? {
        println!("| {name} | {count} | {} |", in_c[&name]);
        too_long.extend((f64::from(count) > LIMIT * f64::from(in_c[&name])).then_some(name));
    }
    ensure!(too_long.is_empty(), "over {LIMIT} times nvcc's instructions: {}", too_long.join(", "));
    Ok(())
}

/// Returns the number of instructions in each kernel of a cubin, without the padding at its end.
fn counts(cubin: &Path) -> Result<BTreeMap<String, u32>> {
    let listing = Command::new("cuobjdump").arg("-sass").arg(cubin).output();
    let listing = listing.context("cannot start cuobjdump: add the CUDA toolkit to PATH")?;
    ensure!(listing.status.success(), "{}", String::from_utf8_lossy(&listing.stderr));
    let listing = String::from_utf8(listing.stdout)?;
    let kernels = listing.split("Function : ").skip(1).filter_map(|kernel| kernel.split_once('\n'));
    let count = |code: &str| {
        code.lines().filter(|line| line.contains(';') && !line.contains("NOP")).count()
    };
    Ok(kernels.map(|(name, code)| (name.into(), count(code) as u32)).collect())
}
