"""Folders of mail, text files or images, with one entry a class or with no labels."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.base.names import WORKSPACE_MARKER
from nextmove.base.phrases import counted, listing
from nextmove.data.cells import Request
from nextmove.data.decoding import with_last
from nextmove.data.documents import Batch, Document, from_file, in_batches
from nextmove.data.files import Stream, suffix_of, unreadable
from nextmove.data.images import IMAGE_SUFFIXES, looks_like_image
from nextmove.data.mailboxes import MBOX_SUFFIXES, looks_like_mail, starts_like_mbox

TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".xlsx", ".xls", ".parquet", ".jsonl", ".ndjson"}
STRAY_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "icon\r"}
# Editors' backups and mail programs' indexes.
STRAY_ENDINGS = ("~", ".msf")
NOTE_NAME = re.compile(r"(readme|licen[cs]e|copying)(\.|$)", re.IGNORECASE)
FILES_SAMPLED, FOLDERS_SAMPLED = 15, 12
SIDES = {"train", "training", "test", "testing", "val", "valid", "validation", "dev"}
ONE_ENTRY_A_CLASS = "Give a folder with one subfolder or mbox file a class, such as mail/ham and mail/spam."


def read_folder(root: Path, request: Request) -> Iterator[Batch]:
    walk, batch = _Walk(root, request), None
    documents = walk.labelled_documents() if request.labelled else walk.documents(str(root), "")
    for batch, is_last in with_last(in_batches(documents, request.encoding)):
        yield batch._replace(choices=walk.choices()) if is_last else batch
    if batch is None and request.labelled:
        raise InputError(f"{root} holds no classes with files in them. {ONE_ENTRY_A_CLASS}")
    if batch is None:
        raise InputError(f"{root} holds no files to read. Check the path.")


class _Walk:
    def __init__(self, root: Path, request: Request) -> None:
        self._root = root
        self._of_images = request.takes_images or (not request.takes_text and _holds_images(root))
        self._stray: list[str] = []
        self._empty: list[str] = []
        self._visited: set[str] = set()

    def choices(self) -> tuple[Choice, ...]:
        """What was passed over."""
        stray, empty, choices = self._stray, self._empty, []
        if stray:
            choices.append(
                Choice("files", f"ignored {counted(len(stray), 'stray file')}, such as {stray[0]!r}")
            )
        if empty:
            choices.append(Choice("classes", f"left out {listing(empty)}: no files"))
        return tuple(choices)

    def labelled_documents(self) -> Iterator[Document]:
        entries = self._entries(str(self._root))
        if _is_maildir(entries):
            raise InputError(f"{self._root} is one Maildir, so it has no classes. {ONE_ENTRY_A_CLASS}")
        folders = [entry for entry in entries if entry.is_dir()]
        sides = [one for one in folders if one.name.lower() in SIDES]
        if len(sides) == len(folders) > 1 and sum(one.is_dir() for one in self._entries(sides[0].path)) > 1:
            side = next((one for one in sides if one.name.lower().startswith("train")), sides[0])
            raise InputError(
                f"{self._root} holds the sides of a split, not classes. Give one, such as {side.path}, and "
                "another with --test."
            )
        for entry in entries:
            label = entry.name.encode(errors="backslashreplace").decode()
            if suffix_of(label) in MBOX_SUFFIXES:
                label = Path(label.removesuffix(".gz")).stem
            if entry.is_dir():
                documents = self.documents(entry.path, entry.name + "/", label)
            elif _is_mbox(entry):
                documents = self._read(entry, "", "mail", label.removesuffix(".gz"), mbox=True)
            else:
                self._stray.append(entry.name)
                continue
            if (first := next(documents, None)) is None:
                self._empty.append(label)
                continue
            yield first
            yield from documents

    def documents(
        self, folder: str, prefix: str, label: str | None = None, in_maildir: bool = False
    ) -> Iterator[Document]:
        # A link back to a folder above would never end.
        if (real := os.path.realpath(folder)) in self._visited:
            return
        self._visited.add(real)
        entries = self._entries(folder)
        maildir = _is_maildir(entries)
        if maildir:
            entries = [entry for entry in entries if entry.is_dir() and entry.name != "tmp"]
        elif any(entry.is_dir() for entry in entries):
            notes = [entry.name for entry in entries if NOTE_NAME.match(entry.name) and not entry.is_dir()]
            entries = [entry for entry in entries if entry.name not in notes]
            self._stray += notes
        source = "mail" if in_maildir else self._source([entry for entry in entries if not entry.is_dir()])
        for entry in entries:
            if entry.is_dir():
                yield from self.documents(entry.path, f"{prefix}{entry.name}/", label, maildir)
            elif source == "image" and not _is_image(entry):
                self._stray.append(entry.name)
            else:
                yield from self._read(entry, prefix, source, label)
        self._visited.remove(real)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            raise unreadable(folder, error) from error
        self._stray += [entry.name for entry in entries if _is_stray(entry.name)]
        return [entry for entry in entries if not _is_stray(entry.name) and not _is_workspace(entry)]

    def _source(self, files: list[os.DirEntry[str]]) -> str:
        if self._of_images:
            return "image"
        sample = files[:: len(files) // FILES_SAMPLED + 1]
        suffixes = [suffix_of(entry.name) for entry in sample]
        if 2 * sum(suffix in TABLE_SUFFIXES for suffix in suffixes) > len(sample):
            raise InputError(f"{self._root} holds tables. Name one of them, such as {sample[0].path}.")
        mails = sum(
            looks_like_mail(suffix, _head(entry)) for suffix, entry in zip(suffixes, sample, strict=True)
        )
        return "mail" if 2 * mails >= len(sample) else "text"

    def _read(
        self, entry: os.DirEntry[str], prefix: str, source: str, label: str | None, mbox: bool = False
    ) -> Iterator[Document]:
        document = Document(prefix + entry.name, source, label=label)
        if not entry.is_file():
            yield document._replace(error="not a regular file")
        elif source != "image" and suffix_of(entry.name) in IMAGE_SUFFIXES:
            yield document._replace(error="an image, not mail or text")
        else:
            yield from from_file(entry.path, entry.stat().st_size, document, mbox)


def _is_stray(name: str) -> bool:
    return name.startswith((".", "~$")) or name.endswith(STRAY_ENDINGS) or name.lower() in STRAY_NAMES


def _holds_images(root: Path) -> bool:
    """Whether most names in the tree's first folders are an image's, whatever notes share those names."""
    stems: dict[tuple[str, str], bool] = {}
    for folder, below, names in islice(os.walk(root, followlinks=True), FOLDERS_SAMPLED):
        below[:] = [] if WORKSPACE_MARKER in names else sorted(name for name in below if not _is_stray(name))
        for name in sorted(name for name in names if not _is_stray(name))[: 4 * FILES_SAMPLED]:
            # Notes may lie beside their images, or in a folder of their own within the class's.
            key = os.path.relpath(folder, root).partition(os.sep)[0], Path(name).stem
            path, suffix = Path(folder, name), suffix_of(name)
            is_image = suffix in IMAGE_SUFFIXES or (not suffix and looks_like_image(_head(path)))
            stems[key] = stems.get(key, False) or is_image
    return 2 * sum(stems.values()) >= len(stems) > 0


def _is_image(entry: os.DirEntry[str]) -> bool:
    return suffix_of(entry.name) in IMAGE_SUFFIXES or looks_like_image(_head(entry))


def _is_workspace(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir() and os.access(Path(entry.path, WORKSPACE_MARKER), os.F_OK)


def _is_maildir(entries: list[os.DirEntry[str]]) -> bool:
    """Archives and git drop empty folders, so any of the three may be missing."""
    folders = {entry.name for entry in entries if entry.is_dir()}
    return (
        {"cur", "new"} <= folders
        or ("cur" in folders and folders <= {"cur", "tmp"})
        or folders == {"new", "tmp"}
    )


def _is_mbox(entry: os.DirEntry[str]) -> bool:
    suffix = suffix_of(entry.name)
    return suffix in MBOX_SUFFIXES or (suffix != ".eml" and starts_like_mbox(_head(entry)))


def _head(entry: os.DirEntry[str] | Path) -> bytes:
    if not entry.is_file():
        return b""
    try:
        with Stream(os.fspath(entry)) as stream:
            return stream.head
    except InputError:
        return b""
