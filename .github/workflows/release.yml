name: release

on:
  push:
    tags: ["v*"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the wheel
        run: |
          python3 -m venv "$RUNNER_TEMP/build"
          "$RUNNER_TEMP/build/bin/pip" install --quiet --require-hashes -r requirements/build.txt
          version=$("$RUNNER_TEMP/build/bin/hatchling" metadata version)
          if [ "v$version" != "$GITHUB_REF_NAME" ]; then
            echo "::error::pyproject.toml says $version, so the tag must be v$version."
            exit 1
          fi
          "$RUNNER_TEMP/build/bin/hatchling" build --target wheel
      - name: Build the image, and see it answer
        run: |
          docker build --tag "whyred:$GITHUB_REF_NAME" .
          docker run --detach --rm --publish 127.0.0.1:8080:8080 "whyred:$GITHUB_REF_NAME"
          curl --fail --silent --show-error --retry 30 --retry-delay 1 --retry-all-errors http://127.0.0.1:8080/healthz
          docker save "whyred:$GITHUB_REF_NAME" | gzip > "dist/whyred-$GITHUB_REF_NAME-image.tar.gz"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: dist
          path: dist
          if-no-files-found: error

  # Only this job can write, and it runs nothing that the build installed.
  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: dist
          path: dist
      - name: Push the image, if the variable IMAGE names it in GitHub's container registry
        if: vars.IMAGE != ''
        env:
          IMAGE: ${{ vars.IMAGE }}
        run: |
          docker load --input dist/*-image.tar.gz
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker tag "whyred:$GITHUB_REF_NAME" "$IMAGE:$GITHUB_REF_NAME"
          docker push "$IMAGE:$GITHUB_REF_NAME"
      - name: Make the release
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
