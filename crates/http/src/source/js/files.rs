//! What the frameworks that route by the place of a file have in common.

use codeatlas_db::{FileId, ListedFile, Repo};
use codeatlas_graph::evaluator::{Arguments, Machine, Site, Value, text};
use codeatlas_graph::projects::Projects;
use codeatlas_graph::{FrameworkUse, uses_of_framework};
use codeatlas_model::{BoundaryKind, Disposition, Name, facts, path};

use crate::source::Matches;
use crate::source::routers::{Dialect, NewRoute, Role, RouterId, Routing};
use crate::source::templates::{MAX_VARIANTS, Template};

pub(super) const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
pub(super) const SCRIPTS: [&str; 6] = ["js", "ts", "mjs", "mts", "cjs", "cts"];

/// How many values are looked at on the way through the wrappers of a configuration.
const MAX_WRAPPERS: usize = 64;

pub(super) struct Application<'a, 'db> {
    pub place: FrameworkUse<'db>,
    pub router: RouterId,
    projects: &'a Projects<'db>,
}

/// A configuration file, and the records that it may stand for.
pub(super) struct Settings {
    pub file: FileId,
    records: Vec<Value>,
}

/// Makes a router for each application of a framework that is no test, and has `fill` add its routes.
pub(super) fn for_each_application<'db>(
    machine: &mut Machine<'db>,
    (convention, dialect): (&str, &'static Dialect),
    fill: fn(&mut Machine<'db>, &Application<'_, 'db>),
) {
    let (repo, mut projects) = (machine.repo, None);
    for place in uses_of_framework(repo, convention) {
        let manifest = path::child(place.folder, "package.json");
        let is_real = matches!(Disposition::of_path(&manifest), Disposition::Maintained | Disposition::Tooling);
        let first = || repo.listing().inside(place.folder).next().map(|file| file.id);
        let Some(home) = repo.listing().get(&manifest).or_else(first).filter(|_| is_real) else { continue };
        let projects = &*projects.get_or_insert_with(|| Projects::new(repo));
        machine.run_at(home, |machine| {
            let handle = machine.new_router(dialect, "file-router", Role::Application, &Site::top(home));
            if let Some(router) = machine.router_of(handle) {
                fill(machine, &Application { place, router, projects });
            }
        });
    }
}

impl<'db> Application<'_, 'db> {
    /// The files below one of its folders, each with its path from there.
    pub fn files(&self, repo: Repo<'db>, folder: &str) -> Vec<(FileId, &'db str)> {
        let folder = path::child(self.place.folder, folder);
        let is_shown = |file: &&ListedFile| file.language.is_none() || self.projects.file(file.id).left_out.is_none();
        let shown = repo.listing().below(&folder).iter().filter(is_shown);
        shown.filter_map(|file| Some((file.id, path::below(&folder, &file.path)?))).collect()
    }

    /// The default export of the configuration file with this stem.
    pub fn settings(&self, machine: &mut Machine<'db>, stem: &str) -> Option<Settings> {
        let named = |extension| path::child(self.place.folder, &format!("{stem}.{extension}"));
        let file = SCRIPTS.iter().find_map(|extension| machine.repo.listing().get(&named(extension)))?;
        let exported = machine.member(Value::File(file), "default");
        Some(Settings::of(machine, file, exported))
    }

    /// Puts a base path before all routes. One that only the environment may give counts as not set.
    pub fn set_base(&self, machine: &mut Machine<'db>, base: Value) {
        let mut all = machine.alternatives(base);
        let is_known = |value: &Value| *value == Value::Nothing || machine.known_text(*value).is_some();
        if all.iter().any(is_known) {
            all.retain(is_known);
        }
        let written = |value: Value| match machine.text(value) {
            _ if value == Value::Nothing => String::new(),
            Some(written) if !text::is_unknown(&written) => written.to_string(),
            _ => text::hole("base"),
        };
        let mut prefixes: Vec<Template> = all.into_iter().map(|value| Template::literal(&written(value))).collect();
        prefixes.dedup();
        machine.router(self.router).prefixes = prefixes;
    }

    pub fn add_page(&self, machine: &mut Machine<'db>, file: FileId, paths: Vec<Template>) {
        let route = NewRoute::new(vec!["GET".into()], paths, Value::Unknown, &Site::top(file));
        machine.add_route(self.router, NewRoute { page: true, ..route });
    }

    /// Adds a route for an export of a file, if there is one of that name.
    pub fn add_export(&self, machine: &mut Machine<'db>, file: FileId, name: &str, method: &str, paths: &[Template]) {
        if let Some((handler, site)) = exported(machine, file, name) {
            machine.add_route(self.router, NewRoute::new(vec![method.into()], paths.to_vec(), handler, &site));
        }
    }
}

impl Settings {
    /// Plugins wrap a configuration, and it may be a function.
    pub fn of(machine: &mut Machine<'_>, file: FileId, value: Value) -> Settings {
        let (mut all, mut next) = (vec![value], 0);
        while let Some(&current) = all.get(next).filter(|_| next < MAX_WRAPPERS) {
            match current {
                Value::OneOf(_) => all.extend(machine.alternatives(current)),
                Value::Function(_) => all.push(machine.call(current, Arguments::unknown(), &Site::top(file))),
                _ => all.extend(machine.call_behind(current).iter().flat_map(|call| call.arguments.values())),
            }
            next += 1;
        }
        all.retain(|value| matches!(value, Value::Object(_)));
        Settings { file, records: all }
    }

    /// The value under some keys. It is `Unknown` only if the file names the last of them.
    pub fn get(&self, machine: &mut Machine<'_>, keys: &[&str]) -> Value {
        let mut is_open = self.records.is_empty();
        for &record in &self.records {
            match keys.iter().fold(record, |owner, key| machine.member(owner, key)) {
                Value::Nothing => {}
                Value::Unknown => is_open = true,
                value => return value,
            }
        }
        let is_named = || {
            let written = machine.repo.text(self.file).unwrap_or_default();
            written.split(|c: char| !c.is_alphanumeric()).any(|word| keys.last() == Some(&word))
        };
        if is_open && is_named() { Value::Unknown } else { Value::Nothing }
    }
}

/// What a file exports under a name, and where.
pub(super) fn exported(machine: &mut Machine<'_>, file: FileId, name: &str) -> Option<(Value, Site)> {
    let is_own = machine.module_names(file).iter().any(|own| own == name);
    let value = machine.member(Value::File(file), name);
    match value {
        _ if is_own => {}
        Value::Unknown | Value::Nothing | Value::File(_) => return None,
        Value::Outside(_) if machine.call_behind(value).is_none() => {
            let message = "What this file exports from a dependency is not known";
            machine.gap(&Site::top(file), BoundaryKind::UnknownRouter, message);
            return None;
        }
        _ => {}
    }
    let repo = machine.repo;
    let declared = repo.interface(file).iter().find(|(_, decl)| decl.symbol() == name).map(|(id, _)| Site {
        line: repo.spans(file).of(facts::Site::Decl(id)).line,
        symbol: Name::from(name),
        ..Site::top(file)
    });
    let defined = machine.site_of(value).filter(|site| site.file == file);
    Some((value, declared.or(defined).unwrap_or_else(|| Site::top(file))))
}

/// The paths of folders in which `[id]`, `[id=matcher]`, `[[optional]]` and `[...rest]` are parameters, and `[x+3a]`
/// is a character. A folder in parentheses only groups.
pub(super) fn brackets(written: &str) -> Vec<Template> {
    let is_group = |segment: &str| segment.starts_with('(') && segment.ends_with(')');
    let segments: Vec<&str> = written.split('/').filter(|own| !own.is_empty() && !is_group(own)).collect();
    let mut all = vec![Template::empty(&format!("/{}", segments.join("/")))];
    for segment in segments {
        let mut own = vec![Template::literal("/")];
        let mut rest = segment;
        while let Some((before, (inner, after))) = rest.split_once('[').and_then(|(a, b)| Some((a, b.split_once(']')?)))
        {
            own.iter_mut().for_each(|template| template.push_text(before));
            let optional = inner.strip_prefix('[').zip(after.strip_prefix(']'));
            let without = if optional.is_some() && own.len() < MAX_VARIANTS { own.clone() } else { Vec::new() };
            let (inner, after) = optional.unwrap_or((inner, after));
            own.iter_mut().for_each(|template| push_bracket(template, inner));
            own.splice(..0, without);
            rest = after;
        }
        own.iter_mut().for_each(|template| template.push_text(rest));
        let own = &own[if all.len() * own.len() > MAX_VARIANTS { own.len() - 1 } else { 0 }..];
        let longer = |(start, end): (&Template, &Template)| Template {
            path: [start.path.as_str(), if end.path == "/" { "" } else { &end.path }].concat(),
            variables: [start.variables.as_slice(), &end.variables].concat(),
            pattern: start.pattern.clone(),
        };
        all = all.iter().flat_map(|start| own.iter().map(move |end| (start, end))).map(longer).collect();
    }
    all.iter_mut().filter(|template| template.path.is_empty()).for_each(|template| template.path.push('/'));
    all
}

fn push_bracket(template: &mut Template, inner: &str) {
    let code = inner.strip_prefix("x+").or(inner.strip_prefix("u+"));
    let (name, matcher) = inner.split_once('=').unwrap_or((inner, ""));
    match (code.and_then(|code| char::from_u32(u32::from_str_radix(code, 16).ok()?)), name.strip_prefix("...")) {
        (Some(character), _) => template.path.push(character),
        (_, Some(name)) => template.push_variable(name, Matches::Rest),
        _ if matcher.is_empty() => template.push_variable(name, Matches::Segment),
        _ => template.push_variable(name, Matches::Constrained(matcher.into())),
    }
}
