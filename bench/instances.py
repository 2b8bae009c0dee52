"""The public instances that a data folder's references.tsv lists, and their reference answers."""

import csv
import math
from dataclasses import dataclass, replace
from pathlib import Path

import summax
from summax._types import Evidence, Name

# What a natural-log score is multiplied by to be in each unit. Energies are turned round on
# reading, so that higher is better throughout.
_SCALES = {"log10": 1 / math.log(10), "ln": 1.0, "cut": 1.0, "energy": 1.0}
_FORMATS = {"MAXCUT": "maxcut", "GROUND": "ising", "GROUND+COUNT": "ising"}
_SMALLEST_SLACK = 1e-5


@dataclass(frozen=True)
class Instance:
    path: Path
    name: str
    task: str
    reference: str
    unit: str
    status: str

    @property
    def scale(self) -> float:
        return _SCALES[self.unit]

    @property
    def sign(self) -> int:
        return -1 if self.unit == "energy" else 1

    @property
    def value(self) -> float:
        """The reference in its own unit, signed so that higher is better."""
        return self.sign * float(self.reference.partition(";")[0])

    @property
    def count(self) -> int:
        """The published number of optima."""
        return int(self.reference.split()[-1])

    @property
    def slack(self) -> float:
        """Half a unit in the last decimal given."""
        decimals = len(self.reference.partition(";")[0].partition(".")[2])
        return max(_SMALLEST_SLACK, 0.5 * 10.0**-decimals if decimals else 0)

    @property
    def certain(self) -> bool:
        """False where the reference is only the best that anyone has found."""
        return not self.status.startswith("best known")

    def model(self) -> summax.Model:
        return summax.read(self.path, format=_FORMATS.get(self.task))

    def evidence(self, model: summax.Model) -> Evidence:
        path = self._beside(".evid", ".evid")
        return summax.read_evidence(path, model) if path.exists() else {}

    def query(self, model: summax.Model) -> list[Name]:
        return list(summax.read_query(self._beside(".query", ".map"), model))

    def marginals(self) -> list[list[float]]:
        tokens = iter(Path(f"{self.path}.MAR").read_text(encoding="ascii").split()[2:])
        return [[float(next(tokens)) for _ in range(int(size))] for size in tokens]

    def _beside(self, appended: str, replacing: str) -> Path:
        path = Path(f"{self.path}{appended}")
        return path if path.exists() else self.path.with_suffix(replacing)


def instances(data: Path) -> list[Instance]:
    """One for each row, and one with the task "MAR" for each file of official marginals."""
    with (data / "references.tsv").open(encoding="utf-8", newline="") as file:
        rows = [
            Instance(data / name, name, task, reference, unit, status)
            for name, task, reference, unit, status, *_ in list(csv.reader(file, "excel-tab"))[1:]
        ]
    solved = [row for row in rows if row.task == "PR" and Path(f"{row.path}.MAR").exists()]
    return rows + [replace(row, task="MAR") for row in solved]
