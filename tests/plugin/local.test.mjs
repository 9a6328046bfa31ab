import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { at, folder, repository } from './fixtures.mjs'

test('status counts each file once, and keeps names as they are', async () => {
  const repo = repository({ 'cart.py': 'cart\n', 'both.py': 'base\n' })
  repo.git('switch', '-qc', 'other')
  repo.commit({ 'both.py': 'other\n' })
  repo.git('switch', '-q', 'main')
  repo.commit({ 'both.py': 'main\n' }, 'Round totals')
  assert.throws(() => repo.git('merge', 'other'))
  repo.git('mv', 'cart.py', 'a basket.py')
  repo.write({ 'a basket.py': 'edited\n', 'new/"é"\n.txt': '' })
  const { counts, entries, commit } = await at(join(repo.root, 'new')).status()
  assert.deepEqual(counts, { staged: 1, unstaged: 1, untracked: 1, conflicted: 1, total: 3 })
  assert.deepEqual(entries, [
    { x: 'U', y: 'U', path: 'both.py', orig: null, kind: 'conflicted' },
    { x: 'R', y: 'M', path: 'a basket.py', orig: 'cart.py', kind: 'tracked' },
    { x: '?', y: '?', path: 'new/"é"\n.txt', orig: null, kind: 'untracked' },
  ])
  assert.deepEqual(commit, { hash: repo.git('rev-parse', '--short', 'HEAD'), subject: 'Round totals' })
})

test('status tells ahead, gone and detached', async () => {
  const repo = repository()
  repo.git('switch', '-qc', 'cart', '--track', 'main')
  repo.commit({ 'cart.py': 'two\n' })
  const branch = { name: 'cart', detached: false, upstream: 'main', ahead: 1, behind: 0, gone: false }
  assert.deepEqual((await repo.status()).branch, branch)
  assert.match(await repo.read({ action: 'branches' }), /^\* cart \w+ main\[ahead 1\] Change$/m)
  repo.git('branch', '-D', 'main')
  assert.deepEqual((await repo.status()).branch, { ...branch, ahead: 0, gone: true })
  repo.git('switch', '-q', '--detach')
  assert.deepEqual((await repo.status()).branch, { ...branch, name: null, detached: true, upstream: null, ahead: 0 })
})

test('a repository without commits is read, and a plain folder is named', async () => {
  const repo = repository(null)
  const { branch, commit } = await repo.status()
  assert.deepEqual([branch.name, commit], ['main', null])
  assert.match(await repo.read({ action: 'log' }), /No commits/)
  await assert.rejects(at(folder()).read(), /is not in a git repository/)
})

test('diff and log follow ref, path and staged', async () => {
  const repo = repository()
  repo.git('switch', '-qc', 'cart')
  repo.commit({ 'cart.py': 'two\n', 'tax.py': 'tax\n' }, 'Add tax')
  repo.write({ 'cart.py': 'staged\n' })
  repo.git('add', 'cart.py')
  repo.write({ 'cart.py': 'working\n' })
  const added = async (args) => (await repo.read({ action: 'diff', ...args })).match(/(?<=^\+)\w+/gm)
  assert.deepEqual(await added({}), ['working'])
  assert.deepEqual(await added({ staged: true }), ['staged'])
  assert.deepEqual(await added({ ref: 'main...' }), ['two', 'tax'])
  assert.deepEqual(await added({ ref: 'main', path: 'tax.py' }), ['tax'])
  assert.match(await repo.read({ action: 'log', ref: 'main..cart' }), /untrusted.*\n\w+ \S+ Test: Add tax\n$/)
})

test('pages stay under 8,000 characters and lose nothing', async () => {
  const repo = repository()
  repo.write({ 'cart.py': `${'line\n'.repeat(2000)}${'😀'.repeat(9000)}\n` })
  let whole = ''
  for (let offset = 0; offset >= 0; ) {
    const text = await repo.read({ action: 'diff', offset })
    assert.ok(text.length <= 8000 && text.isWellFormed())
    whole += text.slice(text.indexOf('\n') + 1)
    offset = Number(text.match(/offset=(\d+)/)?.[1])
  }
  assert.equal(whole.trim(), repo.git('diff'))

  repo.write(Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`file-${n}`, ''])))
  const paths = []
  for (let offset = 0; offset >= 0; ) {
    const text = await repo.read({ offset })
    assert.ok(text.length <= 8000)
    const page = JSON.parse(text)
    paths.push(...page.entries.map(({ path }) => path))
    offset = page.nextOffset
  }
  assert.deepEqual([paths.length, new Set(paths).size], [301, 301])
})

test('a wrong argument lists the right ones', async () => {
  const { read } = repository()
  await assert.rejects(read({ action: 'push' }), /one of: status, diff, log, branches/)
  await assert.rejects(read({ cwd: '.' }), /It takes: action, ref, path, staged, offset/)
  await assert.rejects(read({ offset: 'two' }), /"offset" must be of type integer/)
})
