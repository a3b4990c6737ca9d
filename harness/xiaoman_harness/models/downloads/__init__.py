"""Models that run on this machine: fetched once, converted if need be, then found offline."""

from xiaoman_harness.models.downloads.fetching import cached, fetch
from xiaoman_harness.models.downloads.progress import OnProgress, Progress
from xiaoman_harness.models.downloads.receipts import LocalModel
from xiaoman_harness.models.downloads.sources import DownloadError, Job

__all__ = ["DownloadError", "Job", "LocalModel", "OnProgress", "Progress", "cached", "fetch"]
