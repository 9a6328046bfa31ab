// Each case first asks the plugin, then plain git, which shows that the repository's setting does take effect.
import assert from 'node:assert/strict'
import { existsSync, readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { test } from 'node:test'
import { here } from '../../plugin/host/here.js'
import { at, folder, repository, signal } from './fixtures.mjs'

const CALLS = [{}, { action: 'diff' }, { action: 'diff', ref: 'HEAD' }, { action: 'log' }, { action: 'branches' }]

/** A program that only notes that it ran. */
function witness() {
  const place = at(folder())
  const script = `#!/bin/sh\n: > ${place.root}/ran\nexit 1\n`
  place.write({ program: script }, 0o755)
  return { script, program: join(place.root, 'program'), ran: () => existsSync(join(place.root, 'ran')) }
}

async function readAll(repo) {
  await Promise.all([here(repo.root, signal), ...CALLS.map(repo.read)])
}

function plainGitRuns({ ran }, repo, ...args) {
  assert.ok(!ran(), 'the plugin ran the program')
  try {
    repo.git(...args)
  } catch {
    // git may fail with the program
  }
  assert.ok(ran(), 'the case shows nothing')
}

for (const [key, attribute] of [
  ['core.fsmonitor', ''],
  ['diff.external', ''],
  ['diff.x.command', 'diff=x'],
  ['diff.x.textconv', 'diff=x'],
  ['filter.x.clean', 'filter=x'],
  ['filter.x.process', 'filter=x'],
  ['filter.A=b.c.clean', 'filter=A=b.c'],
]) {
  test(`${key} is not run, even from an included file`, async () => {
    const [repo, seen] = [repository({ 'cart.py': 'one\n', '.gitattributes': `*.py ${attribute}\n` }), witness()]
    repo.write({ 'cart.py': 'two\n' })
    repo.git('config', '--file', '.git/more', key, seen.program)
    repo.git('config', 'include.path', 'more')
    repo.git('config', 'filter.x.required', 'true')
    repo.git('config', 'core.pager', seen.program)
    await readAll(repo)
    assert.match(await repo.read({ action: 'diff' }), /^\+two$/m)
    plainGitRuns(seen, repo, 'diff')
  })
}

test('the index is not written, and its hook is not run', async () => {
  const [repo, seen] = [repository(), witness()]
  repo.write({ '.git/hooks/post-index-change': seen.script }, 0o755)
  utimesSync(join(repo.root, 'cart.py'), 1, 1)
  const index = readFileSync(join(repo.root, '.git/index'))
  await readAll(repo)
  assert.match(await repo.read({ action: 'diff' }), /No differences/)
  assert.deepEqual(readFileSync(join(repo.root, '.git/index')), index)
  plainGitRuns(seen, repo, 'diff')
})

test('a signature is not checked', async () => {
  const [repo, seen] = [repository(), witness()]
  const signature = '\ngpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----\n\n'
  repo.write({ signed: repo.git('cat-file', 'commit', 'HEAD').replace('\n\n', signature) })
  repo.git('update-ref', 'HEAD', repo.git('hash-object', '-w', '-t', 'commit', 'signed'))
  repo.git('config', 'log.showSignature', 'true')
  repo.git('config', 'gpg.program', seen.program)
  await readAll(repo)
  plainGitRuns(seen, repo, 'log')
})

test("a submodule's filter is not run", async () => {
  const [repo, seen] = [repository(), witness()]
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', repository({ a: '1', '.gitattributes': 'a filter=y' }).root, 'sub')
  repo.commit({})
  repo.git('config', 'diff.submodule', 'diff')
  repo.git('config', 'submodule.sub.ignore', 'none')
  repo.git('-C', 'sub', 'config', 'filter.y.clean', seen.program)
  repo.write({ 'sub/a': '2' })
  await readAll(repo)
  plainGitRuns(seen, repo, 'status')
})

test('a partial clone fetches nothing', async () => {
  const [repo, seen] = [repository(), witness()]
  const blob = repo.git('rev-parse', 'HEAD:cart.py')
  rmSync(join(repo.root, '.git/objects', blob.slice(0, 2), blob.slice(2)))
  repo.write({ 'cart.py': 'two\n' })
  repo.git('remote', 'add', 'origin', repository().root)
  repo.git('config', 'remote.origin.promisor', 'true')
  repo.git('config', 'remote.origin.uploadpack', seen.program)
  await assert.rejects(repo.read({ action: 'diff' }), /git failed/)
  plainGitRuns(seen, repo, 'diff')
})

test('a git in the checkout is passed over', async (t) => {
  const [repo, seen, { PATH }] = [repository(), witness(), process.env]
  repo.write({ git: seen.script, 'bin/git': seen.script }, 0o755)
  t.after(() => Object.assign(process.env, { PATH }))
  process.env.PATH = ['', '.', 'bin', repo.root, join(repo.root, 'bin'), PATH].join(delimiter)
  await readAll(repo)
  assert.ok(!seen.ran())
})

test('arguments are never options or files elsewhere', async () => {
  const [repo, other] = [repository(), at(folder())]
  other.write({ note: 'private\n' })
  const [note, option] = [join(other.root, 'note'), `--output=${other.root}/written`]
  for (const action of ['diff', 'log']) {
    for (const ref of [option, `HEAD..${option}`, note]) await assert.rejects(repo.read({ action, ref }), /"ref" must be/)
    assert.match(await repo.read({ action, path: option }), /No (differences|commits)/)
    await assert.rejects(repo.read({ action, path: note }), /outside repository/)
  }
  repo.git('config', 'core.worktree', other.root)
  assert.deepEqual((await repo.status()).entries, [])
  assert.deepEqual(readdirSync(other.root), ['note'])
})
