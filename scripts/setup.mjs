// Makes a checkout ready to run: installs the dependencies and builds dist/, each only when it is out of date.
// Plain JavaScript, because it runs before anything is installed. `--types` also builds the type declarations.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const LOCK = '.cache/setup.lock';
const STAMP = 'dist/.stamp';
const TYPES = 'dist/types';

/** Does not ask first whether the file exists: the lock's owner can remove it between the two calls. */
function read(file) {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch (error) {
    if (error.code === 'ENOENT') return undefined;
    throw error;
  }
}

/** Sends the program's output to stderr, since `npm pack` and `npm start` print results on stdout. */
function run(program, args, options) {
  const { status, error } = spawnSync(program, args, { stdio: ['ignore', 2, 2], ...options });
  if (error) console.error(error.message);
  if (status !== 0) process.exit(status ?? 1);
}

function isInstalled() {
  // A linked node_modules belongs to another checkout, and `npm ci` would empty it.
  if (fs.lstatSync('node_modules', { throwIfNoEntry: false })?.isSymbolicLink()) return true;
  const { packages } = JSON.parse(read('package-lock.json'));
  return Object.keys(packages[''].devDependencies).every((name) => {
    const folder = `node_modules/${name}`;
    return JSON.parse(read(`${folder}/package.json`) ?? '{}').version === packages[folder].version;
  });
}

/** The flags undo those that an outer `npm install -g` or `npm pack --dry-run` passes down in the environment. */
function install() {
  const flags = '--include=dev --ignore-scripts --no-audit --no-fund --no-global --no-dry-run --prefix .';
  run(`npm ci ${flags}`, [], { shell: true });
}

/** Changes whenever an input of the build does. The code cache fits one version of V8. */
function fingerprint() {
  const under = (folder) => fs.readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  const inputs = ['package.json', 'package-lock.json', ...under('src'), ...under('scripts')];
  const hash = createHash('sha256').update(process.version);
  for (const file of inputs.filter((name) => !name.endsWith('.test.ts')).sort((a, b) => (a < b ? -1 : 1))) {
    const stats = fs.statSync(file);
    if (stats.isFile()) hash.update(`${file} ${stats.size} ${stats.mtimeMs}\n`);
  }
  return hash.digest('hex');
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Test files run side by side, and each of them asks for a build. */
async function lock() {
  fs.mkdirSync('.cache', { recursive: true });
  for (;;) {
    try {
      fs.writeFileSync(LOCK, String(process.pid), { flag: 'wx' });
      process.on('exit', () => fs.rmSync(LOCK, { force: true }));
      return;
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
      const owner = Number(read(LOCK));
      // Read again, since an owner that has just ended in good order may have a successor by now.
      if (owner > 0 && !isRunning(owner) && Number(read(LOCK)) === owner) fs.rmSync(LOCK, { force: true });
      await sleep(100);
    }
  }
}

process.chdir(join(import.meta.dirname, '..'));
await lock();
if (!isInstalled()) install();
const stamp = fingerprint();
if (read(STAMP) !== stamp) {
  run(process.execPath, ['--import', 'tsx', 'scripts/build.ts']);
  fs.writeFileSync(STAMP, stamp);
}
if (process.argv.includes('--types') && !fs.existsSync(TYPES)) {
  run(process.execPath, ['--import', 'tsx', 'scripts/build/declarations.ts']);
}
