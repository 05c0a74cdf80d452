//! What maintainers say of a query, in a comment or in the configuration. It can only block, except that a target may
//! admit a query that changes rows.

use codeatlas_model::config::Config;
use codeatlas_model::directive::{self, Instruction};
use serde::{Deserialize, Serialize};

use super::{Eligibility, FuzzPolicy, QueryBlockKind, QueryContract};
use crate::sql::after_comments;

/// What the comments before the first statement of a `.sql` query say of fuzzing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LeadingComment {
    Deny {
        reason: String,
    },
    /// `line` counts from 1 in the query's text.
    Malformed {
        line: u32,
        text: String,
        problem: String,
    },
}

/// It is for hand-written `.sql` files: a comment in SQL that is embedded in code sets no policy.
pub fn leading_comment(text: &str) -> Option<LeadingComment> {
    let head = &text[..text.len() - after_comments(text).len()];
    let mut found = None;
    for (line, comment) in (1..).zip(head.lines()) {
        let malformed = |problem: &str| {
            let text = comment.trim_start_matches(['-', '/', '*', ' ', '\t']).trim_end().to_owned();
            Some(LeadingComment::Malformed { line, text, problem: problem.to_owned() })
        };
        match directive::parse(comment) {
            Some(Instruction::Malformed { text, problem }) => {
                return Some(LeadingComment::Malformed { line, text, problem });
            }
            Some(Instruction::Route { .. }) => return malformed("`@codeatlas-http` has no meaning in SQL"),
            Some(Instruction::DenyFuzzing { reason }) => {
                let denial = Some(LeadingComment::Deny { reason });
                if found.is_some() && found != denial {
                    return malformed("the query is denied twice, for different reasons");
                }
                found = denial;
            }
            Some(Instruction::Ignore { .. }) | None => {}
        }
    }
    found
}

impl QueryContract {
    pub fn obey_comment(&mut self, comment: &LeadingComment) {
        match comment {
            LeadingComment::Deny { reason } => {
                (self.fuzz_policy, self.denial) = (FuzzPolicy::DeniedBySource, Some(reason.clone()));
                self.block(QueryBlockKind::BlockedByPolicy, "a `@codeatlas-fuzz deny` comment stands before it");
            }
            LeadingComment::Malformed { problem, .. } => {
                self.fuzz_policy = FuzzPolicy::Malformed;
                self.block(QueryBlockKind::MalformedDirective, problem);
            }
        }
        self.judge();
    }

    /// It comes after [`QueryContract::obey_comment`].
    pub fn obey_config(&mut self, id: &str, config: &Config) {
        if config.fuzz.exclude.postgres.iter().any(|own| own == id) {
            if self.fuzz_policy == FuzzPolicy::Default {
                self.fuzz_policy = FuzzPolicy::ExcludedByConfig;
            }
            self.block(QueryBlockKind::BlockedByPolicy, "`fuzz.exclude.postgres` names it");
            self.judge();
        }
        if self.eligibility == Eligibility::NeedsTargetPolicy {
            let targets = config.postgres.targets.iter();
            let admitting = targets.filter(|target| target.query_policy.dml_query_ids.iter().any(|own| own == id));
            self.dml_targets = admitting.map(|target| target.id.clone()).collect();
        }
    }
}
