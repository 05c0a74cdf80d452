//! The block that `init map` keeps in a repository's own AGENTS.md.

use codeatlas_report::markdown::{code, outside_tables};
use codeatlas_report::text::quoted;

const BEGIN: &str = "<!-- codeatlas:map:begin -->";
const END: &str = "<!-- codeatlas:map:end -->";

/// `folder` is that of the map, and `is_default` says that no option is needed to name it.
pub fn guidance_block(folder: &str, is_default: bool) -> String {
    let out = if is_default { String::new() } else { format!(" --out {}", quoted(folder)) };
    let [overview, guide, command] =
        [format!("{folder}/architecture.md"), format!("{folder}/AGENTS.md"), format!("codeatlas docs map{out}")]
            .map(|text| outside_tables(&code(&text)));
    format!(
        "{BEGIN}
## Finding your way

- Start with {overview}. If it is missing or old, run {command}.
- Before you search or read source, ask `codeatlas find code WORDS`, `codeatlas inspect code NAME` and
  `codeatlas trace code FROM TO`. They answer for the files as they are now.
- {guide} explains the skeletons and the rest of the map.
{END}
"
    )
}
