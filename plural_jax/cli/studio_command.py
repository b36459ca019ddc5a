"""`plural-jax studio`: serves the browser editor until interrupted."""

import argparse
import logging
import socket
import threading
import webbrowser

from plural_jax.errors import InputError, require


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photo", metavar="PHOTO", nargs="?", help="a photo to open first")
    parser.add_argument("--model", metavar="M", help="a model file or workdir (default: bundled)")
    parser.add_argument(
        "--port", metavar="N", type=int, default=8417, help="0 picks a free one (default: 8417)"
    )
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the IPv4 address or name to listen on; the studio has no login (default: 127.0.0.1)",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(args: argparse.Namespace) -> int:
    import waitress

    from plural_jax import load
    from plural_jax.studio import api, app

    photo = _read_file(args.photo) if args.photo else None
    with _listen(args.host, args.port) as listener:
        print("Loading the model…", flush=True)
        model = load(args.model)
        api.warm_up(model)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Waiting a turn is normal.
        server = waitress.create_server(
            app.create_app(model, photo, args.host),
            sockets=[listener],
            max_request_body_size=app.MAX_UPLOAD_BYTES + 1,  # Waitress refuses at its limit.
        )
        url = f"http://{args.host}:{listener.getsockname()[1]}/"
        print(f"The studio is at {url} (Ctrl-C stops it)", flush=True)
        if not args.no_browser:
            # Some browsers' launchers do not return until the window closes.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run()
    return 0


def _read_file(path: str) -> tuple[str, bytes]:
    from etils import epath

    from plural_jax.data.photos import read_photo
    from plural_jax.studio.app import MAX_UPLOAD_BYTES

    file = epath.Path(path)
    if file.stat().length > MAX_UPLOAD_BYTES:
        raise InputError(f"{path} is over the studio's limit of {MAX_UPLOAD_BYTES // 2**20} MiB")
    read_photo(path)  # A bad file is reported here, before the model loads.
    return file.name, file.read_bytes()


def _listen(host: str, port: int) -> socket.socket:
    require(0 <= port < 2**16, "--port", port, "from 0 to 65535")
    try:
        return socket.create_server((host, port))
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}:{port}: {error.strerror}. Try another --port or --host"
        ) from None
