// The part of DSH's host API that the plugin uses. DSH ships no declarations.
import type { Answer, Arguments, Description } from './tools.js'

type Call = { agent: unknown; signal: AbortSignal }

export interface Context {
  get(name: 'credentials'): { resolve(name: string): Promise<{ value: string } | undefined> } | undefined
  inject(services: string[], use: (ctx: Context) => void): void
  workingDirectory: { ensure(agent: unknown, signal: AbortSignal): Promise<string> }
  sessions: { get(id: string): { header: { cwd?: string } } | undefined }
  systemPrompt: { section(section: { name: string; order: number; interpolate: boolean; text: string }): void }
  tools: {
    register(
      tool: Description & {
        timeoutMs: number
        isConcurrencySafe(): boolean
        output: {
          schema: object
          render(args: Arguments, answer: Answer): { type: 'text'; text: string }[]
          presentationMeta(args: Arguments, answer: Answer): object
        }
        execute(args: Arguments, call: Call): Promise<Answer>
      },
    ): void
  }
  commands: {
    register(command: {
      name: string
      description: string
      input: { hint: string }
      handler(call: Call & { rawInput: string }): Promise<{ kind: string; text: string }>
    }): void
  }
  connection: {
    fetch: {
      register(route: {
        path: string
        methods: ['GET']
        requestBody: 'buffered'
        fetch(request: Request): Promise<Response>
      }): void
    }
  }
}

type Text = { default(value: string): Text; volatile(): Text }

/** `@deepseek-ai/schemastery`, which DSH supplies. */
declare const schemastery: { string(): Text; object(fields: Record<string, Text>): object }
export default schemastery
