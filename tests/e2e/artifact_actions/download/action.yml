name: download
description: Stands in for actions/download-artifact. As there, another run's artifacts take a token.
inputs:
  pattern: {description: A glob of names, required: true}
  path: {description: "The folder to fill, with a folder for each", required: true}
  run-id: {description: The run that uploaded them, default: ""}
  github-token: {description: "Without it, run-id is ignored", default: ""}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        PATTERN: ${{ inputs.pattern }}
        FOLDER: ${{ inputs.path }}
        RUN: ${{ inputs.github-token && inputs.run-id }}
      run: |
        shopt -s nullglob
        for artifact in "$ARTIFACT_STORE/${RUN:-$GITHUB_RUN_ID}"/$PATTERN; do
          mkdir -p "$FOLDER"
          cp -r "$artifact" "$FOLDER"
        done
