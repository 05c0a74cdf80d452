//! The text form of `usage postgres`.

use std::collections::BTreeSet;
use std::io;

use codeatlas_model::finding::Finding;
use codeatlas_report::text::{BOLD, DIM, Text, plain, quoted};
use codeatlas_report::{FINDING_FORMATS, Format, Report, counted};

use super::{PostgresTableUsage, PostgresUsage, PostgresUsageClass, PostgresUser};
use crate::resolve::Access;
use crate::sql::DEFAULT_SCHEMA;

/// Text output lists this many dynamic queries.
const SHOWN: usize = 5;

const CLASSES: [(PostgresUsageClass, &str); 6] = [
    (PostgresUsageClass::Read, "read"),
    (PostgresUsageClass::Mentioned, "named in dynamic SQL"),
    (PostgresUsageClass::WrittenOnly, "only written"),
    (PostgresUsageClass::TestOnly, "used by tests only"),
    (PostgresUsageClass::DatabaseOnly, "used inside the database only"),
    (PostgresUsageClass::NoKnownUser, "with no known user"),
];

impl Report for PostgresUsage {
    const FORMATS: &'static [Format] = FINDING_FORMATS;

    fn write_text(&self, text: &mut Text<'_>) -> io::Result<()> {
        if self.tables.is_empty() {
            text.line("No migration that was found creates a table")?;
            return text.next("See what was found", "scan postgres");
        }
        let mut counts = Vec::new();
        for (usage, title) in CLASSES {
            let own: Vec<_> = self.tables.iter().filter(|table| table.usage == usage).collect();
            let Some(width) = own.iter().map(|table| self.name(table).chars().count()).max() else { continue };
            counts.push(format!("{} {title}", own.len()));
            text.line(format_args!("{BOLD}{title}{BOLD:#}: {}", own.len()))?;
            for table in own {
                self.write_table(text, table, width)?;
            }
            text.line("")?;
        }
        self.write_unknowns(text)?;
        text.line(format_args!("{}: {}", counted(self.tables.len(), "table"), counts.join(", ")))?;
        let columns = || self.tables.iter().flat_map(|table| &table.columns);
        let count = |(usage, title): (PostgresUsageClass, &str)| {
            let count = columns().filter(|column| column.usage == usage).count();
            (count > 0).then(|| format!("{count} {title}"))
        };
        let counts: Vec<String> = CLASSES.into_iter().filter_map(count).collect();
        text.line(format_args!("{}: {}", counted(columns().count(), "column"), counts.join(", ")))?;
        text.line(format_args!("{DIM}Programs outside the repository may use any table{DIM:#}"))?;
        match self.tables.iter().find(|table| !table.users.is_empty()) {
            Some(one) => {
                let target = quoted(&format!("table:{}.{}", one.schema, one.name));
                text.next("Look at one", &format!("inspect postgres {target}"))
            }
            None => Ok(()),
        }
    }

    fn findings(&self) -> Option<&[Finding]> {
        Some(&self.findings)
    }
}

impl PostgresUsage {
    fn name(&self, table: &PostgresTableUsage) -> String {
        let is_alone =
            self.tables.first().zip(self.tables.last()).is_some_and(|(one, other)| one.contract == other.contract);
        let contract = if is_alone { String::new() } else { format!("{}: ", table.contract) };
        let schema = if table.schema == DEFAULT_SCHEMA { String::new() } else { format!("{}.", table.schema) };
        plain(&format!("{contract}{schema}{}", table.name)).into_owned()
    }

    fn write_table(&self, text: &mut Text<'_>, table: &PostgresTableUsage, width: usize) -> io::Result<()> {
        let is_shown = |user: &&PostgresUser| user.test == (table.usage == PostgresUsageClass::TestOnly);
        let users = |noun: &str, fits: fn(Option<Access>) -> bool| {
            let own = table.users.iter().filter(is_shown).filter(|user| fits(user.access));
            // The lines of one declaration count once.
            let places = own.map(|user| (&user.path, user.symbol.as_ref().ok_or(user.line))).collect::<BTreeSet<_>>();
            (!places.is_empty()).then(|| counted(places.len(), noun))
        };
        let counts = [
            users("reader", |access| access == Some(Access::Read)),
            users("writer", |access| access.is_some_and(|own| own != Access::Read)),
            users("mention", |access| access.is_none()),
        ];
        let (name, counts) = (self.name(table), counts.into_iter().flatten().collect::<Vec<_>>().join(", "));
        match table.users.iter().find(is_shown) {
            Some(PostgresUser { path, line, .. }) => {
                text.line(format_args!("  {name:width$}  {counts}  {DIM}{}:{line}{DIM:#}", plain(path)))?;
            }
            None => text.line(format_args!("  {name}"))?,
        }
        for (usage, title) in CLASSES.into_iter().skip(2).filter(|(usage, _)| *usage > table.usage) {
            let columns: Vec<_> =
                table.columns.iter().filter(|own| own.usage == usage).map(|own| plain(&own.name)).collect();
            if !columns.is_empty() && usage != PostgresUsageClass::DatabaseOnly {
                text.line(format_args!("    {DIM}{title}:{DIM:#} {}", columns.join(", ")))?;
            }
        }
        Ok(())
    }

    fn write_unknowns(&self, text: &mut Text<'_>) -> io::Result<()> {
        let dynamic: Vec<_> = self.dynamic_queries.iter().filter(|query| !query.test).collect();
        if !dynamic.is_empty() {
            text.line(format_args!("{BOLD}dynamic SQL outside tests, which may use more{BOLD:#}: {}", dynamic.len()))?;
            for query in dynamic.iter().take(SHOWN) {
                text.line(format_args!(
                    "  {}:{}  {DIM}{}{DIM:#}",
                    plain(&query.path),
                    query.line,
                    query.reason.about().trim_end_matches('.')
                ))?;
            }
            text.more(dynamic.len(), SHOWN)?;
            text.line("")?;
        }
        if !self.unread_libraries.is_empty() {
            let names = self.unread_libraries.join(", ");
            text.line(format_args!(
                "{BOLD}The queries built with {names} are not read{BOLD:#}, and may use any table"
            ))?;
        }
        crate::scan::write_passed_over(text, &self.passed_over)
    }
}
