"""Packs what a check leaves behind into one archive that is small enough to send."""

import io
import tarfile
import zlib

LIMIT = 15_000_000
FIRST = ("log.txt", "results.json")
HEADER_BYTES = 200


def write(folder, out, limit=LIMIT):
    """Takes the log first and then the smallest files. Returns the names that did not fit."""
    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    files.sort(key=lambda path: (path.name not in FIRST, path.stat().st_size))
    left_out = []
    out.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(out, "w:gz", compresslevel=6) as archive:
        def add(name, content):
            member = tarfile.TarInfo(f"gpu-check/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))

        for path in files:
            name = str(path.relative_to(folder))
            content = path.read_bytes() if path.stat().st_size < 8 * limit else None
            size = limit + 1 if content is None else len(zlib.compress(content, 1)) + HEADER_BYTES
            if size <= limit:
                limit -= size
                add(name, content)
            else:
                left_out.append(name)
        if left_out:
            add("left-out.txt", "".join(f"{name}\n" for name in left_out).encode())
    return left_out
