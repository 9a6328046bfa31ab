// What the web client reads from the host, behind DSH's login. The token is never part of it.
import { code } from './code.js'
import { checkout } from './git.js'
import { status } from './status.js'
import { askTool } from './tools.js'

const MAX_ENTRIES = 500
const GLANCE_MS = 4000 // the git status waits for the bot, so this is short

/**
 * @param {import('./bot.js').Ask} ask
 * @param {() => Promise<import('./bot.js').Connection>} connection
 * @param {(sessionId: string) => string | undefined} folderOf
 * @returns {Record<string, (request: Request) => Promise<Response>>}
 */
export function routes(ask, connection, folderOf, glanceMs = GLANCE_MS) {
  /** @param {URLSearchParams} query */
  function folder(query) {
    const found = folderOf(query.get('sessionId') ?? '')
    if (!found) throw new Error('This session has no folder yet.')
    return found
  }

  return {
    '/api/whyred.state': json(async (query, signal) => {
      const read = async () => status(checkout(folder(query), signal))
      const whole = await read().catch((error) => String(error.message))
      if (typeof whole === 'string') return { git: { ok: false, error: whole }, report: null, error: null }
      const { entries } = whole
      const git = { ...whole, entries: entries.slice(0, MAX_ENTRIES), truncated: entries.length > MAX_ENTRIES }
      const late = AbortSignal.timeout(glanceMs)
      const slow = `The whyred bot did not answer in ${glanceMs / 1000} s. Refresh, or look at its log.`
      return askTool(ask, 'ci_report', {}, folder(query), AbortSignal.any([signal, late])).then(
        ({ card }) => ({ git, report: card, error: null }),
        (error) => ({ git, report: null, error: late.aborted ? slow : error.message }),
      )
    }),

    '/api/whyred.code': json(async (query, signal) => {
      const line = Math.max(1, Number.parseInt(query.get('line') ?? '') || 1)
      return code(checkout(folder(query), signal), query.get('file') ?? '', line)
    }),

    '/api/whyred.status': json(async (_query, signal) => {
      const { url, tokenName, token: secret } = await connection()
      const known = { url, tokenName, hasToken: Boolean(secret) }
      return ask('status', {}, signal).then(
        ({ token, connections }) => ({ ...known, error: null, token, connections }),
        (error) => ({ ...known, error: error.message, token: null, connections: [] }),
      )
    }),
  }
}

/** @param {(query: URLSearchParams, signal: AbortSignal) => Promise<object>} answer */
function json(answer) {
  const headers = { 'cache-control': 'no-store' }
  return (/** @type {Request} */ request) =>
    answer(new URL(request.url).searchParams, request.signal).then(
      (body) => Response.json(body, { headers }),
      (error) => Response.json({ error: error.message }, { status: 404, headers }),
    )
}
