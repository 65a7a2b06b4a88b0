"""The accessibility tree that is shown after a failed step."""

from envbuild.capture.scenario.failed_page import MAX_TREE_CHARACTERS
from tests.scenario.building import all_text, artifact, declare, on, request, save

ABSENT = on("click", "#absent", timeout_ms=1)


def tree_after(play, *actions, **settings):
    trees = []
    evidence = play(*actions, failed_page=trees.append, **settings)
    (tree,) = trees
    return tree, evidence


def test_it_shows_roles_and_names_and_no_secret(play, site):
    site.page(
        "/",
        """<h1>Keys</h1><input type=password aria-label=Password value="open sesame"><p>You typed open sesame
        <input aria-label="Code: 6 digits" placeholder=Code value=493817><textarea>recovery words</textarea>
        <a href="/reset/abcdef">Reset</a><button>Use: it's  mine, marmot</button><p>New key 9fK2mQ7xL4pZ8wR1vB6n
        <p>Session sluggishwalrus42 \x1b[2J</p>""",
        headers={"Set-Cookie": "sessionid=sluggishwalrus42; HttpOnly"},
    )
    secret = {"secrets": declare("phrase"), "environ": {"PHRASE": "it's  mine, marmot"}}
    tree, evidence = tree_after(play, ABSENT, capture={"at_end": ["accessibility"]}, **secret)
    for shown in ('heading "Keys"', 'textbox "Password"', 'textbox "Code: 6 digits"', 'link "Reset"', "Use: [REDACTED"):
        assert shown in tree
    hidden = ("sesame", "493817", "recovery", "abcdef", "marmot", "9fK2", "walrus", "\x1b")
    assert [each for each in hidden if each in tree] == []
    assert "marmot" not in all_text(evidence)


def test_a_long_page_keeps_its_controls_and_the_evidence_only_what_was_asked_for(play, site):
    site.page("/", f"<p>{'Much prose. ' * 50}</p>" * 100 + "<button>Save</button>")
    tree, evidence = tree_after(play, ABSENT)
    assert len(tree) <= MAX_TREE_CHARACTERS
    assert 'button "Save"' in tree
    assert "lines left out" in tree
    assert artifact(evidence, "accessibility") == {"state": "not_requested"}


def test_it_is_withheld_when_a_secret_could_not_be_saved(play, site):
    site.page("/", "<p>marmot")
    site.answer("POST /api/login", {"moved": "marmot"})
    tree, _ = tree_after(play, request("POST /api/login", save=[save("token", "/token", secret=True)]))
    assert tree.startswith("(withheld")
