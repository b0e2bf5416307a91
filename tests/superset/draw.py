"""Has Apache Superset list Leeway's indices, run a PPL dataset and draw a chart in a headless browser.

    python3 -m venv /tmp/superset
    /tmp/superset/bin/pip install apache-superset==6.1.0 rich cachetools 'flask-caching<2.4' playwright ./clients/python
    /tmp/superset/bin/python tests/superset/draw.py target/release/leeway docs/images/superset.png

It needs `chromium` on the PATH. Everything listens on loopback, and is gone when it ends.
"""

import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import sync_playwright

DATA = Path(__file__).resolve().parents[2] / "examples/logs"
SUPERSET = str(Path(sys.executable).parent / "superset")
DATASET = "SELECT * FROM ppl('source=web-* | lookup teams service | fields team, status, latency_ms')"
CHART = {
    "viz_type": "echarts_timeseries_bar",
    "x_axis": "status",
    "groupby": ["team"],
    "metrics": [{"expressionType": "SQL", "sqlExpression": "COUNT(*)", "label": "requests"}],
    "stack": "Stack",
    "row_limit": 100,
}


@contextlib.contextmanager
def listening(command: list[str]) -> Iterator[int]:
    """Runs a command in which PORT stands for a free port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
    with subprocess.Popen([word.replace("PORT", str(port)) for word in command]) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            yield port
        finally:
            process.kill()


def install(home: Path, password: str) -> None:
    config = home / "config.py"
    config.write_text(f"SECRET_KEY = {secrets.token_hex()!r}\nWTF_CSRF_ENABLED = False\nTALISMAN_ENABLED = False\n")
    os.environ.update(SUPERSET_HOME=str(home), SUPERSET_CONFIG_PATH=str(config))
    admin = ["--username=admin", "--firstname=a", "--lastname=a", "--email=a@example.com", f"--password={password}"]
    for step in (["db", "upgrade"], ["fab", "create-admin", *admin], ["init"]):
        subprocess.run([SUPERSET, *step], check=True)


def draw(superset: str, leeway: int, password: str, picture: str) -> None:
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(base_url=superset, viewport={"width": 1400, "height": 800})
        page.set_default_timeout(180_000)
        page.request.post("/login/", form={"username": "admin", "password": password})

        def create(kind: str, **fields: object) -> int:
            reply = page.request.post(f"/api/v1/{kind}/", data=fields)
            assert reply.ok, reply.text()
            return int(reply.json()["id"])

        database = create("database", database_name="Leeway", sqlalchemy_uri=f"leeway://127.0.0.1:{leeway}")
        listed = page.request.get(f"/api/v1/database/{database}/tables/?q=(schema_name:public)").json()["result"]
        assert [table["value"] for table in listed] == sorted(index.name for index in DATA.iterdir()), listed

        dataset = create("dataset", database=database, schema="public", table_name="requests", sql=DATASET)
        form = json.dumps(CHART | {"datasource": f"{dataset}__table"})
        chart = create(
            "chart",
            slice_name="Requests by status and team",
            viz_type=CHART["viz_type"],
            datasource_id=dataset,
            datasource_type="table",
            params=form,
        )
        with page.expect_response(lambda response: "/chart/data" in response.url) as data:
            page.goto(f"/explore/?slice_id={chart}")
        assert data.value.ok, data.value.text()
        drawn = sum(
            count or 0
            for row in data.value.json()["result"][0]["data"]
            for team, count in row.items()
            if team != "status"
        )
        assert drawn == sum(len(file.read_text().splitlines()) for file in DATA.glob("web-*/*")), drawn
        page.wait_for_selector(".chart-container canvas")
        page.wait_for_timeout(3000)
        page.screenshot(path=picture)


def main(binary: str, picture: str) -> None:
    password = secrets.token_hex()
    with tempfile.TemporaryDirectory() as home:
        install(Path(home), password)
        with (
            listening([binary, "serve", "--data", str(DATA), "--listen", "127.0.0.1:PORT"]) as leeway,
            listening([SUPERSET, "run", "--host", "127.0.0.1", "--port", "PORT"]) as superset,
        ):
            draw(f"http://127.0.0.1:{superset}", leeway, password, picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
