//! `@codeatlas-ignore` comments, and those that hide nothing.

use codeatlas_db::FileId;
use codeatlas_graph::reach::Reachability;
use codeatlas_model::FindingKind;
use codeatlas_model::directive::Instruction;
use codeatlas_model::facts::Site;

use super::Draft;

/// Suppressions of dead code have already acted, as roots.
pub(super) fn apply(reach: &Reachability<'_>, file: FileId, drafts: &mut Vec<Draft>) {
    let mut stale = Vec::new();
    for (directive, index) in reach.links(file).directives.iter().zip(0..) {
        let Instruction::Ignore { kinds } = &directive.instruction else { continue };
        for &kind in kinds.iter().filter(|kind| is_judged_here(**kind)) {
            let covers = |draft: &Draft| {
                draft.kind == kind && (draft.site == Site::File || directive.targets.contains(&draft.site))
            };
            let before = drafts.len();
            drafts.retain(|draft| !covers(draft));
            if drafts.len() == before && !reach.used_suppressions.contains(&(file, index, kind)) {
                let message = format!("This comment ignores `{kind}`, and there is no such finding here");
                let mut draft = Draft::new(FindingKind::StaleSuppression, Site::Directive(index), message);
                // Several stale comments in one file need ids of their own.
                let earlier = stale.iter().filter(|other: &&Draft| other.message == draft.message).count();
                draft.specifier =
                    Some(if earlier == 0 { kind.to_string() } else { format!("{kind} ({})", earlier + 1) });
                stale.push(draft);
            }
        }
    }
    drafts.append(&mut stale);
}

/// Other checks know whether their kinds occur.
fn is_judged_here(kind: FindingKind) -> bool {
    let is_about_tests = matches!(kind, FindingKind::UnwitnessedSymbol | FindingKind::DetachedTest);
    !is_about_tests && !kind.is_about_routes() && !kind.is_of_architecture() && !kind.is_about_sql()
}
