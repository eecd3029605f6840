#!/usr/bin/env node
// Loads the files in cli/, each with V8's code cache if it has one. V8 ignores a cache made by another version.
'use strict';
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { Script } = require('node:vm');

const meta = { url: pathToFileURL(__filename).href, filename: __filename, dirname: __dirname };
const writesCache = process.env.KUBETWIN_WRITE_CODE_CACHE === '1';
const parts = new Map();

function evaluate(name) {
  const filename = path.join(__dirname, 'cli', name);
  const cache = `${filename}.cache`;
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
  if (writesCache) process.on('exit', () => writeFileSync(cache, script.createCachedData()));
  const part = { exports: {} };
  script.runInThisContext()(part, load, meta);
  return part.exports;
}

function load(name) {
  if (!name.startsWith('./')) return require(name);
  if (!parts.has(name)) parts.set(name, evaluate(name));
  return parts.get(name);
}

// A cache records V8's flags, and is refused unless they are the ones that a process starts with.
if (writesCache) require('node:v8').setFlagsFromString = () => {};

for (const [name, namespace] of Object.entries(evaluate('startup.js').parts)) {
  parts.set(name, Object.defineProperty(namespace, '__esModule', { value: true }));
}

// V8 optimises eagerly by default, which costs a short-lived cluster a quarter of its CPU and earns none of it back.
// So it is held back until the process has proved busy. Set last, since the code cache above is refused under other flags.
const { setFlagsFromString } = require('node:v8');
const PROVEN_BUSY_MICROSECONDS = 8e6;
setFlagsFromString('--interrupt-budget=600000 --max-inlined-bytecode-size-cumulative=400 --no-turbo-loop-peeling');
// Kubernetes objects come in more shapes than the four for which V8 specialises code.
setFlagsFromString('--max-valid-polymorphic-map-count=10');
const review = setInterval(() => process.cpuUsage().user < PROVEN_BUSY_MICROSECONDS || optimiseFully(), 2000).unref();
// What is optimised early stays as it is, and a replay is known to be busy.
if (process.argv[2] === 'replay') optimiseFully();

function optimiseFully() {
  setFlagsFromString('--interrupt-budget=100000 --max-inlined-bytecode-size-cumulative=920 --turbo-loop-peeling');
  clearInterval(review);
}
