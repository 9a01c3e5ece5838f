# shellcheck shell=bash
# The Debian packages that each task needs, and how to get the missing ones. Sourced by the other scripts.

# shellcheck disable=SC2034
build_packages=(g++ cmake ninja-build ccache mold libboost-dev libcli11-dev libeigen3-dev libfmt-dev
  libjs-chart.js libkainjow-mustache-dev libpugixml-dev nlohmann-json3-dev libtomlplusplus-dev libyaml-dev
  rapidjson-dev zlib1g-dev)
measure_packages=("${build_packages[@]}" libopenmpi-dev openmpi-bin)
test_packages=("${measure_packages[@]}" libgtest-dev libgmock-dev libbenchmark-dev python3 iproute2
  chromium fonts-dejavu-core dpkg-dev file groff-base zsh python3-jsonschema python3-yaml)
sanitizer_packages=(clang-22 libclang-rt-22-dev libomp-22-dev)
fuzz_packages=("${build_packages[@]}" "${sanitizer_packages[@]}")
mpich_packages=(mpich libmpich-dev)
python_packages=(git pybind11-dev python3-dev python3-venv)
simgrid_packages=(libsimgrid-dev pkg-config time)
lint_packages=("${test_packages[@]}" clang-format-22 clang-tidy-22 shellcheck "${python_packages[@]}")

# Writes to standard error only. Away from Debian it names the packages and lets the build try its luck.
install_missing() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "This is not a Debian system. If the build fails, install the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  local remedy="Install the missing packages as root, then try again: apt-get install ${missing[*]}"
  if [[ $(id -u) == 0 ]]; then
    echo "Installing ${missing[*]}" >&2
  elif command -v sudo >/dev/null; then
    echo "Installing through sudo, which may ask for your password: ${missing[*]}" >&2
    as_root=(sudo)
  else
    echo "$remedy" >&2
    return 2
  fi
  # One unreachable source fails the update, but need not fail the installation.
  "${as_root[@]}" apt-get update --quiet=2 >&2 </dev/null || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --quiet=2 --yes --no-install-recommends \
    "${missing[@]}" >&2 </dev/null || {
    echo "$remedy" >&2
    return 2
  }
}
