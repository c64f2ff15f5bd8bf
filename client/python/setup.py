"""Tags the wheel for this platform and every Python from 3.9, since CMake built the module."""

from setuptools import Distribution, setup


class Compiled(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(distclass=Compiled, options={"bdist_wheel": {"py_limited_api": "cp39"}})
