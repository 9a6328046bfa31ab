// Joins the plugin's tools, command and routes to DSH.
import z from '@deepseek-ai/schemastery'
import { get } from './host/bot.js'
import { command } from './host/command.js'
import { routes } from './host/routes.js'
import { HINT, TIMEOUT_MS, tools } from './host/tools.js'

/** @typedef {import('./host/dsh.js').Context} Context */

export const inject = ['tools', 'systemPrompt', 'workingDirectory']

export const Config = z.object({
  url: z.string().default('').volatile(),
  tokenName: z.string().default('WHYRED_TOKEN').volatile(),
})

/**
 * @param {Context} ctx
 * @param {Record<'url' | 'tokenName', {get(): string}>} config
 */
export function apply(ctx, config) {
  /** The URL never comes from the environment, into which DSH merges the launch folder's `.env`. */
  async function connection() {
    const tokenName = config.tokenName.get().trim() || 'WHYRED_TOKEN'
    const store = ctx.get('credentials') // the headless profile has none
    const token = store ? (await store.resolve(tokenName))?.value : process.env[tokenName]
    return { url: config.url.get().trim(), tokenName, token: token?.trim() ?? '' }
  }

  /** @type {import('./host/bot.js').Ask} */
  const ask = async (path, query, signal) => get(await connection(), path, query, signal)

  for (const { run, ...tool } of tools(ask)) {
    ctx.tools.register({
      ...tool,
      timeoutMs: TIMEOUT_MS,
      isConcurrencySafe: () => true,
      output: {
        schema: { type: 'object', additionalProperties: true },
        render: (_args, { text }) => [{ type: 'text', text }],
        presentationMeta: (_args, { card }) => card ?? {},
      },
      execute: async (args, { agent, signal }) => run(args, await ctx.workingDirectory.ensure(agent, signal), signal),
    })
  }
  ctx.systemPrompt.section({ name: 'tool:whyred', order: 2500, interpolate: false, text: HINT })

  // Nested, so that profiles without these services still load the tools.
  ctx.inject(['commands'], ({ commands }) => {
    commands.register({
      name: 'whyred',
      description: 'Show why CI is red, a digest, a chain of links, or the state of the connection',
      input: { hint: 'status | report [ref] | digest [name] | correlate <ref>' },
      handler: async ({ rawInput, agent, signal }) =>
        command(ask, rawInput, await ctx.workingDirectory.ensure(agent, signal), signal),
    })
  })
  ctx.inject(['connection', 'sessions'], (web) => {
    const served = routes(ask, connection, (id) => web.sessions.get(id)?.header.cwd)
    for (const [path, fetch] of Object.entries(served)) {
      web.connection.fetch.register({ path, methods: ['GET'], requestBody: 'buffered', fetch })
    }
  })
}
