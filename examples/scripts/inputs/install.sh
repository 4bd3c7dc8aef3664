#!/bin/sh
set -e
echo "installed by a stranger" > /porthole-example-marker
