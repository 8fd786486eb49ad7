#!/usr/bin/env bash
# Runs the papers' experiments at the sizes in docs/papers.md. Delete a result to measure it again.
set -euo pipefail
results=$(cd "$(dirname "$0")" && pwd)
cd "${COVIDVIZ_DATA:?Set COVIDVIZ_DATA to the folder that holds cxr, ct and cmsc678.}"

measure() {
  local file="$results/$2-$1.json"
  shift
  test -e "$file" && return
  covidviz experiment "$@" --json >"$file.part"
  mv "$file.part" "$file"
}

# The scans that measure the shipped models stay out of these runs.
fitting="--split train --split val"
paper_films="cxr $fitting --leave-out nih --leave-out rsna --leave-out jsrt --leave-out radiography"
paper_films+=" --leave-out cohen/normal --leave-out cohen/pneumonia"

for name in label-leak cross-validation training-share cnn-baselines; do
  measure cmsc678-3 $name cmsc678 --leave-out pneumonia_vir
  measure cmsc678-4 $name cmsc678
  measure cohen-kermany $name $paper_films --scans 240
  measure soares $name ct $fitting --leave-out ucsd --leave-out medseg --scans 160
  measure ucsd $name ct $fitting --leave-out soares --leave-out medseg --scans 160
done
measure ct cross-dataset ct $fitting --leave-out medseg --scans 400
for name in siamese-results siamese-ablation; do
  measure cohen-kermany $name $paper_films --scans 600 --size 64 --epochs 20
done
