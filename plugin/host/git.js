// Runs git so that nothing in a repository can make it start a program, use the network or write.
import { execFile } from 'node:child_process'
import { accessSync, constants, existsSync, realpathSync } from 'node:fs'
import { basename, delimiter, dirname, isAbsolute, join, sep } from 'node:path'
import { promisify } from 'node:util'

/**
 * @typedef {object} Checkout
 * @property {string} root
 * @property {string} name
 * @property {(...args: string[]) => Promise<string>} git for commands that do not read the working files
 * @property {(...args: string[]) => Promise<string>} unfiltered for status and diff, which do
 */

const TIMEOUT_MS = 8000
const MAX_MIB = 32
const PROGRAM = process.platform === 'win32' ? 'git.exe' : 'git'
const INHERITED = ['HOME', 'XDG_CONFIG_HOME', 'USERPROFILE', 'SystemRoot']
const ENVIRONMENT = {
  LC_ALL: 'C',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_NO_LAZY_FETCH: '1',
  GIT_ALLOW_PROTOCOL: '', // stops the lazy fetch of a git that does not know the line above
  NOTHING: '',
}
const SETTINGS = [
  'core.fsmonitor=',
  'core.hooksPath=/dev/null',
  'core.quotePath=false',
  'diff.autoRefreshIndex=false', // `git diff` writes the index even without optional locks
  'log.showSignature=false',
  'safe.bareRepository=explicit',
].flatMap((setting) => ['-c', setting])

/**
 * The checkout that holds a folder.
 * @param {string} folder
 * @param {AbortSignal} signal
 * @returns {Checkout}
 */
export function checkout(folder, signal) {
  const roots = rootsOf(folder)
  const [root] = roots
  if (!root) throw new Error(`${folder} is not in a git repository.`)
  const program = installedGit(roots)
  const inherited = Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]))
  const env = { ...inherited, ...ENVIRONMENT, PATH: dirname(program) }
  const options = { cwd: root, env, signal, timeout: TIMEOUT_MS, maxBuffer: MAX_MIB << 20, windowsHide: true }

  /** @param {string[]} args */
  async function git(...args) {
    const running = promisify(execFile)(program, ['--no-pager', `--work-tree=${root}`, ...SETTINGS, ...args], options)
    const { stdout } = await running.catch((error) => {
      signal.throwIfAborted()
      if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER' || error.killed) {
        throw new Error(`git took over ${TIMEOUT_MS / 1000} s or wrote over ${MAX_MIB} MiB. Ask for one "path".`)
      }
      throw new Error(`git failed: ${(error.stderr || error.code).toString().trim().slice(0, 500)}`)
    })
    return stdout
  }

  /** git has no switch for content filters, so each one's settings are emptied by name. @param {string[]} args */
  async function unfiltered(...args) {
    const keys = (await git('config', '--list', '--name-only', '-z')).split('\0').filter((key) => key.startsWith('filter.'))
    if (keys.some((key) => key.includes('\uFFFD'))) {
      throw new Error("A filter's name in git's settings is not UTF-8, so it cannot be switched off. Rename it.")
    }
    return git(...keys.map((key) => `--config-env=${key}=NOTHING`), ...args)
  }

  return { root, name: basename(root), git, unfiltered }
}

/** The checkouts around a folder, nearest first. @param {string} folder */
export function rootsOf(folder) {
  return ancestors(realpathSync(folder)).filter((path) => existsSync(join(path, '.git')))
}

/** @param {string} path @returns {string[]} */
function ancestors(path) {
  return dirname(path) === path ? [path] : [path, ...ancestors(dirname(path))]
}

/** The first git on PATH that no checkout around the folder supplies. @param {string[]} roots */
function installedGit(roots) {
  for (const folder of (process.env.PATH ?? '').split(delimiter).filter(isAbsolute)) {
    const program = join(folder, PROGRAM)
    try {
      accessSync(program, constants.X_OK)
    } catch {
      continue
    }
    const places = [realpathSync(folder) + sep, realpathSync(program)]
    if (!roots.some((root) => places.some((place) => place.startsWith(root + sep)))) return program
  }
  throw new Error('There is no git on PATH outside this checkout. Install git 2.31 or later.')
}
