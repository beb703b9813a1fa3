# Builds the sdist, then every wheel from it, and keeps them as artifacts. Publishing is a manual step.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist
          if-no-files-found: error

  wheel:
    needs: sdist
    name: ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TRY_THE_WHEEL: |
        python -m pip install dist/*.whl pytest pytest-timeout pytest-xdist
        grayzone demo
        cd checkout
        python -m pytest tests/thresholds tests/calibration tests/inference tests/rules tests/service
        python -m pip install "$(echo ../dist/*.whl)[report]" openpyxl pandas
        python -m pytest tests/cli tests/test_parsers.py tests/test_stored_files.py
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v8
        with:
          name: sdist
          path: sdist
      - name: Unpack the sdist
        run: tar --extract --gzip --strip-components=1 --file sdist/*.tar.gz
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          args: --release --locked --out dist
          manylinux: ${{ endsWith(matrix.target, 'musl') && 'musllinux_1_2' || 'auto' }}
      # Only for the tests, and only now, so that the build cannot use a file that the sdist lacks.
      - uses: actions/checkout@v6
        with:
          path: checkout
      - name: Run the demo and the tests with the wheel
        if: ${{ !endsWith(matrix.target, 'musl') }}
        run: bash -ec "$TRY_THE_WHEEL"
      - name: Run the demo and the tests with the wheel, on Alpine
        if: ${{ endsWith(matrix.target, 'musl') }}
        run: docker run --rm --volume "$PWD:/io" --workdir /io python:3.12-alpine sh -ec "$TRY_THE_WHEEL"
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.target }}
          path: dist
          if-no-files-found: error
