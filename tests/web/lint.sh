#!/usr/bin/env bash
# Checks the format, the types and the style of the web page's code. With --fix, it first mends what
# the tools can.
set -euo pipefail
cd "$(dirname "$0")/../.."

tools=tests/web
[[ $tools/node_modules/.package-lock.json -nt $tools/package-lock.json ]] ||
    npm ci --prefix "$tools" --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null
PATH=$PWD/$tools/node_modules/.bin:$PATH

scripts=(client/web/*.js client/web/views/*.js)
format=--check fix=()
[[ ${1-} != --fix ]] || format=--write fix=(--fix)

eslint --config "$tools/eslint.config.js" "${fix[@]}" "${scripts[@]}"
prettier --config "$tools/prettier.json" --log-level warn "$format" "${scripts[@]}" client/web/*.css
tsc --project "$tools"
