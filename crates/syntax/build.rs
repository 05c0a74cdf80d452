//! Compiles `native.c` against the headers of the tree-sitter that is linked, so that the two agree on every layout.

use std::path::PathBuf;

fn main() {
    const SOURCE: &str = "src/tree/native.c";
    let include: PathBuf = std::env::var_os("DEP_TREE_SITTER_INCLUDE").expect("tree-sitter names its headers").into();
    println!("cargo:rerun-if-changed={SOURCE}");
    let mut build = cc::Build::new();
    build.std("c11").opt_level(2).include(include.with_file_name("src")).include(include);
    build.file(SOURCE).compile("codeatlas-native");
}
