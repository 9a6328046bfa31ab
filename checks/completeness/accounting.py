"""Finds a step that may have been skipped, or may have failed unreported, in an execution that fits the evidence."""

from dataclasses import replace

from checks.commands.tree import Node, Step, Unsupported, walk_tree
from checks.completeness.evidence import Evidence
from checks.completeness.executions import Enumerator, Execution, TooManyExecutionsError, list_checking_steps
from checks.completeness.invocation import Invocation
from checks.completeness.opaque import may_write_format
from checks.completeness.roles import Role, classify_step
from checks.completeness.tools import Tool, find_tool
from checks.detect.project import Project
from checks.parsers import RUNNERS

_SPLIT_ADVICE = "Give each step its own recipe."
_DIRECT_ADVICE = "Run each test runner or linter directly, in its own recipe."


def find_unaccounted_step(tree: Node, evidence: Evidence, project: Project) -> str | None:
    """Why the check is incomplete, or None if every step of `tree` is accounted for."""
    return _Accounting(tree, evidence, project).find_reason()


class _Accounting:
    def __init__(self, tree: Node, evidence: Evidence, project: Project) -> None:
        self._tree, self._evidence, self._project = tree, evidence, project
        self._unsupported = {node.step: node for node in walk_tree(tree) if isinstance(node, Unsupported)}
        self._tools: dict[Step, Tool] = {}
        self._opaque_steps: list[Step] = []
        for step in list_checking_steps(tree):
            tool = None if step in self._unsupported else find_tool(step)
            if tool:
                self._tools[step] = tool
            else:
                self._opaque_steps.append(step)

        # For each parsed format of a known tool, the steps that may have written it.
        self._writers: dict[str, set[Step]] = {}
        for step, tool in self._tools.items():
            for format in evidence.formats.intersection(tool.list_formats(step)):
                self._writers.setdefault(format, set()).add(step)
        for format, writers in self._writers.items():
            names = {self._tools[step].name for step in writers}
            for step in self._opaque_steps:
                if may_write_format(self._unsupported.get(step, step), format, names, project):
                    writers.add(step)

    def find_reason(self) -> str | None:
        try:
            executions = Enumerator(self._tools.get).run_node(self._tree, Execution())
        except TooManyExecutionsError:
            return f"The command has too many branches to follow. {_SPLIT_ADVICE}"
        candidates = [each for each in executions if each.failed and not each.succeeded and self._fits_evidence(each)]
        # The execution that the evidence explains best gives the most relevant reason.
        candidates.sort(key=lambda each: sum(not self._is_reported(step, each) for step in each.failed))
        reported_steps: dict[Step, None] = {}
        for execution in candidates:
            reason = self._explain_execution(execution)
            if reason:
                return reason
            reported_steps |= dict.fromkeys(execution.failed)
        for step in reported_steps:
            invocation = Invocation(step, replace(self._project, folder=step.directory), self._evidence)
            limitation = self._tools[step].find_limitation(invocation)
            if limitation:
                return f"{_describe_step(step)}, which {limitation}"
        if not any(self._has_errors(self._tools[step]) for step in reported_steps):
            return f"No parsed failure of a known tool explains the command's exit code. {_DIRECT_ADVICE}"
        return None

    def _fits_evidence(self, execution: Execution) -> bool:
        for format, writers in self._writers.items():
            ran = writers & execution.ran
            if not ran:
                return False
            # An opaque step may contain any number of runs.
            if ran != writers and ran <= self._tools.keys() and len(ran) < self._evidence.count_runs(format):
                return False
        return True

    def _is_reported(self, step: Step, execution: Execution) -> bool:
        """Whether `step` is a known tool whose own output was parsed."""
        for format, writers in self._writers.items():
            ran = writers & execution.ran
            if step in self._tools and step in ran and (len(ran) == 1 or len(ran) <= self._evidence.count_runs(format)):
                return True
        return False

    def _has_errors(self, tool: Tool) -> bool:
        summary = self._evidence.check.summary
        return bool(summary.tests_failed if tool.runs_tests else summary.errors or summary.tests_failed)

    def _explain_execution(self, execution: Execution) -> str | None:
        for step in execution.failed:
            if not self._is_reported(step, execution):
                return self._explain_unreported(self._find_opaque_writer(step, execution) or step)
        if execution.skipped:
            return (
                f"{_describe_step(execution.skipped)} only if `{execution.failed[-1].text}` passes,"
                f" and the output does not show that it ran. {_SPLIT_ADVICE}"
            )
        return None

    def _find_opaque_writer(self, step: Step, execution: Execution) -> Step | None:
        """The first opaque step whose output cannot be told from that of `step`."""
        rivals = {writer for writers in self._writers.values() if step in writers for writer in writers}
        return next((each for each in self._opaque_steps if each in rivals and each in execution.ran), None)

    def _explain_unreported(self, step: Step) -> str:
        subject = _describe_step(step)
        if step in self._unsupported:
            construct = self._unsupported[step].construct
            return f"{subject}, and whyred cannot account for {construct} in it. {_DIRECT_ADVICE}"
        if classify_step(step) is Role.FLAG:
            return f"{subject} on a condition that whyred cannot evaluate. {_SPLIT_ADVICE}"
        tool = self._tools.get(step)
        if not tool:
            advice = _DIRECT_ADVICE
            runners = sorted(self._evidence.formats.intersection(RUNNERS) - {"tap", "diff"})
            if runners and not self._tools:
                advice = f"Run {runners[0].replace('-', ' ')} directly, and each other tool in its own recipe."
            return f"{subject}, which may have failed in a way that whyred cannot parse. {advice}"
        if len(self._tools) > 1 and self._writers:
            return f"{subject}, which may have failed without output that whyred can attribute to it. {_SPLIT_ADVICE}"
        return f"{subject}, from which whyred parsed no result. {tool.output_advice}"


def _describe_step(step: Step) -> str:
    caller = f"`{step.caller}`" if step.caller else "The command"
    return f"{caller} runs `{step.text}`"
