"""The report that users hold: its contents, and the ways to take them elsewhere."""

from typing import TYPE_CHECKING

from arraylens.libraries.registry import capability
from arraylens.model.errors import InputError
from arraylens.model.report import Contents
from arraylens.reports import files
from arraylens.reports.files import sheet
from arraylens.reports.files.disk import AnyPath

if TYPE_CHECKING:
    from arraylens.libraries.pandas.tables import Frame


class Report(Contents, frozen=True):
    """A namespace's descriptors, findings, memory map and library versions."""

    def save(self, path: AnyPath) -> None:
        """Write a `.json`, `.html`, `.md` or `.csv` file. A failure leaves an old file whole."""
        files.save(self, path)

    def to_pandas(self, members: bool = False) -> "Frame":
        """A row for each variable and, with `members`, for each column, parameter and item."""
        try:
            tables = capability("pandas", "tables")
        except ImportError:
            raise InputError("to_pandas() needs pandas: pip install pandas") from None
        assert tables
        frame: Frame = tables.frame(sheet.columns(self, members))
        return frame
