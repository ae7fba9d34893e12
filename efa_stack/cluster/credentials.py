"""The address and credentials of a kubeconfig context.

The client library runs a credential plugin with no timeout, and only logs its failure before it sends the request
with no credentials. Here both are errors.
"""

import concurrent.futures
import contextlib
import copy
import functools
import io
import logging
import os
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import kubernetes
import yaml

from efa_stack.cluster import kubeconfig_files, route
from efa_stack.core import errors, kubeconfigs, text

PLUGIN_SECONDS = 20
# Asking the library takes a thread each time. It renews a token five minutes early, so its answer keeps.
_REUSE_SECONDS = 1
_LOG_IN = "Log in again, and see that `kubectl get nodes` works with this context."
_FOR_A_FILE = (
    "`kubectl config get-contexts` lists the names. Check the stack's kubernetes:context and kubernetes:kubeconfig, "
    "or the command's --context and --kubeconfig."
)
_FOR_A_TEXT = "Check the text. It chooses a context itself, so remove any that is set beside it."
# The loader keeps one file per certificate for the whole process (kubernetes 37, `_create_temp_file_with_content`).
# So a second thread would be handed a file in the first one's folder, and lose it before it has read it.
_LOADING = threading.Lock()

T = TypeVar("T")


class Credentials:
    def __init__(self, context: str, kubeconfig: kubeconfigs.Kubeconfig) -> None:
        self._where = f"context {context}"
        self._lock = threading.Lock()
        self._header: str | None = None
        self._reuse_until = 0.0
        # With the empty proxy, the library takes none from the environment, and `route` can tell the two apart.
        self._configuration: Any = kubernetes.client.Configuration(proxy="")
        if isinstance(kubeconfig, kubeconfigs.Text):
            source, remedy = "the kubeconfig's text", _FOR_A_TEXT
            load = functools.partial(kubernetes.config.load_kube_config_from_dict, copy.deepcopy(kubeconfig.document))
        else:
            source, remedy = kubeconfig_files.chosen(kubeconfig), _FOR_A_FILE
            load = functools.partial(kubernetes.config.load_kube_config, source)
        try:
            # The loader writes a key that is given as data to a file, which a run that ends abruptly would leave.
            with _LOADING, tempfile.TemporaryDirectory() as folder:
                self._guarded(lambda: load(context, self._configuration, persist_config=False, temp_file_path=folder))
                self.route = route.Route(self._configuration)
        except errors.Refusal:
            raise
        except Exception as error:  # The loader checks no types, so a misshapen file raises whatever it trips over.
            raise errors.Refusal(
                errors.Fault(self._where, f"cannot be loaded from {source}: {_reason(error, source)}", remedy)
            ) from None

    def headers(self) -> dict[str, str]:
        """Return the authorization header, renewed by the credential plugin if it is about to expire."""
        # Go's HTTP client sets this header first, and client-go then adds no token (`transport/round_trippers.go`).
        if self.route.login:
            return self.route.login
        with self._lock:
            if time.monotonic() >= self._reuse_until:
                self._header = self._guarded(lambda: self._configuration.get_api_key_with_prefix("BearerToken"))
                self._reuse_until = time.monotonic() + _REUSE_SECONDS
            header = self._header
        if not header:
            return {}
        # A token's file usually ends in a newline, which client-go drops (`transport/token_source.go`).
        header = header.strip()
        # http.client would refuse it too, and quote it.
        if not (header.isascii() and header.isprintable()):
            what = "its token holds a line break, or another character that HTTP does not allow"
            raise errors.Refusal(errors.Fault(self._where, what, _LOG_IN))
        return {"Authorization": header}

    def _guarded(self, action: Callable[[], T]) -> T:
        outcome: concurrent.futures.Future[T] = concurrent.futures.Future()

        def run() -> None:
            try:
                outcome.set_result(action())
            except Exception as error:
                outcome.set_exception(error)

        # A daemon thread, so that a plugin that hangs cannot keep the program from ending.
        worker = threading.Thread(target=run, daemon=True)
        with _errors_logged_by(worker) as log:
            worker.start()
            worker.join(PLUGIN_SECONDS)
        if not outcome.done():
            what = f"its credential plugin gave no answer in {PLUGIN_SECONDS} s"
            raise errors.Refusal(errors.Fault(self._where, what, _LOG_IN))
        if failure := log.getvalue():
            what = f"its credential plugin failed: {_without_entries(failure)}"
            raise errors.Refusal(errors.Fault(self._where, what, _LOG_IN))
        return outcome.result()


def _reason(error: Exception, source: str) -> str:
    if isinstance(error, yaml.YAMLError):
        # Its message quotes the file, which holds tokens.
        return "it is not valid YAML"
    if isinstance(error, OSError) and error.filename in map(os.path.expanduser, source.split(os.pathsep)):
        return f"it cannot be read: {error.strerror}"
    if isinstance(error, OSError) or str(error).startswith("File does not exist"):
        # Both quote the path, which may be a key or a token under the wrong name.
        return (
            "its certificate-authority, client-certificate, client-key or tokenFile is not a file that can be read. "
            "Contents belong under the same name with -data, or under token"
        )
    if isinstance(error, AttributeError | KeyError | TypeError):
        return f"it is not shaped like a kubeconfig ({_without_entries(str(error))})"
    return _without_entries(str(error))


def _without_entries(message: str) -> str:
    """The loader names an entry by its whole content, tokens included (kubernetes 37, `KubeConfigMerger._merge`)."""
    return text.clip(re.sub(r"/\{['\"].*\}", "/...", message))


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
