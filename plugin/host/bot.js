// The plugin's only use of the network: a GET from the bot.
import http from 'node:http'
import https from 'node:https'

/** @typedef {{url: string, tokenName: string, token: string}} Connection */
/** @typedef {(path: string, query: Record<string, string>, signal: AbortSignal) => Promise<Record<string, any>>} Ask */

export const PATIENCE_MS = 25_000
const MAX_BYTES = 1024 * 1024
const SETTING = 'the whyred plugin\'s "url" (Plugins > whyred, or the row "whyred" in the profile\'s cordis.patch.yml)'

/**
 * The JSON at `api/v1/<path>`, or plain text as `{text}`. Whatever goes wrong, the error names the fix.
 * @param {Connection} connection
 * @param {string} path
 * @param {Record<string, string>} query
 * @param {AbortSignal} signal
 * @returns {Promise<Record<string, any>>}
 */
export async function get({ url, tokenName, token }, path, query, signal, patienceMs = PATIENCE_MS) {
  const base = address(url)
  const newToken = `Make one with "whyred token create NAME --scope read" on the bot, and store it as ${tokenName} in DSH's credentials or environment.`
  if (!token) throw new Error(`There is no token for the whyred bot. ${newToken}`)
  if (!/^[!-~]+$/.test(token)) throw new Error(`${tokenName} has characters that no token has. ${newToken}`)

  const late = AbortSignal.timeout(patienceMs)
  const target = new URL(`${base}/api/v1/${path}?${new URLSearchParams(query)}`)
  const { status, body } = await read(target, token, AbortSignal.any([signal, late])).catch((cause) => {
    signal.throwIfAborted()
    const problem = late.aborted
      ? `did not answer in ${patienceMs / 1000} s. Try again, or look at its log.`
      : `cannot be reached (${cause.code ?? cause.message}). Check that "whyred serve" runs there, or correct ${SETTING}.`
    throw new Error(`The whyred bot at ${base} ${problem}`)
  })

  if (status === 401) throw new Error(`The whyred bot at ${base} refused the token in ${tokenName}. ${newToken}`)
  if (status >= 300 && status < 400) {
    throw new Error(`${base} redirects, and the token does not follow. Put the bot's final address in ${SETTING}.`)
  }
  if (status === 200 && body) return body
  if (typeof body?.error === 'string') throw new Error(body.error.slice(0, 4000))
  throw new Error(`${base} answered ${status}, but not as a whyred bot does. Check that the bot runs, and ${SETTING}.`)
}

/** @param {string} url */
function address(url) {
  if (!url) throw new Error(`The whyred bot's address is not set. Put it in ${SETTING}.`)
  if (!/^https?:\/\/[^@?#\s]+$/i.test(url) || !URL.canParse(url)) {
    throw new Error(`Correct ${SETTING}: it must look like https://whyred.example.com, with no password or query.`)
  }
  return url.replace(/\/+$/, '')
}

/**
 * Not `fetch` or the shared agent: other code in the process may give those a proxy.
 * @param {URL} url
 * @param {string} token
 * @param {AbortSignal} signal
 * @returns {Promise<{status: number, body: Record<string, any> | null}>} with no body if it is large or of another kind
 */
async function read(url, token, signal) {
  const headers = { authorization: `Bearer ${token}`, accept: 'application/json' }
  const options = { headers, signal, agent: false, rejectUnauthorized: true }
  /** @type {http.IncomingMessage} */
  const response = await new Promise((resolve, reject) => {
    ;(url.protocol === 'https:' ? https : http).get(url, options, resolve).on('error', reject)
  })
  const status = response.statusCode ?? 0
  const chunks = []
  let size = 0
  for await (const chunk of response) {
    size += chunk.length
    if (size > MAX_BYTES) return { status, body: null }
    chunks.push(chunk)
  }
  const text = Buffer.concat(chunks).toString()
  if (url.searchParams.get('format') === 'text' && response.headers['content-type']?.startsWith('text/plain')) {
    return { status, body: { text } }
  }
  try {
    const body = JSON.parse(text)
    return { status, body: typeof body === 'object' ? body : null }
  } catch {
    return { status, body: null }
  }
}
