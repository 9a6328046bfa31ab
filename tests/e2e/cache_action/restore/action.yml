name: restore
description: Stands in for actions/cache/restore, with archives in the folder $CACHE_STORE.
inputs:
  key: {description: The archive's name, required: true}
  restore-keys: {description: "Failing that, the newest archive whose name starts so", default: ""}
  path: {description: The folder to fill, required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        KEY: ${{ inputs.key }}
        PREFIX: ${{ inputs.restore-keys }}
        FOLDER: ${{ inputs.path }}
      run: |
        if [ ! -f "$CACHE_STORE/$KEY" ] && [ -n "$PREFIX" ]; then
          KEY=$(ls -t "$CACHE_STORE" | grep -m1 "^$PREFIX" || true)
        fi
        if [ -f "$CACHE_STORE/$KEY" ]; then
          mkdir -p "$FOLDER"
          tar -xf "$CACHE_STORE/$KEY" -C "$FOLDER"
        fi
