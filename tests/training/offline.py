"""The toy run, unable to reach any address but loopback, whatever Google's clients would try."""

import runpy
import sys

from plural_jax.runtime import workdir


def refuse_the_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        if host not in ("127.0.0.1", "localhost"):
            raise PermissionError(f"a test tried to reach {host}")


if __name__ == "__main__":
    sys.addaudithook(refuse_the_network)
    # This client has no emulator setting, and speaks gRPC, which the hook cannot see.
    sys.modules["google.cloud.storage_control_v2"] = None
    workdir.LEASE_SECONDS = 3.0
    runpy.run_module("tests.training.toy", run_name="__main__", alter_sys=True)
