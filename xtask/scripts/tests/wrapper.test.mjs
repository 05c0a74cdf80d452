import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { test } from 'node:test';

import { SHOP, repositoryOf, write, writeScript } from './repository.mjs';

const WRAPPER = resolve('bin/codeatlas.js');
const VERSION = execFileSync(process.env.CODEATLAS, ['--version'], { encoding: 'utf8' });

function sandbox() {
  const { root, home, env } = repositoryOf(SHOP);
  const options = (variables) => ({
    cwd: root,
    encoding: 'utf8',
    env: { ...env, PATH: '', CODEATLAS_BINARY_PATH: '', NODE: process.execPath, WRAPPER, ...variables },
  });
  return {
    root,
    home,
    env,
    run: (variables, words, input) =>
      spawnSync(process.execPath, [WRAPPER, ...words], { ...options(variables), input }),
    start: (variables, words) => spawn(process.execPath, [WRAPPER, ...words], options(variables)),
  };
}

/** Folders whose `codeatlas` leads back to a wrapper: npm's link, pnpm's shim, and another installation. */
function decoys(home) {
  const [link, shim, copy] = ['link', 'shim', 'copy'].map((name) => join(home, name));
  mkdirSync(link);
  symlinkSync(WRAPPER, join(link, 'codeatlas'));
  writeScript(join(shim, 'codeatlas'), 'exec "$NODE" "$WRAPPER" "$@"');
  write(copy, { 'wrapper.js': readFileSync(WRAPPER) });
  writeScript(join(copy, 'codeatlas'), 'exec "$NODE" "${0%/*}/wrapper.js" "$@"');
  return [link, shim, copy];
}

test('the variable wins over PATH, even as a bare name', () => {
  const { root, run } = sandbox();
  writeScript(join(root, 'codeatlas'), 'echo here');
  assert.equal(run({ CODEATLAS_BINARY_PATH: process.env.CODEATLAS, PATH: root }, ['--version']).stdout, VERSION);
  assert.equal(run({ CODEATLAS_BINARY_PATH: 'codeatlas', PATH: dirname(process.env.CODEATLAS) }, []).stdout, 'here\n');
});

test('arguments, the three streams and the exit status pass through', () => {
  const { home, run } = sandbox();
  const echo = writeScript(join(home, 'echo'), 'printf "[%s]" "$@"; read -r line; echo "$line" >&2; exit 7');
  const { status, stdout, stderr } = run({ CODEATLAS_BINARY_PATH: echo }, ['a b', '', '$HOME;*', '--help'], 'asked\n');
  assert.deepEqual([status, stdout, stderr], [7, '[a b][][$HOME;*][--help]', 'asked\n']);
});

test('the search of PATH passes over wrappers, and ends', () => {
  const { home, run } = sandbox();
  const folders = decoys(home);
  const found = run({ PATH: [...folders, dirname(process.env.CODEATLAS)].join(delimiter) }, ['--version']);
  assert.deepEqual([found.status, found.stdout], [0, VERSION]);
  const missing = run({ PATH: folders.join(delimiter) }, ['--version']);
  assert.equal(missing.status, 2);
  assert.match(missing.stderr, /^error: no codeatlas binary is on PATH; run `cargo install .*\n$/);
});

test('a program that the binary starts can use the wrapper again', () => {
  const { root, home, run } = sandbox();
  writeScript(join(root, 'engine'), '"$NODE" "$WRAPPER" --version >&2; exit 3');
  const words = ['run', 'audit', '--retries=0', '--max-attempts=1', '--engine-command=./engine'];
  const { CODEATLAS, PATH } = process.env;
  const { stderr } = run({ CODEATLAS_BINARY_PATH: CODEATLAS, CODEATLAS_STATE_DIR: home, PATH }, words);
  assert.ok(stderr.includes(VERSION.trim()), stderr);
});

test('a wrong path names the variable, and PATH does not stand in', () => {
  const { root, home, run } = sandbox();
  write(home, { foreign: '#!/no/such/interpreter\n' }, { mode: 0o755 });
  const wrappers = decoys(home).map((folder) => join(folder, 'codeatlas'));
  for (const path of ['missing', root, 'package.json', join(home, 'foreign'), ...wrappers]) {
    const { status, stderr } = run({ CODEATLAS_BINARY_PATH: path, PATH: dirname(process.env.CODEATLAS) }, ['-V']);
    assert.equal(status, 2, path);
    assert.match(stderr, /^error: .*CODEATLAS_BINARY_PATH.*\n$/);
  }
});

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  test(`${signal} ends a server and the wrapper alike`, async () => {
    const { home, start } = sandbox();
    const script = writeScript(join(home, 'serve'), 'echo $$ >&2; exec "$CODEATLAS" serve mcp');
    const wrapper = start({ CODEATLAS_BINARY_PATH: script }, []);
    const server = parseInt((await once(wrapper.stderr, 'data'))[0]);
    wrapper.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    assert.equal(JSON.parse((await once(wrapper.stdout, 'data'))[0]).id, 1);
    wrapper.kill(signal);
    assert.deepEqual(await once(wrapper, 'exit'), [null, signal]);
    assert.throws(() => process.kill(server, 0), { code: 'ESRCH' });
  });
}

test('a child that a broken pipe ends is no success', () => {
  const { home, run } = sandbox();
  const { status, signal } = run({ CODEATLAS_BINARY_PATH: writeScript(join(home, 'piped'), 'kill -PIPE $$') }, []);
  assert.ok(status === 141 || signal === 'SIGPIPE', `${status} ${signal}`);
});

test('the packed wrapper runs through npx, and has the version of the binary', () => {
  const { root, home, env } = sandbox();
  const PATH = dirname(env.CODEATLAS) + delimiter + env.PATH;
  const options = { encoding: 'utf8', env: { ...env, PATH, npm_config_cache: home, npm_config_offline: 'true' } };
  const [packed] = JSON.parse(execFileSync('npm', ['pack', '--json', '--pack-destination', home], options));
  const files = ['LICENSE-APACHE', 'LICENSE-MIT', 'README.md', 'bin/codeatlas.js', 'package.json'];
  assert.deepEqual(packed.files.map((file) => file.path).sort(), files);
  execFileSync('npm', ['install', '--no-audit', join(home, packed.filename)], { ...options, cwd: root });
  const printed = execFileSync('npx', ['codeatlas', '--version'], { ...options, cwd: root });
  assert.equal(printed, `codeatlas ${packed.version}\n`);
});
