#!/usr/bin/env bash
# Installs what `make test-all` needs beside Python, on Debian. The tests start their own servers.
set -euo pipefail

missing=()
for package in chromium curl docker-compose gcc g++ git libc6-dev \
    mosquitto mosquitto-clients pgbouncer postgresql redis-server \
    arduino-core-avr avr-libc gcc-avr simavr gcc-arm-none-eabi libnewlib-dev; do
    dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing+=("$package")
done
if ((${#missing[@]})); then
    sudo=$([[ $(id -u) == 0 ]] || echo sudo)
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
fi
