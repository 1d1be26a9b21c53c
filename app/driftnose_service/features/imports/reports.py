"""What an import says of each file, and of them all."""

from collections.abc import Sequence

from pydantic import BaseModel, Field, computed_field

from driftnose.files.faults import Preview, counted
from driftnose.files.records import Part


class Counts(BaseModel):
    new: int = Field(0, description="Readings and traces that were not stored before.")
    already_stored: int = 0
    relabelled: int = Field(0, description="Stored readings that get another label.")
    passed_over: int = Field(0, description="Lines that give no reading.")

    @computed_field(description="The counts in words.")  # type: ignore[prop-decorator]
    @property
    def tally(self) -> str:
        counts = {name.replace("_", " "): getattr(self, name) for name in Counts.model_fields}
        return ", ".join(f"{count} {name}" for name, count in counts.items() if count)


class FileReport(Counts):
    file: str
    error: str | None = Field(None, description="Why it was refused.")
    summary: str = ""
    notes: list[str] = Field([], description="How it was understood.")
    lines: list[str] = Field([], description="The first lines that were passed over, and why.")
    unmatched: list[str] = Field([], description="Results or manifest entries that find nothing.")
    new_classes: list[str] = []
    devices: list[str] = []
    preview: Preview | None = Field(None, description="Its first rows, and the columns' roles.")

    def account_for(self, part: Part) -> None:
        """Add what a part says of itself, once its records have been read."""
        sheet, passed = f"sheet {part.sheet}: " if part.sheet else "", part.passed_over
        notes = [f"{sheet}passed over, since {n}" for n in part.notes if part.kind == "nothing"]
        self.notes += [note for note in notes or part.notes if note not in self.notes]
        self.lines += [f"{sheet}line {n} is passed over: {why}" for n, why in sorted(passed.lines)]
        if passed.lines and (more := passed.count - len(passed.lines)):
            self.lines.append(f"{sheet}{more} more lines are passed over")
        self.passed_over += passed.count
        self.preview = self.preview or part.preview


def total_of(reports: Sequence[FileReport]) -> str:
    sums = {name: sum(getattr(report, name) for report in reports) for name in Counts.model_fields}
    refused = sum(bool(report.error) for report in reports)
    files = f"{counted(len(reports) - refused, 'file')} read, {refused} refused"
    return f"In all: {files}; {Counts(**sums).tally or 'nothing new'}."
