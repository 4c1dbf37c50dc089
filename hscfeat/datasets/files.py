"""Finding and reading the files of a data set, as different systems save them."""

import contextlib
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PureWindowsPath

from .._archive import PathLike

IMAGE_SUFFIXES = frozenset(
    (".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
)
MAX_ANNOTATION_BYTES = 2**30
_CONTENT_FAULTS: tuple[type[Exception], ...] = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)


def folded(name: str) -> str:
    """A name without the letter case and the Unicode form, in which file systems differ."""
    return unicodedata.normalize("NFC", name).casefold()


def existing_folder(path: PathLike) -> Path:
    if not Path(path).is_dir():
        raise FileNotFoundError(f"there is no folder {path}")
    return Path(path)


def child(folder: Path, *names: str) -> Path:
    """The path below `folder`, in whatever letter case it exists."""
    for name in names:
        matches = () if (folder / name).exists() or not folder.is_dir() else folder.iterdir()
        folder = next((p for p in matches if folded(p.name) == folded(name)), folder / name)
    return folder


def list_files(folder: Path, suffixes: Collection[str], *, deep: bool = False) -> list[Path]:
    """Sorted files with one of the suffixes. Hidden ones, such as macOS's ``._*``, are left out."""
    depth = len(folder.parts)
    visible = (
        path
        for path in folder.glob("**/*" if deep else "*")
        if path.suffix.lower() in suffixes and not any(p[0] == "." for p in path.parts[depth:])
    )
    return sorted(visible, key=lambda path: path.parts)


@contextlib.contextmanager
def blaming(source: PathLike, *others: type[Exception]) -> Iterator[None]:
    """Name `source` in whatever its content makes the block raise."""
    faults = _CONTENT_FAULTS + others
    try:
        yield
    except KeyError as error:
        raise ValueError(f"cannot read {source}: an entry has no {error}") from error
    except faults as error:
        raise ValueError(f"cannot read {source}: {error}") from error


def read_annotation(path: PathLike) -> bytes:
    if Path(path).stat().st_size > MAX_ANNOTATION_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_ANNOTATION_BYTES} bytes")
    return Path(path).read_bytes()


def read_lines(path: PathLike) -> list[tuple[int, str]]:
    """The number and stripped text of each line that is not blank."""
    try:
        text = read_annotation(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8 ({error})") from error
    return [(n, line.strip()) for n, line in enumerate(text.splitlines(), 1) if line.strip()]


class ImageIndex:
    """Finds the image that an annotation means, despite letter case, suffix and moved folders."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = list(paths)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in self.paths:
            self._by_stem[folded(path.stem)].append(path)

    def require(self, reference: str, source: Path) -> Path:
        """As `find`, for an image that the file `source` names; one beside it comes first."""
        if (image := self.find(f"{source.parent}/{reference}")) is None:
            raise FileNotFoundError(f"{source} names the image {reference!r}, which is not there")
        return image

    def find(self, reference: str) -> Path | None:
        """The image with that stem whose path ends most like `reference`."""
        wanted = PureWindowsPath(folded(reference))  # takes both kinds of slash
        stem = wanted.stem if wanted.suffix in IMAGE_SUFFIXES else wanted.name
        candidates = self._by_stem.get(stem, [])
        if len(candidates) < 2:
            return candidates[0] if candidates else None

        def likeness(path: Path) -> tuple[bool, list[bool], bool, bool]:
            own = PureWindowsPath(folded(str(path)))
            folders = [*own.parent.parts[::-1], *[""] * len(wanted.parts)]
            same = [a == b for a, b in zip(folders, wanted.parent.parts[::-1], strict=False)]
            return (
                own.parent == wanted.parent,
                same,
                own.suffix == wanted.suffix,
                path.stem in reference,
            )

        best, second = sorted(candidates, key=likeness, reverse=True)[:2]
        if likeness(best) == likeness(second):
            raise ValueError(f"{reference} could mean {best} or {second}; rename or remove one")
        return best
