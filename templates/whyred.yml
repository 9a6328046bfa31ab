# The whyred component. docs/gitlab.md is its manual. After a change, run scripts/template.
spec:
  inputs:
    source:
      description: The git address of whyred's repository, or of your mirror of it.
    version:
      description: The commit or tag of that repository to install. Only a full commit hash cannot move.
    mode:
      description: With `digest`, one job posts a digest in scheduled pipelines, and no recipe runs.
      options: [checks, digest]
      default: checks
    checks:
      description: The recipes to run, separated by spaces or commas. By default, all of them.
      default: ""
    base:
      description: The revision to compare with. By default, the base of the merge request or push.
      default: ""
    fail-on:
      description: Which failures fail the job.
      options: [any, new, never]
      default: any
    working-directory:
      description: The folder that holds dsh-checks.json.
      default: .
    setup:
      description: Commands that ready the project, such as `npm ci`. They run after the access token is unset.
      type: array
      default: [":"]
    jobs:
      description: With `two`, a job that runs no project code posts the review. With `one`, the recipes' job does.
      options: [one, two]
      default: two
    expect:
      description: How many legs a matrix has, or their variants, so that the summary shows a missing one.
      default: ""
    url:
      description: The address of a whyred bot, with no slash at the end. It then gives the evidence and posts.
      default: ""
    job-name:
      description: The name of the job that runs the recipes. The other is this name with `-publish`.
      default: whyred
    stage:
      description: The stage of both jobs.
      default: test
    image:
      description: The image in which the recipes run. It needs git, and Python 3.8 or newer.
      default: python:3.12
    publish-image:
      description: The image of the publishing job, with the same needs.
      default: python:3.12
    environment:
      description: The environment of the publishing job. Scope WHYRED_GITLAB_TOKEN to it.
      default: whyred
    cron:
      description: For a digest, the cron line of the pipeline schedule, which GitLab does not tell a job.
      default: ""
    time-zone:
      description: For a digest, the time zone of that schedule, such as Europe/Berlin.
      default: UTC
    issue:
      description: For a digest, an issue to comment on, such as acme/shop#7.
      default: ""
    email:
      description: For a digest, the addresses to write to, separated by commas. WHYRED_EMAIL_* variables name the server.
      default: ""
    blocks:
      description: For a digest, the ids of the blocks to show, separated by commas. By default, the digest's own.
      default: ""
    digest:
      description: The name of a digest in the whyred.toml that the file variable WHYRED_CONFIG holds.
      default: ""
    rules:
      description: When to run. The default branch's report is the evidence about a merge request's base.
      type: array
      default:
        - if: $CI_PIPELINE_SOURCE == "merge_request_event"
        - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
---
# Values reach the shell only as variables, so none is read as code. Recipes inherit no name that begins with WHYRED_.
".$[[ inputs.job-name ]]":
  variables: &inputs
    WHYRED_CI_SOURCE: "$[[ inputs.source ]]"
    WHYRED_CI_VERSION: "$[[ inputs.version ]]"
    WHYRED_CI_CHECKS: "$[[ inputs.checks ]]"
    WHYRED_CI_BASE: "$[[ inputs.base ]]"
    WHYRED_CI_FAIL_ON: "$[[ inputs.fail-on ]]"
    WHYRED_CI_FOLDER: "$[[ inputs.working-directory ]]"
    WHYRED_CI_JOBS: "$[[ inputs.jobs ]]"
    WHYRED_CI_EXPECT: "$[[ inputs.expect ]]"
    WHYRED_CI_URL: "$[[ inputs.url ]]"
    WHYRED_CI_NAME: "$[[ inputs.job-name ]]"
    WHYRED_CI_MODE: "$[[ inputs.mode ]]"
    WHYRED_CI_CRON: "$[[ inputs.cron ]]"
    WHYRED_CI_TIME_ZONE: "$[[ inputs.time-zone ]]"
    WHYRED_CI_ISSUE: "$[[ inputs.issue ]]"
    WHYRED_CI_EMAIL: "$[[ inputs.email ]]"
    WHYRED_CI_BLOCKS: "$[[ inputs.blocks ]]"
    WHYRED_CI_DIGEST: "$[[ inputs.digest ]]"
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

"$[[ inputs.job-name ]]":
  stage: "$[[ inputs.stage ]]"
  image: "$[[ inputs.image ]]"
  rules:
    - if: $WHYRED_CI_MODE == "digest"
      when: never
    - $[[ inputs.rules ]]
  id_tokens: &identity
    WHYRED_ID_TOKEN:
      aud: [$WHYRED_CI_URL, whyred] # the second is for a bot that has not been told its own address
  variables:
    <<: *inputs
    WHYRED_CI_PHASE: run
  script:
    - |
      whyred_token=${WHYRED_GITLAB_TOKEN-} whyred_id_token=${WHYRED_ID_TOKEN-} whyred_bot_token=${WHYRED_TOKEN-}
      unset WHYRED_GITLAB_TOKEN WHYRED_ID_TOKEN WHYRED_TOKEN
      if [ -n "$whyred_token" ] && [ "${WHYRED_CI_JOBS-}" != one ]; then
        whyred_token=
        echo "whyred: WHYRED_GITLAB_TOKEN reached the job that runs project code. Scope it to the publishing job's environment."
      fi
    - $[[ inputs.setup ]]
    - *whyred
  artifacts:
    when: always
    paths:
      - whyred-reports/*.json
      - whyred-exports/
    reports:
      codequality: whyred-exports/code-quality.json
      junit: whyred-exports/junit.xml

"$[[ inputs.job-name ]]-publish":
  stage: "$[[ inputs.stage ]]"
  image: "$[[ inputs.publish-image ]]"
  needs: ["$[[ inputs.job-name ]]"]
  when: always
  allow_failure: true
  rules:
    - if: $WHYRED_CI_JOBS == "one" || $WHYRED_CI_MODE == "digest"
      when: never
    - $[[ inputs.rules ]]
  environment:
    name: "$[[ inputs.environment ]]"
    action: access # no deployment
  id_tokens: *identity
  variables:
    <<: *inputs
    WHYRED_CI_PHASE: publish
    GIT_STRATEGY: none
  # The pipeline's defaults may run or restore project code.
  before_script: []
  after_script: []
  cache: []
  services: []
  script:
    - *whyred

"$[[ inputs.job-name ]]-digest":
  stage: "$[[ inputs.stage ]]"
  image: "$[[ inputs.publish-image ]]"
  needs: []
  rules:
    - if: $WHYRED_CI_MODE == "digest" && $CI_PIPELINE_SOURCE == "schedule"
  environment:
    name: "$[[ inputs.environment ]]"
    action: access
  variables:
    <<: *inputs
    WHYRED_CI_PHASE: digest
    GIT_STRATEGY: none
  interruptible: false
  before_script: []
  after_script: []
  cache: []
  services: []
  script:
    - *whyred
