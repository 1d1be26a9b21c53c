"""A project's HTTP calls, as the tests use them."""

import json

import numpy as np

PAPER = {"strategy": "al-dc-er", "classifier": "elm", "adaptation": "none"}


class Project:
    """Remembers the true label of each reading that it posts, and so can play the expert."""

    def __init__(self, http, name="lab", **settings):
        self.http, self.path, self.truth = http, f"/v1/projects/{name}", {}
        self.put("", **settings)

    def call(self, method, path, status=200, **options):
        reply = self.http.request(method, self.path + path, **options)
        assert reply.status_code == status, reply.text
        return reply.json() if reply.content else None

    def get(self, path, status=200, **query):
        return self.call("GET", path, status, params=query)

    def post(self, path, status=200, **body):
        return self.call("POST", path, status, json=body)

    def put(self, path, status=200, **body):
        return self.call("PUT", path, status, json=body)

    def add(self, features, labels, labelled=False, device="default", **fields):
        rows = [
            {"features": row, **fields, **({"label": str(label)} if labelled else {})}
            for row, label in zip(np.asarray(features).tolist(), labels, strict=True)
        ]
        ids = [
            row["id"] for row in self.post("/readings", device=device, readings=rows)["readings"]
        ]
        self.truth.update(zip(ids, map(str, labels), strict=True))
        return ids

    def calibrate(self, features, labels, device="default", **fields):
        ids = self.add(features, labels, labelled=True, device=device, **fields)
        self.refresh(device)
        return ids

    def refresh(self, device="default"):
        return self.post("/refresh", device=device)

    def asked(self, **query):
        return [row["reading_id"] for row in self.get("/label-requests", **query)["requests"]]

    def label(self, ids, name=None, **body):
        labels = [{"reading_id": i, "label": name or self.truth[i]} for i in ids]
        return self.post("/labels", labels=labels, **body)

    def answer(self, count, device="default"):
        for _ in range(count):
            self.refresh(device)
            self.label(self.asked(device=device, kind="learn", limit=1, all=True))
        return self.refresh(device)

    def predict(self, features, device="default"):
        features = np.asarray(features).tolist()
        return self.post("/predict", device=device, features=features)["predictions"]

    def accuracy(self, features, labels, device="default"):
        return np.mean(np.array([p["label"] for p in self.predict(features, device)]) == labels)

    def device(self, name="default"):
        return self.get(f"/devices/{name}")

    def upload(self, files, status=200, **options):
        """Takes {name: text or bytes}, and returns the reports."""
        parts = [("files", (name, content)) for name, content in files.items()]
        reply = self.call(
            "POST", "/imports", status, files=parts, data={"options": json.dumps(options)}
        )
        return reply.get("files", reply)

    def readings(self):
        rows = self.get("/predictions", limit=1000)["predictions"]
        return [self.get(f"/readings/{row['reading_id']}") for row in rows]
