//! The routes that `@codeatlas-http` comments declare.

use codeatlas_db::{FileId, Repo};
use codeatlas_model::directive::Instruction;
use codeatlas_model::facts::Site;

use super::templates::{self, Template};
use super::{Place, Route};

pub(super) fn routes(repo: Repo<'_>, file: FileId) -> Vec<Route> {
    let Some(language) = repo.language(file) else { return Vec::new() };
    let (spans, interface) = (repo.spans(file), repo.interface(file));
    let place = |site: Site, symbol| Place { path: repo.path(file).into(), line: spans.of(site).line, symbol };
    let mut routes = Vec::new();
    for (directive, index) in repo.uses(file).directives.iter().zip(0..) {
        let Instruction::Route { method, path } = &directive.instruction else { continue };
        let registered = place(Site::Directive(index), None);
        // The declaration that the comment stands before, or else the one that holds it.
        let before = directive.targets.iter().find_map(|site| if let Site::Decl(id) = site { Some(*id) } else { None });
        let around = interface.iter().map(|(id, _)| id).filter(|id| {
            let span = spans.of(Site::Decl(*id));
            (span.first_line..=span.last_line).contains(&registered.line) && !interface.decl(*id).hidden
        });
        let handler =
            before.or(around.last()).map(|id| place(Site::Decl(id), Some(interface.decl(id).symbol().into())));
        let syntax = if path.contains("/:") { templates::colons } else { templates::braces };
        routes.extend(syntax(path).into_iter().map(|Template { path, variables, pattern }| Route {
            method: super::routers::method_named(method).unwrap_or_else(|| method.clone()),
            path,
            variables,
            pattern,
            page: false,
            framework: "directive".into(),
            family: language.family(),
            application: Place::top(&registered.path),
            first_match: false,
            conditional: false,
            in_schema: true,
            registered: registered.clone(),
            handler: handler.clone(),
            query: None,
        }));
    }
    routes
}
