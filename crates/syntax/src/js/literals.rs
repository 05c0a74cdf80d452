//! Reads the data in a configuration file without running it.

use codeatlas_model::{Language, path};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::grammar::{self, Dialect, Field, Kind, Node};
use super::parts::{entry_parts, unescape};

/// Constants that repeat one another can describe a value of exponential size.
const MAX_STEPS: usize = 100_000;
const MAX_DEPTH: usize = 64;

/// The literal data in a configuration file, read without running it: one value for each outermost object or array
/// literal, and for each string that is exported or passed to a call.
///
/// Constants of the file are substituted, and `a ? b : c`, `a || b` and spreads keep every side: objects are merged,
/// and other values become an array. A call becomes `{"$call": "path.resolve", "$arguments": [...]}`, `new URL(a, b)`
/// likewise with `"$call": "URL"`, `__dirname` and `import.meta.dirname` become `"."`, `import.meta.url` becomes
/// `"./<file name>"`, a regular expression becomes `{"$regex": "source"}`, a function becomes `{"$returns": [...]}`,
/// and anything else is `null`.
pub fn literals(path: &str, text: &str) -> Vec<Value> {
    let dialect = Language::of_path(path).map_or(Dialect::JavaScript, Dialect::of);
    let Ok(parsed) = grammar::parse(text, dialect) else { return Vec::new() };
    let root = parsed.tree.root();
    let mut reader =
        Reader { file: path::file_name(path), constants: FxHashMap::default(), open: Vec::new(), steps: 0 };
    for node in root.descendants() {
        let (name, value) = match node.kind() {
            Kind::Declarator => (node.field(Field::Name), node.field(Field::Value)),
            Kind::Function => (node.field(Field::Name), Some(node)),
            _ => continue,
        };
        if let (Some(name), Some(value)) = (name, value) {
            reader.constants.entry(name.text()).or_insert(value);
        }
    }
    let mut values = Vec::new();
    let mut covered = 0;
    for node in root.descendants() {
        if node.range().start < covered {
            continue;
        }
        let mut strings = |nodes: &mut dyn Iterator<Item = Node<'_>>| {
            values.extend(nodes.filter_map(|node| node.bare().string()).map(|text| Value::from(unescape(text))));
        };
        match node.kind() {
            Kind::Arguments => strings(&mut node.children()),
            Kind::Export => {
                let declarators = node.field(Field::Declaration).into_iter().flat_map(Node::children);
                strings(&mut declarators.chain([node]).filter_map(|holder| holder.field(Field::Value)));
            }
            Kind::Assignment if node.text().starts_with("module.exports") || node.text().starts_with("exports.") => {
                strings(&mut node.field(Field::Right).into_iter());
            }
            Kind::Object | Kind::Array => {
                values.push(reader.value(node, 0));
                covered = node.range().end;
            }
            _ => {}
        }
    }
    values
}

struct Reader<'t> {
    file: &'t str,
    constants: FxHashMap<&'t str, Node<'t>>,
    /// The constants that are being substituted.
    open: Vec<&'t str>,
    steps: usize,
}

impl<'t> Reader<'t> {
    fn value(&mut self, node: Node<'t>, depth: usize) -> Value {
        self.steps += 1;
        if self.steps > MAX_STEPS || depth > MAX_DEPTH {
            return Value::Null;
        }
        self.known(node.bare(), depth + 1).unwrap_or(Value::Null)
    }

    fn known(&mut self, node: Node<'t>, depth: usize) -> Option<Value> {
        Some(match node.kind() {
            Kind::String => unescape(node.string()?).into(),
            Kind::Template => self.template(node, depth)?.into(),
            Kind::Number | Kind::Boolean => serde_json::from_str(node.text()).ok()?,
            Kind::Regex => json!({ "$regex": node.field(Field::Pattern)?.text() }),
            Kind::Identifier => self.constant(node.text(), depth)?,
            Kind::Await | Kind::Spread => self.value(node.children().next()?, depth),
            Kind::Object => self.object(node, depth).into(),
            Kind::Array => self.list(node.children(), depth).into(),
            Kind::Ternary => {
                let (first, second) = (node.field(Field::Consequence)?, node.field(Field::Alternative)?);
                either(self.value(first, depth), self.value(second, depth))
            }
            Kind::Binary => {
                let (left, operator, right) = node.operation()?;
                let (left, right) = (self.value(left, depth), self.value(right, depth));
                match operator {
                    "+" => [left.as_str()?, right.as_str()?].concat().into(),
                    "||" | "??" => either(left, right),
                    "&&" => right,
                    _ => return None,
                }
            }
            Kind::Member | Kind::Subscript => match node.member()? {
                (object, "dirname") if object.text() == "import.meta" => ".".into(),
                (object, "url" | "filename") if object.text() == "import.meta" => format!("./{}", self.file).into(),
                (object, "pathname" | "href") => self.value(object, depth),
                (object, name) => self.value(object, depth).get_mut(name)?.take(),
            },
            Kind::Call | Kind::New => {
                let callee = node.callee()?;
                if let Some((list, "filter" | "concat")) = callee.member() {
                    let added = self.list(node.arguments().filter(|argument| !argument.is_function()), depth);
                    return Some(added.into_iter().fold(self.value(list, depth), either));
                }
                json!({ "$call": callee.text(), "$arguments": self.list(node.arguments(), depth) })
            }
            Kind::Arrow | Kind::FunctionExpression | Kind::Function | Kind::Method => {
                json!({ "$returns": self.list(returned(node.field(Field::Body)?).into_iter(), depth) })
            }
            _ => return None,
        })
    }

    fn constant(&mut self, name: &'t str, depth: usize) -> Option<Value> {
        match name {
            "__dirname" => return Some(".".into()),
            "__filename" => return Some(format!("./{}", self.file).into()),
            _ => {}
        }
        let node = *self.constants.get(name).filter(|_| !self.open.contains(&name))?;
        self.open.push(name);
        let value = self.value(node, depth);
        self.open.pop();
        Some(value)
    }

    fn template(&mut self, node: Node<'t>, depth: usize) -> Option<String> {
        let mut text = String::new();
        for part in node.children() {
            match part.kind() {
                Kind::Substitution => text.push_str(self.value(part.children().next()?, depth).as_str()?),
                _ => text.push_str(&unescape(part.text())),
            }
        }
        Some(text)
    }

    fn list(&mut self, nodes: impl Iterator<Item = Node<'t>>, depth: usize) -> Vec<Value> {
        let mut list = Vec::new();
        for node in nodes {
            match self.value(node, depth) {
                Value::Array(items) if node.kind() == Kind::Spread => list.extend(items),
                value => list.push(value),
            }
        }
        list
    }

    fn object(&mut self, node: Node<'t>, depth: usize) -> Map<String, Value> {
        let mut object = Map::new();
        for entry in node.children() {
            let (key, value) = entry_parts(entry).map_or((None, entry), |(key, value)| (key.key(), value));
            match (key, self.value(value, depth)) {
                (Some(key), value) => insert(&mut object, unescape(key), value),
                (None, Value::Object(spread)) if entry.kind() == Kind::Spread && !is_marker(&spread) => {
                    spread.into_iter().for_each(|(key, value)| insert(&mut object, key, value));
                }
                (None, _) => {}
            }
        }
        object
    }
}

/// The expressions that a function body returns.
fn returned(body: Node<'_>) -> Vec<Node<'_>> {
    if body.kind() != Kind::Block {
        return vec![body];
    }
    let (mut found, mut covered) = (Vec::new(), 0);
    for node in body.descendants() {
        if node.range().start < covered {
            continue;
        }
        if node.kind() == Kind::Return {
            found.extend(node.children().next());
        } else if node.is_function() || node.kind() == Kind::Function {
            covered = node.range().end;
        }
    }
    found
}

fn insert(object: &mut Map<String, Value>, key: String, value: Value) {
    let slot = object.entry(key).or_insert(Value::Null);
    *slot = either(slot.take(), value);
}

fn either(first: Value, second: Value) -> Value {
    match (first, second) {
        (Value::Null, only) | (only, Value::Null) => only,
        (first, second) if first == second => first,
        (Value::Object(mut first), Value::Object(second)) if !is_marker(&first) && !is_marker(&second) => {
            second.into_iter().for_each(|(key, value)| insert(&mut first, key, value));
            first.into()
        }
        (first, second) => {
            let items = |side| if let Value::Array(items) = side { items } else { vec![side] };
            [first, second].into_iter().flat_map(items).collect()
        }
    }
}

fn is_marker(object: &Map<String, Value>) -> bool {
    ["$call", "$regex", "$returns"].iter().any(|key| object.contains_key(*key))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constants_calls_and_branches_are_read() {
        let text = r#"
            const setup = 'setup.ts', loop = loop;
            export default defineConfig(({ mode }) => ({
                ...(mode ? { root: 'a' } : { root: 'b' }),
                alias: { '@': path.resolve(__dirname, 'src'), '^x\\.y$': new URL('./x', import.meta.url).pathname },
                files: [`./test/${setup}`, ...['more'], loop] as const,
                match: /\.spec$/,
                entry() { return 'main' + '.ts' },
            }));
            load('extra.js');"#;
        let expected = json!([{
            "root": ["a", "b"],
            "alias": {
                "@": { "$call": "path.resolve", "$arguments": [".", "src"] },
                "^x\\.y$": { "$call": "URL", "$arguments": ["./x", "./vite.config.ts"] },
            },
            "files": ["./test/setup.ts", "more", null],
            "match": { "$regex": "\\.spec$" },
            "entry": { "$returns": ["main.ts"] },
        }, "extra.js"]);
        assert_eq!(Value::from(literals("web/vite.config.ts", text)), expected);
    }
}
