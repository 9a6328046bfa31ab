name: whyred
description: Runs your checks, then says on the pull request what failed, whether this change caused it, and which commit did.
branding:
  icon: help-circle
  color: red

inputs:
  mode:
    description: >-
      With all, runs and posts. With run, uploads the report and posts nothing. With publish, posts what was uploaded.
      With digest, posts a digest on the workflow's schedule.
    default: all
  checks:
    description: The recipes to run, separated by spaces, commas or line ends. By default, all of them. With reports, their name.
    default: ""
  reports:
    description: Globs of existing report files, one a line, to read in place of running recipes.
    default: ""
  outcome:
    description: With reports, the outcome of the step that wrote them. Without it, no failure is excused.
    default: ""
  expect:
    description: With mode publish, how many legs there are, or their names. One that left no report is a failure.
    default: ""
  legs-folder:
    description: For Enterprise Server. Mode run writes its report here and mode publish reads them here; no artifact is used.
    default: ""
  base:
    description: The revision to compare with. By default, the base of the pull request or other event.
    default: ""
  fail-on:
    description: Which failures fail the job. One of any, new and never.
    default: any
  notify:
    description: Whether to post the summary afresh when green turns red, since an edit notifies nobody.
    default: "false"
  working-directory:
    description: The folder that holds dsh-checks.json.
    default: .
  variant:
    description: The name of this matrix leg in the comment. By default, the matrix's values.
    default: ""
  matrix:
    description: The matrix as JSON, for the default variant. Leave it as it is.
    default: ${{ toJSON(matrix) }}
  token:
    description: Fetches history and posts the review. The step that runs recipes is not given it.
    default: ${{ github.token }}
  url:
    description: The address of a whyred bot, which then gives the evidence and posts. The job needs `id-token` write, or bot-token.
    default: ""
  bot-token:
    description: An upload token of that bot, in place of the job's identity token. The step that runs recipes is not given it.
    default: ""
  cache:
    description: Whether to keep whyred's own packages, and its history of runs, in the Actions cache.
    default: "true"
  slack:
    description: With mode digest, the address of a Slack webhook to post to. Give it as a secret.
    default: ""
  email:
    description: With mode digest, the addresses to write to, separated by commas. WHYRED_EMAIL_* variables name the server.
    default: ""
  issue:
    description: With mode digest, an issue to comment on, such as acme/shop#7.
    default: ""
  blocks:
    description: With mode digest, the ids of the blocks to show, separated by commas. By default, the digest's own.
    default: ""
  config:
    description: With mode digest, the path of a whyred.toml. None is looked for.
    default: ""
  digest:
    description: With mode digest, the name of a digest in that file.
    default: ""
  cron:
    description: With mode digest, all of the workflow's cron lines, one a line, if it has several.
    default: ""
  time-zone:
    description: With mode digest, the time zone of the cron lines.
    default: UTC

outputs:
  ok:
    description: true when no check failed, whatever fail-on says.
    value: ${{ steps.run.outputs.ok || steps.gather.outputs.ok }}
  new:
    description: How many failures are from this change.
    value: ${{ steps.run.outputs.new || steps.gather.outputs.new }}
  preexisting:
    description: How many failures the base has too.
    value: ${{ steps.run.outputs.preexisting || steps.gather.outputs.preexisting }}
  flaky:
    description: How many failures are flaky.
    value: ${{ steps.run.outputs.flaky || steps.gather.outputs.flaky }}
  infrastructure:
    description: How many failures are the machine's or the network's.
    value: ${{ steps.run.outputs.infrastructure || steps.gather.outputs.infrastructure }}
  unknown:
    description: How many failures have no evidence either way.
    value: ${{ steps.run.outputs.unknown || steps.gather.outputs.unknown }}
  report:
    description: The path of the report, a JSON file outside the checkout.
    value: ${{ steps.run.outputs.report || steps.gather.outputs.report }}

# Values reach scripts only through `env`, so none is read as shell code.
# Their names begin with WHYRED_, so they hide none of the job's variables, and recipes do not inherit them.
runs:
  using: composite
  steps:
    - name: Plan
      id: plan
      shell: bash
      env:
        WHYRED_ACTION_MODE: ${{ inputs.mode }}
        WHYRED_ACTION_CHECKS: ${{ inputs.checks }}
        WHYRED_ACTION_REPORTS: ${{ inputs.reports }}
        WHYRED_ACTION_OUTCOME: ${{ inputs.outcome }}
        WHYRED_ACTION_EXPECT: ${{ inputs.expect }}
        WHYRED_ACTION_LEGS: ${{ inputs.legs-folder }}
        WHYRED_ACTION_VARIANT: ${{ inputs.variant }}
        WHYRED_ACTION_FOLDER: ${{ inputs.working-directory }}
        WHYRED_ACTION_MATRIX: ${{ inputs.matrix }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" plan

    # Not in a job that only posts: any job that runs project code can write to the cache.
    - name: Restore whyred's packages
      if: inputs.cache == 'true' && steps.plan.outputs.runs == 'true'
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.plan.outputs.key }}
        path: ${{ steps.plan.outputs.cached }}

    - name: Install
      id: install
      shell: bash
      env:
        WHYRED_ACTION_MODE: ${{ inputs.mode }}
        WHYRED_ACTION_FOLDER: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" install

    # Now, not after the job: by then recipes could have changed the packages, and a red job saves nothing.
    - name: Save whyred's packages
      if: inputs.cache == 'true' && steps.plan.outputs.runs == 'true' && steps.install.outputs.built == 'true'
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.plan.outputs.key }}
        path: ${{ steps.plan.outputs.cached }}

    # Earlier runs of this job on the base branch. The newest entry holds them all.
    - name: Restore history
      if: inputs.cache == 'true' && steps.plan.outputs.runs == 'true'
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.plan.outputs.history-key }}
        restore-keys: ${{ steps.plan.outputs.history-prefix }}
        path: ${{ steps.plan.outputs.history }}

    - name: Prepare
      if: steps.plan.outputs.runs == 'true'
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        WHYRED_URL: ${{ inputs.url || env.WHYRED_URL }}
        WHYRED_TOKEN: ${{ inputs.bot-token || env.WHYRED_TOKEN }}
        WHYRED_ACTION_PYTHON: ${{ steps.plan.outputs.python }}
        WHYRED_ACTION_BASE: ${{ inputs.base }}
        WHYRED_DATA_DIR: ${{ steps.plan.outputs.history }}
      run: |
        "$WHYRED_ACTION_PYTHON" -I "$GITHUB_ACTION_PATH/whyred.py" prepare ${WHYRED_ACTION_BASE:+"--base=$WHYRED_ACTION_BASE"}

    - name: Run
      id: run
      if: steps.plan.outputs.runs == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        WHYRED_ACTION_PYTHON: ${{ steps.plan.outputs.python }}
        WHYRED_ACTION_ARGUMENTS: ${{ steps.plan.outputs.arguments }}
        WHYRED_ACTION_BASE: ${{ inputs.base }}
        WHYRED_ACTION_FAIL_ON: ${{ inputs.fail-on }}
        WHYRED_ACTION_REPORT: ${{ steps.plan.outputs.report }}
        WHYRED_DATA_DIR: ${{ steps.plan.outputs.history }}
        WHYRED_VARIANT: ${{ steps.plan.outputs.variant }}
      run: |
        unset GITHUB_TOKEN INPUT_TOKEN INPUT_BOT_TOKEN # the job may set the first, and some runners set the others
        IFS=$'\n' read -r -d '' -a whyred_arguments <<< "$WHYRED_ACTION_ARGUMENTS" || true
        whyred_status=0
        "$WHYRED_ACTION_PYTHON" -I "$GITHUB_ACTION_PATH/whyred.py" run ${WHYRED_ACTION_BASE:+"--base=$WHYRED_ACTION_BASE"} \
          "--fail-on=$WHYRED_ACTION_FAIL_ON" "--output=$WHYRED_ACTION_REPORT" "${whyred_arguments[@]}" || whyred_status=$?
        echo "status=$whyred_status" >> "$GITHUB_OUTPUT"

    # A pull request's run is no evidence about any branch.
    - name: Save history
      if: inputs.cache == 'true' && steps.run.outputs.report != '' && (github.event_name == 'push' || github.event_name == 'schedule')
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.plan.outputs.history-key }}
        path: ${{ steps.plan.outputs.history }}

    - name: Publish
      if: inputs.mode == 'all' && steps.run.outputs.report != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        WHYRED_URL: ${{ inputs.url || env.WHYRED_URL }}
        WHYRED_TOKEN: ${{ inputs.bot-token || env.WHYRED_TOKEN }}
        WHYRED_ACTION_PYTHON: ${{ steps.plan.outputs.python }}
        WHYRED_ACTION_REPORT: ${{ steps.plan.outputs.report }}
        WHYRED_NOTIFY: ${{ inputs.notify }}
        WHYRED_STEP: ${{ steps.plan.outputs.step }} # or a job's second use would turn the first one's summary green
      run: |
        "$WHYRED_ACTION_PYTHON" -I "$GITHUB_ACTION_PATH/whyred.py" publish "$WHYRED_ACTION_REPORT" ||
          echo "::warning::whyred could not publish its report. The cause is above; the checks' result stands."

    # A leg that cannot be downloaded is shown as missing.
    - name: Download the legs
      if: inputs.mode == 'publish' && inputs.legs-folder == '' && github.event_name != 'workflow_run'
      continue-on-error: true
      uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
      with:
        pattern: whyred-leg-*
        path: ${{ steps.plan.outputs.legs }}

    - name: Download the reports of the followed run
      if: inputs.mode == 'publish' && inputs.legs-folder == '' && github.event_name == 'workflow_run'
      continue-on-error: true
      uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
      with:
        pattern: whyred-report-*
        path: ${{ steps.plan.outputs.legs }}
        run-id: ${{ github.event.workflow_run.id }}
        github-token: ${{ inputs.token }}

    - name: Gather and publish
      id: gather
      if: inputs.mode == 'publish'
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        WHYRED_URL: ${{ inputs.url || env.WHYRED_URL }}
        WHYRED_TOKEN: ${{ inputs.bot-token || env.WHYRED_TOKEN }}
        WHYRED_ACTION_PYTHON: ${{ steps.plan.outputs.python }}
        WHYRED_ACTION_LEGS: ${{ steps.plan.outputs.legs }}
        WHYRED_ACTION_EXPECT: ${{ inputs.expect || '1' }}
        WHYRED_NOTIFY: ${{ inputs.notify }}
        WHYRED_ACTION_FAIL_ON: ${{ inputs.fail-on }}
        WHYRED_ACTION_REPORT: ${{ steps.plan.outputs.report }}
      run: |
        whyred_status=0
        "$WHYRED_ACTION_PYTHON" -I "$GITHUB_ACTION_PATH/whyred.py" publish "--expect=$WHYRED_ACTION_EXPECT" \
          "--fail-on=$WHYRED_ACTION_FAIL_ON" "--output=$WHYRED_ACTION_REPORT" "$WHYRED_ACTION_LEGS" || whyred_status=$?
        echo "status=$whyred_status" >> "$GITHUB_OUTPUT"

    # For the job that publishes. Where the token cannot write, that is a workflow_run workflow, which needs green reports too.
    - name: Upload the report
      if: >-
        inputs.legs-folder == '' && (steps.run.outputs.report != '' || steps.gather.outputs.report != '') && (
          inputs.mode == 'run' || steps.run.outputs.ok == 'false' || github.event_name == 'pull_request' && (
            github.event.pull_request.head.repo.full_name != github.repository || github.actor == 'dependabot[bot]'
          )
        )
      continue-on-error: true
      uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
      with:
        name: ${{ steps.plan.outputs.artifact }}
        path: ${{ steps.plan.outputs.report }}

    - name: Digest
      if: inputs.mode == 'digest'
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        WHYRED_ACTION_PYTHON: ${{ steps.plan.outputs.python }}
        WHYRED_CONFIG: ${{ inputs.config || env.WHYRED_CONFIG }}
        WHYRED_CI_DIGEST: ${{ inputs.digest }}
        WHYRED_CI_BLOCKS: ${{ inputs.blocks }}
        WHYRED_CI_SLACK: ${{ inputs.slack }}
        WHYRED_CI_EMAIL: ${{ inputs.email }}
        WHYRED_CI_ISSUE: ${{ inputs.issue }}
        WHYRED_CI_CRON: ${{ inputs.cron }}
        WHYRED_CI_TIME_ZONE: ${{ inputs.time-zone }}
      run: |
        "$WHYRED_ACTION_PYTHON" -I "$GITHUB_ACTION_PATH/whyred.py" digest --scheduled

    # Either step has weighed fail-on into its status. Bad input and crashes are never 0.
    - name: Apply fail-on
      if: inputs.mode != 'digest'
      shell: bash
      env:
        WHYRED_ACTION_STATUS: ${{ steps.run.outputs.status || steps.gather.outputs.status }}
      run: exit "${WHYRED_ACTION_STATUS:-2}"
