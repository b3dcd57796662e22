name: k8snotes check
description: Check manifests, charts, Terraform, flags and feature gates against a Kubernetes upgrade
branding:
  icon: check-circle
  color: blue

inputs:
  from:
    description: The version that you run, in quotes, such as "1.34".
    required: true
  to:
    description: The version to upgrade to, in quotes. By default, the next minor.
    default: ""
  paths:
    description: The files and folders to check, one on each line.
    default: "."
  exclude:
    description: Files and folders to leave out, one pattern on each line, as in .gitignore.
    default: ""
  ignore:
    description: The subjects of findings to leave out, one on each line.
    default: ""
  fail-on:
    description: Fail on a finding this bad or worse. One of breaks, review and later.
    default: breaks
  new-only:
    description: With true, fail only on what the version that you run accepts and the target does not.
    default: "false"
  strict:
    description: With true, fail too if some Kubernetes configuration could not be read.
    default: "false"
  token:
    description: Raises GitHub's limit on requests for upstream's files. On any other server, none is sent.
    default: ${{ github.server_url == 'https://github.com' && github.token || '' }}

runs:
  using: composite
  steps:
  - id: python
    uses: actions/setup-python@v5
    with:
      python-version: "3.13"
      update-environment: false  # The job's later steps keep their own Python.

  - id: install
    name: Install k8snotes
    shell: bash
    env:
      PYTHON: ${{ steps.python.outputs.python-path }}
    run: |
      checkout=$GITHUB_ACTION_PATH/../..
      venv=$RUNNER_TEMP/k8snotes/venv
      if [ ! -x "$venv/bin/k8snotes" ]; then
        "$PYTHON" -I -m venv "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$checkout/requirements.txt" "$checkout"
      fi
      # A cache cannot be overwritten, so each hour's data gets a key of its own.
      echo "hour=$(date -u +%Y-%m-%dT%H)" >>"$GITHUB_OUTPUT"

  - id: cache
    uses: actions/cache/restore@v4
    with:
      path: ${{ runner.temp }}/k8snotes/data
      key: k8snotes-${{ steps.install.outputs.hour }}
      restore-keys: k8snotes-

  # Inputs reach the shell only as variables, so none can be run as a command.
  - id: check
    name: Check
    shell: bash
    env:
      FROM: ${{ inputs.from }}
      TO: ${{ inputs.to }}
      PATHS: ${{ inputs.paths }}
      EXCLUDE: ${{ inputs.exclude }}
      IGNORE: ${{ inputs.ignore }}
      FAIL_ON: ${{ inputs.fail-on }}
      NEW_ONLY: ${{ inputs.new-only }}
      STRICT: ${{ inputs.strict }}
      GITHUB_TOKEN: ${{ inputs.token }}
      K8SNOTES_DATA_DIR: ${{ runner.temp }}/k8snotes/data
      REDIS_URL: ""  # A job may set this for its own tests.
    run: |
      refuse() {
        echo "::error title=k8snotes::$1"
        echo "Not checked. $1" >>"$GITHUB_STEP_SUMMARY"
        exit 2
      }
      add_switch() {
        case $2 in
          true) arguments+=("--$1") ;;
          false | "") ;;
          *) refuse "The input $1 must be true or false." ;;
        esac
      }
      add_lines() {
        while read -r line; do
          if [ -n "$line" ]; then arguments+=("$1$line"); fi
        done <<<"${2//$'\r'/}"
      }

      if [[ $FROM == 1.[2-9] || $TO == 1.[2-9] ]]; then
        refuse "Put versions in quotes: YAML reads 1.30 as the number 1.3."
      fi
      arguments=(--format=github "--from=$FROM" "--fail-on=$FAIL_ON")
      add_switch new-only "$NEW_ONLY"
      add_switch strict "$STRICT"
      add_lines --to= "$TO"
      add_lines --exclude= "$EXCLUDE"
      add_lines --ignore= "$IGNORE"
      arguments+=(--)
      add_lines "" "$PATHS"
      "$RUNNER_TEMP/k8snotes/venv/bin/k8snotes" check "${arguments[@]}" || {
        status=$?
        [ -s "$GITHUB_STEP_SUMMARY" ] || echo "Not checked. The step's log says why." >>"$GITHUB_STEP_SUMMARY"
        exit "$status"
      }

  # actions/cache alone would save nothing after a check that fails.
  - if: ${{ !cancelled() && steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true' }}
    uses: actions/cache/save@v4
    with:
      path: ${{ runner.temp }}/k8snotes/data
      key: k8snotes-${{ steps.install.outputs.hour }}
