//! Routes and calls as the evaluator found them. Reports are made from these.

use codeatlas_model::{BoundaryKind, Family, Name};
use serde::{Deserialize, Serialize};

/// The method of a route that takes every method.
pub const ANY_METHOD: &str = "ANY";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Served {
    pub routes: Vec<Route>,
    /// Why there may be more, by path and line.
    pub gaps: Vec<Gap>,
}

/// A line of a file, with the declaration that holds it or stands there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub path: Name,
    pub line: u32,
    pub symbol: Option<Name>,
}

impl Place {
    /// The first line of a file.
    pub(crate) fn top(path: &str) -> Place {
        Place { path: path.into(), line: 1, symbol: None }
    }
}

/// One method at one fully mounted path. The same operation may be registered more than once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    /// In upper case, or [`ANY_METHOD`]. An implicit HEAD or OPTIONS is no route.
    pub method: Name,
    /// With each parameter, wildcard and unknown part as `{name}`.
    pub path: String,
    /// One for each `{name}` of the path, in order.
    pub variables: Vec<Variable>,
    /// The mounted path in the framework's own syntax.
    pub pattern: String,
    /// A page for a browser, not an endpoint.
    pub page: bool,
    /// Such as `express`, or `directive` for a comment.
    pub framework: Name,
    pub family: Family,
    /// Where the application that serves it is made. Routes of different applications never compete.
    pub application: Place,
    /// Of the routes of its application that match a request, the one that was registered first takes it, and this one
    /// would not pass it on. It does not hold where the most specific one wins, or where order or a guard is unknown.
    pub first_match: bool,
    /// It is registered in a branch that may not run.
    pub conditional: bool,
    /// False where the source says to leave it out of the OpenAPI document, as `include_in_schema=False` does.
    pub in_schema: bool,
    pub registered: Place,
    pub handler: Option<Place>,
    /// The query parameters, each with whether it is required, where the handler declares all of them.
    pub query: Option<Vec<(Name, bool)>>,
}

impl Route {
    /// As `METHOD /path`.
    pub(crate) fn key(&self) -> String {
        format!("{} {}", self.method, self.path)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    pub name: Name,
    pub matches: Matches,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Matches {
    /// Any text without a slash.
    Segment,
    /// Some such texts. With the converter or regular expression that says which.
    Constrained(Name),
    /// Any text, slashes too.
    Rest,
    /// It is no parameter of the application, but a part of the path that could not be evaluated. It may be empty.
    Unknown,
}

/// A place where routes may be registered that are not listed, or not with their full path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap {
    pub place: Place,
    pub kind: BoundaryKind,
    /// The known start of the paths that it may concern. Empty for any.
    pub prefix: String,
    /// A sentence without its full stop.
    pub message: String,
}

/// A request that code makes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ClientCall {
    /// The call that supplies the path, which may be that of a wrapper.
    pub place: Place,
    /// In upper case, if it is known.
    pub method: Option<Name>,
    pub origin: Origin,
    /// Without query and fragment. Each unknown part or placeholder is `{name}`. It starts with a slash, unless nothing
    /// of it is known, and then it is empty.
    pub path: String,
    /// Such as `fetch` or `supertest`.
    pub client: Name,
    /// A test makes it.
    pub test: bool,
}

/// What stands before the path of a request.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Origin {
    /// Nothing: it goes to the page's own server, or to the application under test.
    Own,
    /// A host, with its port if it has one.
    Host(Name),
    /// A base URL that could not be evaluated. It may hold the start of the path.
    Unknown,
}
