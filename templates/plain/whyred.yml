# whyred for `include: remote`. docs/gitlab.md is its manual. scripts/template writes it from templates/whyred.yml.
# Set WHYRED_CI_SOURCE and WHYRED_CI_VERSION under your pipeline's `variables`.
# Values reach the shell only as variables, so none is read as code. Recipes inherit no name that begins with WHYRED_.
".whyred":
  script:
    # A subshell, so the job's own shell stays as it was. git offers the job token to this instance alone.
    - &whyred |
      (
        set -e
        whyred_home=$(mktemp -d)
        trap 'rm -rf "$whyred_home"' EXIT
        git init -q "$whyred_home"
        GIT_TERMINAL_PROMPT=0 git -C "$whyred_home" \
          -c "credential.$CI_SERVER_URL.helper=" \
          -c "credential.$CI_SERVER_URL.helper="'!printf "username=gitlab-ci-token\npassword=%s\n" "$CI_JOB_TOKEN" #' \
          ${CI_SERVER_TLS_CA_FILE:+-c} ${CI_SERVER_TLS_CA_FILE:+"http.$CI_SERVER_URL.sslCAInfo=$CI_SERVER_TLS_CA_FILE"} \
          fetch -q --depth=1 -- \
          "${WHYRED_CI_SOURCE:?Give the git address of whyred}" "${WHYRED_CI_VERSION:?Give a commit or tag of whyred}"
        git -C "$whyred_home" checkout -q --detach FETCH_HEAD
        WHYRED_GITLAB_TOKEN=${whyred_token-${WHYRED_GITLAB_TOKEN-}} \
          WHYRED_ID_TOKEN=${whyred_id_token-${WHYRED_ID_TOKEN-}} WHYRED_TOKEN=${whyred_bot_token-${WHYRED_TOKEN-}} \
          sh "$whyred_home/scripts/component.sh" "$WHYRED_CI_PHASE"
      )

"whyred":
  stage: "test"
  image: "python:3.12"
  rules:
    - if: $WHYRED_CI_MODE == "digest"
      when: never
    - {"if": "$CI_PIPELINE_SOURCE == \"merge_request_event\""}
    - {"if": "$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH"}
  id_tokens: &identity
    WHYRED_ID_TOKEN:
      aud: [$WHYRED_CI_URL, whyred] # the second is for a bot that has not been told its own address
  variables:
    WHYRED_CI_PHASE: run
  script:
    - |
      whyred_token=${WHYRED_GITLAB_TOKEN-} whyred_id_token=${WHYRED_ID_TOKEN-} whyred_bot_token=${WHYRED_TOKEN-}
      unset WHYRED_GITLAB_TOKEN WHYRED_ID_TOKEN WHYRED_TOKEN
      if [ -n "$whyred_token" ] && [ "${WHYRED_CI_JOBS-}" != one ]; then
        whyred_token=
        echo "whyred: WHYRED_GITLAB_TOKEN reached the job that runs project code. Scope it to the publishing job's environment."
      fi
    - ":"
    - *whyred
  artifacts:
    when: always
    paths:
      - whyred-reports/*.json
      - whyred-exports/
    reports:
      codequality: whyred-exports/code-quality.json
      junit: whyred-exports/junit.xml

"whyred-publish":
  stage: "test"
  image: "python:3.12"
  needs: ["whyred"]
  when: always
  allow_failure: true
  rules:
    - if: $WHYRED_CI_JOBS == "one" || $WHYRED_CI_MODE == "digest"
      when: never
    - {"if": "$CI_PIPELINE_SOURCE == \"merge_request_event\""}
    - {"if": "$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH"}
  environment:
    name: "whyred"
    action: access # no deployment
  id_tokens: *identity
  variables:
    WHYRED_CI_PHASE: publish
    GIT_STRATEGY: none
  # The pipeline's defaults may run or restore project code.
  before_script: []
  after_script: []
  cache: []
  services: []
  script:
    - *whyred

"whyred-digest":
  stage: "test"
  image: "python:3.12"
  needs: []
  rules:
    - if: $WHYRED_CI_MODE == "digest" && $CI_PIPELINE_SOURCE == "schedule"
  environment:
    name: "whyred"
    action: access
  variables:
    WHYRED_CI_PHASE: digest
    GIT_STRATEGY: none
  interruptible: false
  before_script: []
  after_script: []
  cache: []
  services: []
  script:
    - *whyred
