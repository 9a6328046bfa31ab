// The half of the plugin that runs in DSH's web client: cards, a side panel, a composer widget and settings.
// DSH loads it as one classic script and supplies React. All text is a React child, so none of it becomes markup.

/**
 * What the bot and the host half send.
 * @typedef {{sha: string | null, subject: string, confidence: string, change: string | null, tickets: string[]}} Suspect
 * @typedef {{id: string, verdict: string, file: string | null, line: number | null, name: string,
 *   message: string, reason: string | null, suspect: Suspect | null, reproduce: string | null, prompt: string}} Failure
 * @typedef {{kind: "report", state: "passed" | "failed" | "running" | "none", headline: string, repository: string,
 *   branch: string | null, commit: string | null, stale: boolean, url: string | null,
 *   checks: {name: string, status: string, label: string}[], failures: Failure[], more: number}} ReportCard
 * @typedef {{id: string, parent: string | null, kind: string, label: string, title: string, url: string | null,
 *   meta: string | null, why: string | null}} Hop
 * @typedef {{kind: "chain", title: string, hops: Hop[],
 *   breaks: {parent: string | null, label: string, reason: string}[]}} ChainCard
 * @typedef {{title: string, items: {id: string, title: string, url: string | null, meta: string | null}[],
 *   more: number, unavailable: string | null}} Section
 * @typedef {{kind: "digest", title: string, sections: Section[]}} DigestCard
 * @typedef {{x: string, y: string, path: string, orig: string | null, kind: string}} Entry
 * @typedef {{ok: true, branch: {name: string | null, upstream: string | null, ahead: number, behind: number, gone: boolean},
 *   counts: Record<string, number>, entries: Entry[], truncated: boolean,
 *   commit: {hash: string, subject: string} | null}} GitStatus
 * @typedef {{git: GitStatus | {ok: false}, report: ReportCard | null, error: string | null}} FolderState
 * @typedef {{start: number, lines: string[]}} Excerpt
 * @typedef {{hasToken: boolean, error: string | null, connections: {name: string, ok: boolean, text: string}[] | null,
 *   token: {name: string, scopes: string[], repositories: string[] | null} | null}} BotStatus
 */

/**
 * The parts of React and DSH that this file uses. Neither comes with type declarations here.
 * @typedef {object | string | number | boolean | null | undefined} View
 * @typedef {{
 *   createElement: <P>(type: string | ((props: P) => View), props?: (P & {key?: string | number}) | null, ...children: View[]) => View,
 *   useState: <T>(first: T) => [T, (next: T) => void],
 *   useEffect: (effect: () => void | (() => void), inputs: unknown[]) => void,
 *   useId: () => string,
 *   useSyncExternalStore: <T>(subscribe: (changed: () => void) => () => void, read: () => T) => T}} ReactApi
 * @typedef {{sessionId: string, inputActions: {setDraft(text: string): void},
 *   useInput: <T>(select: (input: {draft: string}) => T) => T}} Session
 * @typedef {{meta?: ReportCard | ChainCard | DigestCard | null, content?: {text?: string}[], isError?: boolean}} ToolResult
 * @typedef {{state: {value?: {url?: string, tokenName?: string}, revision: unknown},
 *   mutate(changes: object[], revision: unknown): Promise<boolean>}} SettingsForm
 * @typedef {{effect(start: () => unknown): void,
 *   slots: {inject(name: string, fill: () => unknown): void, register(place: object, view: Function): unknown},
 *   sidebarRight: {openTab(kind: string): void}, sidebarRightTabs: {register(tab: object): unknown},
 *   remote: {credentials: {set(name: string, value: string): Promise<{ok: boolean, error?: {message: string}}>}}}} Dsh
 */

;/** @type {any} */ (window).__ModuleLoader__.load({
  id: 'dsh-whyred-plugin',
  /** @param {(name: "react") => ReactApi} load */
  factory(load) {
    const { createElement: h, useEffect, useId, useState, useSyncExternalStore } = load('react')

    const PACKAGE = 'dsh-whyred-plugin'
    const REFRESH_MS = 30_000
    const TOOLS_WITH_CARDS = ['ci_report', 'ci_correlate', 'ci_search', 'ci_digest']

    /** @type {Record<string, [title: string, tone: string]>} */
    const VERDICTS = {
      new: ['From this change', 'bad'],
      unknown: ['Cause unknown', 'warn'],
      preexisting: ['Already failing', 'quiet'],
      flaky: ['Flaky', 'quiet'],
      infrastructure: ['Infrastructure', 'quiet'],
    }
    /** @type {Record<ReportCard["state"], [title: string, tone: string]>} */
    const STATES = {
      passed: ['CI passed', 'good'],
      failed: ['CI failed', 'bad'],
      running: ['CI running', 'warn'],
      none: ['No CI report', 'quiet'],
    }
    /** @type {[count: string, title: string, holds: (entry: Entry) => boolean][]} */
    const FILE_GROUPS = [
      ['conflicted', 'Conflicts', (entry) => entry.kind === 'conflicted'],
      ['staged', 'Staged', (entry) => entry.kind === 'tracked' && entry.x !== ' '],
      ['unstaged', 'Not staged', (entry) => entry.kind === 'tracked' && entry.y !== ' '],
      ['untracked', 'Untracked', (entry) => entry.kind === 'untracked'],
    ]

    /** @type {Dsh} */
    let dsh

    // Shared state

    /**
     * A value that views in different slots share.
     * @template T
     * @param {T} value
     */
    function shared(value) {
      /** @type {Set<() => void>} */
      const readers = new Set()
      /** @param {() => void} reader */
      const subscribe = (reader) => {
        readers.add(reader)
        return () => void readers.delete(reader)
      }
      return {
        use: () => useSyncExternalStore(subscribe, () => value),
        /** @param {T} next */
        set(next) {
          value = next
          readers.forEach((reader) => reader())
        },
      }
    }

    /** The failure that was picked on a card. Without one, the panel follows the folder's branch. */
    const picked = shared(/** @type {{sessionId: string, report: ReportCard, id: string} | null} */ (null))
    const lastRefresh = shared({})
    const refresh = () => lastRefresh.set({})

    /**
     * The answer of one of the host's routes, asked again on each refresh.
     * @param {string} route
     * @param {Record<string, string>} [query]
     * @returns {{data?: any, error?: string}} Empty until the first answer.
     */
    function useHost(route, query) {
      const address = `api/whyred.${route}?${new URLSearchParams(query)}`
      const [answer, setAnswer] = useState({ address: '' })
      useEffect(() => {
        let wanted = true
        ask(address).then((result) => wanted && setAnswer({ address, ...result }))
        return () => void (wanted = false)
      }, [address, lastRefresh.use()])
      return answer.address === address ? /** @type {{}} */ (answer) : {}
    }

    /** @param {string} address */
    async function ask(address) {
      try {
        const response = await fetch(address)
        const data = await response.json()
        return response.ok ? { data } : { error: data.error }
      } catch {
        return { error: 'DSH did not answer. Check that it is running, then reload this page.' }
      }
    }

    /** @type {(sessionId: string) => {data?: FolderState, error?: string}} */
    const useFolder = (sessionId) => useHost('state', { sessionId })

    // Small pieces

    /** @type {(tag: string, classes: string, ...children: View[]) => View} */
    const el = (tag, classes, ...children) => h(tag, { className: classes.replace(/\S+/g, 'whyred-$&') }, ...children)

    /** @type {(text: View, onClick: () => void, look?: string) => View} */
    const button = (text, onClick, look = 'plain') =>
      h('button', { type: 'button', className: `whyred-${look}`, onClick }, text)

    /** @type {(text: string, url: string | null) => View} */
    const link = (text, url) =>
      /^https?:\/\//i.test(url ?? '') ? h('a', { href: url, target: '_blank', rel: 'noopener noreferrer' }, text) : text

    /** @type {(tone: string) => View} */
    const dot = (tone) => el('span', `dot ${tone}`)

    /** @type {(...parts: unknown[]) => string} */
    const dotted = (...parts) => parts.filter(Boolean).join(' · ')

    /** @type {(text: string | null | undefined | false) => View} */
    const aside = (text) => (text ? el('div', 'aside', text) : null)

    /** @type {(text: string | null | undefined | false) => View} */
    const notice = (text) => (text ? h('p', { className: 'whyred-notice', role: 'status' }, text) : null)

    /** @type {(sha: string | null | undefined) => string} */
    const short = (sha) => sha?.slice(0, 7) ?? ''

    /** @type {(failure: Failure) => string} */
    const place = ({ file, line }) => (file && line ? `${file}:${line}` : (file ?? ''))

    // Reports

    /** @param {ReportCard} report */
    function reportHead(report) {
      const checks = report.checks.map(({ name, status, label }) =>
        el(
          'li',
          'chip',
          dot(status === 'passed' ? 'good' : status === 'skipped' ? 'quiet' : 'bad'),
          `${name}: ${label || status}`,
        ),
      )
      return el(
        'header',
        'stack',
        el('h3', 'row', dot(STATES[report.state][1]), link(report.headline, report.url)),
        aside(dotted(report.repository, report.branch, short(report.commit))),
        checks.length > 0 && el('ul', 'row wrap', ...checks),
      )
    }

    /** @type {(report: ReportCard, view: (failure: Failure) => View) => View[]} */
    function failuresByVerdict(report, view) {
      const groups = Object.entries(VERDICTS).map(([verdict, [title, tone]]) => {
        const items = report.failures.filter((one) => one.verdict === verdict).map((one) => h('li', null, view(one)))
        return (
          items.length > 0 && el('section', 'stack', el('h4', 'row', dot(tone), title), el('ul', 'stack', ...items))
        )
      })
      return [...groups, aside(report.more > 0 && `And ${report.more} more in the full report.`)]
    }

    /** @type {(failure: Failure) => View} */
    const failureTitle = (failure) =>
      el('span', 'row wrap', failure.file && el('code', 'place', place(failure)), failure.name)

    /** @type {(sessionId: string, report: ReportCard) => View[]} */
    function reportCard(sessionId, report) {
      /** @param {Failure} failure */
      const row = (failure) =>
        button(
          el('span', 'stack tight', failureTitle(failure), el('span', 'aside clip', failure.message.split('\n')[0])),
          () => {
            picked.set({ sessionId, report, id: failure.id })
            dsh.sidebarRight.openTab('whyred')
          },
          'item',
        )
      return [
        reportHead(report),
        notice(report.stale && 'This report is for another commit than the one that was checked out.'),
        ...failuresByVerdict(report, row),
      ]
    }

    // Cards

    /** @param {ChainCard} chain */
    function chainCard({ title, hops, breaks }) {
      const ids = new Set(hops.map((hop) => hop.id))
      /** @type {(parent: string | null) => View} */
      const below = (parent) => {
        /** @param {{parent: string | null}} step */
        const follows = (step) => (step.parent && ids.has(step.parent) ? step.parent : null) === parent
        const steps = [
          ...hops
            .filter(follows)
            .map((hop) => h('li', null, hopRow(hop), aside(dotted(hop.meta, hop.why)), below(hop.id))),
          ...breaks
            .filter(follows)
            .map((end) => h('li', null, el('div', 'row', dot('warn'), end.label), aside(end.reason))),
        ]
        return steps.length > 0 && el('ul', parent ? 'stack branch' : 'stack', ...steps)
      }
      return [h('h3', null, title), below(null) || aside('Nothing found.')]
    }

    /** @type {(hop: Hop) => View} */
    const hopRow = (hop) =>
      h('div', null, el('span', 'chip', hop.kind), ' ', h('strong', null, link(hop.label, hop.url)), ' ', hop.title)

    /** @param {DigestCard} digest */
    function digestCard({ title, sections }) {
      /** @param {Section} section */
      const part = ({ title, items, more, unavailable }) =>
        el(
          'section',
          'stack',
          h('h4', null, title),
          notice(unavailable),
          el(
            'ul',
            'stack',
            ...items.map((item) => h('li', null, link(item.title, item.url), aside(dotted(item.id, item.meta)))),
          ),
          aside(more > 0 && `And ${more} more.`),
        )
      const empty = sections.filter((section) => section.items.length === 0 && !section.unavailable)
      return [
        h('h3', null, title),
        ...sections.filter((section) => !empty.includes(section)).map(part),
        aside(empty.length > 0 && `Nothing under: ${dotted(...empty.map((section) => section.title))}`),
      ]
    }

    /** @param {Session & {toolName: string, phase: string, block: ToolResult}} props */
    function Card({ sessionId, toolName, phase, block }) {
      if (phase !== 'result') return frame(toolName, [aside(`Asking whyred: ${toolName}…`)])
      const card = block.meta
      if (card?.kind === 'report') return frame(toolName, reportCard(sessionId, card))
      if (card?.kind === 'chain') return frame(toolName, chainCard(card))
      if (card?.kind === 'digest') return frame(toolName, digestCard(card))
      const text = block.content?.map((part) => part.text).join('\n') ?? ''
      return frame(toolName, [aside(toolName), block.isError ? notice(text) : scrolling(text)])
    }

    /**
     * DSH's own row would fold the answer of `/whyred` into one line.
     * @param {{node: {outcome: {kind: string, text?: string} | null}}} props
     */
    function CommandCard({ node: { outcome } }) {
      const answer = outcome?.kind === 'error' ? notice(outcome.text) : scrolling(outcome?.text ?? 'Asking whyred…')
      return frame('/whyred', [aside('/whyred'), answer])
    }

    /** @type {(name: string, parts: View[]) => View} */
    const frame = (name, parts) => h('article', { className: 'whyred whyred-card', 'aria-label': name }, ...parts)

    /** @type {(...content: View[]) => View} */
    const scrolling = (...content) => h('pre', { tabIndex: 0 }, ...content)

    // The side panel

    /** @param {Session} session */
    function Panel(session) {
      const { data: folder, error } = useFolder(session.sessionId)
      const choice = picked.use()
      const pick = choice?.sessionId === session.sessionId ? choice : null
      const report = pick?.report ?? folder?.report
      const git = folder?.git.ok ? folder.git : null

      /** @type {(report: ReportCard) => View[]} */
      const body = (report) => {
        const openId = pick?.id ?? report.failures[0]?.id
        const isHere = report.repository === (folder?.report ?? report).repository
        return [
          reportHead(report),
          notice(folder && mismatch(report, git, isHere)),
          ...failuresByVerdict(report, (failure) =>
            h(FailureDetail, {
              key: failure.id + openId,
              session,
              failure,
              git: isHere ? git : null,
              opens: failure.id === openId,
            }),
          ),
        ]
      }
      return h(
        'section',
        { className: 'whyred whyred-panel', 'aria-label': 'CI report' },
        notice(error ?? folder?.error),
        ...(report
          ? body(report)
          : [aside(folder ? !git && 'This folder is not in a git repository.' : !error && 'Loading…')]),
        el(
          'div',
          'row',
          button('Refresh', refresh),
          pick && button("Show this branch's latest", () => picked.set(null)),
        ),
      )
    }

    /**
     * Why the folder's code may not be the code that failed.
     * @type {(report: ReportCard, git: GitStatus | null, isHere: boolean) => string | null}
     */
    function mismatch(report, git, isHere) {
      if (!isHere) return `This report is for ${report.repository}, so this folder's code is not shown.`
      if (!report.commit || !git?.commit || report.commit.startsWith(git.commit.hash)) return null
      const commits = `This report is for commit ${short(report.commit)}, and this folder is at ${short(git.commit.hash)}.`
      return report.failures.length > 0 ? `${commits} Lines may have moved.` : commits
    }

    /** @param {{session: Session, failure: Failure, git: GitStatus | null, opens: boolean}} props */
    function FailureDetail({ session, failure, git, opens }) {
      const [open, setOpen] = useState(opens)
      const draft = session.useInput((input) => input.draft)
      const { file, line, suspect, prompt } = failure
      const fillComposer = () => {
        if (!draft.includes(prompt)) session.inputActions.setDraft(draft.trim() ? `${draft}\n\n${prompt}` : prompt)
      }
      /** @type {(title: string, ...content: View[]) => View} */
      const fact = (title, ...content) => el('div', 'stack tight', aside(title), ...content)
      return h(
        'details',
        {
          open,
          onToggle: (/** @type {{currentTarget: HTMLDetailsElement}} */ event) => setOpen(event.currentTarget.open),
        },
        el('summary', 'item', failureTitle(failure)),
        open &&
          el(
            'div',
            'stack detail',
            scrolling(failure.message),
            git && file && line ? h(Code, { sessionId: session.sessionId, file, line }) : null,
            notice(git?.entries.some((entry) => entry.path === file) && 'This file has uncommitted changes.'),
            failure.reason && fact('Evidence', failure.reason),
            suspect &&
              fact(
                `Suspect (${suspect.confidence})`,
                dotted(`${short(suspect.sha)} ${suspect.subject}`, suspect.change, ...suspect.tickets),
              ),
            failure.reproduce && fact('Reproduce', scrolling(failure.reproduce)),
            h('div', null, button('Ask the agent to fix this', fillComposer, 'primary')),
          ),
      )
    }

    /** @param {{sessionId: string, file: string, line: number}} props */
    function Code({ sessionId, file, line }) {
      /** @type {{data?: Excerpt, error?: string}} */
      const { data, error } = useHost('code', { sessionId, file, line: String(line) })
      if (!data) return aside(error ?? 'Loading the code…')
      const { start, lines } = data
      const rows = lines.map((text, index) =>
        h(start + index === line ? 'mark' : 'span', { 'data-line': start + index }, `${text}\n`),
      )
      return h(
        'pre',
        { className: 'whyred-code', tabIndex: 0, role: 'group', 'aria-label': `Code of ${file}` },
        ...rows,
      )
    }

    // The composer widget

    /** @param {Session} session */
    function Widget({ sessionId }) {
      const id = useId()
      const [corner, setCorner] = useState({})
      const folder = useFolder(sessionId).data
      if (!folder?.git.ok) return null
      const { git, report, error } = folder
      const [state, tone] = report ? STATES[report.state] : ['CI unknown', 'quiet']
      const { total, conflicted } = git.counts
      const branch = git.branch.name ?? short(git.commit?.hash)
      const changes = conflicted ? `${conflicted} in conflict` : total ? `${total} changed` : 'clean'
      const ci = report?.stale ? `${state} on another commit` : state

      /** @param {{currentTarget: HTMLElement}} event */
      const placeAbove = ({ currentTarget }) => {
        const { top, right } = currentTarget.getBoundingClientRect()
        setCorner({ right: Math.max(8, innerWidth - right), bottom: innerHeight - top + 8, maxHeight: top - 16 })
      }
      const openReport = () => {
        document.getElementById(id)?.hidePopover()
        picked.set(null)
        dsh.sidebarRight.openTab('whyred')
      }
      const summary = dotted(branch, changes, ci)
      return h(
        'div',
        { className: 'whyred whyred-widget' },
        h(
          'button',
          {
            type: 'button',
            className: 'whyred-pill',
            popovertarget: id,
            onClick: placeAbove,
            title: summary,
            'aria-label': summary,
          },
          dot(report?.stale ? `${tone} hollow` : tone),
          el('span', 'clip', branch),
          total > 0 && el('span', conflicted ? 'chip alarm' : 'chip', conflicted ? changes : `±${total}`),
        ),
        h(
          'div',
          { id, popover: 'auto', role: 'dialog', 'aria-label': 'Branch and CI', style: corner },
          el('header', 'stack tight', h('h3', null, branch), aside(tracking(git)), aside(git.commit?.subject)),
          el('div', 'stack tight', el('div', 'row', dot(tone), ci), aside(report?.headline), notice(error)),
          ...changedFiles(git),
          el('div', 'row', report && button('Open the report', openReport, 'primary'), button('Refresh', refresh)),
        ),
      )
    }

    /** @param {GitStatus} git */
    function tracking({ branch: { upstream, gone, ahead, behind } }) {
      if (!upstream) return 'No upstream'
      return gone ? `${upstream} is gone` : dotted(upstream, ahead && `${ahead} ahead`, behind && `${behind} behind`)
    }

    /** @param {GitStatus} git */
    function changedFiles({ counts, entries, truncated }) {
      /** @param {Entry} entry */
      const row = ({ x, y, path, orig }) =>
        el('li', 'row', el('code', 'letters', x + y), h('code', null, orig ? `${orig} → ${path}` : path))
      const groups = FILE_GROUPS.filter(([count]) => counts[count] > 0).map(([count, title, holds]) =>
        el(
          'section',
          'stack tight',
          h('h4', null, `${title} (${counts[count]})`),
          h('ul', null, ...entries.filter(holds).map(row)),
        ),
      )
      return [
        ...groups,
        aside(truncated ? `The first ${entries.length} files are listed.` : !counts.total && 'No changed files.'),
      ]
    }

    // Settings

    /** @param {{view: string, form?: SettingsForm}} props */
    function Settings({ view, form }) {
      if (view !== 'page' || !form?.state.value) return 'The address of your whyred bot, and its token.'
      return h('div', { className: 'whyred whyred-settings' }, h(Connect, { form }), h(Connections))
    }

    /** @param {{form: SettingsForm}} props */
    function Connect({ form }) {
      const { url = '', tokenName = '' } = form.state.value ?? {}
      const [fields, setFields] = useState({ url, tokenName, token: '' })
      const [outcome, setOutcome] = useState('')

      async function save() {
        const values = { url: fields.url.trim(), tokenName: fields.tokenName.trim() }
        const changes = Object.entries(values).map(([name, value]) => ({ op: 'set', path: [name], value }))
        if (!(await form.mutate(changes, form.state.revision)))
          return 'DSH refused these settings. Check them and save again.'
        if (!fields.token.trim()) return 'Saved.'
        const stored = await dsh.remote.credentials.set(values.tokenName, fields.token.trim())
        setFields({ ...values, token: '' })
        return stored.ok ? 'Saved.' : `The token was not saved: ${stored.error?.message}`
      }
      /** @param {Event} event */
      async function onSubmit(event) {
        event.preventDefault()
        setOutcome('Saving…')
        setOutcome(await save().catch((error) => `Not saved: ${error.message}`))
        refresh()
      }
      /** @type {(name: keyof typeof fields, label: string, options: object) => View} */
      const field = (name, label, options) => {
        /** @param {{target: HTMLInputElement}} event */
        const onChange = ({ target }) => setFields({ ...fields, [name]: target.value })
        return el(
          'label',
          'stack tight',
          label,
          h('input', { value: fields[name], onChange, spellCheck: false, ...options }),
        )
      }
      return h(
        'form',
        { onSubmit },
        field('url', 'Bot address', { type: 'url', pattern: 'https?://.+', placeholder: 'https://whyred.example.com' }),
        field('tokenName', "Token's name in DSH's credentials", { required: true }),
        field('token', 'Token', {
          type: 'password',
          autoComplete: 'off',
          placeholder: 'Leave empty to keep the saved one',
        }),
        aside("Make one on the bot with “whyred token create”. It stays on DSH's host."),
        el('div', 'row', h('button', { className: 'whyred-primary' }, 'Save'), h('span', { role: 'status' }, outcome)),
      )
    }

    function Connections() {
      /** @type {{data?: BotStatus, error?: string}} */
      const { data, error } = useHost('status')
      const token = data?.token
      /** @type {(ok: boolean, name: string, text: string) => View} */
      const row = (ok, name, text) => el('li', 'row', dot(ok ? 'good' : 'bad'), el('strong', 'name', name), text)
      const access = token && dotted(`Token ${token.name}`, token.scopes.join(', '), token.repositories?.join(', '))
      return h(
        'section',
        { 'aria-label': 'Connections' },
        h('h3', null, 'Connections'),
        data || error ? notice(error ?? data?.error) : aside('Checking…'),
        el(
          'ul',
          'stack',
          access && row(true, 'whyred', access),
          ...(data?.connections ?? []).map((one) => row(one.ok, one.name, one.text)),
        ),
        h('div', null, button('Check again', refresh)),
      )
    }

    // Looks. Every colour is one of DSH's, so both of its themes work.

    const STYLE = `
      .whyred {
        --line: 1px solid var(--dsw-alias-border-l2);
        color: var(--dsw-alias-label-primary); font-size: 13px; line-height: 20px; overflow-wrap: anywhere;
      }
      .whyred, .whyred * { box-sizing: border-box; min-width: 0; }
      .whyred :where(h3, h4, p, ul, pre) { margin: 0; padding: 0; list-style: none; }
      .whyred h3 { font-size: 14px; font-weight: 600; }
      .whyred h4 { font-size: 12px; font-weight: 600; color: var(--dsw-alias-label-secondary); }
      .whyred a { color: var(--dsw-alias-link); text-decoration: none; }
      .whyred h3 a { color: inherit; }
      .whyred a:hover { text-decoration: underline; }
      .whyred :is(code, pre) { font: 12px/18px var(--ds-font-family-code); }
      .whyred pre {
        padding: 8px 10px; max-height: 280px; overflow: auto; white-space: pre-wrap;
        border-radius: 8px; background: var(--dsw-alias-markdown-code-block);
      }
      .whyred :where(button, input) { font: inherit; color: inherit; background: none; border: 0; }
      .whyred :is(button, summary) { cursor: pointer; }
      .whyred input { padding: 6px 10px; border: var(--line); border-radius: 8px; }
      .whyred :focus-visible { outline: 2px solid var(--dsw-alias-state-business-primary); outline-offset: 1px; }

      .whyred-card, .whyred-panel, .whyred-settings > *, .whyred :popover-open { display: grid; gap: 12px; align-content: start; }
      .whyred-card { margin: 4px 0; padding: 12px 14px; border: var(--line); border-radius: 12px; }
      .whyred-panel { height: 100%; padding: 14px 16px; overflow: auto; }
      .whyred-settings { display: grid; gap: 28px; max-width: 560px; }
      .whyred [popover] {
        inset: auto; width: min(340px, 90vw); margin: 0; padding: 14px; color: inherit; border: var(--line);
        border-radius: 12px; background: var(--dsw-alias-bg-layer-2); box-shadow: var(--dsw-elevation-prominent);
      }

      .whyred-stack { display: grid; gap: 6px; }
      .whyred-tight { gap: 2px; }
      .whyred-row { display: flex; align-items: baseline; gap: 2px 8px; }
      .whyred-wrap { flex-wrap: wrap; }
      .whyred-clip { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
      .whyred-aside { font-size: 12px; color: var(--dsw-alias-label-secondary); }
      .whyred .whyred-branch { margin: 6px 0 0 8px; padding-left: 14px; border-left: var(--line); }
      .whyred-detail { gap: 10px; padding: 10px 0 8px; }
      .whyred .whyred-place { font-weight: 600; }
      .whyred-name { flex: 0 0 96px; }
      .whyred-letters { flex: none; white-space: pre; color: var(--dsw-alias-label-secondary); }
      .whyred .whyred-notice {
        padding: 6px 10px; border-radius: 8px; white-space: pre-wrap;
        background: color-mix(in srgb, var(--dsw-alias-state-warn-primary) 16%, transparent);
      }
      .whyred-chip {
        display: inline-flex; align-items: baseline; gap: 6px; padding: 0 8px; font-size: 12px;
        border-radius: 10px; background: var(--dsw-alias-interactive-bg-hover);
      }
      .whyred-alarm { color: var(--dsw-alias-state-error-primary); }
      .whyred-dot { flex: none; width: 8px; height: 8px; border: 1.5px solid; border-radius: 50%; background: currentColor; }
      .whyred-hollow { background: none; }
      .whyred-good { color: var(--dsw-alias-state-success-primary); }
      .whyred-bad { color: var(--dsw-alias-state-error-primary); }
      .whyred-warn { color: var(--dsw-alias-state-warn-primary); }
      .whyred-quiet { color: var(--dsw-alias-label-tertiary); }

      .whyred :is(.whyred-plain, .whyred-primary, .whyred-item) { padding: 5px 12px; border: var(--line); border-radius: 8px; }
      .whyred .whyred-primary { color: var(--dsw-alias-label-primary-foreground); background: var(--dsw-alias-button-primary-fill); }
      .whyred :is(.whyred-plain, .whyred-item, .whyred-pill):hover { background: var(--dsw-alias-interactive-bg-hover); }
      .whyred-item { width: 100%; text-align: start; }
      .whyred summary { display: flex; align-items: baseline; gap: 8px; }
      .whyred summary::before { content: "›"; flex: none; color: var(--dsw-alias-label-secondary); }
      .whyred [open] > summary::before { rotate: 90deg; }
      .whyred-pill {
        display: flex; align-items: center; gap: 6px; max-width: 220px; height: 28px; padding: 0 8px;
        border-radius: 14px; white-space: nowrap; color: var(--dsw-alias-label-secondary);
      }
      .whyred-pill .whyred-chip { flex: none; }

      .whyred pre.whyred-code { display: grid; grid-template-columns: minmax(max-content, 1fr); max-height: none; padding: 6px 0; white-space: pre; }
      .whyred-code > ::before {
        content: attr(data-line); display: inline-block; width: 5ch; margin-right: 2ch;
        text-align: end; color: var(--dsw-alias-label-tertiary);
      }
      .whyred mark { color: inherit; background: color-mix(in srgb, var(--dsw-alias-state-error-primary) 16%, transparent); }
    `

    return {
      inject: ['slots', 'sidebarRight', 'sidebarRightTabs', 'remote', 'remote.credentials'],
      /** @param {Dsh} context */
      apply(context) {
        dsh = context
        dsh.effect(() => {
          const style = Object.assign(document.createElement('style'), { textContent: STYLE })
          document.head.append(style)
          return () => style.remove()
        })
        dsh.effect(() => {
          const refreshIfSeen = () => document.hidden || refresh()
          const timer = setInterval(refreshIfSeen, REFRESH_MS)
          document.addEventListener('visibilitychange', refreshIfSeen)
          return () => {
            clearInterval(timer)
            document.removeEventListener('visibilitychange', refreshIfSeen)
          }
        })
        dsh.effect(() => dsh.sidebarRightTabs.register({ id: PACKAGE, kind: 'whyred', title: () => 'CI report' }))

        /** @type {(name: string, place: object, view: Function) => void} */
        const fill = (name, place, view) => dsh.slots.inject(name, () => dsh.slots.register({ name, ...place }, view))
        for (const key of TOOLS_WITH_CARDS) fill('tool.call.toolview', { key }, Card)
        fill('conversation.chat.commandview', { key: 'whyred' }, CommandCard)
        fill('sidebar.right.pane.tab', { key: PACKAGE }, Panel)
        fill('conversation.input.right', { id: 'whyred', order: 5 }, Widget)
        fill('plugins.row.config', { key: `${PACKAGE}#whyred` }, Settings)
      },
    }
  },
})
