//! Which texts name a file that no root reaches. Such a file may be run by hand, so it does not gate.

use codeatlas_db::{Db, FileId, Listing, Packed, Repo, Shard, persisted};
use codeatlas_model::facts::Site;
use codeatlas_model::{Disposition, Family, Language, Name, name_hash, path};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::projects::Projects;
use crate::shared::file_near;

pub(crate) struct Mention {
    pub by: FileId,
    pub of: FileId,
    pub word: Name,
    pub site: Site,
}

/// Brings the index of a shard's mentions up to date without decoding it.
pub fn warm(db: &dyn Db, shard: Shard) {
    shard_stems(db, shard);
}

/// The mentions of the `dead` files, which are in path order.
pub(crate) fn of(repo: Repo<'_>, projects: &Projects<'_>, dead: &[FileId]) -> Vec<Mention> {
    let mut by_stem: FxHashMap<u32, Vec<FileId>> = FxHashMap::default();
    for &file in dead {
        let own = projects.file(file).path;
        for name in names(own).chain(variant(repo.listing(), own)) {
            by_stem.entry(name_hash(name)).or_default().push(file);
        }
    }
    if by_stem.is_empty() {
        return Vec::new();
    }
    let dead: FxHashSet<FileId> = dead.iter().copied().collect();
    let live = projects.sources.iter().filter(|file| !dead.contains(file));
    let live_stems: FxHashSet<&str> = live.filter_map(|&file| names(projects.file(file).path).next()).collect();
    let mut speakers: Vec<FileId> = Vec::new();
    for &shard in repo.shards() {
        let stems = repo.unpack(shard_stems(repo.db, shard)).iter().filter(|(_, stem)| by_stem.contains_key(stem));
        speakers.extend(stems.map(|(slot, _)| shard.file(repo.db, *slot as usize)));
    }
    speakers.dedup();
    // Build output and source maps name every file that they were made from.
    speakers.retain(|&file| projects.file(file).disposition != Disposition::Generated);
    speakers.sort_by_key(|&file| projects.file(file).rank);
    let mut mentions = Vec::new();
    for by in speakers {
        for (word, index) in repo.mentions(by).into_iter().zip(0..) {
            let exact = std::cell::LazyCell::new(|| file_near(repo.listing(), projects.file(by).path, &word));
            for &of in stems(&word).filter_map(|stem| by_stem.get(&name_hash(stem))).flatten() {
                let file = projects.file(of).path;
                let named = exact.map_or_else(|| resembles(&word, file, &live_stems), |exact| exact == of);
                if named && of != by {
                    mentions.push(Mention { by, of, word: word.clone(), site: Site::Mention(index) });
                }
            }
        }
    }
    mentions
}

/// What other code calls a file: its stem, and its folder if the file stands for that.
pub(crate) fn names(file: &str) -> impl Iterator<Item = &str> {
    let stem = path::file_name(without_source_extension(file));
    let is_index = matches!(stem, "index" | "__init__" | "mod" | "main" | "__main__") || file.ends_with(".go");
    std::iter::once(stem).chain(is_index.then(|| path::file_name(path::parent(file))))
}

/// The `.core` of `url.core.js`, if `url.js` lies beside it. A build may swap the two, and name only the ending.
fn variant<'a>(listing: &Listing, file: &'a str) -> Option<&'a str> {
    let (stem, extension) = (path::without_extension(file), path::extension(file)?);
    let plain = path::without_extension(stem);
    (plain.len() < stem.len() && listing.get(&format!("{plain}.{extension}")).is_some()).then(|| &stem[plain.len()..])
}

persisted!(shard_stems);

/// The slot of each file with the hash of each stem that it mentions. It does not change when files come or go.
#[salsa::tracked(returns(ref), persist, lru = 0)]
fn shard_stems(db: &dyn Db, shard: Shard) -> Packed<Vec<(u8, u32)>> {
    let repo = Repo::new(db);
    let mut entries = Vec::new();
    for (file, _) in repo.files_of(shard) {
        for word in repo.mentions(file) {
            entries.extend(stems(&word).map(|stem| (file.slot() as u8, name_hash(stem))));
        }
    }
    entries.sort_unstable();
    entries.dedup();
    repo.pack(entries)
}

/// The file stems that a word may end in. A dotted name may end in a module, or in something inside one.
fn stems(word: &str) -> impl Iterator<Item = &str> {
    let dotted = is_dotted(word);
    let name = path::file_name(without_source_extension(word));
    name.rsplit(move |c| dotted && c == '.').take(2)
}

fn is_dotted(word: &str) -> bool {
    !word.contains('/') && Language::of_path(word).is_none()
}

fn without_source_extension(word: &str) -> &str {
    if Language::of_path(word).is_some() { path::without_extension(word) } else { word }
}

/// Whether a word that names no file exactly ends as `file` does. It may start with a variable, a URL or `dist/`.
fn resembles(word: &str, file: &str, live_stems: &FxHashSet<&str>) -> bool {
    let family = |name: &str| Language::of_path(name).map(Language::family);
    let module = without_source_extension(file);
    let shared = |parts: &[&str]| {
        let tail = |own: &str| own.rsplit('/').zip(parts.iter().rev()).take_while(|(a, b)| a == *b).count();
        let as_folder = names(file).nth(1).map_or(0, |_| tail(path::parent(module)));
        tail(module).max(as_folder)
    };
    if is_dotted(word) {
        let parts: Vec<&str> = word.split('.').collect();
        let whole = |parts: &[&str]| parts.len() > 1 && shared(parts) == parts.len();
        return family(file) == Some(Family::Python) && (whole(&parts) || whole(&parts[..parts.len() - 1]));
    }
    if word.starts_with('.') && !word.contains('/') && file.ends_with(word) {
        return true;
    }
    if family(word).is_some_and(|own| Some(own) != family(file)) {
        return false;
    }
    let parts: Vec<&str> =
        without_source_extension(word).split('/').filter(|p| !matches!(*p, "" | "." | "..")).collect();
    let unique = family(word).is_some() && !live_stems.contains(path::file_name(module));
    match shared(&parts) {
        0 => false,
        1 => unique && parts.last() == Some(&path::file_name(module)),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_resembles_the_files_it_may_mean() {
        let live: FxHashSet<&str> = ["index", "utils"].into_iter().collect();
        for (word, file, expected) in [
            ("seed.js", "scripts/seed.ts", true),
            ("ROOT/scripts/seed", "scripts/seed.ts", true),
            ("dist/seed.js", "src/seed.ts", true),
            ("tools/seed", "tools/seed/index.ts", true),
            ("app.tasks.nightly", "src/app/tasks.py", true),
            ("seed.py", "scripts/seed.ts", false),
            ("utils.ts", "legacy/utils.ts", false),
            ("dist/utils.js", "legacy/utils.ts", false),
            ("either/seed", "scripts/seed.ts", false),
            ("self.tasks", "app/tasks.py", false),
        ] {
            assert_eq!(resembles(word, file, &live), expected, "{word} {file}");
        }
    }
}
