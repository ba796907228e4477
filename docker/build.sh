#!/usr/bin/env bash
# docker/build.sh DIRECTORY: the Dockerfile's build step. Writes the image's file system to DIRECTORY.
set -euo pipefail

image=$1
ROOT=$PWD
# shellcheck source=tools/environment.sh
source tools/environment.sh

use_build_environment
cmake --preset release -DTILECAST_TESTS=OFF
cmake --build build --parallel "$(nproc)" --target programs
cmake --install build --component package --prefix "$image/usr"

# The package's system requirements: glibc, the public certificate authorities, and a user.
mapfile -t glibc < <(ldd "$image"/usr/bin/* | grep -v "$image" | grep -o '/[^ ]*' | sort -u)
cp --dereference --parents "${glibc[@]}" /usr/share/doc/{libc6,ca-certificates}/copyright \
  /usr/share/common-licenses/{LGPL-2.1,MPL-2.0} /etc/ssl/certs/ca-certificates.crt "$image"
echo 'tilecast:x:65532:65532::/data:' >"$image/etc/passwd"
echo 'tilecast:x:65532:' >"$image/etc/group"
echo 'hosts: files dns' >"$image/etc/nsswitch.conf"
chmod -R a+rX "$image"
