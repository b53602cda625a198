"""Compiles an editable install to bytecode, as pip does any other.

Where Python may not write bytecode itself, every start would otherwise compile the whole package.
"""

import compileall

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildAndCompile(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            for directory in self.package_dir.values():
                compileall.compile_dir(directory, quiet=1)


setup(cmdclass={"build_py": BuildAndCompile})
