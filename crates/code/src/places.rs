//! The positions that findings need, kept by shard so that an edit reads the spans of no other.

use codeatlas_db::{Db, FileId, Packed, Repo, Shard, persisted};
use codeatlas_model::facts::{Site, Span};
use codeatlas_model::path;

use crate::analysis::analysis;

type Place = ((FileId, Site), Span);

/// For each shard, sorted.
pub(crate) struct Places<'db>(Vec<&'db [Place]>);

impl<'db> Places<'db> {
    pub fn new(repo: Repo<'db>) -> Places<'db> {
        Places(repo.shards().iter().map(|&shard| repo.unpack(shard_places(repo.db, shard)).as_slice()).collect())
    }

    /// The position of a site that the analysis lists.
    pub fn span(&self, file: FileId, site: Site) -> Span {
        let places = self.0[file.shard()];
        places[places.partition_point(|(key, _)| *key < (file, site))].1
    }
}

/// The position of any site.
pub(crate) fn span(repo: Repo<'_>, file: FileId, site: Site) -> Span {
    match site {
        Site::File => Span::of_line(1),
        Site::Line(line) => Span::of_line(line.max(1)),
        Site::Mention(index) => {
            let (word, text) = (&repo.mentions(file)[index as usize], repo.text(file).unwrap_or_default());
            // A path that the text joins from parts stands nowhere whole.
            let line_with = |part: &str| text.lines().position(|line| line.contains(part));
            Span::of_line(line_with(word).or_else(|| line_with(path::file_name(word))).unwrap_or(0) as u32 + 1)
        }
        _ => repo.spans(file).of(site),
    }
}

persisted!(shard_sites, shard_places);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn shard_sites(db: &dyn Db, shard: Shard) -> Packed<Vec<(FileId, Site)>> {
    let (repo, number) = (Repo::new(db), shard.number(db) as usize);
    let sites = repo.unpack(&analysis(repo).sites);
    let own = sites[sites.partition_point(|(file, _)| file.shard() < number)..].iter();
    repo.pack(own.take_while(|(file, _)| file.shard() == number).copied().collect())
}

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn shard_places(db: &dyn Db, shard: Shard) -> Packed<Vec<Place>> {
    let repo = Repo::new(db);
    let sites = repo.unpack(shard_sites(db, shard)).iter();
    repo.pack(sites.map(|&(file, site)| ((file, site), span(repo, file, site))).collect())
}
