"""Downloads a model's files. What has arrived is kept, so a later try goes on from there.

The hub's own client starts again after a restart, and its Xet transfers bypass a mirror.
"""

import hashlib
import os
import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

from filelock import FileLock
from huggingface_hub import get_session
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from xiaoman.downloads import hub
from xiaoman.downloads.cache import digest
from xiaoman.downloads.files import require_disk_space
from xiaoman.downloads.hub import Failed, Host, Refused, RemoteFile
from xiaoman.downloads.progress import OnProgress, Progress
from xiaoman.downloads.sources import DownloadError, HubSource
from xiaoman.i18n.phrase import Phrase

STALL_SECONDS = 30
SECONDS_BETWEEN_REPORTS = 0.25


def download_first(
    sources: tuple[HubSource, ...], report: OnProgress
) -> tuple[str, Path, list[str]]:
    """The first of `sources` that a host gives: its name, its folder, and its files there."""
    hosts, refusals = hub.hosts(), []
    failures: dict[Host, Phrase] = {}
    for source in sources:
        refusal = None
        for host in (host for host in hosts if host not in failures):
            try:
                via = hub.name_of(host) if failures else ""
                return source.repo, *_download(host, source, via, report)
            except Failed as failure:
                failures[host] = _about(hub.name_of(host), failure.phrase)
            except Refused as refused:
                refusal = _about(source.repo, refused.phrase)
                if not failures:  # the hub itself refused, so a mirror would too
                    break
        if refusal is None:
            break
        refusals.append(refusal)
    if failures:
        causes = _listed(list(failures.values()))
        raise DownloadError("downloads.failed", transient=True, name=sources[0].repo, causes=causes)
    raise DownloadError("downloads.refused", causes=_listed(refusals))


def _about(name: str, cause: Phrase) -> Phrase:
    return Phrase("downloads.about", {"name": name, "cause": cause})


def _listed(phrases: list[Phrase]) -> Phrase:
    first, *rest = phrases
    return Phrase("downloads.list", {"first": first, "rest": _listed(rest)}) if rest else first


def _download(
    host: Host, source: HubSource, via: str, report: OnProgress
) -> tuple[Path, list[str]]:
    with hub.as_host_errors():
        revision, files = host.files(source)
    repository = hub.repository_folder(source.repo)
    folder = repository / "snapshots" / revision
    # Named by content, so that another host can finish what this one began.
    partials = {
        file: repository / "blobs" / f"{file.sha256 or digest(file.url)}.partial"
        for file in files
        if _size(folder / file.name) != file.size
    }
    total, done, reported = sum(file.size for file in partials), 0, 0.0
    needed = total - sum(max(_size(partial), 0) for partial in partials.values())
    require_disk_space(repository / "blobs", needed, source.repo)

    def count(of_this_file: int) -> None:
        nonlocal reported
        if time.monotonic() > reported + SECONDS_BETWEEN_REPORTS or done + of_this_file == total:
            reported = time.monotonic()
            report(Progress(source.repo, "download", done + of_this_file, total, via))

    for file, partial in partials.items():
        count(max(_size(partial), 0))
        with FileLock(partial.with_suffix(".lock")):  # another home may be fetching it
            if _size(target := folder / file.name) != file.size:
                _complete(host, file, partial, count)
                target.parent.mkdir(parents=True, exist_ok=True)
                partial.replace(target)
        done += file.size
    return folder, [file.name for file in files]


def _complete(host: Host, file: RemoteFile, partial: Path, count: Callable[[int], None]) -> None:
    """Downloads the rest and checks it. It retries for as long as each try gets further."""
    partial.touch()
    while (before := _size(partial)) < file.size:
        failure = Failed("downloads.dropped")
        try:
            with hub.as_host_errors():
                _append(host, file, partial, count)
        except Failed as error:
            failure = error
        if _size(partial) <= before:
            raise failure
    with partial.open("rb") as content:
        checksum = file.sha256 and hashlib.file_digest(content, "sha256").hexdigest()
    if _size(partial) != file.size or checksum != file.sha256:
        partial.unlink()
        raise Failed("downloads.corrupt")


def _append(host: Host, file: RemoteFile, partial: Path, count: Callable[[int], None]) -> None:
    start = _size(partial)
    headers = host.headers() | {"Accept-Encoding": "identity"}
    headers |= {"Range": f"bytes={start}-"} if start else {}
    stall = int(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or STALL_SECONDS)
    timeout = httpx.Timeout(stall, connect=hub.ANSWER_SECONDS)
    with get_session().stream(
        "GET", file.url, headers=headers, timeout=timeout, follow_redirects=True
    ) as response:
        response.raise_for_status()
        # ModelScope answers a range with 200, and names it in the header.
        is_range = response.status_code == HTTPStatus.PARTIAL_CONTENT
        resumes = is_range or "content-range" in response.headers
        with partial.open("ab" if resumes else "wb") as out:
            for chunk in response.iter_bytes():
                out.write(chunk)
                out.flush()
                if out.tell() > file.size:
                    return
                count(out.tell())


def _size(file: Path) -> int:
    """-1 if it is absent."""
    return file.stat().st_size if file.is_file() else -1
