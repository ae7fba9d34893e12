# Recorded by tools/release. Do not edit.
cluster-namespace-efa-system:
  apiVersion: v1
  kind: Namespace
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/cluster, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {pod-security.kubernetes.io/audit: privileged, pod-security.kubernetes.io/enforce: privileged, pod-security.kubernetes.io/warn: privileged}
    name: efa-system
cluster-namespace-gpu-system:
  apiVersion: v1
  kind: Namespace
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/cluster, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {pod-security.kubernetes.io/audit: privileged, pod-security.kubernetes.io/enforce: privileged, pod-security.kubernetes.io/warn: privileged}
    name: gpu-system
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
  data: {settings: '{"devicePlugin": {}, "driver": {"buildAttempt": 0, "buildJobs": 4, "futureKernels": true, "overrides": [], "peerMemory": false, "proxy": {}}, "enabled": true, "imagePullSecrets": [], "name": "aws", "namespace": "efa-system", "nodeSelector": {}, "tolerations": [{"operator": "Exists"}], "tuning": {"hugePages": 0, "lockedMemory": false}, "wait": {"minDevicesPerNode": 1, "minReadyPercent": 100}}'}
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
gpu-container-toolkit-account:
  apiVersion: v1
  kind: ServiceAccount
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: nvidia-container-toolkit
    namespace: gpu-system
gpu-container-toolkit-binding:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: efa-stack-nvidia-container-toolkit
    namespace: gpu-system
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: efa-stack-nvidia-container-toolkit}
  subjects:
  - {kind: ServiceAccount, name: nvidia-container-toolkit, namespace: gpu-system}
gpu-container-toolkit-role:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: efa-stack-nvidia-container-toolkit
    namespace: gpu-system
  rules:
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [list]
gpu-container-toolkit-scc:
  allowHostDirVolumePlugin: true
  allowHostIPC: false
  allowHostNetwork: false
  allowHostPID: true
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
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: efa-stack-nvidia-container-toolkit
  priority: 0
  readOnlyRootFilesystem: false
  requiredDropCapabilities: []
  runAsUser: {type: RunAsAny}
  seLinuxContext: {type: RunAsAny}
  supplementalGroups: {type: RunAsAny}
  users: ['system:serviceaccount:gpu-system:nvidia-container-toolkit']
  volumes: [configMap, emptyDir, hostPath, projected, secret]
gpu-device-plugin-account:
  apiVersion: v1
  kind: ServiceAccount
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: nvidia-device-plugin
    namespace: gpu-system
gpu-device-plugin-binding:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: efa-stack-nvidia-device-plugin
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: efa-stack-nvidia-device-plugin}
  subjects:
  - {kind: ServiceAccount, name: nvidia-device-plugin, namespace: gpu-system}
gpu-device-plugin-role:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: efa-stack-nvidia-device-plugin
  rules:
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, watch]
gpu-device-plugin-scc:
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
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: efa-stack-nvidia-device-plugin
  priority: 0
  readOnlyRootFilesystem: false
  requiredDropCapabilities: []
  runAsUser: {type: RunAsAny}
  seLinuxContext: {type: RunAsAny}
  supplementalGroups: {type: RunAsAny}
  users: ['system:serviceaccount:gpu-system:nvidia-device-plugin']
  volumes: [configMap, emptyDir, hostPath, projected, secret]
gpu-driver-account:
  apiVersion: v1
  kind: ServiceAccount
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: nvidia-driver
    namespace: gpu-system
gpu-driver-binding:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: efa-stack-nvidia-driver
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: efa-stack-nvidia-driver}
  subjects:
  - {kind: ServiceAccount, name: nvidia-driver, namespace: gpu-system}
gpu-driver-role:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: efa-stack-nvidia-driver
  rules:
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, watch, patch, update]
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [get, list]
  - apiGroups: [config.openshift.io]
    resources: [clusterversions]
    verbs: [get, list]
gpu-driver-scc:
  allowHostDirVolumePlugin: true
  allowHostIPC: false
  allowHostNetwork: false
  allowHostPID: true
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
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: efa-stack-nvidia-driver
  priority: 0
  readOnlyRootFilesystem: false
  requiredDropCapabilities: []
  runAsUser: {type: RunAsAny}
  seLinuxContext: {type: RunAsAny}
  supplementalGroups: {type: RunAsAny}
  users: ['system:serviceaccount:gpu-system:nvidia-driver']
  volumes: [configMap, emptyDir, hostPath, projected, secret]
gpu-module-parameters:
  apiVersion: v1
  data: {nvidia-modeset.conf: '', nvidia-uvm.conf: '', nvidia.conf: ''}
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: nvidia-module-parameters
    namespace: gpu-system
gpu-nvidia-container-toolkit:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true', pulumi.com/waitFor: 'jsonpath={.metadata.uid}'}
    labels: {app: nvidia-container-toolkit-daemonset, app.kubernetes.io/component: nvidia-container-toolkit, efa-stack/gpu-part: container-toolkit}
    name: nvidia-container-toolkit
    namespace: gpu-system
  spec:
    selector:
      matchLabels: {efa-stack/pod: nvidia-container-toolkit}
    template:
      metadata:
        annotations: {efa-stack/config: 3f4cb4b8bc, efa-stack/template: a860505be0, kubectl.kubernetes.io/default-container: nvidia-container-toolkit-ctr, openshift.io/required-scc: efa-stack-nvidia-container-toolkit}
        labels: {app: nvidia-container-toolkit-daemonset, app.kubernetes.io/component: nvidia-container-toolkit, efa-stack/gpu-part: container-toolkit, efa-stack/pod: nvidia-container-toolkit}
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: nvidia.com/gpu.deploy.operands
                  operator: NotIn
                  values: ['false']
        containers:
        - command:
          - sh
          - -c
          - |
            until [ -f "$1" ]; do echo "waiting for $1"; sleep 5; done
            set -a
            . "$1"
            sleep "$2"
            exec "$3"
          - sh
          - /run/nvidia/validations/driver-ready
          - '5'
          - nvidia-toolkit
          env:
          - {name: ROOT, value: /usr/local/nvidia}
          - {name: RUNTIME, value: crio}
          - {name: TOOLKIT_PID_FILE, value: /run/nvidia/toolkit/toolkit.pid}
          - {name: CDI_ENABLED, value: 'true'}
          - {name: NVIDIA_CONTAINER_RUNTIME_MODE, value: cdi}
          - {name: NVIDIA_CONTAINER_RUNTIME_MODES_CDI_DEFAULT_KIND, value: management.nvidia.com/gpu}
          - {name: NVIDIA_RUNTIME_SET_AS_DEFAULT, value: 'false'}
          - {name: CRIO_CONFIG_MODE, value: config}
          - {name: NRI_NAMESPACE, value: gpu-system}
          - {name: NVIDIA_VISIBLE_DEVICES, value: void}
          - {name: RUNTIME_CONFIG, value: /runtime/config-dir/config.toml}
          - {name: CRIO_CONFIG, value: /runtime/config-dir/config.toml}
          - {name: RUNTIME_DROP_IN_CONFIG, value: /runtime/config-dir.d/99-nvidia.conf}
          - {name: RUNTIME_DROP_IN_CONFIG_HOST_PATH, value: /etc/crio/crio.conf.d/99-nvidia.conf}
          image: nvcr.io/nvidia/k8s/container-toolkit:v1.20.0
          imagePullPolicy: IfNotPresent
          name: nvidia-container-toolkit-ctr
          securityContext:
            privileged: true
            runAsUser: 0
            seLinuxOptions: {level: s0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /run/nvidia/validations, name: host-run-nvidia-validations}
          - {mountPath: /driver-root, mountPropagation: HostToContainer, name: host-run-nvidia-driver}
          - {mountPath: /host, mountPropagation: HostToContainer, name: host-root, readOnly: true}
          - {mountPath: /var/run/cdi, name: host-var-run-cdi}
          - {mountPath: /run/nvidia/toolkit, name: host-run-nvidia-toolkit}
          - {mountPath: /usr/local/nvidia, name: host-usr-local-nvidia}
          - {mountPath: /usr/share/containers/oci/hooks.d, name: host-run-containers-oci-hooks-d}
          - {mountPath: /runtime/config-dir/, name: host-etc-crio}
          - {mountPath: /runtime/config-dir.d/, name: host-etc-crio-crio-conf-d}
        hostPID: true
        initContainers:
        - command:
          - sh
          - -c
          - |
            until [ -f "$1" ]; do echo "waiting for $1"; sleep 5; done
          - sh
          - /run/nvidia/validations/.driver-ctr-ready
          env:
          - {name: NVIDIA_VISIBLE_DEVICES, value: void}
          image: nvcr.io/nvidia/k8s/container-toolkit:v1.20.0
          imagePullPolicy: IfNotPresent
          name: wait-for-driver
          securityContext:
            privileged: true
            runAsUser: 0
            seLinuxOptions: {level: s0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /run/nvidia/validations, mountPropagation: Bidirectional, name: host-run-nvidia-validations}
        - command: [nvidia-validator]
          env:
          - {name: COMPONENT, value: driver}
          - {name: WITH_WAIT, value: 'true'}
          - {name: NVIDIA_VISIBLE_DEVICES, value: void}
          - name: OPERATOR_NAMESPACE
            valueFrom:
              fieldRef: {fieldPath: metadata.namespace}
          image: nvcr.io/nvidia/gpu-operator:v26.7.0
          imagePullPolicy: IfNotPresent
          name: driver-validation
          securityContext:
            privileged: true
            runAsUser: 0
            seLinuxOptions: {level: s0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /run/nvidia/driver, mountPropagation: HostToContainer, name: host-run-nvidia-driver}
          - {mountPath: /run/nvidia/validations, mountPropagation: Bidirectional, name: host-run-nvidia-validations}
          - {mountPath: /host, mountPropagation: HostToContainer, name: host-root, readOnly: true}
          - {mountPath: /host-dev-char, name: host-dev-char}
        nodeSelector: {feature.node.kubernetes.io/efa-stack.gpu.mode: toolkit, nvidia.com/gpu.deploy.container-toolkit: 'true'}
        priorityClassName: system-node-critical
        serviceAccountName: nvidia-container-toolkit
        tolerations:
        - {operator: Exists}
        volumes:
        - hostPath: {path: /run/nvidia/validations, type: DirectoryOrCreate}
          name: host-run-nvidia-validations
        - hostPath: {path: /run/nvidia/driver, type: DirectoryOrCreate}
          name: host-run-nvidia-driver
        - hostPath: {path: /}
          name: host-root
        - hostPath: {path: /dev/char}
          name: host-dev-char
        - hostPath: {path: /var/run/cdi, type: DirectoryOrCreate}
          name: host-var-run-cdi
        - hostPath: {path: /run/nvidia/toolkit, type: DirectoryOrCreate}
          name: host-run-nvidia-toolkit
        - hostPath: {path: /usr/local/nvidia, type: DirectoryOrCreate}
          name: host-usr-local-nvidia
        - hostPath: {path: /run/containers/oci/hooks.d, type: DirectoryOrCreate}
          name: host-run-containers-oci-hooks-d
        - hostPath: {path: /etc/crio, type: DirectoryOrCreate}
          name: host-etc-crio
        - hostPath: {path: /etc/crio/crio.conf.d, type: DirectoryOrCreate}
          name: host-etc-crio-crio-conf-d
    updateStrategy: {type: OnDelete}
gpu-nvidia-device-plugin:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true', pulumi.com/waitFor: 'jsonpath={.metadata.uid}'}
    labels: {app: nvidia-device-plugin-daemonset, app.kubernetes.io/component: nvidia-device-plugin, efa-stack/gpu-part: device-plugin}
    name: nvidia-device-plugin
    namespace: gpu-system
  spec:
    selector:
      matchLabels: {efa-stack/pod: nvidia-device-plugin}
    template:
      metadata:
        annotations: {efa-stack/config: '1806636155', efa-stack/template: d3640a68ca, kubectl.kubernetes.io/default-container: nvidia-device-plugin, openshift.io/required-scc: efa-stack-nvidia-device-plugin}
        labels: {app: nvidia-device-plugin-daemonset, app.kubernetes.io/component: nvidia-device-plugin, efa-stack/gpu-part: device-plugin, efa-stack/pod: nvidia-device-plugin}
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: nvidia.com/gpu.deploy.operands
                  operator: NotIn
                  values: ['false']
        containers:
        - command:
          - sh
          - -c
          - |
            until [ -f "$1" ]; do echo "waiting for $1"; sleep 5; done
            set -a
            . "$1"
            sleep "$2"
            exec "$3"
          - sh
          - /run/nvidia/validations/driver-ready
          - '0'
          - nvidia-device-plugin
          env:
          - {name: PASS_DEVICE_SPECS, value: 'true'}
          - {name: FAIL_ON_INIT_ERROR, value: 'true'}
          - {name: DEVICE_ID_STRATEGY, value: uuid}
          - {name: DEVICE_LIST_STRATEGY, value: 'cdi-annotations,cdi-cri'}
          - {name: CDI_ENABLED, value: 'true'}
          - {name: CDI_ANNOTATION_PREFIX, value: cdi.k8s.io/}
          - {name: NVIDIA_CDI_HOOK_PATH, value: /usr/local/nvidia/toolkit/nvidia-cdi-hook}
          - {name: NVIDIA_DRIVER_CAPABILITIES, value: all}
          - {name: NVIDIA_VISIBLE_DEVICES, value: all}
          - {name: MOFED_ENABLED, value: 'false'}
          image: nvcr.io/nvidia/k8s-device-plugin:v0.20.0
          imagePullPolicy: IfNotPresent
          name: nvidia-device-plugin
          securityContext:
            privileged: true
            runAsUser: 0
            seLinuxOptions: {level: s0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /var/lib/kubelet/device-plugins, name: host-var-lib-kubelet-device-plugins}
          - {mountPath: /run/nvidia/validations, name: host-run-nvidia-validations}
          - {mountPath: /driver-root, mountPropagation: HostToContainer, name: host-run-nvidia-driver}
          - {mountPath: /host, mountPropagation: HostToContainer, name: host-root, readOnly: true}
          - {mountPath: /var/run/cdi, name: host-var-run-cdi}
        initContainers:
        - command:
          - sh
          - -c
          - |
            until [ -f "$1" ]; do echo "waiting for $1"; sleep 5; done
          - sh
          - /run/nvidia/validations/.driver-ctr-ready
          env:
          - {name: NVIDIA_VISIBLE_DEVICES, value: void}
          image: nvcr.io/nvidia/k8s-device-plugin:v0.20.0
          imagePullPolicy: IfNotPresent
          name: wait-for-driver
          securityContext:
            privileged: true
            runAsUser: 0
            seLinuxOptions: {level: s0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /run/nvidia/validations, mountPropagation: Bidirectional, name: host-run-nvidia-validations}
        - command: [nvidia-validator]
          env:
          - {name: COMPONENT, value: toolkit}
          - {name: WITH_WAIT, value: 'false'}
          - {name: NVIDIA_VISIBLE_DEVICES, value: all}
          image: nvcr.io/nvidia/gpu-operator:v26.7.0
          imagePullPolicy: IfNotPresent
          name: toolkit-validation
          securityContext:
            privileged: true
            runAsUser: 0
            seLinuxOptions: {level: s0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /run/nvidia/validations, mountPropagation: Bidirectional, name: host-run-nvidia-validations}
        nodeSelector: {feature.node.kubernetes.io/efa-stack.gpu.mode: toolkit, nvidia.com/gpu.deploy.device-plugin: 'true'}
        priorityClassName: system-node-critical
        runtimeClassName: efa-stack-nvidia
        serviceAccountName: nvidia-device-plugin
        tolerations:
        - {operator: Exists}
        volumes:
        - hostPath: {path: /run/nvidia/validations, type: DirectoryOrCreate}
          name: host-run-nvidia-validations
        - hostPath: {path: /var/lib/kubelet/device-plugins}
          name: host-var-lib-kubelet-device-plugins
        - hostPath: {path: /run/nvidia/driver, type: DirectoryOrCreate}
          name: host-run-nvidia-driver
        - hostPath: {path: /}
          name: host-root
        - hostPath: {path: /var/run/cdi, type: DirectoryOrCreate}
          name: host-var-run-cdi
    updateStrategy:
      rollingUpdate: {maxUnavailable: 100%}
      type: RollingUpdate
gpu-nvidia-driver-9-6-20250925-0-a00382d1:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, efa-stack/pools: '[{"pool": "p5.48xlarge", "os": "rhel", "version": "9.6", "kernel": "5.14.0-570.49.1.el9_6.x86_64", "rhcos": "9.6.20250925-0"}]', pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true', pulumi.com/waitFor: 'jsonpath={.metadata.uid}'}
    labels: {app: nvidia-driver-daemonset, app.kubernetes.io/component: nvidia-driver, efa-stack/gpu-part: driver, nvidia.com/precompiled: 'false', openshift.driver-toolkit: 'true', openshift.driver-toolkit.rhcos: 9.6.20250925-0}
    name: nvidia-driver-9-6-20250925-0-a00382d1
    namespace: gpu-system
  spec:
    selector:
      matchLabels: {efa-stack/pod: nvidia-driver-9-6-20250925-0-a00382d1}
    template:
      metadata:
        annotations: {efa-stack/config: 294883e981, efa-stack/template: 353626899b, kubectl.kubernetes.io/default-container: nvidia-driver-ctr, openshift.io/required-scc: efa-stack-nvidia-driver}
        labels: {app: nvidia-driver-daemonset, app.kubernetes.io/component: nvidia-driver, efa-stack/gpu-part: driver, efa-stack/pod: nvidia-driver-9-6-20250925-0-a00382d1, nvidia.com/precompiled: 'false', openshift.driver-toolkit: 'true', openshift.driver-toolkit.rhcos: 9.6.20250925-0}
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: nvidia.com/gpu.deploy.operands
                  operator: NotIn
                  values: ['false']
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchExpressions:
                - key: app.kubernetes.io/component
                  operator: In
                  values: [nvidia-driver, nvidia-vgpu-manager]
              topologyKey: kubernetes.io/hostname
        containers:
        - command: [ocp_dtk_entrypoint, nv-ctr-run-with-dtk]
          env:
          - {name: KERNEL_MODULE_TYPE, value: open}
          - {name: OPEN_KERNEL_MODULES_ENABLED, value: 'true'}
          - {name: OPENSHIFT_VERSION, value: '4.20'}
          - {name: DRIVER_CONFIG_DIGEST, value: 294883e981}
          - name: NODE_NAME
            valueFrom:
              fieldRef: {fieldPath: spec.nodeName}
          - name: NODE_IP
            valueFrom:
              fieldRef: {fieldPath: status.hostIP}
          image: nvcr.io/nvidia/driver:595.91.07-rhel9
          imagePullPolicy: IfNotPresent
          lifecycle:
            preStop:
              exec:
                command:
                - sh
                - -c
                - |
                  rm -f "$1/.driver-ctr-ready" "$1/.driver-daemons-status"
                - sh
                - /run/nvidia/validations
          name: nvidia-driver-ctr
          securityContext:
            privileged: true
            runAsUser: 0
            seLinuxOptions: {level: s0}
          startupProbe:
            exec:
              command:
              - sh
              - -c
              - |
                set -e
                [ -e "$2/refcnt" ]
                [ ! -e "$1/.driver-daemons-status" ] || grep -qx Ready "$1/.driver-daemons-status"
                nvidia-smi
                mkdir -p "$1"
                printf '%s: false\n' GDRCOPY_ENABLED GDS_ENABLED GPU_DIRECT_RDMA_ENABLED > "$1/.driver-ctr-ready.new"
                mv "$1/.driver-ctr-ready.new" "$1/.driver-ctr-ready"
              - sh
              - /run/nvidia/validations
              - /sys/module/nvidia
            failureThreshold: 120
            initialDelaySeconds: 60
            periodSeconds: 10
            timeoutSeconds: 60
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /run/nvidia, mountPropagation: Bidirectional, name: host-run-nvidia}
          - {mountPath: /var/log, name: host-var-log}
          - {mountPath: /dev/log, name: host-dev-log}
          - {mountPath: /sys/module/firmware_class/parameters/path, name: host-sys-module-firmware-class-parameters-path}
          - {mountPath: /lib/firmware, name: host-run-nvidia-driver-lib-firmware}
          - {mountPath: /host-etc/os-release, name: host-etc-os-release, readOnly: true}
          - {mountPath: /run/mellanox/drivers, mountPropagation: HostToContainer, name: host-run-mellanox-drivers}
          - {mountPath: /run/mellanox/drivers/usr/src, mountPropagation: HostToContainer, name: host-run-mellanox-drivers-usr-src}
          - {mountPath: /run/nvidia-fabricmanager, name: host-run-nvidia-fabricmanager}
          - {mountPath: /run/nvidia-topologyd, name: host-run-nvidia-topologyd}
          - {mountPath: /sys/devices/system, name: host-sys-devices-system}
          - {mountPath: /mnt/shared-nvidia-driver-toolkit, name: shared}
        - command:
          - bash
          - -c
          - |
            until [ -f "$1" ]; do echo "waiting for $1"; sleep 5; done
            exec "$2" dtk-build-driver
          - bash
          - /mnt/shared-nvidia-driver-toolkit/dir_prepared
          - /mnt/shared-nvidia-driver-toolkit/ocp_dtk_entrypoint
          env:
          - {name: RHCOS_VERSION, value: 9.6.20250925-0}
          - {name: NVIDIA_VISIBLE_DEVICES, value: void}
          - {name: DRIVER_CONFIG_DIGEST, value: 294883e981}
          image: quay.io/openshift-release-dev/ocp-v4.0-art-dev:ca70cb1ef9
          imagePullPolicy: IfNotPresent
          name: openshift-driver-toolkit-ctr
          securityContext:
            privileged: true
            runAsUser: 0
            seLinuxOptions: {level: s0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /mnt/shared-nvidia-driver-toolkit, name: shared}
          - {mountPath: /var/log, name: host-var-log}
          - {mountPath: /run/mellanox/drivers/usr/src, mountPropagation: HostToContainer, name: host-run-mellanox-drivers-usr-src}
          - {mountPath: /host-etc/os-release, name: host-etc-os-release, readOnly: true}
        hostPID: true
        initContainers:
        - command: [driver-manager, uninstall_driver]
          env:
          - {name: NVIDIA_VISIBLE_DEVICES, value: void}
          - {name: ENABLE_GPU_POD_EVICTION, value: 'true'}
          - {name: ENABLE_AUTO_DRAIN, value: 'false'}
          - {name: DRAIN_USE_FORCE, value: 'false'}
          - {name: DRAIN_TIMEOUT_SECONDS, value: 0s}
          - {name: DRAIN_DELETE_EMPTYDIR_DATA, value: 'false'}
          - {name: DRIVER_CONFIG_DIGEST, value: 294883e981}
          - name: NODE_NAME
            valueFrom:
              fieldRef: {fieldPath: spec.nodeName}
          - name: OPERATOR_NAMESPACE
            valueFrom:
              fieldRef: {fieldPath: metadata.namespace}
          image: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0
          imagePullPolicy: IfNotPresent
          name: k8s-driver-manager
          securityContext:
            privileged: true
            runAsUser: 0
            seLinuxOptions: {level: s0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /run/nvidia, mountPropagation: Bidirectional, name: host-run-nvidia}
          - {mountPath: /host, mountPropagation: HostToContainer, name: host-root, readOnly: true}
          - {mountPath: /sys, name: host-sys}
          - {mountPath: /run/mellanox/drivers, mountPropagation: HostToContainer, name: host-run-mellanox-drivers}
        nodeSelector: {feature.node.kubernetes.io/efa-stack.gpu.mode: toolkit, feature.node.kubernetes.io/system-os_release.ID: rhel, feature.node.kubernetes.io/system-os_release.OSTREE_VERSION: 9.6.20250925-0, feature.node.kubernetes.io/system-os_release.VERSION_ID: '9.6', nvidia.com/gpu.deploy.driver: 'true'}
        priorityClassName: system-node-critical
        serviceAccountName: nvidia-driver
        tolerations:
        - {operator: Exists}
        volumes:
        - hostPath: {path: /run/nvidia, type: DirectoryOrCreate}
          name: host-run-nvidia
        - hostPath: {path: /}
          name: host-root
        - hostPath: {path: /sys, type: Directory}
          name: host-sys
        - hostPath: {path: /run/mellanox/drivers, type: DirectoryOrCreate}
          name: host-run-mellanox-drivers
        - hostPath: {path: /var/log}
          name: host-var-log
        - hostPath: {path: /dev/log}
          name: host-dev-log
        - hostPath: {path: /sys/module/firmware_class/parameters/path}
          name: host-sys-module-firmware-class-parameters-path
        - hostPath: {path: /run/nvidia/driver/lib/firmware, type: DirectoryOrCreate}
          name: host-run-nvidia-driver-lib-firmware
        - hostPath: {path: /etc/os-release}
          name: host-etc-os-release
        - hostPath: {path: /run/mellanox/drivers/usr/src, type: DirectoryOrCreate}
          name: host-run-mellanox-drivers-usr-src
        - hostPath: {path: /run/nvidia-fabricmanager, type: DirectoryOrCreate}
          name: host-run-nvidia-fabricmanager
        - hostPath: {path: /run/nvidia-topologyd, type: DirectoryOrCreate}
          name: host-run-nvidia-topologyd
        - hostPath: {path: /sys/devices/system, type: Directory}
          name: host-sys-devices-system
        - emptyDir: {}
          name: shared
    updateStrategy: {type: OnDelete}
gpu-nvidia-driver-9-6-20251113-0-c70437e7:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, efa-stack/pools: '[{"pool": "g6.xlarge", "os": "rhel", "version": "9.6", "kernel": "5.14.0-570.62.1.el9_6.x86_64", "rhcos": "9.6.20251113-0"}]', pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true', pulumi.com/waitFor: 'jsonpath={.metadata.uid}'}
    labels: {app: nvidia-driver-daemonset, app.kubernetes.io/component: nvidia-driver, efa-stack/gpu-part: driver, nvidia.com/precompiled: 'false', openshift.driver-toolkit: 'true', openshift.driver-toolkit.rhcos: 9.6.20251113-0}
    name: nvidia-driver-9-6-20251113-0-c70437e7
    namespace: gpu-system
  spec:
    selector:
      matchLabels: {efa-stack/pod: nvidia-driver-9-6-20251113-0-c70437e7}
    template:
      metadata:
        annotations: {efa-stack/config: 44c6e2a145, efa-stack/template: b8fe86b6df, kubectl.kubernetes.io/default-container: nvidia-driver-ctr, openshift.io/required-scc: efa-stack-nvidia-driver}
        labels: {app: nvidia-driver-daemonset, app.kubernetes.io/component: nvidia-driver, efa-stack/gpu-part: driver, efa-stack/pod: nvidia-driver-9-6-20251113-0-c70437e7, nvidia.com/precompiled: 'false', openshift.driver-toolkit: 'true', openshift.driver-toolkit.rhcos: 9.6.20251113-0}
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: nvidia.com/gpu.deploy.operands
                  operator: NotIn
                  values: ['false']
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchExpressions:
                - key: app.kubernetes.io/component
                  operator: In
                  values: [nvidia-driver, nvidia-vgpu-manager]
              topologyKey: kubernetes.io/hostname
        containers:
        - command: [ocp_dtk_entrypoint, nv-ctr-run-with-dtk]
          env:
          - {name: KERNEL_MODULE_TYPE, value: open}
          - {name: OPEN_KERNEL_MODULES_ENABLED, value: 'true'}
          - {name: OPENSHIFT_VERSION, value: '4.20'}
          - {name: DRIVER_CONFIG_DIGEST, value: 44c6e2a145}
          - name: NODE_NAME
            valueFrom:
              fieldRef: {fieldPath: spec.nodeName}
          - name: NODE_IP
            valueFrom:
              fieldRef: {fieldPath: status.hostIP}
          image: nvcr.io/nvidia/driver:595.91.07-rhel9
          imagePullPolicy: IfNotPresent
          lifecycle:
            preStop:
              exec:
                command:
                - sh
                - -c
                - |
                  rm -f "$1/.driver-ctr-ready" "$1/.driver-daemons-status"
                - sh
                - /run/nvidia/validations
          name: nvidia-driver-ctr
          securityContext:
            privileged: true
            runAsUser: 0
            seLinuxOptions: {level: s0}
          startupProbe:
            exec:
              command:
              - sh
              - -c
              - |
                set -e
                [ -e "$2/refcnt" ]
                [ ! -e "$1/.driver-daemons-status" ] || grep -qx Ready "$1/.driver-daemons-status"
                nvidia-smi
                mkdir -p "$1"
                printf '%s: false\n' GDRCOPY_ENABLED GDS_ENABLED GPU_DIRECT_RDMA_ENABLED > "$1/.driver-ctr-ready.new"
                mv "$1/.driver-ctr-ready.new" "$1/.driver-ctr-ready"
              - sh
              - /run/nvidia/validations
              - /sys/module/nvidia
            failureThreshold: 120
            initialDelaySeconds: 60
            periodSeconds: 10
            timeoutSeconds: 60
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /run/nvidia, mountPropagation: Bidirectional, name: host-run-nvidia}
          - {mountPath: /var/log, name: host-var-log}
          - {mountPath: /dev/log, name: host-dev-log}
          - {mountPath: /sys/module/firmware_class/parameters/path, name: host-sys-module-firmware-class-parameters-path}
          - {mountPath: /lib/firmware, name: host-run-nvidia-driver-lib-firmware}
          - {mountPath: /host-etc/os-release, name: host-etc-os-release, readOnly: true}
          - {mountPath: /run/mellanox/drivers, mountPropagation: HostToContainer, name: host-run-mellanox-drivers}
          - {mountPath: /run/mellanox/drivers/usr/src, mountPropagation: HostToContainer, name: host-run-mellanox-drivers-usr-src}
          - {mountPath: /run/nvidia-fabricmanager, name: host-run-nvidia-fabricmanager}
          - {mountPath: /run/nvidia-topologyd, name: host-run-nvidia-topologyd}
          - {mountPath: /sys/devices/system, name: host-sys-devices-system}
          - {mountPath: /mnt/shared-nvidia-driver-toolkit, name: shared}
        - command:
          - bash
          - -c
          - |
            until [ -f "$1" ]; do echo "waiting for $1"; sleep 5; done
            exec "$2" dtk-build-driver
          - bash
          - /mnt/shared-nvidia-driver-toolkit/dir_prepared
          - /mnt/shared-nvidia-driver-toolkit/ocp_dtk_entrypoint
          env:
          - {name: RHCOS_VERSION, value: 9.6.20251113-0}
          - {name: NVIDIA_VISIBLE_DEVICES, value: void}
          - {name: DRIVER_CONFIG_DIGEST, value: 44c6e2a145}
          image: quay.io/openshift-release-dev/ocp-v4.0-art-dev:fcac1a2347
          imagePullPolicy: IfNotPresent
          name: openshift-driver-toolkit-ctr
          securityContext:
            privileged: true
            runAsUser: 0
            seLinuxOptions: {level: s0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /mnt/shared-nvidia-driver-toolkit, name: shared}
          - {mountPath: /var/log, name: host-var-log}
          - {mountPath: /run/mellanox/drivers/usr/src, mountPropagation: HostToContainer, name: host-run-mellanox-drivers-usr-src}
          - {mountPath: /host-etc/os-release, name: host-etc-os-release, readOnly: true}
        hostPID: true
        initContainers:
        - command: [driver-manager, uninstall_driver]
          env:
          - {name: NVIDIA_VISIBLE_DEVICES, value: void}
          - {name: ENABLE_GPU_POD_EVICTION, value: 'true'}
          - {name: ENABLE_AUTO_DRAIN, value: 'false'}
          - {name: DRAIN_USE_FORCE, value: 'false'}
          - {name: DRAIN_TIMEOUT_SECONDS, value: 0s}
          - {name: DRAIN_DELETE_EMPTYDIR_DATA, value: 'false'}
          - {name: DRIVER_CONFIG_DIGEST, value: 44c6e2a145}
          - name: NODE_NAME
            valueFrom:
              fieldRef: {fieldPath: spec.nodeName}
          - name: OPERATOR_NAMESPACE
            valueFrom:
              fieldRef: {fieldPath: metadata.namespace}
          image: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0
          imagePullPolicy: IfNotPresent
          name: k8s-driver-manager
          securityContext:
            privileged: true
            runAsUser: 0
            seLinuxOptions: {level: s0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /run/nvidia, mountPropagation: Bidirectional, name: host-run-nvidia}
          - {mountPath: /host, mountPropagation: HostToContainer, name: host-root, readOnly: true}
          - {mountPath: /sys, name: host-sys}
          - {mountPath: /run/mellanox/drivers, mountPropagation: HostToContainer, name: host-run-mellanox-drivers}
        nodeSelector: {feature.node.kubernetes.io/efa-stack.gpu.mode: toolkit, feature.node.kubernetes.io/system-os_release.ID: rhel, feature.node.kubernetes.io/system-os_release.OSTREE_VERSION: 9.6.20251113-0, feature.node.kubernetes.io/system-os_release.VERSION_ID: '9.6', nvidia.com/gpu.deploy.driver: 'true'}
        priorityClassName: system-node-critical
        serviceAccountName: nvidia-driver
        tolerations:
        - {operator: Exists}
        volumes:
        - hostPath: {path: /run/nvidia, type: DirectoryOrCreate}
          name: host-run-nvidia
        - hostPath: {path: /}
          name: host-root
        - hostPath: {path: /sys, type: Directory}
          name: host-sys
        - hostPath: {path: /run/mellanox/drivers, type: DirectoryOrCreate}
          name: host-run-mellanox-drivers
        - hostPath: {path: /var/log}
          name: host-var-log
        - hostPath: {path: /dev/log}
          name: host-dev-log
        - hostPath: {path: /sys/module/firmware_class/parameters/path}
          name: host-sys-module-firmware-class-parameters-path
        - hostPath: {path: /run/nvidia/driver/lib/firmware, type: DirectoryOrCreate}
          name: host-run-nvidia-driver-lib-firmware
        - hostPath: {path: /etc/os-release}
          name: host-etc-os-release
        - hostPath: {path: /run/mellanox/drivers/usr/src, type: DirectoryOrCreate}
          name: host-run-mellanox-drivers-usr-src
        - hostPath: {path: /run/nvidia-fabricmanager, type: DirectoryOrCreate}
          name: host-run-nvidia-fabricmanager
        - hostPath: {path: /run/nvidia-topologyd, type: DirectoryOrCreate}
          name: host-run-nvidia-topologyd
        - hostPath: {path: /sys/devices/system, type: Directory}
          name: host-sys-devices-system
        - emptyDir: {}
          name: shared
    updateStrategy: {type: OnDelete}
gpu-record:
  apiVersion: v1
  data: {settings: '{"containerToolkit": {"enabled": true, "image": "nvcr.io/nvidia/k8s/container-toolkit:v1.20.0", "validatorImage": "nvcr.io/nvidia/gpu-operator:v26.7.0"}, "devicePlugin": {"image": "nvcr.io/nvidia/k8s-device-plugin:v0.20.0"}, "driver": {"image": "nvcr.io/nvidia/driver", "kernelModuleType": "open", "managerImage": "nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0", "mode": "toolkit", "moduleParameters": {"nvidia": [], "nvidiaModeset": [], "nvidiaUvm": []}, "osTags": {}, "targets": [], "version": "595.91.07"}, "enabled": true, "imagePullSecrets": [], "namespace": "gpu-system", "nodeSelector": {}, "tolerations": [{"operator": "Exists"}], "wait": {"minReadyPercent": 100}}'}
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {efa-stack/record: gpu}
    name: efa-stack-gpu
    namespace: gpu-system
gpu-rule:
  apiVersion: nfd.k8s-sigs.io/v1alpha1
  kind: NodeFeatureRule
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: nvidia-gpu
    namespace: gpu-system
  spec:
    rules:
    - labels: {feature.node.kubernetes.io/efa-stack.gpu.mode: toolkit, nvidia.com/gpu.deploy.container-toolkit: 'true', nvidia.com/gpu.deploy.device-plugin: 'true', nvidia.com/gpu.deploy.driver: 'true', nvidia.com/gpu.present: 'true'}
      labelsTemplate: feature.node.kubernetes.io/efa-stack.gpu.count={{ len .pci.device }}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          class:
            op: In
            value: ['0300', '0302']
          vendor:
            op: In
            value: [10de]
      name: nvidia-gpu
    - labels: {feature.node.kubernetes.io/efa-stack.gpu.scan: 98f84e5e3a}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          vendor: {op: Exists}
      name: nvidia-gpu-scan
gpu-runtime-class:
  apiVersion: node.k8s.io/v1
  handler: nvidia
  kind: RuntimeClass
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: efa-stack-nvidia
gpu-trusted-ca:
  apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/gpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {config.openshift.io/inject-trusted-cabundle: 'true'}
    name: nvidia-trusted-ca
    namespace: gpu-system
