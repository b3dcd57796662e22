#!/bin/sh
# Installs a Redis server if there is none: conda-forge's, inside the given virtual environment, or else the system's.
set -eu
venv=$1

has() { command -v "$1" >/dev/null 2>&1; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

if has redis-server || has valkey-server || [ -x "$venv/bin/redis-server" ]; then
    exit 0
fi
exec >&2

for conda in micromamba mamba conda; do
    has $conda || continue
    echo "No Redis server is on PATH. Installing conda-forge's in $venv/redis with $conda."
    if $conda create --yes --quiet --prefix "$(cd "$venv" && pwd)/redis" --override-channels -c conda-forge redis-server; then
        ln -sf ../redis/bin/redis-server "$venv/bin/redis-server"
        exit 0
    fi
done

for manager in apt-get dnf apk pacman brew; do
    has $manager || continue
    echo "No Redis server is on PATH. Installing the system's with $manager, which may ask for your password."
    echo "The package may also start a Redis service, which k8snotes neither uses nor needs."
    case $manager in
        apt-get) as_root apt-get update -qq && as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq redis-server ;;
        dnf) as_root dnf install -y valkey || as_root dnf install -y redis ;;
        apk) as_root apk add redis ;;
        pacman) as_root pacman -S --noconfirm valkey ;;
        brew) brew install redis ;;
    esac && exit 0
done

echo "Could not install a Redis server. Put redis-server or valkey-server on PATH, and run make again."
exit 1
