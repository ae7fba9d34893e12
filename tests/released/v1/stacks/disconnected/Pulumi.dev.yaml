# OpenShift with no route to the internet. The Driver Toolkit comes with the mirrored release.
config:
  kubernetes:context: airgap
  efa-stack:efa:
    # Make the namespace and this Secret first. A namespace of your own is never deleted.
    imagePullSecrets: [mirror-login]
    driver:
      installerVersion: "1.51.0"
      installerUrl: https://files.example.com/aws-efa-installer-1.51.0.tar.gz
      baseImage: registry.example.com/ubi9/ubi-minimal:9.6
      # The Driver Toolkit has no CMake.
      cmake:
        url: https://files.example.com/cmake-3.31.6-linux-x86_64.tar.gz
        # Replace this with what `sha256sum` prints for your copy.
        sha256: "0000000000000000000000000000000000000000000000000000000000000000"
    devicePlugin:
      image: registry.example.com/foundation-model-stack/ocp-efa-device-plugin:v0.0.1
      architectures: [amd64]
