#!/usr/bin/env bash
# Puts the themes that bench/made_pages.py fills, and their generators, in a folder. Needs npm and python3-venv.
set -euo pipefail
mkdir -p "${1:?give a folder for the tools}"
cd "$1"

python3 -m venv venv
venv/bin/pip install --quiet mkdocs-material sphinx sphinx-rtd-theme furo myst-parser 'pelican[markdown]'
npm install --prefix . --no-audit --no-fund --legacy-peer-deps --ignore-scripts hexo@7 \
    hexo-renderer-{ejs,pug,stylus,marked} hexo-theme-{landscape,butterfly,solitude} \
    startbootstrap-{clean-blog,blog-post,shop-item,modern-business,business-casual,simple-sidebar}
