//! Records what each output in a folder was made from, so that up-to-date outputs can be skipped.
//!
//! The state file has one line of JSON for each output written, and the last line for an output
//! wins. A line is appended only once its output is in place, so runs can be killed or can share a
//! folder. A lost or corrupt line only causes that output to be made again.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use crate::base::pending::create_folder;
use crate::base::sink::Sink;
use crate::io::gltf::{Document, is_model_name};

const STATE_FILE: &str = ".oxel-state.jsonl";
const VERSION: u32 = 1;
/// The coarsest timestamp resolution of any file system. A file that changed more recently than
/// this could change again without its timestamps changing.
const TIMESTAMP_RESOLUTION: Duration = Duration::from_secs(2);

/// Identifies the bytes that this build writes: oxel's version, and the output hashes that the
/// tests pin. Any change to an encoder changes those hashes, so a batch never keeps an outdated
/// output.
pub static REVISION: LazyLock<String> = LazyLock::new(|| {
    let rows = include_str!("../../outputs.txt").lines().filter(|row| !row.starts_with('#'));
    let hashes = String::from_iter(rows.filter_map(|row| row.split('|').nth(1)));
    format!("{} {}", env!("CARGO_PKG_VERSION"), hex(XxHash3_128::oneshot(hashes.as_bytes())))
});

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Record {
    version: u32,
    output: String,
    options: String,
    source: Fingerprint,
    result: Fingerprint,
}

/// Hashes that identify a list of files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Fingerprint {
    /// A hash of the size and timestamps. While it is unchanged, the content is not read again.
    stamp: Option<String>,
    content: String,
}

pub struct State {
    folder: PathBuf,
    records: HashMap<String, Record>,
    /// The state file, once it has been opened for appending.
    log: Mutex<Option<File>>,
}

/// Proof that an output is stale, from [`BatchPlan::check`](super::BatchPlan::check).
///
/// It holds the inputs' fingerprint from before the task ran. If an input changes while the task
/// runs, the next batch therefore makes the output again.
#[derive(Debug)]
pub struct Stale {
    /// The output's path within the folder.
    name: PathBuf,
    options: String,
    source: Fingerprint,
}

/// Whether an output has to be made.
pub enum Freshness {
    Stale(Stale),
    /// Holds a record to append if the files' timestamps have changed but their contents have not.
    UpToDate(Option<Refresh>),
}

pub struct Refresh(Record);

impl State {
    /// Reads the state of `folder`, which need not exist. It writes nothing.
    pub fn read(folder: &Path) -> io::Result<Self> {
        Ok(Self { folder: folder.into(), records: read_records(folder)?.0, log: Mutex::new(None) })
    }

    /// Checks whether the output `name` was made from `inputs`, as they are now, with the options
    /// that `cache_key` identifies.
    pub fn check(
        &self,
        inputs: &[PathBuf],
        name: &Path,
        cache_key: &str,
        force: bool,
    ) -> io::Result<Freshness> {
        let options = hex(XxHash3_128::oneshot(format!("{} {cache_key}", *REVISION).as_bytes()));
        let known = self.records.get(&portable(name));
        let known = known.filter(|record| !force && record.options == options);
        let source =
            Fingerprint::of(inputs, known.map(|record| &record.source), TIMESTAMP_RESOLUTION)?;
        if let Some(record) = known.filter(|record| record.source.content == source.content)
            && let Ok(result) =
                Fingerprint::of_output(&self.folder.join(name), Some(&record.result))
            && result.content == record.result.content
        {
            let fresh = Record { source, result, ..record.clone() };
            return Ok(Freshness::UpToDate((fresh != *record).then_some(Refresh(fresh))));
        }
        Ok(Freshness::Stale(Stale { name: name.into(), options, source }))
    }

    pub fn refresh(&self, Refresh(record): Refresh) -> io::Result<()> {
        self.append(&line(&record)?)
    }

    /// Records that an output has been made.
    pub fn record(&self, Stale { name, options, source }: Stale) -> io::Result<()> {
        let result = Fingerprint::of_output(&self.folder.join(&name), None)?;
        let output = portable(&name);
        self.append(&line(&Record { version: VERSION, output, options, source, result })?)
    }

    /// Creates the folder and opens the state file, if that has not been done yet.
    pub fn open_for_writing(&self) -> io::Result<()> {
        self.append(&[])
    }

    fn append(&self, bytes: &[u8]) -> io::Result<()> {
        let mut log = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        match &mut *log {
            Some(file) => file.write_all(bytes),
            None => log.insert(open_log(&self.folder)?).write_all(bytes),
        }
    }
}

impl Stale {
    pub(super) fn name(&self) -> &Path {
        &self.name
    }
}

/// Returns the last record of each output, and the number of records in the file.
fn read_records(folder: &Path) -> io::Result<(HashMap<String, Record>, usize)> {
    let bytes = match fs::read(folder.join(STATE_FILE)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    let all = Vec::from_iter(parse(&bytes).map(|record| (record.output.clone(), record)));
    let count = all.len();
    Ok((HashMap::from_iter(all), count))
}

/// Opens the state file for appending. If most of its lines are outdated, it is compacted first.
fn open_log(folder: &Path) -> io::Result<File> {
    create_folder(folder)?;
    let path = folder.join(STATE_FILE);
    let (records, count) = read_records(folder)?;
    if count > 2 * records.len() {
        let mut sink = Sink::open(&path)?;
        sink.write_all(&records.values().map(line).collect::<io::Result<Vec<_>>>()?.concat())?;
        // On Windows, a program that has the file open can prevent this. The old file still works.
        let _ = sink.finish();
    }
    File::options().create(true).append(true).open(path)
}

/// Returns an output's name as the file stores it, with `/` between folders on every platform.
fn portable(name: &Path) -> String {
    name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn parse(state: &[u8]) -> impl Iterator<Item = Record> {
    let records =
        state.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
    records.filter(|record: &Record| record.version == VERSION)
}

/// Returns the outputs that batches have written to `folder`.
pub fn outputs_in(folder: &Path) -> Vec<PathBuf> {
    let state = fs::read(folder.join(STATE_FILE)).unwrap_or_default();
    parse(&state).map(|record| folder.join(record.output)).collect()
}

/// Serialises `record`. The newline comes first, so that a truncated line cannot corrupt the next.
fn line(record: &Record) -> io::Result<Vec<u8>> {
    Ok([b"\n", &serde_json::to_vec(record)?[..]].concat())
}

impl Fingerprint {
    /// Fingerprints an output: a file, all the files in a folder, or a model with its external
    /// files.
    fn of_output(path: &Path, known: Option<&Self>) -> io::Result<Self> {
        let mut files = vec![path.to_owned()];
        if path.is_dir() {
            files =
                fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
            files.retain(|file| file.is_file());
            files.sort();
        } else if is_model_name(path) {
            let resources = Document::open(path, None).and_then(|document| document.files());
            files.extend(resources.map_err(io::Error::other)?);
        }
        Self::of(&files, known, Duration::ZERO)
    }

    /// Fingerprints `files`, reusing `known` if its stamp still matches. The result has a stamp
    /// only if the last change was more than `min_age` ago.
    fn of(files: &[PathBuf], known: Option<&Self>, min_age: Duration) -> io::Result<Self> {
        let stamps =
            files.iter().map(|file| stamp(&fs::metadata(file)?)).collect::<io::Result<Vec<_>>>()?;
        let is_settled = min_age.is_zero()
            || stamps
                .iter()
                .all(|&(_, _, changed)| changed.elapsed().is_ok_and(|since| since > min_age));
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

/// Returns a file's size, modification time and status-change time (ctime). On systems with no
/// ctime, the modification time is used for both.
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
