"""A create that was only ever made in WordPress's editor, learned from a scenario's Evidence."""

from pathlib import Path

import envbuild

EVIDENCE = Path(__file__).parents[2] / "datasets/wordpress-scenario/tags.evidence.json"
ORIGIN = "http://stand-in.test:8000"


def test_new_tags_get_the_next_id_a_slug_and_links(tmp_path):
    envbuild.learn(EVIDENCE, tmp_path, "wordpress")
    sandbox = envbuild.load(tmp_path / "wordpress").sandbox()

    for name, number, slug in [("Masts &amp; Spars", 17, "masts-spars"), ("Fog Signals", 18, "fog-signals")]:
        answer = sandbox.handle(
            envbuild.Request.build("POST", "/wp-json/wp/v2/tags?_locale=user", json={"name": name}, origin=ORIGIN)
        )

        assert (answer.status, answer.source, answer.withheld) == (201, "state", ())
        assert answer.header("location") == f"{ORIGIN}/wp-json/wp/v2/tags/{number}"
        expected = {"id": number, "name": name, "slug": slug, "link": f"{ORIGIN}/tag/{slug}/"}
        assert {field: answer.json()[field] for field in expected} == expected
