//! The public API: every name that code outside a package can import, and the declaration behind it.

use codeatlas_db::{Db, FileId, Packed, Repo, Workspace, persisted};
use codeatlas_model::contract::{Contract, Modifier, Type};
use codeatlas_model::facts::Site;
use codeatlas_model::facts::outline::ItemId;
use codeatlas_model::{BoundaryKind, Family, Name};
use serde::{Deserialize, Serialize};

use crate::toolchain;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Surface {
    /// Sorted by package and name.
    pub modules: Vec<Module>,
}

/// What a consumer imports names from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Module {
    /// The name of the package, or its folder if it has none.
    pub package: Name,
    /// As a consumer writes it: `hono/cors`, `flask.json`, `grep_regex::ast`, `example.com/app/api`.
    pub name: Name,
    /// The file that holds its docs.
    pub file: FileId,
    /// The item of a module that is written inside another's file.
    pub item: Option<ItemId>,
    /// Sorted by name, so each comes before its members. A name repeats when it is, say, both a type and a value.
    pub exports: Vec<Export>,
    /// Why it may offer more than `exports`.
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Export {
    /// As a consumer writes it. Members follow after dots.
    pub name: Name,
    /// How much of `name` is that of its owner. Zero at the top level.
    pub owner_length: u32,
    pub file: FileId,
    pub target: Target,
    pub exposure: Exposure,
    /// A member that the owner gets from a base or an embedded type.
    pub inherited: bool,
    /// Added to the item's own, where only other files show them.
    pub modifiers: Vec<Modifier>,
    /// Added to the item's own: those of the modules and re-exports on the way.
    pub conditions: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    Item(ItemId),
    /// The file itself, as a namespace. What it offers follows as members.
    Namespace,
    /// Passed on from a dependency at this site. With where it comes from, as in `react#useState`.
    Outside(Site, Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Exposure {
    /// Consumers can name it.
    Importable,
    /// They cannot, and meet it in a signature. It goes by the name that it is declared with.
    Supporting,
}

/// A place from which names may come that static analysis cannot list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    pub file: FileId,
    pub site: Site,
    pub kind: BoundaryKind,
    /// The export whose members are in doubt, or empty for the module's own names.
    pub owner: Name,
    /// A sentence without its full stop.
    pub message: String,
}

impl Module {
    /// A module that is a whole file, with nothing listed yet.
    pub(crate) fn new(package: Name, name: Name, file: FileId) -> Module {
        Module { package, name, file, item: None, exports: Vec::new(), gaps: Vec::new() }
    }
}

impl Gap {
    /// A gap among the module's own names.
    pub(crate) fn new(file: FileId, site: Site, kind: BoundaryKind, message: impl Into<String>) -> Gap {
        Gap { file, site, kind, owner: Name::default(), message: message.into() }
    }
}

impl Export {
    /// An importable name at the top of its module.
    pub fn new(name: &str, file: FileId, target: Target) -> Export {
        let (modifiers, conditions) = (Vec::new(), Vec::new());
        let exposure = Exposure::Importable;
        Export { name: name.into(), owner_length: 0, file, target, exposure, inherited: false, modifiers, conditions }
    }

    /// A member of this export.
    pub fn member(&self, name: &str, file: FileId, target: Target) -> Export {
        Export {
            owner_length: self.name.len() as u32,
            exposure: self.exposure,
            conditions: self.conditions.clone(),
            ..Export::new(&format!("{}.{name}", self.name), file, target)
        }
    }

    /// The item that it names, if it names one.
    pub(crate) fn item(&self) -> Option<(FileId, ItemId)> {
        if let Target::Item(item) = self.target { Some((self.file, item)) } else { None }
    }

    /// The name of its owner.
    pub fn owner(&self) -> Option<&str> {
        Some(&self.name[..self.owner_length as usize]).filter(|owner| !owner.is_empty())
    }
}

/// The declared types of the parameters and results in all signatures of a contract.
pub(crate) fn types_of_calls(contract: &Contract) -> impl Iterator<Item = &Type> {
    let signatures = contract.callable.iter().flat_map(|callable| &callable.signatures);
    signatures.flat_map(|signature| {
        signature.parameters.iter().flat_map(|own| &own.declared_type).chain(&signature.result.declared_type)
    })
}

pub fn surface(repo: Repo<'_>, family: Family) -> &Surface {
    repo.unpack(family_surface(repo.db, repo.workspace, family))
}

persisted!(family_surface);

#[salsa::tracked(returns(ref), persist, lru = 0)]
fn family_surface(db: &dyn Db, _workspace: Workspace, family: Family) -> Packed<Surface> {
    let repo = Repo::new(db);
    let is_present = repo.listing().of_family(family).next().is_some();
    let mut modules = if is_present { toolchain::of(family).surface(repo) } else { Vec::new() };
    modules.sort_by(|left, right| (&left.package, &left.name).cmp(&(&right.package, &right.name)));
    for module in &mut modules {
        module.exports.sort_by(|left, right| left.name.cmp(&right.name));
    }
    repo.pack(Surface { modules })
}
