"""Adds buffers (.wcb) and HDF5 files to the golden ones, with what the plain decoder makes of them.

It needs a build with the tests, and never replaces a file.
"""

import argparse
from pathlib import Path

import h5py

from golden_files import (
    FOLDER,
    MANIFEST,
    Entry,
    checksum,
    decode_plainly,
    read_manifest,
    read_plainly,
    values_checksum,
)
from support import FILTER_ID


def is_compressed(item):
    return (
        isinstance(item, h5py.Dataset) and item.id.get_create_plist().get_filter_by_id(FILTER_ID) is not None
    )


def entries_for(source, name, refusal):
    content = source.read_bytes()
    entry = Entry(name, checksum(content), refusal or "decoded")
    if source.suffix == ".wcb":
        values = decode_plainly(content)
        if (values is None) != bool(refusal):
            raise SystemExit(f"{source}: the plain decoder {'decodes' if refusal else 'refuses'} it")
        return [entry if refusal else entry._replace(values_checksum=checksum(values))]
    if refusal:
        raise SystemExit(f"{source}: only buffers can be added as refused")
    with h5py.File(source) as file:
        paths = []
        file.visit(paths.append)
        return [
            entry._replace(values_checksum=values_checksum(read_plainly(file[path])), dataset=path)
            for path in paths
            if is_compressed(file[path])
        ]


def add(source, refusal):
    folder = "refused" if refusal else "buffers" if source.suffix == ".wcb" else "hdf5"
    name = f"{folder}/{source.name}"
    if (FOLDER / name).exists() or any(entry.name == name for entry in read_manifest()):
        raise SystemExit(f"{name} exists. Golden files are never replaced: give the new one another name.")
    entries = entries_for(source, name, refusal)
    if not entries:
        raise SystemExit(f"{source} has no compressed dataset")
    (FOLDER / name).write_bytes(source.read_bytes())
    with MANIFEST.open("a") as manifest:
        manifest.writelines(" ".join(entry).rstrip() + "\n" for entry in entries)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument(
        "--refused", choices=("damaged", "limit", "version"), help="the status that they must give"
    )
    arguments = parser.parse_args()
    for source in arguments.files:
        add(source, arguments.refused)


if __name__ == "__main__":
    main()
