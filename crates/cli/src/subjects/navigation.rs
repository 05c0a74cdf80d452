//! `find`, `inspect` and `trace code`.

use anyhow::Result;
use clap::Args;
use codeatlas::models::ModelOptions;
use codeatlas::{
    CodeInspection, Direction, EdgeFilter, EdgeKind, FindCode, Format, InspectCode, Report, TraceCode, TracePath,
};

use super::values::{one_of, positive};
use super::with;
use crate::arguments::Arguments;
use crate::output::{format, run};
use crate::progress::meter;

#[derive(Args)]
pub struct Find {
    /// Words of a name, a path, docs or the source
    #[arg(required = true, value_name = "WORD")]
    words: Vec<String>,
    /// List at most this many
    #[arg(long, value_name = "N", default_value_t = FindCode::LIMIT, value_parser = positive())]
    limit: usize,
    /// Rank by meaning, with embeddings from Ollama. The first search makes them for all code
    #[arg(long)]
    semantic: bool,
    /// The model of the embeddings [default: outline.embedding_model]
    #[arg(long, value_name = "NAME", requires = "semantic")]
    model: Option<String>,
    /// Keep the text to about this many tokens
    #[arg(long, value_name = "TOKENS", value_parser = positive())]
    budget: Option<usize>,
}

#[derive(Args)]
pub struct Inspect {
    /// PATH, PATH#SYMBOL, either after PROJECT::, or a name such as Cart.total
    #[arg(required = true, value_name = "TARGET")]
    targets: Vec<String>,
    /// Follow edges to what uses the targets, to what they use, or both
    #[arg(long, default_value = "both", ignore_case = true, value_parser = one_of(Direction::ALL, Direction::as_str))]
    direction: Direction,
    /// Follow edges this far
    #[arg(long, value_name = "N", default_value_t = InspectCode::DEPTH)]
    depth: usize,
    /// List at most this many nodes on a page
    #[arg(long, value_name = "N", default_value_t = InspectCode::MAX_NODES, value_parser = positive())]
    max_nodes: usize,
    #[command(flatten)]
    edges: Edges,
    /// Go on from the page that gave this continuation
    #[arg(long)]
    cursor: Option<String>,
    /// End the page where its text would take about this many tokens
    #[arg(long, value_name = "TOKENS", value_parser = positive())]
    budget: Option<usize>,
}

#[derive(Args)]
pub struct Trace {
    /// PATH, PATH#SYMBOL or PROJECT::PATH#SYMBOL; with TO, also a name such as Cart.total
    target: String,
    /// Show a shortest path from TARGET to this
    to: Option<String>,
    #[command(flatten)]
    edges: Edges,
    /// Keep the text of a path to about this many tokens
    #[arg(long, value_name = "TOKENS", value_parser = positive(), requires = "to")]
    budget: Option<usize>,
}

#[derive(Args)]
struct Edges {
    /// Follow only edges of these kinds
    #[arg(long, value_name = "KINDS", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = one_of(EdgeKind::ALL, EdgeKind::as_str))]
    edges: Vec<EdgeKind>,
    /// Leave out the edges that are only possible
    #[arg(long)]
    resolved: bool,
}

impl Find {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut find = FindCode::new(self.words.join(" "));
        (find.languages, find.limit, find.budget) = (arguments.language.clone(), self.limit, self.budget);
        let progress =
            |models: &mut ModelOptions| (models.model, models.progress) = (self.model.clone(), meter(arguments));
        find.semantic = self.semantic.then(|| with(progress));
        run(arguments, find)
    }
}

impl Inspect {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let mut inspect = InspectCode::new(&self.targets);
        (inspect.direction, inspect.depth, inspect.max_nodes) = (self.direction, self.depth, self.max_nodes);
        (inspect.edges, inspect.cursor, inspect.budget) = (self.edges.filter(), self.cursor.clone(), self.budget);
        inspect.contracts = format(arguments, CodeInspection::FORMATS)? != Format::Text;
        run(arguments, inspect)
    }
}

impl Trace {
    pub fn run(&self, arguments: &Arguments) -> Result<bool> {
        let Some(to) = &self.to else {
            let is_plain = self.edges.filter() == EdgeFilter::default();
            anyhow::ensure!(is_plain, "--edges and --resolved choose a path between two targets; give both");
            return run(arguments, TraceCode::new(&self.target));
        };
        let mut trace = TracePath::new(&self.target, to);
        (trace.edges, trace.budget) = (self.edges.filter(), self.budget);
        run(arguments, trace)
    }
}

impl Edges {
    fn filter(&self) -> EdgeFilter {
        with(|filter: &mut EdgeFilter| (filter.kinds, filter.resolved_only) = (self.edges.clone(), self.resolved))
    }
}
