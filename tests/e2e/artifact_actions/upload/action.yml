name: upload
description: Stands in for actions/upload-artifact, with folders under $ARTIFACT_STORE. As there, a run can use a name only once.
inputs:
  name: {description: The artifact's name, required: true}
  path: {description: The file to keep, required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        FILE: ${{ inputs.path }}
      run: |
        mkdir -p "$ARTIFACT_STORE/$GITHUB_RUN_ID"
        mkdir "$ARTIFACT_STORE/$GITHUB_RUN_ID/$NAME"
        cp "$FILE" "$ARTIFACT_STORE/$GITHUB_RUN_ID/$NAME"
