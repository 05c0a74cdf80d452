//! What to do about a command line that does not parse.

use std::path::Path;

use clap::CommandFactory;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use codeatlas::internal::{plain, quoted};

use crate::arguments::Arguments;

/// Clap calls whatever stands in the place of a subject an unknown subcommand, which names no way out.
pub fn with_tips(mut error: clap::Error) -> clap::Error {
    if !matches!(error.kind(), ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument) {
        return error;
    }
    let mut program = Arguments::command();
    let Ok(understood) = program.clone().ignore_errors(true).try_get_matches() else { return error };
    program.build();
    let (verb, mut tips) = (understood.subcommand_name(), Vec::new());
    let word = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string);
    let lacks_subject = understood.subcommand().is_some_and(|(_, rest)| rest.subcommand().is_none());
    if let Some(verb) = verb.and_then(|name| program.find_subcommand(name)).filter(|_| lacks_subject)
        && (word.is_some() || verb.is_subcommand_required_set())
    {
        let subjects: Vec<&str> =
            verb.get_subcommands().map(clap::Command::get_name).filter(|name| *name != "help").collect();
        tips.push(format!("a subject follows `{}`: {}", verb.get_name(), subjects.join(", ")));
    }
    if let Some(folder) = word.filter(|word| matches!(verb, None | Some("check")) && Path::new(word).is_dir()) {
        tips.push(format!("to check that folder, run: codeatlas --root {} check", plain(&quoted(&folder))));
    }
    if !tips.is_empty() {
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(tips.into_iter().map(Into::into).collect()));
    }
    error
}
