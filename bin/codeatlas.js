#!/usr/bin/env node
// Runs the binary that CODEATLAS_BINARY_PATH names, or else the first codeatlas on PATH that is not this wrapper.
'use strict';

const { spawn } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const NAME = process.platform === 'win32' ? 'codeatlas.exe' : 'codeatlas';
/** @type {NodeJS.Signals[]} */
const FORWARDED = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'];

// A package manager's shim does not show what it starts. If that is a wrapper, this list makes it look further.
const tried = [...(process.env.CODEATLAS_WRAPPER_TRIED?.split('\n') ?? []), fs.realpathSync(__filename)];
// The real binary gets on that list too, and may start a wrapper again, as an engine or a test command does. Some shims
// are native programs as well, so the search passes over one of those only once it has come round this often.
const NATIVE_TRIES = 4;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  fs.writeSync(2, `error: ${message}\n`);
  process.exit(2);
}

/** @param {string} file */
function isScript(file) {
  const [handle, start] = [fs.openSync(file, 'r'), Buffer.alloc(2)];
  fs.readSync(handle, start, 0, 2, 0);
  fs.closeSync(handle);
  return start.toString() === '#!';
}

/** @param {string} file */
function leadsBack(file) {
  const real = fs.realpathSync(file);
  const tries = tried.filter((own) => own === real).length;
  return tries >= NATIVE_TRIES || (tries > 0 && isScript(real));
}

/**
 * Why this file is not the one to run, if it is not.
 * @param {string} file
 */
function objectionTo(file) {
  try {
    if (!fs.statSync(file).isFile()) return 'is not a file';
    fs.accessSync(file, fs.constants.X_OK);
    return leadsBack(file) ? 'is the Node wrapper itself' : undefined;
  } catch {
    return fs.existsSync(file) ? 'is not executable' : 'does not exist';
  }
}

/** @param {string} given */
function namedBinary(given) {
  // A bare name would be sought on PATH.
  const file = path.resolve(given);
  const objection = objectionTo(file);
  return objection ? fail(`CODEATLAS_BINARY_PATH is \`${given}\`, which ${objection}; name a codeatlas binary`) : file;
}

function binaryOnPath() {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  return (
    folders.map((folder) => path.resolve(folder, NAME)).find((file) => !objectionTo(file)) ??
    fail(
      'no codeatlas binary is on PATH; run `cargo install --locked --path crates/cli` in a clone of CodeAtlas, ' +
        'or set CODEATLAS_BINARY_PATH to a built one',
    )
  );
}

const given = process.env.CODEATLAS_BINARY_PATH;
const binary = given ? namedBinary(given) : binaryOnPath();

/** @param {Error} error */
function failToStart(error) {
  return fail(`cannot run ${binary}, from ${given ? 'CODEATLAS_BINARY_PATH' : 'PATH'}: ${error.message}`);
}

function start() {
  const env = { ...process.env, CODEATLAS_WRAPPER_TRIED: [...tried, fs.realpathSync(binary)].join('\n') };
  try {
    return spawn(binary, process.argv.slice(2), { stdio: 'inherit', env }).on('error', failToStart);
  } catch (error) {
    // Node throws some of these errors, and emits the others.
    return failToStart(/** @type {Error} */ (error));
  }
}

// Listening comes first, so that no signal ends the wrapper alone.
for (const signal of FORWARDED) process.on(signal, () => child.kill(signal));
const child = start();
child.on('exit', (status, signal) => {
  // The number stands if Node ignores the signal, as it does SIGPIPE.
  process.exitCode = signal ? 128 + os.constants.signals[signal] : (status ?? 2);
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
});
