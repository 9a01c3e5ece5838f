#!/bin/bash
# Runs Ringside's MPIJobs one round after another, and saves each launcher's log in logs/. Its arguments go to kubectl,
# as in: bash run.sh --namespace acceptance. After an interruption, run it again: it skips the finished rounds.
set -u
cd "$(dirname "$0")" && mkdir -p logs || exit 2
kubectl=(kubectl "$@")
status=0
end_marker='# Launch ended with status '

# Until the last round, a truncated run stands for those to come, so that no verdict on the logs passes.
cat >logs/unfinished.json <<'JSON'
{"schema": 1, "kind": "measurements", "runs": [{"run": "the rest of the plan", "test": "unfinished plan", "could_be": [],
 "status": "truncated", "problem": "run.sh was stopped before its last round; run it again", "points": []}]}
JSON

has_ended() {
  "${kubectl[@]}" get mpijob "$1" -o 'jsonpath={.status.conditions[?(@.status=="True")].type}' | grep -qE 'Succeeded|Failed'
}

remove_round() {
  "${kubectl[@]}" delete --ignore-not-found --cascade=foreground -f "$manifest"
}

# Takes the seconds to wait, the manifest, and its jobs.
run_round() {
  local job unfinished=()
  manifest=$2
  for job in "${@:3}"; do
    grep -qs "$end_marker" "logs/$job.log" || unfinished+=("$job")
  done
  ((${#unfinished[@]} > 0)) || return 0
  trap 'remove_round; exit 130' INT TERM
  remove_round && "${kubectl[@]}" apply -f "$manifest" || exit 2
  local deadline=$((SECONDS + $1))
  for job in "${unfinished[@]}"; do
    until has_ended "$job" || ((SECONDS > deadline)); do sleep 5; done
    "${kubectl[@]}" logs "job/$job-launcher" >"logs/$job.log"
    grep -q "${end_marker}0" "logs/$job.log" || {
      echo "$job failed or never started; see logs/$job.log" >&2
      status=1
    }
  done
  remove_round
}

finish() {
  rm logs/unfinished.json
  exit $status
}
