//! Methods of texts, and formatting.

use codeatlas_model::Family;

use crate::evaluator::{Arguments, BYTES_PER_STEP, Call, MAX_TEXT_BYTES, Machine, Value, text};

/// A regular expression that compiles to more than this is not applied.
const MAX_REGEX_BYTES: usize = 1 << 18;

impl Machine<'_> {
    pub(super) fn text_method(&mut self, call: &Call) -> Option<Value> {
        self.text_function(call.receiver, &call.name, &call.arguments)
    }

    pub(super) fn text_function(&mut self, receiver: Value, name: &str, arguments: &Arguments) -> Option<Value> {
        let own = self.text(receiver)?;
        self.spend(own.len() / BYTES_PER_STEP);
        let first = self.known_text(arguments.at(0));
        let cut = |c: char| first.as_ref().map_or(c.is_whitespace(), |set| set.contains(c));
        let is_known = text::is_known(&own);
        let result: String = match name {
            "toString" | "String" | "valueOf" | "encode" | "decode" => return Some(receiver),
            "lower" | "toLowerCase" | "to_lowercase" | "ToLower" => text::map_known(&own, str::to_lowercase),
            "upper" | "toUpperCase" | "to_uppercase" | "ToUpper" => text::map_known(&own, str::to_uppercase),
            // These take a whole text off, where the others take any of its characters.
            "trim_start_matches" => own.trim_start_matches(&*first?).into(),
            "trim_end_matches" => own.trim_end_matches(&*first?).into(),
            "strip" | "lstrip" | "rstrip" | "trim_matches" | "Trim" | "TrimLeft" | "TrimRight"
                if first.is_none() && arguments.at(0) != Value::Nothing =>
            {
                return None;
            }
            "strip" | "trim" | "trim_matches" | "Trim" | "TrimSpace" => own.trim_matches(cut).into(),
            "lstrip" | "trimStart" | "trim_start" | "TrimLeft" => own.trim_start_matches(cut).into(),
            "rstrip" | "trimEnd" | "trim_end" | "TrimRight" => own.trim_end_matches(cut).into(),
            "removeprefix" | "TrimPrefix" => own.strip_prefix(&*first?).unwrap_or(&own).into(),
            "removesuffix" | "TrimSuffix" => own.strip_suffix(&*first?).unwrap_or(&own).into(),
            "startswith" | "startsWith" | "starts_with" | "HasPrefix" => {
                let (start, wanted) = (text::known_start(&own), first?);
                return (is_known || start.len() >= wanted.len()).then(|| Value::Bool(start.starts_with(&*wanted)));
            }
            "endswith" | "endsWith" | "ends_with" | "HasSuffix" => {
                let (end, wanted) = (text::known_end(&own), first?);
                return (is_known || end.len() >= wanted.len()).then(|| Value::Bool(end.ends_with(&*wanted)));
            }
            "includes" | "contains" | "Contains" | "__contains__" if is_known => {
                return Some(Value::Bool(own.contains(&*first?)));
            }
            "replace" | "replaceAll" | "Replace" | "ReplaceAll" => self.replaced(&own, name, arguments)?,
            "split" | "Split" if arguments.positional.len() <= 1 => {
                let parts: Vec<&str> = match first.as_deref() {
                    Some("") => return None,
                    Some(separator) => own.split(separator).collect(),
                    None if arguments.positional.is_empty() => own.split_whitespace().collect(),
                    None => return None,
                };
                let parts = parts.into_iter().map(|part| self.new_text(part)).collect();
                return Some(if text::is_unknown(&own) { Value::Unknown } else { self.new_list(parts) });
            }
            "slice" | "substring" if is_known && own.is_ascii() => {
                let bound = |value: Value, default: usize| match value {
                    Value::Nothing => Some(default),
                    Value::Integer(at) => Some(if at < 0 { own.len() as i64 + at } else { at }.max(0) as usize),
                    _ => None,
                };
                own.get(bound(arguments.at(0), 0)?..bound(arguments.at(1), own.len())?.min(own.len()))?.into()
            }
            "concat" => {
                let parts: Vec<_> = [receiver].into_iter().chain(arguments.values()).map(|part| (part, "")).collect();
                return Some(self.concatenated(&parts));
            }
            "join" if self.family == Family::Python => return Some(self.joined(arguments.at(0), &own)),
            "format" if self.family == Family::Python => return Some(self.formatted_by_braces(&own, arguments)),
            _ => return None,
        };
        self.spend(result.len().saturating_sub(own.len()) / BYTES_PER_STEP);
        Some(self.new_text(&result))
    }

    pub(super) fn joined(&mut self, list: Value, separator: &str) -> Value {
        let Some(elements) = self.elements(list) else { return Value::Unknown };
        let separator = self.new_text(separator);
        let parts: Vec<_> = elements.into_iter().flat_map(|element| [(separator, ""), (element, "")]).skip(1).collect();
        self.concatenated(&parts)
    }

    /// `printf` in Go and Node.
    pub(super) fn formatted_by_verbs(&mut self, format: &str, values: &[Value]) -> Value {
        let (mut parts, mut rest, mut values) = (Vec::new(), format, values.iter());
        while let Some((before, after)) = rest.split_once('%') {
            let end = after.find(|c: char| c.is_ascii_alphabetic() || c == '%').map_or(after.len(), |at| at + 1);
            let value = match &after[..end] {
                "%" => self.new_text("%"),
                "s" | "v" | "d" => values.next().copied().unwrap_or_default(),
                _ => values.next().map_or(Value::Unknown, |_| Value::Unknown),
            };
            parts.extend([(self.new_text(before), ""), (value, "")]);
            rest = &after[end..];
        }
        parts.push((self.new_text(rest), ""));
        self.concatenated(&parts)
    }

    /// Python's `str.format`.
    fn formatted_by_braces(&mut self, format: &str, arguments: &Arguments) -> Value {
        let (mut parts, mut rest, mut next) = (Vec::new(), format, 0..);
        while let Some(at) = rest.find(['{', '}']) {
            let (before, after) = rest.split_at(at);
            parts.push((self.new_text(before), ""));
            let field = after.strip_prefix('{').filter(|field| !field.starts_with('{'));
            match field.and_then(|field| field.split_once('}')) {
                Some((field, after)) => {
                    let name = field.split(['!', ':']).next().unwrap_or(field);
                    let position = if name.is_empty() { next.next() } else { name.parse().ok() };
                    parts.push((position.map_or(arguments.named(name), |position| arguments.at(position)), name));
                    rest = after;
                }
                None => {
                    parts.push((self.new_text(&after[..1]), ""));
                    rest = after[1..].strip_prefix(&after[..1]).unwrap_or(&after[1..]);
                }
            }
        }
        parts.push((self.new_text(rest), ""));
        self.concatenated(&parts)
    }

    fn replaced(&self, own: &str, name: &str, arguments: &Arguments) -> Option<String> {
        let with = match arguments.at(1) {
            Value::Function(_) => return None,
            // What takes the place of `{id}` or `:id` goes by that name.
            with => self.texts(with, &self.known_text(arguments.at(0)).unwrap_or_default()).pop()?,
        };
        if let Value::Regex(source, flags) = arguments.at(0) {
            let (source, flags) = (self.text(Value::Text(source))?, self.text(Value::Text(flags))?);
            let mut regex = regex::RegexBuilder::new(&source);
            let regex = regex.case_insensitive(flags.contains('i')).size_limit(MAX_REGEX_BYTES).build().ok()?;
            // To `replacen`, zero means all.
            let count = usize::from(!flags.contains('g'));
            // Each `$` may stand for a group, and the groups of all matches hold the text once at most.
            let most = regex.find_iter(own).count() * with.len() + with.matches('$').count() * own.len();
            return (most <= MAX_TEXT_BYTES).then(|| regex.replacen(own, count, with.as_str()).into_owned());
        }
        let old = self.known_text(arguments.at(0)).filter(|old| !old.is_empty())?;
        let count = match arguments.at(2) {
            Value::Integer(count) if count >= 0 => count as usize,
            _ if name == "replace" && self.family == Family::Js => 1,
            _ => usize::MAX,
        };
        let added = own.matches(&*old).take(count).count() * with.len();
        (added <= MAX_TEXT_BYTES).then(|| text::map_known(own, |known| known.replacen(&*old, &with, count)))
    }
}
