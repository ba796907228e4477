# shellcheck shell=bash
# ./dev package: the relocatable tarball, in build/package/. Prints its path.

build release programs >&2
rm -rf build/package
# The build's lock prevents a concurrent build from relinking the programs.
flock build/.lock cpack --config build/CPackConfig.cmake -B build/package >&2
rm -r build/package/_CPack_Packages
echo "$ROOT"/build/package/*.tar.gz
