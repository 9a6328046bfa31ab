"""Enumerates the ways in which a command can run, with each checking step either passing or failing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from checks.commands.tree import Branch, Node, Parallel, Scope, Sequence, Status, Step, Unsupported, walk_tree
from checks.completeness.roles import Role, classify_step

MAX_EXECUTIONS = 2_000


class TooManyExecutionsError(Exception):
    pass


@dataclass(frozen=True)
class Execution:
    """`failed` has only the first failed step of each kind, which keeps the number of executions small."""

    ran: frozenset[Step] = frozenset()
    failed: tuple[Step, ...] = ()
    skipped: Step | None = None  # the first checking step that did not run after a failure
    succeeded: bool = True  # the status of the last command
    leaves: str | None = None  # the kind of Scope that an `exit` or `return` is leaving


class Enumerator:
    """Steps for which `get_kind` gives the same value are interchangeable as failures."""

    def __init__(self, get_kind: Callable[[Step], object]) -> None:
        self._get_kind = get_kind

    def run_node(self, node: Node, before: Execution) -> list[Execution]:
        if before.leaves:
            return [_skip_node(node, before)]
        match node:
            case Step():
                return self._run_step(node, classify_step(node), before)
            case Unsupported(step):
                return self._run_step(step, Role.CHECK, before)
            case Status(value, leaves):
                statuses = {"success": [True], "failure": [False], "unknown": [True, False]}
                return [
                    replace(before, succeeded=each, leaves=leaves) for each in statuses.get(value, [before.succeeded])
                ]
            case Sequence(parts):
                executions = [before if parts else replace(before, succeeded=True)]
                for part in parts:
                    executions = _deduplicate(after for each in executions for after in self.run_node(part, each))
                return executions
            case Parallel(parts):
                executions = [replace(before, succeeded=True)]
                for part in parts:
                    executions = _deduplicate(after for each in executions for after in self._run_beside(part, each))
                return executions
            case Branch():
                tested = self.run_node(node.condition, before)
                return _deduplicate(after for each in tested for after in self._run_side(node, each))
            case Scope():
                return _deduplicate(_leave_scope(node, before, each) for each in self.run_node(node.body, before))

    def _run_beside(self, node: Node, before: Execution) -> list[Execution]:
        return [replace(each, succeeded=each.succeeded and before.succeeded) for each in self.run_node(node, before)]

    def _run_side(self, branch: Branch, tested: Execution) -> list[Execution]:
        taken, other = branch.on_success, branch.on_failure
        if not tested.succeeded:
            taken, other = other, taken
        tested = _skip_node(other, tested)
        return self.run_node(taken, tested) if taken else [tested]

    def _run_step(self, step: Step, role: Role, before: Execution) -> list[Execution]:
        passed, failed = replace(before, succeeded=True), replace(before, succeeded=False)
        if role is Role.FLAG and not before.failed:
            return [self._record_failure(step, passed)]
        if role in (Role.NO_CHECK, Role.FLAG):
            return [passed]
        # Before any failure, a test is a guard. After one, it may be a check whose result is hidden.
        if role is Role.VARIABLE_TEST or (role is Role.SYSTEM_TEST and not before.failed):
            return [passed, failed]
        ran = before.ran | {step}
        return [replace(passed, ran=ran), self._record_failure(step, replace(failed, ran=ran))]

    def _record_failure(self, step: Step, execution: Execution) -> Execution:
        if self._get_kind(step) in map(self._get_kind, execution.failed):
            return execution
        return replace(execution, failed=(*execution.failed, step))


def list_checking_steps(node: Node | None) -> list[Step]:
    steps = []
    for each in walk_tree(node):
        if isinstance(each, Unsupported):
            steps.append(each.step)
        elif isinstance(each, Step) and classify_step(each) in (Role.CHECK, Role.SYSTEM_TEST):
            steps.append(each)
    return steps


def _skip_node(node: Node | None, execution: Execution) -> Execution:
    """A step that is skipped before anything has failed would also be skipped in a passing run."""
    if not execution.failed or execution.skipped:
        return execution
    return replace(execution, skipped=next(iter(list_checking_steps(node)), None))


def _leave_scope(scope: Scope, before: Execution, after: Execution) -> Execution:
    if scope.kind == "function":
        return replace(after, leaves=None) if after.leaves == "function" else after
    if after.succeeded:  # what fails within a process that succeeds does not fail the command
        return replace(before, ran=after.ran, succeeded=True)
    return replace(after, leaves=None)


def _deduplicate(executions: Iterable[Execution]) -> list[Execution]:
    unique = list(dict.fromkeys(executions))
    if len(unique) > MAX_EXECUTIONS:
        raise TooManyExecutionsError
    return unique
