#!/bin/sh
set -e
mkdir -p /tmp/build
echo built > /tmp/build/app
