import assert from 'node:assert/strict'
import { symlinkSync } from 'node:fs'
import http from 'node:http'
import { join } from 'node:path'
import { test } from 'node:test'
import { get } from '../../plugin/host/bot.js'
import { command } from '../../plugin/host/command.js'
import { here, repositoryOf } from '../../plugin/host/here.js'
import { routes } from '../../plugin/host/routes.js'
import { tools } from '../../plugin/host/tools.js'
import { folder, repository, server, signal } from './fixtures.mjs'

const ANSWER = { text: '1 failure', card: { kind: 'report' } }
const asking = ({ connection }) => get.bind(null, connection)
const status = (connection, ...rest) => get(connection, 'status', {}, ...rest)

function client(bot, root, glanceMs) {
  const served = routes(asking(bot), async () => bot.connection, (id) => (id === 's' ? root : undefined), glanceMs)
  return async (name, query) => {
    const request = new Request(`${bot.url}/?${new URLSearchParams({ sessionId: 's', ...query })}`)
    return (await served[`/api/whyred.${name}`](request)).json()
  }
}

test("a tool is one GET with the folder's defaults, and without the remote's credentials", async (t) => {
  const [bot, repo] = [await server(t, ANSWER), repository()]
  repo.git('remote', 'add', 'origin', 'https://me:password@forge.example/acme/shop.git')
  const report = tools(asking(bot)).find(({ name }) => name === 'ci_report')
  assert.deepEqual(await report.run({ ref: '#3&x', repository: null }, repo.root, signal), ANSWER)
  const target = `/api/v1/tools/ci_report?ref=%233%26x&here=acme%2Fshop&branch=main&head=${repo.git('rev-parse', 'HEAD')}`
  assert.deepEqual(bot.requests.map((each) => [each.method, each.url, each.headers.authorization]), [['GET', target, 'Bearer s3cret']])
})

test("the defaults follow the branch's remote, and leave out what is unknown", async () => {
  const repo = repository()
  const head = repo.git('rev-parse', 'HEAD')
  repo.git('remote', 'add', 'origin', 'git@forge.example:me/shop.git')
  repo.git('remote', 'add', 'team', 'git@forge.example:acme/shop.git')
  repo.git('config', 'branch.main.remote', 'team')
  assert.deepEqual(await here(repo.root, signal), { here: 'acme/shop', branch: 'main', head })
  repo.git('switch', '-q', '--detach')
  assert.deepEqual(await here(repo.root, signal), { here: 'me/shop', head })
  assert.deepEqual(await here(folder(), signal), {})
})

test('a remote gives only the name of its repository', () => {
  for (const [remote, name] of [
    ['ssh://git@forge.example:2222/acme/web/shop.git/', 'acme/web/shop'],
    ['https://me:pass/w@rd@forge.example/acme/shop?token=x', 'acme/shop'],
    ['forge:acme/shop', 'acme/shop'],
    ['/home/me/shop', ''],
    ['file:///home/me/shop', ''],
    ['C:/code/shop', ''],
  ]) {
    assert.equal(repositoryOf(remote), name)
  }
})

test('each message names the fix', async (t) => {
  const { connection, close, requests } = await server(t, { error: 'No.' }, 401)
  await assert.rejects(status({ ...connection, url: '' }, signal), /address is not set.*"url"/)
  await assert.rejects(status({ ...connection, url: 'whyred' }, signal), /must look like https:/)
  await assert.rejects(status({ ...connection, token: '' }, signal), /no token.*whyred token create.*MY_TOKEN/)
  assert.equal(requests.length, 0)
  await assert.rejects(status(connection, signal), /refused the token in MY_TOKEN.*whyred token create/)
  close()
  await assert.rejects(status(connection, signal), /cannot be reached \(ECONNREFUSED\).*whyred serve/)
  await assert.rejects(status((await server(t, { error: 'Name a ref.' }, 400)).connection, signal), { message: 'Name a ref.' })
  for (const body of ['<html>', JSON.stringify({ text: 'x'.repeat(2 << 20) })]) {
    await assert.rejects(status((await server(t, (reply) => reply.end(body))).connection, signal), /not as a whyred bot does/)
  }
})

test("the token follows neither a redirect nor the process's proxy", async (t) => {
  const other = await server(t, ANSWER)
  const bot = await server(t, (reply) => reply.writeHead(302, { location: other.url }).end())
  const proxied = t.mock.method(http.globalAgent, 'addRequest')
  await assert.rejects(status(bot.connection, signal), /redirects/)
  assert.deepEqual([other.requests.length, proxied.mock.callCount()], [0, 0])
})

test('a slow bot is left at the timeout, or when the call is cancelled', async (t) => {
  const stalled = await server(t, (reply) => reply.write('{'))
  await assert.rejects(status(stalled.connection, signal, 100), /did not answer in 0.1 s/)
  const call = new AbortController()
  const silent = await server(t, () => call.abort(new Error('cancelled')))
  await assert.rejects(status(silent.connection, call.signal), { message: 'cancelled' })
})

test('the command asks for what its verb names', async (t) => {
  const bot = await server(t, (reply) => {
    const plain = reply.req.url.endsWith('format=text')
    reply.setHeader('content-type', plain ? 'text/plain; charset=utf-8' : 'application/json')
    reply.end(plain ? ANSWER.text : JSON.stringify(ANSWER))
  })
  const run = (input) => command(asking(bot), input, folder(), signal)
  for (const input of ['', ' Report #3', 'digest', 'correlate SHOP-42']) {
    assert.deepEqual(await run(input), { kind: 'success', text: ANSWER.text })
  }
  for (const input of ['correlate', 'merge']) assert.match((await run(input)).text, /^Use \/whyred status/)
  assert.deepEqual(
    bot.requests.map(({ url }) => url.replace('/api/v1/', '')),
    ['status?format=text', 'tools/ci_report?ref=%233', 'tools/ci_digest', 'tools/ci_correlate?ref=SHOP-42'],
  )
})

test('the client gets git without the bot, and never the token', async (t) => {
  const bot = await server(t, ANSWER)
  const ask = client(bot, repository().root)
  assert.deepEqual((await ask('state')).report, ANSWER.card)
  assert.equal((await ask('state', { sessionId: 'other' })).git.ok, false)
  assert.equal((await client(bot, folder())('state')).git.ok, false)
  bot.close()
  const { git, report, error } = await ask('state')
  assert.deepEqual([git.branch.name, report], ['main', null])
  assert.deepEqual(await ask('status'), { url: bot.url, tokenName: 'MY_TOKEN', hasToken: true, error, token: null, connections: [] })
})

test('code comes from tracked files only', async (t) => {
  const repo = repository({ 'src/cart.py': '\uFEFFone\r\ntwo\r\n', '.gitignore': '.env' })
  symlinkSync('.env', join(repo.root, 'link'))
  repo.commit({ '.env': 'private' })
  const ask = client(await server(t, ANSWER), repo.root)
  assert.deepEqual(await ask('code', { file: 'src/cart.py', line: 2 }), { file: 'src/cart.py', start: 1, lines: ['one', 'two'] })
  assert.match((await ask('code', { file: 'src/cart.py', line: 3 })).error, /has no line 3/)
  for (const file of ['.env', 'link', 'src', 'src/../.env', '.git/config', '../.gitconfig', '*', '']) {
    assert.match((await ask('code', { file })).error, /not a tracked file/)
  }
})

test('a silent bot does not hold back the git status', async (t) => {
  const { git, error } = await client(await server(t, () => {}), repository().root, 100)('state')
  assert.equal(git.branch.name, 'main')
  assert.match(error, /did not answer in 0.1 s/)
})

test("a checkout that git cannot read does not get another branch's report", async (t) => {
  const [bot, repo] = [await server(t, ANSWER), repository()]
  repo.write({ '.git/config': '[broken' })
  const report = tools(asking(bot)).find(({ name }) => name === 'ci_report')
  await assert.rejects(report.run({}, repo.root, signal), /give "repository" and "ref".*bad config/)
  assert.deepEqual(await report.run({ repository: 'acme/shop', ref: 'cart' }, repo.root, signal), ANSWER)
  assert.deepEqual(await here(repository(null).root, signal), {})
})
