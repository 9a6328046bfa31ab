# Starts action.py with the job's Python, from outside the checkout, where no .python-version steers a version manager.
set -e
cd "$RUNNER_TEMP"
for candidate in python3 python; do
  if "$candidate" -I -S -c 'import sys; sys.exit(sys.version_info < (3, 8))' > /dev/null 2>&1; then
    exec "$candidate" -I "$GITHUB_ACTION_PATH/scripts/action.py" "$@"
  fi
done
echo "::error::whyred needs Python 3.8 or newer on PATH to install itself. Add actions/setup-python before it."
exit 2
