//! What well-known programs do with their arguments.

use codeatlas_model::{Family, path};

use crate::shared::lists;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Runs its first operand.
    Interpreter(Family),
    /// Runs its operands as a command.
    Wrapper,
    /// Runs a script, or a string of commands.
    Shell,
    /// Serves the Python object `module:name`.
    Server,
    /// Runs the files and globs that it is given, as tests.
    TestRunner,
    /// A test runner that also runs every file of a folder that it is given.
    FolderRunner,
    /// Takes its operands as entry points.
    Bundler,
    /// Reads its operands without running them, but loads its configuration and plugins.
    Checker,
    /// Loads nothing.
    Inert,
    Go,
    /// Not in the table. It may load the source files that it is given.
    Other,
}

pub(super) struct Program {
    names: &'static str,
    pub kind: Kind,
    /// Words that select a mode, and are not operands.
    pub verbs: &'static str,
    /// Flags whose value is the next word.
    pub valued: &'static str,
}

/// Flags whose value is code or configuration that the program loads.
pub(super) const LOADING_FLAGS: &str = "-r --require --import --loader --experimental-loader --preload -c --config \
    --config-file --configFile --config-path --plugin --reporter --test-reporter --formatter --custom-formatter \
    --setup --setupFiles --setupFilesAfterEnv --globalSetup --file --entry --input --format";
/// Flags whose value is a command line.
pub(super) const COMMAND_FLAGS: &str = "-x --exec --onSuccess --on-success --command";
/// Flags that set the working folder.
pub(super) const FOLDER_FLAGS: &str = "-C --cwd --dir --directory --prefix --chdir --app-dir --workdir";
/// Flags whose value is a Python module, with or without a `:name`.
pub(super) const MODULE_FLAGS: &str = "-A --app --settings --ds --module --wsgi --worker-class";
/// The starts of flags whose value the program writes, skips or only watches.
pub(super) const PASSIVE_FLAGS: &[&str] = &["--out", "--ignore", "--exclude", "--external", "--deselect", "--dest"];

const fn row(kind: Kind, names: &'static str, verbs: &'static str, valued: &'static str) -> Program {
    Program { names, kind, verbs, valued }
}

const OTHER: Program = row(Kind::Other, "", "", "-o");

#[rustfmt::skip]
const PROGRAMS: &[Program] = &[
    row(
        Kind::Interpreter(Family::Js),
        "node nodejs tsx ts-node ts-node-esm ts-node-dev tsnd babel-node swc-node esno esr esrun jiti tsm tsimp zx \
         vite-node sucrase-node node-dev electron",
        "watch inspect",
        "--env-file --conditions -C --tsconfig --project -P -O --compiler-options --watch-path --extensions \
         --presets --title --test-name-pattern --include --exclude --ignore --watch-dir",
    ),
    row(Kind::Interpreter(Family::Js), "bun deno", "run serve", "--env-file --filter --import-map --port --define"),
    row(Kind::Interpreter(Family::Js), "nodemon", "", "-w --watch -e --ext -i --ignore -d --delay -s --signal"),
    row(Kind::Interpreter(Family::Js), "pm2 pm2-runtime pm2-dev forever", "start", "--name -n -i --env --interpreter"),
    row(Kind::Interpreter(Family::Python), "python pythonw py pypy ipython", "", "-W -X"),
    row(Kind::Interpreter(Family::Python), "coverage cProfile pdb debugpy", "run", "--source --rcfile --listen -o -s"),
    row(Kind::Wrapper, "npx pnpx bunx", "", "-p --package"),
    row(
        Kind::Wrapper,
        "npm pnpm yarn corepack lerna",
        "run run-script exec dlx",
        "-F --filter -w --workspace --package --scope",
    ),
    row(
        Kind::Wrapper,
        "uv uvx poetry pipenv pdm hatch rye pixi pipx conda mamba micromamba",
        "run tool",
        "--with --with-requirements --with-editable --group --only-group --extra --python -p --project --package \
         --from --env-file -e --environment -n --name --spec",
    ),
    row(
        Kind::Wrapper,
        "env cross-env exec command time nice nohup sudo xargs xvfb-run dumb-init tini stdbuf setsid call \
         dotenv dotenvx env-cmd ddtrace-run opentelemetry-instrument",
        "run",
        "-u -n -e -f -I -P",
    ),
    row(Kind::Wrapper, "c8 nyc", "", "-r --reporter -x --exclude -n --include -o"),
    row(Kind::Shell, "sh bash dash ash zsh ksh eval cross-env-shell pwsh powershell", "", "-o"),
    row(Kind::Shell, "concurrently conc npm-run-all run-s run-p start-server-and-test", "", "-n --names -c -p"),
    row(
        Kind::Server,
        "uvicorn gunicorn hypercorn daphne granian waitress-serve uwsgi sanic fastapi streamlit chainlit dramatiq arq \
         huey_consumer taskiq faststream",
        "run dev worker",
        "-b --bind --host -p --port -w --workers -k --log-level --log-config --access-logfile --error-logfile \
         --log-file --timeout -t --threads -n --name -u --user -g --group --interface --reload-dir --env-file",
    ),
    row(
        Kind::TestRunner,
        "jest vitest tape jasmine playwright cypress karma wdio web-test-runner wtr qunit cucumber-js testcafe borp \
         tsd pytest py.test unittest nose nosetests doctest",
        "run watch test bench start",
        "-t -k -m -p --testNamePattern --project --cov --grep",
    ),
    row(Kind::FolderRunner, "mocha _mocha ts-mocha ava tap uvu", "run", "-t --timeout -g --grep -R -u --ui -p"),
    row(
        Kind::Bundler,
        "esbuild rollup rolldown webpack webpack-cli rspack parcel tsup tsup-node tsdown microbundle bunchee ncc pkg \
         browserify watchify vite tsc babel swc terser uglifyjs wrangler pyinstaller nuitka",
        "build serve watch dev deploy",
        "-o -d -p --project --target --tsconfig",
    ),
    row(
        Kind::Checker,
        "prettier eslint eslint_d biome oxlint oxfmt dprint xo standard tslint jshint stylelint markdownlint cspell \
         lint-staged madge depcruise jscpd knip fallow codeatlas sort-package-json svelte-check vue-tsc ruff black \
         isort flake8 pylint mypy pyright basedpyright ty pyflakes pycodestyle pydocstyle autopep8 autoflake yapf \
         pyupgrade bandit vulture codespell typos pre-commit py_compile compileall gofmt gofumpt goimports \
         golangci-lint golint staticcheck rustfmt shellcheck",
        "",
        "",
    ),
    row(
        Kind::Inert,
        "rm rimraf del del-cli trash cp cpy cpx ncp copyfiles shx mv ln mkdir rmdir touch chmod chown echo printf cat \
         head tail tee ls wc grep egrep rg sed awk sort diff cmp test [ [[ stat tar zip unzip gzip rsync scp curl wget \
         git gh install add remove uninstall pip apt apt-get apk brew sha256sum md5sum cloc case function return exit \
         set unset read source . rem copy",
        "",
        "",
    ),
    row(Kind::Go, "go", "", "-tags -ldflags -gcflags -o -mod -modfile -exec"),
];

/// The program that the first word of a command names.
pub(super) fn named(word: &str) -> &'static Program {
    let (word, _version) = word.rsplit_once('@').filter(|(name, _)| !name.is_empty()).unwrap_or((word, ""));
    let mut name = path::file_name(word).trim_end_matches(".exe");
    if word.contains("node_modules/") {
        name = path::without_extension(name);
    }
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let name = if matches!(unnumbered, "python" | "pypy" | "pip" | "coverage" | "nose") { unnumbered } else { name };
    PROGRAMS.iter().find(|program| lists(program.names, name)).unwrap_or(&OTHER)
}
