//! What tests need without any code that says so.

use std::collections::BTreeMap;

use codeatlas_model::testing::{Relation, Runner};
use codeatlas_model::{Disposition, Family, Language, path};
use rustc_hash::FxHashSet;

use super::builder::Builder;
use super::needs::{Mark, Start};
use super::{Context, Vertex};

/// Whether a path shows that its file is there for tests.
pub fn is_test_side(file: &str) -> bool {
    matches!(Disposition::of_path(file), Disposition::Test | Disposition::Fixture)
}

/// The folder whose tests may use a helper or a fixture that none of them names: the nearest that `has_tests`, up to
/// the one that holds the outermost folder of tests.
pub fn home_of_support(file: &str, has_tests: impl Fn(&str) -> bool) -> Option<&str> {
    let is_inside = |folder: &str| is_test_side(&path::child(folder, "-"));
    // A test among fixtures is a sample as often as not, so the tests around the fixtures count too.
    let is_fixture = |folder: &str| Disposition::of_path(&path::child(folder, "-")) == Disposition::Fixture;
    path::ancestors(file)
        .find(|folder| !is_inside(folder) || (has_tests(folder) && !is_fixture(folder)))
        .filter(|folder| has_tests(folder))
}

pub(super) fn add(builder: &mut Builder<'_>, contexts: &[Context]) {
    builder.add_folders();
    add_frameworks(builder);
    let with_subjects = add_subjects(builder, contexts);
    add_unnamed_support(builder);
    add_black_boxes(builder, &with_subjects);
    fill_products(builder);
}

/// Code that uses a framework such as Django may reach whatever that framework loads by convention.
fn add_frameworks(builder: &mut Builder<'_>) {
    let mut entries: BTreeMap<(&str, Option<Family>), Vertex> = BTreeMap::new();
    for file in builder.files {
        let info = *builder.projects.file(file.id);
        if builder.needs(file.id).has(Mark::Framework) {
            let group = *entries.entry((info.package, info.family())).or_insert_with(|| builder.group(None));
            builder.need(info.rank, Relation::MayLoad, group);
        }
    }
    for file in builder.files {
        let info = *builder.projects.file(file.id);
        if let Some(&group) = entries.get(&(info.package, info.family()))
            && builder.is(file.id, Start::Entry)
            && !builder.is_test(file.id)
            && Disposition::of_path(&file.path[info.package.len()..]) != Disposition::Tooling
        {
            builder.need(group, Relation::Holds, info.rank);
        }
    }
}

/// Returns the files of the tests that have subjects.
fn add_subjects(builder: &mut Builder<'_>, contexts: &[Context]) -> FxHashSet<Vertex> {
    let mut with_subjects = FxHashSet::default();
    for context in contexts.iter().filter(|context| context.subjects.iter().any(|(_, files)| !files.is_empty())) {
        let group = builder.group(None);
        for &file in context.subjects.iter().flat_map(|(_, files)| files) {
            builder.need(group, Relation::Holds, file);
        }
        for file in &context.tests {
            if let Some(test) = builder.tests.get(file).map(|test| test.vertex) {
                builder.need(test, Relation::Declared, group);
                with_subjects.insert(*file);
            }
        }
    }
    with_subjects
}

/// Source among tests that no test is seen to load is there to be loaded by a computed path.
fn add_unnamed_support(builder: &mut Builder<'_>) {
    let is_loaded =
        builder.needed_by_tests(|how| !matches!(how, Relation::MayLoad | Relation::MayRun | Relation::Declared));
    let mut homes: BTreeMap<&str, Vertex> = BTreeMap::new();
    for (file, vertex) in builder.files.iter().zip(0..) {
        if is_loaded[vertex as usize] || file.language.is_none() || !is_test_side(&file.path) {
            continue;
        }
        if let Some(home) = home_of_support(&file.path, |folder| builder.tests_below(folder).next().is_some()) {
            let group = *homes.entry(home).or_insert_with(|| builder.group(None));
            builder.need(group, Relation::Holds, vertex);
        }
    }
    for (home, group) in homes {
        let tests: Vec<Vertex> = builder.tests_below(home).map(|(_, test)| test.vertex).collect();
        tests.into_iter().for_each(|test| builder.need(test, Relation::MayRead, group));
    }
}

/// A test that works from outside may run any of the product, unless the configuration says which part.
fn add_black_boxes(builder: &mut Builder<'_>, with_subjects: &FxHashSet<Vertex>) {
    let [spawns, drives, calls] = [Mark::Spawns, Mark::Drives, Mark::Calls].map(|mark| builder.loaders_of(mark));
    let configuration: FxHashSet<Vertex> = builder.configuration.iter().copied().collect();
    let is_maintained = |vertex: &Vertex| {
        let file = &builder.files[*vertex as usize];
        file.language.is_some() && !is_test_side(&file.path) && !configuration.contains(vertex)
    };
    let maintained: Vec<Vertex> = (0..builder.files.len() as Vertex).filter(is_maintained).collect();
    let is_observed = |how| !matches!(how, Relation::Declared | Relation::MayRead);
    let attached = builder.dependents().closure(maintained.iter().copied(), is_observed);
    let tests: Vec<_> = builder.tests.values().map(|test| (test.file, test.file_vertex, test.vertex)).collect();
    for (file, file_vertex, vertex) in tests {
        let package = builder.projects.file(file).package;
        let inside = builder.below(package);
        let first = maintained.get(maintained.partition_point(|vertex| *vertex < inside.start));
        let has_product = first.is_some_and(|first| inside.contains(first));
        let (test, at) = (builder.test_mut(file), vertex as usize);
        test.is_detached = !attached[at];
        let in_browser = test.runs.iter().any(|run| matches!(run.runner, Runner::Playwright | Runner::Cypress));
        let scope = match () {
            () if in_browser || drives[at] || (calls[at] && test.is_detached) => "",
            () if spawns[at] && has_product => package,
            () if spawns[at] => "",
            () => continue,
        };
        if !with_subjects.contains(&file_vertex) {
            test.drives = Some(scope.into());
            let product = builder.product(scope);
            builder.need(vertex, Relation::MayRun, product);
        }
    }
}

/// Each file joins the innermost product around it, and each product the next one outside.
fn fill_products(builder: &mut Builder<'_>) {
    let products = builder.products.clone();
    let around = |file: &str| path::ancestors(file).find_map(|folder| products.get(folder).copied());
    for (file, vertex) in builder.files.iter().zip(0..) {
        let is_sample = || Disposition::of_path(&file.path) == Disposition::Fixture;
        let is_for_tests = |product: &str| is_test_side(&file.path[product.len()..]) || is_sample();
        let Some((folder, &product)) = path::ancestors(&file.path).find_map(|own| products.get_key_value(own)) else {
            continue;
        };
        if file.language.is_some_and(|language| language != Language::Notebook) && !is_for_tests(folder) {
            builder.need(product, Relation::Holds, vertex);
        }
    }
    for (folder, &product) in products.iter().filter(|(folder, _)| !folder.is_empty()) {
        around(folder).into_iter().for_each(|outer| builder.need(outer, Relation::Holds, product));
    }
}
