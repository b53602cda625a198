"""Finds the packages, and compiles an editable install to bytecode, as pip does any other.

Where Python may not write bytecode itself, every start would otherwise compile the whole package.
"""

import compileall
from pathlib import Path

from setuptools import find_namespace_packages, setup
from setuptools.command.build_py import build_py

FOLDERS = {
    "asmvm": "asmvm",
    "asmvm.programs": "programs",
    **{folder.name: folder.as_posix() for top in ("isa", "plugins") for folder in Path(top).glob("asmvm_*")},
}


class BuildAndCompile(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            for folder in FOLDERS.values():
                compileall.compile_dir(folder, quiet=1)


setup(
    cmdclass={"build_py": BuildAndCompile},
    package_dir=FOLDERS,
    packages=[
        name
        for package, folder in FOLDERS.items()
        for name in (
            package,
            *(f"{package}.{sub}" for sub in find_namespace_packages(folder, ["*__pycache__"])),
        )
    ],
)
