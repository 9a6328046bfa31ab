// Real repositories and HTTP servers for the plugin's tests.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { after } from 'node:test'
import { tools } from '../../plugin/host/tools.js'

export const signal = new AbortController().signal
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'whyred-plugin-')))
after(() => rmSync(scratch, { recursive: true }))

process.env.HOME = process.env.XDG_CONFIG_HOME = scratch
writeFileSync(join(scratch, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n')
const env = { PATH: process.env.PATH, HOME: scratch }

export const folder = () => mkdtempSync(join(scratch, 'f'))

export function at(root) {
  const git = (...args) => execFileSync('git', args, { cwd: root, env, encoding: 'utf8', stdio: 'pipe' }).trim()
  function write(files, mode) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, name)), { recursive: true })
      writeFileSync(join(root, name), text, { mode })
    }
  }
  function commit(files, subject = 'Change') {
    write(files)
    git('add', '-A')
    git('commit', '-qm', subject)
  }
  const read = async (args = {}) => (await tools().at(-1).run(args, root, signal)).text
  return { root, git, write, commit, read, status: async (args) => JSON.parse(await read(args)) }
}

export function repository(files = { 'cart.py': 'one\n' }) {
  const repo = at(folder())
  repo.git('init', '-q')
  if (files) repo.commit(files, 'Start')
  return repo
}

/** Answers with `reply`: a function of the response, or JSON. */
export async function server(t, reply, status = 200) {
  const requests = []
  const http = createServer((request, response) => {
    requests.push(request)
    if (typeof reply === 'function') reply(response)
    else response.writeHead(status).end(JSON.stringify(reply))
  })
  await once(http.listen(0, '127.0.0.1'), 'listening')
  const close = () => http.close().closeAllConnections()
  t.after(close)
  const url = `http://127.0.0.1:${http.address().port}`
  return { url, requests, close, connection: { url, tokenName: 'MY_TOKEN', token: 's3cret' } }
}
