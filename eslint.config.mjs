import { createRequire } from 'node:module'

const installed = createRequire(new URL('.cache/npm/', import.meta.url))
const globals = installed('globals')

export default [
  { ignores: ['.*/'] },
  installed('@eslint/js').configs.recommended,
  { rules: { eqeqeq: ['error', 'smart'], 'no-eval': 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  { ignores: ['plugin/client.js'], languageOptions: { globals: globals.nodeBuiltin } },
  { files: ['plugin/client.js'], languageOptions: { sourceType: 'script', globals: globals.browser } },
]
