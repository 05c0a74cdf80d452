//! Repository paths: relative to the root, joined by `/`, with no `.` or `..`. The root itself is the empty string.

/// The folder that holds `path`.
pub fn parent(path: &str) -> &str {
    last(path, b'/').map_or("", |slash| &path[..slash])
}

pub fn file_name(path: &str) -> &str {
    last(path, b'/').map_or(path, |slash| &path[slash + 1..])
}

/// What follows the last dot of the file name. A leading dot starts no extension.
pub fn extension(path: &str) -> Option<&str> {
    let name = file_name(path);
    last(name, b'.').filter(|&dot| dot > 0).map(|dot| &name[dot + 1..])
}

/// `path` without its last extension.
pub fn without_extension(path: &str) -> &str {
    extension(path).map_or(path, |extension| &path[..path.len() - extension.len() - 1])
}

/// The endings of TypeScript's declaration files.
pub const DECLARATIONS: &[&str] = &[".d.ts", ".d.mts", ".d.cts"];

pub fn is_declaration(path: &str) -> bool {
    DECLARATIONS.iter().any(|ending| path.ends_with(ending))
}

/// A folder as reports write it: the root is `.`.
pub fn shown(folder: &str) -> &str {
    if folder.is_empty() { "." } else { folder }
}

/// `name` inside `folder`, with no normalisation.
pub fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { [folder, "/", name].concat() }
}

/// `relative` as seen from `folder`, or `None` if it leaves the repository.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    let mut joined = String::with_capacity(folder.len() + relative.len() + 12);
    joined.push_str(folder);
    for segment in relative.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." if joined.is_empty() => return None,
            ".." => joined.truncate(parent(&joined).len()),
            _ => {
                if !joined.is_empty() {
                    joined.push('/');
                }
                joined.push_str(segment);
            }
        }
    }
    Some(joined)
}

/// The part of `path` below `folder`, if it lies there.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// The folders that hold `path`, nearest first, ending with the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// The mark is a few bytes from the end, where a plain loop beats `rfind`.
fn last(text: &str, mark: u8) -> Option<usize> {
    text.bytes().rposition(|byte| byte == mark)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn join_normalises_and_stays_inside() {
        assert_eq!(join("a/b", "../c/./d.ts").as_deref(), Some("a/c/d.ts"));
        assert_eq!(join("a", ".\\b\\c").as_deref(), Some("a/b/c"));
        assert_eq!(join("a", "..").as_deref(), Some(""));
        assert_eq!(join("a", "../.."), None);
    }

    #[test]
    fn parts_of_a_path() {
        assert_eq!(ancestors("a/b/c.ts").collect::<Vec<_>>(), ["a/b", "a", ""]);
        assert_eq!(extension("a.b/.gitignore"), None);
        assert_eq!(without_extension("a/b.test.ts"), "a/b.test");
        assert_eq!(below("src", "srcs/a"), None);
    }
}
