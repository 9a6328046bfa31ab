"""A CI job as a test describes it to either forge's `finish_run`."""

import io
import zipfile
from dataclasses import dataclass, field


@dataclass
class FakeJob:
    output: str = ""
    reports: dict = field(default_factory=dict)  # file name -> text
    status: str = "failed"  # or passed, skipped, cancelled, timeout, or lost, when the runner went away

    @classmethod
    def of(cls, described):
        """None is a job that passed, and text is the output of one that failed."""
        if described is None:
            return cls(status="passed")
        return cls(described) if isinstance(described, str) else described


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
