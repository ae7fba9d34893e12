# What the manager of OpenShift's KMM 2.7 wrote for one p5 node in the sandbox, less the fields that nothing reads.
# The statuses of pods and Builds are the simulated kubelet's and Build controller's.
module:
  apiVersion: kmm.sigs.x-k8s.io/v1beta1
  kind: Module
  metadata:
    annotations:
      efa-stack/owner: efa-stack/dev/efa
      pulumi.com/patchFieldManager: efa-stack
      pulumi.com/patchForce: 'true'
    finalizers:
    - kmm.node.kubernetes.io/module-finalizer
    generation: 1
    managedFields:
    - apiVersion: kmm.sigs.x-k8s.io/v1beta1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:efa-stack/owner: {}
            f:pulumi.com/patchFieldManager: {}
            f:pulumi.com/patchForce: {}
        f:spec:
          f:imageRebuildTriggerGeneration: {}
          f:moduleLoader:
            f:container:
              f:inTreeModulesToRemove: {}
              f:kernelMappings: {}
              f:modprobe:
                f:moduleName: {}
            f:serviceAccountName: {}
          f:selector:
            f:feature.node.kubernetes.io/fms.io.efa.present: {}
          f:tolerations: {}
      manager: efa-stack
      operation: Apply
      time: '2026-12-26T09:59:45Z'
    - apiVersion: kmm.sigs.x-k8s.io/v1beta1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"kmm.node.kubernetes.io/module-finalizer": {}
      manager: manager
      operation: Update
      time: '2026-12-26T09:59:45Z'
    name: aws-efa
    namespace: efa-system
    uid: d11eb592-23ce-47a9-b245-29a344638eb9
  spec:
    imageRebuildTriggerGeneration: 136496602
    moduleLoader:
      container:
        inTreeModulesToRemove:
        - efa
        kernelMappings:
        - build:
            buildArgs:
            - name: EFA_BUILD_JOBS
              value: '4'
            - name: EFA_INSTALLER_SHA256
              value: 83993044fa4df3dc2f8b5c2f7051d61b9689441be023a2c92ea51d3f53f2465c
            - name: EFA_INSTALLER_URL
              value: https://efa-installer.amazonaws.com/aws-efa-installer-1.51.0.tar.gz
            dockerfileConfigMap:
              name: aws-efa-kmm-dockerfile
            selector:
              kubernetes.io/arch: amd64
          containerImage: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:${KERNEL_FULL_VERSION}-6b985a3938
          regexp: ^5\.14\..*\.x86_64(\+.*)?$
        - build:
            buildArgs:
            - name: EFA_BUILD_JOBS
              value: '4'
            - name: EFA_INSTALLER_SHA256
              value: 83993044fa4df3dc2f8b5c2f7051d61b9689441be023a2c92ea51d3f53f2465c
            - name: EFA_INSTALLER_URL
              value: https://efa-installer.amazonaws.com/aws-efa-installer-1.51.0.tar.gz
            dockerfileConfigMap:
              name: aws-efa-kmm-dockerfile
            selector:
              kubernetes.io/arch: amd64
          containerImage: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:${KERNEL_FULL_VERSION}-6b985a3938
          regexp: ^.*\.x86_64(\+.*)?$
        - build:
            buildArgs:
            - name: EFA_BUILD_JOBS
              value: '4'
            - name: EFA_INSTALLER_SHA256
              value: 83993044fa4df3dc2f8b5c2f7051d61b9689441be023a2c92ea51d3f53f2465c
            - name: EFA_INSTALLER_URL
              value: https://efa-installer.amazonaws.com/aws-efa-installer-1.51.0.tar.gz
            dockerfileConfigMap:
              name: aws-efa-kmm-dockerfile
            selector:
              kubernetes.io/arch: arm64
          containerImage: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:${KERNEL_FULL_VERSION}-6b985a3938
          regexp: ^.*\.aarch64(\+.*)?$
        modprobe:
          dirName: /opt
          moduleName: efa
      serviceAccountName: aws-efa-loader
    selector:
      feature.node.kubernetes.io/fms.io.efa.present: 'true'
    tolerations:
    - operator: Exists
    - key: node.kubernetes.io/unschedulable
      operator: Exists
    - key: node.kubernetes.io/not-ready
      operator: Exists
    - key: node.kubernetes.io/unreachable
      operator: Exists
    - key: node.kubernetes.io/disk-pressure
      operator: Exists
    - key: node.kubernetes.io/memory-pressure
      operator: Exists
    - key: node.kubernetes.io/pid-pressure
      operator: Exists
nodeConfig:
  apiVersion: kmm.sigs.x-k8s.io/v1beta1
  kind: NodeModulesConfig
  metadata:
    labels:
      beta.kmm.node.kubernetes.io/efa-system.aws-efa.module-configured: ''
      beta.kmm.node.kubernetes.io/efa-system.aws-efa.module-in-use: ''
    name: p5-0
  spec:
    modules:
    - config:
        containerImage: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-6b985a3938
        imagePullPolicy: ''
        inTreeModulesToRemove:
        - efa
        insecurePull: false
        kernelVersion: 5.14.0-570.49.1.el9_6.x86_64
        modprobe:
          dirName: /opt
          moduleName: efa
      name: aws-efa
      namespace: efa-system
      serviceAccountName: aws-efa-loader
  status:
    modules:
    - bootId: 1be6f2a2-f7cb-4ef8-92b0-b4e0cde7b96c
      config:
        containerImage: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-6b985a3938
        imagePullPolicy: ''
        inTreeModulesToRemove:
        - efa
        insecurePull: false
        kernelVersion: 5.14.0-570.49.1.el9_6.x86_64
        modprobe:
          dirName: /opt
          moduleName: efa
      name: aws-efa
      namespace: efa-system
      serviceAccountName: aws-efa-loader
imageConfig:
  apiVersion: kmm.sigs.x-k8s.io/v1beta1
  kind: ModuleImagesConfig
  metadata:
    name: aws-efa
    namespace: efa-system
  spec:
    imagePullPolicy: ''
    imageRebuildTriggerGeneration: 136496602
    images:
    - image: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-6b985a3938
      kernelVersion: 5.14.0-570.49.1.el9_6.x86_64
    pushBuiltImage: true
  status:
    imageRebuildTriggerGeneration: 136496602
    imagesStates:
    - image: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-6b985a3938
      status: Exists
unloader:
  metadata:
    name: kmm-worker-p5-0-aws-efa
    namespace: efa-system
    labels:
      app.kubernetes.io/component: worker
      app.kubernetes.io/name: kmm
      app.kubernetes.io/part-of: kmm
      kmm.node.kubernetes.io/module.name: aws-efa
      kmm.node.kubernetes.io/worker-action: Unload
    annotations:
      kmm.node.kubernetes.io/worker-config: |
        containerImage: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-6b985a3938
        imagePullPolicy: ""
        inTreeModulesToRemove:
        - efa
        insecurePull: false
        kernelVersion: 5.14.0-570.49.1.el9_6.x86_64
        modprobe:
          dirName: /opt
          moduleName: efa
    finalizers:
    - kmm.node.kubernetes.io/nodemodulesconfig-reconciler
  spec:
    nodeName: p5-0
    initContainers:
    - name: image-extractor
      image: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-6b985a3938
    containers:
    - name: worker
      image: registry.example.com/kmm/worker:latest
  status:
    phase: Running
    initContainerStatuses:
    - name: image-extractor
      state:
        terminated:
          exitCode: 0
          reason: Completed
          startedAt: '2026-12-26T09:59:51Z'
          finishedAt: '2026-12-26T09:59:51Z'
      lastState: {}
      ready: false
      restartCount: 0
      image: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-6b985a3938
      imageID: ''
    containerStatuses:
    - name: worker
      state:
        waiting:
          reason: CrashLoopBackOff
          message: back-off 40s restarting failed container=worker pod=kmm-worker-p5-0-aws-efa
      lastState:
        terminated:
          exitCode: 1
          reason: Error
          startedAt: '2026-12-26T09:59:51Z'
          finishedAt: '2026-12-26T09:59:51Z'
      ready: false
      restartCount: 3
      image: registry.example.com/kmm/worker:latest
      imageID: ''
  apiVersion: v1
  kind: Pod
failedBuild:
  apiVersion: build.openshift.io/v1
  kind: Build
  metadata:
    annotations:
      kmm.node.kubernetes.io/created-event-sent: ''
      kmm.node.kubernetes.io/last-hash: '9322890498093434976'
    finalizers:
    - kmm.node.kubernetes.io/gc-delay
    labels:
      app.kubernetes.io/component: BuildImage
      app.kubernetes.io/name: kmm
      app.kubernetes.io/part-of: kmm
      kmm.node.kubernetes.io/module.name: aws-efa
      kmm.node.kubernetes.io/target-kernel: 5-14-0-570-49-1-el9-6-x86-64
      kmm.openshift.io/build.type: BuildImage
    name: aws-efa-build-5-14-0-570-49-1-el9-6-x86-64
    namespace: efa-system
  spec:
    output:
      to:
        kind: DockerImage
        name: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-98fd5ce9a0
    source:
      dockerfile: FROM recorded
  status:
    logSnippet: 'error: build error: building at STEP "RUN make": while running runtime: exit status 2'
    message: Dockerfile build strategy has failed.
    phase: Failed
    reason: DockerBuildFailed
failedSigning:
  apiVersion: build.openshift.io/v1
  kind: Build
  metadata:
    annotations:
      kmm.node.kubernetes.io/created-event-sent: ''
      kmm.node.kubernetes.io/last-hash: '17541961862424762746'
    finalizers:
    - kmm.node.kubernetes.io/gc-delay
    labels:
      app.kubernetes.io/component: SignImage
      app.kubernetes.io/name: kmm
      app.kubernetes.io/part-of: kmm
      kmm.node.kubernetes.io/module.name: aws-efa
      kmm.node.kubernetes.io/target-kernel: 5-14-0-570-49-1-el9-6-x86-64
      kmm.openshift.io/build.type: SignImage
    name: aws-efa-sign-5-14-0-570-49-1-el9-6-x86-64
    namespace: efa-system
  spec:
    output:
      to:
        kind: DockerImage
        name: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-93e77ce648
    source:
      dockerfile: FROM recorded
  status:
    logSnippet: 'error: build error: building at STEP "RUN sign-file": while running runtime: exit status 2'
    message: Dockerfile build strategy has failed.
    phase: Failed
    reason: DockerBuildFailed
buildConfig:
  apiVersion: kmm.sigs.x-k8s.io/v1beta1
  kind: ModuleBuildSignConfig
  metadata:
    name: aws-efa
    namespace: efa-system
  spec:
    images:
    - action: SignImage
      image: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-93e77ce648
      kernelVersion: 5.14.0-570.49.1.el9_6.x86_64
    pushBuiltImage: true
  status:
    images:
    - action: SignImage
      image: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-93e77ce648
      status: Success
puller:
  metadata:
    name: aws-efa-pull-pod-cjncz
    generateName: aws-efa-pull-pod-
    namespace: efa-system
    labels:
      kmm.node.kubernetes.io/image-owner: aws-efa
      kmm.node.kubernetes.io/pull-pod-type: until-success
    annotations: {}
  spec:
    nodeName: p5-0
    containers:
    - name: puller
      image: example.com/efa:v1
  status:
    phase: Pending
    containerStatuses:
    - name: puller
      state:
        waiting:
          reason: ImagePullBackOff
          message: 'Back-off pulling image "example.com/efa:v1": ErrImagePull: manifest unknown'
      lastState: {}
      ready: false
      restartCount: 0
      image: example.com/efa:v1
      imageID: ''
  apiVersion: v1
  kind: Pod
