# Starts a job of templates/whyred.yml, from a copy of whyred's source that was fetched for that job alone.
set -e
whyred_home=$(cd "$(dirname "$0")/.." && pwd)
for whyred_python in python3 python; do
  # Outside the checkout, where no .python-version steers a version manager.
  if (cd "$whyred_home" && "$whyred_python" -I -S -c 'import sys; sys.exit(sys.version_info < (3, 8))') 2> /dev/null; then
    (cd "$whyred_home" && unset WHYRED_GITLAB_TOKEN && "$whyred_python" -I scripts/component.py install)
    # A process of its own, because a version manager's shim changes the PATH that recipes would inherit.
    exec "$whyred_home/.cache/venv/bin/python" -I "$whyred_home/scripts/component.py" "$1"
  fi
done
echo "whyred needs Python 3.8 or newer on PATH to install itself. Add it to the job's image." >&2
exit 2
