//! Makes a plan from the repository as it is now. Nothing is started or called.

use codeatlas_code::fuzzability::{FuzzCallable, Prohibitions};
use codeatlas_code::targets::{nearest, selected_file};
use codeatlas_db::Repo;
use codeatlas_exec::fuzz::fingerprint;
use codeatlas_graph::projects::Projects;
use codeatlas_http::fuzzing::{Scope, scope};
use codeatlas_model::config::Config;
use codeatlas_model::config::execution::{Backend, Command};
use codeatlas_model::config::fuzz::{CodeTarget, EnvironmentClass, Header, HttpTarget, TargetLanguage};
use codeatlas_model::contract::EffectKind;
use codeatlas_model::execution::*;
use codeatlas_model::selector::{Selector, node_id};
use codeatlas_model::{Disposition, path};
use url::Url;

use super::{Fuzzability, Subject};
use crate::error::{Error, ErrorKind};
use crate::http::Unreadable;
use crate::repository::Repository;

const MARKER: &str = "CODEATLAS_FUZZ";
const SOCKET: &str = "/var/run/docker.sock";
/// The target of a repository that configures none for its functions.
const DEFAULT_TARGET: &str = "python";

/// All that a plan is made from, beside the repository.
pub(super) struct Wish {
    pub subject: Subject,
    pub target: Option<String>,
    pub selection: Selection,
    pub seed: Option<u64>,
    pub limits: Limits,
    pub reproducer: Option<Reproducer>,
}

/// A plan, with what it covers by a digest alone.
pub(super) struct Planned {
    pub plan: Plan,
    /// All that the target starts.
    pub commands: Vec<Command>,
    pub http: Option<(Scope, Vec<Header>)>,
}

/// What differs between the plans of the two subjects.
struct Part {
    target: String,
    target_digest: String,
    image: (Option<String>, &'static str),
    engine: &'static str,
    commands: Vec<Command>,
    review_reasons: Vec<String>,
    block_reasons: Vec<String>,
    work: Work,
    http: Option<(Scope, Vec<Header>)>,
}

impl Repository {
    pub(super) fn plan(&mut self, wish: &Wish) -> Result<Planned, Error> {
        let config = self.analyse(|repo| repo.config().clone())?;
        let mut ceilings = config.execution.limits.clone();
        ceilings.0.extend(&config.fuzz.limits.0);
        let of_profile = wish.selection.profile.map(|own| (Limit::Cases, own.max_cases()));
        let mut limits = ceilings.tightened(&wish.limits).map_err(wrong)?;
        // Other limits would give a replay other requests.
        let earlier =
            wish.reproducer.iter().filter(|_| wish.subject == Subject::Http).flat_map(|own| own.limits.0.clone());
        for (limit, most) in earlier.filter(|(limit, _)| *limit == Limit::Cases).chain(of_profile) {
            limits.0.insert(limit, limits.get(limit).min(most));
        }
        let mut part = match wish.subject {
            Subject::Code => self.code_part(wish, &config, &limits)?,
            Subject::Http => self.http_part(wish, &config)?,
        };
        let (isolation, missing) = isolation(&config, part.image.clone());
        part.block_reasons.extend(missing);
        let source_digest = self.analyse(|repo| source_digest(repo, &part.commands))?;
        let plan = Plan {
            target: part.target,
            selection: wish.selection.clone(),
            seed: wish.seed.unwrap_or_else(|| u64::from_str_radix(&source_digest[..8], 16).unwrap_or_default()),
            limits,
            isolation,
            engine: fingerprint(part.engine),
            source_digest,
            target_digest: part.target_digest,
            review_reasons: part.review_reasons,
            block_reasons: part.block_reasons,
            work: part.work,
        };
        Ok(Planned { plan, commands: part.commands, http: part.http })
    }

    fn code_part(&mut self, wish: &Wish, config: &Config, limits: &Limits) -> Result<Part, Error> {
        let id = DEFAULT_TARGET.to_owned();
        let default =
            [CodeTarget { id, project: None, language: TargetLanguage::Python, image: None, preauthorized: false }];
        let targets = Some(&config.fuzz.code.targets[..]).filter(|own| !own.is_empty()).unwrap_or(&default);
        let target = chosen(targets, |own| &own.id, wish, "fuzz.code.targets")?;
        let only =
            wish.reproducer.as_ref().map_or(&wish.selection.only[..], |own| std::slice::from_ref(&own.failure.subject));
        let (folder, only) = self.analyse(|repo| resolve(repo, target, only))?.map_err(wrong)?;
        // A function of another language is named with its block, and not as unknown.
        let languages = if only.is_empty() { vec![target.language.name()] } else { Vec::new() };
        let mut callables = self.ask(&Fuzzability { languages })?.callables;
        callables.retain(|own| target.project.is_none() || own.project == target.project);
        if let Some(id) = only.iter().find(|id| !callables.iter().any(|own| own.node_id == **id)) {
            let hint = nearest(id, callables.iter().map(|own| own.node_id.as_str()));
            return Err(wrong(format!("`{id}` is no public callable of the target `{}`{hint}", target.id)));
        }
        callables.retain(|own| only.is_empty() || only.contains(&own.node_id));
        // Scripts and examples take no input from users, and mostly cannot be imported.
        let is_aside =
            |own: &&mut FuzzCallable| only.is_empty() && Disposition::of_path(&own.path) != Disposition::Maintained;
        callables.iter_mut().filter(is_aside).for_each(|own| own.block_reasons.push("tooling".to_owned()));
        let (ready, blocked): (Vec<_>, Vec<_>) = callables.into_iter().partition(|own| own.block_reasons.is_empty());
        let skipped: Vec<Skipped> =
            blocked.into_iter().map(|own| Skipped { subject: own.node_id, reasons: own.block_reasons }).collect();
        let block_reasons = match () {
            _ if target.language != TargetLanguage::Python => {
                vec![format!(
                    "no_adapter: only Python functions can be fuzzed, and the target's language is {}",
                    target.language.name().as_str()
                )]
            }
            _ if !only.is_empty() => {
                skipped.iter().map(|own| format!("{}: {}", own.subject, own.reasons.join("; "))).collect()
            }
            _ => Vec::from_iter(ready.is_empty().then(|| "no public function of the target can be fuzzed".to_owned())),
        };
        let unchecked = ready.iter().find(|own| own.effects.contains(&EffectKind::Unchecked));
        let review_reasons = [
            (!target.preauthorized).then(|| "the target is not `preauthorized`".to_owned()),
            unchecked.map(|own| format!("{} runs code whose effects are not known", own.node_id)),
        ];
        let planned = |own: FuzzCallable| PlannedFunction {
            // The other half is generated.
            prefix: own.prefix.into_iter().take(limits.get(Limit::Cases).div_ceil(2) as usize).collect(),
            arguments: wish.reproducer.as_ref().and_then(|own| own.arguments.clone()),
            path: own.path,
            symbol: own.symbol,
            line: own.line,
            parameters: own.parameters,
            result: own.result,
            effects: own.effects,
        };
        Ok(Part {
            target: target.id.clone(),
            target_digest: digest(target),
            image: (target.image.clone(), "the target's `image`"),
            engine: "hypothesis",
            commands: Vec::new(),
            review_reasons: review_reasons.into_iter().flatten().collect(),
            block_reasons,
            work: Work::Code(CodeWork {
                folder,
                marker: MARKER.to_owned(),
                functions: ready.into_iter().map(planned).collect(),
                skipped,
            }),
            http: None,
        })
    }

    fn http_part(&mut self, wish: &Wish, config: &Config) -> Result<Part, Error> {
        let (target, disk) =
            (chosen(&config.http.fuzz.targets, |own| &own.id, wish, "http.fuzz.targets")?, self.disk.clone());
        let found = self.http(&[], Unreadable::Stops, |repo, inventory| {
            let prohibitions = Prohibitions::new(repo)?;
            let is_denied = |file: &str, symbol: Option<&str>| prohibitions.of(file, symbol).is_some();
            Ok(scope(inventory, target, &wish.selection.only, &is_denied, &|file| disk.read_document(file)))
        });
        let scope = found?.map_err(|fault| self.wrong_exclusion(fault))?.map_err(wrong)?;
        let class = target.environment_class.unwrap_or(EnvironmentClass::Unknown);
        let is_stateful = wish.selection.profile == Some(Profile::Stateful);
        let reasons = |all: &[(bool, &str)]| Vec::from_iter(all.iter().filter(|own| own.0).map(|own| own.1.to_owned()));
        let work = HttpWork {
            base_url: base_url(target, &scope),
            environment_class: class,
            document_digest: scope.is_documented.then(|| digest(&scope.files)),
            operations: scope.operations.clone(),
            excluded_operations: scope.excluded.clone(),
            skipped: scope.skipped.clone(),
            server: target.server.clone(),
            request_adapter: target.request_adapter.clone(),
            environment: target.environment.clone(),
            secret_environment: target.secret_environment.clone(),
            headers: target.headers.iter().map(|own| (own.name.clone(), own.value_env.clone())).collect(),
            positive_coverage: target.positive_coverage.clone(),
            sought: wish.reproducer.as_ref().map(|own| own.failure.signature()),
        };
        Ok(Part {
            target: target.id.clone(),
            target_digest: digest(target),
            image: (config.http.fuzz.image.clone(), "`http.fuzz.image`"),
            engine: "schemathesis",
            commands: target.commands(),
            review_reasons: reasons(&[
                (!target.preauthorized, "the target is not `preauthorized`"),
                (class != EnvironmentClass::Disposable, "its `environment_class` is not `disposable`"),
                (target.server.is_none(), "it has no `server`, so no sandbox holds the service"),
            ]),
            block_reasons: reasons(&[
                (class == EnvironmentClass::Production, "a `production` target is never fuzzed"),
                (scope.operations.is_empty(), "the target has no operation that can be called"),
                (
                    is_stateful && !scope.is_documented,
                    "the profile `stateful` follows the links of an OpenAPI document",
                ),
            ]),
            work: Work::Http(Box::new(work)),
            http: Some((scope, target.headers.clone())),
        })
    }
}

fn chosen<'a, T>(targets: &'a [T], id: fn(&T) -> &String, wish: &Wish, key: &str) -> Result<&'a T, Error> {
    let all = targets.iter().map(|own| id(own).as_str()).collect::<Vec<_>>().join(", ");
    match (&wish.target, targets) {
        (_, []) => Err(wrong(format!("there is no target; add one to `{key}` in codeatlas.json"))),
        (None, [only]) => Ok(only),
        (None, _) => Err(wrong(format!("give --target with one of {all}"))),
        (Some(wanted), _) => targets
            .iter()
            .find(|own| id(own) == wanted)
            .ok_or_else(|| wrong(format!("`{key}` has no target `{wanted}`; it has {all}"))),
    }
}

/// The folder of a target's project, and the id of each selector.
fn resolve(repo: Repo<'_>, target: &CodeTarget, selectors: &[String]) -> Result<(String, Vec<String>), String> {
    let mut projects = Projects::new(repo).list;
    let hint = nearest(target.project.as_deref().unwrap_or(""), projects.iter().map(|own| own.id));
    projects.retain(|own| target.project.as_deref().is_none_or(|id| id == own.id));
    let folder = match (&target.project, projects.first()) {
        (Some(id), None) => {
            return Err(format!("the target `{}` names the project `{id}`, and there is none{hint}", target.id));
        }
        (Some(_), Some(project)) => project.folder,
        (None, _) => "",
    };
    let id = |text: &String| {
        let text = text.trim().replace('\\', "/");
        let mut readings = Selector::readings(&text).into_iter();
        let found = readings.find_map(|selector| {
            let file = selected_file(repo, &selector, projects.iter().map(|own| (own.id, own.folder))).ok()??;
            Some(node_id(repo.path(file), selector.symbol))
        });
        found.unwrap_or(text.clone())
    };
    Ok((folder.to_owned(), selectors.iter().map(id).collect()))
}

/// Without a final slash, and without a path that the operations have already.
fn base_url(target: &HttpTarget, scope: &Scope) -> String {
    let Ok(address) = Url::parse(&target.base_url) else { return target.base_url.clone() };
    let prefix = address.path().trim_end_matches('/');
    let is_repeated = scope.operations.iter().all(|own| {
        let rest = own.operation.split_once(' ').and_then(|(_, path)| path.strip_prefix(prefix));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    });
    address.origin().ascii_serialization() + if is_repeated { "" } else { prefix }
}

/// With what the configuration lacks for it. `image` comes with the name of its key.
pub(crate) fn isolation(config: &Config, (image, key): (Option<String>, &str)) -> (Isolation, Vec<String>) {
    let settings = &config.execution.isolation;
    let backend =
        settings.backend.unwrap_or(if settings.container.is_some() { Backend::Container } else { Backend::Bubblewrap });
    if backend != Backend::Container {
        return (Isolation { backend, socket: None, probe_image: None, image: None }, Vec::new());
    }
    let container = settings.container.clone().unwrap_or_default();
    let images = [(&container.probe_image, "`execution.isolation.container.probe_image`"), (&image, key)];
    let missing =
        images.iter().filter(|own| own.0.is_none()).map(|own| format!("the backend `container` needs {}", own.1));
    let (missing, socket) = (missing.collect(), Some(container.socket.unwrap_or(SOCKET.to_owned())));
    (Isolation { backend, socket, probe_image: container.probe_image, image }, missing)
}

/// Other files do not count, or a report saved in the repository would outdate its own plan.
fn source_digest(repo: Repo<'_>, commands: &[Command]) -> String {
    let words = commands.iter().flat_map(|own| own.args.iter().chain([&own.command]).map(|word| (&own.cwd, word)));
    let named: Vec<String> = words.filter_map(|(folder, word)| path::join(folder, word)).collect();
    let files = repo
        .listing()
        .files()
        .iter()
        .filter(|file| file.language.is_some() || named.iter().any(|own| *own == file.path));
    digest(&Vec::from_iter(files.map(|file| (&file.path, digest(&repo.text(file.id))))))
}

pub(super) fn wrong(message: impl ToString) -> Error {
    Error::new(ErrorKind::Request, message)
}
