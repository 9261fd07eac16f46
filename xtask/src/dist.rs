//! Builds the release archive: the binary, its shell completions and man pages, and the licences.

use std::collections::BTreeSet;
use std::env::consts::{ARCH, OS};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use walkdir::WalkDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{cargo, root, run, target_dir};

/// Each shell, with the file name under which it looks for completions.
const COMPLETIONS: [(&str, &str); 4] =
    [("bash", "oxel.bash"), ("zsh", "_oxel"), ("fish", "oxel.fish"), ("powershell", "_oxel.ps1")];
/// A crate's file counts as a licence notice if its lower-case name starts with one of these.
const NOTICE_PREFIXES: [&str; 5] = ["license", "licence", "copying", "notice", "unlicense"];

/// Makes the archive for `target`, or for this machine.
pub fn make(target: Option<&str>) -> Result<()> {
    let for_target = |command: &str| {
        let mut cargo = cargo(&[command, "--locked", "--release", "--package=oxel"]);
        cargo.args(target.map(|target| format!("--target={target}")));
        cargo
    };
    run(&mut for_target("build"))?;
    let platform = target.map_or(format!("{ARCH}-{OS}"), String::from);
    let is_windows = platform.contains("windows");
    let name = format!("oxel-{}-{platform}", env!("CARGO_PKG_VERSION"));
    let dist = target_dir().join("dist");
    let program = if is_windows { "oxel.exe" } else { "oxel" };
    let folder = dist.join(&name);
    let built = target_dir().join(target.unwrap_or_default()).join("release").join(program);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(folder.join("completions"))?;
    fs::copy(built, folder.join(program))?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(licence), folder.join(licence))?;
    }
    fs::write(folder.join("LICENSES-OF-DEPENDENCIES"), notices(target.unwrap_or("host-tuple"))?)?;

    // `cargo run` uses the target's runner, if it has one.
    let oxel = |arguments: &[&OsStr]| {
        let output = stdout_of(for_target("run").args(["--quiet", "--"]).args(arguments));
        output.with_context(|| format!("cannot run oxel for {platform}: see docs/platforms.md"))
    };
    for (shell, file) in COMPLETIONS {
        let script = oxel(&["completions", shell].map(OsStr::new))?;
        fs::write(folder.join("completions").join(file), script)?;
    }
    oxel(&["man".as_ref(), "-o".as_ref(), folder.join("man").as_ref()])?;

    let archive = format!("{name}.{}", if is_windows { "zip" } else { "tar.gz" });
    if is_windows {
        zip(&folder, &dist.join(&archive))?;
    } else {
        run(Command::new("tar").args(["-czf", &archive, &name]).current_dir(&dist))?;
    }
    println!("{}", dist.join(archive).display());
    Ok(())
}

/// Writes an archive that holds `folder` under its own name.
fn zip(folder: &Path, archive: &Path) -> Result<()> {
    let mut zip = ZipWriter::new(File::create(archive)?);
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() {
            let name = path.strip_prefix(folder.with_file_name(""))?;
            zip.start_file_from_path(name, SimpleFileOptions::default())?;
            io::copy(&mut File::open(&path)?, &mut zip)?;
        }
    }
    zip.finish()?;
    Ok(())
}

/// Concatenates the licence files of the crates that are linked into the binary for `target`.
fn notices(target: &str) -> Result<String> {
    let mut tree = cargo(&["tree", "--package=oxel", "--edges=normal,no-proc-macro"]);
    tree.args(["--prefix=none", "--no-dedupe", "--format={p}", "--target", target]);
    let tree = stdout_of(&mut tree)?;
    let linked = BTreeSet::from_iter(tree.lines());
    let mut metadata = cargo(&["metadata", "--format-version=1", "--filter-platform", target]);
    let metadata: Value = serde_json::from_str(&stdout_of(&mut metadata)?)?;

    let mut text = String::new();
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        // `cargo tree` appends a path to the workspace's own crates, so they never match this.
        let title = format!("{} v{}", field("name"), field("version"));
        if !linked.contains(&*title) {
            continue;
        }
        text += &format!("==== {title}: {} ({})\n\n", field("license"), field("repository"));
        let files = fs::read_dir(Path::new(field("manifest_path")).with_file_name(""))?;
        let files = files.map(|file| Ok(file?.path())).collect::<Result<BTreeSet<_>>>()?;
        for file in files.iter().filter(|file| file.is_file() && is_notice(file)) {
            text += &format!("{}\n", String::from_utf8_lossy(&fs::read(file)?));
        }
    }
    Ok(text)
}

fn is_notice(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    NOTICE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

fn stdout_of(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{:?} failed ({})", command.get_program(), output.status);
    Ok(String::from_utf8(output.stdout)?)
}
