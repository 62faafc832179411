"""What the text alone decides."""

import pytest

from contextkit import intake


@pytest.fixture(autouse=True)
def no_project_nearby(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "Give the cards rounded corners.",
        "hello, put a clock in the lobby view",
        "Background first\nswap the two icons",
        "would you mind renaming the ledger tab",
        "Track down the leak in the tile cache and patch it.",
        "Speed up the importer without changing its output.",
        "Don't change anything else, just raise the timeout.",
        "the logo is blurry swap it",
        "remvoe the old banner",
        "vendor the yaml parser",
        "the date picker should default to today",
        "i need a script that resizes the photos",
        "KeyError: 'sku' when the basket is empty, please add a guard",
        "vc consegue tirar esse alerta da home",
        "o rodape ta torto conserta pra mim",
        "Troque o ícone de editar.",
        "Don't touch the code, update the README",
        "Leave it alone and fix the footer",
        "Display a spinner while the page loads",
        "Print the invoice number on the receipt",
        "Give me the ability to export orders",
        "Exiba um aviso quando o token expirar",
    ],
)
def test_an_order_is_a_mutation_however_it_is_put(text):
    assert intake(text).interaction == "mutation"


@pytest.mark.parametrize(
    "text",
    [
        "Change nothing yet. Which jobs run at night?",
        "Draft a fix for the mailer, but don't change anything.",
        "how hard would it be to add tenants",
        "wheres the rate limiter configured",
        "check that the worker can read and write the bucket",
        "the export is slow, find out why",
        "pq o build ta quebrando",
        "confere se o job lê e apaga os arquivos antigos",
        "Do not make any changes to the code",
        "don't implement it yet, write up the options",
        "leave everything unchanged, I only want to know what calls this",
        "I don't want you to change anything, just explain the cache",
        "Avoid making changes; outline how to rename the table",
        "You must not modify the repo. Add up the test counts",
        "Nothing should be changed, just report the failing tests",
        "do not edit anything in the repo, generate a summary of it",
        "Deixe tudo como está e me diga por que falha",
        "Display the current config",
        "Give me the latest error log",
        "Open the README",
        "Bring up the last three commits",
        "Imprima o conteúdo do arquivo de config",
    ],
)
def test_a_look_at_the_project_is_exploration(text):
    assert intake(text).interaction == "exploration"


@pytest.mark.parametrize(
    "text",
    [
        "how do i create and push a tag",
        "rebase vs merge",
        "Update on the pitch: it went well.",
        "Fix looks good, thank you!",
        "oq é docker",
        "bom dia",
    ],
)
def test_talk_and_general_questions_are_conversation(text):
    assert intake(text).interaction == "conversation"


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n?! ",
        "make it better",
        "delete button doesnt work",
        "take care of the auth stuff",
        'Traceback (most recent call last):\n  File "a.py", line 3\n    import yaml',
        "修复",
    ],
)
def test_an_unclear_request_gets_one_question(text):
    envelope = intake(text)
    assert envelope.interaction == "unclassified"
    assert envelope.question.count("?") == 1


def test_the_question_is_in_the_language_of_the_request():
    assert intake("muda isso ai").question.startswith("Você")
    assert intake("change this").question.startswith("Do you")


def test_a_known_mutation_is_never_downgraded():
    assert intake("thanks").interaction == "conversation"
    assert intake("thanks", known_mutation=True).execution_mode == "direct"


@pytest.mark.parametrize(
    "text",
    [
        "Fix the crash when the list is empty",
        "Strip the debug suffix from the error label",
        "Add an incident severity filter",
        'Rename the "Business model" tab',
        "Set the production log level to warn",
        "Add a budget row to the pivot widget",
        "Cria a tela de incidente",
    ],
)
def test_ordinary_work_has_no_owner(text):
    assert intake(text).nature == "none"


@pytest.mark.parametrize(
    ("text", "nature"),
    [
        ("prod is down, revert the release", "operation"),
        ("clientes nao conseguem pagar, reverte o deploy", "operation"),
        ("As part of our monthly patching, bump openssl", "operation"),
        ("Within OP-0031, shorten the timeout", "operation"),
        ("Kick off a new line of business around data licensing", "business"),
        ("Monta o plano pra gente entrar no mercado argentino", "business"),
        ("Within BIZ-0031, shorten the form", "business"),
    ],
)
def test_durable_work_gets_its_owner(text, nature):
    assert intake(text).nature == nature


def test_competing_evidence_asks_about_the_owner():
    envelope = intake("Track the API overhaul, it could be a new revenue stream or just tech debt")
    assert envelope.nature == "unclassified"
    assert "business" in envelope.question
    assert min(envelope.evidence["nature"].scores.values()) > 0


SHAPES = {
    "direct": "write the landing copy",
    "batch": "write five independent pages",
    "workflow": "ship the portal in three phases",
}
OWNERS = {"none": "Now", "business": "Under BIZ-0001", "operation": "Under OP-0001"}


@pytest.mark.parametrize("nature", OWNERS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_nature_goes_with_every_shape(nature, shape):
    envelope = intake(f"{OWNERS[nature]}, {SHAPES[shape]}")
    assert (envelope.nature, envelope.execution_mode) == (nature, shape)


@pytest.mark.parametrize(
    "text",
    [
        "Redesign the architecture of the mailer",
        "Write the database migration for nicknames",
        "Write the business plan for the kiosk",
        "Pin ruff in order to get stable output",
        "Create a workflow for GitHub Actions to publish wheels",
        "Add a moon phases widget",
        "Faz a migração da arquitetura do módulo de avisos",
    ],
)
def test_subject_words_never_raise_the_shape(text):
    assert intake(text).execution_mode == "direct"


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("Convert 3 components to hooks", "direct"),
        ("Convert 4 components to hooks", "batch"),
        ("Convert 13 components to hooks", "batch"),
        ("Limit uploads to 10 files", "direct"),
        ("Cache the forecast for 10 minutes", "direct"),
        ("Create a table with id, name, role, city and age", "direct"),
        ("Upgrade eslint, jest, vite and typescript", "batch"),
        ("Do these:\n- fix the nav\n- new icon\n- drop the tag\n- bump the year", "batch"),
        ("Add the column, then backfill it, and finally drop the old one", "workflow"),
        ("Port the renderer over a few sessions", "workflow"),
        ("Switch the CDN with a cutover and a way back", "workflow"),
        ("Abre um workflow pra troca do tema", "workflow"),
    ],
)
def test_the_shape_follows_count_and_order(text, shape):
    assert intake(text).execution_mode == shape


@pytest.mark.parametrize(
    ("text", "tier", "domain", "intent", "need"),
    [
        ("Reformat the schema module", "trivial", "general", "IMPROVE", "none"),
        ("Correct a typo on the patient form", "trivial", "healthcare", "IMPROVE", "none"),
        ("Add a print button", "feature", "general", "CREATE", "none"),
        ("Repair the refund total", "feature", "fintech", "RECOVER", "none"),
        ("Introduce SSO for the staff portal", "architectural", "general", "CREATE", "recommended"),
        ("Migrate the order records to Postgres", "architectural", "general", "IMPROVE", "required"),
        ("Make the export meet the LGPD", "feature", "lgpd", "COMPLY", "required"),
        ("Make a breaking change to the public API", "architectural", "general", "IMPROVE", "required"),
    ],
)
def test_advice_follows_what_is_done(text, tier, domain, intent, need):
    found = intake(text)
    assert (found.tier, found.domain, found.value_intent.primary, found.decision_need) == (
        tier,
        domain,
        intent,
        need,
    )
