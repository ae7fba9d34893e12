"""What a run may repeat of the cluster's free text."""

import pulumi
import pytest

from efa_stack import Cluster, Efa, EfaSettings
from efa_stack.core import report
from efa_stack.core.causes import Shared
from efa_stack.core.report import Problem, Severity
from efa_stack.core.secrets import Secrets
from efa_stack.preflight import components
from efa_stack.preflight.stack import Request


def test_a_run_hides_the_credentials_in_what_it_quotes(engine, monkeypatch):
    secret = "https://hush.example.com/efa.tar.gz"
    detail = f"the build failed: curl via http://me:hunter2@proxy could not get {secret}"
    failed = report.held("not built", Problem(Shared.CRASH_LOOP, Severity.FATAL, detail, "Mend it."))
    monkeypatch.setattr(components, "observe", lambda *_: failed)
    said = []
    monkeypatch.setattr(pulumi.log, "error", lambda message, **_: said.append(message))

    def program():
        cluster, settings = Cluster(context="memory"), EfaSettings()
        cluster._session.plan_all([Request(Efa._definition, "efa", settings, Secrets(frozenset([secret])))])
        Efa("efa", settings, cluster=cluster)

    with pytest.raises(pulumi.RunError, match="efa is not ready"):
        engine.run(program)

    assert "curl via http://[hidden]@proxy could not get [secret]" in "".join(said)
