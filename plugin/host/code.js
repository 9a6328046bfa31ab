// The lines around a failure, from a tracked file of the checkout.
import { readFile, realpath, stat } from 'node:fs/promises'
import { join } from 'node:path'

const AROUND = 8
const MAX_COLUMNS = 400
const MAX_MIB = 4

/**
 * @param {import('./git.js').Checkout} checkout
 * @param {string} file a report names it, so it may be anything
 * @param {number} line
 */
export async function code({ root, git }, file, line) {
  const tracked = (await git('ls-files', '-z', '--', file).catch(() => '')).split('\0')
  const path = join(root, file)
  // A tracked link could lead to any file of this machine.
  if (!file || !tracked.includes(file) || (await realpath(path).catch(() => '')) !== path) {
    throw new Error(`${file} is not a tracked file of this checkout.`)
  }
  const about = await stat(path)
  if (!about.isFile() || about.size > MAX_MIB << 20) throw new Error(`${file} is not a file of at most ${MAX_MIB} MiB.`)
  const text = new TextDecoder().decode(await readFile(path))
  if (text.includes('\0')) throw new Error(`${file} is not text.`)
  const all = text.replace(/\r?\n$/, '').split(/\r?\n/)
  if (line > all.length) throw new Error(`${file} has no line ${line} in this checkout. It may have changed since the run.`)
  const start = Math.max(1, line - AROUND)
  return { file, start, lines: all.slice(start - 1, line + AROUND).map((each) => each.slice(0, MAX_COLUMNS)) }
}
