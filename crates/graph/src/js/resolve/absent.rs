//! Why a path names no file, and whether that makes the import broken.

use codeatlas_db::Listing;
use codeatlas_model::{BoundaryKind, Confidence, FindingKind, path};
use unicode_normalization::UnicodeNormalization;

use super::{Importer, Outcome, Resolver};
use crate::ignored::{is_ignored, out_of_sight};
use crate::js::locate::{Locator, script_stem};
use crate::resolution::Resolution;

/// As in `library.esm.js`.
const BUNDLE_FORMATS: &[&str] = &["esm", "umd", "iife", "min", "bundle"];
const GENERATED_FOLDERS: &[&str] = &["generated", "__generated__", "_generated", "dist"];

impl<'a> Resolver<'a> {
    pub(super) fn absent(&self, importer: &Importer<'_>, target: &str) -> Outcome<'a> {
        let repo = self.locator.repo;
        let real = self.locator.listing.follow_links(target).unwrap_or_else(|| target.to_owned());
        if target.split('/').any(|segment| segment == "node_modules")
            || self.is_asset(&real)
            || self.has_configured_extension(&real)
        {
            return Outcome::default();
        }
        if let Some(corrected) = with_real_case(self.locator.listing, target) {
            let hits = self.locator.module(&corrected, importer.typed);
            if let Some(first) = hits.first() {
                let difference = match corrected.nfc().eq(target.nfc()) {
                    true => "in how its accents are encoded, which only macOS overlooks",
                    false => "in letter case, so it fails on a case-sensitive file system",
                };
                let message = format!("This import differs from `{}` {difference}", first.path);
                return Outcome {
                    problem: Some((FindingKind::UnresolvedImport, Confidence::Medium, message)),
                    ..Outcome::of(hits)
                };
            }
        }
        if let Some(unknown) = out_of_sight(repo, target) {
            return Outcome { failure: Some(unknown), ..Outcome::default() };
        }
        let generated = |why: &str| Outcome::unknown(BoundaryKind::GeneratedTarget, why);
        let stem = script_stem(target).unwrap_or(target);
        let spellings = ["", ".ts", ".tsx", ".js", ".d.ts", ".json", "/index.ts", "/index.js"];
        if is_ignored(repo, target) || spellings.iter().any(|end| self.ignores_source(stem, end, importer)) {
            return generated("names a file that git ignores, so a build step must make it");
        }
        if self.locator.listing.obstacles().iter().any(|(own, _)| script_stem(own) == Some(stem)) {
            return Outcome::unknown(BoundaryKind::UnreadableFile, "leads to a path that cannot be read");
        }
        // A folder that is there has been generated already, and lacks this file.
        let mut missing =
            std::iter::once(target).chain(path::ancestors(stem)).take_while(|own| !self.locator.listing.is_folder(own));
        let made = missing.any(|own| {
            GENERATED_FOLDERS.contains(&path::file_name(own)) || self.locator.layout.outputs.contains_key(own)
        });
        let is_bundle = path::extension(stem).is_some_and(|format| BUNDLE_FORMATS.contains(&format));
        if made || is_bundle || stem.ends_with(".gen") || stem.ends_with(".generated") || target.ends_with(".node") {
            return generated("names a file that a build step makes");
        }
        if codeatlas_model::source::is_asset(target) && path::extension(target) != Some("json") {
            let message = format!("`{target}` is not here; media files are often fetched apart from the source");
            return Outcome {
                problem: Some((FindingKind::UnresolvedImport, Confidence::Medium, message)),
                ..Outcome::default()
            };
        }
        Outcome { failure: Some(Resolution::Missing), ..Outcome::default() }
    }

    /// Like [`Resolver::absent`] for a target of `exports` or `imports`. A pattern over compiler output mirrors the
    /// source folder, so what has no source there is never built.
    pub(super) fn absent_target(&self, importer: &Importer<'_>, target: &str, by_pattern: bool) -> Outcome<'a> {
        let locator = self.locator;
        let mut sources = locator.compiled_from(script_stem(target).unwrap_or(target)).filter(|_| by_pattern);
        match sources.find(|source| locator.listing.is_folder(path::parent(source))) {
            Some(source) if script_stem(target).is_some() => self.absent(importer, &source),
            _ if locator.is_output(target) && !locator.listing.is_folder(path::parent(target)) => {
                Outcome::unknown(BoundaryKind::GeneratedTarget, "names build output whose source is not known")
            }
            _ => self.absent(importer, target),
        }
    }

    /// A TypeScript project that ignores `*.js` ignores what it compiles, and that explains no missing module.
    fn ignores_source(&self, stem: &str, ending: &str, importer: &Importer<'_>) -> bool {
        let (repo, own) = (self.locator.repo, path::without_extension(importer.path));
        is_ignored(repo, &[stem, ending].concat()) && !is_ignored(repo, &[own, ending].concat())
    }

    /// Whether the target is a file or folder index that is no source, with an extension that configuration adds.
    fn has_configured_extension(&self, target: &str) -> bool {
        let Locator { repo, listing, layout } = self.locator;
        let mut files =
            layout.extensions.iter().flat_map(|own| [format!("{target}.{own}"), format!("{target}/index.{own}")]);
        files.any(|file| listing.get(&file).is_some() || repo.assets().contains(&file))
    }

    fn is_asset(&self, target: &str) -> bool {
        let assets = self.locator.repo.assets();
        let (stem, extension) = (path::without_extension(target), path::extension(target).unwrap_or(""));
        let variants = [".json", "/index.json", ".wasm"].map(|ending| [target, ending].concat());
        // React Native picks an image by screen density.
        let densities = ["@2x", "@3x"].map(|density| format!("{stem}{density}.{extension}"));
        assets.contains(target) || variants.iter().chain(&densities).any(|variant| assets.contains(variant))
    }
}

/// The path as the repository spells it, if that differs only in letter case or in how accents are encoded.
fn with_real_case(listing: &Listing, target: &str) -> Option<String> {
    let mut real = String::new();
    let mut segments = target.split('/').peekable();
    while let Some(segment) = segments.next() {
        let next = path::child(&real, segment);
        if segments.peek().is_some() && listing.is_folder(&next) {
            real = next;
            continue;
        }
        let stem = script_stem(segment).unwrap_or(segment);
        let is_alike = |name: &str| match name.is_ascii() {
            true => name.eq_ignore_ascii_case(stem),
            false => name.to_lowercase().nfc().eq(stem.to_lowercase().nfc()),
        };
        let spelling = children(listing, &real)
            .map(|name| script_stem(name).unwrap_or(name))
            .find(|name| *name != stem && is_alike(name));
        real = path::child(&real, &[spelling.unwrap_or(stem), &segment[stem.len()..]].concat());
    }
    (real != target).then_some(real)
}

/// The names of the files and folders directly in a folder.
fn children<'a>(listing: &'a Listing, folder: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let folder = listing.follow_links(folder).unwrap_or_else(|| folder.to_owned());
    let mut rest = listing.below(&folder);
    std::iter::from_fn(move || {
        let inside = path::below(&folder, &rest.first()?.path)?;
        let name = inside.split('/').next()?;
        let count = if name == inside { 1 } else { listing.below(&path::child(&folder, name)).len() };
        rest = rest.get(count.max(1)..)?;
        Some(name)
    })
}
