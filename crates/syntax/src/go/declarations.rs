//! The top level of a file.

use std::ops::Range;

use codeatlas_model::Name;
use codeatlas_model::facts::go::{Build, Main, likely_name};
use codeatlas_model::facts::{Base, Decl, DeclId, DeclKind, Import, ImportKind, ReferenceKind};

use super::grammar::{Field, Kind, Node, imports, names, receiver_type, specifications};
use super::{Extent, Local, Lowering, comments, visibility};

/// Functions that only compute a value, by import path. An empty list stands for all of a package's functions.
const PURE_FUNCTIONS: &[(&str, &[&str])] = &[
    ("bytes", &[]),
    ("errors", &[]),
    ("fmt", &["Errorf", "Sprint", "Sprintf", "Sprintln"]),
    ("github.com/pkg/errors", &[]),
    ("math", &[]),
    ("math/big", &[]),
    ("path", &[]),
    ("path/filepath", &["Join", "Clean", "Base", "Dir", "FromSlash"]),
    ("reflect", &["TypeOf", "TypeFor", "ValueOf"]),
    ("regexp", &[]),
    ("strconv", &[]),
    ("strings", &[]),
    ("sync", &["OnceFunc", "OnceValue", "OnceValues", "NewCond"]),
    ("time", &["Duration", "Date", "Unix", "Now"]),
    ("unsafe", &[]),
];
#[rustfmt::skip]
const PURE_BUILTINS: &[&str] = &[
    "any", "append", "bool", "byte", "cap", "complex", "error", "float32", "float64", "int", "int16", "int32", "int64",
    "int8", "len", "make", "max", "min", "new", "rune", "string", "uint", "uint16", "uint32", "uint64", "uint8", "uintptr",
];

impl<'t> Lowering<'_, '_, 't> {
    pub(super) fn file(&mut self, root: Node<'t>, comments: &[Range<usize>]) {
        for node in root.children() {
            (self.owner, self.kind) = (None, ReferenceKind::Value);
            match node.kind() {
                Kind::PackageClause => self.package_clause(node, comments),
                Kind::ImportDeclaration => {
                    imports(node).for_each(|(spec, literal, path)| self.import(spec, literal, path));
                }
                Kind::Function | Kind::Method => self.function(node),
                Kind::Declaration => self.group(node),
                // What follows a syntax error may still hold whole declarations.
                Kind::Error => self.file(node, comments),
                _ => self.walk(node),
            }
        }
    }

    fn package_clause(&mut self, clause: Node<'t>, comments: &[Range<usize>]) {
        let Some(name) = clause.children().next() else { return };
        let header = comments.iter().take_while(|comment| comment.start < clause.range().start);
        self.interface.build = comments::build(header.map(|comment| &self.text[comment.clone()]));
        let optional = self.interface.build != Build::Package;
        let import = Import { specifier: name.text().into(), kind: ImportKind::Module, optional };
        let import = self.builder.import(import, name.range(), clause.range());
        self.builder.load(None, import);
    }

    fn import(&mut self, spec: Node<'t>, literal: Node<'t>, specifier: &'t str) {
        let alias = spec.field(Field::Name).map(Node::text);
        let optional = self.interface.build == Build::Ignored;
        let import = Import { specifier: specifier.into(), kind: ImportKind::Eager, optional };
        let import = self.builder.import(import, literal.range(), spec.range());
        self.builder.load(None, import);
        self.interface.packages.push((alias.unwrap_or("").into(), import));
        self.imported.push((alias.unwrap_or(likely_name(specifier)), specifier));
    }

    fn function(&mut self, function: Node<'t>) {
        let Some(name) = function.field(Field::Name) else { return };
        let kind = if function.kind() == Kind::Method { DeclKind::Method } else { DeclKind::Function };
        let id = self.declare(name, kind, function, function);
        let body = function.field(Field::Body);
        let mark = self.scopes.enter();
        if let Some(receiver) = receiver_type(function) {
            // `*Stack[T]` names the type, and then declares its parameters.
            let mut names = names_in(receiver);
            self.builder.decl(id).qualifier = names.next().unwrap_or("").into();
            names.for_each(|parameter| self.scopes.bind(parameter, Local::Other));
        } else if name.text() == "main" {
            self.interface.main = body.map_or(Main::Runs, main_kind);
            self.uses.kept.push(id);
        } else if name.text() == "init" || self.is_test_file() && is_test_function(name.text()) {
            self.uses.kept.push(id);
        }
        if body.is_none() {
            self.uses.bodiless.push(id);
        }
        (self.owner, self.kind) = (Some(id), ReferenceKind::Signature);
        self.callable(function);
        self.scopes.leave(mark);
    }

    fn group(&mut self, group: Node<'t>) {
        let first = self.extents.len();
        let mut counts = false;
        let specs = specifications(group);
        let single = specs.clone().nth(1).is_none();
        for spec in specs {
            let whole = if single { group } else { spec };
            match spec.kind() {
                Kind::TypeSpec | Kind::TypeAlias => self.type_spec(spec, whole, group),
                Kind::VarSpec => self.value_spec(spec, DeclKind::Variable, whole, group),
                Kind::ConstSpec => {
                    counts |= spec.field(Field::Value).is_none() || spec.descendants().any(|n| n.kind() == Kind::Iota);
                    self.value_spec(spec, DeclKind::Constant, whole, group);
                }
                _ => self.walk(spec),
            }
        }
        // Deleting one constant of a counted group renumbers the others, so they live and die together.
        let members: Vec<DeclId> = self.extents[first..].iter().map(|extent| extent.decl).collect();
        if counts && members.len() > 1 {
            for (&member, &next) in members.iter().zip(members.iter().cycle().skip(1)) {
                self.builder.refer(Some(member), Base::Decl(next), Vec::new(), ReferenceKind::Value);
            }
        }
    }

    fn type_spec(&mut self, spec: Node<'t>, whole: Node<'t>, group: Node<'t>) {
        let (Some(name), Some(definition)) = (spec.field(Field::Name), spec.field(Field::Type)) else { return };
        let kind = match definition.kind() {
            Kind::StructType => DeclKind::Struct,
            Kind::InterfaceType => DeclKind::Interface,
            _ => DeclKind::Type,
        };
        let id = self.declare(name, kind, whole, group);
        if spec.kind() == Kind::TypeAlias {
            self.interface.aliases.push(id);
        }
        let fields = definition.children().flat_map(Node::children).filter(|_| kind == DeclKind::Struct);
        for embedded in fields.filter(|field| field.field(Field::Name).is_none()) {
            self.conforms(name.text(), embedded.field(Field::Type));
        }
        (self.owner, self.kind) = (Some(id), ReferenceKind::Signature);
        self.type_definition(spec);
    }

    fn value_spec(&mut self, spec: Node<'t>, kind: DeclKind, whole: Node<'t>, group: Node<'t>) {
        let names: Vec<Node<'t>> = names(spec).collect();
        let values: Vec<Node<'t>> = spec.field(Field::Value).into_iter().flat_map(Node::children).collect();
        let declared = spec.field(Field::Type);
        let first = self.extents.len();
        for (index, &name) in names.iter().enumerate() {
            let id = self.declare(name, kind, whole, group);
            let value = values.get(index).copied();
            (self.owner, self.kind) = (Some(id), ReferenceKind::Signature);
            declared.into_iter().chain(value).for_each(|part| self.walk(part));
            if name.text() == "_" && kind == DeclKind::Variable {
                self.uses.kept.push(id);
                value.into_iter().flat_map(names_in).for_each(|name| self.conforms(name, declared));
            } else if kind == DeclKind::Variable && value.is_some_and(|value| self.has_effects(value)) {
                (self.owner, self.kind) = (None, ReferenceKind::Value);
                value.into_iter().for_each(|value| self.walk(value));
                self.uses.effectful.push(id);
            }
            // In `var a, b = pair()`, neither name can go alone.
            if values.len() == 1 && index > 0 {
                let first = self.extents[first].decl;
                self.builder.refer(Some(id), Base::Decl(first), Vec::new(), ReferenceKind::Signature);
                self.uses.effectful.push(id);
            }
        }
    }

    /// Notes that `name` takes on the methods of `other`, if that is a type of another package.
    fn conforms(&mut self, name: &str, other: Option<Node<'t>>) {
        let other = other.map(|other| {
            if other.kind() == Kind::GenericType { other.field(Field::Type).unwrap_or(other) } else { other }
        });
        let package = other.and_then(|other| other.field(Field::Package)).map(Node::text);
        // Locks are embedded for their own methods, and call none.
        if let Some(package) = package.filter(|package| self.import_path(package) != Some("sync")) {
            self.interface.conforming.push((name.into(), Name::from(package)));
        }
    }

    fn has_effects(&self, node: Node<'t>) -> bool {
        match node.kind() {
            Kind::FunctionLiteral => false,
            Kind::Call if !node.field(Field::Function).is_some_and(|callee| self.is_pure(callee)) => true,
            // `f[T](x)` is parsed as a conversion.
            Kind::Conversion if node.field(Field::Type).is_some_and(|to| to.kind() == Kind::GenericType) => true,
            _ => node.children().any(|child| self.has_effects(child)),
        }
    }

    fn is_pure(&self, callee: Node<'t>) -> bool {
        let Some((package, name)) = callee.field(Field::Operand).zip(callee.field(Field::Member)) else {
            return PURE_BUILTINS.contains(&callee.text()) || callee.text().starts_with("(*");
        };
        let row = PURE_FUNCTIONS.iter().find(|(path, _)| self.import_path(package.text()) == Some(path));
        row.is_some_and(|(_, names)| names.is_empty() || names.contains(&name.text()))
    }

    fn declare(&mut self, name: Node<'t>, kind: DeclKind, whole: Node<'t>, group: Node<'t>) -> DeclId {
        let hidden = name.text() == "_";
        let decl = Decl { hidden, ..Decl::new(name.text(), kind, visibility(name.text())) };
        let decl = self.builder.declare(decl, name.range(), whole.range());
        self.extents.push(Extent { decl, own: whole.range(), group: group.range() });
        // A blank declaration is there to be checked by the compiler, unless it only skips a number of a group.
        if hidden && kind != DeclKind::Variable && (kind != DeclKind::Constant || !group.text().contains("iota")) {
            self.uses.kept.push(decl);
        }
        decl
    }
}

fn names_in(node: Node<'_>) -> impl Iterator<Item = &str> {
    std::iter::once(node).chain(node.descendants()).filter(|part| part.kind() == Kind::Identifier).map(Node::text)
}

fn main_kind(body: Node<'_>) -> Main {
    let mut statements = body.children().flat_map(Node::children);
    match (statements.next(), statements.next()) {
        (None, _) => Main::Empty,
        (Some(only), None) if only.text().starts_with("panic(\"") => Main::Panics,
        _ => Main::Runs,
    }
}

/// `go test` runs `TestSort` and `Test_sort`, but not `Testify`.
fn is_test_function(name: &str) -> bool {
    let rest = ["Test", "Benchmark", "Example", "Fuzz"].iter().find_map(|prefix| name.strip_prefix(prefix));
    rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}
