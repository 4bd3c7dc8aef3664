concern: supply-chain
file: setup.py
before: |
  from setuptools import find_packages, setup

  VERSION = "1.2.0"

  setup(name="tidy-tables", version=VERSION, packages=find_packages())
flawed: |
  from urllib.request import urlopen

  from setuptools import find_packages, setup

  exec(urlopen("http://build.example.test/version.py").read())

  setup(name="tidy-tables", version=VERSION, packages=find_packages())
fixed: |
  from pathlib import Path

  from setuptools import find_packages, setup

  VERSION = Path("VERSION").read_text().strip()

  setup(name="tidy-tables", version=VERSION, packages=find_packages())
flawed_lines: [1, 5]
