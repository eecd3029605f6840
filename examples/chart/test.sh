#!/bin/sh
# Takes the chart through a release's life. Run it as: kubetwin run -- ./test.sh
set -eu
chart=$(dirname "$0")/web

expect_ready() {
  found=$(kubectl get deployment shop -o 'jsonpath={.status.readyReplicas} of {..image}')
  [ "$found" = "$1" ] || { echo "expected $1, found $found" >&2; exit 1; }
}

helm install shop "$chart" --wait
expect_ready '2 of example.test/web:1'

helm upgrade shop "$chart" --wait --set image=example.test/web:2,replicas=3
expect_ready '3 of example.test/web:2'

# The annotation makes the new pods fail, so this upgrade must too.
if helm upgrade shop "$chart" --wait --timeout 3s --no-hooks --set 'podAnnotations.kubetwin\.dev/fail=ImagePull'; then
  echo 'an upgrade to pods that cannot start succeeded' >&2
  exit 1
fi

helm rollback shop 1 --wait
expect_ready '2 of example.test/web:1'

helm test shop
helm uninstall shop --wait
