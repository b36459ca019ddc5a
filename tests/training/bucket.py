"""One bucket on loopback, speaking as much of Cloud Storage's JSON API as its clients need."""

import itertools
import json
import threading

import flask
from flask import request
from werkzeug.serving import make_server

NAME = "test"


class Bucket:
    def __init__(self):
        self.objects, self._generations, self._uploads = {}, {}, {}
        self._counter = itertools.count(1)
        app = flask.Flask(__name__)
        api, one = f"/storage/v1/b/{NAME}", "/o/<path:name>"
        app.add_url_rule(api, "bucket", lambda: {"name": NAME})
        app.add_url_rule(f"{api}/o", "list", self._list)
        app.add_url_rule(api + one, "object", self._object, methods=["GET", "DELETE"])
        app.add_url_rule(f"/download{api}{one}", "download", self._object)
        app.add_url_rule(f"/upload{api}/o", "upload", self._upload, methods=["POST"])
        self._server = make_server("127.0.0.1", 0, app)  # One request at a time.
        url = f"http://127.0.0.1:{self._server.port}"
        # With these no client looks for credentials, or for a metadata server.
        self.environment = {
            "STORAGE_EMULATOR_HOST": url,
            "FSSPEC_GCS": json.dumps({"token": "anon"}),
            "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false",
            "NO_GCE_CHECK": "true",
            "EPATH_USE_TF": "false",
            "TENSORSTORE_GCS_BACKEND": "gcs",
            "TENSORSTORE_GCS_HTTP_URL": url,
            "TENSORSTORE_GCS_HTTP_VERSION": "1.1",
            "GOOGLE_AUTH_TOKEN_FOR_TESTING": "none",
            "GCE_METADATA_ROOT": url.removeprefix("http://"),
            "no_proxy": "*",
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()

    def put(self, name, content):
        self.objects[name], self._generations[name] = content, str(next(self._counter))
        return self._describe(name)

    def _describe(self, name):
        size, generation = str(len(self.objects[name])), self._generations[name]
        return {"bucket": NAME, "name": name, "size": size, "generation": generation}

    def _check_generation(self, name):
        generation = self._generations[name] if name in self.objects else "0"
        if request.args.get("ifGenerationMatch", generation) != generation:
            flask.abort(412)
        if request.args.get("ifGenerationNotMatch") == generation:
            flask.abort(flask.Response(status=304))

    def _list(self):
        prefix, items, folders = request.args.get("prefix", ""), [], set()
        for name in sorted(name for name in self.objects if name.startswith(prefix)):
            folder, slash, _ = name[len(prefix) :].partition("/")
            if slash and request.args.get("delimiter"):
                folders.add(f"{prefix}{folder}/")
            else:
                items.append(self._describe(name))
        return {"items": items, "prefixes": sorted(folders)}

    def _object(self, name):
        if name not in self.objects:
            flask.abort(404)
        self._check_generation(name)
        if request.method == "DELETE":
            del self.objects[name]
            return "", 204
        if request.args.get("alt") != "media":
            return self._describe(name)
        content = self.objects[name]
        response = flask.Response(content, headers={"x-goog-generation": self._generations[name]})
        return response.make_conditional(request, True, len(content))

    def _upload(self):
        kind, name, body = request.args.get("uploadType"), request.args.get("name"), request.data
        if kind == "resumable":
            location = f"{request.base_url}?upload_id={next(self._counter)}"
            self._uploads[location] = request.json["name"]
            return "", 200, {"Location": location}
        if kind == "multipart":
            boundary = b"\n--" + request.mimetype_params["boundary"].encode()
            head, body = (part.split(b"\n\n", 1)[1] for part in body.split(boundary)[:2])
            name = json.loads(head)["name"]
        name = name or self._uploads.pop(request.url)  # The files here fit in one chunk.
        self._check_generation(name)
        return self.put(name, body)
