# shellcheck shell=bash
# ./dev package: one relocatable tree, as a tarball and as a Debian package.

package() {
    need_packages package
    build release
    rm -f build/kprof-*.tar.gz build/kprof_*.deb
    cpack --config build/release/CPackConfig.cmake -B build/release/packages >/dev/null
    mv build/release/packages/kprof[-_]* build/
    ls -l build/kprof-*.tar.gz build/kprof_*.deb
}
