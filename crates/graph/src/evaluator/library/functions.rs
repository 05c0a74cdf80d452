//! Functions of the standard libraries, by origin.

use codeatlas_model::Family;

use crate::evaluator::value::{List, Object};
use crate::evaluator::{Arguments, BYTES_PER_STEP, Call, MAX_TEXT_BYTES, Machine, Value, text};

/// They give their first argument back, as far as the evaluator can tell.
#[rustfmt::skip]
const IDENTITIES: &[&str] = &[
    "global.String", "global.encodeURIComponent", "global.encodeURI", "global.Object.freeze", "global.Object.seal",
    "global.Promise.resolve", "global.Promise.all", "global.structuredClone", "util.promisify", "path.posix.normalize",
    "url.fileURLToPath",
    "builtins.str", "builtins.staticmethod", "builtins.classmethod", "builtins.iter", "copy.copy", "copy.deepcopy",
    "urllib.parse.quote", "urllib.parse.quote_plus", "types.MappingProxyType", "asyncio.run",
    "django.utils.translation.gettext", "django.utils.translation.gettext_lazy",
    "builtin.string", "net/url.PathEscape", "net/url.QueryEscape", "path.Clean",
    "std.Some", "std.Ok", "std.String.from", "std.Box.new", "std.Box.pin", "std.sync.Arc.new", "std.sync.Arc.clone",
    "std.rc.Rc.new", "std.sync.Mutex.new", "std.sync.RwLock.new", "std.borrow.Cow.Borrowed", "std.borrow.Cow.Owned",
    "std.Vec.from",
];

/// They read the variable of the environment that their first argument names. A second is the default.
#[rustfmt::skip]
const ENVIRONMENT_READERS: &[&str] = &[
    "os.getenv", "os.environ.get", "os.Getenv", "os.LookupEnv", "std.env.var", "std.env!", "std.option_env!",
    "dotenvy.var", "dotenv.var", "global.Deno.env.get",
];

impl Machine<'_> {
    pub(super) fn library_function(&mut self, call: &Call) -> Option<Value> {
        let Call { origin, arguments, site, name, .. } = call;
        let (first, second) = (arguments.at(0), arguments.at(1));
        if origin.is_empty() {
            return None;
        }
        let rest =
            Arguments { positional: arguments.positional.iter().skip(1).copied().collect(), ..arguments.clone() };
        Some(match origin.as_str() {
            origin if IDENTITIES.contains(&origin) => first,
            origin if ENVIRONMENT_READERS.contains(&origin) => match arguments.get(1, "default") {
                Value::Nothing => self.new_text(&text::hole(&self.known_text(first).unwrap_or_default())),
                default => default,
            },
            "std.Err" => Value::Nothing,
            "std.String.new" => self.new_text(""),
            "std.Vec.new" | "std.Vec.with_capacity" => self.new_list(Vec::new()),
            "typing.cast" => second,
            "std.sync.LazyLock.new" | "once_cell.sync.Lazy.new" => self.call(first, Arguments::default(), site),

            "functools.partial" => self.bind_arguments(first, rest),
            "builtins.getattr" => match self.index(first, second) {
                Value::Unknown
                    if matches!(first, Value::File(_) | Value::Class(_)) && self.known_text(second).is_some() =>
                {
                    arguments.positional.get(2).copied().unwrap_or_default()
                }
                member => member,
            },
            "builtins.setattr" => {
                self.set_index(first, second, arguments.at(2));
                Value::Nothing
            }
            "pydantic.Field" => Some(arguments.get(0, "default")).filter(|default| *default != Value::Nothing)?,
            "global.URL" | "urllib.parse.urljoin" => {
                let (first, second) = if name == "URL" { (first, second) } else { (second, first) };
                self.url_joined(second, first)?
            }
            "urllib.parse.urlparse" | "urllib.parse.urlsplit" => {
                let url = self.known_text(first)?;
                let (scheme, rest) = url.split(['?', '#']).next()?.split_once("://")?;
                let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                let parts = [("scheme", scheme), ("netloc", host), ("path", path)];
                let fields = parts.into_iter().map(|(name, part)| (name.into(), self.new_text(part))).collect();
                self.object_of(Object { fields, open: true, ..Object::default() })
            }
            "importlib.import_module" | "global.require" => self.import(site.file, &self.known_text(first)?),
            "global.RegExp" | "re.compile" | "regexp.MustCompile" => {
                let flags = self.known_text(rest.at(0));
                self.new_regex(&self.known_text(first)?, flags.as_deref().unwrap_or_default())
            }
            "global.Object.assign" => {
                rest.values().for_each(|source| self.copy_fields(source, first));
                first
            }
            "global.Object.keys" | "global.Object.values" | "global.Object.entries" => {
                self.record_function(first, name)?
            }
            "global.Object.fromEntries" | "global.Map" | "builtins.dict" | "collections.OrderedDict" => {
                let record = self.record_from(first);
                arguments.named.iter().for_each(|(name, value)| self.set_member(record, name, *value));
                record
            }
            "std.collections.HashMap.new" | "std.collections.HashMap.from" | "std.collections.BTreeMap.new" => {
                self.record_from(first)
            }
            "global.Array.from" | "global.Set" if rest.positional.is_empty() => self.list_of(self.listed(first)),
            "builtins.list" | "builtins.tuple" | "builtins.set" | "builtins.frozenset" | "builtins.sorted"
            | "builtins.reversed" | "builtins.enumerate" => {
                let list = self.record_function(first, "keys").unwrap_or(first);
                self.list_function(list, name, &Arguments::default(), site)?
            }
            "builtins.zip" => {
                let walked = |list| Some(self.walked(list)).filter(|_| self.spend(0));
                let lists: Vec<List> = arguments.values().map(walked).collect::<Option<_>>()?;
                let length = lists.iter().map(|list| list.elements.len()).min()?;
                let rows = (0..length).map(|row| self.new_list(lists.iter().map(|list| list.elements[row]).collect()));
                let elements = rows.collect();
                self.list_of(List { elements, open: lists.iter().any(|list| list.open) })
            }
            "builtin.append" => {
                let mut list = self.listed(first);
                list.elements.extend(&rest.positional);
                list.open |= rest.open;
                self.list_of(list)
            }
            "builtin.new" => self.call(first, Arguments::default(), site),
            "fmt.Sprintf" | "util.format" => {
                let format = |machine: &mut Self, format: Value| match machine.text(format) {
                    Some(format) => machine.formatted_by_verbs(&format, &rest.positional),
                    None => Value::Unknown,
                };
                self.for_each_alternative(first, format)
            }
            "strings.Join" => self.joined(first, &self.known_text(second)?),
            "path.Join" | "path.join" | "path.resolve" | "path.posix.join" | "posixpath.join" | "os.path.join"
            | "net/url.JoinPath" => {
                self.path_joined(arguments, origin.contains("path.join") && self.family == Family::Python)
            }
            origin if origin.starts_with("strings.") => self.text_function(first, name, &rest)?,
            _ => return None,
        })
    }

    /// Resolves a text as a browser does a link. `base_url` may be `Nothing`.
    pub fn url_joined(&mut self, base_url: Value, path: Value) -> Option<Value> {
        let (path, base) = (self.text(path)?, self.texts(base_url, "base").pop()?);
        let host = base.find("://").and_then(|at| base[at + 3..].find('/').map(|slash| at + 3 + slash));
        let start = match host {
            _ if base_url == Value::Nothing || text::known_start(&path).contains("://") => String::new(),
            Some(end) if path.starts_with('/') => base[..end].to_owned(),
            Some(_) => base[..base.rfind('/')? + 1].to_owned(),
            None if path.starts_with('/') || base.ends_with('/') => base,
            None => base + "/",
        };
        Some(self.new_text(&(start + path.trim_start_matches("./"))))
    }

    /// Joins with one slash between the parts. In Python, a part that starts with a slash drops those before it.
    fn path_joined(&mut self, arguments: &Arguments, restarts: bool) -> Value {
        let mut joined = String::new();
        for part in arguments.values() {
            let part = match self.texts(part, "").as_slice() {
                [only] => only.clone(),
                _ => text::hole(""),
            };
            if joined.is_empty() || restarts && part.starts_with('/') {
                joined = part;
            } else if !part.trim_start_matches('/').is_empty() {
                joined = format!("{}/{}", joined.trim_end_matches('/'), part.trim_start_matches('/'));
            }
            if joined.len() > MAX_TEXT_BYTES {
                return Value::Unknown;
            }
        }
        self.spend(joined.len() / BYTES_PER_STEP);
        // Go cleans the result.
        let is_cleaned = self.family == Family::Go && joined.len() > 1;
        self.new_text(if is_cleaned { joined.trim_end_matches('/') } else { &joined })
    }
}
