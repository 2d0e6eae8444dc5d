# What tools/run, tools/test and .ci/run share. Source it.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Installs whichever of the named Debian packages are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed for you. See tools/packages for what Sheaf needs." >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
  local packages
  mapfile -t packages < <(grep -v '^#' "$root/tools/packages")
  install_packages "${packages[@]}"
}

# Builds a target into build/, first installing and configuring what is missing.
build() {
  install_build_packages
  [[ -f $root/build/build.ninja || -f $root/build/Makefile ]] || cmake -S "$root" -B "$root/build" -G Ninja >&2
  cmake --build "$root/build" --parallel "$(nproc)" --target "$1" >&2
}
