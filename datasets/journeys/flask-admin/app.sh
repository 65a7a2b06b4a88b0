#!/usr/bin/env bash
# Flask-Admin on a ferry company's records, served on 127.0.0.1. usage: app.sh install|seed|start|reset|stop
set -euo pipefail
SITE=$(cd "$(dirname "$0")/site" && pwd)
export APP_HOME=${APP_HOME:-${TMPDIR:-/tmp}/envbuild-apps/flask-admin} PYTHONDONTWRITEBYTECODE=1
FLASK=("$APP_HOME/venv/bin/flask" --app "$SITE/ferries.py")
PORT=18142

answers() { curl -fs -o /dev/null "http://127.0.0.1:$PORT/admin/login/"; }
install() {
  python3 -m venv "$APP_HOME/venv"
  "$APP_HOME/venv/bin/pip" install -q -r "$SITE/requirements.txt"
}
start() {
  if answers; then return; fi
  setsid "${FLASK[@]}" run --host 127.0.0.1 --port $PORT --no-reload </dev/null >"$APP_HOME/log" 2>&1 &
  echo $! >"$APP_HOME/pid"
  for _ in {1..100}; do answers && return; sleep 0.3; done
  echo "no answer; see $APP_HOME/log" >&2
  return 1
}
stop() {
  if [ -f "$APP_HOME/pid" ]; then
    kill "$(<"$APP_HOME/pid")" 2>/dev/null || true
    rm "$APP_HOME/pid"
    for _ in {1..50}; do answers || break; sleep 0.1; done
  fi
}
seed() { stop; "${FLASK[@]}" seed; }
reset() { seed; start; }

case ${1:-} in
  install | seed | start | reset | stop) "$1" ;;
  *) echo "usage: $0 install|seed|start|reset|stop" >&2; exit 2 ;;
esac
