//! The index on disk: for each repository and build, one small file that is replaced, and a pack that is appended to.
//!
//! Readers take no lock. The small file arrives by one rename and is checksummed, each blob of the pack has its own
//! checksum, and bytes that an index refers to are never rewritten. So a crash or a rival writer costs time at most.

mod cache;
mod settings;

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use codeatlas_db::{Pack, StoredPack};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

pub use self::cache::{Removed, bytes_of, clean, prune};
pub use self::settings::{Settings, SettingsError};

const CHECKSUM_BYTES: usize = 16;
/// Compaction waits for this much garbage, and for as much as there is live data.
const COMPACTION_SLACK: u64 = 4 << 20;

/// The index of one repository for this build.
pub struct Index {
    folder: PathBuf,
    /// Starts the name of each file: a hash of the root, and a fingerprint of the build.
    id: String,
    /// What this process last read or wrote.
    known: Option<(u128, Header)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Header {
    /// Names the pack.
    generation: u64,
    pack_length: u64,
    /// The length of the pack when it had no garbage.
    compact_length: u64,
}

/// An index whose checksum holds.
pub struct Loaded {
    pub pack: Pack,
    pub needs_compaction: bool,
    /// What was given to [`Index::save`].
    pub payload: Vec<u8>,
}

impl Index {
    pub fn new(settings: &Settings, root: &Path) -> Index {
        let id = format!("{}{:016x}", prefix(root), build_fingerprint());
        Index { folder: settings.folder.clone(), id, known: None }
    }

    pub fn path(&self) -> PathBuf {
        self.file("index")
    }

    /// `None` if there is no index, or if it is damaged in any way.
    pub fn load(&mut self) -> Option<Loaded> {
        let (mut file, mut bytes) = (File::open(self.path()).ok()?, Vec::new());
        file.read_to_end(&mut bytes).ok()?;
        let (checksum, body) = bytes.split_first_chunk::<CHECKSUM_BYTES>()?;
        let checksum = Some(u128::from_le_bytes(*checksum)).filter(|checksum| *checksum == self.checksum(body))?;
        let (header, payload) = postcard::take_from_bytes::<Header>(body).ok()?;
        let pack = File::open(self.pack_path(header.generation)).ok()?;
        if pack.metadata().ok()?.len() < header.pack_length {
            return None;
        }
        // Eviction goes by this time. A read-only cache is still worth reading.
        let _ = file.set_modified(SystemTime::now());
        self.known = Some((checksum, header));
        bytes.drain(..bytes.len() - payload.len());
        Some(Loaded {
            pack: Pack::new(Arc::new(PackFile(pack)), header.pack_length),
            needs_compaction: header.pack_length > 2 * header.compact_length + COMPACTION_SLACK,
            payload: bytes,
        })
    }

    /// Says that the pack in memory no longer continues the one on disk.
    pub fn forget(&mut self) {
        self.known = None;
    }

    /// Returns the number of bytes written, which is zero if another process is writing this index right now.
    pub fn save(&mut self, pack: &Pack, payload: &[u8]) -> io::Result<u64> {
        fs::create_dir_all(&self.folder)?;
        let lock = File::options().create(true).write(true).truncate(false).open(self.file("lock"))?;
        match lock.try_lock() {
            Err(fs::TryLockError::WouldBlock) => return Ok(0),
            other => other?,
        }
        let pack_length = pack.length();
        let continued = self.known.filter(|(checksum, header)| {
            self.checksum_on_disk() == Some(*checksum) && self.pack_path(header.generation).exists()
        });
        let (generation, start) = match continued {
            Some((_, header)) => (header.generation, header.pack_length),
            None => (nanoseconds(SystemTime::now()) ^ (u64::from(std::process::id()) << 40), 0),
        };
        let mut file = File::options().create(true).write(true).truncate(false).open(self.pack_path(generation))?;
        file.seek(SeekFrom::Start(start))?;
        let mut out = BufWriter::with_capacity(1 << 18, file);
        pack.copy_from(start, &mut out)?;
        out.flush()?;

        // A run that adds so much at once has made facts of another kind. Compacting would only make them again.
        let is_routine = |header: &Header| pack_length - header.pack_length <= header.compact_length + COMPACTION_SLACK;
        let earlier = self.known.map(|(_, header)| header).filter(is_routine);
        let compact_length = earlier.map_or(pack_length, |header| header.compact_length);
        let header = Header { generation, pack_length, compact_length };
        let mut bytes = postcard::to_extend(&header, vec![0; CHECKSUM_BYTES]).map_err(io::Error::other)?;
        bytes.extend_from_slice(payload);
        let checksum = self.checksum(&bytes[CHECKSUM_BYTES..]);
        bytes[..CHECKSUM_BYTES].copy_from_slice(&checksum.to_le_bytes());
        fs::write(self.file("new"), &bytes)?;
        replace(&self.file("new"), &self.path())?;
        self.known = Some((checksum, header));
        if continued.is_none() {
            cache::remove_packs(&self.folder, &self.id, &self.pack_path(generation));
        }
        Ok(pack_length - start + bytes.len() as u64)
    }

    /// Covers the id, so that a file copied from another repository or build is refused.
    fn checksum(&self, body: &[u8]) -> u128 {
        xxh3_128(body) ^ xxh3_128(self.id.as_bytes())
    }

    fn checksum_on_disk(&self) -> Option<u128> {
        let mut checksum = [0; CHECKSUM_BYTES];
        File::open(self.path()).ok()?.read_exact(&mut checksum).ok()?;
        Some(u128::from_le_bytes(checksum))
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.id))
    }

    fn pack_path(&self, generation: u64) -> PathBuf {
        self.file(&format!("{generation:016x}.pack"))
    }
}

/// A rename over a file makes ext4 start writing the new one out, which a cache with a checksum need not wait for.
fn replace(new: &Path, old: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if rustix::fs::renameat_with(rustix::fs::CWD, new, rustix::fs::CWD, old, rustix::fs::RenameFlags::EXCHANGE).is_ok()
    {
        return fs::remove_file(new);
    }
    fs::rename(new, old)
}

/// Starts the names of a repository's files, for every build.
fn prefix(root: &Path) -> String {
    format!("{:016x}-", xxh3_64(root.as_os_str().as_encoded_bytes()))
}

/// Salsa numbers queries by build, so an index from another executable would answer with the wrong query's value.
fn build_fingerprint() -> u64 {
    let executable = std::env::current_exe().and_then(fs::metadata);
    let parts = match executable.and_then(|metadata| Ok([metadata.len(), nanoseconds(metadata.modified()?)])) {
        Ok(parts) => parts,
        // An unknown build shares its index with no other process.
        Err(_) => [u64::from(std::process::id()), nanoseconds(SystemTime::now())],
    };
    xxh3_64(parts.map(u64::to_le_bytes).as_flattened())
}

fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64
}

/// Read by position and not mapped, so that a pack that is cut short gives an error and not a signal.
struct PackFile(File);

impl StoredPack for PackFile {
    fn read(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        #[cfg(unix)]
        std::os::unix::fs::FileExt::read_exact_at(&self.0, &mut bytes, offset)?;
        // A short read fails the blob's checksum.
        #[cfg(windows)]
        std::os::windows::fs::FileExt::seek_read(&self.0, &mut bytes, offset)?;
        Ok(bytes)
    }
}
