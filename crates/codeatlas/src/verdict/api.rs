//! Changes to the public API in a verdict. With no configuration, only what surely breaks a consumer gates.

use codeatlas_code::api::{Published, published};
use codeatlas_http::source;
use codeatlas_model::contract::Compatibility;
use codeatlas_model::finding::{Evidence, EvidenceClass, Finding};
use codeatlas_model::language::LanguageName;
use codeatlas_model::{Confidence, Disposition, FindingKind, Language, path};

use super::Part;
use crate::api::public::{ApiDiffReport, DiffCode, EarlierApi};
use crate::base::Base;
use crate::error::Error;
use crate::repository::Repository;

impl Repository {
    pub(super) fn api_in_verdict(&mut self, base: &Base, languages: &[LanguageName]) -> Result<Part, Error> {
        // A package that was private at the merge base has promised nothing.
        let packages = self.remember_base(base, "published", published)?;
        if packages.is_empty() {
            return Ok((Vec::new(), None));
        }
        let diff = DiffCode { languages: languages.to_vec(), ..DiffCode::new(EarlierApi::Base(base.commit.clone())) };
        let is_published = |name: &str| packages.iter().any(|own| own.name == name);
        let ApiDiffReport { mut findings, bumps, .. } = diff.compare_packages(self, base, &is_published)?;
        findings.retain(|finding| finding.compatibility != Some(Compatibility::Compatible));
        if !findings.iter().any(|finding| finding.gates) {
            return Ok((findings, None));
        }
        let (current, servers, severities) = self.analyse(|repo| {
            let servers = source::routes(repo).routes.into_iter().map(|route| route.application.path);
            let servers = servers.filter(|file| Disposition::of_path(file) == Disposition::Maintained);
            (published(repo), servers.collect::<Vec<_>>(), repo.config().severity.clone())
        })?;
        // The change may have moved a package, so its folder of today counts too.
        let former = |name: &str| packages.iter().find(|own| own.name == name);
        let holder_now = |file: &str| {
            holder(packages.iter().chain(current.iter().filter(|own| is_published(&own.name))), file)
                .and_then(|own| former(&own.name))
        };
        for finding in findings.iter_mut().filter(|finding| finding.gates) {
            let package = match finding.kind {
                FindingKind::ApiRemoved => holder(packages.iter(), &finding.path),
                _ => holder_now(&finding.path),
            };
            let name = package.map_or("", |own| &own.name);
            let bump = bumps.iter().find(|bump| bump.package == name);
            let is_application = package.is_some_and(|own| own.is_program)
                || servers.iter().any(|file| holder_now(file).is_some_and(|own| own.name == name));
            let is_asked_for = severities.contains_key(&finding.kind);
            if let Some(version) = bump.filter(|own| own.is_major_release()).and_then(|own| own.new_version.as_ref()) {
                advise(finding, format!("The new version {version} of `{name}` announces a break"));
            } else if finding.compatibility == Some(Compatibility::Review) && !is_asked_for {
                advise(finding, "Syntax alone does not tell whether this breaks a consumer".to_owned());
            } else if is_application && !is_asked_for {
                advise(finding, format!("`{name}` is a program or a server too, and may have no consumer"));
            } else {
                explain(finding, package, bump.and_then(|own| own.suggested_version.as_deref()));
            }
        }
        Ok((findings, None))
    }
}

/// The innermost package around a file. Of two in one folder, it is the later.
fn holder<'a>(packages: impl Iterator<Item = &'a Published>, file: &str) -> Option<&'a Published> {
    let family = Language::of_path(file).map(|language| language.family());
    packages
        .filter(|own| family.is_none_or(|family| family == own.family) && path::below(&own.folder, file).is_some())
        .max_by_key(|own| own.folder.len())
}

fn advise(finding: &mut Finding, why: String) {
    (finding.gates, finding.confidence, finding.evidence_class) =
        (false, Confidence::Medium, EvidenceClass::BoundaryLimited);
    finding.evidence.insert(0, Evidence::new(&finding.path, finding.line, why));
}

/// Adds both signatures, and the version that would excuse the break.
fn explain(finding: &mut Finding, package: Option<&Published>, next_version: Option<&str>) {
    let signatures = [("It was", &finding.old_signature), ("It is now", &finding.new_signature)];
    let signatures =
        signatures.iter().filter_map(|(when, own)| Some(format!("{when} `{}`", own.as_ref()?.lines().next()?)));
    let next = next_version.map(|next| format!(", such as {next}")).unwrap_or_default();
    let release =
        package.map(|own| format!("`{}` can be published, and needs a major version for this{next}", own.name));
    let notes: Vec<String> = signatures.chain(release).collect();
    finding.evidence.extend(notes.into_iter().map(|note| Evidence::new(&finding.path, finding.line, note)));
}
