// What a folder tells the bot: its repository, branch and commit, which are the tools' defaults.
import { checkout, rootsOf } from './git.js'

/**
 * What the folder lacks is left out. If git fails in a checkout, so does this.
 * @param {string} folder
 * @param {AbortSignal} signal
 * @returns {Promise<Record<string, string>>}
 */
export async function here(folder, signal) {
  if (!rootsOf(folder).length) return {}
  const { git } = checkout(folder, signal)
  const [position, config] = await Promise.all([
    git('rev-parse', '--revs-only', 'HEAD', '--symbolic-full-name', 'HEAD'),
    git('config', '-z', '--get-regexp', '^(remote\\..*\\.url|branch\\..*\\.remote)$').catch(() => ''),
  ])
  const [head, ref = ''] = position.split('\n')
  const branch = ref.match(/^refs\/heads\/(.+)/)?.[1]
  const settings = config.split('\0').map((entry) => entry.split('\n'))
  const value = (/** @type {string} */ name) => settings.find(([key]) => key === name)?.[1]
  const remote =
    value(`remote.${value(`branch.${branch}.remote`)}.url`) ??
    value('remote.origin.url') ??
    settings.find(([key]) => key.startsWith('remote.'))?.[1]
  const found = { here: repositoryOf(remote ?? ''), branch: branch ?? '', head }
  return Object.fromEntries(Object.entries(found).filter(([, text]) => text))
}

/**
 * `owner/name` from a remote's address, without its host and credentials. Empty for a folder on this machine.
 * @param {string} remote
 */
export function repositoryOf(remote) {
  const [, scheme, rest] = remote.trim().match(/^(?:([a-z+]+):\/\/)?(?:.*@)?(.*)$/is) ?? []
  const path = rest.match(scheme ? /^[^/]+\/([^?#]+)/ : /^[^/]{2,}:([^?#]+)/)?.[1] ?? ''
  const name = path.replace(/^\/+|(\.git)?\/*$/g, '')
  return /^[\w.-]+(\/[\w.-]+)+$/.test(name) ? name : ''
}
