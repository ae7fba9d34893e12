"""The address and credentials of a kubeconfig context.

The client library runs a credential plugin with no timeout, and only logs its failure before it sends the request
with no credentials. Here both are errors.
"""

import concurrent.futures
import contextlib
import io
import logging
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import kubernetes
import urllib3
import yaml

from efa_stack.core import errors, text

PLUGIN_SECONDS = 20

T = TypeVar("T")


class Credentials:
    def __init__(self, context: str, kubeconfig: str | None) -> None:
        self._where = f"context {context}"
        self._lock = threading.Lock()
        self._configuration: Any = kubernetes.client.Configuration()
        files = kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
        try:
            self._guarded(
                lambda: kubernetes.config.load_kube_config(files, context, self._configuration, persist_config=False)
            )
        except (kubernetes.config.ConfigException, yaml.YAMLError, OSError, ValueError, TypeError, KeyError) as error:
            # A YAML error quotes the file, which holds tokens.
            reason = "it is not valid YAML" if isinstance(error, yaml.YAMLError) else text.clip(str(error))
            remedy = (
                "`kubectl config get-contexts` lists the names. Check kubernetes:context and kubernetes:kubeconfig."
            )
            raise errors.Refusal(
                errors.Fault(self._where, f"cannot be loaded from {files}: {reason}", remedy)
            ) from None
        self.server: str = self._configuration.host
        self.pool: urllib3.PoolManager = kubernetes.client.rest.RESTClientObject(self._configuration).pool_manager

    def headers(self) -> dict[str, str]:
        """Return the authorization header, renewed by the credential plugin if it is about to expire."""
        with self._lock:
            token = self._guarded(lambda: self._configuration.get_api_key_with_prefix("BearerToken"))
        return {"Authorization": token} if token else {}

    def _guarded(self, action: Callable[[], T]) -> T:
        outcome: concurrent.futures.Future[T] = concurrent.futures.Future()

        def run() -> None:
            try:
                outcome.set_result(action())
            except Exception as error:
                outcome.set_exception(error)

        remedy = "Log in again, and see that `kubectl get nodes` works with this context."
        # A daemon thread, so that a plugin that hangs cannot keep the program from ending.
        worker = threading.Thread(target=run, daemon=True)
        with _errors_logged_by(worker) as log:
            worker.start()
            worker.join(PLUGIN_SECONDS)
        if not outcome.done():
            what = f"its credential plugin gave no answer in {PLUGIN_SECONDS} s"
            raise errors.Refusal(errors.Fault(self._where, what, remedy))
        if failure := log.getvalue():
            raise errors.Refusal(
                errors.Fault(self._where, f"its credential plugin failed: {text.clip(failure)}", remedy)
            )
        return outcome.result()


@contextlib.contextmanager
def _errors_logged_by(thread: threading.Thread) -> Iterator[io.StringIO]:
    log = io.StringIO()
    handler = logging.StreamHandler(log)
    handler.setLevel(logging.ERROR)
    handler.addFilter(lambda record: record.thread == thread.ident)
    logging.getLogger().addHandler(handler)
    try:
        yield log
    finally:
        logging.getLogger().removeHandler(handler)
