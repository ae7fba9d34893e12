"""What KMM does with a recipe: build it, sign the result, and load from a copy."""

import re

from efa_stack.efa.driver import recipe
from tests.build import images, kernels


class Kmm:
    def __init__(self, buildah, release):
        self._buildah = buildah
        self._release = release
        self.base_image = buildah.image_of(images.base_root(buildah.scratch()))

    def builder_image(self, kernel, *, in_tree=True, headers_say=None, scripts=None, **layout):
        """Return a builder image that has `kernel`, with `scripts` as further programs."""
        root = images.builder_root(self._buildah.scratch(), **layout)
        kernels.install(root / "lib/modules" / kernel, self._release, in_tree=in_tree, headers_say=headers_say)
        for name, script in (scripts or {}).items():
            (root / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (root / "bin" / name).chmod(0o755)
        return self._buildah.image_of(root)

    def build(self, inputs, kernel, toolkit, **further_arguments):
        dockerfile = recipe.dockerfile(inputs)
        arguments = recipe.build_args(inputs) | further_arguments | {"KERNEL_FULL_VERSION": kernel}
        if "DTK_AUTO" in dockerfile:
            arguments["DTK_AUTO"] = toolkit
        return self._buildah.build(dockerfile, arguments)

    def sign(self, image, files, kernel, *, whole_directory):
        """Append a mark where sign-file appends a signature. KMM releases copy either each file or all of /opt."""
        paths = [file.replace("${KERNEL_FULL_VERSION}", re.sub(r"[^A-Za-z0-9._-]", "_", kernel)) for file in files]
        copied = ["/opt"] if whole_directory else paths
        lines = [
            f"FROM {image} AS source",
            f"FROM {self.base_image} AS signer",
            "USER 0",
            *(f"COPY --from=source {path} /signed{path}" for path in copied),
            *(f"RUN echo -n signed >>/signed{path}" for path in paths),
            "FROM source",
            *(f"COPY --from=signer /signed{path} {path}" for path in copied),
        ]
        return self._buildah.build("\n".join(lines))

    def worker(self, image, kernel, node_image):
        """Return a worker on a node whose /lib/modules is that of `node_image`."""
        empty_dir = self._buildah.scratch()
        copy = f"mkdir -p /tmp/opt/lib/modules && cp -R /opt/lib/modules/{kernel} /tmp/opt/lib/modules"
        self._buildah.run(image, ["/bin/sh", "-c", copy], [f"{empty_dir}:/tmp"])
        return Worker(self._buildah, node_image, empty_dir, kernel)


class Worker:
    def __init__(self, buildah, image, empty_dir, kernel):
        self._buildah = buildah
        self._image = image
        self._empty_dir = empty_dir
        self._kernel = kernel
        self.modules = empty_dir / "opt/lib/modules" / kernel

    def would_load(self, modprobe):
        """Return the files that a Module's `modprobe` field loads, in order. Each must be readable in the worker."""
        options = ["--show-depends", "-S", self._kernel, "-d", "/tmp/opt"]
        if order := modprobe.get("modulesLoadingOrder"):
            (self._empty_dir / "softdep.conf").write_text(f"softdep {order[0]} pre: {order[1]}\n")
            options += ["-C", "/tmp/softdep.conf"]
        output = self._run("modprobe", *options, *modprobe.get("args", {}).get("load", []), modprobe["moduleName"])
        files = list(dict.fromkeys(re.findall(r"^insmod (\S+)", output, re.MULTILINE)))
        self._run("modinfo", *files)
        return [file.removeprefix(f"/tmp/opt/lib/modules/{self._kernel}/") for file in files]

    def _run(self, *command):
        return self._buildah.run(self._image, command, ["/usr:/usr:ro", f"{self._empty_dir}:/tmp"])
