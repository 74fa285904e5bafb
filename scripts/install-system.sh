#!/bin/sh
# Installs the programs that pagecut needs. `make setup` and the Dockerfile both run it.
# Further Debian packages may be given as arguments.
set -eu

packages="chromium-headless-shell chromium-sandbox fontconfig fonts-dejavu-core fonts-liberation fonts-noto-cjk
  libatomic1 libgomp1 postgresql tesseract-ocr tesseract-ocr-chi-sim tesseract-ocr-chi-tra tesseract-ocr-eng tesseract-ocr-jpn $*"
python3 -c 'import ensurepip' 2>/dev/null || packages="$packages python3 python3-venv"

if ! grep -qs '^ID=debian' /etc/os-release; then
  missing=""
  lacks() { missing="$missing\n  - $1"; }
  has() { for program; do command -v "$program" >/dev/null && return; done; return 1; }
  python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
    lacks "Python 3.11 or later, with venv"
  has "${PAGECUT_CHROMIUM:-chromium-headless-shell}" chrome-headless-shell headless_shell ||
    lacks "Chromium's headless shell, on PATH or named in PAGECUT_CHROMIUM (playwright install chromium-headless-shell)"
  has initdb /usr/lib/postgresql/*/bin/initdb || lacks "PostgreSQL 15 or later, with initdb on PATH"
  for language in eng chi_sim chi_tra jpn; do
    tesseract --list-langs 2>/dev/null | grep -qx $language || lacks "Tesseract 5 with the language $language"
  done
  ! has fc-list || [ -n "$(fc-list :lang=zh)" ] || lacks "a font for Chinese and Japanese, such as Noto Sans CJK"
  for package; do has "$package" || lacks "$package"; done
  [ -z "$missing" ] && exit
  printf 'This is not Debian, so install these yourself, then run make again:%b\n' "$missing" >&2
  exit 1
fi

missing=""
for package in $packages; do
  dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null | grep -qx installed ||
    missing="$missing $package"
done
[ -z "$missing" ] && exit

as_root=""
if [ "$(id -u)" != 0 ]; then
  as_root=sudo
  command -v sudo >/dev/null || { echo "There is no sudo. As root, run: apt-get install$missing" >&2; exit 1; }
fi
echo "Installing$missing"
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
