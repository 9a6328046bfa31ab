"""Reads from a workflow file whether a job's runs are comparable. It uses indents: the CI step has no YAML parser."""

import re

_MAY_HAVE_MATRIX = re.compile(r"matrix *:|uses: .*\.ya?ml")  # a reusable workflow may have its own
_EVENT_CONTEXT = re.compile(r"\bgithub\.(event_name|event\.\w+|(head_|base_)?ref(_name)?)\b|\bGITHUB_EVENT_NAME\b")
# These select what is cached, checked out or cancelled, or identify the run.
_HARMLESS_LINE = re.compile(
    r" *(- )?(#|(name|group|cancel-in-progress|key|restore-keys|save-if|ref|repository|fetch-depth|cache[\w-]*):)"
    r"| *[\w-]+: *\$\{\{[\w. |]*\}\} *$"
)
_WHYRED_STEP = re.compile(r"^ *(- )?(uses: .*whyred|run: .*whyred run)", re.MULTILINE | re.IGNORECASE)


def find_history_doubt(job_id: str, workflow: str, *, has_variant: bool) -> str | None:
    """Returns why a stored run of the job may not have been configured as this one is."""
    job = _get_block(workflow, job_id)
    if not has_variant and _MAY_HAVE_MATRIX.search(job or workflow):
        return "that run may be of another matrix leg; set WHYRED_VARIANT"
    step = _WHYRED_STEP.search(job)
    lines = job[: step.start() if step else None].splitlines()
    # The job's own `if` decides whether it runs, not how.
    job_condition = f"{_get_indent(lines[0])}if:" if lines else "if:"
    for line in [*_get_block(workflow, "env", indent="").splitlines(), *lines]:
        context = _EVENT_CONTEXT.search(line)
        if context and not line.startswith(job_condition) and not _HARMLESS_LINE.match(line):
            return f"the job's steps or variables depend on {context[0]}; make them the same for pushes"
    return None


def _get_block(workflow: str, key: str, indent: str = " +") -> str:
    """Returns the lines that are nested under the first `key` with a matching indent."""
    match = re.search(rf"^({indent}){re.escape(key)}: *(#.*)?\n((\1 .*\n?| *(#.*)?\n)*)", workflow, re.MULTILINE)
    return match[3].lstrip("\n") if match else ""


def _get_indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
