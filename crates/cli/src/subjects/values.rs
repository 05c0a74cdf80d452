//! Reads the values that the options of several subjects take.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, RangedU64ValueParser, TypedValueParser};

/// No model replies with more.
const MAX_INPUT_BYTES: u64 = 64 << 20;

pub fn positive() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

/// For the enums of the library, which knows no clap. `value` gives the name of each.
pub fn one_of<T: Copy + Send + Sync, V: Into<PossibleValue> + 'static>(
    all: &'static [T],
    value: fn(T) -> V,
) -> impl TypedValueParser<Value = T> {
    let possible = move |own: &T| -> PossibleValue { value(*own).into() };
    PossibleValuesParser::new(all.iter().map(possible))
        .map(move |given| *all.iter().find(|own| possible(own).matches(&given, true)).expect("clap has checked it"))
}

/// A command line as a shell would split it.
pub fn words(line: &str) -> Result<Vec<String>> {
    let words = shlex::split(line).filter(|own| !own.is_empty());
    let words = words.with_context(|| format!("`{line}` is no command: it is empty, or a quote is not closed"))?;
    let is_operator = |word: &&String| ["|", "||", "&&", ";", "<", ">", ">>", "2>&1"].contains(&word.as_str());
    match words.iter().find(is_operator) {
        Some(operator) => bail!("`{line}` runs without a shell, which `{operator}` needs; use a script, or sh -c '…'"),
        None => Ok(words),
    }
}

/// A bare number is seconds.
pub fn time(typed: &str) -> Result<Duration, String> {
    let typed = typed.trim().to_ascii_lowercase();
    let (number, unit) = typed.split_at(typed.trim_end_matches(char::is_alphabetic).len());
    let scale = [("", 1.0), ("ms", 0.001), ("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0)]
        .into_iter()
        .find(|own| own.0 == unit);
    let seconds = number.trim().parse::<f64>().ok().zip(scale).map(|(number, (_, scale))| number * scale);
    // A year is more than any run, and far from what a clock cannot add.
    let time = seconds.filter(|own| *own > 0.0 && *own <= 365.0 * 86_400.0).map(Duration::from_secs_f64);
    time.ok_or_else(|| "expected a time above zero, such as 90s, 20m or 8h".to_owned())
}

/// The bytes of a file, or of stdin for `-`.
pub fn read_input(file: &Path) -> Result<Vec<u8>> {
    let read = || {
        let mut bytes = Vec::new();
        let input: Box<dyn Read> =
            if file == Path::new("-") { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(file)?) };
        input.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = read().with_context(|| format!("cannot read {}", file.display()))?;
    ensure!(bytes.len() as u64 <= MAX_INPUT_BYTES, "{} is larger than {} MiB", file.display(), MAX_INPUT_BYTES >> 20);
    Ok(bytes)
}
