# Builds AWS's EFA modules in the builder image: `sh build_driver.sh efa [efa_nv_peermem]`. Inputs are build arguments.
#
# recipe.py embeds this file in the Dockerfile, less its indentation, blank lines and whole-line comments. Those are
# free to change. Anything else changes the image tag, which reloads the driver on every node.
# No string may span lines. No here-document may appear, as Dockerfile parsers would claim it, and no double dollar
# sign, which Kubernetes halves when it passes an OpenShift Build to its pod.
set -eu
umask 022
export LC_ALL=C

work=/efa-stack
kernel=${KERNEL_FULL_VERSION:-}
in_tree=/lib/modules/$kernel
output=$work/image/lib/modules/$kernel

fail() {
    printf "efa-stack: %s\n" "$*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

check_builder() {
    [ -n "$kernel" ] || fail "the build argument KERNEL_FULL_VERSION is not set"
    missing=
    for program in cpio curl depmod flock gzip make modinfo modprobe rpm2cpio sha256sum tar; do
        has "$program" || missing="$missing $program"
    done
    [ -z "$missing" ] || fail "the builder image lacks these programs:$missing"
    [ -f "$in_tree/build/Makefile" ] ||
        fail "the builder image has no headers for kernel $kernel in $in_tree/build. Use one made for that kernel"
}

# download WHAT URL SHA256 FILE
download() {
    curl --fail --silent --show-error --location --globoff --proto =http,https \
        --retry 3 --connect-timeout 30 --speed-time 120 --output "$4" --url "$2" ||
        fail "cannot download $1 from $2. Check the URL and the proxy, or use a mirror"
    found=$(sha256sum "$4" | cut -d " " -f 1)
    [ "$found" = "$3" ] || fail "wrong checksum for $1 from $2: expected SHA-256 $3, found $found"
}

install_cmake_from_mirror() {
    download cmake "$EFA_CMAKE_URL" "${EFA_CMAKE_SHA256:-}" cmake.tar.gz
    mkdir cmake
    tar -xzf cmake.tar.gz -C cmake --strip-components=1 --no-same-owner && cmake/bin/cmake --version ||
        fail "the archive at $EFA_CMAKE_URL holds no bin/cmake that runs on $(uname -m)"
    PATH=$work/cmake/bin:$PATH
}

install_cmake_from_packages() {
    if has dnf; then
        # An image may list repositories that need an entitlement or that only its maker can reach.
        dnf install -y --setopt="*.skip_if_unavailable=1" cmake
    elif has microdnf; then
        microdnf install -y cmake
    elif has yum; then
        yum install -y cmake
    elif has apt-get; then
        apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends cmake
    fi
}

provide_cmake() {
    if has cmake; then
        return
    elif [ -n "${EFA_CMAKE_URL:-}" ]; then
        install_cmake_from_mirror
    else
        install_cmake_from_packages && has cmake ||
            fail "the builder image has no cmake and cannot install it. Set a cmake mirror, or use an image with cmake"
    fi
}

cap_parallelism() {
    [ "$EFA_BUILD_JOBS" -ge 1 ] || fail "the build argument EFA_BUILD_JOBS is $EFA_BUILD_JOBS, not a number from 1 up"
    EFA_REAL_MAKE=$(command -v make)
    export EFA_REAL_MAKE
    mkdir bin slots
    cp capped_make.sh bin/make
    chmod +x bin/make
    PATH=$work/bin:$PATH
}

# Lists the installer's RPMs of one package, best first: the kernel's own distribution, the RHEL family, any other.
# The digit after the name keeps efa-config, efa-profile and the like out.
list_rpms() {
    distribution=$(printf "%s\n" "$kernel" | sed -nE "s/.*\.((el|amzn)[0-9]+).*/\1/p")
    for release in "\.${distribution}[._]" "\.el[0-9]" ""; do
        grep -E "(^|/)$1-[0-9][^/]*${release}[^/]*\.rpm$" installer.list | sort
    done
}

# Leaves the source of a module in a directory of its name.
# The RPMs hold source only, so one of any architecture will do. An RPM without it is passed over.
unpack_source() {
    package=$(printf "%s" "$1" | tr _ -)
    for rpm in $(list_rpms "$package"); do
        rm -rf unpacked
        mkdir unpacked
        tar -xzOf installer.tar.gz -- "$rpm" >package.rpm
        rpm2cpio package.rpm | (cd unpacked && cpio -idm --quiet --no-absolute-filenames) || continue
        for source in unpacked/usr/src/*; do
            if [ -f "$source/CMakeLists.txt" ]; then
                printf "Building %s from %s\n" "$1" "$rpm"
                mv "$source" "$1"
                return
            fi
        done
    done
    fail "the installer holds no $package-VERSION RPM with the source of $1. Use another installer version"
}

compile() {
    mkdir -p "$1/build" "$output/extra"
    # The policy variable lets CMake 4 configure drivers before 2.15.2; older CMake ignores it.
    (cd "$1/build" && CMAKE_POLICY_VERSION_MINIMUM=3.5 cmake "-DKERNEL_VER=$kernel" ..) ||
        fail "cannot configure $1 for kernel $kernel. The cmake output is above"
    make -C "$1/build" -j "$EFA_BUILD_JOBS" && cp "$1/build/src/$1.ko" "$output/extra/" ||
        fail "$1 does not compile for kernel $kernel. The errors are above; a newer installer may support this kernel"
    built_for=$(modinfo -F vermagic "$output/extra/$1.ko" | cut -d " " -f 1)
    [ "$built_for" = "$kernel" ] || fail "$1 was built for kernel $built_for, not $kernel. Check the builder image"
}

# KMM's worker mounts the node's modules where the link points, so the index made here holds there.
index_modules() {
    ln -s "$in_tree" "$output/host"
    for list in modules.order modules.builtin modules.builtin.modinfo; do
        [ ! -f "$in_tree/$list" ] || cp "$in_tree/$list" "$output/"
    done
    # The link also exposes the in-tree efa.ko. This order makes ours win, whatever the builder image's own says.
    echo "search extra built-in" >depmod.conf
    # depmod 30 crashes on a configuration path that has no directory.
    depmod -C "$work/depmod.conf" -b "$work/image" "$kernel" || fail "depmod failed for kernel $kernel"
}

# depmod succeeds even when it finds none of a module's dependencies.
check_dependencies() {
    modprobe -C /dev/null -d "$work/image" -S "$kernel" --show-depends "$1" >loads || true
    grep -qF "$output/extra/$1.ko" loads || fail "modprobe does not pick the $1 that was built"
    for needed in $(modinfo -F depends "$output/extra/$1.ko" | tr , " "); do
        grep -qF "/$needed.ko" loads ||
            fail "$1 needs $needed, which the builder image lacks in $in_tree. Install the modules of that kernel in it"
    done
}

# KMM loads from the directory with the kernel's raw name (+rt) but signs in the one with its normalised name (_rt).
link_normalised_name() {
    normalised=$(printf "%s" "$kernel" | tr -c "A-Za-z0-9._-" _)
    [ "$normalised" = "$kernel" ] || ln -s "$kernel" "$work/image/lib/modules/$normalised"
}

cd "$work"
check_builder
download "the EFA installer" "${EFA_INSTALLER_URL:-}" "${EFA_INSTALLER_SHA256:-}" installer.tar.gz
tar -tzf installer.tar.gz >installer.list || fail "the file at $EFA_INSTALLER_URL is not a tar.gz archive"
for module in "$@"; do
    unpack_source "$module"
done
# kaniko snapshots this stage, and the installer is by far the largest thing in it.
rm installer.tar.gz
provide_cmake
cap_parallelism
for module in "$@"; do
    compile "$module"
done
index_modules
for module in "$@"; do
    check_dependencies "$module"
done
link_normalised_name
