use super::*;

fn texts(script: &str) -> Vec<(u32, &str)> {
    split(script).into_iter().map(|statement| (statement.line, statement.text)).collect()
}

#[test]
fn semicolons_in_strings_comments_and_bodies_end_no_statement() {
    let script = "-- a;\nSELECT ';';;\r\n/* ; */ DO $$ BEGIN NULL; END $$;\n\
        CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END;\n\
        CREATE RULE r AS ON INSERT TO t DO (NOTIFY a; NOTIFY b);\nSELECT 'é'";
    let lines: Vec<u32> = texts(script).iter().map(|(line, _)| *line).collect();
    assert_eq!(lines, [2, 3, 4, 5, 6]);
    assert!(split(script).iter().all(|statement| parse(statement.text).is_ok()));
}

#[test]
fn a_broken_statement_costs_no_other() {
    assert_eq!(texts("SELECT (1;\nSELECT 2"), [(1, "SELECT (1"), (2, "SELECT 2")]);
    assert_eq!(texts("SELECT 1;\nSELECT 'open;\nSELECT 3;"), [(1, "SELECT 1"), (2, "SELECT 'open;\nSELECT 3;")]);
    assert_eq!(texts("SELECT 1;\n'open"), [(1, "SELECT 1"), (2, "'open")]);
    assert_eq!(
        texts("SELECT 1st, \"\";\nSELECT 2; /* open"),
        [(1, "SELECT 1st, \"\""), (2, "SELECT 2"), (2, "/* open")]
    );
}

#[test]
fn lexemes_hide_what_the_scanner_hides() {
    let parts = [
        "'", "E'", "\\", "\"", "$$", "$é$", "$€$", "a", "e", "$1 ", "--", "/*", "*/", "*", "-", "\n", "\r", "'\n'", ";",
    ];
    let mut texts = vec![String::new()];
    for _ in 0..3 {
        texts = texts.iter().flat_map(|text| parts.map(|part| [text, part].concat())).collect();
    }
    let mut compared = 0;
    for text in texts.iter().flat_map(|text| [format!("{text};\\';', $$;$$ ;"), format!("E'{text}\\';';")]) {
        let (tokens, None) = tokens(&text) else { continue };
        // No grammar takes a constant straight after another, so there the two may differ.
        if !tokens.windows(2).any(|pair| pair.iter().all(|own| own.kind == TokenKind::Sconst || own.is("$"))) {
            let scanned = tokens.iter().filter(|own| own.is(";")).map(|own| own.start);
            assert!(lexemes(&text).filter(|own| own.is(";")).map(|own| own.start).eq(scanned), "{text:?}");
            compared += 1;
        }
    }
    assert!(compared > 500, "{compared}");
}

#[test]
fn a_fault_points_at_its_token() {
    for (statement, rest, message) in [
        ("SELECT a, b,, c FROM t", ", c FROM t", "syntax error at or near \",\""),
        ("SELECT 1 +", "", "syntax error at end of input"),
        ("SELECT 'a', 'b\nc", "'b\nc", "unterminated quoted string at or near \"'b\""),
        ("SELECT 1\0", "\0", "a NUL byte"),
    ] {
        let fault = parse(statement).unwrap_err();
        assert_eq!((&statement[fault.offset..], fault.message.as_str()), (rest, message));
    }
}

#[test]
fn what_is_within_the_limits_parses_and_resolves() {
    let within = || {
        let nested = |open: &str, count: usize| format!("SELECT {}1{}", open.repeat(count), ")".repeat(count));
        let chained = |link: &str, count: usize| format!("SELECT 1{}", link.repeat(count));
        let joins = |count| format!("SELECT 1 FROM t{}", " CROSS JOIN t".repeat(count));
        let flat = chained(" = 1 OR 1", 5_000);
        for text in [
            nested("(SELECT ", 240),
            nested("f(", 240),
            chained(" || 1", 490),
            chained(" UNION SELECT 1", 490),
            joins(490),
            flat,
        ] {
            let tree = parse(&text).unwrap_or_else(|fault| panic!("{fault:?} in {text:.40}"));
            assert_eq!(crate::resolve::resolve(&Default::default(), &[], &tree).outputs.len(), 1);
        }
        for text in [
            nested("(", 10_000),
            chained(" || 1", 100_000),
            chained(" UNION SELECT 1, 2", 5_000),
            chained("::int", 5_000),
            chained("+-", 5_000),
            joins(5_000),
        ] {
            assert!(parse(&text).unwrap_err().is_limit, "{text:.40}");
        }
    };
    std::thread::Builder::new().stack_size(codeatlas_db::STACK_BYTES).spawn(within).unwrap().join().unwrap();
}

#[test]
fn only_names_that_need_quotes_get_them() {
    assert_eq!(
        ["name", "user", "Role", "a b", "1a", "a\"b"].map(quoted),
        ["name", "\"user\"", "\"Role\"", "\"a b\"", "\"1a\"", "\"a\"\"b\""]
    );
}

#[test]
fn a_blank_text_has_no_statement() {
    assert!(["", " \n\u{b}", "-- nothing"].iter().all(|text| split(text).is_empty()));
    assert_eq!(texts(" 'open"), [(1, "'open")]);
}
