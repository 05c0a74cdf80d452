//! Feeds a check with damaged copies of good inputs. `cargo xtask fuzz` does that for minutes, with a new seed.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::project::{split, testdata};

/// A name, such as a path, and the bytes that are damaged.
pub type Input = (String, Vec<u8>);

/// What ends, opens or escapes something in some language, and characters of several widths.
#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "(", ")", "[", "]", "{", "}", "<", ">", "\"", "'", "`", "${", "\\", "#", "::", ":", ".", ",", ";", "*", "@", "=", "-",
    "/", "..", "//", "/*", "*/", "<!--", "-->", "\"\"\"", "r#\"", "<script>", "</script>", "{#each ", "{@", "\n", "\r\n",
    "\r", "\t", " ", "\0", "é", "İ", "漢", "🦀", "\u{feff}", "\u{a0}", "\u{2028}", "0", "4294967296", "import('x').T<",
    "export type * ", "typeof import('x')", "import defer ", " with {}", "<in T>", "sql<T>`", "macro_rules! ", "#[",
    "# coding: latin-1\n", "@codeatlas-", "@codeatlas-end",
];
/// In a long run, an input that takes longer counts as a fault.
const SLOW: Duration = Duration::from_secs(20);

/// The files of all archives in `testdata`.
pub fn archived() -> Vec<Input> {
    let (mut folders, mut files) = (vec![testdata()], Vec::new());
    while let Some(folder) = folders.pop() {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            match path.extension().is_some_and(|own| own == "txtar") {
                true => files.extend(split(&std::fs::read(path).unwrap()).1),
                false => folders.extend(path.is_dir().then_some(path)),
            }
        }
    }
    files.sort();
    files
}

/// Fails with the smallest input that it finds for each way in which `check` panics.
pub fn fuzz(rounds: usize, inputs: &[Input], check: impl FnMut(&str, &[u8]) + Send) {
    let thread = std::thread::Builder::new().stack_size(codeatlas_db::STACK_BYTES);
    let faults =
        std::thread::scope(|scope| thread.spawn_scoped(scope, || faults(rounds, inputs, check)).unwrap().join());
    assert_eq!(faults.unwrap(), Vec::<String>::new());
}

fn faults(rounds: usize, inputs: &[Input], mut check: impl FnMut(&str, &[u8])) -> Vec<String> {
    let number = |name| std::env::var(name).ok().map(|own| own.parse::<u64>().unwrap());
    let (time, mut random) =
        (number("FUZZ_SECONDS").map(Duration::from_secs), Rng::with_seed(number("FUZZ_SEED").unwrap_or(1)));
    let mut fault = |name: &str, bytes: &[u8]| {
        let panic = catch_unwind(AssertUnwindSafe(|| check(name, bytes))).err()?;
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        // Its numbers and its end differ from input to input.
        Some(text.unwrap_or("").chars().filter(|c| !c.is_numeric()).take(40).collect::<String>())
    };
    let (began, mut tried, mut found) = (Instant::now(), 0, BTreeMap::new());
    while time.map_or(tried < rounds, |time| began.elapsed() < time) {
        let (name, mut bytes) = random.choice(inputs).unwrap().clone();
        (0..1 << random.u8(..4)).for_each(|_| damage(&mut bytes, inputs, &mut random));
        let start = Instant::now();
        let panic = fault(&name, &bytes);
        let is_slow = time.is_some() && start.elapsed() > SLOW;
        if let Some(kind) = panic.or(is_slow.then(|| "slow".to_owned())) {
            found.entry((kind.clone(), name.rsplit('.').next().map(str::to_owned))).or_insert_with(|| {
                // Shrinking tries hundreds of copies, each of which may be as slow.
                let small =
                    if is_slow { bytes } else { shrunk(bytes, |own| fault(&name, own).as_ref() == Some(&kind)) };
                format!("{kind}, in {name}: {}", small.escape_ascii())
            });
        }
        tried += 1;
    }
    println!("{tried} inputs, {} faults", found.len());
    found.into_values().collect()
}

fn damage(bytes: &mut Vec<u8>, inputs: &[Input], random: &mut Rng) {
    let part = |all: &[u8], random: &mut Rng| {
        let (start, most) = (random.usize(..=all.len()), 1 << random.u8(..8));
        start..all.len().min(start + random.usize(..=most))
    };
    let range = part(bytes, random);
    let (place, token) = (range.start..range.start, random.choice(TOKENS).unwrap().as_bytes());
    let (replaced, with) = match random.u8(..16) {
        0..3 => (range, Vec::new()),
        3..8 => (place, token.to_vec()),
        8 => (range, token.to_vec()),
        9..12 => {
            let other = &random.choice(inputs).unwrap().1;
            (place, other[part(other, random)].to_vec())
        }
        12 => (place, bytes[range].repeat(1 << random.u8(..6))),
        13 => (range.start..bytes.len(), Vec::new()),
        _ => (range.start..bytes.len().min(range.start + 1), vec![random.u8(..)]),
    };
    bytes.splice(replaced, with);
}

fn shrunk(mut bytes: Vec<u8>, mut fails: impl FnMut(&[u8]) -> bool) -> Vec<u8> {
    let mut size = bytes.len() / 2;
    while size > 0 {
        for start in (0..bytes.len()).step_by(size).rev() {
            let rest = [&bytes[..start], &bytes[bytes.len().min(start + size)..]].concat();
            if fails(&rest) {
                bytes = rest;
            }
        }
        size /= 2;
    }
    bytes
}

#[test]
fn a_planted_fault_is_found_and_shrunk() {
    let inputs = [("a.js".to_owned(), b"let one = 1;".to_vec())];
    let found = faults(500, &inputs, |_, bytes| assert!(!bytes.contains(&b'`'), "a tick"));
    assert_eq!(found, ["a tick, in a.js: `"]);
}
