"""The EFA examples, the demo, and the package as a user installs it."""

import os
import shutil
import subprocess
import sys

import pytest

from sandbox.proxy import write_kubeconfig
from tests.e2e.efa.clusters import ALL_OFFERED, SMALL
from tests.e2e.pins import assert_pinned, example_stack
from tests.e2e.support import CLUSTERS, ROOT, advertised, marked, status


@pytest.mark.parametrize(("example", "cluster_file"), [("openshift", "demo"), ("disconnected", "demo"), ("eks", "eks")])
def test_a_stack_file_ends_ready(start_cluster, new_stack, example, cluster_file):
    stack = example_stack(new_stack, start_cluster(CLUSTERS / f"{cluster_file}.yaml"), example)
    stack.up()
    assert (stack.outputs()["efa"]["status"], stack.outputs()["efa"]["problems"]) == ("Ready", [])
    assert_pinned(example, stack.resources())


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_demo():
    assert "efa: Ready, 2 of 2 EFA nodes ready" in run(sys.executable, "-m", "sandbox", "demo", cwd=ROOT)


def build_wheel(folder):
    shutil.copytree(ROOT / "efa_stack", folder / "efa_stack")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", folder)
    [wheel] = folder.glob("dist/*.whl")
    return wheel


def install(source, folder, pip_settings):
    """Return the Python of an environment that has the package from `source` and nothing of the checkout."""
    python = folder / "bin" / "python"
    run(python, "-m", "pip", "uninstall", "--yes", "efa-stack", cwd=folder)
    run(python, "-m", "pip", "install", source, cwd=folder, env=os.environ | pip_settings)
    [package] = folder.glob("lib/*/site-packages/efa_stack")
    assert (package / "py.typed").exists() and (package / "settings.schema.json").exists()
    return python


def test_the_installed_package_serves_a_program_with_two_clusters(start_cluster, new_stack, tmp_path, pip_settings):
    east, west = start_cluster(SMALL), start_cluster(CLUSTERS / "eks.yaml")
    files = [
        write_kubeconfig(tmp_path / name, cluster, context=name) for name, cluster in [("east", east), ("west", west)]
    ]

    run(sys.executable, "-m", "venv", tmp_path / "venv")
    for source in (build_wheel(tmp_path / "source"), f"git+{ROOT.as_uri()}"):
        python = install(source, tmp_path / "venv", pip_settings)
        stack = new_stack(east, program=ROOT / "examples" / "two-clusters", python=python)
        stack.env["KUBECONFIG"] = os.pathsep.join(map(str, files))

        stack.up()
        assert advertised(east) == ALL_OFFERED
        assert advertised(west, stack.outputs()["west"]["resourceName"]) == {"p5-0": 32, "p5-1": 32}
        assert_pinned("two-clusters", stack.resources())
        code, report = status(stack, "--context", "west")
        assert (code, report["efa"]["owner"]) == (0, "two-clusters/dev/west-efa")

        stack.destroy()
        assert marked(east) == marked(west) == {}
