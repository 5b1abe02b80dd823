"""Writes an OSM file to standard output as OPL, libosmium's format with one line per object.

It runs as a subprocess, because libosmium holds the GIL. Its arguments are those of `convert_to_opl` after `writer`.
"""

import os
import sys
from typing import Any

import osmium

INVALID_TEXT_EXIT_STATUS = 3

_ENTITIES = {"n": osmium.osm.NODE, "w": osmium.osm.WAY, "r": osmium.osm.RELATION}


def convert_to_opl(writer: osmium.SimpleWriter, path: str, file_format: str, type_letters: str, *flags: str) -> None:
    """With the flag "validate", which is slow, print the count of objects with invalid UTF-8 to standard error."""
    entities = osmium.osm.NOTHING
    for letter in type_letters:
        entities |= _ENTITIES[letter]
    file = osmium.io.File(path, file_format)
    if "validate" in flags:
        objects = osmium.FileProcessor(file, entities)
        print(sum(not _write_validated_object(writer, osm_object) for osm_object in objects), file=sys.stderr)
    else:
        with osmium.io.Reader(file, entities) as reader:
            osmium.apply(reader, writer)
    writer.close()


def _write_validated_object(writer: osmium.SimpleWriter, osm_object: Any) -> bool:
    """Return whether the object's text is valid. If not, write it without tags and members: ways may refer to it."""
    try:
        dict(osm_object.tags)
        list(getattr(osm_object, "members", ()))
    except UnicodeDecodeError:
        writer.add(osm_object.replace(tags={}, **({"members": []} if osm_object.is_relation() else {})))
        return False
    writer.add(osm_object)
    return True


if __name__ == "__main__":
    metadata = "version+timestamp+uid" + ("+changeset" if "changesets" in sys.argv[4:] else "")
    output_format = f"opl,add_metadata={metadata},locations_on_ways={'locations' in sys.argv[4:]}".lower()
    output = osmium.SimpleWriter(osmium.io.File("-", output_format))
    try:
        convert_to_opl(output, *sys.argv[1:])
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        # The destructor of a failed writer would abort the interpreter.
        os._exit(INVALID_TEXT_EXIT_STATUS if "Unicode" in str(error) else 1)
