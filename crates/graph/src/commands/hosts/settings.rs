//! Files of `key: command` and `key = command` lines.

use codeatlas_model::path;

use super::{Purpose, Script, Sink, joined_lines, quoted};
use crate::commands::shell::{self, UNKNOWN, Variables};
use crate::shared::lists;

pub(super) fn procfile(text: &str, sink: Sink<'_>) {
    for (name, command) in text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(':')) {
        sink(Script { purpose: Purpose::Serve, ..Script::new(command, name.trim(), &Variables::default()) });
    }
}

/// tox environments, systemd units, supervisord programs and uWSGI applications.
pub(super) fn ini(host: &str, text: &str, sink: Sink<'_>) {
    let lines = joined_lines(text);
    let is_tox = path::file_name(host).starts_with("tox");
    let none = Variables::default();
    for section in lines.chunk_by(|_, next| !next.starts_with('[')) {
        let name = section[0].trim_matches(['[', ']']);
        let mut values = Vec::new();
        for entry in section.chunk_by(|_, next| is_tox && (next.is_empty() || next.starts_with([' ', '\t', '#']))) {
            let Some((key, first)) = entry[0].split_once('=') else { continue };
            let lines = [first].into_iter().chain(entry[1..].iter().map(String::as_str)).map(str::trim);
            values.extend(lines.map(|line| (key.trim(), if is_tox { tox_line(host, line) } else { line.to_owned() })));
        }
        let is_folder = |key| lists("changedir change_dir WorkingDirectory directory chdir", key);
        let folder = values.iter().find(|(key, value)| is_folder(key) && !value.is_empty());
        let folder = folder.map_or("", |(_, folder)| folder.as_str());
        for (key, value) in &values {
            let text = match *key {
                "module" | "wsgi" | "wsgi-file" => quoted(["gunicorn", value]),
                "setenv" | "set_env" => value.replace(" = ", "="),
                "Environment" | "environment" => value.replace(',', " "),
                _ if key.starts_with("command") || key.starts_with("Exec") => {
                    value.trim_start_matches(['-', '@', '+', '!']).to_owned()
                }
                _ => continue,
            };
            let purpose = if is_tox { Purpose::Other } else { Purpose::Serve };
            sink(Script { purpose, folder, ..Script::new(&text, name, &none) });
        }
    }
}

/// The `script` of each process, in the `cwd` of the same object.
pub(super) fn ecosystem(text: &str, sink: Sink<'_>) {
    for process in text.split(['{', '}']) {
        let value = |key: &str| {
            let after =
                process.split(key).skip(1).find_map(|rest| rest.trim_start_matches(['"', '\'']).strip_prefix(':'));
            after?.trim_start().strip_prefix(['"', '\'', '`'])?.split(['"', '\'', '`']).next()
        };
        if let Some(script) = value("script") {
            let (text, none) = (format!("{script} {}", value("args").unwrap_or("")), Variables::default());
            let script = Script::new(&text, value("name").unwrap_or(""), &none);
            sink(Script { purpose: Purpose::Serve, folder: value("cwd").unwrap_or(""), ..script });
        }
    }
}

/// A line of a tox setting without its condition, and with its substitutions made.
fn tox_line(host: &str, line: &str) -> String {
    let is_condition = |start: &str| start.chars().all(|c| c.is_alphanumeric() || "!,-_.{}".contains(c));
    let line = line.split_once(": ").filter(|(start, _)| is_condition(start)).map_or(line, |(_, rest)| rest);
    let (mut result, mut rest) = (String::new(), line);
    while let Some((before, after)) = rest.split_once('{')
        && let Some((inside, after)) = after.split_once('}')
    {
        result.push_str(before);
        match inside.split_once(':').unwrap_or((inside, "")) {
            ("toxinidir" | "tox_root", _) => result.push_str(&shell::anchored(path::parent(host))),
            ("envpython" | "env_python", _) => result.push_str("python"),
            ("posargs", default) => result.push_str(default),
            ("/", _) => result.push('/'),
            _ => result.push(UNKNOWN),
        }
        rest = after;
    }
    result + rest
}
