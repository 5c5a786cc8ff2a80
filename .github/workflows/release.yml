name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # A binary needs the C library that it was built with, so Linux builds in an older system.
          - { os: ubuntu-24.04, image: "buildpack-deps:jammy", target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, image: "buildpack-deps:jammy", target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, ending: .exe }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.image }}
    defaults:
      run:
        shell: bash
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      NAME: coalmine-${{ github.ref_name }}-${{ matrix.target }}
      BINARY: target/release/coalmine${{ matrix.ending }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install rustup and pip
        if: matrix.image
        run: |
          apt-get update -qq
          apt-get install -y -qq python3-pip
          curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - run: rustup toolchain install 1.95 --profile minimal
      - uses: actions/setup-python@v6
        if: ${{ !matrix.image }}
        with:
          python-version: "3.12"
      - name: Build the binary and its wheel
        run: |
          pip install "maturin>=1.9,<2"
          maturin build --release --out .
      - name: Check that both run
        run: |
          "$BINARY" demo --out "$RUNNER_TEMP/demo"
          pip install --no-index ./*.whl
          coalmine report "$RUNNER_TEMP/demo" --json >/dev/null
      - name: Pack
        run: |
          mkdir "$NAME"
          cp "$BINARY" README.md LICENSE "$NAME"
          tar -czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: |
            *.tar.gz
            *.whl

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz *.whl > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *.tar.gz *.whl SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
