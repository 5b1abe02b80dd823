"""Installs packages from conda-forge: `python -m osmq.db.conda PREFIX PACKAGE...`."""

import asyncio
import os
import sys

import rattler


async def install_packages(prefix: str, packages: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    exit_status = 0
    try:
        asyncio.run(install_packages(sys.argv[1], sys.argv[2:]))
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        exit_status = 1
    # The installer's threads can crash the interpreter's finalization.
    os._exit(exit_status)
