//! What a folder's outputs were made from, so that those which are up to date can be skipped.
//!
//! The file has a line of JSON for each output, and the last for an output counts. Lines are only
//! appended, each once its output is in place, so runs can be killed, or share a folder. A line
//! that is lost or makes no sense costs only a bake.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use crate::sink::Sink;

const NAME: &str = ".oxel-state.jsonl";
const VERSION: u32 = 1;
/// The coarsest clock of a file system. A file that is younger could change again and keep its
/// times.
const TICK: Duration = Duration::from_secs(2);

/// Identifies the bytes that this build writes: the version, and the hashes that the tests pin.
/// No encoder can change without changing those, so no batch keeps a stale output.
static REVISION: LazyLock<String> = LazyLock::new(|| {
    let rows = include_str!("../../../../outputs.txt").lines().filter(|row| !row.starts_with('#'));
    let hashes = String::from_iter(rows.filter_map(|row| row.split('|').nth(1)));
    format!("{} {}", env!("CARGO_PKG_VERSION"), hex(XxHash3_128::oneshot(hashes.as_bytes())))
});

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    output: String,
    options: String,
    source: Print,
    result: Print,
}

/// Hashes of a file, or of those in a folder.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Print {
    /// Of its size and times. While that stays, it is not read again.
    stamp: Option<String>,
    content: String,
}

pub struct State {
    folder: PathBuf,
    log: File,
    records: HashMap<String, Record>,
}

/// An output that has to be made.
pub struct Stale {
    output: String,
    options: String,
    source: Print,
}

impl State {
    pub fn open(folder: &Path) -> io::Result<Self> {
        let path = folder.join(NAME);
        let open = || File::options().create(true).append(true).open(&path);
        open()?;
        let bytes = fs::read(&path)?;
        let (mut lines, mut records) = (0, HashMap::new());
        for record in parse(&bytes) {
            lines += 1;
            records.insert(record.output.clone(), record);
        }
        if lines > 2 * records.len() {
            let mut sink = Sink::open(&path)?;
            sink.write_all(&records.values().map(line).collect::<io::Result<Vec<_>>>()?.concat())?;
            sink.finish()?;
        }
        Ok(Self { folder: folder.into(), log: open()?, records })
    }

    /// Nothing, if the output `name` is what `options` made of `input` as it now is.
    pub fn check(
        &self,
        input: &Path,
        name: &Path,
        options: &str,
        force: bool,
    ) -> io::Result<Option<Stale>> {
        let output = name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let options = hex(XxHash3_128::oneshot(format!("{} {options}", *REVISION).as_bytes()));
        let known = self.records.get(&output).filter(|record| !force && record.options == options);
        let source = Print::of(input, known.map(|record| &record.source), TICK)?;
        if let Some(record) = known.filter(|record| record.source.content == source.content)
            && let Ok(result) =
                Print::of(&self.folder.join(name), Some(&record.result), Duration::ZERO)
            && result.content == record.result.content
        {
            let fresh = Record { source, result, ..record.clone() };
            return if fresh == *record { Ok(None) } else { self.append(&fresh).map(|()| None) };
        }
        Ok(Some(Stale { output, options, source }))
    }

    /// Notes that an output has been made.
    pub fn made(&self, name: &Path, Stale { output, options, source }: Stale) -> io::Result<()> {
        let result = Print::of(&self.folder.join(name), None, Duration::ZERO)?;
        self.append(&Record { version: VERSION, output, options, source, result })
    }

    fn append(&self, record: &Record) -> io::Result<()> {
        (&self.log).write_all(&line(record)?)
    }
}

fn parse(state: &[u8]) -> impl Iterator<Item = Record> {
    let records =
        state.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
    records.filter(|record: &Record| record.version == VERSION)
}

/// The outputs that batches have written to `folder`.
pub fn outputs_in(folder: &Path) -> Vec<PathBuf> {
    let state = fs::read(folder.join(NAME)).unwrap_or_default();
    parse(&state).map(|record| folder.join(record.output)).collect()
}

/// The break comes first, so that a line which was cut short spoils no other.
fn line(record: &Record) -> io::Result<Vec<u8>> {
    Ok([b"\n", &serde_json::to_vec(record)?[..]].concat())
}

impl Print {
    /// It has a stamp only if it is older than `age`.
    fn of(path: &Path, known: Option<&Self>, age: Duration) -> io::Result<Self> {
        let mut files = vec![path.to_owned()];
        if path.is_dir() {
            files =
                fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
            files.retain(|file| file.is_file());
            files.sort();
        }
        let stamps =
            files.iter().map(|file| stamp(&fs::metadata(file)?)).collect::<io::Result<Vec<_>>>()?;
        let is_settled = age.is_zero()
            || stamps
                .iter()
                .all(|&(_, _, changed)| changed.elapsed().is_ok_and(|since| since > age));
        let stamp = is_settled.then(|| hex(XxHash3_128::oneshot(format!("{stamps:?}").as_bytes())));
        if let Some(known) = known.filter(|known| stamp.is_some() && known.stamp == stamp) {
            return Ok(known.clone());
        }
        let mut hasher = XxHash3_128::new();
        for file in files {
            let mut file = BufReader::with_capacity(1 << 19, File::open(file)?);
            while let length @ 1.. = file.fill_buf()?.len() {
                hasher.write(file.buffer());
                file.consume(length);
            }
        }
        Ok(Self { stamp, content: hex(hasher.finish_128()) })
    }
}

/// A file's size, when it says that it was modified, and when it was changed in any way if the
/// system knows.
fn stamp(metadata: &Metadata) -> io::Result<(u64, SystemTime, SystemTime)> {
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        SystemTime::UNIX_EPOCH
            + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
    };
    #[cfg(not(unix))]
    let changed = metadata.modified()?;
    Ok((metadata.len(), metadata.modified()?, changed))
}

fn hex(hash: u128) -> String {
    format!("{hash:032x}")
}
