// A checkout's status, in the shape of the `git_status` tool of DSH's git plugin.

/** @typedef {{x: string, y: string, path: string, orig: string | null, kind: string}} Entry */

const FIELDS_BEFORE_PATH = /** @type {Record<string, number>} */ ({ 1: 8, 2: 9, u: 10, '?': 1 })

/**
 * @param {import('./git.js').Checkout} checkout
 * @param {string[]} paths
 */
export async function status({ name, git, unfiltered }, paths = []) {
  // To look for changes inside a submodule, git would run there, under that repository's filters.
  const options = ['--porcelain=v2', '-z', '--branch', '--untracked-files=all', '--ignore-submodules=dirty']
  const [listing, last] = await Promise.all([
    unfiltered('status', ...options, '--', ...paths),
    git('log', '-1', '--ignore-missing', '--encoding=UTF-8', '--format=%h%x00%s', 'HEAD', '--'),
  ])
  const { headers, entries } = parse(listing)
  const [hash, subject] = last.trimEnd().split('\0')
  const [ahead, behind] = (headers['branch.ab'] ?? '0 0').split(' ').map((count) => Math.abs(Number(count)))
  const upstream = headers['branch.upstream'] ?? null
  const detached = headers['branch.head'] === '(detached)'
  const count = (/** @type {(entry: Entry) => boolean} */ test) => entries.filter(test).length
  return {
    ok: true,
    cwd: name,
    branch: {
      name: detached ? null : headers['branch.head'],
      detached,
      upstream,
      ahead,
      behind,
      gone: Boolean(upstream && hash && !headers['branch.ab']),
    },
    counts: {
      staged: count(({ kind, x }) => kind === 'tracked' && x !== ' '),
      unstaged: count(({ kind, y }) => kind === 'tracked' && y !== ' '),
      untracked: count(({ kind }) => kind === 'untracked'),
      conflicted: count(({ kind }) => kind === 'conflicted'),
      total: entries.length,
    },
    // Conflicts come first, so that they survive a cut.
    entries: entries.sort((a, b) => Number(b.kind === 'conflicted') - Number(a.kind === 'conflicted')),
    truncated: false,
    commit: hash ? { hash, subject: subject.slice(0, 200) } : null,
  }
}

/** @param {string} listing */
function parse(listing) {
  /** @type {Record<string, string>} */
  const headers = {}
  /** @type {Entry[]} */
  const entries = []
  const records = listing.split('\0').values()
  for (const record of records) {
    const fields = record.split(' ')
    const [type, code] = fields
    if (type === '#') headers[code] = fields.slice(2).join(' ')
    if (!(type in FIELDS_BEFORE_PATH)) continue
    const [x, y] = type === '?' ? '??' : code.replaceAll('.', ' ')
    const path = fields.slice(FIELDS_BEFORE_PATH[type]).join(' ')
    const orig = type === '2' ? (records.next().value ?? null) : null
    entries.push({ x, y, path, orig, kind: type === '?' ? 'untracked' : type === 'u' ? 'conflicted' : 'tracked' })
  }
  return { headers, entries }
}
