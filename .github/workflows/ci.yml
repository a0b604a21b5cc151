name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: lint and test, python: "3.11", command: bash .ci/run }
          - { name: oldest dependencies, python: "3.11", command: scripts/release.sh oldest }
          - { name: sanitizers, python: "3.13", command: scripts/sanitize.sh }
    name: ${{ matrix.name }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: ${{ matrix.command }}
