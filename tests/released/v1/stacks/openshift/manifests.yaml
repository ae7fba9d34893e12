# Recorded by tools/release. Do not edit.
cluster-namespace-efa-system:
  apiVersion: v1
  kind: Namespace
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/cluster, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {pod-security.kubernetes.io/audit: privileged, pod-security.kubernetes.io/enforce: privileged, pod-security.kubernetes.io/warn: privileged}
    name: efa-system
efa-dockerfile:
  apiVersion: v1
  data:
    dockerfile: |
      ARG DTK_AUTO
      ARG KERNEL_FULL_VERSION
      FROM ${DTK_AUTO} AS builder
      USER 0
      RUN mkdir -p /efa-stack && printf '%s\n' >/efa-stack/capped_make.sh \
        '#!/bin/sh' \
        'if [ -z "$MAKELEVEL" ]; then' \
        'exec 8>/efa-stack/slots/queue' \
        'flock 8' \
        slot=0 \
        'until exec 9>"/efa-stack/slots/$slot" && flock -n 9; do' \
        'slot=$(((slot + 1) % EFA_BUILD_JOBS))' \
        '[ "$slot" -ne 0 ] || sleep 0.1' \
        done \
        'exec 8>&-' \
        fi \
        'exec "$EFA_REAL_MAKE" "$@"' \
        && printf '%s\n' >/efa-stack/build_driver.sh \
        'set -eu' \
        'umask 022' \
        'export LC_ALL=C' \
        work=/efa-stack \
        'kernel=${KERNEL_FULL_VERSION:-}' \
        'in_tree=/lib/modules/$kernel' \
        'output=$work/image/lib/modules/$kernel' \
        'fail() {' \
        'printf "efa-stack: %s\n" "$*" >&2' \
        'exit 1' \
        '}' \
        'has() {' \
        'command -v "$1" >/dev/null' \
        '}' \
        'check_builder() {' \
        '[ -n "$kernel" ] || fail "the build argument KERNEL_FULL_VERSION is not set"' \
        missing= \
        'for program in cpio curl depmod flock gzip make modinfo modprobe rpm2cpio sha256sum tar; do' \
        'has "$program" || missing="$missing $program"' \
        done \
        '[ -z "$missing" ] || fail "the builder image lacks these programs:$missing"' \
        '[ -f "$in_tree/build/Makefile" ] ||' \
        'fail "the builder image has no headers for kernel $kernel in $in_tree/build. Use one made for that kernel"' \
        '}' \
        'download() {' \
        'curl --fail --silent --show-error --location --globoff --proto =http,https \' \
        '--retry 3 --connect-timeout 30 --speed-time 120 --output "$4" --url "$2" ||' \
        'fail "cannot download $1 from $2. Check the URL and the proxy, or use a mirror"' \
        'found=$(sha256sum "$4" | cut -d " " -f 1)' \
        '[ "$found" = "$3" ] || fail "wrong checksum for $1 from $2: expected SHA-256 $3, found $found"' \
        '}' \
        'install_cmake_from_mirror() {' \
        'download cmake "$EFA_CMAKE_URL" "${EFA_CMAKE_SHA256:-}" cmake.tar.gz' \
        'mkdir cmake' \
        'tar -xzf cmake.tar.gz -C cmake --strip-components=1 --no-same-owner && cmake/bin/cmake --version ||' \
        'fail "the archive at $EFA_CMAKE_URL holds no bin/cmake that runs on $(uname -m)"' \
        'PATH=$work/cmake/bin:$PATH' \
        '}' \
        'install_cmake_from_packages() {' \
        'if has dnf; then' \
        'dnf install -y --setopt="*.skip_if_unavailable=1" cmake' \
        'elif has microdnf; then' \
        'microdnf install -y cmake' \
        'elif has yum; then' \
        'yum install -y cmake' \
        'elif has apt-get; then' \
        'apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends cmake' \
        fi \
        '}' \
        'provide_cmake() {' \
        'if has cmake; then' \
        return \
        'elif [ -n "${EFA_CMAKE_URL:-}" ]; then' \
        install_cmake_from_mirror \
        else \
        'install_cmake_from_packages && has cmake ||' \
        'fail "the builder image has no cmake and cannot install it. Set a cmake mirror, or use an image with cmake"' \
        fi \
        '}' \
        'cap_parallelism() {' \
        '[ "$EFA_BUILD_JOBS" -ge 1 ] || fail "the build argument EFA_BUILD_JOBS is $EFA_BUILD_JOBS, not a number from 1 up"' \
        'EFA_REAL_MAKE=$(command -v make)' \
        'export EFA_REAL_MAKE' \
        'mkdir bin slots' \
        'cp capped_make.sh bin/make' \
        'chmod +x bin/make' \
        'PATH=$work/bin:$PATH' \
        '}' \
        'list_rpms() {' \
        'distribution=$(printf "%s\n" "$kernel" | sed -nE "s/.*\.((el|amzn)[0-9]+).*/\1/p")' \
        'for release in "\.${distribution}[._]" "\.el[0-9]" ""; do' \
        'grep -E "(^|/)$1-[0-9][^/]*${release}[^/]*\.rpm$" installer.list | sort' \
        done \
        '}' \
        'unpack_source() {' \
        'package=$(printf "%s" "$1" | tr _ -)' \
        'for rpm in $(list_rpms "$package"); do' \
        'rm -rf unpacked' \
        'mkdir unpacked' \
        'tar -xzOf installer.tar.gz -- "$rpm" >package.rpm' \
        'rpm2cpio package.rpm | (cd unpacked && cpio -idm --quiet --no-absolute-filenames) || continue' \
        'for source in unpacked/usr/src/*; do' \
        'if [ -f "$source/CMakeLists.txt" ]; then' \
        'printf "Building %s from %s\n" "$1" "$rpm"' \
        'mv "$source" "$1"' \
        return \
        fi \
        done \
        done \
        'fail "the installer holds no $package-VERSION RPM with the source of $1. Use another installer version"' \
        '}' \
        'compile() {' \
        'mkdir -p "$1/build" "$output/extra"' \
        '(cd "$1/build" && CMAKE_POLICY_VERSION_MINIMUM=3.5 cmake "-DKERNEL_VER=$kernel" ..) ||' \
        'fail "cannot configure $1 for kernel $kernel. The cmake output is above"' \
        'make -C "$1/build" -j "$EFA_BUILD_JOBS" && cp "$1/build/src/$1.ko" "$output/extra/" ||' \
        'fail "$1 does not compile for kernel $kernel. The errors are above; a newer installer may support this kernel"' \
        'built_for=$(modinfo -F vermagic "$output/extra/$1.ko" | cut -d " " -f 1)' \
        '[ "$built_for" = "$kernel" ] || fail "$1 was built for kernel $built_for, not $kernel. Check the builder image"' \
        '}' \
        'index_modules() {' \
        'ln -s "$in_tree" "$output/host"' \
        'for list in modules.order modules.builtin modules.builtin.modinfo; do' \
        '[ ! -f "$in_tree/$list" ] || cp "$in_tree/$list" "$output/"' \
        done \
        'echo "search extra built-in" >depmod.conf' \
        'depmod -C "$work/depmod.conf" -b "$work/image" "$kernel" || fail "depmod failed for kernel $kernel"' \
        '}' \
        'check_dependencies() {' \
        'modprobe -C /dev/null -d "$work/image" -S "$kernel" --show-depends "$1" >loads || true' \
        'grep -qF "$output/extra/$1.ko" loads || fail "modprobe does not pick the $1 that was built"' \
        'for needed in $(modinfo -F depends "$output/extra/$1.ko" | tr , " "); do' \
        'grep -qF "/$needed.ko" loads ||' \
        'fail "$1 needs $needed, which the builder image lacks in $in_tree. Install the modules of that kernel in it"' \
        done \
        '}' \
        'link_normalised_name() {' \
        'normalised=$(printf "%s" "$kernel" | tr -c "A-Za-z0-9._-" _)' \
        '[ "$normalised" = "$kernel" ] || ln -s "$kernel" "$work/image/lib/modules/$normalised"' \
        '}' \
        'cd "$work"' \
        check_builder \
        'download "the EFA installer" "${EFA_INSTALLER_URL:-}" "${EFA_INSTALLER_SHA256:-}" installer.tar.gz' \
        'tar -tzf installer.tar.gz >installer.list || fail "the file at $EFA_INSTALLER_URL is not a tar.gz archive"' \
        'for module in "$@"; do' \
        'unpack_source "$module"' \
        done \
        'rm installer.tar.gz' \
        provide_cmake \
        cap_parallelism \
        'for module in "$@"; do' \
        'compile "$module"' \
        done \
        index_modules \
        'for module in "$@"; do' \
        'check_dependencies "$module"' \
        done \
        link_normalised_name
      ARG KERNEL_FULL_VERSION
      ARG EFA_INSTALLER_URL
      ARG EFA_INSTALLER_SHA256
      ARG EFA_CMAKE_URL=
      ARG EFA_CMAKE_SHA256=
      ARG EFA_BUILD_JOBS=4
      RUN sh /efa-stack/build_driver.sh efa
      FROM registry.access.redhat.com/ubi9/ubi-minimal:latest
      COPY --from=builder /efa-stack/image/ /opt/
      # build 136496602
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: aws-efa-kmm-dockerfile
    namespace: efa-system
efa-loader-account:
  apiVersion: v1
  kind: ServiceAccount
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: aws-efa-loader
    namespace: efa-system
efa-loader-grant:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: aws-efa-loader-privileged
    namespace: efa-system
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'system:openshift:scc:privileged'}
  subjects:
  - {kind: ServiceAccount, name: aws-efa-loader, namespace: efa-system}
efa-module:
  apiVersion: kmm.sigs.x-k8s.io/v1beta1
  kind: Module
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: aws-efa
    namespace: efa-system
  spec:
    imageRebuildTriggerGeneration: 136496602
    moduleLoader:
      container:
        inTreeModulesToRemove: [efa]
        kernelMappings:
        - build:
            buildArgs:
            - {name: EFA_BUILD_JOBS, value: '4'}
            - {name: EFA_INSTALLER_SHA256, value: 83993044fa4df3dc2f8b5c2f7051d61b9689441be023a2c92ea51d3f53f2465c}
            - {name: EFA_INSTALLER_URL, value: 'https://efa-installer.amazonaws.com/aws-efa-installer-1.51.0.tar.gz'}
            dockerfileConfigMap: {name: aws-efa-kmm-dockerfile}
            selector: {kubernetes.io/arch: amd64}
          containerImage: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:${KERNEL_FULL_VERSION}-6b985a3938
          regexp: ^5\.14\..*\.x86_64(\+.*)?$
        - build:
            buildArgs:
            - {name: EFA_BUILD_JOBS, value: '4'}
            - {name: EFA_INSTALLER_SHA256, value: 83993044fa4df3dc2f8b5c2f7051d61b9689441be023a2c92ea51d3f53f2465c}
            - {name: EFA_INSTALLER_URL, value: 'https://efa-installer.amazonaws.com/aws-efa-installer-1.51.0.tar.gz'}
            dockerfileConfigMap: {name: aws-efa-kmm-dockerfile}
            selector: {kubernetes.io/arch: amd64}
          containerImage: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:${KERNEL_FULL_VERSION}-6b985a3938
          regexp: ^.*\.x86_64(\+.*)?$
        - build:
            buildArgs:
            - {name: EFA_BUILD_JOBS, value: '4'}
            - {name: EFA_INSTALLER_SHA256, value: 83993044fa4df3dc2f8b5c2f7051d61b9689441be023a2c92ea51d3f53f2465c}
            - {name: EFA_INSTALLER_URL, value: 'https://efa-installer.amazonaws.com/aws-efa-installer-1.51.0.tar.gz'}
            dockerfileConfigMap: {name: aws-efa-kmm-dockerfile}
            selector: {kubernetes.io/arch: arm64}
          containerImage: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:${KERNEL_FULL_VERSION}-6b985a3938
          regexp: ^.*\.aarch64(\+.*)?$
        modprobe: {moduleName: efa}
      serviceAccountName: aws-efa-loader
    selector: {feature.node.kubernetes.io/fms.io.efa.present: 'true'}
    tolerations:
    - {operator: Exists}
    - {key: node.kubernetes.io/unschedulable, operator: Exists}
    - {key: node.kubernetes.io/not-ready, operator: Exists}
    - {key: node.kubernetes.io/unreachable, operator: Exists}
    - {key: node.kubernetes.io/disk-pressure, operator: Exists}
    - {key: node.kubernetes.io/memory-pressure, operator: Exists}
    - {key: node.kubernetes.io/pid-pressure, operator: Exists}
efa-plugin:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true', pulumi.com/waitFor: 'jsonpath={.metadata.uid}'}
    name: aws-efa-device-plugin
    namespace: efa-system
  spec:
    selector:
      matchLabels: {efa-stack/pod: aws-efa-device-plugin}
    template:
      metadata:
        annotations: {efa-stack/template: 429f19ce6f, openshift.io/required-scc: aws-efa-device-plugin}
        labels: {efa-stack/pod: aws-efa-device-plugin}
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: eks.amazonaws.com/compute-type
                  operator: NotIn
                  values: [auto]
                - key: kubernetes.io/arch
                  operator: In
                  values: [amd64]
        automountServiceAccountToken: false
        containers:
        - command: [/usr/local/bin/ocp-efa-device-plugin]
          image: ghcr.io/foundation-model-stack/ocp-efa-device-plugin:v0.0.1
          name: device-plugin
          resources:
            requests: {cpu: 10m, memory: 20Mi}
          securityContext: {privileged: true, runAsUser: 0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /var/lib/kubelet/device-plugins, name: device-plugins}
          - {mountPath: /dev, name: dev}
        initContainers:
        - command:
          - /bin/sh
          - -c
          - |
            all_there() {
              found=
              for pci in "$1"/bus/pci/devices/*; do
                case "$(cat "$pci/vendor"):$(cat "$pci/device")" in 0x1d0f:0xefa?) ;; *) continue ;; esac
                for verbs in "$pci"/infiniband_verbs/uverbs*; do
                  [ -e "$2/infiniband/${verbs##*/}" ] || return 1
                done
                found=yes
              done
              [ -n "$found" ]
            }
            until all_there "$1" "$2"; do echo "waiting for the EFA driver"; sleep 2; done
          - wait-for-devices
          - /sys
          - /dev
          image: ghcr.io/foundation-model-stack/ocp-efa-device-plugin:v0.0.1
          name: wait-for-devices
          resources:
            requests: {cpu: 10m, memory: 20Mi}
          securityContext: {privileged: true, runAsUser: 0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /dev, name: dev}
        nodeSelector: {feature.node.kubernetes.io/fms.io.efa.present: 'true', kmm.node.kubernetes.io/efa-system.aws-efa.ready: ''}
        priorityClassName: system-node-critical
        serviceAccountName: efa-device-plugin
        tolerations:
        - {operator: Exists}
        volumes:
        - hostPath: {path: /var/lib/kubelet/device-plugins}
          name: device-plugins
        - hostPath: {path: /dev}
          name: dev
    updateStrategy:
      rollingUpdate: {maxUnavailable: 100%}
      type: RollingUpdate
efa-plugin-account:
  apiVersion: v1
  kind: ServiceAccount
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: efa-device-plugin
    namespace: efa-system
efa-record:
  apiVersion: v1
  data: {settings: '{"devicePlugin": {}, "driver": {"buildAttempt": 0, "buildJobs": 4, "futureKernels": true, "installerVersion": "1.51.0", "overrides": [], "peerMemory": false, "proxy": {}}, "enabled": true, "imagePullSecrets": [], "name": "aws", "namespace": "efa-system", "nodeSelector": {}, "tolerations": [{"operator": "Exists"}], "tuning": {"hugePages": 0, "lockedMemory": false}, "wait": {"minDevicesPerNode": 1, "minReadyPercent": 95}}'}
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {efa-stack/record: efa}
    name: efa-stack-efa
    namespace: efa-system
efa-rule:
  apiVersion: nfd.k8s-sigs.io/v1alpha1
  kind: NodeFeatureRule
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: aws
    namespace: efa-system
  spec:
    rules:
    - labels: {feature.node.kubernetes.io/fms.io.efa.present: 'true'}
      labelsTemplate: feature.node.kubernetes.io/fms.io.efa.count={{ len .pci.device }}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          device:
            op: In
            value: [efa0, efa1, efa2, efa3, efa4, efa5, efa6, efa7, efa8, efa9, efaa, efab, efac, efad, efae, efaf]
          vendor:
            op: In
            value: [1d0f]
      name: efa
    - labelsTemplate: feature.node.kubernetes.io/fms.io.dev.count={{ len .pci.device }}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          vendor: {op: Exists}
      name: pci-devices
    - labels: {feature.node.kubernetes.io/fms.io.efa.device: efa0}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          device:
            op: In
            value: [efa0]
          vendor:
            op: In
            value: [1d0f]
      name: efa0
    - labels: {feature.node.kubernetes.io/fms.io.efa.device: efa1}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          device:
            op: In
            value: [efa1]
          vendor:
            op: In
            value: [1d0f]
      name: efa1
    - labels: {feature.node.kubernetes.io/fms.io.efa.device: efa2}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          device:
            op: In
            value: [efa2]
          vendor:
            op: In
            value: [1d0f]
      name: efa2
    - labels: {feature.node.kubernetes.io/fms.io.efa.device: efa3}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          device:
            op: In
            value: [efa3]
          vendor:
            op: In
            value: [1d0f]
      name: efa3
    - labels: {feature.node.kubernetes.io/fms.io.efa.device: efa4}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          device:
            op: In
            value: [efa4]
          vendor:
            op: In
            value: [1d0f]
      name: efa4
    - labels: {feature.node.kubernetes.io/fms.io.efa.scan: 1b956a3753}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          vendor: {op: Exists}
      name: aws-scan
efa-scc:
  allowHostDirVolumePlugin: true
  allowHostIPC: false
  allowHostNetwork: false
  allowHostPID: false
  allowHostPorts: false
  allowPrivilegeEscalation: true
  allowPrivilegedContainer: true
  allowedCapabilities: []
  apiVersion: security.openshift.io/v1
  defaultAddCapabilities: []
  fsGroup: {type: RunAsAny}
  groups: []
  kind: SecurityContextConstraints
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: aws-efa-device-plugin
  priority: 0
  readOnlyRootFilesystem: false
  requiredDropCapabilities: []
  runAsUser: {type: MustRunAs, uid: 0}
  seLinuxContext: {type: RunAsAny}
  supplementalGroups: {type: RunAsAny}
  users: ['system:serviceaccount:efa-system:efa-device-plugin']
  volumes: [hostPath]
