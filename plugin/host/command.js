// The `/whyred` command.
import { askTool } from './tools.js'

const USAGE = 'Use /whyred status, /whyred report [ref], /whyred digest [name] or /whyred correlate <ref>.'
const ARGUMENT = new Map([
  ['report', 'ref'],
  ['digest', 'name'],
  ['correlate', 'ref'],
])

/**
 * @param {import('./bot.js').Ask} ask
 * @param {string} input
 * @param {string} folder
 * @param {AbortSignal} signal
 * @returns {Promise<{kind: 'success' | 'error', text: string}>}
 */
export async function command(ask, input, folder, signal) {
  const [first, ...words] = input.trim().split(/\s+/)
  const verb = first.toLowerCase() || 'status'
  const value = words.join(' ')
  const argument = ARGUMENT.get(verb)
  try {
    if (verb === 'status') return { kind: 'success', text: (await ask('status', { format: 'text' }, signal)).text }
    if (!argument || (verb === 'correlate' && !value)) return { kind: 'error', text: USAGE }
    const { text } = await askTool(ask, `ci_${verb}`, value ? { [argument]: value } : {}, folder, signal)
    return { kind: 'success', text }
  } catch (error) {
    return { kind: 'error', text: /** @type {Error} */ (error).message }
  }
}
