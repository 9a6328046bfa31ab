name: save
description: Stands in for actions/cache/save. As there, a key can be written only once.
inputs:
  key: {description: The archive's name, required: true}
  path: {description: The folder to keep, required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        KEY: ${{ inputs.key }}
        FOLDER: ${{ inputs.path }}
      run: |
        set -o noclobber
        tar -cf - -C "$FOLDER" . > "$CACHE_STORE/$KEY"
