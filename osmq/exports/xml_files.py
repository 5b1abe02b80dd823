"""Serializes the XML exports."""

import re
from typing import BinaryIO
from xml.etree.ElementTree import Element, indent, tostring

# XML 1.0 cannot represent these, even as character references.
INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_xml(root: Element, file: BinaryIO) -> None:
    indent(root)
    text = INVALID_XML_CHARACTERS.sub("\ufffd", tostring(root, encoding="unicode"))
    file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode())
